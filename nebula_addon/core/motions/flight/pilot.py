"""Fly a list of legs: launches, transfers and landings, and the waiting between them.

A descent is planned in the planet's frame, and so ends at rest there. A launch is one in reverse.
A transfer goes from one orbit to another along a conic, with a burn at each end.
"""

from collections.abc import Iterator
from itertools import islice
from typing import NamedTuple

import numpy as np

from ...math import rotations
from ...math.arrays import (
    Flags,
    Floats,
    Quaternions,
    Vectors,
    angle_about,
    angle_between,
    cross,
    dot,
    fibonacci_sphere,
    length,
    mix,
    perpendicular,
    smoothstep,
    tangent_part,
    unit,
    unit_or,
)
from ...math.local_frame import UP, forward_of, frame_facing, right_of
from ...math.signals import runs, sample
from ...math.transforms import invert, moved
from ...path.ground_path import ground_under
from ...world.bodies import Body, RigidPose, clearance, upright
from ...world.resting import settled
from ..orbit import conics
from .plan import Flight, FlightLeg, ParkingOrbit, velocity_of

_CHECKS_A_FRAME = 4
_BELLY = np.array([0.5, 0.5, 0.15])  # within the hull's bounds

# The share of a descent in which it travels over the ground. The rest is straight down.
GLIDE = 0.8
_MOST_TWIST = np.radians(45)  # from its heading, to find ground for all its feet
_AS_STEADY = 1e-6

_WINDOW = np.radians(10)  # how far from opposite a Hohmann transfer's ends may lie
_LONGEST_WAIT = 0.4  # of a Lambert leg
_DEPARTURES, _ARRIVALS, _MOST_TRIED = 16, 32, 40
_BURN, _TURN = 0.2, 0.35  # of the coast, at each end


class FlightPath(NamedTuple):
    poses: RigidPose  # in the world
    crashes: list[tuple[str, int]]  # through which body, and how many frames from time zero
    slopes: list[tuple[int, float]]  # from which of those frames it stands on what slope


class _Landed(NamedTuple):
    body: Body
    rest_planet: RigidPose
    slope: float

    def poses(self) -> RigidPose:
        return self.body.to_world(self.rest_planet)


def fly(flight: Flight, own_world: RigidPose, start_index: int) -> FlightPath:
    """Fly the legs from `own_world`, the ship's pose at time zero. Its first pose holds before."""
    state = _at_first(flight, own_world)
    poses = state.poses()
    airborne = np.full(len(poses.position), isinstance(state, ParkingOrbit))
    slopes = [(0, state.slope)] if isinstance(state, _Landed) else []
    for leg, following in zip(flight.legs, [*flight.legs[1:], None], strict=True):
        body, begins = flight.bodies[leg.body] if leg.body else state.body, leg.start
        if leg.kind in {"LAUNCH", "LAND"} and body is not state.body:
            cause = f'is "{body.name}", but the ship is at "{state.body.name}"'
            raise flight.error(leg, "body", cause, "transfer first")
        if isinstance(state, _Landed):
            way, state = _launch(flight, leg, following, state)
        elif leg.kind == "LAND":
            way, state = _land(flight, leg, state)
            slopes.append((leg.end, state.slope))
        else:
            begins, way, state = transfer(flight, leg, state, body)
        ends = begins + len(way.position)
        for whole, part, rest in zip(poses, way, state.poses(), strict=True):
            whole[begins:ends], whole[ends:] = part, rest[ends:]
        airborne[begins:], airborne[ends - 1 :] = True, isinstance(state, ParkingOrbit)
    shown = np.maximum(np.arange(-start_index, len(airborne)), 0)
    whole_way = RigidPose(poses.position[shown], poses.frame[shown])
    return FlightPath(whole_way, _crashes(flight, poses, airborne), slopes)


def _at_first(flight: Flight, own: RigidPose) -> _Landed | ParkingOrbit:
    leg = flight.legs[0]
    launches = leg.kind == "LAUNCH"
    near = leg.site_world if launches and leg.site_world is not None else own.position
    body = min(flight.bodies.values(), key=lambda b: float(length(near - b.center[0])) - b.extent)
    if leg.body and leg.kind in {"LAUNCH", "LAND"}:
        body = flight.bodies[leg.body]
    if launches:
        place = body.to_planet(RigidPose(near, own.frame), 0)
        return _rest(flight, leg, body, place)
    offset = own.position - body.center[0]
    if length(offset) <= body.extent:
        cause = f'needs an orbit, but the ship starts on "{body.name}"'
        raise flight.error(leg, "kind", cause, "add a Launch before it")
    normal = unit_or(cross(unit(offset), forward_of(own.frame)), -right_of(own.frame), 1e-3)
    return ParkingOrbit(
        body, flight.mu(leg, body), 0, offset, unit(tangent_part(normal, unit(offset)))
    )


def _rest(flight: Flight, leg: FlightLeg, body: Body, over_planet: RigidPose) -> _Landed:
    """Stand the ship on the topmost ground under a pose."""
    if (ground := body.ground) is None:
        raise flight.error(leg, "body", f'"{body.name}" has no faces to stand on', "choose a mesh")
    outward = unit_or(over_planet.position, rotations.rotate(over_planet.frame, UP))
    drop = ground.cast(outward * 2 * body.extent, -outward, 2 * body.extent)
    spot = outward * (2 * body.extent - drop) if np.isfinite(drop) else None
    spot = ground_under(ground, over_planet.position) if spot is None else spot
    if spot is None or not ground.up_at(spot).any():
        raise flight.error(leg, "site", f'has no ground of "{body.name}" under it', "move it")
    over = RigidPose(spot, over_planet.frame)
    return _Landed(body, *settled(ground, over, flight.hull, flight.settles, _MOST_TWIST))


def _site_planet(leg: FlightLeg, body: Body) -> Vectors | None:
    return None if leg.site_world is None else moved(invert(body.world[0]), leg.site_world)


def _joining(orbit: ParkingOrbit, frame: int) -> tuple[RigidPose, Vectors]:
    """The pose and the velocity of an orbit, as seen from the ground."""
    position, turn = orbit.body.to_planet(orbit.poses())
    return RigidPose(position[frame], turn[frame]), velocity_of(position)[frame]


def _land(flight: Flight, leg: FlightLeg, orbit: ParkingOrbit) -> tuple[RigidPose, _Landed]:
    body = orbit.body
    joined, frames = _joining(orbit, leg.start), leg.end - leg.start
    gliding = glide(*joined, _site_planet(leg, body), frames)
    landed = _rest(flight, leg, body, RigidPose(gliding.position[-1], gliding.frame[-1]))
    way = _descent(flight, glide(*joined, landed.rest_planet.position, frames), landed)
    return body.to_world(way, slice(leg.start, leg.end + 1)), landed


def _descent(flight: Flight, gliding: RigidPose, landed: _Landed) -> RigidPose:
    """Come down upright, and tip onto the slope at the last, over the foot that is uphill."""
    ground, rest = landed.body.ground, landed.rest_planet
    if ground is None or not landed.slope:
        return lowered(gliding, rest)
    level = upright(ground, rest)
    position, frame = lowered(gliding, level)
    share = np.linspace(0, 1, len(position))
    tipped = _smootherstep(np.maximum(share - GLIDE, 0) / (1 - GLIDE))
    dug_in = max(-clearance(ground, level, flight.hull), 0)
    lift = dug_in * smoothstep(share, 0, GLIDE) * (1 - tipped)
    tilt = rotations.to_vector(rotations.multiply(rotations.inverse(level.frame), rest.frame))
    tilts = rotations.from_vector(tilt * tipped[:, None])
    return RigidPose(
        position + ground.up_at(position) * lift[:, None], rotations.multiply(frame, tilts)
    )


def _launch(
    flight: Flight, leg: FlightLeg, following: FlightLeg | None, pad: _Landed
) -> tuple[RigidPose, ParkingOrbit]:
    body, frames = pad.body, leg.end - leg.start
    standing = body.to_world(pad.rest_planet, leg.end)
    outward = unit(standing.position - body.center[leg.end])
    normal = _launch_plane(flight, following, body, outward, forward_of(standing.frame))
    over_pad = unit_or(tangent_part(outward, normal), perpendicular(normal), 1e-3)
    radius = flight.orbit_radius(leg, body)
    orbit = ParkingOrbit(body, flight.mu(leg, body), leg.end, over_pad * radius, normal)
    downrange = rotations.from_axis_angle(normal, np.array(orbit.rate * GLIDE * frames / 2))
    orbit = orbit._replace(offset_world=rotations.rotate(downrange, orbit.offset_world))
    joined, velocity = _joining(orbit, leg.end)
    way = _descent(flight, glide(joined, -velocity, pad.rest_planet.position, frames), pad)
    ascent = RigidPose(way.position[::-1], way.frame[::-1])
    return body.to_world(ascent, slice(leg.start, leg.end + 1)), orbit


def _launch_plane(
    flight: Flight, following: FlightLeg | None, body: Body, outward: Vectors, forward: Vectors
) -> Vectors:
    """The normal of an orbit that suits the next leg, or else that leads the way the ship faces."""
    ahead = unit_or(cross(outward, forward), perpendicular(outward))
    if following is None:
        return ahead
    target, when = flight.bodies[following.body or body.name], following.end
    toward = target.center[when] - body.center[when]
    if (site := _site_planet(following, body)) is not None:
        toward = rotations.rotate(body.turn[when], site)
    normal = unit_or(cross(outward, unit(toward)), ahead, 1e-3)
    if following.kind != "HOHMANN" or target is body:
        return normal
    central = central_body(flight, following, body, target)
    offset = (target if central is body else body).center - central.center
    return unit_or(cross(unit(offset[when]), unit(velocity_of(offset)[when])), normal, 1e-3)


def _crashes(flight: Flight, poses: RigidPose, airborne: Flags) -> list[tuple[str, int]]:
    """Find where the hull's belly goes under any ground, on a frame or between two."""
    low, size = flight.hull.min(axis=0), np.ptp(flight.hull, axis=0)
    path = poses.position + rotations.rotate(poses.frame, low + size * _BELLY)
    moments = np.arange((len(path) - 1) * _CHECKS_A_FRAME) / _CHECKS_A_FRAME
    flying, crashes = airborne[moments.astype(np.intp)], []
    for body in flight.bodies.values():
        points = sample(moved(invert(body.world), path), moments)
        # A ship with no size stands exactly on the ground, which is no crash.
        inside = body.buries(points * (1 + 1e-4)) & flying
        crashes += [(body.name, int(np.ceil(moments[run.start]))) for run in runs(inside)]
    return sorted(crashes, key=lambda crash: crash[1])


def glide(orbit: RigidPose, velocity: Vectors, spot: Vectors | None, frames: int) -> RigidPose:
    """Brake from an orbit to over a spot, or to wherever it comes to a halt, at the same height."""
    outward, radius = unit(orbit.position), length(orbit.position)
    axis = unit_or(cross(outward, velocity), -right_of(orbit.frame), 1e-9 * float(radius))
    unbraked = dot(cross(outward, velocity), axis) / radius * GLIDE * frames
    along, aside = unbraked / 2, np.zeros(())
    if spot is not None:
        aside = np.arcsin(np.clip(dot(unit(spot), axis), -1, 1))
        # Of the laps that end over the spot, take the easiest, and sooner fly on than turn back.
        least = along - np.pi / 2
        along = least + (angle_about(outward, spot, axis) - least) % (2 * np.pi)
    share = np.minimum(np.linspace(0, 1, frames + 1) / GLIDE, 1)
    onward = along * smoothstep(share) + unbraked * share * (1 - share) ** 2
    turn = rotations.multiply(
        rotations.from_axis_angle(axis, onward),
        rotations.from_axis_angle(cross(outward, axis), aside * smoothstep(share)),
    )
    return RigidPose(rotations.rotate(turn, orbit.position), rotations.multiply(turn, orbit.frame))


def lowered(gliding: RigidPose, rest: RigidPose) -> RigidPose:
    """Bring a glide down, so that it ends exactly as `rest` stands."""
    share = np.linspace(0, 1, len(gliding.position))
    # It stays high while it travels, to clear the hills.
    down = smoothstep(share**2)[:, None]
    high, low = length(gliding.position[0]), length(rest.position)
    position = gliding.position * (1 + (low / high - 1) * down)
    position += (rest.position - position[-1]) * down
    return RigidPose(position, _turned_to(rest.frame, gliding.frame, smoothstep(share, 0.4, 0.95)))


def _turned_to(end: Quaternions, frames: Quaternions, share: Floats) -> Quaternions:
    """Ease frames to `end` the short way; for a half turn, the gentler way, whatever rounding."""
    left = rotations.to_vector(rotations.multiply(rotations.inverse(frames[-1]), end))
    ways = [left]
    if length(left) > np.pi - rotations.OPPOSITE:
        ways = sorted([left, left - 2 * np.pi * unit(left)], key=lambda way: -float(way @ UP))
    options = [rotations.multiply(frames, rotations.from_vector(w * share[:, None])) for w in ways]
    steadiness = [np.abs(dot(option[1:], option[:-1])).min() for option in options]
    return options[-1] if steadiness[-1] > steadiness[0] + _AS_STEADY else options[0]


class Transfer(NamedTuple):
    departure: int
    poses: RigidPose  # in the world, from the departure to the arrival
    parking: ParkingOrbit


class _CoastArc(NamedTuple):
    departure: int
    arrival: int
    start: conics.StateVector


class _TransferSetup(NamedTuple):
    """A transfer leg, with all that is known before it is planned. Offsets are from `central`."""

    flight: Flight
    leg: FlightLeg
    origin: ParkingOrbit
    target: Body
    central: Body
    waiting: RigidPose

    @property
    def mu(self) -> float:
        return self.flight.mu(self.leg, self.central)

    @property
    def radius(self) -> float:
        return self.flight.orbit_radius(self.leg, self.target)

    @property
    def ship_offset(self) -> Vectors:
        return self.waiting.position - self.central.center

    @property
    def target_offset(self) -> Vectors:
        return self.target.center - self.central.center


def central_body(flight: Flight, leg: FlightLeg, origin: Body, target: Body) -> Body:
    """Find the nearest body that both are or go round; failing that, the heavier of the two."""

    def lineage(body: Body) -> list[str]:
        names = [body.name]
        while (name := flight.bodies[names[-1]].orbits) in flight.bodies and name not in names:
            names.append(str(name))
        return names

    shared = [name for name in lineage(origin) if name in lineage(target)]
    heavier = max(origin, target, key=lambda body: flight.mu(leg, body))
    return flight.bodies[shared[0]] if shared else heavier


def transfer(flight: Flight, leg: FlightLeg, origin: ParkingOrbit, target: Body) -> Transfer:
    """Choose the first arc that clears the bodies, or else the one that comes nearest to it."""
    central = central_body(flight, leg, origin.body, target)
    setup = _TransferSetup(flight, leg, origin, target, central, origin.poses())
    arcs = _hohmann_arcs(setup) if leg.kind == "HOHMANN" else _lambert_arcs(setup)
    tried = []
    for arc in islice(arcs, _MOST_TRIED):
        option = _with_burns(setup, arc)
        intrusion = sum(_intrusion(flight, option, body) for body in (origin.body, target, central))
        if not intrusion:
            return option
        tried.append((intrusion, option))
    return min(tried, key=lambda pair: pair[0])[1]


def _intrusion(flight: Flight, option: Transfer, body: Body) -> float:
    """Measure how much too near a body a transfer comes. As near as its ends is always fine."""
    path = option.poses.position
    gap = length(path - body.center[option.departure :][: len(path)])
    return max(min(flight.safe_distance(body), 0.99 * min(gap[0], gap[-1])) - gap.min(), 0)


def _hohmann_arcs(setup: _TransferSetup) -> Iterator[_CoastArc]:
    """Wait until the target will be opposite on arrival, and then coast half an ellipse."""
    leg, target = setup.leg, setup.target_offset
    departures = np.arange(leg.start, leg.end)
    start, arrivals = setup.ship_offset[departures], np.full(len(departures), leg.end)
    near, is_central = length(start), setup.target is setup.central
    for _ in range(4):
        apart = length(target[np.minimum(arrivals, leg.end)])
        far = apart + setup.radius * np.where(apart > near, -1, 1)
        frames = np.pi * np.sqrt((near + far) ** 3 / (8 * setup.mu))
        arrivals = departures + np.maximum(np.round(frames), 2).astype(np.intp)
    miss = angle_between(-start, target[np.minimum(arrivals, leg.end)]) * (not is_central)
    around = np.pad(miss, 1, constant_values=np.inf)
    fits = (arrivals <= leg.end) & (miss < _WINDOW) & (miss <= np.minimum(around[:-2], around[2:]))
    if not fits.any():
        cause = (
            f'leaves no window for a Hohmann transfer to "{setup.target.name}", which '
            f"coasts for {round(float(frames.min()))} frames"
        )
        cure = "move it later, or use a Lambert transfer"
        raise setup.flight.error(leg, "frame_end", cause, cure)
    origin_travel = velocity_of(setup.origin.body.center - setup.central.center)
    ship_travel = velocity_of(setup.ship_offset)
    for i in np.flatnonzero(fits)[:: max(int(fits.sum()) // _MOST_TRIED, 1)]:
        outward, frame = unit(start[i]), int(departures[i])
        # It goes round the way that its own world does.
        onward = unit_or(tangent_part(ship_travel[frame], outward), perpendicular(outward))
        onward = unit_or(tangent_part(origin_travel[frame], outward), onward)
        speed = np.sqrt(2 * setup.mu * far[i] / (near[i] * (near[i] + far[i])))
        yield _CoastArc(frame, int(arrivals[i]), conics.StateVector(start[i], onward * speed))


def _lambert_arcs(setup: _TransferSetup) -> Iterator[_CoastArc]:
    """Yield arcs, cheapest first: for each departure, side of the target and way round."""
    leg, mu = setup.leg, setup.mu
    wait = min(_LONGEST_WAIT * (leg.end - leg.start), 2 * np.pi / setup.origin.rate)
    moments = np.unique(np.linspace(leg.start, leg.start + wait, _DEPARTURES).astype(np.intp))
    grid = np.meshgrid(moments, np.arange(_ARRIVALS), [1, -1])
    departures, side, way = (values.ravel() for values in grid)
    outward = fibonacci_sphere(_ARRIVALS)[side]
    start = setup.ship_offset[departures]
    end = setup.target_offset[leg.end] + outward * setup.radius
    normal = unit_or(cross(unit(start), unit(end)), perpendicular(start), 1e-6) * way[:, None]
    leaving, arriving = conics.lambert(start, end, 1.0 * (leg.end - departures), mu, normal)
    passing = arriving - velocity_of(setup.target_offset)[leg.end]
    circling = np.sqrt(setup.flight.mu(leg, setup.target) / setup.radius)
    cost = length(leaving - velocity_of(setup.ship_offset)[departures])
    cost += length(passing - unit(tangent_part(passing, outward)) * circling)
    for i in np.argsort(cost, kind="stable"):
        yield _CoastArc(int(departures[i]), leg.end, conics.StateVector(start[i], leaving[i]))


def _with_burns(setup: _TransferSetup, arc: _CoastArc) -> Transfer:
    span, frames = slice(arc.departure, arc.arrival + 1), arc.arrival - arc.departure
    coast = conics.propagate(arc.start, setup.mu, np.arange(frames + 1.0))
    share: Floats = np.linspace(0, 1, frames + 1)
    offset = coast.position[-1] - setup.target_offset[arc.arrival]
    outward = unit_or(offset, unit(coast.position[-1]))
    passing = coast.velocity[-1] - velocity_of(setup.target_offset)[arc.arrival]
    normal = unit_or(cross(outward, passing), perpendicular(outward))
    mu = setup.flight.mu(setup.leg, setup.target)
    parking = ParkingOrbit(setup.target, mu, arc.arrival, outward * setup.radius, normal)
    # What a Hohmann transfer misses by is made up on the way.
    correction = (parking.offset_world - offset) * smoothstep(share)[:, None]
    position = setup.central.center[span] + coast.position + correction
    prograde = unit(coast.velocity)
    frame = cruise = frame_facing(prograde, cross(prograde, cross(*arc.start)))
    ends = (setup.origin, setup.waiting, 0, share), (parking, parking.poses(), -1, 1 - share)
    for orbit, poses, end, since in ends:
        # The orbit and the conic meet at this end, so easing between them keeps the velocity.
        burn = min(_BURN, 1 / (orbit.rate * frames))
        position = mix(poses.position[span], position, _smootherstep(since / burn))
        apart = rotations.multiply(rotations.inverse(cruise[end]), poses.frame[span][end])
        left = rotations.to_vector(apart) * (1 - smoothstep(since / _TURN))[:, None]
        frame = rotations.multiply(frame, rotations.from_vector(left))
    return Transfer(arc.departure, RigidPose(position, frame), parking)


def _smootherstep(value: Floats) -> Floats:
    share = np.minimum(value, 1)
    return share**3 * (10 + share * (6 * share - 15))
