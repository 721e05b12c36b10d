"""Ground whose pieces move against each other, such as a planet and the ships that land on it.

A route is laid on ground that holds still, so each piece has two places on every step: where it is
*laid* for that, and where it really is. `displacement` leads from the first to the second.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

import numpy as np

from ..math.arrays import Floats, Indices, Matrices, Vectors, length
from ..math.transforms import invert, moved, turned
from .ground import Ground, Surface

PLANET, NOTHING = 0, -1
NOWHERE = np.full((4, 4), np.nan)


@dataclass(frozen=True, eq=False)
class Piece:
    """Its matrices lead to the planet's frame. They have a row a step, and hold the last."""

    surface: Surface  # in its own frame
    box: Vectors | None  # its lowest and highest corner there; the planet needs none
    poses: Matrices
    laid: Matrices  # NaN while it is left out

    def pose_at(self, steps: Floats | float) -> Matrices:
        return _row(self.poses, steps)

    def laid_at(self, steps: Floats | float) -> Matrices:
        return _row(self.laid, steps)

    def gap_to(self, points_own: Vectors) -> Floats:
        """How far these points are outside its box."""
        assert self.box is not None
        return length(points_own - np.clip(points_own, *self.box))

    def cast(self, origins: Vectors, directions: Vectors, reach: float, steps: Floats) -> Floats:
        into = invert(self.laid_at(steps))
        into = into[0] if len(into) == 1 else into[np.arange(len(origins)) % len(into)]
        origins, hits = moved(into, origins), np.full(len(origins), np.inf)
        near = np.isfinite(origins[:, 0]) if self.box is None else self.gap_to(origins) <= reach
        if near.any():
            hits[near] = self.surface.cast(origins[near], turned(into, directions)[near], reach)
        return hits


def _row(matrices: Matrices, steps: Floats | float) -> Matrices:
    return matrices[np.clip(np.round(steps), 0, len(matrices) - 1).astype(np.intp)]


@dataclass(frozen=True, eq=False)
class Assembly:
    """A `Surface` of several pieces. The first is the planet, with all that is fixed to it."""

    pieces: tuple[Piece, ...]
    still: Ground  # the first piece alone
    steps: Floats  # on which rays meet it, in turn
    carriers: Indices | None = None  # the piece under the traveller that it was laid for, by step

    may_deform = True

    def cast(self, origins: Vectors, directions: Vectors, reach: float) -> Floats:
        return self._hits(origins, directions, reach).min(axis=0)

    def _hits(self, origins: Vectors, directions: Vectors, reach: float) -> Floats:
        return np.array([each.cast(origins, directions, reach, self.steps) for each in self.pieces])

    def met(self, origins: Vectors, directions: Vectors, reach: float) -> Indices:
        """The piece that each ray meets first."""
        return _least(self._hits(origins, directions, reach))

    def nearest(self, points: Vectors, steps: Floats) -> Indices:
        """The piece that is nearest on the vertical of each of (steps, points, 3)."""
        origins, now = points.reshape(-1, 3, order="F"), replace(self, steps=steps)
        up = self.up_at(points, steps).reshape(-1, 3, order="F")
        gaps = np.minimum(now._hits(origins, up, np.inf), now._hits(origins, -up, np.inf))
        return _least(gaps).reshape(points.shape[:-1], order="F")

    def up_at(self, points: Vectors, steps: Floats) -> Vectors:
        """The up of the planet as it is laid, at (steps, points, 3)."""
        laid = self.pieces[PLANET].laid_at(steps)[:, None]
        return turned(laid, self.still.up_at(moved(invert(laid), points)))

    def displacement(self, points: Vectors, steps: Floats) -> Vectors | None:
        if all(each.laid is each.poses and not each.surface.may_deform for each in self.pieces):
            return None
        under = np.maximum(self.nearest(points, steps), PLANET)
        return self.carried(points, steps, lambda index: 1.0 * (under == index))

    def carried(self, points: Vectors, steps: Floats, share_of: Callable[[int], Floats]) -> Vectors:
        """`displacement`, for points in which each piece has the given (steps, points) share."""
        shifts = np.zeros(points.shape)
        for index, piece in enumerate(self.pieces):
            share = share_of(index)
            if not (rows := share.any(axis=1)).any():
                continue
            own = moved(invert(piece.laid_at(steps[rows]))[:, None], points[rows])
            if (bent := piece.surface.displacement(own, steps[rows])) is not None:
                own = own + bent
            now = moved(piece.pose_at(steps[rows])[:, None], own)
            shifts[rows] += (now - points[rows]) * share[rows, :, None]
        return shifts


def _least(distances: Floats) -> Indices:
    return np.where(np.isfinite(distances).any(axis=0), distances.argmin(axis=0), NOTHING)


def assembled(still: Ground, moving: Sequence[tuple[Surface, Vectors, Matrices]]) -> Ground:
    """Add pieces to a ground, each with its box and its poses. They are laid as at time zero."""
    unmoved = np.eye(4)[None]
    pieces = [Piece(surface, box, poses, poses[:1]) for surface, box, poses in moving]
    planet = Piece(still.surface, None, unmoved, unmoved)
    return replace(still, surface=Assembly((planet, *pieces), still, np.zeros(1)))


def assembly_of(ground: Ground) -> Assembly | None:
    return ground.surface if isinstance(ground.surface, Assembly) else None


def during(ground: Ground, steps: Floats) -> Ground:
    """The ground as it is laid on these steps, for rays that have one along their first axis."""
    if not (whole := assembly_of(ground)):
        return ground
    return replace(ground, surface=replace(whole, steps=steps))


def as_it_moves(ground: Ground, steps: Floats) -> Ground:
    """As `during`, with each piece where it really is."""
    if not (whole := assembly_of(ground)):
        return ground
    pieces = tuple(replace(each, laid=each.poses) for each in whole.pieces)
    return replace(ground, surface=Assembly(pieces, whole.still, steps))


def own_travel(ground: Ground, points: Vectors, steps: Floats) -> Vectors:
    """The tracks of (steps, points, 3), less what the pieces under them have carried them."""
    if not (whole := assembly_of(as_it_moves(ground, steps))):
        return points
    under, carried = whole.nearest(points[:-1], steps[:-1]), np.zeros(points.shape)
    for index, piece in enumerate(whole.pieces[1:], start=1):
        move = piece.pose_at(steps[1:]) @ invert(piece.pose_at(steps[:-1]))
        carried[1:] += (moved(move[:, None], points[:-1]) - points[:-1]) * (under == index)[
            ..., None
        ]
    return points - carried.cumsum(axis=0)
