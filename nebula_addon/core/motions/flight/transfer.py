"""From one orbit to another along a conic, with a burn at each end."""

from collections.abc import Iterator
from itertools import islice
from typing import NamedTuple

import numpy as np

from ...math import rotations
from ...math.arrays import (
    Floats,
    Vectors,
    angle_between,
    cross,
    length,
    mix,
    perpendicular,
    smoothstep,
    tangent_part,
    unit,
    unit_or,
)
from ...math.local_frame import frame_facing
from ...world.bodies import Body, RigidPose
from ..orbit import conics
from .plan import Flight, FlightLeg, ParkingOrbit, velocity_of

_WINDOW = np.radians(10)  # how far from opposite a Hohmann transfer's ends may lie
_LONGEST_WAIT = 0.4  # of a Lambert leg
_DEPARTURES, _ARRIVALS, _MOST_TRIED = 16, 32, 40
_BURN, _TURN = 0.2, 0.35  # of the coast, at each end


class Transfer(NamedTuple):
    departure: int
    poses: RigidPose  # in the world, from the departure to the arrival
    parking: ParkingOrbit


class _CoastArc(NamedTuple):
    departure: int
    arrival: int
    start: conics.StateVector


class _TransferSetup(NamedTuple):
    """One leg, with all that is known before it is planned. Offsets are from `central`."""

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
    """The nearest that both are or go round; failing that, the heavier of the two."""

    def lineage(body: Body) -> list[str]:
        names = [body.name]
        while (name := flight.bodies[names[-1]].orbits) in flight.bodies and name not in names:
            names.append(str(name))
        return names

    shared = [name for name in lineage(origin) if name in lineage(target)]
    heavier = max(origin, target, key=lambda body: flight.mu(leg, body))
    return flight.bodies[shared[0]] if shared else heavier


def transfer(flight: Flight, leg: FlightLeg, origin: ParkingOrbit, target: Body) -> Transfer:
    """The first choice that clears the bodies, or else the one that comes nearest to it."""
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
    """How much too near it comes. It may always be as near as the orbits at its ends are."""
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
        raise setup.flight.error(
            leg, "frame_end", cause, "move it later, or use a Lambert transfer"
        )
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
    """From each moment to leave, to each side of the target, either way round: cheapest first."""
    leg, mu = setup.leg, setup.mu
    wait = min(_LONGEST_WAIT * (leg.end - leg.start), 2 * np.pi / setup.origin.rate)
    moments = np.unique(np.linspace(leg.start, leg.start + wait, _DEPARTURES).astype(np.intp))
    grid = np.meshgrid(moments, np.arange(_ARRIVALS), [1, -1])
    departures, side, way = (values.ravel() for values in grid)
    outward = _spread_over_sphere(_ARRIVALS)[side]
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


def _spread_over_sphere(count: int) -> Vectors:
    height, angle = 1 - (2 * np.arange(count) + 1) / count, np.arange(count) * np.pi * (3 - 5**0.5)
    across = np.sqrt(1 - height**2)
    return np.stack([across * np.cos(angle), across * np.sin(angle), height], axis=1)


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
