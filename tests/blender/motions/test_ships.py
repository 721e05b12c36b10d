"""Ships bank, keep their tilt, and settle onto their feet."""

import bpy
import numpy as np
import pytest
from mathutils import Euler, Matrix
from numpy.linalg import norm

from nebula_addon import api
from nebula_addon.assets.ship import add_ship
from support.scenes import (
    add_aligned,
    add_box,
    add_object,
    add_rough_planet,
    add_source,
    assert_same,
    configure,
    degrees_between,
    fly_circle,
    key,
    places,
    select,
    turn_degrees,
    ups,
    worlds,
)
from support.scoring import Terrain, world_points
from support.worlds import add_shaped, add_world, as_source

UP = (0, 0, 1)


def add_floor():
    floor = add_shaped("PLANE", falloff="CONSTANT")
    floor.scale = (20, 20, 20)
    return floor


def circling(radius, speed, **settings):
    ship, angles = add_aligned(**settings), np.arange(60) * speed / radius / 24
    points = [(radius * np.cos(a), radius * np.sin(a), 5) for a in angles]
    key(ship, "location", dict(enumerate(points, 1)))
    return ship


@pytest.mark.parametrize("heading", ["PATH", "FREE"])
@pytest.mark.parametrize(
    ("radius", "speed", "bank", "degrees"), [(20, 14, 1, 45), (3, 3, 1, 17), (20, 14, 0.5, 22.5)]
)
def test_a_ship_banks_by_the_angle_of_its_turn(shown, heading, radius, speed, bank, degrees):
    add_floor()
    seen = shown(circling(radius, speed, heading=heading, bank=bank))
    assert degrees_between(ups(seen), UP) == pytest.approx(degrees, abs=0.5)
    assert (np.sum(ups(seen)[:, :2] * places(seen)[:, :2], axis=1) < 0).all()


def test_a_large_ship_rolls_into_a_corner_within_its_speed_and_in_any_range(scene):
    add_floor()
    scene.frame_end, ship = 120, add_object()
    key(ship, "location", {1: (0, 0, 5), 40: (0, -20, 5), 120: (40, -20, 5)})
    select(ship)
    bpy.ops.nebula.align_preset(kind="LARGE_SHIP")
    quality, seen = api.bake().quality["Ship"], worlds(ship)
    assert turn_degrees(seen[1:], seen[:-1]).max() * 24 < np.degrees(2) + 0.01
    assert quality.turn.value == pytest.approx(2, abs=1e-3)
    assert quality.lag.value == 0
    roll = degrees_between(ups(seen), UP)
    assert roll[:30].max() < 0.01 < 20 < roll.max()
    assert roll[-20:].max() < 0.01
    api.bake(frame_end=42)
    assert_same(worlds(ship, range(1, 43)), seen[:42])


def test_going_straight_round_a_planet_is_no_turn(ship):
    ship.nebula.align.heading, bpy.context.scene.frame_end = "PATH", 40
    level = worlds(ship)
    ship.nebula.align.bank = 1
    assert_same(worlds(ship), level, degrees=0.05)


@pytest.mark.parametrize("heading", ["PATH", "FREE"])
@pytest.mark.parametrize("last", [(0.4, 2 * np.pi, 0), (2 * np.pi, 0, 0)], ids=["roll", "loop"])
def test_keyed_pitch_and_roll_play_on_top_of_the_local_frame(shown, heading, last):
    add_source()
    ship = add_aligned(heading=heading)
    fly_circle(ship, turns=0.5, tilt=0.3)
    level = worlds(ship)
    ship.nebula.align.keep_tilt = True
    key(ship, "rotation_euler", {1: (0.2, 0, 0), 48: last})
    tilts = [Euler(each).to_matrix().to_4x4() for each in np.linspace((0.2, 0, 0), last, 48)]
    assert_same(shown(ship), level @ np.array(tilts), degrees=0.05)


def test_a_ship_that_was_stood_on_its_planets_side_has_no_tilt_to_keep():
    add_source()
    ship = add_aligned(location=(12, 0, 0), keep_tilt=True)
    key(ship, "rotation_euler", {1: (0, np.pi / 2, 0), 11: (0, np.pi / 2 + 0.3, 0)})
    tilts = degrees_between(ups(worlds(ship, [1, 11])), (1, 0, 0))
    assert tilts == pytest.approx([0, np.degrees(0.3)], abs=0.01)


def add_table():
    """Four legs, far from its origin."""
    top = add_box("Lander", (0, 0, 0), (1, 1, 1))
    top.data.transform(Matrix.Translation((0.5, 0, 1.2)))
    for x, y in (1.3, 0.8), (1.3, -0.8), (-0.3, 0.8), (-0.3, -0.8):
        add_box("Leg", (x, y, 0.4), (0.1, 0.1, 0.8)).parent = top
    return top


def foot_heights(ship, ground, frame):
    """The height of each foot's lowest vertex over the ground."""
    bpy.context.scene.frame_set(frame)
    terrain, clouds = Terrain(ground), [world_points(leg) for leg in ship.children]
    if not clouds:
        own = np.array([vertex.co for vertex in ship.data.vertices])
        pads = (0, -0.72, 0), (0.62, 0.58, 0), (-0.62, 0.58, 0)
        clouds = [world_points(ship)[norm(own - pad, axis=1) < 0.15] for pad in pads]
    return np.array([terrain.clearance(terrain.local(cloud))[0].min() for cloud in clouds])


def land_and_launch(ship, site):
    ship.location, ship.nebula.flight.enabled = (0, 9, 12), True
    for kind, start, end in ("LAND", 1, 96), ("LAUNCH", 110, 200):
        leg = ship.nebula.flight.legs.add()
        configure(leg, kind=kind, frame_start=start, frame_end=end, site=site)
    bpy.context.scene.frame_end = 200


def add_slope(degrees):
    add_world()
    pad = add_box("Pad", (0, 0, 11.5), (5, 5, 0.2))
    pad.rotation_euler = np.radians([degrees, 0, 30])
    return pad


@pytest.mark.parametrize("build", [lambda: add_ship(bpy.context.scene), add_table])
def test_a_lander_settles_on_a_slope_and_takes_off_without_a_pop(build):
    pad, ship = add_slope(18), build()
    land_and_launch(ship, pad)
    assert not api.bake().warnings
    assert np.abs(foot_heights(ship, pad, 100)).max() < 0.005
    assert min(foot_heights(ship, pad, f).min() for f in range(84, 124, 2)) > -0.005
    seen = worlds(ship)
    assert degrees_between(ups(seen[100]), UP) == pytest.approx(18, abs=0.5)
    turns = turn_degrees(seen[1:], seen[:-1])
    assert np.abs(np.diff(turns)).max() < 0.6
    assert turns[94:110].max() < 0.05


@pytest.mark.parametrize("spot", [(0, 0, 10), (3, -4, 8), (-5, -2, 8)])
def test_four_feet_are_all_down_on_rough_ground(spot):
    planet, ship = as_source(add_rough_planet()), add_table()
    planet.location = (0, 0, 0)
    land_and_launch(ship, add_object("Site", spot))
    assert np.abs(foot_heights(ship, planet, 100)).max() < 0.03


def test_without_settle_it_stands_upright_on_its_uphill_foot(scene):
    pad, ship = add_slope(18), add_ship(scene)
    land_and_launch(ship, pad)
    assert foot_heights(ship, pad, 100).max() < 0.005
    ship.nebula.settle = False
    assert foot_heights(ship, pad, 100).max() > 0.2
    assert degrees_between(ups(worlds(ship, [100])), UP) < 0.01


def test_ground_too_steep_to_stand_on_gets_a_warning_with_the_frame(scene):
    land_and_launch(add_ship(scene), add_slope(40))
    (warning,) = api.bake().warnings
    assert "slopes by 40°, which is too steep to stand on, at frame 96" in warning


@pytest.mark.parametrize("degrees", [18, 40])
def test_a_thrown_prop_settles_on_a_slope_and_leaves_it_smoothly(scene, degrees):
    floor, prop = add_floor(), add_table()
    floor.data.transform(Matrix.Rotation(np.radians(degrees), 4, "X"))
    prop.location.z, prop.nebula.jump.enabled, scene.frame_end = 3, True, 70
    for frame in 1, 40:
        configure(prop.nebula.jump.takeoffs.add(), frame=frame, velocity=(0, 0, 4 * (frame > 1)))
    warnings = api.bake().warnings
    assert np.abs(foot_heights(prop, floor, 35)).max() < 0.005
    assert min(foot_heights(prop, floor, f).min() for f in range(1, 70)) > -0.01
    assert turn_degrees(*worlds(prop, [40, 41])) < 1
    assert ["too steep" in warning for warning in warnings] == [True, True] * (degrees > 30)


@pytest.mark.parametrize("yaw", [0, 0.7])
@pytest.mark.parametrize("size", [(2, 0.3, 0.05), (0.1, 2, 0.1), (1, 0.05, 0.5), (2, 0.6, 0.3)])
def test_a_long_prop_lands_on_its_underside_on_curved_ground(scene, size, yaw):
    bpy.ops.nebula.add_planet(radius=10, relief=0.1)
    planet, prop = bpy.data.objects["Planet"], add_box("Plank", (0, 0, 1), size)
    prop.data.transform(Matrix.Rotation(yaw, 4, "Z"))
    prop.nebula.jump.enabled = True
    configure(prop.nebula.jump.takeoffs.add(), frame=1, velocity=(1, 3, 4))
    assert not api.bake().warnings
    rest, ground = worlds(prop, [48]), Terrain(planet)
    assert degrees_between(ups(rest), places(rest) - planet.location) < 20
    scene.frame_set(48)
    corners = world_points(prop)
    between = np.linspace(corners[:, None], corners, 9).reshape(-1, 3)
    assert ground.clearance(ground.local(between))[0].min() == pytest.approx(0, abs=0.015)


@pytest.mark.parametrize("legs", ["four", "far forward", "tail wheel"])
def test_a_ship_with_a_long_tail_rests_on_its_feet(legs):
    planet, ship = as_source(add_rough_planet(3)), add_object("Ship", (0, 0, 3))
    front, back = (-1.7, -0.3) if legs == "far forward" else (-1.2, 1.2)
    spots = [(x, y, 0.3) for x in (-0.7, 0.7) for y in (front, back)]
    spots = [*spots[::2], (0, 5, 0.9)] if legs == "tail wheel" else spots
    feet = [add_box("Leg", spot, (0.1, 0.1, 0.6)) for spot in spots]
    hull = add_box("Cabin", (0, 0, 1), (1, 3, 0.8)), add_box("Tail", (0, 3.5, 1.3), (0.2, 4, 0.2))
    for part in (*feet, *hull):
        part.parent = ship
    ship.nebula.flight.enabled = True
    configure(ship.nebula.flight.legs.add(), kind="LAUNCH", frame_start=10, frame_end=48)
    bpy.context.scene.frame_set(2)
    ground = Terrain(planet)
    gaps = [ground.clearance(ground.local(world_points(foot)))[0].min() for foot in feet]
    assert np.abs(gaps).max() < 0.03
