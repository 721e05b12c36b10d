"""A body's points in each of many poses. All of them are seldom needed, and are large."""

from dataclasses import dataclass
from functools import cached_property
from typing import Protocol

import numpy as np

from ...math.arrays import Floats, Indices, Matrices, Vectors
from ...math.transforms import moved, product

Rows = Indices | slice
ALL = slice(None)


class Cloud(Protocol):
    def points(self, rows: Rows = ALL) -> Vectors:
        """These points, shaped (poses, points, 3)."""

    def middle(self, rows: Rows = ALL) -> Vectors:
        """Their mean in each pose."""

    def along(self, direction: Vectors) -> Floats:
        """How far each point is in this direction, shaped (poses, points)."""

    def at(self, poses: Indices) -> "Cloud": ...

    def moved_by(self, matrices: Matrices) -> "Cloud":
        """The cloud with each pose moved by its own matrix."""


class StoredCloud:
    """Points as Blender gave them."""

    def __init__(self, points: Vectors) -> None:
        self._points = np.asfortranarray(points)

    def points(self, rows: Rows = ALL) -> Vectors:
        return np.asfortranarray(self._points.T[:, rows].T)

    def middle(self, rows: Rows = ALL) -> Vectors:
        return self._points.T[:, rows].mean(axis=1).T

    def along(self, direction: Vectors) -> Floats:
        return np.tensordot(direction, self._points.T, 1).T

    def at(self, poses: Indices) -> "StoredCloud":
        return StoredCloud(self._points[poses])

    def moved_by(self, matrices: Matrices) -> "StoredCloud":
        return StoredCloud(moved(matrices[:, None], self._points))


@dataclass(frozen=True)
class SkinnedCloud:
    """Points that are skinned only when they are asked for."""

    shares: Floats  # (points, 4 for each node): the point in that node's space, times its weight
    poses: Matrices  # (poses, nodes, 4, 4)

    def points(self, rows: Rows = ALL) -> Vectors:
        shares = self.shares[rows]
        if isinstance(rows, slice):
            return (shares @ self._columns).T
        # Few nodes carry any one part of a body.
        used = np.flatnonzero(shares.any(axis=0))
        return (shares.take(used, axis=1) @ self._columns.take(used, axis=1)).T

    def middle(self, rows: Rows = ALL) -> Vectors:
        return (self.shares[rows].mean(axis=0) @ self._columns).T

    def along(self, direction: Vectors) -> Floats:
        return (self.shares @ np.tensordot(direction, self._columns, 1)).T

    def at(self, poses: Indices) -> "SkinnedCloud":
        return SkinnedCloud(self.shares, self.poses[poses])

    def moved_by(self, matrices: Matrices) -> "SkinnedCloud":
        return SkinnedCloud(self.shares, product(matrices[:, None], self.poses))

    @cached_property
    def _columns(self) -> Floats:
        """The columns of all the nodes' matrices, shaped (3, 4 for each node, poses)."""
        columns = self.poses[:, :, :3].transpose(2, 1, 3, 0)
        return np.ascontiguousarray(columns).reshape(3, self.shares.shape[1], len(self.poses))
