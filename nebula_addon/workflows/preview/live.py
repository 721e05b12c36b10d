"""The live preview: handlers that keep each actor's proxy on the current frame."""

import logging
import math
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import NamedTuple

import bpy
import numpy as np
from bpy.types import Object, Scene

from ...core.errors import NebulaError
from ...core.math.signals import sample
from ...core.motion import Motion
from ...engine import events, origin_shift
from ...engine.cache import cache_of, forget_all
from ...engine.events import all_objects, listening
from ...engine.solve import without_gc
from ...scene.animation import paths
from ...scene.changes.flags import edited_since
from ...scene.evaluate.scratch import is_scratch
from ...scene.properties import is_driven
from ...scene.read.character.clip_values import ClipValues
from ...scene.read.character.clip_values import clip_values as values_of
from ...scene.reader import SceneReader
from ...scene.rigs.clip_properties import way_to
from ...scene.versions import adopt
from ...write import clip_values, proxies
from ..upkeep import follow_edits
from . import ahead, backlog
from .playback import Looping, Playback
from .poses import gather, shift

_log = logging.getLogger("nebula")


@dataclass
class _State:
    last_objects: bytes | None = None
    last_scene: int | None = None
    # The scenes in which no clip's values are shown, which need no search for them.
    unlooped: set[int] = field(default_factory=set)
    reported: set[str] = field(default_factory=set)


_state = _State()


class _Edit(NamedTuple):
    """An edit to some objects, and to nothing else, since they were shown."""

    shown: Playback
    objects: set[int]  # session UIDs

    def leaves(self, actor: Object, outcome: Motion | NebulaError) -> bool:
        is_same = self.shown.shows(actor, outcome) and actor.session_uid not in self.objects
        return is_same and isinstance(outcome, Motion) and not outcome.parts


def _edit_since(shown: Playback, scene: Scene, objects: bytes) -> _Edit | None:
    if not shown.is_showing(scene, objects):
        return None
    edited = edited_since(shown.prints.tick, bpy.data.objects)
    return _Edit(shown, {obj.session_uid for obj in edited}) if edited else None


def refresh(scene: Scene, *, after_edit: bool = False, may_lag: bool = False) -> None:
    """With `may_lag`, an edit that outdates a crowd is left to the backlog."""
    if is_scratch(scene):
        return
    # Even while paused: Blender is about to forget what was edited.
    playback = events.state.playback if isinstance(events.state.playback, Playback) else None
    events.state.playback = None
    if events.state.is_paused or (objects := all_objects()) == events.state.idle_for:
        return
    if may_lag and backlog.is_waiting():
        backlog.begin(scene, _show_edit)
        return
    if playback and not after_edit and playback.advance(scene, objects):
        events.state.playback = playback
        return
    edit = _edit_since(playback, scene, objects) if playback and after_edit else None
    with events.paused(), without_gc():
        if (
            follow_edits()
            or origin_shift.is_set_up(scene)
            or any(map(proxies.is_previewed, bpy.data.objects))
        ):
            events.state.idle_for = None
            _preview(scene, after_edit, may_lag, playback, edit)
        else:
            _show_clip_values(SceneReader(scene), {}, 0)
            events.state.idle_for = objects
        if objects != _state.last_objects:
            proxies.remove_strays()
            _state.last_objects = all_objects()


def _preview(
    scene: Scene, after_edit: bool, may_lag: bool, earlier: Playback | None, edit: _Edit | None
) -> None:
    motions, frame = cache_of(scene), scene.frame_current_final
    reader = motions.look_at(scene)
    if edit:
        reader.fingerprints.keep(edit.shown.prints, edit.objects)
    if reader.actors:
        adopt(scene)
    actors, span = ahead.previewed(reader), (math.floor(frame), math.ceil(frame))
    if may_lag and backlog.is_too_much(reader, actors):
        backlog.begin(scene, _show_edit)
        return
    backlog.end()
    outcomes = motions.at(reader, actors, *span, plays=not after_edit)
    kept = {a for a, outcome in outcomes.items() if edit.leaves(a, outcome)} if edit else set()
    changed = {actor: outcome for actor, outcome in outcomes.items() if actor not in kept}
    poses, problems = gather(reader, changed, frame, after_edit)
    problems |= shift(reader, poses, frame, after_edit)
    posed = poses.keys() | kept
    proxies.hide(*filter(proxies.is_previewed, reader.objects - posed))
    proxies.show(poses)
    shown = {a: m for a, m in outcomes.items() if a in posed and isinstance(m, Motion)}
    _show_clip_values(reader, shown, frame)
    if not origin_shift.is_on(scene):
        events.state.playback = _playback(reader, shown, earlier)
    if after_edit and shown and not bpy.app.background:
        ahead.begin_when_idle()
    for problem in problems - _state.reported:
        _log.warning("Nebula has no preview: %s", problem)
    _state.reported = problems


def _show_clip_values(reader: SceneReader, motions: Mapping[Object, Motion], frame: float) -> None:
    """Set the properties that loop with each walker's clip, and put back all others."""
    shown: ClipValues = {}
    for actor, motion in motions.items():
        if motion.clip_values:
            at = np.array([frame - motion.timeline.first])
            for block, values in values_of(reader, actor, motion).items():
                shown[block] = {path: sample(rows, at)[0] for path, rows in values.items()}
    if reader.scene.session_uid not in _state.unlooped:
        clip_values.hide(reader.objects, but=shown)
    for block, values in shown.items():
        clip_values.show(block, values)
    (_state.unlooped.discard if shown else _state.unlooped.add)(reader.scene.session_uid)


def _hide_all() -> None:
    proxies.hide_all()
    clip_values.hide(bpy.data.objects)


def _playback(
    reader: SceneReader, motions: Mapping[Object, Motion], earlier: Playback | None
) -> Playback | None:
    shown, looping = dict(motions), []
    for actor, motion in motions.items():
        for block, values in values_of(reader, actor, motion).items():
            owner, way = way_to(reader.character(actor), block)
            looping.append(Looping(owner.session_uid, way, motion.timeline.first, values))
        for part in reader.character(actor).parts if motion.parts else ():
            if part.name_full in motion.parts:
                # No motion has a part's deltas, or says which of two that move it is shown.
                if part in shown or any(map(reader.authored(part).is_animated, paths.DELTA_PATHS)):
                    return None
                shown[part] = motion
    return Playback(reader.scene, shown, looping, reader.fingerprints.taken, earlier)


def _evaluate_if_new(scene: Scene) -> None:
    """Blender 4.2 crashes if a depsgraph that it has never evaluated has to be rebuilt."""
    if events.state.is_paused or is_scratch(scene) or scene.session_uid == _state.last_scene:
        return
    _state.last_scene = scene.session_uid
    if any(map(is_driven, scene.objects)) and not bpy.app.is_job_running("RENDER"):
        with events.paused():
            for graph in filter(None, (layer.depsgraph for layer in scene.view_layers)):
                graph.update()


def _on_frame_change(scene: Scene, _depsgraph: object = None) -> None:
    _evaluate_if_new(scene)
    refresh(scene)


def _on_edit(scene: Scene, _depsgraph: object = None) -> None:
    refresh(scene, after_edit=True, may_lag=backlog.is_dragging())


def _show_edit(scene: Scene) -> None:
    refresh(scene, after_edit=True)


def _on_play(scene: Scene, _depsgraph: object = None) -> None:
    ahead.solve_for_playing(scene)
    events.wake()
    refresh(scene)


def _on_save(*_arguments: object) -> None:
    """The preview is not saved, so a file opens clean without the add-on."""
    events.wake()
    with events.paused():
        proxies.hide_for_saving()
        clip_values.hide(bpy.data.objects)


def _on_saved(*_arguments: object) -> None:
    _on_file_ready()
    with events.paused():
        proxies.remove_strays()


def _on_file_ready(*_arguments: object) -> None:
    events.wake()
    windows = [window for manager in bpy.data.window_managers for window in manager.windows]
    for scene in {bpy.context.scene, *(window.scene for window in windows)} - {None}:
        refresh(scene)


def _on_undo(*_arguments: object) -> None:
    _state.unlooped.clear()
    proxies.tag_all()
    _on_file_ready()


def _on_load(*_arguments: object) -> None:
    forget_all()


@contextmanager
def running() -> Iterator[None]:
    events.wake()
    with (
        listening(
            frame_change_pre=_on_frame_change,
            depsgraph_update_post=_on_edit,
            animation_playback_pre=_on_play,
            save_pre=_on_save,
            save_post=_on_saved,
            save_post_fail=_on_saved,
            load_pre=_on_load,
            load_post=_on_file_ready,
            undo_post=_on_undo,
            redo_post=_on_undo,
        ),
        ahead.running(),
        backlog.running(),
    ):
        yield
    forget_all()
    # Blender hides its data while it enables and disables add-ons at start-up.
    if hasattr(bpy.data, "objects"):
        _hide_all()
