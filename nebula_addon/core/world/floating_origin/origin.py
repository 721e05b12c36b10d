"""The floating origin: sites on a planet, and the one step from durable places into the scene.

Blender keeps transforms in float32, which moves in half metres at the Earth's radius. So places are
kept in float64, and `into_scene` takes the large part out before anything is rounded.
"""

import re

import numpy as np

from ...math.arrays import Floats, Matrices, Vectors, cross
from ...math.transforms import affine, invert, origin, turned

_DEGREES = re.compile(r"([-+]?(?:\d+\.?\d*|\.\d+)(?:e[-+]?\d+)?)\s*°?\s*([a-z]?)")
_SAME_TURN, _SAME_PLACE = 1e-12, 1e-13


def into_scene(scene_frame: Matrices, durable: Matrices) -> Matrices:
    """A frame as the scene sees it, when the scene's origin and axes are `scene_frame`.

    Both are given in one durable space. Whatever reaches Blender's float32 passes through here.
    """
    back = invert(scene_frame[..., :3, :3])
    offset = origin(durable) - origin(scene_frame)
    return affine(back @ durable[..., :3, :3], turned(back, offset))


def same_frame(a: Matrices, b: Matrices) -> bool:
    """Tell whether two frames differ only by the rounding of float64."""
    noise = _SAME_PLACE * max(float(np.abs(origin(a)).max()), 1.0)
    is_parallel = np.abs(a[:3, :3] - b[:3, :3]).max() < _SAME_TURN
    return bool(is_parallel and np.abs(origin(a) - origin(b)).max() < noise)


def translation(offset: Vectors) -> Matrices:
    return affine(np.eye(3), offset)


def site_axes(latitude: float, longitude: float) -> Matrices:
    """East, north and up as columns, in the planet's frame. On a pole the longitude sets east."""
    east = np.array([-np.sin(longitude), np.cos(longitude), 0.0])
    outward = np.array([np.cos(longitude), np.sin(longitude), 0.0])
    up = np.cos(latitude) * outward + np.array([0.0, 0.0, np.sin(latitude)])
    return np.column_stack([east, cross(up, east), up])


def latitude_and_longitude(point_planet: Vectors) -> tuple[float, float]:
    x, y, z = point_planet
    return float(np.arctan2(z, np.hypot(x, y))), float(np.arctan2(y, x))


def parse_degrees(text: str, hemispheres: str) -> float | None:
    """Read degrees as radians, or None. `hemispheres` has the letters for plus and minus."""
    match = _DEGREES.fullmatch(text.strip().lower())
    if match is None or match[2] not in hemispheres.lower() or not np.isfinite(float(match[1])):
        return None
    if match[2] and match[1].startswith("-"):  # "-33 S" could mean either
        return None
    return float(np.radians(float(match[1]))) * (-1 if match[2] == hemispheres[1].lower() else 1)


def float32_step(points: Vectors) -> Floats:
    """The least that Blender can move each point, along its coarsest axis."""
    return np.spacing(np.abs(points).max(axis=-1).astype(np.float32)).astype(float)
