"""How a vehicle's body pitches and rolls, and how its wheels steer, reach the ground and spin."""

from typing import NamedTuple

import numpy as np

from ...math import rotations
from ...math.arrays import (
    Flags,
    Floats,
    Quaternions,
    Vectors,
    cross,
    dot,
    length,
    mix,
    smoothstep,
    tangent_part,
    unit,
)
from ...math.local_frame import FORWARD, UP, up_of
from ...math.rigid import Rigid
from ...math.signals import blur, ceiling, hold, running_sum
from ...vehicle.rig import VehicleRig, Wheel
from .contact import AXLE, facing, reach_of, tyre_gap
from .ride import DAMPING, Hop, Ride, spring_rate

_SWAY = 0.12 / 9.81  # radians of roll or dive for each unit of acceleration
_CAMBER, _MOST_CAMBER, _MOST_AXLE_TILT = 0.8, np.radians(15), np.radians(35)
_SHARPEST = np.radians(75)  # of an inner wheel
# Shares of a wheel's radius.
_MOST_SWAY, _HANGING, _TOUCHING, _MOST_TRAVEL = 0.3, 0.3, 0.03, 0.6
# In seconds.
_RINGING, _LEVELLING, _LINING_UP, _SPRINGING, _SMOOTHING = 2.0, 3.0, 1.5, 0.25, 0.12


class Wheels(NamedTuple):
    body: Rigid  # in the planet's frame
    poses: list[Rigid]  # of each wheel's hub in vehicle space, without its spin
    is_down: Flags  # (steps, wheels)


def sprung_body(ride: Ride) -> Rigid:
    """The body follows the slope of its floor on springs, and sways as it speeds up or turns."""
    rig, fps, up = ride.rig, ride.fps, ride.ground.up_at(ride.body)
    if rig.is_ball:
        return Rigid(facing(up, up, ride.heading), ride.body)
    normal: Vectors = ride.normal.copy()
    for hop in ride.hops:
        _through_air(normal, hop, up[hop.takeoff : hop.landing], _LEVELLING * fps, _LINING_UP * fps)
    normal = unit(normal)
    push = blur(tangent_part(_second_difference(ride.body), up), 2 * _SMOOTHING * fps) * fps**2
    along = ride.heading * dot(push, ride.heading)[:, None]
    # With no width or no length to stand on, it has to lean into the push, as a cyclist does.
    balanced = along * (not rig.wheelbase) + (push - along) * (not rig.track)
    sway = _sway(rig, fps, _second_difference(normal), -_SWAY * (push - balanced))
    weight = length(ride.gravity(ride.body, slice(0, len(up)))) * fps**2
    lean = blur(balanced, 4 * _SMOOTHING * fps) / np.where(weight > 0, weight, 9.81)[:, None]
    lean /= np.maximum(length(lean), 1)[:, None]
    drop = rig.radius * (1 - 1 / np.hypot(1, length(lean))) * (not rig.track)
    frame = facing(up, unit(normal + sway + lean), ride.heading)
    return Rigid(frame, ride.body - up * drop[:, None])


def _second_difference(values: Vectors) -> Vectors:
    return np.pad(np.diff(values, 2, axis=0), [(1, 1), (0, 0)], "edge")


def _sway(rig: VehicleRig, fps: float, jolt: Vectors, rest: Vectors) -> Vectors:
    """The tilt of a damped spring that is shaken by `jolt`, and that would rest at `rest`."""
    rate = spring_rate(rig, fps)
    damping, response = 2 * DAMPING * rate, [0.0, 0.0]
    for step in range(max(round(_RINGING * fps), 1)):
        swing = (2 + damping) * response[-1] - response[-2] + (step == 0)
        response.append(swing / (1 + damping + rate**2))
    force = rate**2 * rest - jolt
    tilt = np.column_stack([np.convolve(axis, response[1:])[: len(axis)] for axis in force.T])
    most = _MOST_SWAY * rig.radius / (max(rig.wheelbase, rig.track, 2 * rig.radius) / 2)
    return unit(tilt) * most * np.tanh(length(tilt) / most)[:, None]


def _through_air(values: Floats, hop: Hop, in_air: Floats, leaving: float, nearing: float) -> None:
    """Ease from the value at take-off to another in the air, and on to that of the landing."""
    rows = np.arange(hop.takeoff, hop.landing)
    eased = mix(values[[hop.takeoff - 1]], in_air, smoothstep(rows - hop.takeoff + 1, 0, leaving))
    if hop.landing < len(values):
        begins = max(hop.landing - nearing, hop.takeoff - 1)
        eased = mix(eased, values[[hop.landing]], smoothstep(rows, begins, hop.landing))
    values[rows] = eased


def steering_angle(rig: VehicleRig, drift: Floats) -> Floats:
    """The angle that a front wheel on the centre line would need."""
    if not rig.trail:
        return np.zeros_like(drift)
    return np.arctan((rig.wheelbase / 2 + rig.trail) / rig.trail * np.tan(drift))


def put_wheels_down(ride: Ride, body: Rigid, steering: Floats) -> Wheels:
    rig, fps = ride.rig, ride.fps
    curvature = np.tan(blur(steering, _SMOOTHING * fps)) / (rig.wheelbase / 2 + rig.trail or 1)
    turns, travels, touching = [], [], []
    for wheel, steers in zip(rig.wheels, rig.steers, strict=True):
        # Ackermann steering: every axle points at the centre of the turn.
        ahead = (wheel.hub @ FORWARD + rig.trail) * steers
        angle = np.arctan2(ahead * curvature, np.maximum(1 - wheel.hub[0] * curvature, 1e-3))
        turn = rotations.from_axis_angle(UP, np.clip(angle, -_SHARPEST, _SHARPEST))
        turns.append(turn := _cambered(ride, wheel, body, turn))
        gap = tyre_gap(ride.ground, wheel, body @ Rigid(turn, wheel.hub), reach_of(rig))
        touching.append(-gap / up_of(turn)[:, 2])
        travel = np.maximum(touching[-1], -2 * _most_travel(rig, wheel))
        hanging = np.array([-_HANGING * wheel.radius * (not rig.is_ball)])
        for hop in ride.hops:
            _through_air(travel, hop, hanging, _SPRINGING * fps, _SMOOTHING * fps)
        travels.append(np.maximum(travel, touching[-1]))
    # A wheel that has used up its travel lifts the body. That is not spread into an arc.
    excess = [t - _most_travel(rig, wheel) for t, wheel in zip(travels, rig.wheels, strict=True)]
    most = np.maximum(np.max(excess, axis=0), 0)
    lift = np.maximum(ceiling(most * ~ride.airborne, _SPRINGING * fps), most)
    poses = [
        Rigid(turn, wheel.hub + UP * (travel - lift)[:, None])
        for wheel, turn, travel in zip(rig.wheels, turns, travels, strict=True)
    ]
    is_down = _TOUCHING * rig.radii > np.subtract(travels, touching).T
    return Wheels(body.shifted(up_of(body.rotation) * lift[:, None]), poses, is_down)


def _most_travel(rig: VehicleRig, wheel: Wheel) -> float:
    return max(_MOST_TRAVEL * wheel.radius, 0.12 * rig.scale)


def _cambered(ride: Ride, wheel: Wheel, body: Rigid, turn: Quaternions) -> Quaternions:
    """Tip a wheel toward the slope across its tread. A solid axle has to follow it fully."""
    left, right = wheel.tread[[-1, 0], 0]
    if not ride.rig.track or left - right < 0.05 * wheel.radius:
        return turn
    pose, edges = body @ Rigid(turn, wheel.hub), np.outer([left, right], AXLE) - UP * wheel.radius
    up = up_of(body.rotation)[:, None]
    heights = ride.ground.height_over(pose.moved_cloud(edges[None]), up, reach_of(ride.rig))
    on_left, on_right = np.where(np.isfinite(heights).all(axis=1), heights.T, 0.0)
    slope = np.arctan2(on_right - on_left, left - right)
    if wheel.is_axle:
        camber = np.clip(slope, -_MOST_AXLE_TILT, _MOST_AXLE_TILT)
    else:
        camber = blur(np.clip(_CAMBER * slope, -_MOST_CAMBER, _MOST_CAMBER), _SMOOTHING * ride.fps)
    for hop in ride.hops:
        _through_air(camber, hop, np.zeros(1), _SPRINGING * ride.fps, _SPRINGING * ride.fps)
    return rotations.multiply(turn, rotations.from_axis_angle(FORWARD, camber))


def rolled(hub_planet: Rigid) -> Floats:
    """How far a wheel's hub goes on each step in the wheel's own plane; negative in reverse."""
    frames = rotations.continuous(hub_planet.rotation)
    halfway = unit(frames[:-1] + frames[1:])
    step = rotations.rotate(rotations.inverse(halfway), np.diff(hub_planet.location, axis=0))
    ahead = step @ FORWARD
    return np.copysign(np.minimum(np.hypot(ahead, step @ UP), 3 * np.abs(ahead)), ahead)


def turns_between(frames: Quaternions) -> Vectors:
    """The rotation vector of each step, in the frame's own space."""
    return rotations.to_vector(rotations.multiply(rotations.inverse(frames[:-1]), frames[1:]))


def spin_of(hub_planet: Rigid, radius: float, is_down: Flags, lap: int | None) -> Quaternions:
    """A wheel's turn about its axle. In the air it spins on. A lap gets whole turns."""
    rate = rolled(hub_planet) / radius - turns_between(hub_planet.rotation) @ AXLE
    angle = running_sum(hold(rate, is_down[1:] & is_down[:-1], np.zeros(1)))
    if lap and (turns := angle[lap] / (2 * np.pi)):
        angle *= round(turns) / turns
    return rotations.from_axis_angle(AXLE, angle)


def roll_of(hub_planet: Rigid, radius: float, is_down: Flags, lap: int | None) -> Quaternions:
    """A ball's turn from the frame of its hub. A lap brings it back to how it began."""
    frames, step = hub_planet.rotation, np.diff(hub_planet.location, axis=0)
    rate = unit(cross(up_of(frames[1:]), step)) * (length(step) / radius)[:, None]
    rate = hold(rate, is_down[1:] & is_down[:-1], np.zeros(3))
    total, span = np.concatenate([frames[:1], rotations.from_vector(rate)]), 1
    while span < len(total):  # a running product, in as many passes as the count has bits
        total[span:], span = rotations.multiply(total[span:], total[:-span]), 2 * span
    roll = rotations.multiply(rotations.inverse(frames), unit(total))
    if not lap:
        return roll
    back = np.outer(np.arange(len(roll)) / lap, -rotations.to_vector(roll[lap]))
    return rotations.multiply(roll, rotations.from_vector(back))
