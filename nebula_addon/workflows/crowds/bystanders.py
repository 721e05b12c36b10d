"""Those whom a crowd makes way for: the planet's other walkers, and models that stand about."""

from dataclasses import replace

import numpy as np
from bpy.types import Object

from ...core.arrays import Floats, Vectors
from ...core.crowd.steering import Bystanders
from ...core.errors import NebulaError
from ...core.transforms import invert, moved, origin, size_and_shape
from ...scene.crowds import COPY
from ...scene.patches import planet_frame
from ...scene.properties import is_driven, settings
from ...scene.read.crowd import worlds_at_start
from ...scene.reading import Reading
from ...scene.sampling import Sampler
from ..solve import solve
from .cast import Figure, Player, figure_of


def bystanders_of(
    reading: Reading,
    crowd: Object,
    models: dict[Object, Player],
    frames: Floats,
    replaced: set[Object],
) -> tuple[Bystanders, list[str]]:
    """With a warning for each whose way cannot be told."""
    own = settings(crowd).crowd
    figures: dict[object, Figure] = {
        (settings(player.pattern.top).walk.action, model.data): player.figure
        for model, player in models.items()
    }
    places: list[Vectors] = [np.zeros((len(frames), 0, 3))]
    room, warnings = [], []
    for obj in _others(reading, crowd, models, replaced):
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
    return Bystanders(np.concatenate(places, axis=1), np.array(room)), warnings


def _others(
    reading: Reading, crowd: Object, models: dict[Object, Player], replaced: set[Object]
) -> list[Object]:
    planet, layer = settings(crowd).crowd.planet, reading.scene.view_layers[0]
    ours = replaced | {player.pattern.top for player in models.values()}
    walkers = [
        obj
        for obj in reading.actors
        if obj not in ours and settings(obj).walk.enabled and settings(obj).walk.planet == planet
    ]
    standing = [obj for obj in models if not is_driven(obj) and obj.visible_get(view_layer=layer)]
    return walkers + standing


def _places(reading: Reading, obj: Object, planet: Object, frames: Floats) -> Vectors:
    """Where it is on these frames, in the planet's frame."""
    first, last = int(frames[0]), int(frames[-1])
    if is_driven(obj) and not (settings(obj).walk.route == "KEYS" and obj.get(COPY)):
        solved = solve(replace(reading, solved={}), [obj], first, last)
        motion, sampler = solved[obj.name_full], Sampler(reading.scene, frames, solved, [planet])
        place_world = motion.position_world[motion.timeline.rows(frames)]
        return moved(invert(planet_frame(planet, sampler.world(planet))), place_world)
    # The keys of another crowd's member are its route, which spares solving it.
    planet_world = planet_frame(planet, worlds_at_start(reading, [planet])[0])
    own = Sampler(reading.scene, frames, {}, [obj]).world(obj)
    return moved(invert(planet_world), origin(own))
