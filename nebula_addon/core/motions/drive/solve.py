"""A vehicle from end to end: its route, its ride, its wheels, and its place in the world."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from ...errors import Problem
from ...math import rotations
from ...math.arrays import Flags, Floats, Indices, Matrices, Vectors, length
from ...math.local_frame import UP
from ...math.rigid import Rigid
from ...math.signals import blur, runs
from ...math.transforms import invert
from ...motion import Timeline
from ...path.ground_path import SPACING, Dimensions
from ...path.moving_ground import lay_on_moving_ground
from ...path.route import Route
from ...path.trajectory import RouteProgress, Traveller
from ...vehicle.rig import VehicleRig
from ...world.gravity import Source, field_along
from ...world.ground import Ground
from ...world.pieces import assembly_of, during
from .contact import reach_of, tyre_gap
from .ride import Gravity, Ride
from .suspension import Wheels, put_wheels_down, roll_of, spin_of, sprung_body, steering_angle

LOOKAHEAD_SECONDS = 4.0  # a pose depends on this much of what follows it
_PACE = 0.45  # the root of its Froude number, where it is given no speed
_MOST_NOTICES = 5
_SKID_SECONDS, _CROSSING_SECONDS = 2.0, 0.25
_TRIPOD = np.array([[1, 0, 0], [-0.5, 0.87, 0], [-0.5, -0.87, 0]])


@dataclass(frozen=True)
class Drive:
    """A vehicle's settings, in scene units and seconds."""

    name: str
    rig: VehicleRig
    timeline: Timeline
    start_world: Matrices  # of vehicle space, at time zero
    planet_world: Matrices  # without its scale; one a frame of the timeline
    ground: Ground
    route: Route
    max_steer: float
    # From time zero to the last key, and at least `LOOKAHEAD_SECONDS` past the timeline.
    turn_rate: Floats
    speed: Floats | None  # None is a pace that suits it
    source: Source | None  # in the planet's frame; None keeps it on the ground
    keyed_steps: int = 1  # how many of them have keys, whatever the timeline


class DriveMotion(NamedTuple):
    """A vehicle's result, with one row a frame of the timeline."""

    body_world: Matrices  # of vehicle space
    moves: dict[int, Rigid]  # of its parts, in vehicle space
    grounded: Flags
    lap_frames: int | None
    notices: tuple[Problem, ...]


def solve_drive(drive: Drive) -> DriveMotion:
    rig, line = drive.rig, drive.timeline
    zero = math.ceil(LOOKAHEAD_SECONDS * line.fps)  # rows of run-up
    count = line.last - line.start + 1 + zero
    ride, progress = _ride(drive, range(-zero, count))
    # Its wheels make whole turns in a lap, so it has to see one.
    if (lap_frames := progress.lap_frames) and lap_frames + zero >= count:
        ride, progress = _ride(drive, range(-zero, lap_frames + zero + 1))
    ride.run(1 if lap_frames else zero)
    needed = steering_angle(rig, ride.drift + ride.bend / 2)
    steering = np.clip(needed, -drive.max_steer, drive.max_steer)
    wheels = put_wheels_down(ride, sprung_body(ride), steering)
    spins = list(_spins(rig, wheels, zero, lap_frames))

    steps = np.maximum(line.frames - line.start, 0)
    rows = steps.astype(np.intp)
    body, *poses = (each.cut_to(lambda v: v[zero + rows]) for each in (wheels.body, *wheels.poses))
    body, poses = _on_moved_ground(ride, body, poses, steps)
    moves: dict[int, Rigid] = {}
    for wheel, pose, spin in zip(rig.wheels, poses, spins, strict=True):
        from_rest = Rigid.about(wheel.straighten, wheel.hub, np.zeros(3))
        spun = pose @ Rigid(spin[rows], np.zeros(3)) @ from_rest
        moves |= dict.fromkeys(wheel.steering, pose @ from_rest)
        moves |= dict.fromkeys(wheel.spinning, spun)
    notices = (*_hazards(drive, ride, progress, zero), *_tight_turns(drive, ride, needed, zero))
    notices += (*_wild_hops(drive, ride, zero), *_seam(drive, wheels.body, zero, lap_frames))
    grounded = np.asarray(wheels.is_down[zero + rows].any(axis=1))
    return DriveMotion(drive.planet_world @ body.matrices(), moves, grounded, lap_frames, notices)


def _ride(drive: Drive, steps: range) -> tuple[Ride, RouteProgress]:
    rig, line = drive.rig, drive.timeline
    rows, fps = np.clip(steps, 0, len(drive.turn_rate) - 1), line.fps
    start = Rigid.of(invert(drive.planet_world[line.start_index]) @ drive.start_world)
    weight = abs(float(drive.source.surface_gravity[0]) if drive.source else 0.0) or 9.81
    pace = np.full(len(drive.turn_rate), _PACE * math.sqrt(weight * rig.scale))
    speed = pace if drive.speed is None else drive.speed
    scale = max(2 * rig.radius, rig.wheelbase / 2)
    traveller = Traveller(
        name=drive.name,
        dimensions=Dimensions(scale, rig.height, rig.wheelbase / 2, rig.track / 2),
        position=start.location,
        frame=start.rotation,
        steps=np.array(steps, float),
        speed=speed[rows] / fps,
        turn_rate=drive.turn_rate[rows] / fps,
        lean=1.0,
        fps=fps,
        group="drive",
        keeps_start=False,
        # Tyres brake at about half of gravity.
        braking=min(float(speed[: drive.keyed_steps].max()) ** 2 / weight, 10 * rig.scale),
    )
    trajectory, progress, ground = lay_on_moving_ground(traveller, drive.route, drive.ground, 1, 0)
    # The path is a polyline, whose corners would show in the steering.
    path, spread = progress.path, np.linspace(-0.45, 0.45, 10) * SPACING * scale
    room = np.minimum((path.distance[-1] - progress.distance) / spread[-1], 1)
    route = np.mean([path.at(path.points, progress.distance + by * room) for by in spread], axis=0)
    route += trajectory.position - path.at(path.points, progress.distance)
    ground, gravity = during(ground, traveller.steps), _gravity(drive, rows)
    return Ride(rig, ground, gravity, fps, traveller.steps, route, trajectory.heading), progress


def _gravity(drive: Drive, steps: Indices) -> Gravity:
    source, fps = drive.source, drive.timeline.fps

    def at(points: Vectors, rows: slice) -> Vectors:
        if source is None:
            return np.zeros_like(points)
        now = replace(source, surface_gravity=source.surface_gravity[steps[rows]])
        return field_along(points, [now]).gravity_world / fps**2

    return at


def _spins(rig: VehicleRig, wheels: Wheels, zero: int, lap: int | None) -> Iterator[Floats]:
    """Each wheel's turn since time zero."""
    for wheel, pose, is_down in zip(rig.wheels, wheels.poses, wheels.is_down.T, strict=True):
        hub = (wheels.body @ pose).cut_to(lambda values: values[zero:])
        yield (roll_of if rig.is_ball else spin_of)(hub, wheel.radius, is_down[zero:], lap)


def _on_moved_ground(
    ride: Ride, body: Rigid, poses: list[Rigid], steps: Floats
) -> tuple[Rigid, list[Rigid]]:
    """Carry the body with the ground as that has moved since time zero, and each wheel too."""
    rig = ride.rig
    if not ride.ground.surface.may_deform:
        return body, poses
    under = [pose.location - UP * w.radius for pose, w in zip(poses, rig.wheels, strict=True)]
    around = np.broadcast_to(rig.radius * (_TRIPOD - UP), (len(steps), 3, 3))
    before = body.moved_cloud(np.concatenate([np.stack(under, axis=1), around], axis=1))
    if (shift := _displacement(ride, before, steps)) is None:
        return body, poses
    move = _best_fit(before, before + shift)
    carried = move @ body
    # Ground that stretches puts another of its points under each wheel.
    then = move.moved_cloud(before) - shift
    if (nearer := _displacement(ride, then, steps)) is not None:
        then += shift - nearer
    ground, reach, sprung = during(ride.ground, steps), reach_of(rig), []
    for index, (wheel, pose) in enumerate(zip(rig.wheels, poses, strict=True)):
        hub = body @ pose
        was, now = (
            tyre_gap(ground, wheel, each, reach)
            for each in (hub, hub.shifted(then[:, index] - before[:, index]))
        )
        is_over = np.isfinite(was) & np.isfinite(now)
        drop = np.subtract(now, was, out=np.zeros(len(steps)), where=is_over)
        sprung.append(pose.shifted(-UP * drop[:, None]))
    return carried, sprung


def _displacement(ride: Ride, points: Vectors, steps: Floats) -> Vectors | None:
    """Where the ground is in pieces that move, all of a vehicle goes with the one under it."""
    whole = assembly_of(ride.ground)
    if whole is None or whole.carriers is None:
        return ride.ground.surface.displacement(points, steps)
    shares = 1.0 * (whole.carriers[:, None] == np.arange(len(whole.pieces)))
    shares = blur(shares, _CROSSING_SECONDS * ride.fps)[steps.astype(np.intp)]
    return whole.carried(points, steps, lambda i: shares[:, [i]].repeat(points.shape[1], axis=1))


def _best_fit(before: Vectors, after: Vectors) -> Rigid:
    """The rigid move that best takes (steps, points, 3) to others, by Kabsch's method."""
    old, new = before.mean(axis=1), after.mean(axis=1)
    left, _, right = np.linalg.svd((after - new[:, None]).swapaxes(1, 2) @ (before - old[:, None]))
    left[..., 2] *= np.linalg.det(left @ right)[:, None]
    return Rigid.about(rotations.from_matrix(left @ right), old, new)


def _hazards(drive: Drive, ride: Ride, progress: RouteProgress, zero: int) -> list[Problem]:
    """The route's hazards, but for those that it jumps over."""
    near = 0.25 * ride.fps
    jumped = [(hop.takeoff - zero - near, hop.landing - zero) for hop in ride.hops]
    return [
        Problem(drive.name, text, frame=drive.timeline.start + step)
        for step, text in progress.hazards()
        if not any(first <= step < last for first, last in jumped)
    ][:_MOST_NOTICES]


def _tight_turns(drive: Drive, ride: Ride, needed: Floats, zero: int) -> Iterator[Problem]:
    rig = drive.rig
    least = math.hypot((rig.wheelbase / 2 + rig.trail) / math.tan(drive.max_steer), rig.trail)
    cause = f"the route is tighter than its turning radius of {least:.3g}, so its wheels skid"
    is_tight = np.abs(needed) > drive.max_steer
    for hop in ride.hops:  # there it is the landing that makes it skid
        is_tight[hop.takeoff : hop.landing + round(_SKID_SECONDS * ride.fps)] = False
    for run in runs(is_tight[zero:])[:_MOST_NOTICES]:
        cure, frame = "widen the turn, or raise drive.max_steer", drive.timeline.start + run.start
        yield Problem(drive.name, cause, cure, frame=frame, mentions=("drive.max_steer",))


def _wild_hops(drive: Drive, ride: Ride, zero: int) -> Iterator[Problem]:
    """Warn of the first hop that is more than a jump on the way."""
    for hop in ride.hops:
        now, body = (
            slice(hop.takeoff, hop.takeoff + 1),
            ride.body[hop.takeoff - 1 : hop.takeoff + 1],
        )
        circling = length(ride.gravity(body[1:], now)[0]) * length(body[1])
        is_round = drive.ground.is_ball and not drive.ground.inverted
        is_long = hop.landing - hop.takeoff >= LOOKAHEAD_SECONDS * ride.fps
        if is_round and is_long and length(body[1] - body[0]) ** 2 > circling:
            speed = np.sqrt(circling) * ride.fps
            cause = f"it passes this planet's orbital speed of {speed:.3g}, and leaves the ground"
        elif hop.miss > 3 * drive.rig.scale:
            cause = f"it lands {hop.miss:.3g} from its route after taking off"
        else:
            continue
        frame = drive.timeline.start + max(hop.takeoff - zero, 0)
        yield Problem(drive.name, cause, "slow it", frame=frame)
        return


def _seam(drive: Drive, body: Rigid, zero: int, lap: int | None) -> Iterator[Problem]:
    if lap and length(body.location[zero + lap] - body.location[zero]) > 0.1 * drive.rig.radius:
        cause = "does not close, as it bounces another way on each lap"
        yield Problem(drive.name, cause, "slow it", "drive.loop")
