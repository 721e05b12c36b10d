"""Read what the overlay shows an actor against: the sources, its ground, and what it follows."""

from dataclasses import dataclass, replace
from functools import partial

import numpy as np
from bpy.types import Object

from ...core.arrays import Matrices, Vectors
from ...core.course import Bearings
from ...core.errors import NebulaError
from ...core.gravity import Source
from ...core.model import Motion, Timeline
from ...core.real_size.origin import into_scene
from ...core.transforms import decompose, origin
from ...scene import links, meshes
from ...scene.dependencies import followed_by, inputs_of, meets_worlds, pulling_sources
from ...scene.homes import is_in_space, site_planet
from ...scene.patches import center_of, planet_frame
from ...scene.properties import is_source, scene_settings, settings
from ...scene.read.shot import aligns, read_sources_past_zero, source_settings
from ...scene.reading import Reading
from ...scene.sampling import Sampler
from ..preview.upstream import motions_behind
from ..real_size import travel

_OVERRIDE = ("nebula.align.override_active", "nebula.align.override_up")


@dataclass(frozen=True)
class Pulls:
    """The scene's sources over some frames."""

    timeline: Timeline
    sources: tuple[Source, ...]
    shown: tuple[Source, ...]  # the same, as they are seen from the scene's origin
    bounds: tuple[Vectors, ...]  # two corners for each, in its own frame
    combine: str
    origins: tuple[Matrices, ...]  # for what is on the ground and in space; none if it stays put


def pulls_over(reading: Reading, timeline: Timeline) -> Pulls | None:
    """None if a source is at fault, which the panels explain.

    Reading them can itself count as an edit of the file, so it is done only if they have changed.
    """
    own, travels = scene_settings(reading.scene), travel.is_on(reading.scene)
    needs = dict.fromkeys(reading.sources, True)
    guides = (own.origin.target, site_planet(reading.scene)) if travels else ()
    needs = {obj: False for obj in guides if obj} | needs
    try:
        solved = motions_behind(reading, list(needs), timeline.first, timeline.last)
        moving = [inputs_of(reading, obj, {}) for obj in reading.actors if obj.name_full in solved]
        origin_inputs = travels and (own.origin.mode, travel.inputs(reading.scene))
        inputs = timeline, own.combine, origin_inputs, reading.fingerprints.of(needs), *moving
        read = partial(_read_pulls, replace(reading, solved=solved), timeline)
        return reading.memory.recall("pulls", inputs, read)
    except NebulaError:
        return None


def _read_pulls(reading: Reading, timeline: Timeline) -> Pulls:
    objects, frames = reading.sources, np.append(timeline.start, timeline.frames)
    sampler = Sampler(reading.scene, frames, reading.solved, objects, source_settings(objects))
    sources = shown = read_sources_past_zero(reading, objects, sampler)
    kinds = (False, True) if travel.is_on(reading.scene) else ()
    if origins := tuple(travel.scene_frames(reading, timeline.frames, kind) for kind in kinds):
        own = [origins[is_in_space(reading.scene, obj)] for obj in objects]
        worlds = map(into_scene, own, [source.world for source in sources])
        shown = [replace(s, world=world) for s, world in zip(sources, worlds, strict=True)]
    return Pulls(
        timeline,
        tuple(sources),
        tuple(shown),
        tuple(_bounds(obj, np.abs(decompose(sampler.world(obj)[0]).scale)) for obj in objects),
        scene_settings(reading.scene).combine,
        origins,
    )


def _bounds(obj: Object, scale: Vectors) -> Vectors:
    if obj.type not in meshes.HAS_SURFACE:
        return np.outer([-1, 1], scale * obj.empty_display_size)
    corners = (np.array(obj.bound_box) - center_of(obj)) * scale
    return np.array([corners.min(axis=0), corners.max(axis=0)])


def bearings_of(reading: Reading, actor: Object, pulls: Pulls) -> Bearings:
    own, timeline, subject = settings(actor), pulls.timeline, followed_by(reading, actor)
    spaces = {source.name: source.world for source in pulls.sources}
    home = _home(subject or actor)
    pulling = {source.name_full for source in pulling_sources(reading, actor)}
    if own.walk.enabled and home and home.name_full in pulling:
        pulling = {home.name_full}
    is_aligned = aligns(actor)
    stands = own.walk.enabled or own.jump.enabled
    others = [obj for obj in (home, own.walk.enabled and own.walk.planet) if obj]
    others = [obj for obj in others if obj.name_full not in spaces] + ([subject] if subject else [])
    solved = motions_behind(reading, others, timeline.first, timeline.last) if others else {}
    overrides = [(actor, path) for path in _OVERRIDE if is_aligned]
    sampler = Sampler(reading.scene, timeline.frames, solved, others, overrides)
    return Bearings(
        [source for source in pulls.sources if source.name in pulling],
        spaces | {obj.name_full: planet_frame(obj, sampler.world(obj)) for obj in others},
        pulls.combine,
        home.name_full if home else None,
        voyages=meets_worlds(actor),
        turns_with_home=not own.orbit.enabled and not own.flight.enabled,
        override_up=_override_up(actor, sampler)
        if is_aligned
        else np.full(3, np.nan if stands else 0),
        subject_world=_place_of(subject, solved, sampler, timeline) if subject else None,
    )


def _home(obj: Object) -> Object | None:
    own = settings(obj)
    if meets_worlds(obj):
        return None
    if own.walk.enabled:
        return own.walk.planet
    if own.orbit.enabled:
        return own.orbit.center
    return next(filter(is_source, links.ancestors(obj)), None)


def _override_up(actor: Object, sampler: Sampler) -> Vectors:
    switch, direction = _OVERRIDE
    active, up = sampler.switch(actor, switch), sampler.values(actor, direction)
    return np.where(active[:, None], up * (settings(actor).align.override_mode == "UP"), np.nan)


def _place_of(
    obj: Object, solved: dict[str, Motion], sampler: Sampler, timeline: Timeline
) -> Vectors:
    if motion := solved.get(obj.name_full):
        return motion.position_world[motion.timeline.rows(timeline.frames)]
    return origin(sampler.world(obj))
