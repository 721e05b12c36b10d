"""Write the sample scenes beside this file. Run it with Blender 4.2: `make samples`."""

import os
import sys
from collections.abc import Callable
from pathlib import Path

import bpy
import numpy as np
from bpy.types import Object, Scene

HERE = Path(__file__).absolute().parent
sys.path.insert(0, str(HERE.parent))

import nebula_addon  # noqa: E402
from nebula_addon import api  # noqa: E402
from nebula_addon.assets.mannequin import add_mannequin  # noqa: E402
from nebula_addon.assets.planet import add_planet  # noqa: E402
from nebula_addon.assets.ship import add_ship  # noqa: E402
from nebula_addon.assets.stage import light_scene  # noqa: E402
from nebula_addon.cli import files  # noqa: E402


def walk(scene: Scene) -> None:
    """The mannequin sets off, breaks into a run, curves to the left and stops."""
    scene.frame_end = 240
    mannequin = add_mannequin(scene)
    mannequin.location.z = 8
    settings = api.walk_on_planet(mannequin, add_planet(scene, radius=8)).nebula.walk
    settings.idle_action, settings.run_action = bpy.data.actions["Idle"], bpy.data.actions["Run"]
    settings.route, settings.turn_rate = "STEER", 0
    speeds = {1: 0, 24: 1.25, 80: 1.25, 110: 3.2, 170: 3.2, 220: 0}
    _key(mannequin, "walk", "speed", speeds)
    _key(mannequin, "walk", "turn_rate", {100: 0, 130: 0.6, 170: 0})
    _add_camera(scene, (-4.5, -3, 2.2), (0, 0, 0.9)).parent = mannequin


def ships(scene: Scene) -> None:
    """A moon circles the planet and a ship circles the moon; a shuttle flies over both poles."""
    scene.frame_end = 192
    planet, moon = add_planet(scene, radius=4), add_planet(scene, radius=1.2, seed=3, name="Moon")
    planet.nebula.gravity.enabled = True
    moon.location.x = 13
    moon.nebula.gravity.enabled, moon.nebula.gravity.range, moon.nebula.gravity.priority = (
        True,
        4,
        1,
    )
    scout = add_ship(scene, name="Scout", color=(0.08, 0.35, 0.9))
    scout.location.x, scout.nebula.align.enabled = 15.5, True
    for obj, center, seconds in ((moon, planet, 16), (scout, moon, 4)):
        orbit = obj.nebula.orbit
        orbit.enabled, orbit.center, orbit.duration, orbit.repeat_count = True, center, seconds, -1
    scout.nebula.orbit.orient_to_path = True

    shuttle = add_ship(scene, name="Shuttle")
    shuttle.nebula.align.enabled, shuttle.nebula.align.heading = True, "PATH"
    for step, angle in enumerate(np.linspace(0, 2 * np.pi, 17)):
        shuttle.location = (5.5 * np.sin(angle), 0, 5.5 * np.cos(angle))
        shuttle.keyframe_insert("location", frame=1 + 12 * step)
    _add_camera(scene, (0, -42, 14), (0, 0, 0))


def _key(obj: Object, group: str, setting: str, values: dict[int, float]) -> None:
    for frame, value in values.items():
        setattr(getattr(obj.nebula, group), setting, value)
        obj.keyframe_insert(f"nebula.{group}.{setting}", frame=frame)


def _add_camera(scene: Scene, eye: tuple[float, ...], aim: tuple[float, ...]) -> Object:
    camera = scene.camera = bpy.data.objects.new("Camera", bpy.data.cameras.new("Camera"))
    scene.collection.objects.link(camera)
    camera.location, camera.data.lens = aim, 40
    looking = camera.location.copy()
    camera.location = eye
    camera.rotation_euler = (looking - camera.location).to_track_quat("-Z", "Y").to_euler()
    return camera


SAMPLES: list[Callable[[Scene], None]] = [walk, ships]

if __name__ == "__main__":
    if bpy.app.version[:2] != (4, 2):
        sys.exit("Samples are saved with Blender 4.2, which cannot open what later versions save.")
    nebula_addon.register()
    for build in SAMPLES:
        if build.__name__ in sys.argv[1:] or not sys.argv[1:]:
            build(scene := files.new_scene())
            light_scene(scene, sun_direction=(-0.6, -0.6, 0.55))
            files.save_blend(HERE / f"{build.__name__}.blend")
    sys.stdout.flush()
    os._exit(0)  # the 4.x wheels can hang while Python shuts down
