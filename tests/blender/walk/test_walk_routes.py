import bpy
import numpy as np
import pytest

from nebula_addon import api
from support.cast import FEET, add_character
from support.scenes import (
    add_ball,
    add_curve,
    add_object,
    add_rough_planet,
    assert_same,
    bone_worlds,
    configure,
    degrees_between,
    forwards,
    key,
    places,
    push_down,
    turn_degrees,
    ups,
    worlds,
)
from support.scoring import airborne_share, foot_tracks, joint_turns, score

pytestmark = pytest.mark.slow


@pytest.fixture
def planet():
    return add_ball(subdivisions=6)


@pytest.fixture
def rig(scene, planet):
    scene.frame_end = 144
    rig, _ = add_character("mannequin")
    rig.location.z = 10
    return api.walk_on_planet(rig, planet)


def baked(rig):
    assert api.bake().warnings == ()
    return worlds(rig)


def speeds(motion):
    return np.linalg.norm(np.diff(places(motion), axis=0), axis=1) * 24


def on_ball(x, y, radius=10):
    return x, y, np.sqrt(radius**2 - x * x - y * y)


def strides_a_second(rig, frames):
    swing = bone_worlds(rig, frames)
    ahead = np.sum(
        np.diff(places(swing)[:, [rig.pose.bones.find(f) for f in FEET]], axis=1)[:, 0]
        * forwards(worlds(rig, frames)),
        axis=1,
    )
    rising = np.flatnonzero((ahead[:-1] < 0) & (ahead[1:] >= 0))
    crossings = rising - ahead[rising] / (ahead[rising + 1] - ahead[rising])
    return 24 / np.diff(crossings).mean()


def test_walker_crosses_both_poles_upright_at_an_even_speed_without_spinning(rig, planet, scene):
    planet.scale, scene.frame_end = (0.3,) * 3, 400
    motion = baked(rig)
    assert places(motion)[:, 2].min() < -2.99
    assert np.allclose(np.linalg.norm(places(motion), axis=1), 3, atol=0.005)
    assert degrees_between(ups(motion), places(motion)).max() < 0.01
    assert np.allclose(turn_degrees(motion[1:], motion[:-1]), np.degrees(1.25 / 24 / 3), rtol=0.03)


def test_speed_over_rough_ground_is_even_and_facets_do_not_shake_the_body(rig):
    configure(rig.nebula.walk, planet=add_rough_planet(), speed=1.1)
    motion = baked(rig)
    assert np.allclose(speeds(motion), 1.1, rtol=0.01)
    assert np.linalg.norm(np.diff(places(motion), 2, axis=0), axis=1).max() * 24**2 < 2
    assert turn_degrees(motion[1:], motion[:-1]).max() < 0.3


def test_walker_sets_off_from_the_ground_under_it_the_way_it_faces(rig):
    configure(rig, location=(30, 0, 0), rotation_euler=(0, np.pi / 2, 0))
    rig.rotation_euler.rotate_axis("Z", np.pi / 2)
    motion = baked(rig)
    assert np.allclose(places(motion)[0], (10, 0, 0), atol=0.01)
    assert degrees_between(forwards(motion)[0], (0, 0, -1)) < 0.1


@pytest.mark.parametrize("place", [(3, 2, 14), (0, 0, -10)])
def test_walker_stops_at_its_target_with_both_feet_down(rig, planet, scene, place):
    scene.frame_end = 144 if place[2] > 0 else 680
    configure(rig.nebula.walk, route="TARGET", target=add_object("Target", place))
    motion = baked(rig)
    assert degrees_between(places(motion)[-1], place) < 0.1
    assert np.abs(np.diff(speeds(motion))).max() < 0.15
    for track in foot_tracks(rig, FEET, frames=range(scene.frame_end - 15, scene.frame_end)):
        assert np.abs(track - track[0]).max() < 1e-3
        assert np.linalg.norm(track, axis=-1).min() == pytest.approx(10, abs=0.01)


def test_curve_with_uneven_points_is_followed_at_an_even_speed(rig, planet):
    angles = np.linspace(0, 1, 60) ** 3 * 1.5 * np.pi
    curve = add_curve([on_ball(3 * np.cos(a), 3 * np.sin(a)) for a in angles], "POLY")
    curve.data.bevel_depth = 0.2
    configure(rig.nebula.walk, route="CURVE", curve=curve)
    motion = baked(rig)
    assert np.allclose(np.linalg.norm(places(motion)[:, :2], axis=1), 3, atol=0.04)
    assert np.ptp(speeds(motion)) < 0.02
    assert degrees_between(forwards(motion)[10:-1], np.diff(places(motion), axis=0)[10:]).max() < 3
    score(rig, planet, FEET).assert_planted()


def test_sharp_corner_is_rounded(rig, planet):
    corners = [on_ball(0, 0), on_ball(0, -3), on_ball(6, -3)]
    configure(rig.nebula.walk, route="CURVE", curve=add_curve(corners, "POLY"))
    motion = baked(rig)
    assert turn_degrees(motion[1:], motion[:-1]).max() < 8
    assert np.linalg.norm(places(motion) - corners[1], axis=1).min() < 0.3
    assert np.ptp(speeds(motion)) < 0.05
    score(rig, planet, FEET).assert_planted()


def test_keys_are_reached_on_their_frames_without_easing_into_a_slide(rig, planet):
    stops = {1: on_ball(0, 0), 60: on_ball(3, 0), 130: on_ball(5, 3)}
    key(rig, "location", {frame: np.multiply(p, 1.3) for frame, p in stops.items()}, "BEZIER")
    rig.nebula.walk.route = "KEYS"
    motion = baked(rig)
    assert np.allclose(places(motion)[[0, 59, 129]], list(stops.values()), atol=0.06)
    assert np.ptp(speeds(motion)[:52]) < 0.02
    score(rig, planet, FEET, frames=range(1, 125)).assert_planted()


@pytest.mark.parametrize("last", [(2, 2), (0, 0)])
def test_walker_stands_on_its_mark_before_a_turn(rig, last):
    mark = on_ball(2, 0)
    key(rig, "location", {1: on_ball(0, 0), 40: mark, 70: mark, 110: on_ball(*last)}, "BEZIER")
    rig.nebula.walk.route = "KEYS"
    waiting = places(baked(rig))[39:65]
    assert np.linalg.norm(waiting - mark, axis=1).max() < 0.06
    assert np.ptp(waiting, axis=0).max() < 1e-3


def test_keys_give_only_the_path_once_a_speed_is_set(rig):
    key(rig, "location", {1: on_ball(0, 0), 10: on_ball(9, 0)}, "BEZIER")
    configure(rig.nebula.walk, route="KEYS", speed=1)
    assert np.allclose(speeds(baked(rig)), 1, atol=0.01)


def test_walker_turns_round_on_keys_that_go_there_and_back(rig):
    key(rig, "location", {1: on_ball(0, 0), 70: on_ball(3, 0), 140: on_ball(0, 0)})
    rig.nebula.walk.route = "KEYS"
    motion = baked(rig)
    assert forwards(motion)[30, 0] > 0.9
    assert forwards(motion)[110, 0] < -0.9
    assert turn_degrees(motion[1:], motion[:-1]).max() < 30


def test_steering_turns_left_at_the_keyed_rate(rig, planet):
    configure(planet, scale=(30,) * 3, location=(0, 0, -290))
    rig.nebula.walk.route = "STEER"
    key(rig, "nebula.walk.turn_rate", {1: 0, 25: np.pi / 4, 73: 0}, "CONSTANT")
    motion = baked(rig)
    assert degrees_between(forwards(motion)[[20, 100]], [(0, -1, 0), (1, 0, 0)]).max() < 1
    assert degrees_between(forwards(motion)[:-1], np.diff(places(motion), axis=0)).max() < 5
    score(rig, planet, FEET).assert_planted()


def test_walker_steps_round_on_the_spot(rig):
    configure(rig.nebula.walk, route="STEER", turn_rate=0.5)
    key(rig, "nebula.walk.speed", {1: 0})
    motion = baked(rig)
    assert speeds(motion).max() < 1e-3
    assert turn_degrees(motion[48], motion[0]) == pytest.approx(np.degrees(1), abs=0.1)
    for track in foot_tracks(rig, FEET):
        assert np.mean(np.abs(np.diff(track, axis=0)).max(axis=(1, 2)) < 0.002) > 0.4


def test_feet_do_not_cross_in_a_quick_turn_on_the_spot(rig):
    configure(rig.nebula.walk, route="STEER", turn_rate=1.5)
    key(rig, "nebula.walk.speed", {1: 0})
    left, right = (bone_worlds(rig)[:, rig.pose.bones.find(foot)] for foot in FEET)
    assert turn_degrees(left, right).max() < 50
    assert np.linalg.norm(places(left) - places(right), axis=1).min() > 0.1


def test_first_step_from_standing_goes_forward(rig):
    key(rig, "nebula.walk.speed", {1: 0, 24: 1.25}, "BEZIER")
    for track in foot_tracks(rig, FEET, frames=range(1, 30)):
        assert (track[:, :, 1].mean(axis=1) - track[0, :, 1].mean()).max() < 0.02


def test_keyed_speed_changes_stride_and_cadence_together(rig, planet, scene):
    scene.frame_end = 240
    key(rig, "nebula.walk.speed", {110: 0.8, 130: 1.7})
    assert np.allclose(speeds(baked(rig))[[50, 200]], (0.8, 1.7), atol=0.01)
    slow, fast = strides_a_second(rig, range(1, 105)), strides_a_second(rig, range(135, 240))
    assert fast / slow > 1.25
    assert (1.7 / fast) / (0.8 / slow) > 1.25
    score(rig, planet, FEET).assert_planted()


def test_walker_starts_runs_and_stops_with_its_feet_in_phase(rig, scene):
    scene.frame_end, planet, actions = 330, add_rough_planet(), bpy.data.actions
    configure(
        rig.nebula.walk, planet=planet, idle_action=actions["Idle"], run_action=actions["Run"]
    )
    pace = {20: 0, 40: 1.25, 90: 1.25, 130: 3.2, 200: 3.2, 240: 1.25, 270: 0}
    key(rig, "nebula.walk.speed", pace)
    baked(rig)
    score(rig, planet, FEET, frames=range(20, 280)).assert_planted()
    assert airborne_share(rig, planet, FEET, range(45, 90)) == 0
    assert airborne_share(rig, planet, FEET, range(130, 200)) > 0.1
    assert max(joint_turns(rig).values()) < 50
    # Its first step leaves the ground half a second before the body moves.
    for frames in (range(1, 6), range(300, 330)):
        assert all(np.abs(t - t[0]).max() < 2e-3 for t in foot_tracks(rig, FEET, frames=frames))
    chest = bone_worlds(rig, range(300, 331, 5))[:, rig.pose.bones.find("chest")]
    assert turn_degrees(chest[0], chest).max() > 0.1, "the idle clip breathes"


@pytest.mark.parametrize("route", ["AROUND", "CURVE"])
def test_looping_lap_ends_in_the_pose_that_it_began_with(rig, scene, route):
    scene.frame_end, planet = 460, add_rough_planet(0.3)
    ring = add_curve([(2, 0, 0), (0, 2, 0), (-2, 0, 0), (0, -2, 0)], cyclic=True)
    configure(rig.nebula.walk, planet=planet, route=route, curve=ring, loop=True)
    lap = api.inspect_walk(rig).lap_frames
    baked(rig)
    assert 100 < lap < 440
    assert_same(
        bone_worlds(rig, range(1, 20)), bone_worlds(rig, range(lap + 1, lap + 20)), 0.05, 5e-4
    )


@pytest.mark.parametrize("route", ["AROUND", "STEER", "TARGET"])
def test_pose_does_not_depend_on_where_the_range_ends(rig, route):
    configure(
        rig.nebula.walk, planet=add_rough_planet(), route=route, target=add_object("T", (9, 0, -5))
    )
    key(rig, "nebula.walk.speed", {30: 1.4, 44: 0, 400: 0, 410: 2})
    key(rig, "nebula.walk.turn_rate", {1: 0.3, 300: -0.5})
    api.bake(frame_end=46)
    short = bone_worlds(rig, range(30, 47))
    api.bake(frame_start=30, frame_end=700)
    assert_same(short, bone_worlds(rig, range(30, 47)))


def test_keys_that_are_pushed_down_are_the_same_route(scene, walker):
    scene.frame_end, walker.nebula.walk.route = 40, "KEYS"
    key(walker, "location", {1: (0, 0, 0), 20: (0, -1, 0), 40: (1, -1, 0)}, "BEZIER")
    before = worlds(walker)
    push_down(walker)
    assert_same(worlds(walker), before)
