"""A follow camera keeps the horizon level as a tailed explorer runs round the underside."""

import math

import bpy
import numpy as np
from bpy.types import Object, Scene

from nebula_addon import api
from nebula_addon.assets.mannequin import add_mannequin
from nebula_addon.assets.mannequin.body import LAMP, RUBBER, SUIT, TRIM
from nebula_addon.assets.mesh_builder import MeshBuilder, blob
from nebula_addon.assets.planet import add_planet
from nebula_addon.workflows.setup.camera import add_camera

from ._dressing import key_setting

_SIDES = 12


def build(scene: Scene) -> None:
    scene.frame_end = 288
    explorer = add_mannequin(scene, name="Explorer")
    _add_tail_and_antennae(scene, explorer)
    explorer.location.z = 7
    walk = api.walk_on_planet(explorer, add_planet(scene, radius=7)).nebula.walk
    walk.idle_action, walk.run_action = bpy.data.actions["Idle"], bpy.data.actions["Run"]
    walk.route, explorer.nebula.channels = "STEER", True
    key_setting(explorer, "walk", "speed", {1: 1.25, 50: 1.25, 80: 3.2, 215: 3.2, 240: 0})
    key_setting(explorer, "walk", "turn_rate", {110: 0, 135: 0.9, 160: -0.9, 185: 0})
    key_setting(add_camera(scene, explorer), "camera", "yaw", {1: 0.5, 120: 1.3, 288: 2.4})


def _add_tail_and_antennae(scene: Scene, rig: Object) -> None:
    along = np.linspace(0, 1, 9)
    tail = np.column_stack([0 * along, 0.09 + 1.05 * along, 0.95 + 0.45 * along**2])
    builder, chains = MeshBuilder(), {"tail": ("hips", tail, 0.14)}
    _skin(builder, "tail", tail, 0.075 * np.sin(math.pi * (0.2 + 0.76 * along)), [TRIM, SUIT])
    for side, x in (("L", 1), ("R", -1)):
        stalk = np.linspace((0.06 * x, 0, 1.77), (0.17 * x, 0.03, 2.08), 4)
        chains[f"antenna.{side}"] = "head", stalk, 0.3
        _skin(builder, f"antenna.{side}", stalk, np.full(4, 0.008), [RUBBER])
        builder.add(blob(stalk[-1], (0.03,) * 3), LAMP, {f"antenna.{side}.2": 1})
    mesh = builder.build(scene, f"{rig.name} Tail", smooth=True)
    mesh.parent = mesh.modifiers.new("Armature", "ARMATURE").object = rig

    bpy.context.view_layer.objects.active = rig
    bpy.ops.object.mode_set(mode="EDIT")
    for name, (parent, joints, _) in chains.items():
        above = rig.data.edit_bones[parent]
        for index in range(len(joints) - 1):
            bone = rig.data.edit_bones.new(f"{name}.{index}")
            bone.head, bone.tail = joints[index], joints[index + 1]
            bone.parent, bone.use_connect, above = above, index > 0, bone
    bpy.ops.object.mode_set(mode="OBJECT")
    for name, (*_, stiffness) in chains.items():
        sway = rig.pose.bones[f"{name}.0"].nebula.sway
        sway.enabled, sway.stiffness, sway.damping, sway.radius = True, stiffness, 0.3, 0.06


def _skin(
    builder: MeshBuilder, name: str, joints: np.ndarray, radii: np.ndarray, paints: list
) -> None:
    """A tube with a ring at each joint, shared between the two bones that meet there."""
    tangent = np.gradient(joints, axis=0)
    across = np.cross(tangent, (1, 0, 0))
    across /= np.linalg.norm(across, axis=1, keepdims=True)
    angles = np.linspace(0, 2 * math.pi, _SIDES, endpoint=False)[:, None]
    circle = np.cos(angles) * (1, 0, 0) + np.sin(angles) * across[:, None]
    count = len(joints) - 1
    shares = (np.eye(count, count + 1) + np.eye(count, count + 1, 1))[..., None] / 2
    builder.add(
        joints[:, None] + circle * radii[:, None, None],
        [paints[band % len(paints)] for band in range(count)],
        {f"{name}.{index}": share for index, share in enumerate(shares)},
    )
