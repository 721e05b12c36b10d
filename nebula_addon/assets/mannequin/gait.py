"""Walking and running as numbers. Angles are in degrees.

A phase runs from 0 to 1 over a stride, from one heel strike to the next of the same foot.
"""

from dataclasses import dataclass
from math import cos, tau
from typing import NamedTuple

Keys = tuple[tuple[float, float], ...]
"""(phase, value) pairs."""


class Wave(NamedTuple):
    mean: float
    amplitude: float
    peak: float

    def at(self, phase: float) -> float:
        return self.mean + self.amplitude * cos(tau * (phase - self.peak))


@dataclass(frozen=True)
class GaitStyle:
    seconds: float
    """Of one stride."""
    speed: float
    stance: float
    """The share of the stride that a foot spends on the ground."""
    strike_ahead: float
    """How far in front of the pelvis the heel lands."""
    half_track: float
    toe_out: float
    stance_pitch: Keys
    """Of the foot; positive with the heel higher than the toes."""
    swing_pitch: Keys
    swing_knee: Keys
    swing_angle: Keys
    """Of the line from hip to ankle, forward of straight down."""
    bob: Wave
    """Of the pelvis from its rest height, over one step rather than a stride."""
    sway: Wave
    pelvis_roll: Wave
    pelvis_yaw: Wave
    chest_yaw: Wave
    lean: float
    arm_swing: Wave
    elbow: Wave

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
    bob=Wave(-0.0237, 0.0158, 0.552),
    sway=Wave(0, 0.02, 0.3),
    pelvis_roll=Wave(0, -3, 0.17),
    pelvis_yaw=Wave(0, -5, 0.0),
    chest_yaw=Wave(0, 4.5, 0.02),
    lean=3,
    arm_swing=Wave(-6, 17, 0.51),
    elbow=Wave(21, 11, 0.58),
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
    bob=Wave(-0.046, 0.027, 0.81),
    sway=Wave(0, 0.01, 0.18),
    pelvis_roll=Wave(0, -3.5, 0.14),
    pelvis_yaw=Wave(0, -6, 0.9),
    chest_yaw=Wave(0, 10, 0.9),
    lean=9,
    arm_swing=Wave(-12, 28, 0.4),
    elbow=Wave(94, 14, 0.45),
)
