"""Operations on evenly sampled signals, along their first axis.

Every filter has a finite window, so a sample never depends on where the signal was cut off.
"""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from .arrays import Flags, Floats, Indices, along_first_axis, length, mix, smoothstep


def sample(values: Floats, positions: Floats) -> Floats:
    """Interpolate linearly at fractional indices, holding both ends."""
    positions = np.clip(positions, 0, len(values) - 1)
    before = positions.astype(np.intp)
    after = np.minimum(before + 1, len(values) - 1)
    return mix(values[before], values[after], positions - before)


def running_sum(steps: Floats) -> Floats:
    """The total before the first step and after each one."""
    return np.concatenate([np.zeros((1, *steps.shape[1:])), np.cumsum(steps, axis=0)])


def integral(rate: Floats, interval: float) -> Floats:
    return running_sum((rate[1:] + rate[:-1]) * (interval / 2))


def arc_length(points: Floats) -> Floats:
    return running_sum(length(np.diff(points, axis=0)))


def blur(values: Floats, radius: float, *, extend: bool = False) -> Floats:
    """Average under a raised cosine. With `extend` a slope carries on past the ends."""
    reach = _whole(radius)
    if reach < 1 or len(values) < 2:
        return values
    weights = _bump(reach)
    return _windows(values, reach, extend) @ (weights / weights.sum())


def ceiling(values: Floats, radius: float) -> Floats:
    """A smooth curve that never dips under positive `values`, and is zero far from them."""
    reach, easing = _whole(radius), _whole(radius / 3)
    rough = (_windows(values, reach) * _bump(reach)).max(axis=-1)
    # Where two bumps meet they leave a crease. Blurring it lowers the peaks, so they are made up.
    smooth = blur(rough, easing)
    shortfall = _windows(np.maximum(values - smooth, 0), easing).max(axis=-1)
    return smooth + blur(shortfall, easing)


def slope_limited(values: Floats, most: float) -> Floats:
    """The lowest curve over `values` that changes by at most this much a sample."""
    ramp = most * np.arange(len(values))
    rising = np.maximum.accumulate((values - ramp)[::-1])[::-1] + ramp
    return np.maximum(rising, np.maximum.accumulate(values + ramp) - ramp)


def _whole(radius: float) -> int:
    """A radius that is meant to be whole must not lose a sample to rounding."""
    return int(radius + 1e-6)


def _bump(reach: int) -> Floats:
    return (1 + np.cos(np.pi * np.arange(-reach, reach + 1) / (reach + 1))) / 2


def _windows(values: Floats, reach: int, extend: bool = False) -> Floats:
    widths = [(reach, reach)] + [(0, 0)] * (values.ndim - 1)
    if extend:
        padded = np.pad(values, widths, "reflect", reflect_type="odd")
    else:
        padded = np.pad(values, widths, "edge")
    return sliding_window_view(padded, 2 * reach + 1, axis=0)


def neighbours(known: Flags) -> tuple[Indices, Indices]:
    """The known sample at or before each one, and at or after. Past an end, both are that end."""
    indices = np.flatnonzero(known)
    everywhere = np.arange(len(known))
    before = np.searchsorted(indices, everywhere, side="right") - 1
    after = np.searchsorted(indices, everywhere)
    return indices[np.maximum(before, 0)], indices[np.minimum(after, len(indices) - 1)]


def hold(values: Floats, known: Flags, otherwise: Floats) -> Floats:
    """Fill the gaps with the last known sample, or with `otherwise` if none is known."""
    if not known.any():
        return np.broadcast_to(otherwise, values.shape)
    return values[neighbours(known)[0]]


def gap_progress(known: Flags) -> Floats:
    """From 0 to 1 across each gap, and 0 on the known samples."""
    before, after = neighbours(known)
    share = (np.arange(len(known)) - before) / np.maximum(after - before, 1)
    return np.where(after > before, share, 0.0)


def bridge(values: Floats, known: Flags, inertia: float = 0.0) -> Floats:
    """Ease across each gap. The slope at either side carries on for about `inertia` samples."""
    before, after = neighbours(known)
    share = gap_progress(known)
    eased = mix(values[before], values[after], smoothstep(share))
    if not inertia:
        return eased
    slope = np.diff(values, axis=0) * along_first_axis(1.0 * (known[1:] & known[:-1]), values.ndim)
    still = np.zeros_like(values[:1])
    leaving, arriving = (
        np.concatenate([still, slope])[before],
        np.concatenate([slope, still])[after],
    )
    since, until = share * (after - before), (1 - share) * (after - before)
    early = along_first_axis(since * np.exp(-since / inertia) * (1 - share), values.ndim)
    late = along_first_axis(until * np.exp(-until / inertia) * share, values.ndim)
    return eased + leaving * early - arriving * late


def run_edges(flags: Flags) -> Indices:
    """The start and the stop of each unbroken stretch of true samples, shaped (runs, 2)."""
    return np.flatnonzero(np.diff(flags, prepend=False, append=False)).reshape(-1, 2)


def runs(flags: Flags) -> list[slice]:
    return [slice(start, stop) for start, stop in run_edges(flags).tolist()]
