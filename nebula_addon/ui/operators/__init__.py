"""Operators: thin wrappers round the workflows."""

from . import (
    baking,
    camera,
    crowds,
    editing,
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
    *editing.CLASSES,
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
