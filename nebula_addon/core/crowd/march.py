"""A crowd from end to end: where each walker starts, and where it is at each step."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from ..errors import NebulaError, setting_error
from ..math.arrays import Flags, Floats, Vectors, length, tangent_part, unit, unit_or
from .aims import Aim, Gathering, Wandering, rim_of
from .land import Bodies, Land, random_headings
from .neighbours import pairs_within
from .sites import Region, find_sites, region_of
from .steering import DynamicObstacles, Walkers, steer
from .wayfinding import Signposts, signposts_to

_DIRECTIONS_TRIED, _RUNGS_AHEAD = 4, 6
_TOUCHING = 0.6  # of the room that two walkers need


@dataclass(frozen=True)
class Muster:
    """A crowd before it has been placed, and its ground. All is in the planet's frame."""

    name: str
    land: Land
    corners: Vectors  # of the ground's triangles
    walkers: Walkers
    bystanders: DynamicObstacles
    center: Vectors
    spread: float  # may be infinite
    target: Vectors | None
    keep_back: float


class March(NamedTuple):
    places: Vectors  # (steps + 1, walkers, 3)
    heading: Vectors  # at the start
    cut_off: int  # how many have no way to the target
    jostled: Flags  # (steps + 1, walkers): a bystander walks into it


def march(crowd: Muster, random: np.random.Generator) -> March:
    land, walkers = crowd.land, crowd.walkers
    region = region_of(crowd.corners, crowd.center, crowd.spread)
    signposts = None if crowd.target is None else _signposts(crowd, crowd.target, random)
    start = _start(crowd, region, signposts, random)
    up = land.ground.up_at(start)
    heading, cut_off = random_headings(up, random), 0
    aim: Aim = Wandering(region, len(start), random)
    if signposts:
        aim = Gathering(signposts, crowd.keep_back, walkers.room)
        onward = unit_or(tangent_part(signposts.aim_from(start) - start, up), heading)
        heading, cut_off = unit(onward + 0.3 * heading), int((~signposts.leads_from(start)).sum())
    heading = _with_a_way_ahead(land, start, heading, walkers.bodies, random)
    places = steer(land, walkers, start, heading, aim, crowd.bystanders)
    return March(places, heading, cut_off, _jostled(places, walkers.room, crowd.bystanders))


def _jostled(places: Vectors, room: Floats, others: DynamicObstacles) -> Flags:
    jostled = np.zeros(places.shape[:2], bool)
    reach = float(room.max() + others.room.max(initial=0))
    for step, (ours, theirs) in enumerate(zip(places, others.places, strict=True)):
        own, other, distance = pairs_within(ours, theirs, reach)
        jostled[step, own[distance < _TOUCHING * (room[own] + others.room[other])]] = True
    return jostled


def _signposts(crowd: Muster, target: Vectors, random: np.random.Generator) -> Signposts:
    # With room for a detour.
    radius = 1.5 * (crowd.spread + crowd.keep_back + float(length(target - crowd.center)) / 2)
    region = region_of(crowd.corners, (crowd.center + target) / 2, radius)
    radii, heights = crowd.walkers.bodies
    body = float(np.percentile(radii, 75)), float(np.percentile(heights, 75))
    return signposts_to(target, crowd.keep_back, crowd.land, region, body, random)


def _start(
    crowd: Muster, region: Region, signposts: Signposts | None, random: np.random.Generator
) -> Vectors:
    land, walkers, others = crowd.land, crowd.walkers, crowd.bystanders

    def will_do(points: Vectors, bodies: Bodies) -> Flags:
        allowed = ~land.is_buried(points, bodies)
        if signposts:
            allowed &= length(points - signposts.target) > crowd.keep_back + bodies.radius
        return allowed

    def is_good(points: Vectors, bodies: Bodies) -> Flags:
        allowed = will_do(points, bodies) & ~land.is_indoors(points, bodies)
        if signposts:
            rim = rim_of(crowd.keep_back, walkers.room) + 3 * walkers.step.mean()
            allowed &= signposts.leads_from(points)
            allowed &= length(points - signposts.target) > min(rim, crowd.spread / 2)
        return allowed

    # A sky dome puts all the ground indoors, and the target may be on an island.
    for allows in (is_good, will_do):
        taken = others.places[0], others.room
        start, placed = find_sites(
            land, region, walkers.bodies, walkers.room, taken, allows, random
        )
        if placed.all():
            return start
    raise _no_room(crowd, placed)


def _no_room(crowd: Muster, placed: Flags) -> NebulaError:
    lower = "crowd.size" if crowd.target is None else "crowd.target_distance, crowd.size"
    higher = "crowd.max_slope or crowd.spread" if np.isfinite(crowd.spread) else "crowd.max_slope"
    cures = f"{lower} or crowd.spacing, or raise {higher}"
    if placed.any():
        room, cures = f"room for only about {placed.sum():,}", f"lower it, {cures}"
    else:
        room = "no room for any"
        cures = f"see that the planet's gravity.shape suits it, or lower {cures}"
    cause = f"is {len(placed):,}, but the ground has {room}"
    return setting_error(crowd.name, "crowd.count", cause, f"{cures}")


def _with_a_way_ahead(
    land: Land, start: Vectors, heading: Vectors, bodies: Bodies, random: np.random.Generator
) -> Vectors:
    """Nobody sets off facing a wall."""
    heading, free = heading.copy(), land.way_ahead(start, heading, bodies, _RUNGS_AHEAD).free
    for _ in range(_DIRECTIONS_TRIED):
        who = np.flatnonzero(np.isfinite(free))
        tried = random_headings(land.ground.up_at(start[who]), random)
        further = land.way_ahead(start[who], tried, bodies.of(who), _RUNGS_AHEAD).free
        better = further > free[who]
        heading[who[better]], free[who[better]] = tried[better], further[better]
    return heading
