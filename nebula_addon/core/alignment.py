"""Alignment: a correction that turns each actor's up against gravity, a step a frame."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from . import rotations
from .arrays import (
    Flags,
    Floats,
    Quaternions,
    Vectors,
    angle_about,
    dot,
    length,
    tangent_part,
    unit,
)
from .frame import forward_of, right_of, up_of
from .gravity import WEIGHTLESS

# Travel steeper than this (the sine of its angle to up) gives no heading.
VERTICAL = 1e-3
# How long an actor may stand at the start and still begin facing the way it will move.
FIRST_MOVE_SECONDS = 60.0


@dataclass(frozen=True)
class Alignment:
    """An actor's settings. Arrays have one entry a frame."""

    speed: Floats
    override_active: Flags
    override_up_world: Vectors
    override_mode: str = "FREE"
    start_aligned: bool = True
    heading: str = "FREE"


@dataclass(frozen=True)
class Steps:
    """What each step aims for, shaped (frames, actors, ...). A zero vector asks for nothing."""

    own_frame: Quaternions
    target_up: Vectors
    target_forward: Vectors
    max_turn: Floats


# Gives the correction after each step. The live preview has its own, in `mathutils`.
Stepper = Callable[[Steps], Quaternions]


def target_up(settings: Alignment, gravity_world: Vectors) -> Vectors:
    natural = -unit(gravity_world) * (length(gravity_world) >= WEIGHTLESS)[:, None]
    overridden = unit(settings.override_up_world) * (settings.override_mode == "UP")
    return np.where(settings.override_active[:, None], overridden, natural)


def target_forward(travel: Vectors, up: Vectors) -> Vectors:
    """The way an actor travels over the ground, or zero where it does not."""
    level = tangent_part(unit(travel), up)
    return unit(level) * ((length(level) > VERTICAL) & (length(up) > 0))[:, None]


def face_first_move(forward: Vectors, up: Vectors, fps: float) -> Vectors:
    """Give the first frame the heading of the first move."""
    moving = np.flatnonzero(length(forward[: round(FIRST_MOVE_SECONDS * fps)]))
    if not len(moving) or not up[0].any():
        return forward
    first = rotations.rotate(rotations.between(up[moving[0]], up[0]), forward[moving[0]])
    return np.concatenate([first[None], forward[1:]])


def max_turn(speed: Floats, start_aligned: bool, fps: float) -> Floats:
    return np.concatenate([[2 * np.pi if start_aligned else 0.0], speed[1:] / fps])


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
