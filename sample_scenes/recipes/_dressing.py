"""What several samples need."""

import bpy
import numpy as np
from bpy.types import Object, Scene
from mathutils import Vector

from nebula_addon.assets.materials import Paint, new_material


def tint(planet: Object, color: tuple[float, float, float]) -> None:
    for index in range(count := len(planet.data.materials)):
        red, green, blue = np.multiply(color, 0.6 + 0.5 * index / count)
        planet.data.materials[index] = new_material(Paint(planet.name, (red, green, blue)))


def key_setting(obj: Object, group: str, setting: str, values: dict[int, float]) -> None:
    for frame, value in values.items():
        setattr(getattr(obj.nebula, group), setting, value)
        obj.keyframe_insert(f"nebula.{group}.{setting}", frame=frame)


def add_fixed_camera(scene: Scene, eye: tuple[float, ...], aim: tuple[float, ...]) -> Object:
    camera = scene.camera = bpy.data.objects.new("Camera", bpy.data.cameras.new("Camera"))
    scene.collection.objects.link(camera)
    camera.location, camera.data.lens = eye, 40
    camera.rotation_euler = (Vector(aim) - Vector(eye)).to_track_quat("-Z", "Y").to_euler()
    return camera
