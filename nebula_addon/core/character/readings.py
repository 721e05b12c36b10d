"""The ways in which a clip can be read: which way is up, which way it goes, and what its legs are.

Each reading gets a *doubt* from what the clip shows on its own floor. One is as much as a trial
walk that is e times over the limits.
"""

from collections.abc import Hashable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from statistics import fmean
from typing import Any, NamedTuple

import numpy as np

from ..math import rotations
from ..math.arrays import Floats, Vectors, length, unit
from ..math.local_frame import AXES, FORWARD, UP, nearest_axis
from ..math.transforms import turned
from .clips.cycles import SampledLoop, steps_of
from .rig.figure import Figure
from .rig.limbs import Limb, find_limbs, legs_of, missed_feet, only_legs_come_low, paired_legs
from .rig.skeleton import HOLDER, Skeleton, SourceClip, subtree
from .rig.treading import NEAR_FLOOR, NoWalkError, Twins, find_footing, find_twins, toes_ahead

_ALOFT, _WHEELBASE = 0.04, 0.3  # of its height
_UNEVEN = 0.02  # of its height: the mean room under its lowest sole that is worth a doubt of one
# The doubt of an up that is not the first hint, and of one that is no hint at all.
_OTHER_HINT, _NO_HINT = 0.5, 1.5  # twice that for a body with skin, which its user sees lying
_ODD_LEG, _MISSED_FOOT, _BACKWARD, _OTHER_ANKLE, _REVERSED = 1.5, 0.5, 0.3, 0.5, 1.0
_MOST_UNEVEN = 2.5  # as a run is in the air for much of the time
_ANY_LEVEL = 0.8
_SURE_FACING = 1.5


@dataclass(frozen=True)
class Hints:
    """What is known before the clip is read. Directions are in the holder's space."""

    walk: SourceClip | None
    ups: Sequence[Vectors]  # the likeliest first
    forward: Vectors
    trust_up: bool = False
    trust_forward: bool = False
    feet: Sequence[int] = ()


class Choices(NamedTuple):
    """What makes one reading differ from another that has the same up."""

    among_twins: bool = False  # only mirrored parts can be feet
    only_pairs: bool = False  # a leg with no twin is none
    any_level: bool = False  # feet need not share one floor, as in a carelessly keyed gallop
    is_reversed: bool = False
    ankle_shift: int = 0  # nodes further down the leg


class Reading(NamedTuple):
    """One way to stand the walk clip up, with the legs that it then has."""

    sampled: SampledLoop
    limbs: list[Limb]
    problem: str = ""
    doubt: float = np.inf
    is_plain: bool = False  # nothing in the clip suggests any other
    odd_legs: int = 0  # with no twin

    @property
    def legs(self) -> tuple[object, ...]:
        """What tells it from a rival."""
        way = self.sampled.placing[:3, :3].round(1) + 0.0
        return way.tobytes(), *((limb.chain, limb.foot) for limb in self.limbs)


class Reader:
    """Reads one sampled loop."""

    def __init__(
        self, skeleton: Skeleton, raw: SampledLoop, hints: Hints, known: dict[Hashable, Any]
    ) -> None:
        """`known` keeps the loop alive, and gains each way in which it was stood up."""
        self._skeleton, self._raw, self._hints, self._known = skeleton, raw, hints, known
        self._made: dict[object, tuple[_Stood, Choices]] = {}

    def readings(self) -> list[Reading]:
        """All that have legs, the least doubtful first; or else one that says why it has none."""
        hints = self._hints
        ups = [(up, _OTHER_HINT * bool(index)) for index, up in enumerate(hints.ups)]
        found = [reading for up, doubt in ups for reading in self._stood(up, doubt)]
        least = min(reading.doubt for reading in found)
        # A capture that was imported lying down seems to paddle along on its hands.
        unhinted = _NO_HINT * (1 + self._raw.figure.has_skin)
        for axis in AXES.values() if unhinted < least < np.inf and not hints.trust_up else ():
            if all(axis @ up < 0.999 for up in hints.ups):
                found += [r for r in self._stood(axis, unhinted) if r.doubt < least]
        walking = sorted((r for r in found if r.limbs), key=lambda reading: reading.doubt)
        distinct = {reading.legs: reading for reading in reversed(walking)}
        return sorted(distinct.values(), key=lambda reading: reading.doubt) or found[:1]

    def other_ankles(self, reading: Reading) -> list[Reading]:
        """The same legs with the ankle a joint lower or higher. Only a walk can tell."""
        if self._hints.feet or reading.legs not in self._made:
            return []
        (stood, choices), shifts = self._made[reading.legs], (1, -1)
        rivals = (stood.read(choices._replace(ankle_shift=shift)) for shift in shifts)
        return [
            rival._replace(doubt=reading.doubt + _OTHER_ANKLE)
            for rival in rivals
            if len(rival.limbs) == len(reading.limbs) and rival.legs != reading.legs
        ]

    def _stood(self, hint: Vectors, doubt: float) -> list[Reading]:
        holder, hints = self._raw.figure.poses[0, HOLDER], self._hints
        up, forward = unit(turned(holder, hint)), hints.forward
        if abs(hint @ forward) > 0.9:
            # What was modelled with another up has its front turned with it.
            forward = rotations.rotate(rotations.between(UP, hint), FORWARD)
        if hints.walk and hints.walk.animates[HOLDER]:
            # The holder sways with the hips, so its own axes are only near the clip's.
            up = AXES[nearest_axis(up)]
        forward = unit(turned(holder, forward))
        key = id(self._raw), up.tobytes(), forward.tobytes(), hints.trust_forward, *hints.feet
        if key not in self._known:
            stood = _Stood(self._skeleton, self._raw.turned_to(up, forward), hints)
            self._known[key] = stood, list(stood.readings())
        (stood, readings), found = self._known[key], []
        for choices, reading in readings:
            self._made.setdefault(reading.legs, (stood, choices))
            # A body that is stood up wrongly lurches along on whatever is then lowest.
            if not (
                doubt and reading.limbs and (reading.odd_legs or reading.doubt >= _MOST_UNEVEN)
            ):
                found.append(reading._replace(doubt=reading.doubt + doubt))
        return found


class _Stood:
    """A loop that has been stood up one way."""

    def __init__(self, skeleton: Skeleton, sampled: SampledLoop, hints: Hints) -> None:
        self._skeleton, self._sampled, self._hints = skeleton, sampled, hints
        carriers = subtree(skeleton.parents, list(hints.feet))
        self._chosen = [int(node) for node in np.unique(sampled.figure.owners) if carriers[node]]
        self._sureness = np.inf  # of the facing that was last found

    @cached_property
    def _twins(self) -> Twins:
        return find_twins(self._skeleton, self._sampled.figure)

    def readings(self) -> Iterator[tuple[Choices, Reading]]:
        # The lowest thing may be a tail or a sword, and the longest step may hide a short one.
        for among_twins in (False, True):
            reading = self.read(choices := Choices(among_twins))
            is_unsure = self._sureness < _SURE_FACING and not self._hints.trust_forward
            yield choices, reading
            if reading.odd_legs and len(reading.limbs) > 2:
                choices = choices._replace(only_pairs=True)
                yield choices, self.read(choices)
            if reading.limbs and is_unsure:
                choices = choices._replace(is_reversed=True)
                yield choices, self.read(choices)
            if reading.is_plain or self._hints.feet or not self._can_walk:
                return
        if _ANY_LEVEL < reading.doubt < np.inf:
            choices = Choices(among_twins=True, only_pairs=True, any_level=True)
            yield choices, self.read(choices)

    @property
    def _can_walk(self) -> bool:
        return bool(self._hints.walk and self._sampled.figure.height)

    def read(self, choices: Choices) -> Reading:
        skeleton, sampled, hints = self._skeleton, self._sampled, self._hints
        if not (hints.walk and self._can_walk):
            problem = "it has no body" if hints.walk else "it has no walk clip"
            return Reading(sampled.on_floor([]), [], problem)
        twins = self._twins if choices.among_twins else None
        near = NEAR_FLOOR * (1 + choices.any_level)
        try:
            treading, forward, self._sureness = find_footing(
                sampled.figure, self._chosen, twins, near
            )
            forward = -forward if choices.is_reversed else forward
            faced = sampled if hints.trust_forward else sampled.turned_to(UP, forward)
            feet, shift = list(hints.feet), choices.ankle_shift
            limbs = find_limbs(
                skeleton, faced.figure, treading, feet, twins, shift, choices.any_level
            )
            if choices.only_pairs:
                limbs = paired_legs(skeleton, limbs, self._twins)
                if len(limbs) < 2:
                    raise NoWalkError("fewer than two feet touch the ground")
            faced = faced if hints.trust_forward else faced.facing_its_travel(limbs)
            _check_walks(faced.figure, limbs)
            if (
                choices.any_level
                and _lean(faced.figure, limbs)[1][1] < _WHEELBASE * faced.figure.height
            ):
                raise NoWalkError("its arms are no legs")
        except NoWalkError as error:
            cause = f'the clip "{hints.walk.name}" is no walk: {error}'
            return Reading(sampled.on_floor([]), [], cause)
        faced = faced.on_floor(limbs)
        only_legs = only_legs_come_low(skeleton, faced.figure, limbs)
        doubt = (
            _posture_doubt(skeleton, faced.figure, limbs)
            + (_REVERSED + self._sureness) * choices.is_reversed
        )
        odd, missed = (
            (0, 0)
            if hints.feet or (only_legs and len(limbs) == 2)
            else self._odd(faced.figure, limbs)
        )
        doubt += _ODD_LEG * odd + _MISSED_FOOT * min(missed, 4)
        doubt += _ANY_LEVEL * choices.any_level
        is_usual = all(len(limb.chain) == 2 and limb.foot is not None for limb in limbs)
        is_plain = only_legs and is_usual and doubt < 1 and self._sureness >= _SURE_FACING
        return Reading(faced, limbs, "", doubt, is_plain, odd)

    def _odd(self, figure: Figure, limbs: list[Limb]) -> tuple[int, int]:
        """How many legs have no twin, and how many nodes look like feet but are in no leg."""
        odd = len(limbs) - len(paired_legs(self._skeleton, limbs, self._twins))
        missed = missed_feet(self._skeleton, figure, limbs, self._twins)
        return odd, len(missed)


def _posture_doubt(skeleton: Skeleton, figure: Figure, limbs: list[Limb]) -> float:
    """A walker is over its feet and over the floor, keeps a foot near that, and goes toes first."""
    lowest = _lowest_sole(figure, limbs)
    uneven = float(np.mean(lowest - lowest.min())) / figure.height / _UNEVEN / (len(limbs) / 2)
    aside = abs(_lean(figure, limbs)[0][0]) / figure.height
    toes = toes_ahead(figure, [limb.end for limb in limbs]) @ FORWARD
    in_legs = legs_of(skeleton, limbs)[figure.owners]
    deep = -_ALOFT * figure.height
    dipping = figure.levels(np.flatnonzero((figure.lows < deep) & ~in_legs))
    buried = np.count_nonzero(dipping < deep) / (len(dipping) * len(in_legs))
    return (
        min(uneven, _MOST_UNEVEN)
        + 30 * buried
        + 10 * max(aside - 0.03, 0)
        + _BACKWARD * max(0.5 - float(toes), 0)
    )


def _lean(figure: Figure, limbs: list[Limb]) -> tuple[Floats, Floats]:
    """The way from the middle of the feet to that of the body, and how far the feet are spread."""
    stance = np.array([limb.sole.of(figure).mean(axis=(0, 1)) for limb in limbs])[:, :2]
    lean = figure.middle()[:, :2].mean(axis=0) - stance.mean(axis=0)
    return lean, np.ptp(stance, axis=0)


def _check_walks(figure: Figure, limbs: list[Limb]) -> None:
    contacts = (steps := steps_of(figure, limbs)).planted
    lean, spread = _lean(figure, limbs)
    if length(lean) > 0.5 * max(figure.height, float(length(spread))):
        raise NoWalkError("the body is not over its feet")
    together = np.all(contacts, axis=0).sum() > 0.8 * np.any(contacts, axis=0).sum()
    if together and not _hops(figure, limbs, steps.ground_speed):
        raise NoWalkError("the feet do not take turns")
    shares = np.mean(contacts, axis=1)
    if shares.max() > 3 * shares.min() or np.mean(np.any(contacts, axis=0)) < 0.15:
        raise NoWalkError("the feet do not carry the body between them")


def _lowest_sole(figure: Figure, limbs: list[Limb]) -> Floats:
    return np.min([limb.sole.of(figure)[..., 2] for limb in limbs], axis=(0, 2))


def _hops(figure: Figure, limbs: list[Limb], speed: float) -> bool:
    """Whether all its feet leave the floor at once, and come down a good way further on."""
    lowest = _lowest_sole(figure, limbs)
    aloft = np.mean(lowest > lowest.min() + _ALOFT * figure.height)
    stride = speed * len(lowest)
    return bool(aloft > 0.15 and stride > 0.4 * fmean(limb.length for limb in limbs))
