"""When and where the bodies of a performance touch each other on the flat."""

from collections.abc import Iterator, Sequence
from itertools import combinations, permutations
from typing import NamedTuple

import numpy as np

from ...character.pose import bearing
from ...math.arrays import Floats, Vectors, length, smoothstep
from ...math.signals import arc_length
from ...math.transforms import invert, moved_cloud
from ...path.floor import Meeting
from .performer import Performer

# Shares of the largest character's height.
_TOUCHING, _APART = 0.035, 0.08
_NEAR, _MEETING_SPACING = 0.5, 0.4


class Touch(NamedTuple):
    """One body's nearness to another, on each frame."""

    one: int
    other: int
    gaps: Floats  # (frames, points of the one), over the height
    point: Vectors  # on the flat

    def share(self, among: np.ndarray | slice = slice(None)) -> Floats:
        """From 0 to 1, how surely any of these points touches."""
        return 1 - smoothstep(self.gaps[:, among].min(axis=1, initial=np.inf), _TOUCHING, _APART)


def find_meetings(performers: Sequence[Performer], height: float) -> Iterator[Meeting]:
    """Two bodies meet as they come near, and again every so far for as long as they stay near."""
    for (i, one), (j, other) in combinations(enumerate(performers), 2):
        near = np.flatnonzero(_box_gaps(one, other) < _NEAR * height)
        gone = np.max([arc_length(each.centre)[near] for each in (one, other)], axis=0)
        stages = np.unique(gone // (_MEETING_SPACING * height), return_index=True)[1]
        yield from (Meeting(row, i, j) for row in near[stages].tolist())


def find_touches(performers: Sequence[Performer], height: float) -> list[Touch]:
    """Both ways round, for each pair that ever touches."""
    found = []
    for (i, one), (j, other) in permutations(enumerate(performers), 2):
        if not len(rows := np.flatnonzero(_box_gaps(one, other) < _APART * height)):
            continue
        gaps = np.full(one.cloud.shape[:2], 1.0)
        gaps[rows] = _gaps(one.cloud[rows], other, rows) / height
        point = np.einsum("sp,spi->si", bearing(gaps, _TOUCHING / 3), one.cloud)
        found.append(Touch(i, j, gaps, point))
    pairs = {frozenset(touch[:2]) for touch in found if touch.share().any()}
    return [touch for touch in found if frozenset(touch[:2]) in pairs]


def _box_gaps(one: Performer, other: Performer) -> Floats:
    low = np.maximum(one.cloud.min(axis=1), other.cloud.min(axis=1))
    high = np.minimum(one.cloud.max(axis=1), other.cloud.max(axis=1))
    return length(np.maximum(low - high, 0))


def _gaps(points: Vectors, other: Performer, rows: np.ndarray) -> Floats:
    """How far each point is from a character's skin, or from a prop's own bounding box."""
    if other.is_prop:
        world = other.recording.world[rows]
        to_own = invert(world)
        own, inside = moved_cloud(to_own, other.cloud[rows]), moved_cloud(to_own, points)
        nearest = np.clip(inside, own.min(axis=1, keepdims=True), own.max(axis=1, keepdims=True))
        return length(moved_cloud(world, nearest) - points)
    gaps = np.empty(points.shape[:2])
    for index, (own, skin) in enumerate(zip(points, other.cloud[rows], strict=True)):
        own, skin = own - skin[0], skin - skin[0]
        squares = (skin**2).sum(axis=1) - 2 * own @ skin.T
        gaps[index] = squares.min(axis=1) + (own**2).sum(axis=1)
    return np.sqrt(np.maximum(gaps, 0))
