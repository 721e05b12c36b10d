"""How each part of the overlay looks. The axes take Blender's own colors."""

from .sketch import Pen

UP = Pen((0.25, 0.6, 1.0, 1.0), 2.5, 0.6)
FORWARD = Pen((0.55, 0.86, 0.0, 1.0), 2.5, 0.6)
RIGHT = Pen((1.0, 0.2, 0.32, 1.0), 2.5, 0.6)
TARGET_UP = Pen((1.0, 1.0, 1.0, 0.9), 1.5, 0.6)
CONTROL = Pen((1.0, 0.55, 0.85, 1.0), 2.0, 0.5)
GROUND_VELOCITY = Pen((1.0, 0.88, 0.15, 1.0), 3.0, 0.6)
VERTICAL_VELOCITY = Pen((0.2, 1.0, 0.9, 1.0), 3.0, 0.6)
VELOCITY = Pen((1.0, 1.0, 1.0, 0.6), 1.0, 0.6)
SOURCE = Pen((0.8, 0.65, 1.0, 1.0), 1.5, 0.6)
FIELD = Pen((0.72, 0.58, 1.0, 0.85), 1.5, 0.0)
RANGE = Pen((0.72, 0.58, 1.0, 0.6), 1.0, 0.25)
PATH = Pen((1.0, 0.72, 0.2, 1.0), 2.0, 0.2)
FOOTPRINT = Pen((1.0, 1.0, 1.0, 0.9), 1.5, 0.12)
PLANTED_FOOT = Pen((0.2, 1.0, 0.9, 1.0), 2.5, 0.4)
OLD_FOOTPRINT = Pen((1.0, 1.0, 1.0, 0.35), 1.0, 0.1)
TOOL = Pen((1.0, 0.85, 0.3, 1.0), 3.0, 0.4)
