"""One analysis serves set-up, preview, bake and copies, and never one that it does not fit."""

import bpy
import pytest
from mathutils import Matrix

from nebula_addon import api
from nebula_addon.assets.mannequin import add_mannequin
from nebula_addon.scene.animation import curves
from nebula_addon.scene.read.character import analyses
from support.cast import add_character, on_rough_planet
from support.inputs import solve_afresh
from support.scenes import add_object, assert_same, bone_worlds, duplicate, key

FRAMES = [5, 20]


@pytest.fixture
def analysed(monkeypatch):
    calls, analyse = [], analyses.analyse
    monkeypatch.setattr(analyses, "analyse", lambda *given: calls.append(1) or analyse(*given))
    return calls


def test_copies_all_round_a_planet_are_set_up_shown_and_baked_from_the_first(
    scene, planet, analysed
):
    first, copies = add_mannequin(scene), []
    for angle in (0.7, 1.9, 3.0):
        copy, center = duplicate_with_skin(first), Matrix.Translation(planet.location)
        copy.matrix_world = center @ Matrix.Rotation(angle, 4, (1, 2, 0)) @ center.inverted()
        copies.append(copy)
    api.walk_on_planet(first, planet)
    analysed.clear()
    for copy in copies:
        assert api.walk_on_planet(copy, planet).nebula.walk.run_action.name == "Run"
    scene.frame_set(5)
    api.bake()
    api.bake()
    assert not analysed


@pytest.mark.parametrize("name", ["horse", "Rigify IK"])
def test_a_rig_with_one_clip_is_not_analysed_again_for_a_key_or_a_bake(scene, analysed, name):
    rig, _ = add_character(name)
    on_rough_planet(rig, seconds=1)
    analysed.clear()
    key(rig, "nebula.walk.speed", {1: 0.5, 12: 1})
    scene.frame_set(5)
    api.bake()
    api.bake()
    assert not analysed


@pytest.mark.parametrize("change", [None, "sole", "clip"])
def test_a_full_duplicate_shares_the_analysis_until_it_differs(scene, planet, analysed, change):
    scene.frame_end, first = 24, add_mannequin(scene)
    copy = duplicate(first, linked=False)
    assert copy.data != first.data
    assert copy.animation_data.action != first.animation_data.action
    if change == "sole":
        min(copy.children[0].data.vertices, key=lambda vertex: vertex.co.z).co.z -= 0.03
    if change == "clip":
        next(iter(curves.active_curves(copy).values())).keyframe_points[0].co.y += 0.05
    api.walk_on_planet(first, planet)
    analysed.clear()
    api.walk_on_planet(copy, planet)
    assert bool(analysed) == bool(change)
    api.bake()
    shared = bone_worlds(copy, FRAMES)
    analyses.forget_all()
    api.bake(objects=[copy])
    assert_same(bone_worlds(copy, FRAMES), shared)


def duplicate_with_skin(rig):
    copy, skin = rig.copy(), rig.children[0].copy()
    skin.parent = skin.modifiers[0].object = copy
    for obj in (copy, skin):
        bpy.context.scene.collection.objects.link(obj)
    return copy


def unflagged_key(walker):
    clip = walker.nebula.walk.action
    curve = curves.curves_of(clip, curves.slots_of(clip)[0])['pose.bones["hips"].location', 0]
    points = curves.key_values(curve, "co")
    points[1::2] *= 3
    curve.keyframe_points.foreach_set("co", points)


def driver_expression(walker):
    walker.animation_data.drivers[0].driver.expression = "0.1"


def outside_target(_walker):
    bpy.data.objects["Target"].rotation_euler.x = 0.4


@pytest.mark.parametrize("edit", [unflagged_key, driver_expression, outside_target])
def test_a_bake_after_an_edit_is_that_of_a_fresh_analysis(walker, scene, edit):
    scene.frame_end, scene.nebula.live = 24, False
    if edit is driver_expression:
        walker.pose.bones["toe.L"].driver_add("location", 2).driver.expression = "0"
    if edit is outside_target:
        follows = walker.pose.bones["toe.L"].constraints.new("COPY_ROTATION")
        follows.target, follows.mix_mode = add_object("Target"), "AFTER"
    api.bake()
    edit(walker)
    api.bake()
    kept = bone_worlds(walker, FRAMES)
    solve_afresh()
    api.bake()
    assert_same(bone_worlds(walker, FRAMES), kept)


def test_a_pose_under_a_bake_is_not_taken_for_the_rest_pose(walker, scene):
    scene.frame_end = 24
    api.bake()
    api.clear()
    walker.pose.bones["spine"].scale = (1, 1.2, 1)
    api.bake()
    first = bone_worlds(walker, FRAMES)
    api.bake()
    assert_same(bone_worlds(walker, FRAMES), first)


def test_many_at_once_walk_as_one_by_one_and_a_refusal_changes_none(scene, planet):
    first = add_mannequin(scene)
    alone, *together = [duplicate_with_skin(first) for _ in range(3)]
    with pytest.raises(api.NebulaError, match="is part of the character"):
        api.walk_all_on_planet([*together, planet], planet)
    assert not any(each.nebula.walk.enabled for each in together)
    assert api.walk_all_on_planet([each.children[0] for each in together], planet) == together
    expected = bone_worlds(api.walk_on_planet(alone, planet), FRAMES)
    for walker in together:
        assert walker.nebula.walk.idle_action.name == "Idle"
        assert_same(bone_worlds(walker, FRAMES), expected)
