"""Rotations to and from Blender's channels, in any rotation mode."""

from collections.abc import Callable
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
    """Convert (frames, ..., 4) rotations to channels that interpolate the short way."""
    if mode == "QUATERNION":
        return _steady(sequence)
    if mode == "AXIS_ANGLE":
        return _one_by_one(_to_axis_angle, _steady(sequence))
    return _to_euler(sequence, mode)


def _steady(sequence: Quaternions) -> Quaternions:
    return rotations.continuous(sequence) * np.where(sequence[:1, ..., :1] < 0, -1.0, 1.0)


def _one_by_one(convert: Callable[[Quaternions], Floats], sequences: Quaternions) -> Floats:
    if sequences.ndim == 2:
        return convert(sequences)
    return np.stack([_one_by_one(convert, each) for each in sequences.swapaxes(0, 1)], axis=1)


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
    is_single = sequence.ndim == 2
    sequence = _steady(sequence) if is_single else sequence
    w, x, y, z = sequence[..., 0], *(sequence[..., 1 + axis] for axis in order)
    z = parity * z
    # The outer angles' half sum and half difference stay exact right up to gimbal lock,
    # where one of them means nothing and is held.
    half_sum, sum_weight = _polar(w - y, x + z)
    half_difference, difference_weight = _polar(w + y, x - z)
    if min(sum_weight.min(), difference_weight.min()) <= _NO_DIRECTION:
        if not is_single:
            return _one_by_one(lambda each: _to_euler(each, mode), sequence)
        half_sum = hold(half_sum, sum_weight > _NO_DIRECTION, np.zeros(1))
        half_difference = hold(half_difference, difference_weight > _NO_DIRECTION, np.zeros(1))
    angles = np.empty((*w.shape, 3), order="F")
    angles[..., order[0]] = half_sum + half_difference
    angles[..., order[1]] = 2 * np.arctan2(difference_weight, sum_weight) - np.pi / 2
    angles[..., order[2]] = parity * (half_sum - half_difference)
    return _unwound(angles, middle=order[1])


def _polar(x: Floats, y: Floats) -> tuple[Floats, Floats]:
    return np.arctan2(y, x), np.sqrt(x * x + y * y)


def _unwound(angles: Floats, middle: int) -> Floats:
    """Keep Euler angles continuous, by the nearest of their twin set and whole turns."""
    steps = np.abs(angles[1:] - angles[:-1])
    # The twin is half a turn away on two axes, so it can be nearer only after a long step.
    if (is_far := steps[..., 0] + steps[..., 1] + steps[..., 2] > np.pi).any():
        mirror = np.where(np.arange(3) == middle, -1.0, 1.0)
        before, after = angles[:-1][is_far], angles[1:][is_far]
        is_nearer = _size(after * mirror + np.pi - before) < _size(after - before)
        if is_nearer.any():
            crosses_over = np.zeros(angles.shape[:-1], bool, order="F")
            crosses_over[1:][is_far] = is_nearer
            use_twin = np.logical_xor.accumulate(crosses_over)
            angles[use_twin] = angles[use_twin] * mirror + np.pi
        turns = np.rint((angles[1:] - angles[:-1]) / TURN)
        angles[1:] -= TURN * turns.cumsum(axis=0, out=turns)
    angles -= TURN * np.rint(angles[0] / TURN)
    return angles


def _size(steps: Floats) -> Floats:
    return np.abs(steps - TURN * np.rint(steps / TURN)).sum(axis=-1)
