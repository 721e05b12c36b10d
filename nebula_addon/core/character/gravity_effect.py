"""Suit a gait to its gravity by dynamic similarity: at equal Froude number, only time differs."""

from dataclasses import replace

import numpy as np

from ..math.arrays import Floats
from .clips.clip import Gait

CLIP_GRAVITY = 9.81  # that clips are taken to be made in
# A gait is suited to no gravity outside these, or it would freeze or blur.
WEAKEST, STRONGEST = 0.1, 100.0
_WALKING_FROUDE, _RUNNING_FROUDE = 0.25, 0.5
_LONGEST_LEG = 2.0  # metres
# Of the clip's pace. A scene's units may be far from metres, and a clip far from life.
_EARLIEST_CHANGE, _LATEST_CHANGE = 1.72, 3.0


def tempo_under(gravity: Floats, effect: float) -> Floats:
    """How many times as fast as it was made a clip plays."""
    return (np.clip(np.abs(gravity), WEAKEST, STRONGEST) / CLIP_GRAVITY) ** (effect / 2)


def suited(gait: Gait, tempo: float) -> Gait:
    """The gait of a character that sets off at this tempo."""
    rig = gait.rig
    legs = tuple(replace(leg, quickest=leg.quickest * max(tempo, 1)) for leg in rig.legs)
    rig = replace(rig, legs=legs, response_frames=rig.response_frames / tempo)
    return replace(gait, rig=rig, tempo=tempo, slowest_tempo=tempo)


def loping_speed(gait: Gait, clip_gravity: float) -> float:
    """The speed at which a walk gives way to a lope, in the clips' gravity.

    Both are in the character's units and in frames.
    """
    speed, pace = np.sqrt(_RUNNING_FROUDE * clip_gravity * gait.rig.leg_length), gait.walk.pace
    return float(np.clip(speed, _EARLIEST_CHANGE * pace, _LATEST_CHANGE * pace))


def units_to_a_metre(gait: Gait, size: float, fps: float) -> float:
    """One, unless the legs are many units long and their walk is far too quick for that in metres.

    Such a character was not made in metres, and the slightest turn would lay it on its side.
    """
    leg, pace = gait.rig.leg_length * size, gait.walk.pace * size * fps
    return max(min(pace**2 / (CLIP_GRAVITY * leg) / _WALKING_FROUDE, leg / _LONGEST_LEG), 1.0)
