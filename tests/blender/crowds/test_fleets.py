"""Fleets and debris rings."""

import bpy
import numpy as np
import pytest

from nebula_addon import api
from nebula_addon.assets.ship import add_ship
from nebula_addon.scene.patches import is_patch
from support.crowds import all_data, least_distance, tracks_of
from support.scenes import (
    add_box,
    add_orbiter,
    add_source,
    configure,
    degrees_between,
    forwards,
    key,
    places,
    snapshot,
    turn_degrees,
    unit,
    ups,
)
from support.worlds import add_world


@pytest.fixture
def rock():
    return add_box("Rock", (40, 0, 0), (0.5, 0.3, 0.2))


def tilts(track):
    return degrees_between(np.cross(track[0], track[1]), np.array([0, 0, 1.0]))


def test_ships_face_their_path_and_never_meet_each_other_or_the_planet(scene):
    planet, ship = add_world(radius=5), add_ship(scene)
    configure(planet.nebula.orbit, enabled=True, duration=9)
    planet.location, ship.rotation_euler = (50, 3, 1), (1, 2, 3)
    key(ship, "location", {1: (0, 0, 0), 9: (5, 0, 0)})
    members = api.add_crowd(ship, planet, 18, kind="FLEET", period=4, outer_radius=14).members
    scene.frame_end = 96
    assert not api.bake().warnings
    tracks = tracks_of(members, planet)
    track, radii = places(tracks), np.linalg.norm(places(tracks), axis=-1)
    assert {member.data for member in members} == {ship.data}
    assert least_distance(track) > 2.6
    assert radii.min() > 6.5 and radii.max() < 13 and np.ptp(radii) > 3
    assert degrees_between(forwards(tracks[1:-1]), track[2:] - track[:-2]).max() < 0.1
    assert degrees_between(ups(tracks), track).max() < 0.1
    assert 20 < tilts(track).max() <= 25 and tilts(track).min() < 10


def test_a_ring_is_flat_its_inner_pieces_are_faster_and_all_tumble(rock):
    planet = add_world()
    planet.rotation_euler.x = 0.5
    members = api.add_crowd(rock, planet, 60, kind="RING", inner_radius=15, outer_radius=25).members
    api.bake()
    tracks = tracks_of(members, planet, [1, 2, 47, 48])
    track, radii = places(tracks), np.linalg.norm(places(tracks[0]), axis=-1)
    assert 15 < radii.min() < 17 and 23 < radii.max() < 25
    assert tilts(track).max() < 2.01 and np.linalg.norm(unit(track[0]).mean(axis=0)) < 0.25
    speeds = np.linalg.norm(track[1] - track[0], axis=-1) * 24
    assert speeds == pytest.approx(np.sqrt(9.81 * 10**2 / radii), rel=1e-3)
    assert np.ptp([member.scale.x / rock.scale.x for member in members]) > 0.8
    assert np.median(turn_degrees(tracks[0], tracks[1])) > 1.5
    assert np.median(degrees_between(ups(tracks[0]), ups(tracks[-1]))) > 10


def test_a_fleet_and_a_ring_keep_out_of_each_others_way(rock):
    planet = add_world()
    ring, fleet = (api.add_crowd(rock, planet, 20, kind=kind) for kind in ("RING", "FLEET"))
    inner, outer = (
        np.linalg.norm(places(tracks_of(crowd.members, planet, [9])), axis=-1)
        for crowd in (api.scatter_crowd(ring.object), fleet)
    )
    assert inner.max() < outer.min()


def test_a_ring_given_the_ground_of_a_real_size_planet_goes_round_its_equator(scene, rock):
    bpy.ops.nebula.add_real_planet(body="MOON", latitude="40")
    (ground,), globe = filter(is_patch, scene.objects), scene.objects["Globe"]
    members = api.add_crowd(rock, ground, 20, kind="RING").members
    track = places(tracks_of(members, globe, [1, 48]))
    assert np.linalg.norm(track, axis=-1).min() > 1.29 * 1_737_400
    assert np.abs(unit(track)[..., 2]).max() < np.sin(np.radians(2.01))


@pytest.mark.parametrize("kind", ["FLEET", "RING"])
def test_orbits_follow_their_seed_and_go_without_a_trace(scene, kind):
    planet, moon = add_source(), add_orbiter(location=(30, 0, 0), orient_to_path=True)
    add_box("Dish", (0, 0, 1), (1, 1, 1)).parent = moon
    key(moon, "scale", {1: (1, 1, 1), 9: (2, 2, 2)})
    key(moon, "color", {1: (1, 1, 1, 1), 9: (0, 0, 0, 1)})
    api.bake()
    before = snapshot(), all_data()
    crowd = api.add_crowd(moon, planet, 5, kind=kind)
    assert [len(member.children) for member in crowd.members] == [1] * 5
    first = tracks_of(crowd.members, planet, [20])
    assert np.array_equal(tracks_of(api.scatter_crowd(crowd.object).members, planet, [20]), first)
    crowd.object.nebula.crowd.seed = 1
    assert not np.allclose(tracks_of(api.scatter_crowd(crowd.object).members, planet, [20]), first)
    api.bake(objects=[crowd.object])
    api.remove_crowd(crowd.object)
    scene.frame_set(1)
    assert (snapshot(), all_data()) == before


@pytest.mark.parametrize(
    ("given", "words"),
    [
        ({"inner_radius": 9}, 'inner_radius is inside "Planet"'),
        ({"inner_radius": 20, "outer_radius": 15}, "outer_radius leaves no room"),
        ({"inner_radius": 11, "outer_radius": 12, "inclination": 0}, "room for only about"),
    ],
)
def test_a_fleet_that_cannot_fit_is_refused(rock, given, words):
    planet = add_world()
    before = all_data()
    with pytest.raises(api.NebulaError, match=words):
        api.add_crowd(rock, planet, 300, kind="FLEET", **given)
    assert all_data() == before


def test_a_planet_without_gravity_needs_a_period(rock):
    with pytest.raises(api.NebulaError, match=r"crowd\.period is 0"):
        api.add_crowd(rock, add_world(surface_gravity=0), 3, kind="RING")
