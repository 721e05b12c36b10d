"""A character sampled round one loop, as joints and a cloud of points."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from ...math.arrays import Floats, Indices, Matrices, Vectors, columns_of
from ...math.transforms import Transforms, affine, moved, origin
from .skeleton import ClipProperty, RigEvaluator, Skeleton, holder_motion


@dataclass(frozen=True)
class Figure:
    """A body's poses and points, shaped (samples, ...), without the sample that repeats the first.

    It is turned several times and has many points, so those are moved only when asked for.
    """

    poses: Matrices
    owners: Indices  # the node that carries each point
    has_skin: bool
    _points: Vectors
    _placing: Matrices

    def moved_by(self, matrix: Matrices) -> "Figure":
        return replace(self, poses=matrix @ self.poses, _placing=matrix @ self._placing)

    def cloud(self, rows: Indices | None = None) -> Vectors:
        points = self._points if rows is None else columns_of(self._points, rows)
        return moved(self._placing, points)

    def carried_by(self, nodes: Indices | list[int]) -> Indices:
        return np.flatnonzero(np.bincount(nodes, minlength=self.poses.shape[1]).take(self.owners))

    def middle(self, rows: Indices | slice = slice(None)) -> Vectors:
        return moved(self._placing, self._points.T[:, rows].mean(axis=1).T)

    def lowest(self, nodes: Indices | list[int]) -> Floats:
        return self.levels.T[self.carried_by(nodes)].min(axis=0)

    @cached_property
    def levels(self) -> Floats:
        """Each point's height."""
        levels = self._placing[2, :3] @ self._points.T.reshape(3, -1)
        levels += self._placing[2, 3]
        return levels.reshape(-1, len(self.poses)).T

    @cached_property
    def heads(self) -> Vectors:
        return origin(self.poses)

    @cached_property
    def height(self) -> float:
        return float(np.median(np.ptp(self.levels, axis=1)))


def sample_figure(
    evaluator: RigEvaluator,
    loop: Transforms,
    shape: Vectors,
    values: Mapping[ClipProperty, Floats] | None = None,
) -> Figure:
    """The figure in clip space: the holder's, with its proportions and the clip's own motion."""
    channels = Transforms(*(values[:-1] for values in loop))
    poses, points, owners = (
        evaluator.skin_with(channels, values) if values else evaluator.skin(channels)
    )
    has_skin = bool(len(owners))
    if not has_skin:
        points, owners = _joints(evaluator.skeleton, poses)
    holder = holder_motion(channels) @ affine(np.diag(shape), np.zeros(3))
    placing = holder[0]
    if (holder != placing).any():
        points, placing = moved(holder[:, None], points), np.eye(4)
    return Figure(holder[:, None] @ poses, owners, has_skin, np.asfortranarray(points), placing)


def _joints(skeleton: Skeleton, poses: Matrices) -> tuple[Vectors, Indices]:
    heads = np.flatnonzero(skeleton.deforms)
    tipped = np.flatnonzero(skeleton.deforms & skeleton.tips.any(axis=1))
    tips = moved(poses[:, tipped], skeleton.tips[tipped])
    return np.concatenate([origin(poses[:, heads]), tips], axis=1), np.concatenate([heads, tipped])
