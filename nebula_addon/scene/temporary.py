"""Changes to the file that last until an `ExitStack` is closed."""

from contextlib import ExitStack
from typing import Any, TypeVar

import bpy
from bpy.types import ID

_Block = TypeVar("_Block", bound=ID)


def restore_later(undo: ExitStack, owner: Any, name: str) -> None:
    value = getattr(owner, name)
    # A new scene has enums that were never set. They read as "", which cannot be assigned.
    if value != "" or owner.bl_rna.properties[name].type != "ENUM":
        undo.callback(setattr, owner, name, value)


def override(undo: ExitStack, owner: Any, name: str, value: object) -> None:
    restore_later(undo, owner, name)
    setattr(owner, name, value)


def override_changed(undo: ExitStack, owner: Any, name: str, value: object) -> None:
    """Leave a property that already has the value alone, as any write can reset a cache."""
    if getattr(owner, name) != value:
        override(undo, owner, name, value)


def remove_later(undo: ExitStack, block: _Block) -> _Block:
    undo.callback(bpy.data.batch_remove, [block])
    return block
