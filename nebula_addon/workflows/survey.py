"""Gather what the overlay shows, from the motions that the preview and the bake use.

Reading a scene makes scratch data, which is not allowed while Blender draws. So it is done
beforehand, and leaves arrays that hold nothing of Blender's.
"""

import math
from collections.abc import Iterable
from dataclasses import dataclass, field, replace

import numpy as np
from bpy.types import Object, Scene, ViewLayer

from ..core.arrays import Vectors
from ..core.course import Bearings, Course, course_of
from ..core.errors import NebulaError
from ..core.gravity import Source
from ..core.model import Motion, Timeline
from ..core.transforms import decompose, origin
from ..scene import links, meshes
from ..scene.bake_record import is_baked
from ..scene.dependencies import flight_sites, inputs_of, meets_worlds, pulling_sources
from ..scene.patches import center_of
from ..scene.properties import is_source, scene_settings, settings
from ..scene.read import read_source, source_settings
from ..scene.reading import Reading
from ..scene.sampling import Sampler
from . import live
from .footing import frame_of
from .motions import motions_of
from .upstream import motions_behind

# Frames surveyed beyond those in view, so that playing and scrubbing seldom need another look.
_SLACK = 24
_OVERRIDE = ("nebula.align.override_active", "nebula.align.override_up")


@dataclass(frozen=True)
class Pulls:
    """The scene's sources over some frames."""

    timeline: Timeline
    sources: tuple[Source, ...]
    bounds: tuple[Vectors, ...]  # two corners for each, in its own frame
    combine: str


@dataclass
class Survey:
    """Of one scene. It is brought up to date a few actors at a time, so the window never waits."""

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
        """After anything has changed. What was found before stays until it is replaced."""
        with live.paused():
            reading = motions_of(scene).look_at(scene)
            kept = self.timeline if self.reaches(scene) else None
            if not kept or (kept.start, kept.fps) != (reading.start_frame, reading.fps):
                self.timeline = _timeline(reading)
            self.shown = [obj.name_full for obj in _shown(reading, view_layer)]
            self.pulls = _pulls(reading, self.timeline)
        self.courses = {name: self.courses[name] for name in self.shown if name in self.courses}
        self._inputs = {name: self._inputs[name] for name in self.courses}
        rest = sorted(self.shown[1:], key=self.courses.__contains__)
        self.waiting = self.shown[:1] + rest

    def advance(self, scene: Scene, count: int) -> None:
        """Look at so many of the actors that are waiting."""
        names, self.waiting = set(self.waiting[:count]), self.waiting[count:]
        if not names:
            return
        with live.paused():
            reading, span = motions_of(scene).look_at(scene), self.timeline
            actors = [obj for obj in reading.actors if obj.name_full in names]
            outcomes = motions_of(scene).at(reading, actors, span.first, span.last)
            for actor, outcome in outcomes.items():
                self._note(reading, actor, outcome)

    def _note(self, reading: Reading, actor: Object, outcome: Motion | NebulaError) -> None:
        name, inputs = actor.name_full, self._inputs.get(actor.name_full)
        # A motion is replaced when its inputs change, but a source need not be among those.
        if inputs and inputs[0] is outcome and inputs[1] is self.pulls:
            return
        self.courses.pop(name, None)
        self._inputs.pop(name, None)
        if isinstance(outcome, Motion) and self.pulls:
            bearings = _bearings(reading, actor, self.pulls)
            self.courses[name] = course_of(outcome, self.pulls.timeline, bearings)
            self._inputs[name] = outcome, self.pulls


def frames_in_view(scene: Scene) -> tuple[float, float]:
    """From the current frame to the end of the path ahead."""
    now, render = scene.frame_current_final, scene.render
    ahead = scene_settings(scene).overlay.seconds * render.fps / render.fps_base
    end = scene.frame_preview_end if scene.use_preview_range else scene.frame_end
    return now, max(now, min(now + ahead, end))


def _timeline(reading: Reading) -> Timeline:
    (now, last), start = frames_in_view(reading.scene), reading.start_frame
    first = max(math.floor(now) - _SLACK, min(math.floor(now), start))
    return Timeline(first, math.ceil(last) + _SLACK, start, reading.fps)


def _shown(reading: Reading, view_layer: ViewLayer) -> list[Object]:
    own, selected = scene_settings(reading.scene), set(view_layer.objects.selected)
    # Clicking a character selects its mesh, which hangs below the object that Nebula drives.
    chosen = selected | {above for obj in selected for above in _carriers(obj)}
    moving = [obj for obj in reading.actors if own.live or is_baked(obj)]
    found = [obj for obj in moving if obj in chosen or not chosen.isdisjoint(_guides(obj))]
    active = view_layer.objects.active
    leading = {active, *_carriers(active)} if active else set()
    found.sort(key=lambda obj: obj not in leading)
    if own.overlay.actors == "ALL":
        found += [obj for obj in moving if _is_visible(reading, obj, view_layer)]
    return list(dict.fromkeys(found))


def _carriers(obj: Object) -> Iterable[Object]:
    """Its ancestors, short of the planet that they stand on."""
    for ancestor in links.ancestors(obj):
        if is_source(ancestor):
            return
        yield ancestor


def _guides(actor: Object) -> list[Object | None]:
    """The objects whose selection also shows this actor."""
    walk = settings(actor).walk
    route = {"CURVE": walk.curve, "TARGET": walk.target}.get(walk.route) if walk.enabled else None
    return [route, _subject(actor), *flight_sites(actor)]


def _subject(actor: Object) -> Object | None:
    camera = settings(actor).camera
    return camera.target if camera.enabled else None


def _is_visible(reading: Reading, obj: Object, view_layer: ViewLayer) -> bool:
    """A rig is often hidden while its body is not."""
    return obj.visible_get(view_layer=view_layer) or any(
        member.visible_get(view_layer=view_layer) for member in reading.character(obj).members
    )


def _pulls(reading: Reading, timeline: Timeline) -> Pulls | None:
    """None if a source is at fault, which the panels explain."""
    combine, sources = scene_settings(reading.scene).combine, reading.sources
    try:
        solved = motions_behind(reading, sources, timeline.first, timeline.last)
        prints = reading.fingerprints.of(dict.fromkeys(sources, True))
        moving = [inputs_of(reading, obj, {}) for obj in reading.actors if obj.name_full in solved]
        inputs = timeline, combine, prints, *moving
        reading = replace(reading, solved=solved)
        return reading.memory.recall("pulls", inputs, lambda: _read_pulls(reading, timeline))
    except NebulaError:
        return None


def _read_pulls(reading: Reading, timeline: Timeline) -> Pulls:
    objects, frames = reading.sources, np.append(timeline.start, timeline.frames)
    sampler = Sampler(reading.scene, frames, reading.solved, objects, source_settings(objects))
    return Pulls(
        timeline,
        tuple(read_source(reading, obj, sampler, 0).during(slice(1, None)) for obj in objects),
        tuple(_bounds(obj, np.abs(decompose(sampler.world(obj)[0]).scale)) for obj in objects),
        scene_settings(reading.scene).combine,
    )


def _bounds(obj: Object, scale: Vectors) -> Vectors:
    if obj.type not in meshes.HAS_SURFACE:
        return np.outer([-1, 1], scale * obj.empty_display_size)
    corners = (np.array(obj.bound_box) - center_of(obj)) * scale
    return np.array([corners.min(axis=0), corners.max(axis=0)])


def _bearings(reading: Reading, actor: Object, pulls: Pulls) -> Bearings:
    own, timeline, subject = settings(actor), pulls.timeline, _subject(actor)
    spaces = {source.name: source.world for source in pulls.sources}
    home = _home(subject or actor)
    pulling = {source.name_full for source in pulling_sources(reading, actor)}
    if own.walk.enabled and home and home.name_full in pulling:
        pulling = {home.name_full}
    aligns = own.align.enabled and not own.walk.enabled and not own.flight.enabled
    others = [obj for obj in (home, own.walk.enabled and own.walk.planet) if obj]
    others = [obj for obj in others if obj.name_full not in spaces] + ([subject] if subject else [])
    solved = motions_behind(reading, others, timeline.first, timeline.last) if others else {}
    overrides = [(actor, path) for path in _OVERRIDE if aligns]
    sampler = Sampler(reading.scene, timeline.frames, solved, others, overrides)
    return Bearings(
        [source for source in pulls.sources if source.name in pulling],
        spaces | {obj.name_full: frame_of(obj, sampler.world(obj)) for obj in others},
        pulls.combine,
        home.name_full if home else None,
        voyages=meets_worlds(actor),
        turns_with_home=not own.orbit.enabled and not own.flight.enabled,
        override_up=_override_up(actor, sampler) if aligns else None,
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
    active, up = (sampler.values(actor, path) for path in _OVERRIDE)
    return np.where(active > 1 - 1e-6, up * (settings(actor).align.override_mode == "UP"), np.nan)


def _place_of(
    obj: Object, solved: dict[str, Motion], sampler: Sampler, timeline: Timeline
) -> Vectors:
    if motion := solved.get(obj.name_full):
        return motion.position_world[timeline.frames.astype(int) - motion.timeline.first]
    return origin(sampler.world(obj))
