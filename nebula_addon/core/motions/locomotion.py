"""Locomotion channels: how an actor moves over its ground, for drivers and game engines."""

import numpy as np

from ..math import rotations
from ..math.arrays import (
    Flags,
    Floats,
    Quaternions,
    Vectors,
    angle_about,
    dot,
    length,
    tangent_part,
    unit,
)
from ..math.local_frame import UP, forward_of, frame_from
from ..world.surroundings import Surroundings

CHANNELS = ("ground_speed", "vertical_speed", "direction", "slope", "grounded")

_TOUCHING = 0.05  # of its size
_MOST_SOLES = 16
_PROBE = 0.25  # of its size, before it and behind
# Positions are float32: a step under this share of them is rounding, not travel.
_ROUNDING = 1e-6
_EXACT_ROUNDING = 1e-12


def touches_ground(around: Surroundings, frame: Quaternions, hull: Vectors, size: float) -> Flags:
    """Tell on which frames the hull, in character space, is on the ground."""
    heights = hull @ UP
    soles = hull[heights <= heights.min() + _TOUCHING * size]
    soles = soles[:: len(soles) // _MOST_SOLES + 1]
    points = around.path_world[:, None] + rotations.rotate(frame[:, None], soles)
    return around.heights(points, 2 * size).min(axis=1) < _TOUCHING * size


def locomotion(
    around: Surroundings, frame: Quaternions, grounded: Flags, size: float, is_exact: bool
) -> dict[str, Floats]:
    """Compute each of `CHANNELS`, one value a frame. An exact path was solved in float64."""
    up, velocity = around.up_world, around.velocity(around.path_world)
    forward, travel = forward_of(frame_from(up, forward_of(frame))), tangent_part(velocity, up)
    rounding = length(around.path_world) * (_EXACT_ROUNDING if is_exact else _ROUNDING)
    moves = length(travel) > around.fps * (rounding + _ROUNDING * size)
    way = np.where(moves[:, None], unit(travel), forward)
    direction = angle_about(forward, way, up)
    # Straight backward would flicker between the two ends of the range.
    direction[direction < 1e-3 - np.pi] = np.pi

    span = _PROBE * size
    probes = around.path_world[:, None] + way[:, None] * np.array([[-span], [span]])
    heights = around.heights(probes, 2 * size)
    behind, ahead = np.where(np.isfinite(heights).all(axis=1) & grounded, heights.T, 0.0)
    slope = np.arctan2(behind - ahead, 2 * span)
    values = length(travel) * moves, dot(velocity, up), direction, slope, grounded.astype(float)
    return dict(zip(CHANNELS, values, strict=True))
