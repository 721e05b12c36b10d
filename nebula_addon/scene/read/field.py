"""Read the shape of a source's field, as the object is at time zero."""

import numpy as np
from bpy.types import Object

from ...core import shapes
from ...core.arrays import Matrices, Vectors
from ...core.errors import setting_error
from ...core.transforms import decompose, invert, moved_cloud, without_scale
from .. import meshes
from ..distance import solid_of
from ..patches import is_patch
from ..properties import is_source, settings
from ..reading import Reading
from ..stage import staged

_ENDLESS = 1e30
_EMPTY_TUBE = 0.25  # of a torus's outer radius


def is_shaped(obj: Object) -> bool:
    return is_source(obj) and settings(obj).gravity.shape != "SPHERE" and not is_patch(obj)


def read_field_shape(reading: Reading, obj: Object, world: Matrices) -> shapes.Shape | None:
    """None for a sphere."""
    if not is_shaped(obj):
        return None
    gravity = settings(obj).gravity
    if obj.type not in meshes.HAS_SURFACE:
        return _of_empty(obj, np.abs(decompose(world).scale) * obj.empty_display_size)
    stretch = invert(without_scale(world)) @ world
    inputs = reading.start_frame, reading.fingerprints.shape(obj), stretch.round(6).tobytes()
    return reading.memory.recall(
        ("field", obj.name_full),
        (*inputs, gravity.shape, gravity.invert),
        lambda: _of_geometry(reading, obj, stretch),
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
        problem = f"is {gravity.shape.title()}, but the object has no geometry; choose another"
        raise setting_error(obj.name, "gravity.shape", problem)
    return shapes.fitted(gravity.shape, np.array([corner, np.negative(corner)]), gravity.invert)


def _of_geometry(reading: Reading, obj: Object, stretch: Matrices) -> shapes.Shape:
    gravity, bevel = settings(obj).gravity, 0.0
    with staged(reading.scene, {obj: True}, {}) as stage:
        double = stage.doubles[obj]
        if gravity.shape == "CURVE" and obj.type == "CURVE":
            double.data = stage.owning(meshes.center_line(obj.data))
            bevel = obj.data.bevel_depth * float(np.cbrt(abs(np.linalg.det(stretch))))
        stage.go_to(reading.start_frame)
        with meshes.evaluated_mesh(stage.evaluated(double)) as mesh:
            points = moved_cloud(stretch, meshes.vertices(mesh))
            triangles, edges = meshes.triangles(mesh), meshes.edges(mesh)
    needed, found = {"MESH": ("faces", triangles), "CURVE": ("edges", edges)}.get(
        gravity.shape, ("vertices", points)
    )
    if not len(found) or not np.isfinite(points).all() or not np.ptp(points, axis=0).any():
        problem = f"is {gravity.shape.title()}, but the object has no usable {needed}; add some"
        raise setting_error(obj.name, "gravity.shape", problem)
    if gravity.shape == "MESH":
        return solid_of(points, triangles[:, ::-1] if np.linalg.det(stretch) < 0 else triangles)
    if gravity.shape == "CURVE":
        return shapes.Tube(bevel, points[edges])
    return shapes.fitted(gravity.shape, points, gravity.invert)
