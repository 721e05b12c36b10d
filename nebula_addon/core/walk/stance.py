"""One foot round one loop: when it bears weight, and its motion with the slip taken out.

A foot's motion is split in two. Its *base* is a point on the floor that would be still on the
ground during a contact; the foot itself rolls from heel to toe on that base without sliding.
"""

from typing import NamedTuple

import numpy as np

from .. import rotations
from ..arrays import Flags, Floats, Indices, Quaternions, Vectors, length
from ..frame import UP
from ..signals import bridge, neighbours, running_sum, runs
from ..transforms import decompose, moved
from .figure import Figure
from .limbs import Limb

SOLE_POINTS = 16
# Shares of the body's height. A contact is as tight as the clip allows.
_TOLERANCES = (0.02, 0.03, 0.045, 0.06)
_BEARING_BAND = 0.002
_SHORTEST_CONTACT = 0.3  # of the loop, before a looser tolerance is tried


class FootTrack(NamedTuple):
    """One entry a sample, in character space."""

    base: Vectors
    location: Vectors  # of the ankle or tip, from the base
    rotation: Quaternions
    sole: Vectors  # (samples, SOLE_POINTS, 3), in the foot's own frame
    contact: Floats  # the share of a loop to the nearest lift or landing; negative in the air
    clearance: Floats


def sole_of(figure: Figure, limb: Limb) -> Vectors:
    """The few points that can be the lowest, on level or sloping ground."""
    cloud = figure.points[:, limb.points]
    if not figure.has_skin:
        # Joints have no sole, so each is taken to touch at its usual planted height.
        cloud = cloud - np.percentile(cloud[..., 2], 10, axis=0)[:, None] * UP
    tilts = np.array([[0, 0, 1], [0.3, 0, 1], [-0.3, 0, 1], [0, 0.3, 1], [0, -0.3, 1]])
    extremes = np.unique(np.argmin(cloud @ tilts.T, axis=1))
    flat = cloud[np.argmin(cloud[..., 2].mean(axis=1))]
    underside = np.flatnonzero(flat[:, 2] < flat[:, 2].min() + 0.01 * figure.height)
    chosen = _spread(flat, [int(np.argmin(flat[:, 2]))], extremes, SOLE_POINTS - 3)
    return cloud[:, _spread(flat, chosen, np.union1d(underside, extremes), SOLE_POINTS)]


def _spread(points: Vectors, chosen: list[int], pool: Indices, count: int) -> list[int]:
    while len(chosen) < count:
        distance = length(points[pool, None] - points[chosen]).min(axis=1)
        chosen = [*chosen, int(pool[np.argmax(distance)])]
    return chosen


def bearing(heights: Floats, band: float) -> Floats:
    """Weights that favour the lowest points."""
    weights = np.exp((heights.min(axis=-1, keepdims=True) - heights) / band)
    return weights / weights.sum(axis=-1, keepdims=True)


def slip(sole: Vectors, body_height: float) -> Vectors:
    """How far the points that bear weight move along the floor, from each sample to the next."""
    following = np.roll(sole, -1, axis=0)
    weights = bearing(np.maximum(sole, following)[..., 2], _BEARING_BAND * body_height)
    return np.einsum("sp,spi->si", weights, following - sole) * [1, 1, 0]


def find_contact(sole: Vectors, body_height: float) -> Flags:
    """A foot bears weight while it is low and goes backward at near the ground's speed."""
    low, backward = sole[..., 2].min(axis=1), slip(sole, body_height)[:, 1]
    backward = (backward + np.roll(backward, 1)) / 2
    if backward.max() <= 0:
        return np.zeros(len(sole), bool)
    height = (low - np.percentile(low[backward > 0], 10)) / body_height
    pushing = backward > 0.5 * np.median(backward[(backward > 0) & (height < _TOLERANCES[0])])
    for tolerance in _TOLERANCES:
        contact = _whole_pushes(pushing, height < tolerance)
        if contact.mean() >= _SHORTEST_CONTACT:
            break
    return contact


def _whole_pushes(pushing: Flags, low: Flags) -> Flags:
    """Each push from its first low sample to its last, without stutters and false starts."""
    count = len(low)
    pushing, low = np.tile(pushing, 3), np.tile(low, 3)
    longest = max(run.stop - run.start for run in runs(pushing))
    for pause in runs(~pushing):
        pushing[pause] = pause.stop - pause.start < 0.25 * longest
    contact = np.zeros(3 * count, bool)
    for push in runs(pushing):
        if len(touching := push.start + np.flatnonzero(low[push])):
            contact[touching[0] : touching[-1] + 1] = True
    longest = max((run.stop - run.start for run in runs(contact)), default=0)
    for run in runs(contact):
        contact[run] = run.stop - run.start > 0.4 * longest
    return contact[count : 2 * count]


def count_contacts(contact: Flags) -> int:
    return int(np.sum(contact & ~np.roll(contact, 1)))


def flattest(sole: Vectors, among: Flags) -> int:
    """The sample at which the foot stands flat; of equals, the middle of a contact."""
    heights = sole[..., 2] - sole[..., 2].min(axis=1, keepdims=True)
    size = length(np.ptp(sole[0], axis=0))
    cost = heights.mean(axis=1) - (0.05 * size + 1e-9) * _signed_distance(among)
    return int(np.argmin(np.where(among, cost, np.inf)))


def clean_track(figure: Figure, limb: Limb, sole: Vectors, contact: Flags) -> FootTrack:
    count = len(sole)
    ankle = moved(figure.poses[:, limb.end], limb.tip)
    rotation = rotations.continuous(decompose(figure.poses[:, limb.end]).rotation)
    own_sole = rotations.rotate(rotations.inverse(rotation)[:, None], sole - ankle[:, None])
    step = rotations.multiply(np.roll(rotation, -1, axis=0), rotations.inverse(rotation))
    twist = _accumulated(rotations.to_vector(step)[:, 2], sole, contact)
    # A tip may pivot on its spot; a sole may not.
    untwist = rotations.from_axis_angle(UP, -twist * (limb.foot is not None))
    rotation = rotations.multiply(untwist, rotation)
    upright = rotations.rotate(rotation[:, None], own_sole) + ankle[:, None] * UP
    drift = _accumulated(slip(upright, figure.height), sole, contact)
    low = sole[..., 2].min(axis=1)
    floor = bridge(np.tile(low, 3), np.tile(contact, 3))[count : 2 * count]
    clearance = np.maximum(low - floor, 0)
    location = (ankle[:, 2] - low + clearance)[:, None] * UP - drift
    base = ankle * [1, 1, 0] + drift
    return FootTrack(base, location, rotation, own_sole, _signed_distance(contact), clearance)


def _accumulated(steps: Floats, sole: Vectors, contact: Flags) -> Floats:
    """Steps summed through each contact from its flat moment, and eased across each swing."""
    count = len(contact)
    total, known = running_sum(np.concatenate([steps] * 5))[:-1], np.tile(contact, 5)
    for run in runs(known):
        among = np.isin(np.arange(count), np.arange(run.start, run.stop) % count)
        total[run] -= total[run.start + (flattest(sole, among) - run.start) % count].copy()
    return bridge(total, known)[2 * count : 3 * count]


def _signed_distance(contact: Flags) -> Floats:
    count = len(contact)
    if contact.all():
        return np.full(count, 0.5)
    index, tiled = np.arange(3 * count), np.tile(contact, 3)
    to_air, to_ground = (
        np.minimum(np.abs(index - before), np.abs(after - index))
        for before, after in (neighbours(~tiled), neighbours(tiled))
    )
    return (np.where(tiled, to_air - 0.5, 0.5 - to_ground) / count)[count : 2 * count]
