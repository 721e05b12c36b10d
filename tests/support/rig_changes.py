"""Ways to make a new rig out of one that is there, with the same motion."""

import bpy
import numpy as np
from mathutils import Matrix

from nebula_addon.scene.animation import curves

from .scenes import add_object, evaluated, key


def poses_of(rig, frames):
    """Each bone's pose relative to its rest, in the armature's space."""
    poses = []
    for frame in frames:
        bpy.context.scene.frame_set(int(frame), subframe=float(frame % 1))
        bones = evaluated(rig).pose.bones
        poses.append({b.name: b.matrix @ b.bone.matrix_local.inverted() for b in bones})
    return poses


def clip_frames(rig):
    first, last = rig.animation_data.action.frame_range
    return np.arange(first, last + 0.5)


def rekey(rig, poses):
    """Make these poses the rig's only clip."""
    rig.animation_data_clear()
    bpy.data.batch_remove(list(bpy.data.actions))
    for frame, pose in enumerate(poses, start=1):
        posed = {b.name: pose.get(b.name, Matrix()) @ b.matrix_local for b in rig.data.bones}
        for bone in rig.pose.bones:
            parent = bone.parent and {
                "parent_matrix": posed[bone.parent.name],
                "parent_matrix_local": bone.parent.bone.matrix_local,
            }
            bone.rotation_mode, before = "QUATERNION", bone.rotation_quaternion.copy()
            bone.matrix_basis = bone.bone.convert_local_to_pose(
                posed[bone.name], bone.bone.matrix_local, invert=True, **(parent or {})
            )
            bone.rotation_quaternion.make_compatible(before)
            for path in ("location", "rotation_quaternion"):
                bone.keyframe_insert(path, frame=frame)
    for curve in curves.active_curves(rig).values():
        for point in curve.keyframe_points:
            point.interpolation = "LINEAR"


def edit_bones(rig, change):
    poses = poses_of(rig, clip_frames(rig))
    bpy.context.view_layer.objects.active = rig
    bpy.ops.object.mode_set(mode="EDIT")
    change(rig.data.edit_bones)
    bpy.ops.object.mode_set(mode="OBJECT")
    rekey(rig, poses)


def transform_data(rig, matrix):
    """Turn or scale the bones and the skin, leaving the object as it is."""
    poses = poses_of(rig, clip_frames(rig))
    for obj in (rig, *rig.children):
        obj.data.transform(matrix)
    rekey(rig, [{n: matrix @ m @ matrix.inverted() for n, m in pose.items()} for pose in poses])


def rename(rig, feet):
    order = np.random.default_rng(0).permutation(len(rig.data.bones))
    names = {bone.name: f"b{number}" for bone, number in zip(rig.data.bones, order, strict=True)}
    for old, new in names.items():
        rig.data.bones[old].name = new
    rig.animation_data.action.name = "Take 001"
    feet[:] = [names[foot] for foot in feet]


def reroll(rig, _feet):
    def change(bones):
        random = np.random.default_rng(1)
        for bone in bones:
            bone.use_connect = False
        for bone in bones:
            bone.tail, bone.roll = np.array(bone.head) + random.normal(size=3) / 9, random.normal()

    edit_bones(rig, change)


def free_feet(rig, feet):
    def change(bones):
        for foot in feet:
            bones[foot].use_connect, bones[foot].parent = False, None

    edit_bones(rig, change)


def live_ik(rig, feet):
    shins = [rig.data.bones[foot].parent.name for foot in feet]
    free_feet(rig, feet)
    for shin, foot in zip(shins, feet, strict=True):
        solver = rig.pose.bones[shin].constraints.new("IK")
        solver.target, solver.subtarget, solver.chain_count = rig, foot, 2


def hinged_feet(rig, feet):
    def change(bones):
        for foot in feet:
            bones[foot].use_inherit_rotation = False

    edit_bones(rig, change)


def like_an_fbx(rig, _feet):
    """Y up and in centimetres, under an empty that puts it right."""
    matrix = Matrix.Rotation(-np.pi / 2, 4, "X") @ Matrix.Scale(100, 4)
    transform_data(rig, matrix)
    rig.parent = add_object("Root")
    rig.parent.matrix_basis = matrix.inverted()


def askew_in_its_own_space(rig, _feet):
    matrix = Matrix.Rotation(0.6, 4, (1, 0.5, 0.2))
    transform_data(rig, matrix)
    rig.matrix_basis = matrix.inverted()


def skin_beside_the_armature(rig, _feet):
    skin = rig.children[0]
    rig.parent = skin.parent = add_object("Root")


def remove_skin(rig, _feet):
    bpy.data.objects.remove(rig.children[0])


def travelling(poses, step, start=0):
    moves = (Matrix.Translation((0, -step * (start + i), 0)) for i in range(len(poses)))
    return [{n: move @ m for n, m in pose.items()} for move, pose in zip(moves, poses, strict=True)]


def root_motion_on_hips(rig, _feet):
    rekey(rig, travelling(poses_of(rig, clip_frames(rig)), 1.25 / 24))


def root_motion_on_a_root_bone(rig, feet):
    def change(bones):
        (top,) = [bone for bone in bones if not bone.parent]
        top.parent = bones.new("root")
        top.parent.tail = (0, 0.3, 0)

    edit_bones(rig, change)
    root_motion_on_hips(rig, feet)


def root_motion_on_the_object(rig, _feet):
    first, last = rig.animation_data.action.frame_range
    key(rig, "location", {first: (0, 0, 0), last: (0, -1.25 * (last - first) / 24, 0)})


def capture(rig, _feet):
    """Two and a half uneven strides on a bend, far from the origin, after a T-pose."""
    steps = np.cumsum(1 + 0.08 * np.sin(np.arange(68) / 7))
    poses = travelling(poses_of(rig, 4 + steps % 26), 1.25 / 24, start=40)
    bend = [Matrix.Rotation(0.5 + index / 900, 4, "Z") for index in range(len(poses))]
    rekey(rig, [{}, *({n: b @ m for n, m in p.items()} for b, p in zip(bend, poses, strict=True))])


def cut_short(frames):
    return lambda rig, _feet: rekey(rig, poses_of(rig, clip_frames(rig)[:-frames]))


def two_strides(rig, _feet):
    poses = poses_of(rig, clip_frames(rig))
    rekey(rig, poses[:-1] + poses)


def other_clips_playing(rig, _feet):
    data = rig.animation_data
    data.nla_tracks.new().strips.new("Run", 1, bpy.data.actions["Run"])
    curves.assign(rig, bpy.data.actions["Idle"], curves.slots_of(bpy.data.actions["Idle"])[0])


def scaled(*scale):
    return lambda rig, _feet: setattr(rig, "scale", scale)


CHANGES = {
    "renamed": rename,
    "re-rolled": reroll,
    "scaled 0.01": scaled(0.01, 0.01, 0.01),
    "scaled 100": scaled(100, 100, 100),
    "mirrored": scaled(-1, 1, 1),
    "stretched": scaled(1.2, 1.2, 0.9),
    "facing 37 degrees": lambda rig, _: transform_data(rig, Matrix.Rotation(0.65, 4, "Z")),
    "facing backward": lambda rig, _: transform_data(rig, Matrix.Rotation(np.pi, 4, "Z")),
    "origin at the hips": lambda rig, _: transform_data(rig, Matrix.Translation((0, 0, -1))),
    "like an FBX": like_an_fbx,
    "askew": askew_in_its_own_space,
    "free feet": free_feet,
    "live IK": live_ik,
    "hinged feet": hinged_feet,
    "skin beside the armature": skin_beside_the_armature,
    "no mesh": remove_skin,
    "root motion on the hips": root_motion_on_hips,
    "root motion on a root bone": root_motion_on_a_root_bone,
    "root motion on the object": root_motion_on_the_object,
    "capture": capture,
    "last frame missing": cut_short(1),
    "ends that do not meet": cut_short(3),
    "two strides": two_strides,
    "other clips playing": other_clips_playing,
}
