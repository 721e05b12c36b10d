"""What the body does on top of its clips: it leans, stoops, swings its arms and turns its head."""

from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from ..math import rotations
from ..math.arrays import Floats, Vectors, dot, length, smoothstep
from ..math.local_frame import FORWARD, RIGHT, UP
from ..math.rigid import Rigid
from ..math.signals import blur, ceiling, running_sum, sample, slope_of
from ..math.transforms import Transforms, decompose, invert, moved, origin, product
from ..path.trajectory import Trajectory
from .anatomy import Joint
from .blend import Layer
from .clips.clip import Gait
from .ground_fit.leg_ik import LegSolver
from .pose import FlatPose, FootTrack
from .rig.character_rig import CharacterRig, Leg
from .rig.controls import location_change, turned_by
from .rig.skeleton import HOLDER, ancestry

_LEAN_SECONDS, _CLIMB_SECONDS = 0.45, 0.6
_UPHILL, _DOWNHILL = 0.5, 0.2  # of the slope's angle
# A slope or a stride's turn, in radians, or its change as a share of the pace.
_UNSTEADY = 0.03, 0.1
_FREE_LEAN = 0.7  # of the most; past this it eases toward that
# At twice the clips' gravity.
_STOOP, _SAG, _STRADDLE = np.radians(11), 0.07, 0.035
_LOW_STEPS = 0.5
# For each radian that a stride turns by on the spot.
_SPLAY, _WIDER = 0.45, 0.025
_SMALL_STRIDE = np.radians(60)  # needs no splay
_NO_TURN, _WIDEST_STRIDE, _WIDEST = 1e-5, np.radians(130), 0.18
_SPLAY_SECONDS, _HEAD_LEAD_SECONDS, _MOST_HEAD_TURN = 0.4, 0.3, np.radians(55)
_LOPING_PITCH, _LOPING_ELBOWS = np.radians(11), np.radians(55)


class Posture(NamedTuple):
    """Changes to a pose on each step. Angles are in radians, and lengths in leg lengths."""

    pitch: Floats  # of the body about its hips, forward
    roll: Floats  # to its right
    crouch: Floats
    surge: Floats  # of the hips, forward
    feet_right: Floats
    straddle: Floats  # of each foot, away from the middle
    splay: Floats  # of each foot's toes, outward; this too is left to the ground fit
    drag: Floats  # the share of its height that a swinging foot loses
    pick_up: Floats  # from 0 to 1: how fully a foot that lags is lifted clear; for the ground fit
    planting: Floats  # added to each foot's contact
    tuck: Floats  # of the feet, up
    heel_lift: Floats  # about the toes
    tiptoe: Floats  # the share of that which raises the body
    arm_swing: Floats  # forward
    arm_spread: Floats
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


def treading_clear(gait: Gait, trajectory: Trajectory, speed: Floats) -> Posture:
    """Pick the feet up in starts, stops, turns and on slopes. Other steps are the clip's own."""
    stride = gait.walk.stride_frames / gait.tempo
    change = stride * (np.abs(slope_of(speed)) / gait.pace + np.abs(trajectory.turn_rate()))
    unsteady = blur(change + length(trajectory.normal - trajectory.up), 1.5 * stride)
    return Posture.of(len(speed), pick_up=smoothstep(unsteady, *_UNSTEADY))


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


def turning(gait: Gait, trajectory: Trajectory, layers: Sequence[Layer], fps: float) -> Posture:
    """Turn on the spot with the head ahead, and the feet out of each other's way.

    One foot opens and the other closes up to it, so that neither toes in far.
    """
    rig, rate, standing = gait.rig, trajectory.turn_rate(), layers[-1].weight
    if not (rig.legs and (np.abs(rate) * standing > _NO_TURN).any()):
        return Posture.of(len(rate))
    cadence = slope_of(layers[0].time) / gait.walk.stride_frames
    stride = np.minimum(np.abs(rate) / np.maximum(cadence, 1e-9), _WIDEST_STRIDE)
    stride = ceiling(stride * np.minimum(2 * standing, 1), _SPLAY_SECONDS * fps)
    turned, rows = running_sum(rate), np.arange(len(rate))
    ahead = blur(sample(turned, rows + _HEAD_LEAD_SECONDS * fps) - turned[:-1], 0.1 * fps)
    is_biped = len(rig.legs) == 2
    # Feet that are far from the middle step sideways, and need a wider track for that.
    half_length = np.ptp([float(leg.home @ FORWARD) for leg in rig.legs]) / 2 / rig.leg_length
    room = (
        _heel_room(gait, standing) * smoothstep(stride, 0, 0.5)
        if is_biped
        else stride * half_length / 4
    )
    return Posture.of(
        len(rate),
        splay=_SPLAY * np.maximum(stride - _SMALL_STRIDE, 0) * is_biped,
        straddle=np.minimum(room + _WIDER * stride, _WIDEST),
        head_turn=_MOST_HEAD_TURN * np.tanh(ahead / _MOST_HEAD_TURN) * standing,
    )


def _heel_room(gait: Gait, standing: Floats) -> Floats:
    """How much further out each of two feet must stand for their heels to clear as they splay."""
    rig, outline = gait.rig, gait.rig.legs[0].outline
    needed = np.ptp(outline @ RIGHT) / 2 + np.max(-outline @ FORWARD)
    tracks = np.ptp(
        np.array([[leg.home for leg in rig.legs], gait.idle.poses.base[0]]) @ RIGHT, axis=1
    )
    return np.maximum(needed - np.interp(standing, (0, 1), tracks) / 2, 0) / rig.leg_length


def _under_way(gait: Gait, speed: Floats) -> Floats:
    return smoothstep(speed / gait.pace, 0, 0.5)


def limited_pitch(gait: Gait, pitch: Floats) -> Floats:
    return _limited(pitch, *gait.anatomy.most_lean[:2])


def _limited(angle: Floats, most: float, most_back: float) -> Floats:
    limit = np.where(angle > 0, most, most_back)
    free = np.minimum(np.abs(angle), _FREE_LEAN * limit)
    rest = (1 - _FREE_LEAN) * limit
    return np.copysign(free + rest * np.tanh((np.abs(angle) - free) / rest), angle)


def with_posture(gait: Gait, rig: CharacterRig, pose: FlatPose, posture: Posture) -> FlatPose:
    """Change a pose in place. The crouch is left to the ground fit."""
    if not rig.legs:
        return pose
    rise = np.mean([_lift_heel(pose.foot(i), leg, posture) for i, leg in enumerate(rig.legs)], 0)
    if any(values.any() for values in (posture.pitch, posture.roll, posture.surge, rise)):
        turn = np.outer(posture.roll, FORWARD) - np.outer(posture.pitch, RIGHT)
        hips = np.mean([_head(rig, pose, leg.limb.hip) for leg in rig.legs], axis=0)
        shift = np.outer(posture.surge * rig.leg_length, FORWARD) + np.outer(
            rise * posture.tiptoe, UP
        )
        move_body(rig, pose, Rigid.about(rotations.from_vector(turn), hips, hips + shift))
    middle = np.mean([leg.home for leg in rig.legs], axis=0)
    for index, leg in enumerate(rig.legs):
        foot, outward = pose.foot(index), np.sign((leg.home - middle) @ RIGHT)
        right = posture.feet_right + outward * posture.straddle
        foot.base[:] += rig.leg_length * np.outer(right, RIGHT)
        drop = posture.drag * foot.clearance
        foot.location[:, 2] += posture.tuck * rig.leg_length - drop
        foot.clearance[:] -= drop
        foot.contact[:] += posture.planting
    anatomy = gait.anatomy
    for shoulder, outward in zip(anatomy.shoulders, (-FORWARD, FORWARD), strict=False):
        _turn(rig, pose, (shoulder,), outward, posture.arm_spread)
    _turn(rig, pose, anatomy.shoulders, RIGHT, posture.arm_swing)
    _turn(rig, pose, anatomy.elbows, RIGHT, posture.elbow_bend)
    _turn(rig, pose, anatomy.neck, UP, posture.head_turn / max(len(anatomy.neck), 1))
    return pose


def _lift_heel(foot: FootTrack, leg: Leg, posture: Posture) -> Floats:
    """Turn a foot about its toe. Returns how far its ankle rises."""
    if leg.limb.foot is None or not posture.heel_lift.any():
        return 0 * posture.heel_lift
    turn = rotations.from_axis_angle(-RIGHT, posture.heel_lift)
    lever = -rotations.rotate(foot.rotation, foot.sole[:, leg.toe])
    shift = rotations.rotate(turn, lever) - lever
    foot.rotation[:] = rotations.multiply(turn, foot.rotation)
    foot.location[:] += shift
    return shift[:, 2]


def _head(rig: CharacterRig, pose: FlatPose, node: int) -> Vectors:
    """Where a bearing node's joint is in character space, without posing any other."""
    jointed, line = sorted(rig.bearing_nodes - {HOLDER}), ancestry(rig.skeleton.parents, node)
    point = pose.location[:, rig.nodes.index(node)]
    for child, parent in pairwise(reversed(line)):
        location, rotation, scale = (values[:, rig.nodes.index(parent)] for values in pose[:3])
        point = moved(pose.joint[:, jointed.index(child)], point)
        point = location + rotations.rotate(rotation, scale * point)
    return point


def hips_and_ankles(rig: CharacterRig, pose: FlatPose) -> tuple[Vectors, list[Vectors]]:
    """The middle of the hips, and each ankle, as a pose has them in character space."""
    hips, ankles = zip(*map(LegSolver(rig, pose).hip_and_ankle, rig.legs), strict=True)
    return np.mean(hips, axis=0), list(ankles)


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
