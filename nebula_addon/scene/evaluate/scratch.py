"""A scratch scene in which copies of some objects are played.

The copies have no preview, bake or cache, so Nebula never reads its own output, and nothing that
is done to them can touch the user's work. The rest of a heavy scene is not evaluated.
"""

import math
from collections.abc import Container, Iterator, Mapping
from contextlib import contextmanager
from functools import cached_property
from typing import Any

import bpy
from bpy.types import ID, Collection, Curve, Mesh, Object, Scene
from mathutils import Matrix

from ...core.math.mounting import Channels
from ...core.motion import Motion
from .. import links
from ..animation import curves, looped, paths
from ..bakes.channels import add_missing
from ..bakes.record import is_baked
from ..bakes.unbake import unbake_copy
from ..links import Reads
from ..properties import is_driven, settings, uses_nebula
from . import meshes
from .simulations import inert_copy, is_simulated, local_copy

_SCENE_NAME = ".Nebula Scratch"
# The modifiers that have one setting for the viewport, and another for renders.
_RENDER_DETAIL = {
    "SUBSURF": ("levels", "render_levels"),
    "MULTIRES": ("levels", "render_levels"),
    "SCREW": ("steps", "render_steps"),
    "OCEAN": ("viewport_resolution", "resolution"),
}


def is_scratch(scene: Scene) -> bool:
    return scene.name.startswith(_SCENE_NAME)


@contextmanager
def scratch_scene(
    scene: Scene, needs: Reads, solved: Mapping[str, Motion], as_baked: Container[Object] = ()
) -> Iterator["ScratchScene"]:
    """Copies of the actors in `solved` play their motion; all others play their own.

    Only those that are wanted `as_baked` keep their bake, and any layers over it.
    """
    made: list[ID] = []
    try:
        yield ScratchScene(scene, needs, solved, as_baked, made)
    finally:
        bpy.data.batch_remove(made)


class ScratchScene:
    def __init__(
        self,
        scene: Scene,
        needs: Reads,
        solved: Mapping[str, Motion],
        as_baked: Container[Object],
        made: list[ID],
    ) -> None:
        self._made, self._render = made, scene.render
        self._scene = self.owning(bpy.data.scenes.new(_SCENE_NAME))
        self._scene.render.fps, self._scene.render.fps_base = (
            scene.render.fps,
            scene.render.fps_base,
        )
        needs = links.upstream(needs)
        indirect = _needing_copies(needs)
        needs = links.upstream(needs | dict.fromkeys(indirect, True)) if indirect else needs
        self.copies = {obj: self._copy(obj, needs[obj], obj in as_baked) for obj in needs}
        stand_ins: dict[ID, ID] = {obj: self.copies[obj] for obj in indirect}
        parts = {name: (m, part) for m in solved.values() for name, part in m.parts.items()}
        for obj, copy in self.copies.items():
            for link in list(links.links_of(copy, needs[obj])):
                if link.target in self.copies:
                    self._retarget(link)
            if indirect and needs[obj]:
                self._redirect_data(copy, stand_ins)
            self._redirect_drivers(copy, scene)
            if motion := solved.get(obj.name_full):
                copy.constraints.clear()
                self._perform(copy, motion, motion.channels, motion.bones)
            elif obj.name_full in parts:
                self._perform(copy, *parts[obj.name_full], {})
        # Now and then a driver on one component races the keys, and puts back the last frame's
        # values of the others. On a second pass, those are this frame's.
        self._passes = 2 if any(map(_drives_what_is_keyed, self.copies.values())) else 1

    def owning(self, block: Any) -> Any:
        """Remove this data-block with the scratch scene."""
        self._made.append(block)
        return block

    def own_data(self, copy: Object) -> None:
        """Give a copy data of its own, with the user's values where a clip's are shown."""
        if copy.data not in self._made:
            copy.data = self.owning(local_copy(copy.data))
        for block in links.with_shape_keys(copy.data):
            looped.restore(block)

    def add_socket(self, copy: Object) -> Object:
        """An empty whose world matrix is what this object's parent gives it."""
        socket: Object = self.owning(bpy.data.objects.new(".Nebula Socket", None))
        self._scene.collection.objects.link(socket)
        hang_like(socket, copy)
        return socket

    def go_to(self, frame: float) -> None:
        whole = math.floor(frame)
        for _ in range(self._passes):
            self._scene.frame_set(whole, subframe=frame - whole)

    def evaluated(self, copy: Object) -> Object:
        return copy.evaluated_get(self._scene.view_layers[0].depsgraph)

    def with_instances(
        self, objects: list[Object], *, particles: bool = True
    ) -> Iterator[tuple[Object, Matrix]]:
        """Evaluate these objects and all that they instance, each with its world matrix."""
        copies = {self.copies[obj] for obj in objects}
        for instance in self._scene.view_layers[0].depsgraph.object_instances:
            is_wanted = particles or not instance.particle_system
            if is_wanted and (instance.parent or instance.object).original in copies:
                yield instance.object, instance.matrix_world

    def _copy(self, obj: Object, with_shape: bool, keeps_bake: bool) -> Object:
        copy: Object = self.owning(inert_copy(obj))
        copy.hide_viewport = False
        if with_shape and isinstance(obj.data, Mesh) and obj.data.is_editmode:
            copy.data = self.owning(local_copy(obj.data))  # Edit Mode skips most modifiers
        if with_shape and any(map(looped.own_values, links.with_shape_keys(obj.data))):
            self.own_data(copy)
        for owner in (copy, *(copy.pose.bones if copy.pose else ())):
            for constraint in set(owner.constraints) - set(links.own_constraints(owner)):
                owner.constraints.remove(constraint)
        if not keeps_bake and (made := unbake_copy(copy)):
            self.owning(made)
        if uses_nebula(copy):
            _forget_objects(settings(copy))
        if not with_shape:
            copy.modifiers.clear()
            if copy.instance_collection:
                copy.instance_collection = None
        elif not any(modifier.type == "ARMATURE" for modifier in copy.modifiers):
            self._as_rendered(copy)  # not a skin, whose finer levels only make it slow to pose
        self._scene.collection.objects.link(copy)
        return copy

    def _as_rendered(self, copy: Any) -> None:
        """Python can evaluate a scene only for the viewport, so give that the render's settings."""
        render = self._render
        for modifier in copy.modifiers:
            modifier.show_viewport = modifier.show_render
            if names := _RENDER_DETAIL.get(modifier.type):
                detail = getattr(modifier, names[1])
                if names[0] == "levels" and render.use_simplify:
                    detail = min(detail, render.simplify_subdivision_render)
                setattr(modifier, names[0], detail)
        if isinstance(copy.data, Curve) and (fine := copy.data.render_resolution_u):
            copy.data = self.owning(meshes.copy_curve(copy.data))
            copy.data.resolution_u = fine

    def _redirect_data(self, holder: ID, stand_ins: dict[ID, ID]) -> None:
        """Copy each node tree or collection that leads to a copy, and point it to that."""
        for link in links.data_links(holder):
            if (stand_in := self._stand_in(link.target, stand_ins)) == link.target:
                continue
            if isinstance(holder, Collection):
                getattr(holder, link.name).unlink(link.target)
                getattr(holder, link.name).link(stand_in)
            else:
                link.retarget(stand_in)

    def _stand_in(self, block: ID, stand_ins: dict[ID, ID]) -> ID:
        if block not in stand_ins and not isinstance(block, Object):
            stand_ins[block] = block
            targets = [link.target for link in links.data_links(block)]
            if any(self._stand_in(target, stand_ins) != target for target in targets):
                stand_ins[block] = self.owning(local_copy(block))
                self._redirect_data(stand_ins[block], stand_ins)
        return stand_ins.get(block, block)

    def _retarget(self, link: links.Link) -> None:
        if link.name == "parent":
            hang_like(link.holder, link.holder, self.copies[link.target])
        else:
            link.retarget(self.copies[link.target])

    def _redirect_drivers(self, copy: Object, scene: Scene) -> None:
        """A driver must see the scratch scene's frame, and all else as the user's scene has it."""
        for variable in links.driver_variables(copy):
            target = variable.targets[0]
            if variable.type == "CONTEXT_PROP" and target.context_property == "ACTIVE_SCENE":
                variable.type, target.id_type, target.id = "SINGLE_PROP", "SCENE", scene
            if target.id == scene and target.data_path.startswith("frame_"):
                self._scene.frame_start, self._scene.frame_end = scene.frame_start, scene.frame_end
                target.id = self._scene
            elif target.id == scene and self._repeat_keys(scene, target.data_path):
                target.id = self._scene

    def _repeat_keys(self, scene: Scene, read: str) -> bool:
        """Blender plays no other scene's keys, so repeat here any that this property has."""
        keyed = curves.active_curves(scene).items()
        found = [c for (path, i), c in keyed if read in (path, f"{path}[{i}]") and curves.plays(c)]
        if not found or (values := paths.read(scene, path := found[0].data_path)) is None:
            return False
        for name, value in scene.items():
            if path == f'["{bpy.utils.escape_identifier(name)}"]':
                self._scene[name] = value
        paths.write(self._scene, path, values)
        for curve in found:
            self._scene_keys.copy(curve)
        return True

    @cached_property
    def _scene_keys(self) -> curves.CurveWriter:
        action, slot = curves.new_action(_SCENE_NAME, self._scene)
        curves.assign(self._scene, self.owning(action), slot)
        return curves.CurveWriter(action, slot)

    def _perform(
        self, copy: Object, motion: Motion, channels: Channels, bones: Mapping[str, Channels]
    ) -> None:
        data = copy.animation_data or copy.animation_data_create()
        data.use_tweak_mode = False  # which would lock its action
        action, slot = curves.own_copy(data.action, curves.slot_of(data), copy.name, copy.name)
        values = paths.values_by_path(channels, bones)
        if channels is motion.channels:
            values |= motion.own_properties
            add_missing(copy, motion.properties)
        curves.CurveWriter(self.owning(action), slot).key_all(motion.timeline.frames, values)
        for driver in data.drivers:
            driver.mute |= driver.data_path in values
        curves.assign(copy, action, slot)
        data.action_blend_type, data.action_influence = "REPLACE", 1.0
        for track in data.nla_tracks:
            track.is_solo = False


def _needing_copies(needs: Reads) -> list[Object]:
    """Objects behind node trees and collections that would show Nebula's output, or simulate."""
    shaped = (obj for obj, with_shape in needs.items() if with_shape)
    behind = {b: None for obj in shaped for b in links.data_behind(obj) if isinstance(b, Object)}
    unsafe = {obj for obj in behind if is_simulated(obj) or is_driven(obj) or is_baked(obj)}
    return [
        obj
        for obj in (behind if unsafe else ())
        if not unsafe.isdisjoint([obj, *links.upstream({obj: True}), *links.data_behind(obj)])
    ]


def _forget_objects(group: Any) -> None:
    """Blender evaluates whatever a setting points to, and that would be the user's own object."""
    for name, is_group in _pointing_settings(type(group)):
        if not is_group:
            group.property_unset(name)
        elif group.is_property_set(name):
            _forget_objects(getattr(group, name))


@links.once_per_type
def _pointing_settings(kind: Any) -> list[tuple[str, bool]]:
    found = []
    for prop in kind.bl_rna.properties:
        name = prop.fixed_type.identifier if prop.type in {"POINTER", "COLLECTION"} else ""
        is_group = prop.type == "POINTER" and name.startswith("Nebula")
        if is_group or name in {"Object", "Collection", "NebulaLeg", "NebulaModel"}:
            found.append((prop.identifier, is_group))
    return found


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
