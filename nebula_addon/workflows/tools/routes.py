"""Make a drawn stroke into a curve for a walker or a vehicle to follow."""

import zlib
from typing import Any

import bpy
import numpy as np
from bpy.types import Object, Scene
from mathutils import Matrix

from ...core.errors import object_error
from ...core.math.arrays import Matrices, Vectors, length
from ...core.math.transforms import invert, moved_cloud, without_scale
from ...core.path.stroke import BezierPath, spline_through
from ...engine import events
from ...engine.cache import cache_of
from ...scene import checks
from ...scene.properties import ground_settings, is_vehicle, settings
from ...scene.reader import SceneReader
from ...scene.rigs.characters import clips_of
from ...scene.snapshots import floats
from ...scene.worlds import planet_of
from ..setup.drive import drive_on_planet, is_whole_vehicle
from ..setup.walk import walk_on_planet
from .carrying import own_route
from .picked_ground import PickedGround, frame_of

_AS_DRAWN = "nebula_as_drawn"
_PARTS = ("co", "handle_left", "handle_right")


def draw_route(
    scene: Scene, walker: Object, picked: PickedGround, stroke_planet: Vectors
) -> Object:
    """Make a stroke a route, and return the curve. It is set walking or driving if need be."""
    checks.check_editable(walker)
    if len(stroke_planet) < 2 or not length(np.ptp(stroke_planet, axis=0)) > 0:
        raise object_error(walker.name, "the route has no length", "drag over the ground")
    if is_vehicle(walker):
        settings(walker).drive.planet = picked.planet
    elif not planet_of(walker) and _is_on_wheels(SceneReader(scene), walker):
        walker = drive_on_planet(scene, [walker], picked.planet)
    elif planet_of(walker) != picked.planet:
        walker = walk_on_planet(scene, walker, picked.planet, None)
    spline, walk = spline_through(picked.ground, stroke_planet), ground_settings(walker)
    curve = own_route(cache_of(scene).look_at(scene), walker)
    # The last one is drawn over, unless the user has put work into it.
    if curve is None or curve.data.users > 1 or curve.get(_AS_DRAWN) != _checksum(curve):
        curve = add_beside(scene, walker, f"{walker.name} Route", _new_curve(walker))
        curve.show_in_front = True
    fix_to_planet(curve, picked.planet)
    to_own = invert(without_scale(np.array(picked.planet.matrix_world))) @ frame_of(picked.planet)
    _shape(curve.data, spline, to_own)
    curve[_AS_DRAWN] = _checksum(curve)
    walk.curve, walk.route, walk.loop = curve, "CURVE", walk.loop and spline.is_closed
    return curve


def _is_on_wheels(reader: SceneReader, obj: Object) -> bool:
    with events.paused():
        has_clips = clips_of(reader.character(obj), bpy.data.actions)
        return not has_clips and is_whole_vehicle(reader, obj)


def add_beside(scene: Scene, neighbour: Object, name: str, data: Any) -> Object:
    """A new guide object, which never renders, in the same collection if that can take it."""
    obj = bpy.data.objects.new(name, data)
    own = {scene.collection, *scene.collection.children_recursive}
    collections = [c for c in neighbour.users_collection if c in own and not c.override_library]
    next((c for c in collections if c.is_editable), scene.collection).objects.link(obj)
    obj.hide_render = True
    return obj


def fix_to_planet(obj: Object, planet: Object) -> None:
    """Parent it so that it takes the planet's origin and turn, but keeps a scale of one."""
    world = np.array(planet.matrix_world)
    obj.parent, obj.matrix_basis = planet, Matrix()
    obj.matrix_parent_inverse = Matrix((invert(world) @ without_scale(world)).tolist())


def _new_curve(walker: Object) -> Any:
    data = bpy.data.curves.new(f"{walker.name} Route", "CURVE")
    data.dimensions = "3D"
    return data


def _shape(data: Any, spline: BezierPath, to_own: Matrices) -> None:
    data.splines.clear()
    own = data.splines.new("BEZIER")
    own.bezier_points.add(len(spline.points) - 1)
    own.use_cyclic_u = spline.is_closed
    places = moved_cloud(to_own, np.array(spline[:3]))
    for point, place, before, after in zip(own.bezier_points, *places, strict=True):
        point.handle_left_type = point.handle_right_type = "FREE"
        point.co, point.handle_left, point.handle_right = place, before, after
        point.handle_left_type = point.handle_right_type = "ALIGNED"


def _checksum(curve: Object) -> str:
    splines = curve.data.splines
    shape = b"".join(floats(s.bezier_points, part, 3).tobytes() for s in splines for part in _PARTS)
    return f"{len(splines)} {len(curve.modifiers)} {zlib.crc32(shape):x}"
