"""A bake and a clear keep the user's own actions and edits."""

import bpy
import numpy as np
import pytest

from nebula_addon import api
from nebula_addon.scene.animation import curves
from support.cast import add_character, on_rough_planet
from support.scenes import (
    add_aligned,
    add_object,
    assert_same,
    degrees_between,
    key,
    keys_of,
    places,
    play,
    push_down,
    snapshot,
    turn_degrees,
    ups,
    worlds,
)


def test_objects_that_share_an_action_get_bakes_of_their_own(ship):
    source, slot = ship.animation_data.action, curves.slot_of(ship.animation_data)
    twin, bystander = add_aligned("Twin", speed=0.3), add_object("Bystander")
    for obj in (twin, bystander):
        curves.assign(obj, source, slot)
    original, previewed = keys_of(bystander), worlds(twin)
    api.bake()
    assert_same(worlds(twin), previewed)
    assert turn_degrees(worlds(ship), previewed).max() > 30
    key(twin, "color", {1: (1, 0, 0, 1)})
    api.clear()
    assert keys_of(bystander) == keys_of(ship) == original
    assert ship.animation_data.action == source
    assert ("color", 0) in keys_of(twin)


@pytest.mark.every_version
@pytest.mark.skipif(not curves.HAS_SLOTS, reason="slots came with Blender 4.4")
def test_objects_on_two_slots_of_one_action(ship, scene):
    action, twin = ship.animation_data.action, add_aligned("Twin")
    curves.assign(twin, action, action.slots.new("OBJECT", "Other").identifier)
    key(twin, "location", {1: (0, 12, 0), 48: (0, 12, 5)})
    scene.nebula.live = False
    own, before = worlds(twin), snapshot()
    api.bake()
    assert np.allclose(places(worlds(twin)), places(own), atol=1e-5)
    assert degrees_between(ups(worlds(twin)), places(own)).max() < 0.01
    api.clear()
    assert snapshot() == before


@pytest.mark.parametrize("layered", [False, True])
def test_other_animation_plays_on(ship, layered):
    ship["fuel"] = 1.0
    for frame, fuel in ((1, 1.0), (48, 0.0)):
        ship["fuel"] = fuel
        ship.keyframe_insert('["fuel"]', frame=frame)
    key(ship, "scale", {1: (0, 0, 0), 10: (0, 0, 0), 20: (1, 1, 1)}, "BEZIER")
    key(ship, "hide_render", {1: False, 30: True}, "CONSTANT")
    track = push_down(ship) if layered else None
    before = play(lambda: (ship["fuel"], ship.scale.x, ship.hide_render))
    api.bake()
    assert np.allclose(
        play(lambda: (ship["fuel"], ship.scale.x, ship.hide_render)), before, atol=1e-6
    )
    assert track is None or track.mute
    motion = worlds(ship, range(12, 49))
    assert degrees_between(ups(motion), places(motion)).max() < 0.01


@pytest.mark.parametrize("then", [api.bake, api.clear])
def test_curves_added_or_changed_on_a_bake_move_to_the_source(ship, then):
    key(ship, "color", {1: (1, 1, 1, 1)})
    source = ship.animation_data.action
    api.bake()
    key(ship, "nebula.align.speed", {1: 0, 20: 100}, "CONSTANT")
    key(ship, "color", {9: (0, 0, 0, 1)})
    curves.active_curves(ship)["color", 0].modifiers.new("NOISE").strength = 3
    assert then().warnings == ()
    assert turn_degrees(worlds(ship, range(1, 20)), np.eye(3)).max() < 0.01
    api.clear()
    assert ship.animation_data.action == source
    assert keys_of(ship)["nebula.align.speed", 0] == [(1, 0), (20, 100)]
    assert keys_of(ship)["color", 1] == [(1, 1), (9, 0)]
    assert curves.active_curves(ship)["color", 0].modifiers[0].strength == 3
    assert len(bpy.data.actions) == 1


@pytest.mark.parametrize("then", [api.bake, api.clear])
def test_edited_baked_keys_are_kept_in_a_copy(ship, then):
    api.bake()
    curves.active_curves(ship)["rotation_euler", 0].keyframe_points[5].co.y = 99
    (warning,) = then().warnings
    kept = bpy.data.actions[warning.split('"')[-2]]
    assert kept.use_fake_user
    assert curves.curves_of(kept, curves.slots_of(kept)[0])["rotation_euler", 0].evaluate(6) == 99
    shown = worlds(ship, [6])
    assert degrees_between(ups(shown), places(shown)) < 0.01


def test_object_that_is_no_longer_driven_loses_its_bake(ship):
    source = ship.animation_data.action
    api.bake()
    ship.nebula.align.enabled = False
    assert api.bake().objects == ()
    assert ship.animation_data.action == source


def test_duplicate_of_a_baked_object_clears_by_itself(ship, scene):
    api.bake()
    twin, baked = ship.copy(), worlds(ship)
    scene.collection.objects.link(twin)
    scene.nebula.live = False
    api.clear(objects=[twin])
    assert turn_degrees(worlds(twin), np.eye(3)).max() == 0
    assert np.array_equal(worlds(ship), baked)


@pytest.mark.parametrize("name", ["mannequin", "Kenney.glb", "pab_walk.fbx"])
def test_walker_bakes_twice_the_same_and_its_clip_is_never_edited(name):
    holder, _ = add_character(name)
    on_rough_planet(holder, seconds=2)
    clip = holder.nebula.walk.action

    def clip_keys():
        return [
            curves.checksum(c)
            for s in curves.slots_of(clip)
            for c in curves.curves_of(clip, s).values()
        ]

    original = clip_keys()
    key(holder, "nebula.walk.speed", {1: 1, 300: 2})
    bpy.context.scene.nebula.live = False
    before = snapshot()
    api.bake()
    once = snapshot()
    if holder.pose:
        assert {path.split("[")[0] for path, _ in keys_of(holder)} >= {"location", "pose.bones"}
    api.bake()
    assert snapshot() == once
    api.clear()
    assert snapshot() == before
    assert clip_keys() == original
