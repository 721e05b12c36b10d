"""Keeps the sky's keys right while the scene is edited and played.

Only the frames that are about to be seen are keyed, so that dragging stays quick. The rest of the
range follows before the file is saved, and whenever the preview is turned off.
"""

import logging
import math
from collections.abc import Hashable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass

import bpy
from bpy.types import ID, Scene

from ...assets.sky import LOOK
from ...core.errors import NebulaError, Problem
from ...engine import events
from ...engine.cache import cache_of
from ...engine.events import listening
from ...scene.properties import scene_settings
from ...scene.read.sky import shows_sky
from ...scene.timing import animation_range
from . import sky

_FRAMES_AHEAD = 48
_log = logging.getLogger("nebula")


@dataclass
class _Keyed:
    inputs: Hashable = None
    frames: range = range(0)  # that are right for those inputs
    problem: Problem | None = None
    run: object = None  # of playback, in which the inputs were last compared


_by_scene: dict[int, _Keyed] = {}


def problem(scene: Scene) -> Problem | None:
    """Why the sky is not following the camera, as last found."""
    keyed = _by_scene.get(scene.session_uid)
    return keyed.problem if keyed and shows_sky(scene) else None


def _follow(scene: Scene, wanted: range, ahead: int = 0) -> None:
    keyed, problem = _by_scene.setdefault(scene.session_uid, _Keyed()), None
    with events.paused():
        try:
            reader = cache_of(scene).look_at(scene)
            if (inputs := sky.sky_inputs(reader)) != keyed.inputs:
                keyed.frames, ahead = range(0), 0
            if not (wanted[0] in keyed.frames and wanted[-1] in keyed.frames):
                sky.key_sky(reader, wanted[0], wanted[-1] + ahead, keep_others=True)
                keyed.inputs, keyed.frames = inputs, range(wanted[0], wanted.stop + ahead)
        except NebulaError as error:
            problem = error.problem
    if problem and problem != keyed.problem:
        _log.warning("Nebula's sky is not following: %s", problem)
    keyed.problem = problem


def _complete(scene: Scene) -> None:
    if shows_sky(scene):
        _by_scene.pop(scene.session_uid, None)  # the keys themselves may have been edited
        first, last = animation_range(scene)
        _follow(scene, range(first, last + 1))


def _on_change(scene: Scene, _depsgraph: object = None) -> None:
    if events.state.is_paused or not (shows_sky(scene) and scene_settings(scene).live):
        return
    frame, keyed = scene.frame_current_final, _by_scene.setdefault(scene.session_uid, _Keyed())
    # Blender does not count a marker's camera as an edit.
    run = (
        events.state.playback,
        [(m.frame, repr(m.camera)) for m in scene.timeline_markers if m.camera],
    )
    if run[0] is None or run != keyed.run or frame not in keyed.frames:
        _follow(scene, range(math.floor(frame), math.ceil(frame) + 1), _FRAMES_AHEAD)
    keyed.run = run


def _on_save(*_arguments: object) -> None:
    for scene in bpy.data.scenes:
        _complete(scene)


def _forget(*_arguments: object) -> None:
    """Undo and loading bring back other keys."""
    _by_scene.clear()


def _on_setting(owner: ID, path: str) -> None:
    if not isinstance(owner, Scene):
        return
    if (name := path.removeprefix("nebula.sky.")) in LOOK:
        sky.apply_look(owner, name)
    elif path == "nebula.live" and not scene_settings(owner).live:
        _complete(owner)
    elif name != path:
        _by_scene.pop(owner.session_uid, None)
        _on_change(owner)


@contextmanager
def running() -> Iterator[None]:
    with listening(
        setting_edit=_on_setting,
        frame_change_pre=_on_change,
        depsgraph_update_post=_on_change,
        save_pre=_on_save,
        load_pre=_forget,
        undo_post=_forget,
        redo_post=_forget,
    ):
        yield
    # Blender hides its data while it enables and disables add-ons at start-up.
    for scene in getattr(bpy.data, "scenes", ()):
        if scene.session_uid in _by_scene:
            _complete(scene)
    _forget()
