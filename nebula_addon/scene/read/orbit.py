"""Read an orbit."""

import numpy as np
from bpy.types import Object

from ...core.errors import setting_error
from ...core.motions.orbit.conics import Elements
from ...core.motions.orbit.orbit import Kepler, Orbit
from ...core.world.gravity import Source
from ..properties import is_source, settings


def attractor_of(obj: Object) -> Object | None:
    """The source whose gravity sets the pace of this object's orbit."""
    orbit = settings(obj).orbit
    is_kepler = orbit.enabled and orbit.kind == "KEPLER"
    return orbit.center if is_kepler and orbit.center and is_source(orbit.center) else None


def read_orbit(obj: Object, attractor: Source | None, start_index: int) -> Orbit:
    orbit = settings(obj).orbit
    return Orbit(
        orbit.center.name_full if orbit.center else None,
        np.array(orbit.axis),
        orbit.duration,
        orbit.delay,
        orbit.rotation_count,
        orbit.spin_clockwise,
        orbit.orient_to_path,
        orbit.repeat_mode,
        orbit.repeat_count,
        _kepler(obj, attractor, start_index) if orbit.kind == "KEPLER" else None,
        orbit.attitude,
        orbit.day_length,
    )


def _kepler(obj: Object, attractor: Source | None, start_index: int) -> Kepler:
    orbit, elements = settings(obj).orbit, None
    if orbit.start_from == "ELEMENTS":
        elements = Elements(*(getattr(orbit, name) for name in Elements._fields))
    mu = attractor.mu(start_index) if attractor else 0.0
    has_size = elements.periapsis > 0 if elements else not any(orbit.velocity)
    if not mu and not (orbit.period and has_size):
        center = f'"{orbit.center.name}"' if orbit.center else "is the world origin, which"
        cause = f"{center} has no gravity to hold a Kepler orbit"
        raise setting_error(obj.name, "orbit.center", cause, "choose a source that pulls")
    radius = attractor.radius if attractor and not attractor.shape else 0.0
    return Kepler(mu, np.array(orbit.velocity), elements, orbit.period, radius)
