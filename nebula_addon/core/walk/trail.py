"""Feel a way over the ground, one short step at a time, never jumping in height."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from ..arrays import Flags, Vectors, cross, length, tangent_part, unit
from .ground import Ground

# In leg lengths.
SPACING = 0.1
_HIGHEST_STEP = 0.6
_FAR = 1000.0
_STEEPEST = np.tan(np.radians(70))


class Trail(NamedTuple):
    points: Vectors
    hole: Flags
    cliff: Flags


def ground_under(ground: Ground, point: Vectors) -> Vectors | None:
    """The nearest ground on this point's vertical, from over it or under it."""
    outward, depth = ground.up_at(point) * (-1 if ground.inverted else 1), ground.depth_under(point)
    if not outward.any():
        return None
    # Start a little off, or a point that lies on the ground would miss it both ways.
    off = 1e-3 * min(float(depth), float(length(point)) + 1)
    reach = float(depth) if ground.is_ball else np.inf
    inward = ground.cast(point + off * outward, -outward, reach) - off
    beyond = ground.cast(point, outward, np.inf)
    if np.isinf(min(inward, beyond)):
        return None
    return point + outward * (-inward if inward <= beyond else beyond)


def wander(
    ground: Ground,
    start: Vectors,
    heading: Vectors,
    distance: float,
    leg: float,
    turn_by: Callable[[float], float] | None = None,
) -> Trail:
    """Go straight on, or with the total turn that `turn_by` gives for the distance gone."""
    steps, gone, turned = [(start, False, False)], 0.0, 0.0
    point = start
    while gone < distance:
        up = ground.up_at(point)
        heading = unit(tangent_part(heading, up))
        if turn_by:
            turn = turn_by(gone + SPACING * leg / 2) - turned
            heading = heading * np.cos(turn) + cross(up, heading) * np.sin(turn)
            turned += turn
        steps.append(_step(ground, point, point + heading * (SPACING * leg), leg))
        gone += float(length(steps[-1][0] - point))
        point = steps[-1][0]
    return _trail(steps)


def follow(ground: Ground, start: Vectors, guide: Vectors, leg: float) -> Trail:
    """Lay a guide on the ground, from its first point's place `start`."""
    steps = [(start, False, False)]
    for target in guide[1:]:
        steps.append(_step(ground, steps[-1][0], target, leg))
    return _trail(steps)


def _trail(steps: list[tuple[Vectors, bool, bool]]) -> Trail:
    points, holes, cliffs = zip(*steps, strict=True)
    return Trail(np.array(points), np.array(holes), np.array(cliffs))


def _step(ground: Ground, last: Vectors, target: Vectors, leg: float) -> tuple[Vectors, bool, bool]:
    """The next point, and whether it is over a hole or on a cliff."""
    level = ground.level_with(target, last)
    up = ground.up_at(level)
    height = ground.height_over(level, up, _HIGHEST_STEP * leg)
    if np.isfinite(height):
        return level - up * height, False, False
    # Looking further than half way to the centre would find the planet's other side.
    inward, outward = float(ground.depth_under(level)) / 2, _FAR * leg
    below = ground.cast(level, -up, outward if ground.inverted else inward)
    above = ground.cast(level, up, inward if ground.inverted else outward)
    if np.isinf(min(below, above)):
        return level, True, False
    return level + up * (_STEEPEST * SPACING * leg * (1 if above < below else -1)), False, True
