"""The mannequin sets off, breaks into a run, curves to the left and stops."""

import bpy
from bpy.types import Scene

from nebula_addon import api
from nebula_addon.assets.mannequin import add_mannequin
from nebula_addon.assets.planet import add_planet

from ._dressing import add_fixed_camera, key_setting


def build(scene: Scene) -> None:
    scene.frame_end = 240
    mannequin = add_mannequin(scene)
    mannequin.location.z = 8
    settings = api.walk_on_planet(mannequin, add_planet(scene, radius=8)).nebula.walk
    settings.idle_action, settings.run_action = bpy.data.actions["Idle"], bpy.data.actions["Run"]
    settings.route, settings.turn_rate = "STEER", 0
    speeds = {1: 0, 24: 1.25, 80: 1.25, 110: 3.2, 170: 3.2, 220: 0}
    key_setting(mannequin, "walk", "speed", speeds)
    key_setting(mannequin, "walk", "turn_rate", {100: 0, 130: 0.6, 170: 0})
    add_fixed_camera(scene, (-4.5, -3, 2.2), (0, 0, 0.9)).parent = mannequin
