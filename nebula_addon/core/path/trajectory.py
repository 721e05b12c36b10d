"""Lay a route on the ground: where a traveller is, and which way it faces, on each step."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from ..errors import setting_error
from ..math import rotations
from ..math.arrays import (
    Flags,
    Floats,
    Quaternions,
    Vectors,
    angle_about,
    dot,
    length,
    mix,
    tangent_part,
    unit,
)
from ..math.local_frame import forward_of, frame_from, right_of, up_of
from ..math.rigid import Rigid
from ..math.signals import blur, integral, runs, sample
from ..world.ground import Ground
from .control_polyline import even_polyline, lap_from
from .ground_path import (
    SPACING,
    Dimensions,
    GroundPath,
    SmoothedPath,
    follow,
    ground_under,
    smooth_path,
    wander,
)
from .route import SAME_PLACE, Route
from .waits import (
    Wait,
    cornered_polyline,
    find_waits,
    turn_on_the_spot,
    without_corners,
)

_LONGEST = 50_000  # of the traveller's scale


@dataclass(frozen=True)
class Traveller:
    """A body about to set off along a route. Lengths are in its own units, time in frames."""

    name: str
    dimensions: Dimensions
    position: Vectors
    frame: Quaternions
    steps: Floats  # whole frames from when it sets off; they begin before that
    speed: Floats
    turn_rate: Floats
    lean: float
    fps: float
    group: str = "walk"  # of its settings, for errors to name
    braking: float = 0.0  # the distance in which it stops at the end, if that is more than a step
    keeps_start: bool = True  # else it starts where rounding has moved a closed route, with no kink

    def total(self, rate: Floats) -> Floats:
        summed = integral(rate, 1.0)
        return summed - summed[int(-self.steps[0])]


class Trajectory(NamedTuple):
    """Where a traveller is on each step, and how it is turned, in the planet's frame."""

    position: Vectors
    up: Vectors  # against gravity
    normal: Vectors  # of the smoothed ground
    heading: Vectors
    lean: Floats  # of the body, from `up` at 0 to `normal` at 1
    airborne: Flags  # there `up` and `normal` are both the body's own

    @classmethod
    def through_air(cls, body: Rigid) -> "Trajectory":
        up, ones = up_of(body.rotation), np.ones(len(body.location))
        return cls(body.location, up, up, forward_of(body.rotation), 0 * ones, ones > 0)

    def body(self) -> Rigid:
        return self._facing(unit(mix(self.up, self.normal, self.lean)))

    def floor(self) -> Rigid:
        """The frame of the smoothed ground under the body."""
        return self._facing(self.normal)

    def turn_rate(self) -> Floats:
        """How far it turns to its left from each step to the next."""
        turns = angle_about(self.heading[:-1], self.heading[1:], self.up[1:])
        return np.append(turns, turns[-1])

    def moved_to(self, floor: Rigid, up: Vectors) -> "Trajectory":
        """The trajectory on a floor that has moved to where gravity has this up."""
        up = np.where(self.airborne[:, None], self.up, up)
        heading = rotations.rotate(rotations.between(self.up, up), self.heading)
        normal = up_of(floor.rotation)
        return Trajectory(floor.location, up, normal, heading, self.lean, self.airborne)

    def _facing(self, own_up: Vectors) -> Rigid:
        """The frame with its own up that, seen from straight above, faces the heading."""
        climb = -dot(self.heading, own_up) / dot(self.up, own_up)
        return Rigid(frame_from(own_up, self.heading + self.up * climb[:, None]), self.position)


class RouteProgress(NamedTuple):
    """How far a traveller has come along its path on each of its steps."""

    path: SmoothedPath
    steps: Floats
    distance: Floats
    lap_frames: int | None
    own_speed: Floats | None = None  # where something else takes it off its path

    @property
    def speed(self) -> Floats:
        if self.own_speed is not None:
            return self.own_speed
        return np.diff(self.distance, append=2 * self.distance[-1] - self.distance[-2])

    def hazards(self) -> list[tuple[int, str]]:
        """The hazards that it meets once it has set off, in order, each with its step."""
        distance = self.distance[int(-self.steps[0]) :]
        met = [(at, text) for text, at in self.path.hazards if distance[0] <= at <= distance[-1]]
        return sorted((int(np.searchsorted(distance, at)), text) for at, text in met)


def lay_on_ground(
    traveller: Traveller, route: Route, ground: Ground
) -> tuple[Trajectory, RouteProgress]:
    """Follow a route over the ground. Both are in the traveller's units."""
    distance = traveller.total(traveller.speed)
    _check_length(traveller, float(distance[-1]))
    first = route.points[0] if route.points is not None and route.kind != "TARGET" else None
    start, heading = _set_down(traveller, ground, traveller.position if first is None else first)
    lap_frames = None
    if route.loop and route.kind == "AROUND":
        if (lap := lap_from(ground, start, heading, traveller.dimensions.scale)) is None:
            cause = "is on, but the way straight on never comes back"
            raise setting_error(
                traveller.name, f"{traveller.group}.loop", cause, "follow a cyclic curve"
            )
        route = replace(route, points=lap, closed=True)
    if route.points is None:
        turn = traveller.total(traveller.turn_rate) * (route.kind == "STEER")
        path = _free_path(traveller, ground, start, heading, turn)
        # A steered path has already turned a little from the traveller's heading as it starts.
        zero = int(np.searchsorted(path.distance, 0.0))
        turn -= angle_about(heading, path.straight_on[zero], ground.up_at(path.points[zero]))
    else:
        waits = find_waits(route, traveller.dimensions.scale)
        path, distance, lap_frames, stops = _through_points(
            traveller, ground, route, waits, start, heading
        )
        turn = _turn_along(traveller, route, path, distance, waits, stops, heading)
    along = np.concatenate([path.points, path.straight_on, path.normal], axis=1)
    position, straight_on, normal = np.split(path.at(along, distance), 3, axis=1)
    up = ground.up_at(position)
    straight_on = unit(tangent_part(straight_on, up))
    facing = rotations.rotate(rotations.from_axis_angle(up, turn), straight_on)
    lean, airborne = np.full(len(up), traveller.lean), np.zeros(len(up), bool)
    progress = RouteProgress(path, traveller.steps, distance, lap_frames)
    return Trajectory(position, up, unit(normal), facing, lean, airborne), progress


def _check_length(traveller: Traveller, distance: float) -> None:
    if distance > _LONGEST * traveller.dimensions.scale:
        most = f"{_LONGEST * traveller.dimensions.scale:,.0f}"
        most = f"{_LONGEST:,} leg lengths" if traveller.group == "walk" else most
        cause = f"is over {most} long"
        raise setting_error(
            traveller.name, f"{traveller.group}.route", cause, "shorten it, or lower its speed"
        )


def _set_down(traveller: Traveller, ground: Ground, position: Vectors) -> tuple[Vectors, Vectors]:
    """The ground under a point, and the traveller's heading once it is stood upright there."""
    own_up = up_of(traveller.frame)
    # At a centre or on an axis there is no vertical, so the traveller's own axes choose one.
    nudge = (-1e-3 if ground.inverted else 1e-3) * traveller.dimensions.scale
    axes = own_up, right_of(traveller.frame), forward_of(traveller.frame)
    places = [position + nudge * axis for axis in axes]
    if not ground.is_ball or length(position) >= abs(nudge):
        places.insert(0, position)
    start = next((s for p in places if (s := ground_under(ground, p)) is not None), None)
    if start is None:
        cause = "has no ground under the start of the route"
        raise setting_error(
            traveller.name, f"{traveller.group}.planet", cause, "move the start over its surface"
        )
    upright = rotations.between(own_up, ground.up_at(start), right_of(traveller.frame))
    return start, rotations.rotate(upright, forward_of(traveller.frame))


def _free_path(
    traveller: Traveller, ground: Ground, start: Vectors, heading: Vectors, turn: Floats
) -> SmoothedPath:
    dimensions, distance = traveller.dimensions, traveller.total(traveller.speed)
    steered = bool(turn.any())
    # Round a tight bend of the ground, steps fall a little short.
    reach = distance[-1] if steered else 1.05 * distance[-1]
    span = dimensions.margin - distance[0], dimensions.margin + reach
    turn_by = _steering(distance, turn) if steered else None
    rough, first = wander(ground, start, heading, span, dimensions.scale, turn_by)
    return smooth_path(ground, rough, first, heading, dimensions, steered)


def _steering(distance: Floats, turn: Floats) -> Callable[[float], float]:
    """The turn made by each distance gone. Past the end the last curve goes on."""
    moving = int(np.argmax(distance)) + 1
    last_step = distance[-1] - distance[-2]
    curvature = (turn[-1] - turn[-2]) / last_step if last_step > 0 else 0.0

    def turn_by(gone: float) -> float:
        within = np.interp(gone, distance[:moving], turn[:moving])
        return float(within + curvature * max(gone - distance[-1], 0))

    return turn_by


def _through_points(
    traveller: Traveller,
    ground: Ground,
    route: Route,
    waits: list[Wait],
    start: Vectors,
    heading: Vectors,
) -> tuple[SmoothedPath, Floats, int | None, Floats]:
    """The path, the distance on each step, the frames of a lap, and the distance of each key."""
    assert route.points is not None
    dimensions, scale = traveller.dimensions, traveller.dimensions.scale
    distance = traveller.total(traveller.speed)
    points = np.vstack([start, route.points]) if route.kind == "TARGET" else route.points
    _check_length(traveller, float(length(np.diff(ground.level_with(points, start), axis=0)).sum()))
    if waits[:-1]:
        polyline = cornered_polyline(ground, route, waits, start, heading, scale)
    else:
        pins = route.key_marks
        polyline = even_polyline(ground, points, route.closed, start, heading, scale, pins)
    if route.closed and not traveller.keeps_start:
        start = _set_down(traveller, ground, polyline.points[0])[0]
    rough = follow(ground, start, polyline.points, scale)
    if len(rough.points) > 1:
        heading = unit(tangent_part(rough.points[1] - start, ground.up_at(start)))
    if route.closed and len(rough.points) > 2:
        return *_laps(traveller, ground, rough, heading, route.loop), np.zeros(0)
    back, first = wander(ground, start, heading, (dimensions.margin - distance[0], 0), scale)
    whole = (np.concatenate([b[:first], r]) for b, r in zip(back, rough, strict=True))
    path = smooth_path(ground, GroundPath._make(whole), first, heading, dimensions)
    if route.key_marks is not None and route.key_steps is not None:
        stops = np.interp(route.key_marks, polyline.marks, path.distance[first:])
        places = sample(points, route.key_marks)
        stays = length(np.diff(places, axis=0, prepend=np.inf)) < SAME_PLACE * scale
        for stay in runs(stays):
            own = stops[stay.start - 1 : stay.stop]
            own[:] = own[0] if waits[:-1] else own.mean()
        return path, _on_time(traveller, route.key_steps, stops), None, stops
    braking = max(0.5 * scale, traveller.braking)
    return path, _stopping(distance, float(path.distance[-1]), braking), None, np.zeros(0)


def _turn_along(
    traveller: Traveller,
    route: Route,
    path: SmoothedPath,
    distance: Floats,
    waits: list[Wait],
    stops: Floats,
    heading: Vectors,
) -> Floats:
    """The turn from straight on, on each step. `heading` is the traveller's own at the start."""
    ease = 0.25 * traveller.fps
    if not (waits and route.turns):
        return blur(path.at(path.turn, distance), ease, extend=True)
    turn, corners = without_corners(path, waits, stops, traveller.dimensions.scale)
    if waits[0].keys.start == 0:
        # It has come from nowhere, so it waits as it was stood.
        zero = int(np.searchsorted(path.distance, 0.0))
        own = float(angle_about(path.straight_on[zero], heading, path.up[zero])) - turn[zero]
        turn, corners[0] = turn + own, corners[0] - own
    on_the_spot = turn_on_the_spot(waits, corners, route.turns, traveller.steps, traveller.fps)
    return blur(path.at(turn, distance), ease, extend=True) + on_the_spot


def _laps(
    traveller: Traveller, ground: Ground, lap: GroundPath, heading: Vectors, loop: bool
) -> tuple[SmoothedPath, Floats, int | None]:
    dimensions, distance = traveller.dimensions, traveller.total(traveller.speed)
    count = len(lap.points) - 1
    # On a low part of the planet, points lie closer together than they do on the polyline.
    least = float(length(np.diff(lap.points, axis=0)).mean()) / 3
    before = int((dimensions.margin - distance[0]) / min(least, SPACING * dimensions.scale))
    after = max(int(distance[-1] / least), count) + before
    around = np.arange(-before, after) % count
    laps = GroundPath._make(values[around] for values in lap)
    path = smooth_path(ground, laps, before, heading, dimensions)
    if not loop or not traveller.speed[0]:
        return path, distance, None
    lap_length = path.distance[before + count]
    lap_frames = max(round(lap_length / traveller.speed[0]), 1)
    return path, traveller.steps * lap_length / lap_frames, lap_frames


def _stopping(distance: Floats, end: float, braking: float) -> Floats:
    """Slow down evenly over the last `braking` of the way."""
    braking = min(braking, end)
    if braking <= 0:
        return np.zeros_like(distance)
    to_go = np.clip(end + braking - distance, 0, None)
    return np.where(distance < end - braking, distance, end - to_go**2 / (4 * braking))


def _on_time(traveller: Traveller, key_steps: Floats, stops: Floats) -> Floats:
    """Reach each key on its frame, at an even speed from the one before."""
    ease = int(0.2 * traveller.fps)
    key_steps = key_steps.copy()
    # Where it stops it arrives a little early, so that the easing is over on the key's frame.
    halts = np.diff(stops, append=stops[-1]) == 0
    key_steps[1:] -= halts[1:] * np.minimum(ease, np.diff(key_steps) / 4)
    distance = np.interp(traveller.steps, key_steps, stops)
    if len(stops) > 1 and key_steps[0] <= 0:
        # It is under way at time zero, so it has come from further back.
        early = np.minimum(traveller.steps - key_steps[0], 0)
        distance += early * (stops[1] - stops[0]) / (key_steps[1] - key_steps[0])
    return blur(distance, ease, extend=True)
