"""Read what a crowd meets: the ground, and the props that stand on it."""

from dataclasses import dataclass
from math import inf
from typing import NamedTuple

import numpy as np
from bpy.types import Object
from mathutils.bvhtree import BVHTree

from ...core.math.arrays import Floats, Indices, Matrices, Vectors
from ...core.math.transforms import invert, moved_cloud
from .. import links
from ..evaluate import meshes
from ..evaluate.sampling import worlds_at
from ..evaluate.scratch import scratch_scene
from ..properties import is_driven, is_source, is_walker, settings
from ..reader import SceneReader
from ..worlds import has_surface
from .members import COPY

_FARTHEST = 1e30


class Geometry(NamedTuple):
    vertices: Vectors
    triangles: Indices


def worlds_at_start(reader: SceneReader, objects: list[Object]) -> list[Matrices]:
    return worlds_at(reader.scene, reader.start_frame, reader.solved, objects)


def read_geometry(
    reader: SceneReader, objects: list[Object], frame_world: Matrices, *, instances: bool
) -> Geometry:
    """Read these objects' geometry at time zero, in the given space."""
    points: list[Vectors] = [np.zeros((0, 3))]
    faces, count = [np.zeros((0, 3), np.intp)], 0
    if not objects:
        return Geometry(points[0], faces[0])
    with scratch_scene(reader.scene, dict.fromkeys(objects, True), reader.solved) as scratch:
        scratch.go_to(reader.start_frame)
        own = (scratch.evaluated(scratch.copies[obj]) for obj in objects)
        pieces = (
            scratch.with_instances(objects) if instances else ((o, o.matrix_world) for o in own)
        )
        for piece, world in pieces:
            with meshes.evaluated_mesh(piece) as mesh:
                faces.append(meshes.triangles(mesh) + count)
                points.append(
                    moved_cloud(invert(frame_world) @ np.array(world), meshes.vertices(mesh))
                )
            count += len(points[-1])
    vertices, triangles = np.concatenate(points), np.concatenate(faces)
    is_number = np.isfinite(vertices).all(axis=1)
    return Geometry(np.nan_to_num(vertices), triangles[is_number[triangles].all(axis=1)])


def ground_of(crowd: Object) -> list[Object]:
    """The planet, then the props that are walked on."""
    own = settings(crowd).crowd
    props = [o for o in own.ground.all_objects if o != own.planet] if own.ground else []
    return [o for o in (own.planet, *props) if has_surface(o) and not o.get(COPY)]


def obstacles_of(reader: SceneReader, crowd: Object) -> list[Object]:
    """A crowd's listed obstacles, its target, and the scenery that is parented to its planet."""
    own = settings(crowd).crowd
    listed = [*own.obstacles.all_objects] if own.obstacles else []
    found = dict.fromkeys([*scenery_of(reader, own.planet), *listed, *target_pieces(reader, crowd)])
    apart = {own.planet, *ground_of(crowd)}
    return [obj for obj in found if obj not in apart and _has_shape(obj) and not _walks(obj)]


def scenery_of(reader: SceneReader, planet: Object) -> list[Object]:
    return [
        obj
        for obj in links.descendants(planet, reader.objects)
        if not (obj.hide_render or is_source(obj) or _is_moved(obj, planet))
    ]


def target_pieces(reader: SceneReader, crowd: Object) -> list[Object]:
    target = settings(crowd).crowd.target
    family = [target, *links.descendants(target, reader.objects)] if target else []
    return [obj for obj in family if _has_shape(obj) and not obj.hide_render]


def _has_shape(obj: Object) -> bool:
    return obj.type in meshes.HAS_SURFACE or obj.instance_collection is not None


def _is_moved(obj: Object, planet: Object) -> bool:
    line = [obj, *links.ancestors(obj)]
    return any(map(is_driven, line[: line.index(planet)]))


def _walks(obj: Object) -> bool:
    return any(map(is_walker, (obj, *links.ancestors(obj))))


@dataclass(frozen=True)
class PropTree:
    """The `Props` that the core steers round."""

    tree: BVHTree
    offset: Vectors  # taken off every point, as the tree is only float32

    @classmethod
    def of(cls, geometry: Geometry) -> "PropTree | None":
        vertices, triangles = geometry
        if not len(triangles):
            return None
        offset = vertices.mean(axis=0)
        near = (vertices - offset).tolist()
        return cls(BVHTree.FromPolygons(near, triangles.tolist(), all_triangles=True), offset)

    def distance(self, points: Vectors, reach: Floats) -> Floats:
        hits = map(self.tree.find_nearest, (points - self.offset).tolist(), reach.tolist())
        return np.array([inf if hit[3] is None else hit[3] for hit in hits])

    def cast(self, origins: Vectors, directions: Vectors, reach: float) -> Floats:
        rays = zip((origins - self.offset).tolist(), directions.tolist(), strict=True)
        hits = (self.tree.ray_cast(*ray, min(reach, _FARTHEST)) for ray in rays)
        return np.array([inf if hit[3] is None else hit[3] for hit in hits])
