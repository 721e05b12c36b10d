"""Locomotion channels."""

import bpy
import numpy as np
import pytest

import nebula_addon
from nebula_addon import api
from support.scenes import (
    add_aligned,
    add_ball,
    add_box,
    add_object,
    add_source,
    configure,
    evaluated,
    key,
    keys_of,
    places,
    play,
    reopen,
    worlds,
)
from support.worlds import add_shaped, add_world, as_source, set_walking

NAMES = ("ground_speed", "vertical_speed", "direction", "slope", "grounded")


def baked_channels(obj):
    obj.nebula.channels = True
    api.bake()
    return dict(zip(NAMES, play(lambda: [evaluated(obj)[name] for name in NAMES]).T, strict=True))


def drive(obj, path, index, source, name):
    variable = (driver := obj.driver_add(path, index).driver).variables.new()
    driver.type = "SUM"
    variable.targets[0].id, variable.targets[0].data_path = source, f'["{name}"]'


def test_a_level_walk_on_the_side_of_a_spinning_planet():
    planet = as_source(add_ball(subdivisions=6))
    key(planet, "rotation_euler", {1: (0, 0, 0), 48: (1, 0, 3)})
    hero = set_walking(planet, (10, 0, 0))
    hero.nebula.walk.speed = 1.2
    found = baked_channels(hero)
    assert found["ground_speed"] == pytest.approx(1.2, abs=0.01)
    assert found["vertical_speed"] == pytest.approx(0, abs=0.01)
    assert found["direction"] == pytest.approx(0, abs=0.01)
    assert found["slope"] == pytest.approx(0, abs=0.01)
    assert found["grounded"].all()


def test_standing_on_a_spinning_orbiting_planet_has_no_speed():
    planet = add_world()
    configure(planet.nebula.orbit, enabled=True, center=add_object("Sun", (100, 0, 0)))
    key(planet, "rotation_euler", {1: (0, 0, 0), 48: (3, 1, 2)})
    crate = add_box("Crate", (0, 0, 10.5), (1, 1, 1))
    crate.parent = planet
    found = baked_channels(crate)
    assert not found["ground_speed"].any()
    assert not found["direction"].any()
    assert found["vertical_speed"] == pytest.approx(0, abs=1e-3)
    assert found["grounded"].all()


def test_rising_to_the_left_under_a_planet():
    add_source(location=(0, 0, 1000), radius=990)
    ship = add_aligned(location=(0, 0, 0))
    left = -np.array(api.local_frame(ship).right)
    key(ship, "location", {1: (0, 0, 0), 49: 4 * left + (0, 0, -2)})
    found = baked_channels(ship)
    assert found["ground_speed"] == pytest.approx(2, abs=0.01)
    assert found["vertical_speed"] == pytest.approx(1, abs=0.01)
    assert found["direction"] == pytest.approx(np.pi / 2, abs=0.01)
    assert not found["grounded"].any()


@pytest.mark.parametrize("degrees", [15, -15])
def test_uphill_is_positive(degrees):
    floor = add_shaped("PLANE")
    floor.data.transform(floor.matrix_world.Rotation(np.radians(-degrees), 4, "X"))
    found = baked_channels(set_walking(floor, (0, 0, 0)))
    assert np.degrees(found["slope"]) == pytest.approx(degrees, abs=0.5)
    climb = np.degrees(np.arctan2(found["vertical_speed"], found["ground_speed"]))
    assert climb == pytest.approx(degrees, abs=0.5)


def test_a_jumper_is_not_grounded_in_the_air():
    hero = set_walking(add_world(), (0, 0, 10))
    hero.nebula.jump.enabled = True
    hero.nebula.jump.takeoffs.add().frame = 10
    found = baked_channels(hero)
    in_air = np.flatnonzero(found["grounded"] == 0)
    assert in_air[0] == 10
    assert found["vertical_speed"][in_air[1]] > 1
    assert found["vertical_speed"][in_air[-2]] < -1


def test_they_drive_other_things_without_the_add_on(tmp_path):
    hero, dial = set_walking(add_world(), (0, 0, 10)), add_object("Dial")
    hero.nebula.walk.speed = 1.25
    baked_channels(hero)
    drive(dial, "location", 0, hero, "ground_speed")
    api.clear()
    api.bake()
    nebula_addon.unregister()
    reopen(tmp_path / "walk.blend")
    assert places(worlds(bpy.data.objects["Dial"]))[:, 0] == pytest.approx(1.25, abs=0.02)


def test_a_second_bake_is_the_same_and_clear_removes_them():
    add_source()
    ship = add_aligned()
    key(ship, "location", {1: (0, 0, 12), 48: (5, 0, 12)})
    baked_channels(ship)
    first = keys_of(ship)
    api.bake()
    assert keys_of(ship) == first
    api.clear()
    assert not set(NAMES) & set(ship.keys())


def test_a_property_of_the_same_name_is_never_lost():
    ship = add_aligned()
    ship["slope"], ship["direction"] = 7.0, "north"
    with pytest.raises(api.NebulaError, match=r'"Ship".*"direction"; rename'):
        baked_channels(ship)
    del ship["direction"]
    baked_channels(ship)
    api.clear()
    assert ship["slope"] == 7.0


def test_a_walker_that_the_origin_follows_round_the_earth_has_its_speed(scene):
    scene.frame_end = 12
    bpy.ops.nebula.add_real_planet(body="EARTH", latitude="34", longitude="-70")
    hero = set_walking(bpy.data.objects["Ground"], (0, 0, 0))
    configure(scene.nebula.origin, target=hero, mode="FOLLOW", planet=None)
    key(hero, "nebula.walk.speed", {1: 1.2, 2: 1.2})
    assert baked_channels(hero)["ground_speed"] == pytest.approx(1.2, abs=0.01)
    key(hero, "nebula.walk.speed", {1: 0, 2: 0})
    assert not baked_channels(hero)["ground_speed"].any()
