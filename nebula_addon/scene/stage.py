"""A scratch scene in which doubles of some objects are played.

The doubles have no preview and no bake, so Nebula never reads its own output, and nothing that is
done to them can touch the user's work. The rest of a heavy scene is not evaluated.
"""

import math
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import Any

import bpy
from bpy.types import ID, Object, Scene
from mathutils import Matrix

from ..core.model import Motion
from ..core.mounting import Channels
from . import curves, links, paths
from .bake_record import record_of
from .channels import add_missing
from .links import Needs
from .unbake import restore

_SCENE_NAME = ".Nebula Stage"


def is_stage(scene: Scene) -> bool:
    return scene.name.startswith(_SCENE_NAME)


@contextmanager
def staged(scene: Scene, needs: Needs, solved: Mapping[str, Motion]) -> Iterator["Stage"]:
    """Doubles of the actors in `solved` play their motion; all others play their own."""
    made: list[ID] = []
    try:
        yield Stage(scene, needs, solved, made)
    finally:
        bpy.data.batch_remove(made)


class Stage:
    def __init__(
        self, scene: Scene, needs: Needs, solved: Mapping[str, Motion], made: list[ID]
    ) -> None:
        self._made = made
        self._scene = self.owning(bpy.data.scenes.new(_SCENE_NAME))
        self._scene.render.fps, self._scene.render.fps_base = (
            scene.render.fps,
            scene.render.fps_base,
        )
        needs = links.upstream(needs)
        self.doubles = {obj: self._double(obj, with_shape) for obj, with_shape in needs.items()}
        parts = {name: (m, part) for m in solved.values() for name, part in m.parts.items()}
        for obj, double in self.doubles.items():
            for link in list(links.links_of(double, needs[obj])):
                if link.target in self.doubles:
                    self._retarget(link)
            for target in links.driver_targets(double):
                self._redirect_scene(target, scene)
            if motion := solved.get(obj.name_full):
                double.constraints.clear()
                self._perform(double, motion, motion.channels, motion.bones)
            elif obj.name_full in parts:
                self._perform(double, *parts[obj.name_full], {})
        # Now and then a driver on one component races the keys, and puts back the last frame's
        # values of the others. On a second pass, those are this frame's.
        self._passes = 2 if any(map(_drives_what_is_keyed, self.doubles.values())) else 1

    def owning(self, block: Any) -> Any:
        """Remove this data-block with the stage."""
        self._made.append(block)
        return block

    def add_socket(self, double: Object) -> Object:
        """An empty whose world matrix is what this object's parent gives it."""
        socket: Object = self.owning(bpy.data.objects.new(".Nebula Socket", None))
        self._scene.collection.objects.link(socket)
        hang_like(socket, double)
        return socket

    def go_to(self, frame: float) -> None:
        whole = math.floor(frame)
        for _ in range(self._passes):
            self._scene.frame_set(whole, subframe=frame - whole)

    def evaluated(self, double: Object) -> Object:
        return double.evaluated_get(self._scene.view_layers[0].depsgraph)

    def with_instances(self, objects: list[Object]) -> Iterator[tuple[Object, Matrix]]:
        """These objects and all that they instance, evaluated, each with its world matrix."""
        doubles = {self.doubles[obj] for obj in objects}
        for instance in self._scene.view_layers[0].depsgraph.object_instances:
            if (instance.parent or instance.object).original in doubles:
                yield instance.object, instance.matrix_world

    def _double(self, obj: Object, with_shape: bool) -> Object:
        double: Object = self.owning(obj.copy())
        double.hide_viewport = False
        for owner in (double, *(double.pose.bones if double.pose else ())):
            for constraint in set(owner.constraints) - set(links.own_constraints(owner)):
                owner.constraints.remove(constraint)
        if (record := record_of(double)) and (made := restore(double, record)):
            self.owning(made)
        if not with_shape:
            double.modifiers.clear()
        self._scene.collection.objects.link(double)
        return double

    def _retarget(self, link: links.Link) -> None:
        if link.name == "parent":
            hang_like(link.holder, link.holder, self.doubles[link.target])
        else:
            link.retarget(self.doubles[link.target])

    def _redirect_scene(self, target: Any, scene: Scene) -> None:
        """A driver that reads the scene's frame must see the stage's."""
        if target.id == scene and target.data_path.startswith("frame_"):
            self._scene.frame_start, self._scene.frame_end = scene.frame_start, scene.frame_end
            target.id = self._scene

    def _perform(
        self, double: Object, motion: Motion, channels: Channels, bones: Mapping[str, Channels]
    ) -> None:
        data = double.animation_data or double.animation_data_create()
        action, slot = curves.own_copy(data.action, curves.slot_of(data), double.name, double.name)
        values = paths.values_by_path(channels, bones)
        if channels is motion.channels:
            values |= motion.properties
            add_missing(double, motion.properties)
        curves.CurveWriter(self.owning(action), slot).key_all(motion.timeline.frames, values)
        for driver in data.drivers:
            driver.mute |= driver.data_path in values
        curves.assign(double, action, slot)
        data.action_blend_type, data.action_influence = "REPLACE", 1.0
        for track in data.nla_tracks:
            track.is_solo = False


def _drives_what_is_keyed(obj: Object) -> bool:
    if not ((data := obj.animation_data) and data.drivers):
        return False
    keyed = curves.active_curves(obj).keys() | curves.strip_channels(data.nla_tracks[:])
    return not {d.data_path for d in data.drivers if not d.mute}.isdisjoint(p for p, _ in keyed)


def hang_like(obj: Object, model: Object, parent: Object | None = None) -> None:
    """Parent `obj` just as `model` is parented, or in the same way to another parent."""
    names = ("parent_type", "parent_bone", "parent_vertices", "matrix_parent_inverse")
    kind, bone, vertices, inverse = (getattr(model, name) for name in names)
    vertices, inverse = vertices[:], inverse.copy()
    # Setting the parent resets the rest.
    obj.parent = parent or model.parent
    if obj.parent:
        obj.parent_type, obj.parent_bone, obj.parent_vertices = kind, bone, vertices
        obj.matrix_parent_inverse = inverse
