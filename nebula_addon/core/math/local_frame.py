"""The local frame: the one place that says which way is up, forward and right.

A frame is a rotation from *character space*, where up is +Z and forward is -Y.
"""

from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from . import rotations
from .arrays import (
    Matrices,
    Quaternions,
    Vectors,
    cross,
    length,
    perpendicular,
    tangent_part,
    unit,
    unit_or,
)
from .signals import hold
from .transforms import turned

UP: Vectors = np.array([0.0, 0.0, 1.0])
FORWARD: Vectors = np.array([0.0, -1.0, 0.0])
RIGHT: Vectors = cross(FORWARD, UP)

AXES: dict[str, Vectors] = dict(
    zip(("X", "Y", "Z", "NEG_X", "NEG_Y", "NEG_Z"), [*np.eye(3), *-np.eye(3)], strict=True)
)


@dataclass(frozen=True)
class Axes:
    """Which directions of an object's own space are its up and its forward."""

    up: Vectors
    forward: Vectors

    @property
    def frame(self) -> Quaternions:
        return _frame_of(tuple(self.up), tuple(self.forward))


@lru_cache(maxsize=64)
def _frame_of(up: tuple[float, ...], forward: tuple[float, ...]) -> Quaternions:
    return frame_from(np.array(up), np.array(forward))


def nearest_axis(direction: Vectors) -> str:
    return max(AXES, key=lambda name: float(AXES[name] @ direction))


def frame_from(up: Vectors, forward: Vectors) -> Quaternions:
    """The frame with exactly this up, and as nearly as it can be this forward."""
    up, forward = np.broadcast_arrays(unit_or(up, UP), unit(forward))
    level = tangent_part(forward, up)
    is_clear = (length(level) > 1e-9).all()
    forward = unit(level) if is_clear else unit_or(level, perpendicular(up))
    return rotations.from_matrix(np.array([cross(up, forward).T, -forward.T, up.T]).T)


def frame_facing(forward: Vectors, up: Vectors) -> Quaternions:
    """The frame with exactly this unit forward, and as nearly as it can be this up."""
    return frame_from(unit_or(tangent_part(up, forward), perpendicular(forward)), forward)


def frames_along(up: Vectors, forward: Vectors) -> Quaternions:
    """Make a frame for each up and forward. While they are scaled to nothing, the last holds."""
    visible = length(cross(up, forward)) > 0
    frames = frame_from(unit(up), forward)
    return frames if visible.all() else hold(frames, visible, rotations.IDENTITY)


def frames_of(world: Matrices, axes: Axes) -> Quaternions:
    return frames_along(turned(world, axes.up), turned(world, axes.forward))


def up_of(frame: Quaternions) -> Vectors:
    """`rotations.rotate(frame, UP)`, which is asked for often enough to be written out."""
    w, x, y, z = frame.T
    return np.array([2 * (x * z + w * y), 2 * (y * z - w * x), 1 - 2 * (x * x + y * y)]).T


def forward_of(frame: Quaternions) -> Vectors:
    return rotations.rotate(frame, FORWARD)


def right_of(frame: Quaternions) -> Vectors:
    return rotations.rotate(frame, RIGHT)
