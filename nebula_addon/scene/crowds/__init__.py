"""A crowd as it is stored: its members, its surroundings, and what has changed since."""
