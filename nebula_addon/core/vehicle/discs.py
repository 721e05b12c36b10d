"""Tell whether some geometry is round, and about which axle."""

from typing import NamedTuple

import numpy as np

from ..math.arrays import (
    Floats,
    Matrices,
    Vectors,
    cross,
    fibonacci_sphere,
    length,
    perpendicular,
    tangent_part,
    unit,
)
from .rig import SOLID_AXLE

# Roundness is the least reach from the hub over the most: 0.87 for a hexagon, 0.71 for a square.
ROUND = 0.85
_AS_ROUND = 0.03
_ANGLES = np.arange(60) * 2 * np.pi / 60
_CIRCLE = np.column_stack([np.cos(_ANGLES), np.sin(_ANGLES)])
_SPHERE = fibonacci_sphere(64)
_SHOULDERS = np.radians([-40, -20, 20, 40])


class Disc(NamedTuple):
    """The cylinder round some geometry."""

    hub: Vectors
    axle: Vectors
    radius: float
    width: float
    roundness: float

    def holds(self, points: Vectors, slack: float) -> bool:
        """Whether these points are all inside it, give or take a share of its radius."""
        offsets, spare = points - self.hub, slack * self.radius
        is_beside = np.abs(offsets @ self.axle).max() > self.width / 2 + 4 * spare
        return not is_beside and self.off_axle(points).max() <= self.radius + spare

    def off_axle(self, points: Vectors) -> Floats:
        return length(tangent_part(points - self.hub, self.axle))

    def tread(self, points: Vectors, axle: Vectors) -> Floats:
        """The rings that can touch the ground, in order along `axle`, as in `Wheel.tread`."""
        profile = np.column_stack([(points - self.hub) @ axle, self.off_axle(points)])
        facing = np.column_stack([np.sin(_SHOULDERS), np.cos(_SHOULDERS)])
        rings = profile[np.argmax(facing @ profile.T, axis=1)]
        middle = rings[1:3, 0].mean()
        crown = profile[profile[:, 1] > 0.95 * self.radius, 0] - middle
        # Between the two wheels of a solid axle there is no tread.
        inner = [crown[crown <= 0].max(initial=-np.inf), crown[crown >= 0].min(initial=np.inf)]
        inner = inner if SOLID_AXLE * self.radius < self.width and np.isfinite(inner).all() else [0]
        rings = np.insert(rings, 2, [(middle + each, self.radius) for each in inner], axis=0)
        # A wheel of few sides rides between its corners and its flats.
        rings[:, 1] *= (1 + self.roundness) / 2
        return rings[length(np.diff(rings, axis=0, prepend=np.inf)) > 0.02 * self.radius]


def best_disc(points: Vectors, own_axes: Matrices) -> Disc:
    """The roundest cylinder about the geometry's principal axes, or those of its own space."""
    offsets = points - points.mean(axis=0)
    axes = *unit(own_axes[:3, :3].T), *np.linalg.eigh(offsets.T @ offsets)[1].T
    discs = [disc_about(points, axle) for axle in axes if axle.any()]
    best = max(disc.roundness for disc in discs)
    # An axle that is a little askew makes it no less round, but wider.
    near = [disc for disc in discs if disc.roundness >= best - _AS_ROUND]
    thinnest = min(disc.width for disc in near)
    return next(disc for disc in near if disc.width <= thinnest + 1e-3 * disc.radius)


def disc_about(points: Vectors, axle: Vectors) -> Disc:
    side = perpendicular(axle)
    plane = np.array([side, cross(axle, side)])
    flat, along = points @ plane.T, points @ axle
    reach = np.array([(flat @ way).max() for way in _CIRCLE])
    center = 2 * reach @ _CIRCLE / len(_CIRCLE)
    reach -= _CIRCLE @ center
    hub = center @ plane + axle * (along.min() + along.max()) / 2
    roundness = reach.min() / reach.max() if reach.max() > 0 else 0.0
    return Disc(hub, axle, float(reach.max()), float(np.ptp(along)), float(roundness))


def is_ball(points: Vectors, disc: Disc) -> bool:
    reach = np.array([((points - disc.hub) @ way).max() for way in _SPHERE])
    return bool(reach.min() > 0.78 * reach.max())
