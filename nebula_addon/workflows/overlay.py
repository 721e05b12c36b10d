"""Gather what the overlay shows, from the motions that the preview and the bake use.

Reading a scene makes scratch data, which is not allowed while Blender draws. So it is done
beforehand, and leaves arrays that hold nothing of Blender's.
"""

import math
from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from functools import partial

import numpy as np
from bpy.types import Object, Scene, ViewLayer

from ..core.course import Bearings, Course, course_of
from ..core.errors import NebulaError
from ..core.math.arrays import Matrices, Vectors
from ..core.math.transforms import decompose, origin
from ..core.motion import Motion, Timeline
from ..core.world.floating_origin.origin import into_scene
from ..core.world.gravity import Source
from ..engine import events, origin_shift
from ..engine.cache import cache_of, motions_behind
from ..engine.dependencies import inputs_behind
from ..kinds import kinds_of
from ..kinds.align import ALIGN, OVERRIDE, OVERRIDE_UP
from ..kinds.camera import followed_by
from ..kinds.flight import FLIGHT
from ..kinds.jump import JUMP
from ..kinds.orbit import ORBIT
from ..scene import links
from ..scene.bakes.record import is_baked
from ..scene.evaluate import meshes
from ..scene.evaluate.sampling import Sampler
from ..scene.origin_records import is_in_space, site_planet
from ..scene.patches import center_of, planet_frame
from ..scene.properties import is_source, lands, scene_settings, settings
from ..scene.read.sources import read_sources_past_zero, source_settings
from ..scene.reader import SceneReader
from ..scene.selection import selected_in
from ..scene.timing import stretch
from ..scene.worlds import planet_of, sources_felt

# Frames surveyed beyond those in view, so that playing and scrubbing seldom need another look.
_SLACK = 24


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
    """The scene's sources, or None if one is at fault, which the panels explain.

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


@dataclass
class Survey:
    """What the overlay shows of a scene. It is renewed a few actors at a time, never blocking."""

    shown: list[str] = field(default_factory=list)  # the active object first, then the selected
    courses: dict[str, Course] = field(default_factory=dict)
    pulls: Pulls | None = None
    timeline: Timeline | None = None
    waiting: list[str] = field(default_factory=list)
    _inputs: dict[str, tuple[Motion, Pulls]] = field(default_factory=dict)

    def reaches(self, scene: Scene) -> bool:
        first, last = frames_in_view(scene)
        return bool(self.timeline and self.timeline.first <= first and last <= self.timeline.last)

    def begin(self, scene: Scene, view_layer: ViewLayer) -> None:
        """Start again after a change. What was found before stays until it is replaced."""
        with events.paused():
            reader = cache_of(scene).look_at(scene)
            kept = self.timeline if self.reaches(scene) else None
            if not kept or (kept.start, kept.fps) != (reader.start_frame, reader.fps):
                self.timeline = _timeline(reader)
            self.shown = [obj.name_full for obj in _shown(reader, view_layer)]
            is_needed = self.shown or _shows_sources(reader)
            self.pulls = pulls_over(reader, self.timeline) if is_needed else None
        self.courses = {name: self.courses[name] for name in self.shown if name in self.courses}
        self._inputs = {name: self._inputs[name] for name in self.courses}
        ends = {name: course.timeline.last for name, course in self.courses.items()}
        rest = sorted(self.shown[1:], key=lambda name: ends.get(name, -math.inf))
        self.waiting = self.shown[:1] + rest

    def advance(self, scene: Scene, count: int) -> None:
        """Look at so many of the actors that are waiting."""
        names, self.waiting = set(self.waiting[:count]), self.waiting[count:]
        if not names:
            return
        with events.paused():
            reader, span = cache_of(scene).look_at(scene), self.timeline
            actors = [obj for obj in reader.actors if obj.name_full in names]
            outcomes = cache_of(scene).at(reader, actors, span.first, span.last)
            for actor, outcome in outcomes.items():
                self._note(reader, actor, outcome)

    def _note(self, reader: SceneReader, actor: Object, outcome: Motion | NebulaError) -> None:
        name, inputs = actor.name_full, self._inputs.get(actor.name_full)
        # A motion is replaced when its inputs change, but a source need not be among those.
        if inputs and inputs[0] is outcome and inputs[1] is self.pulls:
            return
        self.courses.pop(name, None)
        self._inputs.pop(name, None)
        if isinstance(outcome, Motion) and self.pulls:
            bearings = bearings_of(reader, actor, self.pulls)
            course = course_of(outcome, self.pulls.timeline, bearings)
            if origins := self.pulls.origins:
                course = course.seen_from(origins[is_in_space(reader.scene, actor)])
            self.courses[name] = course
            self._inputs[name] = outcome, self.pulls


def frames_in_view(scene: Scene) -> tuple[float, float]:
    """The frames from the current one to the end of the path ahead."""
    now, render = scene.frame_current_final, scene.render
    ahead = scene_settings(scene).overlay.seconds * render.fps / render.fps_base
    end = scene.frame_preview_end if scene.use_preview_range else scene.frame_end
    return now, max(now, min(now + ahead, end * stretch(scene)))


def _timeline(reader: SceneReader) -> Timeline:
    (now, last), start = frames_in_view(reader.scene), reader.start_frame
    first = max(math.floor(now) - _SLACK, min(math.floor(now), start))
    return Timeline(first, math.ceil(last) + _SLACK, start, reader.fps)


def _shows_sources(reader: SceneReader) -> bool:
    show = scene_settings(reader.scene).overlay
    has_range = any(settings(source).gravity.range for source in reader.sources)
    return show.show_field or (show.show_ranges and has_range)


def _shown(reader: SceneReader, view_layer: ViewLayer) -> list[Object]:
    own, selected = scene_settings(reader.scene), selected_in(view_layer)
    # Clicking a character selects its mesh, which hangs below the object that Nebula drives.
    chosen = selected | {above for obj in selected for above in _carriers(obj)}
    moving = [obj for obj in reader.actors if own.live or is_baked(obj)]
    found = [obj for obj in moving if obj in chosen or not chosen.isdisjoint(_guides(reader, obj))]
    active = view_layer.objects.active
    leading = {active, *_carriers(active)} if active else set()
    found.sort(key=lambda obj: obj not in leading)
    if own.overlay.actors == "ALL":
        found += [obj for obj in moving if _is_visible(reader, obj, view_layer)]
    return list(dict.fromkeys(found))


def _carriers(obj: Object) -> Iterable[Object]:
    """An object's ancestors, short of the planet that they stand on."""
    for ancestor in links.ancestors(obj):
        if is_source(ancestor):
            return
        yield ancestor


def _guides(reader: SceneReader, actor: Object) -> list[Object | None]:
    """The objects whose selection also shows this actor."""
    return [obj for kind in kinds_of(reader, actor) for obj in kind.guides(reader, actor)]


def _is_visible(reader: SceneReader, obj: Object, view_layer: ViewLayer) -> bool:
    """A rig is often hidden while its body is not."""
    return obj.visible_get(view_layer=view_layer) or any(
        member.visible_get(view_layer=view_layer) for member in reader.character(obj).members
    )
