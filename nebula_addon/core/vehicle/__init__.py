"""A vehicle as it is built: its wheels, and how they are found from its shape."""
