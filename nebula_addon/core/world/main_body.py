"""Find the body to walk on in a mesh that may also hold towers, rings and moons."""

from typing import NamedTuple

import numpy as np

from ..math.arrays import Flags, Indices, Matrices, Vectors, cross, dot, length
from .shapes import likeliest_shape

_WELD = 1e-6  # of the mesh's size
_OPEN = 0.2  # the share of a surface that faces one way, with none facing back
_LEAST_BODY = 0.02  # of a ring's area
# Turns that lay an X or a Y axis along +Z.
_ONTO_Z = np.array([[[0, 0, -1], [0, 1, 0], [1, 0, 0]], [[1, 0, 0], [0, 0, -1], [0, 1, 0]]], float)


class MainBody(NamedTuple):
    vertices: Indices
    center: Vectors
    turn: Matrices  # levels a landscape or a ring that lies on its side
    shape: str  # of its gravity


def main_body(points: Vectors, triangles: Indices) -> MainBody:
    triangles = triangles[_largest_part(points, triangles)]
    vertices, corners = np.unique(triangles), points[triangles]
    center, turn = _centroid(corners), np.eye(3)
    shape = likeliest_shape(points - center, triangles)
    for other in _ONTO_Z if shape in {"SPHERE", "BOX"} else ():
        own = (points[vertices] - center) @ other.T
        laid = likeliest_shape(own, np.searchsorted(vertices, triangles))
        if laid in {"PLANE", "TORUS"}:
            faces_down = _areas(corners).sum(axis=0) @ other[2] < 0
            shape, turn = laid, np.diag([1.0, -1.0, -1.0]) @ other if faces_down else other
    if shape == "PLANE":
        center = _middle_of_ground(corners @ turn.T) @ turn
    return MainBody(vertices, center, turn, shape)


def _middle_of_ground(corners: Vectors) -> Vectors:
    """The point of a landscape in the middle of its bounds; or near, if that is in a gap."""
    middle = (corners.min(axis=(0, 1)) + corners.max(axis=(0, 1))) / 2
    flat = (corners - middle) * (1, 1, 0)
    weights = cross(np.roll(flat, -1, axis=1), np.roll(flat, -2, axis=1))[..., 2]
    total = weights.sum(axis=1, keepdims=True)
    is_over = (total[:, 0] != 0) & (weights * total >= 0).all(axis=1)
    if not is_over.any():
        return corners[np.argmin(length(flat.mean(axis=1)))].mean(axis=0)
    hits = np.einsum("tc,tci->ti", weights[is_over] / total[is_over], corners[is_over])
    return hits[np.argmax(hits[:, 2])]


def _areas(corners: Vectors) -> Vectors:
    return cross(corners[:, 1] - corners[:, 0], corners[:, 2] - corners[:, 0]) / 2


def _centroid(corners: Vectors) -> Vectors:
    """The centre of a body's volume. Its normals may point either way."""
    areas, middles = _areas(corners), corners.mean(axis=1)
    center = np.average(middles, axis=0, weights=length(areas))
    for _ in range(3):
        volumes = np.abs(dot(areas, middles - center))
        if volumes.sum() > _WELD * length(areas).sum() ** 1.5:
            center = center + 0.75 * np.average(middles - center, axis=0, weights=volumes)
    return center


def _largest_part(points: Vectors, triangles: Indices) -> Flags:
    """The faces of the part with most area. Open parts, such as tiles, count as one."""
    parts, areas = _connected(points, triangles), _areas(points[triangles])
    sizes = np.bincount(parts, length(areas))
    facing = length(np.column_stack([np.bincount(parts, column) for column in areas.T]))
    is_ring = np.zeros(len(sizes), bool)
    is_body = (facing <= _OPEN * sizes) & (sizes > _LEAST_BODY * sizes.max())
    bodies = {part: points[triangles[parts == part]] for part in np.flatnonzero(is_body).tolist()}
    for part in np.flatnonzero(sizes > _LEAST_BODY * sizes.max()) if bodies else ():
        own = points[triangles[parts == part]]
        is_ring[part] = any(_encircles(own, body) for body in bodies.values())
    groups = np.where((facing > _OPEN * sizes) & ~is_ring, len(sizes), np.arange(len(sizes)))
    return groups[parts] == np.argmax(np.bincount(groups, sizes * ~is_ring))


def _encircles(ring: Vectors, body: Vectors) -> bool:
    """Whether these faces are a flat ring, with that body in its hole."""
    middle, flat = body.mean(axis=(0, 1)), ring.reshape(-1, 3)
    radius = float(length(body - middle).mean())
    is_round_it = length(flat.mean(axis=0) - middle) < radius / 2
    is_flat = np.linalg.eigvalsh(np.cov(flat.T))[0] < (radius / 10) ** 2
    return bool(is_round_it and is_flat and length(ring.mean(axis=1) - middle).min() > radius)


def _connected(points: Vectors, triangles: Indices) -> Indices:
    """Number each face by its connected part. Importers split vertices, so those are welded."""
    cells = np.round(points / (_WELD * np.ptp(points, axis=0).max())).astype(np.int64)
    corners = np.unique(cells, axis=0, return_inverse=True)[1].reshape(-1)[triangles]
    roots = np.arange(corners.max() + 1)
    while ((own := roots[corners]) != own[:, :1]).any():
        np.minimum.at(roots, own.ravel(), own.min(axis=1).repeat(3))
        while ((above := roots[roots]) != roots).any():
            roots = above
    return np.unique(own[:, 0], return_inverse=True)[1].reshape(-1)
