"""A plain armature and its skin, posed as Blender poses them but for many frames at once."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from ...math import rotations
from ...math.arrays import (
    Flags,
    Floats,
    Indices,
    Matrices,
    Vectors,
    columns_of,
    first_in_each_cell,
    length,
    unit,
)
from ...math.transforms import Transforms, invert, origin, product
from .clouds import SkinnedCloud
from .skeleton import HOLDER, Skeleton, Skin, ancestry, subtree

# Only a foot's outermost points can touch the ground.
_DIRECTIONS = unit(np.random.default_rng(0).normal(size=(400, 3)))
_UNMOVED = np.eye(4)
_TOLERANCE = 1e-4  # of the character's size
_INSET, _CELL = 0.05, 0.12  # of a node's skin, from corner to corner
_SOFT = 0.15  # of a point's weight


@dataclass(frozen=True)
class LinearRig:
    """An armature with one entry a node, parents first, and points that it skins linearly."""

    parents: Indices
    rest: Matrices  # in the holder's space
    movable: Flags
    points: Vectors  # at rest
    weights: Floats  # (nodes, points)

    def pose(self, channels: Transforms, holder: Matrices = _UNMOVED) -> Matrices:
        """Each node's matrix, shaped (samples, nodes, 4, 4)."""
        local = channels._replace(location=channels.location * self.movable[:, None]).matrices()
        local = product(self._rest_in_parent, local)
        local[:, HOLDER] = holder
        for node, parent in enumerate(self.parents.tolist()[1:], start=1):
            local[:, node] = product(local[:, parent], local[:, node])
        return local

    def skin(self, poses: Matrices) -> Vectors:
        """The skinned points, shaped (samples, points, 3), in the space of the poses."""
        return self.cloud(poses).points()

    def cloud(self, poses: Matrices) -> SkinnedCloud:
        nodes, shares = self._shares
        return SkinnedCloud(shares, columns_of(poses, nodes))

    @cached_property
    def _rest_in_parent(self) -> Matrices:
        return invert(self.rest[self.parents]) @ self.rest

    @cached_property
    def _shares(self) -> tuple[Indices, Floats]:
        """The nodes that carry any point, and their `SkinnedCloud.shares`."""
        nodes = np.flatnonzero(self.weights.any(axis=1))
        shares = invert(self.rest[nodes]) @ np.vstack([self.points.T, np.ones(len(self.points))])
        shares *= self.weights[nodes, None]
        return nodes, shares.reshape(4 * len(nodes), len(self.points)).T.copy()

    def cut_to(self, rows: Indices, kept: Flags) -> tuple["LinearRig", list[int]]:
        """A rig of only these points, the nodes that move them and those `kept`; and its nodes."""
        weights = self.weights[:, rows]
        moving = np.flatnonzero(weights.any(axis=1) | kept).tolist()
        nodes = sorted({node for end in moving for node in ancestry(self.parents, end)})
        parents = np.searchsorted(nodes, self.parents[nodes])
        parts = self.rest[nodes], self.movable[nodes], self.points[rows], weights[nodes]
        return LinearRig(parents, *parts), nodes


class VerifiedRig(NamedTuple):
    """A rig whose bones were seen to move as the character's do."""

    rig: LinearRig
    owners: Indices  # the node that carries each point
    is_true: Flags  # for each point, whether it did too


def verified_rig(
    skeleton: Skeleton, weights: Floats, skin: Callable[[Transforms], Skin]
) -> VerifiedRig | None:
    """Take the rest pose from `skin`, and hold the rig to it with every channel disturbed.

    That finds whatever else has a say: bendy bones, Preserve Volume, modifiers, inheritance.
    Only Blender can pose what hangs from a constrained node, so none of that skin is true.
    """
    count = len(skeleton.names)
    unmoved = Transforms(np.zeros(3), rotations.IDENTITY, np.ones(3))
    (rest,), cloud, owners = skin(Transforms(*(np.tile(v, (1, count, 1)) for v in unmoved)))
    (points,) = cloud.points()
    rig = LinearRig(skeleton.parents, rest, skeleton.movable, points, weights)
    size = float(np.ptp(np.vstack([origin(rest), points]), axis=0).max())
    move, turn, stretch = np.random.default_rng(0).uniform(-1, 1, (3, 1, count, 3))
    trial = Transforms(0.05 * size * move, rotations.from_vector(0.4 * turn), 1 + 0.1 * stretch)
    seen, poses = skin(trial), rig.pose(trial)
    steered = subtree(skeleton.parents, [n for n in range(1, count) if skeleton.constrained[n]])
    if not (
        np.abs(poses - seen.poses)[:, ~steered] <= _TOLERANCE * np.array([1, 1, 1, size])
    ).all():
        return None
    is_true = length(rig.skin(poses) - seen.cloud.points())[0] <= _TOLERANCE * size
    return VerifiedRig(rig, owners, is_true & ~weights[steered].any(axis=0))


class FootSkin(NamedTuple):
    """Some points of each foot, and only the nodes that move them."""

    rig: LinearRig
    nodes: list[int]  # of the skeleton
    still: Transforms  # their channels where nothing keys them
    feet: Indices  # of each point

    def poses(self, keyed: Mapping[int, Transforms], holder: Matrices) -> Matrices:
        """The matrices of its nodes, for a holder that is placed so on each frame."""
        channels = Transforms(
            *(values.T[..., None].repeat(len(holder), 2).T for values in self.still)
        )
        for column, node in enumerate(self.nodes):
            for values, own in zip(channels, keyed.get(node, ()), strict=False):
                values[:, column] = own
        return self.rig.pose(channels, holder)

    def points(self, poses: Matrices) -> list[Vectors]:
        """Each foot's (frames, points, 3)."""
        return np.split(self.rig.skin(poses), np.flatnonzero(np.diff(self.feet)) + 1, axis=1)


def foot_owners(shares: Floats, owners: Indices, foot_of: Indices) -> Indices:
    """Give a foot each point that its nodes carry half of between them, as at a heel."""
    owners = owners.copy()
    for foot in reversed(range(foot_of.max() + 1)):  # the legs have the last word
        own = shares * (foot_of == foot)[:, None]
        rows = (own.sum(axis=0) > 0.499) & (foot_of[owners] != foot)
        owners[rows] = own[:, rows].argmax(axis=0)
    return owners


def outermost(points: Vectors, owners: Indices, foot_of: Indices) -> Indices:
    """The rows of each foot's outline, node by node, as toes bend. A negative foot is none."""
    nodes = [node for node in np.unique(owners) if foot_of[node] >= 0]
    each = [np.flatnonzero(owners == node) for node in sorted(nodes, key=foot_of.__getitem__)]
    return np.concatenate([np.zeros(0, np.intp), *(rows[_outline(points[rows])] for rows in each)])


def _outline(points: Vectors) -> Indices:
    """The corners of a cloud's hull, and a net over its flat sides, which a bump can meet."""
    along, size = _DIRECTIONS @ points.T, float(length(np.ptp(points, axis=0))) + 1e-12
    inset = (along.max(axis=1, keepdims=True) - along).min(axis=0)
    near = np.argsort(inset, kind="stable")[: np.count_nonzero(inset < _INSET * size)]
    net = first_in_each_cell((points[near] - points[0]) / (_CELL * size) + 0.371)
    return np.union1d(along.argmax(axis=1), near[net])


def foot_skin_of(verified: VerifiedRig, part_of: Indices, still: Transforms) -> FootSkin | None:
    """The outlines of the feet and other low parts, if all are true. See `CharacterRig.part_of`."""
    owners = foot_owners(verified.rig.weights, verified.owners, part_of)
    feet, rows = part_of[owners], outermost(verified.rig.points, owners, part_of)
    if len(np.unique(feet[rows])) <= part_of.max():
        return None
    return _cut(verified, rows, feet[rows], part_of, still)


def skin_of(verified: VerifiedRig, nodes: Sequence[int], still: Transforms) -> FootSkin | None:
    """The outline of these nodes as one part, if it is true."""
    part_of = np.isin(np.arange(len(verified.rig.parents)), nodes) - 1
    return foot_skin_of(verified, part_of, still)


def soft_soles_of(
    verified: VerifiedRig, soles: list[Indices], foot_of: Indices, still: Transforms
) -> FootSkin | None:
    """The soles, if they are true, and so much weighted to other bones that bending a leg tells."""
    rows, feet = np.concatenate(soles), np.arange(len(soles)).repeat(list(map(len, soles)))
    if not len(verified.owners):
        return None
    elsewhere = (verified.rig.weights[:, rows] * (foot_of[:, None] != feet)).sum(axis=0)
    is_soft = (elsewhere > _SOFT) & (foot_of[verified.owners[rows]] == feet)
    return _cut(verified, rows, feet, foot_of, still) if is_soft.any() else None


def _cut(
    verified: VerifiedRig, rows: Indices, feet: Indices, foot_of: Indices, still: Transforms
) -> FootSkin | None:
    if not verified.is_true[rows].all():
        return None
    # An ankle is needed even if all its skin is on a toe that is not parented to it.
    rig, nodes = verified.rig.cut_to(rows, foot_of >= 0)
    return FootSkin(rig, nodes, Transforms(*(values[nodes] for values in still)), feet)
