"""Shape a curve, some keys or a target into an even line at one height, with round corners."""

from typing import NamedTuple

import numpy as np

from ..math.arrays import (
    Floats,
    Vectors,
    cross,
    dot,
    length,
    perpendicular,
    smoothstep,
    tangent_part,
    unit,
    unit_or,
)
from ..math.signals import arc_length, blur, sample
from ..world.ground import Ground
from .ground_path import SPACING

# Shares of the traveller's scale.
_CORNER = 0.9  # how far before a corner the turn begins
_LAP_STEP = 0.25

_MOST_HALVINGS = 12
_LONGEST_LAP = 5000  # steps
_AROUND_CHORD = np.linspace(0, 2 * np.pi, 16, endpoint=False)[:, None]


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
    """An even polyline at the height of `start`. A closed one ends on its first point.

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
        polyline = ControlPolyline(*_over_the_surface(ground, *polyline, heading, scale))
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
    """Between opposite points every way is as short, so go the way the traveller faces."""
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


def _over_the_surface(
    ground: Ground, points: Vectors, marks: Floats, heading: Vectors, scale: float
) -> tuple[Vectors, Floats]:
    """Halve each chord between level points until none can cut through the body or a hole."""
    for _ in range(_MOST_HALVINGS):
        chords = np.flatnonzero(length(np.diff(points, axis=0)) > scale)
        if not len(chords):
            break
        middles = [_halfway(ground, points[i], points[i + 1], heading) for i in chords]
        points = np.insert(points, chords + 1, middles, axis=0)
        marks = np.insert(marks, chords + 1, (marks[chords] + marks[chords + 1]) / 2)
    return points, marks


def _halfway(ground: Ground, start: Vectors, end: Vectors, heading: Vectors) -> Vectors:
    middle, chord = (start + end) / 2, end - start

    def longer_half(points: Vectors) -> Floats:
        return np.maximum(length(points - start), length(points - end)) / length(chord)

    direct = ground.level_with(middle, start)
    if ground.up_at(middle).any() and longer_half(direct) < 0.6:
        return direct
    aside = perpendicular(chord)
    ring = aside * np.cos(_AROUND_CHORD) + cross(unit(chord), aside) * np.sin(_AROUND_CHORD)
    tried = middle + np.concatenate([ring * length(chord) * share for share in (0.25, 0.5, 2)])
    options = ground.level_with(tried[ground.up_at(tried).any(axis=-1)], start)
    # Where two ways are as short, go the way the traveller faces.
    return options[np.argmin(longer_half(options) - 1e-3 * dot(unit(options - start), heading))]


def lap_from(ground: Ground, start: Vectors, heading: Vectors, scale: float) -> Vectors | None:
    """The way straight on until it is back at the start; None if it does not come back."""
    if ground.is_ball:
        quarter = heading * length(start)
        return np.array([start, quarter, -start, -quarter])
    points, onward = [start], heading
    for count in range(_LONGEST_LAP):
        onward = unit(tangent_part(onward, ground.up_at(points[-1])))
        points.append(ground.level_with(points[-1] + onward * _LAP_STEP * scale, start))
        if count * _LAP_STEP > 2 and length(points[-1] - start) < scale and onward @ heading > 0.9:
            return np.array(points)
    return None
