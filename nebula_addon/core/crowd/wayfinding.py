"""A flow field that leads to a target, round ridges and props, on a graph over the ground."""

import heapq
from dataclasses import dataclass

import numpy as np

from ..math.arrays import Flags, Floats, Indices, Vectors, length
from .neighbours import Pairs, one_per_cell, pairs_within
from .walkable import Colliders, Region, WalkableArea

_MOST_NODES = 3000
_FINEST, _COARSEST_TRUSTED = 1.5, 5.0  # the graph's spacing, in body radii
_LINK = 1.9  # spacings
_NODES_AHEAD = 3
# What a length costs beside bad ground, and on it. The graph is too coarse to rule a way out.
_BESIDE, _BLOCKED = 3.0, 60.0


@dataclass(frozen=True)
class FlowField:
    target: Vectors
    nodes: Vectors
    waypoints: Vectors  # where to head for from each node
    open: Flags  # whether the way from it is unbroken
    reach: float

    def waypoint_from(self, points: Vectors) -> Vectors:
        nearest = pairs_within(points, self.nodes, self.reach).nearest(1)
        waypoints = np.tile(self.target, (len(points), 1))
        waypoints[nearest.own] = self.waypoints[nearest.other]
        return waypoints

    def is_reachable(self, points: Vectors) -> Flags:
        nearest = pairs_within(points, self.nodes, self.reach).nearest(1)
        return np.isin(np.arange(len(points)), nearest.own[self.open[nearest.other]])


def flow_field_to(
    target: Vectors,
    keep_back: float,
    walkable: WalkableArea,
    region: Region,
    body: tuple[float, float],
    random: np.random.Generator,
) -> FlowField:
    """Build the field that leads to a target, for a walker whose `body` is (radius, height)."""
    radius, height = body
    spacing = max(_FINEST * radius, float(np.sqrt(region.area / _MOST_NODES)))
    nodes = one_per_cell(region.sample(int(8 * region.area / spacing**2) + 1, random), spacing)
    colliders = Colliders(np.full(len(nodes), radius), np.full(len(nodes), height))
    good = walkable.can_stand(nodes, walkable.random_headings(nodes, random), colliders)
    links = pairs_within(nodes, nodes, _LINK * spacing)
    links = links.where(links.own < links.other)
    blocked, costs = _link_costs(walkable, nodes, good, links, height)

    to_go = length(nodes - target)
    nearest = max(keep_back, float(to_go[good].min() if good.any() else 0))
    ends = np.flatnonzero(good & (to_go <= nearest + spacing))
    onward, broken = _dijkstra(len(nodes), ends, links, costs, blocked)
    ahead = np.arange(len(nodes))
    for _ in range(_NODES_AHEAD):
        ahead = onward[ahead]
    waypoints = np.where((onward[ahead] == ahead)[:, None], target, nodes[ahead])
    is_coarse = spacing > _COARSEST_TRUSTED * radius
    unbroken, kept = ~broken | is_coarse, good | is_coarse
    return FlowField(target, nodes[kept], waypoints[kept], unbroken[kept], _LINK * spacing)


def _link_costs(
    walkable: WalkableArea, nodes: Vectors, good: Flags, links: Pairs, height: float
) -> tuple[Flags, Floats]:
    """Which links are blocked, and what each costs."""
    own, other, distance = links
    blocked = ~(good[own] & good[other])
    beside = np.isin(np.arange(len(nodes)), [own[blocked], other[blocked]])
    rise = walkable.ground.rise(nodes[:1], nodes)
    blocked |= np.abs(rise[other] - rise[own]) > distance * np.sin(walkable.max_slope)
    doubtful = ~blocked & (beside[own] | beside[other])
    blocked[doubtful] = ~walkable.sees(nodes[own[doubtful]], nodes[other[doubtful]], 0.2 * height)
    penalty = np.where(blocked, _BLOCKED, np.where(beside[own] & beside[other], _BESIDE, 1.0))
    return blocked, distance * penalty


def _dijkstra(
    count: int, ends: Indices, links: Pairs, costs: Floats, blocked: Flags
) -> tuple[Indices, Flags]:
    """Find each node's next on its cheapest way to an end, and whether that way is broken."""
    leaving: list[list[tuple[int, float, bool]]] = [[] for _ in range(count)]
    rows = (values.tolist() for values in (links.own, links.other, costs, blocked))
    for own, other, cost, is_blocked in zip(*rows, strict=True):
        leaving[own].append((other, cost, is_blocked))
        leaving[other].append((own, cost, is_blocked))
    onward, broken, done = np.arange(count), np.ones(count, bool), set()
    waiting = [(0.0, end, end, False) for end in ends.tolist()]
    while waiting:
        total, node, previous, is_broken = heapq.heappop(waiting)
        if node not in done:
            done.add(node)
            onward[node], broken[node] = previous, is_broken
            for other, cost, is_blocked in leaving[node]:
                if other not in done:
                    heapq.heappush(waiting, (total + cost, other, node, is_broken or is_blocked))
    return onward, broken
