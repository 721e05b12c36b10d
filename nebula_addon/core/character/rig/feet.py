"""Find which nodes tread, and which way the character faces, from their motion."""

from typing import NamedTuple

import numpy as np

from ...math.arrays import TINY, Floats, Vectors, length
from ...math.local_frame import FORWARD
from .figure import Figure

# Shares of the body's height.
_NEAR_FLOOR = 0.12
_SHORTEST_STEP = 0.05


class NoWalkError(Exception):
    """Why a clip cannot be walked with. It ends up as a notice, not as a failure."""


class Footing(NamedTuple):
    nodes: list[int]  # lowest first
    forward: Vectors


def find_footing(figure: Figure, chosen: list[int] | None = None) -> Footing:
    """For a figure that stands along +Z and, failing other evidence, faces forward."""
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
    return Footing([int(node) for node in nodes[treads][np.argsort(floors[treads])]], forward)


def _forward_sign(along: Floats, lows: Floats, height: float) -> float:
    """A foot goes forward high and fast, and back low and slowly. Zero if it does neither."""
    velocity = np.roll(along, -1, axis=0) - np.roll(along, 1, axis=0)
    lift = np.sum(velocity * (lows - lows.mean(axis=0))) / (np.abs(velocity).sum() + TINY)
    haste = np.sum(velocity**3) / (np.sum(np.abs(velocity) ** 3) + TINY)
    evidence = lift / (0.005 * height) + haste
    return float(np.sign(evidence)) if abs(evidence) > 0.15 else 0.0
