"""Find a vehicle's wheels, its up and its facing, from the shape of its parts."""

import re
from collections.abc import Iterator, Sequence
from itertools import combinations
from typing import NamedTuple

import numpy as np

from ..errors import setting_error
from ..math import rotations
from ..math.arrays import Vectors, cross, length, perpendicular, tangent_part, unit, unit_or
from ..math.local_frame import FORWARD, UP, frame_from
from ..math.rigid import Rigid
from .discs import ROUND, Disc, best_disc, disc_about, is_ball
from .rig import HOLDER, NO_PARENT, SOLID_AXLE, Part, VehicleRig, Wheel

_PARALLEL = np.cos(np.radians(2))
_LEVEL = np.sin(np.radians(50))
_STEERED = np.cos(np.radians(46))
# Shares of a wheel's radius.
_ON_THE_FLOOR, _INSIDE, _KNUCKLE, _ROD = 0.3, 0.05, 2.0, 14.0
_OVERHANG = 0.25  # of its length: how far past its wheels its middle may be, as on a cart
_SMALLEST = 0.2  # of the largest wheel; anything less is a bolt or a lamp
_FRONT = re.compile(r"front|fwd|(?<![a-z])(f[lr]?|[lr]f)(?![a-z])")
_BACK = re.compile(r"back|rear|(?<![a-z])([br][lr]|[lr]b|lr|b)(?![a-z])")


class Hints(NamedTuple):
    """What is known of how a vehicle stands, in the space of its parts."""

    ups: Sequence[Vectors]  # the likeliest first
    forward: Vectors  # as its own axes have it
    is_given: bool = False  # by the user, or at its set-up: the shape only refines them


class _Round(NamedTuple):
    part: int
    disc: Disc
    points: Vectors
    is_ball: bool


def find_rig(parts: Sequence[Part], listed: Sequence[int], hints: Hints) -> VehicleRig:
    """The first part is the holder. With no parts `listed`, any that is round may be a wheel."""
    rounds = [_listed(parts, index, listed) for index in listed] or list(_round_parts(parts))
    everything = np.concatenate([part.points for part in parts])
    wheels, axle, up = _standing(rounds, everything, hints, trusts_all=bool(listed))
    rolls = len(wheels) == 1 and wheels[0].is_ball
    wheels = [wheel for wheel in wheels if rolls or wheel.part != HOLDER]
    ends = sum(1 + (wheel.disc.width > SOLID_AXLE * wheel.disc.radius) for wheel in wheels)
    if ends < 2 and not rolls and not (wheels and listed):
        cause = "were not found: it has no round parts that stand on one floor"
        cure = "select all its parts, with each wheel an object or a bone of its own"
        raise setting_error(parts[HOLDER].name, "drive.wheels", cause, cure)
    if rolls:
        forward = unit_or(tangent_part(hints.forward, up), perpendicular(up))
    else:
        forward = _facing(parts, wheels, everything, cross(axle, up), up, hints)
    return _rig(parts, wheels, everything, frame_from(up, forward), rolls)


def _below(parts: Sequence[Part], top: int) -> list[int]:
    """A part and all that hangs from it."""
    found = {top}
    for index in range(top + 1, len(parts)):
        if parts[index].parent in found:
            found.add(index)
    return sorted(found)


def _points_below(parts: Sequence[Part], top: int) -> Vectors:
    return np.concatenate([parts[index].points for index in _below(parts, top)])


def _measured(parts: Sequence[Part], index: int, points: Vectors) -> _Round:
    disc = best_disc(points, parts[index].rest)
    return _Round(index, disc, points, disc.roundness >= ROUND and is_ball(points, disc))


def _listed(parts: Sequence[Part], index: int, listed: Sequence[int]) -> _Round:
    """A listed part is a wheel whatever its shape, by itself or with what hangs from it."""
    below = _below(parts, index)
    others = {i for wheel in set(listed) & set(below[1:]) for i in _below(parts, wheel)}
    whole = np.concatenate([parts[i].points for i in below if i not in others])
    clouds = [cloud for cloud in (whole, parts[index].points) if len(cloud) > 2]
    options = [_measured(parts, index, cloud) for cloud in clouds]
    if not (options and options[0].disc.radius):
        cause = f'lists "{parts[index].name}", which has no mesh to give its size'
        raise setting_error(parts[HOLDER].name, "drive.wheels", cause, "choose another")
    return options[0] if options[0].disc.roundness >= ROUND else options[-1]


def _round_parts(parts: Sequence[Part]) -> Iterator[_Round]:
    found: dict[int, _Round] = {}
    for index in reversed(range(len(parts))):
        part, below = parts[index], _below(parts, index)
        if len(part.points) > 4:
            found[index] = _measured(parts, index, part.points)
        inner = [found[i].disc for i in below if i in found and found[i].disc.roundness >= ROUND]
        if index == HOLDER or len(below) == 1 or len(points := _points_below(parts, index)) < 5:
            continue
        # A wheel may be made of many pieces, or be a mesh that hangs from its bone.
        whole = _measured(parts, index, points)
        is_larger = all(whole.disc.radius > 1.1 * disc.radius for disc in inner)
        is_its_bone = part.is_bone and any(whole.disc.width < 1.5 * disc.width for disc in inner)
        if whole.disc.roundness >= ROUND and (is_larger or is_its_bone):
            found[index] = whole
    rounds = (found[index] for index in sorted(found) if found[index].disc.roundness >= ROUND)
    return (each for each in rounds if each.disc.width < _ROD * each.disc.radius)


def _standing(
    rounds: list[_Round], everything: Vectors, hints: Hints, trusts_all: bool
) -> tuple[list[_Round], Vectors, Vectors]:
    """The wheels, their axle and up: the way of standing that puts the most wheel on the floor."""
    best: tuple[list[_Round], Vectors, Vectors] = [], UP, UP
    most = 0.0
    for axle in _axles(rounds, hints):
        along = _outermost([each for r in rounds if (each := _along(r, axle, trusts_all))])
        for up in _ups(along, axle, hints):
            floor = (everything @ up).min()
            gaps = [(r.disc.hub @ up - floor) / r.disc.radius - 1 for r in along]
            down = [r for r, gap in zip(along, gaps, strict=True) if gap < _ON_THE_FLOOR]
            largest = max((r.disc.radius for r in down), default=0.0)
            down = [r for r in down if r.disc.radius > _SMALLEST * largest]
            if not (trusts_all or _can_carry(down, axle, up, everything)):
                continue
            score = _likelihood(down, axle, up, hints) + 1e-9 * trusts_all
            if score > most * (1 + 1e-6):
                best, most = (along if trusts_all else down, axle, up), score
    return best


def _can_carry(wheels: list[_Round], axle: Vectors, up: Vectors, everything: Vectors) -> bool:
    """Whether they are under the whole, and are not merely round things at one end of it."""
    if not wheels:
        return False
    for way in (axle, cross(axle, up)):
        own, whole = np.concatenate([each.points for each in wheels]) @ way, everything @ way
        spare = _OVERHANG * np.ptp(whole)
        if not own.min() - spare < (whole.min() + whole.max()) / 2 < own.max() + spare:
            return False
    if len(wheels) != 2:
        return True
    # Two wheels are side by side, or else in line.
    across = abs(unit(wheels[0].disc.hub - wheels[1].disc.hub) @ axle)
    return bool(across > _PARALLEL or across < 0.1)


def _likelihood(wheels: list[_Round], axle: Vectors, up: Vectors, hints: Hints) -> float:
    """The wheels' size counts most. The rest settles which of them lie straight, and which way."""
    size = sum(r.disc.radius for r in wheels)
    spans = [unit(a.disc.hub - b.disc.hub) @ axle for a, b in combinations(wheels, 2)]
    square = np.mean([abs(span) > _PARALLEL or abs(span) < 0.02 for span in spans] or [0])
    hinted = sum(max(up @ hint, 0) / 2**rank for rank, hint in enumerate(hints.ups))
    gaps = [r.disc.hub @ up - r.disc.radius for r in wheels]
    uneven = np.ptp(gaps) / size if wheels else 0.0
    return float(size * (1 + 0.1 * square + 0.02 * hinted - uneven))


def _axles(rounds: list[_Round], hints: Hints) -> list[Vectors]:
    """The directions that its axles may have. Balls leave that to the hints."""
    sides = (unit_or(cross(up, hints.forward), perpendicular(up)) for up in hints.ups)
    by_size = sorted(rounds, key=lambda r: -r.disc.radius)
    options = [*(sides if any(r.is_ball for r in rounds) else ())]
    found: list[Vectors] = []
    for axle in options + [r.disc.axle for r in by_size if not r.is_ball]:
        is_level = any(abs(axle @ up) < _LEVEL for up in hints.ups)
        if is_level and all(abs(axle @ other) < _PARALLEL for other in found):
            found.append(axle)
    return found[:12]


def _along(wheel: _Round, axle: Vectors, is_trusted: bool) -> _Round | None:
    """The part as a wheel on such an axle, if it can be one."""
    if not wheel.is_ball and abs(wheel.disc.axle @ axle) > _STEERED:
        return wheel
    is_turned = wheel.is_ball or is_trusted
    return wheel._replace(disc=disc_about(wheel.points, axle)) if is_turned else None


def _outermost(rounds: list[_Round]) -> list[_Round]:
    """Leave out rims and hub caps. Of two that are as large, the parent stays."""
    kept: list[_Round] = []
    for each in sorted(rounds, key=lambda r: (-float(f"{r.disc.radius:.3g}"), r.part)):
        if not any(other.disc.holds(each.points, _INSIDE) for other in kept):
            kept.append(each)
    return kept


def _ups(wheels: list[_Round], axle: Vectors, hints: Hints) -> list[Vectors]:
    """The hints, and the normals of the floors that touch two wheels."""
    found = []
    for a, b in combinations([wheel.disc for wheel in wheels[:12]], 2):
        span = tangent_part(a.hub - b.hub, axle)
        if (apart := float(length(span))) > max(a.radius, b.radius):
            rise, across = (a.radius - b.radius) / apart, cross(axle, span / apart)
            found += [rise * span / apart + s * np.sqrt(1 - rise**2) * across for s in (1, -1)]
    hinted = [unit(tangent_part(up, axle)) for up in hints.ups if abs(up @ axle) < _LEVEL]
    options: list[Vectors] = []
    for up in hinted + found:
        is_allowed = not hints.is_given or up @ hints.ups[0] > 0.5
        if is_allowed and all(up @ other < 1 - 1e-5 for other in options):
            options.append(up)
    return options


def _facing(
    parts: Sequence[Part],
    wheels: list[_Round],
    everything: Vectors,
    ahead: Vectors,
    up: Vectors,
    hints: Hints,
) -> Vectors:
    """`ahead` or its opposite. Each clue votes, from -1 to 1, with its own weight."""
    if hints.is_given:
        if abs(ahead @ hints.forward) < 0.3:
            cause, cure = "lies along its axles", "choose the axis of its front"
            raise setting_error(parts[HOLDER].name, "forward_axis", cause, cure)
        return ahead * np.sign(ahead @ hints.forward)
    hubs, radii = np.array([(w.disc.hub @ ahead, w.disc.radius) for w in wheels]).T
    middle = (hubs.min() + hubs.max()) / 2
    ends = np.sign(hubs - middle) * (np.abs(hubs - middle) > radii / 4)
    names = [re.sub("(?<=[a-z])(?=[A-Z])", " ", parts[w.part].name).lower() for w in wheels]
    named = [bool(_FRONT.search(name)) - bool(_BACK.search(name)) for name in names]
    along, height = everything @ ahead - middle, everything @ up
    span, tall = np.ptp(along), np.ptp(height)
    nose, tail = (height[s * along > (s * along).max() - span / 6].max() for s in (1, -1))
    clues = [
        (3.0, 2 * np.mean(ends * named)),
        (1.0, ahead @ hints.forward),
        (0.3, ahead @ cross(up, hints.forward)),  # the other custom is to face +X
        (1.5, -(along.max() + along.min()) / (0.06 * span)),  # the shorter overhang
        (1.0, (tail - nose) / (0.25 * tall)),  # the lower end
        (2.0, -3 * np.mean(ends * radii) / radii.mean()),  # the fewer wheels
        (2.0, -np.mean(ends * (radii / radii.mean() - 1)) / 0.05),  # the smaller wheels
    ]
    return ahead * (1 if sum(w * np.clip(vote, -1, 1) for w, vote in clues) >= 0 else -1)


def _rig(
    parts: Sequence[Part], rounds: list[_Round], everything: Vectors, frame: Vectors, rolls: bool
) -> VehicleRig:
    level = rotations.rotate(rotations.inverse(frame), np.array([r.disc.hub for r in rounds]))
    middle = (level.min(axis=0) + level.max(axis=0)) / 2
    placement = Rigid(frame, rotations.rotate(frame, np.append(middle[:2], level[:, 2].mean())))
    to_vehicle, axle = placement.inverse(), placement.turned(np.eye(3)[0])
    wheels, taken = [], {HOLDER, *(each.part for each in rounds)}
    for each in rounds:
        own = each.disc.axle * np.sign(each.disc.axle @ axle)
        spinning, steering = _attached(parts, each, rounds, placement.turned(UP), taken)
        straighten = rotations.between(to_vehicle.turned(own), np.eye(3)[0])
        hub, tread = to_vehicle.moved(each.disc.hub), each.disc.tread(each.points, own)
        wheels.append(Wheel(hub, each.disc.radius, tread, straighten, spinning, steering))
    wheels.sort(key=lambda w: (-round(float(w.hub @ FORWARD) / w.radius * 4), -w.hub[0]))
    points = to_vehicle.moved(everything)
    bounds = np.array([points.min(axis=0), points.max(axis=0)])
    bare = tuple(part._replace(points=part.points[:0]) for part in parts)
    return VehicleRig(bare, tuple(wheels), placement, bounds, rolls)


def _attached(
    parts: Sequence[Part], wheel: _Round, wheels: list[_Round], up: Vectors, taken: set[int]
) -> tuple[tuple[int, ...], tuple[int, ...]]:
    """The parts that spin with a wheel, and those that only steer with it. `taken` gains them."""
    disc, carriers = wheel.disc, {i for each in wheels for i in _above(parts, each.part)}
    taken.update(_below(parts, wheel.part))
    inside = []
    for index, part in enumerate(parts):
        is_free = index not in taken and index not in carriers and len(part.points)
        if is_free and disc.holds(part.points, _INSIDE):
            inside.append(index)
            taken.update(_below(parts, index))

    def is_balanced(some: list[int]) -> bool:
        middle = np.mean([parts[index].points.mean(axis=0) for index in some], axis=0)
        return bool(disc.off_axle(middle) < 0.1 * disc.radius)

    # Bolts balance one another, and a brake caliper has nothing opposite it.
    sizes = {index: len(parts[index].points) for index in inside}
    off_center = [index for index in inside if not is_balanced([index])]
    steering = [
        i for i in off_center if not is_balanced([j for j in off_center if sizes[j] == sizes[i]])
    ]
    spinning = [index for index in inside if index not in steering]
    shared = {i for each in wheels if each is not wheel for i in _above(parts, each.part)}
    for index in _above(parts, wheel.part):
        offsets = tangent_part(_points_below(parts, index) - disc.hub, up)
        if index in shared or index == HOLDER or length(offsets).max() > _KNUCKLE * disc.radius:
            break
        others = set(_below(parts, index)) - taken
        steering += [index] * any(len(parts[other].points) for other in others)
    return (wheel.part, *spinning), tuple(steering)


def _above(parts: Sequence[Part], index: int) -> Iterator[int]:
    while (index := parts[index].parent) != NO_PARENT:
        yield index
