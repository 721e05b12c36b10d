"""Keep the emptied actions of a large crowd for its next bake, as removing them would take long.

Blender searches the whole file for each data-block that it removes. It saves no spare.
"""

from collections.abc import Collection

import bpy
from bpy.types import Action

from ..animation import curves
from .record import BAKE_TAG

MOST_REMOVED = 1000  # data-blocks at once

_NAME = ".Nebula Spare"  # menus leave out a name with a dot


def release(unused: Collection[Action], plain: Collection[Action]) -> None:
    """Get rid of baked actions. The `plain` ones among them hold nothing but baked keys."""
    kept = set(filter(_is_bare, plain)) if len(plain) > MOST_REMOVED else set()
    for action in kept:
        curves.CurveWriter(action, curves.slots_of(action)[0]).clear()
        action.name = f"{_NAME} {action.session_uid}"
    if removed := set(unused) - kept:
        bpy.data.batch_remove(removed)


def _is_bare(action: Action) -> bool:
    """What the user has noted on one member's action must not pass to another's."""
    return list(action.keys()) == [BAKE_TAG] and not (action.use_cyclic or action.pose_markers)


def spare_actions() -> list[Action]:
    return [
        a for a in bpy.data.actions if not a.users and a.name.startswith(_NAME) and a.get(BAKE_TAG)
    ]
