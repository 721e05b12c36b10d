"""One foot round one loop: when it bears weight, and its motion with the slip taken out."""

from functools import cache
from statistics import fmean

import numpy as np

from ...math import rotations
from ...math.arrays import Flags, Floats, Vectors, length
from ...math.local_frame import UP
from ...math.signals import Gaps, running_sum, runs
from ...math.transforms import decompose, moved
from ..pose import FootTrack, bearing
from ..rig.figure import Figure
from ..rig.limbs import Limb

# Shares of the body's height. A contact is as tight as the clip allows.
_TOLERANCES = (0.02, 0.03, 0.045, 0.06)
_BEARING_BAND = 0.002
_SLOW_CLIMB = 0.5  # in one loop
_PUSHING, _WAITING = 0.4, 0.15  # of the ground's speed
_CATCH_UP = 0.3  # of a swing
_SHORTEST_HALT = 0.06  # of the loop
_SHORTEST_CONTACT = 0.3  # of the loop, before a looser tolerance is tried


def slip(sole: Vectors, body_height: float) -> Vectors:
    """How far the points that bear weight move along the floor, from each sample to the next."""
    following = np.roll(sole, -1, axis=0)
    weights = bearing(np.maximum(sole, following)[..., 2], _BEARING_BAND * body_height)
    return np.einsum("sp,spi->si", weights, following - sole) * [1, 1, 0]


def find_halts(lows: Floats, slips: Vectors, body_height: float) -> Flags:
    """Where every foot stands still for a while, as between the steps of a limp."""
    speeds = length(slips)
    is_down = lows < lows.min(axis=1, keepdims=True) + _TOLERANCES[0] * body_height
    halts = np.tile((is_down & (speeds < _WAITING * speeds.mean())).all(axis=0), 3)
    for halt in runs(halts):
        halts[halt] = halt.stop - halt.start > _SHORTEST_HALT * lows.shape[1]
    return np.split(halts, 3)[1]


def find_contact(low: Floats, slips: Vectors, body_height: float, halts: Flags) -> Flags:
    """A foot bears weight in a halt, and while it is low and goes back at the ground's speed."""
    backward = (slips[:, 1] + np.roll(slips[:, 1], 1)) / 2 * ~halts
    if backward.max() <= 0:
        return np.zeros(len(low), bool)
    height = (low - np.percentile(low[backward > 0], 10)) / body_height
    is_low = (backward > 0) & (height < _TOLERANCES[0])
    pushing = backward > _PUSHING * np.median(backward[is_low])
    # A foot that only creeps off the floor while it keeps pushing is still meant to be on it.
    climb = np.abs(np.roll(height, -2) - np.roll(height, 2)) * len(height) / 4
    lingers = (climb < _SLOW_CLIMB) & (height < _TOLERANCES[-1])
    for tolerance in _TOLERANCES:
        contact = _whole_pushes(pushing, height < tolerance, lingers)
        if contact.mean() >= _SHORTEST_CONTACT:
            break
    # A foot that neither lifts nor swings forward between two pushes has only stuttered.
    contact, backward, height = (
        np.tile(contact | halts, 3),
        np.tile(backward, 3),
        np.tile(height, 3),
    )
    for gap in runs(~contact):
        contact[gap] = backward[gap].sum() > 0 and height[gap].max() < _TOLERANCES[-1]
    return contact[len(low) : 2 * len(low)]


def ground_speed(backward: list[Floats], planted: list[Flags]) -> float:
    """How far the body goes in a sample, from how far each foot slips back while it is down."""
    own = [slip[down] for slip, down in zip(backward, planted, strict=True)]
    count, fastest = np.sum(planted, axis=0), np.max(backward, axis=0)
    floor = np.sum(np.multiply(backward, planted), axis=0) / np.maximum(count, 1)
    # The slow ends of a push are in no contact.
    floor = np.where(count, floor, fastest)[(count > 0) | (fastest > 0)]
    if np.mean(floor < _WAITING * floor.mean()) > 3 * _SHORTEST_HALT:
        # It goes by fits and starts, so it has no usual speed, only a mean.
        return float(floor.mean())
    return fmean(map(np.median, own))


def _whole_pushes(pushing: Flags, low: Flags, lingers: Flags) -> Flags:
    """Each push from its first low sample to its last, without stutters and false starts."""
    count = len(low)
    pushing, low = np.tile(pushing, 3), np.tile(low, 3)
    longest = max(run.stop - run.start for run in runs(pushing))
    for push in runs(pushing):
        pushing[push] = push.stop - push.start > 0.1 * longest
    for pause in runs(~pushing):
        pushing[pause] = pause.stop - pause.start < 0.25 * longest
    contact = np.zeros(3 * count, bool)
    for push in runs(pushing):
        if len(touching := push.start + np.flatnonzero(low[push])):
            contact[touching[0] : touching[-1] + 1] = True
    for run in runs(contact | (pushing & np.tile(lingers, 3))):
        contact[run] = contact[run].any()
    longest = max((run.stop - run.start for run in runs(contact)), default=0)
    for run in runs(contact):
        contact[run] = run.stop - run.start > 0.4 * longest
    return contact[count : 2 * count]


def within_reach(contact: Flags, sole: Vectors, mismatch: Floats, reach: float) -> Flags:
    """Shorten, from its higher end, a contact that the leg could not hold still.

    `mismatch` is how much further than the ground the foot goes from each sample to the next.
    """
    count, low = len(contact), np.tile(sole[..., 2].min(axis=1), 3)
    contact, drift = np.tile(contact, 3), running_sum(np.tile(mismatch, 3))
    for run in runs(contact):
        start, stop = run.start, run.stop
        while np.ptp(drift[start:stop]) > reach:
            start, stop = (start + 1, stop) if low[start] > low[stop - 1] else (start, stop - 1)
        contact[run.start : start] = contact[stop : run.stop] = False
    return contact[count : 2 * count]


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
    clearance = _clearance(np.tile(low, 3), np.tile(contact, 3))[count : 2 * count]
    location = (ankle[:, 2] - low + clearance)[:, None] * UP - drift
    base = ankle * [1, 1, 0] + drift
    return FootTrack(base, location, rotation, own_sole, _signed_distance(contact), clearance)


def _clearance(low: Floats, contact: Flags) -> Floats:
    """The room under a foot: none in a contact, and the clip's own height again soon after it."""
    height = low - np.median(low[contact])
    swings = Gaps(contact)
    before, after, share = swings.before, swings.after, swings.progress
    leaving, arriving = (np.maximum(1 - s / _CATCH_UP, 0) ** 2 for s in (share, 1 - share))
    return np.maximum(height - height[before] * leaving - height[after] * arriving, 0)


def _accumulated(steps: Floats, sole: Vectors, contact: Flags) -> Floats:
    """Steps summed through each contact from its flat moment, and eased across each swing."""
    count = len(contact)
    total, known = running_sum(np.concatenate([steps] * 5))[:-1], np.tile(contact, 5)

    @cache
    def flat_moment(start: int, samples: int) -> int:
        return (flattest(sole, (np.arange(count) - start) % count < samples) - start) % count

    for run in runs(known):
        total[run] -= total[run.start + flat_moment(run.start % count, run.stop - run.start)].copy()
    return Gaps(known).bridge(total)[2 * count : 3 * count]


def _signed_distance(contact: Flags) -> Floats:
    """The share of the loop to the nearest lift or landing; negative in the air."""
    count = len(contact)
    if contact.all():
        return np.full(count, 0.5)
    index, tiled = np.arange(3 * count), np.tile(contact, 3)
    to_air, to_ground = (
        np.minimum(np.abs(index - gaps.before), np.abs(gaps.after - index))
        for gaps in (Gaps(~tiled), Gaps(tiled))
    )
    return (np.where(tiled, to_air - 0.5, 0.5 - to_ground) / count)[count : 2 * count]
