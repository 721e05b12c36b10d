"""A bake plays as the preview did, however its object is set up."""

import bpy
import numpy as np
import pytest
from mathutils import Matrix

import nebula_addon
from nebula_addon import api
from nebula_addon.scene.animation import curves
from support.cast import add_character, on_rough_planet
from support.scenes import (
    add_aligned,
    add_object,
    add_source,
    assert_same,
    bone_worlds,
    configure,
    degrees_between,
    fly_circle,
    key,
    keys_of,
    places,
    push_down,
    reopen,
    snapshot,
    turn_degrees,
    ups,
    worlds,
)

MODES = ["QUATERNION", "AXIS_ANGLE", "XYZ", "XZY", "YXZ", "YZX", "ZXY", "ZYX"]


def under_a_parent(ship, scale=(2, 2, 2)):
    ship.parent = carrier = add_object("Carrier")
    carrier.scale = scale
    key(carrier, "location", {1: (1, 2, 3), 48: (-3, 0, 1)}, "BEZIER")
    key(carrier, "rotation_euler", {1: (0.3, 0, 0), 48: (0.5, 0.4, 1)})
    ship.matrix_parent_inverse = Matrix.Rotation(0.4, 4, "Y") @ Matrix.Translation((1, 0, 0))


def on_a_bone(ship):
    rig, _ = add_character("mannequin")
    configure(ship, parent=rig, parent_type="BONE", parent_bone="hand.L")


def with_deltas(ship):
    configure(ship, delta_location=(1, 2, 0), delta_rotation_euler=(1, 0, 2), delta_scale=(1, 2, 3))


def with_constraints(ship):
    lure = add_object("Lure")
    key(lure, "location", {1: (0, 20, 0), 48: (9, 20, 0)})
    lure.scale = (3, 3, 3)
    for kind in ("COPY_LOCATION", "COPY_SCALE", "COPY_ROTATION"):
        configure(ship.constraints.new(kind), target=lure, influence=0.5)
    ship.constraints[-1].mute = True


def with_drivers(ship):
    ship.driver_add("location", 1).driver.expression = "frame / 5"
    ship.driver_add("nebula.align.speed").driver.expression = "100 + frame"
    ship.driver_add("scale", 0).driver.expression = "1 + frame / 50"


def with_nla(ship):
    push_down(ship).strips[0].scale = 1.5


def with_added_layer(ship):
    push_down(ship)
    key(ship, "location", {1: (0, 0, 0), 48: (0, 6, 0)})
    configure(ship.animation_data, action_blend_type="ADD", action_influence=0.5)


def with_solo_track(ship):
    push_down(ship).is_solo = True


def without_animation(ship):
    ship.animation_data_clear()
    configure(ship, location=(3, 4, 12), rotation_euler=(0.1, 0.2, 0.3))


SET_UPS = {
    "keys": lambda ship: None,
    "no animation": without_animation,
    "parent": under_a_parent,
    "mirrored parent": lambda ship: under_a_parent(ship, (-1, 1, 1)),
    "stretched parent": lambda ship: under_a_parent(ship, (1, 2, 0.7)),
    "bone parent": on_a_bone,
    "mirrored": lambda ship: configure(ship, scale=(1, -2, 1)),
    "deltas": with_deltas,
    "constraints": with_constraints,
    "drivers": with_drivers,
    "NLA": with_nla,
    "added layer": with_added_layer,
    "solo": with_solo_track,
    "hidden parent": lambda ship: (
        under_a_parent(ship),
        with_constraints(ship),
        configure(ship.parent, hide_viewport=True),
    ),
}


@pytest.mark.parametrize("set_up", SET_UPS)
def test_bake_keeps_the_path_matches_the_preview_repeats_and_clears_exactly(ship, scene, set_up):
    SET_UPS[set_up](ship)
    previewed = worlds(ship)
    scene.nebula.live = False
    own, before = worlds(ship), snapshot()

    api.bake()
    baked, once = worlds(ship), snapshot()
    assert np.allclose(places(baked), places(own), atol=1e-4)
    assert degrees_between(ups(baked), places(baked)).max() < 0.01
    assert np.allclose(np.linalg.det(baked), np.linalg.det(own), rtol=1e-4)
    assert np.allclose(baked, previewed, atol=1e-4)

    api.bake()
    assert snapshot() == once
    api.clear()
    assert snapshot() == before
    assert np.array_equal(worlds(ship), own)


@pytest.mark.parametrize("mode", MODES)
def test_every_rotation_mode_is_kept_and_nothing_flips_between_keys(ship, mode):
    ship.rotation_mode = mode
    fly_circle(ship, turns=2)
    api.bake()
    motion = worlds(ship, np.arange(1, 48.1, 0.5))
    assert ship.rotation_mode == mode
    assert degrees_between(ups(motion), places(motion))[::2].max() < 0.01
    assert turn_degrees(motion[1:], motion[:-1]).max() < 720 / 47 * 0.6


def test_reading_curves_directly_gives_what_blender_evaluates(ship):
    under_a_parent(ship)
    with_deltas(ship)
    key(ship, "rotation_euler", {1: (0, 0, 0), 20: (0, 0, 2)}, "BOUNCE")
    curves.active_curves(ship)["location", 1].modifiers.new("NOISE")
    api.bake()
    direct = worlds(ship)
    api.clear()
    ship.constraints.new("LIMIT_DISTANCE")  # does nothing, but only Blender can evaluate it
    api.bake()
    assert_same(worlds(ship), direct)


def test_ntsc_rate_and_a_first_frame_of_1001(scene):
    configure(scene, frame_end=1100, frame_start=1001)
    configure(scene.render, fps=30, fps_base=1.001)
    add_source()
    ship = add_aligned(location=(12, 0, 0), start_aligned=False, speed=0.4)
    api.bake()
    turned = degrees_between(ups(worlds(ship)), (0, 0, 1))
    assert np.allclose(turned, np.degrees(0.4 * np.arange(100) * 1.001 / 30), atol=0.002)
    assert {keys[0][0] for keys in keys_of(ship).values()} == {1001}


def test_part_of_the_range_and_some_of_the_objects(ship):
    ship.nebula.align.speed = 1
    other, whole = add_aligned("Other"), worlds(ship)
    report = api.bake(objects=[ship], frame_start=20, frame_end=30)
    assert report.objects == ("Ship",)
    assert other.animation_data is None
    assert [frame for frame, _ in keys_of(ship)["rotation_euler", 0]] == list(range(20, 31))
    assert_same(worlds(ship, range(20, 31)), whole[19:30])


def test_baked_file_plays_without_the_add_on_and_clears_with_it(ship, scene, tmp_path):
    with_constraints(ship)
    rig, _ = add_character("mannequin")
    on_rough_planet(rig, seconds=2)
    scene.nebula.live = False
    before = snapshot()
    api.bake()
    baked = worlds(ship), bone_worlds(rig)
    nebula_addon.unregister()
    reopen(tmp_path / "baked.blend")
    assert_same(worlds(bpy.data.objects["Ship"]), baked[0])
    assert_same(bone_worlds(bpy.data.objects["Mannequin"]), baked[1])
    reopen(tmp_path / "resaved.blend")
    nebula_addon.register()
    assert api.clear().warnings == ()
    bpy.context.scene.frame_set(before[1])
    assert snapshot() == before


def test_names_with_quotes_and_brackets_stay_text():
    rig, _ = add_character("mannequin")
    rig.name, rig.data.bones["shin.L"].name = 'He said "go"]', 'shin"].x\\'
    on_rough_planet(rig, seconds=1)
    previewed = bone_worlds(rig)
    api.bake()
    assert_same(bone_worlds(rig), previewed)
    assert api.clear().warnings == ()


def test_baked_keys_play_though_the_users_group_is_muted(ship):
    ship.keyframe_insert("scale", frame=1, group="Object Transforms")
    own = curves.active_curves(ship)
    for curve in own.values():  # Blender 4.2 puts keys in no group unless told
        curve.group = own["scale", 0].group
    own["location", 0].group.mute = True
    ship.location = (12, 0, 0)
    api.bake()
    assert degrees_between(ups(worlds(ship, [9])), (1, 0, 0)) < 0.01
