import bpy
import numpy as np
import pytest
from numpy.linalg import norm

from nebula_addon import api
from nebula_addon.assets.ship import add_ship
from support.scenes import (
    add_box,
    add_object,
    assert_same,
    configure,
    degrees_between,
    key,
    places,
    turn_degrees,
    ups,
    worlds,
)
from support.worlds import add_world, deepest, seen_from

pytestmark = pytest.mark.slow


def plan(ship, *legs):
    ship.nebula.flight.enabled = True
    for kind, start, end, *more in legs:
        leg = ship.nebula.flight.legs.add()
        configure(leg, kind=kind, frame_start=start, frame_end=end, **(more[0] if more else {}))
    bpy.context.scene.frame_end = end + 12
    return ship


def add_moon(planet, name="Moon", distance=45, radius=4):
    moon = add_world(name, radius, (distance, 0, 0), surface_gravity=3)
    configure(moon.nebula.orbit, enabled=True, kind="KEPLER", center=planet, day_length=15)
    return moon


def add_voyage(kind="LAMBERT", arrival=300):
    planet = add_world()
    key(planet, "rotation_euler", {1: (0, 0, 0), 2000: (0, 0, 20)})
    moon, ship = add_moon(planet), add_ship(bpy.context.scene)
    ship.location, site = (6, 0, 9), add_object("Site", (45, 3, 3))
    landing = "LAND", arrival + 10, arrival + 110, {"site": site}
    plan(ship, ("LAUNCH", 10, 100), (kind, 100, arrival, {"body": moon}), landing)
    return planet, moon, ship


def assert_smooth(seen):
    """At 24 frames a second, a jump in velocity of 1.5 units a second would fail."""
    assert norm(np.diff(places(seen), 2, axis=0), axis=1).max() * 24 < 1.5
    assert turn_degrees(seen[1:], seen[:-1]).max() < 6


@pytest.mark.parametrize(("kind", "arrival"), [("LAMBERT", 300), ("HOHMANN", 800)])
def test_a_ship_flies_from_a_pad_to_a_spot_on_a_spinning_moon(kind, arrival):
    planet, moon, ship = add_voyage(kind, arrival)
    assert not api.bake().warnings
    assert_smooth(worlds(ship))
    on_pad = seen_from(planet, ship, [1, 10, 11, 100])
    assert_same(on_pad[0], on_pad[1])
    assert_same(on_pad[1], on_pad[2], degrees=0.01, distance=0.01)
    assert norm(places(on_pad[3])) == pytest.approx(15, abs=1e-3)
    down = arrival + 110
    orbiting, nearly, landed, later = seen_from(moon, ship, [arrival, down - 1, down, down + 12])
    assert norm(places(orbiting)) == pytest.approx(6.7, abs=0.3)
    assert_same(landed, later)
    assert_same(nearly, landed, degrees=0.01, distance=0.01)
    assert degrees_between(places(landed), (0, 1, 1)) < 0.01
    assert degrees_between(ups(landed), (0, 1, 1)) < 2  # it rests on the moon's facets
    assert abs(deepest(ship, moon, down)) < 0.005
    assert abs(deepest(ship, planet, 1)) < 0.005


def test_a_flight_is_the_same_in_any_order_in_any_range_and_follows_edits():
    _, moon, ship = add_voyage()
    frames = [120, 5, 405, 250, 60]
    live = worlds(ship, frames)
    api.bake(frame_end=130)
    assert_same(worlds(ship, [120, 5, 60]), live[[0, 1, 4]])
    api.bake()
    assert_same(worlds(ship, frames), live)
    api.clear()
    bpy.data.objects["Site"].location = (45, 0, -5)
    assert degrees_between(places(seen_from(moon, ship, [410])), (0, 0, -1)) < 0.01
    ship.nebula.flight.legs[0].altitude = 8
    assert norm(places(worlds(ship, [100]))) == pytest.approx(18, abs=1e-3)


def test_a_hohmann_transfer_takes_half_the_period_of_its_ellipse():
    add_world()
    ship = plan(add_object(location=(15, 0, 0)), ("HOHMANN", 1, 400, {"altitude": 20}))
    api.bake()
    half = round(24 * np.pi * np.sqrt(22.5**3 / 981))
    path = places(worlds(ship, [1, half // 2, half + 1, 400]))
    assert path[2] == pytest.approx([-30, 0, 0], abs=0.1)
    assert norm(path[3]) == pytest.approx(30, abs=1e-3)
    # Half way it coasts: its distance and direction fit the ellipse.
    assert norm(path[1]) * (1 + path[1, 0] / norm(path[1]) / 3) == pytest.approx(20, abs=0.1)


@pytest.mark.parametrize("layout", ["home from a moon", "between two planets", "standing still"])
def test_a_ship_flies_there_and_back(layout):
    planet = add_world()
    there, home = planet, add_moon(planet)
    if layout == "between two planets":
        there = add_moon(planet, "Other", -70)
    home.nebula.orbit.enabled = layout != "standing still"
    ship = add_box("Ship", (45, 0, 5), (1, 1, 1))
    for start, body in ((1, there), (500, home)):
        legs = ("LAUNCH", start, start + 80), ("LAMBERT", start + 80, start + 400, {"body": body})
        plan(ship, *legs, ("LAND", start + 400, start + 490))
    assert not api.bake().warnings
    assert_smooth(worlds(ship))
    # A flat belly rests on the ball's top, between its corners.
    assert norm(places(seen_from(home, ship, [1000]))) == pytest.approx(4.5, abs=0.02)


def test_a_ship_lands_on_top_of_a_pad():
    add_world()
    pad, ship = add_box("Pad", (0, 0, 10), (4, 4, 2)), add_box("Ship", (16, 0, 0), (1, 1, 1))
    plan(ship, ("LAND", 1, 90, {"site": pad}))
    assert places(worlds(ship, [90]))[0] == pytest.approx([0, 0, 11.5], abs=1e-3)


def test_a_path_through_a_planet_is_reported_with_its_frame():
    add_world()
    add_world("Rock", 2, (-20, 0, 0))
    ship = plan(add_object(location=(20, 0, 0)), ("LAND", 300, 400))
    frame = 1 + np.argmax(norm(places(worlds(ship, range(1, 240))) - (-20, 0, 0), axis=1) < 2)
    assert api.bake().warnings == (f'"Ship": its path passes through "Rock" at frame {frame}',)


@pytest.mark.parametrize(
    ("index", "settings", "message"),
    [
        (1, {"frame_start": 90}, r"\[1\].frame_start .* overlaps the Launch"),
        (2, {"frame_start": 1, "frame_end": 9}, r"\[2\].frame_start .* Land comes before"),
        (0, {"frame_end": 5}, r"\[0\].frame_end must be"),
        (0, {"frame_start": -5}, r"\[0\].frame_start is before the scene"),
        (0, {"kind": "LAMBERT"}, r"\[0\].kind .* add a Launch"),
        (1, {"kind": "LAUNCH"}, r"\[1\].kind .* in orbit"),
        (1, {"kind": "HOHMANN"}, r"\[1\].frame_end leaves no window"),
        (1, {"body": None}, r'\[2\].body is "Moon", but the ship is at "Planet"'),
    ],
)
def test_an_impossible_flight_names_its_cause(index, settings, message):
    _, _, ship = add_voyage()
    ship.location = (0, 0, 10)
    configure(ship.nebula.flight.legs[index], **settings)
    with pytest.raises(api.NebulaError, match=f'"Ship": flight.legs{message}'):
        api.bake()


def test_the_panel_adds_legs_that_fly_as_they_are():
    add_world()
    ship = bpy.context.view_layer.objects.active = add_object(location=(0, 0, 10))
    for _ in range(4):
        bpy.ops.nebula.leg_add()
    bpy.ops.nebula.leg_remove(index=3)
    assert not api.bake(frame_end=300).warnings
    assert norm(places(worlds(ship, [97, 300])), axis=1) == pytest.approx([15, 10], abs=0.05)


def hidden_flame(ship):
    configure(add_box("Flame", (0, 0, -3), (1, 1, 4)), parent=ship, hide_render=True)


def extending_gear(ship):
    gear = add_box("Gear", (0, 0, 0), (0.5, 0.5, 1))
    gear.parent = ship
    key(gear, "location", {20: (0, 0, 0), 40: (0, 0, -1)})


def instanced_hull(ship):
    part = add_box("Part", (0, 0, -1), (1, 1, 2))
    bpy.context.scene.collection.objects.unlink(part)
    holder = add_object("Instance")
    configure(holder, parent=ship, instance_collection=bpy.data.collections.new("Hull"))
    holder.instance_type = "COLLECTION"
    holder.instance_collection.objects.link(part)


@pytest.mark.parametrize(
    ("fit_out", "depth"), [(hidden_flame, 0.5), (extending_gear, 1.5), (instanced_hull, 2)]
)
def test_ship_stands_on_what_can_be_seen_of_it_at_touchdown(fit_out, depth):
    add_world()
    ship = plan(add_box("Ship", (0, 0, 18), (1, 1, 1)), ("LAND", 1, 60))
    fit_out(ship)
    assert norm(places(worlds(ship, [65]))) == pytest.approx(10 + depth, abs=0.06)


def test_orbit_so_low_that_the_hull_ploughs_the_ground_gets_a_warning():
    add_world()
    plan(add_box("Ship", (0, 0, 12), (4, 4, 4)), ("LAUNCH", 1, 60, {"altitude": 0.5}))
    assert "passes through" in api.bake().warnings[0]


def test_pad_that_does_not_turn_with_its_planet_gets_a_warning():
    key(add_world(), "rotation_euler", {1: (0, 0, 0), 100: (0, 0, 1)})
    pad = add_box("Pad", (10, 0, 0), (1, 3, 3))
    plan(add_box("Ship", (0, 0, 18), (1, 1, 1)), ("LAND", 1, 90, {"site": pad}))
    assert any('"Pad" does not move with' in warning for warning in api.bake().warnings)
