"""Operators: thin wrappers round the workflows."""

from . import baking, camera, crowds, editing, lists, markers, origin, physics, placing, setup, sky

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
    *setup.CLASSES,
    *sky.CLASSES,
)
