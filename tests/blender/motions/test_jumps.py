import bpy
import numpy as np
import pytest
from numpy.linalg import norm

from nebula_addon import api
from support.cast import FEET
from support.scenes import (
    add_box,
    add_curve,
    add_object,
    assert_same,
    bone_worlds,
    configure,
    degrees_between,
    key,
    places,
    turn_degrees,
    ups,
    worlds,
)
from support.scoring import Terrain, score
from support.worlds import add_shaped, add_world, seen_from, set_walking

pytestmark = pytest.mark.slow


def jump(obj, frame, velocity=(0, 0, 4)):
    obj.nebula.jump.enabled = True
    configure(obj.nebula.jump.takeoffs.add(), frame=frame, velocity=velocity)
    return obj


def add_floor():
    floor = add_shaped("PLANE", falloff="CONSTANT")
    floor.scale = (10, 10, 10)
    return floor


def test_a_throw_on_the_moon_is_six_times_as_high_and_as_long(scene):
    floor, scene.frame_end = add_floor(), 140
    crate = jump(add_box("Crate", (0, 0, 0.5), (1, 1, 1)), 5, (1, 2, 4))
    for gravity in (9.81, 1.62):
        floor.nebula.gravity.surface_gravity = gravity
        path = places(worlds(crate))
        assert path[:, 2].max() - 0.5 == pytest.approx(16 / (2 * gravity), rel=0.002)
        assert path[:, 2].min() == pytest.approx(0.5, abs=1e-5)
        assert path[-1] == pytest.approx([-8 / gravity, -16 / gravity, 0.5], abs=2 / 24)


def test_a_prop_keeps_the_speed_of_its_keys_and_an_empty_can_be_dropped():
    add_floor()
    ball, marker = jump(add_object("Ball"), 13, (0, 0, 0)), jump(add_object("Marker"), 1, (0, 0, 0))
    key(ball, "location", {1: (0, 0, 4.9), 13: (1, 0, 4.9)})
    assert places(worlds(ball, [48]))[0] == pytest.approx([3, 0, 0], abs=0.01)
    assert norm(places(worlds(marker))) < 1e-4


def test_a_prop_comes_back_down_on_a_planet_that_orbits_and_spins_and_rides_with_it():
    planet = add_world(location=(40, 0, 0))
    configure(planet.nebula.orbit, enabled=True, duration=4, day_length=20)
    crate = add_box("Crate", (0, 0, 10.5), (1, 1, 1))
    crate.parent = planet
    jump(jump(crate, 50, (0, 3, 3)), 10)
    live = seen_from(planet, crate, [90, 35, 20, 80])
    assert places(live[1]) == pytest.approx([0, 0, 10.5], abs=0.02)
    assert_same(live[0], live[3])
    across = np.linspace(-0.5, 0.5, 40)
    belly = np.array([(x, y, -0.5, 1) for x in across for y in across]) @ live[0, :3].T
    assert Terrain(planet).clearance(belly)[0].min() == pytest.approx(0, abs=0.002)
    api.bake(frame_end=90)
    assert_same(seen_from(planet, crate, [90, 35, 20, 80]), live)


def test_a_walker_jumps_lands_and_walks_on_with_its_feet_planted(scene):
    planet, scene.frame_end = add_world(), 120
    hero = jump(set_walking(planet, (0, 0, 10)), 30)
    frames = [48, 35, 26]
    live = bone_worlds(hero, frames)
    api.bake(frame_end=48)
    assert_same(bone_worlds(hero, frames), live)
    assert not api.bake().warnings
    bones = bone_worlds(hero)
    assert norm(np.diff(places(bones), axis=0), axis=-1).max() < 0.3
    assert turn_degrees(bones[1:], bones[:-1]).max() < 35
    assert norm(places(worlds(hero)), axis=1).max() - 10 == pytest.approx(1, abs=0.2)
    score(hero, planet, FEET, frames=range(54, 121)).assert_planted()


def test_a_walker_hops_to_another_planet_turns_over_and_lands_on_its_feet(scene):
    here, there = add_world("Here", 6), add_world("There", 4, (0, -5, 18))
    configure(there.nebula.orbit, enabled=True, rotation_count=0, day_length=30)
    hero, scene.frame_end = jump(set_walking(here, (0, 0, 6)), 20, (0, 0, 10)), 150
    hero.nebula.align.speed = 5
    assert [api.local_frame(hero, frame).source for frame in (10, 150)] == [here, there]
    assert not api.bake().warnings
    seen = seen_from(there, hero)
    assert turn_degrees(seen[1:], seen[:-1]).max() < 14
    assert degrees_between(ups(seen)[-60:], places(seen)[-60:]).max() < 1
    score(hero, there, FEET, frames=range(85, 151)).assert_planted()


@pytest.mark.parametrize("route", ["TARGET", "CURVE", "KEYS"])
def test_a_route_goes_on_after_a_jump(route):
    hero, corners = set_walking(add_floor(), (0, 0, 0)), [(0, 0, 0), (0, -6, 0), (4, -6, 0)]
    key(hero, "location", dict(zip((1, 110, 180), corners, strict=True)))
    target, curve = add_object("Goal", corners[-1]), add_curve(corners, "POLY")
    configure(hero.nebula.walk, route=route, target=target, curve=curve)
    path = places(worlds(jump(hero, 20, (1, 0, 4)), [30, 110, 260]))
    assert path[0, 2] > 0.7
    assert route == "TARGET" or norm(path[1] - corners[1]) < 1
    assert path[-1] == pytest.approx(corners[-1], abs=0.05)


def test_an_escape_is_reported_and_a_jump_in_the_air_is_refused():
    add_world()
    rock = bpy.context.view_layer.objects.active = jump(
        add_object("Rock", (0, 0, 10)), 3, (0, 0, 20)
    )
    (warning,) = api.bake().warnings
    assert warning == '"Rock": it meets no ground within 30 seconds of its jump at frame 3'
    bpy.context.scene.frame_set(20)
    bpy.ops.nebula.takeoff_add()
    with pytest.raises(api.NebulaError, match=r'"Rock": jump.takeoffs\[1\].frame .* in the air'):
        api.bake()
    bpy.ops.nebula.takeoff_remove(index=0)
    assert not api.bake().warnings
    assert places(worlds(rock, [30]))[0, 2] > 10.7


def test_a_jump_with_nothing_to_pull_it_is_refused():
    jump(add_object("Rock"), 3)
    with pytest.raises(api.NebulaError, match=r'"Rock": jump\.enabled .* nothing pulls'):
        api.bake()
