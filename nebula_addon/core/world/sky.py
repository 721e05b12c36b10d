"""Where the air is, as seen from a point: all that the sky's shader needs to know.

Each frame depends on that frame's places alone, so a cut is as clean as the camera's.
"""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from ..math.arrays import TINY, Floats, Vectors, dot, length, smoothstep, unit, unit_or
from ..math.local_frame import UP
from ..math.transforms import origin
from .gravity import WEIGHTLESS, Source, field_along
from .shapes import Sphere

_FLAT = 1000.0  # air heights: a radius with no visible curve, which float32 still resolves
_FARTHEST = 1e6  # air heights
# Where one source takes over from another, the sky turns over a stretch of the way.
_RIVALRY = 16
_PAST_RANGE = 1.15


class SkyInputs(NamedTuple):
    """The inputs of the sky's shader, one entry a frame. Lengths are in air heights."""

    up_world: Vectors
    sun_world: Vectors  # toward it; zero without one
    sun_height: Floats  # the sine of its angle over the visible horizon
    radius: Floats
    altitude: Floats
    air: Floats  # round the eye: 1 on the ground, 0 in space
    horizon: Floats  # how distinct it is: 0 midway between two planets


class _SourceView(NamedTuple):
    """One source as it is seen from the eye."""

    up_world: Vectors
    radius: Floats
    altitude: Floats
    claim: Floats  # against sources of the same priority
    in_range: Floats


def suited_air_height(radius_metres: float) -> float:
    """Choose the air's height in radii: 3 on a toy planet, to hold a camera; 100 km on Earth."""
    return float(3 / (1 + radius_metres / 1000) ** 0.6)


def density(altitude: Floats) -> Floats:
    """The air's density, which leaves the ground and meets space with no slope."""
    share = np.clip(altitude, 0, 1)
    return (1 - share) ** 4 * (1 + 4 * share)


def sky_inputs(
    eye_world: Vectors, sun_world: Vectors, sources: Sequence[Source], air_heights: Sequence[float]
) -> SkyInputs:
    """Blend the air of the sources round the eye. There must be a source."""
    each = [_source_view(eye_world, *pair) for pair in zip(sources, air_heights, strict=True)]
    up, radius, altitude, claim, in_range = map(np.array, zip(*each, strict=True))
    weights = _weights(np.array([source.priority for source in sources]), claim, in_range)
    presence = weights.sum(axis=0)
    shares = np.where(presence > 0, weights / np.maximum(presence, TINY), 1 / len(sources))

    def blend(values: Floats) -> Floats:
        return np.einsum("sf,sf...->f...", shares, values)

    dip = np.arccos(radius / (radius + altitude)) * density(altitude)
    elevation = np.arcsin(np.clip(dot(up, sun_world), -1, 1))
    sun_height = blend(np.sin(np.minimum(elevation + dip, np.pi / 2)))
    air = blend(density(altitude))
    undisputed = smoothstep(shares.max(axis=0), 0.5, 0.98)
    horizon = undisputed + (1 - undisputed) * air * length(blend(up)) ** 2
    return SkyInputs(
        unit_or(blend(up), UP),
        sun_world,
        np.where(length(sun_world) > 0, sun_height, -1.0),
        blend(radius),
        blend(altitude),
        air * presence,
        horizon * presence,
    )


def _source_view(eye_world: Vectors, source: Source, air_height: float) -> _SourceView:
    shape = source.shape or Sphere(source.radius)
    points = (eye_world - origin(source.world))[:, None] @ source.world[:, :3, :3]
    height = shape.locate(points).height
    gap = shape.gap(points, height)[:, 0]
    pull = field_along(eye_world, [replace(source, range=0.0)]).gravity_world
    distance = gap if source.shape else height[:, 0] + source.radius
    in_range = 1 - smoothstep(distance / (source.range or np.inf), 1, _PAST_RANGE)
    # Among equal pulls the nearest rules, and only a constant falloff leaves them equal.
    nearness = 1 / (1 + gap / source.radius) if source.falloff == "CONSTANT" else 1.0
    is_flat = source.invert or np.isinf(shape.thickness)
    radius = _FLAT if is_flat else np.clip(shape.thickness / air_height, 1 / _FLAT, _FLAT)
    altitude = np.maximum(-height[:, 0], 0) if source.invert else gap
    return _SourceView(
        -unit(pull),
        np.full_like(gap, radius),
        np.minimum(altitude / air_height, _FARTHEST),
        length(pull) * nearness,
        in_range * (length(pull) >= WEIGHTLESS),
    )


def _weights(priorities: Floats, claim: Floats, in_range: Floats) -> Floats:
    """The rule of `field_at` with soft edges, shaped (sources, frames)."""
    weights, left = np.zeros_like(claim), np.ones(claim.shape[1])
    for priority in np.unique(priorities)[::-1]:
        peers = priorities == priority
        claims = claim[peers] * in_range[peers] ** (1 / _RIVALRY)
        scores = (claims / np.maximum(claims.max(axis=0), TINY)) ** _RIVALRY
        taken = left * in_range[peers].max(axis=0)
        weights[peers] = taken * scores / np.maximum(scores.sum(axis=0), TINY)
        left = left - taken
    return weights
