"""Generated walkers of many builds. Their clips are plain sine waves, so their feet slide."""

from dataclasses import dataclass

import bpy
import numpy as np
from mathutils import Quaternion, Vector

from .scenes import add_object, key

CYCLE = 24
SIDES = {1: "L", -1: "R"}


@dataclass(frozen=True)
class Build:
    joints: tuple  # (outward, forward, up) from the hip down to the ankle or the tip
    pairs: int = 1
    sole: float = 0.0  # its length; zero ends the leg in a tip
    toes: int = 0
    sprawls: bool = False
    swing: float = 0.4
    torso: float = 0.7


BUILDS = {
    "hexapod": Build(
        ((0.2, 0, 0.4), (0.32, 0, 0.42), (0.7, 0, 0.7), (1.0, 0, 0)),
        3,
        sprawls=True,
        swing=0.25,
        torso=0.3,
    ),
    "spider": Build(
        ((0.2, 0, 0.45), (0.65, 0, 0.85), (1.05, 0, 0.5), (1.2, 0, 0)),
        4,
        sprawls=True,
        swing=0.17,
        torso=0.4,
    ),
    "bird": Build(((0.12, 0, 1.0), (0.12, -0.2, 0.55), (0.12, 0, 0.07)), sole=0.2, toes=3),
    "horse": Build(
        ((0.18, 0, 1.1), (0.18, 0.14, 0.8), (0.18, -0.12, 0.45), (0.18, -0.04, 0.12)),
        2,
        sole=0.11,
        swing=0.3,
    ),
    "stubby": Build(((0.25, 0, 0.42), (0.25, 0.06, 0.28), (0.25, 0, 0.14)), sole=0.5, torso=1.0),
    "stilts": Build(((0.15, 0, 1.1), (0.15, 0.14, 0.6), (0.15, 0, 0))),
}


def add_creature(kind, with_mesh=True):
    """Returns the armature, playing its clip, and the names of its feet."""
    build = BUILDS[kind]
    rig = add_object(kind, data=bpy.data.armatures.new(kind))
    bpy.context.view_layer.objects.active = rig
    bpy.ops.object.mode_set(mode="EDIT")
    bones, hip_height = rig.data.edit_bones, build.joints[0][2]

    def bone(name, head, tail, parent):
        made = bones.new(name)
        made.head, made.tail, made.parent = head, tail, parent
        made.use_connect = bool(parent) and (parent.tail - made.head).length < 1e-6
        return made

    half = 0.45 * (build.pairs - 1) if not build.sprawls else 0.22 * (build.pairs - 1)
    body = bone("body", (0, half + 0.05, hip_height), (0, -half - 0.05, hip_height), None)
    bone("torso", (0, -half, hip_height), (0, -half, hip_height + build.torso), body)
    legs = []
    for pair, along in enumerate(np.linspace(-half, half, build.pairs)):
        for side in (1, -1):
            fan = along * 1.3 * build.sprawls
            hip = build.joints[0][0]
            joints = [
                Vector((side * x, along - y + fan * (x - hip), z)) for x, y, z in build.joints
            ]
            chain = [body]
            for index in range(len(joints) - 1):
                chain.append(
                    bone(f"leg{pair}{SIDES[side]}.{index}", *joints[index : index + 2], chain[-1])
                )
            if build.sole:
                ball = joints[-1] + Vector((0, -build.sole * (0.2 if build.toes else 0.7), 0))
                chain.append(bone(f"foot{pair}{SIDES[side]}", joints[-1], ball, chain[-1]))
                for toe in range(build.toes):
                    tip = Vector((ball.x + (toe - 1) * 0.08, ball.y - build.sole, 0.02))
                    bone(f"toe{pair}{SIDES[side]}.{toe}", (ball.x, ball.y, 0.02), tip, chain[-1])
            legs.append(([b.name for b in chain[1:]], side, (pair + (side > 0)) % 2 / 2))
    bpy.ops.object.mode_set(mode="OBJECT")
    if with_mesh:
        _add_skin(rig, build)
    for names, side, phase in legs:
        _animate_leg(rig, build, names, side, phase)
    return rig, [names[-1] for names, *_ in legs]


def key_turns(rig, name, turns):
    """Key a bone's turns, given about the armature's axes, one a frame from frame 1."""
    bone = rig.pose.bones[name]
    rest, bone.rotation_mode = bone.bone.matrix_local.to_quaternion(), "QUATERNION"
    for frame, turn in enumerate(turns, start=1):
        bone.rotation_quaternion = rest.inverted() @ turn @ rest
        bone.keyframe_insert("rotation_quaternion", frame=frame)


def wave(phase):
    """How far forward a leg is, and how high, round a cycle."""
    angles = 2 * np.pi * (np.arange(CYCLE + 1) / CYCLE + phase)
    return np.sin(angles), np.maximum(np.cos(angles), 0) ** 2


def _animate_leg(rig, build, names, side, phase):
    forward, lift = wave(phase)
    if build.sprawls:
        yaw = [Quaternion((0, 0, 1), -side * build.swing * f) for f in forward]
        raised = [Quaternion((0, 1, 0), -side * 0.25 * h) for h in lift]
        key_turns(rig, names[0], [a @ b for a, b in zip(yaw, raised, strict=True)])
        key_turns(rig, names[-1], [Quaternion((0, 1, 0), side * 0.15 * h) for h in lift])
        return
    knee = np.sign(build.joints[1][1])
    pitches = [-build.swing * forward - 0.35 * knee * lift, 0.8 * knee * lift]
    pitches += [-0.45 * lift] * (len(build.joints) - 3)
    pitches += [-sum(pitches)] * bool(build.sole)
    for name, pitch in zip(names, pitches, strict=True):
        key_turns(rig, name, [Quaternion((1, 0, 0), angle) for angle in pitch])
    drop = build.joints[0][2] * (1 - np.cos(build.swing * forward)) * 0.8
    rest = rig.data.bones["body"].matrix_local.to_quaternion().inverted()
    bob = {frame: rest @ Vector((0, 0, -z)) for frame, z in enumerate(drop, start=1)}
    key(rig, 'pose.bones["body"].location', bob)


def _add_skin(rig, build):
    """A box on each foot, and a spike on every other bone."""
    vertices, faces, owners = [], [], []
    for bone in rig.data.bones:
        head, tail, first = bone.head_local, bone.tail_local, len(vertices)
        if bone.name.startswith("foot"):
            width, back = 0.05 + 0.15 * build.sole, head.y + 0.3 * build.sole
            ring = [(-width, back), (width, back), (width, tail.y), (-width, tail.y)]
            vertices += [(head.x + x, y, z) for z in (0, head.z) for x, y in ring]
            sides = [(i, (i + 1) % 4, (i + 1) % 4 + 4, i + 4) for i in range(4)]
            faces += [[first + i for i in face] for face in [(0, 1, 2, 3), (4, 5, 6, 7), *sides]]
        else:
            size = {"body": 0.2, "torso": 0.15}.get(bone.name, 0.02 if "toe" in bone.name else 0.05)
            ring = [(size, 0, 0), (0, 0, size), (-size, 0, 0), (0, 0, -size)]
            vertices += [*(bone.matrix_local @ Vector(corner) for corner in ring), tail]
            faces += [(first + i, first + (i + 1) % 4, first + 4) for i in range(4)]
        owners.append((bone.name, list(range(first, len(vertices)))))
    mesh = bpy.data.meshes.new("Skin")
    mesh.from_pydata(vertices, [], faces)
    skin = add_object("Skin", data=mesh)
    skin.parent = skin.modifiers.new("Armature", "ARMATURE").object = rig
    for name, indices in owners:
        skin.vertex_groups.new(name=name).add(indices, 1, "REPLACE")
