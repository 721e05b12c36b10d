"""Read the route of an actor that keeps to the ground."""

from collections.abc import Mapping

import numpy as np
from bpy.types import FCurve, NlaStrip, Object

from ...core.errors import setting_error
from ...core.math.arrays import Floats, Matrices, Vectors
from ...core.math.transforms import moved, moved_cloud, origin
from ...core.motion import Actor
from ...core.path.route import Route
from ..animation import curves
from ..evaluate import meshes
from ..evaluate.sampling import Sampler
from ..evaluate.scratch import scratch_scene
from ..properties import ground_settings
from ..reader import SceneReader

_POINTS_A_KEY = 32
_BENDS_CURVES = {"HOOK", "SHRINKWRAP", "LATTICE", "ARMATURE", "CURVE", "SIMPLE_DEFORM", "CAST"}


def read_route(
    reader: SceneReader, obj: Object, actor: Actor, to_planet: Matrices, keeps_time: bool
) -> Route:
    """Routes are fixed to the planet as they lie at time zero."""
    own, now = ground_settings(obj), np.array([float(reader.start_frame)])
    route = Route(own.route, loop=own.loop)
    if own.route == "TARGET" and own.target:
        world = Sampler(reader.scene, now, reader.solved, [own.target]).world(own.target)
        route = Route("TARGET", moved(to_planet, origin(world)))
    elif own.route == "CURVE" and own.curve:
        points, closed = _curve_points(reader, obj, own.curve)
        route = Route("CURVE", moved_cloud(to_planet, points), closed, loop=own.loop)
    elif own.route == "KEYS":
        mount, start = actor.mount, actor.timeline.start_index
        parent = np.broadcast_to(mount.parent_world, actor.own_world.shape)[start]
        points, marks, key_frames = _keyed_points(reader, obj)
        points = moved_cloud(to_planet @ parent, points + mount.deltas.location[start])
        timing = (marks, key_frames - reader.start_frame) if keeps_time else (None, None)
        route = Route("KEYS", points, False, *timing)
    if own.loop and not (route.closed or own.route == "AROUND"):
        raise setting_error(
            obj.name, route_setting(obj, "loop"), "needs the Around route or a cyclic curve"
        )
    return route


def route_setting(obj: Object, name: str) -> str:
    return ground_settings(obj).path_from_id(name).removeprefix("nebula.")


def _curve_points(reader: SceneReader, actor: Object, curve: Object) -> tuple[Vectors, bool]:
    """The first spline as Blender evaluates it, without any bevel."""
    points: Vectors = np.zeros((0, 3))
    if curve.type == "CURVE" and curve.data.splines:
        with scratch_scene(reader.scene, {curve: True}, reader.solved) as scratch:
            copy = scratch.copies[curve]
            copy.data = data = scratch.owning(meshes.center_line(curve.data))
            for spline in data.splines[1:]:
                data.splines.remove(spline)
            for modifier in [m for m in copy.modifiers if m.type not in _BENDS_CURVES]:
                copy.modifiers.remove(modifier)
            scratch.go_to(reader.start_frame)
            evaluated = scratch.evaluated(copy)
            with meshes.evaluated_mesh(evaluated) as mesh:
                points = moved_cloud(np.array(evaluated.matrix_world), meshes.vertices(mesh))
    if len(points) < 2 or not np.isfinite(points).all():
        cause = f'"{curve.name}" has no spline to follow'
        raise setting_error(
            actor.name,
            route_setting(actor, "curve"),
            cause,
            "choose a curve with two points or more",
        )
    return points, curve.data.splines[0].use_cyclic_u


def _keyed_points(reader: SceneReader, obj: Object) -> tuple[Vectors, Floats, Floats]:
    """The path of the location keys, which of its points are keys, and their frames."""
    authored = reader.authored(obj)
    in_strips = [f for strip in curves.strips_of(authored.tracks) for f in _strip_keys(strip)]
    key_frames = np.unique([*_location_keys(authored.curves), *in_strips])
    if not len(key_frames):
        raise setting_error(
            obj.name,
            route_setting(obj, "route"),
            "is Keys, but the object has no location keys",
            "key its location",
        )
    marks = np.arange(len(key_frames)) * float(_POINTS_A_KEY)
    frames = np.interp(np.arange(marks[-1] + 1), marks, key_frames)
    layered = [(obj, "location")] if in_strips else []
    sampler = Sampler(reader.scene, frames, {}, settings=layered)
    return sampler.values(obj, "location"), marks, key_frames.astype(float)


def _location_keys(own: Mapping[curves.Channel, FCurve]) -> list[float]:
    located = [curve for (path, _), curve in own.items() if path == "location"]
    return [frame for curve in located for frame in curves.key_values(curve, "co")[::2].tolist()]


def _strip_keys(strip: NlaStrip) -> list[float]:
    """The frames on which it plays its location keys."""
    keys = np.array(_location_keys(curves.curves_of(strip.action, curves.slot_of(strip))))
    first, last = strip.action_frame_start, strip.action_frame_end
    keys = np.clip(last - keys if strip.use_reverse else keys - first, 0, last - first)
    laps = np.arange(np.ceil(strip.repeat))[:, None] * (last - first)
    frames = strip.frame_start + (keys + laps).ravel() * strip.scale
    return list(np.minimum(frames, strip.frame_end))
