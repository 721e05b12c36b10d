"""Walking and running as numbers. Angles are in degrees.

A phase runs from 0 to 1 over a stride, from one heel strike to the next of the same foot.
"""

from dataclasses import dataclass
from math import cos, tau
from typing import NamedTuple

FPS = 24

Keys = tuple[tuple[float, float], ...]
"""(phase, value) pairs."""


class Wave(NamedTuple):
    mean: float
    amplitude: float
    peak: float

    def at(self, phase: float) -> float:
        return self.mean + self.amplitude * cos(tau * (phase - self.peak))


@dataclass(frozen=True)
class Gait:
    frames: int
    speed: float
    stance: float
    """The share of the stride that a foot spends on the ground."""
    strike_ahead: float
    """How far in front of the pelvis the heel lands."""
    half_track: float
    toe_out: float
    foot_pitch: Keys
    """Over the whole stride; positive with the heel higher than the toes."""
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
        return self.speed * self.frames / FPS


WALK = Gait(
    frames=26,
    speed=1.25,
    stance=0.62,
    strike_ahead=0.26,
    half_track=0.075,
    toe_out=5,
    foot_pitch=(
        (0, -19),
        (0.11, 0),
        (0.31, 0),
        (0.42, 6),
        (0.5, 18),
        (0.62, 58),
        (0.67, 64),
        (0.8, 20),
        (0.9, -10),
        (0.97, -21),
        (1, -19),
    ),
    swing_knee=((0.72, 61), (0.85, 39), (0.96, 7)),
    swing_angle=((0.8, 1),),
    bob=Wave(-0.02, 0.016, 0.6),
    sway=Wave(0, 0.02, 0.3),
    pelvis_roll=Wave(0, -3, 0.17),
    pelvis_yaw=Wave(0, -5, 0.0),
    chest_yaw=Wave(0, 4.5, 0.02),
    lean=3,
    arm_swing=Wave(-4, 17, 0.51),
    elbow=Wave(21, 12, 0.58),
)

RUN = Gait(
    frames=18,
    speed=3.2,
    stance=0.34,
    strike_ahead=0.22,
    half_track=0.055,
    toe_out=4,
    foot_pitch=(
        (0, -10),
        (0.06, 0),
        (0.14, 0),
        (0.24, 16),
        (0.34, 56),
        (0.52, 100),
        (0.7, 55),
        (0.85, 2),
        (0.95, -13),
        (1, -10),
    ),
    swing_knee=((0.5, 70), (0.66, 98), (0.82, 60), (0.95, 18)),
    swing_angle=((0.45, -34), (0.7, -8), (0.9, 21)),
    bob=Wave(-0.035, 0.033, 0.82),
    sway=Wave(0, 0.01, 0.18),
    pelvis_roll=Wave(0, -3.5, 0.14),
    pelvis_yaw=Wave(0, -6, 0.9),
    chest_yaw=Wave(0, 10, 0.9),
    lean=9,
    arm_swing=Wave(-14, 30, 0.4),
    elbow=Wave(86, 14, 0.45),
)
