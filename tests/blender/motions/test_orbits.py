import numpy as np
import pytest

from support.scenes import (
    add_object,
    add_orbiter,
    add_source,
    degrees_between,
    forwards,
    key,
    places,
    turn_degrees,
    ups,
    worlds,
)


@pytest.fixture(autouse=True)
def _six_seconds(scene):
    scene.frame_end = 145


def at(seconds):
    return 1 + 24 * np.array(seconds)


def degrees_turned(motion):
    return np.degrees(np.unwrap(np.arctan2(motion[:, 1, 3], motion[:, 0, 3])))


def test_two_turns_about_y_after_a_delay_restarting_for_ever(shown):
    moon = add_orbiter(axis=(0, 1, 0), rotation_count=2, delay=0.5, repeat_count=-1)
    motion = shown(moon, at([0, 0.5, 1, 1.5, 4.5, 5]))
    expected = [(2, 0, 0), (2, 0, 0), (0, 0, -2), (-2, 0, 0), (2, 0, 0), (0, 0, -2)]
    assert np.allclose(places(motion), expected, atol=1e-5)
    assert turn_degrees(motion, np.eye(3)).max() < 0.001


def test_two_and_a_half_turns_are_900_degrees_and_the_last_pose_is_held(shown):
    turned = degrees_turned(shown(add_orbiter(rotation_count=2.5)))
    assert np.allclose(turned[96:], 900, atol=0.001)


def test_offset_along_the_axis_is_kept_and_the_axis_may_have_any_length(shown):
    points = places(shown(add_orbiter(location=(2, 3, 0), axis=(0, 1e-3, 0))))
    assert np.allclose(np.hypot(points[:, 0], points[:, 2]), 2, atol=1e-5)
    assert np.allclose(points[:, 1], 3)
    assert np.allclose(points[24], (0, 3, -2), atol=1e-5)


def test_clockwise_and_no_turns(shown):
    clockwise, still = add_orbiter(spin_clockwise=True), add_orbiter("Still", rotation_count=0)
    assert degrees_turned(shown(clockwise))[24] == pytest.approx(-90, abs=0.001)
    assert np.allclose(places(shown(still)), (2, 0, 0))


def test_reverse_goes_back_and_forth_for_its_count(shown):
    moon = add_orbiter(duration=1, rotation_count=0.25, repeat_mode="REVERSE", repeat_count=2)
    turned = degrees_turned(shown(moon, at([0.5, 1, 1.5, 2, 3, 5])))
    assert np.allclose(turned, [45, 90, 45, 0, 90, 90], atol=0.001)


@pytest.mark.parametrize("axis", [(0, 0, 1), (0, 1, 0), (1, 2, -1)])
@pytest.mark.parametrize("aligned", [False, True])
def test_ship_faces_along_its_orbit_and_can_keep_its_belly_down(shown, axis, aligned):
    planet = add_source(radius=1)
    ship = add_orbiter(center=planet, axis=axis, orient_to_path=True, repeat_count=-1)
    ship.nebula.align.enabled = aligned
    motion = shown(ship)
    assert degrees_between(forwards(motion), np.cross(axis, places(motion))).max() < 0.01
    assert turn_degrees(motion[1:], motion[:-1]).max() < 3.76
    if aligned:
        assert degrees_between(ups(motion), places(motion)).max() < 0.01


def test_ship_turns_round_smoothly_where_its_orbit_reverses(shown):
    motion = shown(
        add_orbiter(duration=2, orient_to_path=True, repeat_mode="REVERSE", repeat_count=1)
    )
    assert turn_degrees(motion[1:], motion[:-1]).max() < 31
    assert degrees_between(forwards(motion)[70], places(motion)[71] - places(motion)[69]) < 0.01


def test_moon_of_a_planet_of_a_moving_sun(shown):
    sun = add_object("Sun")
    key(sun, "location", {1: (0, 0, 0), 145: (0, 0, 12)})
    planet = add_orbiter("Z Planet", (20, 0, 0), center=sun, duration=8)
    moon = add_orbiter("A Moon", (23, 0, 0), center=planet, duration=4)
    assert np.allclose(places(shown(moon, at([2]))), [(-3, 20, 4)], atol=1e-4)


@pytest.mark.parametrize("link", ["parent", "constraint"])
def test_what_follows_an_orbiting_planet_can_be_a_centre_and_a_source(shown, link):
    planet, marker = add_orbiter("Planet", (20, 0, 0), duration=8), add_source("Marker", radius=1)
    if link == "parent":
        marker.parent = planet
    else:
        marker.constraints.new("COPY_LOCATION").target = planet
    ship = add_orbiter("Ship", (23, 0, 0), center=marker, repeat_count=-1)
    ship.nebula.align.enabled = True
    motion = shown(ship)
    offset = places(motion) - places(worlds(planet))
    assert np.allclose(np.linalg.norm(offset, axis=1), 3, atol=1e-4)
    assert degrees_between(ups(motion), offset).max() < 0.01
