"""Rest a body on the ground by its seat, knees, hands or back, without changing its pose."""

from typing import NamedTuple

import numpy as np

from ...math import rotations
from ...math.arrays import Flags, Floats, Vectors, dot, length, smoothstep, unit
from ...math.local_frame import UP, up_of
from ...math.rigid import Rigid
from ...math.signals import blur, ceiling
from .batch import BatchGround, PoseBatch

# Shares of the body's height.
_TOUCHING, _CLEAR = 0.025, 0.1
_WORTH_A_RAY, _REACH = 0.14, 0.35
_HILLS = 0.35  # the slope of ground against the floor
_BEARING_BAND = 0.03
_GIVE = 0.007  # flesh and soil give a little, which lets more of a lying body rest
_LEG_SLACK = 0.12  # leg lengths
_ROUNDS, _FEET, _EACH_LEG = 10, 1.0, 0.05
_RIDGE = np.diag([0.001, 0.001, 1e-9])  # one or two points keep the floor's slope across them
_LEAN_SECONDS, _SETTLE_SECONDS = 0.5, 0.15


def clearances(
    ground: BatchGround, points: Vectors, up: Vectors, among: Flags, height: float
) -> Floats:
    """How far the chosen points are over the ground. The rest, and any over a hole, are at inf."""
    rows, found = np.nonzero(among)[0], np.full(among.shape, np.inf)
    if len(rows):
        cloud = points[among][:, None]
        found[among] = ground.at(rows).heights(cloud, up[rows], _REACH * height)[:, 0]
    return found


def support_share(lowest: Floats, height: float, batch: PoseBatch) -> Floats:
    """From 0 for a body on its feet alone to 1 for one that touches, eased in beforehand."""
    share = 1 - smoothstep(lowest / height, _TOUCHING, _CLEAR)
    return eased_share(share, batch)


def eased_share(share: Floats, batch: PoseBatch) -> Floats:
    return np.minimum(batch.along(ceiling, share, _LEAN_SECONDS * batch.fps), 1)


class Cloud(NamedTuple):
    """A body's points in character space, so that Z is each one's height on the flat."""

    points: Vectors  # (rows, points, 3)
    is_leg: Flags  # the points that go up and down with a foot
    height: float
    leg_length: float


def _reachable(cloud: Cloud) -> Floats:
    """How high the ground may come under each point, in body heights. A tail is far out."""
    return np.maximum(_WORTH_A_RAY, _HILLS * length(cloud.points[..., :2]) / cloud.height)


def rest_on_ground(
    cloud: Cloud, floor: Rigid, ground: BatchGround, needed: Flags, batch: PoseBatch
) -> Rigid:
    """The floor, tilted and raised so that the body lies on its lowest points, on `needed` rows."""
    points, height = cloud.points, cloud.height
    flat = np.maximum(points[..., 2], 0) / height
    flat -= flat.min(axis=1, keepdims=True)
    near = (flat < _reachable(cloud)) & needed[:, None]
    found = clearances(ground, floor.moved_cloud(points), up_of(floor.rotation), near, height)
    rows, plane = np.isfinite(found).any(axis=1), np.zeros((len(points), 3))
    gaps = (found - points[..., 2])[rows] / height
    plane[rows] = _resting_plane(cloud, points[rows] / height, flat[rows], gaps)
    steady = batch.along(blur, plane, _SETTLE_SECONDS * batch.fps)
    tilt = rotations.between(UP, unit(UP - steady * [1, 1, 0]))
    return floor @ Rigid(tilt, np.outer(steady[:, 2] * height, UP))


def _resting_plane(cloud: Cloud, points: Vectors, flat: Floats, gaps: Floats) -> Floats:
    """The two slopes and the rise that close the gaps of the lowest points, in body heights.

    It is a least-squares fit, with a penalty that grows on each point that is buried.
    """
    known, slack = np.isfinite(gaps), _LEG_SLACK * cloud.leg_length / cloud.height
    gaps, terms = np.where(known, gaps, 0.0), points * [1, 1, 0] + UP
    of_legs = _shares(known * cloud.is_leg * np.exp(-((flat / _TOUCHING) ** 2)))
    weights = _shares(known * ~cloud.is_leg * np.exp(-flat / _BEARING_BAND)) + _EACH_LEG * of_legs
    penalties = (weights + 1e-3 * known) * ~cloud.is_leg
    # Legs can make up for much, but not for feet that are all out of reach.
    feet_term, feet_gap = (of_legs[:, None] @ terms)[:, 0], (of_legs * gaps).sum(axis=1)
    steadying = _FEET * feet_term[..., None] * feet_term[:, None] + _RIDGE
    plane, allowed = np.zeros((len(gaps), 3)), np.zeros(len(gaps))
    for _ in range(_ROUNDS):
        # A point with room to spare on the flat may come down by that much.
        pull = np.einsum("sp,spi->si", weights * gaps + penalties * (gaps + flat), terms)
        pull += _FEET * feet_term * (feet_gap - allowed)[:, None]
        normal = (terms * (weights + penalties)[..., None]).swapaxes(1, 2) @ terms + steadying
        plane = -np.linalg.solve(normal, pull[..., None])[..., 0]
        penalties *= np.exp(-np.clip((flat + gaps + dot(terms, plane[:, None])) / _GIVE, -1, 1))
        allowed = np.clip(feet_gap + dot(feet_term, plane), -2 * slack, slack)
    return plane


def _shares(weights: Floats) -> Floats:
    return weights / np.maximum(weights.sum(axis=1, keepdims=True), 1)


def shortfalls(cloud: Cloud, placed: Vectors, floor: Rigid, ground: BatchGround) -> Floats:
    """How far each point must rise to be as clear of the ground as it was of the floor.

    `placed` is the cloud in the planet's frame. It is negative for a point with room to spare.
    """
    flat, height = cloud.points[..., 2], cloud.height
    levels = floor.inverse().moved_cloud(placed)[..., 2]
    near = np.minimum(levels, flat) < _reachable(cloud) * height
    found = clearances(ground, placed, up_of(floor.rotation), near, height)
    short = np.minimum(flat, _TOUCHING * height / 2) - found
    return short - np.clip(short, 0, _GIVE * height)


def settling(short: Floats, lowest: Floats, height: float, batch: PoseBatch) -> Floats:
    """The smooth rise that clears each row's shortfall, or the drop that a resting body needs."""
    rests = (1 - smoothstep(lowest / height, _TOUCHING / 2, 2 * _TOUCHING)) * np.isfinite(short)
    radius = _SETTLE_SECONDS * batch.fps
    drop = batch.along(blur, np.clip(short, -_CLEAR * height, 0) * rests, radius)
    return drop + batch.along(ceiling, np.maximum(short - drop, 0), 1.5 * radius)
