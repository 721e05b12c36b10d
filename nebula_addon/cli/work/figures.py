"""Measure a walk's character before the planet fits it, whether it walks or performs."""

from typing import NamedTuple

import numpy as np
from bpy.types import Object, Scene

from ...core.math.arrays import Matrices, length
from ...core.math.local_frame import FORWARD, UP, frame_from
from ...core.math.transforms import origin, rigid, size_and_shape, turned
from ...engine.cache import cache_of
from ...scene.evaluate.sampling import worlds_at
from ...scene.properties import is_performer
from ...scene.read.character.gait import read_gait
from ...scene.read.character.performance import group_of, read_performers
from ...scene.reader import SceneReader


class Figure(NamedTuple):
    """A character as it stands on its own floor, in world units."""

    height: float
    stance: Matrices  # its local frame, which faces the way that it sets off
    pace: float  # how far it goes in a frame, on average
    feet: list[str]


def figure_of(scene: Scene, holder: Object) -> Figure:
    reader = cache_of(scene).look_at(scene)
    return (_performer if is_performer(holder) else _walker)(reader, holder)


def _walker(reader: SceneReader, holder: Object) -> Figure:
    (world,) = worlds_at(reader.scene, reader.start_frame, {}, [holder])
    gait, size = read_gait(reader, holder, world), size_and_shape(world)[0]
    facing = frame_from(turned(world, gait.rig.axes.up), turned(world, gait.rig.axes.forward))
    stance = rigid(facing, origin(world) * (1, 1, 0))
    return Figure(gait.rig.height * size, stance, gait.walk.pace * size, list(gait.rig.feet))


def _performer(reader: SceneReader, holder: Object) -> Figure:
    last = reader.scene.frame_end
    own = read_performers(reader, group_of(reader, holder), last)[0]
    count = last - reader.start_frame + 1
    away = own.centre[:count] - own.centre[0]
    # One that stays where it is has no way but the usual one, -Y.
    forward = np.vstack([away[length(away) > own.rig.height / 2], FORWARD])[0]
    stance = rigid(frame_from(UP, forward), own.centre[0] + own.floor_level * UP)
    return Figure(own.rig.height, stance, float(length(away).max()) / count, list(own.rig.feet))
