import bpy
import numpy as np
import pytest

import nebula_addon
from nebula_addon import api
from nebula_addon.assets.ship import add_ship
from nebula_addon.ui.operators.setup import NEBULA_OT_walk_on_planet
from support.cast import add_character, on_rough_planet
from support.scenes import (
    add_object,
    add_orbiter,
    add_source,
    assert_same,
    configure,
    fly_circle,
    keys_of,
    places,
    snapshot,
    worlds,
)
from support.scoring import Terrain, score


def select(active, *others):
    for obj in bpy.context.scene.objects:
        obj.select_set(obj in (active, *others))
    bpy.context.view_layer.objects.active = active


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
    assert not planet.select_get()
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


def test_the_helpers_that_an_import_leaves_selected_do_not_walk():
    rig, _ = add_character("mannequin")
    helper = add_object("Camera01.Target", (3, 0, 1))
    select(rig, helper)
    bpy.ops.nebula.add_planet()
    bpy.ops.nebula.walk_on_planet()
    assert (rig.nebula.walk.enabled, helper.nebula.walk.enabled) == (True, False)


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


def test_registering_twice_adds_no_handler():
    before = list(bpy.app.handlers.frame_change_pre)
    assert any(handler.__module__.startswith("nebula") for handler in before)
    nebula_addon.register()
    assert list(bpy.app.handlers.frame_change_pre) == before


def test_a_large_ship_rights_itself_more_slowly_than_a_character():
    add_source()
    lags = {}
    for kind in ("CHARACTER", "LARGE_SHIP"):
        select(obj := add_object(kind))
        fly_circle(obj)
        bpy.ops.nebula.align_preset(kind=kind)
        lags[kind] = api.bake().quality[kind].lag.value
    assert lags["CHARACTER"] == 0
    assert lags["LARGE_SHIP"] > 1


def test_copied_settings_move_the_others_in_the_same_way_but_not_their_planet():
    planet, model, other = add_source(), add_object("Model", (0, 0, 12)), add_orbiter("Other")
    other.location = model.location
    configure(model.nebula.align, enabled=True, speed=2)
    model.nebula.jump.enabled = True
    model.nebula.jump.takeoffs.add().velocity = (1, 2, 5)
    select(model, other, planet)
    bpy.ops.nebula.copy_to_selected()
    assert not planet.nebula.jump.enabled
    assert np.ptp(places(worlds(model)), axis=0).max() > 1
    assert_same(worlds(other), worlds(model))


def test_a_copied_walk_leaves_another_rig_its_own_clip():
    model, _ = add_character("mannequin")
    bird, feet = add_character("bird")
    bird.location.x = 2
    planet = on_rough_planet(model, seconds=3)
    configure(model.nebula.walk, route="STEER", turn_rate=0.2)
    select(model.children[0], bird, planet)
    bpy.ops.nebula.copy_to_selected()
    assert bird.nebula.walk.route == "STEER"
    assert bird.nebula.walk.action != model.nebula.walk.action
    score(bird, planet, feet).assert_planted()


def test_only_the_selected_are_baked_or_cleared_on_request():
    moons = add_orbiter("A"), add_orbiter("B")
    select(moons[0])
    bpy.ops.nebula.bake(only_selected=True)
    assert [bool(keys_of(moon)) for moon in moons] == [True, False]
    bpy.ops.nebula.bake()
    bpy.ops.nebula.clear_bake(only_selected=True)
    assert [bool(keys_of(moon)) for moon in moons] == [False, True]


def test_walking_a_baked_character_again_says_that_its_bake_is_gone():
    bpy.ops.nebula.add_mannequin()
    bpy.ops.nebula.add_planet()
    for is_baked in (False, True):
        warnings = NEBULA_OT_walk_on_planet.run(NEBULA_OT_walk_on_planet, bpy.context)
        assert ("its bake was cleared" in "".join(warnings)) == is_baked
        api.bake(frame_end=2)


@pytest.mark.parametrize("name", ["leg_add", "takeoff_add", "foot_add", "add_orbit"])
def test_a_linked_object_is_refused_and_nothing_is_changed(scene, tmp_path, name):
    library = str(tmp_path / "library.blend")
    bpy.data.libraries.write(library, {own := add_object("Ship", (20, 0, 0))})
    with bpy.data.libraries.load(library, link=True) as (_, wanted):
        wanted.objects = ["Ship"]
    scene.collection.objects.link(linked := wanted.objects[0])
    add_source()
    select(linked, own)
    with pytest.raises(RuntimeError, match="linked from another file"):
        getattr(bpy.ops.nebula, name)()
    assert not own.nebula.orbit.enabled
