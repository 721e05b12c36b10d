"""On the real-size Moon a lander settles, an astronaut lopes off, and a rover drives past."""

import bpy
import numpy as np
from bpy.types import Object, Scene
from mathutils import Vector

from nebula_addon import api
from nebula_addon.assets.lighting import add_sun
from nebula_addon.assets.mannequin import add_mannequin
from nebula_addon.assets.materials import Paint, node_tree_of, srgb
from nebula_addon.assets.planet import WORLDS, add_globe, scatter_stones
from nebula_addon.assets.rover import add_rover
from nebula_addon.core.world.floating_origin.patch import Landscape
from nebula_addon.core.world.gravity import SURFACE_GRAVITY
from nebula_addon.scene.evaluate import meshes
from nebula_addon.workflows.floating_origin import origin, patches

from ._dressing import add_fixed_camera, key_setting
from ._lander import DECK, add_lander

_CUTOFF, _RAMP_DOWN, _ROVER_X = 72, 0.365, 7.5
_EARTH_DISTANCE = 384_400_000
_SEAS_AND_CLOUDS = (0x1C4796, 0x1F55AB, 0x2A68BD, 0x3E8A5A, 0xE9EEF5, 0xFFFFFF)


def build(scene: Scene) -> None:
    scene.frame_end = 372
    # Near the Moon's eastern limb, the Earth hangs low in the west.
    moon = patches.add_real_planet(scene, WORLDS["MOON"], "8 N", "80 E", SURFACE_GRAVITY["MOON"])
    moon.name = "Moon"
    ground = patches.add_patch(scene, 16, Landscape(1.3, craters=True, seed=3))
    origin.change(scene, mode="OFF")
    earth = add_globe(scene, WORLDS["EARTH"]._replace(colors=_SEAS_AND_CLOUDS))
    earth.name, earth.location.x = "Earth", _EARTH_DISTANCE
    origin.change(scene, mode="SITE")

    points = meshes.vertices(ground.data).astype(float)
    is_clear = (np.abs(points[:, 0] - 0.5) > 3.5) & (np.abs(points[:, 0] - _ROVER_X) > 1.8)
    beside = points[is_clear & (np.linalg.norm(points, axis=1) < 70)]
    spots = np.random.default_rng(0).permutation(beside)[:260]
    scatter_stones(scene, ground, spots, Paint("Basalt", srgb(0x858483)))

    def over(x: float, y: float, height: float = 0.0) -> np.ndarray:
        nearest = points[np.argmin(np.linalg.norm(points[:, :2] - (x, y), axis=1))]
        return np.array([x, y, nearest[2] + height])

    lander, ramp = _land(scene, over(0.5, 2.5))
    _walk_out(scene, ground, lander, ramp)
    rover = add_rover(scene)
    rover.location = over(_ROVER_X, 39)
    api.drive_on_planet(rover, ground).nebula.drive.speed = 3.2

    camera = add_fixed_camera(scene, tuple(over(15, -7, 1.7)), tuple(over(0, -1.8, 2.6)))
    camera.data.lens, camera.data.clip_end = 32, 2 * _EARTH_DISTANCE
    # With no air, the sky is black by day, and little light gets into the shadows.
    add_sun(scene, "Sun", Vector((0.55, -0.75, 0.36)), (1, 0.98, 0.95), strength=4.5)
    scene.world = bpy.data.worlds.new("Vacuum")
    scene.world.color = (0, 0, 0)
    node_tree_of(scene.world).nodes["Background"].inputs["Strength"].default_value = 0
    scene.view_settings.view_transform = "Standard"


def _land(scene: Scene, site: np.ndarray) -> tuple[Object, Object]:
    """It comes down by its keys, cuts its engine just over the ground, and settles."""
    lander, ramp = add_lander(scene)
    lander.rotation_euler.z = 0.3
    for frame, offset in {1: (-0.5, 1, 3.6), _CUTOFF: (0, 0, 0.45)}.items():
        lander.location = site + offset
        lander.keyframe_insert("location", frame=frame)
    lander.nebula.jump.enabled = True
    fall = lander.nebula.jump.takeoffs.add()
    fall.frame, fall.velocity = _CUTOFF, (0, 0, 0)
    for frame, angle in {_CUTOFF + 14: -1.45, _CUTOFF + 50: _RAMP_DOWN}.items():
        ramp.rotation_euler.x = angle
        ramp.keyframe_insert("rotation_euler", index=0, frame=frame)
    return lander, ramp


def _walk_out(scene: Scene, ground: Object, lander: Object, ramp: Object) -> None:
    """With no run clip, the astronaut lopes once it is too fast to walk."""
    scene.frame_set(1)
    astronaut = add_mannequin(scene)
    astronaut.location = lander.matrix_world @ Vector((0, -0.3, DECK))
    astronaut.rotation_euler.z = lander.rotation_euler.z
    walk = api.walk_on_planet(astronaut, ground).nebula.walk
    walk.run_action, walk.ground = None, bpy.data.collections.new("Lander")
    for prop in (lander, ramp):
        walk.ground.objects.link(prop)
    walk.route = "STEER"
    key_setting(astronaut, "walk", "speed", {118: 0, 140: 0.7, 225: 0.7, 260: 2})
    key_setting(astronaut, "walk", "turn_rate", {225: 0, 250: -0.25, 275: 0})
