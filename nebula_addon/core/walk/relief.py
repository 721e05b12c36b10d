"""Cast many rays at once on ground that is a height map round its origin, as most planets are.

The triangles of such ground divide space into cones. A ray starts at a triangle near it, and
crosses edges until the point where it meets that triangle's plane is in that triangle's cone.
"""

from dataclasses import dataclass

import numpy as np

from ..arrays import TINY, Floats, Indices, Vectors

_MOST_CROSSINGS = 40
_ON_EDGE = -1e-7
_RAYS_AT_ONCE = 8192  # so that the work stays in the processor's cache


@dataclass(frozen=True)
class Relief:
    """Arrays here have their components first, which is several times quicker in numpy."""

    # (4, 3, triangles): rows that give a point's share of each corner, and then their sum,
    # which is 1 on the triangle's plane.
    gauges: Floats
    across: Indices  # (3, triangles): the neighbour that is opposite each corner
    nearby: Indices  # a triangle for each cell of directions
    steepest: float  # the sine of the greatest slope
    sharpest: float  # the most that the sum of shares changes in a unit of length

    def cast(self, origins: Vectors, directions: Vectors, reach: float) -> Floats:
        """As `Surface.cast`, but NaN for a ray that grazes the ground and so may meet it twice."""
        distances = np.empty(len(origins))
        for first in range(0, len(origins), _RAYS_AT_ONCE):
            rays = slice(first, first + _RAYS_AT_ONCE)
            distances[rays] = self._cast(origins[rays].T.copy(), directions[rays].T.copy(), reach)
        return distances

    def _cast(self, origins: Floats, directions: Floats, reach: float) -> Floats:
        directions /= np.maximum(np.sqrt(_dot(directions, directions)), TINY)
        square, outward = _dot(origins, origins), _dot(origins, directions)
        # A ray that is steeper than all of the ground, from end to end, crosses it once at most.
        flattest = np.where(outward < 0, np.maximum(-outward - reach, 0), outward)
        aside = np.maximum(square - outward**2, 0)
        is_steep = flattest**2 > self.steepest**2 * (aside + flattest**2)
        level, distance = self._meet(origins, directions, reach * is_steep)
        hits = is_steep & (distance >= 0) & (distance <= reach)
        is_sure = np.isfinite(level) & (is_steep | (np.abs(level - 1) > self.sharpest * reach))
        return np.where(hits, distance, np.where(is_sure, np.inf, np.nan))

    def _meet(self, origins: Floats, directions: Floats, reach: Floats) -> tuple[Floats, Floats]:
        """For the triangle in whose cone each ray meets the ground, or comes nearest to it:
        the sum of shares at the ray's origin, and the distance to its plane. NaN if not found.
        """
        found = np.empty((2, len(reach)))
        halfway = np.minimum(reach, np.abs(origins).max(axis=0)) / 2
        triangles = self.nearby.take(_cells(origins + directions * halfway, self.nearby.shape[-1]))
        rays, waiting = np.concatenate([origins, directions, reach[None]]), np.arange(len(reach))
        for _ in range(_MOST_CROSSINGS):
            gauges, origins, directions = self.gauges.take(triangles, axis=2), rays[:3], rays[3:6]
            level = _dot(gauges[3], origins)
            distance = (1 - level) / (_dot(gauges[3], directions) + 1e-100)
            found[0][waiting], found[1][waiting] = level, distance
            point = directions * np.minimum(np.maximum(distance, 0), rays[6])
            point += origins
            shares = np.einsum("cin,in->cn", gauges[:3], point)
            (astray,) = (np.minimum.reduce(shares) < _ON_EDGE).nonzero()
            if not len(astray):
                break
            corners = shares.take(astray, axis=1).argmin(axis=0)
            triangles = self.across[corners, triangles.take(astray)]
            rays, waiting = rays.take(astray, axis=1), waiting.take(astray)
        else:
            found[:, waiting] = np.nan
        return found[0], found[1]


def relief_of(vertices: Vectors, triangles: Indices) -> Relief | None:
    """None unless the ground is closed, and every ray from the origin meets it just once."""
    corners = vertices.T.take(triangles.T, axis=1).swapaxes(0, 1)
    a, b, c = corners
    gauges = np.empty((4, *a.shape))
    gauges[0], gauges[1], gauges[2] = _cross(b, c), _cross(c, a), _cross(a, b)
    volumes = _dot(a, gauges[0])
    if not len(volumes) or not ((volumes > 0).all() or (volumes < 0).all()):
        return None
    radii = np.sqrt(np.einsum("cin,cin->cn", corners, corners))
    spread = radii.prod(axis=0) + _dot(a, b) * radii[2] + _dot(b, c) * radii[0]
    solid_angle = 2 * np.arctan2(np.abs(volumes), spread + _dot(c, a) * radii[1]).sum()
    if abs(solid_angle - 4 * np.pi) > 1 or (across := _neighbours(triangles)) is None:
        return None
    gauges[3] = gauges[:3].sum(axis=0)
    gauges /= volumes
    sharpness = np.sqrt(_dot(gauges[3], gauges[3]))
    level = 1 / float((sharpness * radii.max(axis=0)).max())
    steepest = float(np.sqrt(max(1 - level**2, 0)))
    return Relief(gauges, across, _nearby(a + b + c), steepest, float(sharpness.max()))


def _neighbours(triangles: Indices) -> Indices | None:
    """None unless each edge has one triangle on either side."""
    starts, ends = triangles.T[[1, 2, 0]].ravel(), triangles.T[[2, 0, 1]].ravel()
    edges = np.minimum(starts, ends) * (starts.max() + 1) + np.maximum(starts, ends)
    order = np.argsort(edges)
    one, other = order[::2], order[1::2]
    if len(order) % 2 or (starts[one] != ends[other]).any() or (edges[one] != edges[other]).any():
        return None
    across = np.empty_like(order)
    across[one], across[other] = other, one
    return across.reshape(3, -1) % len(triangles)


def _nearby(middles: Floats) -> Indices:
    """Each finer grid starts as a copy of the last, so that no cell is left empty."""
    grid, count = np.zeros((2, 1, 1), np.intp), middles.shape[1]
    while grid.size < count:
        grid = grid.repeat(2, axis=1).repeat(2, axis=2)
        some = np.arange(0, count, max(count // (8 * grid.size), 1))
        grid.put(_cells(middles.take(some, axis=1), grid.shape[-1]), some)
    return grid


def _cells(points: Floats, side: int) -> Indices:
    """Each direction's cell, on an octahedron that is seen from above and from below."""
    flat = points[:2] / (np.abs(points).sum(axis=0) + TINY)
    x, y = ((flat + 1) * (side / 2 - 1e-6)).astype(np.intp)
    cells: Indices = ((points[2] < 0) * side + x) * side + y
    return cells


def _dot(a: Floats, b: Floats) -> Floats:
    return np.einsum("in,in->n", a, b)


def _cross(a: Floats, b: Floats) -> Floats:
    return np.array([a[i - 2] * b[i - 1] - a[i - 1] * b[i - 2] for i in range(3)])
