"""Simulate a crowd from end to end: where each walker starts, and where it is at each step."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from ..errors import NebulaError, setting_error
from ..math.arrays import Flags, Floats, Vectors, length, tangent_part, unit, unit_or
from .neighbours import pairs_within
from .steering import Arrive, Behaviour, DynamicObstacles, Walkers, Wander, gathering_radius, steer
from .walkable import Colliders, Region, WalkableArea, find_sites, region_of
from .wayfinding import FlowField, flow_field_to

_DIRECTIONS_TRIED, _RUNGS_AHEAD = 4, 6
_COLLIDING = 0.6  # of the room that two walkers need


@dataclass(frozen=True)
class CrowdSetup:
    """A crowd before it has been placed, and its ground. All is in the planet's frame."""

    name: str
    walkable: WalkableArea
    corners: Vectors  # of the ground's triangles
    walkers: Walkers
    obstacles: DynamicObstacles
    center: Vectors
    spread: float  # may be infinite
    target: Vectors | None
    keep_back: float


class CrowdPaths(NamedTuple):
    places: Vectors  # (steps + 1, walkers, 3)
    heading: Vectors  # at the start
    cut_off: int  # how many have no way to the target
    collides: Flags  # (steps + 1, walkers): a dynamic obstacle walks into it


def simulate_crowd(crowd: CrowdSetup, random: np.random.Generator) -> CrowdPaths:
    walkable, walkers = crowd.walkable, crowd.walkers
    region = region_of(crowd.corners, crowd.center, crowd.spread)
    flow = None if crowd.target is None else _flow_field(crowd, crowd.target, random)
    start = _start(crowd, region, flow, random)
    up = walkable.ground.up_at(start)
    heading, cut_off = walkable.random_headings(start, random), 0
    behaviour: Behaviour = Wander(region, len(start), random)
    if flow:
        behaviour = Arrive(flow, crowd.keep_back, walkers.room)
        onward = unit_or(tangent_part(flow.waypoint_from(start) - start, up), heading)
        heading, cut_off = unit(onward + 0.3 * heading), int((~flow.is_reachable(start)).sum())
    heading = _with_a_way_ahead(walkable, start, heading, walkers.colliders, random)
    places = steer(walkable, walkers, start, heading, behaviour, crowd.obstacles)
    return CrowdPaths(places, heading, cut_off, _collisions(places, walkers.room, crowd.obstacles))


def _collisions(places: Vectors, room: Floats, others: DynamicObstacles) -> Flags:
    collides = np.zeros(places.shape[:2], bool)
    reach = float(room.max() + others.room.max(initial=0))
    for step, (ours, theirs) in enumerate(zip(places, others.places, strict=True)):
        own, other, distance = pairs_within(ours, theirs, reach)
        collides[step, own[distance < _COLLIDING * (room[own] + others.room[other])]] = True
    return collides


def _flow_field(crowd: CrowdSetup, target: Vectors, random: np.random.Generator) -> FlowField:
    # With room for a detour.
    radius = 1.5 * (crowd.spread + crowd.keep_back + float(length(target - crowd.center)) / 2)
    region = region_of(crowd.corners, (crowd.center + target) / 2, radius)
    radii, heights = crowd.walkers.colliders
    body = float(np.percentile(radii, 75)), float(np.percentile(heights, 75))
    return flow_field_to(target, crowd.keep_back, crowd.walkable, region, body, random)


def _start(
    crowd: CrowdSetup, region: Region, flow: FlowField | None, random: np.random.Generator
) -> Vectors:
    walkable, walkers, others = crowd.walkable, crowd.walkers, crowd.obstacles

    def will_do(points: Vectors, colliders: Colliders) -> Flags:
        allowed = ~walkable.is_buried(points, colliders)
        if flow:
            allowed &= length(points - flow.target) > crowd.keep_back + colliders.radius
        return allowed

    def is_good(points: Vectors, colliders: Colliders) -> Flags:
        allowed = will_do(points, colliders) & ~walkable.is_indoors(points, colliders)
        if flow:
            rim = gathering_radius(crowd.keep_back, walkers.room) + 3 * walkers.step.mean()
            allowed &= flow.is_reachable(points)
            allowed &= length(points - flow.target) > min(rim, crowd.spread / 2)
        return allowed

    # A sky dome puts all the ground indoors, and the target may be on an island.
    for allows in (is_good, will_do):
        taken = others.places[0], others.room
        start, placed = find_sites(
            walkable, region, walkers.colliders, walkers.room, taken, allows, random
        )
        if placed.all():
            return start
    raise _no_room(crowd, placed)


def _no_room(crowd: CrowdSetup, placed: Flags) -> NebulaError:
    lower = "crowd.size" if crowd.target is None else "crowd.target_distance, crowd.size"
    higher = "crowd.max_slope or crowd.spread" if np.isfinite(crowd.spread) else "crowd.max_slope"
    cures = f"{lower} or crowd.spacing, or raise {higher}"
    if placed.any():
        room, cures = f"room for only about {placed.sum():,}", f"lower it, {cures}"
    else:
        room = "no room for any"
        cures = f"see that the planet's gravity.shape suits it, or lower {cures}"
    cause = f"is {len(placed):,}, but the ground has {room}"
    return setting_error(crowd.name, "crowd.count", cause, cures)


def _with_a_way_ahead(
    walkable: WalkableArea,
    start: Vectors,
    heading: Vectors,
    colliders: Colliders,
    random: np.random.Generator,
) -> Vectors:
    """Try other headings for walkers that would set off facing a wall."""
    heading, free = (
        heading.copy(),
        walkable.look_ahead(start, heading, colliders, _RUNGS_AHEAD).free,
    )
    for _ in range(_DIRECTIONS_TRIED):
        who = np.flatnonzero(np.isfinite(free))
        tried = walkable.random_headings(start[who], random)
        further = walkable.look_ahead(start[who], tried, colliders.of(who), _RUNGS_AHEAD).free
        better = further > free[who]
        heading[who[better]], free[who[better]] = tried[better], further[better]
    return heading
