"""The settings of each kind of motion."""
