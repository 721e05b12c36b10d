"""What Blender does for its own data after an edit, done for the data that Nebula holds."""

from typing import Any

import bpy
from bpy.types import Object

from ...scene.bakes.record import is_baked
from ...scene.crowds.edits import mark_unmarked
from ...scene.properties import is_driven, uses_nebula
from .clips import follow_renames, keep_clips
from .tracks import migrate


def follow_edits() -> bool:
    """Call this before reading a scene. Returns whether anything in the file is driven or baked."""
    everything = bpy.data.objects[:]
    owners: list[Any] = [*everything, *bpy.data.scenes]
    for owner in owners if bpy.app.version >= (5, 0) else ():
        # Blender 5 leaves a dead copy of an older file's settings, which keeps actions in use.
        if "nebula" in owner and owner.is_editable and uses_nebula(owner):
            del owner["nebula"]
    mark_unmarked()
    migrate(everything)
    follow_renames(obj for obj in everything if obj.type == "ARMATURE" and _is_used(obj))
    keep_clips(everything)
    return any(map(_is_used, everything))


def _is_used(obj: Object) -> bool:
    return is_driven(obj) or is_baked(obj)
