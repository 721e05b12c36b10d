"""Evaluated geometry as arrays, and curves as the user sees them."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, cast

import numpy as np
from bpy.types import Mesh, Object
from numpy.typing import NDArray

from ...core.math.arrays import Indices, Vectors
from ..snapshots import floats

HAS_SURFACE = {"MESH", "CURVE", "SURFACE", "FONT"}
_CURVE_RESOLUTION = 48
_SPLINE = ("use_cyclic_u", "use_endpoint_u", "use_bezier_u", "order_u", "resolution_u")


def mesh_of(obj: Object) -> Mesh:
    """The data of an object that is known to be a mesh."""
    return cast(Mesh, obj.data)


@contextmanager
def evaluated_mesh(evaluated: Object) -> Iterator[Mesh | None]:
    if evaluated.type == "MESH" and not evaluated.data.is_editmode:
        yield mesh_of(evaluated)
        return
    try:
        yield evaluated.to_mesh() if evaluated.type in HAS_SURFACE else None
    finally:
        evaluated.to_mesh_clear()


def center_line(curve: Any) -> Any:
    """A copy of a curve's data that evaluates to a fine line, without any bevel or fill."""
    data = copy_curve(curve)
    data.bevel_mode, data.bevel_depth, data.extrude, data.dimensions = "ROUND", 0, 0, "3D"
    for spline in data.splines:
        spline.resolution_u = max(spline.resolution_u, _CURVE_RESOLUTION)
    return data


def vertices(mesh: Mesh | None) -> Vectors:
    if mesh is None or not mesh.vertices:
        return np.zeros((0, 3))
    points = np.empty((len(mesh.vertices), 3), np.float32)
    if mesh.is_editmode:  # which hides its attributes
        mesh.vertices.foreach_get("co", points.ravel())
    else:
        positions: Any = mesh.attributes["position"]
        positions.data.foreach_get("vector", points.ravel())
    return points


def triangles(mesh: Mesh | None) -> Indices:
    if mesh is None:
        return np.zeros((0, 3), np.intp)
    # Blender copies these two in bulk, but works out each triangle's `vertices` singly.
    corners = np.empty((len(mesh.loop_triangles), 3), np.int32)
    mesh.loop_triangles.foreach_get("loops", corners.ravel())
    return corner_vertices(mesh).astype(np.intp).take(corners)


def corner_vertices(mesh: Mesh) -> NDArray[np.int32]:
    vertex_of = np.empty(len(mesh.loops), np.int32)
    if mesh.is_editmode:
        mesh.loops.foreach_get("vertex_index", vertex_of)
    elif len(vertex_of):
        layer: Any = mesh.attributes[".corner_vert"]
        layer.data.foreach_get("value", vertex_of)
    return vertex_of


def edges(mesh: Mesh | None) -> Indices:
    ends = np.empty((len(mesh.edges) if mesh else 0, 2), np.int32)
    if mesh:
        mesh.edges.foreach_get("vertices", ends.ravel())
    return ends.astype(np.intp)


def copy_curve(data: Any) -> Any:
    """Copy a curve as it is seen. In Edit Mode, Blender's own copy has the earlier shape."""
    copy = data.copy()
    if data.is_editmode:
        copy.splines.clear()
        for spline in data.splines:
            _copy_spline(spline, copy.splines.new(spline.type))
    return copy


def _copy_spline(spline: Any, copy: Any) -> None:
    kind = "bezier_points" if spline.type == "BEZIER" else "points"
    points, new = getattr(spline, kind), getattr(copy, kind)
    new.add(len(points) - 1)
    # New handles are free, so they stay where they are put.
    for part in ("co", "handle_left", "handle_right") if spline.type == "BEZIER" else ("co",):
        new.foreach_set(part, floats(points, part, len(points[0].co)).ravel())
    for name in _SPLINE:
        setattr(copy, name, getattr(spline, name))
