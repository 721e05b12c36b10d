"""A keyed camera that rides a walker's local frame, so that the ground stays down."""

import bpy
import numpy as np
from bpy.types import Object, Scene

from ..core import rotations
from ..core.arrays import Vectors, unit
from ..core.frame import UP, frame_facing, frame_from
from ..core.rotation_modes import to_channels
from ..scene import curves
from ..scene.reading import Reading
from . import live
from .solve import solve

# A camera looks along its own -Z, with +Y at the top of the picture.
_CAMERA_FRAME = frame_from(np.array([0.0, 1.0, 0.0]), np.array([0.0, 0.0, -1.0]))


def add_chase_camera(
    scene: Scene, walker: Object, eye: Vectors, aim: Vectors, lens: float
) -> Object:
    """`eye` and `aim` are in the walker's character space: one point, or one for each frame."""
    frames = np.arange(scene.frame_start, scene.frame_end + 1.0)
    with live.paused():
        motion = solve(Reading(scene), [walker], scene.frame_start, scene.frame_end)[
            walker.name_full
        ]
    rows = (frames - motion.timeline.first).astype(np.intp)
    local = motion.frame[rows]
    looking = rotations.multiply(
        frame_facing(unit(aim - eye), UP), rotations.inverse(_CAMERA_FRAME)
    )
    values = {
        "location": motion.position_world[rows] + rotations.rotate(local, eye),
        "rotation_quaternion": to_channels(rotations.multiply(local, looking), "QUATERNION"),
    }

    data = bpy.data.cameras.new("Camera")
    distance = float(np.linalg.norm(aim - eye, axis=-1).min())
    data.lens, data.clip_start, data.clip_end = lens, distance / 100, distance * 1000
    camera = scene.camera = bpy.data.objects.new("Camera", data)
    camera.rotation_mode = "QUATERNION"
    scene.collection.objects.link(camera)
    action, slot = curves.own_copy(None, None, f"{camera.name}Action", camera.name)
    curves.CurveWriter(action, slot).key_all(frames, values)
    curves.assign(camera, action, slot)
    return camera
