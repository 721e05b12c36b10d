"""The way to a target from anywhere, round ridges and props, on a coarse net over the ground."""

import heapq
from dataclasses import dataclass

import numpy as np

from ..math.arrays import Flags, Floats, Indices, Vectors, length
from .land import Bodies, Land, random_headings
from .neighbours import Pairs, pairs_within, thinned
from .sites import Region

_MOST_KNOTS = 3000
_FINEST, _COARSEST_TRUSTED = 1.5, 5.0  # the net's spacing, in body radii
_LINK = 1.9  # spacings
_KNOTS_AHEAD = 3
# What a length costs beside bad ground, and on it. The net is too coarse to rule a way out.
_BESIDE, _BLOCKED = 3.0, 60.0


@dataclass(frozen=True)
class Signposts:
    target: Vectors
    knots: Vectors
    aims: Vectors  # where to head for from each knot
    open: Flags  # whether the way from it is unbroken
    reach: float

    def aim_from(self, points: Vectors) -> Vectors:
        nearest = pairs_within(points, self.knots, self.reach).nearest(1)
        aims = np.tile(self.target, (len(points), 1))
        aims[nearest.own] = self.aims[nearest.other]
        return aims

    def leads_from(self, points: Vectors) -> Flags:
        nearest = pairs_within(points, self.knots, self.reach).nearest(1)
        return np.isin(np.arange(len(points)), nearest.own[self.open[nearest.other]])


def signposts_to(
    target: Vectors,
    keep_back: float,
    land: Land,
    region: Region,
    body: tuple[float, float],
    random: np.random.Generator,
) -> Signposts:
    """`body` is the radius and the height of a usual walker."""
    radius, height = body
    spacing = max(_FINEST * radius, float(np.sqrt(region.area / _MOST_KNOTS)))
    knots = thinned(region.draw(int(8 * region.area / spacing**2) + 1, random), spacing)
    bodies = Bodies(np.full(len(knots), radius), np.full(len(knots), height))
    good = land.can_stand(knots, random_headings(land.ground.up_at(knots), random), bodies)
    links = pairs_within(knots, knots, _LINK * spacing)
    links = links.where(links.own < links.other)
    blocked, costs = _tolls(land, knots, good, links, height)

    to_go = length(knots - target)
    nearest = max(keep_back, float(to_go[good].min() if good.any() else 0))
    ends = np.flatnonzero(good & (to_go <= nearest + spacing))
    onward, broken = _cheapest_ways(len(knots), ends, links, costs, blocked)
    ahead = np.arange(len(knots))
    for _ in range(_KNOTS_AHEAD):
        ahead = onward[ahead]
    aims = np.where((onward[ahead] == ahead)[:, None], target, knots[ahead])
    is_coarse = spacing > _COARSEST_TRUSTED * radius
    unbroken, kept = ~broken | is_coarse, good | is_coarse
    return Signposts(target, knots[kept], aims[kept], unbroken[kept], _LINK * spacing)


def _tolls(
    land: Land, knots: Vectors, good: Flags, links: Pairs, height: float
) -> tuple[Flags, Floats]:
    """Which links are blocked, and what each costs."""
    own, other, distance = links
    blocked = ~(good[own] & good[other])
    beside = np.isin(np.arange(len(knots)), [own[blocked], other[blocked]])
    rise = land.ground.rise(knots[:1], knots)
    blocked |= np.abs(rise[other] - rise[own]) > distance * np.sin(land.max_slope)
    doubtful = ~blocked & (beside[own] | beside[other])
    blocked[doubtful] = ~land.sees(knots[own[doubtful]], knots[other[doubtful]], 0.2 * height)
    toll = np.where(blocked, _BLOCKED, np.where(beside[own] & beside[other], _BESIDE, 1.0))
    return blocked, distance * toll


def _cheapest_ways(
    count: int, ends: Indices, links: Pairs, costs: Floats, blocked: Flags
) -> tuple[Indices, Flags]:
    """Each knot's next on its way to an end, and whether that way is broken (Dijkstra)."""
    leaving: list[list[tuple[int, float, bool]]] = [[] for _ in range(count)]
    rows = (values.tolist() for values in (links.own, links.other, costs, blocked))
    for own, other, cost, is_blocked in zip(*rows, strict=True):
        leaving[own].append((other, cost, is_blocked))
        leaving[other].append((own, cost, is_blocked))
    onward, broken, done = np.arange(count), np.ones(count, bool), set()
    waiting = [(0.0, end, end, False) for end in ends.tolist()]
    while waiting:
        total, knot, previous, is_broken = heapq.heappop(waiting)
        if knot not in done:
            done.add(knot)
            onward[knot], broken[knot] = previous, is_broken
            for other, cost, is_blocked in leaving[knot]:
                if other not in done:
                    heapq.heappush(waiting, (total + cost, other, knot, is_broken or is_blocked))
    return onward, broken
