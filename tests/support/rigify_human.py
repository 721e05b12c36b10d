"""A human rigged by Rigify, with a sine-wave walk on its controls."""

import subprocess
import sys
import tempfile
from functools import cache
from pathlib import Path

import bpy
from mathutils import Quaternion

from .creatures import key_turns, wave
from .scenes import key

GENERATE = """
import sys, bpy, addon_utils
from nebula_addon.cli.console import leave_after

def generate():
    bpy.ops.wm.read_factory_settings(use_empty=True)
    addon_utils.enable("rigify", default_set=True)
    bpy.ops.object.armature_basic_human_metarig_add()
    bpy.ops.pose.rigify_generate()
    bpy.ops.object.mode_set(mode="OBJECT")
    bpy.data.libraries.write(sys.argv[1], {bpy.data.objects["rig"]})

leave_after(generate)
"""


@cache
def _generated_file():
    """Made in another process: on 4.2, generating leaves Blender unfit to load a second file."""
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "rig.blend")
        subprocess.run([sys.executable, "-c", GENERATE, path], check=True)
        return path.read_bytes()


def _append_rig():
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "rig.blend")
        path.write_bytes(_generated_file())
        with bpy.data.libraries.load(str(path)) as (_, appended):
            appended.objects = ["rig"]
    [rig] = appended.objects
    bpy.context.scene.collection.objects.link(rig)
    bpy.context.view_layer.update()
    return rig


def add_rigify_human(mode):
    """The rig and its foot bones. The walk is keyed on its "IK" or its "FK" controls."""
    rig = _append_rig()
    bones = rig.pose.bones
    for side, phase in (("L", 0), ("R", 0.5)):
        forward, lift = wave(phase)
        switch = bones[f"thigh_parent.{side}"]
        switch["IK_FK"] = float(mode == "FK")
        switch.keyframe_insert('["IK_FK"]', frame=1)
        if mode == "IK":
            for frame, (y, z) in enumerate(zip(forward, lift, strict=True), start=1):
                bones[f"foot_ik.{side}"].location = (0, -0.3 * y, 0.12 * z)
                bones[f"foot_ik.{side}"].keyframe_insert("location", frame=frame)
        else:
            thigh, shin = -0.1 - 0.33 * forward - 0.4 * lift, 0.2 + 0.9 * lift
            for name, pitch in (("thigh", thigh), ("shin", shin), ("foot", -thigh - shin)):
                key_turns(rig, f"{name}_fk.{side}", [Quaternion((1, 0, 0), a) for a in pitch])
    bob = {frame: (0, 0, -0.02 - 0.05 * y**2) for frame, y in enumerate(wave(0)[0], start=1)}
    key(rig, 'pose.bones["torso"].location', bob)
    return rig, ["DEF-foot.L", "DEF-foot.R"]
