"""Plan a crowd of walkers, and give each copy its route as location keys."""

import math
from dataclasses import dataclass, replace

import numpy as np
from bpy.types import Object, Scene

from ...core.crowd.simulation import CrowdSetup, simulate_crowd
from ...core.crowd.steering import LONGEST_STEP, DynamicObstacles, Walkers
from ...core.crowd.walkable import Colliders, WalkableArea
from ...core.errors import NebulaError, setting_error
from ...core.math import rotations
from ...core.math.arrays import Floats, Matrices, Vectors, length, tangent_part, unit
from ...core.math.local_frame import UP, Axes, frame_from, frames_of
from ...core.math.transforms import invert, moved, moved_cloud, origin, size_and_shape, turned
from ...core.path.ground_path import ground_under
from ...core.world.ground import Ground
from ...engine.cache import cache_of
from ...engine.solve import solve
from ...scene.bakes.authored import Authored
from ...scene.crowds.members import COPY, PART
from ...scene.crowds.surroundings import (
    PropTree,
    ground_of,
    obstacles_of,
    read_geometry,
    target_pieces,
    worlds_at_start,
)
from ...scene.evaluate.sampling import Sampler
from ...scene.patches import fine_reach, planet_frame
from ...scene.properties import is_driven, settings
from ...scene.read.bodies import read_ground
from ...scene.read.character.acts import halting_strips
from ...scene.read.character.gait import read_gait
from ...scene.reader import SceneReader
from ...scene.rigs.characters import clip_curves
from ...scene.rigs.evaluator import rig_evaluator
from ...scene.worlds import planet_of
from ...write import crowd_copies
from ...write.crowd_copies import Pattern, discard_unused
from ..setup.walk import walk_on_planet
from .models import ScatterPlan, Spawns, varied

_POSES_MEASURED = 8
_SKIN = 0.06  # of its height, round the joints of a bare skeleton
_MOST_OFF_CENTRE = 1.4
_MARGIN = 1.1  # a walker rounds its corners, and so strays a little from its keys

# Routes go on past the range, or its last frames would show everyone coming to a halt.
_SPARE_SECONDS = 2.5
_LONGEST_STEP_SECONDS = 0.5
_MOST_KEYS = 5_000_000


@dataclass(frozen=True)
class WalkerMetrics:
    """A walker's measurements, at size one."""

    radius: float
    height: float
    pace: float  # distance a second
    axes: Axes
    problem: str


@dataclass(frozen=True)
class Prototype:
    """A model's pattern that is set up to walk, with its measurements."""

    pattern: Pattern
    metrics: WalkerMetrics
    world: Matrices
    speed: float  # its model's, if that has a steady one
    keeps_scale: bool
    muted: list[str]  # its acts that would have stopped a copy

    @property
    def size(self) -> float:
        return size_and_shape(self.world)[0]


def prepare_walker(scene: Scene, pattern: Pattern, crowd: Object) -> Prototype:
    """Set a pattern walking by location keys, which each of its copies is then given."""
    own, top = settings(crowd).crowd, pattern.top
    playing = top.animation_data.action if top.animation_data else None
    was_kept = bool(playing and playing.use_fake_user)
    walk_on_planet(scene, top, own.planet, None)
    # The clip is the model's, which must not be changed.
    if playing and playing.use_fake_user != was_kept:
        playing.use_fake_user = was_kept
    if top.animation_data and top.animation_data.action not in {None, playing}:
        top.animation_data.action[COPY] = PART
    discard_unused([playing])

    reader, walk = cache_of(scene).look_at(scene), settings(top).walk
    (world,) = worlds_at_start(reader, [top])
    speed = 0.0 if Authored(top).is_animated("nebula.walk.speed") else walk.speed
    clip = clip_curves(reader.character(top), walk.action).get(top, {}) if walk.action else {}
    # Root motion on the object is measured against the object's own scale.
    keeps_scale = ("location", 0) in clip and ("scale", 0) not in clip
    pattern.detach(world, keeps_scale)
    walk.route, walk.speed, walk.loop, walk.ground = "KEYS", 0, False, own.ground
    walk.target = walk.curve = None
    walk.footprints.clear()
    reader = cache_of(scene).look_at(scene)
    metrics = measure_walker(reader, top, world)
    # A copy that stopped would miss its keys, and stand in the others' way.
    for strip in (halting := halting_strips(reader, top, read_gait(reader, top, world))):
        strip.mute = True
    return Prototype(pattern, metrics, world, speed, keeps_scale, [s.name for s in halting])


def measure_walker(reader: SceneReader, walker: Object, world: Matrices) -> WalkerMetrics:
    gait = read_gait(reader, walker, world)
    with rig_evaluator(reader.character(walker), reader.scene) as evaluator:
        clip = evaluator.clip(settings(walker).walk.action)
        frames = np.linspace(*gait.walk.frames, _POSES_MEASURED, endpoint=False)
        poses, cloud, _ = evaluator.skin(evaluator.play(clip, frames))
    points = cloud.points()
    skin = 0.0 if points.size else _SKIN * gait.rig.height
    points = (points if points.size else poses[:, 1:, :3, 3]) * size_and_shape(world)[1]
    plan = (points @ rotations.to_matrix(gait.rig.axes.frame))[..., :2]
    radius = gait.rig.height / 4
    if plan.size:
        middle = (plan.min(axis=1, keepdims=True) + plan.max(axis=1, keepdims=True)) / 2
        # A clip may travel, or keep the body far from its origin. The walk takes that out.
        radius = min(length(plan).max(), _MOST_OFF_CENTRE * length(plan - middle).max())
    radius, pace = _MARGIN * (float(radius) + skin), gait.pace * reader.fps
    return WalkerMetrics(radius, gait.rig.height, pace, gait.rig.axes, gait.problem)


def plan_walkers(
    reader: SceneReader,
    crowd: Object,
    by_model: dict[Object, Prototype],
    spawns: Spawns,
    last: int,
    replaced: set[Object],
) -> ScatterPlan:
    own, random, distinct = settings(crowd).crowd, spawns.random, list(by_model.values())
    copies = [distinct[index] for index in spawns.model]
    sizes = spawns.size * [prototype.size for prototype in copies]
    colliders = Colliders(
        sizes * [prototype.metrics.radius for prototype in copies],
        sizes * [prototype.metrics.height for prototype in copies],
    )
    usual = [
        own.speed or p.speed or p.metrics.pace * size for p, size in zip(copies, sizes, strict=True)
    ]
    warnings = [
        f'the feet of "{model.name}" are not planted: {prototype.metrics.problem}'
        for model, prototype in by_model.items()
        if prototype.metrics.problem
    ]
    warnings += [
        f'the copies of "{model.name}" walk on without its act "{name}", which uses the legs'
        for model, prototype in by_model.items()
        for name in prototype.muted
    ]
    speed = varied(random, len(copies), own.speed_variation) * usual / reader.fps
    phases = random.random(len(copies))
    frames = _key_frames(reader, crowd, float((colliders.radius / speed).min()), last)
    room = colliders.radius + own.spacing / 2
    walkers = Walkers(colliders, room, speed * (frames[1] - frames[0]))

    planet_world = planet_frame(own.planet, worlds_at_start(reader, [own.planet])[0])
    others, unknown = _read_obstacles(reader, crowd, by_model, frames, replaced)
    setup = _read_setup(reader, crowd, planet_world, walkers, others)
    places, heading, cut_off, collides = simulate_crowd(setup, random)
    warnings += unknown
    if cut_off:
        warnings.append(
            f"{cut_off} of them have no way to the target; move it, or raise crowd.max_slope"
        )
    if (collides := collides[frames <= last]).any():
        warnings.append(
            f"{collides.any(axis=0).sum()} of them cannot get out of another walker's way, "
            f"first near frame {frames[collides.any(axis=1).argmax()]:.0f}; try another crowd.seed"
        )
    up = setup.walkable.ground.up_at(places[0])
    facing = frame_from(turned(planet_world, up), turned(planet_world, heading))
    routes = moved_cloud(planet_world, places)

    def apply(member: Object, index: int) -> None:
        prototype, turn = copies[index], rotations.IDENTITY
        # One that stands askew in its own space is known by how it stands, so it is not turned.
        if settings(member).is_property_set("up_axis"):
            stands = frames_of(prototype.world[None], prototype.metrics.axes)[0]
            turn = rotations.multiply(facing[index], rotations.inverse(stands))
        crowd_copies.place(
            member, routes[0, index], turn, spawns.size[index], prototype.keeps_scale
        )
        crowd_copies.key_route(member, frames, routes[:, index])
        settings(member).walk.phase = phases[index]

    return ScatterPlan(apply, warnings)


def _key_frames(reader: SceneReader, crowd: Object, frames_a_radius: float, last: int) -> Floats:
    apart = max(int(min(LONGEST_STEP * frames_a_radius, _LONGEST_STEP_SECONDS * reader.fps)), 1)
    steps = math.ceil((max(last - reader.start_frame, 0) + _SPARE_SECONDS * reader.fps) / apart)
    if steps * settings(crowd).crowd.count > _MOST_KEYS:
        cause = f"needs over {_MOST_KEYS:,} keys up to frame {last}"
        raise setting_error(crowd.name, "crowd.count", cause, "lower it, or end sooner")
    return reader.start_frame + apart * np.arange(steps + 1.0)


def _read_setup(
    reader: SceneReader,
    crowd: Object,
    planet_world: Matrices,
    walkers: Walkers,
    others: DynamicObstacles,
) -> CrowdSetup:
    own, pieces = settings(crowd).crowd, ground_of(crowd)
    now = np.array([reader.start_frame], float)
    sampler = Sampler(reader.scene, now, reader.solved, [own.planet])
    if (found := read_ground(reader, own.planet, pieces, sampler, 0)) is None:
        cause = f'"{own.planet.name}" has no faces to walk on'
        raise setting_error(crowd.name, "crowd.planet", cause, "choose a mesh")
    ground = found[0]
    vertices, triangles = read_geometry(reader, pieces, planet_world, instances=False)
    props = read_geometry(reader, obstacles_of(reader, crowd), planet_world, instances=True)

    def under(obj: Object, setting: str) -> Vectors:
        own_planet = invert(planet_world) @ worlds_at_start(reader, [obj])[0]
        # At the planet's centre there is no vertical, so the object's own up chooses one.
        nudged = origin(own_planet) + 0.01 * walkers.room.min() * unit(turned(own_planet, UP))
        if (spot := ground_under(ground, nudged)) is None:
            cause = f'needs ground under "{obj.name}"'
            raise setting_error(crowd.name, setting, cause, "move that over the planet's surface")
        return spot

    # The rest of a real-size planet is too coarse to walk on, and out of sight.
    spread, middle = (own.spread, crowd) if own.spread else (fine_reach(own.planet), own.planet)
    target, keep_back = None, 0.0
    if own.target:
        target = under(own.target, "crowd.target")
        shape = read_geometry(reader, target_pieces(reader, crowd), planet_world, instances=True)
        keep_back = max(
            own.target_distance or 2 * float(walkers.room.mean()),
            _footprint(ground, shape.vertices, target, float(walkers.colliders.height.max())),
        )
    return CrowdSetup(
        crowd.name,
        WalkableArea(ground, own.max_slope, PropTree.of(props)),
        vertices[triangles],
        walkers,
        others,
        under(middle, "crowd.spread") if spread else np.zeros(3),
        spread or np.inf,
        target,
        keep_back,
    )


def _footprint(ground: Ground, points: Vectors, spot: Vectors, height: float) -> float:
    """How far from the spot a shape reaches, below head height."""
    up = ground.up_at(spot)
    low = (points - spot)[(points - spot) @ up < height]
    return float(length(tangent_part(low, up)).max(initial=0))


def _read_obstacles(
    reader: SceneReader,
    crowd: Object,
    models: dict[Object, Prototype],
    frames: Floats,
    replaced: set[Object],
) -> tuple[DynamicObstacles, list[str]]:
    """Read the other walkers and standing models, with a warning for each that cannot be read."""
    own = settings(crowd).crowd
    measured: dict[object, WalkerMetrics] = {
        (settings(prototype.pattern.top).walk.action, model.data): prototype.metrics
        for model, prototype in models.items()
    }
    places: list[Vectors] = [np.zeros((len(frames), 0, 3))]
    room, warnings = [], []
    for obj in _other_walkers(reader, crowd, models, replaced):
        (world,) = worlds_at_start(reader, [obj])
        try:
            if obj in models:
                metrics = models[obj].metrics
            elif not (metrics := measured.get(kind := (settings(obj).walk.action, obj.data))):
                metrics = measured[kind] = measure_walker(reader, obj, world)
            places.append(_places(reader, obj, own.planet, frames)[:, None])
        except NebulaError as error:
            warnings.append(f"it does not steer round {error}")
        else:
            room.append(metrics.radius * size_and_shape(world)[0] + own.spacing / 2)
    return DynamicObstacles(np.concatenate(places, axis=1), np.array(room)), warnings


def _other_walkers(
    reader: SceneReader, crowd: Object, models: dict[Object, Prototype], replaced: set[Object]
) -> list[Object]:
    planet, layer = settings(crowd).crowd.planet, reader.scene.view_layers[0]
    ours = replaced | {prototype.pattern.top for prototype in models.values()}
    walkers = [obj for obj in reader.actors if obj not in ours and planet_of(obj) == planet]
    standing = [obj for obj in models if not is_driven(obj) and obj.visible_get(view_layer=layer)]
    return walkers + standing


def _places(reader: SceneReader, obj: Object, planet: Object, frames: Floats) -> Vectors:
    """Find where an object is on these frames, in the planet's frame."""
    first, last = int(frames[0]), int(frames[-1])
    if is_driven(obj) and not (settings(obj).walk.route == "KEYS" and obj.get(COPY)):
        solved = solve(replace(reader, solved={}), [obj], first, last)
        motion, sampler = solved[obj.name_full], Sampler(reader.scene, frames, solved, [planet])
        place_world = motion.position_world[motion.timeline.rows(frames)]
        return moved(invert(planet_frame(planet, sampler.world(planet))), place_world)
    # The keys of another crowd's member are its route, which spares solving it.
    planet_world = planet_frame(planet, worlds_at_start(reader, [planet])[0])
    own = Sampler(reader.scene, frames, {}, [obj]).world(obj)
    return moved(invert(planet_world), origin(own))
