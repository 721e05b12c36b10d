"""Where walkers can stand and go, and even sites for them there. All is in the planet's frame."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple, Protocol

import numpy as np

from ..math.arrays import Flags, Floats, Indices, Vectors, cross, dot, length, tangent_part, unit
from ..world.ground import Ground
from .neighbours import pairs_within

# The ground is probed on a ladder of rays, with its rungs and rails this many body radii apart.
RUNG = 0.6
_RAILS = np.array([-1.0, 0.0, 1.0])
_CLOSE_RUNGS, _CLOSE_RAILS, _DOUBT = 4, np.linspace(-1, 1, 5), np.radians(7)
_STEPPED_OVER = 0.04  # of the body's height

_ELBOW_ROOM = 1.15  # of the room that walkers need, so that they can set off
_TRIES_A_ROUND = 200
_FULL_AFTER = 2000  # tries that place nobody


class Props(Protocol):
    def distance(self, points: Vectors, reach: Floats) -> Floats:
        """The distance from each of (points, 3) to the nearest prop; infinity out of reach."""

    def cast(self, origins: Vectors, directions: Vectors, reach: float) -> Floats:
        """How far each of (rays, 3) goes before it hits; infinity if it does not."""


class Colliders(NamedTuple):
    """The upright cylinders that stand for walkers' bodies."""

    radius: Floats
    height: Floats

    def of(self, chosen: Indices | Flags) -> "Colliders":
        return Colliders(self.radius[chosen], self.height[chosen])


class Lookahead(NamedTuple):
    """The ground straight on from each walker."""

    points: Vectors  # (walkers, rungs, 3), on the ground
    free: Floats  # how far it can go; infinity if nothing is in sight


@dataclass(frozen=True)
class WalkableArea:
    ground: Ground
    max_slope: float
    props: Props | None = None

    def look_ahead(
        self, position: Vectors, heading: Vectors, colliders: Colliders, rungs: int
    ) -> Lookahead:
        points, up, gentle = self._probe(position, heading, colliders, np.arange(rungs + 1.0))
        along = distances_along(points)
        # The feet reach a radius ahead of the body.
        free = np.where(gentle, np.inf, along[:, :-1] - colliders.radius[:, None])
        clear = self._is_clear(points[:, 1:], up[:, 1:], colliders)
        free = np.minimum(free, np.where(clear, np.inf, along[:, :-1]))
        return Lookahead(points, free.min(axis=1))

    def can_stand(self, position: Vectors, heading: Vectors, colliders: Colliders) -> Flags:
        points, up, gentle = self._probe(position, heading, colliders, _RAILS / RUNG)
        stands = gentle.all(axis=1) & (length(points[:, 1] - position) < 0.1 * colliders.radius)
        clear = self._is_clear(points[stands, 1:2], up[stands, 1:2], colliders.of(stands))
        stands[stands] = clear[:, 0]
        return stands

    def random_headings(self, position: Vectors, random: np.random.Generator) -> Vectors:
        return unit(tangent_part(random.normal(size=position.shape), self.ground.up_at(position)))

    def is_buried(self, position: Vectors, colliders: Colliders) -> Flags:
        """Tell which points are inside the planet, or on the far side of a slab or a shell."""
        ground = self.ground
        # Any further, and a ray from inside a ring would meet the ring's other side.
        is_outside = ground.is_ball and not ground.inverted
        headroom = np.inf if is_outside else ground.depth_under(position) / 2
        return self._overhead(ground, position, colliders) < headroom

    def is_indoors(self, position: Vectors, colliders: Colliders) -> Flags:
        if self.props is None:
            return np.zeros(len(position), bool)
        return self._overhead(self.props, position, colliders) < 20 * colliders.height

    def sees(self, start: Vectors, end: Vectors, height: float) -> Flags:
        """Tell whether nothing lies between points, at this height over them."""
        eye = start + self.ground.up_at(start) * height
        onward, distance = unit(end - start), length(end - start)
        blockers = (self.ground, self.props) if self.props else (self.ground,)
        hits = [each.cast(eye, onward, float(distance.max(initial=0))) for each in blockers]
        return np.min(hits, axis=0) > distance

    def _overhead(self, roof: Ground | Props, position: Vectors, colliders: Colliders) -> Floats:
        up = self.ground.up_at(position)
        return roof.cast(position + up * (_STEPPED_OVER * colliders.height)[:, None], up, np.inf)

    def _probe(
        self, position: Vectors, heading: Vectors, colliders: Colliders, rungs: Floats
    ) -> tuple[Vectors, Vectors, Flags]:
        """The ground and its up at each rung, and whether it is gentle from each to the next."""
        spacing = RUNG * colliders.radius
        line = position[:, None] + heading[:, None] * (spacing[:, None] * rungs)[..., None]
        up = self.ground.up_at(line)
        aside = unit(cross(up, heading[:, None])) * spacing[:, None, None]
        reach = float(spacing.max(initial=0) * np.ptp(rungs)) * (np.tan(self.max_slope) + 0.5)
        points, slope = self._slopes(line, up, aside, _RAILS, reach)
        # Ground that is nearly too steep may hide a facet that is, so it is probed more closely.
        walker, rung = np.nonzero((slope > self.max_slope - _DOUBT) & (slope <= self.max_slope))
        close, close_up, close_aside = (
            np.linspace(values[walker, rung], values[walker, rung + 1], _CLOSE_RUNGS, axis=1)
            for values in (points, up, aside)
        )
        closer = self._slopes(close, close_up, close_aside, _CLOSE_RAILS, reach)[1]
        slope[walker, rung] = closer.max(axis=1)
        return points, up, slope <= self.max_slope

    def _slopes(
        self, line: Vectors, up: Vectors, aside: Vectors, rails: Floats, reach: float
    ) -> tuple[Vectors, Floats]:
        """The ground under a ladder's middle rail, and the steepest from each rung to the next."""
        grid = line[:, :, None] + aside[:, :, None] * rails[:, None]
        height = self.ground.height_over(grid, up[:, :, None], reach)
        found = np.isfinite(height)
        grid = grid - up[:, :, None] * np.where(found, height, 0)[..., None]
        onward, across = np.diff(grid, axis=1), np.diff(grid, axis=2)
        halves = cross(onward[:, :, :-1], across[:, :-1]), cross(onward[:, :, 1:], across[:, 1:])
        normals = unit(np.concatenate(halves, axis=2))
        level = np.abs(dot(normals, unit(up[:, :-1] + up[:, 1:])[:, :, None])).min(axis=2)
        whole = np.all(found, axis=2)
        level = np.where(whole[:, :-1] & whole[:, 1:], np.minimum(level, 1), 0)
        return grid[:, :, len(rails) // 2], np.arccos(level)

    def _is_clear(self, points: Vectors, up: Vectors, colliders: Colliders) -> Flags:
        """Tell which of (walkers, places, 3) are clear of props, for a body of three balls."""
        clear = np.ones(points.shape[:2], bool)
        if self.props is None:
            return clear
        middle = points.mean(axis=1)
        spread = length(points - middle[:, None]).max(axis=1)
        reach = spread + colliders.height + 3 * colliders.radius
        near = np.isfinite(self.props.distance(middle, reach))
        radius, height = colliders.of(near)
        lowest = radius + _STEPPED_OVER * height
        heights = np.linspace(lowest, np.maximum(lowest, height - radius), 3, axis=1)
        balls = points[near, :, None] + up[near, :, None] * heights[:, None, :, None]
        radii = np.broadcast_to(radius[:, None, None], balls.shape[:-1])
        gaps = self.props.distance(balls.reshape(-1, 3), radii.ravel())
        clear[near] = np.isinf(gaps).reshape(radii.shape).all(axis=2)
        return clear


def distances_along(points: Vectors) -> Floats:
    """The distance to each point of (walkers, points, 3) from the first."""
    return np.cumsum(length(np.diff(points, axis=1, prepend=points[:, :1])), axis=1)


@dataclass(frozen=True)
class Region:
    """The part of a mesh that lies within a distance of a point."""

    corners: Vectors  # (triangles, 3, 3)
    center: Vectors
    radius: float

    @cached_property
    def _areas_so_far(self) -> Floats:
        a, b, c = np.moveaxis(self.corners, 1, 0)
        return np.cumsum(length(cross(b - a, c - a)) / 2)

    @property
    def area(self) -> float:
        """The region's area, a little too high as triangles on its rim count whole."""
        return float(self._areas_so_far[-1]) if len(self.corners) else 0.0

    def sample(self, count: int, random: np.random.Generator) -> Vectors:
        chosen = np.searchsorted(self._areas_so_far, random.uniform(0, self.area, count))
        return np.einsum("pc,pci->pi", random.dirichlet(np.ones(3), count), self.corners[chosen])

    def holds(self, points: Vectors) -> Flags:
        return length(points - self.center) <= self.radius


def region_of(corners: Vectors, center: Vectors, radius: float) -> Region:
    """Cut a region from a mesh. Large triangles are split, so that few samples fall outside."""
    kept = []
    while len(corners):
        size = length(corners - np.roll(corners, 1, axis=1)).max(axis=1)
        near = length(corners[:, 0] - center) - size < radius
        kept.append(corners[near & (size <= radius / 4)])
        large = corners[near & (size > radius / 4)]
        # Halving the longest side keeps a sliver from making ever more of itself.
        longest = length(large - np.roll(large, -1, axis=1)).argmax(axis=1)
        a, b, c = (large[np.arange(len(large)), (longest + n) % 3] for n in range(3))
        corners = np.concatenate([np.stack([end, (a + b) / 2, c], axis=1) for end in (a, b)])
    return Region(np.concatenate(kept), center, radius)


def find_sites(
    walkable: WalkableArea,
    region: Region,
    colliders: Colliders,
    room: Floats,
    taken: tuple[Vectors, Floats],
    allows: Callable[[Vectors, Colliders], Flags],
    random: np.random.Generator,
) -> tuple[Vectors, Flags]:
    """Find each walker a place, and tell which have one. `room` and `taken` hold radii."""
    count = len(room)
    places, room = np.concatenate([np.zeros((count, 3)), taken[0]]), np.append(room, taken[1])
    placed, fruitless = np.arange(len(room)) >= count, 0
    while region.area and not placed.all() and fruitless < _FULL_AFTER:
        waiting = np.flatnonzero(~placed)
        who = np.resize(waiting, max(len(waiting), _TRIES_A_ROUND))
        tried = region.sample(len(who), random)
        fruitless += len(who)
        fits = region.holds(tried)
        fits[_crowded(tried, room[who], places[placed], room[placed])[0]] = False
        who, tried = who[fits], tried[fits]
        fits = walkable.can_stand(tried, walkable.random_headings(tried, random), colliders.of(who))
        fits[fits] = allows(tried[fits], colliders.of(who[fits]))
        who, first = np.unique(who[fits], return_index=True)
        tried = tried[fits][first]
        own, other = _crowded(tried, room[who], tried, room[who])
        wins = ~np.isin(np.arange(len(who)), own[own > other])
        places[who[wins]], placed[who[wins]] = tried[wins], True
        if wins.any():
            fruitless = 0
    return places[:count], placed[:count]


def _crowded(
    points: Vectors, room: Floats, others: Vectors, other_room: Floats
) -> tuple[Indices, Indices]:
    reach = _ELBOW_ROOM * (room.max(initial=1e-9) + other_room.max(initial=0))
    own, other, distance = pairs_within(points, others, float(reach))
    too_near = distance < _ELBOW_ROOM * (room[own] + other_room[other])
    return own[too_near], other[too_near]
