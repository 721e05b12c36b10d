import numpy as np
import pytest
from mathutils import Euler

from nebula_addon import api
from support.scenes import (
    add_aligned,
    add_ball,
    add_object,
    add_source,
    assert_same,
    configure,
    degrees_between,
    fly_circle,
    forwards,
    key,
    places,
    turn_degrees,
    ups,
    worlds,
)

STEP = np.degrees(8 / 24)


@pytest.fixture(autouse=True)
def planet(scene):
    return add_source()


def test_ship_crosses_both_poles_upright_without_spinning(shown):
    ship = add_aligned()
    fly_circle(ship, tilt=0.3)
    motion = shown(ship)
    assert degrees_between(ups(motion), places(motion)).max() < 0.01
    assert turn_degrees(motion[1:], motion[:-1]).max() < 360 / 47 + 0.01


def test_upside_down_ship_pitches_over_about_its_own_right_at_its_speed(shown):
    motion = shown(add_aligned(location=(0, 0, -12), start_aligned=False, speed=2))
    expected = np.minimum(np.degrees(2 / 24) * np.arange(48), 180)
    assert np.allclose(degrees_between(ups(motion), (0, 0, 1)), expected, atol=0.01)
    assert degrees_between(motion[:, :3, 0], (1, 0, 0)).max() < 0.01


def test_slow_motion_does_not_stair_step(shown):
    ship = add_aligned()
    fly_circle(ship, turns=1 / 360)
    motion = shown(ship)
    assert np.allclose(turn_degrees(motion[1:], motion[:-1]), 1 / 47, atol=1e-3)


def test_yaw_keys_turn_about_local_up(shown):
    ship = add_aligned(location=(12, 0, 0))
    key(ship, "rotation_euler", {1: (0, 0, 0), 48: (0, 0, np.pi / 2)})
    motion = shown(ship)
    assert degrees_between(ups(motion), (1, 0, 0)).max() < 0.01
    assert degrees_between(forwards(motion)[[0, -1]], [(0, -1, 0), (0, 0, -1)]).max() < 0.01


def test_orientation_is_held_where_gravity_ends(shown, planet):
    ship = add_aligned()
    fly_circle(ship, turns=0.25)
    key(planet, "nebula.gravity.surface_gravity", {1: 9.81, 25: 0}, "CONSTANT")
    motion = shown(ship)
    assert turn_degrees(motion[23], motion[0]) > 40
    assert turn_degrees(motion[23:], motion[23]).max() < 0.001


def test_free_ship_flies_by_its_keys_and_lands_smoothly_when_released(shown):
    ship = add_aligned(location=(12, 0, 0), speed=3)
    key(ship, "rotation_euler", {1: (0, 0, 0), 12: (1, 0, 0)})
    key(ship, "nebula.align.override_active", {1: True, 20: False}, "CONSTANT")
    motion = shown(ship)
    assert turn_degrees(motion[11:19], np.array(Euler((1, 0, 0)).to_matrix())).max() < 0.01
    assert turn_degrees(motion[19:], motion[18:-1]).max() < np.degrees(3 / 24) + 0.01
    assert degrees_between(ups(motion)[-1], (1, 0, 0)) < 0.01


def test_keyed_override_up_and_keyed_speed_are_followed(shown):
    ship = add_aligned(override_active=True, override_mode="UP")
    key(ship, "nebula.align.override_up", {1: (0, 5, 0), 10: (2, 0, 0)}, "CONSTANT")
    key(ship, "nebula.align.speed", {1: 0, 20: 8}, "CONSTANT")
    up = ups(shown(ship))
    assert degrees_between(up[:19], (0, 1, 0)).max() < 0.01
    assert degrees_between(up[19], up[18]) == pytest.approx(STEP, abs=0.01)
    assert degrees_between(up[-1], (1, 0, 0)) < 0.01


def test_path_heading_faces_travel_from_before_it_moves_until_after_it_stops(shown):
    ship = add_aligned(heading="PATH")
    key(ship, "location", {10: (0, 0, 12), 30: (8, 0, 12)})
    motion = shown(ship)
    assert degrees_between(forwards(motion), np.cross((0, 1, 0), ups(motion))).max() < 0.01


def test_first_heading_does_not_depend_on_whether_the_range_reaches_the_first_move(shown):
    ship = add_aligned(heading="PATH")
    key(ship, "location", {300: (0, 0, 12), 330: (-8, 0, 12)})
    assert degrees_between(forwards(shown(ship)), (-1, 0, 0)).max() < 0.01


def test_path_heading_turns_round_at_its_speed(shown):
    ship = add_aligned(heading="PATH")
    key(ship, "location", {1: (0, 0, 12), 20: (3, 0, 12), 48: (-1, 0, 12)})
    motion = shown(ship)
    assert turn_degrees(motion[1:], motion[:-1]).max() < STEP + 0.01
    assert forwards(motion)[-1, 0] < -0.99


@pytest.mark.parametrize(("up", "forward"), [("Y", "Z"), ("NEG_X", "Y"), ("NEG_Z", "X")])
def test_any_axes_can_be_up_and_forward(shown, up, forward):
    ship = add_aligned(heading="PATH")
    configure(ship.nebula, up_axis=up, forward_axis=forward)
    fly_circle(ship, turns=0.3)
    motion = shown(ship)

    def own(axis):
        return motion[1:-1, :3, "XYZ".index(axis[-1])] * (-1 if "NEG" in axis else 1)

    assert degrees_between(own(up), places(motion)[1:-1]).max() < 0.01
    assert degrees_between(own(forward), places(motion)[2:] - places(motion)[:-2]).max() < 0.01


def test_prop_parented_to_a_spinning_planet_rides_it_without_turning(shown, planet):
    key(planet, "rotation_euler", {1: (0, 0, 0), 48: (0, 0, 3)})
    prop = add_aligned(location=(10, 0, 0))
    prop.parent = planet
    on_planet = np.linalg.inv(worlds(planet)) @ shown(prop)
    assert_same(on_planet, on_planet[:1])
    assert degrees_between(ups(on_planet), (1, 0, 0)).max() < 0.01


def test_ship_turns_over_at_its_speed_when_another_planet_rules(shown):
    add_source("Other", (0, 0.5, 40))
    ship = add_aligned()
    key(ship, "location", {1: (0, 0, 12), 30: (0, 0, 28)})
    motion = shown(ship)
    assert turn_degrees(motion[1:], motion[:-1]).max() < STEP + 0.01
    assert degrees_between(ups(motion)[-1], (0, -0.5, -12)) < 0.01


def test_local_frame_is_the_frame_that_is_shown(shown, planet, scene):
    ship = add_aligned(speed=1, heading="PATH")
    fly_circle(ship, radius=20, tilt=1)
    motion = shown(ship)
    for frame in (30, 1, 17):
        local, seen = api.local_frame(ship, frame), motion[frame - 1]
        axes = [ups(seen), forwards(seen), np.cross(forwards(seen), ups(seen))]
        assert degrees_between([local.up, local.forward, local.right], axes).max() < 0.01
        assert np.allclose(local.gravity, -9.81 / 4 * places(seen) / 20, atol=1e-4)
        assert local.source == planet
    assert scene.frame_current == 48


@pytest.mark.parametrize(
    ("settings", "pull"),
    [
        ({}, -9.81 / 4),
        ({"falloff": "INVERSE"}, -9.81 / 2),
        ({"falloff": "CONSTANT"}, -9.81),
        ({"invert": True}, 9.81 / 4),
        ({"range": 19}, 0),
        ({"radius": 0}, -9.81 / 400),
    ],
)
def test_gravity_of_a_sphere(planet, settings, pull):
    configure(planet.nebula.gravity, **settings)
    local = api.local_frame(add_object(location=(20, 0, 0)))
    assert np.allclose(local.gravity, (pull, 0, 0))
    assert local.source == (planet if pull else None)


def test_radius_is_taken_from_the_scaled_mesh(planet):
    planet.nebula.gravity.enabled = False
    ball = add_ball(radius=2, subdivisions=2, name="Ball")
    ball.scale, ball.nebula.gravity.enabled = (3, 3, 3), True
    assert api.local_frame(add_object(location=(0, 6, 0))).gravity.y == pytest.approx(-9.81, 1e-4)


def test_priority_beats_strength_and_equals_can_be_summed(planet, scene):
    moon, probe = add_source("Moon", (20, 20, 0), radius=5), add_object(location=(20, 0, 0))
    assert api.local_frame(probe).source == planet
    scene.nebula.combine = "SUM"
    assert np.allclose(api.local_frame(probe).gravity, (-9.81 / 4, 9.81 / 16, 0))
    moon.nebula.gravity.priority = 1
    assert np.allclose(api.local_frame(probe).gravity, (0, 9.81 / 16, 0))
