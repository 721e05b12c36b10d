"""The follow camera."""

import bpy
import numpy as np
import pytest

from nebula_addon import api
from support.cast import add_character, on_rough_planet
from support.scenes import (
    add_aligned,
    add_ball,
    add_box,
    add_object,
    add_source,
    assert_same,
    configure,
    degrees_between,
    fly_circle,
    key,
    places,
    snapshot,
    turn_degrees,
    unit,
    worlds,
)
from support.scoring import Terrain
from support.worlds import add_camera_on, add_world, as_source, seen_from, set_walking


def add_follower(target, **settings):
    camera = add_object("Camera", data=bpy.data.cameras.new("Camera"))
    configure(camera.nebula.camera, enabled=True, target=target, **settings)
    return camera


def sights(views):
    return -unit(views[:, :3, 2])


def roll(views, up):
    return np.abs(90 - degrees_between(views[:, :3, 0], up)).max()


def fastest_turn(views):
    return turn_degrees(views[1:], views[:-1]).max()


def test_it_stands_behind_its_target_on_the_side_of_a_planet(shown):
    add_source()
    camera = add_follower(add_aligned(location=(10, 0, 0)))
    views = shown(camera)
    assert np.allclose(places(views), (11.5, 4, 0), atol=1e-4)
    assert degrees_between(sights(views), (-1.5, -4, 0)).max() < 0.01
    assert roll(views, (1, 0, 0)) < 0.01


def test_yaw_turns_about_local_up_and_pitch_about_local_right(shown):
    add_source()
    camera = add_follower(add_aligned(location=(0, 0, -10)), height=0)
    key(camera, "nebula.camera.yaw", {1: 0, 25: np.pi / 2})
    key(camera, "nebula.camera.pitch", {25: 0, 48: np.radians(30)})
    right = np.array(api.local_frame(camera.nebula.camera.target).right)
    views = shown(camera, [25, 48])
    assert np.allclose(places(views), 4 * right + (0, 0, -10), atol=1e-4)
    assert degrees_between(sights(views), (0, 0, -1)) == pytest.approx([90, 60], abs=0.01)


@pytest.mark.parametrize("view", ["FOLLOW", "ORBIT", "FIRST_PERSON"])
def test_ten_wandering_laps_leave_no_roll(scene, view):
    scene.frame_end = 600
    add_source()
    ship = add_aligned(heading="PATH")
    angle = np.linspace(0, 20 * np.pi, 600)
    route = 12 * unit(np.column_stack([np.sin(angle), 0.8 * np.sin(0.37 * angle), np.cos(angle)]))
    key(ship, "location", dict(enumerate(route.tolist(), start=1)))
    camera = add_follower(ship, view=view, yaw=0.7)
    api.bake()
    views = worlds(camera)
    assert roll(views, route) < 0.01
    assert roll(views, places(views)) < 0.01
    assert fastest_turn(views) < 12


@pytest.mark.parametrize("settings", [{}, {"distance": 0, "height": 6}, {"view": "FIRST_PERSON"}])
def test_no_flip_over_the_poles_or_looking_straight_up_and_down(scene, shown, settings):
    scene.frame_end = 240
    add_source()
    ship = add_aligned(heading="PATH")
    fly_circle(ship)
    camera = add_follower(ship, **settings)
    key(camera, "nebula.camera.pitch", {1: 0, 80: 2.2, 240: -2.2})
    views = shown(camera)
    assert fastest_turn(views) < 3.5
    assert roll(views, places(worlds(ship))) < 0.01


@pytest.mark.parametrize("offset", [0.0, 0.05, 3.0])
def test_it_turns_over_smoothly_when_its_target_changes_planet(scene, shown, offset):
    scene.frame_end = 160
    add_source("A")
    far = add_source("B", (offset, 0, 60))
    ship = add_aligned()
    key(ship, "location", {1: (0, 0, 12), 120: (0, 0, 48)})
    camera = add_follower(ship)
    views = shown(camera)
    assert fastest_turn(views) < 10
    assert np.linalg.norm(np.diff(places(views), axis=0), axis=1).max() < 1
    assert roll(views[-1:], np.array((0, 0, 48)) - far.location) < 0.01
    assert views[-1, 2, 1] < -0.5


@pytest.mark.parametrize("fps", [12, 60])
def test_it_catches_up_half_way_in_its_half_life(scene, fps):
    scene.render.fps, scene.frame_end = fps, 3 * fps
    target = add_object()
    key(target, "rotation_euler", {fps: (0, 0, 0), fps + 1: (0, 0, 1)})
    camera = add_follower(target, half_life=0.5)
    x, y, _ = places(worlds(camera, [fps + 0.5 + fps / 2]))[0]
    assert np.arctan2(-x, y) == pytest.approx(0.5, abs=0.01)


def test_it_does_not_lag_behind_a_planet_that_spins_and_orbits(shown):
    planet = add_world()
    configure(planet.nebula.orbit, enabled=True, center=add_object("Sun", (100, 0, 0)))
    key(planet, "rotation_euler", {1: (0, 0, 0), 48: (3, 1, 2)})
    statue = add_object("Statue", (0, 0, 10))
    statue.parent = planet
    camera = add_follower(statue)
    shown(camera)
    assert np.abs(places(seen_from(planet, camera)) - (0, 4, 11.5)).max() < 1e-3


@pytest.mark.parametrize("view", ["FOLLOW", "FIRST_PERSON"])
def test_it_does_not_bob_with_the_steps(scene, view):
    scene.frame_end = 96
    hero = set_walking(as_source(add_ball(10, subdivisions=6)), (0, 0, 10))
    camera = add_camera_on(hero, view=view)
    altitude = np.linalg.norm(places(worlds(camera, range(48, 97))), axis=1)
    assert np.ptp(altitude) < 0.004


def test_it_rises_smoothly_over_a_wall_behind_a_walker(scene, shown):
    scene.frame_end = 96
    planet = add_world(radius=40.0, location=(0, 0, -40))
    hero = set_walking(planet, (0, 0, 0))
    hero.nebula.walk.ground = props = bpy.data.collections.new("Props")
    props.objects.link(add_box("Wall", (-4, -2.5, 0), (3, 1, 5)))
    camera = add_follower(hero, yaw=np.pi / 2, height=1, aim_height=1)
    eyes = places(shown(camera))
    over = np.abs(eyes[:, 1] + 2.5) < 0.5
    assert over.any()
    assert eyes[over, 2].min() > 2.75
    assert eyes[-1, 2] < 1.5
    assert np.abs(np.diff(eyes[:, 2], 2)).max() < 0.25


def test_it_stays_out_of_rough_terrain_at_any_range(scene):
    hero, _ = add_character("mannequin")
    planet = on_rough_planet(hero, seconds=8)
    camera = add_follower(hero, view="ORBIT", distance=2, height=0.1, orbit_speed=1.5)
    live = worlds(camera)
    terrain = Terrain(planet)
    assert terrain.clearance(terrain.local(places(live)))[0].min() > 0.25
    api.bake(frame_start=40, frame_end=70)
    assert_same(worlds(camera, range(40, 71)), live[39:70])


def test_the_operator_frames_a_plain_object_with_no_planet():
    camera = add_camera_on(add_box("Crate", (5, 0, 0), (2, 2, 2)))
    view = worlds(camera, [1])
    assert degrees_between(sights(view), (5, 0, 0) - places(view)) < 0.01


def test_clear_puts_it_back(scene):
    scene.nebula.live = False
    add_source()
    add_follower(add_aligned())
    before = snapshot()
    api.bake()
    api.clear()
    assert snapshot() == before


def test_wrong_settings_are_named():
    camera = add_follower(None)
    with pytest.raises(api.NebulaError, match=r'"Camera".*camera\.target.*choose one'):
        api.bake()
    camera.nebula.camera.target = rider = add_object("Rider")
    rider.parent = camera
    with pytest.raises(api.NebulaError, match='"Rider" moves with the camera'):
        api.bake()
    rider.parent, camera.nebula.align.enabled = None, True
    with pytest.raises(api.NebulaError, match=r"align\.enabled.*turn one off"):
        api.bake()


@pytest.mark.parametrize("speed", [1, 7000])
def test_it_is_already_under_way_with_a_target_that_starts_in_motion(speed):
    target = add_object()
    key(target, "location", {1: (0, 0, 0), 241: (0, -10 * speed, 0)})
    offsets = places(worlds(add_follower(target), range(1, 25)) - worlds(target, range(1, 25)))
    assert offsets[0, 1] > 4.2
    assert np.ptp(offsets, axis=0).max() < 0.005


@pytest.mark.parametrize("view", ["FOLLOW", "FIRST_PERSON"])
def test_it_loops_with_a_looping_walk(view):
    planet = add_world(radius=2.0)
    planet.scale = (1, 1.15, 0.9)
    hero = set_walking(planet, (0.5, 0.5, 1.8))
    hero.nebula.walk.loop = True
    lap = api.inspect_walk(hero).lap_frames
    camera = add_follower(hero, view=view, height=0.4, yaw=0.5)
    assert_same(worlds(camera, [1, 2]), worlds(camera, [1 + lap, 2 + lap]), 0.05, 2e-3)
    bends = np.linalg.norm(np.diff(places(worlds(camera, range(1, lap + 9))), 2, axis=0), axis=1)
    assert bends[lap - 3 : lap + 2].max() < 1.5 * bends[: lap - 24].max()


def test_the_operator_says_when_markers_will_overrule_it(scene, capfd):
    scene.timeline_markers.new("Cut", frame=1).camera = add_follower(add_object())
    add_camera_on(add_box("Crate", (5, 0, 0), (2, 2, 2)))
    assert "markers choose the scene's camera" in capfd.readouterr().out


def test_it_refuses_to_follow_a_rigid_body_that_the_solver_moves():
    crate = bpy.context.view_layer.objects.active = add_box("Crate", (0, 0, 5), (1, 1, 1))
    bpy.ops.rigidbody.object_add()
    camera = add_follower(crate)
    with pytest.raises(api.NebulaError, match='rigid body motion of "Crate"'):
        api.bake()
    crate.rigid_body.kinematic = True
    assert api.bake().objects == (camera.name,)
