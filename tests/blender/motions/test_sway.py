"""Hair, tails and antennae."""

import bpy
import numpy as np
import pytest

from nebula_addon import api
from support.cast import add_character, on_rough_planet
from support.scenes import (
    add_object,
    add_source,
    assert_same,
    bone_worlds,
    configure,
    degrees_between,
    key,
    keys_of,
    places,
    snapshot,
    turn_degrees,
    unit,
)
from support.scoring import Terrain
from support.worlds import add_shaped, add_world, set_walking


def grow_chain(rig, head, step, count, parent=None, **settings):
    bpy.context.view_layer.objects.active = rig
    bpy.ops.object.mode_set(mode="EDIT")
    above = rig.data.edit_bones.get(parent or "")
    for index in range(count):
        bone = rig.data.edit_bones.new(f"tail{index}")
        bone.head, bone.tail = (np.add(head, np.multiply(step, n)) for n in (index, index + 1))
        bone.parent, bone.use_connect, above = above, index > 0, bone
    bpy.ops.object.mode_set(mode="OBJECT")
    configure(rig.pose.bones["tail0"].nebula.sway, enabled=True, **settings)
    return rig


def add_tail(location=(0, 0, 12), step=(0, 0.2, 0), count=4, **settings):
    rig = add_object("Rig", location, bpy.data.armatures.new("Rig"))
    return grow_chain(rig, (0, 0, 0), step, count, **settings)


def tail_of(rig, frames=None):
    columns = [i for i, bone in enumerate(rig.pose.bones) if bone.name.startswith("tail")]
    return bone_worlds(rig, frames)[:, columns]


def directions(bones):
    return unit(bones[..., :3, 1])


def nudge(rig, fps=24):
    """From rest to 1 unit a second along X, at half a second."""
    key(rig, "location", {1 + fps // 2: (0, 0, 12), 1 + 20 * fps + fps // 2: (20, 0, 12)})


def test_tails_on_opposite_sides_hang_toward_their_own_ground(shown):
    add_source()
    rigs = [add_tail(at, stiffness=0) for at in ((0, 0, 12), (0, 0, -12), (12, 0, 0))]
    rigs[1].nebula.align.enabled = True
    shown(rigs[0])
    for rig in rigs:
        assert degrees_between(directions(tail_of(rig)), -np.array(rig.location)).max() < 0.1


def test_stiffness_runs_from_hanging_to_holding_the_pose_and_starts_settled():
    add_source()
    rig, sags = add_tail(), []
    for stiffness in (0, 0.05, 0.2, 0.6, 1):
        rig.pose.bones["tail0"].nebula.sway.stiffness = stiffness
        bones = tail_of(rig)
        assert turn_degrees(bones, bones[:1]).max() < 0.05
        sags.append(degrees_between(directions(bones)[0, -1], (0, 1, 0)))
    assert sags[0] == pytest.approx(90, abs=0.1)
    assert sags[-1] < 1e-3
    assert (np.diff(sags) < -3).all()


def test_an_antenna_stands_up_unless_it_is_limp():
    add_source()
    rig = add_tail(step=(0, 0, 0.2))
    assert degrees_between(directions(tail_of(rig)), (0, 0, 1)).max() < 0.1
    rig.pose.bones["tail0"].nebula.sway.stiffness = 0
    nudge(rig)
    bones = tail_of(rig)
    assert degrees_between(directions(bones)[0], (0, 0, -1)).max() < 0.1
    assert turn_degrees(bones[1:], bones[:-1]).max() < 15


def swing_angles(scene, fps=24, **settings):
    scene.render.fps, scene.frame_end = fps, 3 * fps + 1
    add_shaped("PLANE", falloff="CONSTANT").scale = (9, 9, 9)
    rig = add_tail(step=(0, 0, -1), count=1, stiffness=0, **settings)
    nudge(rig, fps)
    return np.degrees(np.arcsin(directions(tail_of(rig))[:, 0, 0]))


def test_it_trails_the_body_and_swings_as_a_pendulum_of_its_length(scene):
    angles = swing_angles(scene, damping=0)
    assert angles.min() == pytest.approx(-np.degrees(1 / np.sqrt(9.81)), rel=0.05)
    half_period = (np.argmax(angles[:60]) - np.argmin(angles[:48])) / 24
    assert half_period == pytest.approx(np.pi / np.sqrt(9.81), abs=0.05)


def test_critical_damping_does_not_overshoot(scene):
    angles = swing_angles(scene, damping=1)
    assert angles.min() < -5
    assert angles.max() < 0.01


@pytest.mark.parametrize("fps", [6, 12, 60, 240])
def test_the_swing_is_the_same_at_any_frame_rate(scene, fps):
    seconds = np.arange(3 * fps + 1) / fps - 0.5
    rate, turning = np.sqrt(9.81), np.sqrt(9.81 * 0.75)
    exact = -np.exp(-rate * seconds / 2) * np.sin(turning * seconds) / turning * (seconds > 0)
    error = swing_angles(scene, fps) - np.degrees(exact)
    assert np.abs(error[np.abs(seconds) > 0.2]).max() < 0.5


@pytest.mark.parametrize("fps", [2, 24])
def test_wild_motion_never_blows_up(scene, fps):
    scene.render.fps, scene.frame_end = fps, 20 + 8 * fps
    add_source()
    rig = add_tail(step=(0, 0.001, 0), count=8, stiffness=0.1, damping=0.1)
    jumps = np.random.default_rng(1).normal(size=(19, 3)) * 300
    key(rig, "location", {1: (0, 0, 12)} | dict(enumerate(jumps, start=2)) | {21: (0, 0, 12)})
    bones = tail_of(rig)
    assert degrees_between(directions(bones[-1]), directions(bones[0])).max() < 1


def test_it_hangs_straight_on_a_planet_that_spins_and_orbits():
    planet = add_world()
    configure(planet.nebula.orbit, enabled=True, center=add_object("Sun", (100, 0, 0)))
    key(planet, "rotation_euler", {1: (0, 0, 0), 48: (3, 1, 2)})
    rig = add_tail(stiffness=0)
    rig.parent = planet
    bones = tail_of(rig)
    assert degrees_between(directions(bones), -bone_up(rig)[:, None]).max() < 0.1


def bone_up(rig):
    return np.array([api.local_frame(rig.parent, frame).up for frame in range(1, 49)])


def test_a_long_tail_drags_over_rough_ground(scene):
    hero, _ = add_character("mannequin")
    root = next(bone for bone in hero.data.bones if "hip" in bone.name or "pelvis" in bone.name)
    grow_chain(hero, (0, 0.1, 0.9), (0, 0.25, 0), 7, root.name, stiffness=0, radius=0.05)
    planet = on_rough_planet(hero)
    bones, terrain = tail_of(hero), Terrain(planet)
    ends = places(bones) + 0.25 * directions(bones)
    heights = terrain.clearance(terrain.local(ends.reshape(-1, 3)))[0]
    assert 0.03 < heights.min() < 0.06
    assert degrees_between(directions(bones[1:]), directions(bones[:-1])).max() < 25


def test_preview_scrubbing_and_any_baked_range_agree(scene):
    hero = set_walking(add_world(), (0, 0, 10))
    grow_chain(hero, (0, 0.1, 1.7), (0, 0.1, 0), 4, "head")
    frames = [40, 3, 27, 48, 11]
    live = tail_of(hero, frames)
    assert turn_degrees(live[0], live[1]).max() > 1
    for last in (48, 100):
        api.bake(frame_start=2, frame_end=last)
        assert_same(tail_of(hero, frames), live)


def test_it_loops_without_a_pop(scene):
    add_source()
    rig = add_tail(step=(0, 0, -0.2), stiffness=0, damping=0.1, loop_frames=24)
    sideways = 0.1 * np.sin(np.arange(60) * 2 * np.pi / 24)
    key(rig, "location", {frame: (x, 0, 12) for frame, x in enumerate(sideways, start=1)})
    swung = directions(tail_of(rig))
    assert np.abs(swung[:24] - swung[24:]).max() < 1e-4
    bends = np.linalg.norm(np.diff(swung, 2, axis=0), axis=-1)
    assert bends[22:25].max() <= 1.1 * bends[2:20].max()
    # It is in full swing from the start.
    assert degrees_between(swung[0], swung[1]).max() > 2


def test_it_loops_with_a_looping_walk(scene):
    hero = set_walking(add_world(radius=2.0), (0, 0, 2))
    grow_chain(hero, (0, 0.1, 1.7), (0, 0.1, 0), 3, "head")
    hero.nebula.walk.loop = True
    lap = api.inspect_walk(hero).lap_frames
    assert_same(tail_of(hero, [1, 2]), tail_of(hero, [1 + lap, 2 + lap]), 0.2, 2e-3)


def test_it_adds_to_the_users_own_keys_and_clear_restores_them(scene):
    scene.nebula.live = False
    add_source()
    rig = add_tail(stiffness=0.9)
    rig.pose.bones["tail0"].rotation_mode = "XYZ"
    key(rig, 'pose.bones["tail0"].rotation_euler', {1: (0, 0, 0), 24: (0, 0, 1)})
    before = snapshot()
    api.bake()
    first = keys_of(rig)
    assert degrees_between(directions(tail_of(rig, [48])), (-np.sin(1), np.cos(1), 0)).max() < 2
    api.bake()
    assert keys_of(rig) == first
    scene.frame_set(1)
    api.clear()
    assert snapshot() == before


def test_an_imported_tail_hangs_by_its_joints():
    fox, _ = add_character("Fox.glb")
    names = [bone.name for bone in fox.pose.bones if "Tail" in bone.name]
    configure(fox.pose.bones[names[0]].nebula.sway, enabled=True, stiffness=0)
    add_source(location=(0, 0, -5000), radius=4000)
    columns = [fox.pose.bones.find(name) for name in names]
    joints = places(bone_worlds(fox, [1]))[0, columns]
    assert degrees_between(np.diff(joints, axis=0), (0, 0, -1)).max() < 1


def test_sway_that_cannot_work_says_why():
    hero = set_walking(add_world(), (0, 0, 10))
    hero.pose.bones["thigh.L"].nebula.sway.enabled = True
    with pytest.raises(api.NebulaError, match=r'sway\.enabled on "thigh\.L".*walk needs'):
        api.bake()
    hero.pose.bones["thigh.L"].nebula.sway.enabled = False
    rig = add_tail()
    rig.pose.bones["tail0"].constraints.new("COPY_ROTATION").target = add_object("Control")
    assert any("enable sway on its control" in warning for warning in api.bake().warnings)


def test_it_floats_from_the_first_frame_of_an_orbit():
    rig = add_tail(stiffness=0)
    configure(rig.nebula.orbit, enabled=True, kind="KEPLER", center=add_source(), axis=(1, 0, 0))
    assert degrees_between(directions(tail_of(rig)), (0, 1, 0)).max() < 1


def test_sway_with_no_planet_says_so():
    add_tail()
    assert any("no gravity source" in warning for warning in api.bake().warnings)


@pytest.mark.parametrize("change", [{"use_inherit_rotation": False}, {"inherit_scale": "NONE"}])
def test_the_preview_follows_a_change_in_what_a_bone_inherits(change):
    add_source()
    rig = add_tail(stiffness=0.1)
    rig.pose.bones["tail0"].scale = (1, 3, 1)
    tail_of(rig)
    configure(rig.data.bones["tail1"], **change)
    live = tail_of(rig)
    api.bake()
    assert_same(tail_of(rig), live)
