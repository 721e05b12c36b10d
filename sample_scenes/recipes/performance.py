"""The mannequin idles, walks to a mark, turns, picks up a crystal, waves as it runs, and jumps."""

import math

import bpy
import numpy as np
from bpy.types import Object, Scene
from mathutils import Vector

from nebula_addon import api
from nebula_addon.assets.lighting import light_scene
from nebula_addon.assets.mannequin import add_mannequin
from nebula_addon.assets.materials import Paint, srgb
from nebula_addon.assets.mesh_builder import MeshBuilder, lathe, stand
from nebula_addon.assets.planet import STONE, add_planet, scatter_scenery
from nebula_addon.core.math.arrays import Flags, Vectors
from nebula_addon.scene.animation import curves
from nebula_addon.workflows.setup.camera import add_camera

from ._dressing import key_setting

_RADIUS = 10.0
# Degrees round the planet: ahead of the start, and then to the left.
_MARKS = {
    1: (0, 0),
    32: (0, 0),
    94: (17, 0),
    194: (17, 0),
    218: (17, 8),
    324: (17, 88),
    350: (17, 96),
}
_PICK_UP, _GRIP, _WAVE, _TAKE_OFF = 126, 150, 218, 280


def build(scene: Scene) -> None:
    scene.frame_end = 372
    planet, mannequin = add_planet(scene, radius=_RADIUS), add_mannequin(scene)
    mannequin.location = _ground_at(planet, 0, 0)
    api.walk_on_planet(mannequin, planet)
    _block(mannequin, planet)
    api.add_act(mannequin, bpy.data.actions["Pick Up"], _PICK_UP)
    api.add_act(mannequin, bpy.data.actions["Wave"], _WAVE, body="UPPER")
    mannequin.nebula.jump.enabled, takeoff = True, mannequin.nebula.jump.takeoffs.add()
    takeoff.frame, takeoff.velocity = _TAKE_OFF, (0, 0, 2.9)
    _add_boulder(scene, mannequin, planet)
    _add_crystal(scene, mannequin, planet)
    scatter_scenery(scene, planet, keep_clear=_is_in_the_way)
    light_scene(scene, sun_direction=(0.6, -0.7, 0.35))
    _add_camera(scene, mannequin)
    scene.frame_set(1)


def _ground_at(planet: Object, ahead: float, left: float) -> Vector:
    ahead, left = math.radians(ahead), math.radians(left)
    up = math.cos(left) * Vector((0, -math.sin(ahead), math.cos(ahead)))
    up.x = math.sin(left)
    return planet.ray_cast(2 * _RADIUS * up, -up)[1]


def _block(mannequin: Object, planet: Object) -> None:
    for frame, degrees in _MARKS.items():
        mannequin.location = _ground_at(planet, *degrees)
        mannequin.keyframe_insert("location", frame=frame)
    for curve in curves.active_curves(mannequin).values():
        for point in curve.keyframe_points:
            point.interpolation = "LINEAR"
    for frame, degrees in ((96, 0), (120, 90)):
        mannequin.rotation_euler.z = math.radians(degrees)
        mannequin.keyframe_insert("rotation_euler", frame=frame)
    mannequin.nebula.walk.route = "KEYS"


def _add_boulder(scene: Scene, mannequin: Object, planet: Object) -> None:
    """Something to jump over."""
    scene.frame_set(_TAKE_OFF + 11)
    above = mannequin.evaluated_get(bpy.context.evaluated_depsgraph_get()).matrix_world.translation
    rings = lathe([(-0.1, 0.4), (0.14, 0.42), (0.34, 0.3), (0.44, 0.1)], sides=7)
    rings += np.random.default_rng(1).uniform(-0.035, 0.035, rings.shape)
    builder = MeshBuilder()
    builder.add(stand(rings, planet.ray_cast(above, -above)[1], up=above), STONE)
    builder.build(scene, "Boulder", smooth=False)


def _add_crystal(scene: Scene, mannequin: Object, planet: Object) -> None:
    """It stands where the hand comes down, and is the hand's from then on."""
    builder = MeshBuilder()
    shard = lathe([(-0.02, 0.004), (0.06, 0.065), (0.14, 0.05), (0.21, 0.004)], sides=5)
    builder.add(shard, Paint("Find", srgb(0xFFC61A), gloss=0.5, glow=0.5))
    crystal = builder.build(scene, "Crystal", smooth=False)
    scene.frame_set(_GRIP)
    posed = mannequin.evaluated_get(bpy.context.evaluated_depsgraph_get())
    hand = posed.pose.bones["hand.R"]
    fingers = posed.matrix_world @ hand.tail
    crystal.location = planet.ray_cast(2 * fingers, -fingers)[1]
    crystal.rotation_euler = fingers.to_track_quat("Z", "Y").to_euler()
    held = crystal.constraints.new("CHILD_OF")
    held.target, held.subtarget = mannequin, hand.name
    held.inverse_matrix = (posed.matrix_world @ hand.matrix).inverted()
    for frame in (_GRIP - 1, _GRIP):
        held.influence = frame == _GRIP
        held.keyframe_insert("influence", frame=frame)


def _is_in_the_way(points: Vectors) -> Flags:
    """Of the route, or of the camera, which keeps to the -Y side of it."""
    x, y, z = points.T
    ahead = y * -math.cos(math.radians(17)) - z * math.sin(math.radians(17))
    at_start = np.linalg.norm(points - (0, -1, _RADIUS), axis=1) < 3
    return at_start | ((ahead > -1.6) & (ahead < 6) & (x > -5))


def _add_camera(scene: Scene, mannequin: Object) -> None:
    camera = add_camera(scene, mannequin)
    own = camera.nebula.camera
    camera.data.lens, own.view, own.orbit_speed, own.half_life = 35, "ORBIT", 0, 0.08
    for setting, values in {
        "yaw": {1: 3.75, 150: 3.7, 245: 4.05, 292: 3.4, 372: 4.0},
        "distance": {1: 5.6, 150: 4.1, 185: 4.1, 292: 6.2, 372: 4.8},
        "height": {1: 1.8, 150: 1.3, 245: 1.6, 292: 1.1, 372: 1.4},
        "aim_height": {1: 0.9, 150: 0.85, 245: 1.05, 292: 0.6, 325: 0.92},
    }.items():
        key_setting(camera, "camera", setting, values)
