"""Feel a way over the ground in short steps that never jump in height, and smooth it for a body."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from ..math import rotations
from ..math.arrays import (
    Flags,
    Floats,
    Vectors,
    angle_about,
    cross,
    dot,
    length,
    side_by_side,
    tangent_part,
    unit,
)
from ..math.signals import arc_length, blur, hold, picked, running_sum, runs, sample, slope_of
from ..world.ground import Ground

WALL = "the route meets a cliff or a wall"

# Shares of the traveller's scale.
SPACING = 0.1
_HIGHEST_STEP = 0.6
_EASY_FOLD = 0.25  # how much higher than the middle a foot can stand
_FAR = 1000.0
_SAME_PLACE = 1e-3
_STEEPEST = np.tan(np.radians(70))
_CLIFF = np.cos(np.radians(68))
_UNDER_ROOFS = 0.5  # on a planet of real size, a share of its radius would be over any roof


class GroundPath(NamedTuple):
    points: Vectors
    hole: Flags
    cliff: Flags


def ground_under(ground: Ground, point: Vectors) -> Vectors | None:
    """The nearest ground on this point's vertical, from over it or under it."""
    outward, depth = ground.up_at(point) * (-1 if ground.inverted else 1), ground.depth_under(point)
    if not outward.any():
        return None
    # Start a little off, or a point that lies on the ground would miss it both ways.
    off = min(1e-3 * min(float(depth), float(length(point)) + 1), _UNDER_ROOFS)
    reach = float(depth) if ground.is_ball else np.inf
    starts, ways = np.array([point + off * outward, point]), np.array([-outward, outward])
    inward, beyond = ground.cast(starts, ways, reach) - [off, 0]
    if np.isinf(min(inward, beyond)):
        beyond = ground.cast(point, outward, np.inf)
    if np.isinf(min(inward, beyond)):
        return None
    return point + outward * (-inward if inward <= beyond else beyond)


def wander(
    ground: Ground,
    start: Vectors,
    heading: Vectors,
    span: tuple[float, float],
    scale: float,
    turn_by: Callable[[float], float] | None = None,
) -> tuple[GroundPath, int]:
    """A path from so far behind the start to so far ahead of it, and the start's index.

    It goes straight on, or with the total turn that `turn_by` gives for the distance gone.
    Steering goes by the length of the rough path. Without it the distance is on the level.
    """
    if ground.is_ball and not turn_by:
        behind, ahead = (int(distance / (SPACING * scale)) + 1 for distance in span)
        polyline = _great_circle(ground, start, heading, behind, ahead, scale)
        return follow(ground, start, polyline, scale, behind), behind
    turn_back = turn_by and (lambda gone: turn_by(-gone))
    back = _march(ground, start, -heading, span[0], scale, turn_back)
    forth = _march(ground, start, heading, span[1], scale, turn_by)
    whole = (np.concatenate([b[:0:-1], f]) for b, f in zip(back, forth, strict=True))
    return GroundPath._make(whole), len(back.points) - 1


def _march(
    ground: Ground,
    start: Vectors,
    heading: Vectors,
    distance: float,
    scale: float,
    turn_by: Callable[[float], float] | None,
) -> GroundPath:
    stride = SPACING * scale
    steps, gone, turned = [(start, False, False)], 0.0, 0.0
    point = start
    while gone < distance:
        up = ground.up_at(point)
        heading = unit(tangent_part(heading, up))
        if turn_by:
            turn = turn_by(gone + stride / 2) - turned
            heading = heading * np.cos(turn) + cross(up, heading) * np.sin(turn)
            turned += turn
        steps.append(step_to(ground, point, point + heading * stride, scale))
        gone += float(length(steps[-1][0] - point)) if turn_by else stride
        point = steps[-1][0]
    return GroundPath._make(map(np.array, zip(*steps, strict=True)))


def follow(
    ground: Ground, start: Vectors, polyline: Vectors, scale: float, first: int = 0
) -> GroundPath:
    """Lay a polyline on the ground, both ways from `start`, the place of its point `first`.

    Each step starts from the height of the last. To take all at once, the ground is first found
    from far above. Only where that is no step from the last, as on a roof, are they taken singly.
    """
    count, far = len(polyline), min(float(ground.depth_under(start)) / 2, _FAR * scale)
    guess, is_right = _dropped(ground, start, polyline, far)
    guess[first], indices = start, np.arange(count)
    level = ground.level_with(polyline, picked(guess, indices - np.sign(indices - first)))
    step, highest = guess - level, _HIGHEST_STEP * scale
    is_right &= length(tangent_part(step, ground.up_at(level))) < _SAME_PLACE * scale
    is_right &= (length(step) < highest) & (ground.rise(start, level) < far - highest)
    is_right[first] = True
    rough = GroundPath(guess.copy(order="F"), np.zeros(count, bool), np.zeros(count, bool))
    for way in () if is_right.all() else (slice(first, None), slice(first, None, -1)):
        half = GroundPath._make(values[way] for values in rough)
        _mend(ground, half, polyline[way], is_right[way], scale)
    return rough


def _mend(
    ground: Ground, rough: GroundPath, polyline: Vectors, is_right: Flags, scale: float
) -> None:
    """Step on from each wrong guess, until the steps meet the guesses again."""
    done = 0
    for wrong in np.flatnonzero(~is_right).tolist():
        for index in range(wrong, len(polyline)) if wrong > done else ():
            step, done = step_to(ground, rough.points[index - 1], polyline[index], scale), index
            is_met = length(step[0] - rough.points[index]) < _SAME_PLACE * scale
            rough.points[index], rough.hole[index], rough.cliff[index] = step
            if is_met:
                break


def _great_circle(
    ground: Ground, start: Vectors, heading: Vectors, behind: int, ahead: int, scale: float
) -> Vectors:
    """A polyline of so many steps each way, even at the height of the ground under them."""
    radius, stride = float(ground.depth_under(start)), SPACING * scale
    outward = ground.up_at(start) * (-1 if ground.inverted else 1)
    axes = radius * np.array([unit(tangent_part(heading, outward)), outward])
    turn = np.arctan2(stride, radius)

    def at(turns: Floats) -> Vectors:
        return start + (axes.T @ np.array([np.sin(turn * turns), np.cos(turn * turns) - 1])).T

    back, forth = behind, ahead
    while True:
        back, forth = back + back // 4 + 2, forth + forth // 4 + 2
        turns = np.arange(-back, forth + 1.0)
        rough = follow(ground, start, at(turns), scale, back)
        steps = turn / np.arctan2(stride, ground.depth_under(rough.points))
        # Each step is as long as it is at its end that is nearer to the start.
        gone = running_sum(np.concatenate([steps[1 : back + 1], steps[back:-1]]))
        gone -= gone[back]
        if gone[0] <= -behind and gone[-1] >= ahead:
            return at(np.interp(np.arange(-behind, ahead + 1), gone, turns))


def _dropped(
    ground: Ground, last: Vectors, targets: Vectors, reach: float
) -> tuple[Vectors, Flags]:
    """The ground within reach of the height of `last`, or where there is none, that height."""
    level = ground.level_with(targets, last)
    up = ground.up_at(level)
    height = ground.height_over(level, up, reach)
    is_found = np.isfinite(height)
    return level - up * np.where(is_found, height, 0.0)[..., None], is_found


def step_to(
    ground: Ground, last: Vectors, target: Vectors, scale: float
) -> tuple[Vectors, bool, bool]:
    """The next point, and whether it is over a hole or on a cliff."""
    level, is_found = _dropped(ground, last, target, _HIGHEST_STEP * scale)
    if is_found:
        return level, False, False
    up = ground.up_at(level)
    # Looking further than half way to the centre would find the planet's other side.
    inward, outward = float(ground.depth_under(level)) / 2, _FAR * scale
    below = ground.cast(level, -up, outward if ground.inverted else inward)
    above = ground.cast(level, up, inward if ground.inverted else outward)
    if np.isinf(min(below, above)):
        return level, True, False
    return level + up * (_STEEPEST * SPACING * scale * (1 if above < below else -1)), False, True


@dataclass(frozen=True)
class Dimensions:
    """A traveller's measurements."""

    scale: float  # how high its body rides: the length of a leg, or the size of a wheel
    height: float
    half_length: float
    half_width: float

    @property
    def smoothing(self) -> float:
        """How far along the ground the body feels a bump."""
        return max(self.scale, 1.5 * self.half_length)

    def least_lean(self, up: Vectors, normal: Vectors, heading: Vectors) -> Floats:
        """How far toward the normal it must lean, for legs that stand wide to span a side slope."""
        camber = np.abs(dot(normal, cross(up, heading))) / np.maximum(dot(normal, up), 0.1)
        strain = self.half_width * camber / (_EASY_FOLD * self.scale)
        return 1 - 1 / np.maximum(strain, 1)

    @property
    def margin(self) -> float:
        """Enough path past either end that smoothing cannot tell where it stops, even if steep."""
        return 7 * self.smoothing


@dataclass(frozen=True)
class SmoothedPath:
    """A path with one entry a point, in the planet's frame."""

    distance: Floats  # zero where the traveller starts
    points: Vectors
    up: Vectors
    normal: Vectors
    straight_on: Vectors  # the first heading, carried along without turning
    turn: Floats  # from there to the way the path goes
    hazards: list[tuple[str, float]]  # what lies at which distance

    def at(self, values: Floats, distance: Floats) -> Floats:
        return sample(values, np.interp(distance, self.distance, np.arange(len(self.distance))))


def smooth_path(
    ground: Ground,
    rough: GroundPath,
    start: int,
    heading: Vectors,
    dimensions: Dimensions,
    steered: bool = False,
) -> SmoothedPath:
    """`start` is the index of the traveller's first point."""
    radius = dimensions.smoothing / (SPACING * dimensions.scale)
    up = ground.up_at(rough.points)
    height = running_sum(ground.rise(rough.points[:-1], rough.points[1:]))
    points = rough.points + up * (blur(height, radius, extend=True) - height)[:, None]
    # Steering was timed by the length of the rough path, and must stay in step with it.
    distance = (
        blur(arc_length(rough.points), radius, extend=True) if steered else arc_length(points)
    )
    distance -= distance[start]

    onward = tangent_part(slope_of(rough.points), up)
    onward = hold(unit(onward), length(onward) > 1e-6 * dimensions.scale, heading)
    turn = running_sum(angle_about(onward[:-1], onward[1:], unit(up[:-1] + up[1:])))
    turn -= turn[start]
    straight_on = rotations.rotate(rotations.from_axis_angle(up, -turn), onward)

    climb = slope_of(height) / np.maximum(slope_of(_level_length(rough.points, up)), 1e-12)
    left = cross(up, onward)
    lean = onward * climb[:, None] + left * _camber(ground, rough, up, left, dimensions)[:, None]
    normal = unit(up - tangent_part(blur(lean, radius), up))
    hazards = _hazards(ground, rough, up, normal, dimensions)
    places = [(text, float(distance[run.start])) for text, flags in hazards for run in runs(flags)]
    return SmoothedPath(distance, points, up, normal, straight_on, turn, places)


def _level_length(points: Vectors, up: Vectors) -> Floats:
    return running_sum(length(tangent_part(points[1:] - points[:-1], unit(up[:-1] + up[1:]))))


def _camber(
    ground: Ground, rough: GroundPath, up: Vectors, left: Vectors, dimensions: Dimensions
) -> Floats:
    """The ground's slope up to the left."""
    aside = left * max(dimensions.half_width, 0.15 * dimensions.scale)
    reach = dimensions.scale + 2 * dimensions.half_width
    sides = side_by_side([rough.points + aside, rough.points - aside])
    on_left, on_right = ground.height_over(sides, up[:, None], reach).T
    found = np.isfinite(on_left) & np.isfinite(on_right)
    drop = np.where(found, on_right, 0.0) - np.where(found, on_left, 0.0)
    return np.clip(drop / (2 * length(aside)), -2, 2)


def _hazards(
    ground: Ground, rough: GroundPath, up: Vectors, normal: Vectors, dimensions: Dimensions
) -> list[tuple[str, Flags]]:
    cliff = rough.cliff | (dot(normal, up) < _CLIFF)
    middle = rough.points + up * (0.65 * dimensions.scale)
    ahead = slope_of(middle)
    reach = np.minimum(length(ahead), 4 * SPACING * dimensions.scale)
    wall = ground.cast(middle, unit(ahead), float(reach.max())) <= reach
    cliff |= wall
    roof = np.isfinite(
        ground.cast(middle, up, max(dimensions.height - 0.65 * dimensions.scale, 0.0))
    )
    near_cliff = blur(1.0 * cliff, 1 / SPACING) > 0
    first_of_cliff = cliff & ~np.roll(near_cliff, int(1 / SPACING) + 1)
    return [
        ("the route crosses a hole in the ground", rough.hole),
        (WALL, first_of_cliff),
        ("the route passes under an overhang that is too low", roof & ~near_cliff),
    ]
