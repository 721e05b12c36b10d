"""Walk a whole crowd, a step at a time. Each walker takes the best of a fan of moves.

A move is never made if it would bring two walkers too near, or lead onto bad ground. Standing
still is always safe, so that holds however dense the crowd is.
"""

from dataclasses import dataclass
from typing import Protocol

import numpy as np

from ..math.arrays import (
    TINY,
    Flags,
    Floats,
    Indices,
    Vectors,
    angle_about,
    cross,
    dot,
    length,
    mix,
    smoothstep,
    tangent_part,
    unit,
)
from ..math.signals import sample
from .neighbours import Pairs, pairs_within
from .walkable import RUNG, Colliders, Region, WalkableArea, distances_along
from .wayfinding import FlowField

# A wanderer's turn in one step, and the share of it that is left in the next.
_JITTER, _JITTER_KEPT, _SWERVE_KEPT = np.radians(6), 0.75, 0.3
_PACKING = 0.55  # the share of the ground that a gathering covers
# Steps without coming nearer after which a walker stays put. A step spent standing counts more.
_PATIENCE, _STANDING_WAIT = 24, 12

LONGEST_STEP = 1.6  # body radii
# The moves. The first turn is replaced by the one that the walker wants.
_TURNS = np.radians([0, 0, -10, 10, -22, 22, -38, 38, -58, 58, -90, 90])
_PACES = np.array([1.0, 0.75, 0.5])
_MOST_WANTED, _PIVOT = np.radians(30), np.radians(40)
_RUNGS_PAST_A_STEP = 5
_FORESIGHT, _MOST_NEIGHBOURS = 5.0, 8  # steps; walkers
_MOMENTS = np.array([0.5, 1, 1.5, 2, 3, 4])  # steps from now
_COMFORT = 1.3  # of the room that two walkers need
# What a move costs.
_SLOWING, _SWERVING, _DEAD_END, _STANDING = 1.2, 0.5, 2.5, 6.0
_MEETING, _BUMPING, _CROSSING = 9.0, 12.0, 20.0
_KEEPING_RIGHT = 0.1  # so that two who meet head on pass each other


class Behaviour(Protocol):
    def turn(self, position: Vectors, heading: Vectors, up: Vectors) -> Floats:
        """How far to the left each walker would like to turn."""

    def reach(self, position: Vectors, pairs: Pairs) -> Floats:
        """How much further each walker wants to go; zero once it has arrived."""


class Wander:
    def __init__(self, region: Region, count: int, random: np.random.Generator) -> None:
        self._region, self._random = region, random
        self._jitter = random.normal(0, _JITTER, count)
        self._heading: Vectors | None = None

    def turn(self, position: Vectors, heading: Vectors, up: Vectors) -> Floats:
        fresh = self._random.normal(0, _JITTER * np.sqrt(1 - _JITTER_KEPT**2), len(position))
        if self._heading is not None:
            # One who has had to swerve bends on a little, and so does not hug a wall for ever.
            swerve = angle_about(self._heading, heading, up) - self._jitter
            self._jitter += np.clip(_SWERVE_KEPT * swerve, -_JITTER, _JITTER)
        self._jitter, self._heading = _JITTER_KEPT * self._jitter + fresh, heading
        home = self._region.center - position
        leaving = smoothstep(-dot(heading, unit(home)), -0.4, 0.0)
        strayed = leaving * smoothstep(length(home) / self._region.radius, 0.75, 1.0)
        return self._jitter + strayed * angle_about(heading, home, up)

    def reach(self, position: Vectors, pairs: Pairs) -> Floats:
        return np.full(len(position), np.inf)


def gathering_radius(keep_back: float, room: Floats) -> float:
    """The radius of a gathering of these walkers."""
    return float(np.sqrt(keep_back**2 + np.sum(room**2) / _PACKING))


class Arrive:
    """Gather at a target: the first to come stop in a ring, and later ones fill in behind."""

    def __init__(self, flow: FlowField, keep_back: float, room: Floats) -> None:
        self._flow, self._keep_back, self._room = flow, keep_back, room
        self._before: Vectors = flow.target
        self._going: Vectors = np.zeros(3)
        self._arrived: Flags = np.zeros(len(room), bool)
        self._nearest, self._waited = np.full(len(room), np.inf), np.zeros(len(room))

    def turn(self, position: Vectors, heading: Vectors, up: Vectors) -> Floats:
        return angle_about(heading, self._flow.waypoint_from(position) - position, up)

    def reach(self, position: Vectors, pairs: Pairs) -> Floats:
        room, onward = self._room, self._flow.target - position
        distance = length(onward)
        gains = distance < self._nearest - 0.5 * room
        self._nearest = np.where(gains, distance, self._nearest)
        stands = length(position - self._before) == 0
        self._waited = np.where(gains, 0, self._waited + np.where(stands, _STANDING_WAIT, 1))
        self._going = np.where(stands[:, None], self._going, unit(position - self._before))
        self._before = position

        own, other, apart = pairs.where(self._arrived[pairs.other])
        touches = apart < 1.6 * (room[own] + room[other])
        ahead = dot(position[other] - position[own], unit(onward[own])) > 0.6 * apart
        walkers = np.arange(len(room))
        # Those who would only lengthen a queue go round to where the gathering is thinner.
        rim = gathering_radius(self._keep_back, room[self._arrived]) + room
        self._arrived |= np.isin(walkers, own[touches & ahead]) & (distance < rim)
        is_there = np.isin(walkers, own[touches]) | (distance < rim + 3 * room)
        # It would rather not end up with its back to the target.
        patience = np.where(dot(self._going, unit(onward)) > 0.3, _PATIENCE, 4 * _PATIENCE)
        self._arrived |= is_there & (self._waited > patience)
        left = distance - self._keep_back - room
        self._arrived |= left < 0.8 * room
        return np.where(self._arrived, 0, left)


@dataclass(frozen=True)
class Walkers:
    colliders: Colliders
    room: Floats  # a radius that no other's may overlap
    step: Floats  # how far each goes in one step of time


@dataclass(frozen=True)
class DynamicObstacles:
    """Other walkers, who go their own way whatever the crowd does."""

    places: Vectors  # (steps + 1, obstacles, 3)
    room: Floats


def steer(
    walkable: WalkableArea,
    walkers: Walkers,
    start: Vectors,
    heading: Vectors,
    behaviour: Behaviour,
    others: DynamicObstacles,
) -> Vectors:
    """Walk the crowd, and return its places, shaped (steps + 1, walkers, 3)."""
    room, places = walkers.room, [start]
    sight = 2 * float(_COMFORT * room.max() + 0.6 * _FORESIGHT * walkers.step.max())
    moves: Vectors = heading * walkers.step[:, None]
    pivot: Floats = np.zeros(len(start))
    for step in range(len(others.places) - 1):
        position, up = places[-1], walkable.ground.up_at(places[-1])
        heading = unit(tangent_part(heading, up))
        pairs = pairs_within(position, position, sight)
        pairs = pairs.where(pairs.own != pairs.other)
        wanted = behaviour.turn(position, heading, up)
        turns = np.tile(_TURNS, (len(start), 1))
        turns[:, 0] = np.clip(wanted, -_MOST_WANTED, _MOST_WANTED)
        directions = _turned(heading[:, None], up[:, None], turns)
        # Slower than the slowest pace a walk is a shuffle, so it stands instead.
        reach = behaviour.reach(position, pairs)[:, None]
        lengths = np.minimum(walkers.step[:, None] * _PACES, reach)
        lengths *= reach >= _PACES[-1] * walkers.step[:, None]

        options = directions[:, :, None] * lengths[:, None, :, None]
        costs = _effort(turns, wanted) - _STANDING
        costs += _walker_costs(pairs.nearest(_MOST_NEIGHBOURS), position, moves, room, options)
        costs += _obstacle_costs(others, step, position, room, options, sight)
        moves = _best_moves(walkable, walkers, position, directions, lengths, costs)
        moves = _giving_way(pairs, position, moves, room)
        # One who is stuck turns on the spot, and keeps on the same way round until it is free.
        stuck = length(moves) == 0
        pivot = stuck * np.where(pivot != 0, pivot, np.copysign(_PIVOT, wanted))
        heading = np.where(stuck[:, None], _turned(heading, up, pivot), moves)
        places.append(position + moves)
    return np.array(places)


def _turned(heading: Vectors, up: Vectors, turn: Floats) -> Vectors:
    return heading * np.cos(turn)[..., None] + cross(up, heading) * np.sin(turn)[..., None]


def _effort(turns: Floats, wanted: Floats) -> Floats:
    """Cost each move's turning and slowing. All costs are shaped (walkers, turns, paces)."""
    astray = (turns - np.clip(wanted, -2 * _MOST_WANTED, 2 * _MOST_WANTED)[:, None]) ** 2
    astray += _KEEPING_RIGHT * turns
    # What it wants is the best, though a turn that is on offer may come nearer.
    astray[:, 0] = astray.min(axis=1) - 0.01
    return (
        astray[..., None] + _SLOWING * (1 - _PACES) + _SWERVING * (turns[..., None] * _PACES) ** 2
    )


def _closest(apart: Vectors, closing: Vectors, first: float, last: float) -> tuple[Floats, Floats]:
    """Find how near two walkers come between two times, and when."""
    when = np.clip(dot(apart, closing) / np.maximum(dot(closing, closing), TINY), first, last)
    return length(apart - closing * when[..., None]), when


def _walker_costs(
    pairs: Pairs, position: Vectors, moves: Vectors, room: Floats, options: Vectors
) -> Floats:
    """Cost each of (walkers, turns, paces, 3) moves, if all other walkers keep on as they are."""
    own, other, distance = pairs
    apart = (position[other] - position[own])[:, None, None]
    closing = options[own] - moves[other][:, None, None]
    needed = (room[own] + room[other])[:, None, None]
    gap, when = _closest(apart, closing, 0.5, _FORESIGHT)
    cost = _MEETING * np.maximum(1 - gap / (_COMFORT * needed), 0) / np.maximum(when, 1)
    bumps = _closest(apart, closing, 0, 1)[0] < np.minimum(needed, distance[:, None, None] - 1e-9)
    cost += _BUMPING * (bumps & (dot(options[own], apart) > 0))
    return _totals(own, cost, len(position))


def _obstacle_costs(
    others: DynamicObstacles,
    step: int,
    position: Vectors,
    room: Floats,
    options: Vectors,
    sight: float,
) -> Floats:
    """Cost each move against obstacles, whose paths are known, less the cost of standing."""
    future = sample(others.places, step + _MOMENTS)
    reach = sight + float(others.room.max(initial=0))
    own, other, _ = pairs_within(position, future[len(future) // 2], reach)
    needed = (room[own] + others.room[other])[:, None, None]
    cost = np.zeros((len(own), *options.shape[1:3]))
    for moment, places in zip(_MOMENTS, future, strict=True):
        apart = (places[other] - position[own])[:, None, None]
        moving, standing = (
            np.maximum(1 - length(gap) / (_COMFORT * needed), 0)
            for gap in (apart - options[own] * moment, apart)
        )
        cost += _CROSSING * (moving - standing) / max(moment, 1)
    return _totals(own, cost, len(position))


def _totals(own: Indices, costs: Floats, count: int) -> Floats:
    totals = np.zeros((count, *costs.shape[1:]))
    walkers, first = np.unique(own, return_index=True)
    if len(walkers):
        totals[walkers] = np.add.reduceat(costs, first)
    return totals


def _best_moves(
    walkable: WalkableArea,
    walkers: Walkers,
    position: Vectors,
    directions: Vectors,
    lengths: Floats,
    costs: Floats,
) -> Vectors:
    """Pick the cheapest moves that beat standing. Rays are slow, so only a likely one is probed."""
    rung = RUNG * walkers.colliders.radius
    rungs = int(np.ceil((walkers.step / rung).max())) + _RUNGS_PAST_A_STEP
    points = np.zeros((*directions.shape[:2], rungs + 1, 3))
    probed, going = np.zeros(directions.shape[:2], bool), np.flatnonzero(lengths[:, 0] > 0)
    while True:
        going = going[costs[going].min(axis=(1, 2)) < 0]
        turn, pace = np.divmod(costs.reshape(len(costs), -1)[going].argmin(axis=1), len(_PACES))
        if (known := probed[going, turn]).all():
            break
        new = going[~known], turn[~known]
        who = new[0]
        ahead = walkable.look_ahead(
            position[who], directions[new], walkers.colliders.of(who), rungs
        )
        points[new], probed[new] = ahead.points, True
        too_far = lengths[who] > ahead.free[:, None]
        shortfall = np.maximum(1 - ahead.free / (rungs * rung[who]), 0)[:, None]
        costs[new] += np.where(too_far, np.inf, _DEAD_END * shortfall * (0.5 + _PACES / 2))
    moves = np.zeros_like(position)
    moves[going] = _along(points[going, turn], lengths[going, pace]) - position[going]
    return moves


def _along(points: Vectors, distance: Floats) -> Vectors:
    along, rows = distances_along(points), np.arange(len(points))
    before = np.minimum((along <= distance[:, None]).sum(axis=1), along.shape[1] - 1) - 1
    start, end = along[rows, before], along[rows, before + 1]
    share = np.minimum((distance - start) / np.maximum(end - start, TINY), 1)
    return mix(points[rows, before], points[rows, before + 1], share)


def _giving_way(pairs: Pairs, position: Vectors, moves: Vectors, room: Floats) -> Vectors:
    """Slow the walker that is more to blame for each bump, or else stop it."""
    moves, span = moves.copy(), room + length(moves)
    own, other, _ = pairs.where(pairs.distance < span[pairs.own] + span[pairs.other])
    apart, slowed = position[other] - position[own], np.zeros(len(room), bool)
    while True:
        bumps = _closest(apart, moves[own] - moves[other], 0, 1)[0] < room[own] + room[other]
        coming, met = dot(moves[own], apart), -dot(moves[other], apart)
        if not len(blamed := own[bumps & (coming > 0) & (coming >= met)]):
            return moves
        moves[blamed] *= np.where(slowed[blamed], 0, _PACES[-1])[:, None]
        slowed[blamed] = True
