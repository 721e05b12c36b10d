"""Feet on stairs and with soft soles, and what the bake says when the footing is bad."""

from dataclasses import replace

import bpy
import numpy as np
import pytest
from mathutils import Quaternion, Vector

from nebula_addon import api
from nebula_addon.assets.mannequin import add_mannequin
from support.cast import FEET, on_rough_planet
from support.creatures import BUILDS, add_creature, key_turns
from support.scenes import add_box, add_object, assert_same, bone_worlds, key, play
from support.scoring import foot_tracks, score, world_points
from support.solvers import add_sheet

STEPS = 8


def add_stairs(rise, run):
    """A flight that starts at Y = -1 and rises toward -Y, and the corner at each step's foot."""
    corners = np.array([(-1 - run * step, rise * step) for step in range(STEPS)])
    outline = [(4, 0), *((y, z + up) for y, z in corners for up in (0, rise)), (-12, rise * STEPS)]
    mesh = bpy.data.meshes.new("Stairs")
    faces = [(i, i + 2, i + 3, i + 1) for i in range(0, 2 * len(outline) - 2, 2)]
    mesh.from_pydata([(x, y, z) for y, z in outline for x in (-4, 4)], [], faces)
    stairs = add_object("Stairs", data=mesh)
    stairs.nebula.gravity.shape = "PLANE"
    return stairs, np.vstack([corners, outline[-1]])


@pytest.mark.parametrize(("rise", "run"), [(0.17, 0.28), (0.13, 0.36)])
@pytest.mark.parametrize("way", ["up", "down"])
def test_stairs_are_walked_on_their_treads_and_no_step_is_cut(scene, rise, run, way):
    scene.frame_end, hero, (stairs, corners) = 96, add_mannequin(scene), add_stairs(rise, run)
    if way == "down":
        hero.location, hero.rotation_euler.z = (0, -2 - run * STEPS, rise * STEPS), np.pi
    api.walk_on_planet(hero, stairs)
    report = api.bake()
    skin = play(lambda: world_points(hero.children[0]))[:, :, None, 1:]
    depth = np.linalg.norm(np.maximum(corners - skin, 0), axis=-1).min(axis=-1).max()
    assert 100 * depth / 1.8 < 1
    assert report.quality[hero.name].sink.value < 1
    assert report.warnings == ()
    for track in foot_tracks(hero, FEET):
        is_still = np.linalg.norm(np.diff(track, axis=0), axis=-1).max(axis=1) < 2e-3
        lowest = track[1:][is_still, :, 2].min(axis=1)
        assert len(lowest) > 8
        assert lowest / rise == pytest.approx(np.round(lowest / rise), abs=0.05)


def down_the_stairs(scene, name, rise, run):
    scene.frame_end, (rig, feet), (stairs, corners) = 56, add_creature(name), add_stairs(rise, run)
    rig.location, rig.rotation_euler.z = (0, -1.3 - run * STEPS, rise * STEPS), np.pi
    return api.walk_on_planet(rig, stairs), feet, corners


@pytest.mark.parametrize(("name", "rise", "run"), [("horse", 0.15, 0.3), ("stubby", 0.19, 0.24)])
def test_the_edge_of_a_step_does_not_cut_a_sole_between_its_corners(scene, name, rise, run):
    rig, feet, corners = down_the_stairs(scene, name, rise, run)
    assert api.bake().warnings == ()
    for track in foot_tracks(rig, feet):
        middles = ((track[:, :, None] + track[:, None]) / 2)[..., None, 1:]
        assert np.linalg.norm(np.maximum(corners - middles, 0), axis=-1).min(axis=-1).max() < 0.005


def test_bad_footing_on_stairs_is_blamed_on_the_steps(scene):
    walk = down_the_stairs(scene, "horse", 0.3, 0.3)[0].nebula.walk
    walk.lean = 0
    (warning,) = api.bake().warnings
    assert "these steps do not suit its stride" in warning


def test_a_coarse_sole_is_held_out_of_a_bump_between_its_corners(scene):
    rig, feet = add_creature("stubby")
    skin, bosses = rig.children[0], []
    for foot in feet:
        x, y, _ = rig.data.bones[foot].head_local
        skin.data.vertices.add(1)
        skin.data.vertices[-1].co = x, y - 0.1, 0.03
        bosses.append(len(skin.data.vertices) - 1)
        skin.vertex_groups[foot].add(bosses[-1:], 1, "REPLACE")
    walk = api.walk_on_planet(rig, add_sheet("Floor", (0, 0, 0), 40)).nebula.walk
    scene.frame_end, walk.ground = 4, bpy.data.collections.new("Props")
    key(rig, "nebula.walk.speed", {1: 0})
    scene.frame_set(2)
    x, y, _ = world_points(skin)[bosses[0]]
    walk.ground.objects.link(add_box("Stone", (x, y, 0), (0.02, 0.02, 0.12)))
    api.bake()
    scene.frame_set(2)
    assert world_points(skin)[bosses[0], 2] == pytest.approx(0.06, abs=0.005)


def test_a_sole_that_is_weighted_to_the_shin_and_the_hips_is_planted_live_and_baked(scene):
    hero = add_mannequin(scene)
    skin = hero.children[0]
    for side in "LR":
        foot = skin.vertex_groups[f"foot.{side}"].index
        own = [v.index for v in skin.data.vertices if any(g.group == foot for g in v.groups)]
        skin.vertex_groups[f"shin.{side}"].add(own, 0.4, "ADD")
        skin.vertex_groups["hips"].add(own, 0.1, "ADD")
    planet = on_rough_planet(hero, seconds=4)
    live = bone_worlds(hero, [90, 40])
    api.bake()
    assert_same(bone_worlds(hero, [90, 40]), live)
    found = score(hero, planet, FEET)
    found.assert_planted()
    assert found.sink < 0.4


@pytest.mark.parametrize("turn", [0, np.pi / 2, np.pi])
def test_short_legs_that_stand_wide_apart_stay_out_of_a_slope(scene, monkeypatch, turn):
    joints = ((0.6, 0, 0.3), (0.6, 0.05, 0.2), (0.6, 0, 0.1))
    monkeypatch.setitem(BUILDS, "wide", replace(BUILDS["stubby"], joints=joints, sole=0.3))
    scene.frame_end, (rig, feet), slope = (
        72,
        add_creature("wide"),
        add_sheet("Slope", (0, 0, 0), 40),
    )
    for vertex in slope.data.vertices:
        vertex.co.z = np.tan(np.radians(30)) * (vertex.co.xy @ Vector((np.sin(turn), np.cos(turn))))
    slope.nebula.gravity.shape = "PLANE"
    api.walk_on_planet(rig, slope)
    api.bake()
    score(rig, slope, feet).assert_planted()


@pytest.mark.slow
@pytest.mark.parametrize("name", ["stubby", "horse"])
def test_the_short_steps_of_stopping_and_turning_are_picked_up(scene, name):
    scene.frame_end, (rig, _) = 120, add_creature(name)
    walk = api.walk_on_planet(rig, add_sheet("Floor", (0, 0, 0), 40)).nebula.walk
    pace, walk.route = api.inspect_walk(rig).pace, "STEER"
    key(rig, "nebula.walk.speed", {20: pace, 26: 0, 70: 0, 76: pace / 2, 90: pace / 2, 96: 0})
    key(rig, "nebula.walk.turn_rate", {35: 0, 40: 0.8, 60: 0.8, 65: 0})
    assert api.bake().quality[rig.name].slide.value < 2


def test_a_walker_that_slides_is_told_why(scene):
    hero, _ = add_creature("stubby")
    on_rough_planet(hero, seconds=3)
    assert api.bake().warnings == ()
    hero.nebula.walk.speed = 9 * api.inspect_walk(hero).pace
    (warning,) = api.bake().warnings
    assert "times its clip's pace" in warning
    assert "Run Clip" in warning
    hero.nebula.walk.plant_feet = False
    assert api.bake().warnings == ()


def test_feet_that_were_left_out_count_in_the_sink_and_are_named():
    horse, feet = add_creature("horse")
    on_rough_planet(horse, seconds=3)
    horse.nebula.walk.lean = 0
    for name in feet[:2]:
        horse.nebula.walk.feet.add().name = name
    report = api.bake()
    true = score(horse, horse.nebula.walk.planet, feet).sink
    assert true > 2
    assert report.quality[horse.name].sink.value == pytest.approx(true, abs=0.5)
    assert any(name in text and "Choose Feet" in text for text in report.warnings for name in feet)


def tail_over_a_kerb(scene, has_constraint=False):
    scene.frame_end, (horse, _) = 48, add_creature("horse")
    bpy.context.view_layer.objects.active = horse
    bpy.ops.object.mode_set(mode="EDIT")
    tail = horse.data.edit_bones.new("tail")
    tail.head, tail.tail, tail.parent = (0, 0.5, 1.1), (0, 3, 0.06), horse.data.edit_bones["body"]
    bpy.ops.object.mode_set(mode="OBJECT")
    tuft = add_box("Tuft", (0, 0, 0), (0.1,) * 3)
    tuft.parent, tuft.parent_type, tuft.parent_bone = horse, "BONE", "tail"
    key_turns(horse, "tail", [Quaternion()])
    if has_constraint:
        horse.pose.bones["torso"].constraints.new("LIMIT_SCALE")
    floor, kerb = add_sheet("Floor", (0, 0, 0), 40), add_box("Kerb", (0, 3.2, 0), (2, 2, 0.6))
    api.walk_on_planet(horse, floor).nebula.walk.ground = props = bpy.data.collections.new("Props")
    props.objects.link(kerb)
    key(horse, "nebula.walk.speed", {1: 0})
    return horse, tuft


@pytest.mark.parametrize("has_constraint", [False, True])
def test_a_tail_is_raised_over_the_ground_and_only_there(scene, has_constraint):
    horse, tuft = tail_over_a_kerb(scene, has_constraint)
    horse.nebula.walk.weight = 0.01  # no lean to speak of
    key(horse, "nebula.walk.speed", {10: 0, 16: 1.5})
    live = bone_worlds(horse, [48, 30])
    assert api.bake().warnings == ()
    assert_same(bone_worlds(horse, [48, 30]), live)
    lowest = play(lambda: world_points(tuft)[:, 2].min())
    assert lowest[:10] == pytest.approx(0.31, abs=0.02)
    assert lowest[-1] < 0.06
    assert np.abs(np.diff(lowest)).max() < 0.08


def test_a_tail_that_the_user_holds_in_the_ground_is_named_but_is_no_part_of_the_sink(scene):
    horse, _ = tail_over_a_kerb(scene)
    key_turns(horse, "tail", [Quaternion()])
    report = api.bake()
    assert report.quality[horse.name].sink.value < 0.5
    assert [text for text in report.warnings if '"tail" is low but is not planted' in text]
