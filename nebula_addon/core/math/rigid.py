"""Moves that keep lengths. Unlike matrices, they cost little to undo or to take apart."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from . import rotations
from .arrays import Floats, Matrices, Quaternions, Vectors, mix, unit
from .transforms import decompose, rigid


class Rigid(NamedTuple):
    """A rotation and a location for each step. `a @ b` is `b` and then `a`, as with matrices."""

    rotation: Quaternions
    location: Vectors

    @classmethod
    def of(cls, matrix: Matrices) -> "Rigid":
        location, rotation, _ = decompose(matrix)
        return cls(rotation, location)

    @classmethod
    def about(cls, turn: Quaternions, pivot: Vectors, new_pivot: Vectors) -> "Rigid":
        return cls(turn, new_pivot - rotations.rotate(turn, pivot))

    def __matmul__(self, other: "Rigid") -> "Rigid":
        return Rigid(rotations.multiply(self.rotation, other.rotation), self.moved(other.location))

    def inverse(self) -> "Rigid":
        back = rotations.inverse(self.rotation)
        return Rigid(back, -rotations.rotate(back, self.location))

    def shifted(self, offset: Vectors) -> "Rigid":
        return Rigid(self.rotation, self.location + offset)

    def toward(self, other: "Rigid", share: Floats) -> "Rigid":
        turn = mix(self.rotation, rotations.nearest_sign(other.rotation, self.rotation), share)
        return Rigid(unit(turn), mix(self.location, other.location, share))

    def cut_to(self, window: Callable[[Floats], Floats]) -> "Rigid":
        return Rigid(*map(window, self))

    def turned(self, direction: Vectors) -> Vectors:
        return rotations.rotate(self.rotation, direction)

    def moved(self, point: Vectors) -> Vectors:
        return self.turned(point) + self.location

    def moved_cloud(self, points: Vectors) -> Vectors:
        """Move points that are shaped (steps, points, 3)."""
        turn = rotations.to_matrix(self.rotation)
        cloud = np.empty((len(turn), *points.shape[1:]), order="F")
        for axis in range(3):
            np.einsum("sj,spj->sp", turn[:, axis], points, out=cloud[..., axis])
        cloud += self.location[:, None]
        return cloud

    def matrices(self) -> Matrices:
        return rigid(self.rotation, self.location)
