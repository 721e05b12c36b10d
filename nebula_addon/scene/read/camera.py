"""Read a follow camera's settings, and the motion of its target."""

import numpy as np
from bpy.types import Object

from ...core.errors import setting_error
from ...core.math.arrays import Vectors
from ...core.math.local_frame import AXES, Axes, frames_of
from ...core.math.transforms import origin
from ...core.motion import Timeline
from ...core.motions.camera import Follow, Subject
from .. import checks, links
from ..evaluate.sampling import Sampler
from ..properties import MOTIONS, settings
from ..reader import SceneReader
from .shot import read_axes

_KEYABLE = ("distance", "height", "aim_height", "ahead", "yaw", "pitch")
_OVERRIDE = "nebula.align.override_active"


def check_camera(reader: SceneReader, obj: Object) -> None:
    own = settings(obj)
    for rival in MOTIONS:
        if rival != "camera" and getattr(own, rival).enabled:
            cause = "cannot be on while it follows a target"
            raise setting_error(obj.name, f"{rival}.enabled", cause, "turn one off")
    checks.check_present(reader, obj, "camera.target", own.camera.target)
    if obj in links.upstream({own.camera.target: False}):
        cause = f'"{own.camera.target.name}" moves with the camera itself'
        raise setting_error(obj.name, "camera.target", cause, "choose another")
    checks.check_axes(own.camera.target)


def viewing_axes(obj: Object) -> Axes:
    """Cameras and lights point along their own -Z, whatever their settings say."""
    return Axes(AXES["Y"], AXES["NEG_Z"]) if obj.type in {"CAMERA", "LIGHT"} else read_axes(obj)


def read_follow(reader: SceneReader, obj: Object, timeline: Timeline) -> Follow:
    camera, paths = settings(obj).camera, [f"nebula.camera.{name}" for name in _KEYABLE]
    sampler = Sampler(reader.scene, timeline.frames, reader.solved, (), [(obj, p) for p in paths])
    distance, height, aim_height, ahead, yaw, pitch = (sampler.values(obj, p)[:, 0] for p in paths)
    return Follow(
        camera.view,
        np.maximum(distance, 0),
        height,
        aim_height,
        np.maximum(ahead, 0),
        yaw,
        pitch,
        camera.orbit_speed,
        camera.half_life,
        camera.clearance,
    )


def read_subject(
    reader: SceneReader, target: Object, timeline: Timeline
) -> tuple[Vectors, Subject]:
    """With its path. A walker's is the ground under it, which does not bob."""
    frames, own = timeline.frames, settings(target)
    sampler = Sampler(reader.scene, frames, reader.solved, [target], [(target, _OVERRIDE)])
    ignores_gravity = sampler.switch(target, _OVERRIDE) & own.align.enabled
    if motion := reader.solved.get(target.name_full):
        rows = motion.timeline.rows(frames)
        path, frame = motion.position_world[rows], motion.frame[rows]
    else:
        world = sampler.world(target)
        path, frame = origin(world), frames_of(world, read_axes(target))
    walks, lap_frames = own.walk.enabled, motion.lap_frames if motion else None
    return path, Subject(frame, ignores_gravity & (not walks), walks, lap_frames)
