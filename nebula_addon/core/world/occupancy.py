"""Tell, for many rays at once, which cannot meet some scattered triangles."""

from dataclasses import dataclass
from itertools import product

import numpy as np

from ..math.arrays import Flags, Indices, Vectors

_CELLS = 48  # along each axis
_CORNERS = np.array(list(product((0, 1), repeat=3)))
_SIGNS = (-1) ** _CORNERS.sum(axis=1)


@dataclass(frozen=True)
class Occupancy:
    """A grid over the triangles, as a summed-volume table of the cells that any may touch."""

    low: Vectors
    high: Vectors
    sums: Indices

    @classmethod
    def of(cls, corners: Vectors) -> "Occupancy":
        """`corners` is (triangles, 3, 3)."""
        pad = 1e-5 * np.abs(corners).max() + 1e-9
        lows, highs = corners.min(axis=1) - pad, corners.max(axis=1) + pad
        grid = cls(lows.min(axis=0), highs.max(axis=0), np.zeros((_CELLS + 1,) * 3, np.intp))
        edges = np.zeros(grid.sums.shape, np.intp)
        np.add.at(edges.reshape(-1), grid._corners(lows, highs), _SIGNS[:, None])
        is_touched = _summed(edges)[:-1, :-1, :-1] > 0
        grid.sums[1:, 1:, 1:] = _summed(is_touched.astype(np.intp))
        return grid

    def may_meet(self, starts: Vectors, ends: Vectors) -> Flags:
        lows, highs = np.minimum(starts, ends), np.maximum(starts, ends)
        near: Flags = np.logical_and.reduce((lows <= self.high) & (highs >= self.low), axis=1)
        if near.any():
            near[near] = _SIGNS @ self.sums.take(self._corners(lows[near], highs[near])) != 0
        return near

    def _corners(self, lows: Vectors, highs: Vectors) -> Indices:
        """Where the eight corners of the cells round each box are in the table."""
        cells = (np.array([lows, highs]) - self.low) * (_CELLS / (self.high - self.low))
        ends = np.clip(cells, 0, _CELLS - 1).astype(np.intp)
        ends[1] += 1
        x, y, z = (ends[_CORNERS[:, axis], :, axis] for axis in range(3))
        places: Indices = (x * (_CELLS + 1) + y) * (_CELLS + 1) + z
        return places


def _summed(grid: Indices) -> Indices:
    return grid.cumsum(axis=0).cumsum(axis=1).cumsum(axis=2)
