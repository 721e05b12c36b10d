from pathlib import Path

import bpy
import numpy as np
import pytest
from mathutils import Matrix

from nebula_addon import api
from nebula_addon.assets.mannequin import add_mannequin
from nebula_addon.scene.animation import curves
from nebula_addon.workflows.importing.clips import import_clips
from nebula_addon.workflows.importing.files import all_blocks, import_objects
from support.cast import data_file
from support.command_line import start_afresh
from support.downloads import save_download
from support.readers import gap_between, shown_points
from support.scenes import add_ball, key


def open_character(path):
    start_afresh()
    (rig,) = (obj for obj in import_objects(Path(path)) if obj.type == "ARMATURE")
    bpy.context.view_layer.update()
    return rig


def skin_over(rig, action, frames):
    curves.assign(rig, action, curves.slots_of(action)[0])
    return [shown_points(rig.children, frame) for frame in frames]


def a_pose(rig):
    """Make a pose with raised arms its rest pose, as if the clip had been made for that."""
    bpy.context.view_layer.objects.active = rig
    scene, bones = bpy.context.scene, rig.pose.bones
    frames, poses = range(1, scene.frame_end + 1), []
    for frame in frames:
        scene.frame_set(frame)
        poses.append([bone.matrix.copy() for bone in bones])
    rig.animation_data_clear()
    for bone in bones:
        is_arm = "upper_arm" in bone.name
        bone.matrix_basis = Matrix.Rotation(0.9 * is_arm, 4, "Z")
    bpy.ops.object.mode_set(mode="POSE")
    bpy.ops.pose.armature_apply()
    bpy.ops.object.mode_set(mode="OBJECT")
    bpy.data.batch_remove(bpy.data.actions)
    for frame, pose in zip(frames, poses, strict=True):
        for bone, matrix in zip(bones, pose, strict=True):
            bone.matrix = matrix
            bpy.context.view_layer.update()
            bone.keyframe_insert("location", frame=frame)
            bone.keyframe_insert("rotation_quaternion", frame=frame)


@pytest.mark.parametrize(
    ("character", "clip", "saved"),
    [
        ("hero.fbx", "walk.fbx", {"prefix": "mixamorig1:"}),
        ("hero.glb", "walk.fbx", {"prefix": "mixamorig_", "scale": 100, "fps": 48}),
        ("hero.fbx", "walk.glb", {"scale": 0.01}),
        ("hero.blend", "walk.glb", {"export_skins": False}),
        ("hero.glb", "walk.bvh", {"prefix": "Bip01_", "scale": 39}),
        ("hero.fbx", "walk.blend", {"fps": 48, "scale": 2}),
        ("hero.fbx", "walk.blend", {"edit": a_pose}),
    ],
)
def test_a_clip_plays_the_same_from_any_file(tmp_path, character, clip, saved):
    start_afresh()
    bpy.context.scene.render.fps = saved.get("fps", 24)
    step, frames = bpy.context.scene.render.fps // 24, np.array([0, 7, 16])
    model = add_mannequin(bpy.context.scene)
    cycle = np.ptp(bpy.data.actions["Walk"].frame_range) / step
    wanted = skin_over(model, bpy.data.actions["Walk"], (1 + step * frames).tolist())
    save_download(tmp_path / clip, "Walk", **saved)
    rig = open_character(save_download(tmp_path / character, prefix="mixamorig:"))
    bpy.context.scene.render.fps, before = 24, set(all_blocks())

    (action,), warnings = import_clips(bpy.context.scene, rig, [tmp_path / clip])

    assert (action.name, warnings, set(all_blocks()) - before) == ("walk", [], {action})
    assert action.frame_range[:] == pytest.approx((1, 1 + cycle), abs=0.01)
    assert bpy.context.scene.render.fps == 24
    for points, own in zip(skin_over(rig, action, (1 + frames).tolist()), wanted, strict=True):
        assert gap_between(points, own) < 2e-3


def test_a_clip_fits_a_character_that_is_scaled_and_stands_on_the_side_of_a_planet(tmp_path):
    clip = save_download(tmp_path / "Walking.fbx", "Walk", scale=100)
    start_afresh()
    rig = add_mannequin(bpy.context.scene)
    rig.location, rig.rotation_euler, rig.scale = (6, 0, 8), (0.1, 0.64, 2), (3, 3, 3)
    wanted = skin_over(rig, bpy.data.actions["Walk"], [5])
    (action,), _ = import_clips(bpy.context.scene, rig, [clip])
    assert gap_between(*skin_over(rig, action, [5]), *wanted) < 5e-3


@pytest.mark.parametrize(
    ("renamed", "words"),
    [
        (["shin.L", "foot.L"], ['the character has no "Xshin.L", "Xfoot.L"']),
        (None, ["the character has no", '"b_Hip_01"']),
    ],
)
def test_a_clip_that_does_not_fit_names_the_bones_and_changes_nothing(tmp_path, renamed, words):
    def rename(rig):
        for name in renamed:
            rig.pose.bones[name].name = f"X{name}"

    good = save_download(tmp_path / "good.fbx", "Run")
    bad = save_download(tmp_path / "bad.fbx", "Walk", edit=rename) if renamed else None
    start_afresh()
    rig, before = add_mannequin(scene := bpy.context.scene), set(all_blocks())
    with pytest.raises(api.NebulaError) as raised:
        import_clips(scene, rig, [good, bad or Path(data_file("rigs/Fox.glb"))])
    assert all(word in str(raised.value) for word in words)
    assert (set(all_blocks()), bpy.context.scene) == (before, scene)


def test_a_clip_without_a_leg_is_refused(tmp_path):
    def amputate(rig):
        bpy.context.view_layer.objects.active = rig
        bpy.ops.object.mode_set(mode="EDIT")
        for bone in [shin := rig.data.edit_bones["shin.R"], *shin.children_recursive]:
            rig.data.edit_bones.remove(bone)
        bpy.ops.object.mode_set(mode="OBJECT")

    clip = save_download(tmp_path / "walk.blend", "Walk", edit=amputate)
    start_afresh()
    with pytest.raises(api.NebulaError, match=r'the clip has no "shin\.R", "foot\.R"'):
        import_clips(bpy.context.scene, add_mannequin(bpy.context.scene), [clip])


def test_a_clip_on_a_control_rig_fits_the_skeleton_that_was_exported_from_it(tmp_path):
    def add_control(rig):
        bpy.context.view_layer.objects.active = rig
        bpy.ops.object.mode_set(mode="EDIT")
        control = rig.data.edit_bones.new("control")
        control.parent, control.tail, control.use_deform = (
            rig.data.edit_bones["head"],
            (0, 1, 0),
            False,
        )
        bpy.ops.object.mode_set(mode="OBJECT")
        key(rig, 'pose.bones["control"].rotation_quaternion', {1: (1, 0, 0, 0), 9: (1, 1, 0, 0)})

    clip = save_download(tmp_path / "walk.blend", "Walk", edit=add_control)
    start_afresh()
    assert import_clips(bpy.context.scene, add_mannequin(bpy.context.scene), [clip])[1] == []


def test_a_take_that_only_holds_a_pose_is_no_clip(tmp_path):
    def add_pose(rig):
        walk = rig.animation_data.action
        walk.name, rig.animation_data.action = "mixamo.com", None
        rig.pose.bones["hips"].keyframe_insert("location")

    clip = save_download(tmp_path / "Strut.blend", "Walk", edit=add_pose)
    start_afresh()
    actions, _ = import_clips(bpy.context.scene, add_mannequin(bpy.context.scene), [clip])
    assert [(action.name, action.frame_range[1]) for action in actions] == [("Strut", 27)]


def test_the_button_gives_a_walker_the_clips_that_it_lacks(tmp_path):
    names = {"Walking.fbx": "Walk", "Happy Idle.fbx": "Idle"}
    for name, clip in names.items():
        save_download(tmp_path / name, clip, scale=100)
    rig = open_character(save_download(tmp_path / "hero.fbx", prefix="mixamorig:"))
    walk = api.walk_on_planet(rig, add_ball(location=(0, 0, -10), subdivisions=3)).nebula.walk
    bpy.context.view_layer.objects.active = rig.children[0]
    files = [{"name": name} for name in names]
    bpy.ops.nebula.import_clips(filepath=str(tmp_path / "Walking.fbx"), files=files)
    assert (walk.action.name, walk.idle_action.name) == ("Walking", "Happy Idle")
    assert api.bake(frame_end=48).quality[rig.name].slide.value < 1
