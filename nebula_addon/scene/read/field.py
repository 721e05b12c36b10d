"""Read the shape of a source's field, as the object is at time zero."""

import numpy as np
from bpy.types import Object, Scene
from mathutils.bvhtree import BVHTree

from ...core.errors import setting_error
from ...core.math.arrays import (
    Floats,
    Indices,
    Matrices,
    Vectors,
    angle_between,
    cross,
    dot,
    length,
    unit,
)
from ...core.math.local_frame import nearest_axis
from ...core.math.transforms import decompose, invert, moved_cloud, without_scale
from ...core.world import shapes
from ...core.world.shapes import Solid
from ..evaluate import meshes
from ..evaluate.scratch import scratch_scene
from ..evaluate.terrain import corner_weights
from ..patches import is_patch
from ..properties import is_source, settings
from ..reader import SceneReader
from ..versions import start_frame

_ENDLESS = 1e30
_EMPTY_TUBE = 0.25  # of a torus's outer radius


def is_shaped(obj: Object) -> bool:
    return is_source(obj) and settings(obj).gravity.shape != "SPHERE" and not is_patch(obj)


def read_field_shape(reader: SceneReader, obj: Object, world: Matrices) -> shapes.Shape | None:
    """Read the shape of a source's field. A sphere's is None."""
    if not is_shaped(obj):
        return None
    gravity = settings(obj).gravity
    if obj.type not in meshes.HAS_SURFACE:
        return _of_empty(obj, np.abs(decompose(world).scale) * obj.empty_display_size)
    stretch = invert(without_scale(world)) @ world
    inputs = reader.start_frame, reader.fingerprints.shape(obj), stretch.round(6).tobytes()
    return reader.cache.fetch(
        ("field", obj.name_full),
        (*inputs, gravity.shape, gravity.axis, gravity.invert),
        lambda: _of_geometry(reader, obj, stretch),
    )


def _of_empty(obj: Object, half_size: Vectors) -> shapes.Shape:
    """An empty's field is as large as it is drawn, but a plane or a cylinder has no end."""
    gravity = settings(obj).gravity
    turn = shapes.turn_to(gravity.axis)
    x, y, z = np.abs(half_size @ turn)
    corner = {
        "PLANE": (_ENDLESS, _ENDLESS, 0),
        "BOX": (x, y, z),
        "CYLINDER": (x, y, _ENDLESS),
        "TORUS": (x, y, _EMPTY_TUBE * z),
    }.get(gravity.shape)
    if corner is None:
        cause = f"is {gravity.shape.title()}, but the object has no geometry"
        raise setting_error(obj.name, "gravity.shape", cause, "choose another")
    corners = np.array([corner, np.negative(corner)]) @ turn.T
    return shapes.fitted(gravity.shape, corners, gravity.invert, gravity.axis)


def _of_geometry(reader: SceneReader, obj: Object, stretch: Matrices) -> shapes.Shape:
    gravity, bevel = settings(obj).gravity, 0.0
    with scratch_scene(reader.scene, {obj: True}, {}) as scratch:
        copy = scratch.copies[obj]
        if gravity.shape == "CURVE" and obj.type == "CURVE":
            copy.data = scratch.owning(meshes.center_line(obj.data))
            bevel = obj.data.bevel_depth * float(np.cbrt(abs(np.linalg.det(stretch))))
        scratch.go_to(reader.start_frame)
        with meshes.evaluated_mesh(scratch.evaluated(copy)) as mesh:
            points = moved_cloud(stretch, meshes.vertices(mesh))
            triangles, edges = meshes.triangles(mesh), meshes.edges(mesh)
    needed, found = {"MESH": ("faces", triangles), "CURVE": ("edges", edges)}.get(
        gravity.shape, ("vertices", points)
    )
    if not len(found) or not np.isfinite(points).all() or not np.ptp(points, axis=0).any():
        cause = f"is {gravity.shape.title()}, but the object has no usable {needed}"
        raise setting_error(obj.name, "gravity.shape", cause, "add some")
    if gravity.shape == "MESH":
        return solid_of(points, triangles[:, ::-1] if np.linalg.det(stretch) < 0 else triangles)
    if gravity.shape == "CURVE":
        return shapes.Tube(bevel, points[edges])
    return shapes.fitted(gravity.shape, points, gravity.invert, gravity.axis)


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


def shape_that_fits(scene: Scene, obj: Object) -> tuple[str, str]:
    """The `gravity.shape` and `gravity.axis` that suit an object's evaluated surface."""
    if obj.type not in meshes.HAS_SURFACE or is_patch(obj):
        return "SPHERE", "Z"
    with scratch_scene(scene, {obj: True}, {}) as scratch:
        scratch.go_to(start_frame(scene))
        evaluated = scratch.evaluated(scratch.copies[obj])
        world = np.array(evaluated.matrix_world, float)
        with meshes.evaluated_mesh(evaluated) as mesh:
            points = meshes.vertices(mesh) * decompose(world).scale
            triangles = meshes.triangles(mesh)
    if not np.isfinite(points).all():
        return "SPHERE", "Z"
    return shapes.likeliest_fit(points, triangles, nearest_axis(without_scale(world)[2, :3]))
