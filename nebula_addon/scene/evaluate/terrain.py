"""A planet's evaluated surface, with its props, for walkers to probe."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property
from math import inf
from typing import Any

import numpy as np
from bpy.types import Object, Scene
from mathutils.bvhtree import BVHTree

from ...core.errors import object_error
from ...core.math.arrays import Floats, Indices, Vectors, cross, dot, length
from ...core.math.transforms import invert, moved_cloud, without_scale
from ...core.motion import Motion
from ...core.world.heightfield import Heightfield, heightfield_of
from .. import links
from . import meshes
from .scratch import ScratchScene, scratch_scene

_FARTHEST = 1e30


@dataclass(frozen=True)
class GroundMesh:
    """The terrain at time zero. It holds nothing of Blender's, so it outlives an undo."""

    vertices: Vectors
    triangles: Indices

    @cached_property
    def tree(self) -> BVHTree:
        # Tuples are made in a fraction of the time of nested lists.
        vertices, triangles = (list(_rows(values)) for values in (self.vertices, self.triangles))
        return BVHTree.FromPolygons(vertices, triangles, all_triangles=True)

    @cached_property
    def heightfield(self) -> Heightfield | None:
        return heightfield_of(self.vertices, self.triangles)

    @cached_property
    def extent(self) -> float:
        """How far it reaches from the planet's origin."""
        return float(length(self.vertices).max(initial=0))

    def cast(self, origins: Vectors, directions: Vectors, reach: float) -> Floats:
        reach = min(reach, _FARTHEST)
        # A lone ray is quicker through the tree.
        if len(origins) < 2 or not self.heightfield or not np.isfinite(origins).all():
            return self.cast_each(origins, directions, reach)
        distances = self.heightfield.cast(origins, directions, reach)
        if (unsure := np.isnan(distances)).any():
            distances[unsure] = self.cast_each(origins[unsure], directions[unsure], reach)
        return distances

    def cast_each(self, origins: Vectors, directions: Vectors, reach: float) -> Floats:
        cast, distances = self.tree.ray_cast, []
        for origin, direction in zip(_rows(origins), _rows(directions), strict=True):
            distance = cast(origin, direction, reach)[3]
            if distance is None:
                # A ray can slip through an edge or a vertex, so try again just beside it.
                x, y, z = origin
                aside = 1e-6 * (abs(x) + abs(y) + abs(z))
                distance = cast((x + aside, y + 0.6 * aside, z - 0.8 * aside), direction, reach)[3]
            distances.append(inf if distance is None else distance)
        return np.array(distances)


def _rows(values: Vectors | Indices) -> Iterator[tuple[Any, ...]]:
    return zip(*values.T.tolist(), strict=True)


def read_shape(
    scene: Scene, pieces: list[Object], start_frame: int, solved: Mapping[str, Motion]
) -> GroundMesh:
    """The first piece is the planet."""
    with scratch_scene(scene, dict.fromkeys(pieces, True), solved) as scratch:
        scratch.go_to(start_frame)
        points, faces = _vertices(scratch, pieces), []
        for piece, offset in zip(pieces, np.cumsum([0, *map(len, points)]), strict=False):
            with meshes.evaluated_mesh(scratch.evaluated(scratch.copies[piece])) as mesh:
                faces.append(meshes.triangles(mesh) + offset)
    vertices, triangles = np.concatenate(points), np.concatenate(faces)
    if not np.isfinite(vertices).all():
        raise object_error(pieces[0].name, "a vertex of the ground is not a number", "correct it")
    return GroundMesh(vertices, triangles)


def _vertices(scratch: ScratchScene, pieces: list[Object]) -> list[Vectors]:
    """In the planet's frame, which leaves out its scale so that lengths stay in scene units."""
    evaluated = [scratch.evaluated(scratch.copies[piece]) for piece in pieces]
    to_planet = invert(without_scale(np.array(evaluated[0].matrix_world)))
    points = []
    for piece in evaluated:
        with meshes.evaluated_mesh(piece) as mesh:
            points.append(
                moved_cloud(to_planet @ np.array(piece.matrix_world), meshes.vertices(mesh))
            )
    return points


@dataclass(frozen=True)
class Terrain:
    """The `Surface` that the core walks on."""

    shape: GroundMesh
    scene: Scene
    pieces: list[Object]
    start_frame: int
    solved: Mapping[str, Motion]
    is_rescaled: bool

    def cast(self, origins: Vectors, directions: Vectors, reach: float) -> Floats:
        return self.shape.cast(origins, directions, reach)

    def displacement(self, points: Vectors, steps: Floats) -> Vectors | None:
        if not self.may_deform:
            return None
        shifts, rest = np.zeros_like(points), self.shape.vertices
        noise = 4e-6 * np.abs(rest).max()
        with scratch_scene(self.scene, dict.fromkeys(self.pieces, True), self.solved) as scratch:
            for index, frame in enumerate(self.start_frame + steps):
                scratch.go_to(frame)
                now = np.concatenate(_vertices(scratch, self.pieces))
                if len(now) != len(rest):
                    cause = f"the ground has another number of vertices at frame {frame:g}"
                    raise object_error(
                        self.pieces[0].name, cause, "walkers need ground that keeps its topology"
                    )
                if np.abs(shift := now - rest).max() > noise:
                    corners, weights = self._anchors(points[index])
                    shifts[index] = np.einsum("pc,pci->pi", weights, shift[corners])
        return shifts if shifts.any() else None

    @cached_property
    def may_deform(self) -> bool:
        planet = self.pieces[0]
        return self.is_rescaled or len(self.pieces) > 1 or links.can_deform(planet)

    def _anchors(self, points: Vectors) -> tuple[Indices, Floats]:
        """The nearest triangle's vertices for each point, and how near each of them is."""
        hits = [self.shape.tree.find_nearest(point) for point in points.tolist()]
        corners = self.shape.triangles[[hit[2] for hit in hits]]
        nearest = np.array([hit[0] for hit in hits])
        return corners, corner_weights(self.shape.vertices[corners], nearest)


def corner_weights(corners: Vectors, points: Vectors) -> Floats:
    """The share that each corner of its triangle has in each point."""
    spokes = corners - points[:, None]
    areas = cross(np.roll(spokes, -1, axis=1), np.roll(spokes, -2, axis=1))
    weights = np.abs(dot(areas, areas.sum(axis=1, keepdims=True))) + 1e-30
    return weights / weights.sum(axis=1, keepdims=True)
