"""Roll a level floor over the ground, so that a path on it keeps its lengths and its turns.

The floor touches the ground under a moving centre, and neither slips nor twists there.
"""

from collections.abc import Callable, Iterable, Sequence
from typing import NamedTuple

import numpy as np

from ..math import rotations
from ..math.arrays import Flags, Indices, Quaternions, Vectors, length, mix, unit
from ..math.local_frame import UP, up_of
from ..math.rigid import Rigid
from ..math.signals import arc_length, sample
from ..world.ground import Ground

# Shares of the body's size.
_SPACING, _REACH = 0.08, 0.6
_STENCIL = 0.2 * np.array([[1, 0, 0], [-1, 0, 0], [0, 1, 0], [0, -1, 0], [0, 0, 0]])
_STEEPEST = np.tan(np.radians(42))
_FAR = 20  # reaches; a cliff is followed so far up or down


class Floor(NamedTuple):
    """Where a level floor lies in the planet's frame on each frame, about its `centre`."""

    centre: Vectors  # on the flat
    position: Vectors
    upright: Quaternions  # with its up against gravity
    sloped: Quaternions  # along the smoothed ground
    is_found: Flags  # there is ground under it

    def frame(self) -> Rigid:
        """From the flat, less the centre, to the smoothed ground."""
        return Rigid(self.sloped, self.position)

    def at(self, rows: Indices) -> "Floor":
        return Floor._make(values[rows] for values in self)


def lay_floor(ground: Ground, centre: Vectors, near: Rigid, size: float) -> Floor:
    """Stand each of these frames upright, and bring it down or up to the smoothed ground."""
    up, reach = ground.up_at(near.location), _REACH * size
    upright = rotations.multiply(rotations.between(up_of(near.rotation), up), near.rotation)
    points = Rigid(upright, near.location).moved_cloud(size * _STENCIL[None])
    depth = ground.height_over(points, up[:, None], reach)
    if (lost := ~np.isfinite(depth[:, -1])).any():
        depth[lost] = ground.height_over(points[lost], up[lost, None], _FAR * reach)
    is_found = np.isfinite(depth[:, -1])
    middle, most = np.where(is_found, depth[:, -1], 0.0)[:, None], size * _STENCIL.max()
    rise = np.clip(middle - np.where(np.isfinite(depth), depth, middle), -most, most)
    slope = (rise[:, :4:2] - rise[:, 1:4:2]) / (2 * most)
    slope *= (_STEEPEST / np.maximum(length(slope), _STEEPEST))[:, None]
    tilt = rotations.between(UP, unit(np.column_stack([-slope, np.ones(len(slope))])))
    position = near.location + up * (rise.mean(axis=1) - middle[:, 0])[:, None]
    return Floor(centre, position, upright, rotations.multiply(upright, tilt), is_found)


def rolled(ground: Ground, floor: Floor, centre: Vectors, size: float) -> Floor:
    """A floor of one frame, once it has rolled straight on to this centre."""
    count = max(int(np.ceil(length(centre - floor.centre[0]) / (_SPACING * size) - 1e-6)), 1)
    for step in np.linspace(floor.centre[0], centre, count + 1)[1:, None]:
        near = Rigid(floor.upright, floor.frame().moved(step - floor.centre))
        floor = lay_floor(ground, step, near, size)
    return floor


class Meeting(NamedTuple):
    """A frame on which two bodies are so near that their floors must agree."""

    row: int
    one: int
    other: int


def roll_floors(
    ground: Ground,
    start: Floor,
    centres: Sequence[Vectors],
    meetings: Iterable[Meeting],
    size: float,
) -> list[Floor]:
    """A floor under each body. `start` is the floor's place on the first frame.

    Paths that meet on the flat need not meet on a ball. So before each meeting, the one that has
    come further is steered a little all along its way.
    """
    paths = [_RolledPath(ground, start, centre, size) for centre in centres]
    paths[0].is_pinned = True
    for row, one, other in sorted(meetings):
        leader, follower = sorted((paths[one], paths[other]), key=lambda path: path.freedom(row))
        follower.steer(row, leader.floor_for)
        leader.pin(row)
    return [path.floor() for path in paths]


class _RolledPath:
    """A floor at each of some evenly spaced knots along a body's path on the flat."""

    def __init__(self, ground: Ground, start: Floor, centre: Vectors, size: float) -> None:
        self._ground, self._centre, self._size = ground, centre, size
        gone = arc_length(centre) / (_SPACING * size)
        self._knot_of, self._past_knot = gone.astype(np.intp), gone % 1
        rows = np.interp(np.arange(self._knot_of[-1] + 1), gone, np.arange(len(gone)))
        self._knot_centres = sample(centre, rows)
        self._knots = [rolled(ground, start, centre[0], size)]
        self._pinned, self.is_pinned = 0, False

    def freedom(self, row: int) -> float:
        """How far it has come since it last met another. Until the first, it is free."""
        return float(self._knot_of[row] - self._pinned) if self.is_pinned else np.inf

    def pin(self, row: int) -> None:
        self._pinned, self.is_pinned = int(self._knot_of[row]), True

    def floor_for(self, row: int, centre: Vectors) -> Floor:
        return rolled(self._ground, self._knot(self._knot_of[row]), centre, self._size)

    def steer(self, row: int, wanted_at: Callable[[int, Vectors], Floor]) -> None:
        last = int(self._knot_of[row])
        if not self.is_pinned:
            # It has met nothing yet, so its path is rolled back from here as it was performed.
            knots = [wanted_at(row, self._knot_centres[last])]
            for centre in self._knot_centres[:last][::-1]:
                knots.append(rolled(self._ground, knots[-1], centre, self._size))
            self._knots = knots[::-1]
        elif last > self._pinned:
            self._bend(last, wanted_at(row, self._knot_centres[last]))
        self.pin(row)

    def _bend(self, last: int, wanted: Floor) -> None:
        now, free = self._knot(last), _joined(self._knots[self._pinned + 1 : last + 1])
        share = np.linspace(0, 1, len(free.centre) + 1)[1:, None]
        turn = rotations.to_vector(
            rotations.multiply(rotations.inverse(now.upright), wanted.upright)
        )
        near = Rigid(
            rotations.multiply(free.upright, rotations.from_vector(share * turn * UP)),
            free.position + share * (wanted.position - now.position),
        )
        bent = lay_floor(self._ground, free.centre, near, self._size)
        self._knots[self._pinned + 1 :] = [
            *map(bent.at, np.arange(len(share) - 1)[:, None]),
            wanted,
        ]

    def _knot(self, index: int) -> Floor:
        for centre in self._knot_centres[len(self._knots) : index + 1]:
            self._knots.append(rolled(self._ground, self._knots[-1], centre, self._size))
        return self._knots[index]

    def floor(self) -> Floor:
        """The floor on every frame. It goes by the last two knots, so none looks ahead."""
        self._knot(self._knot_of[-1])
        knots = _joined(self._knots)
        behind, latest = knots.at(np.maximum(self._knot_of - 1, 0)), knots.at(self._knot_of)
        was, now = (each.frame().moved(self._centre - each.centre) for each in (behind, latest))
        turn = rotations.nearest_sign(latest.upright, behind.upright)
        near = Rigid(
            unit(mix(behind.upright, turn, self._past_knot)), mix(was, now, self._past_knot)
        )
        return lay_floor(self._ground, self._centre, near, self._size)


def _joined(floors: Sequence[Floor]) -> Floor:
    return Floor._make(np.concatenate(values) for values in zip(*floors, strict=True))
