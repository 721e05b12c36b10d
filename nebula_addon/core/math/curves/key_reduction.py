"""Thin the curves of a whole body, so that no point of it strays too far in the world.

Errors add up down a chain of bones, and a rig's constraints can do anything with them. So levers
only say where keys are worth spending; the body is then played, and what strays is tightened.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from ..arrays import TINY, Flags, Floats, Matrices, Vectors, length
from ..transforms import moved_cloud, origin
from .bezier import Bezier
from .splines import Fitter, Spline

# The most radians that each kind of rotation turns, for an error of length one in its channels.
_TURN_GAIN = {"rotation_quaternion": 2.01, "rotation_euler": 3**0.5, "rotation_axis_angle": 5**0.5}
_WIDEST = 4
_FIRST_SHARE = 0.7  # of a limit, for any one curve
_TIGHTENING = 0.6
_GENTLE_ROUNDS = 8
_MARGIN = 0.98  # for Blender's own evaluation of the curves
_ROUNDING = 4 * float(np.finfo(np.float32).eps)
_MOST_SAMPLES = 50  # frames at which levers are measured


class KeyedProperty(NamedTuple):
    """One property of one node."""

    node: int
    name: str  # location, scale, or a kind of rotation
    values: Floats  # (frames, components)
    own_scale: float  # of the node: it does not apply to its location
    most_turn: float = np.inf

    @property
    def most_error(self) -> float:
        return self.most_turn / _TURN_GAIN.get(self.name, 1.0)


@dataclass(frozen=True)
class Hierarchy:
    """Nodes are objects and bones. An error is largest at a corner of what a node carries."""

    corners: Vectors  # (nodes, 8, 3), each in its own space
    limits: Floats  # (frames, nodes): how far those may stray
    moves: Flags  # (nodes, nodes): whether the first moves the second
    # The world matrices, shaped (frames, nodes, 4, 4), that these values of the tracks give.
    play: Callable[[Sequence[Floats]], Matrices]

    def strays(self, worlds: Matrices, exact: Matrices) -> Floats:
        """Shaped (frames, nodes), in shares of each node's limit."""
        found = np.zeros(exact.shape[:2])
        for node in np.flatnonzero(np.isfinite(self.limits).any(axis=0)):
            away = moved_cloud(worlds[:, node] - exact[:, node], self.corners[node])
            limit = np.maximum(self.limits[:, node], _ROUNDING * length(origin(exact[:, node])))
            found[:, node] = length(away).max(axis=1) / np.maximum(limit, TINY)
        return found


class Thinned(NamedTuple):
    curves: list[Bezier]  # one for each component
    values: Floats  # as they play


def thin(body: Hierarchy, tracks: Sequence[KeyedProperty], frames: Floats) -> list[Thinned]:
    """There must be a track, and two frames."""
    exact = body.play([track.values for track in tracks])
    levers = np.array([_levers(body, track, exact) for track in tracks])
    allowed = _first_allowance(body, tracks, levers)
    fitter = Fitter(np.array([_padded(track.values) for track in tracks]))
    spline, rounds = fitter.fit(allowed.ravel()), 0
    while True:
        thinned = _split(spline, tracks, frames)
        errors = spline.errors.reshape(allowed.shape)
        strays = body.strays(body.play([each.values for each in thinned]), exact) / _MARGIN
        strays[~errors.any(axis=0)] = 0  # nothing more can be done there
        if strays.max() <= 1:
            return thinned
        if (rounds := rounds + 1) > _GENTLE_ROUNDS:
            allowed[:, strays.max(axis=1) > 1] = 0
        _tighten(allowed, errors, levers, strays)
        spline = fitter.refine(spline, allowed.ravel())


def _levers(body: Hierarchy, track: KeyedProperty, exact: Matrices) -> Floats:
    """How far each node goes, at most, for an error of one."""
    moved = body.moves[track.node]
    worlds = exact[:: len(exact) // _MOST_SAMPLES + 1]
    if track.name == "location":
        return moved * np.linalg.norm(worlds[:, track.node, :3, :3], axis=1).max() / track.own_scale
    corners = body.corners @ np.swapaxes(worlds[..., :3, :3], -1, -2) + origin(worlds)[:, :, None]
    reach = length(corners - origin(worlds[:, track.node])[:, None, None]).max(axis=(0, 2))
    if track.name == "scale":
        return moved * reach / max(np.abs(track.values).min(), 0.01 * np.abs(track.values).max())
    return moved * reach * _TURN_GAIN[track.name]


def _first_allowance(body: Hierarchy, tracks: Sequence[KeyedProperty], levers: Floats) -> Floats:
    """Shaped (tracks, frames): as if each track had almost all of every limit to itself."""
    kinds, kind_of = np.unique(body.limits, axis=0, return_inverse=True)
    used = np.array([(levers / np.maximum(limits, TINY)).max(axis=1) for limits in kinds])
    turns = [_MARGIN * track.most_error for track in tracks]
    return np.minimum(_FIRST_SHARE / np.maximum(used, TINY), turns)[kind_of.ravel()].T.copy()


def _tighten(allowed: Floats, errors: Floats, levers: Floats, strays: Floats) -> None:
    """Wherever a node strays, cut down the errors that do most to move it."""
    for node in np.flatnonzero(strays.max(axis=0) > 1):
        frames, lever = np.flatnonzero(strays[:, node] > 1), levers[:, node, None]
        most = (errors[:, frames] * lever).max(axis=0) * _TIGHTENING / strays[frames, node]
        cut = np.where(lever > 0, most / np.maximum(lever, TINY), np.inf)
        allowed[:, frames] = np.minimum(allowed[:, frames], cut)


def _padded(values: Floats) -> Floats:
    """A component that only rounding moves is made still."""
    is_still = np.ptp(values, axis=0) <= _ROUNDING * max(np.abs(values).max(), 1.0)
    return np.pad(np.where(is_still, values[0], values), ((0, 0), (0, _WIDEST - values.shape[1])))


def _split(spline: Spline, tracks: Sequence[KeyedProperty], frames: Floats) -> list[Thinned]:
    found = []
    for index, track in enumerate(tracks):
        part, width = slice(index * len(frames), (index + 1) * len(frames)), track.values.shape[1]
        found.append(Thinned(spline.curves(frames, part)[:width], spline.values[part, :width]))
    return found
