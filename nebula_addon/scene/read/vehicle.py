"""Read a vehicle's objects and bones as parts, and find its wheels among them."""

from collections import defaultdict
from collections.abc import Iterable
from typing import Any

import numpy as np
from bpy.types import BooleanModifier, Object, PoseBone
from mathutils import Matrix

from ...core.errors import object_error, setting_error
from ...core.math import rotations
from ...core.math.arrays import Matrices, Vectors, unit
from ...core.math.rotation_modes import from_channels, rotation_path
from ...core.math.transforms import (
    Transforms,
    affine,
    invert,
    moved_cloud,
    origin,
    turned,
    without_scale,
)
from ...core.vehicle.rig import NO_PARENT, Part, VehicleRig
from ...core.vehicle.wheels import Hints, find_rig
from .. import links
from ..evaluate import meshes
from ..evaluate.scratch import ScratchScene, scratch_scene
from ..properties import axes_of, is_driven, settings
from ..reader import SceneReader
from ..rigs.skeletons import bones_in_order
from ..rigs.skins import distinct_vertices, read_weights
from .outlines import BoundedNode, parent_of

_MOST_VERTICES = 100_000  # of one mesh


def vehicle_objects(reader: SceneReader, holder: Object) -> list[Object]:
    """The holder and all below it, parents first, but for passengers that Nebula moves."""
    members = reader.character(holder).members
    riders = {obj for obj in members if is_driven(obj) or obj.type in {"CAMERA", "LIGHT"}}
    return [holder, *(o for o in members if riders.isdisjoint([o, *links.ancestors(o)]))]


def cutters_of(objects: Iterable[Object]) -> set[Object]:
    """The objects that their Boolean modifiers cut with, which are no part of what is seen."""
    found = set()
    for modifier in (each for obj in objects for each in obj.modifiers):
        if isinstance(modifier, BooleanModifier):
            if modifier.operand_type == "COLLECTION":
                operands = list(modifier.collection.all_objects) if modifier.collection else []
            else:
                operands = [modifier.object] if modifier.object else []
            found |= {o for o in operands if o.hide_render or o.display_type in {"WIRE", "BOUNDS"}}
    return found


def has_axes(holder: Object) -> bool:
    """Whether its up and its front have been chosen, and are not left to its shape."""
    return any(map(settings(holder).is_property_set, ("up_axis", "forward_axis")))


def read_vehicle(reader: SceneReader, holder: Object, world: Matrices) -> VehicleRig:
    """Its parts are in the holder's space at time zero, without the holder's scale."""
    objects, own, prints = vehicle_objects(reader, holder), settings(holder), reader.fingerprints
    stretch = invert(without_scale(world)) @ world
    up, forward = (unit(turned(stretch, v)) for v in (axes_of(holder).up, axes_of(holder).forward))
    hints = Hints([up], forward, has_axes(holder))
    listed = tuple((wheel.name, wheel.found_as) for wheel in own.drive.wheels if wheel.name)
    inputs = reader.start_frame, (stretch.round(5) + 0.0).tobytes(), holder.name_full, listed
    cutters = sorted(obj.name_full for obj in cutters_of(objects))
    shapes = *map(prints.shape, objects), *map(prints.motion, objects[1:]), *cutters

    def read() -> VehicleRig:
        parts = read_parts(reader, objects, holder if holder.pose else None, stretch)
        return with_wheels(parts, dict(listed), hints)

    facing = own.up_axis, own.forward_axis, hints.is_given
    return reader.cache.fetch(("vehicle", holder.name_full), (inputs, facing, shapes), read)


def with_wheels(parts: list[Part], listed: dict[str, str], hints: Hints) -> VehicleRig:
    """`listed` has each wheel's name, and the name that it was found by, if it was."""
    by_name = {part.name: index for index, part in enumerate(parts)}
    by_name |= {part.name: index for index, part in enumerate(parts) if part.is_bone}
    missing = [name for name in listed if name not in by_name]
    if missing and all(listed[name] == name for name in missing):
        return find_rig(parts, [], hints)
    if missing:
        cause = f'lists "{missing[0]}", which is no object or bone of this vehicle'
        raise setting_error(parts[0].name, "drive.wheels", cause, "choose another")
    return find_rig(parts, [by_name[name] for name in listed], hints)


def read_parts(
    reader: SceneReader, objects: list[Object], rig: Object | None, first: Matrices | None = None
) -> list[Part]:
    """Read objects, parents first, and the bones of one of them, at time zero.

    They are in the world, or else in the space in which the first object has this matrix.
    """
    nodes = [
        BoundedNode(obj, bone and bone.name)
        for obj in objects
        for bone in (None, *(bones_in_order(obj) if obj == rig else ()))
    ]
    index = {node: number for number, node in enumerate(nodes)}
    clouds: dict[BoundedNode, list[Vectors]] = defaultdict(lambda: [np.zeros((0, 3))])
    with scratch_scene(reader.scene, dict.fromkeys(objects, True), {}) as scratch:
        sockets = {obj: scratch.add_socket(scratch.copies[obj]) for obj in objects}
        scratch.go_to(reader.start_frame)
        posed = {obj: scratch.evaluated(scratch.copies[obj]) for obj in objects}
        space = (
            np.eye(4) if first is None else first @ invert(_array(posed[objects[0]].matrix_world))
        )
        cutters = cutters_of(objects)
        for obj in (each for each in objects if each not in cutters):
            for bone, points in _geometry(scratch, obj, rig).items():
                node = BoundedNode(rig, bone) if bone else BoundedNode(obj)
                clouds[node].append(moved_cloud(space, points))
        parts = []
        for node in nodes:
            obj, above = posed[node.obj], parent_of(node)
            if node.bone:
                placed = _bone(obj, obj.pose.bones[node.bone], space @ _array(obj.matrix_world))
            else:
                socket = _array(scratch.evaluated(sockets[node.obj]).matrix_world)
                placed = _object(obj, space, socket)
            # Only one armature's bones are parts, so a child of any other hangs from its object.
            parent = index.get(above, index.get(BoundedNode(node.obj.parent), NO_PARENT))
            name, points = node.bone or node.obj.name_full, np.concatenate(clouds[node])
            parts.append(Part(name, bool(node.bone), parent, points, *placed))
    if not all(np.isfinite(part.points).all() for part in parts):
        raise object_error(objects[0].name, "one of its vertices is not a number", "correct it")
    return parts


def _array(matrix: Matrix) -> Matrices:
    return np.array(matrix, float)


def _geometry(scratch: ScratchScene, obj: Object, rig: Object | None) -> dict[str, Vectors]:
    """An object's vertices in the world, by the bone that carries them, or else under no name."""
    if obj.hide_render:
        return {}
    posed = scratch.evaluated(scratch.copies[obj])
    if rig and obj.type == "MESH" and obj.find_armature() == rig:
        names = ["", *rig.pose.bones.keys()]
        with meshes.evaluated_mesh(posed) as mesh:
            points = moved_cloud(_array(posed.matrix_world), meshes.vertices(mesh))
            chosen = distinct_vertices(points, _MOST_VERTICES)
            weights = read_weights(obj, mesh, chosen, {name: i for i, name in enumerate(names)})
        owners = weights.owners(len(chosen), 0)
        return {names[owner]: points[chosen[owners == owner]] for owner in np.unique(owners)}
    clouds: list[Vectors] = [np.zeros((0, 3))]
    may_instance = obj.is_instancer or any(modifier.type == "NODES" for modifier in obj.modifiers)
    for piece, world in (
        scratch.with_instances([obj]) if may_instance else [(posed, posed.matrix_world)]
    ):
        with meshes.evaluated_mesh(piece) as mesh:
            clouds.append(moved_cloud(_array(world), meshes.vertices(mesh)))
    points = np.concatenate(clouds)
    return {"": points[distinct_vertices(points, _MOST_VERTICES)]}


_Placed = tuple[Matrices, Matrices, Matrices, Transforms, str]


def _channels(owner: Any) -> tuple[Transforms, str]:
    mode = owner.rotation_mode
    rotation = from_channels(np.array(getattr(owner, rotation_path(mode)), float), mode)
    return Transforms(np.array(owner.location, float), rotation, np.array(owner.scale, float)), mode


def _object(obj: Object, space: Matrices, socket_world: Matrices) -> _Placed:
    mode, socket, turn = obj.rotation_mode, space @ socket_world, rotations.IDENTITY
    if mode != "AXIS_ANGLE":
        turn = from_channels(np.array(getattr(obj, f"delta_{rotation_path(mode)}"), float), mode)
    turn_space = socket @ affine(rotations.to_matrix(turn), np.zeros(3))
    move_space = socket @ affine(np.eye(3), np.array(obj.delta_location, float))
    return socket @ _array(obj.matrix_basis), turn_space, move_space, *_channels(obj)


def _bone(rig: Object, bone: PoseBone, space: Matrices) -> _Placed:
    def posed(basis: Matrix) -> Matrices:
        own = rig.convert_space(pose_bone=bone, matrix=basis, from_space="LOCAL", to_space="POSE")
        return space @ _array(own)

    # Blender has several rules for what a bone inherits, so it is asked what each channel does.
    socket = posed(Matrix())
    steps = [
        origin(posed(Matrix.Translation(axis))) - origin(socket) for axis in np.eye(3).tolist()
    ]
    move_space = affine(np.transpose(steps), origin(socket))
    return posed(bone.matrix_basis), socket, move_space, *_channels(bone)
