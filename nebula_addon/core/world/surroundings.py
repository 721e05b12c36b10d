"""The worlds round something that has already moved: its down, its ground, its pace over it."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from ..math import rotations
from ..math.arrays import Floats, Indices, Quaternions, Vectors, dot, length, unit_or
from ..math.transforms import invert, moved, moved_cloud
from .bodies import Body
from .gravity import NO_SOURCE, WEIGHTLESS, Field, field_along
from .ground import Ground
from .pieces import as_it_moves, during

_LADDER = 2.0 ** np.arange(-4, 1)


@dataclass(frozen=True)
class Surroundings:
    """The bodies round a path. Arrays have one entry a frame; `start` is the index of time zero."""

    bodies: tuple[Body, ...]
    path_world: Vectors
    own_up_world: Vectors  # stands in where nothing pulls
    start: int
    fps: float
    combine: str = "STRONGEST"

    @cached_property
    def _field(self) -> Field:
        sources = [body.source for body in self.bodies if body.source]
        return field_along(self.path_world, sources, self.combine, self.start)

    @property
    def gravity_world(self) -> Vectors:
        return self._field.gravity_world

    @property
    def ruler(self) -> Indices:
        return self._field.ruler

    @cached_property
    def up_world(self) -> Vectors:
        return unit_or(-self.gravity_world, self.own_up_world, WEIGHTLESS)

    def along(self, path_world: Vectors) -> "Surroundings":
        return replace(self, path_world=path_world)

    @cached_property
    def carrier(self) -> Quaternions:
        """A space that turns with whichever ground rules, and never jumps."""
        carrier = np.tile(rotations.IDENTITY, (len(self.ruler), 1))
        changes = (np.flatnonzero(np.diff(self.ruler[self.start :])) + self.start + 1).tolist()
        for first, end in zip([0, *changes], [*changes, len(carrier)], strict=True):
            joint = max(first - 1, self.start)
            ruler = self.ruler[max(first, self.start)]
            if ruler == NO_SOURCE:
                carrier[first:end] = carrier[joint]
                continue
            turn = self.bodies[ruler].turn
            offset = rotations.multiply(rotations.inverse(turn[joint]), carrier[joint])
            carrier[first:end] = rotations.multiply(turn[first:end], offset)
        return carrier

    def velocity(self, points_world: Vectors) -> Vectors:
        """The velocity of points over the ruling ground, along the world's axes."""
        return self._rate(points_world, 1)

    def acceleration(self, points_world: Vectors) -> Vectors:
        return self._rate(points_world, 2)

    def _rate(self, points_world: Vectors, order: int) -> Vectors:
        rate = _derivative(points_world, self.start, order)
        for index, body in enumerate(self.bodies):
            if (rules := self.ruler == index).any():
                over = _derivative(moved(invert(body.world), points_world), self.start, order)
                rate[rules] = rotations.rotate(body.turn, over)[rules]
        return rate * self.fps**order

    def heights(self, points_world: Vectors, reach: float) -> Floats:
        """The height of (frames, points, 3) over the ruling ground; infinity out of reach."""
        heights = np.full(points_world.shape[:-1], np.inf)
        for index, body in enumerate(self.bodies):
            if (rules := self.ruler == index).any():
                heights[rules] = self.heights_over(body, points_world, reach)[rules]
        return heights

    def heights_over(self, body: Body, points_world: Vectors, reach: float) -> Floats:
        points = moved_cloud(invert(body.world), points_world)
        if (ground := body.ground) is None:
            bare = length(points) - body.extent
            return np.where((np.abs(bare) < reach) & (body.extent > 0), bare, np.inf)
        steps = np.arange(len(points), dtype=float) - self.start
        ground = as_it_moves(ground, steps)
        if (shift := ground.surface.displacement(points, steps)) is not None:
            points = points - shift
        heights = np.full(points.shape[:-1], np.inf)
        near = length(points) < body.extent + reach
        points, up = points[near], ground.up_at(points[near])
        ground = during(ground, steps[np.nonzero(near)[0]])
        above = _headroom(ground, points, up, reach)
        found = ground.cast(points + up * above[:, None], -up, 2 * reach) - above
        heights[near] = np.where(found <= reach, found, np.inf)
        return heights


def _headroom(ground: Ground, points: Vectors, up: Vectors, reach: float) -> Floats:
    """How far above each point to look for its ground. Any higher is the far side of a ring."""
    above, is_open = np.full(len(points), reach), np.ones(len(points), bool)
    if ground.is_ball and not ground.inverted:
        return above
    for height in reach * _LADDER:
        turns_over = is_open & (dot(ground.up_at(points + up * height), up) <= 0)
        above[turns_over], is_open[turns_over] = height / 2, False
    return above


def _derivative(points: Vectors, start: int, order: int) -> Vectors:
    """Take central differences, in which nothing before time zero affects what follows it."""
    rate = np.zeros_like(points)
    for part in (slice(start + 1), slice(start, None)):
        if len(points[part]) < 3:
            continue
        if order == 1:
            rate[part] = np.gradient(points[part], axis=0, edge_order=2)
        else:
            rate[part] = np.pad(np.diff(points[part], 2, axis=0), [(1, 1), (0, 0)], "edge")
    return rate
