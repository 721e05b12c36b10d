"""Circular and Kepler orbits in closed form, and the way that an orbiter faces."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from ...errors import setting_error
from ...math import rotations
from ...math.arrays import (
    Floats,
    Quaternions,
    Vectors,
    angle_about,
    cross,
    dot,
    length,
    perpendicular,
    share_along,
    smoothstep,
    tangent_part,
    unit,
    unit_or,
)
from ...math.local_frame import UP, forward_of, frame_facing, frame_from, up_of
from . import conics
from .conics import Elements, StateVector

# How long a ship takes to turn round where its orbit reverses.
ABOUT_TURN_SECONDS = 0.5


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
    """Make the conic for an object that starts at `offset` from the centre. `axis` is a unit."""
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
        cure = f"keep it within {limit:.1f}° of periapsis"
        raise setting_error(name, "orbit.anomaly", "is off the open end of the orbit", cure)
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


@dataclass(frozen=True)
class Orbit:
    center: str | None  # None is the world origin
    axis_world: Vectors
    duration: float = 4.0
    delay: float = 0.0
    rotation_count: float = 1.0
    spin_clockwise: bool = False
    orient_to_path: bool = False
    repeat_mode: str = "RESTART"
    repeat_count: int = 0
    kepler: Kepler | None = None
    attitude: str = "FREE"
    day_length: float = 0.0

    @property
    def faces_path(self) -> bool:
        return self.orient_to_path and self.attitude == "FREE"


class OrbitMotion(NamedTuple):
    offset_world: Vectors  # from the centre
    frame: Quaternions
    carrier: Quaternions  # how far the orbit has turned the frame
    crash: int | None = None  # the first frame of the timeline on which it is inside the centre


class _OrbitPath(NamedTuple):
    """An orbit's offsets from its centre, and its turns since it started."""

    offset: Vectors
    round_center: Quaternions
    along_path: Quaternions
    first_tangent: Vectors
    about_turn: Quaternions = rotations.IDENTITY
    crash: int | None = None


def go_round(
    name: str, orbit: Orbit, start_offset: Vectors, own_frame: Quaternions, times: Floats
) -> OrbitMotion:
    if orbit.kepler:
        path = _conic(name, orbit, orbit.kepler, start_offset, times)
    else:
        path = _circle(orbit, start_offset, times)
    frame, carrier = _attitude(orbit, path, own_frame, times)
    if orbit.day_length:
        spin = rotations.from_axis_angle(UP, 2 * np.pi * times / orbit.day_length)
        frame = rotations.multiply(frame, spin)
    return OrbitMotion(path.offset, frame, carrier, path.crash)


def _circle(orbit: Orbit, start_offset: Vectors, times: Floats) -> _OrbitPath:
    axis = unit(orbit.axis_world) * (-1 if orbit.spin_clockwise else 1)
    plays = _plays(orbit, times)
    turn = rotations.from_axis_angle(
        axis, 2 * np.pi * orbit.rotation_count * _progress(orbit, plays)
    )
    tangent = unit(cross(axis, start_offset)) * (-1 if orbit.rotation_count < 0 else 1)
    about_turn = rotations.from_axis_angle(UP, np.pi * _reversals(orbit, plays))
    return _OrbitPath(rotations.rotate(turn, start_offset), turn, turn, tangent, about_turn)


def _conic(name: str, orbit: Orbit, kepler: Kepler, offset: Vectors, times: Floats) -> _OrbitPath:
    conic = conic_of(name, kepler, offset, unit(orbit.axis_world), orbit.spin_clockwise)
    now = conics.propagate(conic.start, conic.mu, np.maximum(times - orbit.delay, 0))
    round_center, along_path = (
        rotations.from_axis_angle(conic.normal, angle_about(first, later, conic.normal))
        for first, later in zip(conic.start, now, strict=True)
    )
    start = int(np.searchsorted(times, 0.0))
    inside = first_inside(conic, now.position[start:], kepler.center_radius)
    crash = None if inside is None else start + inside
    return _OrbitPath(
        now.position, round_center, along_path, unit(conic.start.velocity), crash=crash
    )


def _attitude(
    orbit: Orbit, path: _OrbitPath, own_frame: Quaternions, times: Floats
) -> tuple[Quaternions, Quaternions]:
    """The orbiter's frame, and how far the orbit has turned it."""
    if orbit.attitude == "BELLY":
        onward = rotations.rotate(path.along_path, path.first_tangent)
        level = frame_from(unit(path.offset), onward)
        return rotations.multiply(level, path.about_turn), path.round_center
    if orbit.attitude == "LOCKED":
        return rotations.multiply(path.round_center, own_frame), path.round_center
    if not orbit.orient_to_path or not length(path.first_tangent):
        return own_frame, np.broadcast_to(rotations.IDENTITY, own_frame.shape)
    facing = rotations.multiply(_facing(path.first_tangent, own_frame, times), path.about_turn)
    return rotations.multiply(path.along_path, facing), path.along_path


def _last_play(orbit: Orbit) -> float:
    return np.inf if orbit.repeat_count < 0 else orbit.repeat_count


def _plays(orbit: Orbit, times: Floats) -> Floats:
    return np.clip((times - orbit.delay) / orbit.duration, 0, _last_play(orbit) + 1)


def _progress(orbit: Orbit, plays: Floats) -> Floats:
    """The progress from 0 to 1 through each play. The frame on which one ends shows its end."""
    play = np.clip(np.ceil(plays - 1e-6) - 1, 0, _last_play(orbit))
    backward = (play % 2 == 1) & (orbit.repeat_mode == "REVERSE")
    return np.where(backward, 1 - (plays - play), plays - play)


def _reversals(orbit: Orbit, plays: Floats) -> Floats:
    """How many times the travel has reversed, eased across each one."""
    if orbit.repeat_mode != "REVERSE" or orbit.repeat_count == 0 or orbit.rotation_count == 0:
        return np.zeros_like(plays)
    nearest = np.clip(np.round(plays), 1, _last_play(orbit))
    half = min(ABOUT_TURN_SECONDS / orbit.duration, 0.25) / 2
    return nearest - 1 + smoothstep(plays - nearest, -half, half)


def _facing(tangent: Vectors, own_frame: Quaternions, times: Floats) -> Quaternions:
    """Face along the tangent and keep the object's own roll."""
    first = own_frame[np.searchsorted(times, 0.0)]
    up = up_of(first)
    pitched = -forward_of(first) * np.sign(dot(up, tangent))
    start = frame_facing(tangent, unit_or(tangent_part(up, tangent), pitched, 1e-3))
    onto_path = rotations.multiply(start, rotations.inverse(first))
    return frame_facing(tangent, up_of(rotations.multiply(onto_path, own_frame)))
