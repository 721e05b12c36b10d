"""Where walkers want to go: anywhere, or to a target."""

from typing import Protocol

import numpy as np

from ..math.arrays import Flags, Floats, Vectors, angle_about, dot, length, smoothstep, unit
from .neighbours import Pairs
from .sites import Region
from .wayfinding import FlowField

# A wanderer's turn in one step, and the share of it that is left in the next.
_JITTER, _JITTER_KEPT, _SWERVE_KEPT = np.radians(6), 0.75, 0.3
_PACKING = 0.55  # the share of the ground that a gathering covers
# Steps without coming nearer after which a walker stays put. A step spent standing counts more.
_PATIENCE, _STANDING = 24, 12


class Behaviour(Protocol):
    def turn(self, position: Vectors, heading: Vectors, up: Vectors) -> Floats:
        """How far to the left each walker would like to turn."""

    def reach(self, position: Vectors, pairs: Pairs) -> Floats:
        """How much further each wants to go. Zero once it has arrived."""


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
    """The first to come stop in a ring round the target, and later ones fill in behind."""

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
        self._waited = np.where(gains, 0, self._waited + np.where(stands, _STANDING, 1))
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
