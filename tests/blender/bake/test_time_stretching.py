"""Under Time Stretching, the bake plays what the preview did."""

import bpy
import numpy as np
import pytest

from nebula_addon import api
from support.drawing import states
from support.scenes import add_orbiter, assert_same, bone_worlds, places, worlds
from support.sky import add_camera, assert_follows
from support.solvers import gravity_played, key_gravity_for


@pytest.fixture(params=[(100, 200), (100, 50), (100, 130)], ids=str)
def stretch(request, scene):
    scene.render.frame_map_old, scene.render.frame_map_new = request.param
    scene.frame_start, scene.frame_end = 4, 30
    return request.param[0] / request.param[1]


def test_ships(scene, ship, stretch):
    actors = ship, add_orbiter(location=(20, 0, 0), duration=8)
    previewed = [worlds(actor) for actor in actors]
    api.bake()
    assert set(states().values()) == {"Baked"}
    for actor, expected in zip(actors, previewed, strict=True):
        assert_same(worlds(actor), expected, degrees=0.1, distance=1e-3)


def test_a_walker_keeps_time_with_other_animation(scene, walker, stretch):
    scene.frame_end = 30
    previewed = bone_worlds(walker)
    api.bake()
    assert_same(bone_worlds(walker), previewed, degrees=0.3, distance=2e-3)
    up = api.local_frame(walker, 26).up
    scene.render.frame_map_new = 100
    assert_same(bone_worlds(walker, [26 * stretch]), previewed[26 - 4][None], 0.3, 2e-3)
    assert api.local_frame(walker, 26 * stretch).up[:] == pytest.approx(up[:], abs=1e-5)


def test_the_sky_and_scene_gravity(scene, ship, stretch):
    camera = add_camera(location=(0, 0, 0))
    camera.parent = ship
    bpy.ops.nebula.add_sky()
    key_gravity_for(ship)
    api.bake()
    assert_follows(camera)
    down = gravity_played() / np.linalg.norm(gravity_played(), axis=1, keepdims=True)
    assert down == pytest.approx(-places(worlds(ship)) / 12, abs=5e-3)
