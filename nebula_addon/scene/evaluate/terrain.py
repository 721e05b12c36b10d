"""A planet's evaluated surface, with its props, for walkers to probe."""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from hashlib import sha1
from itertools import chain
from math import inf
from typing import Any

import numpy as np
from bpy.types import Mesh, Object, Scene
from mathutils.bvhtree import BVHTree

from ...core.errors import object_error
from ...core.math.arrays import Floats, Indices, Vectors, cross, dot, length, unit
from ...core.math.transforms import invert, moved_cloud, without_scale
from ...core.motion import Motion, Result
from ...core.world.heightfield import Heightfield, heightfield_of
from ...core.world.occupancy import Occupancy
from . import meshes
from .scratch import ScratchScene, scratch_scene

_FARTHEST = 1e30
_FEW_RAYS = 16


@dataclass(frozen=True)
class GroundMesh:
    """The terrain at time zero. It holds nothing of Blender's, so it outlives an undo."""

    vertices: Vectors
    triangles: Indices
    prop_triangles: int = 0  # how many, at the end, are not the planet's own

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
        if 0 < self.prop_triangles < len(self.triangles):
            return self._cast_apart(origins, directions, reach)
        # A lone ray is quicker through the tree.
        if len(origins) < 2 or not self.heightfield or not np.isfinite(origins).all():
            return self.cast_each(origins, directions, reach)
        distances = self.heightfield.cast(origins, directions, reach)
        if (unsure := np.isnan(distances)).any():
            distances[unsure] = self.cast_each(origins[unsure], directions[unsure], reach)
        return distances

    def _cast_apart(self, origins: Vectors, directions: Vectors, reach: float) -> Floats:
        """The planet keeps its quick rays, and the props get only those that come near one."""
        planet, props, occupied = self._apart
        hits = planet.cast(origins, directions, reach)
        if len(origins) < _FEW_RAYS:
            return np.minimum(hits, props.cast_each(origins, directions, reach))
        ends = origins + unit(directions) * np.minimum(hits, reach)[:, None]
        if (near := occupied.may_meet(origins, ends)).any():
            hits[near] = np.minimum(
                hits[near], props.cast_each(origins[near], directions[near], reach)
            )
        return hits

    @cached_property
    def _apart(self) -> tuple["GroundMesh", "GroundMesh", Occupancy]:
        own, others = np.split(self.triangles, [-self.prop_triangles])
        first = others.min()
        props = GroundMesh(self.vertices[first:], others - first)
        return GroundMesh(self.vertices[:first], own), props, Occupancy.of(self.vertices[others])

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
    scene: Scene,
    pieces: list[Object],
    start_frame: int,
    solved: Mapping[str, Motion],
    mover: Object | None = None,
) -> GroundMesh:
    """The first piece is the planet; or else all are props, in the space of their `mover`."""
    with scratch_scene(scene, _needs(pieces, mover), solved) as scratch:
        scratch.go_to(start_frame)
        points: list[Vectors] = []
        faces, offset = [], 0
        for mesh, own in _meshes(scratch, pieces, mover):
            points.append(own)
            faces.append(meshes.triangles(mesh) + offset)
            offset += len(own)
    vertices, triangles = np.concatenate(points), np.concatenate(faces)
    if not np.isfinite(vertices).all():
        raise object_error(pieces[0].name, "a vertex of the ground is not a number", "correct it")
    return GroundMesh(vertices, triangles, len(triangles) - len(faces[0]))


def _needs(pieces: list[Object], mover: Object | None) -> dict[Object, bool]:
    return {mover or pieces[0]: False} | dict.fromkeys(pieces, True)


def _meshes(
    scratch: ScratchScene, pieces: list[Object], mover: Object | None
) -> Iterator[tuple[Mesh | None, Vectors]]:
    """Each mesh of the ground, with its vertices in the planet's space but in scene units.

    What a prop instances is ground too, but for particles. What the planet instances is scenery.
    """
    base = scratch.evaluated(scratch.copies[mover or pieces[0]])
    to_base = invert(without_scale(np.array(base.matrix_world)))
    props, planet = (pieces, []) if mover else (pieces[1:], [(base, base.matrix_world)])
    if mover:
        yield None, np.zeros((0, 3))  # in the planet's stead
    for piece, world in chain(
        planet, scratch.with_instances(props, particles=False) if props else ()
    ):
        with meshes.evaluated_mesh(piece) as mesh:
            yield mesh, moved_cloud(to_base @ np.array(world), meshes.vertices(mesh))


@dataclass(frozen=True, eq=False)
class Terrain:
    """The `Surface` that the core walks on. It holds nothing of the scene.

    Every vertex on every frame would be too much to read beforehand. So it notes where its
    deformation is asked for, and `SceneReader.with_deformation` samples that and asks again.
    """

    mesh: GroundMesh
    may_deform: bool
    asked: dict[bytes, tuple[Vectors, Floats]] = field(default_factory=dict)
    shifts: dict[bytes, Vectors | None] = field(default_factory=dict)

    def cast(self, origins: Vectors, directions: Vectors, reach: float) -> Floats:
        return self.mesh.cast(origins, directions, reach)

    def displacement(self, points: Vectors, steps: Floats) -> Vectors | None:
        if not self.may_deform:
            return None
        if (key := sha1(points.tobytes() + steps.tobytes()).digest()) not in self.shifts:
            self.asked[key] = points.copy(), steps
        return self.shifts.get(key)


def sample_deformation(
    scene: Scene,
    pieces: list[Object],
    start_frame: int,
    solved: Result,
    mover: Object | None,
    terrain: Terrain,
) -> bool:
    """Answer all that a terrain has been asked, in one pass. Returns whether any of it moves."""
    mesh, shifts = terrain.mesh, {key: np.zeros_like(p) for key, (p, _) in terrain.asked.items()}
    by_step, noise = defaultdict(list), 4e-6 * np.abs(mesh.vertices).max()
    for key, (points, steps) in terrain.asked.items():
        for step, row, shift in zip(steps.tolist(), points, shifts[key], strict=True):
            by_step[step].append((row, shift))
    terrain.asked.clear()
    with scratch_scene(scene, _needs(pieces, mover), solved) as scratch:
        for step, rows in sorted(by_step.items()):
            scratch.go_to(frame := start_frame + step)
            now = np.concatenate([points for _, points in _meshes(scratch, pieces, mover)])
            if len(now) != len(mesh.vertices):
                cause = f"the ground has another number of vertices at frame {frame:g}"
                cure = "walkers need ground that keeps its topology"
                raise object_error(pieces[0].name, cause, cure)
            moves = now - mesh.vertices
            for row, shift in rows if np.abs(moves).max() > noise else ():
                corners, weights = _anchors(mesh, row)
                shift[:] = np.einsum("pc,pci->pi", weights, moves[corners])
    terrain.shifts.update({key: shift if shift.any() else None for key, shift in shifts.items()})
    return any(shift.any() for shift in shifts.values())


def _anchors(mesh: GroundMesh, points: Vectors) -> tuple[Indices, Floats]:
    """The nearest triangle's vertices for each point, and how near each of them is."""
    hits = [mesh.tree.find_nearest(point) for point in points.tolist()]
    corners = mesh.triangles[[hit[2] for hit in hits]]
    return corners, corner_weights(mesh.vertices[corners], np.array([hit[0] for hit in hits]))


def corner_weights(corners: Vectors, points: Vectors) -> Floats:
    """The share that each corner of its triangle has in each point."""
    spokes = corners - points[:, None]
    areas = cross(np.roll(spokes, -1, axis=1), np.roll(spokes, -2, axis=1))
    weights = np.abs(dot(areas, areas.sum(axis=1, keepdims=True))) + 1e-30
    return weights / weights.sum(axis=1, keepdims=True)
