"""Blend layers of clips into one pose on a level floor."""

from collections.abc import Sequence
from enum import Enum, auto
from typing import NamedTuple

import numpy as np

from ..math.arrays import Floats, dot
from ..math.local_frame import FORWARD
from ..math.signals import picked, sample
from .clips.clip import Clip
from .pose import FlatPose
from .rig.character_rig import CharacterRig

_OF_THE_FEET = "base", "foot_location", "foot_rotation", "sole"
_LIFT_OFF = 3.0  # so that a foot is in no contact once a tenth of it is lifted


class Covers(Enum):
    """What a layer replaces."""

    ALL = auto()
    BODY = auto()  # the legs reach for the feet of the layers below
    LIFTED = auto()  # a foot that the clip lifts: one whose contact goes from 0 to -1
    FEET = auto()


class Layer(NamedTuple):
    """How one clip plays on each step."""

    clip: Clip
    time: Floats  # frames after the clip's first
    weight: Floats  # how much of the layers below it replaces
    stride_scale: Floats  # spreads the feet along the way of travel
    # If given, the layer keeps the contacts of those below, and adds this to each foot's.
    contact_gain: Floats | None = None
    covers: Covers = Covers.ALL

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
    if layer.covers is Covers.ALL:
        return below.toward(pose, layer.weight)
    shares = np.broadcast_to(layer.weight[:, None], pose.contact.shape)
    body, contact = below, below.contact
    if layer.covers is Covers.BODY:
        body, shares = below.toward(pose, layer.weight), 0 * shares
    elif layer.covers is Covers.LIFTED:
        shares = shares * np.clip(-pose.contact, 0, 1)
        contact = contact - _LIFT_OFF * shares
    feet = {name: getattr(below, name).copy(order="F") for name in _OF_THE_FEET}
    rotation, foot_of = body.rotation.copy(order="F"), rig.foot_of[list(rig.nodes)]
    is_toe = ~np.isin(rig.nodes, list(rig.bearing_nodes))
    for leg in range(len(rig.legs)):
        own, toes = below.toward(pose, shares[:, leg]), is_toe & (foot_of == leg)
        rotation[:, toes] = own.rotation[:, toes]
        for name, values in feet.items():
            values[:, leg] = getattr(own, name)[:, leg]
    return body._replace(rotation=rotation, contact=contact, clearance=below.clearance, **feet)
