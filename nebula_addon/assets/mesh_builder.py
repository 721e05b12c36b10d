"""Gather painted, optionally weighted parts into one mesh object."""

from collections.abc import Mapping, Sequence
from math import radians

import bmesh
import bpy
import numpy as np
from numpy.typing import ArrayLike

from .materials import Paint, new_material
from .shapes import Rings

Weights = Mapping[str, ArrayLike]
"""For each vertex group, one weight for the part, or weights shaped (rings, sides)."""

CREASE_ANGLE = radians(50)


class MeshBuilder:
    def __init__(self) -> None:
        self._vertices: list[list[float]] = []
        self._faces: list[list[int]] = []
        self._paints: list[Paint] = []
        self._weights: list[tuple[str, int, float]] = []

    def add_faces(self, vertices: np.ndarray, faces: np.ndarray, paints: Sequence[Paint]) -> None:
        """Add a closed surface with one paint for each face."""
        self._faces += (faces + len(self._vertices)).tolist()
        self._vertices += vertices.tolist()
        self._paints += paints

    def add(
        self, rings: Rings, paint: Paint | Sequence[Paint], weights: Weights | None = None
    ) -> None:
        """Skin and cap the rings, in one paint or with one for each band between two rings."""
        ring_count, sides = rings.shape[:2]
        bands = [paint] * (ring_count - 1) if isinstance(paint, Paint) else paint
        index = np.arange(ring_count * sides).reshape(ring_count, sides)
        beside = np.roll(index, -1, axis=1)
        quads = np.stack([index[:-1], beside[:-1], beside[1:], index[1:]], axis=-1).reshape(-1, 4)

        first = len(self._vertices)
        self.add_faces(rings.reshape(-1, 3), quads, [band for band in bands for _ in range(sides)])
        self._faces += (index[[0, -1]] + first).tolist()
        self._paints += [bands[0], bands[-1]]
        for group, weight in (weights or {}).items():
            values = np.broadcast_to(weight, index.shape).ravel().tolist()
            self._weights += [(group, first + i, value) for i, value in enumerate(values) if value]

    def build(self, scene: bpy.types.Scene, name: str, *, smooth: bool) -> bpy.types.Object:
        mesh = bpy.data.meshes.new(name)
        mesh.from_pydata(self._vertices, [], self._faces)
        _turn_normals_outward(mesh)
        if smooth:
            mesh.shade_smooth()
            mesh.set_sharp_from_angle(angle=CREASE_ANGLE)

        slots = {paint: slot for slot, paint in enumerate(dict.fromkeys(self._paints))}
        for paint in slots:
            mesh.materials.append(new_material(paint))
        mesh.polygons.foreach_set("material_index", [slots[paint] for paint in self._paints])

        built = bpy.data.objects.new(name, mesh)
        for group_name, vertex, weight in self._weights:
            group = built.vertex_groups.get(group_name) or built.vertex_groups.new(name=group_name)
            group.add([vertex], weight, "REPLACE")
        scene.collection.objects.link(built)
        return built


def _turn_normals_outward(mesh: bpy.types.Mesh) -> None:
    editable = bmesh.new()
    editable.from_mesh(mesh)
    bmesh.ops.recalc_face_normals(editable, faces=list(editable.faces))
    editable.to_mesh(mesh)
    editable.free()
