"""Shape a curve, some keys or a target into an even line at one height, with round corners."""

from typing import NamedTuple

import numpy as np

from ..math.arrays import (
    Floats,
    Vectors,
    dot,
    perpendicular,
    smoothstep,
    tangent_part,
    unit,
    unit_or,
)
from ..math.signals import arc_length, blur, sample
from ..world.ground import Ground
from .detours import over_the_surface
from .ground_path import SPACING

_CORNER = 0.9  # leg lengths before a corner at which the turn begins


class ControlPolyline(NamedTuple):
    points: Vectors
    marks: Floats  # where each point lies among the original ones, as an index


def even_polyline(
    ground: Ground,
    points: Vectors,
    closed: bool,
    start: Vectors,
    heading: Vectors,
    scale: float,
    pins: Floats | None = None,
) -> ControlPolyline:
    """At the height of `start`. A closed guide ends on its first point.

    The points whose indices are in `pins` are gone through, even at a corner.
    """
    points = np.concatenate([points, points[:1]]) if closed else points
    placed = ground.up_at(points).any(axis=-1)
    polyline = ControlPolyline(
        ground.level_with(points[placed], start), np.flatnonzero(placed) * 1.0
    )
    if ground.is_ball:
        polyline = _round_antipodes(ground, polyline, heading)
    else:
        polyline = ControlPolyline(*over_the_surface(ground, *polyline, heading, scale))
    # Each pass brings long chords nearer to the ground's curve.
    for _ in range(3):
        polyline = _resampled(ground, polyline, start, SPACING * scale)
    count = len(polyline.points) - 1
    if closed and count:
        laps = np.take(polyline.points[:-1], np.arange(-count, 2 * count), axis=0, mode="wrap")
        rounded = blur(laps, min(_CORNER / SPACING, count / 8))[count : 2 * count + 1]
    else:
        rounded = blur(polyline.points, _CORNER / SPACING, extend=True)
    if pins is not None:
        places = ground.level_with(sample(points, pins), start)
        positions = np.interp(pins, polyline.marks, np.arange(count + 1))
        # Twice, as neighbouring pins pull against each other.
        rounded = _pinned(_pinned(rounded, positions, places), positions, places)
    return _resampled(ground, polyline._replace(points=rounded), start, SPACING * scale)


def _pinned(line: Vectors, positions: Floats, places: Vectors) -> Vectors:
    """Bend a line gently, so that at these fractional indices it is at these places."""
    reach = 2 * _CORNER / SPACING
    near = (positions - reach).astype(np.intp)[:, None] + np.arange(2 * int(reach) + 2)
    share = smoothstep(1 - np.abs(near - positions[:, None]) / reach) * (near >= 0)
    # The last column adds up the shares themselves.
    misses = np.column_stack([places - sample(line, positions), np.ones(len(positions))])
    rows = np.maximum(near, 0).ravel()
    sums = np.array([np.bincount(rows, (share * m[:, None]).ravel(), len(line)) for m in misses.T])
    shift = (sums[:3] / np.maximum(sums[3], 1)).T[: len(line)]
    shift[0] = 0
    return line + shift


def _round_antipodes(
    ground: Ground, polyline: ControlPolyline, heading: Vectors
) -> ControlPolyline:
    """Between opposite points every way is as short, so go the way the walker faces."""
    points, marks = polyline
    across = np.flatnonzero(dot(unit(points[:-1]), unit(points[1:])) < 1e-6 - 1)
    up = unit(points[across])
    halfway = unit_or(tangent_part(heading, up), perpendicular(up), 1e-3)
    return ControlPolyline(
        np.insert(points, across + 1, ground.level_with(halfway, points[across]), axis=0),
        np.insert(marks, across + 1, (marks[across] + marks[across + 1]) / 2),
    )


def _resampled(
    ground: Ground, polyline: ControlPolyline, start: Vectors, spacing: float
) -> ControlPolyline:
    along = arc_length(polyline.points)
    if along[-1] < spacing / 100:
        return ControlPolyline(polyline.points[:1], polyline.marks[:1])
    even = np.linspace(0, along[-1], int(np.ceil(along[-1] / spacing)) + 1)
    positions = np.interp(even, along, np.arange(len(along)))
    points = ground.level_with(sample(polyline.points, positions), start)
    return ControlPolyline(points, sample(polyline.marks, positions))
