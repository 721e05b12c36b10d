"""NLA strips play on a walker, which stops for those that use its legs."""

import json
from pathlib import Path

import bpy
import numpy as np
import pytest

from nebula_addon import api
from nebula_addon.scene.animation import curves
from support.cast import FEET, add_character, data_file, height_of
from support.performances import PACE, bend, unanimated_mannequin
from support.scenes import (
    add_box,
    add_rough_planet,
    assert_same,
    bone_worlds,
    configure,
    degrees_between,
    forwards,
    key,
    places,
    play,
    push_down,
    select,
    snapshot,
    turn_degrees,
    worlds,
)
from support.scoring import Terrain, body_of, foot_tracks, world_points
from support.worlds import add_world

ARM = ["shoulder.R", "upper_arm.R", "forearm.R", "hand.R"]


def clip(name, animate):
    """An action that is keyed on a spare mannequin."""
    spare = unanimated_mannequin()
    animate(spare)
    action = spare.animation_data.action
    action.name, action.use_fake_user = name, True
    bpy.data.batch_remove([spare, *spare.children])
    return action


def move_hips(rig, shifts):
    own = np.asarray(shifts) @ np.array(rig.data.bones["hips"].matrix_local)[:3, :3]
    key(rig, 'pose.bones["hips"].location', dict(enumerate(own.tolist(), start=1)))


def wave(rig):
    for frames in (1, 8), (25, 18):
        bend(rig, frames, upper_arm__R=-120, forearm__R=-40)


def squat(rig):
    for rest, low in (1, 14), (37, 24):
        bend(rig, (rest, low), thigh=-60, shin=120, foot=-60, upper_arm=-70, spine=25)
    ankles = places(bone_worlds(rig, range(1, 38))[:, rig.pose.bones.find("foot.L")])
    move_hips(rig, ankles[0] - ankles)


def hop(rig):
    """It leaps a metre forward and lands turned to its left."""
    way = {1: (0, 0, 0), 8: (0, 0, 0), 13: (0, 0.3, 0.5), 18: (0, 0, 1), 28: (0, 0, 1)}
    key(rig, 'pose.bones["hips"].location', way)
    turns = {8: (1, 0, 0, 0), 18: (0.5**0.5, 0, 0.5**0.5, 0)}
    key(rig, 'pose.bones["hips"].rotation_quaternion', turns)


def fall(rig):
    turns = {1: (1, 0, 0, 0), 6: (1, 0, 0, 0), 24: (0.74, -0.673, 0, 0)}
    key(rig, 'pose.bones["hips"].rotation_quaternion', turns)
    ankles = places(bone_worlds(rig, range(1, 31))[:, rig.pose.bones.find("foot.L")])
    shifts = ankles[0] - ankles
    shifts[:, 2] = -play(lambda: world_points(rig.children[0])[:, 2].min(), range(1, 31))
    move_hips(rig, shifts)


def set_walking(planet, frames=144):
    bpy.context.scene.frame_end = frames
    return api.walk_on_planet(add_character("mannequin")[0], planet)


@pytest.fixture
def slab():
    return add_box("Slab", (0, 0, -0.5), (80, 80, 1))


def local_turns(rig, names, frames):
    bones, posed = rig.pose.bones, bone_worlds(rig, frames)
    own, above = (
        [bones.find(n) for n in each] for each in (names, [bones[n].parent.name for n in names])
    )
    return np.linalg.inv(posed[:, above]) @ posed[:, own]


def as_animated(action, names, frames):
    spare = unanimated_mannequin()
    curves.assign(spare, action, curves.slots_of(action)[0])
    return local_turns(spare, names, frames)


def speeds(rig, frames):
    return np.linalg.norm(np.diff(places(worlds(rig, frames)), axis=0), axis=1) / PACE


def assert_feet_are_planted(rig, planet, feet=FEET, frames=None, height=1.8):
    terrain = Terrain(planet)
    for track in foot_tracks(rig, feet, terrain.local, frames):
        clearance = terrain.clearance(track[:, ::3])[0] / height
        steps = np.linalg.norm(np.diff(track[:, ::3], axis=0), axis=2) / height
        is_down = np.maximum(clearance[1:], clearance[:-1]) < 0.003
        slips = np.where(is_down, steps, np.inf).min(axis=1)
        assert clearance.min() > -0.012
        assert slips[np.isfinite(slips)].mean() < 0.015 / 24


def test_an_upper_body_act_plays_while_it_walks_on(slab):
    rig, action = set_walking(slab), clip("Reach", squat)
    feet = bone_worlds(rig)[:, rig.pose.bones.find("foot.L")]
    strip = api.add_act(rig, action, 40, body="UPPER")
    assert (strip.frame_start, strip.frame_end, strip.blend_in) == (40, 76, 6)
    assert_same(bone_worlds(rig)[:, rig.pose.bones.find("foot.L")], feet)
    shown, wanted = (
        local_turns(rig, ["upper_arm.R"], [58]),
        as_animated(action, ["upper_arm.R"], [19]),
    )
    assert turn_degrees(shown, wanted).max() < 0.1


STRIP_SETTINGS = [
    {"blend_in": 7, "blend_out": 4, "extrapolation": "NOTHING"},
    {"scale": 0.6, "repeat": 2.5, "extrapolation": "HOLD_FORWARD"},
    {"use_reverse": True, "action_frame_start": 5},
    {"blend_type": "COMBINE", "blend_in": 12},
    {"blend_type": "ADD", "influence": 0.4, "use_animated_influence": True},
]


@pytest.mark.parametrize("settings", STRIP_SETTINGS)
def test_strips_blend_over_the_walk_as_in_blender(settings, slab):
    rig, action, spare = set_walking(slab, 72), clip("Hail", wave), unanimated_mannequin()
    walked = local_turns(rig, ARM, range(1, 73))
    for name, turns in zip(ARM, walked.swapaxes(0, 1), strict=True):
        bone = spare.pose.bones[name]
        rest = np.array(bone.parent.bone.matrix_local.inverted() @ bone.bone.matrix_local)
        for frame, turn in enumerate(turns, start=1):
            bone.matrix_basis = (np.linalg.inv(rest) @ turn).T.tolist()
            bone.keyframe_insert("rotation_quaternion", frame=frame)
    push_down(spare)
    for each in rig, spare:
        configure(each.animation_data.nla_tracks.new().strips.new("Act", 20, action), **settings)
    assert turn_degrees(local_turns(rig, ARM, None), local_turns(spare, ARM, None)).max() < 0.1


def test_it_stops_in_time_acts_with_planted_feet_and_goes_on(shown):
    planet = add_rough_planet()
    rig, action = set_walking(planet), clip("Squat", squat)
    api.add_act(rig, action, 60)
    shown(rig, [1])
    assert speeds(rig, range(20, 24)).min() > 0.8
    assert speeds(rig, range(56, 66)).max() < 0.05
    assert speeds(rig, range(125, 130)).min() > 0.8
    assert (
        turn_degrees(local_turns(rig, ARM[1:2], [78]), as_animated(action, ARM[1:2], [19])).max()
        < 0.1
    )
    hips = places(bone_worlds(rig, [60, 78])[:, 0])
    assert np.linalg.norm(hips[0] - hips[1]) == pytest.approx(0.42, abs=0.07)
    assert_feet_are_planted(rig, planet)
    posed = bone_worlds(rig)
    turns = turn_degrees(posed[1:], posed[:-1]).max(axis=1)
    assert turns[40:].max() < 1.2 * turns[:40].max()


def test_root_motion_is_played_and_it_returns_to_its_route(slab):
    rig = set_walking(slab, 220)
    api.add_act(rig, clip("Hop", hop), 50, repeat=2)
    hips = places(bone_worlds(rig, [50, 77, 102])[:, 0])
    assert np.diff(hips, axis=0) == pytest.approx(np.array([(0, -1, 0), (1, 0, 0)]), abs=0.05)
    assert np.linalg.norm(np.diff(places(bone_worlds(rig)[:, 0]), axis=0), axis=1).max() < 0.14
    assert_feet_are_planted(rig, slab)
    assert abs(places(worlds(rig, [220]))[0, 0]) < 0.1
    assert degrees_between(forwards(worlds(rig, [220])), (0, -1, 0)) < 8


def test_an_act_that_ends_lying_down_is_held_on_the_ground():
    planet = add_rough_planet()
    rig = set_walking(planet)
    api.add_act(rig, clip("Fall", fall), 50, hold=True)
    terrain = Terrain(planet)
    points = play(lambda: terrain.local(world_points(rig.children[0])[::9]), [110, 600])
    clearance = terrain.clearance(points[0])[0]
    assert -0.03 < clearance.min() < 0.01
    assert clearance.max() < 0.6
    hips = bone_worlds(rig, [110, 600])[:, 0]
    assert_same(hips[:1], hips[1:], degrees=0.1, distance=1e-3)


def test_keys_are_still_reached_on_their_frames(slab):
    rig = set_walking(slab, 200)
    rig.nebula.walk.route = "KEYS"
    key(rig, "location", {1: (0, 0, 0), 190: (0, -6, 0)})
    api.add_act(rig, clip("Squat", squat), 80)
    assert speeds(rig, range(78, 116)).max() < 0.2
    assert places(worlds(rig, [191]))[0] == pytest.approx((0, -6, 0), abs=0.05)


def test_retiming_a_strip_shows_at_once_and_bakes_as_shown(slab):
    rig = set_walking(slab)
    strip = api.add_act(rig, clip("Squat", squat), 40)
    strip.frame_start_ui = 80
    assert speeds(rig, range(40, 44)).min() > 0.8
    live = bone_worlds(rig)
    assert not api.bake().warnings
    assert_same(bone_worlds(rig), live, degrees=0.05)
    api.bake(frame_start=85, frame_end=95)
    assert_same(bone_worlds(rig, range(85, 96)), live[84:95], degrees=0.05)
    api.clear()
    assert not rig.animation_data.nla_tracks[0].mute


@pytest.mark.slow
@pytest.mark.parametrize(
    ("name", "feet", "acts"),
    [
        ("Universal.gltf", "DEF-foot.L DEF-foot.R", "Dance_Loop Roll_RM Death01"),
        ("Mage.glb", "foot.l foot.r", "PickUp Dodge_Left Death_A"),
    ],
)
def test_a_downloaded_character_plays_its_clips(name, feet, acts, scene):
    bpy.ops.import_scene.gltf(filepath=data_file(f"cast/{name}"))
    rig = next(obj for obj in scene.objects if obj.type == "ARMATURE")
    height, scene.frame_end = height_of(rig), 290
    planet = add_rough_planet(height / 1.8)
    api.walk_on_planet(rig, planet)
    for index, act in enumerate(acts.split()):
        action = bpy.data.actions.get(act) or bpy.data.actions[f"{act}_{rig.name}"]
        api.add_act(rig, action, 40 + 95 * index, hold=index == 2)
    assert not api.bake().warnings
    terrain = Terrain(planet)
    lying = play(lambda: terrain.local(world_points(body_of(rig)[0])[::5]), [290])
    assert terrain.clearance(lying)[0].max() < 0.6 * height
    assert_feet_are_planted(rig, planet, feet.split(), range(20, 110), height)


@pytest.mark.slow
@pytest.mark.parametrize("mode", ["IK", "FK"])
def test_a_control_rig_stops_for_an_act(mode, slab):
    rig, feet = add_character(f"Rigify {mode}")
    bpy.context.scene.frame_end, walk = 110, rig.animation_data.action
    rig.animation_data.action = None
    key(
        rig,
        'pose.bones["torso"].location',
        {1: (0, 0, 0), 12: (0, 0, -0.2 * (mode == "IK")), 24: (0, 0, 0)},
    )
    action = rig.animation_data.action
    curves.assign(rig, walk, curves.slots_of(walk)[0])
    api.walk_on_planet(rig, slab, action=walk)
    api.add_act(rig, action, 50)
    assert speeds(rig, range(48, 74)).max() < 0.05
    ankles = places(
        bone_worlds(rig, range(56, 68))[:, [rig.pose.bones.find(foot) for foot in feet]]
    )
    assert np.ptp(ankles, axis=0).max() < 0.01


def test_set_up_mutes_the_tracks_that_only_hold_clips(slab):
    action, (rig, _) = clip("Squat", squat), add_character("mannequin")
    stored, timed = (rig.animation_data.nla_tracks.new() for _ in range(2))
    stored.strips.new("Stored", 1, action)
    timed.strips.new("Timed", 60, action).extrapolation = "NOTHING"
    api.walk_on_planet(rig, slab)
    assert (stored.mute, timed.mute) == (True, False)


def test_the_operator_adds_an_act_on_the_current_frame(slab, scene):
    rig = set_walking(slab)
    select(rig)
    scene.frame_set(70)
    assert bpy.ops.nebula.add_act(action=clip("Hail", wave).name) == {"FINISHED"}
    assert rig.animation_data.nla_tracks[0].strips[0].frame_start == 70


def another_skeleton(rig):
    action = clip("Alien", wave)
    for curve in curves.curves_of(action, curves.slots_of(action)[0]).values():
        curve.data_path = curve.data_path.replace('["', '["alien_')
    return action


def in_a_hurry(rig):
    rig.nebula.walk.route = "KEYS"
    key(rig, "location", {1: (0, 0, 0), 45: (0, -2, 0), 90: (0, -4, 0)})
    return clip("Squat", squat)


def in_the_air(rig):
    rig.nebula.jump.enabled = True
    rig.nebula.jump.takeoffs.add().frame = 40
    return clip("Squat", squat)


def looping(rig):
    rig.nebula.walk.loop = True
    return clip("Squat", squat)


@pytest.mark.parametrize(
    ("prepare", "options", "cause"),
    [
        (another_skeleton, {}, 'is for another skeleton, with "alien_forearm.R"'),
        (in_a_hurry, {}, "no time to stop"),
        (in_the_air, {}, "no time to stop"),
        (looping, {}, "walk.loop"),
        (lambda _: bpy.data.actions["Idle"], {"body": "LOWER"}, "body is 'LOWER'"),
        (lambda _: bpy.data.actions["Idle"], {"blend": float("nan")}, "blend is nan"),
        (lambda _: "Idle", {}, "give an Action"),
    ],
)
def test_bad_input_names_its_cause_and_changes_nothing(prepare, options, cause, walker):
    action = prepare(walker)
    bpy.context.scene.frame_set(1)
    before = snapshot()
    with pytest.raises(api.NebulaError, match=cause):
        api.add_act(walker, action, 50, **options)
    assert snapshot() == before


def test_walkers_saved_before_strips_played_look_as_they_did():
    path = Path(__file__).parents[2] / "fixtures" / "strips_in_format_1.blend"
    saved = json.loads(path.with_suffix(".json").read_text())
    bpy.ops.wm.open_mainfile(filepath=str(path))

    def assert_as_saved():
        for name, expected in saved["bones"].items():
            posed = bone_worlds(bpy.data.objects[name], saved["frames"])
            assert np.abs(places(posed) + posed[..., :3, 1] - expected).max() < 0.002, name

    assert_as_saved()
    api.clear()
    assert_as_saved()
    said = " ".join(api.bake().warnings)
    assert_as_saved()
    assert all(f'"{name} Wave"' in said for name in saved["bones"])
    assert bpy.data.objects["Live"].animation_data.nla_tracks[0].mute


def test_a_crowd_plays_its_models_upper_body_acts_and_does_not_stop_for_the_others():
    planet = add_world()
    rig, actions = set_walking(planet, frames=60), bpy.data.actions
    stop = api.add_act(rig, actions["Pick Up"], 20)
    api.add_act(rig, actions["Wave"], 10)
    crowd = api.add_crowd(rig, planet, 1)
    assert 'without its act "Pick Up"' in crowd.warnings[0]
    assert not stop.mute
    (member,) = crowd.members
    assert speeds(member, [40, 41])[0] > 0.5
    shown, wanted = local_turns(member, ARM, [34]), as_animated(actions["Wave"], ARM, [25])
    assert turn_degrees(shown, wanted).max() < 1


def test_the_sample_picks_its_crystal_up_waves_with_it_as_it_runs_and_clears_the_boulder():
    path = Path(__file__).parents[3] / "sample_scenes" / "performance.blend"
    bpy.ops.wm.open_mainfile(filepath=str(path), use_scripts=False)
    rig, crystal, boulder = (bpy.data.objects[n] for n in ("Mannequin", "Crystal", "Boulder"))
    frames = [1, 149, 150, 237, 291, 372]
    held, bones = places(worlds(crystal, frames)), places(bone_worlds(rig, frames))
    hand, head, foot = (bones[:, rig.pose.bones.find(b)] for b in ("hand.R", "head", "foot.L"))
    assert np.linalg.norm(held[:3] - held[0], axis=1).max() < 0.002
    assert np.linalg.norm(held - hand, axis=1)[2:].max() < 0.25
    assert np.linalg.norm(hand[3]) > np.linalg.norm(head[3])
    assert speeds(rig, [237, 238])[0] > 2
    rock = world_points(boulder)
    assert np.linalg.norm(foot[4]) > np.linalg.norm(rock, axis=1).max() + 0.2
    assert np.linalg.norm(foot[4] - rock.mean(axis=0)) < 1


def test_short_legs_step_into_an_act_and_do_not_shuffle(slab):
    rig, feet = add_character("stubby")
    height, stance = height_of(rig), rig.animation_data.action.copy()
    lowest = np.array(foot_tracks(rig, feet, frames=range(1, 25)))[..., 2].min(axis=2)
    both_down = 1 + int(lowest.max(axis=0).argmin())
    for curve in curves.curves_of(stance, curves.slots_of(stance)[0]).values():
        value = curve.evaluate(both_down)
        for point in curve.keyframe_points:
            point.co_ui.y = value
    api.walk_on_planet(rig, slab, action=rig.animation_data.action)
    key(rig, "nebula.walk.speed", {1: 0})
    api.add_act(rig, stance, 30)
    soles = [track[..., 2].min(axis=1) for track in foot_tracks(rig, feet, frames=range(18, 40))]
    assert np.max(soles, axis=1).min() > 0.03 * height > 10 * max(sole[-1] for sole in soles)
