"""Circular orbits for a fleet or a ring, about +Z and from the planet's centre."""

from typing import NamedTuple

import numpy as np

from ..math.arrays import Floats, Vectors, cross, dot, length, perpendicular, unit
from ..math.local_frame import UP

_TRIES_AT_ONCE, _MOST_TRIES = 8, 400
_FULLEST = 0.1  # the share of its band that a fleet is given to fill


class Band(NamedTuple):
    """The space for orbits. Whole bodies stay between its radii."""

    inner: float
    outer: float
    inclination: float

    @property
    def middle(self) -> float:
        return (self.inner + self.outer) / 2


class CircularOrbits(NamedTuple):
    start: Vectors
    axis: Vectors

    @property
    def quarter(self) -> Vectors:
        """Where each body is a quarter of a lap on."""
        return cross(self.axis, self.start)


def roomy_radius(inner: float, room: Floats) -> float:
    """Find an outer radius that a fleet fits in, even if it is flat."""
    return float(np.sqrt((inner + 2 * room.max()) ** 2 + np.sum(room**2) / _FULLEST))


def ring(band: Band, radii: Floats, random: np.random.Generator) -> CircularOrbits:
    """Spread orbits evenly over the band's area, for bodies of these radii."""
    count = len(radii)
    distance = np.sqrt(random.uniform((band.inner + radii) ** 2, (band.outer - radii) ** 2))
    tilt = band.inclination * np.sqrt(random.random(count))
    node, phase = random.uniform(0, 2 * np.pi, (2, count))
    axis = _across(np.broadcast_to(UP, (count, 3)), node) * np.sin(tilt)[:, None]
    axis += UP * np.cos(tilt)[:, None]
    return CircularOrbits(_across(axis, phase) * distance[:, None], axis)


def fleet(band: Band, room: Floats, random: np.random.Generator) -> CircularOrbits:
    """Choose orbits that never meet if all laps take as long; fewer if the band is full."""
    start, axis, quarter = np.zeros((3, len(room), 3))
    distances = np.zeros(len(room))
    for ship, own in enumerate(room):
        for _ in range(_MOST_TRIES // _TRIES_AT_ONCE):
            tried = ring(band, np.full(_TRIES_AT_ONCE, own), random)
            needed = own + room[:ship]
            row, near = np.nonzero(np.abs(length(tried.start)[:, None] - distances[:ship]) < needed)
            gap = _least_length(tried.start[row] - start[near], tried.quarter[row] - quarter[near])
            if len(fits := np.setdiff1d(np.arange(_TRIES_AT_ONCE), row[gap < needed[near]])):
                break
        else:
            return CircularOrbits(start[:ship], axis[:ship])
        start[ship], axis[ship] = tried.start[fits[0]], tried.axis[fits[0]]
        quarter[ship], distances[ship] = tried.quarter[fits[0]], length(start[ship])
    return CircularOrbits(start, axis)


def _across(axis: Vectors, angle: Floats) -> Vectors:
    """Unit vectors across each axis."""
    first = perpendicular(axis)
    return unit(first * np.cos(angle)[:, None] + cross(axis, first) * np.sin(angle)[:, None])


def _least_length(a: Vectors, b: Vectors) -> Floats:
    """The shortest that `a cos t + b sin t` ever is: the minor axis of an ellipse."""
    mean, swing = (dot(a, a) + dot(b, b)) / 2, np.hypot((dot(a, a) - dot(b, b)) / 2, dot(a, b))
    return np.sqrt(np.maximum(mean - swing, 0))
