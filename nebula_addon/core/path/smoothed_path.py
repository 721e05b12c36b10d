"""The body's path: a ground path with the facets smoothed out of it, measured along its length."""

from dataclasses import dataclass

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
from ..math.signals import arc_length, blur, hold, running_sum, runs, sample, slope_of
from ..world.ground import Ground
from .ground_path import SPACING, GroundPath

_STEEPEST = np.cos(np.radians(68))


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
    cliff = rough.cliff | (dot(normal, up) < _STEEPEST)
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
        ("the route meets a cliff or a wall", first_of_cliff),
        ("the route passes under an overhang that is too low", roof & ~near_cliff),
    ]
