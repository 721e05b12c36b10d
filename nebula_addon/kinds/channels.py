"""Locomotion channels: custom properties that say how an actor moves over its ground."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np
from bpy.types import Object

from ..core.math.arrays import Vectors
from ..core.motion import Motion, Result, attitude_of
from ..core.motions.locomotion import locomotion, touches_ground
from ..core.world.surroundings import Surroundings
from ..scene.bakes.channels import channel_path, check_names_are_free
from ..scene.properties import axes_of, ground_settings, has_route, settings, uses_nebula
from ..scene.read.bodies import read_hull, read_surroundings
from ..scene.reader import SceneReader
from ..scene.worlds import hull_pieces, worlds_round
from .base import MotionKind, Needs, Wave
from .flight import FLIGHT


class _Measured(NamedTuple):
    motion: Motion
    around: Surroundings
    hull: Vectors | None  # a walker or a vehicle has none, as it knows when it is on the ground
    is_exact: bool  # its path was worked out in float64, and has no rounding to smooth


class ChannelsKind(MotionKind[dict[str, _Measured]]):
    name, places = "channels", False

    def is_on(self, obj: Object) -> bool:
        return uses_nebula(obj) and settings(obj).channels

    def needs(self, reader: SceneReader, obj: Object) -> Needs:
        hull = () if has_route(obj) else hull_pieces(reader, obj)
        return Needs(dict.fromkeys(worlds_round(reader, obj), True), own_shapes=hull)

    def check(self, reader: SceneReader, obj: Object) -> None:
        check_names_are_free(obj)

    def read(self, wave: Wave, objects: list[Object]) -> dict[str, _Measured]:
        reader, timeline, found = wave.reader, wave.timeline, {}
        for obj in objects:
            motion = wave.motion(obj)
            around = read_surroundings(reader, obj, timeline, motion.position_world, motion.frame)
            world = motion.world[timeline.start_index]
            hull = None if has_route(obj) else read_hull(reader, obj, world, axes_of(obj))
            is_exact = bool(ground_settings(obj)) or FLIGHT.is_on(obj)
            found[obj.name_full] = _Measured(motion, around, hull, is_exact)
        return found

    def solve(self, batch: dict[str, _Measured]) -> Result:
        result = {}
        for name, (motion, around, hull, is_exact) in batch.items():
            size, grounded = motion.height, motion.grounded
            if hull is not None:
                size = float(np.ptp(hull, axis=0).max()) or 1.0
                grounded = touches_ground(around, attitude_of(motion), hull, size)
            channels = locomotion(around, motion.frame, grounded, size, is_exact).items()
            result[name] = replace(
                motion, properties={channel_path(n): v[:, None] for n, v in channels}
            )
        return result


CHANNELS = ChannelsKind()
