"""Operators: thin wrappers round the workflows."""

from . import (
    baking,
    blocking,
    crowds,
    environment,
    files,
    lists,
    markers,
    origin,
    performing,
    placing,
    presets,
    setup,
    showing,
    vehicles,
)

CLASSES = (
    *baking.CLASSES,
    *blocking.CLASSES,
    *crowds.CLASSES,
    *files.CLASSES,
    *lists.CLASSES,
    *markers.CLASSES,
    *origin.CLASSES,
    *environment.CLASSES,
    *performing.CLASSES,
    *placing.CLASSES,
    *presets.CLASSES,
    *setup.CLASSES,
    *showing.CLASSES,
    *vehicles.CLASSES,
)
