"""A rigged figure, 1.8 tall and facing -Y, with in-place Walk, Run and Idle clips."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any

import bpy

from .body import add_body, add_skeleton
from .poses import IDLE_SECONDS, RUN, WALK, BonePoses, idle_pose, stride_pose

FIRST_FRAME = 1


def add_mannequin(scene: bpy.types.Scene, *, name: str = "Mannequin") -> bpy.types.Object:
    """Add the figure, playing its walk, and return the armature."""
    rig = add_skeleton(scene, name)
    add_body(scene, rig)
    fps = scene.render.fps / scene.render.fps_base
    _record(rig, "Idle", _whole_frames(IDLE_SECONDS * fps), idle_pose)
    for clip, gait in ("Run", RUN), ("Walk", WALK):
        frames = _whole_frames(gait.seconds * fps)
        _record(rig, clip, frames, partial(stride_pose, replace(gait, seconds=frames / fps)))
    return rig


def _whole_frames(frames: float) -> int:
    """Round a stride to frames. Mostly it shortens, as a longer stride locks the knee."""
    return max(int(frames + 0.1), 1)


def _record(
    rig: bpy.types.Object, name: str, frames: int, pose_at: Callable[[float], BonePoses]
) -> None:
    """Key one loop into a new action, and leave that action assigned."""
    action = bpy.data.actions.new(name)
    action.use_fake_user = True
    action.use_frame_range = True
    action.frame_start, action.frame_end = FIRST_FRAME, FIRST_FRAME + frames
    # In a cyclic action, cycle-aware keying closes each curve and makes it repeat.
    action.use_cyclic = True
    options: set[Any] = {"INSERTKEY_CYCLE_AWARE"}
    rig.animation_data_create().action = action

    channels = [(rig.pose.bones["hips"], "location")]
    channels += [(bone, "rotation_quaternion") for bone in rig.pose.bones]
    for step in range(frames):
        _apply(rig, pose_at(step / frames))
        for bone, path in channels:
            bone.keyframe_insert(path, frame=FIRST_FRAME + step, group=bone.name, options=options)


def _apply(rig: bpy.types.Object, pose: BonePoses) -> None:
    for bone in rig.pose.bones:
        turn = pose.turns[bone.name]
        if bone.parent:
            turn = pose.turns[bone.parent.name].inverted() @ turn
        rest = bone.bone.matrix_local.to_quaternion()
        rotation = rest.inverted() @ turn @ rest
        if rotation.w < 0:
            rotation.negate()
        bone.rotation_quaternion = rotation
    hips = rig.pose.bones["hips"]
    hips.location = hips.bone.matrix_local.to_quaternion().inverted() @ pose.hips_offset
