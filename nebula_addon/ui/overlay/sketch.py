"""Lines and labels in world space, made for one view. Nothing here needs a window."""

from collections import defaultdict
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from ...core.math.arrays import (
    Floats,
    Matrices,
    Vectors,
    cross,
    length,
    perpendicular,
    unit,
    unit_or,
)
from ...core.math.transforms import invert, moved, origin

_HEAD_PIXELS = 10.0
_HEAD_SPREAD = 0.4


class Pen(NamedTuple):
    color: tuple[float, float, float, float]
    width: float = 2.0  # pixels
    hidden_alpha: float = 0.3  # of its own, where something is in front of it


class Label(NamedTuple):
    place_world: Vectors
    text: str
    pen: Pen


@dataclass(frozen=True)
class View:
    to_view: Matrices
    projection: Matrices
    width: float  # in pixels of the interface, which are larger on a dense screen

    @property
    def is_perspective(self) -> bool:
        return not self.projection[3, 3]

    def pixel(self, points_world: Vectors) -> Floats:
        """The length that one pixel stands for at each point."""
        row = (self.projection @ self.to_view)[3]
        return 2 * np.abs(points_world @ row[:3] + row[3]) / (self.projection[0, 0] * self.width)

    def distance(self, point_world: Vectors) -> float:
        """The distance from the eye, which is infinitely far in an orthographic view."""
        return float(length(moved(self.to_view, point_world))) if self.is_perspective else np.inf

    def toward_eye(self, points_world: Vectors) -> Vectors:
        eye = invert(self.to_view)
        if self.is_perspective:
            return unit(origin(eye) - points_world)
        return np.broadcast_to(unit(eye[:3, 2]), points_world.shape)


class Sketch:
    """Lines and labels for one view. All lines of one pen are drawn at once."""

    def __init__(self, view: View) -> None:
        self.view = view
        self.labels: list[Label] = []
        self._segments: dict[Pen, list[Vectors]] = defaultdict(list)

    def segments(self) -> dict[Pen, Vectors]:
        """The ends of each pen's lines, shaped (segments, 2, 3)."""
        joined = {pen: np.concatenate(parts) for pen, parts in self._segments.items()}
        return {pen: ends for pen, ends in joined.items() if len(ends)}

    def lines(self, pen: Pen, starts: Vectors, ends: Vectors) -> None:
        self._segments[pen].append(np.stack([starts, ends], axis=-2).reshape(-1, 2, 3))

    def strips(self, pen: Pen, points: Vectors) -> None:
        """Join the points along the last axis but one."""
        self.lines(pen, points[..., :-1, :], points[..., 1:, :])

    def loops(self, pen: Pen, points: Vectors) -> None:
        self.lines(pen, points, np.roll(points, -1, axis=-2))

    def dashes(self, pen: Pen, starts: Vectors, ends: Vectors, count: int = 12) -> None:
        shares = np.linspace(0, 1, 2 * count)[:, None, None]
        points = starts + (ends - starts) * shares
        self.lines(pen, points[::2], points[1::2])

    def arrows(self, pen: Pen, tails: Vectors, vectors: Vectors) -> None:
        """Add arrows whose heads face the eye. Those under two pixels long are left out."""
        pixel = self.view.pixel(tails)
        seen = length(vectors) > 2 * pixel
        tails, vectors, pixel = tails[seen], vectors[seen], pixel[seen]
        tips, along = tails + vectors, unit(vectors)
        head = np.minimum(_HEAD_PIXELS * pixel, 0.4 * length(vectors))[:, None]
        across = unit_or(cross(along, self.view.toward_eye(tips)), perpendicular(along), 1e-3)
        self.lines(pen, tails, tips)
        for side in (_HEAD_SPREAD, -_HEAD_SPREAD):
            self.lines(pen, tips + head * (side * across - along), tips)

    def rings(self, pen: Pen, centers: Vectors, x: Vectors, y: Vectors, sides: int = 32) -> None:
        """Add rings, each spanned by two radii at right angles."""
        angles = np.linspace(0, 2 * np.pi, sides, endpoint=False)[:, None]
        self.loops(
            pen, centers[:, None] + x[:, None] * np.cos(angles) + y[:, None] * np.sin(angles)
        )

    def label(self, pen: Pen, place_world: Vectors, text: str) -> None:
        self.labels.append(Label(place_world, text, pen))
