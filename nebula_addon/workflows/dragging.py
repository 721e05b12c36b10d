"""Let Blender's own Move and Rotate handle a live walker where it is seen.

They change its location and rotation, which say where the walk begins. A quarter of the way round
a planet, that would move the walker at right angles to the mouse. So while one of them runs, each
change that it makes is taken as meant for the walker, and replaced by the start that gives it.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from typing import Any

import bpy
import numpy as np
from bpy.types import Object, Scene

from ..core import rotations
from ..core.arrays import Matrices, Vectors, dot, unit
from ..core.errors import NebulaError
from ..core.model import Motion
from ..core.mounting import Mount
from ..core.pointing import in_line_of_sight
from ..core.transforms import decompose, invert, moved, origin, turned
from ..scene import links
from ..scene.properties import settings
from ..scene.reading import Reading
from ..write import proxies
from . import live
from .carrying import Carry, Load, Placement, has_left_its_planet, pick_up, placement_of, put
from .footing import footing_on, mount_at
from .motions import motions_of

_persistent: Callable[[Callable[..., None]], Callable[..., None]] = bpy.app.handlers.persistent
_TRANSFORMS = {"TRANSFORM_OT_translate", "TRANSFORM_OT_rotate", "TRANSFORM_OT_trackball"}
_WATCH_SECONDS = 0.02


@dataclass
class Drag:
    """One walker, from the first move of the mouse until the button is let go."""

    carry: Carry
    mount_now: Mount
    asked: dict[str, tuple[float, ...]]  # by the transform
    answered: Placement

    def follow(self, views: list[Matrices]) -> bool:
        """Answer whatever the transform has changed. `views` take the world to each 3D view."""
        handle = self.carry.loads[0]
        now = placement_of(handle.obj)
        if now == self.answered:
            return False
        self.asked |= {path: now[path] for path in now if now[path] != self.answered[path]}
        if self.asked == handle.before:
            self.carry.put_back()
        else:
            before, asked = (handle.world(p, self.mount_now) for p in (handle.before, self.asked))
            self.carry.to(
                self._aim(origin(before), origin(asked), views), self._turn(before, asked)
            )
        self.answered = placement_of(handle.obj)
        return True

    def _aim(self, before: Vectors, asked: Vectors, views: list[Matrices]) -> Vectors:
        """The spot that the walker is being dragged to, in the planet's frame."""
        footing, spot, shift = self.carry.footing, self.carry.spot_planet, asked - before
        to_planet, seen = invert(footing.now_world), moved(footing.now_world, spot)
        # A drag that is held to no axis lies flat in its view.
        view = next((v for v in views if abs(dot(unit(shift), unit(v[2, :3]))) < 1e-3), None)
        if view is None or not shift.any():
            return moved(to_planet, seen + shift)
        # Blender measures the mouse at the depth of the start, not at that of the walker.
        depth, start_depth = (abs(view[3] @ (*point, 1)) for point in (seen, before))
        end = seen + shift * depth / max(start_depth, 1e-6)
        clip = view @ (*end, 1)
        behind = invert(view) @ (clip + np.array([0, 0, 1e-3 * clip[3], 0]))
        sight = turned(to_planet, unit(behind[:3] - end * behind[3]))
        return in_line_of_sight(footing.ground, spot, moved(to_planet, end), sight)

    def _turn(self, before: Matrices, asked: Matrices) -> float:
        """The part of a rotation that is about the walker's up."""
        footing = self.carry.footing
        up = turned(footing.now_world, footing.ground.up_at(self.carry.spot_planet))
        turn = rotations.multiply(
            decompose(asked).rotation, rotations.inverse(decompose(before).rotation)
        )
        return float(2 * np.arctan2(dot(turn[1:], up), turn[0]))


def begin_drags(reading: Reading, before: dict[Object, Placement]) -> list[Drag]:
    """For objects that a transform has just begun to move, each with where it was."""
    drags, frame = [], reading.scene.frame_current_final
    for handle, walker in _handles(reading, set(before)):
        walk, motion = settings(walker).walk, motions_of(reading.scene).latest(walker)
        scenery = [walk.planet, walk.curve if walk.route == "CURVE" else None]
        comes_along = any(obj in before for obj in links.upstream({o: False for o in scenery if o}))
        if comes_along or not isinstance(motion, Motion) or has_left_its_planet(walker, frame):
            continue
        footing = footing_on(reading, walk.planet, walker)
        load = Load.of(reading, handle, before[handle])
        carry = pick_up(reading, walker, footing, motion, frame, load)
        mount = mount_at(reading, handle, frame)
        drags.append(Drag(carry, mount, dict(before[handle]), before[handle]))
    return drags


def _handles(reading: Reading, moving: set[Object]) -> Iterator[tuple[Object, Object]]:
    """Each moving object that holds exactly one live walker, with that walker."""
    held: dict[Object, list[Object]] = {}
    for walker in reading.actors:
        if settings(walker).walk.enabled and proxies.is_previewed(walker):
            for obj in moving.intersection([walker, *links.ancestors(walker)]):
                held.setdefault(obj, []).append(walker)
    return ((obj, walkers[0]) for obj, walkers in held.items() if len(walkers) == 1)


@dataclass
class _State:
    drags: list[Drag] | None = None  # None between transforms
    # Answers that came after their undo step was stored: an object's name and what that step
    # holds for it, then the placements by name that should have been stored.
    late: list[tuple[str, Placement, dict[str, Placement]]] = field(default_factory=list)


_state = _State()


def _is_transforming() -> bool:
    windows = bpy.context.window_manager.windows
    return any(op.bl_idname in _TRANSFORMS for w in windows for op in w.modal_operators if op)


def _views() -> list[Matrices]:
    areas = [area for w in bpy.context.window_manager.windows for area in w.screen.areas]
    regions = [r for area in areas if area.type == "VIEW_3D" for r in area.regions]
    return [np.array(r.data.perspective_matrix) for r in regions if r.type == "WINDOW"]


def _moved_objects() -> dict[Object, Placement]:
    """Until the scene is evaluated, its evaluated copies still hold where each one was."""
    layer = bpy.context.view_layer
    before = {o: placement_of(o.evaluated_get(layer.depsgraph)) for o in layer.objects.selected}
    return {obj: was for obj, was in before.items() if was != placement_of(obj)}


@_persistent
def _before_evaluation(scene: Scene, _depsgraph: object = None) -> None:
    if live.is_paused() or scene != bpy.context.scene:
        return
    if not _is_transforming():
        _finish()
        return
    if _state.drags is None and (before := _moved_objects()):
        with live.paused():
            try:
                _state.drags = begin_drags(motions_of(scene).look_at(scene), before)
            except NebulaError:  # the preview reports it
                _state.drags = []
        bpy.app.timers.register(_watch, first_interval=_WATCH_SECONDS)
    for drag in _state.drags or ():
        drag.follow(_views())


def _watch() -> float | None:
    if _state.drags is not None and _is_transforming():
        return _WATCH_SECONDS
    _finish()
    return None


def _finish() -> None:
    drags, _state.drags = _state.drags or [], None
    for drag in drags:
        handle = drag.carry.loads[0]
        stored = placement_of(handle.obj)
        # The last move and the click can come in one breath, with no evaluation between.
        if drag.follow(_views()) and stored != handle.before:
            answer = {load.obj.name: placement_of(load.obj) for load in drag.carry.loads}
            _state.late.append((handle.obj.name, stored, answer))


@_persistent
def _after_undo(*_arguments: object) -> None:
    _state.drags, objects = None, bpy.data.objects
    for name, stored, answer in _state.late:
        if answer.keys() <= set(objects.keys()) and placement_of(objects[name]) == stored:
            for other, placement in answer.items():
                put(objects[other], placement)


@_persistent
def _on_load(*_arguments: object) -> None:
    _state.drags, _state.late = None, []


_HANDLERS: tuple[tuple[str, Any], ...] = (
    ("depsgraph_update_pre", _before_evaluation),
    ("undo_post", _after_undo),
    ("redo_post", _after_undo),
    ("load_pre", _on_load),
)


def start() -> None:
    if not bpy.app.background:
        for event, handler in _HANDLERS:
            getattr(bpy.app.handlers, event).insert(0, handler)


def stop() -> None:
    for event, handler in _HANDLERS:
        if handler in (handlers := getattr(bpy.app.handlers, event)):
            handlers.remove(handler)
    _on_load()
