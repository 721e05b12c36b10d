"""Find what hangs low beside the legs, such as a tail or a sword, and how it can be raised."""

from collections import defaultdict
from typing import NamedTuple

import numpy as np

from ...math.arrays import Flags, Floats, Vectors, cross
from .figure import Figure
from .skeleton import Skeleton, ancestry, common_ancestor, subtree
from .skinning import FootSkin

# Shares of the body's height.
HANGING, _LEAST_RISE = 0.08, 0.02
_HEAD = 0.85
MOST_TURN = np.radians(45)
_TURNS = np.linspace(0, 2 * np.pi, 16, endpoint=False)
_AXES = np.column_stack([np.cos(_TURNS), np.sin(_TURNS), 0 * _TURNS])


class Appendage(NamedTuple):
    pivot: int
    axis: Vectors  # in character space; a turn about it raises all the low skin
    low_nodes: tuple[int, ...]
    skin: FootSkin | None = None  # of those; none where only Blender can pose it


def find_appendages(
    skeleton: Skeleton, figure: Figure, low: list[int], fixed: Flags
) -> list[Appendage]:
    """One for each branch that has `low` nodes. Those that are `fixed` must not be turned."""
    if not low:
        return []
    parents, tops = skeleton.parents, figure.levels().mean(axis=0) > _HEAD * figure.height

    def can_turn(node: int) -> bool:
        carried = subtree(parents, [node])
        return not (fixed[carried].any() or tops[carried[figure.owners]].any())

    branches = defaultdict(list)
    for node in low:
        if top := next(filter(can_turn, ancestry(parents, node)), None):
            branches[top].append(node)
    found = (_best_pivot(skeleton, figure, top, nodes) for top, nodes in branches.items())
    return [each for each in found if each]


def _best_pivot(skeleton: Skeleton, figure: Figure, top: int, low: list[int]) -> Appendage | None:
    """The joint and the axis that can raise the low skin most, where they can raise it least."""
    line, rows = (
        ancestry(skeleton.parents, common_ancestor(skeleton.parents, low)),
        figure.carried_by(low),
    )
    pivots = line[line.index(top) :]
    samples, points = np.nonzero(figure.levels(rows) < HANGING * figure.height)
    spokes = figure.cloud(rows)[samples, points, None] - figure.heads[samples][:, pivots]
    least = rise(spokes[:, :, None], _AXES, MOST_TURN).min(axis=0)
    pivot, axis = np.unravel_index(least.argmax(), least.shape)
    is_enough = least[pivot, axis] > _LEAST_RISE * figure.height
    return Appendage(pivots[pivot], _AXES[axis], tuple(low)) if is_enough else None


def rise(spokes: Vectors, axis: Vectors, angle: Floats | float) -> Floats:
    """How far a turn about a level axis raises the ends of these spokes."""
    return cross(axis, spokes)[..., 2] * np.sin(angle) + spokes[..., 2] * (np.cos(angle) - 1)
