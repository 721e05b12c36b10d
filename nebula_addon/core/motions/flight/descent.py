"""Between an orbit and the ground. It is planned in the planet's frame, and so ends at rest there.

A launch is a descent played backward.
"""

import numpy as np

from ...math import rotations
from ...math.arrays import (
    Floats,
    Quaternions,
    Vectors,
    angle_about,
    cross,
    dot,
    length,
    smoothstep,
    unit,
    unit_or,
)
from ...math.local_frame import UP, right_of
from ...world.bodies import RigidPose

# The share of a descent in which it travels over the ground. The rest is straight down.
GLIDE = 0.8
_AS_STEADY = 1e-6


def glide(orbit: RigidPose, velocity: Vectors, spot: Vectors | None, frames: int) -> RigidPose:
    """Brake from an orbit to over a spot, or to wherever it comes to a halt, at the same height."""
    outward, radius = unit(orbit.position), length(orbit.position)
    axis = unit_or(cross(outward, velocity), -right_of(orbit.frame), 1e-9 * float(radius))
    unbraked = dot(cross(outward, velocity), axis) / radius * GLIDE * frames
    along, aside = unbraked / 2, np.zeros(())
    if spot is not None:
        aside = np.arcsin(np.clip(dot(unit(spot), axis), -1, 1))
        # Of the laps that end over the spot, take the easiest, and sooner fly on than turn back.
        least = along - np.pi / 2
        along = least + (angle_about(outward, spot, axis) - least) % (2 * np.pi)
    share = np.minimum(_progress(frames) / GLIDE, 1)
    onward = along * smoothstep(share) + unbraked * share * (1 - share) ** 2
    turn = rotations.multiply(
        rotations.from_axis_angle(axis, onward),
        rotations.from_axis_angle(cross(outward, axis), aside * smoothstep(share)),
    )
    return RigidPose(rotations.rotate(turn, orbit.position), rotations.multiply(turn, orbit.frame))


def lowered(gliding: RigidPose, rest: RigidPose) -> RigidPose:
    """Bring a glide down, so that it ends exactly as `rest` stands."""
    share = _progress(len(gliding.position) - 1)
    # It stays high while it travels, to clear the hills.
    down = smoothstep(share**2)[:, None]
    high, low = length(gliding.position[0]), length(rest.position)
    position = gliding.position * (1 + (low / high - 1) * down)
    position += (rest.position - position[-1]) * down
    return RigidPose(position, _turned_to(rest.frame, gliding.frame, smoothstep(share, 0.4, 0.95)))


def _turned_to(end: Quaternions, frames: Quaternions, share: Floats) -> Quaternions:
    """The short way. For a half turn, which rounding must not decide, the gentler way."""
    left = rotations.to_vector(rotations.multiply(rotations.inverse(frames[-1]), end))
    ways = [left]
    if length(left) > np.pi - rotations.OPPOSITE:
        ways = sorted([left, left - 2 * np.pi * unit(left)], key=lambda way: -float(way @ UP))
    options = [rotations.multiply(frames, rotations.from_vector(w * share[:, None])) for w in ways]
    steadiness = [np.abs(dot(option[1:], option[:-1])).min() for option in options]
    return options[-1] if steadiness[-1] > steadiness[0] + _AS_STEADY else options[0]


def _progress(frames: int) -> Floats:
    return np.linspace(0, 1, frames + 1)
