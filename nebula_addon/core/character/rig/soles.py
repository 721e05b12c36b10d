"""Choose the few points of a foot that can be its lowest, on level or sloping ground."""

from typing import NamedTuple

import numpy as np

from ...math.arrays import Floats, Indices, Vectors, length
from ...math.local_frame import UP
from .figure import Figure

SOLE_POINTS = 16
_TILTS = np.array([[0, 0, 1], [0.3, 0, 1], [-0.3, 0, 1], [0, -0.3, 1], [0, 0.3, 1], [0, 0.8, 1]])


class Sole(NamedTuple):
    rows: Indices  # of a figure's points
    padding: Floats  # how far above the ground each one is when it touches

    def of(self, figure: Figure) -> Vectors:
        return figure.cloud(self.rows) - self.padding[:, None] * UP


def choose_sole(figure: Figure, rows: Indices) -> Sole:
    whole = Sole(rows, np.zeros(len(rows))) if figure.has_skin else _of_joints(figure, rows)
    cloud = whole.of(figure)
    extremes = np.unique(np.argmin(cloud @ _TILTS.T, axis=1))
    flat = cloud[np.argmin(cloud[..., 2].mean(axis=1))]
    underside = np.flatnonzero(flat[:, 2] < flat[:, 2].min() + 0.01 * figure.height)
    chosen = _spread(flat, [int(np.argmin(flat[:, 2]))], extremes, SOLE_POINTS - 3)
    chosen = _spread(flat, chosen, np.union1d(underside, extremes), SOLE_POINTS)
    return Sole(whole.rows[chosen], whole.padding[chosen])


def _of_joints(figure: Figure, rows: Indices) -> Sole:
    """Joints have no sole, so each is taken to touch at its usual planted height."""
    if len(set(figure.owners[rows])) > 1:
        # With an ankle and a toe to stand on, a bone's tail is a needless guess.
        rows = rows[np.unique(figure.owners[rows], return_index=True)[1]]
    planted = np.percentile(figure.levels[:, rows], 10, axis=0)
    low = planted < planted.min() + 0.15 * figure.height
    rows, planted = rows[low], planted[low]
    # If they stand just above zero, that is the floor that they were animated on.
    floor = 0.0 if 0 < planted.min() < 0.1 * figure.height else planted.min()
    return Sole(rows, planted - floor)


def _spread(points: Vectors, chosen: list[int], pool: Indices, count: int) -> list[int]:
    while len(chosen) < count:
        distance = length(points[pool, None] - points[chosen]).min(axis=1)
        # A sole is often symmetric, and rounding must not choose between its sides.
        furthest = pool[distance > (1 - 1e-4) * distance.max()]
        chosen = [*chosen, int(furthest[-1] if len(furthest) else pool[0])]
    return chosen
