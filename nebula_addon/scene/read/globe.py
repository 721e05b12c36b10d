"""Read a planet's whole surface, as it is without the holes that patches fill."""

from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from bpy.types import Material, Mesh, Object, Scene

from ...core.errors import ITSELF, object_error, setting_error
from ...core.math.arrays import Flags, Floats, Indices, Matrices
from ...core.math.transforms import affine, invert, moved_cloud, without_scale
from ...core.world.floating_origin.patch import Globe
from ..evaluate import meshes
from ..evaluate.sampling import Sampler
from ..evaluate.scratch import scratch_scene
from ..patches import holes_of
from ..snapshots import floats
from ..versions import start_frame

# The attributes that a patch takes over: each type's field and width.
FIELDS = {"FLOAT2": ("vector", 2), "FLOAT_COLOR": ("color", 4), "BYTE_COLOR": ("color", 4)}


class _Attr(NamedTuple):
    name: str
    data_type: Any
    domain: Any
    values: Floats  # (triangles, 3, width)


@dataclass(frozen=True)
class SurfaceLayers:
    """How the globe's triangles look."""

    materials: list[Material | None]
    material_index: Indices
    is_smooth: Flags
    layers: list[_Attr]


def read_globe(scene: Scene, planet: Object) -> tuple[Globe, SurfaceLayers, Matrices]:
    """Read a globe in the planet's space, with the matrix that takes its own mesh there."""
    stretch = stretch_of(scene, planet)
    with scratch_scene(scene, {planet: True}, {}) as scratch:
        copy = scratch.copies[planet]
        for hole in holes_of(copy):
            copy.modifiers.remove(hole)
        scratch.go_to(start_frame(scene))
        evaluated = scratch.evaluated(copy)
        with meshes.evaluated_mesh(evaluated) as mesh:
            triangles = meshes.triangles(mesh)
            if mesh is None or not len(triangles):
                cause = "has no faces for a patch"
                raise setting_error(planet.name, ITSELF, cause, "choose a mesh")
            points = moved_cloud(stretch, meshes.vertices(mesh))
            if not np.isfinite(points).all():
                raise object_error(planet.name, "a vertex is not a number", "correct it")
            faces = _indices(mesh.loop_triangles, "polygon_index", 1)[:, 0]
            centers = moved_cloud(stretch, floats(mesh.polygons, "center", 3))[faces]
            return Globe(points, triangles, centers), _skin(mesh, faces, triangles), stretch


def stretch_of(scene: Scene, planet: Object) -> Matrices:
    """An object's scale at time zero, free of the rounding of its turn."""
    frames = np.array([float(start_frame(scene))])
    sampler = Sampler(scene, frames, {}, [planet], [(planet, "scale"), (planet, "delta_scale")])
    world = sampler.world(planet)[0]
    whole = invert(without_scale(world))[:3, :3] @ world[:3, :3]
    own = np.diag(sampler.values(planet, "scale")[0] * sampler.values(planet, "delta_scale")[0])
    is_own = np.abs(whole - own).max() < 1e-5 * np.abs(own).max()
    return affine(own if is_own else whole, np.zeros(3))


def _skin(mesh: Mesh, faces: Indices, triangles: Indices) -> SurfaceLayers:
    rows = {"POINT": triangles, "CORNER": _indices(mesh.loop_triangles, "loops", 3)}
    attributes: Any = mesh.attributes
    layers = [
        _Attr(a.name, a.data_type, a.domain, floats(a.data, *FIELDS[a.data_type])[rows[a.domain]])
        for a in attributes
        if a.data_type in FIELDS and a.domain in rows and not a.name.startswith(".")
    ]
    is_smooth = np.empty(len(mesh.polygons), bool)
    mesh.polygons.foreach_get("use_smooth", is_smooth)
    materials: Any = [material and material.original for material in mesh.materials]
    slots = _indices(mesh.polygons, "material_index", 1)[:, 0]
    return SurfaceLayers(materials, slots[faces], is_smooth[faces], layers)


def _indices(items: Any, name: str, width: int) -> Indices:
    values = np.empty((len(items), width), np.int32)
    items.foreach_get(name, values.ravel())
    return values.astype(np.intp)
