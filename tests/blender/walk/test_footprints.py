"""Footprints that are listed, moved and turned."""

from functools import partial
from types import SimpleNamespace

import bpy
import numpy as np
import pytest
from mathutils import Vector
from numpy.linalg import norm

from nebula_addon import api
from nebula_addon.ui.operators.mouse.blocking import NEBULA_OT_move_footprint
from nebula_addon.workflows.tools.spots import Spot, grounds_for
from support.cast import FEET, add_character, on_rough_planet
from support.scenes import (
    assert_same,
    bone_worlds,
    key,
    places,
    reopen,
    turn_degrees,
    worlds,
)
from support.scoring import joint_turns, score
from support.worlds import add_shaped, set_walking

ASIDE = Vector((-0.2, -0.1, 0))


@pytest.fixture
def hero(scene):
    floor, scene.frame_end = add_shaped("PLANE"), 72
    return set_walking(floor, (0, 2, 0))


def a_right_footprint(hero):
    return [each for each in api.footprints(hero) if each.foot == "foot.R"][2]


def foot_on(hero, footprint):
    middle = (footprint.frame_down + footprint.frame_up) // 2
    return bone_worlds(hero, [middle])[0, hero.pose.bones.find(footprint.foot)]


def test_footprints_come_in_time_order_and_lie_under_the_feet(hero):
    found = api.footprints(hero)
    assert [each.frame_down for each in found] == sorted(each.frame_down for each in found)
    assert [each.foot for each in found[2:6]] in (FEET * 2, FEET[::-1] * 2)
    for each in found[2:-1]:
        assert 14 <= each.frame_up - each.frame_down <= 18
        assert norm(places(foot_on(hero, each)) - each.location - np.array([0, 0, 0.085])) < 0.02


def test_one_moves_and_turns_alone_and_stays_so_through_a_bake_and_a_saved_file(hero, tmp_path):
    before, chosen = api.footprints(hero), a_right_footprint(hero)
    was, path = foot_on(hero, chosen), worlds(hero)
    api.move_footprint(hero, "foot.R", chosen.frame_down, chosen.location + ASIDE, turn=-0.5)
    for old, new in zip(before, api.footprints(hero), strict=True):
        assert (new.location - old.location - ASIDE * (old == chosen)).length < 1e-3
    live = foot_on(hero, chosen)
    assert places(live) - places(was) == pytest.approx(np.array(ASIDE), abs=0.01)
    assert turn_degrees(live, was) == pytest.approx(np.degrees(0.5), abs=1)
    assert np.cross(was[:3, 1], live[:3, 1])[2] < 0
    assert not api.bake().warnings
    assert_same(worlds(hero), path)
    assert max(joint_turns(hero).values()) < 35
    name = hero.name
    hero = reopen(tmp_path / "moved.blend").objects[name]
    assert_same(foot_on(hero, chosen), live)
    api.clear()
    assert_same(foot_on(hero, chosen), live)


def test_on_a_rough_planet_that_spins_it_lands_on_the_place_and_stays_planted(scene):
    hero, _ = add_character("mannequin")
    planet = on_rough_planet(hero, seconds=3)
    hero.scale *= 1.2
    key(planet, "rotation_euler", {1: (0, 0, 0), 72: (1, 0, 1)})
    chosen = a_right_footprint(hero)
    frame = api.local_frame(hero, chosen.frame_down)
    for aside in (0.3, 0.15):
        goal = chosen.location + aside * frame.right
        api.move_footprint(hero, "foot.R", chosen.frame_up - 1, goal + frame.up)
        assert (a_right_footprint(hero).location - goal).cross(frame.up).length < 0.01
    assert len(hero.nebula.walk.footprints) == 1
    assert not api.bake().warnings
    score(hero, planet, FEET).assert_planted()


def test_a_foot_that_stands_keeps_its_moved_footprint_however_long(hero):
    key(hero, "nebula.walk.speed", {1: 0})
    row = hero.pose.bones.find("foot.R")
    was = places(bone_worlds(hero, [900]))[0, row]
    (right,) = (each for each in api.footprints(hero) if each.foot == "foot.R")
    api.move_footprint(hero, "foot.R", 5, right.location + ASIDE)
    assert places(bone_worlds(hero, [900]))[0, row] - was == pytest.approx(
        np.array(ASIDE), abs=0.005
    )


@pytest.mark.parametrize(
    ("setting", "value", "outcome"),
    [
        ("speed", 1.3, "stays where it was put"),
        ("speed", 1.9, "ignored"),
        ("phase", 0.5, "ignored"),
    ],
)
def test_it_says_so_when_the_walk_has_changed_under_it(hero, setting, value, outcome):
    chosen = a_right_footprint(hero)
    api.move_footprint(hero, "foot.R", chosen.frame_down, chosen.location + ASIDE)
    setattr(hero.nebula.walk, setting, value)
    (warning,) = api.bake().warnings
    assert 'the walk has changed under the moved footprint of "foot.R"' in warning
    assert outcome in warning
    nearest = min((each.location - chosen.location - ASIDE).length for each in api.footprints(hero))
    assert (nearest < 1e-3) == (outcome != "ignored")


def test_it_follows_a_renamed_foot(hero):
    chosen = a_right_footprint(hero)
    api.move_footprint(hero, "foot.R", chosen.frame_down, chosen.location + ASIDE)
    hero.data.bones["foot.R"].name = "Boot"
    assert not api.bake().warnings
    assert hero.nebula.walk.footprints[0].foot == "Boot"


def test_a_bad_edit_is_refused_by_name_and_loses_no_earlier_one(hero):
    chosen = a_right_footprint(hero)
    frame, place = chosen.frame_down, chosen.location + ASIDE
    api.move_footprint(hero, "foot.R", frame, place)
    for arguments, cause in [
        (("paw", frame, place), 'no foot "paw"'),
        (("foot.R", chosen.frame_up + 3, place), "is not on the ground"),
        (("foot.R", frame, place + Vector((2, 0, 0))), "cannot reach"),
        (("foot.R", frame, (0, float("nan"), 0)), "location is"),
        (("foot.R", frame, (0, 0)), "location is"),
        (("foot.R", frame, place, "left"), "turn is"),
    ]:
        with pytest.raises(api.NebulaError, match=cause):
            api.move_footprint(hero, *arguments)
    assert (a_right_footprint(hero).location - place).length < 1e-3
    bpy.context.view_layer.objects.active = hero
    bpy.ops.nebula.footprint_remove(index=0)
    assert a_right_footprint(hero) == chosen


@pytest.mark.parametrize("turns", [False, True])
def test_a_drag_from_a_footprint_moves_it_or_points_its_toes(hero, scene, turns):
    chosen, (picked,) = a_right_footprint(hero), grounds_for(scene, hero)
    start = np.array(chosen.location)
    stroke = Spot(picked, start), Spot(picked, start + np.array([-0.2, -0.2, 0]))
    tool = SimpleNamespace(subject=hero, stroke=stroke, turns=turns)
    tool._taken = partial(NEBULA_OT_move_footprint._taken, tool)
    assert not list(NEBULA_OT_move_footprint.finish(tool, bpy.context))
    moved = a_right_footprint(hero).location - chosen.location
    assert moved[:] == pytest.approx((0, 0, 0) if turns else (-0.2, -0.2, 0), abs=1e-3)
    assert hero.nebula.walk.footprints[0].turn == pytest.approx(-np.pi / 4 * turns, abs=1e-3)
