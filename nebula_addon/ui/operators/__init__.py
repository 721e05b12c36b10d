"""Operators: thin wrappers round the workflows."""

from . import (
    baking,
    camera,
    crowds,
    lists,
    markers,
    origin,
    physics,
    placing,
    presets,
    setup,
    showing,
    sky,
)

CLASSES = (
    *baking.CLASSES,
    *camera.CLASSES,
    *crowds.CLASSES,
    *lists.CLASSES,
    *markers.CLASSES,
    *origin.CLASSES,
    *physics.CLASSES,
    *placing.CLASSES,
    *presets.CLASSES,
    *setup.CLASSES,
    *showing.CLASSES,
    *sky.CLASSES,
)
