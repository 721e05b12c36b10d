"""Hair, tails and antennae: chains of bones that hang and swing under local gravity.

Each bone is a pendulum as long as the chain is down to its tip, with a spring toward its pose, and
all are shaken by the chain's root. So a swing runs down the chain as a wave, and since no bone
drives the next, none can whip up. Steps are implicit, and far shorter than a frame.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from ..math import rotations
from ..math.arrays import (
    TINY,
    Flags,
    Floats,
    Indices,
    Matrices,
    Quaternions,
    Vectors,
    angle_between,
    dot,
    length,
    smoothstep,
    tangent_part,
    unit,
    unit_or,
)
from ..math.local_frame import UP, forward_of
from ..math.signals import sample
from ..math.transforms import affine, decompose, invert, moved, origin, rigid, turned
from ..world.surroundings import Surroundings

_STEPS_A_SECOND = 120
_SETTLING_STEPS = 300
_FREE_FALL = 0.25  # with less than this share of its weight, a chain starts afloat
_GROUND_DRAG = 4.0  # a second
_EARLY = 0.15  # of a bone's length

# At a stiffness of one half, the spring in the middle of a chain is as strong as this gravity.
_SPRING = 80.0
_HARDEST_JOLT = 15.0  # change of speed in a frame, so that a teleport is only a flick
_WARM_UP_SECONDS = 4.0
_SEAM_SECONDS = 1.0


@dataclass(frozen=True)
class Pendulums:
    """A chain's bones as pendulums, one entry a bone."""

    length: Floats  # of the bone itself
    arm: Floats  # of its pendulum
    spring: Floats  # squared radians a second
    damping: float
    above: Floats  # (bones, bones): 1 where the second is an ancestor of the first


class Forcing(NamedTuple):
    """What moves the pendulums, one entry a frame, in a space that turns with the ground."""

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
    """Bring a chain to rest under one frame's weight. One balanced upright falls `backward`."""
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
    """Swing a chain, and return its directions on each frame and its state on the last."""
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
    """Raise each direction, if need be, until its part along `up` is `least_rise`."""
    rise = np.maximum(dot(direction, up), np.minimum(least_rise, 0.99))
    level = unit_or(tangent_part(direction, up), unit(tangent_part(spare, up)))
    return unit(up * rise[..., None] + level * np.sqrt(np.maximum(1 - rise**2, 0))[..., None])


def _force(bones: Pendulums, direction: Vectors, pose: Vectors, pull: Vectors) -> Vectors:
    """Sum pull and spring. The spring grows with the angle, so a weak bone bows, never flops."""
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


@dataclass(frozen=True)
class Chain:
    bones: tuple[int, ...]  # the root first, and parents before their children
    stiffness: float
    damping: float
    radius: float
    loop_frames: int | None


@dataclass(frozen=True)
class SwayRig:
    """The bones from the chains' roots down, one entry a bone, parents first."""

    parents: Indices  # -1 where the parent is not among them
    tips: Vectors  # the far end of each, in its own space
    inherits_rotation: Flags
    poses_world: Matrices  # (frames, bones, 4, 4), without sway


def sway(
    rig: SwayRig, chains: Sequence[Chain], frame: Quaternions, around: Surroundings
) -> dict[int, Quaternions]:
    """Find each swaying bone's turn in its own space. A chain must follow any that carries it."""
    poses, turns = rig.poses_world.copy(), {}
    for chain in chains:
        here = around.along(origin(poses[:, chain.bones[0]]))
        directions = _directions(rig, chain, poses, -forward_of(frame[around.start]), here)
        for column, bone in enumerate(chain.bones):
            turn = _turn(rig.tips[bone], poses[:, bone], directions[:, column], chain.radius, here)
            turns[bone] = _looped(turn, chain.loop_frames, around)
            _carry(rig, poses, bone, turns[bone])
    return turns


def _directions(
    rig: SwayRig, chain: Chain, poses: Matrices, backward: Vectors, around: Surroundings
) -> Vectors:
    """Find the bones' world directions (frames, bones, 3), held still before time zero."""
    start, root = around.start, around.path_world
    spans = turned(poses[:, chain.bones], rig.tips[list(chain.bones)])
    bones = _pendulums(rig, chain, length(spans[start]))
    reach = 2 * float(bones.arm.max()) + chain.radius
    room = np.minimum(around.heights(root[:, None], reach)[:, 0] - chain.radius, reach)
    jolt = around.acceleration(root)
    jolt = unit(jolt) * np.minimum(length(jolt), _HARDEST_JOLT * around.fps)[:, None]
    to_carrier = rotations.inverse(around.carrier)
    vectors = around.gravity_world, jolt, around.velocity(root), around.up_world
    gravity, jolt, velocity, up = (rotations.rotate(to_carrier, each) for each in vectors)
    pose = rotations.rotate(to_carrier[:, None], unit(spans))
    forcing = Forcing(pose, gravity, jolt, velocity, up, room).rows(slice(start, None))

    state = settle(bones, forcing.rows(0), rotations.rotate(to_carrier[start], backward))
    if period := chain.loop_frames:
        forcing = forcing.rows(slice(period + 1))
        ends = [start, start + period]
        first, last = rotations.multiply(
            to_carrier[ends], decompose(poses[ends, chain.bones[0]]).rotation
        )
        back = rotations.multiply(first, rotations.inverse(last))
        state = _warmed_up(bones, forcing, state, back, around.fps)
    swung = swing(bones, forcing, state, around.fps)[0]
    rows = np.clip(np.arange(len(root)) - start, 0, len(swung) - 1)
    return rotations.rotate(around.carrier[:, None], swung[rows])


def _pendulums(rig: SwayRig, chain: Chain, lengths: Floats) -> Pendulums:
    above = np.zeros((len(chain.bones),) * 2)
    for row, bone in enumerate(chain.bones):
        while (bone := int(rig.parents[bone])) >= 0:
            above[row] += np.equal(chain.bones, bone)
    lengths = np.maximum(lengths, 1e-6)
    arm = above @ lengths + lengths
    # Stiffest at the root, so that it sags in an even arc however many bones it has.
    taper = arm.max() / (2 * arm - lengths)
    spring = _SPRING * chain.stiffness / (1 - chain.stiffness) * taper / arm
    return Pendulums(lengths, arm, spring, chain.damping, above)


def _warmed_up(
    bones: Pendulums, lap: Forcing, state: SwingState, back: Quaternions, fps: float
) -> SwingState:
    """Swing through laps until the state repeats. `back` turns a lap's end onto its start."""
    frames = math.ceil(_WARM_UP_SECONDS * fps)
    for _ in range(math.ceil(frames / len(lap.up))):
        state = swing(bones, lap.rows(slice(-frames, None)), state, fps)[1]
        state = SwingState(*(rotations.rotate(back, each) for each in state))
    return state


def _turn(
    tip: Vectors, pose: Matrices, direction: Vectors, radius: float, around: Surroundings
) -> Quaternions:
    # The swing knew only of level ground under the root. This is the terrain itself.
    span, up = np.maximum(length(turned(pose, tip)), 1e-6), around.up_world
    reach = 2 * float(span[around.start]) + radius
    # A bone that hangs straight down turns far for the first millimetre, so it gives way early.
    for early in (_EARLY * span * smoothstep(-dot(direction, up), 0.7, 0.95) + TINY, TINY):
        end = origin(pose) + direction * span[:, None]
        depth = radius - around.heights(end[:, None], reach)[:, 0]
        sunk = np.maximum(depth, np.clip(depth + early, 0, 2 * early) ** 2 / (4 * early))
        if not sunk.any():
            break
        least_rise = dot(direction, up) + sunk / span
        direction = tilted_up(direction, up, least_rise, turned(pose, UP))
    own = unit(turned(invert(pose), direction))
    # By way of where it first hangs: straight from a pose that points up, it would twist.
    hanging = own[around.start]
    return rotations.multiply(
        rotations.between(hanging, own), rotations.between(unit(tip), hanging)
    )


def _looped(turn: Quaternions, period: int | None, around: Surroundings) -> Quaternions:
    if not period:
        return turn
    lap = turn[around.start : around.start + period + 1]
    seam = rotations.to_vector(rotations.multiply(lap[0], rotations.inverse(lap[-1])))
    share = smoothstep(np.arange(period + 1), max(period - _SEAM_SECONDS * around.fps, 0), period)
    lap = rotations.multiply(rotations.from_vector(seam * share[:, None]), lap)
    return lap[np.maximum(np.arange(len(turn)) - around.start, 0) % period]


def _carry(rig: SwayRig, poses: Matrices, bone: int, turn: Quaternions) -> None:
    """Turn a bone, and with it all that hangs from it."""
    before = poses[:, bone].copy()
    poses[:, bone] = before @ rigid(turn, np.zeros(3))
    changes: dict[int, Matrices] = {bone: poses[:, bone] @ invert(before)}
    for child in range(bone + 1, len(rig.parents)):
        if (change := changes.get(int(rig.parents[child]))) is not None:
            if not rig.inherits_rotation[child]:
                head = origin(poses[:, child])
                change = affine(np.eye(3), moved(change, head) - head)
            poses[:, child], changes[child] = change @ poses[:, child], change
