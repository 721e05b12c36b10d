"""Carry a body and its feet with the pieces of ground that they are on."""

import numpy as np

from ...math import rotations
from ...math.arrays import Floats, Indices, Vectors, length, smoothstep
from ...math.signals import Gaps, blur
from ...math.transforms import invert, moved
from ...world.pieces import NOTHING, PLANET, Assembly

_STEP_ACROSS_SECONDS = 0.25
_WITHIN_REACH, _OUT_OF_REACH = 0.4, 0.8  # leg lengths between two pieces
_UPRIGHT, _WITH_THE_DECK = np.radians(15), np.radians(60)


def carried(whole: Assembly, tripods: Vectors, steps: Floats, leg: float, fps: float) -> Vectors:
    """`displacement` for (steps, places, 3, 3) tripods: the body's, then the feet's."""
    places, count = tripods.mean(axis=2), len(whole.pieces)
    under = whole.nearest(places, steps)
    if whole.carriers is not None:
        under[:, 0] = whole.carriers.take(np.maximum(steps, 0).astype(np.intp), mode="clip")
    under[:, 0] = np.maximum(under[:, 0], PLANET)
    shares = 1.0 * (np.where(under == NOTHING, under[:, :1], under)[..., None] == np.arange(count))
    shares[:, 0] = blur(shares[:, 0], _STEP_ACROSS_SECONDS * fps)
    for foot in range(1, places.shape[1]):
        shares[:, foot] = _between_footprints(shares[:, foot], places[:, foot], leg)
    shares = _within_reach(whole, shares, places, under[:, 0], steps, leg)
    points = tripods.reshape(len(steps), -1, 3)
    shifts = whole.carried(points, steps, lambda piece: shares[..., piece].repeat(3, axis=1))
    return shifts.reshape(tripods.shape)


def _between_footprints(shares: Floats, base: Vectors, leg: float) -> Floats:
    """A foot goes from one piece to the next over its whole swing."""
    stays = length(np.diff(base, axis=0)) < 1e-6 * leg
    is_planted = np.append(stays, False) | np.append(False, stays)
    return np.clip(Gaps(is_planted).bridge(shares), 0, 1) if is_planted.any() else shares


def _within_reach(
    whole: Assembly, shares: Floats, places: Vectors, carriers: Indices, steps: Floats, leg: float
) -> Floats:
    """Give the body's own piece the share of any that is not there: gone, or yet to come."""
    moves = (each.pose_at(steps) @ invert(each.laid_at(steps)) for each in whole.pieces)
    really = np.stack([moved(move[:, None], places) for move in moves], axis=2)
    rows = np.arange(len(steps))
    apart = np.nan_to_num(length(really - really[rows, :, carriers][:, :, None]) / leg, nan=np.inf)
    shares = shares * (1 - smoothstep(apart, _WITHIN_REACH, _OUT_OF_REACH))
    shares[rows, :, carriers] += 1 - shares.sum(axis=2)
    return shares


def standing_up(carried_up: Vectors, gravity_up: Vectors) -> Vectors:
    """A rider stands upright on a deck that rocks, and goes with one that turns over."""
    axis, angle = rotations.arc(carried_up, gravity_up)
    angle = angle * (1 - smoothstep(angle, _UPRIGHT, _WITH_THE_DECK))
    return rotations.rotate(rotations.from_axis_angle(axis, angle), carried_up)
