"""A character sampled round one loop, as joints and a cloud of points."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from ..arrays import Floats, Indices, Matrices, Vectors
from ..transforms import affine, moved, origin
from .looping import Loop, holder_motion
from .skeleton import Puppet, Skeleton


@dataclass(frozen=True)
class Figure:
    """Shaped (samples, ...), without the sample that repeats the first."""

    poses: Matrices
    points: Vectors
    owners: Indices
    has_skin: bool

    def moved_by(self, matrix: Matrices) -> "Figure":
        return replace(self, poses=matrix @ self.poses, points=_moved(matrix, self.points))

    @cached_property
    def heads(self) -> Vectors:
        return origin(self.poses)

    @cached_property
    def height(self) -> float:
        return float(np.median(np.ptp(self.points[..., 2], axis=1)))

    def lowest(self, nodes: Indices | list[int]) -> Floats:
        return self.points[:, np.isin(self.owners, nodes), 2].min(axis=1)


def sample_figure(puppet: Puppet, loop: Loop, shape: Vectors) -> Figure:
    """In clip space: the holder's, with its proportions and what the clip does to it."""
    poses, points, owners = puppet.skin(loop.channels)
    has_skin = bool(len(owners))
    if not has_skin:
        points, owners = _joints(puppet.skeleton, poses)
    holder = holder_motion(loop.channels) @ affine(np.diag(shape), np.zeros(3))
    return Figure((holder[:, None] @ poses)[:-1], _moved(holder, points)[:-1], owners, has_skin)


def _moved(matrix: Matrices, points: Vectors) -> Vectors:
    """As `moved_cloud`, but each component stays in one piece, which is quicker for so many."""
    components = matrix[..., :3, :3] @ points.swapaxes(1, 2)
    components += matrix[..., :3, 3:]
    return components.swapaxes(1, 2)


def _joints(skeleton: Skeleton, poses: Matrices) -> tuple[Vectors, Indices]:
    heads = np.flatnonzero(skeleton.deforms)
    tipped = np.flatnonzero(skeleton.deforms & skeleton.tips.any(axis=1))
    tips = moved(poses[:, tipped], skeleton.tips[tipped])
    return np.concatenate([origin(poses[:, heads]), tips], axis=1), np.concatenate([heads, tipped])
