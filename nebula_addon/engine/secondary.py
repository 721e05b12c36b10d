"""What rides on a finished motion: a follow camera's view, locomotion channels, and sway."""

import math
from dataclasses import replace

import numpy as np
from bpy.types import Object

from ..core.math import rotations
from ..core.math.mounting import channels_of
from ..core.math.transforms import Transforms
from ..core.motion import Motion
from ..core.motions.camera import LOOKAHEAD_SECONDS, follow
from ..core.motions.locomotion import locomotion, touches_ground
from ..core.motions.sway import sway
from ..core.simulate import check_finite
from ..scene.bakes.channels import channel_path, check_names_are_free
from ..scene.dependencies import followed_by
from ..scene.evaluate.sampling import Sampler
from ..scene.properties import settings
from ..scene.properties.motions.sway import sway_roots
from ..scene.read.bodies import read_hull
from ..scene.read.camera import check_camera, read_follow, read_subject, viewing_axes
from ..scene.read.shot import read_axes
from ..scene.read.surroundings import read_surroundings
from ..scene.read.sway import loop_length, read_sway
from ..scene.reader import SceneReader


def camera_lookahead(reader: SceneReader) -> int:
    """How many frames of its target a camera needs, beyond its own."""
    return math.ceil(LOOKAHEAD_SECONDS * reader.fps)


def end_of_sway_loops(actor: Object, motion: Motion) -> int | None:
    """A loop starts as it ends, so the whole of it is needed, whatever the range."""
    periods = [period for root in sway_roots(actor) if (period := loop_length(root, motion))]
    return motion.timeline.start + max(periods) if periods else None


def finished(reader: SceneReader, actor: Object) -> Motion:
    """The actor's motion in `reader.solved`, with all that rides on it."""
    own, name = settings(actor), actor.name_full
    stages = (
        (_viewing, own.camera.enabled),
        (_measured, own.channels),
        (_swaying, sway_roots(actor)),
    )
    motion = reader.solved[name]
    for scratch in (scratch for scratch, is_wanted in stages if is_wanted):
        motion = scratch(replace(reader, solved=reader.solved | {name: motion}), actor, motion)
        check_finite(name, motion)
    return motion


def _viewing(reader: SceneReader, camera: Object, motion: Motion) -> Motion:
    check_camera(reader, camera)
    timeline, target = motion.timeline, followed_by(reader, camera)
    longer = replace(timeline, last=timeline.last + camera_lookahead(reader))
    path, subject = read_subject(reader, target, longer)
    around = read_surroundings(reader, target, longer, path, subject.frame)
    view = follow(read_follow(reader, camera, longer), subject, around)
    eye, control, looking = (values[: len(motion.world)] for values in view)
    others = {name: m for name, m in reader.solved.items() if name != camera.name_full}
    mount = Sampler(reader.scene, timeline.frames, others, [camera]).mount(camera)
    own = mount.fit(eye, looking, viewing_axes(camera), mount.scale_of(motion.world))
    channels = channels_of(own, mount.rotation_mode)
    return replace(
        motion, world=mount.world(own), position_world=eye, frame=control, channels=channels
    )


def _measured(reader: SceneReader, actor: Object, motion: Motion) -> Motion:
    check_names_are_free(actor)
    timeline = motion.timeline
    around = read_surroundings(reader, actor, timeline, motion.position_world, motion.frame)
    world = motion.world[timeline.start_index]
    if motion.gait and motion.grounded is not None:
        size, grounded = motion.height, motion.grounded
    else:
        hull = read_hull(reader, actor, world, read_axes(actor))
        size = float(np.ptp(hull, axis=0).max()) or 1.0
        grounded = touches_ground(around, motion.frame, hull, size)
    is_exact = settings(actor).walk.enabled or settings(actor).flight.enabled
    channels = locomotion(around, motion.frame, grounded, size, is_exact)
    return replace(motion, properties={channel_path(n): v[:, None] for n, v in channels.items()})


def _swaying(reader: SceneReader, rig: Object, motion: Motion) -> Motion:
    found = read_sway(reader, rig, motion)
    around = read_surroundings(reader, rig, motion.timeline, motion.position_world, motion.frame)
    bones = dict(motion.bones)
    for index, turn in sway(found.rig, found.chains, motion.frame, around).items():
        bone = found.bones[index]
        location, rotation, scale = (values[:, index] for values in found.channels)
        own = Transforms(location, rotations.multiply(rotation, turn), scale)
        bones[bone.name] = channels_of(own, bone.rotation_mode)
    return replace(motion, bones=bones, notices=(*motion.notices, *found.notices))
