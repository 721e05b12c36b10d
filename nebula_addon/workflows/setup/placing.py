"""Add a planet under what is in the scene, and find the source nearest to an object."""

import numpy as np
from bpy.types import Object, Scene, ViewLayer
from mathutils import Vector

from ...assets.planet import add_planet as build_planet
from ...core.math.arrays import Vectors, length, perpendicular, tangent_part, unit, unit_or
from ...core.math.local_frame import UP
from ...core.math.transforms import moved_cloud, origin
from ...kinds import switch_on
from ...kinds.orbit import ORBIT
from ...scene import checks
from ...scene.evaluate import meshes
from ...scene.patches import about_center
from ...scene.properties import is_source, settings

_USUAL_RADIUS = 10.0
_RADIUS_PER_HEIGHT = 5.0


def add_planet(
    scene: Scene, view_layer: ViewLayer, radius: float = 0.0, relief: float = 0.04, seed: int = 0
) -> Object:
    """A radius of zero suits the size of what is there."""
    content = _visible_points(
        [obj for obj in view_layer.objects if obj.visible_get() and not is_source(obj)], view_layer
    )
    low, high = (content.min(axis=0), content.max(axis=0)) if len(content) else np.zeros((2, 3))
    radius = radius or suitable_radius(float(high[2] - low[2]))
    planet = build_planet(scene, radius=radius, relief=relief, seed=seed)
    planet.location = Vector((*(low + high)[:2] / 2, low[2] - summit(planet)))
    settings(planet).gravity.enabled = True
    return planet


def suitable_radius(body_height: float) -> float:
    return max(_USUAL_RADIUS, _RADIUS_PER_HEIGHT * body_height)


def summit(planet: Object) -> float:
    """How far its mesh reaches straight up from its origin."""
    points = meshes.vertices(meshes.mesh_of(planet))
    return float(length(points[np.argmax(unit(points) @ UP)]))


def _visible_points(objects: list[Object], view_layer: ViewLayer) -> Vectors:
    """The posed vertices of these objects, or the joints of a bare skeleton, in world space."""
    view_layer.update()
    clouds: list[Vectors] = [np.zeros((0, 3))]
    for obj in objects:
        evaluated = obj.evaluated_get(view_layer.depsgraph)
        with meshes.evaluated_mesh(evaluated) as mesh:
            points = meshes.vertices(mesh)
        if obj.type == "ARMATURE" and not any(
            child.type == "MESH" for child in obj.children_recursive
        ):
            points = np.array([bone.head for bone in evaluated.pose.bones]).reshape(-1, 3)
        clouds.append(moved_cloud(np.array(evaluated.matrix_world), points))
    return np.concatenate(clouds)


def add_orbit(obj: Object, center: Object) -> None:
    """Go round the center itself, as level as can be, for ever."""
    checks.check_editable(obj)
    middle = origin(about_center(center, np.array(center.matrix_world)))
    outward = unit(np.array(obj.matrix_world.translation) - middle)
    orbit = settings(obj).orbit
    orbit.center, orbit.repeat_count = center, -1
    orbit.axis = unit_or(tangent_part(UP, outward), perpendicular(outward), 0.1).tolist()
    switch_on(obj, ORBIT)
