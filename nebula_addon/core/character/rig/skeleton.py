"""What the analysis knows of a character: a tree of nodes, and an evaluator that poses it.

A node is a bone, or an object that stands in for one. Node 0 is the *holder*, the
object with the settings, and poses are given in its space.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple, Protocol

import numpy as np

from ...math.arrays import Flags, Floats, Indices, Matrices, Vectors
from ...math.transforms import Transforms, rigid
from .clouds import Cloud

HOLDER = 0
NO_PARENT = -1


@dataclass(frozen=True)
class Skeleton:
    """A tree with one entry a node in each field. Parents come before their children."""

    names: tuple[str, ...]
    parents: Indices
    rotation_modes: tuple[str, ...]
    movable: Flags  # its location channels have an effect
    location_axes: Matrices  # from those channels to its parent's space
    inherits_rotation: Flags
    deforms: Flags
    constrained: Flags  # more than its parent and its channels poses it
    reads: tuple[tuple[int, ...], ...]  # the nodes that those constraints look at
    poles: Flags  # an IK solver points a knee at it
    tips: Vectors  # the far end of a last bone in its own space, or zero
    is_object: Flags  # and not a bone

    @property
    def is_armature(self) -> bool:
        return not self.is_object.all()


class ClipProperty(NamedTuple):
    """A property that a clip keys beside the pose, such as a shape key's value."""

    member: int  # of the character's objects; the holder is the first
    way: str  # from that object to the data-block that has it
    path: str
    width: int
    is_whole: bool  # a switch, a choice or a count


def by_property(properties: Sequence[ClipProperty], columns: Floats) -> dict[ClipProperty, Floats]:
    """Each property's own part of (poses, columns) values."""
    own = np.split(columns, np.cumsum([each.width for each in properties], dtype=int), axis=1)
    return {p: v.round() if p.is_whole else v for p, v in zip(properties, own, strict=False)}


@dataclass(frozen=True)
class SourceClip:
    """An action as the evaluator can play it, before it is sampled."""

    name: str
    first: float
    last: float
    animates: Flags  # one a node
    properties: tuple[ClipProperty, ...] = ()  # those that it changes


class Skin(NamedTuple):
    poses: Matrices  # (samples, nodes, 4, 4)
    cloud: Cloud  # of vertices; a bare skeleton has none
    owners: Indices  # the node that carries each point


class RigEvaluator(Protocol):
    """Evaluates the character as Blender does, constraints and skinning included."""

    @property
    def skeleton(self) -> Skeleton: ...

    def play(self, clip: SourceClip | None, frames: Floats) -> Transforms:
        """Every node's channels at these frames of a clip."""

    def pose(self, channels: Transforms) -> Matrices: ...

    def skin(self, channels: Transforms) -> Skin: ...

    def play_properties(
        self, clip: SourceClip | None, properties: Sequence[ClipProperty], frames: Floats
    ) -> Floats:
        """These properties at these frames of a clip, shaped (frames, columns)."""

    def skin_with(self, channels: Transforms, values: Mapping[ClipProperty, Floats]) -> Skin:
        """`skin`, with these values of properties in each pose."""


def holder_motion(channels: Transforms) -> Matrices:
    """What the clip does to the holder itself."""
    return rigid(channels.rotation[:, HOLDER], channels.location[:, HOLDER])


def ancestry(parents: Indices, node: int) -> list[int]:
    """The nodes from the holder down to `node`."""
    path = []
    while node != NO_PARENT:
        path.append(node)
        node = int(parents[node])
    return path[::-1]


def subtree(parents: Indices, roots: Sequence[int]) -> Flags:
    inside = np.zeros(len(parents) + 1, bool)  # the last stands for NO_PARENT
    inside[list(roots)] = True
    while (new := inside[parents] > inside[:-1]).any():
        inside[:-1] |= new
    return inside[:-1]


def common_ancestor(parents: Indices, nodes: Sequence[int]) -> int:
    paths = [ancestry(parents, node) for node in nodes]
    return [level[0] for level in zip(*paths, strict=False) if len(set(level)) == 1][-1]
