"""What the analysis makes of a character and its clips: all that a walk needs, at size one."""

from dataclasses import dataclass, replace
from functools import cached_property
from statistics import fmean
from typing import NamedTuple

import numpy as np

from ...math import rotations
from ...math.arrays import Floats, Indices, Matrices, Quaternions, Vectors, mix, unit
from ...math.local_frame import Axes
from ...math.signals import Table
from ..rig.controls import Control
from ..rig.limbs import Limb
from ..rig.skeleton import Skeleton, subtree
from ..rig.skinning import FootSkin
from .contacts import FootTrack


class FlatPose(NamedTuple):
    """Poses along the first axis. The holder's channels place it in character space."""

    location: Vectors  # (poses, gait's nodes, 3)
    rotation: Quaternions
    scale: Vectors
    joint: Matrices  # from each bearing node's parent to where its channels start
    off_centre: Vectors  # from the holder's origin to a body that the clip keeps far from it
    base: Vectors  # (poses, legs, 3); these are the fields of a FootTrack
    foot_location: Vectors
    foot_rotation: Quaternions
    sole: Vectors
    contact: Floats
    clearance: Floats

    def foot(self, leg: int) -> FootTrack:
        return FootTrack(*(values[:, leg] for values in self[-len(FootTrack._fields) :]))

    def blend(self, other: "FlatPose", share: Floats) -> "FlatPose":
        if not share.any():
            return self
        other = other._replace(
            rotation=rotations.nearest_sign(other.rotation, self.rotation),
            foot_rotation=rotations.nearest_sign(other.foot_rotation, self.foot_rotation),
        )
        return FlatPose(*(mix(a, b, share) for a, b in zip(self, other, strict=True))).normalised()

    def normalised(self) -> "FlatPose":
        return self._replace(rotation=unit(self.rotation), foot_rotation=unit(self.foot_rotation))


@dataclass(frozen=True)
class Clip:
    poses: FlatPose  # evenly round the loop; the last repeats the first
    frames: tuple[float, float]  # of the clip
    strides: int = 1
    stride: float = 0.0
    lead: float = 0.0  # strides from its start to the middle of the first foot's contact

    def for_playing(self, bearing: list[int]) -> "Clip":
        """With the joints of only these columns."""
        return replace(self, poses=self.poses._replace(joint=self.poses.joint[:, bearing]))

    @property
    def stride_frames(self) -> float:
        return (self.frames[1] - self.frames[0]) / self.strides

    @property
    def pace(self) -> float:
        """Its own speed, in units a frame."""
        return self.stride / self.stride_frames

    @property
    def contact_shares(self) -> Floats:
        """For each foot, the share of the time that it is down."""
        shares: Floats = np.mean(self.poses.contact > 0, axis=0)
        return shares

    def at(self, strides: Floats) -> FlatPose:
        positions = (strides / self.strides % 1) * (len(self.poses.location) - 1)
        return FlatPose(*(table.at(positions) for table in self._tables)).normalised()

    @cached_property
    def _tables(self) -> list[Table]:
        return list(map(Table, self.poses))


@dataclass(frozen=True)
class Leg:
    limb: Limb
    controls: tuple[Control, ...]
    outline: Vectors  # the flat sole, round its base
    toe: int  # the sole's point that it pushes off from
    home: Vectors  # its base's mean place
    full: float  # its span from hip to ankle when it is straight
    comfort: float  # the longest that it stretches to by choice
    tightest: float  # the shortest that it folds to by choice
    shortest: float = 0.0  # and at all, where the rig's own solver would flip the knee
    quickest: float = 0.0  # the most that its knee may turn in a frame

    def bend_at(self, span: Floats) -> Floats:
        """The knee's angle, were the leg two equal links."""
        return 2 * np.arccos(np.clip(span / (self.full or 1.0), 0, 1))


@dataclass(frozen=True)
class Gait:
    skeleton: Skeleton
    nodes: tuple[int, ...]  # those that `Poses` holds, parents first
    bearing_nodes: frozenset[int]  # the legs, their controls, and all that those hang from
    keyed: tuple[int, ...]
    roots: tuple[int, ...]  # shift the whole body; with none, the holder does
    axes: Axes  # as found, in the holder's space
    height: float
    walk: Clip
    stand: Clip
    run: Clip | None = None
    legs: tuple[Leg, ...] = ()
    problem: str = ""  # why there are no legs
    foot_skin: FootSkin | None = None  # none where only Blender can pose the feet

    @property
    def leg_length(self) -> float:
        return fmean([leg.limb.length for leg in self.legs] or [self.height / 2])

    @property
    def foot_of(self) -> Indices:
        """For each node, the leg whose foot it is a part of; negative if none."""
        feet = np.full(len(self.skeleton.names), -1)
        for index, leg in enumerate(self.legs):
            feet[subtree(self.skeleton.parents, [leg.limb.end, *leg.limb.detached])] = index
        return feet

    @property
    def feet(self) -> list[str]:
        return [self.skeleton.names[leg.limb.end] for leg in self.legs]
