"""Unit quaternions, wxyz."""

import numpy as np

from .arrays import (
    CROSS,
    Floats,
    Matrices,
    Quaternions,
    Vectors,
    angle_about,
    bilinear,
    cross,
    dot,
    length,
    perpendicular,
    tangent_part,
    unit,
    unit_or,
)

IDENTITY: Quaternions = np.array([1.0, 0.0, 0.0, 0.0])

# Nearer than this to opposite (in radians), rounding would choose the way round.
OPPOSITE = 1e-3


def _product_table() -> Floats:
    table = np.zeros((4, 4, 4))
    table[:, 0, :] = table[:, :, 0] = np.eye(4)
    table[0, 1:, 1:], table[1:, 1:, 1:] = -np.eye(3), CROSS
    return table


def _turn_table() -> Floats:
    """What a turn adds to each axis v: 2 w (q x v) + 2 q x (q x v). By axis, then component."""
    table = np.zeros((3, 3, 4, 4))
    table[:, :, 0, 1:] = 2 * CROSS.transpose(2, 0, 1)
    table[:, :, 1:, 1:] = 2 * np.einsum("kim,mjv->vkij", CROSS, CROSS)
    return table


_PRODUCT, _TURN = _product_table(), _turn_table()
_CONJUGATE = np.array([1.0, -1.0, -1.0, -1.0])
# From a matrix to four times each product of its quaternion's components, less the identity.
_SQUARES = np.reshape(
    (_TURN + _TURN.swapaxes(2, 3)) / 2 + np.eye(3)[..., None, None] * np.eye(4), (9, 16)
).T


def from_axis_angle(axis: Vectors, angle: Floats) -> Quaternions:
    vector = axis * np.sin(angle / 2)[..., None]
    rotation = np.empty((*vector.shape[:-1], 4), order="F")
    rotation[..., 0], rotation[..., 1:] = np.cos(angle / 2), vector
    return rotation


def from_vector(turn: Vectors) -> Quaternions:
    """From an axis whose length is the angle."""
    return from_axis_angle(unit(turn), length(turn))


def to_vector(rotation: Quaternions) -> Vectors:
    """The short way round, as an axis whose length is the angle."""
    rotation = nearest_sign(rotation, IDENTITY)
    angle = 2 * np.arctan2(length(rotation[..., 1:]), rotation[..., 0])
    return unit(rotation[..., 1:]) * angle[..., None]


def multiply(a: Quaternions, b: Quaternions) -> Quaternions:
    """`b`, then `a`."""
    return bilinear(_PRODUCT, a, b)


def inverse(rotation: Quaternions) -> Quaternions:
    return rotation * _CONJUGATE


def rotate(rotation: Quaternions, vector: Vectors) -> Vectors:
    if vector.ndim == 1:
        table = (vector @ _TURN.reshape(3, -1)).reshape(3, 4, 4)
        return bilinear(table, rotation, rotation) + vector
    return np.einsum("...ij,...j->...i", to_matrix(rotation), vector)


def arc(start: Vectors, end: Vectors, spare_axis: Vectors | None = None) -> tuple[Vectors, Floats]:
    """Axis and angle of the shortest turn between unit vectors.

    Between opposite ones, the axis is the nearest to `spare_axis` that still arrives exactly.
    """
    normal = cross(start, end)
    sine, cosine = length(normal), dot(start, end)
    axis, angle = unit(normal), np.arctan2(sine, cosine)
    opposite = (sine < OPPOSITE) & (cosine < 0)
    if opposite.any():
        chord = unit(start - end)
        spare = perpendicular(chord)
        if spare_axis is not None:
            spare = unit_or(tangent_part(spare_axis, chord), spare)
        axis = np.where(opposite[..., None], spare, axis)
        angle = np.where(opposite, angle_about(start, end, spare) % (2 * np.pi), angle)
    return axis, angle


def between(start: Vectors, end: Vectors, spare_axis: Vectors | None = None) -> Quaternions:
    return from_axis_angle(*arc(start, end, spare_axis))


def nearest_sign(rotation: Quaternions, reference: Quaternions) -> Quaternions:
    return np.where((dot(rotation, reference) < 0)[..., None], -rotation, rotation)


def continuous(sequence: Floats) -> Floats:
    """Flip signs along the first axis so that no entry opposes the one before."""
    opposes = dot(sequence[1:], sequence[:-1]) < 0
    signs = np.ones((*sequence.shape[:-1], 1), order="F")
    if opposes.any():
        signs[1:][np.logical_xor.accumulate(opposes)] = -1
    return sequence * signs


def to_matrix(rotation: Quaternions) -> Matrices:
    entries = bilinear(_TURN.reshape(9, 4, 4), rotation, rotation).T
    entries[::4] += 1
    return entries.reshape(3, 3, *entries.shape[1:]).T


def from_matrix(matrix: Matrices) -> Quaternions:
    squares = _SQUARES @ matrix.T.reshape(9, -1)
    squares[::5] += 1
    # Each row is the quaternion times one of its components: take the best conditioned.
    count = squares.shape[1]
    best = squares[::5].argmax(axis=0) * count + np.arange(count)
    rows = squares.reshape(4, -1).take(best, axis=1)
    return unit(rows.reshape(4, *matrix.shape[-3::-1]).T)
