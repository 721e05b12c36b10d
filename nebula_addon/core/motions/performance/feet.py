"""Place a performer's foot, so that it moves over the ground just as it did over the floor."""

from typing import NamedTuple

import numpy as np

from ...character.ground_fit.batch import BatchGround
from ...character.ground_fit.support import clearances
from ...character.pose import bearing
from ...math import rotations
from ...math.arrays import Flags, Floats, Vectors, length, smoothstep, unit
from ...math.local_frame import UP, up_of
from ...math.rigid import Rigid
from ...math.signals import Gaps, blur, ceiling, runs

# Shares of the body's height.
_ON_FLOOR, _ALOFT, _FOLLOWS_BODY = 0.025, 0.12, 0.3
_STILL, _CREEPING = 0.45, 0.03  # in a second
_LONGEST_SLIDE = 0.25
_SMALLEST_SOLE = 0.012
_STEEPEST_SOLE = np.tan(np.radians(30))  # against the smoothed ground
_ANCHOR_SECONDS, _TILT_SECONDS, _LIFT_SECONDS = 0.3, 0.05, 0.15


class FootMap(NamedTuple):
    """From the flat to the planet's frame, for one foot on each frame."""

    move: Rigid
    is_held: Flags  # the ground or a prop says where it is; elsewhere it follows the body
    is_down: Flags


def contacts_of(sole: Vectors, height: float, fps: float) -> Flags:
    """A foot is down while some point of it is on the floor and nearly still."""
    speed = length(np.diff(sole, axis=0)) * fps / height
    is_low = np.maximum(sole[1:], sole[:-1])[..., 2] < _ON_FLOOR * height
    slowest = np.where(is_low, speed, np.inf).min(axis=1)
    stays = slowest < _STILL
    for run in runs(stays):
        # No one footprint can serve a foot that glides far.
        if length(np.ptp(sole[run].mean(axis=1), axis=0)) > _LONGEST_SLIDE * height:
            stays[run] = slowest[run] < _CREEPING
    return np.append(stays, False) | np.append(False, stays)


def on_ground(
    sole: Vectors, floor: Rigid, ground: BatchGround, height: float, fps: float
) -> FootMap:
    """Map a foot that is near the floor. `floor` is from the flat to the smoothed ground."""
    is_down, lowest = contacts_of(sole, height, fps), sole[..., 2].min(axis=1)
    is_held = lowest < _ON_FLOOR * height
    pivot = np.einsum("sp,spi->si", bearing(sole[..., 2], _ON_FLOOR * height), sole) * [1, 1, 0]
    rows = np.arange(len(sole))
    for run in runs(is_down):
        rows[run] = min((run.start + run.stop) // 2, run.start + int(_ANCHOR_SECONDS * fps))
    move = eased_between(floor.cut_to(lambda values: values[rows]), is_down, floor, pivot)
    up, under = up_of(move.rotation), sole * [1, 1, 0]
    among = np.broadcast_to((lowest < _ALOFT * height)[:, None], sole.shape[:2])
    depth = clearances(ground, move.moved_cloud(under), up, among, height)
    rise, slope = _plane(under - pivot[:, None], depth, height)
    slope = blur(slope, _TILT_SECONDS * fps)
    tilt = rotations.between(UP, unit(np.column_stack([-slope, np.ones(len(slope))])))
    move = move @ Rigid.about(tilt, pivot, pivot + np.outer(rise, UP))
    room = _room(sole, move, ground, is_held, height)
    lift = np.where(np.isfinite(room), lowest - room, 0.0)
    return FootMap(move.shifted(up_of(move.rotation) * lift[:, None]), is_held, is_down)


def through_air(
    sole: Vectors, held: FootMap, body: Rigid, ground: BatchGround, height: float, fps: float
) -> Rigid:
    """Carry a foot with the body from one hold to the next, over any bump between."""
    lowest = sole[..., 2].min(axis=1)
    share = np.maximum(1 - smoothstep(lowest / height, _ALOFT, _FOLLOWS_BODY), held.is_held)
    if held.is_held.any():
        # From a hold that is high up, as on a step, the foot eases away instead.
        share = np.maximum(share, Gaps(held.is_held).bridge(1.0 * (lowest > _ALOFT * height)))
    move = eased_between(held.move, held.is_held, body, sole.mean(axis=1), share)
    room = _room(sole, move, ground, ~held.is_held & (lowest < _FOLLOWS_BODY * height), height)
    short = np.maximum(np.minimum(lowest, _ON_FLOOR * height) - room, 0)
    lift = ceiling(short, _LIFT_SECONDS * fps)
    if lift.any():
        nearness = np.minimum(2 * blur(1.0 * held.is_held, _LIFT_SECONDS * fps), 1)
        lift = np.maximum(short, lift * (1 - nearness))
    return move.shifted(up_of(body.rotation) * lift[:, None])


def eased_between(
    move: Rigid, known: Flags, usual: Rigid, pivot: Vectors, share: Floats | None = None
) -> Rigid:
    """`move` where it is known. Between, `usual` with their difference at `pivot` eased across."""
    if not known.any():
        return usual
    rotation, _ = change = usual.inverse() @ move
    both = np.concatenate([change.moved(pivot) - pivot, rotations.to_vector(rotation)], axis=1)
    both = Gaps(known).bridge(both) * (1.0 if share is None else share[:, None])
    return usual @ Rigid.about(rotations.from_vector(both[:, 3:]), pivot, pivot + both[:, :3])


def _plane(outline: Vectors, depth: Floats, height: float) -> tuple[Floats, Floats]:
    """The ground's rise under the outline's origin, and its slope."""
    known = np.isfinite(depth)
    terms = (outline + UP) * known[..., None]
    # The ridge leaves a tip, which has no slope of its own, on the smoothed ground's.
    ridge = np.diag([1, 1, 1e-9]) * depth.shape[1] * (_SMALLEST_SOLE * height) ** 2
    across = terms.swapaxes(1, 2)
    plane = np.linalg.solve(across @ terms + ridge, -across @ np.where(known, depth, 0)[..., None])
    slope = plane[:, :2, 0]
    return plane[:, 2, 0], slope * (_STEEPEST_SOLE / np.maximum(length(slope), _STEEPEST_SOLE))[
        :, None
    ]


def _room(sole: Vectors, move: Rigid, ground: BatchGround, rows: Flags, height: float) -> Floats:
    among = rows[:, None] & (sole[..., 2] < sole[..., 2].min(axis=1, keepdims=True) + 0.06 * height)
    found = clearances(ground, move.moved_cloud(sole), up_of(move.rotation), among, height)
    return found.min(axis=1)
