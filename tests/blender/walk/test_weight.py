"""A gait that suits its gravity, and a body that leans."""

import bpy
import numpy as np
import pytest
from numpy.linalg import norm

from nebula_addon import api
from support.cast import FEET, add_character, on_rough_planet
from support.scenes import (
    add_ball,
    assert_same,
    bone_worlds,
    configure,
    degrees_between,
    key,
    places,
    unit,
    ups,
    worlds,
)
from support.scoring import Terrain, foot_tracks, score
from support.worlds import add_shaped, set_walking

EARTH, MARS, MOON = 9.81, 3.71, 1.62


def on_floor(gravity=EARTH, **settings):
    floor = add_shaped("PLANE", falloff="CONSTANT", surface_gravity=gravity)
    floor.scale = (20, 20, 20)
    hero = set_walking(floor, (0, 0, 0))
    configure(hero.nebula.walk, **settings)
    return hero, floor


def joint(rig, name, frames=None):
    return places(bone_worlds(rig, frames))[:, rig.pose.bones.find(name)]


def trunk(rig, frames):
    return unit(joint(rig, "neck", frames) - joint(rig, "hips", frames))


def pitch_of(rig, frames):
    """In degrees, for a walker that goes along -Y."""
    return np.degrees(np.arcsin(-trunk(rig, frames)[:, 1]))


def in_the_air(rig, planet):
    terrain = Terrain(planet)
    soles = np.hstack(foot_tracks(rig, FEET, terrain.local))
    return terrain.clearance(soles)[0].min(axis=1) > 0.004


@pytest.mark.parametrize(("gravity", "ratio"), [(MOON, 0.406), (MARS, 0.615)])
def test_its_own_pace_is_the_same_walk_in_slow_motion(gravity, ratio):
    hero, floor = on_floor()
    frames = np.arange(1.0, 60, 7)
    pace, here = api.inspect_walk(hero).pace, bone_worlds(hero, 1 + (frames - 1) * ratio)
    floor.nebula.gravity.surface_gravity = gravity
    assert api.inspect_walk(hero).pace / pace == pytest.approx(ratio, abs=1e-3)
    assert norm(places(bone_worlds(hero, frames)) - places(here), axis=-1).max() < 0.02


def test_on_earth_or_with_no_effect_a_steady_level_walk_plays_as_it_was_made():
    hero, floor = on_floor()
    walk, frames = hero.nebula.walk, range(1, 40, 3)
    assert (walk.gravity_effect, walk.weight) == (1, 1)
    for walk.speed in (0, 1.8):
        configure(walk, gravity_effect=1, weight=1)
        floor.nebula.gravity.surface_gravity = EARTH
        suited = bone_worlds(hero, frames)
        configure(walk, gravity_effect=0, weight=0)
        floor.nebula.gravity.surface_gravity = MOON
        assert_same(bone_worlds(hero, frames), suited)


@pytest.mark.parametrize("run", [None, "Run"])
def test_the_gait_changes_at_the_same_froude_number_in_any_gravity(scene, run):
    hero, floor = on_floor()
    hero.nebula.walk.run_action, scene.frame_end = run and bpy.data.actions[run], 60
    for gravity in (EARTH, MOON):
        floor.nebula.gravity.surface_gravity = gravity
        for froude in (0.3, 1.2):
            hero.nebula.walk.speed = (froude * gravity * 0.92) ** 0.5
            assert (in_the_air(hero, floor).mean() > 0.1) == (froude > 0.5)


def test_a_lope_keeps_the_same_foot_in_front(scene):
    hero, floor = on_floor(MOON, speed=2, run_action=None)
    scene.frame_end = 100
    left, right = (joint(hero, foot)[in_the_air(hero, floor), 1] for foot in FEET)
    assert abs(np.sign(left - right).mean()) > 0.7


@pytest.mark.parametrize(("speed", "run"), [(0, None), (2, None), (2, "Run")])
def test_on_the_moon_feet_stay_planted_and_the_hips_fall_at_its_gravity(speed, run):
    hero, _ = add_character("mannequin")
    planet = on_rough_planet(hero)
    planet.nebula.gravity.surface_gravity = MOON
    configure(hero.nebula.walk, speed=speed, run_action=run and bpy.data.actions[run])
    live = bone_worlds(hero, [100, 7])
    assert not api.bake().warnings
    assert_same(bone_worlds(hero, [100, 7]), live)
    score(hero, planet, FEET).assert_planted()
    hips, flies = joint(hero, "hips"), in_the_air(hero, planet)
    falls = -np.sum(np.diff(hips, 2, axis=0) * unit(hips - planet.location)[1:-1], axis=1) * 24**2
    assert flies.any() == bool(speed)
    assert falls[flies[1:-1]] == pytest.approx(MOON, rel=0.1)


def test_in_high_gravity_it_stoops_with_bent_knees_and_takes_short_low_steps(scene):
    hero, floor = on_floor(speed=1.25)
    scene.frame_end, found = 52, []
    for floor.nebula.gravity.surface_gravity in (EARTH, 2.5 * EARTH):
        ankle, hips = joint(hero, "foot.L"), joint(hero, "hips")
        sweep = np.ptp((ankle - hips)[:, 1])
        lift = foot_tracks(hero, FEET)[0][..., 2].min(axis=1).mean()
        found.append([hips[:, 2].mean(), sweep, lift, -pitch_of(hero, None).mean()])
    assert (np.subtract(*found) > [0.04, 0.1, 0.001, 6]).all()
    score(hero, floor, FEET).assert_planted()


def test_keyed_gravity_changes_the_pace_wherever_the_range_ends():
    hero, floor = on_floor()
    key(floor, "nebula.gravity.surface_gravity", {30: EARTH, 50: MOON})
    speeds = np.diff(places(worlds(hero, [10, 11, 70, 71]))[:, 1])[::2]
    assert speeds[1] / speeds[0] == pytest.approx(0.406, abs=1e-3)
    api.bake(frame_end=25)
    short = bone_worlds(hero, [25])
    api.bake(frame_end=90)
    assert_same(bone_worlds(hero, [25]), short)


def test_a_world_with_no_gravity_is_named():
    on_floor(0)
    (warning,) = api.bake(frame_end=5).warnings
    assert "no gait suits a gravity of 0" in warning


@pytest.mark.parametrize(("gravity", "speed", "turn"), [(EARTH, 3, 1), (MOON, 0.5, -1)])
def test_it_leans_into_a_turn_by_its_acceleration(scene, gravity, speed, turn):
    scene.frame_end = 90
    hero, floor = on_floor(gravity, route="STEER", speed=speed, turn_rate=turn)
    hero.nebula.walk.run_action, frames = bpy.data.actions["Run"], range(30, 90, 2)
    left = worlds(hero, frames)[:, :3, 0]
    for hero.nebula.walk.weight in (0, 0.5, 1):
        lean = np.degrees(np.arcsin(np.sum(trunk(hero, frames) * left, axis=1))).mean()
        assert lean == pytest.approx(17 * turn * hero.nebula.walk.weight, abs=1)
    assert degrees_between(ups(worlds(hero, frames)), (0, 0, 1)).max() < 0.01
    score(hero, floor, FEET).assert_planted()


def test_it_leans_into_a_start_and_a_stop_but_only_so_far(scene):
    hero, floor = on_floor(weight=0)
    scene.frame_end = 110
    key(hero, "nebula.walk.speed", {10: 0, 46: 1.5, 60: 1.5, 96: 0})
    upright, hero.nebula.walk.weight = pitch_of(hero, [28, 78, 110]), 1
    assert pitch_of(hero, [28, 78, 110]) - upright == pytest.approx([5.8, -5.8, 0], abs=0.3)
    score(hero, floor, FEET).assert_planted()
    configure(hero.nebula.walk, gravity_effect=0)
    floor.nebula.gravity.surface_gravity = 0.2
    assert 20 < pitch_of(hero, [28])[0] - upright[0] < 29
    score(hero, floor, FEET).assert_planted()


def test_it_leans_into_a_climb():
    hero, floor = on_floor()
    level = pitch_of(hero, range(20, 46)).mean()
    for vertex in floor.data.vertices:
        vertex.co.z = -vertex.co.y * np.tan(np.radians(20))
    floor.data.update()
    assert pitch_of(hero, range(20, 46)).mean() - level == pytest.approx(10, abs=1)


def test_a_character_made_in_centimetres_does_not_fall_over_in_a_gentle_turn():
    hero, _ = add_character("mannequin")
    hero.scale *= 100
    api.walk_on_planet(hero, add_ball(1e5, (0, 0, -1e5)))
    configure(hero.nebula.walk, route="STEER", turn_rate=0.3)
    assert degrees_between(trunk(hero, range(20, 46, 2)), (0, 0, 1)).max() < 10
