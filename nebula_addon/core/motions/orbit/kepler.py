"""An orbit's settings as a conic about its centre."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from ...errors import setting_error
from ...math import rotations
from ...math.arrays import Vectors, cross, length, perpendicular, share_along, unit, unit_or
from ...math.local_frame import UP
from . import conics
from .conics import Elements, StateVector


@dataclass(frozen=True)
class Kepler:
    mu: float  # zero where the period alone sets the pace
    velocity_world: Vectors
    elements: Elements | None = None  # None starts from the object's place, with the velocity
    period: float = 0.0
    center_radius: float = 0.0


class Conic(NamedTuple):
    start: StateVector
    mu: float
    normal: Vectors


def conic_of(name: str, kepler: Kepler, offset: Vectors, axis: Vectors, clockwise: bool) -> Conic:
    """`offset` is from the centre to the object's own place, and `axis` has length one."""
    mu, sense = kepler.mu or 1.0, -1 if clockwise else 1
    has_own_size = kepler.elements and (kepler.elements.periapsis or kepler.period)
    if not (length(offset) or has_own_size):
        raise setting_error(name, "orbit.center", "is just where the object starts", "move it away")
    if kepler.elements:
        start = conics.from_elements(_sized(name, kepler, kepler.elements, offset), mu)
        position, velocity = rotations.rotate(rotations.between(UP, axis), np.array(start))
        start = StateVector(position, velocity * sense)
    elif kepler.velocity_world.any():
        start = StateVector(offset, kepler.velocity_world)
    elif length(onward := cross(axis, unit(offset))) > 1e-6:
        start = StateVector(offset, unit(onward) * sense * np.sqrt(mu / length(offset)))
    else:
        cause = "points at the object, so no circle goes round it"
        raise setting_error(name, "orbit.axis", cause, "choose another axis")
    if kepler.period:
        haste = conics.period_of(start, mu) / kepler.period
        if np.isinf(haste):
            cause = "is set, but the orbit never closes"
            raise setting_error(name, "orbit.period", cause, "make it 0, or lower the velocity")
        start, mu = StateVector(start.position, start.velocity * haste), mu * haste**2
    normal = cross(unit(start.position), unit(start.velocity))
    return Conic(start, mu, unit_or(normal, perpendicular(start.position)))


def _sized(name: str, kepler: Kepler, elements: Elements, offset: Vectors) -> Elements:
    e = elements.eccentricity
    if kepler.period and e >= 1:
        cause = f"is set, but eccentricity {e:g} never closes"
        raise setting_error(name, "orbit.period", cause, "make it 0, or that under 1")
    if (nearness := 1 + e * np.cos(elements.anomaly)) < 1e-6:
        limit = np.degrees(np.arccos(-1 / max(e, 1)))
        cause = "is off the open end of the orbit"
        raise setting_error(
            name, "orbit.anomaly", cause, f"keep it within {limit:.1f}° of periapsis"
        )
    if elements.periapsis:
        return elements
    if kepler.period:
        semi_major = np.cbrt(kepler.mu * (kepler.period / (2 * np.pi)) ** 2)
        return elements._replace(periapsis=float(semi_major * (1 - e)))
    return elements._replace(periapsis=float(length(offset) * nearness / (1 + e)))


def first_inside(conic: Conic, offsets: Vectors, radius: float) -> int | None:
    """The first step that ends inside the centre's radius, or passes through it."""
    if conics.periapsis_of(conic.start, conic.mu) >= radius * (1 - 1e-4):
        return None
    step = np.diff(offsets, axis=0)
    share = share_along(-offsets[:-1], step)
    inside = np.flatnonzero(length(offsets[:-1] + share[:, None] * step) < radius * (1 - 1e-4))
    return int(inside[0]) + 1 if len(inside) else None
