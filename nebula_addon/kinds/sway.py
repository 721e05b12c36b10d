"""Chains of bones that hang and swing under local gravity, on top of any other motion."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np
from bpy.types import Object, PoseBone
from mathutils import Vector

from ..core.character.rig.skeleton import HOLDER
from ..core.errors import ITSELF, Problem, object_error, setting_error
from ..core.math import rotations
from ..core.math.arrays import Matrices
from ..core.math.mounting import channels_of
from ..core.math.transforms import Transforms, decompose
from ..core.motion import Motion, Result, check_finite
from ..core.motions.sway import Chain, SwayRig, sway
from ..core.world.surroundings import Surroundings
from ..scene import links
from ..scene.evaluate.scratch import scratch_scene
from ..scene.properties.motions.sway import sway_roots, sway_settings, sway_values
from ..scene.read.bodies import read_surroundings
from ..scene.reader import SceneReader
from ..scene.rigs.skeletons import bones_in_order, ik_chain
from ..scene.snapshots import floats
from ..scene.worlds import worlds_round
from .base import MotionKind, Needs, Wave

_STIFFEST = 0.999


class _Swaying(NamedTuple):
    motion: Motion
    bones: Sequence[tuple[str, str]]  # as the rig numbers them, each with its rotation mode
    rig: SwayRig
    chains: list[Chain]
    channels: Transforms  # (frames, bones), without sway
    around: Surroundings


class SwayKind(MotionKind[dict[str, _Swaying]]):
    name, places = "sway", False

    def is_on(self, obj: Object) -> bool:
        return bool(sway_roots(obj))

    def needs(self, reader: SceneReader, obj: Object) -> Needs:
        objects = {obj: True} | dict.fromkeys(worlds_round(reader, obj), True)
        return Needs(objects, state=(obj.mode == "EDIT", sway_values(obj)))

    def check(self, reader: SceneReader, obj: Object) -> None:
        if obj.mode == "EDIT":
            cause = "is in Edit Mode, where it cannot sway"
            raise setting_error(obj.name, ITSELF, cause, "leave Edit Mode")

    def read(self, wave: Wave, objects: list[Object]) -> dict[str, _Swaying]:
        return {obj.name_full: _read_sway(wave.reader, obj, wave.motion(obj)) for obj in objects}

    def solve(self, batch: dict[str, _Swaying]) -> Result:
        result = {}
        for name, (motion, bones, rig, chains, channels, around) in batch.items():
            posed = dict(motion.bones)
            for index, turn in sway(rig, chains, motion.frame, around).items():
                (bone, mode), (place, own, scale) = bones[index], (v[:, index] for v in channels)
                posed[bone] = channels_of(
                    Transforms(place, rotations.multiply(own, turn), scale), mode
                )
            result[name] = check_finite(name, replace(motion, bones=posed))
        return result

    def last_frame(self, obj: Object, motion: Motion | None, start: int) -> int:
        """A loop starts as it ends, so the whole of it is needed, whatever the range."""
        return start + max(loop_length(root, motion) or 0 for root in sway_roots(obj))


SWAY = SwayKind()


def loop_length(root: PoseBone, motion: Motion | None) -> int | None:
    return sway_settings(root).loop_frames or (motion.lap_frames if motion else None)


def _read_sway(reader: SceneReader, obj: Object, motion: Motion) -> _Swaying:
    roots = sway_roots(obj)
    _check_spares_the_legs(obj, roots, motion)
    bones = [bone for bone in bones_in_order(obj) if _root_of(bone, roots)]
    held = {bone.name for bone in bones if _is_constrained(bone)}
    held.update(name for bone in obj.pose.bones for name in ik_chain(bone))
    chains, notices = [], []
    if not reader.sources:
        text = "there is no gravity source for its sway to hang by"
        notices.append(Problem(obj.name, text, "enable gravity on a planet"))
    for root in (bone for bone in bones if bone in roots):
        own = sway_settings(root)
        members = [i for i, bone in enumerate(bones) if _root_of(bone, roots) == root]
        if root.name in held:
            text = f'a constraint poses the bone "{root.name}"'
            notices.append(Problem(obj.name, text, "enable sway on its control instead"))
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
    around = read_surroundings(reader, obj, motion.timeline, motion.position_world, motion.frame)
    motion = replace(motion, notices=(*motion.notices, *notices))
    names = [(bone.name, bone.rotation_mode) for bone in bones]
    return _Swaying(motion, names, rig, chains, decompose(bases), around)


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
            cause = f'sway.enabled on "{root.name}" would swing "{name}", which the walk needs'
            raise object_error(
                obj.name, cause, "enable it on the first bone of the tail or the hair"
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
