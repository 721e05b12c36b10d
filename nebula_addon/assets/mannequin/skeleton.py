"""The mannequin's bones. It faces -Y, so its left is +X."""

from typing import NamedTuple, cast

import bpy
from mathutils import Vector

SIDES = {"L": 1.0, "R": -1.0}

# Joints and landmarks of the left side, at rest.
PELVIS = Vector((0.0, 0.0, 0.97))
HIP = Vector((0.095, 0.0, 0.945))
KNEE = Vector((0.095, -0.015, 0.515))
ANKLE = Vector((0.095, 0.0, 0.085))
BALL = Vector((0.095, -0.135, 0.025))
HEEL = Vector((0.095, 0.06, 0.0))
TOE_TIP = Vector((0.095, -0.205, 0.0))
SHOULDER = Vector((0.2, 0.0, 1.43))
ELBOW = Vector((0.245, 0.01, 1.14))
WRIST = Vector((0.28, 0.0, 0.895))


class Bone(NamedTuple):
    parent: str | None
    head: Vector
    tail: Vector


def _on_side(point_left: Vector, side: str) -> Vector:
    return Vector((point_left.x * SIDES[side], point_left.y, point_left.z))


def _chain(parent: str | None, names: list[str], joints: list[Vector]) -> dict[str, Bone]:
    return dict(zip(names, map(Bone, [parent, *names], joints, joints[1:]), strict=True))


def _all_bones() -> dict[str, Bone]:
    backbone = [PELVIS, *(Vector((0, 0, height)) for height in (1.07, 1.23, 1.48, 1.56, 1.8))]
    bones = _chain(None, ["hips", "spine", "chest", "neck", "head"], backbone)
    arm = [Vector((0.03, 0, 1.44)), SHOULDER, ELBOW, WRIST, Vector((0.29, 0, 0.74))]
    leg = [HIP, KNEE, ANKLE, BALL, Vector((BALL.x, TOE_TIP.y, BALL.z))]
    for side in SIDES:
        for parent, parts, joints in (
            ("chest", ("shoulder", "upper_arm", "forearm", "hand"), arm),
            ("hips", ("thigh", "shin", "foot", "toe"), leg),
        ):
            names = [f"{part}.{side}" for part in parts]
            bones |= _chain(parent, names, [_on_side(joint, side) for joint in joints])
    return bones


BONES = _all_bones()


def add_skeleton(scene: bpy.types.Scene, name: str) -> bpy.types.Object:
    rig = bpy.data.objects.new(name, bpy.data.armatures.new(name))
    rig.data.display_type = "STICK"

    # Bones can only be made in Edit Mode. A scene of its own spares the user's mode and selection.
    workshop = bpy.data.scenes.new("Workshop")
    try:
        workshop.collection.objects.link(rig)
        layer = workshop.view_layers[0]
        layer.objects.active = rig
        with bpy.context.temp_override(
            scene=workshop, view_layer=layer, active_object=rig, object=rig, edit_object=rig
        ):
            bpy.ops.object.mode_set(mode="EDIT")
            _add_edit_bones(cast(bpy.types.Armature, rig.data))
            bpy.ops.object.mode_set(mode="OBJECT")
    finally:
        bpy.data.scenes.remove(workshop)
    scene.collection.objects.link(rig)
    return rig


def _add_edit_bones(armature: bpy.types.Armature) -> None:
    for name, (parent, head, tail) in BONES.items():
        bone = armature.edit_bones.new(name)
        bone.head, bone.tail = head, tail
        # Knees, elbows and toes then hinge about their own X axis.
        bone.align_roll((0, 0, 1) if name.startswith("shoulder") else bone.vector.cross((-1, 0, 0)))
        if parent:
            bone.parent = armature.edit_bones[parent]
            bone.use_connect = head == BONES[parent].tail
