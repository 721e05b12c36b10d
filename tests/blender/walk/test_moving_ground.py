"""Each piece of ground moves by itself."""

import bpy
import numpy as np
import pytest

from nebula_addon import api
from nebula_addon.assets.mannequin import add_mannequin
from support.cast import FEET
from support.scenes import (
    add_ball,
    add_box,
    add_object,
    assert_same,
    bone_worlds,
    configure,
    degrees_between,
    forwards,
    key,
    places,
    ups,
    worlds,
)
from support.scoring import foot_tracks

TOP = 0.1  # of a deck that has landed


@pytest.fixture
def hero(scene):
    scene.frame_end = 200
    return add_mannequin(scene)


def add_deck(name, y, length=3.0):
    return add_box(name, (0, y, 0), (3, length, 2 * TOP))


def walk_among(hero, *props, speeds=None):
    floor = add_box("Planet", (0, 0, -1), (200, 200, 2))
    walk = api.walk_on_planet(hero, floor).nebula.walk
    walk.ground = bpy.data.collections.new("Props")
    for prop in props:
        walk.ground.objects.link(prop)
    if speeds:
        key(hero, "nebula.walk.speed", speeds)
    return walk


def soles_on(hero, deck, frames):
    """Each foot's points from the top of a deck, or of the floor, and along its axes."""
    tracks = np.stack(foot_tracks(hero, FEET, frames=frames))
    if deck is None:
        return tracks
    world = worlds(deck, frames)
    axes = world[:, :3, :3] / np.linalg.norm(world[:, :3, :3], axis=1, keepdims=True)
    return np.einsum("tij,ftpi->ftpj", axes, tracks - places(world)[:, None]) - (0, 0, TOP)


def assert_stands_on(hero, deck, frames):
    soles = soles_on(hero, deck, frames)
    assert np.abs(soles[..., 2].min(axis=(0, 2))).max() < 0.015
    assert np.linalg.norm(np.diff(soles, axis=1), axis=-1).min(axis=(0, 2)).max() < 0.004


def assert_bakes_well(hero, jolt=0.05):
    report = api.bake()
    assert report.warnings == ()
    assert report.quality[hero.name].slide.value < 2
    assert report.quality[hero.name].sink.value < 1
    hips = places(bone_worlds(hero))[:, 0]
    assert np.linalg.norm(np.diff(hips, 2, axis=0), axis=1).max() < jolt


def test_it_rides_a_ship_down_walks_off_and_boards_another(hero):
    first, second = add_deck("First", 0), add_deck("Second", -6)
    key(first, "location", {1: (20, 5, 8), 30: (0, 0, 0), 90: (0, 0, 0), 120: (0, 9, 9)}, "BEZIER")
    key(first, "rotation_euler", {1: (0, 0, 2), 30: (0, 0, 0)}, "BEZIER")
    moves = {1: (0, 0, 30), 70: (0, -6, 0), 160: (0, -6, 0), 200: (4, -6, 9)}
    key(second, "location", moves, "BEZIER")
    configure(hero, location=(20, 5, 8 + TOP), rotation_euler=(0, 0, 2))
    walk_among(hero, first, second, speeds={32: 0, 40: 1.3, 142: 1.3, 150: 0})
    assert_bakes_well(hero, jolt=0.16)
    assert_stands_on(hero, first, range(1, 50))
    assert_stands_on(hero, None, range(82, 104))
    assert_stands_on(hero, second, range(140, 201))
    assert degrees_between(forwards(worlds(hero, [1]))[0], (np.sin(2), -np.cos(2), 0)) < 0.5


@pytest.mark.parametrize("route", ["AROUND", "TARGET"])
def test_a_ferry_sets_it_down_somewhere_else(hero, route):
    ferry = add_deck("Ferry", -3)
    key(ferry, "location", {70: (0, -3, 0), 110: (8, -3, 0)}, "BEZIER")
    key(ferry, "rotation_euler", {70: (0, 0, 0), 110: (0, 0, 0.5)}, "BEZIER")
    walk = walk_among(hero, ferry, speeds={52: 1.3, 60: 0, 112: 0, 120: 1.3})
    configure(walk, route=route, target=add_object("Flag", (0, -300, 0)))
    assert_bakes_well(hero)
    assert_stands_on(hero, ferry, range(50, 130))
    assert_stands_on(hero, None, range(170, 201))
    end = worlds(hero, [200])
    turn = 0.5 if route == "AROUND" else -8 / 297
    assert places(end)[0, 0] > 7.5
    assert degrees_between(forwards(end)[0], (np.sin(turn), -np.cos(turn), 0)) < 1


def test_a_lift_takes_it_to_an_upper_floor_and_no_frame_depends_on_the_range(hero, scene):
    lift, upper = add_deck("Lift", -3), add_deck("Upper", -9.5, length=10)
    upper.location.z = 4
    key(lift, "location", {65: (0, -3, 0), 110: (0, -3, 4)}, "BEZIER")
    walk_among(hero, lift, upper, speeds={52: 1.3, 60: 0, 112: 0, 120: 1.3})
    api.bake(frame_end=70)
    short = bone_worlds(hero, range(1, 71, 3))
    assert_bakes_well(hero)
    assert_same(bone_worlds(hero, range(1, 71, 3)), short)
    assert_stands_on(hero, lift, range(50, 130))
    assert_stands_on(hero, upper, range(130, 201))


def test_it_crosses_a_belt_that_never_stops(hero):
    belt = add_box("Belt", (0, -4, 0), (40, 3, 2 * TOP))
    key(belt, "location", {1: (0, -4, 0), 400: (8, -4, 0)})
    walk_among(hero, belt)
    assert_bakes_well(hero)
    assert_stands_on(hero, belt, range(66, 90))
    assert_stands_on(hero, None, range(125, 150))
    assert places(worlds(hero, [200]))[0, 0] == pytest.approx(0.02 * 24 * 3 / 1.3, abs=0.2)


def test_a_ship_that_has_left_or_is_yet_to_land_is_no_ground(hero, scene):
    scene.frame_end, gone, late = 140, add_deck("Gone", -3), add_deck("Late", -6)
    key(gone, "location", {1: (0, -3, 0), 10: (0, -3, 9)})
    key(late, "location", {180: (0, -6, 9), 200: (0, -6, 0)})
    walk_among(hero, gone, late)
    assert_bakes_well(hero)
    assert_stands_on(hero, None, range(1, 141))


def test_a_target_on_a_ship_is_sought_where_that_lands(hero):
    ship, flag = add_deck("Ship", 0), add_object("Flag", (0, 0, 0.5))
    flag.parent = ship
    key(ship, "location", {1: (-30, 9, 20), 40: (3, -4, 0), 160: (3, -4, 0), 200: (3, -4, 9)})
    configure(walk_among(hero, ship), route="TARGET", target=flag)
    assert places(worlds(hero, [200]))[0] == pytest.approx((3, -4, 9 + TOP), abs=0.05)


def test_a_rider_goes_with_a_deck_that_turns_over_and_stands_upright_on_one_that_rocks(hero, scene):
    scene.frame_end, deck = 60, add_deck("Deck", 0)
    key(deck, "location", {1: (0, 0, 9)})
    key(deck, "rotation_euler", {1: (0, 2.5, 0), 50: (0, 0.15, 0)}, "BEZIER")
    configure(
        hero, location=(TOP * np.sin(2.5), 0, 9 + TOP * np.cos(2.5)), rotation_euler=(0, 2.5, 0)
    )
    walk_among(hero, deck, speeds={1: 0})
    assert_stands_on(hero, deck, range(1, 61))
    up = ups(worlds(hero, [1, 60]))
    assert degrees_between(up, [(np.sin(2.5), 0, np.cos(2.5)), (0, 0, 1)]).max() < 1


def test_a_jump_lands_on_a_deck_where_that_then_is(hero, scene):
    scene.frame_end, deck = 120, add_deck("Deck", -4, length=4)
    key(deck, "location", {1: (0, -4, 20), 20: (0, -4, 0.5), 70: (0, -4, 0.5), 120: (0, -4, 3)})
    walk_among(hero, deck, speeds={50: 1.3, 60: 0})
    hero.nebula.jump.enabled = True
    configure(hero.nebula.jump.takeoffs.add(), frame=22, velocity=(0, 1, 5))
    assert_stands_on(hero, deck, range(75, 121))


@pytest.mark.slow
def test_it_rides_a_ship_that_nebula_lands(hero, scene):
    planet, ship = add_ball(30, (0, 0, -30), subdivisions=6), add_deck("Ship", 0)
    ship.modifiers.new("Bevel", "BEVEL").width = 0.01
    ship.location, hero.location = (0, 0, 12), (0, 0, 12 + TOP)
    walk = api.walk_on_planet(hero, planet).nebula.walk
    walk.ground, ship.nebula.flight.enabled = bpy.data.collections.new("Props"), True
    walk.ground.objects.link(ship)
    site = add_object("Site", (4, -3, 0))
    configure(ship.nebula.flight.legs.add(), kind="LAND", frame_start=1, frame_end=90, site=site)
    key(hero, "nebula.walk.speed", {95: 0, 105: 1.3})
    assert api.bake().warnings == ()
    assert_stands_on(hero, ship, range(1, 110))
    assert np.linalg.norm(places(worlds(hero, [200])) - (0, 0, -30)) == pytest.approx(30, abs=0.03)
