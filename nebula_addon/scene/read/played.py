"""A baked actor's motion as its keys now play it, with any edits and layers."""

import numpy as np
from bpy.types import FCurve, Object, PoseBone

from ...core.math.arrays import Floats
from ...core.math.local_frame import frames_of
from ...core.math.mounting import Channels
from ...core.math.rotation_modes import from_channels, rotation_path
from ...core.math.transforms import Transforms, origin
from ...core.motion import Motion, Result, Timeline
from .. import links
from ..animation import curves, paths
from ..bakes.record import baked_curves, pushed_down
from ..evaluate.sampling import Sampler
from ..evaluate.scratch import scratch_scene
from ..properties import axes_of
from ..reader import SceneReader


def with_played(
    reader: SceneReader, baked: links.Reads, timeline: Timeline, known: Result
) -> Result:
    """What is `known`, and the motions of these baked objects."""
    result = dict(known)
    for obj in sorted(baked, key=lambda obj: len(list(links.ancestors(obj)))):
        frames, posed = timeline.frames, obj.pose.bones if baked[obj] and obj.pose else ()
        pushed, keys = pushed_down(obj), baked_curves(obj)
        keyed = {path for path, _ in keys} | (pushed.layered_paths if pushed else set())
        keyed_bones = {paths.split_bone(path)[0] for path in keyed}
        owners = {None: obj} | {bone.name: bone for bone in posed if bone.name in keyed_bones}
        wanted = {name: _paths_of(owner) for name, owner in owners.items()}
        every = [path for own in wanted.values() for path in own]
        values = (
            _layered(reader, obj, every, frames) if pushed else _keyed(obj, keys, every, frames)
        )
        bones = {
            name: Channels(values[place], values[turn], values[size], owners[name].rotation_mode)
            for name, (place, turn, size) in wanted.items()
        }
        own = bones.pop(None)
        mount = Sampler(reader.scene, frames, result, [obj]).mount(obj)
        world = mount.world(
            Transforms(own.location, from_channels(own.rotation, own.rotation_mode), own.scale)
        )
        local = frames_of(world, axes_of(obj))
        result[obj.name_full] = Motion(
            timeline, world, origin(world), local, own, mount.delta_values(), bones
        )
    return result


def _paths_of(owner: Object | PoseBone) -> list[str]:
    prefix = f"{paths.bone_path(owner.name)}." if isinstance(owner, PoseBone) else ""
    return [prefix + name for name in ("location", rotation_path(owner.rotation_mode), "scale")]


def _keyed(
    obj: Object, keys: dict[curves.Channel, FCurve], wanted: list[str], frames: Floats
) -> dict[str, Floats]:
    values = {path: np.tile(paths.read(obj, path), (len(frames), 1)) for path in wanted}
    for (path, index), curve in keys.items():
        if path in values and curves.plays(curve):
            values[path][:, index] = curves.evaluate(curve, frames)
    return values


def _layered(
    reader: SceneReader, obj: Object, wanted: list[str], frames: Floats
) -> dict[str, Floats]:
    """Sample properties that are layered in the NLA, which only Blender can blend."""
    rows: dict[str, list[Floats | None]] = {path: [] for path in wanted}
    with scratch_scene(reader.scene, {obj: False}, {}, as_baked=[obj]) as scratch:
        for frame in frames.tolist():
            scratch.go_to(frame)
            for path, own in rows.items():
                own.append(paths.read(scratch.evaluated(scratch.copies[obj]), path))
    return {path: np.array(own) for path, own in rows.items()}
