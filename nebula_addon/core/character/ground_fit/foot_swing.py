"""Plant one foot: a sole that rests on each footprint, and swings that clear the ground."""

from typing import NamedTuple

import numpy as np

from ...math import rotations
from ...math.arrays import (
    Flags,
    Floats,
    Vectors,
    cross,
    dot,
    length,
    smoothstep,
    tangent_part,
    unit,
)
from ...math.local_frame import forward_of, up_of
from ...math.rigid import Rigid
from ...math.signals import ceiling, picked, running_sum, slope_limited
from ..clips.clip import Clip, Leg
from ..clips.contacts import FootTrack, bearing
from .foot_lock import REACH, SMALLEST_SOLE, Contacts, lock_base
from .underfoot import BatchGround

# In leg lengths.
_LEAST_LIFT, _SHORT_STEP_LIFT, _HIGHEST_LIFT = 0.04, 0.075, 0.25
_FASTEST_LIFT = 4.0  # in the time of a stride
_SHORTEST_STEP = 0.01
_BEARING_BAND = 0.004
_MOST_PUSH = np.radians(28)
_VISIBLE_LIFT = 0.035  # of the body's height


class FootPlacement(NamedTuple):
    """One entry a step, in the planet's frame."""

    base: Rigid  # on the ground
    foot: Rigid
    lowest: Rigid  # the foot as low and as flat as it could be
    spare: Floats  # how much lower that is
    is_down: Flags

    def moved_by(self, move: Rigid) -> "FootPlacement":
        return self._replace(
            base=move @ self.base, foot=move @ self.foot, lowest=move @ self.lowest
        )

    def lowered(self, drop: Floats) -> Rigid:
        if not drop.any():
            return self.foot
        return self.foot.toward(self.lowest, drop / np.maximum(self.spare, 1e-12))


class PosedFoot(NamedTuple):
    """One foot's part in the poses, with the hip that it hangs from in the planet's frame."""

    leg: Leg
    track: FootTrack
    contacts: Contacts
    hip: Vectors
    reach: Floats
    cycle: Clip
    body_height: float


class _BaseAxes(NamedTuple):
    """Of the base."""

    up: Vectors
    forward: Vectors
    right: Vectors


def plant(
    ground: BatchGround, floor: Rigid, body_up: Vectors, foot: PosedFoot, fps: float
) -> FootPlacement:
    """`floor` is the smoothed ground under the body."""
    track, leg, contacts = foot.track, foot.leg.limb.length, foot.contacts
    base = lock_base(ground, floor, body_up, foot.leg, track.base, contacts, fps)
    up, forward = up_of(base.rotation), forward_of(base.rotation)
    axes = _BaseAxes(up, forward, cross(forward, up))
    step_length = length(contacts.steps(base.location))
    # A standing walker's phase runs on, but a step of no length must not lift the foot.
    is_down = step_length < _SHORTEST_STEP * leg
    placed, sole = _pushed_off(foot, base @ Rigid(track.rotation, track.location), axes, is_down)
    heights = _heights(ground, foot.leg, sole, base.location, up)
    wanted = _clearance(foot, step_length)
    lift = _lift(wanted - heights.min(axis=1), contacts)
    lift = contacts.batch.along(slope_limited, lift, _FASTEST_LIFT * leg / foot.cycle.stride_frames)
    shift = up * lift[:, None] - _creep(sole, heights, up, contacts, leg)
    tucked = _tucked(sole, heights + (lift - 0.3 * wanted)[:, None], axes, leg) @ placed
    spare = np.maximum(dot(placed.location - tucked.location, up), 0)
    return FootPlacement(base, placed.shifted(shift), tucked.shifted(shift), spare, is_down)


def _pushed_off(
    foot: PosedFoot, placed: Rigid, axes: _BaseAxes, is_down: Flags
) -> tuple[Rigid, Vectors]:
    """The foot and its sole, with its heel lifted where it trails and is nearly out of reach.

    That spares the body a crouch.
    """
    limb, sole, up = foot.leg.limb, foot.track.sole, axes.up
    if limb.foot is not None and limb.chain:
        toe = placed.moved(sole[:, foot.leg.toe]) + up * limb.sole.padding[foot.leg.toe]
        turn = rotations.from_axis_angle(
            -axes.right, _push(foot, placed.location, toe, axes, is_down)
        )
        placed, up = Rigid.about(turn, toe, toe) @ placed, rotations.rotate(turn, up)
    sole = placed.moved_cloud(sole)
    if limb.sole.padding.any():
        sole += up[:, None] * limb.sole.padding[:, None]
    return placed, sole


def _push(foot: PosedFoot, ankle: Vectors, toe: Vectors, axes: _BaseAxes, is_down: Flags) -> Floats:
    lever, toward_hip = ankle - toe, unit(foot.hip - ankle)
    gain = dot(cross(lever, axes.right), toward_hip)
    # Near the limit of its gain, more turn would only wrench the ankle.
    most = _MOST_PUSH * np.maximum(gain / np.maximum(length(lever), 1e-9), 0)
    needed = np.maximum(length(foot.hip - ankle) - foot.reach, 0) / np.maximum(gain, 1e-9)
    trails = smoothstep(dot(toward_hip, axes.forward), 0.0, 0.2)
    push = np.minimum(needed, most) * trails * is_down
    return foot.contacts.batch.along(ceiling, push, foot.cycle.stride_frames / 4)


def _heights(ground: BatchGround, leg: Leg, sole: Vectors, base: Vectors, up: Vectors) -> Floats:
    """Of each point of the sole over the ground."""
    reach, padding = REACH * leg.limb.length, leg.limb.sole.padding
    heights = ground.heights(sole, up, reach) - padding
    if (found := np.isfinite(heights)).all():
        return heights
    # Over a hole the foot keeps to where the ground would have been.
    level = dot(sole - base[:, None], up[:, None]) - padding
    return np.where(found, heights, level + reach * found.any(axis=1, keepdims=True))


def _tucked(sole: Vectors, room: Floats, axes: _BaseAxes, leg: float) -> Rigid:
    """The move that drops a foot by the room under it, and then drops its heel."""
    spare = room.min(axis=1)
    toe = np.asfortranarray(sole[np.arange(len(sole)), room.argmin(axis=1)])
    behind = dot(toe[:, None] - sole, axes.forward[:, None])
    is_heel = behind > SMALLEST_SOLE * leg
    slope = np.where(is_heel, (room - spare[:, None]) / np.maximum(behind, 1e-12), np.inf)
    pitch = np.minimum(np.arctan(slope.min(axis=1)), _MOST_PUSH) * is_heel.any(axis=1)
    turn = rotations.from_axis_angle(axes.right, pitch)
    return Rigid.about(turn, toe, toe - axes.up * spare[:, None])


def _creep(sole: Vectors, heights: Floats, up: Vectors, contacts: Contacts, leg: float) -> Vectors:
    """How far the sole has still slipped in each contact, from blending clips and pushing off."""
    weights = bearing(np.maximum(heights[1:], heights[:-1]), _BEARING_BAND * leg)
    steps = np.einsum("sp,spi->si", weights, sole[1:] - sole[:-1])
    total = running_sum(tangent_part(steps, up[1:]))
    return contacts.bridge(total - picked(contacts.means(total), contacts.latest))


def _clearance(foot: PosedFoot, step_length: Floats) -> Floats:
    """The least room to leave under the sole: none in a contact, and some in any real step."""
    contacts, own, leg = foot.contacts, foot.track.clearance, foot.leg.limb.length
    # A short step, as on stopping, is slow. Unless it is picked up well it looks like a slip.
    is_short = 1 - smoothstep(step_length / foot.cycle.stride, 0.35, 0.6)
    # The eye judges that against the whole body, so short legs are picked up further.
    short_lift = np.clip(_VISIBLE_LIFT * foot.body_height / leg, _SHORT_STEP_LIFT, _HIGHEST_LIFT)
    highest = (_LEAST_LIFT + (short_lift - _LEAST_LIFT) * is_short) * leg
    least = np.minimum(highest, 0.5 * step_length) * contacts.arch ** (1 - 0.35 * is_short)
    return np.where(contacts.known, 0.0, np.maximum(least, np.minimum(own, _LEAST_LIFT * leg)))


def _lift(needed: Floats, contacts: Contacts) -> Floats:
    """Exactly what is needed in a contact; in a swing, a smooth arch over all that is needed."""
    level = contacts.bridge(needed)
    extra = np.maximum(needed - level, 0)
    starts, stops = contacts.swings()
    # Swings of one length are smoothed together, a column each.
    for count in set((stops - starts).tolist()):
        swings = np.arange(count)[:, None] + starts[stops - starts == count]
        smooth = ceiling(extra[swings], count / 2) * np.sqrt(contacts.arch[swings])
        extra[swings] = np.maximum(extra[swings], smooth)
    return level + extra
