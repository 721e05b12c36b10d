"""Several characters as one array, and the ground under them.

Most of the fit works a row at a time, and does not care whose row it is. What does look along
time goes through `PoseBatch`, so that no character feels the one that lies before it.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ...math.arrays import Floats, Indices, Matrices, Vectors, cross, unit
from ...math.local_frame import frame_from
from ...math.rigid import Rigid
from ...math.transforms import invert, rigid
from ...path.trajectory import Trajectory
from ...world.ground import Ground
from ...world.pieces import assembly_of, during
from .riding import carried, standing_up

_TRIPOD = 0.15 * np.array([[0, -1, 0], [0.87, 0.5, 0], [-0.87, 0.5, 0]])  # in leg lengths


@dataclass(frozen=True)
class PoseBatch:
    """The layout of rows: all the steps of one character, and then those of the next."""

    count: int
    steps: range  # frames from time zero
    shown: range  # the steps that need a pose; the others only have their say
    fps: float

    @cached_property
    def character_of_row(self) -> Indices:
        return np.arange(self.count).repeat(len(self.steps))

    def window(self, values: Floats) -> Floats:
        """A copy of the rows that are shown."""
        part = self.apart(values)[self.shown.start - self.steps.start :][: len(self.shown)]
        return self.together(part.copy(order="F"))

    def apart(self, values: NDArray[Any]) -> NDArray[Any]:
        """Rows reshaped to (steps, characters, ...)."""
        return values.reshape(len(values) // self.count, self.count, *values.shape[1:], order="F")

    def together(self, values: Floats) -> Floats:
        return values.reshape(len(values) * self.count, *values.shape[2:], order="F")

    def along(self, smooth: Callable[[Floats, float], Floats], values: Floats, by: float) -> Floats:
        """Apply one of the filters of `signals` to each character by itself."""
        return self.together(smooth(self.apart(values), by))


@dataclass(frozen=True)
class BatchGround:
    """The ground of each row, in the frame of its own planet and in its character's units."""

    grounds: Sequence[Ground]  # in scene units
    of_row: Indices  # into `grounds`
    units: Floats
    steps: Floats | None = None  # from time zero, for ground whose pieces move

    def at(self, rows: Indices) -> "BatchGround":
        steps = None if self.steps is None else self.steps[rows]
        return replace(self, of_row=self.of_row[rows], units=self.units[rows], steps=steps)

    def heights(self, cloud: Vectors, up: Vectors, reach: float) -> Floats:
        """`Ground.height_over`, for (rows, points, 3) and one up for each row."""
        units, heights = self.units[:, None], np.empty(cloud.shape[:2], order="F")
        origins, longest = np.add(cloud, (up * reach)[:, None], order="F"), 2 * reach * units.max()
        origins *= units[..., None]
        for ground, rows in self._parts():
            now = ground if self.steps is None else during(ground, self.steps[rows])
            heights[rows] = now.cast(origins[rows], -up[rows, None], float(longest))
        heights = heights / units - reach
        heights[heights > reach] = np.inf
        return heights

    def deformed(
        self, trajectory: Trajectory, places: list[Rigid], batch: PoseBatch, leg_length: float
    ) -> tuple[Trajectory, list[Rigid]] | None:
        """The trajectory on the ground as it has deformed since time zero, and each place's move.

        None if the ground keeps its shape.
        """
        if not any(ground.surface.may_deform for ground in self.grounds):
            return None
        places, units = [trajectory.floor(), *places], self.units.reshape(-1, 1, 1, 1)
        before = np.stack([p.moved_cloud(leg_length * _TRIPOD[None]) for p in places], axis=1)
        points, steps = batch.apart(before * units), np.array(batch.steps, float)
        shifts = np.zeros(points.shape)
        for index, ground in enumerate(self.grounds):
            on = batch.apart((self.of_row == index) & ~trajectory.airborne).any(axis=1)
            if whole := assembly_of(ground):
                for who, size in enumerate(batch.apart(self.units)[0] if on.any() else ()):
                    own = points[on, who], steps[on], leg_length * size, batch.fps
                    shifts[on, who] = carried(whole, *own)
                continue
            near = points[on].reshape(-1, points[0].size // 3, 3)
            if (shift := ground.surface.displacement(near, steps[on])) is not None:
                shifts[on] = shift.reshape(-1, *points.shape[1:])
        if not shifts.any():
            return None
        after = before + batch.together(shifts) / units * ~trajectory.airborne[:, None, None, None]
        of_floor, *moves = map(Rigid.of, (_tripod(after) @ invert(_tripod(before))).swapaxes(0, 1))
        floor, up = of_floor @ places[0], np.empty_like(trajectory.up)
        for ground, rows in self._parts():
            up[rows] = ground.up_at(floor.location[rows] * self.units[rows, None])
        if any(map(assembly_of, self.grounds)):
            own_up, heading = of_floor.turned(trajectory.up), of_floor.turned(trajectory.heading)
            trajectory, up = (
                trajectory._replace(up=own_up, heading=heading),
                standing_up(own_up, up),
            )
        return trajectory.moved_to(floor, up), moves

    def _parts(self) -> list[tuple[Ground, Any]]:
        """Each ground that has any rows, with an index for them."""
        if len(self.grounds) == 1:
            return [(self.grounds[0], slice(None))]
        return [(self.grounds[index], self.of_row == index) for index in np.unique(self.of_row)]


def _tripod(corners: Vectors) -> Matrices:
    front, left, right = np.moveaxis(corners, -2, 0)
    centre = corners.mean(axis=-2)
    frame = frame_from(unit(cross(left - front, right - front)), front - centre)
    return rigid(frame, centre)
