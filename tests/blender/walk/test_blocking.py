"""Marks, waits and turning on the spot."""

import bpy
import numpy as np
import pytest
from numpy.linalg import norm

from nebula_addon import api
from nebula_addon.assets.mannequin import add_mannequin
from nebula_addon.workflows.tools.marks import be_here
from support.cast import FEET
from support.handling import spin, spot_toward
from support.scenes import (
    assert_same,
    bone_worlds,
    evaluated,
    forwards,
    key,
    keys_of,
    places,
    play,
    turn_degrees,
    worlds,
)
from support.scoring import foot_tracks, joint_turns, score
from support.worlds import add_shaped, add_world, seen_from, set_walking

MARK = (0, -3, 0)


def on_floor(route, marks=None):
    floor = add_shaped("PLANE", falloff="CONSTANT")
    floor.scale = (10, 10, 10)
    hero = set_walking(floor, (0, 0, 0))
    hero.nebula.walk.route = route
    if marks:
        key(hero, "location", marks, "BEZIER")
        bpy.context.scene.frame_end = max(marks)
    return hero


def heading(hero, frames):
    """In degrees to the left of -Y."""
    way = forwards(worlds(hero, frames))
    return np.degrees(np.unwrap(np.arctan2(way[:, 0], -way[:, 1])))


def gap_between_boots(hero):
    def gap():
        bones = evaluated(hero).pose.bones
        along = np.linspace(-0.3, 1, 14)[:, None]
        ends = ((bones[f"foot.{s}"].head, bones[f"toe.{s}"].tail) for s in "LR")
        left, right = (np.array(heel) + along * np.array(toe - heel) for heel, toe in ends)
        return norm(left[:, None] - right, axis=-1).min()

    return play(gap).min()


@pytest.mark.parametrize(("goal", "turn"), [((0, 0, 0), 180), ((-3, -3, 0), -90)])
def test_it_waits_facing_the_way_it_came_and_turns_as_it_leaves(goal, turn):
    hero = on_floor("KEYS", {1: (0, 0, 0), 60: MARK, 110: MARK, 170: goal})
    live = bone_worlds(hero, [105, 50])
    assert not api.bake().warnings
    assert_same(bone_worlds(hero, [105, 50]), live)
    assert heading(hero, [40, 60, 85, 103, 120]).take([0, 1, 2, 4]) == pytest.approx(
        [0, 0, 0, turn], abs=0.5
    )
    path = places(worlds(hero))
    assert norm(path[59:105] - MARK, axis=1).max() < 0.01
    assert np.abs(path[:60, 0]).max() < 0.01
    assert np.sum(forwards(worlds(hero))[:-1] * np.diff(path, axis=0), axis=1).min() > -1e-4
    assert gap_between_boots(hero) > 0.1
    score(hero, hero.nebula.walk.planet, FEET).assert_planted()


def test_a_wait_does_not_depend_on_where_the_range_ends():
    hero = on_floor("KEYS", {1: (0, 0, 0), 60: MARK, 110: MARK, 170: (0, 0, 0)})
    api.bake(frame_end=100)
    short = bone_worlds(hero, [100])
    api.bake()
    assert_same(bone_worlds(hero, [100]), short)


@pytest.mark.parametrize("first", [1, 60])
def test_rotation_keys_in_a_wait_turn_it_and_it_still_leaves_the_right_way(first):
    hero = on_floor("KEYS", {1: (0, 0, 0), 60: (3, 0, 0), 150: (3, 0, 0), 210: (6, 0, 0)})
    key(hero, "rotation_euler", {first: (0, 0, 0), 90: (0, 0, -np.pi / 3)}, "BEZIER")
    assert heading(hero, [30, 55, 100, 125, 165]) == pytest.approx([90, 90, 30, 30, 90], abs=0.5)


def test_it_waits_as_it_was_stood_before_its_first_key_and_turns_after_its_last():
    hero = on_floor("KEYS", {40: (0, 0, 0), 100: (3, 0, 0)})
    key(hero, "rotation_euler", {110: (0, 0, 0), 130: (0, 0, np.pi / 4)})
    assert heading(hero, [1, 15, 70, 105, 140]) == pytest.approx([0, 0, 90, 90, 135], abs=0.5)


@pytest.mark.parametrize(
    ("rate", "has_idle"), [(1.2, False), (3.3, True), (-3.3, False), (7, True)]
)
def test_on_the_spot_it_steps_round_behind_its_head_and_its_boots_never_meet(scene, rate, has_idle):
    hero, scene.frame_end = on_floor("STEER"), 70
    if not has_idle:
        hero.nebula.walk.idle_action = None
    key(hero, "nebula.walk.speed", {1: 0})
    key(hero, "nebula.walk.turn_rate", {20: 0, 23: rate, 43: rate, 46: 0})
    api.bake()
    assert gap_between_boots(hero) > 0.1
    assert max(joint_turns(hero).values()) < 35
    left, right = (
        np.abs(np.diff(t, axis=0)).max(axis=(1, 2)) < 0.003 for t in foot_tracks(hero, FEET)
    )
    assert (left | right).mean() > 0.85
    head, hips = (bone_worlds(hero, [22, 70])[:, hero.pose.bones.find(b)] for b in ("head", "hips"))
    assert np.sign(np.cross(hips[0, :3, 0], head[0, :3, 0])[2]) == np.sign(rate)
    assert turn_degrees(head, hips)[0] > 12 > turn_degrees(head, hips)[1]


def click(hero, frame, direction):
    bpy.context.scene.frame_set(frame)
    notes = be_here(bpy.context.scene, hero, spot := spot_toward(hero, direction))
    return spot.place_planet, notes


def test_one_click_puts_it_there_on_that_frame_and_a_second_has_it_wait(scene):
    planet, hero = add_world(), add_mannequin(scene)
    hero.location.z = 10
    spin(planet)
    start = places(seen_from(planet, hero, [1]))[0]
    first, _ = click(hero, 60, (0.3, 0, 1))
    click(hero, 90, (0.305, 0.003, 1))
    hero.nebula.walk.speed = 2
    last, notes = click(hero, 150, (0.3, -0.3, 1))
    assert "Speed is now Auto" in notes[0]
    path = places(seen_from(planet, hero, [1, 60, 75, 85, 150]))
    assert norm(path - [start, first, first, first, last], axis=1).max() < 0.03


def test_a_mark_is_refused_where_its_timing_would_be_ignored():
    hero = set_walking(add_world(), (0, 0, 10))
    key(hero, "nebula.walk.speed", {1: 1})
    before = keys_of(hero)
    with pytest.raises(api.NebulaError, match="keyed speed decides when it arrives"):
        click(hero, 20, (0.1, 0, 1))
    assert (keys_of(hero), hero.nebula.walk.route) == (before, "AROUND")


def jump_on(hero, frame, forward=0):
    hero.nebula.jump.enabled, takeoff = True, hero.nebula.jump.takeoffs.add()
    takeoff.frame, takeoff.velocity = frame, (0, forward, 3)


@pytest.mark.parametrize(
    ("frame", "forward", "stands"),
    [(30, 0, 3), (41, 0, 3), (45, 1, 3.85), (70, 0, 3)],
    ids=["short of its mark", "onto it", "past it", "on the spot"],
)
def test_a_wait_and_its_turn_outlast_a_jump(frame, forward, stands):
    hero = on_floor("KEYS", {1: (0, 0, 0), 60: MARK, 150: MARK, 200: (3, -3, 0)})
    key(hero, "rotation_euler", {95: (0, 0, 0), 115: (0, 0, -0.5)})
    jump_on(hero, frame, forward)
    waiting, still, last = places(worlds(hero, [90, 140, 200]))
    assert waiting == pytest.approx((0, -stands, 0), abs=0.2)
    assert norm(still - waiting) < 0.01 > norm(last - (3, -3, 0))
    assert heading(hero, [90, 122]) == pytest.approx([0, np.degrees(-0.5)], abs=1)


def test_it_turns_at_a_last_mark_that_it_has_jumped_onto():
    hero = on_floor("KEYS", {1: (0, 0, 0), 60: MARK})
    key(hero, "rotation_euler", {80: (0, 0, 0), 100: (0, 0, 1)})
    jump_on(hero, 45)
    assert heading(hero, [75, 110]) == pytest.approx([0, np.degrees(1)], abs=1)


def test_a_jump_on_the_way_back_does_not_send_it_out_again():
    hero = on_floor("KEYS", {1: (0, 0, 0), 90: (0, -5, 0), 120: (0, -5, 0), 210: (0, 0, 0)})
    jump_on(hero, 140)
    ahead = places(worlds(hero, range(140, 211, 5)))[:, 1]
    assert np.diff(ahead).min() > 0
    assert ahead[-1] == pytest.approx(0, abs=0.01)
