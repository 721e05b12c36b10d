"""The mannequin's bones, and its skinned mesh: a slim spacesuit. It faces -Y, so left is +X."""

from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple, cast

import bpy
import numpy as np
from mathutils import Vector

from ..materials import Paint, srgb
from ..mesh_builder import MeshBuilder, Rings, Weights, blob, mirrored, rounded, tube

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

SUIT = Paint("Suit", srgb(0xDFE4EE), glow=0.22)
TRIM = Paint("Suit Trim", srgb(0xEC702A), glow=0.22)
RUBBER = Paint("Suit Rubber", srgb(0x394058))
VISOR = Paint("Visor", srgb(0x14264D), gloss=1.0)
LAMP = Paint("Suit Lamp", srgb(0x6FDCFF), glow=1.0)

Parts = Iterator[tuple[Rings, Paint | Sequence[Paint], Weights]]


class Bone(NamedTuple):
    parent: str | None
    head: Vector
    tail: Vector


def _chain(parent: str | None, names: list[str], joints: list[Vector]) -> dict[str, Bone]:
    return dict(zip(names, map(Bone, [parent, *names], joints, joints[1:]), strict=True))


def _all_bones() -> dict[str, Bone]:
    backbone = [PELVIS, *(Vector((0, 0, height)) for height in (1.07, 1.23, 1.48, 1.56, 1.8))]
    bones = _chain(None, ["hips", "spine", "chest", "neck", "head"], backbone)
    arm = [Vector((0.03, 0, 1.44)), SHOULDER, ELBOW, WRIST, Vector((0.29, 0, 0.74))]
    leg = [HIP, KNEE, ANKLE, BALL, Vector((BALL.x, TOE_TIP.y, BALL.z))]
    for side, sign in SIDES.items():
        for parent, parts, joints in (
            ("chest", ("shoulder", "upper_arm", "forearm", "hand"), arm),
            ("hips", ("thigh", "shin", "foot", "toe"), leg),
        ):
            names = [f"{part}.{side}" for part in parts]
            bones |= _chain(parent, names, [Vector((sign * j.x, j.y, j.z)) for j in joints])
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


def add_body(scene: bpy.types.Scene, rig: bpy.types.Object) -> bpy.types.Object:
    builder = MeshBuilder()
    for part in (*_torso(), *_helmet()):
        builder.add(*part)
    for rings, paint, weights in (*_arm(), *_leg(), *_shoe()):
        for side, shape in (("L", rings), ("R", mirrored(rings))):
            builder.add(shape, paint, {bone.format(side): w for bone, w in weights.items()})
    body = builder.build(scene, f"{rig.name} Body", smooth=True)
    body.parent = rig
    skinning: Any = body.modifiers.new("Armature", "ARMATURE")
    skinning.object = rig
    return body


def _blend_upward(rings: Rings, lowest: str, *joints: tuple[float, float, str]) -> Weights:
    """Hand the weight to each next bone across its joint: (height, half-width, bone)."""
    shares = {lowest: np.ones(rings.shape[:2])}
    for height, half_width, bone in joints:
        above = np.interp(rings[..., 2], (height - half_width, height + half_width), (0, 1))
        shares = {name: share * (1 - above) for name, share in shares.items()} | {bone: above}
    return shares


def _stripes(rings: Rings, *stripes: tuple[float, float, Paint]) -> list[Paint]:
    """Paint each band in the suit's colour, unless it is within a stripe: (bottom, top, paint)."""
    heights = rings[..., 2].mean(axis=1)
    return [
        next((paint for bottom, top, paint in stripes if bottom < middle < top), SUIT)
        for middle in (heights[:-1] + heights[1:]) / 2
    ]


def _torso() -> Parts:
    sections = [
        (0, 0.005, 0.85, 0.04, 0.04),
        (0, 0.008, 0.875, 0.125, 0.09),
        (0, 0.008, 0.96, 0.178, 0.118),
        (0, 0.002, 1.03, 0.16, 0.108),
        (0, 0.0, 1.09, 0.142, 0.1),
        (0, -0.004, 1.17, 0.148, 0.106),
        (0, -0.01, 1.28, 0.175, 0.126),
        (0, -0.008, 1.39, 0.19, 0.124),
        (0, 0.0, 1.47, 0.18, 0.095),
        (0, 0.0, 1.505, 0.07, 0.065),
    ]
    trunk = rounded(tube(sections, sides=24, boxiness=0.15))
    weights = _blend_upward(trunk, "hips", (1.11, 0.05, "spine"), (1.22, 0.06, "chest"))
    yield trunk, SUIT, weights
    belt = [(0, 0.002, 1.015, 0.171, 0.118), (0, 0.001, 1.06, 0.158, 0.111)]
    yield tube(belt, sides=24, boxiness=0.15), RUBBER, {"hips": 1}
    yield blob((0, -0.113, 1.038), (0.034, 0.012, 0.026), sides=12, boxiness=0.6), TRIM, {"hips": 1}

    chest = {"chest": 1}
    yield blob((0, -0.122, 1.33), (0.08, 0.028, 0.052), boxiness=0.6), RUBBER, chest
    yield blob((0.035, -0.148, 1.335), (0.017, 0.007, 0.017), sides=10), LAMP, chest
    yield blob((-0.025, -0.148, 1.335), (0.027, 0.006, 0.01), sides=8, boxiness=0.6), TRIM, chest
    yield blob((0, 0.155, 1.305), (0.135, 0.07, 0.17), sides=20, boxiness=0.6), TRIM, chest
    yield blob((0, 0.22, 1.32), (0.08, 0.02, 0.11), boxiness=0.6), SUIT, chest
    yield blob((0, -0.003, 1.497), (0.105, 0.1, 0.022), sides=20), TRIM, chest


def _helmet() -> Parts:
    head = {"head": 1}
    yield tube([(0, 0, 1.47, 0.07, 0.07), (0, -0.005, 1.58, 0.068, 0.07)]), RUBBER, {"neck": 1}
    yield blob((0, -0.01, 1.66), (0.128, 0.14, 0.14), sides=28), SUIT, head
    yield blob((0, -0.066, 1.66), (0.108, 0.1, 0.082), sides=28, boxiness=0.1), VISOR, head
    for x in (-0.12, 0.12):
        yield blob((x, 0.005, 1.655), (0.02, 0.044, 0.044), sides=12, boxiness=0.2), TRIM, head


def _arm() -> Parts:
    sections = [
        (WRIST.x, 0.0, 0.89, 0.034, 0.036),
        (0.274, 0.001, 0.94, 0.039, 0.041),
        (0.257, 0.006, 1.06, 0.05, 0.052),
        (ELBOW.x, ELBOW.y, ELBOW.z, 0.044, 0.046),
        (0.236, 0.008, 1.2, 0.049, 0.052),
        (0.222, 0.004, 1.3, 0.056, 0.06),
        (0.212, 0.002, 1.36, 0.058, 0.062),
        (0.202, 0.0, 1.43, 0.055, 0.06),
    ]
    sleeve = rounded(tube(sections))
    weights = _blend_upward(sleeve, "forearm.{}", (ELBOW.z, 0.04, "upper_arm.{}"))
    yield sleeve, _stripes(sleeve, (0, 0.93, TRIM), (1.12, 1.16, RUBBER)), weights
    yield blob((0.2, 0, 1.418), (0.07, 0.072, 0.072)), TRIM, {"upper_arm.{}": 1}

    mitten = [
        (0.262, -0.002, 0.745, 0.008, 0.018),
        (0.272, -0.002, 0.755, 0.018, 0.036),
        (0.288, -0.002, 0.8, 0.023, 0.046),
        (0.285, 0.0, 0.855, 0.027, 0.042),
        (WRIST.x, 0.0, 0.905, 0.025, 0.028),
    ]
    yield rounded(tube(mitten, sides=12, boxiness=0.2)), RUBBER, {"hand.{}": 1}
    yield blob((0.268, -0.04, 0.825), (0.015, 0.016, 0.04), sides=10), RUBBER, {"hand.{}": 1}


def _leg() -> Parts:
    x = HIP.x
    sections = [
        (x, 0.0, 0.075, 0.04, 0.048),
        (x, 0.0, 0.14, 0.045, 0.05),
        (x, 0.0, 0.22, 0.051, 0.056),
        (x, 0.006, 0.38, 0.064, 0.072),
        (x, -0.008, 0.46, 0.058, 0.062),
        (x, KNEE.y, KNEE.z, 0.059, 0.063),
        (x, -0.014, 0.57, 0.065, 0.069),
        (x, -0.01, 0.72, 0.081, 0.088),
        (x, -0.002, 0.86, 0.087, 0.098),
        (x - 0.003, 0.003, 0.95, 0.085, 0.096),
        (x - 0.02, 0.003, 1.02, 0.055, 0.06),
    ]
    leg = rounded(tube(sections, sides=18))
    joints = (ANKLE.z + 0.03, 0.03, "shin.{}"), (KNEE.z, 0.05, "thigh.{}"), (HIP.z, 0.07, "hips")
    stripes = _stripes(leg, (0, 0.2, TRIM), (0.2, 0.26, RUBBER))
    yield leg, stripes, _blend_upward(leg, "foot.{}", *joints)
    pad = blob((x, -0.062, KNEE.z), (0.044, 0.026, 0.058), sides=12, boxiness=0.2)
    yield pad, RUBBER, {"thigh.{}": 0.5, "shin.{}": 0.5}


def _shoe() -> Parts:
    # (y, half-width, underside, top). The sole is flat from HEEL to TOE_TIP and curls up beyond,
    # so that the foot can roll over either edge without cutting the ground.
    lasts = [
        (HEEL.y + 0.012, 0.018, 0.012, 0.075),
        (HEEL.y, 0.036, 0.0, 0.105),
        (0.03, 0.047, 0.0, 0.125),
        (-0.03, 0.049, 0.0, 0.125),
        (-0.07, 0.052, 0.0, 0.097),
        (-0.105, 0.056, 0.0, 0.078),
        (BALL.y, 0.057, 0.0, 0.069),
        (-0.175, 0.051, 0.0, 0.062),
        (TOE_TIP.y, 0.036, 0.0, 0.052),
        (TOE_TIP.y - 0.012, 0.02, 0.012, 0.038),
    ]
    sole_outline = np.array([(-1, 0), (1, 0), (1, 1), (-1, 1)])
    arch = np.linspace(0, np.pi, 11)
    upper_outline = np.stack([0.95 * np.cos(arch), np.sin(arch) ** 0.7], axis=-1)

    def ring(outline: np.ndarray, y: float, width: float, low: float, high: float) -> np.ndarray:
        return np.array([(HEEL.x + u * width, y, low + v * (high - low)) for u, v in outline])

    welt = 0.022
    sole = np.array([ring(sole_outline, y, width, low, welt) for y, width, low, _ in lasts])
    upper = np.array([ring(upper_outline, y, width, welt, top) for y, width, _, top in lasts])
    for rings, paint in ((sole, RUBBER), (upper, TRIM)):
        on_toe = rings[..., 1] <= BALL.y
        yield rings, paint, {"toe.{}": on_toe * 1.0, "foot.{}": 1.0 - on_toe}
