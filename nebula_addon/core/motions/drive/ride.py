"""The way of a vehicle's body: on its springs along the route, and in the air over crests.

All of it is in the planet's frame, with one row a step and time in steps.
"""

from collections.abc import Callable
from dataclasses import dataclass
from math import atan, copysign, exp, pi, sqrt, tan
from typing import NamedTuple

import numpy as np

from ...math import rotations
from ...math.arrays import Flags, Floats, Vectors, angle_about, dot, length, tangent_part, unit
from ...math.signals import hold
from ...vehicle.rig import VehicleRig
from ...world.ground import Ground
from ...world.pieces import during
from .contact import floor_under

# Shares of a wheel's radius.
_SAG = 0.35  # of its springs under Earth's gravity
_BUMP_STOP, _DROOP, _BALL_DROOP = 0.35, 0.5, 0.1
DAMPING = 0.3
_CUSP = np.radians(120)  # a route that turns by more in one step is driven in reverse
_AIR_STEPS = 24  # that are flown before looking for the ground
_REJOIN_SECONDS = 0.8, 8.0

# Gravity at some places, on these rows.
Gravity = Callable[[Vectors, slice], Vectors]


def spring_rate(rig: VehicleRig, fps: float) -> float:
    """The natural frequency of its suspension, in radians a step."""
    return sqrt(9.81 / (_SAG * rig.radius)) / fps


class Hop(NamedTuple):
    takeoff: int  # the last row on which its springs push
    landing: int  # or the number of rows, if it is still in the air at the end
    miss: float  # how far from its route it lands


@dataclass
class Ride:
    """It starts as the route itself. `run` rewrites it from each take-off on."""

    rig: VehicleRig
    ground: Ground  # as it is laid on all the steps
    gravity: Gravity
    fps: float
    steps: Floats  # from time zero
    route: Vectors
    route_heading: Vectors

    def __post_init__(self) -> None:
        count = len(self.route)
        self.place, self.heading = self.route.copy(), self.route_heading.copy()
        self.floor, self.normal, self.body = np.zeros((3, count, 3))
        self.drift = np.zeros(count)  # the angle from its heading to the way that its middle goes
        self.bend = np.zeros(count)  # of that way, from the step before each row to the one after
        self.heave = np.zeros(count)  # of its body over its floor
        self.hops: list[Hop] = []
        self._load = np.zeros(count)  # what its springs would bear if they were rigid
        self._off_route_until = 0
        self._lay(slice(0, count), 0.0)

    def run(self, row: int) -> None:
        """Set off on this row, with its springs at rest."""
        while (takeoff := self._spring(row)) is not None:
            row = self._fly(takeoff)
        sprung = self.floor + self.ground.up_at(self.floor) * self.heave[:, None]
        self.body[~self.airborne] = sprung[~self.airborne]

    @property
    def airborne(self) -> Flags:
        found = np.zeros(len(self.body), bool)
        for hop in self.hops:
            found[hop.takeoff : hop.landing] = True
        return found

    def _lay(self, rows: slice, headroom: Floats | float) -> Floats:
        """Find its heading and its floor at these rows' places, and give its height over that."""
        self._steer(rows)
        places, above = self.place[rows], 0.6 * self.rig.scale + headroom
        ground = during(self.ground, self.steps[rows])
        floor = floor_under(ground, self.rig, places, self.heading[rows], above)
        self.floor[rows], self.normal[rows] = floor.position, floor.normal
        near = slice(max(rows.start - 1, 1), min(rows.stop + 1, len(self.route) - 1))
        points = self.floor[near.start - 1 : near.stop + 1]
        pull = np.diff(points, 2, axis=0) - self.gravity(points[1:-1], near)
        self._load[near] = dot(pull, self.ground.up_at(points[1:-1]))
        return np.where(floor.is_found, self.ground.rise(floor.position, places), np.inf)

    def _steer(self, rows: slice) -> None:
        """Have the back wheels trail after the middle, as they do if they never slide sideways."""
        if not (trail := self.rig.trail):
            return
        first = max(rows.start - 1, 0)
        places = self.place[first : rows.stop]
        up = self.ground.up_at(places)
        steps = tangent_part(np.diff(places, axis=0, prepend=places[:1]), up)
        turn = rotations.from_axis_angle(up[0], self.drift[first])
        gone, ways = length(steps), unit(steps)
        ways[0], is_moving = rotations.rotate(turn, self.heading[first]), gone > 1e-7 * trail
        ways = hold(ways, is_moving | (np.arange(len(ways)) == 0), ways[0])
        turns, drift = angle_about(ways[:-1], ways[1:], up[1:]).tolist(), float(self.drift[first])
        gear = pi * (abs(drift) > pi - 0.5 * _CUSP)
        for row, (bend, step) in enumerate(zip(turns, gone[1:].tolist(), strict=True), first + 1):
            gear = pi - gear if abs(bend) > _CUSP else gear
            self.bend[row - 1] = bend * (abs(bend) <= _CUSP)
            off = 2 * atan(tan((drift + bend - gear) / 2) * exp(-step / trail))
            self.drift[row] = drift = off - copysign(gear, off)
        turn = rotations.from_axis_angle(up, -self.drift[first : rows.stop])
        self.heading[first : rows.stop] = unit(tangent_part(rotations.rotate(turn, ways), up))

    def _spring(self, first: int) -> int | None:
        """Ride on from a row whose heave is known, and give the row on which it takes off."""
        rig, rate = self.rig, spring_rate(self.rig, self.fps)
        stiffness, damping = (1e6, 0.0) if rig.is_ball else (rate**2, 2 * DAMPING * rate)
        lowest, highest = (0, _BALL_DROOP) if rig.is_ball else (-_BUMP_STOP, _DROOP)
        lowest, highest = lowest * rig.radius, highest * rig.radius
        rows = slice(first, len(self.route) - 1)
        weights = -dot(self.gravity(self.floor[rows], rows), self.ground.up_at(self.floor[rows]))
        before, now = self.heave[max(first - 1, 0)], self.heave[first]
        pushed = first
        for row, (load, weight) in enumerate(
            zip(self._load[rows].tolist(), weights.tolist(), strict=True), first
        ):
            free = 2 * now - before - load
            # Backward Euler is stable at any stiffness. A spring can push, but never pull.
            sprung = (free + weight + damping * now) / (1 + damping + stiffness)
            # Where nothing pulls it down, it keeps to the ground anyway.
            after = max(sprung, free, lowest) if weight > 0 else 0.0
            pushed = row if after > free or weight <= 0 else pushed
            self.heave[row + 1], before, now = after, now, after
            if after > highest and after == free and pushed + 1 < len(self.route) - 1:
                return pushed + 1
        return None

    def _fly(self, takeoff: int) -> int:
        """Follow a ballistic arc by Verlet's method, and give the row on which it lands."""
        count, rows = len(self.route), slice(takeoff - 1, takeoff + 1)
        sprung = self.floor[rows] + self.ground.up_at(self.floor[rows]) * self.heave[rows, None]
        self.body[rows], first, has_risen = sprung, takeoff + 1, False
        while first < count:
            rows = slice(first, min(first + _AIR_STEPS, count))
            for row in range(rows.start - 1, rows.stop - 1):
                pull = self.gravity(self.body[row : row + 1], slice(row, row + 1))[0]
                self.body[row + 1] = 2 * self.body[row] - self.body[row - 1] + pull
            self.place[rows] = self.body[rows]
            speed = length(self.body[rows.stop - 1] - self.body[rows.stop - 2])
            self.heave[rows] = heights = self._lay(rows, float(speed))
            risen = np.logical_or.accumulate(heights > 0) | has_risen
            is_down = (heights <= 0) & (risen | (heights < -_BUMP_STOP * self.rig.radius))
            if is_down.any():
                return self._land(takeoff, first + int(np.argmax(is_down)), rows.stop)
            first, has_risen = rows.stop, bool(risen[-1])
        self.hops.append(Hop(takeoff, count, 0.0))
        return count - 1

    def _land(self, takeoff: int, row: int, flown_to: int) -> int:
        """Make up the distance from its route, so that it keeps to its timetable."""
        count, near = len(self.route), slice(row - 1, row + 1)
        before, miss = self.ground.level_with(self.body[near], self.route[row]) - (
            self.ground.level_with(self.route[near], self.route[row])
        )
        speed = max(float(length(self.body[row] - self.body[row - 1])), 1e-9)
        steps = np.clip(8 * length(miss) / speed, *np.multiply(_REJOIN_SECONDS, self.fps))
        # Past the rejoining its back wheels still have to trail into line.
        settled = row + int(steps + min(8 * self.rig.trail / speed, 4 * self.fps)) + 2
        self._off_route_until = min(max(settled, flown_to, self._off_route_until), count)
        rows = slice(row + 1, self._off_route_until)
        share = np.minimum((np.arange(rows.start, rows.stop) - row) / steps, 1)[:, None]
        offset = (miss * (1 + 2 * share) + (miss - before) * steps * share) * (1 - share) ** 2
        self.place[row + 1 :] = self.route[row + 1 :]
        self.place[rows] = self.ground.level_with(self.route[rows] + offset, self.route[rows])
        if rows.start < count:
            self._lay(rows, length(offset))
        lowest = 0.0 if self.rig.is_ball else -_BUMP_STOP * self.rig.radius
        self.heave[row - 1] = min(self.heave[row - 1], speed)
        self.heave[row] = max(self.heave[row], lowest)
        self.hops.append(Hop(takeoff, row, float(length(miss))))
        return row
