"""A camera that follows a target, with a level horizon."""

import math
from dataclasses import replace
from typing import NamedTuple

import numpy as np
from bpy.types import Object

from ..core.errors import setting_error
from ..core.math.arrays import Vectors
from ..core.math.local_frame import AXES, Axes, frames_of
from ..core.math.transforms import origin
from ..core.motion import Actor, Result, Timeline
from ..core.motions.camera import LOOKAHEAD_SECONDS, Follow, Subject, follow
from ..core.world.surroundings import Surroundings
from ..scene import checks, links
from ..scene.evaluate.sampling import Sampler
from ..scene.properties import MOTIONS, axes_of, ground_settings, settings
from ..scene.read.bodies import read_surroundings
from ..scene.reader import SceneReader
from ..scene.rigs.characters import actor_of
from ..scene.worlds import worlds_round
from .align import ALIGN, OVERRIDE
from .base import MotionKind, Needs, Wave

_KEYABLE = ("distance", "height", "aim_height", "ahead", "yaw", "pitch")


class _Following(NamedTuple):
    actor: Actor
    settings: Follow
    subject: Subject
    around: Surroundings


class CameraKind(MotionKind[list[_Following]]):
    name, verb = "camera", "follows a target"
    excludes = frozenset(MOTIONS) - {"camera"}

    def needs(self, reader: SceneReader, obj: Object) -> Needs:
        if (target := followed_by(reader, obj)) is None:
            return Needs()
        objects = {target: False} | dict.fromkeys(worlds_round(reader, target), True)
        return Needs(objects, lookahead=_lookahead(reader))

    def check(self, reader: SceneReader, obj: Object) -> None:
        target = settings(obj).camera.target
        checks.check_numbers(obj, "camera")
        checks.check_present(reader, obj, "camera.target", target)
        if obj in links.upstream({target: False}):
            cause = f'"{target.name}" moves with the camera itself'
            raise setting_error(obj.name, "camera.target", cause, "choose another")
        checks.check_axes(target)
        checks.check_not_simulated(reader, obj, target)

    def read(self, wave: Wave, objects: list[Object]) -> list[_Following]:
        reader, found = wave.reader, []
        longer = replace(wave.timeline, last=wave.timeline.last + _lookahead(reader))
        for obj in objects:
            target, actor = (
                followed_by(reader, obj),
                replace(wave.actor(obj), axes=viewing_axes(obj)),
            )
            path, subject = _read_subject(reader, target, longer)
            around = read_surroundings(reader, target, longer, path, subject.frame)
            found.append(_Following(actor, _read_follow(reader, obj, longer), subject, around))
        return found

    def solve(self, batch: list[_Following]) -> Result:
        result = {}
        for actor, own, subject, around in batch:
            view = follow(own, subject, around)
            eye, control, looking = (rows[: len(actor.own_world)] for rows in view)
            result[actor.name] = replace(actor.placed(eye, looking), frame=control)
        return result

    def guides(self, reader: SceneReader, obj: Object) -> list[Object | None]:
        return [followed_by(reader, obj)]


CAMERA = CameraKind()


def followed_by(reader: SceneReader, camera: Object) -> Object | None:
    target = CAMERA.is_on(camera) and settings(camera).camera.target
    return actor_of(reader.scene, target) if target else None


def _lookahead(reader: SceneReader) -> int:
    return math.ceil(LOOKAHEAD_SECONDS * reader.fps)


def viewing_axes(obj: Object) -> Axes:
    """Cameras and lights point along their own -Z, whatever their settings say."""
    return Axes(AXES["Y"], AXES["NEG_Z"]) if obj.type in {"CAMERA", "LIGHT"} else axes_of(obj)


def _read_follow(reader: SceneReader, obj: Object, timeline: Timeline) -> Follow:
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


def _read_subject(
    reader: SceneReader, target: Object, timeline: Timeline
) -> tuple[Vectors, Subject]:
    """Read a target, with its path. A walker's is the ground under it, which does not bob."""
    frames = timeline.frames
    sampler = Sampler(reader.scene, frames, reader.solved, [target], [(target, OVERRIDE)])
    ignores_gravity = sampler.switch(target, OVERRIDE) & ALIGN.is_on(target)
    if motion := reader.solved.get(target.name_full):
        rows = motion.timeline.rows(frames)
        path, frame = motion.position_world[rows], motion.frame[rows]
    else:
        world = sampler.world(target)
        path, frame = origin(world), frames_of(world, axes_of(target))
    walks, lap_frames = bool(ground_settings(target)), motion.lap_frames if motion else None
    return path, Subject(frame, ignores_gravity & (not walks), walks, lap_frames)
