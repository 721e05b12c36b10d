"""What posing needs to know of a character, whatever clip it plays. Lengths are at size one."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ...math.arrays import Floats, Indices, Vectors
from ...math.local_frame import Axes
from .appendages import Appendage
from .controls import Control
from .limbs import Limb
from .skeleton import ClipProperty, Skeleton, subtree
from .skinning import FootSkin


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
class CharacterRig:
    skeleton: Skeleton
    nodes: tuple[int, ...]  # those that a pose holds, in rising order
    bearing_nodes: frozenset[int]  # the legs, their controls, and all that those hang from
    keyed: tuple[int, ...]
    roots: tuple[int, ...]  # shift the whole body; with none, the holder does
    axes: Axes  # as found, in the holder's space
    legs: tuple[Leg, ...]
    height: float
    leg_length: float
    full_step: float  # how far a foot goes in a step that is not cut short
    response_frames: float  # the time over which the body adapts to the ground
    low_nodes: tuple[int, ...] = ()  # their skin comes down to the floor in the walk
    missed_feet: tuple[int, ...] = ()  # those of them that look like feet, but are in no leg
    foot_skin: FootSkin | None = None  # none where only Blender can pose the feet
    soft_soles: FootSkin | None = None  # none where each sole follows its foot alone
    properties: tuple[ClipProperty, ...] = ()  # those that a pose holds
    appendages: tuple[Appendage, ...] = ()
    doubt: float = 0.0  # that its walk clip was read rightly, and is a walk: see `readings`

    @property
    def foot_of(self) -> Indices:
        """For each node, the leg whose foot it is a part of; negative if none."""
        feet = np.full(len(self.skeleton.names), -1)
        for index, leg in enumerate(self.legs):
            feet[subtree(self.skeleton.parents, [leg.limb.end, *leg.limb.detached])] = index
        return feet

    @property
    def loose_nodes(self) -> list[int]:
        """What may come to the ground unplanted: low nodes, and such as a piston on a foot."""
        feet, ends = self.foot_of, [leg.limb.end for leg in self.legs]
        steered = np.flatnonzero((feet >= 0) & self.skeleton.constrained & self.skeleton.deforms)
        apart = [
            n for n in steered.tolist() if self.low_nodes and n not in (*self.low_nodes, *ends)
        ]
        return [node for node in self.low_nodes if feet[node] < 0] + apart

    @cached_property
    def part_of(self) -> Indices:
        """As `foot_of`, with each of the `loose_nodes` counted on after the legs."""
        parts, loose = self.foot_of, self.loose_nodes
        parts[loose] = len(self.legs) + np.arange(len(loose))
        return parts

    @property
    def feet(self) -> list[str]:
        return [self.skeleton.names[leg.limb.end] for leg in self.legs]
