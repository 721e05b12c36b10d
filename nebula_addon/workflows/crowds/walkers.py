"""Plan a crowd of walkers, and give each copy its route as location keys."""

import math
from dataclasses import replace

import numpy as np
from bpy.types import Object

from ...core import rotations
from ...core.arrays import Floats, Matrices, Vectors, length, tangent_part, unit
from ...core.crowd.land import Bodies, Land
from ...core.crowd.march import Crowd, march
from ...core.crowd.steering import LONGEST_STEP, Bystanders, Walkers
from ...core.errors import NebulaError, setting_error
from ...core.frame import UP, frame_from, frames_of
from ...core.transforms import invert, moved, moved_cloud, origin, turned
from ...core.walk.ground import Ground
from ...core.walk.trail import ground_under
from ...core.walk.walker import size_and_shape
from ...scene.crowds import COPY, copies_of
from ...scene.patches import fine_reach
from ...scene.properties import is_driven, settings
from ...scene.read.bodies import read_ground
from ...scene.read.crowd import (
    PropTree,
    ground_of,
    obstacles_of,
    planet_frame,
    read_geometry,
    target_pieces,
    worlds_at_start,
)
from ...scene.reading import Reading
from ...scene.sampling import Sampler
from ...write import copies
from ..solve import solve
from .cast import Figure, Player, figure_of
from .draw import Draw, Plan, varied

# Routes go on past the range, or its last frames would show everyone coming to a halt.
_SPARE_SECONDS = 2.5
_LONGEST_STEP_SECONDS = 0.5
_MOST_KEYS = 5_000_000


def plan_walkers(
    reading: Reading,
    crowd: Object,
    players: list[Player],
    models: list[Object],
    draw: Draw,
    last: int,
) -> Plan:
    own, random = settings(crowd).crowd, draw.random
    cast = [players[index] for index in draw.model]
    sizes = draw.size * [player.size for player in cast]
    bodies = Bodies(
        sizes * [player.figure.radius for player in cast],
        sizes * [player.figure.height for player in cast],
    )
    usual = [
        own.speed or p.speed or p.figure.pace * size for p, size in zip(cast, sizes, strict=True)
    ]
    warnings = [
        f'the feet of "{model.name}" are not planted: {player.figure.problem}'
        for player, model in zip(players, models, strict=True)
        if player.figure.problem
    ]
    speed = varied(random, own.count, own.speed_variation) * usual / reading.fps
    phases = random.random(own.count)
    frames = _key_frames(reading, crowd, float((bodies.radius / speed).min()), last)
    walkers = Walkers(bodies, bodies.radius + own.spacing / 2, speed * (frames[1] - frames[0]))

    planet_world = planet_frame(own.planet, worlds_at_start(reading, [own.planet])[0])
    others = _bystanders(reading, crowd, dict(zip(models, players, strict=True)), frames, warnings)
    setting = _read_crowd(reading, crowd, planet_world, walkers, others)
    places, heading, cut_off, jostled = march(setting, random)
    if cut_off:
        warnings.append(
            f"{cut_off} of them have no way to the target; move it, or raise crowd.max_slope"
        )
    if jostled:
        warnings.append(
            f"{jostled} of them cannot get out of another walker's way; try another crowd.seed"
        )
    up = setting.land.ground.up_at(places[0])
    facing = frame_from(turned(planet_world, up), turned(planet_world, heading))
    routes = moved_cloud(planet_world, places)

    def dress(member: Object, index: int) -> None:
        player, turn = cast[index], rotations.IDENTITY
        # One that stands askew in its own space is known by how it stands, so it is not turned.
        if settings(member).is_property_set("up_axis"):
            stands = frames_of(player.world[None], player.figure.axes)[0]
            turn = rotations.multiply(facing[index], rotations.inverse(stands))
        copies.place(member, routes[0, index], turn, draw.size[index], player.keeps_scale)
        copies.key_route(member, frames, routes[:, index])
        settings(member).walk.phase = phases[index]

    return Plan(dress, warnings)


def _key_frames(reading: Reading, crowd: Object, frames_a_radius: float, last: int) -> Floats:
    apart = max(int(min(LONGEST_STEP * frames_a_radius, _LONGEST_STEP_SECONDS * reading.fps)), 1)
    steps = math.ceil((max(last - reading.start_frame, 0) + _SPARE_SECONDS * reading.fps) / apart)
    if steps * settings(crowd).crowd.count > _MOST_KEYS:
        problem = f"needs over {_MOST_KEYS:,} keys up to frame {last}; lower it, or end sooner"
        raise setting_error(crowd.name, "crowd.count", problem)
    return reading.start_frame + apart * np.arange(steps + 1.0)


def _read_crowd(
    reading: Reading, crowd: Object, planet_world: Matrices, walkers: Walkers, others: Bystanders
) -> Crowd:
    own, pieces = settings(crowd).crowd, ground_of(crowd)
    now = np.array([reading.start_frame], float)
    found = read_ground(
        reading, own.planet, pieces, Sampler(reading.scene, now, reading.solved, [own.planet]), 0
    )
    if found is None:
        problem = f'"{own.planet.name}" has no faces to walk on; choose a mesh'
        raise setting_error(crowd.name, "crowd.planet", problem)
    ground = found[0]
    vertices, triangles = read_geometry(reading, pieces, planet_world, instances=False)
    props = read_geometry(reading, obstacles_of(reading, crowd), planet_world, instances=True)

    def under(obj: Object, setting: str) -> Vectors:
        own_planet = invert(planet_world) @ worlds_at_start(reading, [obj])[0]
        # At the planet's centre there is no vertical, so the object's own up chooses one.
        nudged = origin(own_planet) + 0.01 * walkers.room.min() * unit(turned(own_planet, UP))
        if (spot := ground_under(ground, nudged)) is None:
            problem = f'needs ground under "{obj.name}"; move that over the planet\'s surface'
            raise setting_error(crowd.name, setting, problem)
        return spot

    # The rest of a real-size planet is too coarse to walk on, and out of sight.
    spread, middle = (own.spread, crowd) if own.spread else (fine_reach(own.planet), own.planet)
    target, keep_back = None, 0.0
    if own.target:
        target = under(own.target, "crowd.target")
        shape = read_geometry(reading, target_pieces(reading, crowd), planet_world, instances=True)
        keep_back = max(
            own.target_distance or 2 * float(walkers.room.mean()),
            _footprint(ground, shape.vertices, target, float(walkers.bodies.height.max())),
        )
    return Crowd(
        crowd.name,
        Land(ground, own.max_slope, PropTree.of(props)),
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


def _bystanders(
    reading: Reading,
    crowd: Object,
    models: dict[Object, Player],
    frames: Floats,
    warnings: list[str],
) -> Bystanders:
    """The planet's other walkers, and the models that stand on it."""
    own = settings(crowd).crowd
    apart = copies_of(crowd) | {player.pattern.top for player in models.values()}
    walkers = [
        obj
        for obj in reading.actors
        if settings(obj).walk.enabled and settings(obj).walk.planet == own.planet
    ]
    standing = [
        model
        for model in models
        if not is_driven(model) and model.visible_get(view_layer=reading.scene.view_layers[0])
    ]
    figures: dict[object, Figure] = {
        (settings(player.pattern.top).walk.action, model.data): player.figure
        for model, player in models.items()
    }
    places: list[Vectors] = [np.zeros((len(frames), 0, 3))]
    room = []
    for obj in [*(each for each in walkers if each not in apart), *standing]:
        (world,) = worlds_at_start(reading, [obj])
        try:
            if obj in models:
                figure = models[obj].figure
            elif not (figure := figures.get(kind := (settings(obj).walk.action, obj.data))):
                figure = figures[kind] = figure_of(reading, obj, world)
            places.append(_places(reading, obj, own.planet, frames)[:, None])
        except NebulaError as error:
            warnings.append(f"it does not steer round {error}")
        else:
            room.append(figure.radius * size_and_shape(world)[0] + own.spacing / 2)
    return Bystanders(np.concatenate(places, axis=1), np.array(room))


def _places(reading: Reading, obj: Object, planet: Object, frames: Floats) -> Vectors:
    """Where it is on these frames, in the planet's frame."""
    first, last = int(frames[0]), int(frames[-1])
    if is_driven(obj) and not (settings(obj).walk.route == "KEYS" and obj.get(COPY)):
        solved = solve(replace(reading, solved={}), [obj], first, last)
        motion, sampler = solved[obj.name_full], Sampler(reading.scene, frames, solved, [planet])
        place_world = motion.position_world[frames.astype(np.intp) - motion.timeline.first]
        return moved(invert(planet_frame(planet, sampler.world(planet))), place_world)
    # The keys of another crowd's member are its route, which spares solving it.
    planet_world = planet_frame(planet, worlds_at_start(reading, [planet])[0])
    own = Sampler(reading.scene, frames, {}, [obj]).world(obj)
    return moved(invert(planet_world), origin(own))
