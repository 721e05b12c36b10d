"""Bézier curves of one value over frames, as Blender's F-curves are."""

from typing import Any, NamedTuple

import numpy as np

from ..arrays import Flags, Floats, Indices

CONSTANT, LINEAR, BEZIER = 0, 1, 2  # as Blender numbers its interpolations

_ON_KEY = 1e-4  # Blender takes a frame this near a key to be on it
# While handles reach this share of the way to the next key, Newton's method is sure and quick.
_SHORTEST_REACH, _LONGEST_REACH = 0.1, 0.6
_NEWTON_STEPS = 5
_ROUNDING = 2e-7  # of a float32 value


class Bezier(NamedTuple):
    """A curve's keys and handles, each shaped (keys, 2): a frame and a value."""

    keys: Floats
    left_handles: Floats
    right_handles: Floats


def evaluate_together(
    joined: Bezier, interpolations: Indices, key_counts: Indices, frames: Floats
) -> tuple[Floats, Flags]:
    """Evaluate many curves, joined end to end, at rising frames. Each holds its end values.

    Gives (frames, curves) values, and which curves they are right for: easings, extreme handles
    and keys that are out of order are left to Blender.
    """
    lasts = np.cumsum(key_counts) - 1
    firsts = lasts - key_counts + 1
    # Each key begins a piece. A curve's last goes on for ever, and stays level.
    kinds, following = interpolations.copy(), np.arange(1, len(interpolations) + 1)
    kinds[lasts], following[lasts] = CONSTANT, lasts
    (start, level), (end, next_level) = joined.keys.T, joined.keys[following].T
    span = np.where(end > start, end - start, 1.0)
    rise = (next_level - level) * (kinds != CONSTANT)
    leaving, arriving = (
        np.where(kinds == BEZIER, handles.T, [span / 3, rise / 3])
        for handles in (
            joined.right_handles - joined.keys,
            (joined.keys - joined.left_handles)[following],
        )
    )
    reaches = np.array([leaving[0], arriving[0]]) / span
    is_simple = (reaches.min(axis=0) >= _SHORTEST_REACH) & (reaches.max(axis=0) <= _LONGEST_REACH)
    is_ordered = end > start + 2 * _ON_KEY
    is_ordered[lasts] = True
    is_simple &= is_ordered & (kinds <= BEZIER)

    begins = np.searchsorted(frames, start - _ON_KEY)
    begins[firsts] = 0
    ends = begins[following]
    ends[lasts] = len(frames)
    # Rows of curves that are out of order are wrong anyway, but must still be whole.
    is_right = np.logical_and.reduceat(is_simple, firsts)
    counts = (ends - begins) * np.repeat(is_right, key_counts)
    counts[firsts[~is_right]] = len(frames)

    def spread(pieces: Any) -> Any:
        return np.repeat(pieces, counts).reshape(len(key_counts), len(frames))

    share = np.maximum(frames - spread(start), 0) * spread((kinds != CONSTANT) / span)
    # Handles that reach a third of the way, as automatic ones do, make time run evenly.
    steepness = 3 * (np.abs(leaving[1]) + np.abs(arriving[1]) + np.abs(rise))
    error = np.abs(reaches - 1 / 3).max(axis=0) * steepness / 2
    is_uneven = is_simple & (error > _ROUNDING * np.maximum(np.abs(level), np.abs(next_level)))
    if (where := spread(is_uneven)).any():
        pieces = spread(np.arange(len(start)))[where]
        share[where] = _inverse(_cubic(reaches[0, pieces], reaches[1, pieces], 1.0), share[where])
    first, second, third = map(spread, _cubic(leaving[1], arriving[1], rise))
    return (((third * share + second) * share + first) * share + spread(level)).T, is_right


def _cubic(leaving: Floats, arriving: Floats, rise: Floats | float) -> tuple[Floats, ...]:
    """The factors of t, its square and its cube."""
    return 3 * leaving, 3 * (rise - arriving - 2 * leaving), 3 * (leaving + arriving) - 2 * rise


def _inverse(factors: tuple[Floats, ...], wanted: Floats) -> Floats:
    (first, second, third), t = factors, wanted
    for _ in range(_NEWTON_STEPS):
        miss = ((third * t + second) * t + first) * t - wanted
        t = t - miss / ((3 * third * t + 2 * second) * t + first)
        if np.abs(miss).max() < 1e-5:  # each step squares it
            break
    return t
