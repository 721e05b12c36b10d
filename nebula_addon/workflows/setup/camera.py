"""Add a follow camera, framed for its target."""

import math

import bpy
import numpy as np
from bpy.types import Object, Scene
from mathutils import Matrix

from ...core.math.arrays import Vectors, length
from ...core.math.local_frame import FORWARD, UP
from ...engine import events
from ...engine.cache import cache_of
from ...engine.solve import solve
from ...kinds import switch_on
from ...kinds.camera import CAMERA
from ...scene.evaluate.sampling import worlds_at
from ...scene.properties import axes_of, is_driven, settings
from ...scene.read.bodies import read_hull
from ...scene.reader import SceneReader
from ...scene.rigs.characters import actor_of

_LENS = 35.0
_FILLS = 0.65  # of the picture
_ELEVATION = math.radians(14)
_EYE_LEVEL = 0.93


def add_camera(scene: Scene, target: Object, view: str = "FOLLOW") -> Object:
    """Add a camera that follows a target, and make it the scene's camera."""
    target = actor_of(scene, target)
    with events.paused():
        low, high = _bounds(cache_of(scene).look_at(scene), target)
        data = bpy.data.cameras.new("Follow Camera")
        camera = bpy.data.objects.new(data.name, data)
        scene.collection.objects.link(camera)
        data.lens, camera.rotation_mode = _LENS, "QUATERNION"
        _frame(scene, camera, low, high, view)
        own = settings(camera).camera
        own.target, own.view = target, view
        switch_on(camera, CAMERA)
        try:
            _put_at_its_first_view(cache_of(scene).look_at(scene), camera)
        except BaseException:
            bpy.data.batch_remove([camera, data])
            raise
    scene.camera = camera
    return camera


def _bounds(reader: SceneReader, target: Object) -> tuple[Vectors, Vectors]:
    """A target's bounds. A walker's are from the ground up, and an empty is a person's size."""
    start = reader.start_frame
    solved = solve(reader, filter(is_driven, [target]), start, start)
    (world,) = worlds_at(reader.scene, start, solved, [target])
    hull = read_hull(reader, target, world, axes_of(target))
    low, high = hull.min(axis=0), hull.max(axis=0)
    if (motion := solved.get(target.name_full)) and motion.gait:
        half = (high - low) / 2
        low, high = -half, half
        low[2], high[2] = 0, motion.height
    elif motion and motion.vehicle:
        low, high = motion.vehicle.bounds + motion.vehicle.radius * UP
    return (low, high) if (high > low).any() else (low, low + 1.8 * UP)


def _frame(scene: Scene, camera: Object, low: Vectors, high: Vectors, view: str) -> None:
    own, data, render = settings(camera).camera, camera.data, scene.render
    # It aims at the target's vertical, which need not pass through the middle.
    reach, rise = float(length(np.maximum(-low, high)[:2])), (high - low)[2] / 2
    radius = math.hypot(reach, rise)
    data.clip_start, data.display_size = radius / 20, radius / 2
    own.clearance = radius / 4
    if view == "FIRST_PERSON":
        own.height = low[2] + _EYE_LEVEL * (high - low)[2]
        own.ahead = max(float(low @ FORWARD), 0.0)
        own.half_life, own.pitch, data.lens = 0.1, -_ELEVATION, 24
        return
    sides = render.resolution_x * render.pixel_aspect_x, render.resolution_y * render.pixel_aspect_y
    wide, tall = (_FILLS * data.sensor_width / 2 / data.lens * side / max(sides) for side in sides)
    boom = max(reach / wide, (rise + reach * math.sin(_ELEVATION)) / tall)
    own.aim_height = (low + high)[2] / 2
    own.distance = boom * math.cos(_ELEVATION)
    own.height = own.aim_height + boom * math.sin(_ELEVATION)


def _put_at_its_first_view(reader: SceneReader, camera: Object) -> None:
    """So that it shows something with the preview off, and sees as far as there are worlds."""
    start = reader.start_frame
    motion = solve(reader, [camera], start, start)[camera.name_full]
    camera.matrix_world = Matrix(motion.world[motion.timeline.start_index].tolist())
    reaches = [
        (source.matrix_world.translation - camera.location).length + source.dimensions.length
        for source in reader.sources
    ]
    camera.data.clip_end = max([2e4 * camera.data.clip_start, *reaches])
