"""The follow camera keeps its target in the picture, even in awkward places."""

import bpy
import numpy as np
import pytest
from bpy_extras.object_utils import world_to_camera_view
from mathutils import Vector

from nebula_addon.assets.mannequin import add_mannequin
from support.cast import add_character, on_rough_planet
from support.scenes import add_ball, add_box, add_source, configure, key, places, play, worlds
from support.scoring import body_of, world_points
from support.worlds import add_camera_on, set_walking


def test_it_stays_in_the_hole_of_a_torus():
    bpy.ops.mesh.primitive_torus_add(major_radius=9, minor_radius=2, rotation=(0, np.pi / 2, 0))
    torus = bpy.context.object
    configure(torus.nebula.gravity, enabled=True, shape="TORUS")
    eyes = places(worlds(add_camera_on(set_walking(torus, (0, 0, -7)))))
    assert np.linalg.norm(eyes, axis=1).max() < 6.8


def test_a_figure_that_turns_over_stays_whole_in_the_picture(scene):
    add_source(location=(0, 0, -20))
    hero = add_mannequin(scene)
    camera = add_camera_on(hero)
    hero.rotation_mode = "XYZ"
    key(hero, "rotation_euler", {1: (0, 0, 0), 40: (0, np.pi, 0)})

    def seen():
        points = world_points(body_of(hero)[0])[::40]
        return [world_to_camera_view(scene, camera, Vector(point)) for point in points]

    assert np.abs(play(seen, range(1, 49, 4))[..., :2] - 0.5).max() < 0.5


@pytest.mark.parametrize("name", ["mannequin", "Fox.glb", "Kenney.glb"])
def test_the_operator_frames_the_whole_character(scene, name):
    hero, _ = add_character(name)
    on_rough_planet(hero, seconds=3)
    camera = add_camera_on(body_of(hero)[0])
    assert camera.nebula.camera.target == hero

    def extent():
        points = np.vstack([world_points(piece) for piece in body_of(hero)])[::7]
        seen = np.array([world_to_camera_view(scene, camera, Vector(p)) for p in points])
        return seen.min(axis=0), seen.max(axis=0)

    low, high = np.swapaxes(play(extent, range(1, 72, 10)), 0, 1)
    assert low[:, :2].min() > 0.05
    assert high[:, :2].max() < 0.95
    assert (high - low)[:, 1].min() > 0.25


@pytest.mark.parametrize("shape", ["CYLINDER", "SPHERE"])
def test_it_stays_inside_a_world_that_is_not_much_wider_than_its_distance(shape):
    if shape == "CYLINDER":
        bpy.ops.mesh.primitive_cylinder_add(vertices=64, radius=7, depth=5, end_fill_type="NOTHING")
        world = bpy.context.object
        world.rotation_euler.y = np.pi / 2
    else:
        world = add_ball(7)
    configure(world.nebula.gravity, enabled=True, shape=shape, invert=True)
    hero = set_walking(world, (0, 0, -6.9))
    eyes = places(worlds(add_camera_on(hero)))
    assert np.linalg.norm(eyes, axis=1).max() < 6.8
    assert np.linalg.norm(eyes - places(worlds(hero)), axis=1).max() < 8


@pytest.mark.parametrize("way", [(0, 0, -1), (0, 0, 1), (0, 1, 0), (0, -1, 0), (1, 0, 0)])
def test_a_fast_target_stays_whole_in_the_picture(scene, way):
    crate = add_box("Crate", (0, 0, 0), (2, 2, 2))
    camera = add_camera_on(crate)
    key(crate, "location", {5: (0, 0, 0), 25: 500 * np.array(way)})
    seen = play(
        lambda: [world_to_camera_view(scene, camera, Vector(p)) for p in world_points(crate)]
    )
    assert np.abs(seen[..., :2] - 0.5).max() < 0.5
