"""Unit quaternions, wxyz."""

import numpy as np

from .arrays import (
    Floats,
    Matrices,
    Quaternions,
    Vectors,
    angle_about,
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


def from_axis_angle(axis: Vectors, angle: Floats) -> Quaternions:
    vector = axis * np.sin(angle / 2)[..., None]
    rotation = np.empty((*vector.shape[:-1], 4))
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
    vector = a[..., :1] * b[..., 1:] + b[..., :1] * a[..., 1:] + cross(a[..., 1:], b[..., 1:])
    product = np.empty((*vector.shape[:-1], 4))
    product[..., 0], product[..., 1:] = a[..., 0] * b[..., 0] - dot(a[..., 1:], b[..., 1:]), vector
    return product


def inverse(rotation: Quaternions) -> Quaternions:
    return rotation * np.array([1.0, -1.0, -1.0, -1.0])


def rotate(rotation: Quaternions, vector: Vectors) -> Vectors:
    twice = 2 * cross(rotation[..., 1:], vector)
    return vector + rotation[..., :1] * twice + cross(rotation[..., 1:], twice)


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
    flips = np.cumsum(dot(sequence[1:], sequence[:-1]) < 0, axis=0) % 2
    return np.concatenate([sequence[:1], sequence[1:] * (1 - 2 * flips)[..., None]])


def to_matrix(rotation: Quaternions) -> Matrices:
    w, x, y, z = np.moveaxis(rotation, -1, 0)
    rows = [
        [1 - 2 * (y * y + z * z), 2 * (x * y - w * z), 2 * (x * z + w * y)],
        [2 * (x * y + w * z), 1 - 2 * (x * x + z * z), 2 * (y * z - w * x)],
        [2 * (x * z - w * y), 2 * (y * z + w * x), 1 - 2 * (x * x + y * y)],
    ]
    return np.moveaxis(np.array(rows), (0, 1), (-2, -1))


def from_matrix(matrix: Matrices) -> Quaternions:
    (xx, xy, xz), (yx, yy, yz), (zx, zy, zz) = np.moveaxis(matrix, (-2, -1), (0, 1))
    # Each row is the quaternion times one of its components: take the best conditioned.
    rows = [
        [1 + xx + yy + zz, zy - yz, xz - zx, yx - xy],
        [zy - yz, 1 + xx - yy - zz, xy + yx, xz + zx],
        [xz - zx, xy + yx, 1 - xx + yy - zz, yz + zy],
        [yx - xy, xz + zx, yz + zy, 1 - xx - yy + zz],
    ]
    options = np.moveaxis(np.array(rows), (0, 1), (-2, -1))
    best = np.argmax(np.einsum("...ii->...i", options), axis=-1)
    return unit(np.take_along_axis(options, best[..., None, None], axis=-2)[..., 0, :])
