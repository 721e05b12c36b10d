"""A rigged figure, 1.8 tall and facing -Y, with clips in place.

Walk, Run and Idle loop; Jump, Wave and Pick Up play once.
"""

from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

import bpy
import numpy as np

from ...scene.animation import curves
from . import acts
from .body import add_body, add_skeleton
from .poses import IDLE_SECONDS, RUN, WALK, BonePoses, idle_pose, stride_pose

FIRST_FRAME = 1


def add_mannequin(scene: bpy.types.Scene, *, name: str = "Mannequin") -> bpy.types.Object:
    """Add the figure, playing its walk, and return the armature."""
    rig = add_skeleton(scene, name)
    add_body(scene, rig)
    fps = scene.render.fps / scene.render.fps_base
    for clip, seconds, pose_at, bones in (
        ("Jump", acts.JUMP_SECONDS, acts.jump_pose, ()),
        ("Wave", acts.WAVE_SECONDS, acts.wave_pose, acts.WAVING_BONES),
        ("Pick Up", acts.PICK_UP_SECONDS, acts.pick_up_pose, ()),
    ):
        times = np.linspace(0, seconds, _whole_frames(seconds * fps) + 1)
        _record_once(rig, clip, list(map(pose_at, times.tolist())), bones)
    _record(rig, "Idle", _whole_frames(IDLE_SECONDS * fps), idle_pose)
    for clip, gait in ("Run", RUN), ("Walk", WALK):
        frames = _whole_frames(gait.seconds * fps)
        _record(rig, clip, frames, partial(stride_pose, replace(gait, seconds=frames / fps)))
    return rig


def _whole_frames(frames: float) -> int:
    """Round a stride to frames. Mostly it shortens, as a longer stride locks the knee."""
    return max(int(frames + 0.1), 1)


def _record_once(
    rig: bpy.types.Object, name: str, poses: list[BonePoses], bones: Sequence[str]
) -> None:
    """Key a pose a frame into a new action, for these bones or else for all."""
    keyed = [rig.pose.bones[bone] for bone in bones] or list(rig.pose.bones)
    channels = [(bone, "rotation_quaternion") for bone in keyed]
    channels += [(bone, "location") for bone in keyed if not bone.parent]
    values = defaultdict(list)
    for pose in poses:
        _apply(rig, pose)
        for bone, path in channels:
            values[bone.path_from_id(path)].append(getattr(bone, path)[:])
    action, slot = curves.own_copy(None, None, name, rig.name)
    action.use_fake_user = True
    frames = FIRST_FRAME + np.arange(len(poses), dtype=float)
    curves.CurveWriter(action, slot).key_all(frames, {p: np.array(v) for p, v in values.items()})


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
