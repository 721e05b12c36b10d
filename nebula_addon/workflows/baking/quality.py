"""Measure solved motions: what will be keyed, not what was aimed for."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial

import numpy as np
from bpy.types import Object

from ...core import quality
from ...core.math.arrays import Floats, Vectors, columns_of
from ...core.math.local_frame import FORWARD, RIGHT, UP, up_of
from ...core.math.rotations import rotate
from ...core.math.transforms import invert, moved, turned
from ...core.motion import Motion, Result
from ...core.motions.align.correction import against
from ...core.quality import Measure, Quality, SoleSamples
from ...core.world.gravity import field_along
from ...scene.evaluate.sampling import Sampler
from ...scene.properties import lands, scene_settings, settings
from ...scene.read.bodies import Planet, Planets
from ...scene.read.feet import read_feet
from ...scene.read.sources import read_sources_past_zero, source_settings
from ...scene.reader import SceneReader
from ...scene.worlds import pulling_sources

# The ways that the ground may face, in character space.
_SLOPES = UP + 0.5 * np.array([0 * UP, FORWARD, -FORWARD, RIGHT, -RIGHT])
_SAMPLES = 64  # frames that are looked at to choose a foot's underside


def measure(
    reader: SceneReader, actors: list[Object], result: Result, frames: Floats
) -> dict[str, Quality]:
    if not actors:
        return {}
    reader, first = replace(reader, solved=result), int(frames[0])
    motions = [result[actor.name_full] for actor in actors]
    local = _side_by_side(motions, frames, lambda motion: motion.frame)
    turns = quality.fastest_turns(local, first, reader.fps)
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
    planets = _planets(reader, list(walkers), frames)
    for walker, index in walkers.items():
        slide, sink = _footing(reader, walker, planets.under(walker), frames)
        # A jumper may spend the whole range in the air, or on another planet.
        is_away = lands(walker) and slide.value == quality.CARRIED
        found[index] = replace(found[index], slide=None if is_away else slide, sink=sink)
    return {actor.name: figures for actor, figures in zip(actors, found, strict=True)}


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
    """These walkers' planets at time zero, and then on these frames."""
    planets = {planet for walker in walkers if (planet := settings(walker).walk.planet)}
    frames = np.append(reader.start_frame, frames)
    return Planets(reader, Sampler(reader.scene, frames, reader.solved, planets), 0)


def _footing(
    reader: SceneReader, walker: Object, planet: Planet, frames: Floats
) -> tuple[Measure, Measure]:
    """Slide and sink."""
    motion = reader.solved[walker.name_full]
    timeline, rows, first = motion.timeline, motion.timeline.rows(frames), int(frames[0])
    height = motion.height
    to_planet, frame = invert(planet.world[1:]), motion.frame[rows]
    body, up = moved(to_planet, motion.position_world[rows]), turned(to_planet, up_of(frame))

    feet, has_skin = read_feet(reader, walker, motion, frames)
    feet = [_underside(foot, frame) if has_skin else foot for foot in feet]
    points, ground = moved(to_planet[:, None], np.concatenate(feet, axis=1)), planet.ground
    steps = frames - timeline.start
    if (
        shift := reader.with_deformation(partial(ground.surface.displacement, points, steps))
    ) is not None:
        points = points - shift
    clearance = np.minimum(ground.height_over(points, up[:, None], height / 3) / height, 1)
    if not has_skin:
        # Joints have no sole, so each is taken to touch at its usual planted height.
        clearance -= np.percentile(clearance, 10, axis=0)
    ends = np.cumsum([foot.shape[1] for foot in feet])[:-1]
    columns = np.split(points / height, ends, axis=1), np.split(clearance, ends, axis=1)
    treads = [SoleSamples(*foot) for foot in zip(*columns, strict=True)]
    return quality.slide(treads, body / height, up, first, reader.fps), quality.sink(treads, first)


def _underside(foot: Vectors, frame: Floats) -> Vectors:
    """The points that are ever lowest, on level or sloping ground: only they are worth a ray."""
    # Golden steps fall on every phase of a stride, whatever its length.
    some = (np.arange(_SAMPLES) * (5**0.5 - 1) / 2 % 1 * len(foot)).astype(np.intp)
    heights = rotate(frame[some, None], _SLOPES) @ foot.swapaxes(1, 2)[some]
    return columns_of(foot, np.unique(heights.argmin(axis=2)))
