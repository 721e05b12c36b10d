"""Jumps, throws and falls: ballistic arcs through the real field, until they meet any ground."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from ..errors import setting_error
from ..math import rotations
from ..math.arrays import (
    Floats,
    Quaternions,
    Vectors,
    angle_between,
    length,
    smoothstep,
    unit,
    unit_or,
)
from ..math.local_frame import UP, forward_of, frame_from, up_of
from ..path.ground_path import ground_under
from ..world.bodies import Body, RigidPose, clearance, upright
from ..world.gravity import NO_SOURCE, WEIGHTLESS, field_along
from ..world.ground import Ground
from ..world.pieces import as_it_moves
from ..world.resting import settled
from .align import correction

# After this it lands no more, so that no frame depends on where the timeline ends.
LONGEST_FALL_SECONDS = 30.0
_RIGHTING_SECONDS = 0.5
_UNHURRIED = 0.7  # of its turning speed
_CHECKED_FRAMES = 4
_MOST_TWIST = np.radians(9)  # to find ground for all its feet; more would show as a spin
_LEVEL = np.radians(1)


@dataclass(frozen=True)
class Takeoff:
    index: int  # in the user's list
    step: int  # frames from time zero
    velocity: Vectors  # in character space, a second


@dataclass(frozen=True)
class Jumps:
    """An object's take-offs and all that it could land on. Arrays begin at time zero."""

    name: str
    takeoffs: tuple[Takeoff, ...]
    bodies: tuple[Body, ...]
    hull: Vectors  # in character space
    turn_speed: Floats
    combine: str
    fps: float

    @property
    def middle(self) -> Vectors:
        """The point of the hull that follows the arc, and that it turns about."""
        return (self.hull.min(axis=0) + self.hull.max(axis=0)) / 2

    def check_landed(self, takeoff: Takeoff, since: int) -> None:
        if takeoff.step < since:
            cause = "comes while it is still in the air"
            raise setting_error(
                self.name,
                f"jump.takeoffs[{takeoff.index}].frame",
                cause,
                "move it later, or weaken the jump before",
            )


class Landing(NamedTuple):
    body: Body
    ground: Ground
    step: int
    spot_planet: RigidPose  # upright, on the ground


class Arc(NamedTuple):
    """A flight in the world, from the take-off to the landing, or else to the end of time."""

    middle: Vectors
    frame: Quaternions
    landing: Landing | None


def leap(jumps: Jumps, takeoff: Takeoff, so_far: RigidPose) -> Arc:
    """The arc of one take-off. `so_far` is the motion from time zero on, which it keeps."""
    middles, gravity, touched = [], [], None
    last_chance = takeoff.step + LONGEST_FALL_SECONDS * jumps.fps
    for step, (middle, pull) in enumerate(_falling(jumps, takeoff, so_far), takeoff.step):
        middles.append(middle)
        gravity.append(pull)
        if takeoff.step < step <= last_chance and (touched := _touch(jumps, middles[-2:], step)):
            break
    pulls, count = np.array(gravity), len(middles)
    up = -unit(pulls) * (length(pulls) >= WEIGHTLESS)[:, None]
    limit = correction.max_turn(jumps.turn_speed[takeoff.step :][:count], False, jumps.fps)
    if touched is None:
        return Arc(np.array(middles), _turning(so_far.frame[takeoff.step], up, limit), None)
    (body, ground, spot), step = touched, takeoff.step + count - 1
    # It sees the ground coming, and starts to turn early if gravity would leave that too late.
    last_up = rotations.rotate(body.turn[step], ground.up_at(spot))
    turn_left = np.cumsum(limit[::-1])[::-1]
    is_late = np.logical_or.accumulate(angle_between(up, last_up) > _UNHURRIED * turn_left)
    frames = _turning(so_far.frame[takeoff.step], np.where(is_late[:, None], last_up, up), limit)
    facing = body.to_planet(RigidPose(middles[-1], frames[-1]), step).frame
    landing = Landing(body, ground, step, upright(ground, RigidPose(spot, facing)))
    return Arc(np.array(middles), frames, landing)


def flown(jumps: Jumps, arc: Arc, rest_world: RigidPose | None) -> RigidPose:
    """The poses along an arc that ends exactly as `rest_world` stands."""
    if arc.landing is None or rest_world is None:
        return RigidPose(arc.middle - rotations.rotate(arc.frame, jumps.middle), arc.frame)
    (body, ground, step, _), count = arc.landing, len(arc.middle)
    left = rotations.to_vector(
        rotations.multiply(rest_world.frame, rotations.inverse(arc.frame[-1]))
    )
    begins = max(count - 1 - _RIGHTING_SECONDS * jumps.fps, 0)
    righting = rotations.from_vector(
        left * smoothstep(np.arange(count), begins, count - 1)[:, None]
    )
    frame = rotations.multiply(righting, arc.frame)
    position = arc.middle - rotations.rotate(frame, jumps.middle)
    position[-1] = rest_world.position
    # On a slope a corner meets the ground before the middle does.
    for early in range(1, min(_CHECKED_FRAMES, count - 1)):
        pose = body.to_planet(RigidPose(position[-1 - early], frame[-1 - early]), step - early)
        sunk = max(-clearance(ground, pose, jumps.hull), 0)
        position[-1 - early] += up_of(rest_world.frame) * sunk
    return RigidPose(position, frame)


def _falling(
    jumps: Jumps, takeoff: Takeoff, so_far: RigidPose
) -> Iterator[tuple[Vectors, Vectors]]:
    """The middle's place and the gravity there, a frame at a time, by Verlet's method."""
    start = takeoff.step
    near = slice(max(start - 1, 0), max(start, 1) + 1)
    recent = so_far.position[near] + rotations.rotate(so_far.frame[near], jumps.middle)
    place, travel = recent[min(start, 1)], recent[1] - recent[0]
    for step in range(start, len(jumps.turn_speed)):
        gravity, carried = _pull(jumps, place, step)
        yield place, gravity
        fall = gravity / jumps.fps**2
        if step == start:
            own = so_far.frame[start]
            level = frame_from(unit_or(-gravity, up_of(own), WEIGHTLESS), forward_of(own))
            travel = travel + rotations.rotate(level, takeoff.velocity) / jumps.fps - fall / 2
        travel = travel + fall + carried
        place = place + travel


def _pull(jumps: Jumps, place: Vectors, step: int) -> tuple[Vectors, Vectors]:
    """Gravity, and the change in the ruling source's own travel, which a jumper shares."""
    sources = [body.source for body in jumps.bodies if body.source]
    now = [source.during(slice(step, step + 1)) for source in sources]
    (gravity,), (ruler,) = field_along(place[None], now, jumps.combine)
    if ruler == NO_SOURCE or not 0 < step < len(jumps.turn_speed) - 1:
        return gravity, np.zeros(3)
    centers = sources[ruler].world[step - 1 : step + 2, :3, 3]
    return gravity, np.diff(centers, 2, axis=0)[0]


def _touch(jumps: Jumps, middles: list[Vectors], step: int) -> tuple[Body, Ground, Vectors] | None:
    """The body that it comes down on or runs into during this step, its ground and the spot."""
    standing = float(np.ptp(jumps.hull @ UP)) / 2
    for body in jumps.bodies:
        moved = RigidPose(np.array(middles), rotations.IDENTITY)
        points = body.to_planet(moved, slice(step - 1, step + 1)).position
        travel = points[1] - points[0]
        reach = standing + 1.01 * float(length(travel))
        if (ground := body.ground) is None or length(points[1]) > body.extent + reach:
            continue
        ground = as_it_moves(ground, np.array([1.0 * step]))
        before, now = ground.height_over(points, ground.up_at(points), reach)
        hit = ground.cast(points[0], unit(travel), float(length(travel)))
        point = points[1]
        if np.isfinite(hit) and before > standing + 0.01 * reach:
            point = points[0] + unit(travel) * hit
        elif now > standing or now > before:
            continue
        if (spot := ground_under(ground, point)) is not None:
            return body, ground, spot
    return None


def _turning(first: Quaternions, up: Vectors, limit: Floats) -> Quaternions:
    """The frames in the air, where it turns as any aligned object does."""
    count = len(up)
    own = np.broadcast_to(first, (count, 1, 4))
    steps = correction.Steps(own, up[:, None], np.zeros((count, 1, 3)), limit[:, None])
    return rotations.multiply(correction.step_together(steps)[:, 0], first)


class Throw(NamedTuple):
    poses: RigidPose  # over the timeline
    lost: Takeoff | None  # the take-off from which it never lands
    slopes: list[tuple[int, float]]  # the step of each landing, and the slope that it rests on


def throw(jumps: Jumps, own_world: RigidPose, start_index: int, settles: bool) -> Throw:
    whole = RigidPose(own_world.position.copy(), own_world.frame.copy())
    poses = RigidPose(whole.position[start_index:], whole.frame[start_index:])
    free_from, lost, slope, slopes = 0, None, 0.0, []
    for takeoff in jumps.takeoffs:
        jumps.check_landed(takeoff, free_from)
        arc, rest = leap(_off_slope(jumps, takeoff, slope), takeoff, poses), None
        free_from = takeoff.step + len(arc.middle)
        if arc.landing:
            body, ground, step, spot = arc.landing
            resting, slope = settled(ground, spot, jumps.hull, settles, _MOST_TWIST)
            slopes.append((step, slope))
            riding = body.to_world(resting, slice(step, None))
            poses.position[step:], poses.frame[step:] = riding
            rest = RigidPose(riding.position[0], riding.frame[0])
        else:
            lost = takeoff
        in_air = slice(takeoff.step, free_from)
        poses.position[in_air], poses.frame[in_air] = flown(jumps, arc, rest)
    return Throw(whole, lost, slopes)


def _off_slope(jumps: Jumps, takeoff: Takeoff, slope: float) -> Jumps:
    """Have what rests on a slope right itself gently as it leaves."""
    if slope < _LEVEL:
        return jumps
    speed = jumps.turn_speed
    share = np.maximum(np.arange(len(speed)) - takeoff.step, 0) / (_RIGHTING_SECONDS * jumps.fps)
    gentle = 2 * slope / _RIGHTING_SECONDS * share + speed * np.maximum(share - 1, 0)
    return replace(jumps, turn_speed=np.minimum(speed, gentle))
