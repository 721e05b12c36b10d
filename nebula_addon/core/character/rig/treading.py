"""Find what treads in a clip, which way it goes, and which parts mirror each other."""

from typing import NamedTuple

import numpy as np

from ...math.arrays import TINY, Floats, Vectors, length
from ...math.local_frame import FORWARD
from .figure import Figure
from .skeleton import Skeleton, ancestry

# Shares of the body's height.
NEAR_FLOOR = 0.12
_SHORTEST_STEP = 0.05
# What the toes and the usual front count for, where a lift of 0.5% of the height counts one.
_TOES, _USUAL_FRONT = 1.0, 0.6

Twins = dict[int, list[int]]


class NoWalkError(Exception):
    """Why a clip cannot be walked with. It ends up as a notice, not as a failure."""


class Footing(NamedTuple):
    treading: list[int]  # lowest first
    forward: Vectors
    sureness: float  # that it does not go the opposite way


def find_twins(skeleton: Skeleton, figure: Figure) -> Twins:
    """The nodes that could be each node's mirror image. A tail or a sword has none."""
    nodes, cloud = np.unique(figure.owners), figure.first_cloud()
    lines = [ancestry(skeleton.parents, int(node)) for node in nodes]
    depth = np.array(list(map(len, lines)))
    own = (cloud[figure.owners == node] for node in nodes)
    sizes = np.array(
        [np.linalg.svd(p - p.mean(axis=0), compute_uv=False)[0] / len(p) ** 0.5 for p in own]
    )
    levels = np.array([figure.lowest([node]).mean() for node in nodes]) / figure.height
    is_alike = np.abs(sizes - sizes[:, None]) <= 0.2 * np.maximum(sizes, sizes[:, None])
    is_alike &= (depth == depth[:, None]) & (np.abs(levels - levels[:, None]) < NEAR_FLOOR)
    np.fill_diagonal(is_alike, False)
    return {
        int(n): nodes[row].tolist() for n, row in zip(nodes, is_alike, strict=True) if row.any()
    }


def find_footing(
    figure: Figure,
    chosen: list[int] | None = None,
    twins: Twins | None = None,
    near_floor: float = NEAR_FLOOR,
) -> Footing:
    """The nodes that tread, and the way that a figure standing along +Z faces.

    With `twins`, only those can tread, and they may take far shorter steps than the longest.
    """
    nodes = np.array(chosen or list(twins or ()) or np.unique(figure.owners))
    lows = np.stack([figure.lowest([node]) for node in nodes], axis=1)
    centres = np.stack([figure.middle(figure.carried_by([n])) for n in nodes], axis=1)
    sway = (centres - centres.mean(axis=0))[..., :2]
    # A bare skeleton may have a root far under its feet: only what moves sets the floor.
    moves = length(sway).max(axis=0) > _SHORTEST_STEP * figure.height / 4
    floors = lows.min(axis=0)
    floor = floors[moves].min() if moves.any() and not figure.has_skin else floors.min()
    near = (floors < floor + near_floor * figure.height) | bool(chosen)
    flat = sway[:, near].reshape(-1, 2)
    axis = np.linalg.eigh(flat.T @ flat)[1][:, -1]
    along = sway @ axis
    steps = np.ptp(along, axis=0) * near
    if steps.max() < _SHORTEST_STEP * figure.height:
        raise NoWalkError("nothing near the ground steps back and forth")
    treads = (steps > (0.2 if twins else 0.35) * steps.max()) | bool(chosen)
    treading = [int(node) for node in nodes[treads][np.argsort(floors[treads])]]
    forward = np.append(axis, 0.0)
    evidence = _onward(along[:, treads], lows[:, treads], figure.height)
    evidence += float((_TOES * toes_ahead(figure, treading) + _USUAL_FRONT * FORWARD) @ forward)
    return Footing(treading, forward * np.copysign(1, evidence), abs(evidence))


def toes_ahead(figure: Figure, feet: list[int]) -> Vectors:
    """The way that these nodes' skin points from their joints: a unit for a long flat foot."""
    ahead = np.zeros(3)
    for foot in feet if figure.has_skin else ():
        if len(rows := figure.carried_by([foot])):
            flat = int(figure.levels(rows).mean(axis=1).argmin())
            spokes = (figure.cloud(rows)[flat] - figure.heads[flat, foot]) * [1, 1, 0]
            ahead += spokes.mean(axis=0) / max(float(length(spokes).mean()), 0.02 * figure.height)
    return ahead / len(feet)


def _onward(along: Floats, lows: Floats, height: float) -> float:
    """A foot goes forward high and fast, and back low and slowly."""
    velocity = np.roll(along, -1, axis=0) - np.roll(along, 1, axis=0)
    lift = np.sum(velocity * (lows - lows.mean(axis=0))) / (np.abs(velocity).sum() + TINY)
    haste = np.sum(velocity**3) / (np.sum(np.abs(velocity) ** 3) + TINY)
    return float(lift / (0.005 * height) + haste)
