"""The ground as a walker meets it: in the planet's frame, and in the walker's own units."""

from dataclasses import dataclass
from itertools import product
from typing import Protocol

import numpy as np

from ..math.arrays import Floats, Matrices, Vectors, unit
from ..math.local_frame import FORWARD, frame_from
from ..math.rotations import rotate
from ..math.transforms import moved, turned
from .shapes import Shape, Sphere


class Surface(Protocol):
    """Terrain as it is at time zero, in the planet's frame and in scene units."""

    def cast(self, origins: Vectors, directions: Vectors, reach: float) -> Floats:
        """How far each of (rays, 3) goes before it hits; infinity if it does not."""

    @property
    def may_deform(self) -> bool: ...

    def displacement(self, points: Vectors, steps: Floats) -> Vectors | None:
        """How far the ground near (steps, points, 3) has deformed, so many frames from time zero.

        None for ground that keeps its shape.
        """


@dataclass(frozen=True)
class OffCenter:
    """A surface that is kept about a point far from the planet's centre, where float32 is fine."""

    surface: Surface
    site_planet: Vectors

    def cast(self, origins: Vectors, directions: Vectors, reach: float) -> Floats:
        origins = origins - self.site_planet
        hits = self.surface.cast(origins, directions, reach)
        # A ray from afar is rounded coarsely, so it is cast again from just short of its hit.
        if (far := np.isfinite(hits) & (hits > _LONG_RAY)).any():
            skipped = hits[far] * (1 - _LAST_STRETCH)
            nearer = origins[far] + directions[far] * skipped[:, None]
            again = skipped + self.surface.cast(nearer, directions[far], reach)
            hits[far] = np.where(np.isfinite(again), again, hits[far])
        return hits

    @property
    def may_deform(self) -> bool:
        return self.surface.may_deform

    def displacement(self, points: Vectors, steps: Floats) -> Vectors | None:
        return self.surface.displacement(points - self.site_planet, steps)


@dataclass(frozen=True)
class Joined:
    """One surface, and others that carry on from its edges, each with the way into its frame."""

    own: Surface
    others: tuple[tuple[Surface, Matrices], ...]

    def cast(self, origins: Vectors, directions: Vectors, reach: float) -> Floats:
        hits = self.own.cast(origins, directions, reach)
        for surface, into in self.others:
            found = surface.cast(moved(into, origins), turned(into, directions), reach)
            hits = np.minimum(hits, found)
        return hits

    @property
    def may_deform(self) -> bool:
        return self.own.may_deform

    def displacement(self, points: Vectors, steps: Floats) -> Vectors | None:
        return self.own.displacement(points, steps)


_LONG_RAY, _LAST_STRETCH = 100.0, 1e-4
_BALL = Sphere(0.0)
_WAYS_OUT = unit(
    np.array([way for way in product((-1, 0, 1), (-1, 0, 1), (0, 1)) if any(way)], float)
)


@dataclass(frozen=True)
class Ground:
    surface: Surface
    inverted: bool = False  # walked on from the inside
    unit: float = 1.0  # scene units in one of the walker's
    shape: Shape = _BALL  # of its gravity

    @property
    def is_ball(self) -> bool:
        return isinstance(self.shape, Sphere)

    def up_at(self, points: Vectors) -> Vectors:
        outward = self.shape.locate(points * self.unit).outward
        return -outward if self.inverted else outward

    def level_with(self, points: Vectors, reference: Vectors) -> Vectors:
        """Slide each point along its vertical to the height of `reference`."""
        outward, height = self.shape.locate(points * self.unit)
        return points + outward * (self._height(reference) - height / self.unit)[..., None]

    def rise(self, start: Vectors, end: Vectors) -> Floats:
        return (self._height(end) - self._height(start)) * (-1 if self.inverted else 1)

    def depth_under(self, points: Vectors) -> Floats:
        """How far each point's vertical runs inward before it meets those of the other side."""
        return np.maximum(self._height(points) + self.shape.thickness / self.unit, 0)

    def _height(self, points: Vectors) -> Floats:
        return self.shape.height(points * self.unit) / self.unit

    def cast(self, origins: Vectors, directions: Vectors, reach: float) -> Floats:
        starts = np.multiply(origins, self.unit, order="F")
        ways = np.empty(origins.shape, order="F")
        ways[...] = directions
        rays = starts.reshape(-1, 3, order="F"), ways.reshape(-1, 3, order="F")
        hits = self.surface.cast(*rays, reach * self.unit)
        return hits.reshape(origins.shape[:-1], order="F") / self.unit

    def height_over(self, points: Vectors, up: Vectors, reach: float) -> Floats:
        """How far each point is above ground within `reach` of it; infinity if there is none."""
        return self.cast(points + up * reach, -up, 2 * reach) - reach

    def depth_in(self, points: Vectors, up: Vectors, reach: float) -> Floats:
        """The shortest way out, sideways or upward, for each of (points, 3) under the ground.

        The nearest face will not do, as that may be the floor under a prop.
        """
        ways = rotate(frame_from(up, FORWARD)[:, None], _WAYS_OUT)
        return self.cast(np.broadcast_to(points[:, None], ways.shape), ways, reach).min(axis=1)
