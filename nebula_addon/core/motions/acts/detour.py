"""Stop a walker for its acts, and lead it back to its route from where they leave it."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from ...character.clips.clip import Gait
from ...errors import NebulaError, object_error
from ...math import rotations
from ...math.arrays import (
    Flags,
    Floats,
    Indices,
    angle_about,
    length,
    mix,
    smoothstep,
    unit,
)
from ...math.local_frame import FORWARD, UP, forward_of, frame_from, up_of
from ...math.rigid import Rigid
from ...math.signals import arc_length, running_sum, sample
from ...path.floor import Floor, lay_floor, roll_floors, rolled
from ...path.route import Route
from ...path.trajectory import Trajectory, Traveller
from ...world.ground import Ground
from ...world.pieces import during
from .halts import Halt

# It stands this long before an act, so that its feet can come together and take the act's stance.
SETTLE_SECONDS = 0.4
_BRAKE_SECONDS, _SHORTEST_WALK_SECONDS = 0.6, 1.0
_TURN_RATE = np.radians(110)  # a second, as it turns back to its route
_REJOIN = 4.0  # times as far as it is off its route
_MOST_HASTE = 2.0  # times the pace of its fastest clip


class Staged(NamedTuple):
    """A halt, with its floor on the ground in the walker's units."""

    halt: Halt
    floor: Floor
    ground: Ground


def halting(traveller: Traveller, halts: Sequence[Halt], steps: Indices) -> Traveller:
    """A traveller that stands for these halts, but for keeping up with their root motion."""
    share = _free_share(halts, steps, traveller.fps)
    speed = traveller.speed * share + _headway(halts, steps)
    return replace(traveller, speed=speed, turn_rate=traveller.turn_rate * share)


def with_waits(route: Route, halts: Sequence[Halt], gait: Gait, size: float, fps: float) -> Route:
    """A route that keeps time, with a wait for each halt. It hurries to reach each key."""
    if route.points is None or route.key_marks is None or route.key_steps is None:
        return route
    keys, along = route.key_steps, arc_length(route.points)
    steps = np.arange(min(keys[0], 0), max(keys[-1], 0) + 1)
    is_free = _free_share(halts, steps, fps) > 0.1
    clock = running_sum(1.0 * is_free)[:-1]
    stops, free = sample(along, route.key_marks), np.interp(keys, steps, clock)
    fastest = _MOST_HASTE * size * max(cycle.pace for cycle in gait.cycles)
    is_cut = np.diff(free) < np.diff(keys) - 1
    is_late = is_cut & (np.diff(stops) > fastest * np.diff(free) + 1e-3 * size * gait.rig.height)
    if is_late.any():
        first, last = keys[np.argmax(is_late) :][:2]
        culprit = min(halts, key=lambda halt: abs(halt.steps.start - (first + last) / 2))
        cure = "move the act or the keys, or have it wait there between two equal keys"
        raise _no_time(culprit, "between its location keys", cure)
    edges = steps[1:][np.diff(is_free)]
    knots = np.union1d(keys, edges[(keys[0] < edges) & (edges < keys[-1])])
    reached = np.interp(np.interp(knots, steps, clock), free, stops)
    marks = np.interp(reached, along, np.arange(len(along)))
    return replace(route, key_marks=marks, key_steps=knots)


def check_grounded(halts: Sequence[Halt], airborne: Indices, fps: float) -> None:
    """Refuse a halt on or near any of these steps, on which the walker is in the air."""
    for halt in halts:
        is_after = airborne > halt.steps.start - SETTLE_SECONDS * fps
        if (is_after & ((airborne < halt.steps.stop) | (halt.end is None))).any():
            raise _no_time(halt, "as it jumps then", "move the act or the take-off")


def _no_time(halt: Halt, why: str, cure: str) -> NebulaError:
    cause = f'it has no time to stop for the act "{halt.name}" {why}'
    return object_error(halt.performer.name, cause, cure)


def _free_share(halts: Sequence[Halt], steps: Indices, fps: float) -> Floats:
    """The share of its speed that a walker has on each step."""
    share, brake, free_from = np.ones(len(steps)), _BRAKE_SECONDS * fps, -np.inf
    for halt in halts:
        stops = halt.steps.start - SETTLE_SECONDS * fps
        # With no time for a few steps it does not set off at all.
        stops = stops if stops - free_from > _SHORTEST_WALK_SECONDS * fps else min(stops, free_from)
        braking = 1 - smoothstep(steps, stops - brake, stops) if stops > 0 else 0.0
        free_from = halt.steps.stop + max(_turning_frames(halt, fps), SETTLE_SECONDS * fps / 2)
        resuming = smoothstep(steps, free_from, free_from + brake) * (halt.end is not None)
        share *= np.maximum(braking, resuming)
    return share


def _turning_frames(halt: Halt, fps: float) -> float:
    return (
        float(length(rotations.to_vector(halt.end.rotation))[0]) / _TURN_RATE * fps
        if halt.end
        else 0.0
    )


def _headway(halts: Sequence[Halt], steps: Indices) -> Floats:
    """The speed along the route that keeps up with the acts' root motion, in units a frame."""
    speed = np.zeros(len(steps))
    for halt in halts:
        if halt.end and (rows := is_within(halt, steps)).any():
            speed[rows] = max(float(halt.end.location[0] @ FORWARD), 0) / halt.whole_rows.size
    return speed


def is_within(halt: Halt, steps: Indices) -> Flags:
    """The steps on which it has the walker wholly, so that the walk under it does not show."""
    first, last = halt.whole_rows[[0, -1]] + halt.steps.start
    return (first <= steps) & ((steps <= last) | (halt.end is None))


class Detour(NamedTuple):
    trajectory: Trajectory
    speed: Floats  # at which it walks; zero in an act
    staged: tuple[Staged, ...]


def with_halts(
    trajectory: Trajectory,
    speed: Floats,
    halts: Sequence[Halt],
    steps: Indices,
    ground: Ground,
    fps: float,
) -> Detour:
    """Carry a trajectory along each halt's root motion, and on from its end."""
    floors, speed = [], speed.copy()
    for halt in halts:
        speed[is_within(halt, steps)] = 0
    for halt in (halt for halt in halts if halt.steps.start <= steps[-1]):
        height, row = halt.performer.rig.height, max(halt.steps.start - steps[0], 0)
        stand = Rigid(
            frame_from(trajectory.up[[row]], trajectory.heading[[row]]), trajectory.position[[row]]
        )
        ground = during(ground, np.array([float(halt.steps.start)]))
        start = lay_floor(ground, np.zeros((1, 3)), stand, height)
        (floor,) = roll_floors(ground, start, [halt.performer.centre], [], height)
        floors.append(Staged(halt, floor, ground))
        end, rows = stand, np.arange(row, len(steps))
        if halt.end:
            place = rolled(ground, floor.at(np.array([-1])), halt.end.location[0], height)
            end = Rigid(rotations.multiply(place.upright, halt.end.rotation), place.position)
            end = end.shifted(stand.location - start.position)
        near = _along(halt, floor, stand, end, steps[rows])
        if halt.end and (after := steps[rows] >= halt.steps.stop).any():
            route = Trajectory._make(values[rows[after]] for values in trajectory)
            back, speed[rows[after]] = _rejoining(
                route,
                speed[rows[after]],
                end,
                max(_turning_frames(halt, fps), _BRAKE_SECONDS * fps),
                height,
            )
            near.rotation[after], near.location[after] = back
        trajectory = _moved(trajectory, rows, near, ground, height)
    return Detour(trajectory, speed, tuple(floors))


def _along(halt: Halt, floor: Floor, start: Rigid, end: Rigid, steps: Indices) -> Rigid:
    """The walker's own frame through a halt. It moves only while the act hides the walk."""
    first, last = halt.whole_rows[[0, -1]]
    rows = np.clip(halt.rows(steps), first, last)
    share = smoothstep(rows, first, max(last, first + 1)) if halt.end else np.zeros(len(rows))
    share = np.maximum(share, steps > halt.steps.start + last) * (halt.end is not None)
    strays = (each.location - floor.position[row] for each, row in ((start, first), (end, last)))
    location = floor.position[rows] + mix(next(strays), next(strays), share)
    return Rigid(start.toward(end, share).rotation, location)


def _rejoining(
    route: Trajectory, speed: Floats, end: Rigid, turning: float, height: float
) -> tuple[Rigid, Floats]:
    """Turn to the route on the spot, and close in on it while walking. Gives the speed too."""
    frames = frame_from(route.up, route.heading)
    offset = rotations.rotate(rotations.inverse(frames[0]), end.location[0] - route.position[0])
    way = max(_REJOIN * float(length(offset)), height / 2)
    gone = np.clip(running_sum(speed)[:-1] / way, 0, 1)
    location = route.position + rotations.rotate(frames, np.outer(1 - smoothstep(gone), offset))
    course = FORWARD - np.outer(6 * gone * (1 - gone) / way, offset * [1, 1, 0])
    turn = angle_about(route.heading[0], forward_of(end.rotation)[0], route.up[0])
    turn = turn * (1 - smoothstep(np.arange(len(speed)), 0, turning))
    turn = rotations.from_axis_angle(UP, turn + angle_about(FORWARD, course, UP))
    return Rigid(rotations.multiply(frames, turn), location), speed * length(course)


def _moved(
    trajectory: Trajectory, rows: Indices, near: Rigid, ground: Ground, height: float
) -> Trajectory:
    """Put these rows near those frames, as high over the smoothed ground as they were."""
    was = Rigid(near.rotation, trajectory.position[rows])
    before, after = (lay_floor(ground, 0 * near.location, each, height) for each in (was, near))
    position = after.position + trajectory.position[rows] - before.position
    up, fields = up_of(after.upright), [values.copy() for values in trajectory]
    normal = unit(trajectory.normal[rows] + up_of(after.sloped) - up_of(before.sloped))
    for values, own in zip(fields, (position, up, normal, forward_of(after.upright)), strict=False):
        values[rows] = own
    return Trajectory._make(fields)
