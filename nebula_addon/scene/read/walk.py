"""Read a walker: its ground, its route and its pace."""

import math
from collections.abc import Mapping
from typing import NamedTuple

import numpy as np
from bpy.types import FCurve, NlaStrip, Object

from ...core.character.schedule import lookahead_frames
from ...core.errors import NebulaError, setting_error
from ...core.math.arrays import Floats, Matrices, Vectors
from ...core.math.transforms import invert, moved, moved_cloud, origin
from ...core.motion import Timeline
from ...core.motions.walk.plan import Walk
from ...core.path.route import Route
from ...core.world.ground import Ground
from ..animation import curves
from ..dependencies import ground_pieces
from ..evaluate import meshes
from ..evaluate.sampling import Sampler
from ..evaluate.scratch import scratch_scene
from ..patches import planet_frame
from ..properties import settings
from ..reader import SceneReader
from .bodies import read_ground
from .gait import read_gait

_SPEED, _TURN_RATE = "nebula.walk.speed", "nebula.walk.turn_rate"
_POINTS_A_KEY = 32
_BENDS_CURVES = {"HOOK", "SHRINKWRAP", "LATTICE", "ARMATURE", "CURVE", "SIMPLE_DEFORM", "CAST"}


class Planet(NamedTuple):
    world: Matrices  # without its scale
    ground: Ground


class Planets:
    """What walkers walk on over some frames, read once for all who share it."""

    def __init__(self, reader: SceneReader, sampler: Sampler, start_index: int) -> None:
        self._reader, self._sampler, self._start = reader, sampler, start_index
        self._found: dict[tuple[Object, ...], Planet] = {}

    def under(self, walker: Object) -> Planet:
        planet, pieces = settings(walker).walk.planet, ground_pieces(self._reader, walker)
        assert planet is not None
        if (key := (planet, *pieces)) not in self._found:
            found = read_ground(self._reader, planet, pieces, self._sampler, self._start)
            if not found:
                raise no_faces(walker, planet)
            self._found[key] = Planet(planet_frame(planet, self._sampler.world(planet)), found[0])
        return self._found[key]


def no_faces(walker: Object, planet: Object) -> NebulaError:
    problem = f'"{planet.name}" has no faces to walk on; choose a mesh'
    return setting_error(walker.name, "walk.planet", problem)


def read_walk(
    reader: SceneReader,
    obj: Object,
    sampler: Sampler,
    timeline: Timeline,
    planets: Planets | None = None,
) -> Walk:
    walk, start = settings(obj).walk, timeline.start_index
    assert walk.planet is not None
    gait = read_gait(reader, obj, sampler.world(obj)[start])
    planet = (planets or Planets(reader, sampler, start)).under(obj)
    authored = sampler.authored(obj)
    # Read on to the last key, so that no frame depends on where the range ends.
    ends = [
        c.range()[1] for (path, _), c in authored.curves.items() if path in (_SPEED, _TURN_RATE)
    ]
    last = math.ceil(max(timeline.last, *ends, timeline.start)) + lookahead_frames(
        gait, timeline.fps
    )
    frames = np.arange(timeline.start, last + 1.0)
    rates = Sampler(reader.scene, frames, reader.solved, (), [(obj, _SPEED), (obj, _TURN_RATE)])
    has_speed = authored.is_animated(_SPEED) or walk.speed > 0
    speed = np.maximum(rates.values(obj, _SPEED)[:, 0], 0) if has_speed else None
    if walk.loop and authored.is_animated(_SPEED):
        raise setting_error(
            obj.name, "walk.loop", "needs a steady speed; remove the keys on walk.speed"
        )
    to_planet = invert(planet.world[start])
    return Walk(
        walk.planet.name_full,
        planet.world,
        planet.ground,
        gait,
        _route(reader, obj, sampler, to_planet, start, keeps_time=not has_speed),
        rates.values(obj, _TURN_RATE)[:, 0],
        speed,
        walk.plant_feet,
        walk.lean,
        walk.phase,
    )


def _route(
    reader: SceneReader,
    obj: Object,
    sampler: Sampler,
    to_planet: Matrices,
    start: int,
    keeps_time: bool,
) -> Route:
    """Routes are fixed to the planet as they lie at time zero."""
    walk, now = settings(obj).walk, np.array([float(reader.start_frame)])
    route = Route(walk.route, loop=walk.loop)
    if walk.route == "TARGET" and walk.target:
        world = Sampler(reader.scene, now, reader.solved, [walk.target]).world(walk.target)
        route = Route("TARGET", moved(to_planet, origin(world)))
    elif walk.route == "CURVE" and walk.curve:
        points, closed = _curve_points(reader, obj, walk.curve)
        route = Route("CURVE", moved_cloud(to_planet, points), closed, loop=walk.loop)
    elif walk.route == "KEYS":
        mount = sampler.mount(obj)
        parent = np.broadcast_to(mount.parent_world, sampler.world(obj).shape)[start]
        points, marks, key_frames = _keyed_points(reader, obj)
        points = moved_cloud(to_planet @ parent, points + mount.deltas.location[start])
        timing = (marks, key_frames - reader.start_frame) if keeps_time else (None, None)
        route = Route("KEYS", points, False, *timing)
    if walk.loop and not (route.closed or walk.route == "AROUND"):
        raise setting_error(obj.name, "walk.loop", "needs the Around route or a cyclic curve")
    return route


def _curve_points(reader: SceneReader, walker: Object, curve: Object) -> tuple[Vectors, bool]:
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
        problem = f'"{curve.name}" has no spline to follow; choose a curve with two points or more'
        raise setting_error(walker.name, "walk.curve", problem)
    return points, curve.data.splines[0].use_cyclic_u


def _keyed_points(reader: SceneReader, obj: Object) -> tuple[Vectors, Floats, Floats]:
    """The path of the location keys, which of its points are keys, and their frames."""
    authored = reader.authored(obj)
    in_strips = [f for strip in curves.strips_of(authored.tracks) for f in _strip_keys(strip)]
    key_frames = np.unique([*_location_keys(authored.curves), *in_strips])
    if not len(key_frames):
        raise setting_error(obj.name, "walk.route", "is Keys, but the object has no location keys")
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
