"""Affine 4 by 4 matrices, and their location, rotation and scale."""

from typing import NamedTuple

import numpy as np

from . import rotations
from .arrays import TINY, Floats, Matrices, Quaternions, Vectors, cross, dot, length

_FEW_NUMBERS = 10_000


class Transforms(NamedTuple):
    location: Vectors
    rotation: Quaternions
    scale: Vectors

    def matrices(self) -> Matrices:
        return affine(rotations.to_matrix(self.rotation) * self.scale[..., None, :], self.location)


def affine(linear: Matrices, translation: Vectors) -> Matrices:
    shape = np.broadcast(linear[..., 0], translation).shape[:-1]
    matrix = np.zeros((*shape, 4, 4), order="F")
    matrix[..., :3, :3], matrix[..., :3, 3], matrix[..., 3, 3] = linear, translation, 1
    return matrix


def rigid(rotation: Quaternions, translation: Vectors) -> Matrices:
    return affine(rotations.to_matrix(rotation), translation)


def product(a: Matrices, b: Matrices) -> Matrices:
    """`a @ b`, in Fortran order."""
    result = np.empty(np.broadcast(a, b).shape, order="F")
    if result.size < _FEW_NUMBERS:
        return np.matmul(a, b, out=result)
    # numpy is several times quicker with one free index than with two.
    for column in range(b.shape[-1]):
        np.einsum("...ij,...j->...i", a, b[..., column], out=result[..., column])
    return result


def turn_about(turn: Quaternions, pivot: Vectors, new_pivot: Vectors) -> Matrices:
    return rigid(turn, new_pivot - rotations.rotate(turn, pivot))


def determinant(matrix: Matrices) -> Floats:
    return dot(cross(matrix[..., :3, 0], matrix[..., :3, 1]), matrix[..., :3, 2])


def axis_lengths(matrix: Matrices) -> Vectors:
    return length(matrix[..., :3, :3].swapaxes(-1, -2))


def size_and_shape(matrix: Matrices) -> tuple[float, Vectors]:
    """Split one matrix's scale into its mean and its proportions, negative for a mirror."""
    scale = axis_lengths(matrix) * (-1 if determinant(matrix) < 0 else 1)
    size = float(np.cbrt(abs(scale.prod())))
    return size, scale / (size or 1.0)


def decompose(matrix: Matrices) -> Transforms:
    """Split matrices as Blender does it: a mirror makes all three scales negative."""
    linear = matrix[..., :3, :3]
    handedness = np.where(determinant(linear) < 0, -1.0, 1.0)
    scale = axis_lengths(linear) * handedness[..., None]
    turn = linear / np.where(np.abs(scale) > TINY, scale, 1.0)[..., None, :]
    return Transforms(origin(matrix), rotations.from_matrix(turn), scale)


def without_scale(matrix: Matrices) -> Matrices:
    """Remove the scale. A mirror is taken to be along X, so that Z keeps its direction."""
    mirrored = determinant(matrix) < 0
    flip = np.where(mirrored[..., None, None], [-1.0, 1.0, 1.0, 1.0], 1.0)
    location, rotation, _ = decompose(matrix * flip)
    return rigid(rotation, location)


def invert(matrix: Matrices) -> Matrices:
    """The inverse, which stays finite for something that is scaled to nothing."""
    linear = matrix[..., :3, :3]
    inverse: Matrices = np.empty(linear.shape, order="F")
    for row in range(3):
        inverse[..., row, :] = cross(linear[..., row - 2], linear[..., row - 1])
    volume = dot(inverse[..., 0, :], linear[..., 0])
    inverse = inverse / volume[..., None, None] if volume.all() else np.linalg.pinv(linear)
    return inverse if matrix.shape[-1] == 3 else affine(inverse, -turned(inverse, origin(matrix)))


def origin(matrix: Matrices) -> Vectors:
    return matrix[..., :3, 3]


def turned(matrix: Matrices, direction: Vectors) -> Vectors:
    return np.einsum("...ij,...j->...i", matrix[..., :3, :3], direction)


def moved(matrix: Matrices, point: Vectors) -> Vectors:
    return turned(matrix, point) + origin(matrix)


def moved_cloud(matrix: Matrices, points: Vectors) -> Vectors:
    """Move many points (..., points, 3) by each matrix."""
    return points @ np.swapaxes(matrix[..., :3, :3], -1, -2) + origin(matrix)[..., None, :]
