"""Thinned bakes, against the full bake as Blender plays both."""

import bpy
import numpy as np
import pytest

from nebula_addon import api
from nebula_addon.scene.animation import curves
from nebula_addon.workflows.baking.review import review
from support.cast import (
    IMPORTED,
    SITUATIONS,
    add_character,
    height_of,
    on_rough_planet,
)
from support.creatures import BUILDS
from support.scenes import (
    add_aligned,
    add_box,
    add_orbiter,
    add_source,
    configure,
    fly_circle,
    key,
    keys_of,
    play,
    reopen,
    snapshot,
    turn_degrees,
    worlds,
)
from support.scoring import body_of, foot_tracks, score, world_points
from support.worlds import add_world, set_walking


def thin(**settings):
    configure(bpy.context.scene.nebula.thinning, enabled=True, **settings)
    return api.bake()


def skin(*objects, frames=None):
    return play(lambda: np.vstack([world_points(obj) for obj in objects]), frames)


def farthest(a, b):
    return np.linalg.norm(a - b, axis=-1).max()


def outdated():
    scene = bpy.context.scene
    return review(scene, scene.frame_start, scene.frame_end).outdated


@pytest.mark.parametrize(
    "name",
    [
        "mannequin",
        *(pytest.param(n, marks=pytest.mark.slow) for n in (*IMPORTED, *BUILDS, "Rigify IK")),
    ],
)
def test_no_point_strays_and_feet_stay_planted(name):
    rig, feet = add_character(name)
    tolerance = height_of(rig) / 180
    planet = on_rough_planet(rig)
    full, exact = api.bake(), skin(*body_of(rig))
    thinned = thin(tolerance=tolerance)
    assert 0.1 * tolerance < farthest(skin(*body_of(rig)), exact) <= tolerance
    assert thinned.keys < (0.35 if name == "mannequin" else 0.8) * full.keys
    score(rig, planet, feet).assert_planted()
    assert not outdated()


@pytest.mark.parametrize("situation", ["spinning planet", "S-curve", "0.6 of its pace"])
def test_feet_stay_planted_however_loose_the_tolerance(situation):
    rig, feet = add_character("mannequin")
    planet = SITUATIONS[situation](rig)
    full, exact = api.bake(), np.hstack(foot_tracks(rig, feet))
    report = thin(tolerance=0.5, angle=0.3)
    assert farthest(np.hstack(foot_tracks(rig, feet)), exact) < 0.004 * 1.8
    score(rig, planet, feet).assert_planted()
    # The report is of the keys that were written.
    assert full.quality[rig.name].slide.value < report.quality[rig.name].slide.value < 2


def test_a_walker_on_an_orbiting_planet_stays_on_its_ground(scene):
    scene.frame_end = 72
    planet = add_world(location=(30, 0, 0))
    configure(planet.nebula.orbit, enabled=True, duration=8)
    hero = set_walking(planet, (30, 0, 10))
    thin(tolerance=0.2)
    assert len(keys_of(planet)["location", 0]) == 72
    score(hero, planet, ["foot.L", "foot.R"]).assert_planted()


def test_a_rig_of_separate_objects_and_what_a_hand_holds_are_within_the_tolerance():
    kenney, _ = add_character("Kenney.glb")
    on_rough_planet(kenney, seconds=2)
    hero = set_walking(bpy.context.scene.objects["Planet"], (3, 0, -1))
    pole = add_box("Pole", (0, 3, 0), (0.1, 8, 0.1))
    pole.parent, pole.parent_type, pole.parent_bone = hero, "BONE", "hand.L"
    api.bake()
    exact = skin(pole, *body_of(kenney))
    thin()
    assert farthest(skin(pole, *body_of(kenney)), exact) <= 0.01
    assert not outdated()


@pytest.mark.parametrize("mode", ["XYZ", "QUATERNION", "AXIS_ANGLE"])
@pytest.mark.parametrize("size", [0.01, 20])
def test_an_objects_corners_and_its_turn_are_within_the_tolerances(scene, mode, size):
    scene.frame_end = 200
    add_source()
    ship = add_box("Ship", (9, 3, 5), (size,) * 3)
    ship.rotation_mode, ship.parent = mode, add_box("Hangar", (0, 0, 0), (3, 3, 3))
    configure(ship.nebula.align, enabled=True, heading="PATH")
    configure(ship.nebula.orbit, enabled=True, duration=8, axis=(0.2, 1, 0.1))
    full, exact, corners = api.bake(), worlds(ship), skin(ship)
    assert thin(tolerance=0.02, angle=np.radians(0.5)).keys < 0.25 * full.keys
    assert farthest(skin(ship), corners) <= 0.02
    assert turn_degrees(worlds(ship), exact).max() <= 0.5
    assert not outdated()


def test_actors_that_hang_from_each_other_share_the_tolerance(scene):
    scene.frame_end = 150
    add_source()
    ship, turret = add_orbiter("Ship", (14, 0, 0)), add_box("Turret", (0, 0, 9), (2, 2, 2))
    ship.nebula.orbit.orient_to_path, turret.parent = True, ship
    turret.nebula.align.enabled = True
    api.bake()
    exact = skin(turret)
    thin(tolerance=0.05, angle=0.1)
    assert farthest(skin(turret), exact) <= 0.05
    assert len(keys_of(ship)["location", 0]) < 30


def test_curves_are_smooth_and_keep_their_shape_when_blender_recalculates_handles(scene):
    scene.frame_end = 96
    moon = add_orbiter()
    thin()
    between = np.arange(1, 96, 0.25)
    before = worlds(moon, between)
    assert np.abs(np.linalg.norm(before[:, :3, 3], axis=1) - 2).max() < 0.011
    curve = curves.active_curves(moon)["location", 0]
    assert len(curve.keyframe_points) <= 7
    assert {(k.interpolation, k.handle_left_type) for k in curve.keyframe_points} == {
        ("BEZIER", "ALIGNED")
    }
    curve.update()
    moon.update_tag(refresh={"TIME"})
    assert np.abs(worlds(moon, between) - before).max() < 1e-4


def test_a_second_bake_is_the_same_and_clear_puts_everything_back(scene, tmp_path):
    hero = set_walking(add_world(), (0, 0, 10))
    before = snapshot()
    thin()
    keys = keys_of(hero)
    reopen(tmp_path / "thin.blend")
    assert api.bake().warnings == ()
    assert keys_of(bpy.data.objects["Mannequin"]) == keys
    assert api.clear().warnings == ()
    assert snapshot() == before


def test_a_moved_handle_is_noticed_and_kept(scene):
    moon = add_orbiter()
    thin()
    curves.active_curves(moon)["location", 0].keyframe_points[0].handle_right.y += 0.5
    assert "outside thinning's tolerance" in outdated()["Moon"]
    assert "Moon Edited Bake" in api.bake().warnings[0]
    assert not outdated()


def test_check_sees_a_change_that_falls_between_two_keys(scene):
    add_source(location=(0, 0, -50))
    ship = add_aligned(location=(0, 0, 0))
    key(ship, "location", {1: (0, 0, 0), 48: (10, 0, 0)})
    thin()
    assert not outdated()
    ship.nebula.align.override_mode, ship.nebula.align.override_up = "UP", (0, 1, 1)
    key(ship, "nebula.align.override_active", {1: False, 9: True, 11: False}, "CONSTANT")
    assert "Ship" in outdated()


def test_check_sees_a_tighter_tolerance_and_thinning_turned_off(scene):
    add_orbiter()
    thin(tolerance=0.1)
    scene.nebula.thinning.tolerance = 1e-4
    assert "Moon" in outdated()
    configure(scene.nebula.thinning, tolerance=0.1, enabled=False)
    assert "Moon" in outdated()


@pytest.mark.parametrize("last", [1, 2, 48])
def test_no_tolerance_and_the_shortest_ranges_give_the_full_bake(scene, last):
    hero = set_walking(add_world(), (0, 0, 10))
    fly_circle(ship := add_aligned())
    scene.frame_end = last
    api.bake()
    exact = skin(*body_of(hero)), worlds(ship)
    thin(tolerance=0, angle=0)
    assert farthest(skin(*body_of(hero)), exact[0]) < 1e-4
    assert np.abs(worlds(ship) - exact[1]).max() < 1e-4


def test_a_followed_walker_and_its_camera_on_the_real_moon(scene):
    scene.frame_end = 96
    hero, feet = add_character("mannequin")
    bpy.ops.nebula.add_real_planet(body="MOON")
    api.walk_on_planet(hero, ground := bpy.context.object)
    bpy.context.view_layer.objects.active = hero
    bpy.ops.nebula.add_camera()
    configure(scene.nebula.origin, target=hero, mode="FOLLOW")
    full, exact, view = api.bake(), skin(*body_of(hero)), worlds(scene.camera)
    assert thin().keys < 0.5 * full.keys
    assert farthest(skin(*body_of(hero)), exact) <= 0.01
    assert turn_degrees(worlds(scene.camera), view).max() <= 0.25
    score(hero, ground, feet).assert_planted()
    assert not outdated()
