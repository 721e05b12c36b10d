"""Make Apply Transform and Set Origin act on the user's own transforms.

Blender applies what is shown, which is a frame of the bake or the preview, and it fixes each child
where that frame has it. Both are noticed afterwards, taken back, and done again underneath.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import cache, cached_property
from typing import Any

import bpy
import numpy as np
from bpy.types import Armature, Curve, Depsgraph, Mesh, Object, Scene
from mathutils import Matrix

from ...core.math.arrays import Floats, Vectors
from ...core.math.local_frame import AXES, nearest_axis
from ...core.math.rotation_modes import rotation_path
from ...core.math.transforms import moved_cloud
from ...engine import events
from ...engine.events import all_objects, listening
from ...scene import links
from ...scene.animation import paths
from ...scene.bakes.authored import Authored
from ...scene.bakes.record import is_baked, record_of
from ...scene.evaluate.scratch import is_scratch
from ...scene.properties import has_route, settings
from ...scene.snapshots import floats
from ...write import proxies

_CHANNELS = {
    path: len(paths.REST[path.removeprefix("delta_")])
    for path in (*paths.TRANSFORM_PATHS, *paths.DELTA_PATHS)
}
_LANDMARKS = 6
_SAME = 1e-4


class _Placements:
    """The file's objects at one moment. `rows` are those that Nebula moves, and their children."""

    def __init__(self) -> None:
        everything = bpy.data.objects
        self.objects = all_objects()
        self.rows = [row for row, obj in enumerate(everything) if _is_moved(obj)]
        marks_of, listed = cache(_landmarks), everything[:]
        self.landmarks = {row: marks_of(listed[row].data) for row in self.rows}
        self.channels = {path: floats(everything, path, width) for path, width in _CHANNELS.items()}
        self.display_sizes = floats(everything, "empty_display_size", 1)
        self.inverses = _matrices("matrix_parent_inverse")
        self.bases, self.worlds = _matrices("matrix_basis"), _matrices("matrix_world")
        watched = {each for row in self.rows for each in (listed[row], listed[row].parent)}
        self._watched = [(row, obj) for row, obj in enumerate(listed) if obj in watched]

    def catch_up(self) -> None:
        """Read again what a change of frame changes: in bulk, unless few objects matter."""
        if 8 * len(self._watched) > len(self.bases):
            self.bases, self.worlds = _matrices("matrix_basis"), _matrices("matrix_world")
            return
        for row, obj in self._watched:
            self.bases[row], self.worlds[row] = np.array([obj.matrix_basis, obj.matrix_world])


@dataclass
class _Edit:
    """What has changed from one look at the transforms to the next."""

    then: _Placements
    now: _Placements
    frame: float
    # For each object that was applied, the map from its old space to its new one.
    maps: dict[Object, Matrix] = field(default_factory=dict)

    @cached_property
    def rows(self) -> dict[Object, int]:
        return {obj: row for row, obj in enumerate(bpy.data.objects)}

    @cached_property
    def _with_new_basis(self) -> set[Object]:
        return self._differing(self.then.bases, self.now.bases)

    @cached_property
    def _with_new_inverse(self) -> set[Object]:
        return self._differing(self.then.inverses, self.now.inverses)

    def _differing(self, then: Floats, now: Floats) -> set[Object]:
        rows = np.flatnonzero((then != now).any(axis=(1, 2))).tolist()
        listed = bpy.data.objects[:] if rows else []
        return {listed[row] for row in rows}

    def follow(self) -> None:
        then, now = self.then.landmarks, self.now.landmarks
        moved = {row for row in then.keys() & now if not np.array_equal(then[row], now[row])}
        changed = self._with_new_basis | self._with_new_inverse
        changed |= {obj for obj, row in self.rows.items() if row in moved} if moved else set()
        for obj in sorted(changed, key=lambda obj: (len([*links.ancestors(obj)]), obj.name)):
            if obj.is_editable and self.rows[obj] in then and self.rows[obj] in now:
                self._redo(obj, self.rows[obj])

    def _redo(self, obj: Object, row: int) -> None:
        if not abs(obj.matrix_basis.determinant()):
            return
        above = self._parent_map(obj) or (Matrix() if self._took_up_its_world(obj, row) else None)
        before = _matrix((self.then.worlds if above else self.then.bases)[row])
        done = obj.matrix_basis.inverted() @ before
        is_applied = self._is_applied(obj, row, done)
        if not (above or is_applied):
            return
        reset = _reset_paths(obj, before)
        self._put_back(obj, row, above)
        if is_applied:
            self.maps[obj] = _apply(obj, reset, done, is_folded=bool(above))
            _note_values(obj)
            _turn_axes(obj, self.maps[obj])
        obj.update_tag(refresh={"OBJECT", "DATA", "TIME"} if obj.data else {"OBJECT", "TIME"})

    def _parent_map(self, obj: Object) -> Matrix | None:
        """How the space that it hangs in has changed, if its parent was applied."""
        parent = obj.parent
        if parent is None or (found := self.maps.get(parent)) is None:
            is_fixed = obj in self._with_new_inverse and parent in self._with_new_basis
            if not is_fixed or (row := self.rows[parent]) in self.then.landmarks:
                return None
            found = _matrix(self.now.worlds[row]).inverted_safe() @ _matrix(self.then.worlds[row])
        if obj.parent_type == "BONE":  # a bone's own space only changes in size
            return Matrix.Scale(found.median_scale, 4)
        return Matrix() if links.rides_on_shape(obj) else found

    def _took_up_its_world(self, obj: Object, row: int) -> bool:
        """Whether it was applied together with a parent that had nothing of its own to apply."""
        done = obj.matrix_basis.inverted() @ _matrix(self.then.worlds[row])
        has_data = len(self.now.landmarks[row]) > 0
        return has_data and obj in self._with_new_inverse and self._is_applied(obj, row, done)

    def _is_applied(self, obj: Object, row: int, done: Matrix) -> bool:
        """Whether its data has taken up the change in its transform."""
        then, now = self.then.landmarks[row], self.now.landmarks[row]
        if np.allclose(np.array(done), np.eye(4), atol=_SAME):
            return False
        if not len(now):
            is_resized = self.then.display_sizes[row] != self.now.display_sizes[row]
            return bool(is_resized) or any(child.parent == obj for child in self._with_new_inverse)
        if then.shape != now.shape or (then == now).all():
            return False
        off = np.abs(moved_cloud(np.array(done, float), then) - now).max()
        return bool(off < _SAME * max(np.abs(now).max(), done.translation.length))

    def _put_back(self, obj: Object, row: int, above: Matrix | None) -> None:
        """Put an object back as the user made it, under its parent as that now is."""
        for path, values in self.then.channels.items():
            setattr(obj, path, values[row].tolist())
        authored = Authored(obj)
        for path in _own_paths(obj):
            setattr(obj, path, authored.values(path, np.array([self.frame]))[0].tolist())
        if above:
            obj.matrix_parent_inverse = above @ _matrix(self.then.inverses[row])


def _apply(obj: Object, reset: list[str], done: Matrix, is_folded: bool) -> Matrix:
    """Blender has moved the data by `done`. Returns how far it has been moved in the end."""
    if is_folded:
        obj.matrix_basis = obj.matrix_parent_inverse @ obj.matrix_basis
        obj.matrix_parent_inverse = Matrix()
    own, data = obj.matrix_basis.copy(), obj.data
    if data and (not reset or data.users - data.use_fake_user > 1 or not len(_landmarks(data))):
        obj.matrix_basis = own @ done.inverted_safe()
        return done
    for path in (*reset, *(f"delta_{path}" for path in reset)):
        if path in _CHANNELS:
            setattr(obj, path, paths.REST[path.removeprefix("delta_")])
    wanted = obj.matrix_basis.inverted_safe() @ own
    if data and not np.allclose(
        np.array(rest := wanted @ done.inverted_safe()), np.eye(4), 0, 1e-6
    ):
        data.transform(rest, **({} if isinstance(data, Armature) else {"shape_keys": True}))
    return wanted


def _reset_paths(obj: Object, before: Matrix) -> list[str]:
    """The parts of its transform that have just been put at rest."""

    def at_rest(matrix: Matrix) -> list[bool]:
        place, turn, scale = matrix.decompose()
        parts = place[:], turn[1:], np.array(scale) - 1
        return [bool(np.abs(part).max() < 1e-6) for part in parts]

    states = zip(_own_paths(obj), at_rest(before), at_rest(obj.matrix_basis), strict=True)
    return [path for path, was, is_now in states if is_now and not was]


def _note_values(obj: Object) -> None:
    if record := record_of(obj):
        for values in record.values, record.unkeyed:
            values |= {p: list(getattr(obj, p)[:]) for p in paths.TRANSFORM_PATHS if p in values}
        settings(obj).baked.record = record.dumps()


def _turn_axes(obj: Object, turn: Matrix) -> None:
    """A walker's or a vehicle's axes were found from its body, which now lies another way."""
    if not has_route(obj):
        return
    own, rotation = settings(obj), np.array(turn.to_3x3().normalized())
    for name in filter(own.is_property_set, ("up_axis", "forward_axis")):
        axis = rotation @ AXES[getattr(own, name)]
        if AXES[nearest_axis(axis)] @ axis > 0.999:
            setattr(own, name, nearest_axis(axis))
        else:
            own.property_unset(name)


def _own_paths(obj: Object) -> tuple[str, str, str]:
    return "location", rotation_path(obj.rotation_mode), "scale"


def _is_moved(obj: Object) -> bool:
    return any(
        is_baked(each) or proxies.is_previewed(each) for each in (obj, *links.ancestors(obj))
    )


def _landmarks(data: Any) -> Vectors:
    """A few points of the data, to tell when it is moved as a whole."""
    if isinstance(data, Mesh):
        points = [vertex.co[:] for vertex in _few(data.vertices)]
    elif isinstance(data, Armature):
        points = [end[:] for bone in _few(data.bones) for end in (bone.head_local, bone.tail_local)]
    elif isinstance(data, Curve):
        points = [p.co[:3] for s in _few(data.splines) for p in _few(s.bezier_points or s.points)]
    else:
        points = []
    return np.array(points).reshape(-1, 3)


def _few(items: Any) -> list[Any]:
    return [items[index] for index in range(0, len(items), len(items) // _LANDMARKS + 1)]


def _matrices(name: str) -> Floats:
    return floats(bpy.data.objects, name, 16).reshape(-1, 4, 4).swapaxes(1, 2)


def _matrix(values: Floats) -> Matrix:
    return Matrix(values.tolist())


@dataclass
class _State:
    look: _Placements | None = None
    run: object | None = None


_state = _State()


def _after_edit(scene: Scene, _depsgraph: Depsgraph) -> None:
    """Follow an edit ahead of the preview, which would read what Blender has left."""
    then = _state.look
    if then is None or is_scratch(scene) or events.state.is_paused or then.objects != all_objects():
        return
    compared = (then.bases, "matrix_basis"), (then.inverses, "matrix_parent_inverse")
    if any((matrices != _matrices(name)).any() for matrices, name in compared):
        with events.paused():
            _Edit(then, _Placements(), scene.frame_current_final).follow()


def _look_again(scene: Scene, depsgraph: Depsgraph) -> None:
    if is_scratch(scene) or depsgraph.mode == "RENDER":
        return
    run = events.state.playback
    if _state.look and run and run is _state.run:
        _state.look.catch_up()
    else:
        _state.look, _state.run = None if events.state.idle_for is not None else _Placements(), run


def _forget(*_arguments: object) -> None:
    _state.look = _state.run = None


@contextmanager
def running() -> Iterator[None]:
    with (
        listening(first=True, depsgraph_update_post=_after_edit),
        listening(depsgraph_update_post=_look_again, frame_change_post=_look_again),
        listening(undo_pre=_forget, redo_pre=_forget, load_pre=_forget),
    ):
        yield
    _forget()
