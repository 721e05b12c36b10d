"""Tell whether an input has changed."""
