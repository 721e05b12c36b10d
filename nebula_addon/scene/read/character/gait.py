"""A walker's gait, from its clips and with what the user has corrected."""

from dataclasses import replace
from itertools import compress
from typing import Any

import numpy as np
from bpy.types import Object

from ....core.character.clips.clip import Gait
from ....core.character.gravity_effect import suited, tempo_under
from ....core.errors import setting_error
from ....core.math.arrays import Floats, Matrices, Vectors, unit
from ....core.math.local_frame import AXES, UP, nearest_axis
from ....core.math.transforms import invert, size_and_shape, turned
from ...animation import paths
from ...bakes.authored import Authored
from ...evaluate.sampling import Sampler
from ...properties import is_source, settings
from ...properties.motions.jump import JUMP_CLIPS
from ...properties.motions.walk import CLIPS
from ...reader import SceneReader
from ...rigs.characters import Character
from ..sources import source_settings
from .analyses import analyser
from .requests import Clips, Request


def read_gait(reader: SceneReader, holder: Object, own_world: Matrices) -> Gait:
    with analyser() as analyses:
        gait = analyses.gait(reader, holder, request_of(holder, own_world))
    reader.cache.keep(("gait", holder.name_full), gait)
    names = _names(reader.character(holder), gait)
    gait = _with_rig(gait, skeleton=replace(gait.rig.skeleton, names=names))
    walk, now = settings(holder).walk, np.array([float(reader.start_frame)])
    if walk.gravity_effect and walk.planet and is_source(walk.planet):
        gravity = surface_gravity(reader, walk.planet, now)
        gait = suited(gait, float(tempo_under(gravity, walk.gravity_effect)[0]))
    # Bones that the user keys are the user's. An action that keys legs is just another clip.
    own = keyed_bones(holder, gait)
    if own and not own & gait.rig.bearing_nodes:
        return _with_rig(gait, keyed=tuple(node for node in gait.rig.keyed if node not in own))
    return gait


def request_of(holder: Object, own_world: Matrices) -> Request:
    """The analysis that a walker's settings ask for."""
    own = settings(holder)
    clips = {name: getattr(own.walk, name) for name in CLIPS}
    clips |= {name: getattr(own.jump, name) for name in JUMP_CLIPS if own.jump.enabled}
    shape, ups = _proportions(holder, own_world), _up_hints(holder, own_world)
    return Request(Clips(**clips), shape, ups, AXES[own.forward_axis])


def surface_gravity(reader: SceneReader, source: Object, frames: Floats) -> Floats:
    (setting,) = source_settings([source])
    return Sampler(reader.scene, frames, reader.solved, (), [setting]).values(*setting)[:, 0]


def _with_rig(gait: Gait, **changes: Any) -> Gait:
    return replace(gait, rig=replace(gait.rig, **changes))


def _proportions(holder: Object, own_world: Matrices) -> Vectors:
    """The holder's scale, divided by its size."""
    size, shape = size_and_shape(own_world)
    if size < 1e-9:
        cause = "is zero on the first frame"
        raise setting_error(holder.name, "scale", cause, "a walker needs a size")
    return shape.round(4)


def _names(character: Character, gait: Gait) -> tuple[str, ...]:
    """The nodes' names, with the objects' as this copy of the character has them."""
    skeleton = gait.rig.skeleton
    bones = compress(skeleton.names, ~skeleton.is_object)
    return (character.holder.name, *bones, *(part.name_full for part in character.parts))


def keyed_bones(holder: Object, gait: Gait) -> set[int]:
    """The nodes that the walker's own action poses."""
    targets = (paths.split_bone(path) for path, _ in Authored(holder).curves)
    names = {bone for bone, rest in targets if rest in paths.TRANSFORM_PATHS}
    return {node for node, name in enumerate(gait.rig.skeleton.names) if node and name in names}


def _up_hints(holder: Object, own_world: Matrices) -> list[Vectors]:
    """Until `up_axis` is set, a character may also be standing as it was imported."""
    own = settings(holder)
    hints = [AXES[own.up_axis]]
    if not own.is_property_set("up_axis"):
        standing = unit(turned(invert(own_world), UP))
        for hint in (AXES[nearest_axis(standing)], standing):
            hints += [hint] if all(hint @ other < 0.999 for other in hints) else []
    return hints
