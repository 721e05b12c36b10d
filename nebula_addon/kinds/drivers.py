"""The user's drivers on bones that a walk keys. As over any action, they have the last word."""

from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
from bpy.types import Object

from ..core.errors import Problem
from ..core.math.arrays import Floats
from ..core.math.mounting import Channels
from ..core.motion import Motion, Result, check_finite
from ..scene.animation import paths
from ..scene.animation.curves import Channel
from ..scene.evaluate.scratch import scratch_scene
from ..scene.properties import is_walker
from ..scene.reader import SceneReader
from ..scene.rigs.switches import driven_channels
from .base import MotionKind, Needs, Wave

_STILL = 1e-4


class _Driven(NamedTuple):
    motion: Motion
    values: dict[Channel, Floats]  # one a frame


class DriversKind(MotionKind[dict[str, _Driven]]):
    name, places = "drivers", False

    def is_on(self, obj: Object) -> bool:
        data = obj.pose and obj.animation_data
        return bool(data and data.drivers) and is_walker(obj)

    def needs(self, reader: SceneReader, obj: Object) -> Needs:
        return Needs()  # what an actor's drivers read is among its inputs already

    def check(self, reader: SceneReader, obj: Object) -> None:
        """Any driver will do."""

    def read(self, wave: Wave, objects: list[Object]) -> dict[str, _Driven]:
        found = {}
        for obj in objects:
            if channels := _keyed_over(wave.reader, obj, motion := wave.motion(obj)):
                found[obj.name_full] = _Driven(motion, _played(wave, obj, channels))
        return found

    def solve(self, batch: dict[str, _Driven]) -> Result:
        return {name: _driven(name, *each) for name, each in batch.items()}

    def can_window(self, obj: Object) -> bool:
        return True


DRIVERS = DriversKind()


def _keyed_over(reader: SceneReader, walker: Object, motion: Motion) -> list[Channel]:
    """The driven channels that the walk sets too. Of the legs, only those that sliders drive."""
    keyed, authored = paths.values_by_path(motion.channels, motion.bones), reader.authored(walker)
    needed, sliders = _needed_bones(motion), driven_channels(walker, authored)
    channels = [(each.data_path, each.array_index) for each in authored.drivers]
    return [
        (path, index)
        for path, index in channels
        if (bone := paths.split_bone(path)[0]) and path in keyed
        if bone not in needed or (path, index) in sliders
    ]


def _needed_bones(motion: Motion) -> set[str]:
    assert motion.gait is not None
    rig = motion.gait.rig
    return {rig.skeleton.names[node] for node in rig.bearing_nodes if node and rig.legs}


def _played(wave: Wave, walker: Object, channels: list[Channel]) -> dict[Channel, Floats]:
    """A driver may read the walking pose, or a property that loops with the clip."""
    rows = []
    with scratch_scene(wave.reader.scene, {walker: True}, wave.reader.solved) as scratch:
        copy = scratch.copies[walker]
        for path, index in channels:
            copy.animation_data.drivers.find(path, index=index).mute = False
        for frame in wave.timeline.frames.tolist():
            scratch.go_to(frame)
            posed: Any = scratch.evaluated(copy)
            rows.append([posed.path_resolve(path)[index] for path, index in channels])
    return dict(zip(channels, np.array(rows).T, strict=True))


def _driven(name: str, motion: Motion, values: dict[Channel, Floats]) -> Motion:
    bones, needed, held = dict(motion.bones), _needed_bones(motion), []
    for (path, index), column in values.items():
        bone, own = paths.split_bone(path)
        assert bone is not None
        if bone not in needed:
            rows = {each: given.copy() for each, given in bones[bone].by_path().items()}
            rows[own][:, index] = column
            location, rotation, scale = rows.values()
            bones[bone] = Channels(location, rotation, scale, bones[bone].rotation_mode)
        elif np.ptp(column) > _STILL:
            cause = f'a driver changes "{bone}", which the walk needs, so it is held as it starts'
            held.append(Problem(name, cause, "keep that driver still"))
    return check_finite(name, replace(motion, bones=bones, notices=tuple(held[:1])))
