"""Those whom a crowd makes way for: the planet's other walkers, and models that stand about."""

from dataclasses import replace

import numpy as np
from bpy.types import Object

from ...core.crowd.steering import DynamicObstacles
from ...core.errors import NebulaError
from ...core.math.arrays import Floats, Vectors
from ...core.math.transforms import invert, moved, origin, size_and_shape
from ...engine.solve import solve
from ...scene.crowds.members import COPY
from ...scene.crowds.surroundings import worlds_at_start
from ...scene.evaluate.sampling import Sampler
from ...scene.patches import planet_frame
from ...scene.properties import is_driven, settings
from ...scene.reader import SceneReader
from .cast import Prototype, WalkerMetrics, measure_walker


def _read_obstacles(
    reader: SceneReader,
    crowd: Object,
    models: dict[Object, Prototype],
    frames: Floats,
    replaced: set[Object],
) -> tuple[DynamicObstacles, list[str]]:
    """With a warning for each whose way cannot be told."""
    own = settings(crowd).crowd
    measured: dict[object, WalkerMetrics] = {
        (settings(prototype.pattern.top).walk.action, model.data): prototype.metrics
        for model, prototype in models.items()
    }
    places: list[Vectors] = [np.zeros((len(frames), 0, 3))]
    room, warnings = [], []
    for obj in _others(reader, crowd, models, replaced):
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


def _others(
    reader: SceneReader, crowd: Object, models: dict[Object, Prototype], replaced: set[Object]
) -> list[Object]:
    planet, layer = settings(crowd).crowd.planet, reader.scene.view_layers[0]
    ours = replaced | {prototype.pattern.top for prototype in models.values()}
    walkers = [
        obj
        for obj in reader.actors
        if obj not in ours and settings(obj).walk.enabled and settings(obj).walk.planet == planet
    ]
    standing = [obj for obj in models if not is_driven(obj) and obj.visible_get(view_layer=layer)]
    return walkers + standing


def _places(reader: SceneReader, obj: Object, planet: Object, frames: Floats) -> Vectors:
    """Where it is on these frames, in the planet's frame."""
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
