"""Nebula's settings, as saved in a .blend file.

Blender does not save a value that is left at its default, and saves an enum by number. So a
default or a number, once released, never changes.
"""

from .owners import (
    CLASSES,
    MOTIONS,
    axes_of,
    enabled_groups,
    ground_settings,
    is_driven,
    is_source,
    is_walker,
    lands,
    scene_settings,
    settings,
    uses_nebula,
)

__all__ = [
    "CLASSES",
    "MOTIONS",
    "axes_of",
    "enabled_groups",
    "ground_settings",
    "is_driven",
    "is_source",
    "is_walker",
    "lands",
    "scene_settings",
    "settings",
    "uses_nebula",
]
