from collections import Counter

import bpy
import numpy as np
import pytest
from numpy.linalg import norm

from nebula_addon import api
from nebula_addon.assets.ship import add_ship
from nebula_addon.workflows.setup.camera import add_camera
from support.cast import add_character
from support.real_size import EARTH, MOON, add_globe, add_moon, direction, go_to
from support.scenes import (
    add_aligned,
    add_curve,
    add_object,
    configure,
    degrees_between,
    evaluated,
    key,
    places,
    ups,
    worlds,
)
from support.scoring import Terrain, score, world_points


def add_patch(**settings):
    assert bpy.ops.nebula.add_patch(**settings) == {"FINISHED"}
    return bpy.context.object


def open_edges(obj):
    """The middles of the edges that have a face on one side only."""
    faces = evaluated(obj).data.polygons
    counts = Counter(edge for face in faces for edge in face.edge_keys)
    return world_points(obj)[[edge for edge, count in counts.items() if count == 1]].mean(axis=1)


def assert_joined(globe, patch):
    hole, rim = open_edges(globe), open_edges(patch)
    assert len(hole) == len(rim) > 8
    assert norm(hole[:, None] - rim, axis=-1).min(axis=1).max() < 2


def add_walker(ground):
    rig, feet = add_character("mannequin")
    return api.walk_on_planet(rig, ground), feet


def test_a_patch_curves_as_the_earth_does(scene):
    globe = add_globe(subdivisions=5)
    uneven = np.ptp(norm(world_points(globe).astype(float), axis=1))
    go_to(globe, 12.3, 45.6)
    points = world_points(add_patch(roughness=0))
    away = norm(points[:, :2], axis=1)
    near = away < 2000
    assert near.sum() > 1000
    assert points[near, 2] == pytest.approx(-(away[near] ** 2) / (2 * EARTH), abs=2e-3)
    assert norm(points + np.array([0, 0, EARTH]), axis=1) == pytest.approx(EARTH, abs=uneven)


@pytest.mark.parametrize("latitude", [89.9, 20])
def test_a_patch_fills_its_hole_in_a_scaled_globe_and_takes_its_map(scene, latitude):
    bpy.ops.mesh.primitive_uv_sphere_add(rotation=(0.3, 0.2, 0.1))
    globe = bpy.context.object
    globe.scale = (EARTH,) * 3
    go_to(globe, latitude, 40)
    patch = add_patch(craters=True)
    assert_joined(globe, patch)
    assert min(face.normal.z for face in patch.data.polygons if face.center.length < 1e5) > 0.5
    nearest = norm(world_points(patch), axis=1).argmin()
    corner = next(loop.index for loop in patch.data.loops if loop.vertex_index == nearest)
    assert patch.data.uv_layers[0].data[corner].uv.y == pytest.approx(
        0.5 + latitude / 180, abs=0.01
    )


def test_removing_a_patch_leaves_the_globe_as_it_was(scene):
    globe = add_globe(subdivisions=5)
    go_to(globe, 0, 0)
    add_patch()
    go_to(globe, 0.01, 0)
    patch = add_patch()
    assert len(scene.objects) == 2, "the patch nearby is moved"
    assert_joined(globe, patch)
    assert bpy.ops.nebula.remove_patch() == {"FINISHED"}
    assert not (globe.modifiers or bpy.data.node_groups)
    assert list(bpy.data.meshes) == [globe.data]


@pytest.mark.parametrize("has_walker", [False, True])
def test_deleting_a_patch_closes_its_hole_and_its_walkers_go_on(scene, has_walker):
    globe = add_globe(200, subdivisions=5)
    go_to(globe, 0, 0)
    patch = add_patch(reach=5)
    walker = add_walker(patch)[0] if has_walker else None
    assert len(open_edges(globe))
    with bpy.context.temp_override(selected_objects=[patch]):
        bpy.ops.object.delete()
    assert len(evaluated(globe).data.polygons) == len(globe.data.polygons)
    assert not globe.modifiers
    if walker:
        assert walker.nebula.walk.planet == globe
        assert np.ptp(places(worlds(walker)), axis=0).max() > 1


def test_a_patch_that_is_only_put_away_keeps_its_hole(scene):
    globe = add_globe(200, subdivisions=5)
    go_to(globe, 0, 0)
    patch = add_patch(reach=5)
    bpy.data.collections.new("Spare").objects.link(patch)
    scene.collection.objects.unlink(patch)
    bpy.context.view_layer.update()
    scene.collection.objects.link(patch)
    assert_joined(globe, patch)


def test_gravity_on_a_patch_points_at_the_true_centre(scene):
    add_moon(latitude="0.67408", longitude="23.47297")
    for scene.nebula.combine in ("STRONGEST", "SUM"):
        for place in ((0, 0, 0), (30_000, 0, 0), (0, 500_000, MOON)):
            outward = np.add(place, (0, 0, MOON))
            probe = add_aligned("Probe", place)
            gravity = np.array(api.local_frame(probe).gravity)
            assert degrees_between(gravity, -outward) < 1e-4
            assert norm(gravity) == pytest.approx(1.62 * (MOON / norm(outward)) ** 2, rel=1e-5)
            assert degrees_between(ups(worlds(probe, [5])), outward) < 1e-3


@pytest.mark.slow
def test_a_walk_on_the_moon_is_the_same_after_a_visit_to_the_far_side(scene):
    scene.frame_end, (globe, patch) = 96, add_moon()  # a cycle takes over two seconds here
    walker, feet = add_walker(patch)
    camera = add_camera(scene, walker)
    before = worlds(walker), worlds(camera)
    go_to(globe, -40, 170)
    add_patch()
    assert degrees_between(places(worlds(walker, [1])) + np.array([0, 0, MOON]), (0, 0, 1)) > 120
    scene.nebula.origin.mode = "OFF"
    assert norm(places(worlds(walker, [1])) - MOON * direction(0, 0)) < 5
    go_to(globe, 0, 0)
    assert np.array_equal((worlds(walker), worlds(camera)), before)
    assert not api.bake().warnings
    score(walker, patch, feet).assert_planted()


@pytest.mark.slow
def test_a_walker_that_jitters_far_out_is_cured_as_the_warnings_say(scene):
    globe, (rig, feet) = add_globe(subdivisions=5), add_character("mannequin")
    rig.location = EARTH * direction(20, 30)
    bpy.context.view_layer.objects.active = api.walk_on_planet(rig, globe)
    assert "origin.mode" in api.bake().warnings[0]
    assert bpy.ops.nebula.site_at_object() == {"FINISHED"}
    patch = add_patch()
    assert "Clear it" in api.bake().warnings[0]
    api.clear()
    assert rig.parent is None
    for rig.nebula.walk.planet in (patch, globe):
        assert not api.bake().warnings
        score(rig, patch, feet).assert_planted()


@pytest.mark.slow
@pytest.mark.parametrize("thins", [False, True])
def test_feet_stay_planted_while_the_origin_follows(scene, thins):
    scene.nebula.thinning.enabled = thins
    patch = add_moon(body="EARTH")[1]
    walker, feet = add_walker(patch)
    configure(scene.nebula.origin, target=walker, mode="FOLLOW")
    assert not api.bake().warnings
    assert np.abs(places(worlds(walker))).max() < 1e-5
    assert np.ptp(places(worlds(patch)), axis=0).max() > 2
    score(walker, patch, feet).assert_planted()


@pytest.mark.slow
@pytest.mark.parametrize("spins", [False, True])
def test_a_jump_on_the_moon_lands_on_the_patch_and_keeps_its_route(scene, spins):
    scene.frame_end, (globe, patch) = 150, add_moon()
    if spins:
        scene.nebula.origin.mode = "OFF"
        key(globe, "rotation_euler", {1: (0, 0, 0), 150: (0, 0, 0.1)})
        scene.nebula.origin.mode = "SITE"
    walker, feet = add_walker(patch)
    route = add_curve([(0, 0, 0), (0, -1.6, 0), (9, -1.6, 0)], "POLY")
    configure(walker.nebula.walk, route="CURVE", curve=route)
    walker.nebula.jump.enabled = True
    configure(walker.nebula.jump.takeoffs.add(), frame=10, velocity=(0, 0, 1.62))
    path = places(worlds(walker))
    assert path[:, 2].max() == pytest.approx(0.81, abs=0.2)
    assert path[-1, 0] > 1
    score(walker, patch, feet, frames=range(75, 150)).assert_planted()


@pytest.mark.slow
def test_a_ship_comes_down_from_orbit_onto_the_patch(scene):
    scene.frame_end, patch = 210, add_moon()[1]
    ship = add_ship(scene)
    ship.location, ship.nebula.flight.enabled = (0, 5000, 20_000), True
    site = add_object("Site", (3, 0, 0))
    configure(ship.nebula.flight.legs.add(), kind="LAND", frame_start=2, frame_end=200, site=site)
    scene.frame_set(210)
    assert places(worlds(ship, [210]))[0, :2] == pytest.approx([3, 0], abs=0.05)
    ground = Terrain(patch)
    assert ground.clearance(ground.local(world_points(ship)))[0].min() == pytest.approx(0, abs=0.02)


@pytest.mark.parametrize("is_edited", [False, True])
def test_a_patch_that_is_rebuilt_leaves_its_edited_mesh_in_the_file(is_edited):
    _, patch = add_moon()
    if is_edited:
        patch.data.vertices[5].co.z = 7
    bpy.ops.nebula.add_patch(seed=2)
    kept = [mesh.vertices[5].co.z for mesh in bpy.data.meshes if mesh.use_fake_user]
    assert kept == [7] * is_edited
