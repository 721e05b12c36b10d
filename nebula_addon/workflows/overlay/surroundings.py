"""Read what the overlay shows an actor against: the sources, its ground, and what it follows."""

from dataclasses import dataclass, replace
from functools import partial

import numpy as np
from bpy.types import Object

from ...core.course import Bearings
from ...core.errors import NebulaError
from ...core.math.arrays import Matrices, Vectors
from ...core.math.transforms import decompose, origin
from ...core.motion import Motion, Timeline
from ...core.world.floating_origin.origin import into_scene
from ...core.world.gravity import Source
from ...engine import origin_shift
from ...engine.cache import motions_behind
from ...engine.dependencies import inputs_behind
from ...kinds import kinds_of
from ...kinds.align import ALIGN, OVERRIDE, OVERRIDE_UP
from ...kinds.camera import followed_by
from ...kinds.flight import FLIGHT
from ...kinds.jump import JUMP
from ...kinds.orbit import ORBIT
from ...scene import links
from ...scene.evaluate import meshes
from ...scene.evaluate.sampling import Sampler
from ...scene.origin_records import is_in_space, site_planet
from ...scene.patches import center_of, planet_frame
from ...scene.properties import is_source, lands, scene_settings, settings
from ...scene.read.sources import read_sources_past_zero, source_settings
from ...scene.reader import SceneReader
from ...scene.worlds import planet_of, sources_felt


@dataclass(frozen=True)
class Pulls:
    """The scene's sources over some frames."""

    timeline: Timeline
    sources: tuple[Source, ...]
    shown: tuple[Source, ...]  # the same, as they are seen from the scene's origin
    bounds: tuple[Vectors, ...]  # two corners for each, in its own frame
    combine: str
    origins: tuple[Matrices, ...]  # for what is on the ground and in space; none if it stays put


def pulls_over(reader: SceneReader, timeline: Timeline) -> Pulls | None:
    """None if a source is at fault, which the panels explain.

    Reading them can itself count as an edit of the file, so it is done only if they have changed.
    """
    own, travels = scene_settings(reader.scene), origin_shift.is_on(reader.scene)
    needs = dict.fromkeys(reader.sources, True)
    guides = (own.origin.target, site_planet(reader.scene)) if travels else ()
    needs = {obj: False for obj in guides if obj} | needs
    try:
        solved = motions_behind(reader, list(needs), timeline.first, timeline.last)
        origin_inputs = travels and (own.origin.mode, origin_shift.inputs(reader.scene))
        inputs = timeline, origin_inputs, inputs_behind(reader, needs)
        read = partial(_read_pulls, replace(reader, solved=solved), timeline)
        return reader.cache.fetch("pulls", inputs, read)
    except NebulaError:
        return None


def _read_pulls(reader: SceneReader, timeline: Timeline) -> Pulls:
    objects, frames = reader.sources, np.append(timeline.start, timeline.frames)
    sampler = Sampler(reader.scene, frames, reader.solved, objects, source_settings(objects))
    sources = shown = read_sources_past_zero(reader, objects, sampler)
    kinds = (False, True) if origin_shift.is_on(reader.scene) else ()
    if origins := tuple(origin_shift.scene_frames(reader, timeline.frames, kind) for kind in kinds):
        own = [origins[is_in_space(reader.scene, obj)] for obj in objects]
        worlds = map(into_scene, own, [source.world for source in sources])
        shown = [replace(s, world=world) for s, world in zip(sources, worlds, strict=True)]
    return Pulls(
        timeline,
        tuple(sources),
        tuple(shown),
        tuple(_bounds(obj, np.abs(decompose(sampler.world(obj)[0]).scale)) for obj in objects),
        scene_settings(reader.scene).combine,
        origins,
    )


def _bounds(obj: Object, scale: Vectors) -> Vectors:
    if obj.type not in meshes.HAS_SURFACE:
        return np.outer([-1, 1], scale * obj.empty_display_size)
    corners = (np.array(obj.bound_box) - center_of(obj)) * scale
    return np.array([corners.min(axis=0), corners.max(axis=0)])


def bearings_of(reader: SceneReader, actor: Object, pulls: Pulls) -> Bearings:
    timeline, subject, planet = pulls.timeline, followed_by(reader, actor), planet_of(actor)
    spaces = {source.name: source.world for source in pulls.sources}
    anchor = _anchor(subject or actor)
    pulling = {source.name_full for source in sources_felt(reader, actor)}
    is_aligned = ALIGN in kinds_of(reader, actor)
    stands = planet or JUMP.is_on(actor)
    others = [obj for obj in (anchor, planet) if obj]
    others = [obj for obj in others if obj.name_full not in spaces] + ([subject] if subject else [])
    solved = motions_behind(reader, others, timeline.first, timeline.last) if others else {}
    overrides = [(actor, path) for path in (OVERRIDE, OVERRIDE_UP) if is_aligned]
    sampler = Sampler(reader.scene, timeline.frames, solved, others, overrides)
    return Bearings(
        [source for source in pulls.sources if source.name in pulling],
        spaces | {obj.name_full: planet_frame(obj, sampler.world(obj)) for obj in others},
        pulls.combine,
        anchor.name_full if anchor else None,
        voyages=lands(actor),
        turns_with_anchor=not (ORBIT.is_on(actor) or FLIGHT.is_on(actor)),
        override_up=_override_up(actor, sampler)
        if is_aligned
        else np.full(3, np.nan if stands else 0),
        subject_world=_place_of(subject, solved, sampler, timeline) if subject else None,
    )


def _anchor(obj: Object) -> Object | None:
    if lands(obj):
        return None
    if ORBIT.is_on(obj) or planet_of(obj):
        return planet_of(obj) or settings(obj).orbit.center
    return next(filter(is_source, links.ancestors(obj)), None)


def _override_up(actor: Object, sampler: Sampler) -> Vectors:
    active, up = sampler.switch(actor, OVERRIDE), sampler.values(actor, OVERRIDE_UP)
    return np.where(active[:, None], up * (settings(actor).align.override_mode == "UP"), np.nan)


def _place_of(
    obj: Object, solved: dict[str, Motion], sampler: Sampler, timeline: Timeline
) -> Vectors:
    if motion := solved.get(obj.name_full):
        return motion.position_world[motion.timeline.rows(timeline.frames)]
    return origin(sampler.world(obj))
