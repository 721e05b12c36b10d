"""Ground and props in closed form, for tests of the core that need no Blender."""

from dataclasses import dataclass

import numpy as np
from numpy.linalg import norm


@dataclass(frozen=True)
class Ball:
    """Serves as a planet's surface, or as a prop."""

    radius: float
    center: tuple = (0, 0, 0)
    may_deform = False

    def cast(self, origins, directions, reach):
        offset = origins - self.center
        along = np.sum(offset * directions, axis=-1)
        square = along**2 - np.sum(offset**2, axis=-1) + self.radius**2
        half = np.sqrt(np.maximum(square, 0))
        hit = np.where(-along - half >= 0, -along - half, -along + half)
        return np.where((square >= 0) & (hit >= 0) & (hit <= reach), hit, np.inf)

    def distance(self, points, reach):
        gap = np.maximum(norm(points - self.center, axis=-1) - self.radius, 0)
        return np.where(gap <= reach, gap, np.inf)

    def displacement(self, points, steps):
        return None
