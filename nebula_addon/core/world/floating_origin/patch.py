"""Fine ground with true curvature, hills and craters, made by dividing a globe's own triangles.

The outermost edges are never divided and their vertices never move, so the patch fills exactly the
hole that its triangles leave in the globe. All is in float64, in the planet's frame.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from ...math.arrays import (
    TINY,
    Floats,
    Indices,
    Vectors,
    angle_between,
    cross,
    dot,
    length,
    smoothstep,
    unit,
)

# Past the fine ground, an edge is at most this share of its distance from the site.
GRADING = 0.1
_HOLE_IN_EDGES = 4
_ON_EDGE = 1e-9

_WAVES_AN_OCTAVE = 7
_CRATERS_AN_OCTAVE = 12
_OCTAVE_SLOPE = 0.055
_BOWL_DEPTH, _RIM_HEIGHT = 0.2, 0.06  # of a crater's radius
# Nothing is wider than this share of the planet's radius, and on a large planet nothing is steep.
_WIDEST = 0.02
_STEEPEST_WIDTH = 6000.0


@dataclass(frozen=True)
class Globe:
    vertices: Vectors
    triangles: Indices
    face_centers: Vectors  # of the face that each triangle is a part of


class Patch(NamedTuple):
    points: Vectors
    triangles: Indices
    source: Indices  # the globe's triangle that each of them lies in
    weights: Floats  # (triangles, 3, 3): for each corner, the share of the source's corners
    spacing: Floats  # how far apart the points are, round each
    rim_distance: float  # from the site; infinite where the patch is the whole globe
    rim: Indices  # the points that the rest of the globe shares
    rim_normals: Vectors  # that it has there


def ground_distance(globe: Globe, up: Vectors) -> float | None:
    """Measure from the centre to the outermost ground along `up`, as a patch curves it."""
    corners = globe.vertices[globe.triangles]
    volumes = cross(np.roll(corners, -1, axis=1), np.roll(corners, -2, axis=1)) @ up
    total = volumes.sum(axis=1, keepdims=True)
    weights = volumes / np.where(np.abs(total) > TINY, total, np.inf)
    under = (weights > -_ON_EDGE).all(axis=1) & (dot(weights, corners @ up) > 0)
    return float(dot(weights, length(corners))[under].max()) if under.any() else None


def hole_radius(globe: Globe, site: Vectors, reach: float) -> float:
    """Choose the distance from the site within which a patch replaces the globe's faces."""
    corners = globe.vertices[globe.triangles]
    sizes = length(corners - np.roll(corners, -1, axis=1)).max(axis=1)
    away = length(globe.face_centers - site)
    near = away <= np.maximum(2 * (reach + sizes), away.min())
    wanted = _HOLE_IN_EDGES * float(sizes[near].max()) + 2 * reach
    # Blender cuts the hole in float32, so its edge keeps as clear of all centres as it can.
    marks = np.sort([wanted, 1.1 * wanted, *away[(away > wanted) & (away < 1.1 * wanted)]])
    widest = np.argmax(np.diff(marks))
    return float(marks[widest : widest + 2].mean())


def patch_of(globe: Globe, site: Vectors, hole: float, reach: float, cell: float) -> Patch:
    """Make a patch whose edges are no longer than `cell` within `reach` of the site."""
    inside = length(globe.face_centers - site) < hole
    # Importers split vertices along seams, which would hide the faces' neighbours.
    vertices, welded = np.unique(globe.vertices, axis=0, return_inverse=True)
    whole = welded.reshape(-1)[globe.triangles]
    rim_distance, rim_length = _rim(vertices, whole[inside], whole[~inside], site)

    def longest_edge(points: Vectors) -> Floats:
        away = length(points - site)
        graded = np.maximum(cell, GRADING * (away - reach))
        return np.maximum(graded, 1.01 * rim_length * (away / rim_distance) ** 3)

    used, triangles = np.unique(whole[inside], return_inverse=True)
    triangles, source = triangles.reshape(-1, 3), np.flatnonzero(inside)
    # Each point is a place on the globe's flat faces, and the radius to which it is lifted.
    flat = np.column_stack([vertices[used], length(vertices[used])])
    weights: Floats = np.broadcast_to(np.eye(3), (len(triangles), 3, 3))
    while True:
        ends, edges = _edges(triangles)
        middles = flat[ends].mean(axis=1)
        sizes = length(flat[ends[:, 0], :3] - flat[ends[:, 1], :3])
        is_long = sizes > longest_edge(_lifted(middles))
        if not is_long.any():
            break
        added = np.where(is_long, len(flat) + np.cumsum(is_long) - 1, -1)
        flat = np.concatenate([flat, middles[is_long]])
        pieces = _Pieces(triangles, weights, source, added[edges], sizes[edges])
        triangles, weights, source, *_ = _bisected(_bisected(_bisected(pieces)))
    points, normals = _lifted(flat), _vertex_normals(vertices, whole[~inside])[used]
    rim = np.flatnonzero(normals.any(axis=1))
    spacing = longest_edge(points)
    return Patch(points, triangles, source, weights, spacing, rim_distance, rim, normals[rim])


class _Pieces(NamedTuple):
    """Triangles that are being divided. Edge i runs from corner i to the next."""

    corners: Indices
    weights: Floats
    source: Indices
    middles: Indices  # the point at which each edge is to be divided, or -1
    sizes: Floats


def _bisected(pieces: _Pieces) -> _Pieces:
    """Halve each triangle across the longest of its edges that are to be divided."""
    is_cut = (pieces.middles >= 0).any(axis=1)
    longest = np.argmax(np.where(pieces.middles >= 0, pieces.sizes, -1), axis=1)
    turned = np.flatnonzero(is_cut)[:, None], (longest[is_cut, None] + np.arange(3)) % 3
    halves = [_Pieces._make(column[~is_cut] for column in pieces)]
    for dropped, kept_edge in ((1, 2), (0, 1)):
        corners, weights = pieces.corners[turned], pieces.weights[turned]
        middles = pieces.middles[turned]
        corners[:, dropped], weights[:, dropped] = middles[:, 0], weights[:, :2].mean(axis=1)
        middles = np.where(np.arange(3) == kept_edge, middles, -1)
        halves.append(
            _Pieces(corners, weights, pieces.source[is_cut], middles, pieces.sizes[turned])
        )
    return _Pieces._make(map(np.concatenate, zip(*halves, strict=True)))


def _rim(vertices: Vectors, inner: Indices, outer: Indices, site: Vectors) -> tuple[float, float]:
    """How near the edges that the globe shares come to the site, and the longest of them."""
    edges = _edges(inner)[0]
    ends = vertices[edges[np.isin(edges, outer).all(axis=1)]]
    if not len(ends):
        return np.inf, 0.0
    middles = unit(ends.sum(axis=1)) * length(ends).mean(axis=1, keepdims=True)
    nearest = min(length(middles - site).min(), length(ends - site).min())
    return float(nearest), float(length(ends[:, 0] - ends[:, 1]).max())


def _edges(triangles: Indices) -> tuple[Indices, Indices]:
    """The two ends of each distinct edge, and each triangle's three edges."""
    onward, count = np.roll(triangles, -1, axis=1), int(triangles.max()) + 1
    codes = np.minimum(triangles, onward) * count + np.maximum(triangles, onward)
    distinct, edges = np.unique(codes, return_inverse=True)
    return np.column_stack(np.divmod(distinct, count)), edges.reshape(-1, 3)


def _vertex_normals(vertices: Vectors, triangles: Indices) -> Vectors:
    """Find vertex normals as Blender weighs them: by the angle of each corner."""
    corners, normals = vertices[triangles], np.zeros_like(vertices)
    onward, back = np.roll(corners, -1, axis=1) - corners, np.roll(corners, 1, axis=1) - corners
    np.add.at(
        normals, triangles, unit(cross(onward, back)) * angle_between(onward, back)[..., None]
    )
    return unit(normals)


def _lifted(flat: Floats) -> Vectors:
    return unit(flat[:, :3]) * flat[:, 3:]


@dataclass(frozen=True)
class Landscape:
    roughness: float = 1.0  # 0 is the bare globe
    craters: bool = False
    seed: int = 0


def heights(
    landscape: Landscape,
    points_site: Vectors,
    spacing: Floats,
    radius: float,
    extent: float,
    flat: float,
) -> Floats:
    """Raise a landscape that is zero at the site and past `extent`, with no crater in `flat`."""
    random, away = np.random.default_rng(landscape.seed), length(points_site)
    total, width = np.zeros(len(away)), 4 * float(spacing.min())
    while width < min(_WIDEST * radius, extent / 4):
        # What the points are too far apart to show would only be noise.
        shown = np.flatnonzero(spacing < width / 2)
        points = points_site[shown]
        shape = _hills(random, points / width) * smoothstep(away[shown], 0, 1.5 * width)
        if landscape.craters:
            shape += _craters(random, points / width, radius / width, flat / width)
        gentleness = min(1.0, (_STEEPEST_WIDTH / width) ** 0.6)
        total[shown] += width * shape * gentleness * smoothstep(width / spacing[shown], 2, 4)
        width *= 2
    return landscape.roughness * total * (1 - smoothstep(away / extent, 0.3, 0.9))


def _hills(random: np.random.Generator, points: Vectors) -> Floats:
    """Sum random waves to the heights of hills, in units of their own width."""
    headings = unit(random.normal(size=(_WAVES_AN_OCTAVE, 3)))
    headings *= random.uniform(0.7, 1.4, (_WAVES_AN_OCTAVE, 1))
    waves = np.sin(2 * np.pi * (points @ headings.T + random.random(_WAVES_AN_OCTAVE)))
    return waves.sum(axis=1) * _OCTAVE_SLOPE / (2 * np.pi) / np.sqrt(_WAVES_AN_OCTAVE / 3)


def _craters(random: np.random.Generator, points: Vectors, radius: float, flat: float) -> Floats:
    total = np.zeros(len(points))
    for size, distance, bearing in random.uniform(
        (0.3, 1.5, 0), (0.7, 6, 2 * np.pi), (_CRATERS_AN_OCTAVE, 3)
    ):
        if distance - 2 * size > flat:
            x, y = distance * np.cos(bearing), distance * np.sin(bearing)
            out = length(points - (x, y, -(distance**2) / (2 * radius))) / size
            bowl = (_BOWL_DEPTH + _RIM_HEIGHT) * out**2 - _BOWL_DEPTH
            total += size * np.minimum(bowl, _RIM_HEIGHT * np.clip(2 - out, 0, None) ** 2)
    return total
