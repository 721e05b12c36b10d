"""What a walker does with its body in a jump, and the clips that set-up finds for it."""

import bpy
import numpy as np
import pytest

from nebula_addon import api
from nebula_addon.scene.animation import curves
from support.cast import FEET, add_character, data_file
from support.scenes import assert_same, bone_worlds, configure, key, places, play, turn_degrees
from support.scoring import foot_tracks, joint_turns
from support.worlds import add_shaped, set_walking

TAKE_OFF = 30


def add_floor(gravity=9.81):
    floor = add_shaped("PLANE", falloff="CONSTANT", surface_gravity=gravity)
    floor.scale = (20, 20, 20)
    return floor


def jumper(gravity=9.81, speed=0.0, up=4.0):
    hero = set_walking(add_floor(gravity), (0, 0, 0))
    key(hero, "nebula.walk.speed", {1: speed})
    hero.nebula.jump.enabled = True
    configure(hero.nebula.jump.takeoffs.add(), frame=TAKE_OFF, velocity=(0, 0, up))
    landing = TAKE_OFF + int(np.ceil(48 * up / gravity))
    bpy.context.scene.frame_end = landing + 30
    return hero, landing


def heights(rig, *names):
    rows = [rig.pose.bones.find(name) for name in names]
    return places(bone_worlds(rig))[:, rows, 2].T


def arm(rig, frames):
    bones = rig.pose.bones
    return play(lambda: bones["chest"].matrix.inverted() @ bones["forearm.L"].matrix, frames)


def arm_in(rig, clip, frames):
    rig.nebula.jump.enabled = rig.nebula.walk.enabled = False
    curves.assign(rig, clip, curves.slots_of(clip)[0])
    return arm(rig, frames)


def cut(first, last):
    part = bpy.data.actions["Jump"].copy()
    configure(part, use_frame_range=True, frame_start=first, frame_end=last)
    return part


@pytest.mark.parametrize("clips", [False, True])
@pytest.mark.parametrize(("gravity", "speed", "up"), [(9.81, 0, 4), (9.81, 3.2, 4), (1.62, 0.5, 2)])
def test_it_pushes_off_tucks_swings_its_arms_and_absorbs_the_landing(clips, gravity, speed, up):
    hero, landing = jumper(gravity, speed, up)
    if not clips:
        hero.nebula.jump.start_action = None
    live = bone_worlds(hero, [40, 28])
    assert not api.bake().warnings
    assert_same(bone_worlds(hero, [40, 28]), live)
    hips, hand, ankle = heights(hero, "hips", "hand.L", "foot.L")
    air, soles = (
        slice(TAKE_OFF, landing - 2),
        np.hstack(foot_tracks(hero, FEET))[..., 2].min(axis=1),
    )
    assert abs(soles[TAKE_OFF - 1]) < 0.01 < soles[air].min()
    assert soles.min() > -0.01
    assert np.diff(hips[air], 2) * 24**2 == pytest.approx(-gravity, abs=0.02 * gravity)
    assert min(hips[: TAKE_OFF - 1]) < hips[0] - 0.08 > min(hips[landing:])
    assert np.ptp((hips - ankle)[air]) > 0.15
    assert np.ptp(hand - hips) > 0.3
    assert max(joint_turns(hero).values()) < 45


@pytest.mark.parametrize("gravity", [9.81, 1.62])
def test_a_whole_jump_keeps_its_timing_on_the_ground_and_is_fitted_to_the_flight(gravity):
    hero, landing = jumper(gravity, up=3)
    shown = arm(hero, [TAKE_OFF - 6, TAKE_OFF, (TAKE_OFF + landing) / 2, landing, landing + 6])
    own = arm_in(hero, bpy.data.actions["Jump"], [7, 13, 19.5, 26, 32])
    assert turn_degrees(shown, own).max() < 3


def test_a_take_off_an_air_and_a_landing_clip_each_play_in_their_turn():
    hero, landing = jumper(1.62, up=2)
    configure(
        hero.nebula.jump, start_action=cut(1, 16), air_action=cut(19, 20), land_action=cut(24, 43)
    )
    shown = arm(hero, [TAKE_OFF - 6, TAKE_OFF + 2, TAKE_OFF + 30, landing - 1, landing + 6])
    assert max(joint_turns(hero).values()) < 40
    own = arm_in(hero, bpy.data.actions["Jump"], [7, 15, 19.5, 25, 32])
    assert turn_degrees(shown, own).max() < 4


def test_a_jump_clip_for_another_skeleton_is_named():
    hero, _ = jumper()
    hero.nebula.jump.air_action = bpy.data.actions.new("Flap")
    with pytest.raises(api.NebulaError, match=r'jump\.air_action "Flap" animates no part'):
        api.bake()


def slots_of(walker):
    walk, jump = walker.nebula.walk, walker.nebula.jump
    clips = walk.idle_action, walk.run_action, jump.start_action, jump.air_action, jump.land_action
    return [clip and clip.name.removesuffix(f"_{walker.name}") for clip in clips]


def test_set_up_fills_the_slots_once_and_each_copy_gets_its_own_clips():
    floor = add_floor()
    first, second = set_walking(floor, (0, 0, 0)), set_walking(floor, (3, 0, 0))
    assert slots_of(first) == ["Idle", "Run", "Jump", None, None]
    assert slots_of(second) == ["Idle.001", "Run.001", "Jump.001", None, None]
    assert not first.nebula.jump.enabled
    first.nebula.walk.run_action = None
    assert api.walk_on_planet(first, floor).nebula.walk.run_action is None


def test_set_up_takes_no_clip_for_its_name_alone():
    hero, _ = add_character("mannequin")
    actions = bpy.data.actions
    for name in ("Idle", "Run", "Jump"):
        actions.remove(actions[name])
    actions["Pick Up"].name, actions["Wave"].name = "Idle", "Jump"
    actions["Walk"].copy().name = "Run"
    assert slots_of(api.walk_on_planet(hero, add_floor())) == [None] * 5


@pytest.mark.slow
@pytest.mark.parametrize(
    ("file", "clips"),
    [
        ("Universal.gltf", ["Idle_Loop", "Jog_Fwd_Loop", "Jump_Start", "Jump_Loop", "Jump_Land"]),
        ("Mage.glb", ["Idle", "Running_A", "Jump_Start", "Jump_Idle", "Jump_Land"]),
    ],
)
def test_a_library_of_clips_jumps_with_default_settings(scene, file, clips):
    bpy.ops.import_scene.gltf(filepath=data_file(f"cast/{file}"))
    rig = next(obj for obj in scene.objects if obj.type == "ARMATURE")
    assert slots_of(api.walk_on_planet(rig, add_floor())) == clips
    rig.nebula.jump.enabled, scene.frame_end = True, 90
    configure(rig.nebula.jump.takeoffs.add(), frame=TAKE_OFF)
    assert not api.bake().warnings


def test_a_foot_that_a_take_off_clip_lifts_first_does_not_snap_back_in_the_air():
    hero, landing = jumper(speed=1.25, up=3.5)
    start = cut(1, 22)
    for (path, _), curve in curves.curves_of(start, curves.slots_of(start)[0]).items():
        if any(f'"{bone}.L"' in path for bone in ("thigh", "shin", "foot")):
            for point in curve.keyframe_points:
                point.co_ui.x -= 4
    configure(hero.nebula.jump, start_action=start, air_action=cut(19, 20), land_action=cut(22, 43))
    hips, ankle = heights(hero, "hips", "foot.L")
    assert np.abs(np.diff((hips - ankle)[TAKE_OFF:landing], 2)).max() < 0.08


def test_three_clips_share_a_short_flight_without_a_pop():
    hero, landing = jumper(speed=3.2, up=3)
    land = cut(18, 43)
    for (path, index), curve in curves.curves_of(land, curves.slots_of(land)[0]).items():
        for point in curve.keyframe_points if '"upper_arm.L"].rot' in path else ():
            point.co_ui.y = float(index == 0)
    configure(hero.nebula.jump, start_action=cut(1, 22), air_action=cut(19, 20), land_action=land)
    shown = arm(hero, range(TAKE_OFF, landing))
    assert turn_degrees(shown[1:], shown[:-1]).max() < 30


@pytest.mark.slow
def test_short_legs_do_not_flip_as_their_feet_pass_under_the_hips_in_the_air(scene):
    bpy.ops.import_scene.gltf(filepath=data_file("cast/Platformer.glb"))
    rig = next(obj for obj in scene.objects if obj.type == "ARMATURE")
    own, scene.frame_end = api.walk_on_planet(rig, add_floor()).nebula, 75
    own.walk.speed, own.jump.enabled = 2.6 * api.inspect_walk(rig).pace, True
    configure(own.jump.takeoffs.add(), frame=56, velocity=(0, 0, 3.5))
    shins = bone_worlds(rig, range(58, 73))[:, [rig.pose.bones.find(f"LowerLeg.{s}") for s in "LR"]]
    assert turn_degrees(shins[1:], shins[:-1]).max() < 80
