"""Plant one foot: a footprint for each contact, and a swing between them that clears the ground."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from .. import rotations
from ..arrays import (
    Flags,
    Floats,
    Matrices,
    Quaternions,
    Vectors,
    cross,
    dot,
    length,
    mix,
    smoothstep,
    tangent_part,
    unit,
)
from ..frame import UP, forward_of, right_of, up_of
from ..signals import bridge, ceiling, gap_progress, neighbours, running_sum, runs, slope_limited
from ..transforms import affine, decompose, invert, moved_cloud, origin, rigid, turn_about, turned
from .gait import Leg
from .ground import Ground
from .stance import FootTrack, bearing

# In leg lengths.
_REACH = 0.7
_LEAST_LIFT = 0.04
_FASTEST_LIFT = 4.0  # in the time of a stride
_SMALLEST_SOLE = 0.03
_SHORTEST_STEP = 0.01
_UPHILL = 0.35
_BEARING_BAND = 0.004
_STEEPEST_SOLE = np.tan(np.radians(35))  # against the smoothed ground
_MOST_PUSH = np.radians(28)
_RELEASE_SECONDS = 0.02


class Floor(NamedTuple):
    """The smoothed ground under the body at each step, in the planet's frame."""

    position: Vectors
    rotation: Quaternions


class Footsteps(NamedTuple):
    base: Matrices  # on the ground, in the planet's frame
    foot: Matrices
    lowest: Matrices  # the foot as low and as flat as it could swing

    def moved_by(self, matrix: Matrices) -> "Footsteps":
        return Footsteps(*(matrix @ matrices for matrices in self))

    @property
    def spare(self) -> Floats:
        return np.maximum(
            turned(invert(self.base), origin(self.foot) - origin(self.lowest)) @ UP, 0
        )

    def lowered(self, drop: Floats) -> Matrices:
        share = drop / np.maximum(self.spare, 1e-12)
        (place, turn, _), (low_place, low_turn, _) = decompose(self.foot), decompose(self.lowest)
        turn = unit(mix(turn, rotations.nearest_sign(low_turn, turn), share))
        return rigid(turn, mix(place, low_place, share))


@dataclass(frozen=True)
class Foot:
    """One foot's part in the poses, with the hip that it hangs from in the planet's frame."""

    leg: Leg
    track: FootTrack
    body_up: Vectors
    hip: Vectors
    reach: Floats
    stride_frames: float

    @property
    def planted(self) -> Flags:
        return self.track.contact > 0


def plant(ground: Ground, floor: Floor, foot: Foot, fps: float) -> Footsteps:
    track, leg = foot.track, foot.leg.limb.length
    position, rotation = _step_between_footprints(ground, floor, foot, fps)
    on_ground = rigid(rotation, position)
    placed, normal = on_ground @ rigid(track.rotation, track.location), up_of(rotation)
    padding = foot.leg.limb.sole.padding
    sole: Vectors = moved_cloud(placed, track.sole) + normal[:, None] * padding[:, None]
    is_down = stays_down(position, foot.planted, leg)
    push = _push_off(foot, origin(placed), sole[:, foot.leg.toe], rotation, is_down)
    placed, sole = push @ placed, moved_cloud(push, sole)
    heights = ground.height_over(sole, normal[:, None], _REACH * leg) - padding
    # Over a hole the foot keeps to where the ground would have been.
    level = dot(sole - position[:, None], normal[:, None]) - padding
    found = np.isfinite(heights)
    heights = np.where(found, heights, level + _REACH * leg * found.any(axis=1, keepdims=True))
    wanted = _clearance(position, track.clearance, foot.planted, leg)
    lift = _lift(wanted - heights.min(axis=1), foot.planted)
    lift = slope_limited(lift, _FASTEST_LIFT * leg / foot.stride_frames)
    shift = affine(np.eye(3), normal * lift[:, None] - _creep(sole, heights, normal, foot))
    room = heights + (lift - 0.3 * wanted)[:, None]
    return Footsteps(
        on_ground, shift @ placed, shift @ _tucked(foot, sole, room, rotation) @ placed
    )


def stays_down(position: Vectors, planted: Flags, leg: float) -> Flags:
    """A standing walker's phase runs on, but a step of no length must not lift the foot."""
    return _step_length(position, planted) < _SHORTEST_STEP * leg


def _step_length(position: Vectors, planted: Flags) -> Floats:
    before, after = neighbours(planted)
    return length(position[after] - position[before])


def _tucked(foot: Foot, sole: Vectors, room: Floats, footprint: Quaternions) -> Matrices:
    """The move that drops a swinging foot by the room under it, and then drops its heel."""
    spare = room.min(axis=1)
    toe = sole[np.arange(len(sole)), np.argmin(room, axis=1)]
    behind = dot(toe[:, None] - sole, forward_of(footprint)[:, None])
    pitch = np.arctan2(room - spare[:, None], behind)
    pitch = np.where(behind > _SMALLEST_SOLE * foot.leg.limb.length, pitch, np.inf).min(axis=1)
    pitch = np.where(np.isfinite(pitch), np.minimum(pitch, _MOST_PUSH), 0.0)
    turn = rotations.from_axis_angle(
        right_of(footprint), pitch * np.sin(np.pi * gap_progress(foot.planted))
    )
    return turn_about(turn, toe, toe - up_of(footprint) * spare[:, None])


def _step_between_footprints(
    ground: Ground, floor: Floor, foot: Foot, fps: float
) -> tuple[Vectors, Quaternions]:
    """Pin the base through each contact. In the air it follows the clip, easing off the offset."""
    planted, base, to_floor = foot.planted, foot.track.base, rotations.inverse(floor.rotation)
    # On a slope feet land uphill, or the lower one would be out of reach and the upper cramped.
    # Sideways that is only needed for a wide stance, and would unbalance a narrow one.
    leg = foot.leg.limb.length
    shift = [min(abs(foot.leg.home[0]) * 1.5, leg), _UPHILL * leg, 0]
    base = base + rotations.rotate(to_floor, foot.body_up) * shift
    free = floor.position + rotations.rotate(floor.rotation, base)
    contacts = runs(planted)
    middles = [(run.start + run.stop) // 2 for run in contacts]
    centres = np.array([free[run].mean(axis=0) for run in contacts])
    position, rotation = _footprints(ground, centres, floor.rotation[middles], foot.leg)
    which = np.maximum(np.cumsum(np.diff(planted, prepend=False) & planted) - 1, 0)
    offset: Vectors = rotations.rotate(to_floor, position[which] - floor.position) - base
    turn = rotations.to_vector(rotations.multiply(to_floor, rotation[which]))
    offset = bridge(offset, planted, _RELEASE_SECONDS * fps)
    turn = bridge(turn, planted, _RELEASE_SECONDS * fps)
    return (
        _never_backward(
            floor.position + rotations.rotate(floor.rotation, base + offset), planted, leg
        ),
        rotations.multiply(floor.rotation, rotations.from_vector(turn)),
    )


def _never_backward(position: Vectors, planted: Flags, leg: float) -> Vectors:
    """In a short first step the growing stride would drag the foot back before it swings."""
    before, after = neighbours(planted)
    step = position[after] - position[before]
    behind = np.minimum(dot(position - position[before], unit(step)), 0)
    is_short = 1 - smoothstep(length(step) / leg, 0.8, 1.1)
    return position - unit(step) * (behind * is_short)[:, None]


def _push_off(
    foot: Foot, ankle: Vectors, toe: Vectors, footprint: Quaternions, is_down: Flags
) -> Matrices:
    """Lift the heel of a trailing foot that is nearly out of reach, so the body need not crouch."""
    if foot.leg.limb.foot is None or not foot.leg.limb.chain:
        return np.eye(4)
    axis, to_hip = -right_of(footprint), foot.hip - ankle
    gain = dot(cross(axis, ankle - toe), unit(to_hip))
    # Near the limit of its gain, more turn would only wrench the ankle.
    most = _MOST_PUSH * np.clip(gain / np.maximum(length(ankle - toe), 1e-9), 0, 1)
    turn: Floats = np.clip((length(to_hip) - foot.reach) / np.maximum(gain, 1e-9), 0, most)
    trails = smoothstep(dot(unit(to_hip), forward_of(footprint)), 0.0, 0.2)
    turn = ceiling(turn * trails * is_down, foot.stride_frames / 4)
    return turn_about(rotations.from_axis_angle(axis, turn), toe, toe)


def _creep(sole: Vectors, heights: Floats, normal: Vectors, foot: Foot) -> Vectors:
    """How far the sole has still slipped in each contact, from blending clips and pushing off."""
    weights = bearing(np.maximum(heights[1:], heights[:-1]), _BEARING_BAND * foot.leg.limb.length)
    steps = np.einsum("sp,spi->si", weights, np.diff(sole, axis=0))
    total = running_sum(tangent_part(steps, normal[1:]))
    for run in runs(foot.planted):
        total[run] -= total[run].mean(axis=0)
    return bridge(total, foot.planted)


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
    arch = np.minimum(_LEAST_LIFT * leg, 0.5 * _step_length(position, planted))
    least = arch * np.sin(np.pi * gap_progress(planted))
    return np.where(planted, 0.0, np.maximum(least, np.minimum(own, _LEAST_LIFT * leg)))


def _lift(needed: Floats, planted: Flags) -> Floats:
    """Exactly what is needed in a contact; in a swing, a smooth arch over all that is needed."""
    level = bridge(needed, planted)
    extra = np.maximum(needed - level, 0)
    arch = np.sin(np.pi * gap_progress(planted))
    for swing in runs(~planted):
        smooth = ceiling(extra[swing], (swing.stop - swing.start) / 2) * np.sqrt(arch[swing])
        extra[swing] = np.maximum(extra[swing], smooth)
    return level + extra
