"""Sites, steering, wayfinding and the orbits of fleets, on an exact level floor."""

import numpy as np
import pytest
from numpy.linalg import norm

from nebula_addon.core.crowd.neighbours import pairs_within
from nebula_addon.core.crowd.orbits import Band, fleet, ring
from nebula_addon.core.crowd.simulation import CrowdSetup, simulate_crowd
from nebula_addon.core.crowd.steering import DynamicObstacles, Walkers, steer
from nebula_addon.core.crowd.walkable import Colliders, WalkableArea, find_sites, region_of
from nebula_addon.core.crowd.wayfinding import flow_field_to
from nebula_addon.core.errors import NebulaError
from nebula_addon.core.world.ground import Ground
from nebula_addon.core.world.shapes import Plane
from support.exact_ground import Ball

X, Y, Z = np.eye(3)
ORIGIN = np.zeros(3)
RADIUS, HEIGHT, ROOM, STEP = 0.3, 1.8, 0.4, 0.4
SQUARE = 20.0 * np.array([[-X - Y, X - Y, X + Y], [-X - Y, X + Y, Y - X]])


class Floor:
    """The plane z = 0, with a gap wherever `is_gap` holds."""

    def __init__(self, is_gap):
        self.is_gap = is_gap

    def cast(self, origins, directions, reach):
        falls = directions[:, 2] < 0
        hit = origins[:, 2] / np.where(falls, -directions[:, 2], 1)
        x, y, _ = (origins + directions * hit[:, None]).T
        return np.where(falls & (hit >= 0) & (hit <= reach) & ~self.is_gap(x, y), hit, np.inf)


class Straight:
    def turn(self, position, heading, up):
        return np.zeros(len(position))

    def reach(self, position, pairs):
        return np.full(len(position), np.inf)


@pytest.fixture
def random():
    return np.random.default_rng(1)


def floor(is_gap=lambda x, y: x > np.inf, props=None):
    ground = Ground(Floor(is_gap), shape=Plane(np.inf, ORIGIN, 20 * (X + Y)))
    return WalkableArea(ground, np.radians(30), props)


def walkers(count):
    sizes = Colliders(np.full(count, RADIUS), np.full(count, HEIGHT))
    return Walkers(sizes, np.full(count, ROOM), np.full(count, STEP))


def nobody(steps):
    return DynamicObstacles(np.zeros((steps + 1, 0, 3)), np.zeros(0))


def crowd(count, steps, spread, target=None):
    others = nobody(steps)
    return CrowdSetup("Crowd", floor(), SQUARE, walkers(count), others, ORIGIN, spread, target, 1.5)


def least_gap(places):
    """The least distance between two of (..., points, 3)."""
    first, second = np.triu_indices(places.shape[-2], 1)
    return norm(places[..., first, :] - places[..., second, :], axis=-1).min()


def test_the_grid_finds_the_same_pairs_as_trying_them_all(random):
    points, others = random.uniform(-5, 5, (2, 200, 3))
    own, other, distance = pairs_within(points, others, 1.5)
    every = norm(points[:, None] - others, axis=-1)
    assert sorted(np.column_stack([own, other]).tolist()) == np.argwhere(every < 1.5).tolist()
    assert distance == pytest.approx(every[own, other])


def test_sites_are_apart_and_even_over_the_ground_that_can_be_stood_on(random):
    who, region = walkers(300), region_of(SQUARE, ORIGIN, 18.0)
    taken, anywhere = (np.zeros((0, 3)), np.zeros(0)), lambda points, _: np.ones(len(points), bool)
    half = floor(lambda x, y: x < 0)
    places, placed = find_sites(half, region, who.colliders, who.room / 2, taken, anywhere, random)
    assert placed.all() and least_gap(places) >= ROOM
    assert places[:, 0].min() > 0 and norm(places, axis=1).max() <= 18
    # Half of a disc's area lies within its radius over the root of two.
    assert np.mean(norm(places, axis=1) < 18 / np.sqrt(2)) == pytest.approx(0.5, abs=0.08)


def test_a_crowd_that_cannot_fit_blames_its_count(random):
    with pytest.raises(NebulaError, match="room for only about") as caught:
        simulate_crowd(crowd(100, 1, spread=2.0), random)
    assert caught.value.problem.setting == "crowd.count"


def test_two_who_meet_head_on_pass_each_other_on_the_right():
    start, heading = np.array([-4 * X, 4 * X]), np.array([X, -X])
    places = steer(floor(), walkers(2), start, heading, Straight(), nobody(22))
    assert least_gap(places) >= 2 * ROOM
    assert places[-1, 0, 0] > 3 and places[-1, 1, 0] < -3
    assert places[10, 0, 1] < 0 < places[10, 1, 1]


def test_a_walker_keeps_out_of_a_prop_and_back_from_an_edge():
    post = Ball(1.0, (3, 0, 1))
    walkable = floor(lambda x, y: np.hypot(x, y) > 7, post)
    path = steer(walkable, walkers(1), ORIGIN[None], X[None], Straight(), nobody(60))[:, 0]
    assert norm(path - 3 * X, axis=1).min() > 1 and norm(path, axis=1).max() < 7
    assert norm(np.diff(path, axis=0), axis=1).sum() > 0.7 * 60 * STEP


def test_a_walker_makes_way_for_one_who_will_not():
    coming = DynamicObstacles(np.linspace([8 * X], [-4 * X], 31), np.array([ROOM]))
    places = steer(floor(), walkers(1), ORIGIN[None], X[None], Straight(), coming)
    assert norm(places - coming.places, axis=-1).min() >= 2 * ROOM


def test_wanderers_never_touch_or_hurry_and_a_seed_repeats_them():
    places, again = (
        simulate_crowd(crowd(30, 40, 6.0), np.random.default_rng(3)).places for _ in range(2)
    )
    assert np.array_equal(places, again)
    assert least_gap(np.linspace(places[:-1], places[1:], 5)) >= 2 * ROOM - 1e-9
    moves = norm(np.diff(places, axis=0), axis=-1)
    assert moves.max() <= STEP + 1e-9 and moves.mean() > STEP / 2
    assert places[..., 2] == pytest.approx(0, abs=1e-9)


def test_a_crowd_gathers_round_its_target_and_stops(random):
    paths = simulate_crowd(crowd(12, 90, 8.0, target=ORIGIN), random)
    away = norm(paths.places[-1], axis=1)
    assert paths.cut_off == 0 and away.min() > 1.5 and away.max() < 4
    assert np.array_equal(paths.places[-1], paths.places[-5])


def test_the_way_to_a_target_goes_round_a_trench_and_an_island_has_none(random):
    def is_gap(x, y):
        moat = np.abs(np.hypot(x, y - 9) - 2.5) < 1
        return moat | ((np.abs(x) < 1) & (y > -5) & (y < 7))

    region, target = region_of(SQUARE, ORIGIN, 13.0), 5 * X
    field = flow_field_to(target, 0.5, floor(is_gap), region, (RADIUS, HEIGHT), random)
    assert field.is_reachable(np.array([-5 * X, 9 * Y])).tolist() == [True, False]
    path = [-5 * X]
    while norm(path[-1] - target) > 0.1 and len(path) < 500:
        onward = field.waypoint_from(path[-1][None])[0] - path[-1]
        path.append(path[-1] + 0.1 * onward / norm(onward))
    assert not is_gap(*np.array(path).T[:2]).any()
    shortest = 2 * np.hypot(4, 5) + 2  # by the trench's two corners
    assert shortest < 0.1 * len(path) < 1.3 * shortest


def test_a_ring_fills_its_band_evenly_within_its_inclination(random):
    start, axis = ring(Band(10, 20, 0.2), np.full(4000, 0.5), random)
    radius = norm(start, axis=1)
    assert radius.min() >= 10.5 and radius.max() <= 19.5
    assert np.median(radius) == pytest.approx(np.sqrt((10.5**2 + 19.5**2) / 2), rel=0.02)
    assert np.arccos(axis[:, 2]).max() == pytest.approx(0.2, abs=1e-3)
    assert np.sum(start * axis, axis=1) == pytest.approx(0, abs=1e-9)


def test_the_ships_of_a_fleet_never_meet_in_a_whole_lap(random):
    start, axis = fleet(Band(10, 14, 1.0), np.full(60, 0.8), random)
    angle = np.linspace(0, 2 * np.pi, 360)[:, None, None]
    assert len(start) == 60
    assert least_gap(start * np.cos(angle) + np.cross(axis, start) * np.sin(angle)) >= 1.6


def test_a_fleet_stops_short_when_its_band_is_full(random):
    start, _ = fleet(Band(9, 11, 0.0), np.ones(100), random)
    # All are on one circle, which holds at most 31 chords of length two.
    assert 15 < len(start) <= 31 and least_gap(start) >= 2
