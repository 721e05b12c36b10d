"""Blend layers of clips into one pose on a level floor."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ..math.arrays import Floats, dot
from ..math.local_frame import FORWARD
from ..math.signals import picked, sample
from .clips.clip import Clip
from .pose import FlatPose
from .rig.character_rig import CharacterRig


class Layer(NamedTuple):
    """How one clip plays on each step."""

    clip: Clip
    time: Floats  # frames after the clip's first
    weight: Floats  # how much of the layers below it replaces
    stride_scale: Floats  # spreads the feet along the way of travel
    # If given, the layer keeps the contacts of those below, and adds this to each foot's.
    contact_gain: Floats | None = None

    def at(self, rows: Floats) -> "Layer":
        """The layer at these fractional rows."""
        time, weight, stride_scale = (sample(values, rows) for values in self[1:4])
        return self._replace(time=time, weight=weight, stride_scale=stride_scale)


def blend(rig: CharacterRig, layers: Sequence[Layer]) -> FlatPose:
    """Lay each layer over those before it. The first counts in full."""
    pose = _played(rig, layers[0])
    for layer in layers[1:]:
        rows = np.flatnonzero(layer.weight > 1e-9)
        if 2 * len(rows) > len(layer.weight):
            pose = _covered(rig, pose, layer)
        elif len(rows):
            part = _covered(rig, FlatPose(*(picked(v, rows) for v in pose)), layer.at(1.0 * rows))
            for values, blended in zip(pose, part, strict=True):
                values[rows] = blended
    return pose


def _played(rig: CharacterRig, layer: Layer) -> FlatPose:
    pose = layer.clip.at(layer.time)
    for index, leg in enumerate(rig.legs):
        base = pose.base[:, index]
        base += np.outer(FORWARD, dot(base - leg.home, FORWARD) * (layer.stride_scale - 1)).T
    return pose


def _covered(rig: CharacterRig, below: FlatPose, layer: Layer) -> FlatPose:
    pose = _played(rig, layer)
    if layer.contact_gain is not None:
        pose = pose._replace(contact=below.contact + layer.contact_gain)
    return below.toward(pose, layer.weight)
