"""Whole-body poses of the mannequin at any phase of its clips."""

from typing import NamedTuple

from mathutils import Quaternion, Vector

from .gait import GaitStyle, Wave
from .legs import FootTarget, Pelvis, foot_at, pelvis_at, solve_leg, turn
from .skeleton import ANKLE

IDLE_SECONDS = 3
HAND_LAG = 0.1

Turns = dict[str, Quaternion]
"""How far each bone has turned from rest, in armature space."""


class BonePoses(NamedTuple):
    hips_offset: Vector
    turns: Turns


def stride_pose(gait: GaitStyle, phase: float) -> BonePoses:
    def left_side(moment: float) -> Turns:
        wrist = 0.5 * (gait.elbow.at(moment - HAND_LAG) - gait.elbow.at(moment))
        arm = _arm(chest_at(moment), gait.arm_swing.at(moment), gait.elbow.at(moment), wrist)
        return arm | solve_leg(pelvis_at(gait, moment), foot_at(gait, moment))

    def chest_at(moment: float) -> Quaternion:
        nod = Wave(gait.lean, 0.7, 0.25).at(2 * moment)
        return turn(nod, -0.3 * gait.pelvis_roll.at(moment), gait.chest_yaw.at(moment))

    head = turn(0.4 * gait.lean, yaw=0.15 * gait.chest_yaw.at(phase))
    # The right side does what the left does half a stride later.
    left, right = left_side(phase), left_side((phase + 0.5) % 1)
    return _assemble(pelvis_at(gait, phase), chest_at(phase), head, left, right)


def idle_pose(phase: float) -> BonePoses:
    breath = Wave(0, 1, 0.4).at(phase)
    shift = Wave(0, 1, 0.25).at(phase)
    foot = FootTarget(Vector((0.115, 0.02, ANKLE.z)), toe_out=8)

    def pelvis(side: float) -> Pelvis:
        return Pelvis(Vector((0.008 * shift * side, 0, -0.004)), turn(roll=-0.4 * shift * side))

    chest = turn(-1.2 * breath)
    arm = _arm(chest, swing=-3 - breath, elbow=13 + 1.5 * breath, wrist=3, shrug=1.2 * breath)
    left, right = (arm | solve_leg(pelvis(side), foot) for side in (1, -1))
    return _assemble(pelvis(1), chest, turn(1 - 0.5 * breath, yaw=1.5 * shift), left, right)


def _arm(chest: Quaternion, swing: float, elbow: float, wrist: float, shrug: float = 0.0) -> Turns:
    # Turned in a little, so that the hand comes toward the midline as the elbow bends.
    upper_arm = chest @ turn(-swing) @ turn(yaw=-8)
    return {
        "shoulder": chest @ turn(roll=-shrug, yaw=-0.12 * swing),
        "upper_arm": upper_arm,
        "forearm": upper_arm @ turn(-elbow),
        "hand": upper_arm @ turn(-elbow - wrist),
    }


def _assemble(
    pelvis: Pelvis, chest: Quaternion, head: Quaternion, left: Turns, right_as_left: Turns
) -> BonePoses:
    turns = {
        "hips": pelvis.rotation,
        "spine": pelvis.rotation.slerp(chest, 0.5),
        "chest": chest,
        "neck": chest.slerp(head, 0.5),
        "head": head,
    }
    turns |= {f"{part}.L": rotation for part, rotation in left.items()}
    turns |= {f"{part}.R": Quaternion((q.w, q.x, -q.y, -q.z)) for part, q in right_as_left.items()}
    return BonePoses(pelvis.offset, turns)
