"""Where a foot is during a stride, and the leg that reaches it.

Everything is in armature space for a left leg; `poses` mirrors it for the right.
"""

from bisect import bisect_right
from itertools import pairwise
from math import acos, atan2, cos, degrees, radians, sin, sqrt
from typing import Any, NamedTuple

from mathutils import Euler, Matrix, Quaternion, Vector

from .gait import GaitStyle, Keys
from .skeleton import ANKLE, BALL, HEEL, HIP, KNEE, PELVIS, TOE_TIP

THIGH_LENGTH = (KNEE - HIP).length
SHIN_LENGTH = (ANKLE - KNEE).length
# Past this pitch the toes start to peel off the ground as well.
TOE_PEEL_PITCH = 32.0
TOE_RELAX_PHASE = 0.14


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


def turn(pitch: float = 0.0, roll: float = 0.0, yaw: float = 0.0) -> Quaternion:
    """Degrees about X (tips forward), then Y (tips left), then Z (turns left)."""
    return Euler((radians(pitch), radians(roll), radians(yaw))).to_quaternion()


def pelvis_at(gait: GaitStyle, phase: float) -> Pelvis:
    return Pelvis(
        Vector((gait.sway.at(phase), 0, gait.bob.at(2 * phase))),
        turn(gait.lean / 2, gait.pelvis_roll.at(phase), gait.pelvis_yaw.at(phase)),
    )


def foot_at(gait: GaitStyle, phase: float) -> FootTarget:
    return _planted_foot(gait, phase) if phase <= gait.stance else _swinging_foot(gait, phase)


def solve_leg(pelvis: Pelvis, foot: FootTarget) -> dict[str, Quaternion]:
    """How far each bone turns from rest, with the knee pointing over the toes."""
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
    pitch = _foot_pitch(gait, phase)
    if pitch < 0:
        toe_bend = 0.0
        from_heel = turn(pitch) @ (ANKLE - HEEL)
    else:
        toe_pitch = max(0.0, pitch - TOE_PEEL_PITCH) ** 2 / 40
        toe_bend = pitch - toe_pitch
        ball = TOE_TIP + turn(toe_pitch) @ (BALL - TOE_TIP)
        from_heel = ball + turn(pitch) @ (ANKLE - BALL) - HEEL
    footprint = Vector((gait.half_track, gait.stride * phase - gait.strike_ahead, 0))
    return FootTarget(footprint + turn(yaw=gait.toe_out) @ from_heel, gait.toe_out, pitch, toe_bend)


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
        _spline(((gait.stance, lift_off[i]), *keys, (1, strike[i])), leaving[i], meeting[i], phase)
        for i, keys in enumerate(((), gait.swing_angle, gait.swing_knee))
    )
    reach_squared = THIGH_LENGTH**2 + SHIN_LENGTH**2
    reach_squared += 2 * THIGH_LENGTH * SHIN_LENGTH * cos(radians(bend))
    span = turn(-angle) @ Vector((sideways, 0, -sqrt(reach_squared - sideways**2)))

    relaxing = ((gait.stance, 1), (gait.stance + TOE_RELAX_PHASE, 0), (1, 0))
    toe_bend = _planted_foot(gait, gait.stance).toe_bend * _spline(relaxing, 0, 0, phase)
    return FootTarget(
        pelvis_at(gait, phase).hip + span, gait.toe_out, _foot_pitch(gait, phase), toe_bend
    )


def _foot_pitch(gait: GaitStyle, phase: float) -> float:
    (_, at_strike), (flat_phase, _) = gait.stance_pitch[:2]
    slope = -at_strike / flat_phase
    return _spline((*gait.stance_pitch, *gait.swing_pitch, (1, at_strike)), slope, slope, phase)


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


def _spline(keys: Keys, first_slope: float, last_slope: float, phase: float) -> float:
    """A cubic through the keys that is level at each peak and stays flat between equal keys."""
    chords = [(b[1] - a[1]) / (b[0] - a[0]) for a, b in pairwise(keys)]
    inner = [2 * a * b / (a + b) if a * b > 0 else 0.0 for a, b in pairwise(chords)]
    slopes = [first_slope, *inner, last_slope]

    i = bisect_right(keys, phase, 1, len(keys) - 1, key=lambda key: key[0]) - 1
    (start, value), (end, _) = keys[i : i + 2]
    t = (phase - start) / (end - start)
    bulge = (1 - t) * (slopes[i] - chords[i]) - t * (slopes[i + 1] - chords[i])
    return value + (phase - start) * (chords[i] + (1 - t) * bulge)
