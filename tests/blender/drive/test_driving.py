"""A vehicle's routes, steering, suspension and jumps."""

from itertools import pairwise

import bpy
import numpy as np
import pytest
from numpy.linalg import norm

from nebula_addon import api
from nebula_addon.assets.rover import add_rover
from nebula_addon.engine.cache import cache_of
from nebula_addon.workflows.tools import spots
from nebula_addon.workflows.tools.carrying import placement_of
from nebula_addon.workflows.tools.dragging import begin_drags
from support.drawing import states
from support.handling import draw, now, spin, spot_toward, wave
from support.scenes import (
    add_ball,
    add_box,
    add_curve,
    add_mesh,
    add_object,
    add_rough_planet,
    assert_same,
    configure,
    degrees_between,
    forwards,
    key,
    places,
    play,
    reopen,
    snapshot,
    unit,
    ups,
    worlds,
)
from support.vehicles import add_floor, add_loose, assert_rolls, tracks_of
from support.worlds import add_camera_on, add_world, as_source, seen_from

UP = (0, 0, 1)


def driving(planet, /, layout="car", **settings):
    body, wheels = add_loose(layout)
    holder = api.drive_on_planet([body, *wheels], planet)
    configure(holder.nebula.drive, **settings)
    return holder, wheels


def add_circle(radius):
    angles = np.linspace(0, 2 * np.pi, 90, endpoint=False)
    points = radius * np.column_stack([np.cos(angles), np.sin(angles), 0 * angles])
    return add_curve(points, "POLY", cyclic=True)


def add_ramp(gravity):
    """A floor with a ramp that rises by 1 over 4, from y=-6, and ends in a drop."""
    profile = [(20, 0), (-6, 0), (-10, 1), (-10.01, 0), (-200, 0)]

    def build(mesh):
        rows = [[mesh.verts.new((x, y, z)) for x in (-40, 40)] for y, z in profile]
        for (a, b), (c, d) in pairwise(rows):
            mesh.faces.new((a, c, d, b))

    ground = add_mesh("Ground", build)
    return as_source(ground, shape="PLANE", falloff="CONSTANT", surface_gravity=gravity)


@pytest.mark.parametrize("layout", ["car", "six", "trike", "scooter"])
def test_on_a_circle_every_wheel_points_the_way_that_it_goes(layout):
    floor = add_floor()
    _, wheels = driving(floor, layout, route="CURVE", curve=add_circle(4), speed=2)
    bpy.context.scene.frame_end = 72
    assert not api.bake().warnings
    for track in assert_rolls(wheels, floor, frames=range(48, 73)):
        # Each axle points at the centre.
        assert np.abs(np.sum(track.axle * unit(track.hub * [1, 1, 0]), axis=1)).min() > 0.9995


def test_a_car_leans_out_of_a_turn_and_a_bike_into_it_by_the_right_angle():
    floor, route = add_floor(), {"route": "CURVE", "curve": add_circle(10), "speed": 6}
    car, (bike, wheels) = driving(floor, **route)[0], driving(floor, "bike", **route)
    (car_now,), (bike_now,) = worlds(car, [48]), worlds(bike, [48])
    outward = [ups(now) @ unit(places(now)) for now in (car_now, bike_now)]
    assert 1 < np.degrees(outward[0]) < 5
    assert np.degrees(np.arcsin(outward[1])) == pytest.approx(-20.2, abs=0.7)
    assert_rolls(wheels, floor)


def test_it_brakes_to_its_target_dips_its_nose_and_comes_to_rest(scene):
    scene.frame_end, target = 144, add_object("Target", (0, -12, 0))
    car, wheels = driving(floor := add_floor(), route="TARGET", target=target, speed=4)
    seen = worlds(car)
    assert places(seen[-1]) == pytest.approx([0, -12, 0], abs=0.02)
    assert np.abs(np.diff(places(seen), 2, axis=0)).max() * 24**2 < 6
    assert 1 < -np.degrees(forwards(seen)[:, 2].min()) < 5
    assert_same(seen[-1], seen[-5])
    assert_rolls(wheels, floor)


def test_keys_are_met_on_time_and_a_way_back_is_driven_in_reverse(scene):
    scene.frame_end, (car, wheels) = 96, driving(floor := add_floor(), route="KEYS")
    start = np.array(car.location)
    key(car, "location", {1: start, 40: start - [0, 4, 0], 56: start - [0, 4, 0], 96: start})
    assert not api.bake().warnings
    seen = worlds(car)
    assert places(seen[[0, 47, 95]])[:, 1] - start[1] == pytest.approx([0, -4, 0], abs=0.1)
    assert degrees_between(forwards(seen), (0, -1, 0)).max() < 10  # it pitches
    assert_same(*worlds(wheels[0], [1, 110]), degrees=15, distance=0.1)
    assert_rolls(wheels, floor)


def test_a_route_tighter_than_it_can_turn_names_the_cause_and_the_frame():
    car, _ = driving(add_floor(), route="CURVE", curve=add_circle(1.4))
    (warning,) = api.bake().warnings
    assert "the route is tighter than its turning radius of 2.07" in warning
    assert "at frame" in warning
    car.nebula.drive.max_steer = np.radians(65)
    assert not api.bake().warnings


@pytest.mark.slow
@pytest.mark.parametrize("layout", ["car", "ball"])
@pytest.mark.parametrize("gravity", [1.62, 9.81])
def test_over_a_crest_it_flies_on_a_true_arc_and_lands(scene, gravity, layout):
    scene.frame_end, ground = 168, add_ramp(gravity)
    if layout == "ball":
        wheels = [car := api.drive_on_planet(add_ball(0.4, (0, 0, 1), 3, "Ball"), ground)]
    else:
        car, wheels = driving(ground)
    car.nebula.drive.speed, car.nebula.channels = 7, True
    assert not api.bake().warnings
    gaps = np.array([track.gap for track in tracks_of(wheels, ground)])
    in_air = np.flatnonzero(gaps.min(axis=0) > 0.5)
    assert len(in_air) > (50 if gravity < 2 else 4)
    assert gaps.min() > -0.1
    assert np.abs(gaps[:, -12:]).max() < 0.1
    path = places(worlds(car))
    curve = np.polyfit(in_air / 24, path[in_air], 2)
    assert 2 * curve[0] == pytest.approx([0, 0, -gravity], abs=0.05 * gravity)
    assert np.abs(np.diff(path[:, :2], 2, axis=0)).max() * 24 < 1.2
    assert not play(lambda: car["grounded"], in_air + 1).any()
    assert play(lambda: car["grounded"], [1, 168]).all()
    # It does not matter where the range ends, even in mid-air.
    whole = worlds(wheels[0], range(1, in_air[3] + 1))
    api.bake(frame_end=int(in_air[3]))
    assert_same(worlds(wheels[0], range(1, in_air[3] + 1)), whole)


@pytest.mark.slow
def test_the_same_hill_holds_it_on_earth_and_throws_it_on_the_moon(scene):
    scene.frame_end, planet, frames = 260, as_source(add_rough_planet()), range(225, 260)
    car, wheels = driving(planet, speed=3)
    assert_rolls(wheels, planet, frames=frames)
    planet.nebula.gravity.surface_gravity = 1.62
    gaps = np.array([track.gap for track in tracks_of(wheels, planet, frames)])
    assert gaps.min(axis=0).max() > 0.5
    assert gaps.min() > -0.1
    car.nebula.drive.speed = 6
    assert "passes this planet's orbital speed" in api.bake().warnings[0]


def test_a_loop_repeats_with_its_wheels(scene, planet):
    car, wheels = driving(planet, loop=True, speed=3)
    scene.frame_set(1)
    lap = cache_of(scene).latest(car).lap_frames
    assert lap == pytest.approx(2 * np.pi * 4 / 3 * 24, abs=2)
    assert_same(*worlds(wheels[0], [3, 3 + lap]), degrees=0.3, distance=2e-3)


def test_a_spinning_planet_carries_it(planet):
    car, wheels = driving(planet)
    still = seen_from(planet, car)
    key(planet, "rotation_euler", {1: (0, 0, 0), 48: (2, 1, 4)})
    assert_same(seen_from(planet, car), still)
    assert_rolls(wheels, planet)


def test_its_wheels_follow_ground_that_deforms(scene, planet):
    scene.frame_end = 24
    planet.shape_key_add()
    swelling = planet.shape_key_add()
    for point in swelling.data:
        point.co *= 1.1 + 0.05 * np.sin(1.5 * point.co.x)
    for frame, swelling.value in (1, 0), (24, 1):
        swelling.keyframe_insert("value", frame=frame)
    car, wheels = driving(planet)
    assert api.bake().quality[car.name].sink.value < 2
    assert max(np.abs(t.gap).max() for t in tracks_of(wheels, planet, deforms=True)) < 0.1


def test_it_rides_a_lift_down_and_drives_off(scene):
    scene.frame_end, floor = 96, add_floor()
    lift = add_box("Lift", (0, 0, -0.1), (4, 4, 0.2))
    key(lift, "location", {1: (2, 0, 3), 30: (0, 0, -0.05)})
    car, wheels = driving(floor, ground=bpy.data.collections.new("Props"))
    car.nebula.drive.ground.objects.link(lift)
    car.location = (2, 0, 3.1)
    key(car, "nebula.drive.speed", {32: 0, 44: 2})
    assert not api.bake().warnings
    assert places(worlds(car, [1, 30]))[:, ::2] == pytest.approx(
        np.array([[2, 3.1], [0, 0.05]]), abs=0.02
    )
    assert_rolls(wheels, floor, frames=range(86, 97))


def test_the_mouse_draws_its_route_and_places_it(scene):
    planet = add_world(location=(0, 0, -10))
    spin(planet)
    car, wheels = driving(planet)
    scene.frame_set(20)
    spots.place(scene, car, spot_toward(car, (1, 0.3, 0.2)))
    assert degrees_between(places(seen_from(planet, car, [20])), (1, 0.3, 0.2)) < 0.5
    curve, stroke = draw(car, wave())
    assert (car.nebula.drive.route, car.nebula.drive.curve) == ("CURVE", curve)
    assert not car.nebula.walk.enabled
    path = places(seen_from(planet, car))
    assert norm(path[:, None] - stroke, axis=2).min(axis=1).max() < 0.2
    assert_rolls(wheels, planet)


def test_a_route_drawn_for_a_rover_sets_it_driving(scene, planet):
    rover = add_rover(scene)
    curve, _ = draw(rover, wave())
    assert (rover.nebula.drive.enabled, rover.nebula.drive.curve) == (True, curve)


@pytest.mark.parametrize("held_by", ["Vehicle", "Cube", "Cylinder"])
def test_dragging_any_part_moves_the_whole_where_it_is_seen(scene, planet, held_by):
    (car, _), handle = driving(planet), scene.objects[held_by]
    scene.frame_set(40)
    before, start = now(car), placement_of(handle)
    (drag,) = begin_drags(cache_of(scene).look_at(scene), {handle: start})
    handle.location.x += 1
    drag.follow([])
    assert 0.7 < norm(places(now(car) - before)) < 1.1
    assert handle == car or placement_of(handle) == start


@pytest.mark.slow
def test_the_camera_channels_and_thinning_work_with_it(scene):
    scene.frame_end, planet = 96, add_world(location=(0, 0, -10))
    car, wheels = driving(planet, speed=2)
    camera, car.nebula.channels = add_camera_on(wheels[0]), True
    dense = api.bake().keys
    assert camera.nebula.camera.target == car
    assert degrees_between(-ups(worlds(camera)), places(worlds(car) - worlds(camera))).max() < 10
    assert play(lambda: car["ground_speed"]) == pytest.approx(2, abs=0.03)
    scene.nebula.thinning.enabled = True
    report = api.bake()
    assert report.keys < 0.6 * dense
    assert report.quality[car.name].slide.value < 3
    assert_rolls(wheels, planet)


def test_a_bake_goes_out_of_date_reopens_and_clears(scene, planet, tmp_path):
    _, wheels = driving(planet)
    before, name = snapshot(), wheels[0].name
    api.bake(objects=wheels[:1])
    seen = worlds(wheels[0])
    scene = reopen(tmp_path / "car.blend")
    assert states() == {"Vehicle": "Baked"}
    assert_same(worlds(scene.objects[name]), seen)
    scene.objects[name].scale = (1.1, 1.1, 1.1)
    assert states() == {"Vehicle": "Out of Date"}
    scene.objects[name].scale = (1, 1, 1)
    api.clear()
    scene.frame_set(1)
    assert snapshot() == before


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"planet": None}, "drive.planet is empty"),
        ({"route": "CURVE"}, "drive.curve is empty"),
        ({"route": "KEYS"}, "drive.route is Keys, but"),
        ({"route": "STEER", "loop": True}, "drive.loop needs the Around route"),
        ({"speed": 1e9}, "drive.route is over 40,000 long"),
        ({"speed": float("nan")}, "drive.speed is not a number"),
    ],
)
def test_bad_settings_are_named(planet, change, message):
    driving(planet, **change)
    with pytest.raises(api.NebulaError, match=message):
        api.bake()
