"""The shapes that gravity points toward, in a source's own frame and in scene units."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from ..math import rotations
from ..math.arrays import (
    TINY,
    Floats,
    Indices,
    Matrices,
    Vectors,
    cross,
    dot,
    length,
    share_along,
    unit,
)
from ..math.local_frame import AXES, UP

WITH_AXIS = "PLANE", "CYLINDER", "TORUS"

# Of the smallest half size: how far from a sharp edge the field starts to turn round it.
_LEAST_ROUNDING = 0.2
_MESH_SMOOTHING = 0.2  # of its thickness
_PAIRS_AT_ONCE = 200_000
# The mean cosine between the faces' normals and the pull. A cube has 0.8 as a sphere.
_GOOD_FIT = 0.72
_OPEN = 0.3  # the share of a surface that faces up or down, with none facing back
_MOST_FACES_JUDGED = 20_000
_GOLDEN = (1 + 5**0.5) / 2
_ICOSAHEDRON = unit(
    np.array([np.roll([0, a, b * _GOLDEN], n) for a in (1, -1) for b in (1, -1) for n in range(3)])
)


class Located(NamedTuple):
    outward: Vectors  # zero where every way is as good
    height: Floats  # over the smoothed surface; negative inside


@dataclass(frozen=True)
class Shape:
    thickness: float  # from the surface down to where the pull vanishes

    def locate(self, points: Vectors) -> Located:
        raise NotImplementedError

    def height(self, points: Vectors) -> Floats:
        return self.locate(points).height

    def gap(self, points: Vectors, height: Floats) -> Floats:
        """The distance from the solid shape, with its edges as sharp as they really are."""
        return np.maximum(height, 0)


@dataclass(frozen=True)
class Sphere(Shape):
    def locate(self, points: Vectors) -> Located:
        radius = length(points)
        return Located(points / np.maximum(radius, TINY)[..., None], radius - self.thickness)

    def height(self, points: Vectors) -> Floats:
        return length(points) - self.thickness


@dataclass(frozen=True)
class Plane(Shape):
    center: Vectors
    half_size: Vectors

    def locate(self, points: Vectors) -> Located:
        height = dot(points - self.center, UP) - self.half_size @ UP
        return Located(np.broadcast_to(UP, points.shape), height)

    def gap(self, points: Vectors, height: Floats) -> Floats:
        return _outside(points - self.center, self.half_size, 0.0)


@dataclass(frozen=True)
class Box(Shape):
    center: Vectors
    half_size: Vectors
    bevel: float = 0.0

    def locate(self, points: Vectors) -> Located:
        return _rounded(points - self.center, self.half_size, self.bevel)

    def gap(self, points: Vectors, height: Floats) -> Floats:
        return _outside(points - self.center, self.half_size, self.bevel)


@dataclass(frozen=True)
class Cylinder(Shape):
    """A cylinder about Z, whose thickness is its radius."""

    center: Vectors
    half_length: float
    has_ends: bool

    def locate(self, points: Vectors) -> Located:
        radial, section = _revolved(points - self.center)
        if not self.has_ends:
            return Located(radial, section[..., 0] - self.thickness)
        outward, height = _rounded(section, self._half_section, 0.0)
        return Located(radial * outward[..., :1] + UP * outward[..., 1:], height)

    def gap(self, points: Vectors, height: Floats) -> Floats:
        return _outside(_revolved(points - self.center)[1], self._half_section, 0.0)

    @property
    def _half_section(self) -> Floats:
        return np.array([self.thickness, self.half_length])


@dataclass(frozen=True)
class Torus(Shape):
    """A torus about Z, whose thickness is the radius of its tube."""

    center: Vectors
    ring_radius: float

    def locate(self, points: Vectors) -> Located:
        radial, section = _revolved(points - self.center)
        away = section - np.array([self.ring_radius, 0.0])
        outward = unit(radial * away[..., :1] + UP * away[..., 1:])
        return Located(outward, length(away) - self.thickness)


@dataclass(frozen=True)
class Tube(Shape):
    """A tube round a curve, whose thickness is its radius."""

    segments: Vectors  # (segments, 2, 3)

    def locate(self, points: Vectors) -> Located:
        flat = points.reshape(-1, 3)
        batches = np.array_split(flat, len(flat) * len(self.segments) // _PAIRS_AT_ONCE + 1)
        away = np.concatenate([self._from_nearest(batch) for batch in batches])
        away = away.reshape(points.shape)
        return Located(unit(away), length(away) - self.thickness)

    def _from_nearest(self, points: Vectors) -> Vectors:
        start, along = self.segments[:, 0], self.segments[:, 1] - self.segments[:, 0]
        away = points[:, None] - start
        away = away - share_along(away, along)[..., None] * along
        return away[np.arange(len(points)), np.argmin(dot(away, away), axis=1)]


@dataclass(frozen=True)
class Solid(Shape):
    """Any mesh, with its distance averaged round each point so that no facet or crease shows."""

    signed_distance: Callable[[Vectors], Floats] = field(repr=False)

    def locate(self, points: Vectors) -> Located:
        reach = _MESH_SMOOTHING * self.thickness
        around = self.signed_distance(points[..., None, :] + reach * _ICOSAHEDRON)
        slope = around @ _ICOSAHEDRON
        return Located(
            unit(slope) * (length(slope) > 1e-4 * reach)[..., None], around.mean(axis=-1)
        )

    def gap(self, points: Vectors, height: Floats) -> Floats:
        return np.maximum(self.signed_distance(points), 0)


@dataclass(frozen=True)
class Turned(Shape):
    """A shape that stands on another axis than Z."""

    upright: Shape
    turn: Matrices  # from that shape's frame

    def locate(self, points: Vectors) -> Located:
        outward, height = self.upright.locate(points @ self.turn)
        return Located(outward @ self.turn.T, height)

    def gap(self, points: Vectors, height: Floats) -> Floats:
        return self.upright.gap(points @ self.turn, height)


def turn_to(axis: str) -> Matrices:
    """The quarter or half turn that takes Z to this axis."""
    return rotations.to_matrix(rotations.between(UP, AXES[axis])).round()


def fitted(kind: str, points: Vectors, inverted: bool, axis: str = "Z") -> Shape:
    """The plane, box, cylinder or torus that fills the bounds of these points."""
    if axis != "Z" and kind in WITH_AXIS:
        upright = fitted(kind, points @ turn_to(axis), inverted)
        return Turned(upright.thickness, upright, turn_to(axis))
    low, high = points.min(axis=0), points.max(axis=0)
    center, half = (low + high) / 2, (high - low) / 2
    across, along = float(half[:2].max()), float(half[2])
    if kind == "PLANE":
        return Plane(np.inf, center, half)
    if kind == "CYLINDER":
        return Cylinder(across, center, along, has_ends=not inverted)
    if kind == "TORUS":
        tube = min(along, across)
        return Torus(tube, center, across - tube)
    # A bevel shows in how far the corners fall short of the bounds.
    bevel = (half.sum() - np.abs(points - center).sum(axis=1).max()) / (3 - np.sqrt(3))
    return Box(float(half.min()), center, half, float(np.clip(bevel, 0, half.min())))


def _revolved(points: Vectors) -> tuple[Vectors, Floats]:
    """The way out from the axis, and each point's distance from it and along it."""
    along = dot(points, UP)
    across = points - along[..., None] * UP
    return unit(across), np.stack([length(across), along], axis=-1)


def _rounded(points: Floats, half_size: Floats, bevel: float) -> Located:
    """Locate points against a box with round edges, in two dimensions or three."""
    rounding = max(bevel, _LEAST_ROUNDING * float(half_size.min()), 1e-6)
    beyond = np.abs(points) - half_size + rounding
    # Deep inside, the box shrinks with the point, so that its edges are still round there.
    shrink = np.maximum(rounding / 2 - beyond.max(axis=-1), 0)
    away = np.maximum(beyond + shrink[..., None], 0)
    return Located(unit(away * np.sign(points)), length(away) - shrink - rounding)


def _outside(points: Floats, half_size: Floats, bevel: float) -> Floats:
    return np.maximum(length(np.maximum(np.abs(points) - half_size + bevel, 0)) - bevel, 0)


def likeliest_shape(points: Vectors, triangles: Indices) -> str:
    """The kind of shape whose pull is most nearly square to these faces."""
    corners = points[triangles[:: len(triangles) // _MOST_FACES_JUDGED + 1]]
    middles = corners.mean(axis=1)
    areas = cross(corners[:, 1] - corners[:, 0], corners[:, 2] - corners[:, 0])
    if not (total := length(areas).sum()) > 0:
        return "SPHERE"

    def fit(outward: Vectors) -> float:
        return float(np.abs(dot(areas, outward)).sum() / total)

    # A ball whose origin is off its middle is still a ball, and is warned of.
    center = (points.min(axis=0) + points.max(axis=0)) / 2
    round_fit = max(fit(unit(middles)), fit(unit(middles - center)))
    # A sheet is a landscape however steep it is, and however far over its origin.
    is_sheet = abs(dot(areas, UP).sum()) > _OPEN * total
    if round_fit > max(_GOOD_FIT, is_sheet * fit(UP)):
        return "SPHERE"
    if fit(UP) > _GOOD_FIT:
        return "PLANE"
    kinds = "CYLINDER", "TORUS", "PLANE" if is_sheet else "BOX"
    fits = {kind: fit(fitted(kind, points, False).locate(middles).outward) for kind in kinds}
    best = max(fits, key=fits.__getitem__)
    if fits[best] > max(round_fit, _GOOD_FIT):
        return best
    return "PLANE" if is_sheet else "SPHERE"


def likeliest_fit(points: Vectors, triangles: Indices, upright: str) -> tuple[str, str]:
    """A kind of shape and its axis: Z, or the one that is now `upright`, as after an import."""
    kind = likeliest_shape(points, triangles)
    if upright == "Z" or kind in WITH_AXIS:
        return kind, "Z"
    stood = likeliest_shape(points @ turn_to(upright), triangles)
    return (stood, upright) if stood in WITH_AXIS else (kind, "Z")
