"""A few hundred points that stand for a body's whole skin, wherever it may touch the ground."""

from typing import NamedTuple

import numpy as np

from ...math.arrays import (
    Flags,
    Indices,
    Matrices,
    Vectors,
    fibonacci_sphere,
    first_in_each_cell,
    length,
)
from ...math.transforms import moved, origin
from .character_rig import CharacterRig
from .skeleton import Skeleton, subtree
from .skinning import LinearRig

_DIRECTIONS = fibonacci_sphere(60)
# Shares of the body's height.
_FINE_CELL, _OUTLINE_CELL, _COARSE_CELL = 0.012, 0.025, 0.07


class WeightedSkin(NamedTuple):
    """All of a body's points at rest, with their weights. Poses may come from any rig."""

    rig: LinearRig
    owners: Indices  # the node that carries each point
    is_bare: bool = False  # the points are only joints

    @classmethod
    def of_joints(cls, skeleton: Skeleton, rest: Matrices) -> "WeightedSkin":
        heads = np.flatnonzero(skeleton.deforms | (not skeleton.deforms.any()))
        tipped = np.flatnonzero(skeleton.deforms & skeleton.tips.any(axis=1))
        points = np.concatenate([origin(rest[heads]), moved(rest[tipped], skeleton.tips[tipped])])
        owners = np.concatenate([heads, tipped])
        weights = 1.0 * (np.arange(len(rest))[:, None] == owners)
        return cls(
            LinearRig(skeleton.parents, rest, skeleton.movable, points, weights), owners, True
        )


class BodySkin(NamedTuple):
    rig: LinearRig
    foot: Indices  # for each point, the leg whose foot it is on; negative if none
    shin: Indices  # likewise, for the part of a leg that rises and falls with its foot

    @property
    def rest(self) -> Matrices:
        return self.rig.rest

    @property
    def is_trunk(self) -> Flags:
        """The points that the body itself must keep out of the ground."""
        return (self.foot < 0) & (self.shin < 0)

    def sole(self, leg: int) -> Indices:
        """A foot's points, the lowest at rest first."""
        return np.flatnonzero(self.foot == leg)


def body_skin_of(weighted: WeightedSkin, rig: CharacterRig, up: Vectors, height: float) -> BodySkin:
    """Keep each node's outline, and a coarse net between. `height` is in the holder's space."""
    points, owners = weighted.rig.points, weighted.owners
    foot, shin = _lower_legs(weighted, rig)
    outline = np.zeros(len(points), bool)
    for rows in (np.flatnonzero(owners == node) for node in np.unique(owners)):
        outline[rows[np.argmax(_DIRECTIONS @ points[rows].T, axis=1)]] = True
    levels = points @ up
    if weighted.is_bare:
        # A root or a target at floor level is no part of the body.
        kept = (foot >= 0) | (shin >= 0) | (levels > levels.min() + 0.1 * height) | (not rig.legs)
    else:
        kept = np.zeros(len(points), bool)
        for among, cell in (
            (outline & (foot >= 0), _FINE_CELL),
            (outline & (foot < 0), _OUTLINE_CELL),
            (foot < 0, _COARSE_CELL),
        ):
            rising = np.flatnonzero(among)[np.argsort(levels[among], kind="stable")]
            kept[rising[first_in_each_cell(points[rising] / (cell * height) + 0.371)]] = True
    rows = np.flatnonzero(kept)[np.argsort(levels[kept], kind="stable")]
    whole = weighted.rig
    cut = LinearRig(whole.parents, whole.rest, whole.movable, points[rows], whole.weights[:, rows])
    return BodySkin(cut, foot[rows], shin[rows])


def _lower_legs(weighted: WeightedSkin, rig: CharacterRig) -> tuple[Indices, Indices]:
    points, rest = weighted.rig.points, weighted.rig.rest
    foot, shin = np.full((2, len(points)), -1)
    for index, limb in enumerate(leg.limb for leg in rig.legs):
        ankle, knee = moved(rest[limb.end], limb.tip), origin(rest[(limb.chain or [limb.end])[-1]])
        in_leg = subtree(rig.skeleton.parents, [*limb.chain[-1:], limb.end])[weighted.owners]
        share = length(points - ankle) / max(float(length(knee - ankle)), 1e-9)
        shin[in_leg & (share < 0.7)] = index
        own = (rig.foot_of[weighted.owners] == index) & (limb.foot is not None)
        own |= in_leg & (share < 0.3) & (limb.foot is None or not own.any())
        foot[own if own.any() else np.argmin(share)] = index
    return foot, np.where(foot < 0, shin, -1)
