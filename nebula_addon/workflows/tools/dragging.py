"""Take Blender's Move or Rotate of a live walker or vehicle as meant for it where it is seen.

They change its location and rotation, which say where the walk begins. A quarter of the way round
a planet, that would move the walker at right angles to the mouse. So each change that they make is
replaced by the start that gives it.
"""

import math
from collections import Counter
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from typing import Any

import bpy
import numpy as np
from bpy.types import Object, Scene

from ...core.errors import NebulaError
from ...core.math import rotations
from ...core.math.arrays import Matrices, Vectors, dot, length, unit
from ...core.math.signals import sample
from ...core.math.transforms import decompose, invert, moved, origin, turned
from ...core.motion import Motion
from ...core.world.pointing import in_line_of_sight
from ...engine import events
from ...engine.cache import cache_of
from ...engine.events import listening
from ...scene import links
from ...scene.properties import ground_settings, has_route, is_driven, is_vehicle
from ...scene.reader import SceneReader
from ...scene.selection import selected_in
from ...write import proxies
from . import transform_constraint
from .carrying import Carry, Load, Placement, has_left_its_planet, pick_up, placement_of, put
from .picked_ground import frame_of, mount_at, pick_ground
from .transform_constraint import has_grip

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
class Drag:
    """One walker, from the first move of the mouse until the button is let go."""

    carry: Carry
    handle: Load  # what the transform moves
    pinned: list[Load]  # pieces of its body that it moves, which are to stay where they are
    held_world: Matrices  # where the transform takes the object to be
    to_shown: Matrices  # from the world as it is solved, whose origin never travels
    asked: dict[str, tuple[float, ...]]  # by the transform
    answered: Placement

    def follow(self, views: list[Matrices]) -> bool:
        """Answer whatever the transform has changed. `views` project the world, one a 3D view."""
        now = placement_of(self.handle.obj)
        if now == self.answered:
            return False
        self.asked |= {path: now[path] for path in now if now[path] != self.answered[path]}
        if self.asked == self.handle.before:
            self.carry.put_back()
        else:
            asked, views = self._meant(self.asked), [view @ self.to_shown for view in views]
            self.carry.to(self._aim(origin(asked - self.held_world), views), self._turn(asked))
        for piece in self.pinned:
            put(piece.obj, piece.before)
        self.answered = placement_of(self.handle.obj)
        return True

    def distance_asked(self) -> float:
        return float(length(origin(self._meant(placement_of(self.handle.obj)) - self.held_world)))

    def _meant(self, placement: Placement) -> Matrices:
        handle = self.handle
        return self.held_world @ invert(handle.world(handle.before)) @ handle.world(placement)

    def _aim(self, shift: Vectors, views: list[Matrices]) -> Vectors:
        """The spot that the walker is being dragged to, in the planet's frame."""
        picked, spot = self.carry.picked, self.carry.spot_planet
        to_planet, seen = invert(picked.now_world), moved(picked.now_world, spot)
        # A drag that is held to no axis lies flat in its view.
        view = next((v for v in views if abs(dot(unit(shift), unit(v[2, :3]))) < 1e-3), None)
        if view is None or length(shift) < 1e-9:
            return moved(to_planet, seen + shift)
        # Blender measures the mouse at the depth of what it holds, which may be a parent.
        depth, held_depth = (
            abs(view[3] @ (*point, 1)) for point in (seen, origin(self.held_world))
        )
        end = seen + shift * depth / max(held_depth, 1e-6)
        clip = view @ (*end, 1)
        behind = invert(view) @ (clip + np.array([0, 0, 1e-3 * clip[3], 0]))
        sight = turned(to_planet, unit(behind[:3] - end * behind[3]))
        return in_line_of_sight(picked.ground, spot, moved(to_planet, end), sight)

    def _turn(self, asked: Matrices) -> float:
        """The part of a rotation that is about the walker's up."""
        picked = self.carry.picked
        up = turned(picked.now_world, picked.ground.up_at(self.carry.spot_planet))
        turn = rotations.multiply(
            decompose(asked).rotation, rotations.inverse(decompose(self.held_world).rotation)
        )
        return float(2 * np.arctan2(dot(turn[1:], up), turn[0]))


def begin_drags(reader: SceneReader, before: dict[Object, Placement]) -> list[Drag]:
    """Start drags for objects that a transform has begun to move, given where each was."""
    drags, frame = [], reader.scene.frame_current_final
    for walker, handles in _handles(reader, before).items():
        walk, motion = ground_settings(walker), cache_of(reader.scene).latest(walker)
        scenery = [walk.planet, walk.curve if walk.route == "CURVE" else None]
        comes_along = any(obj in before for obj in links.upstream({o: False for o in scenery if o}))
        if (
            not comes_along
            and isinstance(motion, Motion)
            and not has_left_its_planet(walker, frame)
        ):
            loads = [Load.of(reader, obj, before[obj]) for obj in handles]
            drags.append(_begin(reader, walker, motion, loads))
    return drags


def _begin(reader: SceneReader, walker: Object, motion: Motion, handles: list[Load]) -> Drag:
    handle, frame = handles[0], reader.scene.frame_current_final
    picked = pick_ground(reader, ground_settings(walker).planet, walker)
    pinned = handles if walker in links.ancestors(handle.obj) else []
    load = Load.of(reader, walker) if pinned else handle
    if has_grip(handle.obj):
        held = sample(motion.world, np.array([frame - motion.timeline.first]))[0]
    elif pinned:
        parent = np.array(handle.obj.parent.matrix_world @ handle.obj.matrix_parent_inverse)
        held = handle.world(handle.before, replace(handle.mount, parent_world=parent))
    else:
        held = handle.world(handle.before, mount_at(reader, handle.obj, frame))
    to_shown = frame_of(picked.planet) @ invert(picked.now_world)
    carry = pick_up(reader, walker, picked, motion, frame, load)
    return Drag(carry, handle, pinned, held, to_shown, dict(handle.before), handle.before)


def _handles(reader: SceneReader, moving: Collection[Object]) -> dict[Object, list[Object]]:
    """What each live walker is moved by: itself, a parent that holds no other, or its body."""
    walkers = [o for o in reader.actors if has_route(o) and proxies.is_previewed(o)]
    above = {w: [obj for obj in (w, *links.ancestors(w)) if obj in moving] for w in walkers}
    holds = Counter(obj for line in above.values() for obj in line)
    found = {w: line[:1] for w, line in above.items() if line and holds[line[0]] == 1}
    for obj in moving:
        # A click on a character selects its skin or a limb. A hat can still be moved on its head.
        walker = next((each for each in links.ancestors(obj) if each in above), None)
        is_limb = proxies.is_previewed(obj) and not is_driven(obj)
        is_body = walker and (is_vehicle(walker) and not is_driven(obj) and obj.type == "MESH")
        if walker and not above[walker] and (is_limb or is_body or obj.find_armature() == walker):
            found.setdefault(walker, []).append(obj)
    return found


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
    """The address of the transform operator that is running."""
    running = events.modal_operators()
    return next((op.as_pointer() for op in running if op.bl_idname in _TRANSFORMS), None)


def _done() -> list[Any]:
    """The operators that have finished. A cancelled one is not among them."""
    return list(bpy.context.window_manager.operators)


def _views() -> list[Matrices]:
    areas = [area for w in bpy.context.window_manager.windows for area in w.screen.areas]
    regions = [r for area in areas if area.type == "VIEW_3D" for r in area.regions]
    return [np.array(r.data.perspective_matrix) for r in regions if r.type == "WINDOW"]


def _moved_objects() -> dict[Object, Placement]:
    """The objects that have just moved. Their evaluated copies still hold where they were."""
    layer = bpy.context.view_layer
    before = {o: placement_of(o.evaluated_get(layer.depsgraph)) for o in selected_in(layer)}
    return {obj: was for obj, was in before.items() if was != placement_of(obj)}


def _begin_transform(scene: Scene) -> list[Drag] | None:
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
        if _state.drags is None and (drags := _begin_transform(scene)) is not None:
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
    return [
        d
        for d in _begin_transform(scene) or ()
        if math.isclose(d.distance_asked(), far, rel_tol=1e-3)
    ]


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
