"""A vehicle's parts and wheels.

*Vehicle space* is character space in scene units, with its origin between the wheels at the height
of their hubs. So every axle lies along X.
"""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from ..math import rotations
from ..math.arrays import Flags, Floats, Matrices, Quaternions, Vectors
from ..math.local_frame import FORWARD
from ..math.mounting import Channels, channels_of
from ..math.rigid import Rigid
from ..math.transforms import Transforms, invert, moved, origin

HOLDER = 0
NO_PARENT = -1
SOLID_AXLE = 2.2  # radii: a wider wheel bears on the ground at both ends
_TANDEM = 0.3  # of the wheelbase: an axle this near to the last does not steer either
_IN_LINE = 0.5  # of a wheel's radius


class Part(NamedTuple):
    """An object or a bone as it is at time zero, in the space that the vehicle is read in."""

    name: str
    is_bone: bool
    parent: int  # parents come before their children
    points: Vectors  # of the geometry that is its own, and not a child's
    rest: Matrices
    turn_space: Matrices  # from the space of its rotation channels
    move_space: Matrices  # from that of its location channels
    channels: Transforms
    rotation_mode: str

    def carried(self, move: Matrices) -> Channels:
        """The channels that move it this way, with one matrix for each frame."""
        space = self.turn_space[:3, :3]
        turn = rotations.from_matrix(invert(space) @ move[:, :3, :3] @ space)
        location = moved(invert(self.move_space), moved(move, origin(self.rest)))
        scale = np.broadcast_to(self.channels.scale, location.shape)
        own = Transforms(location, rotations.multiply(turn, self.channels.rotation), scale)
        return channels_of(own, self.rotation_mode)


@dataclass(frozen=True)
class Wheel:
    """A wheel, a ball, or two wheels on a solid axle that are one part."""

    hub: Vectors
    radius: float
    tread: Floats  # (rings, 2): where each lies along the axle, and its radius
    straighten: Quaternions  # for one that was modelled already steered
    spinning: tuple[int, ...]  # its parts; the first stands for it
    steering: tuple[int, ...]  # those that follow it without spinning, such as a fork

    @property
    def is_axle(self) -> bool:
        return bool(np.ptp(self.tread[:, 0]) > SOLID_AXLE * self.radius)


@dataclass(frozen=True)
class VehicleRig:
    parts: tuple[Part, ...]  # without their points
    wheels: tuple[Wheel, ...]  # from front to back, and from left to right
    placement: Rigid  # from vehicle space to the space of the parts
    bounds: Vectors  # its lowest corner and its highest
    is_ball: bool

    @cached_property
    def hubs(self) -> Vectors:
        return np.array([wheel.hub for wheel in self.wheels])

    @cached_property
    def radii(self) -> Floats:
        return np.array([wheel.radius for wheel in self.wheels])

    @property
    def radius(self) -> float:
        return float(self.radii.mean())

    @property
    def height(self) -> float:
        return float(np.ptp(self.bounds[:, 2]))

    @cached_property
    def wheelbase(self) -> float:
        """Zero for a vehicle with one axle, which turns on the spot."""
        span = float(np.ptp(self.hubs @ FORWARD))
        return span * (span > _IN_LINE * self.radius)

    @cached_property
    def track(self) -> float:
        """Zero for a vehicle whose wheels are in one line, which leans into its turns."""
        sides = [w.hub[0] + w.tread[end, 0] * w.is_axle for w in self.wheels for end in (0, -1)]
        span = float(np.ptp(sides))
        return span * (span > _IN_LINE * self.radius)

    @property
    def scale(self) -> float:
        return max(2 * self.radius, self.wheelbase)

    @cached_property
    def steers(self) -> Flags:
        ahead = self.hubs @ FORWARD
        return (ahead - ahead.min() > _TANDEM * self.wheelbase) & bool(self.wheelbase)

    @cached_property
    def trail(self) -> float:
        """How far behind its middle the wheels are that do not steer."""
        return -float((self.hubs @ FORWARD)[~self.steers].mean()) * bool(self.wheelbase)

    @property
    def wheel_names(self) -> list[str]:
        return [self.parts[wheel.spinning[0]].name for wheel in self.wheels]

    def posed(self, moves: Mapping[int, Rigid]) -> dict[int, Channels]:
        """The channels that give some parts these moves in vehicle space."""
        found = {}
        for index, move in moves.items():
            above = self.parts[index].parent
            while above != NO_PARENT and above not in moves:
                above = self.parts[above].parent
            own = moves[above].inverse() @ move if above in moves else move
            placed = self.placement @ own @ self.placement.inverse()
            found[index] = self.parts[index].carried(placed.matrices())
        return found
