"""Clips and bodies that mislead: what is found is what the plain ones give."""

import bpy
import numpy as np
import pytest
from mathutils import Matrix, Quaternion

from nebula_addon import api
from nebula_addon.assets.mannequin import add_mannequin
from nebula_addon.scene.animation import curves
from support.cast import FEET, on_rough_planet
from support.creatures import CYCLE, add_creature, key_turns
from support.scenes import (
    add_box,
    add_curve,
    add_object,
    assert_same,
    bone_worlds,
    configure,
    evaluated,
    key,
    keys_of,
    places,
    play,
    snapshot,
    ups,
    worlds,
)
from support.scoring import score
from support.solvers import add_sheet


@pytest.fixture
def floor(scene):
    scene.frame_end = 48
    return add_sheet("Floor", (0, 0, 0), 30)


def rekeyed(curve, values, interpolation):
    curve.keyframe_points.clear()
    for frame, value in values.items():
        curve.keyframe_points.insert(frame, value).interpolation = interpolation


def stepped(curve):
    curve.modifiers.new("STEPPED").frame_step = 2


def constant_on_twos(curve):
    rekeyed(curve, {frame: curve.evaluate(frame) for frame in range(1, 28, 2)}, "CONSTANT")


def constant_on_ones(curve):
    rekeyed(curve, {frame: curve.evaluate(frame) for frame in range(1, 28)}, "CONSTANT")


def baked_on_twos(curve):
    rekeyed(curve, {f: curve.evaluate(f - (f + 1) % 2) for f in range(1, 28)}, "LINEAR")


def ends_in_a_hold(curve):
    rekeyed(curve, {f: curve.evaluate(min(f, 27)) for f in range(1, 60)}, "LINEAR")


def starts_with_a_hold(curve):
    rekeyed(curve, {f: curve.evaluate(max(f, 1)) for f in range(-20, 28)}, "LINEAR")


HOLDS = stepped, constant_on_twos, constant_on_ones, baked_on_twos, ends_in_a_hold


@pytest.mark.parametrize("hold", [*HOLDS, starts_with_a_hold])
def test_held_poses_change_neither_the_pace_nor_the_planting(scene, floor, hold):
    plain = api.inspect_walk(api.walk_on_planet(add_mannequin(scene), floor))
    hero = add_mannequin(scene)
    clip = hero.animation_data.action
    clip.use_frame_range = False
    for curve in curves.active_curves(hero).values():
        hold(curve)
    found = api.inspect_walk(api.walk_on_planet(hero, floor, action=clip))
    assert (found.feet, found.cycle[1] - found.cycle[0]) == (plain.feet, 26)
    assert found.pace == pytest.approx(plain.pace, rel=0.05)
    assert api.bake(objects=[hero]).quality[hero.name].slide.value < 2


def add_limb(rig, parent, head, tail, size):
    """A new bone that carries a box at its tail."""
    bpy.context.view_layer.objects.active = rig
    bpy.ops.object.mode_set(mode="EDIT")
    bone = rig.data.edit_bones.new("extra")
    bone.head, bone.tail, bone.parent = head, tail, rig.data.edit_bones[parent]
    bpy.ops.object.mode_set(mode="OBJECT")
    box = add_box("Extra", (0, 0, 0), size)
    box.parent, box.parent_type, box.parent_bone = rig, "BONE", "extra"


def test_a_tail_that_sweeps_the_floor_is_no_foot(floor):
    rig, feet = add_creature("horse")
    add_limb(rig, "body", (0, 0.5, 1.1), (0, 2.2, 0.08), (0.1,) * 3)
    sweep = 0.6 * np.sin(2 * np.pi * np.arange(CYCLE + 1) / CYCLE)
    key_turns(rig, "extra", [Quaternion((0, 0, 1), angle) for angle in sweep])
    found = api.inspect_walk(api.walk_on_planet(rig, floor))
    assert sorted(found.feet) == sorted(feet)
    assert found.facing[:] == pytest.approx((0, -1, 0), abs=0.05)


def test_a_sword_that_hangs_under_the_feet_is_no_foot(scene, floor):
    hero = add_mannequin(scene)
    hand = hero.data.bones["hand.R"]
    add_limb(hero, hand.name, hand.tail_local.copy(), (hand.tail_local.x, 0, -0.4), (0.05,) * 3)
    found = api.inspect_walk(api.walk_on_planet(hero, floor))
    assert (hero.nebula.walk.action.name, sorted(found.feet)) == ("Walk", ["foot.L", "foot.R"])


def test_a_rig_with_no_walk_stands_as_it_was_imported(scene, floor):
    hero, turn = add_mannequin(scene), Matrix.Rotation(np.pi / 2, 4, "X")
    bpy.data.batch_remove(bpy.data.actions)
    for data in hero.data, hero.children[0].data:
        data.transform(turn.inverted())
    hero.matrix_basis = turn
    api.walk_on_planet(hero, floor)
    as_modelled = worlds(hero, [1, 30]) @ np.array(turn.inverted())
    assert ups(as_modelled)[:, 2] == pytest.approx(1, abs=1e-4)
    assert as_modelled[1, 1, 3] < -1


def test_a_hold_is_cut_off_though_one_bone_moves_on_through_it(scene, floor):
    hero = add_mannequin(scene)
    clip = hero.animation_data.action
    clip.use_frame_range = False
    for (path, _), curve in curves.active_curves(hero).items():
        if '"head"' not in path:
            ends_in_a_hold(curve)
    key(hero, 'pose.bones["head"].location', {1: (0, 0, 0), 40: (0, 0.02, 0), 59: (0, 0, 0)})
    found = api.inspect_walk(api.walk_on_planet(hero, floor, action=clip))
    assert (sorted(found.feet), found.cycle) == (FEET, (1, 27))


def add_ik_empty(rig, bone, frames):
    """An empty that is keyed where this bone is, and leads the two bones above it."""
    empty = add_object(f"Target {bone.name}")
    empty.parent, empty.rotation_mode = rig, "QUATERNION"
    poses = play(lambda: evaluated(rig).pose.bones[bone.name].matrix.copy(), frames)
    poses = dict(zip(frames, map(Matrix, poses), strict=True))
    key(empty, "location", {frame: pose.translation for frame, pose in poses.items()})
    key(empty, "rotation_quaternion", {f: pose.to_quaternion() for f, pose in poses.items()})
    configure(bone.parent.constraints.new("IK"), target=empty, chain_count=2)
    bone.constraints.new("COPY_ROTATION").target = empty
    return empty


def test_legs_that_follow_empties_walk_planted_live_and_baked(scene):
    hero = add_mannequin(scene)
    plain = api.inspect_walk(api.walk_on_planet(add_mannequin(scene), add_sheet("F", (0, 0, 0), 9)))
    for foot in FEET:
        add_ik_empty(hero, hero.pose.bones[foot], range(1, 28))
    for (path, _), curve in curves.active_curves(hero).items():
        if "thigh" in path or "shin" in path:
            rekeyed(curve, {1: curve.evaluate(4)}, "LINEAR")
    hero.nebula.walk.action = hero.animation_data.action
    planet = on_rough_planet(hero, seconds=3)
    assert api.inspect_walk(hero).pace == pytest.approx(plain.pace, rel=0.02)
    live, before = bone_worlds(hero), snapshot()
    api.bake(objects=[hero])
    assert_same(bone_worlds(hero), live, degrees=0.1, distance=1e-3)
    score(hero, planet, FEET).assert_planted()
    api.clear(objects=[hero])
    assert snapshot() == before


def test_an_ik_target_that_is_not_part_of_the_clip_keeps_its_own_keys(scene, floor):
    hero = add_mannequin(scene)
    reach = add_ik_empty(hero, hero.pose.bones["hand.L"], [1, 45])
    own = keys_of(reach)
    api.walk_on_planet(hero, floor)
    assert api.bake().quality[hero.name].slide.value < 1
    assert keys_of(reach) == own


def test_a_follow_path_on_the_root_bone_becomes_the_route(scene, floor):
    hero, path = add_mannequin(scene), add_curve([(0, 0, 0), (9, 0, 0)], "POLY")
    key(path.data, "eval_time", {1: 0, 48: 100})
    follow = next(b for b in hero.pose.bones if not b.parent).constraints.new("FOLLOW_PATH")
    follow.target = path
    api.walk_on_planet(hero, floor)
    report = api.bake()
    assert report.warnings == ()
    assert report.quality[hero.name].slide.value < 1
    gone = 47 / 24 * api.inspect_walk(hero).pace
    assert places(bone_worlds(hero, [48]))[0, 0, :2] == pytest.approx((gone, 0), abs=0.1)
    follow.mute = False
    assert any("on its root bone adds to its route" in text for text in api.bake().warnings)
