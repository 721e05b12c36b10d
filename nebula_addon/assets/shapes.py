"""Shapes as stacks of rings, shaped (rings, sides, 3), for `MeshBuilder` to skin."""

from collections.abc import Sequence

import numpy as np
from mathutils import Vector
from numpy.typing import ArrayLike

Rings = np.ndarray
Section = tuple[float, float, float, float, float]
"""The centre of a ring (x, y, z), then its half-width along X and its other half-extent."""


def tube(
    sections: Sequence[Section], *, along: str = "Z", sides: int = 16, boxiness: float = 0.0
) -> Rings:
    """Rings stacked along Y or Z: ellipses at `boxiness` 0, rectangles toward 1."""
    table = np.array(sections, dtype=float)
    angle = (np.arange(sides) + 0.5) * 2 * np.pi / sides
    outline = _inflate(np.stack([np.cos(angle), np.sin(angle)], axis=-1), boxiness)
    rings = np.repeat(table[:, None, :3], sides, axis=1)
    rings[..., [0, 1 if along == "Z" else 2]] += table[:, None, 3:] * outline
    return rings


def blob(center: ArrayLike, radii: ArrayLike, *, sides: int = 16, boxiness: float = 0.0) -> Rings:
    """An ellipsoid at `boxiness` 0, a rounded box toward 1."""
    latitudes = np.linspace(-1.5, 1.5, sides // 2 + 2)
    ball = tube([(0, 0, np.sin(a), np.cos(a), np.cos(a)) for a in latitudes], sides=sides)
    return _inflate(ball, boxiness) * radii + center


def lathe(profile: Sequence[tuple[float, float]], *, sides: int = 12) -> Rings:
    """A profile of (height, radius) turned about Z."""
    return tube([(0, 0, height, radius, radius) for height, radius in profile], sides=sides)


def stand(rings: Rings, origin: ArrayLike, up: ArrayLike) -> Rings:
    """Move a shape to `origin` with its Z axis along `up`."""
    rotation = np.array(Vector(np.asarray(up).tolist()).to_track_quat("Z", "Y").to_matrix())
    return rings @ rotation.T + origin


def rod(start: ArrayLike, end: ArrayLike, radius: float, *, sides: int = 10) -> Rings:
    span = np.subtract(end, start)
    return stand(
        lathe([(0, radius), (float(np.linalg.norm(span)), radius)], sides=sides), start, span
    )


def rounded(rings: Rings) -> Rings:
    """Cut the corners between rings (Chaikin), keeping both ends in place."""
    near, far = rings[:-1], rings[1:]
    cuts = np.stack([0.75 * near + 0.25 * far, 0.25 * near + 0.75 * far], axis=1)
    return np.concatenate([rings[:1], cuts.reshape(-1, *rings.shape[1:]), rings[-1:]])


def mirrored(rings: Rings) -> Rings:
    return rings * (-1, 1, 1)


def _inflate(unit: np.ndarray, boxiness: float) -> np.ndarray:
    return np.sign(unit) * np.abs(unit) ** (1.0 - boxiness)
