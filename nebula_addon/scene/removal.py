"""Remove thousands of data-blocks in a time that grows only with their number."""

from collections.abc import Iterable
from typing import Any

import bpy
from bpy.types import ID

_LISTS = {"OBJECT": "objects", "ACTION": "actions", "ARMATURE": "armatures", "MESH": "meshes"}


def remove_all(blocks: Iterable[ID]) -> None:
    """Blender searches the whole file for the users of each, unless it is told not to."""
    left = set(blocks)
    while left:
        # Not every pointer counts as a user.
        pointers: Any = bpy.data.user_map(subset=left)
        if not (unused := {b for b in left if not b.users and pointers[b] <= {b}}):
            bpy.data.batch_remove(left)
            return
        left -= unused
        for block in unused:
            getattr(bpy.data, _LISTS[block.id_type]).remove(block, do_unlink=False)
