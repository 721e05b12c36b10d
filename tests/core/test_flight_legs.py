"""Launches, transfers and landings round exact balls, held to two-body mechanics."""

import numpy as np
import pytest
from numpy.linalg import norm

from nebula_addon.core.errors import NebulaError
from nebula_addon.core.math import rotations
from nebula_addon.core.math.local_frame import up_of
from nebula_addon.core.math.transforms import rigid
from nebula_addon.core.motions.flight.pilot import fly
from nebula_addon.core.motions.flight.plan import Flight, FlightLeg
from nebula_addon.core.world.bodies import Body, RigidPose
from nebula_addon.core.world.gravity import Source
from nebula_addon.core.world.ground import Ground
from support.exact_ground import Ball

FPS, FRAMES, RADIUS, GRAVITY = 24, 900, 10.0, 9.81
MU = GRAVITY * RADIUS**2
X, Y, Z = np.eye(3)
LEGS = 0.5  # from the ship's origin down to its feet
HULL = np.array([[0, 0, -LEGS], [0, -1, 0], [0.5, 1, 0], [-0.5, 1, 0], [0, 0, 0.5]])


def planet(name="Planet", center=(0, 0, 0), radius=RADIUS, gravity=GRAVITY, spin=0.0):
    turn = rotations.from_axis_angle(Z, spin * np.arange(FRAMES) / FPS)
    world = rigid(turn, np.array(center, float))
    source = Source(name, world, np.full(FRAMES, gravity), radius)
    return Body(name, world, source, Ground(Ball(radius)), radius)


def flown(start, *legs, bodies=None, lead_in=0):
    by_name = {body.name: body for body in bodies or [planet()]}
    flight = Flight("Ship", legs, by_name, HULL, FPS)
    return fly(flight, RigidPose(np.array(start, float), rotations.IDENTITY), lead_in)[:2]


def speeds(positions):
    return norm(np.diff(positions, axis=0), axis=1) * FPS


def test_a_ship_stands_on_its_feet_until_it_lifts_off_straight_up():
    (position, frame), _ = flown(12 * Z, FlightLeg(0, "LAUNCH", 20, 220), lead_in=5)
    assert position[:26] == pytest.approx(np.tile((RADIUS + LEGS) * Z, (26, 1)))
    assert up_of(frame[0]) == pytest.approx(Z)
    assert position[55, :2] == pytest.approx([0, 0], abs=1e-9)
    assert position[55, 2] > RADIUS + LEGS + 0.5


def test_a_launch_ends_in_a_circular_orbit_with_its_belly_to_the_planet():
    (position, frame), crashes = flown(RADIUS * Z, FlightLeg(0, "LAUNCH", 0, 200, altitude=8))
    assert norm(position[200:], axis=1) == pytest.approx(18)
    assert speeds(position[200:]) == pytest.approx(np.sqrt(MU / 18), rel=1e-4)
    assert up_of(frame[200:]) == pytest.approx(position[200:] / 18)
    assert speeds(position)[199] == pytest.approx(np.sqrt(MU / 18), rel=0.01)
    assert not crashes


@pytest.mark.parametrize("site", [X, -Z, (X + Y + Z) / np.sqrt(3)])
def test_a_landing_comes_to_rest_upright_on_its_site(site):
    leg = FlightLeg(0, "LAND", 30, 330, site_world=RADIUS * site)
    (position, frame), crashes = flown(18 * Z, leg)
    assert position[330] == pytest.approx((RADIUS + LEGS) * site)
    assert up_of(frame[330]) == pytest.approx(site)
    assert speeds(position)[329:].max() < 0.05
    assert norm(position, axis=1).min() > RADIUS + LEGS - 1e-9 and not crashes


def test_a_landed_ship_turns_with_a_spinning_planet():
    leg = FlightLeg(0, "LAND", 0, 240, site_world=RADIUS * X)
    (position, _), _ = flown(18 * Z, leg, bodies=[planet(spin=0.1)])
    angle = 0.1 * np.arange(240, FRAMES) / FPS
    expected = (RADIUS + LEGS) * (np.outer(np.cos(angle), X) + np.outer(np.sin(angle), Y))
    assert position[240:] == pytest.approx(expected, abs=1e-6)


def test_a_hohmann_transfer_coasts_half_an_ellipse():
    near, far = 15, 30
    (position, _), _ = flown(near * Z, FlightLeg(0, "HOHMANN", 0, 600, altitude=far - RADIUS))
    axis = (near + far) / 2
    arrival = round(np.pi * np.sqrt(axis**3 / MU) * FPS)
    assert position[arrival] == pytest.approx(-far * Z, abs=0.1)
    assert norm(position[arrival:], axis=1) == pytest.approx(far)
    # Between the burns it obeys the vis-viva equation.
    coast = position[arrival // 4 : 3 * arrival // 4]
    radius = norm(coast[1:] + coast[:-1], axis=1) / 2
    assert speeds(coast) == pytest.approx(np.sqrt(MU * (2 / radius - 1 / axis)), rel=0.01)


def test_a_lambert_transfer_falls_freely_and_parks_round_its_target_on_time():
    moon = planet("Moon", center=(60, 0, 0), radius=3.0, gravity=1.6)
    leg = FlightLeg(0, "LAMBERT", 0, 500, "Moon", altitude=3)
    (position, _), crashes = flown(18 * Z, leg, bodies=[planet(), moon])
    assert norm(position[500:] - 60 * X, axis=1) == pytest.approx(6)
    assert speeds(position[500:]) == pytest.approx(np.sqrt(1.6 * 3**2 / 6), rel=1e-4)
    coast = position[300:390]
    pull = -MU * coast[1:-1] / norm(coast[1:-1], axis=1, keepdims=True) ** 3
    assert np.diff(coast, 2, axis=0) * FPS**2 == pytest.approx(pull, abs=1e-3)
    assert not crashes


def test_velocity_never_jumps_from_launch_through_transfer_to_landing():
    moon = planet("Moon", center=(60, 0, 0), radius=3.0, gravity=1.6)
    legs = (
        FlightLeg(0, "LAUNCH", 10, 200),
        FlightLeg(1, "LAMBERT", 220, 600, "Moon"),
        FlightLeg(2, "LAND", 620, 850),
    )
    (position, _), crashes = flown(RADIUS * Z, *legs, bodies=[planet(), moon])
    jumps = norm(np.diff(position, 2, axis=0), axis=1) * FPS
    assert jumps.max() < 0.1 * speeds(position).max()
    assert norm(position[-1] - 60 * X) == pytest.approx(3 + LEGS)
    assert not crashes


def test_an_orbit_through_another_body_is_reported_at_the_frame_that_it_enters():
    rock = planet("Rock", center=(0, 0, -18), radius=2.0)
    _, crashes = flown(18 * Z, FlightLeg(0, "LAND", 700, 890), bodies=[planet(), rock])
    entry = (np.pi - 2 * np.arcsin(1 / 18)) / np.sqrt(MU / 18**3) * FPS
    assert crashes[0] == ("Rock", pytest.approx(entry, abs=2))


@pytest.mark.parametrize(
    ("start", "leg", "gravity", "setting", "words"),
    [
        (RADIUS * Z, FlightLeg(0, "LAND", 0, 100), GRAVITY, "kind", "needs an orbit"),
        (RADIUS * Z, FlightLeg(0, "LAUNCH", 0, 100), 0.0, "body", "no gravity"),
        (15 * Z, FlightLeg(0, "HOHMANN", 0, 100, altitude=20), GRAVITY, "frame_end", "257 frames"),
    ],
)
def test_an_impossible_leg_names_its_setting(start, leg, gravity, setting, words):
    with pytest.raises(NebulaError, match=words) as caught:
        flown(start, leg, bodies=[planet(gravity=gravity)])
    assert caught.value.problem.setting == f"flight.legs[0].{setting}"
