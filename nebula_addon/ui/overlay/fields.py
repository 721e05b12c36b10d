"""Sketch the field of gravity, and where each source's range ends."""

from functools import cached_property

import numpy as np

from ...core.math.arrays import TINY, Floats, Vectors, cross, length, perpendicular, unit
from ...core.math.transforms import moved_cloud, origin
from ...core.world.gravity import Source, field_at
from ...core.world.shapes import Shape, Solid, Sphere
from ...workflows.overlay.survey import Pulls
from . import pens
from .actors import ARROW_PIXELS
from .sketch import Sketch

_ARROWS_A_SHELL = 96
_SHELLS = (1.5, 3.5)  # heights over the surface, in arrow lengths
_LATTICE = 9
_CONTOUR_CELLS = 32


class FieldSketcher:
    """It keeps what is slow to find for as long as the sources stay the same."""

    def __init__(self, pulls: Pulls) -> None:
        self.pulls = pulls
        self._stood: bytes | None = None
        self._arrows: tuple[Vectors, Vectors] = np.zeros((0, 3)), np.zeros((0, 3))

    def arrows(self, sketch: Sketch, frame: float, size: float) -> None:
        if not (sources := self._sources_at(frame)):
            return
        stands = b"".join(s.world.tobytes() + s.surface_gravity.tobytes() for s in sources)
        if stands != self._stood:
            self._stood, self._arrows = stands, self._find_arrows(sources)
        tails, vectors = self._arrows
        longest = ARROW_PIXELS * sketch.view.pixel(tails)
        shrink = np.minimum(1, longest / np.maximum(length(vectors), TINY))
        sketch.arrows(pens.FIELD, tails, vectors * (size * shrink)[:, None])

    def ranges(self, sketch: Sketch, frame: float) -> None:
        for source, outline in zip(self._sources_at(frame), self._outlines, strict=False):
            if not source.range:
                continue
            if outline is None:
                _ball(sketch, source)
            else:
                sketch.strips(pens.RANGE, moved_cloud(source.world[0], outline))

    def _sources_at(self, frame: float) -> list[Source]:
        timeline = self.pulls.timeline
        if not timeline.first <= frame <= timeline.last:
            return []
        row = int(frame - timeline.first)
        return [source.during(slice(row, row + 1)) for source in self.pulls.shown]

    def _find_arrows(self, sources: list[Source]) -> tuple[Vectors, Vectors]:
        """Each source shows the whole field, where it rules."""
        tails, vectors, feels = [], [], np.ones((len(sources), 1), bool)
        for index, (source, (seeds, size)) in enumerate(zip(sources, self._seeds, strict=True)):
            points = moved_cloud(source.world, seeds)
            gravity, ruler = field_at(points, sources, feels, self.pulls.combine)
            rules = ruler == index
            share = length(gravity[rules]) / max(abs(float(source.surface_gravity[0])), TINY)
            tails.append(points[rules])
            vectors.append(unit(gravity[rules]) * size * np.sqrt(np.minimum(share, 1))[:, None])
        return np.concatenate(tails), np.concatenate(vectors)

    @cached_property
    def _seeds(self) -> list[tuple[Vectors, float]]:
        return list(map(_seeds_round, self.pulls.sources, self.pulls.bounds))

    @cached_property
    def _outlines(self) -> list[Vectors | None]:
        return [
            _contour(source.shape, bounds, source.range) if source.shape and source.range else None
            for source, bounds in zip(self.pulls.sources, self.pulls.bounds, strict=True)
        ]


def _seeds_round(source: Source, bounds: Vectors) -> tuple[Vectors, float]:
    """Points in shells over the side that is stood on, in its frame, and an arrow's full length."""
    side = -1 if source.invert else 1
    extent, shape = float(np.ptp(bounds, axis=0).max()), source.shape or Sphere(source.radius)
    is_patch = length(bounds.mean(axis=0)) > extent
    if source.shape is None and not is_patch:
        size = 0.2 * source.radius
        radii = source.radius + side * size * np.array(_SHELLS)
        return np.concatenate([radius * _spiral(_ARROWS_A_SHELL) for radius in radii]), size
    size = 0.08 * extent
    if source.invert:
        size = min(size, 0.25 * shape.thickness) or size
    height = side * _SHELLS[0] * size
    steps = np.linspace(bounds[0] - max(height, 0), bounds[1] + max(height, 0), _LATTICE).T
    points = np.stack(np.meshgrid(*steps), axis=-1).reshape(-1, 3)
    for _ in range(2):
        outward, now = shape.locate(points)
        points = points + outward * (height - now)[:, None]
    # Many points of the lattice land side by side.
    return _thinned(points[outward.any(axis=1)], 1.2 * size), size


def _spiral(count: int) -> Vectors:
    """Directions spread evenly over the sphere."""
    z, turn = 1 - (2 * np.arange(count) + 1) / count, np.arange(count) * np.pi * (3 - np.sqrt(5))
    return np.column_stack([np.sqrt(1 - z**2) * np.cos(turn), np.sqrt(1 - z**2) * np.sin(turn), z])


def _thinned(points: Vectors, spacing: float) -> Vectors:
    kept = []
    while len(points):
        kept.append(points[0])
        points = points[length(points - points[0]) > spacing]
    return np.array(kept).reshape(-1, 3)


def _ball(sketch: Sketch, source: Source) -> None:
    """Its equator, and its outline as the eye sees it."""
    center, radius = origin(source.world), source.range
    x, y, _ = source.world[0, :3, :3].T[:, None] * radius
    sketch.rings(pens.RANGE, center, x, y, sides=128)
    toward = sketch.view.toward_eye(center)
    # In perspective the outline lies nearer than the center, and from inside there is none.
    sine = radius / max(sketch.view.distance(center[0]), TINY)
    if sine < 1:
        x = perpendicular(toward) * radius * np.sqrt(1 - sine**2)
        sketch.rings(pens.RANGE, center + toward * radius * sine, x, cross(toward, x), sides=128)


def _contour(shape: Shape, bounds: Vectors, reach: float) -> Vectors:
    """Segments that lie `reach` from the shape, in the three planes through its middle."""
    middle, half = bounds.mean(axis=0), np.ptp(bounds, axis=0) / 2 + 1.1 * reach
    u, v = np.meshgrid(*[np.linspace(-1, 1, _CONTOUR_CELLS + 1)] * 2)
    plane = np.stack([u, v, 0 * u], axis=-1)
    grids = middle + half * np.array([np.roll(plane, turn, axis=-1) for turn in range(3)])
    # A mesh's gap does not need its smoothed height, which is slow to find.
    height = np.zeros(grids.shape[:-1]) if isinstance(shape, Solid) else shape.locate(grids).height
    beyond = shape.gap(grids, height) - reach
    return _crossings(_triangles(grids), _triangles(beyond[..., None])[..., 0])


def _triangles(grids: Floats) -> Floats:
    a, b, c, d = grids[:, :-1, :-1], grids[:, 1:, :-1], grids[:, 1:, 1:], grids[:, :-1, 1:]
    halves = np.array([np.stack(corners, axis=-2) for corners in ((a, b, c), (a, c, d))])
    return halves.reshape(-1, 3, grids.shape[-1])


def _crossings(corners: Vectors, values: Floats) -> Vectors:
    """Where values at the corners of triangles pass zero: on two sides of each, or on none."""
    next_corners, next_values = np.roll(corners, -1, axis=1), np.roll(values, -1, axis=1)
    cut = (values > 0) != (next_values > 0)
    share = values[cut] / (values[cut] - next_values[cut])
    return (corners[cut] + (next_corners[cut] - corners[cut]) * share[:, None]).reshape(-1, 2, 3)
