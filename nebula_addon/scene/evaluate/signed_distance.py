"""The signed distance from any mesh."""

import numpy as np
from mathutils.bvhtree import BVHTree

from ...core.math.arrays import Floats, Indices, Vectors, angle_between, cross, dot, length, unit
from ...core.world.shapes import Solid
from .terrain import corner_weights


def solid_of(vertices: Vectors, triangles: Indices) -> Solid:
    """A closed mesh has its outside found; an open one has it where its normals point."""
    # Importers split vertices along sharp edges, which would hide the faces' neighbours.
    vertices, welded = np.unique(vertices, axis=0, return_inverse=True)
    triangles = welded.reshape(-1)[triangles]
    corners = vertices[triangles] - vertices.mean(axis=0)
    onward, back = np.roll(corners, -1, axis=1) - corners, np.roll(corners, 1, axis=1) - corners
    areas = cross(onward[:, 0], back[:, 0]) / 2
    normals = np.zeros_like(vertices)
    np.add.at(normals, triangles, unit(areas)[:, None] * angle_between(onward, back)[..., None])
    area, volume = float(length(areas).sum()), float(dot(corners[:, 0], areas).sum() / 3)
    is_closed = length(areas.sum(axis=0)) < 1e-3 * area and abs(volume) > 1e-6 * area**1.5
    normals = unit(normals) * (-1 if is_closed and volume < 0 else 1)
    tree = BVHTree.FromPolygons(vertices.tolist(), triangles.tolist(), all_triangles=True)

    def signed_distance(points: Vectors) -> Floats:
        flat = points.reshape(-1, 3)
        hits = [tree.find_nearest(point) for point in np.clip(flat, -1e15, 1e15).tolist()]
        nearest = np.array([hit[0][:] for hit in hits]).reshape(-1, 3)
        near = triangles[[hit[2] for hit in hits]]
        # At an edge one face's normal cannot tell the side, but the vertices' normals can.
        normal = np.einsum("pc,pci->pi", corner_weights(vertices[near], nearest), normals[near])
        away = flat - nearest
        return np.copysign(length(away), dot(away, normal)).reshape(points.shape[:-1])

    thickness = 3 * abs(volume) / area if is_closed else float(length(corners).mean())
    return Solid(thickness, signed_distance)
