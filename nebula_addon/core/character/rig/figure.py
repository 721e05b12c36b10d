"""A character sampled round one loop, as joints and a cloud of points."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from ...math.arrays import TINY, Floats, Indices, Matrices, Vectors
from ...math.transforms import Transforms, affine, moved, origin
from .clouds import ALL, Cloud, Rows, StoredCloud
from .skeleton import ClipProperty, RigEvaluator, Skeleton, holder_motion


@dataclass(frozen=True)
class _Levels:
    """A cloud's heights along one up, which stay the same as it is turned about that."""

    cloud: Cloud
    up: Vectors

    @cached_property
    def values(self) -> Floats:
        return self.cloud.along(self.up)

    @cached_property
    def lows(self) -> Floats:
        return self.values.min(axis=0)

    @cached_property
    def height(self) -> float:
        return float(np.median(np.ptp(self.values, axis=1)))


@dataclass(frozen=True)
class Figure:
    """A body's poses and points, shaped (samples, ...), without the sample that repeats the first.

    It is turned several times and has many points, so those are moved only when asked for.
    """

    poses: Matrices
    owners: Indices  # the node that carries each point
    has_skin: bool
    _levels: _Levels
    _placing: Matrices

    def moved_by(self, matrix: Matrices) -> "Figure":
        placing, levels = matrix @ self._placing, self._levels
        if np.abs(placing[2, :3] - levels.up).max() > TINY:
            levels = _Levels(levels.cloud, placing[2, :3])
        return replace(self, poses=matrix @ self.poses, _levels=levels, _placing=placing)

    def cloud(self, rows: Rows = ALL) -> Vectors:
        return moved(self._placing, self._levels.cloud.points(rows))

    def first_cloud(self) -> Vectors:
        return moved(self._placing, self._levels.cloud.at(np.zeros(1, np.intp)).points()[0])

    def carried_by(self, nodes: Indices | list[int]) -> Indices:
        return np.flatnonzero(np.bincount(nodes, minlength=self.poses.shape[1]).take(self.owners))

    def middle(self, rows: Rows = ALL) -> Vectors:
        return moved(self._placing, self._levels.cloud.middle(rows))

    def levels(self, rows: Rows = ALL) -> Floats:
        """The height of each of these points."""
        return self._levels.values.T[rows].T + self._placing[2, 3]

    def lowest(self, nodes: Indices | list[int]) -> Floats:
        """The height of the lowest point that these nodes carry, at each sample."""
        return self._levels.values.T[self.carried_by(nodes)].min(axis=0) + self._placing[2, 3]

    @property
    def lows(self) -> Floats:
        """The least height that each point has."""
        return self._levels.lows + self._placing[2, 3]

    @cached_property
    def heads(self) -> Vectors:
        return origin(self.poses)

    @property
    def height(self) -> float:
        return self._levels.height


def sample_figure(
    evaluator: RigEvaluator,
    loop: Transforms,
    shape: Vectors,
    values: Mapping[ClipProperty, Floats] | None = None,
) -> Figure:
    """The figure in clip space: the holder's, with its proportions and the clip's own motion."""
    channels = Transforms(*(values[:-1] for values in loop))
    poses, cloud, owners = (
        evaluator.skin_with(channels, values) if values else evaluator.skin(channels)
    )
    has_skin = bool(len(owners))
    if not has_skin:
        cloud, owners = _joints(evaluator.skeleton, poses)
    holder = holder_motion(channels) @ affine(np.diag(shape), np.zeros(3))
    placing = holder[0]
    if (holder != placing).any():
        cloud, placing = cloud.moved_by(holder), np.eye(4)
    levels = _Levels(cloud, placing[2, :3])
    return Figure(holder[:, None] @ poses, owners, has_skin, levels, placing)


def _joints(skeleton: Skeleton, poses: Matrices) -> tuple[Cloud, Indices]:
    heads = np.flatnonzero(skeleton.deforms)
    tipped = np.flatnonzero(skeleton.deforms & skeleton.tips.any(axis=1))
    tips = moved(poses[:, tipped], skeleton.tips[tipped])
    points = np.concatenate([origin(poses[:, heads]), tips], axis=1)
    return StoredCloud(points), np.concatenate([heads, tipped])
