import bpy
import numpy as np
import pytest

import nebula_addon
from nebula_addon.assets.ship import add_ship
from support.cast import add_character
from support.scenes import add_source, places, snapshot, worlds
from support.scoring import Terrain, score


def test_three_clicks_make_a_planted_walk_and_clear_undoes_the_bake(scene):
    scene.frame_end = 96
    rig, feet = add_character("mannequin")
    rig.children[0].select_set(True)
    assert bpy.ops.nebula.add_planet() == {"FINISHED"}
    planet = bpy.context.active_object
    assert planet.nebula.gravity.enabled
    terrain = Terrain(planet)
    assert abs(terrain.clearance(terrain.local(np.zeros((1, 3))))[0]) < 0.1

    assert bpy.ops.nebula.walk_on_planet() == {"FINISHED"}
    assert bpy.context.active_object == rig
    score(rig, planet, feet).assert_planted()
    before = snapshot()
    assert bpy.ops.nebula.bake() == {"FINISHED"}
    assert not rig.constraints
    assert bpy.ops.nebula.clear_bake() == {"FINISHED"}
    assert snapshot() == before


@pytest.mark.parametrize("location", [(0, 0, 15), (9, 0, 12), (0, -15, 0)])
def test_add_orbit_circles_the_nearest_source(scene, location):
    add_source("Far", (80, 0, 0))
    add_source("Near")
    ship = add_ship(scene)
    ship.location = location
    bpy.context.view_layer.update()
    ship.select_set(True)
    assert bpy.ops.nebula.add_orbit() == {"FINISHED"}
    points = places(worlds(ship, [1, 25, 49, 145]))
    assert np.allclose(np.linalg.norm(points, axis=1), 15, atol=1e-4)
    assert np.allclose(points[2:], -points[0], atol=1e-4)


def test_operators_that_cannot_run_say_why():
    with pytest.raises(RuntimeError, match="Add a planet first"):
        bpy.ops.nebula.walk_on_planet()
    with pytest.raises(RuntimeError, match="Nothing in this scene"):
        bpy.ops.nebula.bake()


def test_found_feet_can_be_listed_and_taken_off_the_list():
    rig, feet = add_character("bird")
    rig.select_set(True)
    bpy.ops.nebula.add_planet()
    bpy.ops.nebula.walk_on_planet()
    bpy.ops.nebula.foot_add()
    assert rig.nebula.walk.feet.keys() == feet
    bpy.ops.nebula.foot_remove(index=0)
    assert rig.nebula.walk.feet.keys() == feet[1:]


def test_registering_twice_adds_one_handler():
    nebula_addon.register()
    ours = [h for h in bpy.app.handlers.frame_change_pre if h.__module__.startswith("nebula")]
    assert len(ours) == 1
