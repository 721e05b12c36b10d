"""Scatter walkers evenly over the ground that they can stand on."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ..math.arrays import Flags, Floats, Indices, Vectors, cross, length
from .neighbours import pairs_within
from .walkable import Colliders, WalkableArea, random_headings

_ELBOW_ROOM = 1.15  # of the room that walkers need, so that they can set off
_TRIES_A_ROUND = 200
_FULL_AFTER = 2000  # tries that place nobody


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
        """A little too much, as triangles on its rim count whole."""
        return float(self._areas_so_far[-1]) if len(self.corners) else 0.0

    def sample(self, count: int, random: np.random.Generator) -> Vectors:
        chosen = np.searchsorted(self._areas_so_far, random.uniform(0, self.area, count))
        return np.einsum("pc,pci->pi", random.dirichlet(np.ones(3), count), self.corners[chosen])

    def holds(self, points: Vectors) -> Flags:
        return length(points - self.center) <= self.radius


def region_of(corners: Vectors, center: Vectors, radius: float) -> Region:
    """Large triangles are cut down, so that few points that are drawn fall outside."""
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
    """A place for each, and which have one. `room` is a radius, as is each that is `taken`."""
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
        fits = walkable.can_stand(
            tried, random_headings(walkable.ground.up_at(tried), random), colliders.of(who)
        )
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
