"""Operators: thin wrappers round the workflows."""

from . import (
    baking,
    crowds,
    environment,
    lists,
    markers,
    origin,
    performing,
    placing,
    presets,
    setup,
    showing,
)

CLASSES = (
    *baking.CLASSES,
    *crowds.CLASSES,
    *lists.CLASSES,
    *markers.CLASSES,
    *origin.CLASSES,
    *environment.CLASSES,
    *performing.CLASSES,
    *placing.CLASSES,
    *presets.CLASSES,
    *setup.CLASSES,
    *showing.CLASSES,
)
