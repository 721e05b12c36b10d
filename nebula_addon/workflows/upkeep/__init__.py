"""What Blender does for its own data after an edit, done for the data that Nebula holds."""

import bpy

from ...scene.bakes.record import is_baked
from ...scene.crowds.edits import mark_unmarked
from ...scene.properties import is_driven
from .bone_names import follow_renames
from .clips import keep_clips


def follow_edits() -> bool:
    """Call this before reading a scene. Returns whether anything in the file is driven or baked."""
    users = [obj for obj in bpy.data.objects if is_driven(obj) or is_baked(obj)]
    mark_unmarked()
    follow_renames(users)
    keep_clips(users)
    return bool(users)
