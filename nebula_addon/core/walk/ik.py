"""Bend a leg of any number of links to a target, keeping the pose that it has."""

import numpy as np

from .. import rotations
from ..arrays import Floats, Quaternions, Vectors, angle_about, cross, dot, length, unit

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
    links = np.diff(joints, axis=1)
    to_target = target - joints[:, 0]
    turns = np.broadcast_to(rotations.IDENTITY, (*links.shape[:2], 4))
    if links.shape[1] > 1:
        turns = _fold(links, hinges, usual_bends, span)
    folded = rotations.rotate(turns, links).sum(axis=1)
    turns = rotations.multiply(rotations.between(unit(folded), unit(to_target))[:, None], turns)
    ends = joints[:, :1] + np.cumsum(rotations.rotate(turns, links), axis=1)
    return turns, np.concatenate([joints[:, :1], ends], axis=1)


def _fold(links: Vectors, hinges: Vectors, usual_bends: Floats, span: Floats) -> Quaternions:
    upper, lower = unit(links[:, :-1]), unit(links[:, 1:])
    normal = cross(upper, lower)
    # A bent joint shows its own axis; a straight one falls back on the hinge.
    axes = unit(normal * np.sign(dot(normal, hinges))[..., None] + 0.1 * hinges)
    bends = angle_about(upper, lower, axes)
    start = np.maximum(bends, _STRAIGHTEST)
    room = np.maximum(_MOST_BENT - start, 0) * usual_bends / usual_bends.max()

    def turns_at(amount: Floats) -> Quaternions:
        """From straight at -1, through the pose at 0, to folded at 1."""
        change = start - bends + amount[:, None] * np.where(amount[:, None] < 0, start, room)
        turns = [np.broadcast_to(rotations.IDENTITY, (len(links), 4))]
        for bend in np.moveaxis(rotations.from_axis_angle(axes, change), 1, 0):
            turns.append(rotations.multiply(turns[-1], bend))
        return np.stack(turns, axis=1)

    amount, interval = np.zeros(len(links)), 0.5
    for _ in range(_BISECTIONS):
        too_long = length(rotations.rotate(turns_at(amount), links).sum(axis=1)) > span
        amount += np.where(too_long, interval, -interval)
        interval /= 2
    return turns_at(amount)
