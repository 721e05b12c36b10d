"""The handlers that notice a live walker being moved or rotated in the window."""

import math
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any

import bpy
import numpy as np
from bpy.types import Object, Scene

from ...core.errors import NebulaError
from ...core.math.arrays import Matrices
from ...engine import events
from ...engine.cache import cache_of
from ...engine.events import listening
from ...scene.selection import selected_in
from . import transform_constraint
from .carrying import Placement, placement_of, put
from .drag import Drag, begin_drags

_MOVE = "TRANSFORM_OT_translate"
_TRANSFORMS = {
    _MOVE,
    "TRANSFORM_OT_rotate",
    "TRANSFORM_OT_trackball",
    "OBJECT_OT_duplicate_move",
    "OBJECT_OT_duplicate_move_linked",
}
_WATCH_SECONDS = 0.02


@dataclass
class _State:
    drags: list[Drag] | None = None  # None between transforms
    transform: int | None = None  # the address of the operator that drags them
    gripped: set[str] = field(default_factory=set)
    # Answers that came after their undo step was stored: an object's name and what that step
    # holds for it, then the placements by name that should have been stored.
    late: list[tuple[str, Placement, dict[str, Placement]]] = field(default_factory=list)


_state = _State()


def _running_transform() -> int | None:
    """Its address."""
    running = [op for w in bpy.context.window_manager.windows for op in w.modal_operators if op]
    return next((op.as_pointer() for op in running if op.bl_idname in _TRANSFORMS), None)


def _done() -> list[Any]:
    """The operators that have finished. A cancelled one is not among them."""
    return list(bpy.context.window_manager.operators)


def _views() -> list[Matrices]:
    areas = [area for w in bpy.context.window_manager.windows for area in w.screen.areas]
    regions = [r for area in areas if area.type == "VIEW_3D" for r in area.regions]
    return [np.array(r.data.perspective_matrix) for r in regions if r.type == "WINDOW"]


def _moved_objects() -> dict[Object, Placement]:
    """Until the scene is evaluated, its evaluated copies still hold where each one was."""
    layer = bpy.context.view_layer
    before = {o: placement_of(o.evaluated_get(layer.depsgraph)) for o in selected_in(layer)}
    return {obj: was for obj, was in before.items() if was != placement_of(obj)}


def _begin(scene: Scene) -> list[Drag] | None:
    if not (before := _moved_objects()):
        return None
    with events.paused():
        try:
            return begin_drags(cache_of(scene).look_at(scene), before)
        except NebulaError:  # the preview reports it
            return []


def _before_evaluation(scene: Scene, _depsgraph: object = None) -> None:
    if events.state.is_paused or scene != bpy.context.scene or bpy.app.is_job_running("RENDER"):
        return
    if transform := _running_transform():
        if transform != _state.transform:
            _finish()
        if _state.drags is None and (drags := _begin(scene)) is not None:
            _state.drags, _state.transform = drags, transform
            bpy.app.timers.register(_watch, first_interval=_WATCH_SECONDS)
        for drag in _state.drags or ():
            drag.follow(_views())
        return
    if _state.drags is None:
        _state.drags, _state.transform = _finished_at_once(scene), None
    _finish()
    _renew_grips()


def _finished_at_once(scene: Scene) -> list[Drag] | None:
    """A move that was over before it was seen, such as one from Adjust Last Operation."""
    if not (done := _done()) or done[-1].bl_idname != _MOVE:
        return None
    far = done[-1].properties.value.length
    return [d for d in _begin(scene) or () if math.isclose(d.distance_asked(), far, rel_tol=1e-3)]


def _renew_grips() -> None:
    wanted = transform_constraint.wanted_grips(bpy.context.view_layer)
    objects = bpy.data.objects
    for obj in wanted | {objects[name] for name in _state.gripped if name in objects}:
        transform_constraint.set_grip(obj, obj in wanted)
    _state.gripped = {obj.name for obj in wanted}


def _watch() -> float | None:
    if _state.drags is not None and _running_transform() == _state.transform:
        return _WATCH_SECONDS
    _finish()
    return None


def _finish() -> None:
    drags, _state.drags = _state.drags or [], None
    is_cancelled = _state.transform not in (None, *(op.as_pointer() for op in _done()))
    for drag in drags:
        stored = placement_of(drag.handle.obj)
        if is_cancelled:
            drag.carry.put_back()
        # The last move and the click can come in one breath, with no evaluation between.
        elif drag.follow(_views()) and stored != drag.handle.before:
            loads = *drag.carry.loads, *drag.pinned
            answer = {load.obj.name: placement_of(load.obj) for load in loads}
            _state.late.append((drag.handle.obj.name, stored, answer))


def _after_undo(*_arguments: object) -> None:
    _state.drags, objects = None, bpy.data.objects
    _state.gripped = {obj.name for obj in objects if transform_constraint.has_grip(obj)}
    for name, stored, answer in _state.late:
        if answer.keys() <= set(objects.keys()) and placement_of(objects[name]) == stored:
            for other, placement in answer.items():
                put(objects[other], placement)


def _forget(*_arguments: object) -> None:
    _state.drags, _state.gripped, _state.late = None, set(), []


@contextmanager
def running() -> Iterator[None]:
    with listening(
        first=True,
        depsgraph_update_pre=_before_evaluation,
        undo_post=_after_undo,
        redo_post=_after_undo,
        load_pre=_forget,
    ):
        yield
    _forget()
