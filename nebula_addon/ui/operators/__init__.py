"""Operators: thin wrappers round the workflows."""

from . import (
    baking,
    crowds,
    environment,
    files,
    lists,
    markers,
    origin,
    performing,
    presets,
    setup,
    showing,
    vehicles,
)
from .mouse import blocking, placing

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
