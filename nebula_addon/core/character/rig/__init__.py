"""A character's skeleton, limbs and controls. They are found once, for all its copies."""
