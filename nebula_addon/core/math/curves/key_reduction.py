"""Fit a whole body's curves with few keys, so that no point of it strays too far in the world.

A key lies exactly on a sample, so enough keys meet any allowance. Its slope is fitted.
Errors add up down a chain of bones, and a rig's constraints can do anything with them. So levers
only say where keys are worth spending; the body is then played, and what strays is tightened.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from ..arrays import TINY, Flags, Floats, Indices, Matrices, Vectors, length
from ..transforms import moved_cloud, origin
from .bezier import Bezier

# How much a slope minds the signal's own, against the samples between the keys.
_SLOPE_WEIGHT = 0.004
_RELAXATIONS = 12
_PRUNINGS = 9

# The most radians that each kind of rotation turns, for an error of length one in its channels.
_TURN_GAIN = {"rotation_quaternion": 2.01, "rotation_euler": 3**0.5, "rotation_axis_angle": 5**0.5}
_WIDEST = 4
_FIRST_SHARE = 0.7  # of a limit, for any one curve
_TIGHTENING = 0.6
_GENTLE_ROUNDS = 8
_MARGIN = 0.98  # for Blender's own evaluation of the curves
_ROUNDING = 4 * float(np.finfo(np.float32).eps)
_MOST_SAMPLES = 50  # frames at which levers are measured


class Spline(NamedTuple):
    is_key: Flags  # (samples,)
    slopes: Floats  # (keys, components)
    values: Floats  # (samples, components), as it plays
    errors: Floats  # (samples,)

    def curves(self, frames: Floats, part: slice) -> list[Bezier]:
        """Make a curve for each component, of a part that begins and ends with a key."""
        keys = np.flatnonzero(self.is_key[part])
        first = np.count_nonzero(self.is_key[: part.start])
        thirds = np.diff(frames[keys]) / 3
        before, after = np.r_[thirds[0], thirds], np.r_[thirds, thirds[-1]]
        found = []
        slopes = self.slopes[first : first + len(keys)]
        for values, slope in zip(self.values[part][keys].T, slopes.T, strict=True):
            points = np.column_stack([frames[keys], values])
            along = np.column_stack([np.ones(len(keys)), slope])
            curve = Bezier(
                points, points - along * before[:, None], points + along * after[:, None]
            )
            is_still = not (np.ptp(values) or slope.any())
            found.append(Bezier(*(rows[:1] for rows in curve)) if is_still else curve)
        return found


class Fitter:
    """Fits splines to signals of one length, laid end to end so that all are fitted at once."""

    def __init__(self, signals: Floats) -> None:
        """Take signals shaped (signals, samples, components), with two samples or more."""
        self._samples = signals.reshape(-1, signals.shape[-1])
        self._own_slopes = _own_slopes(signals).reshape(self._samples.shape)
        ends = np.zeros(signals.shape[:2], bool)
        ends[:, [0, -1]] = True
        self._ends = ends.ravel()

    def fit(self, allowed: Floats) -> Spline:
        """Fit with as few keys as can be found, and no error over what its sample allows."""
        spline = self.refine(self._through(self._ends), allowed)
        for turn in range(_PRUNINGS):
            spline = self._pruned(spline, allowed, turn)
        return self.refine(spline, allowed)

    def refine(self, spline: Spline, allowed: Floats) -> Spline:
        """Split each stretch that strays too far, at its worst, until none does."""
        while (spline.errors > allowed).any():
            excess, keys = spline.errors / np.maximum(allowed, TINY), np.flatnonzero(spline.is_key)
            stretch = np.cumsum(spline.is_key) - 1
            worst = np.maximum.reduceat(excess, keys)[stretch]
            splits = np.flatnonzero((excess == worst) & (spline.errors > allowed))
            is_key = spline.is_key.copy()
            is_key[splits[np.unique(stretch[splits], return_index=True)[1]]] = True
            spline = self._through(is_key)
        return spline

    def _pruned(self, spline: Spline, allowed: Floats, turn: int) -> Spline:
        """Try doing without every third key, and then with one between it and the next."""
        for merging in (False, True):
            keys = np.flatnonzero(spline.is_key)
            stride = 3 + merging
            tried = np.arange(1 + turn % stride, len(keys) - 2, stride)
            tried = tried[~(self._ends[keys[tried]] | self._ends[keys[tried + merging]])]
            while len(tried):
                is_key = spline.is_key.copy()
                is_key[keys[tried]] = is_key[keys[tried + merging]] = False
                is_key[(keys[tried] + keys[tried + merging]) // 2] |= merging
                trial = self._through(is_key)
                faults = np.r_[0, np.cumsum((trial.errors > allowed) & (spline.errors <= allowed))]
                # Its neighbours' slopes change too, and so do the stretches beyond them.
                low, high = np.maximum(tried - 2, 0), np.minimum(tried + 2 + merging, len(keys) - 1)
                is_near = faults[keys[tried + 1 + merging]] > faults[keys[tried - 1]]
                failed = is_near if is_near.any() else faults[keys[high]] > faults[keys[low]]
                if not failed.any():
                    spline = trial
                    break
                tried = tried[~failed]
        return spline

    def _through(self, is_key: Flags) -> Spline:
        """Fit a spline with these keys, and the slopes that give the least squared error."""
        keys, stretch = np.flatnonzero(is_key), np.cumsum(is_key) - 1
        following = np.minimum(stretch + 1, len(keys) - 1)
        span = np.maximum(keys[following] - keys[stretch], 1)
        t = (np.arange(len(is_key)) - keys[stretch]) / span
        start, end = self._samples[keys[stretch]], self._samples[keys[following]]
        eased = start + (end - start) * (t * t * (3 - 2 * t))[:, None]
        leaving, arriving = span * t * (1 - t) ** 2, span * t * t * (t - 1)
        slopes = self._slopes(keys, leaving, arriving, self._samples - eased)
        values = eased + leaving[:, None] * slopes[stretch] + arriving[:, None] * slopes[following]
        return Spline(is_key, slopes, values, length(values - self._samples))

    def _slopes(self, keys: Indices, leaving: Floats, arriving: Floats, rest: Floats) -> Floats:
        """Solve for the slopes by relaxation, as each is tied only weakly, to its neighbours."""

        def onward(terms: Floats) -> Floats:
            return np.add.reduceat(terms, keys, axis=0)

        def backward(terms: Floats) -> Floats:
            return np.roll(onward(terms), 1, axis=0)  # the last key's stretch is empty

        slopes = self._own_slopes[keys]
        weight = (onward(leaving**2) + backward(arriving**2) + _SLOPE_WEIGHT)[:, None]
        wanted = onward(leaving[:, None] * rest) + backward(arriving[:, None] * rest)
        wanted = (wanted + _SLOPE_WEIGHT * slopes) / weight
        tie = onward(leaving * arriving)[:, None]
        to_next, to_last = tie / weight, np.roll(tie, 1, axis=0) / weight
        slopes = np.pad(slopes, ((1, 1), (0, 0)))
        for half in (slice(0, None, 2), slice(1, None, 2)) * _RELAXATIONS:
            pull = to_last[half] * slopes[:-2][half] + to_next[half] * slopes[2:][half]
            slopes[1:-1][half] = wanted[half] - pull
        return slopes[1:-1]


def _own_slopes(signals: Floats) -> Floats:
    """Find the signals' slopes, limited so that a curve does not overshoot at a jump or turn."""
    steps = np.diff(signals, axis=1)
    before, after = np.hstack([steps[:, :1], steps]), np.hstack([steps, steps[:, -1:]])
    most = 3 * np.minimum(np.abs(before), np.abs(after))
    return np.clip((before + after) / 2, -most, most)


class KeyedProperty(NamedTuple):
    """The values of one transform property of one object or bone."""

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
    """A body's nodes: objects and bones. An error is largest at a corner of what one carries."""

    corners: Vectors  # (nodes, 8, 3), each in its own space
    limits: Floats  # (frames, nodes): how far those may stray
    moves: Flags  # (nodes, nodes): whether the first moves the second
    # The world matrices, shaped (frames, nodes, 4, 4), that these values of the tracks give.
    play: Callable[[Sequence[Floats]], Matrices]

    def strays(self, worlds: Matrices, exact: Matrices) -> Floats:
        """Measure the error of (frames, nodes), in shares of each node's limit."""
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
    """Fit each track with few keys. There must be a track, and two frames."""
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
    """Find how far each node goes, at most, for an error of one in this track."""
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
    """Allow errors (tracks, frames) as if each track had almost all of every limit to itself."""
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
    """Pad values to four components, and make still any that only rounding moves."""
    is_still = np.ptp(values, axis=0) <= _ROUNDING * max(np.abs(values).max(), 1.0)
    return np.pad(np.where(is_still, values[0], values), ((0, 0), (0, _WIDEST - values.shape[1])))


def _split(spline: Spline, tracks: Sequence[KeyedProperty], frames: Floats) -> list[Thinned]:
    found = []
    for index, track in enumerate(tracks):
        part, width = slice(index * len(frames), (index + 1) * len(frames)), track.values.shape[1]
        found.append(Thinned(spline.curves(frames, part)[:width], spline.values[part, :width]))
    return found
