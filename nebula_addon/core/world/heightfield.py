"""Cast many rays at once on ground that is a height map round its origin, as most planets are.

The triangles of such ground divide space into cones. A ray starts at a triangle near it, and
crosses edges until the point where it meets that triangle's plane is in that triangle's cone.
"""

import math
from dataclasses import dataclass

import numpy as np

from ..math.arrays import TINY, Floats, Indices, Vectors

_MOST_CROSSINGS = 40
_ON_EDGE = -1e-7
_AT_ONCE = 16384  # rays or triangles, so that the work stays in the processor's cache
# The middles of a triangle's quarters. They let most rays start at the right one, and are worth
# their time unless the ground is very fine.
_SPOTS, _FEW_TRIANGLES = np.array([[1, 1, 1], [4, 1, 1], [1, 4, 1], [1, 1, 4.0]]), 200_000


@dataclass(frozen=True)
class Heightfield:
    """Ground as cones. Its arrays have their components first, which is quicker in numpy."""

    # (3, 3, triangles): rows that give a point's share of the first two corners, and then the sum
    # of all three shares, which is 1 on the triangle's plane.
    gauges: Floats
    across: Indices  # (3, triangles): the neighbour that is opposite each corner
    nearby: Indices  # a triangle for each cell of directions
    steepest: float  # the sine of the greatest slope
    sharpest: float  # the most that the sum of shares changes in a unit of length

    def cast(self, origins: Vectors, directions: Vectors, reach: float) -> Floats:
        """As `Surface.cast`, but NaN for a ray that grazes the ground and so may meet it twice."""
        distances = np.empty(len(origins))
        for first in range(0, len(origins), _AT_ONCE):
            some = slice(first, first + _AT_ONCE)
            rays = np.empty((7, len(distances[some])))
            rays[:3], rays[3:6] = origins[some].T, directions[some].T
            distances[some] = self._cast(rays, reach)
        return distances

    def _cast(self, rays: Floats, reach: float) -> Floats:
        """Cast rays whose rows are origins, directions, and a spare one for how far to look."""
        origins, directions = rays[:3], rays[3:6]
        directions *= 1 / np.maximum(np.sqrt(_dot(directions, directions)), TINY)
        square, outward = _dot(origins, origins), _dot(origins, directions)
        # A ray that is steeper than all of the ground, from end to end, crosses it once at most.
        flattest = np.maximum(np.maximum(-reach - outward, outward), 0) ** 2
        aside = np.maximum(square - outward**2, 0)
        is_steep = flattest * (1 - self.steepest**2) > self.steepest**2 * aside
        rays[6] = reach * is_steep
        halfway = origins + directions * (np.minimum(rays[6], np.sqrt(square)) / 2)
        level, distance = self._meet(rays, self.nearby.take(_cells(halfway, self.nearby.shape[-1])))
        if (hits := is_steep & (distance >= 0) & (distance <= reach)).all():
            return distance
        is_sure = np.isfinite(level) & (is_steep | (np.abs(level - 1) > self.sharpest * reach))
        return np.where(hits, distance, np.where(is_sure, np.inf, np.nan))

    def _meet(self, rays: Floats, triangles: Indices, crossings: int = 0) -> tuple[Floats, Floats]:
        """Walk to the triangle in whose cone each ray meets the ground, or comes nearest to it.

        Return the sum of shares at the ray's origin and the distance to that plane, or NaN.
        """
        gauges = self.gauges.take(triangles, axis=2, mode="wrap")  # the quickest mode
        level, rate = np.einsum("in,rin->rn", gauges[2], rays[:6].reshape(2, 3, -1))
        distance = (1 - level) / (rate + 1e-100)
        point = rays[3:6] * np.minimum(np.maximum(distance, 0), rays[6])
        point += rays[:3]
        first, second, third = np.einsum("cin,in->cn", gauges, point)
        third -= first + second
        least = np.minimum(np.minimum(first, second), third)
        (astray,) = (least < _ON_EDGE).nonzero()
        if len(astray) and crossings == _MOST_CROSSINGS:
            level[astray] = distance[astray] = np.nan
        elif len(astray):
            corners = ((first != least) * (2 - (second == least))).take(astray)
            beyond = self.across[corners, triangles.take(astray)]
            again = self._meet(rays.take(astray, axis=1), beyond, crossings + 1)
            level[astray], distance[astray] = again
        return level, distance


def heightfield_of(vertices: Vectors, triangles: Indices) -> Heightfield | None:
    """Build a heightfield, or None unless each ray from the origin meets closed ground once."""
    count, points = len(triangles), vertices.T.copy()
    spots = _SPOTS if count < _FEW_TRIANGLES else _SPOTS[:1]
    side = 2 ** math.ceil(math.log2(max(count * len(spots) / 2, 1)) / 2)
    gauges, nearby = np.empty((3, 3, count)), np.full((2, side, side), -1, np.int32)
    facing = cover = sharpest = 0.0
    flattest = 1.0  # the cosine of the greatest slope
    for first in range(0, count, _AT_ONCE):
        corners = points.take(triangles[first : first + _AT_ONCE].T, axis=1).swapaxes(0, 1)
        (a, b, c), own = corners, gauges[..., first : first + _AT_ONCE]
        own[0], own[1] = _cross(b, c), _cross(c, a)
        volumes = _dot(a, own[0])
        facing = facing or float(np.sign(volumes[0]))
        if (volumes * facing <= 0).any():
            return None
        own[2] = own[0] + own[1] + _cross(a, b)
        own /= volumes
        radii = np.sqrt(np.einsum("cin,cin->cn", corners, corners))
        spread = radii.prod(axis=0) + _dot(a, b) * radii[2] + _dot(b, c) * radii[0]
        cover += 2 * np.arctan2(np.abs(volumes), spread + _dot(c, a) * radii[1]).sum()
        sharpness = np.sqrt(_dot(own[2], own[2]))
        sharpest = max(sharpest, float(sharpness.max()))
        flattest = min(flattest, 1 / float((sharpness * radii.max(axis=0)).max()))
        for spot in np.tensordot(spots, corners, 1):
            nearby.put(_cells(spot, side), np.arange(first, first + len(volumes)))
    # The solid angles add up to one whole sky, or it has several layers.
    if abs(cover - 4 * np.pi) > 1:
        return None
    if (across := _neighbours(triangles.T.astype(np.int32, order="C"))) is None:
        return None
    return Heightfield(gauges, across, _filled(nearby), math.sqrt(1 - flattest**2), sharpest)


def _neighbours(corners: Indices) -> Indices | None:
    """Find the triangle across each edge, or None unless each edge has one on either side."""
    starts, ends = corners[[1, 2, 0]].ravel(), corners[[2, 0, 1]].ravel()
    rising, falling = np.flatnonzero(starts < ends), np.flatnonzero(starts > ends)
    one = starts[rising].astype(np.int64) << 32 | ends[rising]
    other = ends[falling].astype(np.int64) << 32 | starts[falling]
    one_order, other_order = one.argsort(kind="stable"), other.argsort(kind="stable")
    if not np.array_equal(one[one_order], other[other_order]):
        return None
    rising, falling, across = rising[one_order], falling[other_order], np.empty_like(starts)
    across[rising], across[falling] = falling % corners.shape[1], rising % corners.shape[1]
    return across.reshape(3, -1)


def _filled(grid: Indices) -> Indices:
    """Fill each empty cell with the triangle of some cell near it."""
    if grid.shape[-1] == 1:
        return np.maximum(grid, 0)
    rows = np.maximum(grid[:, ::2], grid[:, 1::2])
    coarse = _filled(np.maximum(rows[..., ::2], rows[..., 1::2]))
    return np.where(grid < 0, coarse.repeat(2, axis=1).repeat(2, axis=2), grid)


def _cells(points: Floats, side: int) -> Indices:
    """Each direction's cell, on an octahedron that is seen from above and from below."""
    # Turned by 45°, that outline fills a square.
    flat = np.array([points[0] + points[1], points[0] - points[1]])
    flat /= np.abs(points).sum(axis=0) + TINY
    x, y = ((flat + 1) * (side / 2 - 1e-6)).astype(np.intp)
    cells: Indices = ((points[2] < 0) * side + x) * side + y
    return cells


def _dot(a: Floats, b: Floats) -> Floats:
    return np.einsum("in,in->n", a, b)


def _cross(a: Floats, b: Floats) -> Floats:
    return np.array([a[i - 2] * b[i - 1] - a[i - 1] * b[i - 2] for i in range(3)])
