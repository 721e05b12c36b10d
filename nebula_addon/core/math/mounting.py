"""From a place in the world to an object's own channels, under its parent."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

import numpy as np

from . import rotations
from .arrays import Floats, Matrices, Quaternions, Vectors
from .local_frame import Axes, forward_of, frame_from, frames_along, up_of
from .rotation_modes import rotation_path, to_channels
from .transforms import Transforms, axis_lengths, determinant, invert, moved, product, turned

_NO_DELTAS = Transforms(np.zeros(3), rotations.IDENTITY, np.ones(3))


class Channels(NamedTuple):
    """The values of an object's or a bone's transform properties, one row a frame."""

    location: Vectors
    rotation: Floats
    scale: Vectors
    rotation_mode: str

    def by_path(self) -> dict[str, Floats]:
        rotation = rotation_path(self.rotation_mode)
        return {"location": self.location, rotation: self.rotation, "scale": self.scale}


@dataclass(frozen=True)
class Mount:
    """Everything between an object's channels and its world matrix."""

    parent_world: Matrices  # with the parent inverse
    rotation_mode: str = "QUATERNION"
    deltas: Transforms = _NO_DELTAS
    scale_signs: Vectors = field(default_factory=lambda: np.ones(3))

    @cached_property
    def _is_loose(self) -> bool:
        """Whether the object has no parent, which saves half of the work."""
        return self.parent_world.ndim == 2 and bool((self.parent_world == np.eye(4)).all())

    def world(self, own: Transforms) -> Matrices:
        location, rotation, scale = self.deltas
        turn = rotations.multiply(rotation, own.rotation)
        basis = Transforms(own.location + location, turn, own.scale * scale)
        return basis.matrices() if self._is_loose else product(self.parent_world, basis.matrices())

    def delta_values(self) -> dict[str, Floats]:
        """The deltas as they are stored on the object."""
        location, rotation, scale = self.deltas
        values = {"delta_location": location, "delta_scale": scale}
        if self.rotation_mode != "AXIS_ANGLE":
            path = f"delta_{rotation_path(self.rotation_mode)}"
            turns = np.atleast_2d(rotation)
            is_still = (turns == turns[0]).all()
            values[path] = to_channels(turns[:1] if is_still else turns, self.rotation_mode)
        return {path: np.atleast_2d(rows) for path, rows in values.items()}

    def scale_of(self, world: Matrices) -> Vectors:
        """The signed scale, deltas included, that gives this world matrix."""
        linear = world[..., :3, :3]
        if not self._is_loose:
            linear = product(invert(self.parent_world[..., :3, :3]), linear)
        scale = axis_lengths(linear) * self.scale_signs
        mirrored = determinant(linear) * np.prod(scale, axis=-1) < 0
        return np.where(mirrored[..., None], -scale, scale)

    def fit(self, position: Vectors, frame: Quaternions, axes: Axes, scale: Vectors) -> Transforms:
        """Find the transforms that put the object there. Under a stretched parent up is exact."""
        if not self._is_loose:
            to_parent = invert(self.parent_world)
            up, forward = turned(to_parent, up_of(frame)), turned(to_parent, forward_of(frame))
            position, frame = moved(to_parent, position), frames_along(up, forward)
        own = axes.frame
        if (is_mirrored := scale < 0).any():
            signs = np.where(is_mirrored, -1.0, 1.0)
            own = frame_from(axes.up * signs, axes.forward * signs)
        location, rotation, delta_scale = self.deltas
        turn = rotations.multiply(frame, rotations.inverse(own))
        return Transforms(
            position - location,
            rotations.multiply(rotations.inverse(rotation), turn),
            scale / np.where(delta_scale == 0, 1.0, delta_scale),
        )


def channels_of(own: Transforms, rotation_mode: str) -> Channels:
    return Channels(
        own.location, to_channels(own.rotation, rotation_mode), own.scale, rotation_mode
    )
