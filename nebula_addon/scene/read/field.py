"""Read the shape of a source's field, as the object is at time zero."""

import numpy as np
from bpy.types import Object

from ...core.errors import setting_error
from ...core.math.arrays import Matrices, Vectors
from ...core.math.transforms import decompose, invert, moved_cloud, without_scale
from ...core.world import shapes
from ..evaluate import meshes
from ..evaluate.scratch import scratch_scene
from ..evaluate.signed_distance import solid_of
from ..patches import is_patch
from ..properties import is_source, settings
from ..reader import SceneReader

_ENDLESS = 1e30
_EMPTY_TUBE = 0.25  # of a torus's outer radius


def is_shaped(obj: Object) -> bool:
    return is_source(obj) and settings(obj).gravity.shape != "SPHERE" and not is_patch(obj)


def read_field_shape(reader: SceneReader, obj: Object, world: Matrices) -> shapes.Shape | None:
    """None for a sphere."""
    if not is_shaped(obj):
        return None
    gravity = settings(obj).gravity
    if obj.type not in meshes.HAS_SURFACE:
        return _of_empty(obj, np.abs(decompose(world).scale) * obj.empty_display_size)
    stretch = invert(without_scale(world)) @ world
    inputs = reader.start_frame, reader.fingerprints.shape(obj), stretch.round(6).tobytes()
    return reader.cache.fetch(
        ("field", obj.name_full),
        (*inputs, gravity.shape, gravity.invert),
        lambda: _of_geometry(reader, obj, stretch),
    )


def _of_empty(obj: Object, half_size: Vectors) -> shapes.Shape:
    """It is as large as it is drawn, but a plane or a cylinder has no end."""
    gravity, (x, y, z) = settings(obj).gravity, half_size
    corner = {
        "PLANE": (_ENDLESS, _ENDLESS, 0),
        "BOX": (x, y, z),
        "CYLINDER": (x, y, _ENDLESS),
        "TORUS": (x, y, _EMPTY_TUBE * z),
    }.get(gravity.shape)
    if corner is None:
        cause = f"is {gravity.shape.title()}, but the object has no geometry"
        raise setting_error(obj.name, "gravity.shape", cause, "choose another")
    return shapes.fitted(gravity.shape, np.array([corner, np.negative(corner)]), gravity.invert)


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
    return shapes.fitted(gravity.shape, points, gravity.invert)
