"""Turn a stroke of the mouse into a Bézier spline with few enough points to edit."""

from itertools import pairwise
from typing import NamedTuple

import numpy as np

from ..math.arrays import Floats, Vectors, length, unit
from ..math.signals import arc_length, blur, sample
from ..world.ground import Ground
from .ground_path import ground_under

_SAMPLES = 240
# As shares of the stroke's size.
_TOLERANCE = 0.012
_CLOSING_GAP = 0.08
_STEADYING = 4  # samples over which the shake of a hand is smoothed


class BezierPath(NamedTuple):
    points: Vectors
    handles_before: Vectors
    handles_after: Vectors
    is_closed: bool


def spline_through(ground: Ground, stroke: Vectors) -> BezierPath:
    """A stroke that ends where it began is closed. All is in the planet's frame."""
    size = float(length(np.ptp(stroke, axis=0)))
    is_closed = length(stroke[-1] - stroke[0]) < _CLOSING_GAP * size
    line = _evened(ground, _without_overlap(stroke) if is_closed else stroke)
    if is_closed:
        around = blur(np.tile(line[:-1], (3, 1)), _STEADYING)
        line, tangents = (v[_SAMPLES : 2 * _SAMPLES + 1] for v in (around, _tangents(around)))
    else:
        tangents = _tangents(line := blur(line, _STEADYING, extend=True))
    knots = [0, _SAMPLES // 3, 2 * _SAMPLES // 3, _SAMPLES] if is_closed else [0, _SAMPLES]
    along = arc_length(line)
    while True:
        misses = [_miss(line, tangents, along, a, b) for a, b in pairwise(knots)]
        if max(misses) < _TOLERANCE * size:
            break
        worst = int(np.argmax(misses))
        knots.insert(worst + 1, (knots[worst] + knots[worst + 1]) // 2)
    spans = np.diff(along[knots])[:, None] / 3
    before = np.vstack([spans[-1 if is_closed else 0], spans])
    after = np.vstack([spans, spans[-1]])
    kept = slice(-1 if is_closed else None)
    points, ways = line[knots], tangents[knots]
    return BezierPath(
        points[kept], (points - ways * before)[kept], (points + ways * after)[kept], bool(is_closed)
    )


def _without_overlap(stroke: Vectors) -> Vectors:
    """A loop that runs on past its start would double back to close."""
    tail = int(np.searchsorted(along := arc_length(stroke), 0.8 * along[-1]))
    nearest = tail + int(np.argmin(length(stroke[tail:] - stroke[0])))
    return np.vstack([stroke[:nearest], stroke[0]])


def _evened(ground: Ground, stroke: Vectors) -> Vectors:
    """Evenly spaced, and on the ground where a quick hand left a gap."""
    along = arc_length(stroke)
    places = np.interp(np.linspace(0, along[-1], _SAMPLES + 1), along, np.arange(len(along)))
    line = sample(stroke, places)
    return np.array([p if (under := ground_under(ground, p)) is None else under for p in line])


def _tangents(line: Vectors) -> Vectors:
    return unit(blur(np.gradient(line, axis=0), 2 * _STEADYING))


def _miss(line: Vectors, tangents: Vectors, along: Floats, first: int, last: int) -> float:
    """How far the line strays from one Bézier segment between these two of its points."""
    if last - first < 2 * _STEADYING:
        return 0.0
    reach, t = (along[last] - along[first]) / 3, np.linspace(0, 1, 4 * (last - first))[:, None]
    a, d = line[first], line[last]
    b, c = a + tangents[first] * reach, d - tangents[last] * reach
    curve = (1 - t) ** 3 * a + 3 * (1 - t) * t * ((1 - t) * b + t * c) + t**3 * d
    return float(length(line[first:last, None] - curve).min(axis=1).max())
