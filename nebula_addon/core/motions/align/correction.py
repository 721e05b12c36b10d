"""Alignment: a correction that turns each actor's up against gravity, a step a frame."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from ...math import rotations
from ...math.arrays import (
    Flags,
    Floats,
    Matrices,
    Quaternions,
    Vectors,
    angle_about,
    dot,
    length,
    tangent_part,
    unit,
)
from ...math.local_frame import forward_of, right_of, up_of
from ...math.transforms import turned
from ...world.gravity import WEIGHTLESS

# Travel steeper than this (the sine of its angle to up) gives no heading.
VERTICAL = 1e-3
# How long an actor may stand at the start and still begin facing the way it will move.
FIRST_MOVE_SECONDS = 60.0
# Blender's positions are float32: a step under this share of them is rounding, not travel.
_ROUNDING = 1e-6


@dataclass(frozen=True)
class Alignment:
    """An actor's settings. Arrays have one entry a frame."""

    speed: Floats
    override_active: Flags
    override_up_world: Vectors
    override_mode: str = "FREE"
    start_aligned: bool = True
    heading: str = "FREE"
    bank: Floats | None = None  # None if it never does
    keep_tilt: bool = False


class Steps(NamedTuple):
    """What each step aims for, shaped (frames, actors, ...). A zero vector asks for nothing.

    One frame of `own_frame` or `target_forward` can stand for all, until it goes to a stepper.
    """

    own_frame: Quaternions
    target_up: Vectors
    target_forward: Vectors
    max_turn: Floats

    def of(self, actors: Flags) -> "Steps":
        count = len(self.max_turn)
        return Steps(*(np.broadcast_to(v, (count, *v.shape[1:]))[:, actors] for v in self))


# Gives the correction after each step. There is another, for few actors, in `mathutils`.
Stepper = Callable[[Steps], Quaternions]


def against(gravity: Vectors) -> Vectors:
    """The way up, or zero where there is no weight."""
    weight = length(gravity)
    return gravity * ((weight >= WEIGHTLESS) / -np.maximum(weight, WEIGHTLESS))[..., None]


def target_up(settings: Alignment, gravity_world: Vectors) -> Vectors:
    overridden = unit(settings.override_up_world) * (settings.override_mode == "UP")
    return np.where(settings.override_active[:, None], overridden, against(gravity_world))


def travel(
    points: Vectors, points_world: Vectors, start: int, to_world: Matrices | None = None
) -> Vectors:
    """The step at each frame. What comes before time zero has no say in it."""
    step = np.zeros_like(points)
    step[start:] = np.gradient(points[start:], axis=0)
    step = step if to_world is None else turned(to_world, step)
    return step * (length(step) > _ROUNDING * length(points_world))[..., None]


def target_forward(travel: Vectors, up: Vectors) -> Vectors:
    """The way an actor travels over the ground, or zero where it does not."""
    level = tangent_part(unit(travel), up)
    return unit(level) * ((length(level) > VERTICAL) & (length(up) > 0))[..., None]


def face_first_move(forward: Vectors, up: Vectors, fps: float) -> Vectors:
    """Give the first frame the heading of the first move."""
    moves = forward[: round(FIRST_MOVE_SECONDS * fps)].any(axis=-1)
    when = np.argmax(moves, axis=0)[None, ..., None]
    then_up, then_forward = (np.take_along_axis(v, when, axis=0) for v in (up, forward))
    faced = np.copy(forward)
    first = rotations.rotate(rotations.between(then_up, up[:1]), then_forward)
    faced[:1] = first * up[:1].any(axis=-1, keepdims=True)
    return faced


def awaits_first_move(steps: Steps) -> Flags:
    """Whether each actor needs a heading from the start, and has not moved yet."""
    starts_aligned = (steps.max_turn[0] > 0) & steps.target_up[0].any(axis=-1)
    return starts_aligned & ~steps.target_forward[:-1].any(axis=(0, -1))


def max_turn(speed: Floats, start_aligned: Flags | bool, fps: float) -> Floats:
    limit = np.divide(speed, fps, order="F")
    limit[0] = 2 * np.pi * start_aligned
    return limit


def with_held_start(frames: Quaternions, own: Quaternions, start: int) -> Quaternions:
    """Put the frames before time zero in front of those after. They hold the first correction."""
    if not start:
        return frames
    own = np.broadcast_to(own[: start + 1], (start + 1, *own.shape[1:]))
    correction = rotations.multiply(frames[0], rotations.inverse(own[start]))
    return np.concatenate([rotations.multiply(correction, own[:start]), frames])


def step_together(steps: Steps) -> Quaternions:
    """Step all actors at once."""
    own_up, own_forward = up_of(steps.own_frame), forward_of(steps.own_frame)
    own_right = right_of(steps.own_frame)
    corrections = np.empty_like(steps.own_frame)
    correction = np.broadcast_to(rotations.IDENTITY, corrections.shape[1:])
    steers = np.asarray(steps.target_forward.any(axis=(1, 2)))
    for frame, (target, limit) in enumerate(zip(steps.target_up, steps.max_turn, strict=True)):
        up = rotations.rotate(correction, own_up[frame])
        upside_down = (dot(up, target) < 0).any()
        right = rotations.rotate(correction, own_right[frame]) if upside_down else None
        axis, angle = rotations.arc(up, target, right)
        tilt = np.minimum(angle, limit) * target.any(axis=-1)
        correction = rotations.multiply(rotations.from_axis_angle(axis, tilt), correction)
        if steers[frame]:
            # Up comes first; the heading gets what is left of the limit.
            turn = _yaw(correction, own_up[frame], own_forward[frame], steps.target_forward[frame])
            spare = np.sqrt(limit**2 - tilt**2)
            about_up = rotations.from_axis_angle(own_up[frame], np.clip(turn, -spare, spare))
            correction = rotations.multiply(correction, about_up)
        corrections[frame] = correction = unit(correction)
    return corrections


def _yaw(correction: Quaternions, own_up: Vectors, own_forward: Vectors, target: Vectors) -> Floats:
    wanted = rotations.rotate(rotations.inverse(correction), target)
    turn = angle_about(own_forward, wanted, own_up)
    # An exact about-turn always goes left, whatever the rounding.
    turn = np.where(turn < rotations.OPPOSITE - np.pi, turn + 2 * np.pi, turn)
    return turn * (length(tangent_part(wanted, own_up)) > VERTICAL)
