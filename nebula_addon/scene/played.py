"""A baked actor's motion as its keys now play it, edits and all."""

import numpy as np
from bpy.types import FCurve, Object

from ..core.arrays import Floats
from ..core.frame import frames_of
from ..core.model import Motion, Result, Timeline
from ..core.mounting import Channels
from ..core.rotation_modes import from_channels, rotation_path
from ..core.transforms import Transforms, origin
from . import curves, links, paths
from .read.shot import read_axes
from .reading import Reading
from .sampling import Sampler


def with_played(reading: Reading, baked: links.Needs, timeline: Timeline, known: Result) -> Result:
    """What is `known`, and the motions of these baked objects."""
    result = dict(known)
    for obj in sorted(baked, key=lambda obj: len(list(links.ancestors(obj)))):
        keys, frames = curves.active_curves(obj), timeline.frames
        own = _channels(obj, keys, "", obj.rotation_mode, frames)
        mount = Sampler(reading.scene, frames, result, [obj]).mount(obj)
        world = mount.world(
            Transforms(own.location, from_channels(own.rotation, own.rotation_mode), own.scale)
        )
        keyed_bones = {paths.split_bone(path)[0] for path, _ in keys}
        bones = {
            bone.name: _channels(
                obj, keys, f"{paths.bone_path(bone.name)}.", bone.rotation_mode, frames
            )
            for bone in (obj.pose.bones if baked[obj] and obj.pose else ())
            if bone.name in keyed_bones
        }
        local = frames_of(world, read_axes(obj))
        result[obj.name_full] = Motion(
            timeline, world, origin(world), local, own, mount.delta_values(), bones
        )
    return result


def _channels(
    obj: Object, keys: dict[curves.Channel, FCurve], prefix: str, mode: str, frames: Floats
) -> Channels:
    def values(name: str) -> Floats:
        rows = np.tile(np.array(obj.path_resolve(prefix + name), float), (len(frames), 1))
        for index in range(rows.shape[1]):
            if (curve := keys.get((prefix + name, index))) and curves.plays(curve):
                rows[:, index] = curves.evaluate(curve, frames)
        return rows

    return Channels(values("location"), values(rotation_path(mode)), values("scale"), mode)
