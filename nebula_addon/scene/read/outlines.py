"""The objects and bones of an actor, each with a box round all that it carries."""

from collections import defaultdict
from itertools import product
from typing import Any, NamedTuple

import numpy as np
from bpy.types import Object

from ...core.math.arrays import Flags, Floats, Matrices, Vectors
from ...core.math.transforms import invert, moved_cloud
from .. import links
from ..evaluate import meshes
from ..evaluate.scratch import ScratchScene, scratch_scene
from ..reader import SceneReader
from ..rigs.skeletons import ik_chain
from ..snapshots import floats

_MOST_VERTICES = 20_000  # of one mesh; a denser one is thinned
_LEAST_WEIGHT = 0.02
_BONE_WIDTH = 0.2  # of its length: a bone's twist shows even with no skin on it


class BoundedNode(NamedTuple):
    obj: Object
    bone: str | None = None


def nodes_of(family: list[Object]) -> list[BoundedNode]:
    return [
        BoundedNode(obj, name)
        for obj in family
        for name in (None, *(obj.pose.bones.keys() if obj.pose else ()))
    ]


def parent_of(node: BoundedNode) -> BoundedNode | None:
    obj, bone = node
    if bone is not None:
        above = obj.pose.bones[bone].parent
        return BoundedNode(obj, above.name if above else None)
    if obj.parent is None:
        return None
    return BoundedNode(obj.parent, obj.parent_bone if obj.parent_type == "BONE" else None)


def who_moves_whom(nodes: list[BoundedNode]) -> Flags:
    """Through parents and constraints, shaped (movers, moved). Each moves itself."""
    index = {node: number for number, node in enumerate(nodes)}
    moves = np.eye(len(nodes), dtype=bool)
    for node in nodes:
        owner: Any = node.obj if node.bone is None else node.obj.pose.bones[node.bone]
        solved = [BoundedNode(node.obj, name) for name in ik_chain(owner)] if node.bone else []
        targets = [
            BoundedNode(
                getattr(holder, f"{kind}target", None),
                getattr(holder, f"{kind}subtarget", "") or None,
            )
            for constraint in links.own_constraints(owner)
            for holder in (constraint, *getattr(constraint, "targets", ()))
            for kind in ("", "pole_")
        ]
        for mover, moved in [(parent_of(node), node), *product(targets, [node, *solved])]:
            if mover in index:
                moves[index[mover], index[moved]] = True
    for between in range(len(nodes)):
        moves[moves[:, between]] |= moves[between]
    return moves


def worlds_on(scratch: ScratchScene, family: list[Object]) -> Matrices:
    """The world matrices of `nodes_of(family)`, on the scratch scene's frame."""
    found = []
    for obj in family:
        posed = scratch.evaluated(scratch.copies[obj])
        found.append(world := np.array(posed.matrix_world)[None])
        if posed.pose:
            bones = floats(posed.pose.bones, "matrix", 16).reshape(-1, 4, 4)
            found.append(world @ np.swapaxes(bones, 1, 2))
    return np.concatenate(found)


def read_boxes(
    reader: SceneReader, family: list[Object], frame: float
) -> dict[BoundedNode, Vectors]:
    """Corners in each node's own space. A bone that deforms nothing has none."""
    points: dict[BoundedNode, list[Vectors]] = defaultdict(list)
    with scratch_scene(reader.scene, dict.fromkeys(family, True), reader.solved) as scratch:
        for copy in (scratch.copies[obj] for obj in family):
            for modifier in [m for m in copy.modifiers if m.type == "ARMATURE"]:
                copy.modifiers.remove(modifier)
        scratch.go_to(frame)
        for obj in family:
            if (rig := obj.type == "MESH" and obj.find_armature()) in family:
                for name, own in _skin(scratch, obj, rig).items():
                    points[BoundedNode(rig, name)].append(own)
            else:
                points[BoundedNode(obj)].append(_solid(scratch, obj))
    for obj in family:
        for bone in obj.data.bones if obj.type == "ARMATURE" else ():
            if bone.use_deform:
                points[BoundedNode(obj, bone.name)].append(bone_box(bone.length))
    return {node: box_round(np.vstack(own)) for node, own in points.items()}


def bone_box(bone_length: float) -> Vectors:
    half = _BONE_WIDTH / 2
    return box_round(bone_length * np.array([[-half, 0, -half], [half, 1, half]]))


def box_round(points: Floats) -> Vectors:
    return np.array(list(product(*zip(points.min(axis=0), points.max(axis=0), strict=True))))


def _solid(scratch: ScratchScene, obj: Object) -> Vectors:
    """An object's origin, its bounds, and those of what it instances."""
    to_own = invert(np.array(scratch.evaluated(scratch.copies[obj]).matrix_world))
    bounds = [
        moved_cloud(to_own @ np.array(world), np.array(piece.bound_box))
        for piece, world in scratch.with_instances([obj])
        if piece.type in meshes.HAS_SURFACE
    ]
    return np.vstack([np.zeros(3), *bounds])


def _skin(scratch: ScratchScene, obj: Object, rig: Object) -> dict[str | None, Vectors]:
    """The vertices that each bone carries, in its own space at rest. None has the rest."""
    skin, posed = (scratch.evaluated(scratch.copies[each]) for each in (obj, rig))
    bones = rig.data.bones
    names = {
        g.index: g.name for g in obj.vertex_groups if g.name in bones and bones[g.name].use_deform
    }
    rows: dict[str | None, list[int]] = defaultdict(list)
    with meshes.evaluated_mesh(skin) as mesh:
        to_rig = invert(np.array(posed.matrix_world)) @ np.array(skin.matrix_world)
        points = moved_cloud(to_rig, meshes.vertices(mesh))
        for row in range(0, len(points), len(points) // _MOST_VERTICES + 1):
            groups = mesh.vertices[row].groups
            own = [names[g.group] for g in groups if g.group in names and g.weight > _LEAST_WEIGHT]
            for name in own or [None]:
                rows[name].append(row)
    return {
        name: moved_cloud(invert(np.array(bones[name].matrix_local)), points[own])
        if name
        else points[own]
        for name, own in rows.items()
    }
