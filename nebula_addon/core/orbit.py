"""Circular orbits, in closed form."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from . import rotations
from .arrays import Floats, Quaternions, Vectors, cross, dot, length, smoothstep, unit, unit_or
from .frame import UP, forward_of, frame_facing, up_of

# How long a ship takes to turn round where its orbit reverses.
ABOUT_TURN_SECONDS = 0.5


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


class Circling(NamedTuple):
    offset_world: Vectors  # from the centre
    frame: Quaternions
    carrier: Quaternions  # how far the orbit has turned the frame


def circle(orbit: Orbit, start_offset: Vectors, own_frame: Quaternions, times: Floats) -> Circling:
    axis = unit(orbit.axis_world) * (-1 if orbit.spin_clockwise else 1)
    plays = _plays(orbit, times)
    turn = rotations.from_axis_angle(
        axis, 2 * np.pi * orbit.rotation_count * _progress(orbit, plays)
    )
    offset = rotations.rotate(turn, start_offset)
    tangent = unit(cross(axis, start_offset)) * (-1 if orbit.rotation_count < 0 else 1)
    if not orbit.orient_to_path or not length(tangent):
        return Circling(offset, own_frame, np.broadcast_to(rotations.IDENTITY, turn.shape))
    about_turn = rotations.from_axis_angle(UP, np.pi * _reversals(orbit, plays))
    facing = rotations.multiply(_facing(tangent, own_frame, times), about_turn)
    return Circling(offset, rotations.multiply(turn, facing), turn)


def _last_play(orbit: Orbit) -> float:
    return np.inf if orbit.repeat_count < 0 else orbit.repeat_count


def _plays(orbit: Orbit, times: Floats) -> Floats:
    return np.clip((times - orbit.delay) / orbit.duration, 0, _last_play(orbit) + 1)


def _progress(orbit: Orbit, plays: Floats) -> Floats:
    """From 0 to 1 through each play. The frame on which a play ends shows its end."""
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
    start = frame_facing(tangent, unit_or(up - dot(up, tangent) * tangent, pitched, 1e-3))
    onto_path = rotations.multiply(start, rotations.inverse(first))
    return frame_facing(tangent, up_of(rotations.multiply(onto_path, own_frame)))
