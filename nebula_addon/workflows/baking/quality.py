"""Measure solved motions: what will be keyed, not what was aimed for."""

from collections.abc import Callable, Sequence
from dataclasses import replace

import numpy as np
from bpy.types import Object

from ...core import quality
from ...core.errors import Problem
from ...core.math.arrays import Floats, Vectors
from ...core.motion import Motion, Result, attitude_of
from ...core.motions.align.correction import against
from ...core.quality import Measure, Quality
from ...core.world.gravity import field_along
from ...scene.evaluate.sampling import Sampler
from ...scene.properties import scene_settings
from ...scene.read.bodies import Planets
from ...scene.read.sources import read_sources_past_zero, source_settings
from ...scene.reader import SceneReader
from ...scene.worlds import planet_of, pulling_sources
from .footing import measure_footing
from .traction import measure_traction


def measure(
    reader: SceneReader, actors: list[Object], result: Result, frames: Floats
) -> tuple[dict[str, Quality], list[Problem]]:
    """Each actor's figures, and a warning for each walker that is over the limits."""
    if not actors:
        return {}, []
    reader, first = replace(reader, solved=result), int(frames[0])
    motions = [result[actor.name_full] for actor in actors]
    local = _side_by_side(motions, frames, lambda motion: motion.frame)
    is_tilted = any(motion.attitude is not None for motion in motions)
    attitudes = _side_by_side(motions, frames, attitude_of) if is_tilted else local
    turns = quality.fastest_turns(attitudes, first, reader.fps)
    lags: Sequence[Measure | None] = [None] * len(motions)
    if any(motion.felt or motion.gait for motion in motions):
        gravity = _side_by_side(motions, frames, _gravity_obeyed)
        for index, (actor, motion) in enumerate(zip(actors, motions, strict=True)):
            if motion.grounded is not None and not motion.grounded.all():
                gravity[:, index] = _gravity_in_the_air(reader, actor, motion, frames)
        lags = quality.lags(local, against(gravity), first, reader.fps)
    found = [
        Quality(turn, lag if m.felt or m.gait else None)
        for m, turn, lag in zip(motions, turns, lags, strict=True)
    ]
    walkers = {a: index for index, a in enumerate(actors) if _has_feet(motions[index])}
    vehicles = {a: index for index, a in enumerate(actors) if motions[index].vehicle}
    planets, warnings = _planets(reader, [*walkers, *vehicles], frames), []
    for vehicle, index in vehicles.items():
        traction = measure_traction(reader, vehicle, planets.under(vehicle), frames)
        found[index] = replace(found[index], slide=traction[0], sink=traction[1])
    for walker, index in walkers.items():
        slide, sink, own = measure_footing(reader, walker, planets.under(walker), frames)
        found[index] = replace(found[index], slide=slide, sink=sink)
        warnings += own
    return {actor.name: figures for actor, figures in zip(actors, found, strict=True)}, warnings


def _side_by_side(
    motions: list[Motion], frames: Floats, read: Callable[[Motion], Floats]
) -> Floats:
    """Stack one array of each motion, shaped (frames, actors, components)."""
    first, count = int(frames[0]), len(frames)
    columns = [read(motion)[first - motion.timeline.first :][:count].T for motion in motions]
    return np.array(columns).transpose(2, 0, 1)


def _gravity_obeyed(motion: Motion) -> Vectors:
    if (felt := motion.felt) is None:
        return np.zeros_like(motion.position_world)
    return (
        felt.gravity_world
        if felt.overridden is None
        else felt.gravity_world * ~felt.overridden[:, None]
    )


def _gravity_in_the_air(
    reader: SceneReader, walker: Object, motion: Motion, frames: Floats
) -> Vectors:
    """The gravity on a walker while it jumps. On the ground it never lags."""
    assert motion.grounded is not None
    sources, rows = pulling_sources(reader, walker), motion.timeline.rows(frames)
    moments = np.append(reader.start_frame, frames)
    sampler = Sampler(reader.scene, moments, reader.solved, sources, source_settings(sources))
    pulls = read_sources_past_zero(reader, sources, sampler)
    field = field_along(motion.position_world[rows], pulls, scene_settings(reader.scene).combine)
    return field.gravity_world * ~motion.grounded[rows, None]


def _has_feet(motion: Motion) -> bool:
    return bool(motion.gait and motion.gait.rig.legs)


def _planets(reader: SceneReader, walkers: list[Object], frames: Floats) -> Planets:
    """These travellers' planets at time zero, and then on these frames."""
    planets = {planet for walker in walkers if (planet := planet_of(walker))}
    frames = np.append(reader.start_frame, frames)
    return Planets(reader, Sampler(reader.scene, frames, reader.solved, planets), 0)
