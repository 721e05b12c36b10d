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
from .plan import Flight, FlightLeg, Parking, velocity_of

_WINDOW = np.radians(10)  # how far from opposite a Hohmann transfer's ends may lie
_LONGEST_WAIT = 0.4  # of a Lambert leg
_DEPARTURES, _ARRIVALS, _MOST_TRIED = 16, 32, 40
_BURN, _TURN = 0.2, 0.35  # of the coast, at each end


class Transfer(NamedTuple):
    departure: int
    poses: RigidPose  # in the world, from the departure to the arrival
    parking: Parking


class _Arc(NamedTuple):
    departure: int
    arrival: int
    start: conics.StateVector


class _Voyage(NamedTuple):
    """One leg, with all that is known before it is planned. Offsets are from `central`."""

    flight: Flight
    leg: FlightLeg
    origin: Parking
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


def transfer(flight: Flight, leg: FlightLeg, origin: Parking, target: Body) -> Transfer:
    """The first choice that clears the bodies, or else the one that comes nearest to it."""
    central = central_body(flight, leg, origin.body, target)
    voyage = _Voyage(flight, leg, origin, target, central, origin.poses())
    arcs = _hohmann_arcs(voyage) if leg.kind == "HOHMANN" else _lambert_arcs(voyage)
    tried = []
    for arc in islice(arcs, _MOST_TRIED):
        flown = _fly(voyage, arc)
        intrusion = sum(_intrusion(flight, flown, body) for body in (origin.body, target, central))
        if not intrusion:
            return flown
        tried.append((intrusion, flown))
    return min(tried, key=lambda option: option[0])[1]


def _intrusion(flight: Flight, flown: Transfer, body: Body) -> float:
    """How much too near it comes. It may always be as near as the orbits at its ends are."""
    path = flown.poses.position
    gap = length(path - body.center[flown.departure :][: len(path)])
    return max(min(flight.safe_distance(body), 0.99 * min(gap[0], gap[-1])) - gap.min(), 0)


def _hohmann_arcs(voyage: _Voyage) -> Iterator[_Arc]:
    """Wait until the target will be opposite on arrival, and then coast half an ellipse."""
    leg, target = voyage.leg, voyage.target_offset
    departures = np.arange(leg.start, leg.end)
    start, arrivals = voyage.ship_offset[departures], np.full(len(departures), leg.end)
    near, is_central = length(start), voyage.target is voyage.central
    for _ in range(4):
        apart = length(target[np.minimum(arrivals, leg.end)])
        far = apart + voyage.radius * np.where(apart > near, -1, 1)
        frames = np.pi * np.sqrt((near + far) ** 3 / (8 * voyage.mu))
        arrivals = departures + np.maximum(np.round(frames), 2).astype(np.intp)
    miss = angle_between(-start, target[np.minimum(arrivals, leg.end)]) * (not is_central)
    around = np.pad(miss, 1, constant_values=np.inf)
    fits = (arrivals <= leg.end) & (miss < _WINDOW) & (miss <= np.minimum(around[:-2], around[2:]))
    if not fits.any():
        cause = (
            f'leaves no window for a Hohmann transfer to "{voyage.target.name}", which '
            f"coasts for {round(float(frames.min()))} frames"
        )
        raise voyage.flight.error(
            leg, "frame_end", cause, "move it later, or use a Lambert transfer"
        )
    origin_travel = velocity_of(voyage.origin.body.center - voyage.central.center)
    ship_travel = velocity_of(voyage.ship_offset)
    for i in np.flatnonzero(fits)[:: max(int(fits.sum()) // _MOST_TRIED, 1)]:
        outward, frame = unit(start[i]), int(departures[i])
        # It goes round the way that its own world does.
        onward = unit_or(tangent_part(ship_travel[frame], outward), perpendicular(outward))
        onward = unit_or(tangent_part(origin_travel[frame], outward), onward)
        speed = np.sqrt(2 * voyage.mu * far[i] / (near[i] * (near[i] + far[i])))
        yield _Arc(frame, int(arrivals[i]), conics.StateVector(start[i], onward * speed))


def _lambert_arcs(voyage: _Voyage) -> Iterator[_Arc]:
    """From each moment to leave, to each side of the target, either way round: cheapest first."""
    leg, mu = voyage.leg, voyage.mu
    wait = min(_LONGEST_WAIT * (leg.end - leg.start), 2 * np.pi / voyage.origin.rate)
    moments = np.unique(np.linspace(leg.start, leg.start + wait, _DEPARTURES).astype(np.intp))
    grid = np.meshgrid(moments, np.arange(_ARRIVALS), [1, -1])
    departures, side, way = (values.ravel() for values in grid)
    outward = _spread_over_sphere(_ARRIVALS)[side]
    start = voyage.ship_offset[departures]
    end = voyage.target_offset[leg.end] + outward * voyage.radius
    normal = unit_or(cross(unit(start), unit(end)), perpendicular(start), 1e-6) * way[:, None]
    leaving, arriving = conics.lambert(start, end, 1.0 * (leg.end - departures), mu, normal)
    passing = arriving - velocity_of(voyage.target_offset)[leg.end]
    circling = np.sqrt(voyage.flight.mu(leg, voyage.target) / voyage.radius)
    cost = length(leaving - velocity_of(voyage.ship_offset)[departures])
    cost += length(passing - unit(tangent_part(passing, outward)) * circling)
    for i in np.argsort(cost, kind="stable"):
        yield _Arc(int(departures[i]), leg.end, conics.StateVector(start[i], leaving[i]))


def _spread_over_sphere(count: int) -> Vectors:
    height, angle = 1 - (2 * np.arange(count) + 1) / count, np.arange(count) * np.pi * (3 - 5**0.5)
    across = np.sqrt(1 - height**2)
    return np.stack([across * np.cos(angle), across * np.sin(angle), height], axis=1)


def _fly(voyage: _Voyage, arc: _Arc) -> Transfer:
    span, frames = slice(arc.departure, arc.arrival + 1), arc.arrival - arc.departure
    coast = conics.propagate(arc.start, voyage.mu, np.arange(frames + 1.0))
    share: Floats = np.linspace(0, 1, frames + 1)
    offset = coast.position[-1] - voyage.target_offset[arc.arrival]
    outward = unit_or(offset, unit(coast.position[-1]))
    passing = coast.velocity[-1] - velocity_of(voyage.target_offset)[arc.arrival]
    normal = unit_or(cross(outward, passing), perpendicular(outward))
    mu = voyage.flight.mu(voyage.leg, voyage.target)
    parking = Parking(voyage.target, mu, arc.arrival, outward * voyage.radius, normal)
    # What a Hohmann transfer misses by is made up on the way.
    correction = (parking.offset_world - offset) * smoothstep(share)[:, None]
    position = voyage.central.center[span] + coast.position + correction
    prograde = unit(coast.velocity)
    frame = cruise = frame_facing(prograde, cross(prograde, cross(*arc.start)))
    ends = (voyage.origin, voyage.waiting, 0, share), (parking, parking.poses(), -1, 1 - share)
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
