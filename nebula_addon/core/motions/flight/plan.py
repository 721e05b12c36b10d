"""A flight's settings, and the circular orbit in which a ship waits between its legs."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from ...errors import NebulaError, setting_error
from ...math import rotations
from ...math.arrays import Floats, Vectors, cross, length, unit
from ...math.local_frame import frame_from
from ...world.bodies import Body, RigidPose
from ...world.shapes import Box, Solid

_USUAL_ORBIT = 1.5  # radii


@dataclass(frozen=True)
class FlightLeg:
    index: int  # in the user's list
    kind: str
    start: int  # frames from time zero
    end: int
    body: str | None = None  # None is the one that the ship is at
    altitude: float = 0.0
    site_world: Vectors | None = None  # at time zero


@dataclass(frozen=True)
class Flight:
    """A ship's legs and hull, with bodies that begin at time zero and outlast the legs."""

    name: str
    legs: tuple[FlightLeg, ...]
    bodies: Mapping[str, Body]
    hull: Vectors  # in character space
    fps: float
    settles: bool = True

    def error(self, leg: FlightLeg, setting: str, cause: str, cure: str = "") -> NebulaError:
        return setting_error(self.name, f"flight.legs[{leg.index}].{setting}", cause, cure)

    def mu(self, leg: FlightLeg, body: Body) -> float:
        """A body's gravitational parameter, with time in frames."""
        if not body.source or not (mu := body.source.mu(leg.start)):
            cause = f'"{body.name}" has no gravity to hold an orbit'
            raise self.error(leg, "body", cause, "make it a source that pulls")
        if not isinstance(body.source.shape, Box | Solid | None):
            cause = f'"{body.name}" cannot be orbited'
            raise self.error(leg, "body", cause, "make its shape Sphere, Box or Mesh")
        return mu / self.fps**2

    def safe_distance(self, body: Body) -> float:
        return body.extent + float(length(self.hull).max())

    def orbit_radius(self, leg: FlightLeg, body: Body) -> float:
        radius = body.source.radius if body.source else body.extent
        if leg.altitude:
            return radius + leg.altitude
        return max(_USUAL_ORBIT * radius, 1.2 * self.safe_distance(body))


class ParkingOrbit(NamedTuple):
    body: Body
    mu: float
    when: int
    offset_world: Vectors  # from the body, at that frame
    normal_world: Vectors

    @property
    def rate(self) -> float:
        """The orbit's angular speed, in radians a frame."""
        return float(np.sqrt(self.mu / length(self.offset_world) ** 3))

    def poses(self) -> RigidPose:
        """The ship's pose in the world at every frame, with its belly to the body."""
        angle: Floats = self.rate * (np.arange(len(self.body.world), dtype=float) - self.when)
        turn = rotations.from_axis_angle(self.normal_world, angle)
        first = frame_from(unit(self.offset_world), cross(self.normal_world, self.offset_world))
        offset = rotations.rotate(turn, self.offset_world)
        return RigidPose(self.body.center + offset, rotations.multiply(turn, first))


def velocity_of(positions: Vectors) -> Vectors:
    """The velocity along a path, in distance a frame."""
    return np.gradient(positions, axis=0, edge_order=2)
