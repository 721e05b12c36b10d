"""Keeps the panels' status cache of each scene current, from a timer, once edits come to rest."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field

import bpy
from bpy.types import Scene, Window

from ..engine.events import listening
from ..scene.evaluate.scratch import is_scratch
from ..workflows.checking import StatusCache
from .bake_job import BakeJob
from .windows import keep_locked, redraw_panels

_REST_SECONDS = 0.1
_WORK_SECONDS = 0.025  # at a stretch, so that the window stays responsive
_log = logging.getLogger("nebula")


@dataclass
class _Watch:
    statuses: StatusCache = field(default_factory=StatusCache)
    has_changed: bool = False
    has_failed: bool = False  # since the last change


_watches: dict[int, _Watch] = {}


def statuses_of(scene: Scene) -> StatusCache:
    """What is known so far. A scene is watched from the first time that a panel asks."""
    if scene.session_uid not in _watches:
        _watches[scene.session_uid] = _Watch()
    return _watches[scene.session_uid].statuses


def _tick() -> float:
    # A render reads and writes the scene from another thread.
    if not _watches or BakeJob.running or bpy.app.is_job_running("RENDER"):
        return _REST_SECONDS
    is_busy = [_attend(window) for window in bpy.context.window_manager.windows]
    return 0.0 if any(is_busy) else _REST_SECONDS


def _attend(window: Window) -> bool:
    """Do a little of the waiting work, and return whether there is more to do at once."""
    scene = window.scene
    if (watch := _watches.get(scene.session_uid)) is None:
        return False
    if watch.has_changed:
        watch.has_changed = watch.has_failed = False
        watch.statuses.restart()
        return False
    if watch.statuses.is_done or watch.has_failed:
        return False
    before = watch.statuses.shown()
    try:
        watch.statuses.advance(scene, _WORK_SECONDS)
    except Exception:  # noqa: BLE001
        # Blender would stop the timer for good, and the list would be wrong without a sign.
        watch.has_failed = True
        _log.exception("Nebula could not bring its list of actors up to date")
    if before != watch.statuses.shown():
        redraw_panels(window)
    return not watch.statuses.is_done


def _on_change(*_arguments: object) -> None:
    """This may run on the render's thread, so it only takes note."""
    for watch in _watches.values():
        watch.has_changed = True


def _on_frame(scene: Scene, _depsgraph: object = None) -> None:
    if not is_scratch(scene):
        _on_change()


def _on_edit(scene: Scene, _depsgraph: object = None) -> None:
    if not is_scratch(scene):
        keep_locked(scene)
        _on_change()


def _on_load(*_arguments: object) -> None:
    _watches.clear()
    if not bpy.app.background:
        for scene in bpy.data.scenes:
            keep_locked(scene)


@contextmanager
def running() -> Iterator[None]:
    bpy.app.timers.register(_tick, persistent=True)
    with listening(
        setting_edit=_on_change,
        depsgraph_update_post=_on_edit,
        # A change of frame takes pending edits with it, such as those of a bake.
        frame_change_post=_on_frame,
        undo_post=_on_change,
        redo_post=_on_change,
        load_post=_on_load,
    ):
        yield
    if bpy.app.timers.is_registered(_tick):
        bpy.app.timers.unregister(_tick)
    _watches.clear()
