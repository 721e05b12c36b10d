"""Plant one foot: a footprint for each contact, and a swing between them that clears the ground."""

from typing import NamedTuple

import numpy as np

from .. import rotations
from ..arrays import Flags, Floats, Matrices, Quaternions, Vectors, length, unit
from ..frame import UP, up_of
from ..signals import bridge, ceiling, gap_progress, neighbours, runs
from ..transforms import moved_cloud, rigid
from .gait import Leg, Poses
from .ground import Ground

# In leg lengths.
_REACH = 0.7
_LEAST_LIFT = 0.05
_SMALLEST_SOLE = 0.03
_STEEPEST_SOLE = np.tan(np.radians(35))  # against the smoothed ground
_RELEASE_SECONDS = 0.02


class Floor(NamedTuple):
    """The smoothed ground under the body at each step, in the planet's frame."""

    position: Vectors
    rotation: Quaternions


class Footsteps(NamedTuple):
    base: Matrices  # on the ground, in the planet's frame
    foot: Matrices


def plant(
    ground: Ground, floor: Floor, poses: Poses, index: int, leg: Leg, fps: float
) -> Footsteps:
    planted = poses.contact[:, index] > 0
    base = poses.base[:, index]
    position, rotation = floor.position + rotations.rotate(floor.rotation, base), floor.rotation
    if planted.any():
        position, rotation = _step_between_footprints(
            ground, floor, position, base, planted, leg, fps
        )
    on_ground = rigid(rotation, position)
    foot = on_ground @ rigid(poses.foot_rotation[:, index], poses.foot_location[:, index])
    if planted.any():
        normal = up_of(rotation)
        sole = moved_cloud(foot, poses.sole[:, index])
        heights = ground.height_over(sole, normal[:, None], _REACH * leg.limb.length).min(axis=1)
        wanted = _clearance(position, poses.clearance[:, index], planted, leg.limb.length)
        lift = _lift(np.where(np.isfinite(heights), wanted - heights, 0.0), planted)
        foot[:, :3, 3] += normal * lift[:, None]
    return Footsteps(on_ground, foot)


def _step_between_footprints(
    ground: Ground, floor: Floor, free: Vectors, base: Vectors, planted: Flags, leg: Leg, fps: float
) -> tuple[Vectors, Quaternions]:
    """Pin the base through each contact. In the air it follows the clip, easing off the offset."""
    contacts = runs(planted)
    middles = [(run.start + run.stop) // 2 for run in contacts]
    centres = np.array([free[run].mean(axis=0) for run in contacts])
    position, rotation = _footprints(ground, centres, floor.rotation[middles], leg)
    which = np.maximum(np.cumsum(np.diff(planted, prepend=False) & planted) - 1, 0)
    to_floor = rotations.inverse(floor.rotation)
    offset = rotations.rotate(to_floor, position[which] - floor.position) - base
    turn = rotations.to_vector(rotations.multiply(to_floor, rotation[which]))
    offset = bridge(offset, planted, _RELEASE_SECONDS * fps)
    turn = bridge(turn, planted, _RELEASE_SECONDS * fps)
    return (
        floor.position + rotations.rotate(floor.rotation, base + offset),
        rotations.multiply(floor.rotation, rotations.from_vector(turn)),
    )


def _footprints(
    ground: Ground, centres: Vectors, frames: Quaternions, leg: Leg
) -> tuple[Vectors, Quaternions]:
    """Fit the sole to the ground under each centre."""
    normal = up_of(frames)
    outline = centres[:, None] + rotations.rotate(frames[:, None], leg.outline)
    depth = ground.height_over(outline, normal[:, None], _REACH * leg.limb.length)
    rise = -np.where(np.isfinite(depth), depth, 0.0)
    middle = leg.outline[:, :2].mean(axis=0)
    spread = leg.outline[:, :2] - middle
    # The ridge term leaves a tip, which has no slope of its own, on the smoothed ground's.
    ridge = np.eye(2) * len(spread) * (_SMALLEST_SOLE * leg.limb.length / 3) ** 2
    slope = np.linalg.solve(spread.T @ spread + ridge, spread.T @ rise.T).T
    slope *= np.minimum(1, _STEEPEST_SOLE / np.maximum(length(slope), 1e-9))[:, None]
    tilt = rotations.between(UP, unit(np.column_stack([-slope, np.ones(len(slope))])))
    height = rise.mean(axis=1) - slope @ middle
    return centres + normal * height[:, None], rotations.multiply(frames, tilt)


def _clearance(position: Vectors, own: Floats, planted: Flags, leg: float) -> Floats:
    """The least room to leave under the sole: none in a contact, and some in any real step."""
    before, after = neighbours(planted)
    arch = np.minimum(_LEAST_LIFT * leg, 0.2 * length(position[after] - position[before]))
    least = arch * np.sin(np.pi * gap_progress(planted))
    return np.where(planted, 0.0, np.maximum(least, np.minimum(own, _LEAST_LIFT * leg)))


def _lift(needed: Floats, planted: Flags) -> Floats:
    """Exactly what is needed in a contact; in a swing, a smooth arch over all that is needed."""
    level = bridge(needed, planted)
    extra = np.maximum(needed - level, 0)
    arch = np.sin(np.pi * gap_progress(planted))
    for swing in runs(~planted):
        smooth = ceiling(extra[swing], (swing.stop - swing.start) / 4) * np.sqrt(arch[swing])
        extra[swing] = np.maximum(extra[swing], smooth)
    return level + extra
