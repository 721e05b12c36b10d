"""Find from their motion which nodes tread, which way they face, and the points of each sole."""

from typing import NamedTuple

import numpy as np

from ...math.arrays import TINY, Floats, Indices, Vectors, length
from ...math.local_frame import FORWARD, UP
from .figure import Figure

# Shares of the body's height.
_NEAR_FLOOR = 0.12
_SHORTEST_STEP = 0.05

SOLE_POINTS = 16
_TILTS = np.array([[0, 0, 1], [0.3, 0, 1], [-0.3, 0, 1], [0, -0.3, 1], [0, 0.3, 1], [0, 0.8, 1]])


class NoWalkError(Exception):
    """Why a clip cannot be walked with. It ends up as a notice, not as a failure."""


class Sole(NamedTuple):
    rows: Indices  # of a figure's points
    padding: Floats  # how far above the ground each one is when it touches

    def of(self, figure: Figure) -> Vectors:
        return figure.cloud(self.rows) - self.padding[:, None] * UP


def find_footing(figure: Figure, chosen: list[int] | None = None) -> tuple[list[int], Vectors]:
    """The nodes that tread, lowest first, and the way that a figure standing along +Z faces."""
    nodes = np.array(chosen) if chosen else np.unique(figure.owners)
    lows = np.stack([figure.lowest([node]) for node in nodes], axis=1)
    centres = np.stack([figure.middle(figure.carried_by([n])) for n in nodes], axis=1)
    sway = (centres - centres.mean(axis=0))[..., :2]
    # A bare skeleton may have a root far under its feet: only what moves sets the floor.
    moves = length(sway).max(axis=0) > _SHORTEST_STEP * figure.height / 4
    floors = lows.min(axis=0)
    floor = floors[moves].min() if moves.any() and not figure.has_skin else floors.min()
    near = (floors < floor + _NEAR_FLOOR * figure.height) | bool(chosen)
    flat = sway[:, near].reshape(-1, 2)
    axis = np.linalg.eigh(flat.T @ flat)[1][:, -1]
    along = sway @ axis
    steps = np.ptp(along, axis=0) * near
    if steps.max() < _SHORTEST_STEP * figure.height:
        raise NoWalkError("nothing near the ground steps back and forth")
    treads = (steps > 0.35 * steps.max()) | bool(chosen)
    sign = _forward_sign(along[:, treads], lows[:, treads], figure.height)
    forward = np.append(axis, 0.0)
    forward *= sign or (1.0 if forward @ FORWARD >= 0 else -1.0)
    return [int(node) for node in nodes[treads][np.argsort(floors[treads])]], forward


def _forward_sign(along: Floats, lows: Floats, height: float) -> float:
    """A foot goes forward high and fast, and back low and slowly. Zero if it does neither."""
    velocity = np.roll(along, -1, axis=0) - np.roll(along, 1, axis=0)
    lift = np.sum(velocity * (lows - lows.mean(axis=0))) / (np.abs(velocity).sum() + TINY)
    haste = np.sum(velocity**3) / (np.sum(np.abs(velocity) ** 3) + TINY)
    evidence = lift / (0.005 * height) + haste
    return float(np.sign(evidence)) if abs(evidence) > 0.15 else 0.0


def choose_sole(figure: Figure, rows: Indices) -> Sole:
    """Choose the few points of a foot that can be its lowest, on level or sloping ground."""
    whole = Sole(rows, np.zeros(len(rows))) if figure.has_skin else _of_joints(figure, rows)
    cloud = whole.of(figure)
    extremes = np.unique(np.argmin(cloud @ _TILTS.T, axis=1))
    flat = cloud[np.argmin(cloud[..., 2].mean(axis=1))]
    underside = np.flatnonzero(flat[:, 2] < flat[:, 2].min() + 0.01 * figure.height)
    chosen = _spread(flat, [int(np.argmin(flat[:, 2]))], extremes, SOLE_POINTS - 3)
    chosen = _spread(flat, chosen, np.union1d(underside, extremes), SOLE_POINTS)
    return Sole(whole.rows[chosen], whole.padding[chosen])


def _of_joints(figure: Figure, rows: Indices) -> Sole:
    """Joints have no sole, so each is taken to touch at its usual planted height."""
    if len(set(figure.owners[rows])) > 1:
        # With an ankle and a toe to stand on, a bone's tail is a needless guess.
        rows = rows[np.unique(figure.owners[rows], return_index=True)[1]]
    planted = np.percentile(figure.levels[:, rows], 10, axis=0)
    low = planted < planted.min() + 0.15 * figure.height
    rows, planted = rows[low], planted[low]
    # If they stand just above zero, that is the floor that they were animated on.
    floor = 0.0 if 0 < planted.min() < 0.1 * figure.height else planted.min()
    return Sole(rows, planted - floor)


def _spread(points: Vectors, chosen: list[int], pool: Indices, count: int) -> list[int]:
    while len(chosen) < count:
        distance = length(points[pool, None] - points[chosen]).min(axis=1)
        # A sole is often symmetric, and rounding must not choose between its sides.
        furthest = pool[distance > (1 - 1e-4) * distance.max()]
        chosen = [*chosen, int(furthest[-1] if len(furthest) else pool[0])]
    return chosen
