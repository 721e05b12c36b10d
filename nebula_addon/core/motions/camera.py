"""A camera that follows a target, and keeps the target's horizon level.

It always aims at the target's own vertical. So it, the target and the middle of a planet lie in
one plane, and its horizon is level for both of them however far it lags.
"""

import math
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from ..math import rotations
from ..math.arrays import (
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
from ..math.local_frame import RIGHT, UP, forward_of, frame_from, right_of, up_of
from ..math.signals import ceiling, hold, integral, running_sum
from ..math.transforms import invert, moved, turned
from ..world.bodies import Body
from ..world.surroundings import Surroundings

# It starts to rise this long before a hill, so it reads twice as far ahead.
_FORESIGHT_SECONDS = 0.5
LOOKAHEAD_SECONDS = 2 * _FORESIGHT_SECONDS
_RIGHTING_SECONDS = 1.5
_SEAM_SECONDS = 1.0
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
    lap_frames: int | None = None


class CameraView(NamedTuple):
    eye_world: Vectors
    control: Quaternions  # level, and facing the way that it looks
    looking: Quaternions


class _SpringArm(NamedTuple):
    level: Quaternions  # carried along with the target, with no turn about its up
    facing: Quaternions
    trail: Vectors  # how far the camera lags behind the target, in `level`
    seams: Floats


def follow(settings: Follow, subject: Subject, around: Surroundings) -> CameraView:
    start, fps = around.start, around.fps
    lag_frames = settings.half_life * fps
    level, heading = _bearings(subject, around)
    seams = _seams(subject.lap_frames, around)
    if settings.view == "ORBIT":
        bearing = settings.orbit_speed * (np.arange(len(level)) - start) / fps
    else:
        bearing = heading + _lag(heading, lag_frames, start) * (1 - seams)
    facing = rotations.multiply(level, rotations.from_axis_angle(UP, bearing + settings.yaw))

    # The path unrolled onto a flat map, on which lagging cuts no corner through the planet.
    velocity = rotations.rotate(rotations.inverse(level), around.velocity(around.path_world))
    trail = _lag(integral(velocity, 1 / fps), lag_frames, start, is_under_way=True)
    first_trail = rotations.rotate(rotations.from_axis_angle(UP, heading), trail[start])
    trail += (first_trail - trail) * seams[:, None]
    if settings.view == "FIRST_PERSON":
        return _first_person(settings, around.path_world, facing, trail)
    return _third_person(settings, subject, around, _SpringArm(level, facing, trail, seams))


def _first_person(
    settings: Follow, path: Vectors, facing: Quaternions, trail: Vectors
) -> CameraView:
    height = settings.height + _softly_limited(trail[:, 2:], np.abs(settings.height) / 10)[:, 0]
    eye = path + up_of(facing) * height[:, None] + forward_of(facing) * settings.ahead[:, None]
    return _view(eye, facing, settings.pitch)


def _third_person(
    settings: Follow, subject: Subject, around: Surroundings, arm: _SpringArm
) -> CameraView:
    level, facing, trail, seams = arm
    up, forward = up_of(facing), forward_of(facing)
    # However fast the target is, it stays in the picture, and is never passed over.
    boom = np.maximum(np.hypot(settings.distance, settings.height - settings.aim_height), TINY)
    most_slack = np.maximum(settings.distance**2 / boom / 2, TINY)
    slack = rotations.rotate(level, _softly_limited(tangent_part(trail, UP), most_slack))
    crowding = np.maximum(dot(slack, forward), 0) ** 2 / most_slack / 2
    # A target that turns over has its middle below its feet.
    droop = settings.aim_height * (1 - dot(up_of(subject.frame), up))
    base = around.path_world - up * droop[:, None]
    eye = base + slack - forward * (settings.distance + crowding)[:, None]
    eye += up * (settings.height[:, None] + _softly_limited(trail[:, 2:], boom / 5))
    aim = base + up * (settings.aim_height[:, None] + _softly_limited(trail[:, 2:], boom / 20))
    for body in around.bodies if settings.clearance else ():
        anchor = aim + up * settings.clearance
        way, depth = _rise_needed(body, around, anchor, eye, settings, subject.walks)
        eye += way * _lift(depth, seams, around)[:, None]
    sight = aim - eye
    control = frame_from(up, tangent_part(sight, up) + forward * (1e-6 * boom + TINY)[:, None])
    elevation = np.arctan2(dot(sight, up), dot(sight, forward_of(control)))
    return _view(eye, control, elevation + settings.pitch)


def _view(eye: Vectors, control: Quaternions, pitch: Floats) -> CameraView:
    return CameraView(
        eye, control, rotations.multiply(control, rotations.from_axis_angle(RIGHT, pitch))
    )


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
    """Follow `wanted` exactly, but turn smoothly wherever it jumps."""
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


def _lag(values: Floats, half_life: float, start: int, is_under_way: bool = False) -> Floats:
    """Find how far a critically damped spring trails the values. `half_life` is in frames.

    Before time zero they were at rest, or with `is_under_way` kept the pace that they start with.
    """
    if half_life <= 0:
        return np.zeros_like(values)
    moves, memory = np.diff(values[start:], axis=0), math.ceil(12 * half_life)
    moves = np.concatenate([np.repeat(moves[:1] * is_under_way, memory, axis=0), moves])
    elapsed = (np.arange(memory) + 0.5) * _HALF_WAY / half_life
    owed = np.apply_along_axis(np.convolve, 0, moves, (1 + elapsed) * np.exp(-elapsed), "valid")
    return -owed[np.maximum(np.arange(len(values)) - start, 0)]


def _seams(lap_frames: int | None, around: Surroundings) -> Floats:
    """Weigh the camera's first state: fully at the ends of each lap, and not at all between."""
    steps = np.maximum(np.arange(len(around.path_world)) - around.start, 0)
    if not lap_frames:
        return np.zeros(len(steps))
    from_seam = np.minimum(steps % lap_frames, -steps % lap_frames)
    return 1 - smoothstep(from_seam / min(_SEAM_SECONDS * around.fps, lap_frames / 2))


def _softly_limited(offset: Vectors, most: Floats) -> Vectors:
    return unit(offset) * (most * np.tanh(length(offset) / np.maximum(most, TINY)))[:, None]


def _rise_needed(
    body: Body, around: Surroundings, anchor: Vectors, eye: Vectors, settings: Follow, walks: bool
) -> tuple[Vectors, Floats]:
    """Which way and how far the eye must rise, for it and its line of sight to clear this body."""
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
    return up, depth


def _lift(depth: Floats, seams: Floats, around: Surroundings) -> Floats:
    onward = ceiling(depth[around.start :], _FORESIGHT_SECONDS * around.fps)
    lift = np.concatenate([depth[: around.start], onward])
    return np.maximum(lift + (onward[0] - lift) * seams, depth)
