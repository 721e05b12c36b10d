"""Analyse a walker's clips, with what the user has corrected."""

from collections.abc import Hashable

import numpy as np
from bpy.types import Action, Object

from ..core.arrays import Matrices, Vectors, unit
from ..core.errors import setting_error
from ..core.frame import AXES, UP, nearest_axis
from ..core.transforms import invert, turned
from ..core.walk.analysis import Brief, analyse
from ..core.walk.gait import Gait
from ..core.walk.skeleton import Clip
from ..core.walk.walker import size_and_shape
from .properties import settings
from .puppet import StagedPuppet, puppet_of
from .reading import Reading

_CLIPS = ("action", "run_action", "idle_action")


def read_gait(reading: Reading, holder: Object, own_world: Matrices) -> Gait:
    size, shape = size_and_shape(own_world)
    if size < 1e-9:
        raise setting_error(
            holder.name, "scale", "is zero on the first frame; a walker needs a size"
        )
    shape, ups = shape.round(4), up_hints(holder, own_world)
    inputs = _inputs(reading, holder), tuple(shape), tuple(tuple(up.round(4)) for up in ups)

    def read() -> Gait:
        with puppet_of(reading.character(holder), reading.scene) as puppet:
            return analyse(puppet, brief_for(holder, puppet, shape, ups, reading.fps))

    return reading.memory.recall(("gait", holder.name_full), inputs, read)


def up_hints(holder: Object, own_world: Matrices) -> list[Vectors]:
    """Until `up_axis` is set, a character may also be standing as it was imported."""
    own = settings(holder)
    hints = [AXES[own.up_axis]]
    if not own.is_property_set("up_axis"):
        standing = unit(turned(invert(own_world), UP))
        for hint in (AXES[nearest_axis(standing)], standing):
            hints += [hint] if all(hint @ other < 0.999 for other in hints) else []
    return hints


def brief_for(
    holder: Object, puppet: StagedPuppet, shape: Vectors, ups: list[Vectors], fps: float
) -> Brief:
    own, skeleton = settings(holder), puppet.skeleton
    walk = own.walk
    clip, run, idle = (_clip(holder, puppet, name, getattr(walk, name)) for name in _CLIPS)
    feet = [foot.name for foot in walk.feet if foot.name]
    if missing := [name for name in feet if name not in skeleton.names[1:]]:
        problem = f'lists "{missing[0]}", which is no part of the character; correct it'
        raise setting_error(holder.name, "walk.feet", problem)
    return Brief(
        clip,
        shape,
        ups,
        AXES[own.forward_axis],
        fps,
        also_animated=np.array(puppet.layered),
        run=run,
        idle=idle,
        trust_forward=not walk.detect_facing,
        feet=[skeleton.names.index(name, 1) for name in feet],
        cycle=None if walk.detect_cycle else (walk.cycle_start, walk.cycle_end),
    )


def _clip(holder: Object, puppet: StagedPuppet, setting: str, action: Action | None) -> Clip | None:
    clip = puppet.clip(action)
    if action and clip is None:
        problem = f'"{action.name}" animates no part of this character; choose another clip'
        raise setting_error(holder.name, f"walk.{setting}", problem)
    return clip


def _inputs(reading: Reading, holder: Object) -> Hashable:
    """All that the analysis reads. The holder's own place and its route are no part of it."""
    prints, character, own = reading.fingerprints, reading.character(holder), settings(holder)
    walk = own.walk
    return (
        prints.shape(holder),
        tuple(
            (prints.motion(obj), prints.shape(obj))
            for obj in (*character.parts, *character.meshes)
            if obj != holder
        ),
        tuple(prints.clip(getattr(walk, name)) for name in _CLIPS),
        prints.layers(holder),
        tuple(foot.name for foot in walk.feet),
        (own.forward_axis, walk.detect_facing, walk.detect_cycle, walk.cycle_start, walk.cycle_end),
        reading.fps,
    )
