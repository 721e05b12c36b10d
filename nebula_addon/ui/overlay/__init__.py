"""What Nebula draws in the 3D view.

Drawing only reads the last survey. The survey is renewed after an edit, and from a timer whenever
a view finds that it has run out. With no view drawing, neither happens.
"""

import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any, cast

import bpy
from bpy.types import Context, Scene, SpaceView3D, ViewLayer

from ...engine import events
from ...engine.events import listening
from ...scene.properties import scene_settings, uses_nebula
from ..windows import redraw_views
from . import paint
from .picture import SceneOverlay
from .sketch import Label

_SLICE_SECONDS = 0.02
_RETRY_SECONDS = 0.25


@dataclass
class _OverlayState:
    overlays: dict[int, SceneOverlay] = field(default_factory=dict)  # by scene
    outdated: set[int] = field(default_factory=set)
    drawn: set[int] = field(default_factory=set)  # since its last edit
    labels: list[Label] = field(default_factory=list)  # of the view that is being drawn


_state = _OverlayState()


def _is_on(scene: Scene) -> bool:
    return uses_nebula(scene) and scene_settings(scene).overlay.enabled


def _is_busy() -> bool:
    """Tell whether a render is reading the scene, or a bake needs it to hold still."""
    return (
        events.state.is_paused
        or threading.current_thread() is not threading.main_thread()
        or bpy.app.is_job_running("RENDER")
    )


def _draw_lines() -> None:
    context, _state.labels = bpy.context, []
    scene, space = context.scene, cast(SpaceView3D, context.space_data)
    if not space.overlay.show_overlays or not _is_on(scene):
        return
    key = scene.session_uid
    overlay = _state.overlays.setdefault(key, SceneOverlay())
    _state.drawn.add(key)
    if not overlay.survey.reaches(scene):
        _state.outdated.add(key)
    is_behind = key in _state.outdated or overlay.survey.waiting
    if is_behind and not bpy.app.timers.is_registered(_catch_up):
        bpy.app.timers.register(_catch_up)
    sketch = overlay.sketch(scene, paint.view_of(context), _local_view(context))
    paint.paint_lines(context, sketch)
    _state.labels = sketch.labels


def _draw_labels() -> None:
    if _state.labels:
        paint.paint_labels(bpy.context, _state.labels)


def _local_view(context: Context) -> set[str] | None:
    if cast(SpaceView3D, context.space_data).local_view is None:
        return None
    return {obj.name_full for top in context.visible_objects for obj in (top, top.parent) if obj}


def _catch_up() -> float | None:
    if _is_busy():
        return _RETRY_SECONDS
    for window in bpy.context.window_manager.windows:
        if window.scene.session_uid in _state.overlays and _is_on(window.scene):
            _survey(window.scene, window.view_layer)
            redraw_views(window)
    return None


def _survey(scene: Scene, view_layer: ViewLayer) -> None:
    survey, deadline = _state.overlays[scene.session_uid].survey, time.monotonic() + _SLICE_SECONDS
    if scene.session_uid in _state.outdated:
        _state.outdated.discard(scene.session_uid)
        survey.begin(scene, view_layer)
    # One walker can take the whole slice, but hundreds of ships are quicker together.
    survey.advance(scene, count := 1)
    while survey.waiting and time.monotonic() < deadline:
        survey.advance(scene, count := 2 * count)


def _on_edit(scene: Scene, depsgraph: Any) -> None:
    if (key := scene.session_uid) not in _state.overlays:
        return
    _state.outdated.add(key)
    if key in _state.drawn and _is_on(scene) and not _is_busy():
        _state.drawn.discard(key)
        _survey(scene, depsgraph.view_layer)


def _on_undo(*_arguments: object) -> None:
    _state.outdated.update(_state.overlays)


def _on_load(*_arguments: object) -> None:
    _state.overlays.clear()


@contextmanager
def running() -> Iterator[None]:
    stages: tuple[Any, ...] = (_draw_lines, "POST_VIEW"), (_draw_labels, "POST_PIXEL")
    handles = [SpaceView3D.draw_handler_add(draw, (), "WINDOW", stage) for draw, stage in stages]
    with listening(
        first=True,  # ahead of the preview, which then finds its few frames already solved
        depsgraph_update_post=_on_edit,
        undo_post=_on_undo,
        redo_post=_on_undo,
        load_pre=_on_load,
    ):
        yield
    for handle in handles:
        SpaceView3D.draw_handler_remove(handle, "WINDOW")
    _state.overlays.clear()
    if bpy.app.timers.is_registered(_catch_up):
        bpy.app.timers.unregister(_catch_up)
