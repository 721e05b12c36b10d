"""Model shapes as stacks of rings, and gather them, painted and weighted, into one mesh."""

from collections.abc import Mapping, Sequence
from math import radians

import bmesh
import bpy
import numpy as np
from mathutils import Vector
from numpy.typing import ArrayLike

from .materials import Paint, new_material

# For each vertex group, one weight for the part, or weights shaped (rings, sides).
Weights = Mapping[str, ArrayLike]

CREASE_ANGLE = radians(50)

Rings = np.ndarray
# The centre of a ring (x, y, z), then its half-width along X and its other half-extent.
Section = tuple[float, float, float, float, float]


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


def tube(
    sections: Sequence[Section], *, along: str = "Z", sides: int = 16, boxiness: float = 0.0
) -> Rings:
    """Rings stacked along Y or Z: ellipses at `boxiness` 0, rectangles toward 1."""
    table = np.array(sections, dtype=float)
    angle = (np.arange(sides) + 0.5) * 2 * np.pi / sides
    outline = _inflate(np.stack([np.cos(angle), np.sin(angle)], axis=-1), boxiness)
    rings = np.repeat(table[:, None, :3], sides, axis=1)
    rings[..., [0, 1 if along == "Z" else 2]] += table[:, None, 3:] * outline
    return rings


def blob(center: ArrayLike, radii: ArrayLike, *, sides: int = 16, boxiness: float = 0.0) -> Rings:
    """An ellipsoid at `boxiness` 0, a rounded box toward 1."""
    latitudes = np.linspace(-1.5, 1.5, sides // 2 + 2)
    ball = tube([(0, 0, np.sin(a), np.cos(a), np.cos(a)) for a in latitudes], sides=sides)
    return _inflate(ball, boxiness) * radii + center


def lathe(profile: Sequence[tuple[float, float]], *, sides: int = 12) -> Rings:
    """A profile of (height, radius) turned about Z."""
    return tube([(0, 0, height, radius, radius) for height, radius in profile], sides=sides)


def stand(rings: Rings, origin: ArrayLike, up: ArrayLike) -> Rings:
    """Move a shape to `origin` with its Z axis along `up`."""
    rotation = np.array(Vector(np.asarray(up).tolist()).to_track_quat("Z", "Y").to_matrix())
    return rings @ rotation.T + origin


def rod(start: ArrayLike, end: ArrayLike, radius: float, *, sides: int = 10) -> Rings:
    span = np.subtract(end, start)
    upright = lathe([(0, radius), (float(np.linalg.norm(span)), radius)], sides=sides)
    return stand(upright, start, span)


def rounded(rings: Rings) -> Rings:
    """Cut the corners between rings (Chaikin), keeping both ends in place."""
    near, far = rings[:-1], rings[1:]
    cuts = np.stack([0.75 * near + 0.25 * far, 0.25 * near + 0.75 * far], axis=1)
    return np.concatenate([rings[:1], cuts.reshape(-1, *rings.shape[1:]), rings[-1:]])


def mirrored(rings: Rings) -> Rings:
    return rings * (-1, 1, 1)


def _inflate(unit: np.ndarray, boxiness: float) -> np.ndarray:
    return np.sign(unit) * np.abs(unit) ** (1.0 - boxiness)
