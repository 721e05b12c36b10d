"""Hills and craters of every size for a patch: small at its site, and larger further off."""

from dataclasses import dataclass

import numpy as np

from ...math.arrays import Floats, Vectors, length, smoothstep, unit

_WAVES_AN_OCTAVE = 7
_CRATERS_AN_OCTAVE = 12
_OCTAVE_SLOPE = 0.055
_BOWL_DEPTH, _RIM_HEIGHT = 0.2, 0.06  # of a crater's radius
# Nothing is wider than this share of the planet's radius, and on a large planet nothing is steep.
_WIDEST = 0.02
_STEEPEST_WIDTH = 6000.0


@dataclass(frozen=True)
class Landscape:
    roughness: float = 1.0  # 0 is the bare globe
    craters: bool = False
    seed: int = 0


def heights(
    landscape: Landscape,
    points_site: Vectors,
    spacing: Floats,
    radius: float,
    extent: float,
    flat: float,
) -> Floats:
    """Zero at the site and from `extent` on. No crater comes within `flat` of the site."""
    random, away = np.random.default_rng(landscape.seed), length(points_site)
    total, width = np.zeros(len(away)), 4 * float(spacing.min())
    while width < min(_WIDEST * radius, extent / 4):
        # What the points are too far apart to show would only be noise.
        shown = np.flatnonzero(spacing < width / 2)
        points = points_site[shown]
        shape = _hills(random, points / width) * smoothstep(away[shown], 0, 1.5 * width)
        if landscape.craters:
            shape += _craters(random, points / width, radius / width, flat / width)
        gentleness = min(1.0, (_STEEPEST_WIDTH / width) ** 0.6)
        total[shown] += width * shape * gentleness * smoothstep(width / spacing[shown], 2, 4)
        width *= 2
    return landscape.roughness * total * (1 - smoothstep(away / extent, 0.3, 0.9))


def _hills(random: np.random.Generator, points: Vectors) -> Floats:
    """In units of their own width."""
    headings = unit(random.normal(size=(_WAVES_AN_OCTAVE, 3)))
    headings *= random.uniform(0.7, 1.4, (_WAVES_AN_OCTAVE, 1))
    waves = np.sin(2 * np.pi * (points @ headings.T + random.random(_WAVES_AN_OCTAVE)))
    return waves.sum(axis=1) * _OCTAVE_SLOPE / (2 * np.pi) / np.sqrt(_WAVES_AN_OCTAVE / 3)


def _craters(random: np.random.Generator, points: Vectors, radius: float, flat: float) -> Floats:
    total = np.zeros(len(points))
    for size, distance, bearing in random.uniform(
        (0.3, 1.5, 0), (0.7, 6, 2 * np.pi), (_CRATERS_AN_OCTAVE, 3)
    ):
        if distance - 2 * size > flat:
            x, y = distance * np.cos(bearing), distance * np.sin(bearing)
            out = length(points - (x, y, -(distance**2) / (2 * radius))) / size
            bowl = (_BOWL_DEPTH + _RIM_HEIGHT) * out**2 - _BOWL_DEPTH
            total += size * np.minimum(bowl, _RIM_HEIGHT * np.clip(2 - out, 0, None) ** 2)
    return total
