"""Describe a character's bones, or its objects, as a Skeleton."""

from typing import Any, NamedTuple

import numpy as np
from bpy.types import Object, PoseBone

from ...core.character.rig.skeleton import HOLDER, NO_PARENT, Skeleton
from ...core.math.arrays import Matrices
from .. import links
from ..animation import paths

_KEPT_AS_TUPLES = "name", "rotation_mode", "reads"


class _Node(NamedTuple):
    """The fields of a Skeleton in its order, for one node."""

    name: str
    parent: int
    rotation_mode: str
    movable: bool = True
    location_axes: Matrices = np.eye(3)
    inherits_rotation: bool = True
    deforms: bool = True
    constrained: bool = False
    reads: tuple[int, ...] = ()
    is_pole: bool = False
    tip: tuple[float, float, float] = (0.0, 0.0, 0.0)
    is_object: bool = True


def bones_in_order(rig: Object) -> list[PoseBone]:
    """The pose bones, parents first."""
    return sorted(rig.pose.bones, key=lambda bone: len(bone.parent_recursive))


def armature_skeleton(names: list[str], objects: list[Object]) -> Skeleton:
    """The first object is the armature. The others are its IK targets, which follow the bones."""
    (name, *target_names), (rig, *targets) = names, objects
    bones = bones_in_order(rig)
    keys: list[str | Object] = [*(bone.name for bone in bones), *targets]
    index = {key: number for number, key in enumerate(keys, start=1)}
    solved = _driven_bones(rig) | {name for bone in bones for name in ik_chain(bone)}
    solvers = [ik for bone in bones for ik in _solvers(bone) if ik.type == "IK"]
    poles = {ik.pole_subtarget or ik.pole_target for ik in solvers}
    any_deform = any(bone.bone.use_deform for bone in bones)
    nodes = [_Node(name, NO_PARENT, rig.rotation_mode, deforms=False)]
    for bone in bones:
        rest = bone.bone
        nodes.append(
            _Node(
                bone.name,
                index[bone.parent.name] if bone.parent else HOLDER,
                bone.rotation_mode,
                movable=not rest.use_connect,
                location_axes=np.array(rest.matrix) if rest.use_local_location else np.eye(3),
                inherits_rotation=rest.use_inherit_rotation,
                deforms=rest.use_deform or not any_deform,
                constrained=bone.name in solved or any(not c.mute for c in bone.constraints),
                reads=tuple(index[key] for key in _targets(bone) if key in index),
                is_pole=bone.name in poles,
                # Importers make up the tails of bones that are not connected.
                tip=(0, rest.length * (rest.use_connect and not bone.children), 0),
                is_object=False,
            )
        )
    for name, target in zip(target_names, targets, strict=True):
        nodes.append(_part(name, target, HOLDER)._replace(deforms=False, is_pole=target in poles))
    return _skeleton(nodes)


def object_skeleton(names: list[str], objects: list[Object]) -> Skeleton:
    """The first object is the holder."""
    index = {obj: number for number, obj in enumerate(objects)}
    nodes = [_Node(names[0], NO_PARENT, objects[0].rotation_mode)]
    for name, obj in zip(names[1:], objects[1:], strict=True):
        reads = [link.target for link in links.links_of(obj, False) if link.name != "parent"]
        parent = next(index[above] for above in links.ancestors(obj) if above in index)
        nodes.append(_part(name, obj, parent, tuple(index[o] for o in reads if o in index)))
    return _skeleton(nodes)


def _part(name: str, obj: Object, parent: int, reads: tuple[int, ...] = ()) -> _Node:
    return _Node(
        name,
        parent,
        obj.rotation_mode,
        location_axes=np.array(obj.matrix_parent_inverse)[:3, :3],
        constrained=any(not constraint.mute for constraint in obj.constraints),
        reads=reads,
    )


def _skeleton(nodes: list[_Node]) -> Skeleton:
    columns = zip(_Node._fields, zip(*nodes, strict=True), strict=True)
    fields: list[Any] = [c if name in _KEPT_AS_TUPLES else np.array(c) for name, c in columns]
    return Skeleton(*fields)


def _driven_bones(rig: Object) -> set[str | None]:
    drivers = rig.animation_data.drivers if rig.animation_data else ()
    targets = (paths.split_bone(driver.data_path) for driver in drivers if not driver.mute)
    return {bone for bone, rest in targets if rest in paths.TRANSFORM_PATHS}


def _solvers(bone: PoseBone) -> list[Any]:
    return [c for c in bone.constraints if c.type in {"IK", "SPLINE_IK"} and not c.mute]


def ik_chain(bone: PoseBone) -> list[str]:
    line, names = [bone.name, *(above.name for above in bone.parent_recursive)], []
    for ik in _solvers(bone):
        count = ik.chain_count + (not getattr(ik, "use_tail", True))
        names += line[:count] if ik.chain_count else line
    return names


def _targets(bone: PoseBone) -> list[Any]:
    """The bones, by name, and the objects that its constraints and a child's IK solver read."""
    solvers = [c for child in bone.children for c in child.constraints if c.type == "IK"]
    holders = [h for c in (*bone.constraints, *solvers) for h in (c, *getattr(c, "targets", ()))]
    names = "subtarget", "pole_subtarget", "target", "pole_target"
    return [getattr(holder, name, "") for holder in holders for name in names]
