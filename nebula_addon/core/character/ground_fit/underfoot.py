"""The ground under lanes of walkers, each of which measures it in its own units."""

from dataclasses import dataclass, replace

import numpy as np

from ...math.arrays import Floats, Indices, Matrices, Vectors, cross, unit
from ...math.local_frame import frame_from
from ...math.rigid import Rigid
from ...math.transforms import invert, rigid
from ...world.ground import Ground
from .batch import PoseBatch


@dataclass(frozen=True)
class BatchGround:
    """Arguments and results have a row for each of `units`."""

    ground: Ground  # in scene units
    units: Floats

    def at(self, rows: Indices) -> "BatchGround":
        return replace(self, units=self.units[rows])

    def up_at(self, points: Vectors) -> Vectors:
        return self.ground.up_at(points * self.units[:, None])

    def heights(self, cloud: Vectors, up: Vectors, reach: float) -> Floats:
        """As `Ground.height_over`, for (rows, points, 3) and one up for each row."""
        units = self.units[:, None]
        origins = np.add(cloud, (up * reach)[:, None], order="F")
        origins *= units[..., None]
        heights = self.ground.cast(origins, -up[:, None], 2 * reach * float(units.max()))
        heights = heights / units - reach
        heights[heights > reach] = np.inf
        return heights

    def deformation(
        self, places: list[Rigid], batch: PoseBatch, steps: Floats, size: float
    ) -> list[Rigid]:
        """The move that keeps each place on the ground; none if it keeps its shape."""
        if not self.ground.surface.may_deform:
            return []
        corners = size * np.array([[0, -1, 0], [0.87, 0.5, 0], [-0.87, 0.5, 0]])
        before = np.stack([place.moved_cloud(corners[None]) for place in places], axis=1)
        units = self.units.reshape(-1, 1, 1, 1)
        by_step = batch.apart(before * units)
        points = by_step.reshape(batch.length, -1, 3)
        if (shift := self.ground.surface.displacement(points, steps + self.ground.epoch)) is None:
            return []
        after = before + batch.together(shift.reshape(by_step.shape)) / units
        return list(map(Rigid.of, np.swapaxes(_tripod(after) @ invert(_tripod(before)), 0, 1)))


def _tripod(corners: Vectors) -> Matrices:
    front, left, right = np.moveaxis(corners, -2, 0)
    centre = corners.mean(axis=-2)
    frame = frame_from(unit(cross(left - front, right - front)), front - centre)
    return rigid(frame, centre)
