"""The swing of a chain's bones.

Each bone is a pendulum as long as the chain is down to its tip, with a spring toward its pose, and
all are shaken by the chain's root. So a swing runs down the chain as a wave, and since no bone
drives the next, none can whip up. Steps are implicit, and far shorter than a frame.
"""

import math
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from ...math.arrays import (
    TINY,
    Floats,
    Vectors,
    angle_between,
    dot,
    length,
    tangent_part,
    unit,
    unit_or,
)
from ...math.signals import sample

_STEPS_A_SECOND = 120
_SETTLING_STEPS = 300
_FREE_FALL = 0.25  # with less than this share of its weight, a chain starts afloat
_GROUND_DRAG = 4.0  # a second


@dataclass(frozen=True)
class Pendulums:
    """One entry a bone."""

    length: Floats  # of the bone itself
    arm: Floats  # of its pendulum
    spring: Floats  # squared radians a second
    damping: float
    above: Floats  # (bones, bones): 1 where the second is an ancestor of the first


class Forcing(NamedTuple):
    """What moves them, one entry a frame, all in one space that turns with the ground."""

    pose: Vectors  # (frames, bones, 3)
    gravity: Vectors
    acceleration: Vectors  # of the root
    velocity: Vectors
    up: Vectors
    room: Floats  # how far the root is above where a bone would touch the ground

    def rows(self, rows: int | slice) -> "Forcing":
        return Forcing(*(values[rows] for values in self))


class SwingState(NamedTuple):
    direction: Vectors
    velocity: Vectors  # of the direction


def settle(bones: Pendulums, forcing: Forcing, backward: Vectors) -> SwingState:
    """At rest under the weight of one frame. What is balanced upright falls `backward`."""
    has_weight = length(forcing.gravity - forcing.acceleration) > _FREE_FALL * length(
        forcing.gravity
    )
    pull = forcing.gravity * has_weight / bones.arm[:, None]
    give = 0.5 / np.maximum(bones.spring + length(pull), TINY)[:, None]
    direction = unit(forcing.pose + 0.02 * backward * pull.any())
    for _ in range(_SETTLING_STEPS):
        direction = unit(direction + give * _force(bones, direction, forcing.pose, pull))
        direction = _off_the_ground(bones, direction, forcing.up, forcing.room, backward)
    return SwingState(direction, np.zeros_like(direction))


def swing(
    bones: Pendulums, forcing: Forcing, state: SwingState, fps: float
) -> tuple[Vectors, SwingState]:
    """The directions on each frame, and the state on the last."""
    substeps = math.ceil(_STEPS_A_SECOND / fps)
    dt, moments = 1 / (fps * substeps), np.arange((len(forcing.up) - 1) * substeps + 1) / substeps
    forcing = Forcing(*(sample(values, moments) for values in forcing))
    pose, arm = unit(forcing.pose), bones.arm[:, None]
    pull = (forcing.gravity - forcing.acceleration)[:, None] / arm
    natural = bones.spring + length(forcing.gravity)[:, None] / bones.arm
    friction = 2 * bones.damping * np.sqrt(natural)
    # Damping slows a stiff bone against its pose, and a limp one against the air.
    carried = (friction * bones.spring / np.maximum(natural, TINY))[1:, :, None]
    carried = carried * np.diff(pose, axis=0) / dt
    inertia = (1 + friction * dt + (bones.spring + length(pull)) * dt**2)[..., None]
    in_reach = (forcing.room < (bones.above @ bones.length + bones.length).max()).tolist()

    direction, velocity = state
    directions = [direction]
    for step in range(1, len(pose)):
        force = _force(bones, direction, pose[step], pull[step]) + carried[step - 1]
        velocity = (velocity + force * dt) / inertia[step]
        moved = unit(direction + velocity * dt)
        if in_reach[step]:
            up, room = forcing.up[step], forcing.room[step]
            lies = _least_rise(bones, moved, up, room) > moved @ up
            drag = lies[:, None] * (forcing.velocity[step] / arm + velocity)
            moved = unit(moved - drag * _GROUND_DRAG * dt**2)
            moved = _off_the_ground(bones, moved, up, room, pose[step])
        direction, velocity = moved, (moved - direction) / dt
        directions.append(direction)
    return np.array(directions[::substeps]), SwingState(direction, velocity)


def tilted_up(direction: Vectors, up: Vectors, least_rise: Floats, spare: Vectors) -> Vectors:
    """Each direction raised, if need be, until its part along `up` is this much."""
    rise = np.maximum(dot(direction, up), np.minimum(least_rise, 0.99))
    level = unit_or(tangent_part(direction, up), unit(tangent_part(spare, up)))
    return unit(up * rise[..., None] + level * np.sqrt(np.maximum(1 - rise**2, 0))[..., None])


def _force(bones: Pendulums, direction: Vectors, pose: Vectors, pull: Vectors) -> Vectors:
    """The spring grows with the angle, so a bone too weak to stand up bows, and never flops."""
    angle = angle_between(direction, pose)
    toward_pose = unit(tangent_part(pose, direction)) * (bones.spring * angle)[:, None]
    return toward_pose + tangent_part(pull, direction)


def _least_rise(bones: Pendulums, direction: Vectors, up: Vectors, room: Floats) -> Floats:
    heads = room + bones.above @ (bones.length * (direction @ up))
    return -np.maximum(heads, 0) / bones.length


def _off_the_ground(
    bones: Pendulums, direction: Vectors, up: Vectors, room: Floats, spare: Vectors
) -> Vectors:
    return tilted_up(direction, up, _least_rise(bones, direction, up, room), spare)
