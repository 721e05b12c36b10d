"""What Blender does for its own data after an edit, done for the data that Nebula holds."""

import bpy
from bpy.types import Object

from ...scene.bakes.record import is_baked
from ...scene.crowds.edits import mark_unmarked
from ...scene.properties import is_driven
from .bone_names import follow_renames
from .clips import keep_clips


def follow_edits() -> bool:
    """Call this before reading a scene. Returns whether anything in the file is driven or baked."""
    everything = bpy.data.objects[:]
    mark_unmarked()
    follow_renames(obj for obj in everything if obj.type == "ARMATURE" and _is_used(obj))
    keep_clips(everything)
    return any(map(_is_used, everything))


def _is_used(obj: Object) -> bool:
    return is_driven(obj) or is_baked(obj)
