"""Operations on evenly sampled signals, along their first axis.

Every filter has a finite window, so a sample never depends on where the signal was cut off.
numpy is several times quicker on signals in Fortran order, so those stay in it.
"""

from functools import cached_property, lru_cache

import numpy as np

from .arrays import Flags, Floats, Indices, along_first_axis, length, mix, smoothstep

_FLOAT32_NOISE = 1e-6


def picked(values: Floats, rows: Indices) -> Floats:
    if values.flags.f_contiguous:
        return values.T.take(rows.T, axis=-1).T
    return values[rows]


def sample(values: Floats, positions: Floats) -> Floats:
    """Interpolate linearly at fractional indices, holding both ends."""
    positions = np.minimum(np.maximum(positions, 0), len(values) - 1)
    before = positions.astype(np.intp)
    after = np.minimum(before + 1, len(values) - 1)
    return mix(picked(values, before), picked(values, after), positions - before)


class Table:
    """A quicker `sample`, for values that are sampled often and mostly never change."""

    def __init__(self, values: Floats) -> None:
        self._shape, columns = values.T.shape[:-1], values.T.reshape(-1, len(values))
        noise = _FLOAT32_NOISE * np.abs(columns).max(initial=0)
        self._first, self._moving = columns[:, :1], np.flatnonzero(np.ptp(columns, axis=1) > noise)
        self._levels = columns[self._moving]
        self._slopes = np.diff(self._levels, append=self._levels[:, -1:])

    def at(self, positions: Floats) -> Floats:
        """Interpolate at fractional indices within the table."""
        before = positions.astype(np.intp)
        moving = self._slopes.take(before, axis=1, mode="clip")
        moving *= positions - before
        moving += self._levels.take(before, axis=1, mode="clip")
        columns = np.empty((len(self._first), len(positions)))
        columns[:], columns[self._moving] = self._first, moving
        return columns.reshape(*self._shape, len(positions)).T


def running_sum(steps: Floats) -> Floats:
    """The total before the first step and after each one."""
    total = np.zeros((len(steps) + 1, *steps.shape[1:]), order="F")
    steps.cumsum(axis=0, out=total[1:])
    return total


def slope_of(values: Floats) -> Floats:
    """`np.gradient` along the first axis, in a fraction of the time."""
    padded = _padded(values, 1, extend=True)
    return (padded[2:] - padded[:-2]) / 2


def integral(rate: Floats, interval: float) -> Floats:
    return running_sum((rate[1:] + rate[:-1]) * (interval / 2))


def arc_length(points: Floats) -> Floats:
    return running_sum(length(points[1:] - points[:-1]))


def blur(values: Floats, radius: float, *, extend: bool = False) -> Floats:
    """Average under a raised cosine. With `extend` a slope carries on past the ends."""
    reach = _whole(radius)
    if reach < 1 or len(values) < 2:
        return values
    weights, padded = _bump(reach), _padded(values, reach, extend)
    # All columns in one go: where one runs into the next, the result is cut away.
    blurred = np.convolve(padded.ravel("F"), weights / (reach + 1), "same")
    return np.asfortranarray(blurred.reshape(padded.shape, order="F")[reach:-reach])


def ceiling(values: Floats, radius: float) -> Floats:
    """A smooth curve that never dips under positive `values`, and is zero far from them."""
    if not values.any():
        return values
    reach, easing = _whole(radius), _whole(radius / 3)
    rough = (_windows(values, reach) * along_first_axis(_bump(reach), values.ndim + 1)).max(axis=0)
    # Where two bumps meet they leave a crease. Blurring it lowers the peaks, so they are made up.
    smooth = blur(rough, easing)
    shortfall = _windows(np.maximum(values - smooth, 0), easing).max(axis=0)
    return smooth + blur(shortfall, easing)


def slope_limited(values: Floats, most: float) -> Floats:
    """The lowest curve over `values` that changes by at most this much a sample."""
    ramp = along_first_axis(most * np.arange(len(values)), values.ndim)
    rising = np.maximum.accumulate((values - ramp)[::-1])[::-1] + ramp
    return np.maximum(rising, np.maximum.accumulate(values + ramp) - ramp)


def _whole(radius: float) -> int:
    """Round a radius down, so that one meant to be whole loses no sample to rounding."""
    return int(radius + 1e-6)


@lru_cache(maxsize=64)
def _bump(reach: int) -> Floats:
    """Make a raised cosine window, whose sum is `reach + 1`."""
    return (1 + np.cos(np.pi * np.arange(-reach, reach + 1) / (reach + 1))) / 2


def _padded(values: Floats, reach: int, extend: bool = False) -> Floats:
    """Pad a signal as `np.pad` does, in Fortran order and a fraction of the time."""
    count = len(values)
    if extend and reach >= count:
        widths = [(reach, reach)] + [(0, 0)] * (values.ndim - 1)
        return np.pad(values, widths, "reflect", reflect_type="odd")
    padded = np.empty((count + 2 * reach, *values.shape[1:]), order="F")
    head, tail = values[0], values[-1]
    if extend:
        head, tail = 2 * head - values[reach:0:-1], 2 * tail - values[::-1][1 : reach + 1]
    padded[:reach], padded[reach : reach + count], padded[reach + count :] = head, values, tail
    return padded


def _windows(values: Floats, reach: int) -> Floats:
    """The signal at each offset within reach, along a new first axis."""
    padded = _padded(values, reach)
    shape, strides = (2 * reach + 1, *values.shape), (padded.itemsize, *padded.strides)
    return np.ndarray(shape, float, padded.T, 0, strides)


def hold(values: Floats, known: Flags, otherwise: Floats) -> Floats:
    """Fill the gaps with the last known sample, or with `otherwise` if none is known."""
    if known.all():
        return values
    if not known.any():
        return np.broadcast_to(otherwise, values.shape)
    return picked(values, Gaps(known).before)


class Gaps:
    """The gaps between the known samples of a signal, of which there must be one."""

    def __init__(self, known: Flags) -> None:
        self.known = known
        self.joined: Flags = known[1:] & known[:-1]  # from each sample to the next
        indices, passed = known.nonzero()[0], known.cumsum()
        # The known sample at or before each one, and at or after. Past an end, both are that end.
        self.before: Indices = indices.take(passed - 1, mode="clip")
        self.after: Indices = indices.take(passed - known, mode="clip")

    @cached_property
    def progress(self) -> Floats:
        """The share of its gap that each sample has crossed, and 0 on the known samples."""
        width = self.after - self.before
        return (np.arange(len(width)) - self.before) / np.maximum(width, 1) * (width > 0)

    @cached_property
    def _easing(self) -> Floats:
        return smoothstep(self.progress)

    def bridge(self, values: Floats, inertia: float = 0.0) -> Floats:
        """Ease across each gap. The slope at either side carries on for about `inertia` samples."""
        before, after, share = self.before, self.after, self.progress
        eased = mix(picked(values, before), picked(values, after), self._easing)
        if not inertia:
            return eased
        slope = np.zeros((len(values) + 1, *values.shape[1:]), order="F")
        is_measured = along_first_axis(1.0 * self.joined, values.ndim)
        slope[1:-1] = (values[1:] - values[:-1]) * is_measured
        since, until = share * (after - before), (1 - share) * (after - before)
        early = along_first_axis(since * np.exp(-since / inertia) * (1 - share), values.ndim)
        late = along_first_axis(until * np.exp(-until / inertia) * share, values.ndim)
        return eased + picked(slope, before) * early - picked(slope, after + 1) * late


def run_edges(flags: Flags) -> Indices:
    """The start and the stop of each unbroken stretch of true samples, shaped (runs, 2)."""
    padded = np.zeros(len(flags) + 2, bool)
    padded[1:-1] = flags
    return (padded[1:] != padded[:-1]).nonzero()[0].reshape(-1, 2)


def runs(flags: Flags) -> list[slice]:
    return [slice(start, stop) for start, stop in run_edges(flags).tolist()]
