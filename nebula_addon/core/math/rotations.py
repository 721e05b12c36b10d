"""Unit quaternions, wxyz."""

import numpy as np

from .arrays import (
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

_CONJUGATE = np.array([1.0, -1.0, -1.0, -1.0])


def from_axis_angle(axis: Vectors, angle: Floats) -> Quaternions:
    vector = axis * np.sin(angle / 2)[..., None]
    rotation = np.empty((*vector.shape[:-1], 4), order="F")
    rotation[..., 0], rotation[..., 1:] = np.cos(angle / 2), vector
    return rotation


def from_vector(turn: Vectors) -> Quaternions:
    """Convert a rotation vector, an axis whose length is the angle, to a quaternion."""
    return from_axis_angle(unit(turn), length(turn))


def to_vector(rotation: Quaternions) -> Vectors:
    """Convert to a rotation vector, an axis whose length is the angle, the short way round."""
    rotation = nearest_sign(rotation, IDENTITY)
    angle = 2 * np.arctan2(length(rotation[..., 1:]), rotation[..., 0])
    return unit(rotation[..., 1:]) * angle[..., None]


@bilinear(4)
def multiply(a: Floats, b: Floats) -> list[Floats]:
    """Compose the rotation that applies `b` and then `a`."""
    (w, x, y, z), (p, q, r, s) = a, b
    return [
        w * p - x * q - y * r - z * s,
        w * q + x * p + y * s - z * r,
        w * r - x * s + y * p + z * q,
        w * s + x * r - y * q + z * p,
    ]


def inverse(rotation: Quaternions) -> Quaternions:
    return rotation * _CONJUGATE


def rotate(rotation: Quaternions, vector: Vectors) -> Vectors:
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
    entries = _change_of_axes(rotation, rotation).T
    entries[::4] += 1
    return entries.reshape(3, 3, *entries.shape[1:]).T


@bilinear(4)
def _change_of_axes(rotation: Floats, again: Floats) -> list[Floats]:
    """What a rotation adds to the X, the Y and the Z axis."""
    (w, x, y, z), (i, j, k) = rotation, 2 * again[1:]
    wx, wy, wz, xx, xy, xz = w * i, w * j, w * k, x * i, x * j, x * k
    yy, yz, zz = y * j, y * k, z * k
    return [-yy - zz, xy + wz, xz - wy, xy - wz, -xx - zz, yz + wx, xz + wy, yz - wx, -xx - yy]


def from_matrix(matrix: Matrices) -> Quaternions:
    (xx, yx, zx), (xy, yy, zy), (xz, yz, zz) = matrix.T.reshape(3, 3, -1)
    wx, wy, wz, xy, xz, yz = zy - yz, xz - zx, yx - xy, xy + yx, xz + zx, yz + zy
    more, less, both, apart = 1 + zz, 1 - zz, xx + yy, xx - yy
    squares = np.array(
        [
            [more + both, wx, wy, wz],
            [wx, less + apart, xy, xz],
            [wy, xy, less - apart, yz],
            [wz, xz, yz, more - both],
        ]
    ).reshape(16, -1)
    # Each row is the quaternion times one of its components: take the best conditioned.
    count = squares.shape[1]
    best = squares[::5].argmax(axis=0) * count + np.arange(count)
    rows = squares.reshape(4, -1).take(best, axis=1)
    return unit(rows.reshape(4, *matrix.shape[-3::-1]).T)
