"""From where the user points to a place on the ground. All is in the planet's frame."""

import numpy as np

from ..math import rotations
from ..math.arrays import Matrices, Vectors, dot, length, perpendicular
from ..math.transforms import turn_about
from .ground import Ground

_MOST_WALLS = 8
_FROM_BENEATH = 0.3  # the cosine between a line of sight and up, past which it sees an underside
_SIGHT_REACH = 4.0  # times the length of a drag
_SIGHT_STEPS = 128


def ground_seen(ground: Ground, eye: Vectors, sight: Vectors) -> Vectors | None:
    """The first ground along a unit line of sight, looking through the near wall of a ring."""
    hits: list[Vectors] = []
    while len(hits) < _MOST_WALLS and np.isfinite(gone := ground.cast(eye, sight, np.inf)):
        hits.append(hit := eye + sight * gone)
        if not ground.inverted or dot(sight, ground.up_at(hit)) < _FROM_BENEATH:
            return hit
        eye = hit + sight * 1e-4 * length(hit)
    return hits[0] if hits else None


def slide(ground: Ground, start: Vectors, end: Vectors, turn: float = 0.0) -> Matrices:
    """The rigid move that stands what is upright at `start` over `end`, and turns it."""
    up, new_up = ground.up_at(start), ground.up_at(end)
    tilt = rotations.between(up, new_up, perpendicular(up))
    spin = rotations.from_axis_angle(new_up, np.array(turn))
    return turn_about(rotations.multiply(spin, tilt), start, ground.level_with(end, start))


def in_line_of_sight(ground: Ground, start: Vectors, end: Vectors, sight: Vectors) -> Vectors:
    """A point as high as `start` that looks to be at `end`; past the horizon, the nearest to that.

    The terrain is left out of it, or what is dragged would jump at the edge of every hill.
    """
    along = np.linspace(-1, 1, 2 * _SIGHT_STEPS + 1) * _SIGHT_REACH * length(end - start)
    rise = ground.rise(start, end + np.outer(along, sight))
    crossed = np.flatnonzero((rise[:-1] > 0) != (rise[1:] > 0))
    if not len(crossed):
        # On level ground seen edge-on every point is as good, so the least move wins.
        return end + sight * along[np.argmin(np.abs(rise) + 1e-6 * np.abs(along))]
    share = rise[crossed] / (rise[crossed] - rise[crossed + 1])
    found = along[crossed] + share * (along[1] - along[0])
    return end + sight * found[np.argmin(np.abs(found) + 1e-3 * found)]
