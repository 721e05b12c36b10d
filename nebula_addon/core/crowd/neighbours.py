"""Which points are near each other, at a cost that grows with their number and not its square."""

from itertools import product
from typing import NamedTuple

import numpy as np

from ..math.arrays import Flags, Floats, Indices, Vectors, length

_AROUND = np.array(list(product((-1, 0, 1), repeat=3)))
_CELLS = 2**20  # along each axis, before the grid wraps round


class Pairs(NamedTuple):
    """Pairs of near points, ordered by `own` and then from near to far."""

    own: Indices
    other: Indices
    distance: Floats

    def where(self, chosen: Indices | Flags) -> "Pairs":
        return Pairs(self.own[chosen], self.other[chosen], self.distance[chosen])

    def nearest(self, count: int) -> "Pairs":
        """Keep at most so many of the nearest pairs for each point."""
        return self.where(np.arange(len(self.own)) - np.searchsorted(self.own, self.own) < count)


def pairs_within(points: Vectors, others: Vectors, reach: float) -> Pairs:
    keys = _keys(_cells(others, reach))
    order = np.argsort(keys, kind="stable")
    wanted = _keys(_cells(points, reach)[:, None] + _AROUND).ravel()
    first = np.searchsorted(keys[order], wanted)
    counts = np.searchsorted(keys[order], wanted, side="right") - first
    own = np.repeat(np.arange(len(wanted)) // len(_AROUND), counts)
    other = order[np.arange(len(own)) + np.repeat(first - np.cumsum(counts) + counts, counts)]
    pairs = Pairs(own, other, length(others[other] - points[own]))
    pairs = pairs.where(pairs.distance < reach)
    return pairs.where(np.lexsort((pairs.distance, pairs.own)))


def one_per_cell(points: Vectors, spacing: float) -> Vectors:
    """Keep one point from each cell of a grid."""
    return points[np.unique(_keys(_cells(points, spacing)), return_index=True)[1]]


def _cells(points: Vectors, size: float) -> Indices:
    return np.floor(points / size).astype(np.intp)


def _keys(cells: Indices) -> Indices:
    return (cells % _CELLS) @ np.array([_CELLS**2, _CELLS, 1])
