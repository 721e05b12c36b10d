"""Read a rig's swaying chains, and how they would be posed without sway."""

from typing import NamedTuple

import numpy as np
from bpy.types import Object, PoseBone
from mathutils import Vector

from ...core.character.rig.skeleton import HOLDER
from ...core.errors import NebulaError
from ...core.math.arrays import Matrices
from ...core.math.transforms import Transforms, decompose
from ...core.motion import Motion, Notice
from ...core.motions.sway.chains import Chain, SwayRig
from .. import links
from ..evaluate.scratch import scratch_scene
from ..properties.motions.sway import sway_roots, sway_settings
from ..reader import SceneReader
from ..rigs.skeletons import bones_in_order, ik_chain
from ..snapshots import floats

_STIFFEST = 0.999


class Swaying(NamedTuple):
    bones: list[PoseBone]  # as the rig numbers them
    rig: SwayRig
    chains: list[Chain]
    channels: Transforms  # (frames, bones), without sway
    notices: list[Notice]


def loop_length(root: PoseBone, motion: Motion) -> int | None:
    return sway_settings(root).loop_frames or motion.lap_frames


def read_sway(reader: SceneReader, obj: Object, motion: Motion) -> Swaying:
    if obj.mode == "EDIT":
        raise NebulaError(f'"{obj.name}" is in Edit Mode, where it cannot sway; leave Edit Mode')
    roots = sway_roots(obj)
    _check_spares_the_legs(obj, roots, motion)
    bones = [bone for bone in bones_in_order(obj) if _root_of(bone, roots)]
    held = {bone.name for bone in bones if _is_constrained(bone)}
    held.update(name for bone in obj.pose.bones for name in ik_chain(bone))
    chains, notices = [], []
    if not reader.sources:
        text = "there is no gravity source for its sway to hang by; enable gravity on a planet"
        notices.append(Notice(obj.name, text))
    for root in (bone for bone in bones if bone in roots):
        own = sway_settings(root)
        members = [i for i, bone in enumerate(bones) if _root_of(bone, roots) == root]
        if root.name in held:
            text = f'a constraint poses the bone "{root.name}"; enable sway on its control instead'
            notices.append(Notice(obj.name, text))
        free = tuple(i for i in members if bones[i].name not in held)
        if free and own.stiffness < _STIFFEST:
            period = loop_length(root, motion)
            chains.append(Chain(free, own.stiffness, own.damping, own.radius, period))
    poses, bases = _played(reader, obj, bones, motion)
    rig = SwayRig(
        np.array([bones.index(b.parent) if b.parent in bones else -1 for b in bones]),
        np.array([_tip(bone, bone in roots) for bone in bones]),
        np.array([bone.bone.use_inherit_rotation for bone in bones]),
        motion.world[:, None] @ poses,
    )
    return Swaying(bones, rig, chains, decompose(bases), notices)


def _root_of(bone: PoseBone, roots: list[PoseBone]) -> PoseBone | None:
    return next((above for above in (bone, *bone.parent_recursive) if above in roots), None)


def _is_constrained(bone: PoseBone) -> bool:
    """Limits leave a bone free within them."""
    constraints = links.own_constraints(bone)
    return any(not c.mute and c.influence and not c.type.startswith("LIMIT") for c in constraints)


def _check_spares_the_legs(obj: Object, roots: list[PoseBone], motion: Motion) -> None:
    gait = motion.gait
    for node in sorted(gait.rig.bearing_nodes) if gait and gait.rig.legs else ():
        name = gait.rig.skeleton.names[node]
        if node != HOLDER and (root := _root_of(obj.pose.bones[name], roots)):
            raise NebulaError(
                f'"{obj.name}": sway.enabled on "{root.name}" would swing "{name}", which '
                "the walk needs; enable it on the first bone of the tail or the hair"
            )


def _tip(bone: PoseBone, is_root: bool) -> Vector:
    """Importers make up the tails of bones, so the next joint counts for more."""
    rest = bone.bone
    to_own, tail = rest.matrix_local.inverted(), Vector((0, rest.length, 0))
    if rest.children:
        heads = [to_own @ child.head_local for child in rest.children]
        joint = sum(heads, Vector()) / len(heads)
        return joint if joint.length > 1e-3 * rest.length else tail
    parent = rest.parent
    if parent and len(parent.children) == 1 and not is_root:
        link = rest.head_local - parent.head_local
        if link.length and link.angle(parent.tail_local - parent.head_local) > 0.5:
            return to_own.to_3x3() @ link
    return tail


def _played(
    reader: SceneReader, obj: Object, bones: list[PoseBone], motion: Motion
) -> tuple[Matrices, Matrices]:
    """Each bone's matrix in the armature, and that of its own channels, on every frame."""
    columns = [obj.pose.bones.find(bone.name) for bone in bones]
    rows = []
    with scratch_scene(reader.scene, {obj: True}, reader.solved) as scratch:
        for frame in motion.timeline.frames.tolist():
            scratch.go_to(frame)
            posed = scratch.evaluated(scratch.copies[obj]).pose.bones
            rows.append([floats(posed, name, 16)[columns] for name in ("matrix", "matrix_basis")])
    matrices = np.array(rows, float).reshape(len(rows), 2, len(bones), 4, 4).swapaxes(-1, -2)
    return matrices[:, 0], matrices[:, 1]
