"""Tell the props that are fixed to their planet from those that move, and read how those do."""

import math
from collections import defaultdict

import numpy as np
from bpy.types import Object

from ...core.math.arrays import Matrices
from ...core.math.transforms import axis_lengths, invert, without_scale
from .. import links
from ..animation import curves, paths
from ..evaluate.sampling import Sampler
from ..patches import planet_frame
from ..properties import is_driven
from ..reader import SceneReader, once_per_look

_PLACING = {*paths.TRANSFORM_PATHS, *paths.DELTA_PATHS}
_LOOKAHEAD_SECONDS = 10
_MOST_STEPS = 20_000  # past the frames that are asked for


@once_per_look
def may_move(reader: SceneReader, obj: Object) -> bool:
    """Whether it can move against its parent. False only where it certainly cannot."""
    authored = reader.authored(obj)
    is_keyed = not _PLACING.isdisjoint(authored.paths)
    return is_keyed or not authored.is_only_keyed or links.rides_on_shape(obj) or is_driven(obj)


def mover_of(reader: SceneReader, obj: Object) -> Object | None:
    """The object that it is fixed to and that may move; None for the world."""
    return next((o for o in (obj, *links.ancestors(obj)) if may_move(reader, o)), None)


def by_mover(
    reader: SceneReader, planet: Object, props: list[Object]
) -> tuple[list[Object], dict[Object, list[Object]]]:
    """The props that are fixed to the planet, and the others by an object that they move with."""
    own, groups = mover_of(reader, planet), defaultdict(list)
    for prop in props:
        groups[mover_of(reader, prop)].append(prop)
    return groups.pop(own, []), {mover or group[0]: group for mover, group in groups.items()}


def read_poses(
    reader: SceneReader, planet: Object, movers: list[Object], last_frame: float
) -> list[tuple[Matrices, bool]]:
    """Each mover in the planet's frame from time zero on, and whether its scale changes.

    They are read on to their last keys, as a walker heads for where a ship is yet to land.
    """
    behind = links.upstream(dict.fromkeys([planet, *movers], False))
    last_key = min(max(_last_key(reader, obj) for obj in behind), last_frame + _MOST_STEPS)
    last = max(last_frame + _LOOKAHEAD_SECONDS * reader.fps, last_key, reader.start_frame)
    frames = np.arange(reader.start_frame, math.ceil(last) + 1.0)
    sampler = Sampler(reader.scene, frames, reader.solved, [planet, *movers])
    to_planet = invert(planet_frame(planet, sampler.world(planet)))
    worlds = map(sampler.world, movers)
    return [(to_planet @ without_scale(world), is_rescaled(world)) for world in worlds]


def is_rescaled(world: Matrices) -> bool:
    scale = axis_lengths(world)
    return bool(np.ptp(scale, axis=0).max() > 1e-5 * scale.max())


def _last_key(reader: SceneReader, obj: Object) -> float:
    authored = reader.authored(obj)
    ends = [curve.range()[1] for curve in authored.curves.values()]
    return max([0.0, *ends, *(strip.frame_end for strip in curves.strips_of(authored.tracks))])
