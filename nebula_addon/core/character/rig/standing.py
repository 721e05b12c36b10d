"""Find the legs from how a body stands at rest, for animation that need not be a walk.

All is in the holder's space.
"""

from itertools import combinations
from typing import NamedTuple

import numpy as np

from ...math.arrays import (
    Floats,
    Indices,
    Matrices,
    Vectors,
    angle_between,
    cross,
    length,
    tangent_part,
    unit,
    unit_or,
)
from ...math.local_frame import FORWARD, forward_of, frame_from
from ...math.transforms import invert, moved, origin, turned
from .limbs import SOLE_POINTS, Limb, Sole
from .skeleton import HOLDER, Skeleton, ancestry, common_ancestor, subtree

# Shares of the body's height.
_HEEL, _ON_FLOOR, _FOOT, _SHIN, _WAIST = 0.01, 0.06, 0.13, 0.25, 0.5
_STRAIGHT = np.radians(4)


class RestPose(NamedTuple):
    poses: Matrices  # one a node
    points: Vectors
    owners: Indices  # the node that carries each point


class Stance(NamedTuple):
    limbs: list[Limb]
    up: Vectors
    forward: Vectors
    uprightness: float  # how nearly the legs hang straight down, from 0 to 1


def find_stance(
    skeleton: Skeleton, rest: RestPose, played: Matrices, ups: list[Vectors], feet: list[int]
) -> Stance:
    """Stand the rest pose up each way, and keep the one with the best legs.

    `played` are some poses of the animation, which show the knees. `feet` are the user's ankles.
    """
    stances = [_Standing(skeleton, rest, played, up).stance(feet) for up in ups]
    return max(stances, key=lambda s: s.uprightness * (1.2 if s is stances[0] else 1.0))


class _Standing:
    def __init__(self, skeleton: Skeleton, rest: RestPose, played: Matrices, up: Vectors) -> None:
        self._skeleton, self._rest, self._up = skeleton, rest, up
        self._poses = np.concatenate([rest.poses[None], played])
        self._heads = origin(self._poses)
        levels = rest.points @ up
        self._height = float(np.ptp(levels)) or 1.0
        self._levels = (levels - levels.min()) / self._height
        self._head_levels = (self._heads[0] @ up - levels.min()) / self._height
        self._parents = skeleton.parents.copy()
        self._adopt_free_feet()

    def stance(self, feet: list[int]) -> Stance:
        groups = [[foot] for foot in feet] or self._feet()
        pairs = combinations((group[0] for group in groups), 2)
        forks = {common_ancestor(self._parents, pair) for pair in pairs}
        trunk = {node for fork in forks for node in ancestry(self._parents, fork)}
        paths = [self._path(group, trunk) for group in groups] if trunk else []
        paths = [path for path in paths if path]
        paths = self._from_hips(paths if feet else self._paired(paths))
        forward = self._forward(paths)
        limbs = [self._limb(path, forward, is_chosen=bool(feet)) for path in paths]
        drops = [self._head_levels[limb.hip] * self._height / limb.length for limb in limbs]
        return Stance(limbs, self._up, forward, float(np.mean(drops)) if limbs else 0.0)

    def _tops(self) -> Floats:
        """The highest skin of each node and all that hangs from it."""
        tops = np.full(len(self._parents), -np.inf)
        np.maximum.at(tops, self._rest.owners, self._levels)
        for node in np.unique(self._rest.owners).tolist():
            line = ancestry(self._parents, node)
            tops[line] = np.maximum(tops[line], tops[node])
        return tops

    def _low_nodes(self, tops: Floats) -> list[int]:
        low = np.unique(self._rest.owners[self._levels < _ON_FLOOR]).tolist()
        return [node for node in low if node != HOLDER and tops[node] < _WAIST]

    def _adopt_free_feet(self) -> None:
        """Hang each foot that is parented to no leg from the shin that it keeps up with."""
        parents, (_, points, owners), tops = self._parents, self._rest, self._tops()
        skinned = np.unique(owners).tolist()
        shins = [n for n in skinned if subtree(parents, [n])[skinned].sum() == 1]
        for low in self._low_nodes(tops):
            line = ancestry(parents, low)
            foot = next(n for n in line if n == low or (n in skinned and tops[n] < _SHIN))
            above = [n for n in line[: line.index(foot)] if n in skinned and tops[n] < 0.9]
            if above or self._head_levels[foot] > _FOOT:
                continue
            gaps = {}
            for shin in shins:
                if self._head_levels[shin] > self._head_levels[foot] + _ON_FLOOR:
                    ankle = moved(invert(self._poses[:, shin]), self._heads[:, foot])
                    wander = length(turned(self._poses[0, shin], ankle - ankle[0])).mean()
                    apart = length(points[owners == shin] - self._heads[0, foot]).min()
                    gaps[shin] = float(wander + apart) / self._height
            if gaps and min(gaps.values()) < _FOOT:
                parents[foot] = min(gaps, key=gaps.__getitem__)

    def _feet(self) -> list[list[int]]:
        """The nodes that touch the floor, leg by leg. Toes fork low, and legs at the trunk."""
        tops, groups = self._tops(), list[list[int]]()
        for node in self._low_nodes(tops):
            for group in groups:
                fork = common_ancestor(self._parents, [node, group[0]])
                is_low = tops[fork] < _WAIST and self._head_levels[fork] < _SHIN
                if fork in (node, group[0]) or (is_low and fork in self._rest.owners):
                    group.append(node)
                    break
            else:
                groups.append([node])
        return groups

    def _path(self, group: list[int], trunk: set[int]) -> list[int]:
        ends = [node for node in group if subtree(self._parents, [node])[group].sum() == 1]
        line = ancestry(self._parents, common_ancestor(self._parents, ends))
        return [node for node in line if node not in trunk]

    def _span(self, path: list[int]) -> float:
        links = length(np.diff(self._heads[0, path], axis=0)).sum()
        return max(float(links + self._head_levels[path[-1]] * self._height), self._height / 10)

    def _paired(self, paths: list[list[int]]) -> list[list[int]]:
        """A leg has another like it. A tail or a staff has none."""
        spans = np.array([self._span(path) for path in paths])
        counts = np.array([len(path) for path in paths])
        alike = (np.abs(spans / spans[:, None] - 1) < 0.15) & (np.abs(counts - counts[:, None]) < 2)
        return [path for path, row in zip(paths, alike, strict=True) if row.sum() > 1]

    def _from_hips(self, paths: list[list[int]]) -> list[list[int]]:
        """Drop the pelvis bones at the top, which start from the middle of the body."""
        heads = self._heads[0]

        def is_pelvis(path: list[int], index: int) -> bool:
            return len(path) - index > 2 and any(
                length(heads[path[index]] - heads[other[index]])
                < 0.1 * length(heads[path[index + 1]] - heads[other[index + 1]]) + 1e-9
                for other in paths
                if other is not path and len(other) > index + 1
            )

        return [p[next(i for i in range(len(p)) if not is_pelvis(p, i)) :] for p in paths]

    def _forward(self, paths: list[list[int]]) -> Vectors:
        """The way that the feet point, which is square to the line between two of them."""
        _, points, owners = self._rest
        usual, ahead = forward_of(frame_from(self._up, FORWARD)), np.zeros(3)
        for path in paths:
            foot = subtree(self._parents, path[:1])[owners] & (self._levels < _ON_FLOOR)
            ankle = next(n for n in path if self._head_levels[n] < _FOOT or n == path[-1])
            ahead += (points[foot] - self._heads[0, ankle]).sum(axis=0) / max(foot.sum(), 1)
        return unit_or(tangent_part(ahead, self._up), usual, 0.01 * self._height)

    def _limb(self, path: list[int], forward: Vectors, is_chosen: bool) -> Limb:
        span, (_, points, owners) = self._span(path), self._rest
        is_low = self._head_levels[path] * self._height < 0.22 * span
        # A hock is low too, but stands steeply on the foot.
        links = np.diff(self._heads[0, path], axis=0)
        drops = -links @ self._up
        is_low[:-1] &= (drops < 0.8 * length(links)) | (drops < 0.08 * span)
        # A short leg's ankle is high on it, but has the heel.
        is_low |= np.isin(path, owners[self._levels < _HEEL])
        ankles = [
            i for i, node in enumerate(path) if self._parents[node] != self._skeleton.parents[node]
        ]
        ankles += [i for i in range(min(2, len(path) - 1), len(path)) if is_low[i]]
        ankle = len(path) - 1 if is_chosen or len(path) == 1 else next(iter(ankles), None)
        foot = None if ankle is None else path[ankle]
        end = path[-1] if foot is None else foot
        carried = subtree(self._parents, [end])
        rows = np.flatnonzero(carried[owners])
        rows = rows if len(rows) else np.array([np.argmin(length(points - self._heads[0, end]))])
        rows = rows[np.argsort(self._levels[rows])]
        tip: Vectors = np.zeros(3)
        if foot is None:
            underside = rows[self._levels[rows] < self._levels[rows[0]] + 0.01]
            tip = moved(invert(self._poses[0, end]), points[underside].mean(axis=0))
        far_end = moved(self._poses[:, end], tip)
        chain = self._without_twist_bones(path[:ankle], far_end, span)
        sole = Sole(np.resize(rows, SOLE_POINTS), np.zeros(SOLE_POINTS))
        detached = np.flatnonzero(carried & (self._parents != self._skeleton.parents)).tolist()
        hinges, bends = self._hinges(chain, far_end, forward)
        return Limb(tuple(chain), foot, tuple(detached), sole, tip, hinges, bends, span)

    def _links(self, chain: list[int], far_end: Vectors) -> Vectors:
        return np.diff(np.concatenate([self._heads[:, chain], far_end[:, None]], axis=1), axis=1)

    def _without_twist_bones(self, chain: list[int], far_end: Vectors, span: float) -> list[int]:
        """Keep the joints that ever bend, or else the one that is nearest to the leg's middle."""
        sizes = length(self._links(chain, far_end)[0])
        chain = [node for node, size in zip(chain, sizes, strict=True) if size > 0.02 * span]
        if len(chain) < 3:
            return chain
        links = self._links(chain, far_end)
        bends = angle_between(links[:, :-1], links[:, 1:]).max(axis=0)
        along = length(links[0]).cumsum()
        knee = chain[1 + int(np.argmin(np.abs(along[:-1] - along[-1] / 2)))]
        bent = [node for node, bend in zip(chain[1:], bends, strict=True) if bend > _STRAIGHT]
        return [chain[0], *(bent or [knee])]

    def _hinges(
        self, chain: list[int], far_end: Vectors, forward: Vectors
    ) -> tuple[Vectors, Floats]:
        links = unit(self._links(chain, far_end))
        upper, lower = links[:, :-1], links[:, 1:]
        to_link, normals = invert(self._poses[:, chain[:-1]]), cross(upper, lower)
        seen = (unit(turned(to_link, normals)) * length(normals)[..., None]).mean(axis=0)
        # A knee that is never bent is taken to point forward.
        usual = 0.01 * unit(turned(to_link[0], cross(self._up, forward)))
        return unit(seen + usual), np.maximum(angle_between(upper, lower).mean(axis=0), 0.05)
