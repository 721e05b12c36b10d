"""What the body does on top of its clips: it leans, stoops, swings its arms and turns its head."""

from typing import NamedTuple

import numpy as np

from ..math import rotations
from ..math.arrays import Floats, Vectors, dot, smoothstep
from ..math.local_frame import FORWARD, RIGHT, UP
from ..math.rigid import Rigid
from ..math.signals import blur, slope_of
from ..math.transforms import Transforms, decompose, invert, moved, origin, product
from ..path.trajectory import Trajectory
from .anatomy import Joint
from .clips.clip import Gait
from .ground_fit.leg_ik import LegSolver
from .pose import FlatPose
from .rig.character_rig import CharacterRig
from .rig.controls import location_change, turned_by
from .rig.skeleton import HOLDER

_LEAN_SECONDS, _CLIMB_SECONDS = 0.45, 0.6
_UPHILL, _DOWNHILL = 0.5, 0.2  # of the slope's angle
_FREE_LEAN = 0.7  # of the most; past this it eases toward that
# At twice the clips' gravity.
_STOOP, _SAG, _STRADDLE = np.radians(11), 0.07, 0.035
_LOW_STEPS = 0.5
_LOPING_PITCH, _LOPING_ELBOWS = np.radians(11), np.radians(55)


class Posture(NamedTuple):
    """Changes to a pose on each step. Angles are in radians, and lengths in leg lengths."""

    pitch: Floats  # of the body about its hips, forward
    roll: Floats  # to its right
    crouch: Floats
    feet_right: Floats
    straddle: Floats  # of each foot, away from the middle
    drag: Floats  # the share of its height that a swinging foot loses
    arm_swing: Floats  # forward
    elbow_bend: Floats
    head_turn: Floats  # to its left

    @classmethod
    def of(cls, count: int, **changes: Floats) -> "Posture":
        return cls(*np.zeros((len(cls._fields), count)))._replace(**changes)

    def plus(self, other: "Posture") -> "Posture":
        return Posture(*map(np.add, self, other))


def leaning(
    gait: Gait, trajectory: Trajectory, speed: Floats, gravity: Floats, weight: float, fps: float
) -> Posture:
    """Lean against the way that the body accelerates, and into a climb.

    Speed and gravity are in the character's units and in frames.
    """
    second, moves = fps / gait.tempo, _under_way(gait, speed)
    slope = np.arcsin(np.clip(-dot(trajectory.normal, trajectory.heading), -1, 1))
    climb = slope * np.where(slope > 0, _UPHILL, _DOWNHILL) * (1 - trajectory.lean) * moves
    pushes = np.column_stack([slope_of(speed), -speed * trajectory.turn_rate()]) / gravity[:, None]
    most = gait.anatomy.most_lean
    ahead, right = np.arctan(blur(pushes, _LEAN_SECONDS * second)).T
    pitch = weight * _limited(ahead + blur(climb, _CLIMB_SECONDS * second), *most[:2])
    roll = weight * _limited(right, *most[2:])
    return Posture.of(len(speed), pitch=pitch, roll=roll, feet_right=-np.sin(roll) * moves)


def trudging(gait: Gait, speed: Floats, tempo: Floats, fps: float) -> Posture:
    """Stoop, bend the knees and keep the feet low and apart, under more than the clips' gravity."""
    load = 1.4 * np.tanh(0.9 * np.maximum(tempo**2 - 1, 0))
    load = load * blur(_under_way(gait, speed), _LEAN_SECONDS * fps)
    has_knees = all(len(leg.limb.chain) > 1 for leg in gait.rig.legs)
    return Posture.of(
        len(speed),
        pitch=_limited(_STOOP * load, *0.5 * gait.anatomy.most_lean[:2]),
        crouch=_SAG * load * has_knees,
        straddle=_STRADDLE * load,
        drag=_LOW_STEPS * np.minimum(load, 1),
        arm_swing=_STOOP * load,
    )


def loping(gait: Gait, share: Floats) -> Posture:
    """Tip forward and carry the hands in front, as a runner does."""
    pitch = _limited(_LOPING_PITCH * share, *0.5 * gait.anatomy.most_lean[:2])
    return Posture.of(len(share), pitch=pitch, elbow_bend=_LOPING_ELBOWS * share)


def _under_way(gait: Gait, speed: Floats) -> Floats:
    return smoothstep(speed / gait.pace, 0, 0.5)


def _limited(angle: Floats, most: float, most_back: float) -> Floats:
    limit = np.where(angle > 0, most, most_back)
    free = np.minimum(np.abs(angle), _FREE_LEAN * limit)
    rest = (1 - _FREE_LEAN) * limit
    return np.copysign(free + rest * np.tanh((np.abs(angle) - free) / rest), angle)


def with_posture(gait: Gait, rig: CharacterRig, pose: FlatPose, posture: Posture) -> FlatPose:
    """Change a pose in place. The crouch is left to the ground fit."""
    if not rig.legs:
        return pose
    if posture.pitch.any() or posture.roll.any():
        turn = np.outer(posture.roll, FORWARD) - np.outer(posture.pitch, RIGHT)
        solver = LegSolver(rig, pose)
        hips = np.mean([solver.hip_and_ankle(leg)[0] for leg in rig.legs], axis=0)
        move_body(rig, pose, Rigid.about(rotations.from_vector(turn), hips, hips))
    middle = np.mean([leg.home for leg in rig.legs], axis=0)
    for index, leg in enumerate(rig.legs):
        foot, outward = pose.foot(index), np.sign((leg.home - middle) @ RIGHT)
        right = posture.feet_right + outward * posture.straddle
        foot.base[:] += rig.leg_length * np.outer(right, RIGHT)
        drop = posture.drag * foot.clearance
        foot.location[:, 2] -= drop
        foot.clearance[:] -= drop
    anatomy = gait.anatomy
    _turn(rig, pose, anatomy.shoulders, RIGHT, posture.arm_swing)
    _turn(rig, pose, anatomy.elbows, RIGHT, posture.elbow_bend)
    _turn(rig, pose, anatomy.neck, UP, posture.head_turn / max(len(anatomy.neck), 1))
    return pose


def move_body(rig: CharacterRig, pose: FlatPose, move: Rigid) -> None:
    """Move all but the feet's tracks in character space, leaving the holder if it can be."""
    holder = Transforms(*(values[:, HOLDER] for values in pose[:3])).matrices()
    if not rig.roots:
        pose.location[:, HOLDER] = move.moved(pose.location[:, HOLDER])
        pose.rotation[:, HOLDER] = rotations.multiply(move.rotation, pose.rotation[:, HOLDER])
        return
    in_holder = product(invert(holder), product(move.matrices(), holder))
    turn, jointed = decompose(in_holder).rotation, sorted(rig.bearing_nodes - {HOLDER})
    for column, node in enumerate(jointed):
        # What copies a root follows it, but not through its own channels.
        if rig.skeleton.parents[node] == HOLDER and rig.skeleton.constrained[node]:
            pose.joint[:, column] = product(in_holder, pose.joint[:, column])
    for root in rig.roots:
        own = Transforms(*(values[:, rig.nodes.index(root)] for values in pose[:3]))
        posed = product(pose.joint[:, jointed.index(root)], own.matrices())
        shift = moved(in_holder, origin(posed)) - origin(posed)
        own.rotation[:] = turned_by(own.rotation, decompose(posed).rotation, turn)
        own.location[:] += location_change(rig.skeleton, root, np.eye(4), shift)


def _turn(
    rig: CharacterRig, pose: FlatPose, joints: tuple[Joint, ...], axis: Vectors, angle: Floats
) -> None:
    for joint in joints if angle.any() else ():
        rotation = pose.rotation[:, rig.nodes.index(joint.node)]
        turn = rotations.from_vector(np.outer(angle, joint.axes @ axis))
        rotation[:] = rotations.multiply(turn, rotation)
