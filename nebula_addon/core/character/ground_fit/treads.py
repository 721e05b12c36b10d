"""Move a footprint that lies across the edge of a step onto one tread, and find such edges."""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from ...math.arrays import Flags, Floats, Vectors
from ...math.local_frame import FORWARD, forward_of, frame_from
from ...math.rigid import Rigid
from ..rig.character_rig import Leg
from .batch import BatchGround

# In leg lengths.
_SPACING = 0.01
_FURTHEST, _MARGIN = 20, 8  # in spacings: the move, and the room before a toe and behind a heel
_RISER = 4  # spacings: to a body that leans with the stairs, it slants
_LEVEL, _LEAST_RISE, _CLIFF = 0.005, 0.06, 0.7
_LEAST_SUPPORT = 0.6  # of the sole


def on_treads(ground: BatchGround, prints: Rigid, up: Vectors, leg: Leg) -> tuple[Rigid, Flags]:
    """Set each footprint that is at a step level, where it is best supported; and say which."""
    size, along = leg.limb.length, leg.outline @ FORWARD
    spacing, middle = _SPACING * size, leg.outline.mean(axis=0) * [1, 0, 0]
    ends = np.linspace(along.min() - _MARGIN * spacing, along.max() + _MARGIN * spacing, 5)
    gaps = ground.heights(prints.moved_cloud((middle + np.outer(ends, FORWARD))[None]), up, size)
    gaps = np.clip(gaps, -size, size)
    at_step = np.abs(np.diff(gaps, 2)).max(axis=1) > _LEAST_RISE * size
    if not len(rows := np.flatnonzero(at_step)):
        return prints, at_step

    up = up[rows]
    level = Rigid(frame_from(up, forward_of(prints.rotation[rows])), prints.location[rows])
    count, beyond = round(np.ptp(along) / spacing) + 1, _FURTHEST + _MARGIN
    line = middle + np.outer(along.min() + spacing * np.arange(-beyond, count + beyond), FORWARD)
    profile = -np.minimum(ground.at(rows).heights(level.moved_cloud(line[None]), up, size), size)
    windows = sliding_window_view(profile, count + 2 * _MARGIN, axis=1)
    tops = windows.max(axis=2)
    support = np.mean(windows[..., _MARGIN:-_MARGIN] > tops[..., None] - _LEVEL * size, axis=2)
    moves = np.arange(-_FURTHEST, _FURTHEST + 1)
    best = np.argmax(support - 0.4 * np.abs(moves + 0.1) / _FURTHEST, axis=1)
    chosen = np.arange(len(rows)), best
    moved = level.moved(np.outer(moves[best] * spacing, FORWARD)) + up * tops[chosen][:, None]
    # Ground that is merely rough has no tread, and nor has the edge of a cliff.
    has_tread = (support[chosen] >= _LEAST_SUPPORT) & (np.abs(profile).max(axis=1) < _CLIFF * size)
    at_step[rows] = (
        np.abs(profile[:, _RISER:] - profile[:, :-_RISER]).max(axis=1) > _LEAST_RISE * size
    )
    rotation, location = prints.rotation.copy(), prints.location.copy()
    rotation[rows[has_tread]] = level.rotation[has_tread]
    location[rows[has_tread]] = moved[has_tread]
    return Rigid(rotation, location), at_step


def room_between(ground: BatchGround, leg: Leg, sole: Vectors, up: Vectors) -> Floats:
    """The least room under a sole's points and between them, where the edge of a step can be."""
    sole = sole - up[:, None] * leg.limb.sole.padding[:, None]
    one, other = np.triu_indices(sole.shape[1])
    between = (sole[:, one] + sole[:, other]) / 2
    return ground.heights(between, up, _CLIFF * leg.limb.length).min(axis=1)
