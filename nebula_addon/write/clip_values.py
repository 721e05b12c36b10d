"""Show and bake the properties that loop with a walker's clip. See `scene/animation/looped`."""

from collections.abc import Iterable, Mapping

import bpy
import numpy as np
from bpy.types import ID, Action, Object

from ..core.math.arrays import Floats
from ..scene.animation import curves, looped, paths, strips
from ..scene.animation.curves import LOOPED
from ..scene.bakes.record import BAKE_TAG
from ..scene.rigs.clip_properties import blocks_of
from ..scene.versions import FORMAT_VERSION


def show(block: ID, values: Mapping[str, Floats]) -> None:
    """Write only what differs, or each write would bring the handler back."""
    if looped.previewed_values(block).keys() != values.keys():
        looped.restore(block)
        looped.note_values(block, block, values)
    for path, value in values.items():
        if not np.array_equal(np.float32(paths.read(block, path)), np.float32(value)):
            paths.write(block, path, value)
            block.update_tag()  # a custom property does not, and drivers read those


def hide(objects: Iterable[Object], but: Iterable[ID] = ()) -> None:
    """Take the preview off these objects and their data."""
    for block in _blocks(objects).difference(but):
        if block.get(LOOPED) is not None:
            looped.restore(block)


def bake(block: ID, frames: Floats, values: Mapping[str, Floats]) -> int:
    """Key a data-block under its own action, which stays the user's. Returns the number of keys."""
    clear([block])
    action, slot = curves.new_action(f"{block.name} Nebula", block)
    action[BAKE_TAG] = FORMAT_VERSION
    looped.note_values(action, block, values)
    writer = curves.CurveWriter(action, slot)
    writer.key_all(frames, values)
    track = curves.animation_of(block).nla_tracks.new()
    strips.add(track, action, slot, covering=frames[[0, -1]].tolist())
    return writer.key_count


def clear(blocks: Iterable[ID]) -> None:
    actions: set[Action] = {action for block in blocks for action in looped.restore(block)}
    if unused := [action for action in actions if not action.users]:
        bpy.data.batch_remove(unused)


def _blocks(objects: Iterable[Object]) -> set[ID]:
    return {block for obj in objects for _, block in blocks_of(obj) if block.is_editable}
