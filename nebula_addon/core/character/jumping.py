"""What a character does round a jump: its steps, its jump clips, and its posture without any.

On the ground the feet are always the gait's, so that a jump can be made at any speed.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ..math.arrays import Floats, dot, length, smoothstep
from ..math.local_frame import FORWARD
from ..math.signals import blur, slope_of
from ..path.trajectory import Trajectory
from .blend import Covers, Layer, blend
from .clips.clip import Gait, JumpPart
from .posture import Posture, limited_pitch

_SHIFTS = np.linspace(-0.5, 0.5, 41)  # of the phase, in strides
_STRIDES_TO_ADJUST, _MOST_HURRY = 2.0, 0.25
# In seconds.
_FADE_IN, _FADE_OUT, _CROSSFADE = 0.15, 0.35, 0.2
_ON_GROUND, _ON_GROUND_UNDER_WAY = 1.5, 0.5  # the most of a clip, before or after
_QUICKEST_DIP, _SLOWEST_DIP = 0.25, 0.9
# In leg lengths.
_DEEPEST_DIP, _TUCK, _MOST_SURGE, _SPRUNG = 0.25, 0.3, 0.15, 0.06
_STANDING, _PLANTING = 0.99, 0.5
_FULL_EFFORT = 3.5  # leg lengths a second
_BOW = 1.6  # radians for each leg length of the dip
_TIPTOE = np.radians(30)
_ARM_SWING = np.radians([0, -40, 85, 65, 40, 50, 0])
_ELBOW_BEND = np.radians([0, 5, 35, 25, 20, 30, 0])
_ARM_SPREAD = np.radians([0, 5, 8, 24, 28, 14, 0])


class Flight(NamedTuple):
    """A jump, by rows of a trajectory."""

    leaves: int  # the last on the ground
    lands: int  # the first on it again; far past the end if there is none


def pushing_off(
    gait: Gait, layers: list[Layer], row: int, earliest: int, speed: float
) -> tuple[list[Layer], int | None]:
    """Adjust the last strides so that a foot pushes off on this row. Also gives that foot."""
    if not (under_way := _under_way(gait, speed)):
        return layers, None
    walk, rows = layers[0], np.arange(len(layers[0].time))
    phase = walk.time / walk.clip.stride_frames
    since = max(earliest, int(np.searchsorted(phase[:row], phase[row] - _STRIDES_TO_ADJUST)))
    if (strides := phase[row] - phase[min(since, row)]) <= 0:
        return layers, None
    ahead, down = _stances(gait, layers, row)
    cost = ahead + 0.6 * np.abs(_SHIFTS) + 10 * (np.abs(_SHIFTS) > _MOST_HURRY * strides)
    best = int(np.argmin(cost))
    shift = under_way * _SHIFTS[best] * smoothstep(rows, since, row)
    shorter = 1 / (1 + slope_of(shift) / np.maximum(slope_of(phase), 1e-9))
    return _shifted(layers, shift, shorter), int(np.argmax(down[best]))


def touching_down(gait: Gait, layers: list[Layer], row: int, pushed: int | None) -> list[Layer]:
    """Shift the gait so that a foot comes down ahead on this row, and not the one that pushed."""
    if not gait.rig.legs:
        return layers
    ahead, down = _stances(gait, layers, row, sign=-1)
    again = 0 if pushed is None else down[:, pushed] >= down.max(axis=1)
    ones = np.ones(len(layers[0].time))
    return _shifted(layers, _SHIFTS[np.argmin(ahead + 0.2 * again)] * ones, ones)


def _stances(gait: Gait, layers: list[Layer], row: int, sign: int = 1) -> tuple[Floats, Floats]:
    """For each shift of the phase, how far ahead the planted feet are, and each foot's contact."""
    rig, same = gait.rig, np.full(len(_SHIFTS), float(row))
    pose = blend(rig, _shifted([layer.at(same) for layer in layers], _SHIFTS, 1 + 0 * same))
    ahead = dot(pose.base - [leg.home for leg in rig.legs], FORWARD) / rig.leg_length
    is_down = pose.contact > 0.03
    mean = (sign * ahead * is_down).sum(axis=1) / np.maximum(is_down.sum(axis=1), 1)
    return np.where(is_down.any(axis=1), mean, 5.0), pose.contact


def _shifted(layers: list[Layer], strides: Floats, scale: Floats) -> list[Layer]:
    return [
        layer._replace(
            time=layer.time + strides * layer.clip.stride_frames,
            stride_scale=layer.stride_scale * scale,
        )
        if layer.contact_gain is None
        else layer
        for layer in layers
    ]


def _under_way(gait: Gait, speed: float) -> float:
    return float(smoothstep(speed / gait.pace, 0.1, 0.8)) if gait.rig.legs else 0.0


class _Contact(NamedTuple):
    """A take-off or a landing. Speeds are in leg lengths a second."""

    vertical: float  # of the flight, away from the ground
    surge: float  # how much faster the flight goes forward than the walk does
    under_way: float

    @property
    def effort(self) -> float:
        return min(self.vertical / _FULL_EFFORT, 1.0)

    @property
    def depth(self) -> float:
        return _DEEPEST_DIP * self.effort**0.5 * (1 - 0.4 * self.under_way)

    @property
    def seconds(self) -> float:
        """How long a dip takes that ends at nearly the flight's own speed."""
        matched = 8 * self.depth / max(self.vertical, 1e-6)
        return min(max(matched, _QUICKEST_DIP), _SLOWEST_DIP)

    def dip(self, seconds: Floats) -> Floats:
        """From 0 to 1 and back, so long before a take-off or after a landing."""
        share = np.clip(seconds / self.seconds, 0, 1)
        return 27 / 4 * share * (1 - share) ** 2


def _contact(gait: Gait, trajectory: Trajectory, row: int, to_air: int, fps: float) -> _Contact:
    """Measure the flight and the walk on either side of a row. `to_air` is 1 or -1."""
    position, last = trajectory.position * fps / gait.rig.leg_length, len(trajectory.up) - 1
    # A landing's own step is cut short, and may join two planets.
    air = min(max(row if to_air > 0 else row - 2, 0), last - 1)
    ground = min(max(row - (to_air > 0), 0), last - 1)
    flown, walked = (position[each + 1] - position[each] for each in (air, ground))
    speed = float(length(walked))
    return _Contact(
        max(to_air * float(flown @ trajectory.up[air]), 0.0),
        float(flown @ trajectory.heading[air]) - speed,
        _under_way(gait, speed * gait.rig.leg_length / fps),
    )


def perform_jumps(
    gait: Gait, trajectory: Trajectory, standing: Floats, flights: Sequence[Flight], fps: float
) -> tuple[list[Layer], Posture]:
    """The layers of the jump clips, and a posture for whatever those leave out."""
    rows, layers = np.arange(len(trajectory.up), dtype=float), []
    posture, covered = Posture.of(len(rows)), np.zeros(len(rows))
    for flight in flights if gait.rig.legs else ():
        push, impact = (
            _contact(gait, trajectory, *end, fps) for end in zip(flight, (1, -1), strict=True)
        )
        jump = _Jump(
            (rows - flight.leaves) / fps, (flight.lands - flight.leaves) / fps, push, impact, fps
        )
        own = jump.layers(gait)
        showing = np.prod([1 - each.weight for each in own if each.covers is Covers.BODY], axis=0)
        covered = np.maximum(covered, 1 - showing)
        layers += own
        posture = posture.plus(jump.posture(gait))
    posture = Posture(*(values * (1 - covered) for values in posture))._replace(
        heel_lift=posture.heel_lift,
        surge=posture.surge,
        planting=posture.planting * (standing > _STANDING),
    )
    return layers, posture._replace(pitch=limited_pitch(gait, posture.pitch))


class _Jump(NamedTuple):
    time: Floats  # on each row, in seconds from the take-off
    lasts: float
    push: _Contact
    impact: _Contact
    fps: float

    def posture(self, gait: Gait) -> Posture:
        time, lasts, push, impact, fps = self
        after, has_knees = time - lasts, all(len(leg.limb.chain) > 1 for leg in gait.rig.legs)
        # The knees give at once, and the body takes longer to come up again.
        recovery = np.sin(np.pi * np.clip(after / (1.7 * impact.seconds), 0, 1) ** 0.6) ** 2
        before, absorbing = push.dip(-time), impact.dip(after)
        crouch = push.depth * before + impact.depth * np.maximum(absorbing, 0.8 * recovery)
        # A knee that is nearly straight would have to snap to keep up with the hips.
        crouch += _SPRUNG * push.effort * _bump(time, -push.seconds, 0, lasts / 2)
        crouch += _SPRUNG * impact.effort * _bump(after, -lasts / 2, 0, impact.seconds)
        effort = max(push.effort, 0.8) * min(lasts / 0.5, 1)
        arch = np.sin(np.pi * _held_middle(time, lasts, min(lasts, 1.2))) ** 2
        near = np.maximum(
            push.effort * _bump(time, -0.15, 0.04, min(0.4, lasts / 2)),
            impact.effort * _bump(after, -min(0.3, lasts / 2), -0.04, 0.1),
        )
        standing = 1 - np.where(time < lasts / 2, push.under_way, impact.under_way)
        knots = (
            -1.2 * push.seconds,
            -0.45 * push.seconds,
            min(0.2, lasts / 4),
            min(0.7, lasts / 2),
            lasts,
            lasts + 0.5 * impact.seconds,
            lasts + 2 * impact.seconds,
        )

        def arms(angles: Floats) -> Floats:
            swing = blur(np.interp(time, knots, angles * effort), 0.1 * fps)
            return swing * (1 - 0.2 * (push.under_way + impact.under_way))

        def surge(end: _Contact) -> float:
            return float(np.clip(4 / 27 * end.surge * end.seconds, -_MOST_SURGE, _MOST_SURGE))

        return Posture.of(
            len(time),
            crouch=crouch * (1.0 if has_knees else 0.4),
            pitch=_BOW * blur(crouch, 0.12 * fps) + 0.15 * effort * arch,
            surge=surge(impact) * absorbing - surge(push) * before,
            # Or a foot that stands could be between two of its contacts, and lift too early.
            planting=_PLANTING * ((time > -_SLOWEST_DIP) & (after < _SLOWEST_DIP)),
            tuck=_TUCK * effort * arch * has_knees,
            heel_lift=_TIPTOE * near * standing * has_knees,
            tiptoe=1.0 * (near > 0),
            arm_swing=arms(_ARM_SWING),
            elbow_bend=arms(_ELBOW_BEND),
            arm_spread=arms(_ARM_SPREAD),
        )

    def layers(self, gait: Gait) -> list[Layer]:
        """Start and landing keep their own speed, and the flight is fitted between them."""
        (time, lasts, push, impact, fps), (start, air, land) = self, gait.jump
        after, fade = time - lasts, min(_CROSSFADE * (1 + push.under_way), lasts / 2.5)
        played: list[tuple[JumpPart, Floats, Floats]] = []
        # Over how long after the take-off, and before the landing, those two have their say.
        tail = min((start.clip.duration - start.last) / fps, lasts / 3) if start else 0.0
        head = min(land.first / fps, lasts / 3) if land else 0.0
        if start and air and start.clip is air.clip:
            tail = 0.0
        if land and air and land.clip is air.clip:
            head = 0.0
        is_flying, is_falling = (
            smoothstep(time, tail, tail + fade),
            smoothstep(-after, head, head + fade),
        )
        # Each part's share of the whole, from the top layer down.
        if air:
            played.append((air, self._fitted(air), is_flying * is_falling))
        if start:
            fades_in = _FADE_IN * (1 + push.under_way)
            share = _on_ground(-time, _stay(start, push, fps), fades_in, push)
            # With no clip for the flight, its last pose is held for most of that.
            share *= (1 - is_flying) * is_falling if air else smoothstep(-after, 0, head + fade)
            played.append((start, start.last + time * fps, share))
        if land:
            share = _on_ground(after, _stay(land, impact, fps), _FADE_OUT, impact)
            left = 1 - sum(other for *_, other in played)
            share *= 1 - is_falling if air else (1 - is_falling) * left
            played.append((land, land.first + after * fps, share))
        lift = min(0.12 + 0.25 * max(push.under_way, impact.under_way), lasts / 2)
        off_ground, ones = smoothstep(time, 0, lift) * smoothstep(-after, 0, lift), 1 + 0 * time
        shares = np.array([share for *_, share in played]).reshape(-1, len(time))
        weights = {
            Covers.BODY: _stacked(shares),
            Covers.LIFTED: shares,
            Covers.FEET: _stacked(shares * off_ground),
        }
        return [
            Layer(part.clip, frames, weight, ones, covers=covers)
            for covers, own in weights.items()
            for (part, frames, _), weight in reversed(list(zip(played, own, strict=True)))
        ]

    def _fitted(self, air: JumpPart) -> Floats:
        if air.clip.loops:
            return self.time * self.fps
        own = (air.last - air.first) / self.fps
        return air.first + own * self.fps * _held_middle(self.time, self.lasts, own)


def _stacked(shares: Floats) -> Floats:
    """The weights that give layers these shares of the whole. The top one comes first."""
    uncovered = 1 - (np.cumsum(shares, axis=0) - shares)
    return np.minimum(shares / np.maximum(uncovered, 1e-9), 1)


def _stay(part: JumpPart, contact: _Contact, fps: float) -> float:
    most = _ON_GROUND + (_ON_GROUND_UNDER_WAY - _ON_GROUND) * contact.under_way
    return min((part.last - part.first) / fps, most)


def _on_ground(away: Floats, stays: float, fade: float, contact: _Contact) -> Floats:
    """A clip's weight so many seconds from the flight. A walk or a run keeps some of its own."""
    weight = 1 - smoothstep(away, max(stays - fade, 0), max(stays, fade))
    return weight * (1 - 0.2 * contact.under_way * smoothstep(away, -_CROSSFADE, 0))


def _held_middle(time: Floats, lasts: float, own: float) -> Floats:
    """From 0 to 1 over a flight, for what takes `own` seconds: a longer one slows in the middle."""
    time, ease = np.clip(time, 0, lasts), max(0.4 * own * (1 - own / lasts), 1e-9)
    brisk = ease * (
        np.exp((time - lasts) / ease) - np.exp(-time / ease) + 1 - np.exp(-lasts / ease)
    )
    ends = 2 * ease * (1 - np.exp(-lasts / ease))
    return (brisk + (own - ends) * time / lasts) / own


def _bump(time: Floats, begins: float, peaks: float, ends: float) -> Floats:
    return smoothstep(time, begins, peaks) * smoothstep(-time, -max(ends, peaks + 0.01), -peaks)
