"""Sample transforms and settings over many frames, without touching the scene's own frame.

Curves are evaluated directly where they are all there is to an object. The rest is played on a
scratch scene, all in one pass.
"""

from collections.abc import Iterable, Mapping
from dataclasses import replace
from typing import Any

import numpy as np
from bpy.types import Object, Scene

from ...core.errors import setting_error
from ...core.math import rotations
from ...core.math.arrays import Flags, Floats, Matrices, Quaternions
from ...core.math.mounting import Mount
from ...core.math.rotation_modes import from_channels, rotation_path
from ...core.math.signals import sample
from ...core.math.transforms import Transforms
from ...core.motion import Motion
from .. import links
from ..animation import paths
from ..bakes.authored import Authored
from .scratch import scratch_scene

Setting = tuple[Object, str]


class Sampler:
    """Actors in `solved` are seen with Nebula's motion, and all others with their own."""

    def __init__(
        self,
        scene: Scene,
        frames: Floats,
        solved: Mapping[str, Motion],
        objects: Iterable[Object] = (),
        settings: Iterable[Setting] = (),
    ) -> None:
        self._scene, self._frames, self._solved = scene, frames, solved
        self._parts = {name for motion in solved.values() for name in motion.parts}
        self._authored: dict[Object, Authored] = {}
        self._worlds: dict[Object, Matrices] = {}
        self._parent_worlds: dict[Object, Matrices] = {}
        self._mounts: dict[Object, Mount] = {}
        self._values: dict[Setting, Floats] = {}
        objects = {obj for obj in objects if not self._is_plain(obj)}
        animated = ((obj, path) for obj, path in settings if self.authored(obj).is_animated(path))
        settings = {(obj, path) for obj, path in animated if not self.authored(obj).is_plain(path)}
        if objects or settings:
            self._play(objects, settings)

    @property
    def last_frame(self) -> float:
        return float(self._frames.max())

    def authored(self, obj: Object) -> Authored:
        if obj not in self._authored:
            self._authored[obj] = Authored(obj)
        return self._authored[obj]

    def values(self, obj: Object, path: str) -> Floats:
        """A property's values, shaped (frames, components)."""
        rows = self._values.get((obj, path))
        rows = self.authored(obj).values(path, self._frames) if rows is None else rows
        self._check_finite(obj, path.removeprefix("nebula."), rows)
        return rows

    def switch(self, obj: Object, path: str) -> Flags:
        """A boolean's values. As in Blender, a keyed one is on only once its curve reaches 1."""
        return self.values(obj, path)[:, 0] > 1 - 1e-6

    def world(self, obj: Object) -> Matrices:
        if motion := self._solved.get(obj.name_full):
            return sample(motion.world, self._frames - motion.timeline.first)
        if obj not in self._worlds:
            own = Transforms(
                self.values(obj, "location"),
                self._rotation(obj, rotation_path(obj.rotation_mode)),
                self.values(obj, "scale"),
            )
            self._worlds[obj] = self.mount(obj).world(own)
        self._check_finite(obj, "its location, rotation or scale", self._worlds[obj])
        return self._worlds[obj]

    def _rotation(self, obj: Object, path: str) -> Quaternions:
        rows = self.values(obj, path)
        if (rows == paths.REST[path.removeprefix("delta_")]).all():
            return np.broadcast_to(rotations.IDENTITY, (len(rows), 4))
        return from_channels(rows, obj.rotation_mode)

    def mount(self, obj: Object) -> Mount:
        if obj not in self._mounts:
            self._mounts[obj] = self._mount(obj)
        return self._mounts[obj]

    def _mount(self, obj: Object) -> Mount:
        parent_world = self._parent_worlds.get(obj, np.eye(4))
        if obj.parent and obj not in self._parent_worlds:
            parent_world = self.world(obj.parent) @ np.array(obj.matrix_parent_inverse)
        mode, turn = obj.rotation_mode, rotations.IDENTITY
        if mode != "AXIS_ANGLE":
            turn = self._rotation(obj, f"delta_{rotation_path(mode)}")
        deltas = Transforms(
            self.values(obj, "delta_location"), turn, self.values(obj, "delta_scale")
        )
        mount = Mount(parent_world, mode, deltas)
        mirrored = self.values(obj, "scale") * deltas.scale < 0
        return replace(mount, scale_signs=np.where(mirrored, -1.0, 1.0))

    def _is_plain(self, obj: Object) -> bool:
        if obj.name_full in self._solved:
            return True
        authored = self.authored(obj)
        return (
            obj.name_full not in self._parts
            and all(map(authored.is_plain, paths.TRANSFORM_PATHS + paths.DELTA_PATHS))
            and not authored.had_constraints
            and not links.own_constraints(obj)
            and not links.rides_on_shape(obj)
            and (obj.parent is None or self._is_plain(obj.parent))
        )

    def _play(self, objects: set[Object], settings: set[Setting]) -> None:
        for obj in objects:
            mounting = ("scale", *paths.DELTA_PATHS)
            settings |= {(obj, path) for path in mounting if not self.authored(obj).is_plain(path)}
        needs = dict.fromkeys([*objects, *(obj for obj, _ in settings)], False)
        with scratch_scene(self._scene, needs, self._solved) as scratch:
            copies = scratch.copies
            sockets = {obj: scratch.add_socket(copies[obj]) for obj in objects if obj.parent}
            watched = [*(copies[obj] for obj in objects), *sockets.values()]
            matrices: Any = np.empty((len(watched), len(self._frames), 4, 4))
            values: dict[Setting, list[Floats | None]] = {setting: [] for setting in settings}
            for index, frame in enumerate(self._frames.tolist()):
                scratch.go_to(frame)
                for row, copy in enumerate(watched):
                    matrices[row, index] = scratch.evaluated(copy).matrix_world
                for (obj, path), rows in values.items():
                    rows.append(paths.read(scratch.evaluated(copies[obj]), path))
        self._worlds |= zip(objects, matrices, strict=False)
        self._parent_worlds |= zip(sockets, matrices[len(objects) :], strict=True)
        self._values |= {setting: np.array(rows) for setting, rows in values.items()}

    def _check_finite(self, obj: Object, what: str, rows: Floats) -> None:
        if not np.isfinite(rows).all():
            frame = self._frames[np.argmin(np.isfinite(rows).reshape(len(rows), -1).all(axis=1))]
            raise setting_error(obj.name, what, f"is not a number at frame {frame:g}", "correct it")


def worlds_at(
    scene: Scene, frame: float, solved: Mapping[str, Motion], objects: list[Object]
) -> list[Matrices]:
    sampler = Sampler(scene, np.array([frame], float), solved, objects)
    return [sampler.world(obj)[0] for obj in objects]
