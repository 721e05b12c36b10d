"""Smooth curves with few keys, fitted to a signal that has a sample on every frame.

A key lies exactly on a sample, so enough keys meet any allowance. Its slope is fitted.
"""

from typing import NamedTuple

import numpy as np

from ..arrays import TINY, Flags, Floats, Indices, length
from .bezier import Bezier

# How much a slope minds the signal's own, against the samples between the keys.
_SLOPE_WEIGHT = 0.004
_RELAXATIONS = 12
_PRUNINGS = 9


class Spline(NamedTuple):
    is_key: Flags  # (samples,)
    slopes: Floats  # (keys, components)
    values: Floats  # (samples, components), as it plays
    errors: Floats  # (samples,)

    def curves(self, frames: Floats, part: slice) -> list[Bezier]:
        """One for each component, of a part that begins and ends with a key."""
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
    """For signals of one length, laid end to end so that all are fitted at once."""

    def __init__(self, signals: Floats) -> None:
        """Shaped (signals, samples, components), with two samples or more."""
        self._samples = signals.reshape(-1, signals.shape[-1])
        self._own_slopes = _own_slopes(signals).reshape(self._samples.shape)
        ends = np.zeros(signals.shape[:2], bool)
        ends[:, [0, -1]] = True
        self._ends = ends.ravel()

    def fit(self, allowed: Floats) -> Spline:
        """With as few keys as can be found, and no error over what is allowed at its sample."""
        spline = self.refine(self._through(self._ends), allowed)
        for turn in range(_PRUNINGS):
            spline = self._pruned(spline, allowed, turn)
        return self.refine(spline, allowed)

    def refine(self, spline: Spline, allowed: Floats) -> Spline:
        """Split each stretch that strays too far, at its worst, until none does."""
        while (spline.errors > allowed).any():
            excess, keys = _excess(spline, allowed), np.flatnonzero(spline.is_key)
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
        """With these keys, and the slopes that give the least squared error."""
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
        """Each is tied only to its neighbours, and weakly, so relaxation soon finds them."""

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


def _excess(spline: Spline, allowed: Floats) -> Floats:
    return spline.errors / np.maximum(allowed, TINY)


def _own_slopes(signals: Floats) -> Floats:
    """Limited, so that beside a jump or at a turn the curve does not overshoot between frames."""
    steps = np.diff(signals, axis=1)
    before, after = np.hstack([steps[:, :1], steps]), np.hstack([steps, steps[:, -1:]])
    most = 3 * np.minimum(np.abs(before), np.abs(after))
    return np.clip((before + after) / 2, -most, most)
