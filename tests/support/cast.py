"""Every character that the walk is tested with, by name."""

import os
from pathlib import Path

import bpy
import numpy as np
import pytest

from nebula_addon import api
from nebula_addon.assets.mannequin import add_mannequin

from .creatures import BUILDS, add_creature
from .rigify_human import add_rigify_human
from .scenes import add_curve, add_rough_planet, configure, key
from .scoring import body_of, world_points

# Third-party files, with their feet. They are not in the repository.
IMPORTED = {
    "CesiumMan.gltf": ["Node_9", "Node_5"],
    "Fox.glb": ["b_LeftHand_011", "b_RightHand_08", "b_LeftFoot02_018", "b_RightFoot02_022"],
    "GodotRobot.glb": ["l-foot", "r-foot"],
    "RobotExpressive.blend": ["Foot.L", "Foot.R"],
    "pab_walk.fbx": ["LeftFoot", "RightFoot"],
    "cmu_02_01.bvh": ["LeftFoot", "RightFoot"],
}
GENERATED = ["mannequin", "Rigify IK", "Rigify FK", *BUILDS]
FEET = ["foot.L", "foot.R"]


def data_file(name):
    if "NEBULA_TEST_DATA" not in os.environ:
        pytest.skip("NEBULA_TEST_DATA is not set")
    return str(Path(os.environ["NEBULA_TEST_DATA"], name).absolute())


def add_character(name):
    """Returns the object to set walking, and the names of its feet."""
    if name == "mannequin":
        return add_mannequin(bpy.context.scene), list(FEET)
    if name in BUILDS:
        return add_creature(name)
    if name.startswith("Rigify"):
        return add_rigify_human(name.split()[1])
    path = data_file(f"rigs/{name}")
    if name.endswith(".blend"):
        bpy.ops.wm.open_mainfile(filepath=path, use_scripts=False)
    elif name.endswith(".bvh"):
        bpy.ops.import_anim.bvh(filepath=path, use_fps_scale=True)
    elif name.endswith(".fbx"):
        bpy.ops.import_scene.fbx(filepath=path)
    else:
        bpy.ops.import_scene.gltf(filepath=path)
    if name == "Kenney.glb":
        return bpy.data.objects["character"], ["leg-left", "leg-right"]
    return next(obj for obj in bpy.data.objects if obj.type == "ARMATURE"), IMPORTED[name]


def height_of(holder):
    bpy.context.scene.frame_set(3)
    return float(np.ptp(np.vstack([world_points(piece) for piece in body_of(holder)])[:, 2]))


def on_rough_planet(holder, seconds=5):
    """Set a character walking on the reference terrain, scaled to it. Returns the planet."""
    planet, scene = add_rough_planet(height_of(holder) / 1.8), bpy.context.scene
    scene.frame_start, scene.frame_end = 1, seconds * scene.render.fps
    api.walk_on_planet(holder, planet)
    return planet


def on_castalia(holder, seconds=10):
    """The asteroid at a mean radius of about 20."""
    bpy.ops.wm.obj_import(filepath=data_file("terrain/castalia.obj"))
    planet, scene = bpy.context.selected_objects[0], bpy.context.scene
    planet.scale, planet.location.z = (36,) * 3, -30
    scene.frame_start, scene.frame_end = 1, seconds * scene.render.fps
    api.walk_on_planet(holder, planet)
    return planet


def on_spinning_planet(holder):
    planet = on_rough_planet(holder)
    key(planet, "rotation_euler", {1: (0, 0, 0), 120: (2, 1, 4)})
    return planet


def along_s_curve(holder):
    size, planet = height_of(holder) / 1.8, on_rough_planet(holder, seconds=7)
    bends = [(0, 0), (0, -1.5), (2, -2.5), (2.5, -4), (0, -5), (-2, -6), (-2, -9)]
    curve = add_curve([(x * size, y * size, -y * y * size / 20) for x, y in bends])
    configure(holder.nebula.walk, route="CURVE", curve=curve)
    return planet


def at_pace(share):
    def set_up(holder):
        planet = on_rough_planet(holder)
        holder.nebula.walk.speed = share * api.inspect_walk(holder).pace
        return planet

    return set_up


SITUATIONS = {
    "Castalia": on_castalia,
    "spinning planet": on_spinning_planet,
    "S-curve": along_s_curve,
    "0.6 of its pace": at_pace(0.6),
    "1.5 of its pace": at_pace(1.5),
}
