"""A slider that drives a walker's bone, and a switch that the animator keys."""

import bpy
import numpy as np
import pytest

from nebula_addon import api
from support.inputs import solve_afresh
from support.scenes import add_object, assert_same, bone_worlds, evaluated, key, play

pytestmark = pytest.mark.every_version

FRAMES = [1, 13, 24]
HOLDERS = ["bone", "rig", "armature", "object", "scene"]


@pytest.fixture(autouse=True)
def short_shot(scene):
    scene.frame_end = 24


def add_slider(walker, where):
    """Returns the data-block that has it, and the path from there."""
    owner = {
        "bone": lambda: walker.pose.bones["spine"],
        "rig": lambda: walker,
        "armature": lambda: walker.data,
        "object": lambda: add_object("Controls"),
        "scene": lambda: bpy.context.scene,
    }[where]()
    owner["slider"] = 0.0
    return owner.id_data, 'pose.bones["spine"]["slider"]' if where == "bone" else '["slider"]'


def slide(block, path, values):
    holder = block.path_resolve(path.removesuffix('["slider"]')) if "pose" in path else block
    for frame, value in values.items():
        holder["slider"] = value
        block.keyframe_insert(path, frame=frame)
    block.update_tag()


def stretch(walker, bone, block, path):
    driver = walker.pose.bones[bone].driver_add("scale", 1).driver
    variable, driver.expression = driver.variables.new(), "1 + var"
    target = variable.targets[0]
    target.id_type, target.id, target.data_path = block.id_type, block, path


def lengths(walker, name):
    posed = lambda: evaluated(walker).pose.bones[name]  # noqa: E731
    return play(lambda: (posed().tail - posed().head).length / posed().bone.length, FRAMES)


@pytest.mark.parametrize("where", HOLDERS)
def test_a_driven_channel_follows_its_driver_and_the_rest_of_the_bone_its_clip(walker, where):
    before = bone_worlds(walker, FRAMES)
    stretch(walker, "head", *(slider := add_slider(walker, where)))
    slide(*slider, {1: 0.0, 25: 0.2})
    shown = bone_worlds(walker, FRAMES)
    assert lengths(walker, "head") == pytest.approx([1, 1.1, 1.2], abs=2e-3)
    assert shown[..., [0, 2, 3]] == pytest.approx(before[..., [0, 2, 3]], abs=1e-3)
    for _ in range(2):
        assert not api.bake().warnings
        assert_same(bone_worlds(walker, FRAMES), shown)


@pytest.mark.parametrize("where", HOLDERS)
@pytest.mark.parametrize("frame", [1, 24])
def test_legs_keep_the_length_that_they_start_with_on_whatever_frame_it_is_baked(
    walker, scene, where, frame
):
    slider = add_slider(walker, where)
    for shin in ("shin.L", "shin.R"):
        stretch(walker, shin, *slider)
    slide(*slider, {1: 0.1, 24: 0.3})
    scene.frame_set(frame)
    solve_afresh()
    report = api.bake()
    assert lengths(walker, "shin.L") == pytest.approx(1.1, abs=2e-3)
    assert report.quality[walker.name].slide.value < 1
    (warning,) = report.warnings
    assert 'a driver changes "shin.' in warning


@pytest.mark.parametrize("where", HOLDERS)
def test_a_change_to_the_first_key_of_a_slider_shows_at_once(walker, where):
    stretch(walker, "shin.L", *(slider := add_slider(walker, where)))
    for first in (0.05, 0.1):
        slide(*slider, {1: first, 24: 0.2})
        assert lengths(walker, "shin.L") == pytest.approx(1 + first, abs=2e-3)


def test_a_slider_overrides_a_channel_that_the_clip_keys_too(walker):
    walker.animation_data.action = walker.nebula.walk.action
    for shin in ("shin.L", "shin.R"):
        key(walker, f'pose.bones["{shin}"].scale', {1: (1, 1, 1)})
    walker.nebula.walk.action = walker.nebula.walk.action
    slider = add_slider(walker, "rig")
    walker["slider"] = 0.2
    for shin in ("shin.L", "shin.R"):
        stretch(walker, shin, *slider)
    report = api.bake()
    assert lengths(walker, "shin.L") == pytest.approx(1.2, abs=2e-3)
    assert not report.warnings


def test_a_keyed_constraint_is_analysed_as_it_starts(walker, scene):
    limit = walker.pose.bones["shin.L"].constraints.new("LIMIT_SCALE")
    limit.use_min_y, limit.min_y, limit.owner_space = True, 1.2, "LOCAL"
    key(walker, limit.path_from_id("influence"), {1: 0, 30: 0, 40: 1})
    bakes = []
    for frame in (1, 40):
        scene.frame_set(frame)
        solve_afresh()
        api.bake()
        bakes.append(bone_worlds(walker, FRAMES))
        api.clear()
    assert_same(*bakes)


def test_a_speed_follows_a_property_that_is_keyed_on_the_scene(walker, scene):
    block, path = add_slider(walker, "scene")
    slide(block, path, {1: 0.5, 24: 1.2})
    driver = walker.driver_add("nebula.walk.speed").driver
    driver.type, target = "SUM", driver.variables.new().targets[0]
    target.id_type, target.id, target.data_path = "SCENE", scene, path
    driven = bone_worlds(walker, FRAMES)
    walker.driver_remove("nebula.walk.speed")
    for frame, speed in ((1, 0.5), (24, 1.2)):
        walker.nebula.walk.speed = speed
        walker.keyframe_insert("nebula.walk.speed", frame=frame)
    assert np.abs(driven - bone_worlds(walker, FRAMES)).max() < 1e-3


def test_a_driver_reads_the_walking_pose(walker):
    curve = walker.pose.bones["head"].driver_add("scale", 1)
    variable, curve.driver.expression = curve.driver.variables.new(), "1 + var / 10"
    variable.type = "ROTATION_DIFF"
    for target, bone in zip(variable.targets, ("thigh.L", "shin.L"), strict=True):
        target.id, target.bone_target = walker, bone

    def knee():
        thigh, shin = (evaluated(walker).pose.bones[n].matrix for n in ("thigh.L", "shin.L"))
        return thigh.to_quaternion().rotation_difference(shin.to_quaternion()).angle

    api.bake()
    bends = play(knee, FRAMES)
    assert np.ptp(bends) > 0.1
    assert lengths(walker, "head") == pytest.approx(1 + bends / 10, abs=2e-3)


def test_a_driver_reads_a_property_that_loops_with_the_clip(walker):
    slider, clip = add_slider(walker, "bone"), walker.nebula.walk.action
    walker.animation_data.action = clip
    slide(*slider, {1: 0.0, 13: 0.3, round(clip.frame_range[1]): 0.0})
    walker.nebula.walk.action = clip
    stretch(walker, "head", *slider)
    api.bake()
    looped = play(lambda: evaluated(walker).pose.bones["spine"]["slider"], FRAMES)
    assert np.ptp(looped) > 0.1
    assert lengths(walker, "head") == pytest.approx(1 + looped, abs=2e-3)
