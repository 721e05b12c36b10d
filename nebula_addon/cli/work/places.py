"""Latitudes and longitudes on a walk's planet: where it sets off, and the route through places."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import pairwise
from typing import Any

import bpy
import numpy as np
from bpy.types import Object, Scene

from ...core.math import rotations
from ...core.math.arrays import Floats, Matrices, Vectors, length, perpendicular, unit
from ...core.math.local_frame import FORWARD, RIGHT, UP, frame_from
from ...core.math.transforms import affine, moved_cloud, origin, rigid
from ...core.world.floating_origin.origin import site_axes
from ...scene.properties import settings
from ...workflows.tools.routes import add_beside, fix_to_planet

Place = Sequence[float]  # a latitude and a longitude, in degrees
TOP = 90.0, -90.0  # the place whose east and north are the planet's own X and Y
SOUTH = 180.0

_TURNING_ROOM = 1.5  # in body heights
_LONGEST_STEP = np.radians(5)


@dataclass(frozen=True)
class Globe:
    """Finds places on a body. On a torus, latitude goes round the tube, and 90° is its top."""

    body: Vectors  # its vertices, about its centre
    shape: str
    to_world: Matrices = field(default_factory=lambda: np.eye(4))

    def stance(self, place: Place, heading: float) -> Matrices:
        """The local frame of one who stands there and faces this way, clockwise from north."""
        east, north, up = site_axes(*np.radians(place)).T
        forward = np.sin(np.radians(heading)) * east + np.cos(np.radians(heading)) * north
        return self.to_world @ rigid(frame_from(up, forward), self._point(place))

    def way(self, start: Place, end: Place, room: float) -> Vectors:
        """Points in the world from one place to just before the next, clear of both by `room`."""
        a, b = (site_axes(*np.radians(place))[:, 2] for place in (start, end))
        axis, angle = rotations.arc(a, b, perpendicular(a))
        change = (np.subtract(end, start) + 180) % 360 - 180
        if self.shape == "TORUS":
            angle = np.radians(length(change))
        ends = self._point(start), self._point(end)
        margin = room / max(float(length(ends[1] - ends[0])), room)
        count = max(int(angle / _LONGEST_STEP) + 2, 2) if margin < 1 / 3 else 0
        shares: Floats = np.append(0, np.linspace(margin, 1 - margin, count))
        if self.shape == "TORUS":
            points = np.array([self._point(start + share * change) for share in shares])
        else:
            ups = rotations.rotate(rotations.from_axis_angle(axis, shares * angle), a)
            points = ups * np.interp(shares, (0, 1), length(np.array(ends)))[:, None]
        return moved_cloud(self.to_world, points)

    def _point(self, place: Place) -> Vectors:
        """A point that is about as high as the ground there."""
        if self.shape == "PLANE":
            return np.zeros(3)
        up = site_axes(*np.radians(place))[:, 2]
        if self.shape == "TORUS":
            tube = np.ptp(self.body[:, 2]) / 2
            outward = site_axes(0, np.radians(place[1]))[:, 2]
            return outward * (np.ptp(self.body[:, :2], axis=0).max() / 2 - tube) + up * tube
        return up * length(self.body[np.argmax(unit(self.body) @ up)])


def levelled(stance: Matrices) -> Matrices:
    """A performance stays on a level floor, which Put on Planet then turns the shortest way."""
    tilt = rotations.to_matrix(rotations.between(UP, stance[:3, 2], RIGHT))
    return affine(tilt.T @ stance[:3, :3], origin(stance))


def route_through(
    globe: Globe, places: list[Place], heading: float | None, height: float, loops: bool
) -> Vectors:
    """Points for a curve through these places, which sets off along any heading."""
    room = _TURNING_ROOM * height
    legs = [globe.way(*pair, room) for pair in pairwise([*places, *places[:loops]])]
    if heading is not None:
        ahead = moved_cloud(globe.stance(places[0], heading), np.outer((0, 0.5, 1), room * FORWARD))
        legs[0] = np.vstack([ahead, legs[0][length(legs[0] - ahead[0]) > 2 * room]])
    last = [] if loops else [origin(globe.stance(places[-1], 0))[None]]
    return np.vstack([*legs, *last])


def set_route(scene: Scene, walker: Object, points: Vectors, loops: bool) -> None:
    walk, name = settings(walker).walk, f"{walker.name} Route"
    data: Any = bpy.data.curves.new(name, "CURVE")
    data.dimensions = "3D"
    spline = data.splines.new("BEZIER")
    spline.bezier_points.add(len(points) - 1)
    spline.use_cyclic_u = loops
    for point, place in zip(spline.bezier_points, points, strict=True):
        point.co, point.handle_left_type, point.handle_right_type = place, "AUTO", "AUTO"
    walk.curve, walk.route = add_beside(scene, walker, name, data), "CURVE"
    fix_to_planet(walk.curve, walk.planet)
