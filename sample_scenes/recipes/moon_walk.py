"""A walk and a leap on the Moon at its real size, with the Earth at its real distance."""

import numpy as np
from bpy.types import Scene

from nebula_addon import api
from nebula_addon.assets.lighting import light_scene
from nebula_addon.assets.mannequin import add_mannequin
from nebula_addon.assets.materials import Paint, srgb
from nebula_addon.assets.planet import WORLDS, add_globe, scatter_stones
from nebula_addon.assets.ship import add_ship
from nebula_addon.core.world.floating_origin.patch import Landscape
from nebula_addon.core.world.gravity import SURFACE_GRAVITY
from nebula_addon.scene.evaluate import meshes
from nebula_addon.workflows.floating_origin import origin, patches
from nebula_addon.workflows.setup.camera import add_camera

from ._dressing import key_setting

_EARTH_DISTANCE = 384_400_000
_SEAS_AND_CLOUDS = (0x1C4796, 0x1F55AB, 0x2A68BD, 0x3E8A5A, 0xE9EEF5, 0xFFFFFF)


def build(scene: Scene) -> None:
    scene.frame_end = 240
    # Near the Moon's eastern limb, the Earth hangs low in the west.
    moon = patches.add_real_planet(scene, WORLDS["MOON"], "8 N", "80 E", SURFACE_GRAVITY["MOON"])
    moon.name = "Moon"
    ground = patches.add_patch(scene, 16, Landscape(1.3, craters=True, seed=3))
    origin.change(scene, mode="OFF")
    earth = add_globe(scene, WORLDS["EARTH"]._replace(colors=_SEAS_AND_CLOUDS))
    earth.name, earth.location.x = "Earth", _EARTH_DISTANCE
    origin.change(scene, mode="SITE")

    points = meshes.vertices(ground.data).astype(float)
    beside = points[(np.abs(points[:, 0]) > 1.2) & (np.linalg.norm(points, axis=1) < 70)]
    spots = np.random.default_rng(0).permutation(beside)[:260]
    scatter_stones(scene, ground, spots, Paint("Basalt", srgb(0x858483)))
    ship = add_ship(scene)
    ship.location = points[np.argmin(np.linalg.norm(points[:, :2] - (-13, 3), axis=1))]
    ship.rotation_euler.z, ship.scale = 0.7, (2, 2, 2)

    walker = api.walk_on_planet(add_mannequin(scene), ground)
    walker.nebula.jump.enabled = True
    leap = walker.nebula.jump.takeoffs.add()
    leap.frame, leap.velocity = 110, (0, 0, 1.8)
    camera = add_camera(scene, walker)
    camera.nebula.camera.height, camera.data.clip_end = 1.3, 2 * _EARTH_DISTANCE
    key_setting(camera, "camera", "yaw", {1: -1.9, 240: -1.2})
    light_scene(scene, sun_direction=(0.55, -0.75, 0.36))
