"""What the preview or a bake leaves on a data-block whose properties loop with a walker's clip.

No constraint can stand in for a shape key, so the preview sets such a property itself, and a bake
keys it in an NLA track. Either notes the user's own values.
"""

import json
from collections.abc import Mapping
from typing import Any

import numpy as np
from bpy.types import ID, Action, NlaTrack

from . import curves, paths
from .curves import LOOPED


def tracks_of(block: ID) -> list[NlaTrack]:
    data = curves.animation_of(block)
    return list(filter(curves.is_looped, data.nla_tracks)) if data else []


def previewed_values(block: ID) -> dict[str, list[float]]:
    """The user's own values of what the preview has set, by data path."""
    return json.loads(noted) if (noted := block.get(LOOPED)) else {}


def own_values(block: ID) -> dict[str, list[float]]:
    found = previewed_values(block)
    for track in tracks_of(block):
        found |= json.loads(track.strips[0].action[LOOPED])
    return found


def note_values(note: ID, block: ID, values: Mapping[str, Any]) -> None:
    """Note on a data-block, or on its baked action, what these properties now are."""
    found = ((path, paths.read(block, path)) for path in values)
    note[LOOPED] = json.dumps({path: own.tolist() for path, own in found if own is not None})


def restore(block: ID) -> list[Action]:
    """Put a data-block back as the user left it. Returns the actions that it no longer plays."""
    values, tracks = own_values(block), tracks_of(block)
    actions = [track.strips[0].action for track in tracks]
    for track in tracks:
        curves.animation_of(block).nla_tracks.remove(track)
    if block.get(LOOPED) is not None:
        del block[LOOPED]
    for path, own in values.items():
        paths.write(block, path, np.array(own))
    if values:
        block.update_tag()
    return actions
