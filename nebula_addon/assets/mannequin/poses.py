"""The mannequin's pose at any phase of its clips, in armature space. Angles are in degrees.

A phase runs from 0 to 1 over a stride, from one heel strike to the next of the same foot.
Limbs are solved for the left side, and mirrored for the right.
"""

from bisect import bisect_right
from dataclasses import dataclass
from itertools import pairwise
from math import acos, atan2, cos, degrees, radians, sin, sqrt, tau
from typing import Any, NamedTuple

from mathutils import Euler, Matrix, Quaternion, Vector

from .body import ANKLE, BALL, HEEL, HIP, KNEE, PELVIS, TOE_TIP

Keys = tuple[tuple[float, float], ...]  # (phase, value) pairs

THIGH_LENGTH = (KNEE - HIP).length
SHIN_LENGTH = (ANKLE - KNEE).length
# Past this pitch the toes start to peel off the ground as well.
TOE_PEEL_PITCH = 32.0
TOE_RELAX_PHASE = 0.14

IDLE_SECONDS = 3
HAND_LAG = 0.1

Turns = dict[str, Quaternion]  # how far each bone has turned from rest, in armature space


class Sinusoid(NamedTuple):
    mean: float
    amplitude: float
    peak: float

    def at(self, phase: float) -> float:
        return self.mean + self.amplitude * cos(tau * (phase - self.peak))


@dataclass(frozen=True)
class GaitStyle:
    seconds: float  # of one stride
    speed: float
    stance: float  # the share of the stride that a foot spends on the ground
    strike_ahead: float  # how far in front of the pelvis the heel lands
    half_track: float
    toe_out: float
    stance_pitch: Keys  # of the foot; positive with the heel higher than the toes
    swing_pitch: Keys
    swing_knee: Keys
    swing_angle: Keys  # of the line from hip to ankle, forward of straight down
    bob: Sinusoid  # of the pelvis from its rest height, over one step rather than a stride
    sway: Sinusoid
    pelvis_roll: Sinusoid
    pelvis_yaw: Sinusoid
    chest_yaw: Sinusoid
    lean: float
    arm_swing: Sinusoid
    elbow: Sinusoid

    @property
    def stride(self) -> float:
        return self.speed * self.seconds


# Fitted so that hip, knee and ankle follow typical human curves. The stance knee is nearly
# straight, so a few millimetres of `bob` or `strike_ahead` can lock it.
WALK = GaitStyle(
    seconds=26 / 24,
    speed=1.25,
    stance=0.6,
    strike_ahead=0.268,
    half_track=0.075,
    toe_out=5,
    stance_pitch=((0, -21), (0.12, 0), (0.28, 0), (0.42, 3.4), (0.5, 14.6), (0.6, 55)),
    swing_pitch=((0.67, 66), (0.78, 27), (0.88, -1), (0.97, -19)),
    swing_knee=((0.72, 63.8), (0.85, 41), (0.96, 9)),
    swing_angle=((0.72, -19.2), (0.86, 10.3)),
    bob=Sinusoid(-0.0237, 0.0158, 0.552),
    sway=Sinusoid(0, 0.02, 0.3),
    pelvis_roll=Sinusoid(0, -3, 0.17),
    pelvis_yaw=Sinusoid(0, -5, 0.0),
    chest_yaw=Sinusoid(0, 4.5, 0.02),
    lean=3,
    arm_swing=Sinusoid(-6, 17, 0.51),
    elbow=Sinusoid(21, 11, 0.58),
)

RUN = GaitStyle(
    seconds=18 / 24,
    speed=3.2,
    stance=0.34,
    strike_ahead=0.205,
    half_track=0.06,
    toe_out=4,
    stance_pitch=((0, -14), (0.07, 0), (0.13, 0), (0.24, 17), (0.34, 56)),
    swing_pitch=((0.52, 90), (0.7, 56), (0.85, 7), (0.95, -13)),
    swing_knee=((0.48, 56), (0.66, 97), (0.82, 62), (0.96, 17)),
    swing_angle=((0.44, -37), (0.7, -7.5), (0.91, 18.5)),
    bob=Sinusoid(-0.046, 0.027, 0.81),
    sway=Sinusoid(0, 0.01, 0.18),
    pelvis_roll=Sinusoid(0, -3.5, 0.14),
    pelvis_yaw=Sinusoid(0, -6, 0.9),
    chest_yaw=Sinusoid(0, 10, 0.9),
    lean=9,
    arm_swing=Sinusoid(-12, 28, 0.4),
    elbow=Sinusoid(94, 14, 0.45),
)


class Pelvis(NamedTuple):
    offset: Vector
    rotation: Quaternion

    @property
    def hip(self) -> Vector:
        return PELVIS + self.offset + self.rotation @ (HIP - PELVIS)


class FootTarget(NamedTuple):
    ankle: Vector
    toe_out: float
    pitch: float = 0.0
    toe_bend: float = 0.0


STANDING_FOOT = FootTarget(Vector((0.115, 0.02, ANKLE.z)), toe_out=8)


def turn(pitch: float = 0.0, roll: float = 0.0, yaw: float = 0.0) -> Quaternion:
    """Rotate by degrees about X (tips forward), then Y (tips left), then Z (turns left)."""
    return Euler((radians(pitch), radians(roll), radians(yaw))).to_quaternion()


def pelvis_at(gait: GaitStyle, phase: float) -> Pelvis:
    return Pelvis(
        Vector((gait.sway.at(phase), 0, gait.bob.at(2 * phase))),
        turn(gait.lean / 2, gait.pelvis_roll.at(phase), gait.pelvis_yaw.at(phase)),
    )


def foot_at(gait: GaitStyle, phase: float) -> FootTarget:
    return _planted_foot(gait, phase) if phase <= gait.stance else _swinging_foot(gait, phase)


def solve_leg(pelvis: Pelvis, foot: FootTarget) -> dict[str, Quaternion]:
    """Find how far each leg bone turns from rest, with the knee pointing over the toes."""
    span = foot.ankle - pelvis.hip
    bend = radians(_knee_bend(span.length))
    hinge = turn(yaw=foot.toe_out) @ Vector((1, 0, 0))
    hinge = (hinge - hinge.project(span)).normalized()
    lift = atan2(SHIN_LENGTH * sin(bend), THIGH_LENGTH + SHIN_LENGTH * cos(bend))
    return {
        "thigh": _aim(KNEE - HIP, Quaternion(hinge, -lift) @ span, hinge),
        "shin": _aim(ANKLE - KNEE, Quaternion(hinge, bend - lift) @ span, hinge),
        "foot": turn(foot.pitch, yaw=foot.toe_out),
        "toe": turn(foot.pitch - foot.toe_bend, yaw=foot.toe_out),
    }


def _planted_foot(gait: GaitStyle, phase: float) -> FootTarget:
    """Roll over heel, ball and toe tip on a footprint that moves back at the gait's speed."""
    heel = Vector((gait.half_track, gait.stride * phase - gait.strike_ahead, 0))
    return rolled_foot(heel, gait.toe_out, _foot_pitch(gait, phase))


def rolled_foot(heel: Vector, toe_out: float, pitch: float) -> FootTarget:
    """A foot at this pitch, on the footprint that has its heel there."""
    if pitch < 0:
        toe_bend = 0.0
        from_heel = turn(pitch) @ (ANKLE - HEEL)
    else:
        toe_pitch = max(0.0, pitch - TOE_PEEL_PITCH) ** 2 / 40
        toe_bend = pitch - toe_pitch
        ball = TOE_TIP + turn(toe_pitch) @ (BALL - TOE_TIP)
        from_heel = ball + turn(pitch) @ (ANKLE - BALL) - HEEL
    return FootTarget(heel + turn(yaw=toe_out) @ from_heel, toe_out, pitch, toe_bend)


def _swinging_foot(gait: GaitStyle, phase: float) -> FootTarget:
    """Swing in angles about the hip: near full stretch, a centimetre is ten degrees of knee."""

    def planted(moment: float) -> Vector:
        span = _planted_foot(gait, moment).ankle - pelvis_at(gait, moment).hip
        return Vector((span.x, degrees(atan2(-span.y, -span.z)), _knee_bend(span.length)))

    # Leaving and meeting the stance at its own velocity avoids a pop and a skid.
    step = 0.002
    lift_off, strike = planted(gait.stance), planted(0)
    leaving = (lift_off - planted(gait.stance - step)) / step
    meeting = (planted(step) - strike) / step
    sideways, angle, bend = (
        spline(((gait.stance, lift_off[i]), *keys, (1, strike[i])), leaving[i], meeting[i], phase)
        for i, keys in enumerate(((), gait.swing_angle, gait.swing_knee))
    )
    reach_squared = THIGH_LENGTH**2 + SHIN_LENGTH**2
    reach_squared += 2 * THIGH_LENGTH * SHIN_LENGTH * cos(radians(bend))
    span = turn(-angle) @ Vector((sideways, 0, -sqrt(reach_squared - sideways**2)))

    relaxing = ((gait.stance, 1), (gait.stance + TOE_RELAX_PHASE, 0), (1, 0))
    toe_bend = _planted_foot(gait, gait.stance).toe_bend * spline(relaxing, 0, 0, phase)
    return FootTarget(
        pelvis_at(gait, phase).hip + span, gait.toe_out, _foot_pitch(gait, phase), toe_bend
    )


def _foot_pitch(gait: GaitStyle, phase: float) -> float:
    (_, at_strike), (flat_phase, _) = gait.stance_pitch[:2]
    slope = -at_strike / flat_phase
    return spline((*gait.stance_pitch, *gait.swing_pitch, (1, at_strike)), slope, slope, phase)


def _knee_bend(reach: float) -> float:
    cosine = (reach**2 - THIGH_LENGTH**2 - SHIN_LENGTH**2) / (2 * THIGH_LENGTH * SHIN_LENGTH)
    return degrees(acos(min(cosine, 1.0)))


def _aim(rest: Vector, direction: Vector, hinge: Vector) -> Quaternion:
    """The rotation that takes `rest` along `direction` and the X axis to `hinge`."""

    def axes(along: Vector, across: Vector) -> Quaternion:
        along = along.normalized()
        rows: Any = across, along, across.cross(along)
        return Matrix(rows).transposed().to_quaternion()

    return axes(direction, hinge) @ axes(rest, Vector((1, 0, 0))).inverted()


def spline(keys: Keys, first_slope: float, last_slope: float, phase: float) -> float:
    """A cubic through the keys that is level at each peak and stays flat between equal keys."""
    chords = [(b[1] - a[1]) / (b[0] - a[0]) for a, b in pairwise(keys)]
    inner = [2 * a * b / (a + b) if a * b > 0 else 0.0 for a, b in pairwise(chords)]
    slopes = [first_slope, *inner, last_slope]

    i = bisect_right(keys, phase, 1, len(keys) - 1, key=lambda key: key[0]) - 1
    (start, value), (end, _) = keys[i : i + 2]
    t = (phase - start) / (end - start)
    bulge = (1 - t) * (slopes[i] - chords[i]) - t * (slopes[i + 1] - chords[i])
    return value + (phase - start) * (chords[i] + (1 - t) * bulge)


class BonePoses(NamedTuple):
    hips_offset: Vector
    turns: Turns


def stride_pose(gait: GaitStyle, phase: float) -> BonePoses:
    def left_side(moment: float) -> Turns:
        wrist = 0.5 * (gait.elbow.at(moment - HAND_LAG) - gait.elbow.at(moment))
        arm = arm_turns(chest_at(moment), gait.arm_swing.at(moment), gait.elbow.at(moment), wrist)
        return arm | solve_leg(pelvis_at(gait, moment), foot_at(gait, moment))

    def chest_at(moment: float) -> Quaternion:
        nod = Sinusoid(gait.lean, 0.7, 0.25).at(2 * moment)
        return turn(nod, -0.3 * gait.pelvis_roll.at(moment), gait.chest_yaw.at(moment))

    head = turn(0.4 * gait.lean, yaw=0.15 * gait.chest_yaw.at(phase))
    # The right side does what the left does half a stride later.
    left, right = left_side(phase), left_side((phase + 0.5) % 1)
    return assemble(pelvis_at(gait, phase), chest_at(phase), head, left, right)


def idle_pose(phase: float) -> BonePoses:
    breath = Sinusoid(0, 1, 0.4).at(phase)
    shift = Sinusoid(0, 1, 0.25).at(phase)

    def pelvis(side: float) -> Pelvis:
        return Pelvis(Vector((0.008 * shift * side, 0, -0.004)), turn(roll=-0.4 * shift * side))

    chest = turn(-1.2 * breath)
    arm = arm_turns(chest, swing=-3 - breath, elbow=13 + 1.5 * breath, wrist=3, shrug=1.2 * breath)
    left, right = (arm | solve_leg(pelvis(side), STANDING_FOOT) for side in (1, -1))
    return assemble(pelvis(1), chest, turn(1 - 0.5 * breath, yaw=1.5 * shift), left, right)


def arm_turns(
    chest: Quaternion,
    swing: float,
    elbow: float,
    wrist: float,
    shrug: float = 0.0,
    spread: float = 0.0,
    twist: float = -8.0,
) -> Turns:
    # Turned in a little, so that the hand comes toward the midline as the elbow bends.
    upper_arm = chest @ turn(-swing) @ turn(roll=-spread) @ turn(yaw=twist)
    return {
        "shoulder": chest @ turn(roll=-shrug, yaw=-0.12 * swing),
        "upper_arm": upper_arm,
        "forearm": upper_arm @ turn(-elbow),
        "hand": upper_arm @ turn(-elbow - wrist),
    }


def assemble(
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
