"""The mannequin's clips that play once, each as a pose for a time in seconds.

All begin and end as it stands. Angles are in degrees.
"""

from math import sin, tau

from mathutils import Vector

from .body import ANKLE, HEEL
from .poses import (
    STANDING_FOOT,
    BonePoses,
    FootTarget,
    Keys,
    Pelvis,
    arm_turns,
    assemble,
    rolled_foot,
    solve_leg,
    spline,
    turn,
)

JUMP_SECONDS, WAVE_SECONDS, PICK_UP_SECONDS = 1.75, 2.0, 2.5
# The wave leaves all else to whatever plays under it.
WAVING_BONES = ("neck", "head", "shoulder.R", "upper_arm.R", "forearm.R", "hand.R")

_SAG, _SWING, _ELBOW = -0.004, -3.0, 13.0  # as it stands
_TAKE_OFF, _LANDING, _TIPTOE, _GRAVITY = 0.5, 1.04, 0.06, 9.81


def _eased(keys: Keys, time: float) -> float:
    return spline(keys, 0, 0, min(max(time, keys[0][0]), keys[-1][0]))


def _standing_foot(pitch: float) -> FootTarget:
    ankle, toe_out = STANDING_FOOT[:2]
    return rolled_foot(ankle - turn(yaw=toe_out) @ (ANKLE - HEEL), toe_out, pitch)


def _jump_height(time: float) -> float:
    speed = _GRAVITY * (_LANDING - _TAKE_OFF) / 2
    if time < _TAKE_OFF:
        return spline(((0, _SAG), (0.3, -0.27), (_TAKE_OFF, _TIPTOE)), 0, speed, time)
    if time > _LANDING:
        return spline(((_LANDING, _TIPTOE), (1.24, -0.26), (JUMP_SECONDS, _SAG)), -speed, 0, time)
    return _TIPTOE + _GRAVITY * (time - _TAKE_OFF) * (_LANDING - time) / 2


def jump_pose(time: float) -> BonePoses:
    """Straight up from both feet, and down on the same spot."""
    end, height = JUMP_SECONDS, _jump_height(time)
    bow = _eased(((0, 0), (0.3, 42), (0.56, 0), (0.82, 14), (1.02, 9), (1.27, 36), (end, 0)), time)
    back = _eased(((0, 0), (0.3, 0.11), (0.5, -0.03), (1.04, -0.02), (1.25, 0.1), (end, 0)), time)
    pelvis, chest = Pelvis(Vector((0, back, height)), turn(0.65 * bow)), turn(bow)
    foot = _standing_foot(
        _eased(((0.36, 0), (0.53, 42), (0.8, 24), (_LANDING, 34), (1.13, 0)), time)
    )
    aloft = height - _TIPTOE if _TAKE_OFF < time < _LANDING else 0.0
    tuck = _eased(((0.53, 0), (0.79, 0.27), (_LANDING, 0)), time)
    foot = foot._replace(
        ankle=foot.ankle + Vector((0, 0.1 * tuck, aloft + tuck)),
        toe_bend=foot.toe_bend * _eased(((0.5, 1), (0.62, 0), (0.92, 0), (_LANDING, 1)), time),
    )
    swings = (0, _SWING), (0.18, -22), (0.8, 84), (1.04, 50), (1.27, 62), (end, _SWING)
    arm = arm_turns(
        chest,
        swing=_eased(swings, time),
        elbow=_eased(
            ((0, _ELBOW), (0.15, 16), (0.4, 55), (1.0, 36), (1.3, 48), (end, _ELBOW)), time
        ),
        wrist=3,
        spread=_eased(((0, 0), (0.5, 8), (0.95, 32), (1.3, 14), (end, 0)), time),
    )
    side = arm | solve_leg(pelvis, foot)
    return assemble(pelvis, chest, turn(0.4 * bow), side, side)


def wave_pose(time: float) -> BonePoses:
    """Raise the right hand, wave it three times, and lower it."""
    end = WAVE_SECONDS
    raised = _eased(((0, 0), (0.45, 1), (end - 0.5, 1), (end, 0)), time)
    # The forearm folds first and unfolds last, so the hand rises close to the body.
    folded = _eased(((0, 0), (0.3, 1), (end - 0.35, 1), (end, 0)), time)
    waving = _eased(((0.25, 0), (0.5, 1), (end - 0.6, 1), (end - 0.35, 0)), time)
    beat, pelvis = tau * 2.4 * (time - 0.35), Pelvis(Vector((0, 0, _SAG)), turn())
    arm = arm_turns(
        turn(yaw=-18 * raised),
        swing=_SWING * (1 - raised),
        elbow=_ELBOW + 52 * folded + 24 * waving * sin(beat),
        wrist=3 + 16 * waving * sin(beat - 0.9),
        shrug=12 * raised,
        spread=(98 + 5 * waving * sin(beat + 0.5)) * raised,
        twist=-8 + 92 * raised,
    )
    arm["shoulder"] = turn(roll=-12 * raised)
    side = arm | solve_leg(pelvis, STANDING_FOOT)
    return assemble(pelvis, turn(), turn(-3 * raised, 5 * raised, -14 * raised), side, side)


def pick_up_pose(time: float) -> BonePoses:
    """Squat, take something from the ground with the right hand, stand, and look at it."""
    end = PICK_UP_SECONDS
    squat = _eased(((0.08, 0), (0.85, 1), (1.1, 1), (1.85, 0)), time)
    bow = _eased(((0, 0), (0.8, 1), (1.15, 1), (1.95, 0)), time)
    reach = _eased(((0.1, 0), (0.9, 1), (1.1, 1), (1.8, 0)), time)
    looks = _eased(((1.15, 0), (1.75, 1), (2.05, 1), (end, 0)), time)
    pelvis = Pelvis(Vector((0, 0.19 * squat, _SAG - 0.43 * squat)), turn(42 * bow))
    chest = turn(74 * bow) @ turn(yaw=16 * reach)
    leg = solve_leg(pelvis, STANDING_FOOT)
    left = arm_turns(chest, _SWING + 22 * squat, _ELBOW + 62 * squat, 3, spread=16 * squat)
    right = arm_turns(
        # The right side is posed as its mirror image.
        turn(74 * bow) @ turn(yaw=-16 * reach),
        swing=_SWING + 88 * reach + 22 * looks,
        elbow=_ELBOW - 4 * reach + 82 * looks,
        wrist=_eased(((0.6, 3), (0.9, -14), (1.1, 22), (2.05, 16), (end, 3)), time),
        spread=-9 * reach,
        twist=-8 - 14 * looks,
    )
    head = turn(
        58 * _eased(((0, 0), (0.65, 1), (1.2, 1), (1.9, 0)), time) + 18 * looks, 0, -12 * looks
    )
    return assemble(pelvis, chest, head, left | leg, right | leg)
