"""What was animated on a level floor plays on any ground as it was performed."""

import bpy
import numpy as np
import pytest

from nebula_addon import api
from nebula_addon.scene.read.character import performance
from support import rig_changes
from support.cast import FEET, add_character, data_file, height_of
from support.inputs import solve_afresh
from support.performances import (
    PACE,
    bend,
    figures,
    keep_on_floor,
    stride_along,
    strips_in_turn,
    take,
    unanimated_mannequin,
)
from support.scenes import (
    add_ball,
    add_box,
    add_object,
    add_rough_planet,
    assert_same,
    bone_worlds,
    degrees_between,
    forwards,
    key,
    places,
    play,
    reopen,
    select,
    snapshot,
    turn_degrees,
    unit,
    ups,
    worlds,
)
from support.scoring import Terrain, foot_rows, world_points


@pytest.fixture
def rig():
    return unanimated_mannequin()


def assert_fits(rig, feet=FEET, scale=1.0, frames=None):
    flat, planet = take(rig, feet, frames=frames), add_rough_planet(scale)
    api.put_on_planet(rig, planet)
    assert not api.bake().warnings
    figures(flat, rig, feet, planet, frames).assert_good()
    return planet


def test_root_motion_on_the_object_keeps_its_footing(rig, scene):
    scene.frame_end = 96
    stride_along(rig, np.linspace(0, 1.5, 96))
    assert_fits(rig)


@pytest.mark.parametrize(
    "change",
    ["root_motion_on_hips", "free_feet", "live_ik", "like_an_fbx", "remove_skin", "capture"],
)
def test_any_build_of_rig_keeps_its_footing(change, scene):
    rig, feet = add_character("mannequin")
    rig_changes.root_motion_on_hips(rig, feet) if change in ("free_feet", "remove_skin") else None
    getattr(rig_changes, change)(rig, feet)
    scene.frame_end = 24
    if change in ("live_ik", "like_an_fbx"):
        key(rig, "delta_location", {1: (0, 0, 0), 25: (0, -24 * PACE, 0)})
    assert_fits(rig, feet, frames=range(3, 25))


@pytest.mark.slow
@pytest.mark.parametrize("name", ["Rigify IK", "Rigify FK", "Fox.glb", "RobotExpressive.blend"])
def test_other_characters_keep_their_footing(name):
    rig, feet = add_character(name)
    bpy.context.scene.frame_start, bpy.context.scene.frame_end = 1, 24
    assert_fits(rig, feet, height_of(rig) / 1.8)


@pytest.mark.parametrize(
    ("name", "feet"), [("cmu_01_01", "LeftFoot RightFoot"), ("cmu_131_03", "LeftAnkle RightAnkle")]
)
def test_a_capture_keeps_its_footing(name, feet, scene):
    bpy.ops.import_anim.bvh(filepath=data_file(f"captures/{name}.bvh"), use_fps_scale=True)
    rig, scene.frame_end = bpy.context.object, 210
    assert_fits(rig, feet.split(), height_of(rig) / 1.8, range(3, 211))


@pytest.mark.slow
@pytest.mark.parametrize(
    ("name", "feet", "clips"),
    [
        ("Universal.gltf", "DEF-foot.L DEF-foot.R", "Dance_Loop Sitting_Enter Roll Death01"),
        ("Mage.glb", "foot.l foot.r", "Cheer Sit_Floor_Down Sit_Floor_StandUp Death_A"),
    ],
)
def test_a_sequence_of_strips_sits_rolls_and_dies(name, feet, clips, scene):
    bpy.ops.import_scene.gltf(filepath=data_file(f"cast/{name}"))
    rig = next(obj for obj in scene.objects if obj.type == "ARMATURE")
    scene.frame_end = strips_in_turn(rig, clips.split())
    assert_fits(rig, feet.split(), height_of(rig) / 1.8)


def on_all_fours(rig):
    key(rig, "rotation_euler", {1: (0, 0, 0), 24: (1.17, 0, 0)}, "BEZIER")
    bend(rig, (1, 24), thigh=-67, shin=92, foot=65, upper_arm=-67)
    return "hand.L", "hand.R", "shin.L", "shin.R"


def on_its_back(rig):
    key(rig, "rotation_euler", {1: (0, 0, 0), 24: (-1.45, 0, 0)}, "BEZIER")
    return ("chest",)


@pytest.mark.parametrize("place", [(0, 0, 0), (3, 2, 0), (-4, 1, -1)])
@pytest.mark.parametrize("pose", [on_all_fours, on_its_back])
def test_hands_knees_and_back_rest_on_the_ground(rig, pose, place):
    rig.location = place
    parts, skin = pose(rig), rig.children[0]
    keep_on_floor(rig)
    rows = [foot_rows(rig, skin, part) for part in parts]
    flat = play(lambda: world_points(skin), [40])[0, :, 2]
    planet = add_rough_planet()
    api.put_on_planet(rig, planet)
    terrain = Terrain(planet)
    points = play(lambda: terrain.local(world_points(skin)), [40, 48])
    clearance = terrain.clearance(points[0])[0]
    assert clearance.min() > -0.015 * 1.8
    assert max(clearance[own].min() - flat[own].min() for own in rows) < 0.02 * 1.8
    assert np.abs(points[1] - points[0]).max() < 1e-3


def test_level_ground_changes_nothing(rig, scene):
    stride_along(rig, np.linspace(0, 1, 48))
    flat, slab = bone_worlds(rig), add_box("Slab", (0, 0, -0.5), (40, 40, 1))
    api.put_on_planet(rig, slab)
    assert_same(bone_worlds(rig), flat, degrees=1.5, distance=0.006)


def test_distance_and_turns_are_kept_past_the_far_pole(rig, scene):
    """It goes a turn and a quarter round the ball, and then turns left."""
    scene.frame_end, ball = 240, add_ball(3, (0, 0, -3))
    key(
        rig,
        "location",
        {1: (0, 0, 0), 181: (0, -7.5 * np.pi, 0), 240: (1.5 * np.pi, -7.5 * np.pi, 0)},
    )
    key(rig, "rotation_euler", {180: (0, 0, 0), 182: (0, 0, np.pi / 2)})
    api.put_on_planet(rig, ball)
    shown = worlds(rig, [73, 145, 240])
    assert (
        degrees_between(places(shown) - ball.location, [(0, 0, -1), (0, 0, 1), (1, 0, 0)]).max() < 4
    )
    assert degrees_between(ups(shown), places(shown) - ball.location).max() < 2
    assert degrees_between(forwards(shown)[:2], [(0, 1, 0), (0, -1, 0)]).max() < 3


def test_a_pivot_stays_a_pivot(rig):
    hinge = add_object("Hinge", rig.data.bones["toe.L"].head_local.xy.to_3d())
    rig.parent, rig.location = hinge, -hinge.location
    key(hinge, "rotation_euler", {8: (0, 0, 0), 40: (0, 0, 2)})
    api.put_on_planet(rig, add_rough_planet())
    toe = bone_worlds(rig)[:, rig.pose.bones.find("toe.L")]
    assert np.linalg.norm(np.ptp(places(toe), axis=0)) < 0.02
    assert turn_degrees(toe[0], toe[-1]) == pytest.approx(np.degrees(2), abs=6)


def test_a_jump_keeps_its_arc_and_its_feet_clear_a_ridge(rig, scene):
    arc = {1 + i: (0, -0.15 * i, 0.5 * (1 - (i / 10 - 1) ** 2)) for i in range(21)}
    key(rig, "location", {frame + 10: place for frame, place in arc.items()})
    slab, ridge = (
        add_box("Slab", (0, 0, -0.5), (40, 40, 1)),
        add_box("Ridge", (0, -1.5, 0), (4, 0.2, 1.1)),
    )
    api.put_on_planet(rig, slab)
    rig.nebula.walk.ground = bpy.data.collections.new("Props")
    rig.nebula.walk.ground.objects.link(ridge)
    points = play(lambda: world_points(rig.children[0]))
    assert points[np.abs(points[..., 1] + 1.5) < 0.09][:, 2].min() > 0.53
    assert points[..., 2].max() - points[0, :, 2].max() == pytest.approx(0.5, abs=0.08)


def test_an_edit_on_the_flat_shows_at_once_and_bakes_as_shown(rig, scene):
    stride_along(rig, np.zeros(48))
    api.put_on_planet(rig, add_rough_planet())
    before = worlds(rig, [30])
    key(rig, "location", {30: (1, -1.5, 0)})
    assert np.linalg.norm(places(worlds(rig, [30]) - before)) > 0.7
    live = bone_worlds(rig)
    api.bake()
    assert_same(bone_worlds(rig), live, degrees=0.05)


def test_no_frame_depends_on_the_range(rig, scene):
    stride_along(rig, np.linspace(0, 1, 72))
    scene.frame_end = 200
    api.put_on_planet(rig, add_rough_planet())
    whole = bone_worlds(rig, range(20, 31))
    api.bake(frame_start=20, frame_end=30)
    assert_same(bone_worlds(rig, range(20, 31)), whole, degrees=0.05)


def test_clear_gives_back_the_flat_animation(rig, tmp_path):
    stride_along(rig, np.zeros(48))
    flat, name = bone_worlds(rig), rig.name
    api.put_on_planet(rig, add_rough_planet())
    api.bake()
    reopen(tmp_path / "shot.blend")
    api.clear()
    bpy.data.objects[name].nebula.walk.enabled = False
    assert_same(bone_worlds(bpy.data.objects[name]), flat)


@pytest.mark.parametrize("is_parented", [False, True])
def test_it_is_carried_by_a_turning_planet(rig, is_parented):
    planet = add_ball(location=(0, 0, -10))
    key(planet, "rotation_euler", {1: (0, 0, 0), 48: (1, 0, 1)})
    if is_parented:
        rig.parent, rig.location = planet, (0, 0, 10)
    api.put_on_planet(rig, planet)
    on_planet = np.linalg.inv(worlds(planet)) @ worlds(rig)
    assert_same(on_planet, on_planet[:1], distance=1e-3)


def test_from_the_planet_s_middle_it_comes_out_on_top(rig):
    rig.location = 0.3, 0.2, 0
    api.put_on_planet(rig, add_ball())
    assert unit(places(worlds(rig, [1])))[0, 2] > 0.99


def test_the_operator_puts_the_selection_down_together(rig, planet):
    crate = add_box("Crate", (1, 0, 0.2), (0.4, 0.4, 0.4))
    select(crate, rig.children[0])
    assert bpy.ops.nebula.put_on_planet() == {"FINISHED"}
    assert {rig.nebula.walk.route, crate.nebula.walk.route} == {"ANIMATED"}
    assert crate.nebula.walk.stays_with == rig


def test_bad_input_names_its_cause_and_changes_nothing(rig):
    empty, ball = add_object("Empty"), add_ball()
    before = snapshot()
    with pytest.raises(api.NebulaError, match="no faces"):
        api.put_on_planet(rig, empty)
    with pytest.raises(api.NebulaError, match="nothing to put"):
        api.put_on_planet([ball], ball)
    assert snapshot() == before


def test_going_past_the_edge_is_warned_of(rig):
    key(rig, "location", {1: (0, 0, 0), 48: (0, -8, 0)})
    api.put_on_planet(rig, add_box("Slab", (0, 0, -0.1), (8, 8, 0.2)))
    (warning,) = api.bake().warnings
    assert "past the edge of the ground at frame 2" in warning


@pytest.mark.parametrize("what", ["deck", "swell"])
def test_it_rides_ground_that_moves(rig, what):
    slab = add_box("Slab", (0, 0, -1.5), (40, 40, 1))
    api.put_on_planet(rig, slab)
    if what == "deck":
        deck = add_box("Deck", (0, 0, -0.1), (4, 4, 0.2))
        key(deck, "location", {1: (0, 0, -0.1), 48: (3, 0, 1.9)})
        rig.nebula.walk.ground = bpy.data.collections.new("Props")
        rig.nebula.walk.ground.objects.link(deck)
    else:
        slab.modifiers.new("Swell", "DISPLACE").direction = "Z"
        key(slab, 'modifiers["Swell"].strength', {1: 0, 48: 4})
    first, last = places(worlds(rig, [1, 48]))
    assert last - first == pytest.approx((3 * (what == "deck"), 0, 2), abs=0.01)


@pytest.mark.slow
def test_a_tail_stays_out_of_a_hill(scene):
    bpy.ops.import_scene.gltf(filepath=data_file("cast/Trex.glb"))
    rig, scene.frame_end = next(obj for obj in scene.objects if obj.type == "ARMATURE"), 12
    assert_fits(rig, ["BackFoot.L", "BackFoot.R"], height_of(rig) / 1.8)


@pytest.mark.every_version
@pytest.mark.skipif(bpy.app.version < (4, 5), reason="Blender 5 saved these files")
@pytest.mark.parametrize("name", ["bird", "fox"])
def test_the_legs_of_an_animal_s_control_rig_are_found_once_its_library_is(name):
    bpy.ops.wm.open_mainfile(filepath=data_file(f"cast/{name}-walk.blend"), use_scripts=False)
    planet = add_rough_planet()

    def rig():
        return next(obj for obj in bpy.context.scene.objects if obj.type == "ARMATURE")

    with pytest.raises(api.NebulaError, match=r"skeleton in .*, which is missing"):
        api.put_on_planet(rig(), planet)
    library = rig().data.library
    library.filepath = data_file(f"cast/rig-{name}.blend")
    library.reload()
    api.put_on_planet(rig(), planet)
    assert not api.bake(frame_start=1, frame_end=12).warnings


def test_an_armature_with_no_bones_is_set_down_as_a_prop(scene, planet):
    rig = bpy.data.objects.new("Rig", bpy.data.armatures.new("Rig"))
    scene.collection.objects.link(rig)
    rig.location = 0, 0, 1
    api.put_on_planet(rig, planet)
    assert places(worlds(rig)) == pytest.approx(0, abs=0.05)


def test_a_camera_follows_and_thinned_keys_keep_the_pose(rig, scene):
    stride_along(rig, np.linspace(0, 1, 48))
    api.put_on_planet(rig, add_rough_planet())
    select(rig)
    bpy.ops.nebula.add_camera()
    rig.nebula.channels, live = True, bone_worlds(rig)
    scene.nebula.thinning.enabled = True
    assert not api.bake().warnings
    assert np.abs(places(bone_worlds(rig) - live)).max() < 0.02
    assert np.linalg.norm(places(worlds(scene.camera) - worlds(rig)), axis=1).max() < 10
    assert play(lambda: rig["ground_speed"], [24]) == pytest.approx(24 * PACE, rel=0.1)


@pytest.mark.parametrize("name", ["mannequin", "cmu_02_01.bvh", "Fox.glb"])
def test_a_plain_rig_is_read_from_its_curves_as_blender_plays_it(scene, monkeypatch, name):
    rig, _ = add_character(name)
    scene.frame_end, rig.rotation_euler.z = 12, 0.4
    api.put_on_planet(rig, add_rough_planet(height_of(rig) / 1.8))
    with monkeypatch.context() as patched:
        patched.setattr(performance, "_record", None)
        quick = bone_worlds(rig)
    monkeypatch.setattr(performance, "_is_plain", lambda *_: False)
    solve_afresh()
    assert_same(quick, bone_worlds(rig), distance=1e-4 * height_of(rig))


@pytest.mark.parametrize("has_own_keys", [False, True])
def test_a_walker_performs_its_walk_clip_unless_it_has_keys_of_its_own(has_own_keys, scene):
    rig, feet = add_character("mannequin")
    rig_changes.root_motion_on_hips(rig, feet)
    floor, scene.frame_end = add_box("Floor", (0, 0, -0.5), (40, 40, 1)), 20
    flat, clip = bone_worlds(rig, [5, 20]), rig.animation_data.action
    api.walk_on_planet(rig, floor)
    if has_own_keys:
        key(rig, "location", {1: (0, 0, 0), 20: (1, 0, 0)})
    api.put_on_planet(rig, floor)
    assert (rig.animation_data.action == clip) != has_own_keys
    off = np.linalg.norm(places(bone_worlds(rig, [5, 20])) - places(flat), axis=-1).max()
    assert (off < 0.02) != has_own_keys
