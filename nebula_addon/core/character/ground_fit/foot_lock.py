"""A footprint for each of a foot's contacts, and the way that its base takes between them."""

import numpy as np

from ...math import rotations
from ...math.arrays import Flags, Floats, Indices, Vectors, dot, length, smoothstep, unit
from ...math.local_frame import UP, up_of
from ...math.rigid import Rigid
from ...math.signals import Gaps, picked
from ..rig.character_rig import Leg
from .batch import BatchGround

# In leg lengths.
REACH = 0.7
SMALLEST_SOLE = 0.03
_UPHILL = 0.35

_STEEPEST_SOLE = np.tan(np.radians(35))  # against the smoothed ground
_RELEASE_SECONDS = 0.02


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
        eased[~self.touches] = 0
        return eased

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


def lock_base(
    ground: BatchGround,
    floor: Rigid,
    body_up: Vectors,
    leg: Leg,
    base: Vectors,
    contacts: Contacts,
    fps: float,
) -> Rigid:
    """Pin the pose's base through each contact. In the air it follows, easing off the offset."""
    to_floor, size = rotations.inverse(floor.rotation), leg.limb.length
    # On a slope feet land uphill, or the lower one would be out of reach and the upper cramped.
    # Sideways that is only needed for a wide stance, and would unbalance a narrow one.
    shift = np.array([min(abs(leg.home[0]) * 1.5, size), _UPHILL * size, 0])
    base = base + rotations.rotate(to_floor, body_up) * shift
    middles = (contacts.starts + contacts.stops) // 2
    level = Rigid(picked(floor.rotation, middles), contacts.means(floor.moved(base)))
    prints = _fitted(ground.at(middles), level, leg)
    rotation, position = (picked(np.asfortranarray(v), contacts.latest) for v in prints)
    offset = rotations.rotate(to_floor, position - floor.location) - base
    turn = rotations.to_vector(rotations.multiply(to_floor, rotation))
    both = contacts.bridge(np.concatenate([offset, turn], axis=1), _RELEASE_SECONDS * fps)
    rotation, position = floor @ Rigid(rotations.from_vector(both[:, 3:]), base + both[:, :3])
    return Rigid(rotation, _within_steps(position, contacts, size))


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
    depth = ground.heights(outline, normal, REACH * leg.limb.length)
    rise = -np.where(np.isfinite(depth), depth, 0.0)
    middle = leg.outline[:, :2].mean(axis=0)
    spread = leg.outline[:, :2] - middle
    # The ridge term leaves a tip, which has no slope of its own, on the smoothed ground's.
    ridge = np.eye(2) * len(spread) * (SMALLEST_SOLE * leg.limb.length / 3) ** 2
    slope = np.linalg.solve(spread.T @ spread + ridge, spread.T @ rise.T).T
    slope *= np.minimum(1, _STEEPEST_SOLE / np.maximum(length(slope), 1e-9))[:, None]
    tilt = rotations.between(UP, unit(np.column_stack([-slope, np.ones(len(slope))])))
    height = rise.mean(axis=1) - slope @ middle
    return Rigid(
        rotations.multiply(level.rotation, tilt), level.location + normal * height[:, None]
    )
