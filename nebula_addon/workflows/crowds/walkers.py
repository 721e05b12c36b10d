"""Plan a crowd of walkers, and give each copy its route as location keys."""

import math

import numpy as np
from bpy.types import Object

from ...core.crowd.simulation import CrowdSetup, simulate_crowd
from ...core.crowd.steering import LONGEST_STEP, DynamicObstacles, Walkers
from ...core.crowd.walkable import Colliders, WalkableArea
from ...core.errors import setting_error
from ...core.math import rotations
from ...core.math.arrays import Floats, Matrices, Vectors, length, tangent_part, unit
from ...core.math.local_frame import UP, frame_from, frames_of
from ...core.math.transforms import invert, moved_cloud, origin, turned
from ...core.path.ground_path import ground_under
from ...core.world.ground import Ground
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
from ...scene.properties import settings
from ...scene.read.bodies import read_ground
from ...scene.reader import SceneReader
from ...write import crowd_copies
from .cast import Prototype
from .draw import ScatterPlan, Spawns, varied
from .dynamic_obstacles import _read_obstacles

# Routes go on past the range, or its last frames would show everyone coming to a halt.
_SPARE_SECONDS = 2.5
_LONGEST_STEP_SECONDS = 0.5
_MOST_KEYS = 5_000_000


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
    speed = varied(random, len(copies), own.speed_variation) * usual / reader.fps
    phases = random.random(len(copies))
    frames = _key_frames(reader, crowd, float((colliders.radius / speed).min()), last)
    walkers = Walkers(
        colliders, colliders.radius + own.spacing / 2, speed * (frames[1] - frames[0])
    )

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
    found = read_ground(
        reader, own.planet, pieces, Sampler(reader.scene, now, reader.solved, [own.planet]), 0
    )
    if found is None:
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
