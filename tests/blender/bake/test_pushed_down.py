"""A bake that is pushed down to the NLA is still the bake, and the layers over it polish it."""

import bpy
import numpy as np
import pytest

from nebula_addon import api
from nebula_addon.scene.animation import curves
from support.drawing import states
from support.scenes import (
    assert_same,
    bone_worlds,
    key,
    keys_of,
    places,
    push_down,
    reopen,
    snapshot,
    worlds,
)

LIFT = np.array([0, 0, 0.5])


def add_layer(obj, in_a_strip):
    obj.animation_data.action_blend_type = "ADD"
    key(obj, "location", {1: LIFT, 48: LIFT})
    # Blender has keyed what would add up to that place.
    for (_, axis), curve in curves.active_curves(obj).items():
        for point in curve.keyframe_points:
            point.co_ui.y = LIFT[axis]
    action = obj.animation_data.action
    if in_a_strip:
        push_down(obj).strips[0].blend_type = "ADD"
    return action


def test_the_next_bake_replaces_it_in_its_strip_and_clear_removes_it(scene, ship):
    scene.nebula.live = False
    before = snapshot()
    api.bake()
    push_down(ship).name = "Flight"
    assert states() == {"Ship": "Baked"}
    ship.nebula.align.speed = 2
    assert states() == {"Ship": "Out of Date"}

    assert api.bake().warnings == ()
    (track,) = ship.animation_data.nla_tracks
    assert (track.name, track.mute, ship.animation_data.action) == ("Flight", False, None)
    assert len(bpy.data.actions) == 2 and states() == {"Ship": "Baked"}
    baked = worlds(ship)

    assert api.clear().warnings == ()
    scene.frame_set(1)
    assert snapshot() == before
    scene.nebula.live = True
    assert_same(worlds(ship), baked)


@pytest.mark.parametrize("in_a_strip", [False, True])
def test_a_layer_keeps_its_keys_and_its_blending(scene, ship, tmp_path, in_a_strip):
    path = places(worlds(ship))
    api.bake()
    push_down(ship)
    layer = add_layer(ship, in_a_strip).name
    assert states() == {"Ship": "Baked"}
    ship = reopen(tmp_path / "polished.blend").objects["Ship"]

    for steps in [api.bake], [api.bake], [api.clear], [api.bake, api.clear]:
        for step in steps:
            assert step().warnings == ()
            assert places(worlds(ship)) == pytest.approx(path + LIFT, abs=1e-4)
        data = ship.animation_data
        assert layer in {data.action and data.action.name} | {
            strip.action.name for track in data.nla_tracks for strip in track.strips
        }


def test_a_strip_keeps_its_timing_and_grows_with_the_range(scene, ship):
    api.bake()
    strip = push_down(ship).strips[0]
    strip.frame_start_ui, scene.frame_end = 11, 60
    api.bake()
    assert (strip.frame_start, strip.frame_end) == (11, 70)


@pytest.mark.parametrize("route", ["AROUND", "KEYS"])
def test_a_polished_walker_bakes_again_and_clears(scene, walker, route):
    scene.frame_end = 24
    if route == "KEYS":
        key(walker, "location", {1: (0, 0, 0), 30: (1, -1, -0.3)})
    walker.nebula.walk.route = route
    plain = bone_worlds(walker)
    api.bake()
    push_down(walker)
    walker.animation_data.action_blend_type = "COMBINE"
    key(walker, 'pose.bones["head"].scale', {1: (1, 1, 1), 24: (2, 2, 2)})
    polished, layer = bone_worlds(walker), keys_of(walker)

    assert api.bake().warnings == ()
    assert bone_worlds(walker) == pytest.approx(polished, abs=1e-4)
    assert api.clear().warnings == ()
    assert keys_of(walker) == layer
    assert api.bake().warnings == ()
    assert places(bone_worlds(walker)) == pytest.approx(places(plain), abs=1e-4)
