"""A world as ships and jumpers meet it, and how far a hull is from it."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from ..math import rotations
from ..math.arrays import Flags, Floats, Matrices, Quaternions, Vectors, length
from ..math.local_frame import right_of, up_of
from ..math.transforms import decompose, invert, moved, origin
from .gravity import Source
from .ground import Ground


class RigidPose(NamedTuple):
    """One place and local frame, or one of each a frame."""

    position: Vectors
    frame: Quaternions


@dataclass(frozen=True)
class Body:
    name: str
    world: Matrices  # without its scale, one a frame
    source: Source | None
    ground: Ground | None  # None where it has no faces
    extent: float  # from its origin to its furthest point
    orbits: str | None = None

    @property
    def center(self) -> Vectors:
        return origin(self.world)

    @cached_property
    def turn(self) -> Quaternions:
        return decompose(self.world).rotation

    def during(self, frames: slice) -> "Body":
        source = self.source.during(frames) if self.source else None
        return replace(self, world=self.world[frames], source=source)

    def to_world(self, pose_planet: RigidPose, frames: int | slice = slice(None)) -> RigidPose:
        frame = rotations.multiply(self.turn[frames], pose_planet.frame)
        return RigidPose(moved(self.world[frames], pose_planet.position), frame)

    def to_planet(self, pose_world: RigidPose, frames: int | slice = slice(None)) -> RigidPose:
        frame = rotations.multiply(rotations.inverse(self.turn[frames]), pose_world.frame)
        return RigidPose(moved(invert(self.world[frames]), pose_world.position), frame)

    def buries(self, points_planet: Vectors) -> Flags:
        """Tell which points are under the body's ground."""
        inside = length(points_planet) < self.extent
        if ground := self.ground:
            near = points_planet[inside]
            inside[inside] = np.isfinite(ground.cast(near, ground.up_at(near), self._deepest))
        return inside

    @property
    def _deepest(self) -> float:
        # Any further, and a ray from inside a ring would meet the ring's other side.
        if self.ground is None or self.ground.inverted:
            return 0.0
        return self.extent if self.ground.is_ball else 1.2 * self.ground.shape.thickness


def upright(ground: Ground, pose_planet: RigidPose) -> RigidPose:
    position, frame = pose_planet
    tilt = rotations.between(up_of(frame), ground.up_at(position), right_of(frame))
    return RigidPose(position, rotations.multiply(tilt, frame))


def hull_heights(ground: Ground, pose_planet: RigidPose, hull: Vectors) -> Floats:
    """How far each point of a hull, in character space, can drop; infinity out of reach."""
    position, frame = pose_planet
    reach = 2 * float(length(hull).max()) + 0.01 * float(length(position)) + 1e-6
    points = position + rotations.rotate(frame, hull)
    return ground.height_over(points, ground.up_at(position), reach)


def clearance(ground: Ground, pose_planet: RigidPose, hull: Vectors) -> float:
    return float(hull_heights(ground, pose_planet, hull).min())


def stood_upright(ground: Ground, spot_planet: RigidPose, hull: Vectors) -> RigidPose:
    """Stand a hull upright over a spot of the ground, just touching it."""
    pose = upright(ground, spot_planet)
    drop = clearance(ground, pose, hull)
    return pose._replace(position=pose.position - up_of(pose.frame) * np.nan_to_num(drop, posinf=0))
