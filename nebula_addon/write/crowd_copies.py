"""Copies of a model that share its data, and can be taken away again without a trace."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import bpy
import numpy as np
from bpy.types import Action, Collection, Object

from ..core.math import rotations
from ..core.math.arrays import Floats, Matrices, Quaternions, Vectors, length
from ..core.math.rotation_modes import from_channels, rotation_path, to_channels
from ..core.math.transforms import origin
from ..scene import links
from ..scene.animation import curves, looped, paths
from ..scene.bakes.record import BAKE_TAG
from ..scene.bakes.unbake import unbake_copy
from ..scene.crowds.members import COPY, MEMBER, PART, stem
from ..scene.evaluate import meshes
from ..scene.evaluate.scratch import hang_like
from ..scene.evaluate.simulations import independent_copy, local_copy
from ..scene.properties import MOTIONS, settings, uses_nebula
from ..scene.properties.motions.walk import clips_in
from . import proxies

_PLACING = (*paths.TRANSFORM_PATHS, *paths.DELTA_PATHS)
_ROLES = ("gravity", *MOTIONS)


@dataclass(frozen=True)
class Pattern:
    """A private copy of a model, which is made ready once and then copied for each member."""

    names: list[str]  # of the model's objects
    objects: list[Object]  # the first is the top one

    @property
    def top(self) -> Object:
        return self.objects[0]

    def detach(self, world: Matrices, keeps_scale: bool) -> None:
        """Stand it free at this place. With `keeps_scale`, sizes go to the delta scale."""
        top = self.top
        top.parent = None
        top.constraints.clear()
        _stop_placing(top)
        own = np.array(top.scale)
        own = own if keeps_scale and own.all() else np.where(own < 0, -1.0, 1.0)
        scale = np.linalg.norm(world[:3, :3], axis=0) * np.sign(own)
        scale *= np.sign(np.linalg.det(world[:3, :3] / scale))
        for path in paths.DELTA_PATHS:
            setattr(top, path, paths.REST[path.removeprefix("delta_")])
        own = own if keeps_scale else scale
        top.scale, top.delta_scale = own.tolist(), (scale / own).tolist()
        _set_rotation(top, rotations.from_matrix(world[:3, :3] / scale))
        top.location = origin(world).tolist()

    def copy(self, number: int, collection: Collection) -> Object:
        copies = _duplicate(self.objects, self._linking)
        for name, obj in zip(self.names, copies, strict=True):
            obj.name = f"{name}.{number:03}"
            collection.objects.link(obj)
        return copies[0]

    @cached_property
    def _linking(self) -> list[bool]:
        """Whether each object points to another of them. A large rig is slow to search."""
        return [
            any(link.target in self.objects and link.target != obj for link in _links(obj))
            for obj in self.objects
        ]


def make_pattern(family: list[Object], collection: Collection) -> Pattern:
    """Copy a model without its preview, its bake or its roles. `family` starts at its top."""
    family = [obj for obj in family if obj == family[0] or not _is_left_out(obj, family)]
    objects = _duplicate(family, [True] * len(family))
    is_hidden = all(obj.hide_render for obj in family if obj.type in meshes.HAS_SURFACE)
    for obj in objects:
        obj[COPY] = MEMBER if obj == objects[0] else PART
        proxies.hide(obj)
        if made := unbake_copy(obj):
            made[COPY] = PART
        for role in _ROLES if uses_nebula(obj) else ():
            getattr(settings(obj), role).enabled = False
        # A model is often hidden once it has served.
        obj.hide_render &= not is_hidden
        obj.hide_viewport &= obj.hide_render
        collection.objects.link(obj)
    return Pattern([stem(obj.name) for obj in family], objects)


def place(obj: Object, location: Vectors, turn: Quaternions, size: float, in_delta: bool) -> None:
    """Turn and size a copy from the way that its pattern stands."""
    own = from_channels(np.array(getattr(obj, rotation_path(obj.rotation_mode))), obj.rotation_mode)
    _set_rotation(obj, rotations.multiply(turn, own))
    path = "delta_scale" if in_delta else "scale"
    setattr(obj, path, np.array(getattr(obj, path)) * size)
    obj.location = location.tolist()


def key_route(obj: Object, frames: Floats, locations: Vectors) -> None:
    """Key a route in an action of its own, with a key only at each end of a wait."""
    data = obj.animation_data or obj.animation_data_create()
    action, slot = curves.own_copy(data.action, curves.slot_of(data), f"{obj.name} Route", obj.name)
    action[COPY] = MEMBER
    moves = length(np.diff(locations, axis=0)) > 0
    needed = np.append(True, moves | np.append(moves[1:], False))
    curves.CurveWriter(action, slot).key_all(frames[needed], {"location": locations[needed]})
    curves.assign(obj, action, slot)


def remove(objects: Iterable[Object]) -> None:
    """Remove copies, with their previews and the actions and data that were made for them."""
    objects = list(objects)
    actions: set[Action | None] = set()
    for obj in objects:
        actions.add(obj.animation_data.action if obj.animation_data else None)
        if uses_nebula(obj):
            actions |= {settings(obj).baked.action, settings(obj).baked.source}
            actions.update(clips_in(settings(obj)))
    made = {obj.data for obj in objects if obj.data and obj.data.get(COPY)}
    bpy.data.batch_remove(objects)
    if unused := [data for data in made if not data.users]:
        bpy.data.batch_remove(unused)
    proxies.remove_strays()
    for action in filter(None, actions):
        # Its model may be gone, and Blender saves no action that has no user.
        if not (action.users or _is_made(action)) and action.is_editable:
            action.use_fake_user = True
    discard_unused(actions)


def discard_unused(actions: Iterable[Action | None]) -> None:
    """Never one of the user's."""
    bpy.data.batch_remove([each for each in actions if each and _is_made(each) and not each.users])


def _is_made(action: Action) -> bool:
    return bool(action.get(COPY) or action.get(BAKE_TAG))


def _duplicate(objects: list[Object], linking: list[bool]) -> list[Object]:
    copies = {obj: independent_copy(obj) for obj in objects}
    for copy in copies.values():
        _unshare_driven(copy, copies)
    for copy, has_links in zip(copies.values(), linking, strict=True):
        for link in _links(copy) if has_links else ():
            if link.target in copies and link.name == "parent":
                hang_like(copy, copy, copies[link.target])
            elif link.target in copies:
                link.retarget(copies[link.target])
    return list(copies.values())


def _unshare_driven(copy: Any, copies: Mapping[Object, Object]) -> None:
    """Data with drivers that read the model, such as corrective shape keys, cannot be shared.

    Nor can animated shape keys, which loop with each member's own stride.
    """

    def targets(data: Any) -> list[Any]:
        blocks = links.with_shape_keys(data)
        return [t for block in blocks for t in links.driver_targets(block) if t.id in copies]

    keys = getattr(copy.data, "shape_keys", None)
    if targets(copy.data) or (keys and keys.animation_data and keys.animation_data.nla_tracks):
        copy.data = local_copy(copy.data)
        copy.data[COPY] = PART
        if keys:
            looped.restore(copy.data.shape_keys)
        for target in targets(copy.data):
            target.id = copies[target.id]


def _links(obj: Object) -> list[links.Link]:
    return list(links.links_of(obj, True))


def _is_left_out(obj: Object, family: list[Object]) -> bool:
    """A camera that follows the model, or the shape of a bone's control, is no part of it."""
    rigs = (each for each in family if each.pose)
    shapes = {bone.custom_shape for rig in rigs for bone in rig.pose.bones}
    line = (each for each in (obj, *links.ancestors(obj)) if each in family[1:])
    return any(each.type == "CAMERA" or each in shapes for each in line)


def _stop_placing(obj: Object) -> None:
    """Take out the keys and drivers of its transform and its settings, and keep all others."""
    if not (data := obj.animation_data):
        return

    def places(path: str) -> bool:
        return path in _PLACING or path.startswith("nebula.")

    for driver in [each for each in data.drivers if places(each.data_path)]:
        data.drivers.remove(driver)
    for track in curves.playing_tracks(data):
        track.is_solo = False
        track.mute |= any(places(path) for path, _ in curves.strip_channels([track]))
    data.action_blend_type, data.action_influence = "REPLACE", 1.0
    if unwanted := [channel for channel in curves.active_curves(obj) if places(channel[0])]:
        old = data.action
        action, slot = curves.own_copy(old, curves.slot_of(data), old.name, obj.name)
        action[COPY], writer = PART, curves.CurveWriter(action, slot)
        for channel in unwanted:
            writer.remove(channel)
        curves.assign(obj, action, slot)
        discard_unused([old])


def _set_rotation(obj: Object, rotation: Quaternions) -> None:
    mode = obj.rotation_mode
    setattr(obj, rotation_path(mode), to_channels(rotation[None], mode)[0])
