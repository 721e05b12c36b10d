"""Rotations to and from Blender's channels, in any rotation mode."""

from functools import reduce

import numpy as np

from . import rotations
from .arrays import Floats, Quaternions, length, unit, unit_or
from .signals import hold

TURN = 2 * np.pi
_Y_AXIS = np.array([0.0, 1.0, 0.0])
_NO_DIRECTION = 1e-7


def rotation_path(mode: str) -> str:
    """The property that holds a rotation in this mode."""
    return f"rotation_{mode.lower()}" if mode in {"QUATERNION", "AXIS_ANGLE"} else "rotation_euler"


def from_channels(values: Floats, mode: str) -> Quaternions:
    if mode == "QUATERNION":
        return unit_or(values, rotations.IDENTITY)
    if mode == "AXIS_ANGLE":
        angle = np.where(length(values[..., 1:]) > 0, values[..., 0], 0.0)
        return rotations.from_axis_angle(unit(values[..., 1:]), angle)
    turns = [rotations.from_axis_angle(np.eye(3)[i], values[..., i]) for i in _order(mode)]
    return reduce(rotations.multiply, reversed(turns))


def to_channels(sequence: Quaternions, mode: str) -> Floats:
    """Channels for (frames, 4) rotations, which interpolate the short way between frames."""
    sequence = rotations.continuous(sequence)
    sequence = -sequence if sequence[0, 0] < 0 else sequence
    if mode == "QUATERNION":
        return sequence
    return _to_axis_angle(sequence) if mode == "AXIS_ANGLE" else _to_euler(sequence, mode)


def _order(mode: str) -> list[int]:
    return ["XYZ".index(letter) for letter in mode]


def _to_axis_angle(sequence: Quaternions) -> Floats:
    vector = sequence[:, 1:]
    axis = rotations.continuous(hold(unit(vector), length(vector) > _NO_DIRECTION, _Y_AXIS))
    angle = 2 * np.arctan2(np.sum(vector * axis, axis=1), sequence[:, 0])
    return np.column_stack([np.unwrap(angle), axis])


def _to_euler(sequence: Quaternions, mode: str) -> Floats:
    order = _order(mode)
    parity = 1 if (order[1] - order[0]) % 3 == 1 else -1
    w, (x, y, z) = sequence[:, 0], sequence[:, 1:][:, order].T
    z = parity * z
    # The outer angles' half sum and half difference stay exact right up to gimbal lock,
    # where one of them means nothing and is held.
    sum_weight, difference_weight = np.hypot(w - y, x + z), np.hypot(w + y, x - z)
    half_sum = hold(np.arctan2(x + z, w - y), sum_weight > _NO_DIRECTION, np.zeros(1))
    half_difference = hold(np.arctan2(x - z, w + y), difference_weight > _NO_DIRECTION, np.zeros(1))
    middle = 2 * np.arctan2(difference_weight, sum_weight) - np.pi / 2
    angles = np.column_stack(
        [half_sum + half_difference, middle, parity * (half_sum - half_difference)]
    )
    twin = angles * [1, -1, 1] + np.pi
    crosses_over = _distance(twin[1:], angles[:-1]) < _distance(angles[1:], angles[:-1])
    use_twin = np.cumsum(np.concatenate([[False], crosses_over])) % 2 == 1
    angles = np.unwrap(_wrap(np.where(use_twin[:, None], twin, angles)), axis=0)
    return angles[:, np.argsort(order)]


def _wrap(angles: Floats) -> Floats:
    return (angles + np.pi) % TURN - np.pi


def _distance(a: Floats, b: Floats) -> Floats:
    return np.abs(_wrap(a - b)).sum(axis=1)
