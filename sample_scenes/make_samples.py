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
from nebula_addon.assets.materials import Paint, new_material, srgb  # noqa: E402
from nebula_addon.assets.mesh_builder import MeshBuilder  # noqa: E402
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


def planet_hopping(scene: Scene) -> None:
    """The mannequin leaps to a second planet, turns over, lands, and hops in its low gravity."""
    scene.frame_end = 240
    home, other = add_planet(scene, radius=4), add_planet(scene, radius=2.6, seed=5, name="Other")
    other.location = (0, -9.6, 6.6)
    other.nebula.gravity.enabled, other.nebula.gravity.surface_gravity = True, 5
    _tint(other, (0.75, 0.3, 0.16))
    mannequin = add_mannequin(scene)
    mannequin.location.z = 4
    own = api.walk_on_planet(mannequin, home).nebula
    own.jump.enabled, own.align.speed = True, 4
    for frame, speed in ((48, 5.8), (150, 2.2)):
        takeoff = own.jump.takeoffs.add()
        takeoff.frame, takeoff.velocity = frame, (0, 0, speed)
    _add_camera(scene, (-25, -6, 7), (0, -5, 5.6))


def ring_world(scene: Scene) -> None:
    """Three figures walk round the inside of a ring, which is an inverted cylinder."""
    scene.frame_end = 240
    ring = _add_ring(scene, radius=7, half_width=2.5)
    gravity = ring.nebula.gravity
    gravity.enabled, gravity.shape, gravity.invert = True, "CYLINDER", True
    for angle, aside in ((0.0, -1.0), (2.3, 0.0), (4.4, -0.5)):
        mannequin = add_mannequin(scene)
        mannequin.location = (aside, 6 * np.sin(angle), -6 * np.cos(angle))
        mannequin.rotation_euler.x = angle
        api.walk_on_planet(mannequin, ring, action=bpy.data.actions["Walk"])
    _add_camera(scene, (-31, -13, 3), (0, 0, 0))


def moon_landing(scene: Scene) -> None:
    """A ship launches from a spinning planet, transfers to its moon, and lands on a chosen spot."""
    scene.frame_end = 450
    planet, moon = add_planet(scene), add_planet(scene, radius=5, seed=3, name="Moon")
    _tint(moon, (0.5, 0.5, 0.53))
    moon.location.x = 55
    planet.nebula.gravity.enabled = moon.nebula.gravity.enabled = True
    moon.nebula.gravity.surface_gravity = 1.62
    spin, orbit = planet.nebula.orbit, moon.nebula.orbit
    spin.enabled, spin.rotation_count, spin.day_length = True, 0, 40
    orbit.enabled, orbit.kind, orbit.center, orbit.attitude = True, "KEPLER", planet, "LOCKED"

    site = bpy.data.objects.new("Site", None)
    scene.collection.objects.link(site)
    site.parent, site.location.z = moon, 5
    ship = add_ship(scene)
    ship.location, ship.nebula.flight.enabled = (8, 0, 6), True
    legs = ship.nebula.flight.legs
    for kind, start, end in (("LAUNCH", 12, 100), ("LAMBERT", 100, 310), ("LAND", 310, 430)):
        leg = legs.add()
        leg.kind, leg.frame_start, leg.frame_end = kind, start, end
    legs[1].body, legs[2].site = moon, site
    _add_camera(scene, (8.5, -2.8, 7), (0, -1.1, 5.6)).parent = moon


def _tint(planet: Object, color: tuple[float, float, float]) -> None:
    for index in range(count := len(planet.data.materials)):
        red, green, blue = np.multiply(color, 0.6 + 0.5 * index / count)
        planet.data.materials[index] = new_material(Paint(planet.name, (red, green, blue)))


def _add_ring(scene: Scene, radius: float, half_width: float) -> Object:
    """A band about its own Z, stood on its rim."""
    count, strips = 96, 5
    section = [(radius, z) for z in np.linspace(-half_width, half_width, strips + 1)]
    section += [(radius + 0.4, half_width), (radius + 0.4, -half_width)]
    angles = np.linspace(0, 2 * np.pi, count, endpoint=False)
    vertices = np.array([(r * np.cos(a), r * np.sin(a), z) for r, z in section for a in angles])
    grid = np.arange(len(vertices)).reshape(-1, count)
    corners = [np.roll(grid, shift, (0, 1)) for shift in ((0, 0), (0, -1), (-1, -1), (-1, 0))]
    fields = [Paint("Field", srgb(code)) for code in (0x6FB05C, 0x9DBE62, 0x4C9C62, 0xD8C486)]
    chosen = np.random.default_rng(0).integers(len(fields), size=strips * count // 3).repeat(3)
    paints = [fields[index] for index in chosen] + [Paint("Rim", srgb(0x8A93AD))] * (3 * count)
    builder = MeshBuilder()
    builder.add_faces(vertices, np.stack(corners, axis=-1).reshape(-1, 4), paints)
    ring = builder.build(scene, "Ring", smooth=False)
    ring.rotation_euler.y = np.pi / 2
    return ring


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


SAMPLES: list[Callable[[Scene], None]] = [walk, ships, planet_hopping, ring_world, moon_landing]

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
