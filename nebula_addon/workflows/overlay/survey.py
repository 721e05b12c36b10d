"""Gather what the overlay shows, from the motions that the preview and the bake use.

Reading a scene makes scratch data, which is not allowed while Blender draws. So it is done
beforehand, and leaves arrays that hold nothing of Blender's.
"""

import math
from collections.abc import Iterable
from dataclasses import dataclass, field

from bpy.types import Object, Scene, ViewLayer

from ...core.course import Course, course_of
from ...core.errors import NebulaError
from ...core.motion import Motion, Timeline
from ...engine import events
from ...engine.cache import cache_of
from ...kinds import kinds_of
from ...scene import links
from ...scene.bakes.record import is_baked
from ...scene.origin_records import is_in_space
from ...scene.properties import is_source, scene_settings, settings
from ...scene.reader import SceneReader
from ...scene.selection import selected_in
from ...scene.timing import stretch
from .surroundings import Pulls, bearings_of, pulls_over

# Frames surveyed beyond those in view, so that playing and scrubbing seldom need another look.
_SLACK = 24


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
    """From the current frame to the end of the path ahead."""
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
    """Its ancestors, short of the planet that they stand on."""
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
