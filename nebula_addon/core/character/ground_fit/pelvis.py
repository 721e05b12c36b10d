"""How high the body rides, so that every leg reaches its foot without strain or snap."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ...math.arrays import Floats, Vectors, length, smoothstep
from ...math.signals import blur, ceiling, slope_limited
from ..rig.character_rig import CharacterRig, Leg
from .batch import PoseBatch

# In leg lengths. Past these, as at a cliff, a foot is given up rather than the body.
_DEEPEST_CROUCH, _HIGHEST_RISE = 0.4, 0.25


@dataclass(frozen=True)
class LegSpan:
    """One leg at each step, in character space, before the body is raised or lowered."""

    leg: Leg
    hip: Vectors
    posed_ankle: Vectors  # where the pose has it
    ankle: Vectors  # where the ground needs it
    spare: Floats  # how much lower that could be
    slack: Floats  # how far a foot in the air may fall short: more, the further from a contact

    def span(self, height: Floats) -> Floats:
        return np.sqrt(self._aside**2 + (self._above + height) ** 2)

    def height_for(self, span: Floats | float) -> Floats:
        """The body's height at which the leg has this span."""
        return np.sqrt(np.maximum(span**2 - self._aside**2, (0.4 * span) ** 2)) - self._above

    @cached_property
    def _aside(self) -> Floats:
        return length((self.hip - self.ankle)[:, :2])

    @cached_property
    def _above(self) -> Floats:
        return (self.hip - self.ankle)[:, 2]


def easy_reach(leg: Leg, hip: Vectors, posed_ankle: Vectors) -> Floats:
    """A leg stays short of straight, where a knee would snap, unless the pose takes it there."""
    span = length(hip - posed_ankle)
    return span + 0.8 * np.maximum(leg.comfort - span, 0)


def fit_pelvis(
    rig: CharacterRig, batch: PoseBatch, legs: Sequence[LegSpan]
) -> tuple[Floats, list[Floats], list[Floats]]:
    """The body's height, each leg's longest span, and the lowering of each cramped foot."""
    response = rig.response_frames
    follows = np.mean([(s.ankle - s.posed_ankle)[:, 2] for s in legs], axis=0)
    highest = _HIGHEST_RISE * rig.leg_length
    height = batch.along(blur, np.minimum(follows, 2 * highest), response / 2)
    cramp = np.max([_cramp(s, height) - s.spare for s in legs], axis=0)
    height = height + batch.along(ceiling, np.clip(cramp, 0, highest), response / 4)
    longest = [easy_reach(s.leg, s.hip, s.posed_ankle) for s in legs]
    height = _crouched(rig, batch, legs, longest, height)
    longest = [
        _unhurried(batch, s, np.minimum(s.span(height), most))
        for s, most in zip(legs, longest, strict=True)
    ]
    height = _crouched(rig, batch, legs, longest, height)
    # Only the knee's straightening is limited: a cramped leg may still lower its foot.
    longest = [np.maximum(most, s.leg.tightest) for s, most in zip(legs, longest, strict=True)]
    return height, longest, [_lowering(batch, s, height, response) for s in legs]


def room_under(legs: Sequence[LegSpan], height: Floats) -> Floats:
    """How much lower the body could be before a leg that bears it is folded tight."""
    rooms = [height - s.height_for(s.leg.tightest) + s.slack for s in legs]
    return np.maximum(np.min(rooms, axis=0), 0)


def within_room(
    rig: CharacterRig,
    batch: PoseBatch,
    legs: Sequence[LegSpan],
    height: Floats,
    crouch: Floats | float,
) -> Floats | float:
    """As much of a crouch as the legs have room for."""
    if not np.any(crouch):
        return crouch
    excess = np.maximum(crouch - room_under(legs, height), 0)
    return np.maximum(crouch - batch.along(ceiling, excess, rig.response_frames / 6), 0)


def drop_in_air(
    rig: CharacterRig, batch: PoseBatch, leg: LegSpan, height: Floats, progress: Floats
) -> Floats:
    """How far a foot must drop to pass under its hip, so far through a flight."""
    aloft = smoothstep(np.minimum(progress, 1 - progress), 0, 0.2)
    cramp = np.maximum(_cramp(leg, height), 0) * (aloft > 0)
    return batch.along(ceiling, cramp, rig.response_frames / 2) * aloft


def _cramp(reach: LegSpan, height: Floats) -> Floats:
    tightest = reach.leg.tightest
    return (reach.height_for(tightest) - height) * (reach.span(height) < tightest)


def _lowering(batch: PoseBatch, reach: LegSpan, height: Floats, response: float) -> Floats:
    cramp = batch.along(ceiling, np.maximum(_cramp(reach, height), 0), response / 8)
    return np.minimum(cramp, reach.spare)


def _crouched(
    rig: CharacterRig,
    batch: PoseBatch,
    legs: Sequence[LegSpan],
    longest: list[Floats],
    height: Floats,
) -> Floats:
    highest = [s.height_for(most) + s.slack for s, most in zip(legs, longest, strict=True)]
    crouch = np.clip(height - np.min(highest, axis=0), 0, _DEEPEST_CROUCH * rig.leg_length)
    return height - batch.along(ceiling, crouch, rig.response_frames / 4)


def _unhurried(batch: PoseBatch, reach: LegSpan, span: Floats) -> Floats:
    """Keep a knee more bent where it would otherwise straighten or give way too quickly."""
    leg = reach.leg
    if len(leg.limb.chain) < 2:
        return np.full_like(span, leg.full)
    bend = batch.along(slope_limited, leg.bend_at(span), leg.quickest)
    return leg.full * np.cos(bend / 2)
