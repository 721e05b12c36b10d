"""The follow camera keeps its target in the picture, in awkward places."""

import bpy
import numpy as np
from bpy_extras.object_utils import world_to_camera_view
from mathutils import Vector

from nebula_addon.assets.mannequin import add_mannequin
from support.scenes import add_source, configure, key, places, play, worlds
from support.scoring import body_of, world_points
from support.worlds import set_walking


def add_camera(target):
    bpy.context.view_layer.objects.active = target
    bpy.ops.nebula.add_camera()
    return bpy.context.scene.camera


def test_it_stays_in_the_hole_of_a_torus():
    bpy.ops.mesh.primitive_torus_add(major_radius=9, minor_radius=2, rotation=(0, np.pi / 2, 0))
    torus = bpy.context.object
    configure(torus.nebula.gravity, enabled=True, shape="TORUS")
    eyes = places(worlds(add_camera(set_walking(torus, (0, 0, -7)))))
    assert np.linalg.norm(eyes, axis=1).max() < 6.8


def test_a_figure_that_turns_over_stays_whole_in_the_picture(scene):
    add_source(location=(0, 0, -20))
    hero = add_mannequin(scene)
    camera = add_camera(hero)
    hero.rotation_mode = "XYZ"
    key(hero, "rotation_euler", {1: (0, 0, 0), 40: (0, np.pi, 0)})

    def seen():
        points = world_points(body_of(hero)[0])[::40]
        return [world_to_camera_view(scene, camera, Vector(point)) for point in points]

    assert np.abs(play(seen, range(1, 49, 4))[..., :2] - 0.5).max() < 0.5
