"""Poses on a level floor, with their contacts: what clips hold, and what the ground fit takes.

A foot's motion is split in two. Its *base* is a point on the floor that would be still on the
ground during a contact; the foot itself rolls from heel to toe on that base without sliding.
"""

from typing import NamedTuple

import numpy as np

from ..math import rotations
from ..math.arrays import Floats, Matrices, Quaternions, Vectors, mix, unit

GLIDES = 100.0  # as a contact: the foot is down, but on no footprint, and goes along with the body


class FootTrack(NamedTuple):
    """One foot in each pose, in character space."""

    base: Vectors
    location: Vectors  # of the ankle or tip, from the base
    rotation: Quaternions
    sole: Vectors  # (poses, points, 3), in the foot's own frame
    # Positive on the floor, negative in the air, and further from zero the longer it is from a
    # lift or a landing. So a blend moves those moments smoothly.
    contact: Floats
    clearance: Floats


class FlatPose(NamedTuple):
    """Poses along the first axis. The holder's channels place each in character space."""

    location: Vectors  # (poses, rig's nodes, 3)
    rotation: Quaternions
    scale: Vectors
    joint: Matrices  # from each bearing node's parent to where its channels start
    off_centre: Vectors  # from the holder's origin to a body that the clip keeps far from it
    properties: Floats  # (poses, columns): see `by_property`
    base: Vectors  # (poses, legs, 3); these are the fields of a FootTrack
    foot_location: Vectors
    foot_rotation: Quaternions
    sole: Vectors
    contact: Floats
    clearance: Floats

    def foot(self, leg: int) -> FootTrack:
        return FootTrack(*(values[:, leg] for values in self[-len(FootTrack._fields) :]))

    def toward(self, other: "FlatPose", share: Floats) -> "FlatPose":
        other = other._replace(
            rotation=rotations.nearest_sign(other.rotation, self.rotation),
            foot_rotation=rotations.nearest_sign(other.foot_rotation, self.foot_rotation),
        )
        return FlatPose(*(mix(a, b, share) for a, b in zip(self, other, strict=True))).normalised()

    def normalised(self) -> "FlatPose":
        return self._replace(rotation=unit(self.rotation), foot_rotation=unit(self.foot_rotation))


def bearing(heights: Floats, band: float) -> Floats:
    """Weights for the points of a sole that favour the lowest."""
    weights = np.exp((heights.min(axis=-1, keepdims=True) - heights) / band)
    return weights / weights.sum(axis=-1, keepdims=True)
