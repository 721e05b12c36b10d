"""Where a crowd's walkers go."""

import bpy
import numpy as np
import pytest

from nebula_addon import api
from nebula_addon.assets.mannequin import add_mannequin
from nebula_addon.scene.patches import fine_reach, is_patch
from support.cast import FEET, data_file
from support.crowds import least_distance, routes_of, slopes_under, tracks_of, walked
from support.scenes import (
    add_box,
    add_object,
    add_rough_planet,
    configure,
    degrees_between,
    forwards,
    key,
    places,
    unit,
)
from support.scoring import Terrain, score
from support.worlds import add_shaped, add_world

SHOULDERS = 0.8  # two mannequins this far apart do not touch, even in mid stride


@pytest.fixture
def hero(scene):
    scene.nebula.live = False
    hero = add_mannequin(scene)
    hero.hide_set(True)
    return hero


@pytest.fixture
def field():
    """Flat, and 20 across."""
    plane = add_shaped("PLANE")
    plane.scale = 2, 2, 2
    return plane


def collection_of(*objects):
    collection = bpy.data.collections.new("Things")
    for obj in objects:
        collection.objects.link(obj)
    return collection


@pytest.mark.slow
def test_a_baked_crowd_keeps_apart_on_gentle_ground_with_its_feet_planted(scene, hero):
    planet, scene.frame_end = add_rough_planet(), 96
    key(planet, "rotation_euler", {1: (0.3, 0, 0), 120: (2, 1, 4)})
    members = api.add_crowd(hero, planet, 8, spread=5, max_slope=np.radians(25)).members

    assert not api.bake().warnings

    tracks = places(tracks_of(members, planet))
    assert least_distance(tracks) > SHOULDERS
    assert slopes_under(tracks, planet).max() < 27
    assert np.median(walked(tracks)) > 3.5
    score(members[np.argmax(walked(tracks))], planet, FEET).assert_planted()


def test_walkers_differ_in_heading_phase_pace_and_size(scene, hero):
    planet, scene.frame_end = add_world(radius=40), 12
    members = api.add_crowd(hero, planet, 6, spread=15).members
    api.bake()
    tracks = tracks_of(members, planet)
    sizes = np.linalg.norm(tracks[0, :, :3, 0], axis=-1)
    assert np.ptp(sizes) > 0.08 and np.abs(sizes - 1).max() <= 0.1
    assert np.ptp(walked(places(tracks)) / sizes) > 0.04
    assert degrees_between(forwards(tracks[0]), forwards(tracks[0, 0])).max() > 90
    assert np.ptp([obj.pose.bones["foot.L"].head.y for obj in members]) > 0.3


def test_a_seed_gives_the_same_crowd_however_long_the_scene_is(scene, hero):
    planet = add_world()
    crowd = api.add_crowd(hero, planet, 30, seed=3)
    first = routes_of(crowd.members, planet)
    scene.frame_end = 200
    assert np.array_equal(routes_of(api.scatter_crowd(crowd.object).members, planet)[:48], first)
    crowd.object.nebula.crowd.seed = 4
    assert np.abs(routes_of(api.scatter_crowd(crowd.object).members, planet)[:48] - first).max() > 5


def test_a_dense_crowd_keeps_moving_without_touching_or_leaving_the_ground(scene, hero, field):
    scene.frame_end = 360
    routes = routes_of(api.add_crowd(hero, field, 90).members, field)
    assert least_distance(routes) > SHOULDERS
    assert np.abs(routes).max() < 10
    assert walked(routes).min() > 4


def test_a_crowd_finds_its_way_out_of_a_yard_and_gathers_round_the_target(scene, hero, field):
    scene.frame_end = 960
    walls = [add_box("Wall", (0, 0, 1), (0.2, 10, 2))]
    walls += [add_box("Wall", (-2.5, y, 1), (5, 0.2, 2)) for y in (-5, 5)]
    hero.location, flag = (-3, 0, 0), add_object("Flag", (6, 0, 0))
    crowd = api.add_crowd(hero, field, 10, spread=3.5, obstacles=collection_of(*walls))
    configure(crowd.object.nebula.crowd, target=flag, target_distance=1.5)

    crowd = api.scatter_crowd(crowd.object)

    routes = routes_of(crowd.members, field)
    away = np.linalg.norm(routes[-1] - flag.location, axis=-1)
    assert not crowd.warnings and away.min() > 1.5 and away.max() < 5
    assert not walked(routes[-24:]).any()
    assert least_distance(routes) > SHOULDERS
    scene.frame_set(1)
    assert np.abs(Terrain(field, walls).clearance(routes[::4] + np.array([0, 0, 1]))[0]).min() > 0.3


def test_a_target_that_nobody_can_reach_gets_a_warning(hero, field):
    walls = [add_box("Wall", (7, y, 1), (6, 0.2, 2)) for y in (-3, 3)]
    walls.append(add_box("Wall", (4, 0, 1), (0.2, 6, 2)))
    hero.location.x, flag = -5, add_object("Flag", (8, 0, 0))
    crowd = api.add_crowd(hero, field, 3, spread=3, obstacles=collection_of(*walls)).object
    crowd.nebula.crowd.target = flag
    assert "3 of them have no way to the target" in api.scatter_crowd(crowd).warnings[0]


def test_scenery_on_the_planet_is_walked_round_and_nobody_starts_in_a_house(scene, hero, field):
    scene.frame_end = 240
    house = add_box("House", (0, 0, 1), (5, 5, 3))
    house.parent = field
    routes = routes_of(api.add_crowd(hero, field, 25).members, field)
    assert np.abs(routes[..., :2]).max(axis=-1).min() > 5.3


def test_a_crowd_makes_way_for_a_walker_and_for_another_crowd(scene, hero):
    scene.frame_end, planet = 240, add_world(radius=6, location=(0, 0, -6))
    key(planet, "rotation_euler", {1: (0, 0, 0), 240: (0, 2, 0)})
    api.walk_on_planet(hero, planet)
    first, second = (api.add_crowd(hero, planet, 20, seed=1).members for _ in range(2))
    api.bake(objects=[hero])
    routes = [routes_of([*first, *second], planet), places(tracks_of([hero], planet))]
    assert least_distance(np.concatenate(routes, axis=1)) > SHOULDERS


@pytest.mark.parametrize(
    ("shape", "invert"),
    [("BOX", False), ("TORUS", False), ("CYLINDER", True), ("SPHERE", True), ("MESH", False)],
)
def test_a_crowd_walks_on_any_shape_of_world(scene, hero, shape, invert):
    world = add_world(radius=6) if shape == "SPHERE" else add_shaped(shape, bevel=2)
    world.nebula.gravity.invert, world.rotation_euler = invert, (0.4, 0.9, 0)
    members = api.add_crowd(hero, world, 3, size=0.6).members
    assert not api.bake().warnings
    tracks = tracks_of(members, world)
    gap, normal = Terrain(world).clearance(places(tracks))
    assert np.abs(gap).max() < 0.05
    assert degrees_between(unit(tracks[..., :3, 2]), -normal if invert else normal).max() < 32
    assert walked(places(tracks)).min() > 0.8


def test_a_crowd_keeps_to_the_gentle_parts_of_an_asteroid(scene, hero):
    bpy.ops.wm.obj_import(filepath=data_file("terrain/castalia.obj"))
    asteroid, scene.frame_end = bpy.context.selected_objects[0], 240
    asteroid.scale = (36,) * 3
    routes = routes_of(api.add_crowd(hero, asteroid, 60).members, asteroid)
    assert slopes_under(routes[::3], asteroid).max() < 32
    assert np.median(walked(routes)) > 9


@pytest.mark.slow
def test_on_a_real_size_planet_a_crowd_keeps_to_the_fine_ground(scene, hero):
    bpy.ops.nebula.add_real_planet(body="MOON")
    (patch,) = filter(is_patch, scene.objects)
    members = api.add_crowd(hero, patch, 3).members
    report = api.bake()
    assert not report.warnings
    furthest = np.linalg.norm(places(tracks_of(members, patch)), axis=-1).max()
    assert furthest < 1.1 * fine_reach(patch)
    assert max(report.quality[member.name].slide.value for member in members) < 2


@pytest.mark.slow
def test_a_thousand_walkers_share_one_mesh_and_keep_apart(hero):
    planet = add_world(radius=30)
    members = api.add_crowd(hero, planet, 1000).members
    assert (len(members), len(bpy.data.meshes), len(bpy.data.armatures)) == (1000, 2, 1)
    assert least_distance(routes_of(members, planet)[::6]) > SHOULDERS
