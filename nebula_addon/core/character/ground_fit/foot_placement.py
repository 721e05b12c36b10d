"""Place one foot: locked on a footprint through each contact, and clear of the ground between."""

from typing import NamedTuple

import numpy as np

from ...math import rotations
from ...math.arrays import (
    Flags,
    Floats,
    Indices,
    Vectors,
    cross,
    dot,
    length,
    smoothstep,
    tangent_part,
    unit,
)
from ...math.local_frame import UP, forward_of, up_of
from ...math.rigid import Rigid
from ...math.signals import Gaps, ceiling, picked, running_sum, slope_limited, slope_of
from ..pose import FootTrack, bearing
from ..rig.character_rig import CharacterRig, Leg
from .batch import BatchGround, PoseBatch
from .treads import on_treads, room_between

# In leg lengths.
_REACH = 0.7
_SMALLEST_SOLE = 0.03
_UPHILL = 0.35
_LEAST_LIFT, _SHORT_STEP_LIFT, _HIGHEST_LIFT = 0.04, 0.075, 0.25
_FASTEST_LIFT = 4.0  # in the body's time of response
_SHORTEST_STEP, _FULL_STEP = 0.01, 1.4
_BEARING_BAND = 0.004

_STEEPEST_SOLE = np.tan(np.radians(35))  # against the smoothed ground
_RELEASE_SECONDS = 0.02
_MOST_PUSH = np.radians(28)
_VISIBLE_LIFT, _CLEAR_LIFT, _SOLE_BAND = 0.035, 0.026, 0.01  # of the body's height
_PICK_UP_SECONDS = 0.08
_NEARLY_FULL = 0.8, 0.95  # of the clip's stride


class Contacts(Gaps):
    """The rows on which a foot is planted. The gaps are its swings, and none leaves its span."""

    def __init__(self, planted: Flags, span: Indices) -> None:
        """`span` rises from each unbroken stretch of one character's rows to the next."""
        self.touches: Flags = np.bincount(span, planted).take(span) > 0
        # A span with no contact passes for one long one, to which `bridge` gives no say.
        super().__init__(planted | ~self.touches)
        self._span, before, after = span, self.before, self.after
        has_before, has_after = span[before] == span, span[after] == span
        self.before = np.where(has_before, before, after)
        self.after = np.where(has_after, after, before)
        self.joined &= span[1:] == span[:-1]
        lands, lifts = self.known.copy(), self.known.copy()
        lands[1:] &= ~self.joined
        lifts[:-1] &= ~self.joined
        self.starts, self.stops = np.flatnonzero(lands), np.flatnonzero(lifts) + 1
        self.latest: Indices = lands.cumsum()[self.before] - 1  # the contact that began last
        # A swing that the end of its span cuts off is half of one, with its top at that end.
        rows, sizes = np.arange(len(span)), np.bincount(span)
        ends = sizes.cumsum()
        is_first, is_last = self.before > rows, self.after < rows
        self.origins: Indices = np.where(is_first, (ends - sizes)[span], self.before)
        self._goals = np.where(is_last, ends[span] - 1, self.after)
        share = (rows - self.origins) / np.maximum(self._goals - self.origins, 1)
        self.arch: Floats = np.sin(np.pi * (share + is_first) / (1 + (is_first | is_last)))

    def bridge(self, values: Floats, inertia: float = 0.0) -> Floats:
        eased = super().bridge(values, inertia)
        return eased if self.touches.all() else (eased.T * self.touches).T

    def swings(self) -> tuple[Indices, Indices]:
        """The start and the stop of each swing that lies between two contacts."""
        span = self._span[self.starts]
        is_whole = span[1:] == span[:-1]
        return self.stops[:-1][is_whole], self.starts[1:][is_whole]

    def means(self, values: Vectors) -> Vectors:
        """The mean of the values in each contact."""
        sums: Vectors = np.add.reduceat(values * self.known[:, None], self.starts)
        return np.asfortranarray(sums / (self.stops - self.starts)[:, None])

    def steps(self, position: Vectors) -> Vectors:
        """The way from where each swing starts to where it ends; zero in a contact."""
        return picked(position, self._goals) - picked(position, self.origins)


def _locked_base(
    ground: BatchGround,
    floor: Rigid,
    body_up: Vectors,
    leg: Leg,
    base: Vectors,
    contacts: Contacts,
    fps: float,
) -> tuple[Rigid, Flags]:
    """Pin the pose's base through each contact. In the air it follows, easing off the offset.

    Also returns the rows on which it stands at a step, or goes to or from one.
    """
    to_floor, size = rotations.inverse(floor.rotation), leg.limb.length
    # On a slope feet land uphill, or the lower one would be out of reach and the upper cramped.
    # Sideways that is only needed for a wide stance, and would unbalance a narrow one.
    shift = np.array([min(abs(leg.home[0]) * 1.5, size), _UPHILL * size, 0])
    base = base + rotations.rotate(to_floor, body_up) * shift
    middles = (contacts.starts + contacts.stops) // 2
    level = Rigid(picked(floor.rotation, middles), contacts.means(floor.moved(base)))
    under = ground.at(middles)
    prints, at_step = on_treads(under, _fitted(under, level, leg), picked(body_up, middles), leg)
    rotation, position = (picked(np.asfortranarray(v), contacts.latest) for v in prints)
    offset = rotations.rotate(to_floor, position - floor.location) - base
    turn = rotations.to_vector(rotations.multiply(to_floor, rotation))
    both = contacts.bridge(np.concatenate([offset, turn], axis=1), _RELEASE_SECONDS * fps)
    rotation, position = floor @ Rigid(rotations.from_vector(both[:, 3:]), base + both[:, :3])
    at_step = at_step[contacts.latest] | at_step[contacts.latest[contacts.after]]
    return Rigid(rotation, _within_steps(position, contacts, size)), at_step


def _within_steps(position: Vectors, contacts: Contacts, leg: float) -> Vectors:
    """Keep a foot from being dragged behind the start of a short step, or past its end."""
    step = contacts.steps(position)
    onward, whole = unit(step), length(step)
    gone = dot(position - picked(position, contacts.origins), onward)
    stray = gone - np.clip(gone, 0, whole)
    is_short = 1 - smoothstep(whole / leg, 0.8, 1.1)
    return position - onward * (stray * is_short)[:, None]


def _fitted(ground: BatchGround, level: Rigid, leg: Leg) -> Rigid:
    """Fit the sole to the ground under each of these places on the floor."""
    normal = up_of(level.rotation)
    outline = level.moved_cloud(leg.outline[None])
    depth = ground.heights(outline, normal, _REACH * leg.limb.length)
    rise = -np.where(np.isfinite(depth), depth, 0.0)
    middle = leg.outline[:, :2].mean(axis=0)
    spread = leg.outline[:, :2] - middle
    # The ridge term leaves a tip, which has no slope of its own, on the smoothed ground's.
    ridge = np.eye(2) * len(spread) * (_SMALLEST_SOLE * leg.limb.length / 3) ** 2
    slope = np.linalg.solve(spread.T @ spread + ridge, spread.T @ rise.T).T
    slope *= np.minimum(1, _STEEPEST_SOLE / np.maximum(length(slope), 1e-9))[:, None]
    tilt = rotations.between(UP, unit(np.column_stack([-slope, np.ones(len(slope))])))
    height = rise.mean(axis=1) - slope @ middle
    return Rigid(
        rotations.multiply(level.rotation, tilt), level.location + normal * height[:, None]
    )


class FootPlacement(NamedTuple):
    """Where a foot is on each row, in the planet's frame."""

    base: Rigid  # on the ground
    foot: Rigid
    lowest: Rigid  # the foot as low and as flat as it could be
    spare: Floats  # how much lower that is
    is_down: Flags

    def moved_by(self, move: Rigid) -> "FootPlacement":
        return FootPlacement(move @ self.base, move @ self.foot, move @ self.lowest, *self[3:])

    def lowered(self, drop: Floats) -> Rigid:
        if not drop.any():
            return self.foot
        return self.foot.toward(self.lowest, drop / np.maximum(self.spare, 1e-12))


class PosedFoot(NamedTuple):
    """One foot's part in the flat pose, and the hip that it hangs from."""

    leg: Leg
    track: FootTrack
    contacts: Contacts
    airborne: Flags
    hip: Vectors  # in character space, as is the ankle
    ankle: Vectors
    hip_planet: Vectors
    reach: Floats


class _BaseAxes(NamedTuple):
    up: Vectors
    forward: Vectors
    right: Vectors


def place_foot(
    rig: CharacterRig,
    foot: PosedFoot,
    ground: BatchGround,
    floor: Rigid,
    body_up: Vectors,
    batch: PoseBatch,
    pick_up: Floats | float,
) -> FootPlacement:
    """Place a foot on every row. `floor` is the smoothed ground under the body."""
    track, leg, contacts = foot.track, foot.leg.limb.length, foot.contacts
    base, at_step = _locked_base(ground, floor, body_up, foot.leg, track.base, contacts, batch.fps)
    up, forward = up_of(base.rotation), forward_of(base.rotation)
    axes = _BaseAxes(up, forward, cross(forward, up))
    step_length = length(contacts.steps(base.location))
    # Contacts may come and go under a standing body, but a step of no length is no lift.
    is_down = (step_length < _SHORTEST_STEP * leg) & contacts.touches
    placed = base @ Rigid(track.rotation, track.location)
    placed, sole = _pushed_off(foot, placed, axes, is_down, batch, rig.response_frames / 4)
    heights = _heights(ground, foot.leg, sole, base.location, up)
    clear = pick_up * (1 - smoothstep(step_length / rig.full_step, *_NEARLY_FULL))
    if clear.any():
        clear *= _picked_up(rig, foot, sole, heights, floor, step_length, batch)
    wanted = np.maximum(_clearance(rig, foot, step_length), clear)
    creep = _creep(sole, heights, up, contacts, leg)
    rows = np.flatnonzero(at_step)
    # The small moves that follow do not matter on a slope, but they can cross the edge of a step.
    if len(rows):
        held, under = sole[rows] - creep[rows, None], ground.at(rows)
        heights[rows] = _heights(under, foot.leg, held, base.location[rows], up[rows])
        over_edges = np.minimum(
            heights[rows].min(axis=1), room_between(under, foot.leg, held, up[rows])
        )
        heights[rows] += (over_edges - heights[rows].min(axis=1))[:, None]
    lift = _lift((wanted - heights.min(axis=1)) * ~foot.airborne, contacts)
    lift = batch.along(slope_limited, lift, _FASTEST_LIFT * leg / rig.response_frames)
    shift = up * lift[:, None] - creep
    least = np.maximum(0.3 * wanted, clear)
    tuck = _tucked(sole, heights + (lift - least)[:, None], axes, leg)
    tucked = tuck @ placed
    if len(rows):
        low = (tuck.moved_cloud(sole) + shift[:, None])[rows]
        short = np.maximum(least[rows] - room_between(under, foot.leg, low, up[rows]), 0)
        tucked.location[rows] += up[rows] * short[:, None]
    spare = np.maximum(dot(placed.location - tucked.location, up), 0)
    return FootPlacement(base, placed.shifted(shift), tucked.shifted(shift), spare, is_down)


def _pushed_off(
    foot: PosedFoot, placed: Rigid, axes: _BaseAxes, is_down: Flags, batch: PoseBatch, easing: float
) -> tuple[Rigid, Vectors]:
    """The foot and its sole, with its heel lifted where it trails and is nearly out of reach.

    That spares the body a crouch.
    """
    limb, sole, up = foot.leg.limb, foot.track.sole, axes.up
    if limb.foot is not None and limb.chain:
        toe = placed.moved(sole[:, foot.leg.toe]) + up * limb.sole.padding[foot.leg.toe]
        push = batch.along(ceiling, _push(foot, placed.location, toe, axes) * is_down, easing)
        turn = rotations.from_axis_angle(-axes.right, push)
        placed, up = Rigid.about(turn, toe, toe) @ placed, rotations.rotate(turn, up)
    sole = placed.moved_cloud(sole)
    if limb.sole.padding.any():
        sole += up[:, None] * limb.sole.padding[:, None]
    return placed, sole


def _push(foot: PosedFoot, ankle: Vectors, toe: Vectors, axes: _BaseAxes) -> Floats:
    lever, toward_hip = ankle - toe, unit(foot.hip_planet - ankle)
    gain = dot(cross(lever, axes.right), toward_hip)
    # Near the limit of its gain, more turn would only wrench the ankle.
    most = _MOST_PUSH * np.maximum(gain / np.maximum(length(lever), 1e-9), 0)
    needed = np.maximum(length(foot.hip_planet - ankle) - foot.reach, 0) / np.maximum(gain, 1e-9)
    trails = smoothstep(dot(toward_hip, axes.forward), 0.0, 0.2)
    return np.minimum(needed, most) * trails


def _heights(ground: BatchGround, leg: Leg, sole: Vectors, base: Vectors, up: Vectors) -> Floats:
    """The height of each point of the sole over the ground."""
    reach, padding = _REACH * leg.limb.length, leg.limb.sole.padding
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
    is_heel = behind > _SMALLEST_SOLE * leg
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


def _clearance(rig: CharacterRig, foot: PosedFoot, step_length: Floats) -> Floats:
    """The least room to leave under the sole: none in a contact, and some in any real step."""
    contacts, own, leg = foot.contacts, foot.track.clearance, foot.leg.limb.length
    # A short step, as on stopping, is slow. Unless it is picked up well it looks like a slip.
    is_short = 1 - smoothstep(step_length / max(rig.full_step, _FULL_STEP * leg), 0.35, 0.6)
    # The eye judges that against the whole body, so short legs are picked up further.
    short_lift = np.clip(_VISIBLE_LIFT * rig.height / leg, _SHORT_STEP_LIFT, _HIGHEST_LIFT)
    highest = (_LEAST_LIFT + (short_lift - _LEAST_LIFT) * is_short) * leg
    least = np.minimum(highest, 0.5 * step_length) * contacts.arch ** (1 - 0.35 * is_short)
    return np.where(contacts.known, 0.0, np.maximum(least, np.minimum(own, _LEAST_LIFT * leg)))


def _picked_up(
    rig: CharacterRig,
    foot: PosedFoot,
    sole: Vectors,
    heights: Floats,
    floor: Rigid,
    step_length: Floats,
    batch: PoseBatch,
) -> Floats:
    """The room under a foot that does not outrun the body: with less, it seems to drift."""
    contacts, rows = foot.contacts, np.arange(len(sole))
    own, body = (batch.together(slope_of(batch.apart(v))) for v in (sole, floor.location))
    is_lowest = heights < heights.min(axis=1, keepdims=True) + _SOLE_BAND * rig.height
    onward = np.where(is_lowest, dot(own, unit(body)[:, None]), np.inf).min(axis=1)
    lags = (1 - smoothstep(onward / np.maximum(length(body), 1e-9), 0.5, 0.9)) * ~contacts.known
    lags = np.minimum(batch.along(ceiling, lags, _PICK_UP_SECONDS * batch.fps), 1)
    aloft = np.minimum(np.abs(rows - contacts.before), np.abs(contacts.after - rows))
    highest = np.minimum(
        min(_CLEAR_LIFT * rig.height, _HIGHEST_LIFT * foot.leg.limb.length), 3 * step_length
    )
    return highest * lags * np.minimum(aloft / (_PICK_UP_SECONDS * batch.fps), 1)


def _lift(needed: Floats, contacts: Contacts) -> Floats:
    """A foot's lift: exactly what is needed in a contact, and a smooth arch over it in a swing."""
    level = contacts.bridge(needed)
    extra = np.maximum(needed - level, 0)
    starts, stops = contacts.swings()
    # Swings of one length are smoothed together, a column each.
    for count in set((stops - starts).tolist()):
        swings = np.arange(count)[:, None] + starts[stops - starts == count]
        smooth = ceiling(extra[swings], count / 2) * np.sqrt(contacts.arch[swings])
        extra[swings] = np.maximum(extra[swings], smooth)
    return level + extra
