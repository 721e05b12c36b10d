"""A camera that follows a target, and keeps the target's horizon level.

It always aims at the target's own vertical. So it, the target and the middle of a planet lie in
one plane, and its horizon is level for both of them however far it lags.
"""

import math
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from . import rotations
from .arrays import (
    TINY,
    Flags,
    Floats,
    Quaternions,
    Vectors,
    angle_about,
    angle_between,
    dot,
    length,
    smoothstep,
    tangent_part,
    unit,
)
from .bodies import Body
from .frame import RIGHT, UP, forward_of, frame_from, right_of, up_of
from .signals import ceiling, hold, integral, running_sum
from .surroundings import Surroundings
from .transforms import invert, moved, turned

# It starts to rise this long before a hill, so it reads twice as far ahead.
_FORESIGHT_SECONDS = 0.5
LOOKAHEAD_SECONDS = 2 * _FORESIGHT_SECONDS
_RIGHTING_SECONDS = 1.5
_SUDDEN_TURN = math.radians(3)  # more than on the frame before
_SIGHT_LINE = np.linspace(0.25, 1, 7)
# A critically damped spring has closed half of a gap at this value of rate times time.
_HALF_WAY = 1.678347


@dataclass(frozen=True)
class Follow:
    """A camera's settings. Arrays have one entry a frame."""

    view: str
    distance: Floats
    height: Floats
    aim_height: Floats
    ahead: Floats
    yaw: Floats
    pitch: Floats
    orbit_speed: float
    half_life: float
    clearance: float


class Subject(NamedTuple):
    """The target, whose path is that of its surroundings."""

    frame: Quaternions
    ignores_gravity: Flags
    walks: bool


class View(NamedTuple):
    eye_world: Vectors
    control: Quaternions  # level, and facing the way that it looks
    looking: Quaternions


def follow(settings: Follow, subject: Subject, around: Surroundings) -> View:
    start, fps = around.start, around.fps
    lag_frames = settings.half_life * fps
    level, heading = _bearings(subject, around)
    if settings.view == "ORBIT":
        heading = settings.orbit_speed * (np.arange(len(level)) - start) / fps
    turn = rotations.from_axis_angle(UP, _lagged(heading, lag_frames, start) + settings.yaw)
    facing = rotations.multiply(level, turn)
    up, forward = up_of(facing), forward_of(facing)

    # The path unrolled onto a flat map, on which lagging cuts no corner through the planet.
    velocity = rotations.rotate(rotations.inverse(level), around.velocity(around.path_world))
    unrolled = integral(velocity, 1 / fps)
    trail = _lagged(unrolled, lag_frames, start) - unrolled
    if settings.view == "FIRST_PERSON":
        height = settings.height + _within(trail[:, 2:], np.abs(settings.height) / 10)[:, 0]
        eye = around.path_world + up * height[:, None] + forward * settings.ahead[:, None]
        return _view(eye, facing, settings.pitch)

    # However fast the target is, it stays in the picture, and is never passed over.
    boom = np.maximum(np.hypot(settings.distance, settings.height - settings.aim_height), TINY)
    slack = _within(tangent_part(trail, UP), settings.distance**2 / boom / 2)
    base = around.path_world + up * _within(trail[:, 2:], boom / 5)
    aim = base + up * settings.aim_height[:, None]
    eye = base + rotations.rotate(level, slack) + up * settings.height[:, None]
    eye -= forward * settings.distance[:, None]
    for body in around.bodies if settings.clearance else ():
        eye += _lift(body, around, aim + up * settings.clearance, eye, settings, subject.walks)
    sight = aim - eye
    control = frame_from(up, tangent_part(sight, up) + forward * (1e-6 * boom + TINY)[:, None])
    elevation = np.arctan2(dot(sight, up), dot(sight, forward_of(control)))
    return _view(eye, control, elevation + settings.pitch)


def _view(eye: Vectors, control: Quaternions, pitch: Floats) -> View:
    return View(eye, control, rotations.multiply(control, rotations.from_axis_angle(RIGHT, pitch)))


def _bearings(subject: Subject, around: Surroundings) -> tuple[Quaternions, Floats]:
    """A level frame that is carried along with no turn about its up, and the heading in it."""
    to_carrier, start = rotations.inverse(around.carrier), around.start
    own = rotations.multiply(to_carrier, subject.frame)
    wanted = rotations.rotate(to_carrier, around.up_world)
    wanted = np.where(subject.ignores_gravity[:, None], up_of(own), wanted)
    up = _eased_up(wanted, right_of(own), start, around.fps)
    forward = rotations.rotate(rotations.between(up_of(own), up, right_of(own)), forward_of(own))
    carried = rotations.rotate(rotations.between(up[:-1], up[1:]), forward[:-1])
    heading = running_sum(angle_about(carried, forward[1:], up[1:]))
    heading -= heading[start]
    level = rotations.multiply(frame_from(up, forward), rotations.from_axis_angle(UP, -heading))
    # A target that is upside down has no heading to speak of.
    is_clear = dot(up_of(own), up) > -0.5
    is_clear[: start + 1] = True
    heading = hold(heading, is_clear, np.zeros(()))
    for step in (np.flatnonzero(is_clear[1:] & ~is_clear[:-1]) + 1).tolist():
        gap = heading[step] - heading[step - 1]
        short_way = (gap + np.pi) % (2 * np.pi) - np.pi
        fading = _fading(len(heading) - step, around.fps)
        heading[step:] += short_way - gap
        heading[step : step + len(fading)] -= short_way * fading
    return rotations.multiply(around.carrier, level), heading


def _eased_up(wanted: Vectors, right: Vectors, start: int, fps: float) -> Vectors:
    """Exactly `wanted`, but for a smooth turn wherever that jumps."""
    up, turns = wanted.copy(), angle_between(wanted[start:-1], wanted[start + 1 :])
    jumps = np.flatnonzero(np.diff(turns, prepend=turns[0]) > _SUDDEN_TURN) + start + 1
    for step in jumps.tolist():
        axis, angle = rotations.arc(wanted[step], up[step - 1], right[step - 1])
        fading = _fading(len(up) - step, fps)
        easing = slice(step, step + len(fading))
        up[easing] = rotations.rotate(
            rotations.from_axis_angle(axis, angle * fading), wanted[easing]
        )
    return up


def _fading(most_frames: int, fps: float) -> Floats:
    frames = _RIGHTING_SECONDS * fps
    return 1 - smoothstep(np.arange(1, min(math.ceil(frames), most_frames) + 1) / frames)


def _lagged(values: Floats, half_life: float, start: int) -> Floats:
    """As a critically damped spring would follow them from time zero. `half_life` is in frames."""
    if half_life <= 0:
        return values
    moves = np.diff(values[start:], axis=0)
    elapsed = (np.arange(min(math.ceil(12 * half_life), len(moves))) + 0.5) * _HALF_WAY / half_life
    owed = np.apply_along_axis(np.convolve, 0, moves, (1 + elapsed) * np.exp(-elapsed))
    return np.concatenate([values[: start + 1], values[start + 1 :] - owed[: len(moves)]])


def _within(offset: Vectors, most: Floats) -> Vectors:
    return unit(offset) * (most * np.tanh(length(offset) / np.maximum(most, TINY)))[:, None]


def _lift(
    body: Body, around: Surroundings, anchor: Vectors, eye: Vectors, settings: Follow, walks: bool
) -> Vectors:
    """What raises the eye out of this body's terrain, and its line of sight over it."""
    to_planet, span = invert(body.world), length(eye - anchor)
    spot = moved(to_planet, eye)
    up_planet = body.ground.up_at(spot) if body.ground else unit(spot)
    up = turned(body.world, up_planet)
    line = eye - up * settings.clearance - anchor
    points = anchor[:, None] + line[:, None] * _SIGHT_LINE[:, None]
    # Rounded, so that the reach is the same wherever the range ends.
    reach = 2.0 ** np.ceil(np.log2(2 * span + 2 * settings.clearance))
    depth = np.zeros(len(eye))
    for each in np.unique(reach):
        under = -around.heights_over(body, points, float(each)) / _SIGHT_LINE
        depth = np.where(reach == each, np.maximum(under.max(axis=1), 0), depth)
    if walks and body.ground and depth.any():
        # A walker is in the open, so a clear line from it passes under a roof, not through a hill.
        rows = np.flatnonzero(depth)
        ray = moved(to_planet, anchor)[rows], unit(turned(to_planet, line))[rows]
        depth[rows] *= body.ground.cast(*ray, float(reach.max())) <= length(line)[rows]
    onward = ceiling(depth[around.start :], _FORESIGHT_SECONDS * around.fps)
    return up * np.concatenate([depth[: around.start], onward])[:, None]
