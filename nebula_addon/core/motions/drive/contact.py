"""Where wheels meet the ground, and the pose that a vehicle would have at rest on them."""

from typing import NamedTuple

import numpy as np

from ...math.arrays import Flags, Floats, Vectors, dot, length, unit
from ...math.local_frame import UP, frame_from, up_of
from ...math.rigid import Rigid
from ...vehicle.rig import VehicleRig, Wheel
from ...world.ground import Ground

# Round a tyre's underside, from straight down.
_FINE, _COARSE = np.radians(np.linspace(-70, 70, 21)), np.radians([-40, -20, 0, 20, 40])
_STEEPEST = np.tan(np.radians(60))
_FITS = 3
_GIVE = 0.02  # of its radius
_DEEPEST = 3.0  # of its scale
AXLE = np.array([1.0, 0.0, 0.0])


def ring_gaps(ground: Ground, wheel: Wheel, poses: Rigid, reach: float) -> Floats:
    """How far each ring of an unspun wheel is over the ground, shaped (steps, rings)."""
    along, radius = wheel.tread.T[..., None]
    parts = along + 0 * _FINE, radius * np.sin(_FINE), -radius * np.cos(_FINE)
    points = poses.moved_cloud(np.stack(parts, axis=-1).reshape(1, -1, 3))
    heights = ground.height_over(points, up_of(poses.rotation)[:, None], reach)
    return heights.reshape(len(heights), len(along), -1).min(axis=2)


def tyre_gap(ground: Ground, wheel: Wheel, poses: Rigid, reach: float) -> Floats:
    """How far a wheel can drop. A tyre gives a little, where only a part of its width bears."""
    gaps = ring_gaps(ground, wheel, poses, reach)
    least, crown = gaps.min(axis=1), gaps[:, wheel.tread[:, 1] > 0.98 * wheel.tread[:, 1].max()]
    return np.minimum(crown.mean(axis=1), least + _GIVE * wheel.radius)


def _supports(rig: VehicleRig) -> tuple[Vectors, Floats]:
    """The hub and the radius of all that bears its weight. A solid axle counts at both ends."""
    found = [
        (wheel.hub + np.array([wheel.tread[end, 0] * wheel.is_axle, 0, 0]), wheel.radius)
        for wheel in rig.wheels
        for end in ((0, -1) if wheel.is_axle else (0,))
    ]
    return np.array([hub for hub, _ in found]), np.array([radius for _, radius in found])


def _plane_through(rig: VehicleRig, hubs: Vectors, heights: Floats) -> Floats:
    """The best plane through (steps, hubs) heights: its height at the origin, and two slopes."""
    spans = hubs[:, :2] * [bool(rig.track), bool(rig.wheelbase)]
    return heights @ np.linalg.pinv(np.column_stack([np.ones(len(hubs)), spans])).T


def facing(up: Vectors, normal: Vectors, heading: Vectors) -> Floats:
    """The frame with this normal as its up that, seen from straight above, faces the heading."""
    climb = -dot(heading, normal) / np.maximum(dot(up, normal), 0.1)
    return frame_from(normal, heading + up * climb[:, None])


class Floor(NamedTuple):
    """Where a vehicle would rest under each place of its way, in the planet's frame."""

    position: Vectors
    normal: Vectors
    is_found: Flags  # elsewhere there is no ground, and it stands on the place itself


def floor_under(
    ground: Ground, rig: VehicleRig, places: Vectors, heading: Vectors, headroom: Floats | float
) -> Floor:
    """Fit the vehicle to the first ground under each place, looked for from a little above it."""
    up, lift = ground.up_at(places), np.broadcast_to(headroom, len(places))[:, None]
    drop = ground.cast(places + up * lift, -up, np.inf)[:, None] - lift
    # Any further, and it would be the planet's other side.
    is_found = np.isfinite(drop[:, 0]) & (ground.inverted | (drop[:, 0] < _depth(ground, places)))
    if not is_found.all():  # it may have flown into a hill
        rise = ground.cast(places + up * lift, up, _DEEPEST * rig.scale)[:, None] + lift
        drop = np.where(is_found[:, None], drop, -rise)
        is_found = np.isfinite(drop[:, 0])
    position = places - up * (np.where(is_found[:, None], drop, 0) - rig.radius)
    (hubs, radii), normal = _supports(rig), up
    rim = np.column_stack([0 * _COARSE, np.sin(_COARSE), -np.cos(_COARSE)])
    tyres = (hubs[:, None] + radii[:, None, None] * rim).reshape(1, -1, 3)
    for _ in range(_FITS):
        body = Rigid(facing(up, normal, heading), position)
        gaps = ground.height_over(body.moved_cloud(tyres), normal[:, None], reach_of(rig))
        gaps = gaps.reshape(len(places), len(hubs), -1).min(axis=2)
        plane = _plane_through(rig, hubs, -np.nan_to_num(gaps, posinf=0))
        position = position + up * (plane[:, 0] / dot(up, normal))[:, None]
        normal = _not_too_steep(body.turned(_tipped(plane[:, 1:])), up)
    return Floor(position, normal, is_found)


def _tipped(slopes: Floats) -> Vectors:
    """The normal of a plane with these slopes along X and Y."""
    return unit(UP - np.pad(slopes, [(0, 0), (0, 1)]))


def reach_of(rig: VehicleRig) -> float:
    """How far over and under a wheel its ground is looked for."""
    return 0.6 * max(rig.scale, rig.track)


def _depth(ground: Ground, places: Vectors) -> Floats:
    return ground.depth_under(places) if ground.is_ball else np.full(len(places), np.inf)


def _not_too_steep(normal: Vectors, up: Vectors) -> Vectors:
    level = normal - up * dot(normal, up)[:, None]
    return unit(level + up * np.maximum(dot(normal, up), length(level) / _STEEPEST)[:, None])
