"""The mathematics of each kind of motion, other than a character's."""
