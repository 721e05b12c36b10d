"""A clip as plain arrays, and the set of clips that a character travels with."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

import numpy as np

from ...math.arrays import Floats, Vectors
from ...math.local_frame import FORWARD
from ...math.signals import Table
from ..anatomy import Anatomy
from ..pose import FlatPose
from ..rig.character_rig import CharacterRig


@dataclass(frozen=True)
class Clip:
    poses: FlatPose  # in place, evenly spaced from the first frame to the last
    root_motion: Vectors  # how far each pose has travelled over the floor
    frames: tuple[float, float]  # of the action that it was sampled from
    loops: bool = False  # then the last pose repeats the first; otherwise both ends are held
    strides: int = 1

    @classmethod
    def held(cls, pose: FlatPose) -> "Clip":
        """A clip of a single pose."""
        return cls(pose, np.zeros((1, 3)), (0, 1))

    @property
    def duration(self) -> float:
        return self.frames[1] - self.frames[0]

    @property
    def stride(self) -> float:
        return float(self.root_motion[-1] @ FORWARD) / self.strides

    @property
    def stride_frames(self) -> float:
        return self.duration / self.strides

    @property
    def pace(self) -> float:
        """The clip's own speed, in units a frame."""
        return self.stride / self.stride_frames

    @cached_property
    def contact_shares(self) -> Floats:
        """For each foot, the share of the time that it is down."""
        shares: Floats = np.mean(self.poses.contact > 0, axis=0)
        return shares

    def at(self, time: Floats) -> FlatPose:
        """The poses so many frames after the clip's first."""
        share = time / self.duration % 1 if self.loops else np.clip(time / self.duration, 0, 1)
        positions = share * (len(self.root_motion) - 1)
        return FlatPose(*(table.at(positions) for table in self._tables)).normalised()

    @cached_property
    def _tables(self) -> list[Table]:
        return list(map(Table, self.poses))


class JumpPart(NamedTuple):
    """The frames of a clip, from its first, that belong to one part of a jump."""

    clip: Clip
    first: float
    last: float


class JumpClips(NamedTuple):
    start: JumpPart | None = None  # ends as the feet leave the floor
    air: JumpPart | None = None
    land: JumpPart | None = None  # begins as they meet it


@dataclass(frozen=True)
class Gait:
    """A character and the clips that it travels with."""

    rig: CharacterRig
    cycles: tuple[Clip, ...]  # the walk, and then those that take over at higher speeds
    idle: Clip
    problem: str = ""  # why its feet cannot be planted
    anatomy: Anatomy = field(default_factory=Anatomy)
    jump: JumpClips = field(default_factory=JumpClips)
    lope: Clip | None = None  # made from the walk, for want of a run
    # How many times as fast as they were made its cycles play, at time zero and at the least.
    tempo: float = 1.0
    slowest_tempo: float = 1.0

    @property
    def walk(self) -> Clip:
        return self.cycles[0]

    @property
    def pace(self) -> float:
        """Its own speed where it sets off, in units a frame."""
        return self.walk.pace * self.tempo
