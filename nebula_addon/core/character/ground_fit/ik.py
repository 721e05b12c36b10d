"""Bend a leg of any number of links to a target, keeping the pose that it has."""

import numpy as np

from ...math import rotations
from ...math.arrays import (
    TINY,
    Floats,
    Quaternions,
    Vectors,
    angle_about,
    cross,
    dot,
    length,
    tangent_part,
    unit,
)

_STRAIGHTEST, _MOST_BENT = 0.02, 2.95
_BISECTIONS = 22


def reach_for(
    joints: Vectors, hinges: Vectors, usual_bends: Floats, target: Vectors, span: Floats
) -> tuple[Quaternions, Vectors]:
    """The turn of each link, and the joints' new places. All are in one space, a row a frame.

    `joints` is (frames, links + 1, 3) from the hip to the ankle, and `hinges` has the axis about
    which each inner joint bends. Every joint opens or closes in step, on its own side, until
    the leg has this span, and then the leg is pointed at the target.
    """
    links: Vectors = joints[:, 1:] - joints[:, :-1]
    to_target = target - joints[:, 0]
    turns = _fold(links, hinges, usual_bends, span)
    folded = rotations.rotate(turns, links).sum(axis=1)
    turns = rotations.multiply(rotations.between(unit(folded), unit(to_target))[:, None], turns)
    placed, turned = joints.copy(order="F"), rotations.rotate(turns, links)
    for link in range(links.shape[1]):
        placed[:, link + 1] = placed[:, link] + turned[:, link]
    return turns, placed


def _fold(links: Vectors, hinges: Vectors, usual_bends: Floats, span: Floats) -> Quaternions:
    if links.shape[1] == 1:
        return _turns(hinges, np.zeros(hinges.shape[:2]))
    upper, lower = unit(links[:, :-1]), unit(links[:, 1:])
    normal = cross(upper, lower)
    # A bent joint shows its own axis; a straight one falls back on the hinge.
    axes = unit(normal * np.sign(dot(normal, hinges))[..., None] + 0.1 * hinges)
    bends = angle_about(upper, lower, axes)
    if links.shape[1] == 2:
        return _turns(axes, _knee_angle(links, axes[:, 0], bends[:, 0], span)[:, None] - bends)
    return _fold_by_search(links, axes, bends, usual_bends, span)


def _knee_angle(links: Vectors, axis: Vectors, bend: Floats, span: Floats) -> Floats:
    """The knee's angle by the law of cosines, for links that need not be square to the axis."""
    thigh, shin = links[:, 0], links[:, 1]
    along = dot(thigh, axis) + dot(shin, axis)
    upper, lower = length(tangent_part(thigh, axis)), length(tangent_part(shin, axis))
    cosine = (span**2 - along**2 - upper**2 - lower**2) / np.maximum(2 * upper * lower, TINY)
    return np.minimum(np.arccos(np.clip(cosine, -1, 1)), np.maximum(bend, _MOST_BENT))


def _fold_by_search(
    links: Vectors, axes: Vectors, bends: Floats, usual_bends: Floats, span: Floats
) -> Quaternions:
    start = np.maximum(bends, _STRAIGHTEST)
    room = np.maximum(_MOST_BENT - start, 0) * usual_bends / usual_bends.max()

    def turns_at(amount: Floats) -> Quaternions:
        """From straight at -1, through the pose at 0, to folded at 1."""
        change = start - bends + amount[:, None] * np.where(amount[:, None] < 0, start, room)
        return _turns(axes, change)

    amount, interval = np.zeros(len(links)), 0.5
    for _ in range(_BISECTIONS):
        too_long = length(rotations.rotate(turns_at(amount), links).sum(axis=1)) > span
        amount += np.where(too_long, interval, -interval)
        interval /= 2
    return turns_at(amount)


def _turns(axes: Vectors, change: Floats) -> Quaternions:
    """The turn of each link, when each joint bends so much more."""
    turns = np.empty((len(axes), axes.shape[1] + 1, 4), order="F")
    turns[:, 0], turns[:, 1:] = rotations.IDENTITY, rotations.from_axis_angle(axes, change)
    for link in range(2, turns.shape[1]):
        turns[:, link] = rotations.multiply(turns[:, link - 1], turns[:, link])
    return turns
