"""Align many actors at once.

Those with no parent, delta or keyed scale come as arrays, which skips all that those would need.
A test holds the two forms together.
"""

from dataclasses import dataclass, replace
from functools import cache
from itertools import repeat

import numpy as np

from ...math import rotations
from ...math.arrays import Flags, Floats, Matrices, Quaternions, Vectors, length
from ...math.lazy import postponed
from ...math.local_frame import AXES, Axes, forward_of
from ...math.mounting import Channels, Mount
from ...math.rotation_modes import to_channels
from ...math.transforms import Transforms, decompose, invert, moved, turned
from ...motion import Actor, Carrier, Felt, Motion, Result, Timeline
from ...world.bodies import RigidPose
from ...world.gravity import Source, field_at
from . import attitude, correction
from .correction import Alignment, Stepper, Steps
from .parallel_transport import aligned_frames


@dataclass(frozen=True)
class AlignBatch:
    """Objects that share their axes, rotation mode and kind of heading."""

    timeline: Timeline
    names: list[str]
    location: Vectors  # (frames, actors, 3)
    rotation: Quaternions  # (frames, actors, 4), with one frame if none of them turns
    scale: Vectors  # (actors, 3), above zero
    speed: Floats  # (actors,)
    start_aligned: Flags
    up_axis: str
    forward_axis: str
    rotation_mode: str
    follows_path: bool


@dataclass(frozen=True)
class Aligning:
    """One actor of any sort, with the pose that it has before it is aligned."""

    actor: Actor
    settings: Alignment
    pose: RigidPose
    carrier: Carrier | None
    ground_world: Matrices | None  # of the source that it is parented to
    carried_sources: frozenset[str]  # itself and what it carries do not pull on it


def align_each(
    actors: list[Aligning], sources: list[Source], combine: str, stepper: Stepper
) -> Result:
    if not actors:
        return {}
    start, names = actors[0].actor.timeline.start_index, tuple(source.name for source in sources)
    feels = np.array([[name not in one.carried_sources for one in actors] for name in names], bool)
    points = np.stack([one.pose.position for one in actors], axis=1)
    gravity, ruler = field_at(points, sources, feels, combine, start)
    tilts = [_kept_tilt(one, gravity[:, index]) for index, one in enumerate(actors)]
    actors = list(map(_levelled, actors, tilts))
    spaces = list(map(_space_and_travel, actors))
    aims = (_aim_one(one, *spaces[i], gravity[:, i]) for i, one in enumerate(actors))
    steps = Steps(*(np.stack(column, axis=1) for column in zip(*aims, strict=True)))
    frames, waits = aligned_frames(steps, stepper), correction.awaits_first_move(steps)
    result = {}
    for index, (one, (space, travel)) in enumerate(zip(actors, spaces, strict=True)):
        own = rotations.multiply(rotations.inverse(space), one.pose.frame)
        level = rotations.multiply(space, correction.with_held_start(frames[:, index], own, start))
        body = _banked(one, space, level, gravity[:, index])
        body = body if (tilt := tilts[index]) is None else rotations.multiply(body, tilt)
        motion = one.actor.placed(
            one.pose.position,
            body,
            awaits_first_move=bool(waits[index]) and travel is not None,
            felt=Felt(gravity[:, index], ruler[:, index], names, one.settings.override_active),
        )
        is_level = body is level
        result[one.actor.name] = motion if is_level else replace(motion, frame=level, attitude=body)
    return result


def _kept_tilt(one: Aligning, gravity_world: Vectors) -> Quaternions | None:
    if not one.settings.keep_tilt:
        return None
    first_up = correction.against(gravity_world[one.actor.timeline.start_index])
    return attitude.own_tilt(one.actor, first_up)


def _levelled(one: Aligning, tilt: Quaternions | None) -> Aligning:
    """Take its own tilt off its pose. An orbit that turns it along its path has done so already."""
    if tilt is None or (one.carrier and one.carrier.faces_path):
        return one
    frame = rotations.multiply(one.pose.frame, rotations.inverse(tilt))
    return replace(one, pose=one.pose._replace(frame=frame))


def _banked(
    one: Aligning, space: Quaternions, level_world: Quaternions, gravity_world: Vectors
) -> Quaternions:
    """Roll level frames into their turns. The roll and the alignment share one speed limit."""
    settings, timeline = one.settings, one.actor.timeline
    if settings.bank is None:
        return level_world
    start, fps, (path, ground) = timeline.start_index, timeline.fps, _path(one)
    velocity = correction.travel(path, one.pose.position, start, ground)[start:]
    change = np.pad(np.diff(path[start:], 2, axis=0), [(1, 1), (0, 0)], "edge") * fps**2
    change = change if ground is None else turned(ground[start:], change)
    weight = length(gravity_world) * correction.target_up(settings, gravity_world).any(axis=1)
    to_level = rotations.inverse(level_world[start:])
    velocity, change = (rotations.rotate(to_level, rate) for rate in (velocity, change))
    roll = attitude.bank(velocity, change, weight[start:], fps)
    roll = rotations.from_vector(roll * settings.bank[start:, None])
    to_space = rotations.inverse(space)
    own, level = (rotations.multiply(to_space, frame) for frame in (one.pose.frame, level_world))
    wanted = rotations.multiply(level[start:], roll)
    corrections = attitude.within_speed(
        rotations.multiply(wanted, rotations.inverse(own[start:])),
        correction.max_turn(settings.speed[start:], settings.start_aligned, fps),
    )
    banked = rotations.multiply(corrections, own[start:])
    return rotations.multiply(space, correction.with_held_start(banked, own, start))


def _path(one: Aligning) -> tuple[Vectors, Matrices | None]:
    """Its path about its orbit's centre or over its ground, and the way from that to the world."""
    position, ground = one.pose.position, one.ground_world
    if one.carrier:
        return one.carrier.offset_world, None
    return position if ground is None else moved(invert(ground), position), ground


def _space_and_travel(one: Aligning) -> tuple[Quaternions, Vectors | None]:
    """The turning space in which its correction is kept, and any way that it has to face."""
    (position, frame), ground = one.pose, one.ground_world
    if one.carrier and one.carrier.faces_path:
        return one.carrier.rotation, forward_of(frame)
    if one.carrier:
        space, position = one.carrier.rotation, one.carrier.offset_world
    elif ground is None:
        space = np.broadcast_to(rotations.IDENTITY, frame.shape)
    else:
        space = decompose(ground).rotation
    if one.settings.heading != "PATH":
        return space, None
    path, ground = _path(one)
    return space, correction.travel(path, position, one.actor.timeline.start_index, ground)


def _aim_one(
    one: Aligning, space: Quaternions, travel_world: Vectors | None, gravity_world: Vectors
) -> Steps:
    """One actor's steps from time zero on, in its turning space."""
    settings, fps = one.settings, one.actor.timeline.fps
    onward = slice(one.actor.timeline.start_index, None)
    to_space = rotations.inverse(space[onward])
    up = rotations.rotate(to_space, correction.target_up(settings, gravity_world)[onward])
    forward = np.zeros_like(up)
    if travel_world is not None:
        travel = rotations.rotate(to_space, travel_world[onward])
        forward = correction.face_first_move(correction.target_forward(travel, up), up, fps)
    limit = correction.max_turn(settings.speed[onward], settings.start_aligned, fps)
    return Steps(rotations.multiply(to_space, one.pose.frame[onward]), up, forward, limit)


def align_batch(batch: AlignBatch, sources: list[Source], combine: str, stepper: Stepper) -> Result:
    timeline, start = batch.timeline, batch.timeline.start_index
    feels = np.ones((len(sources), len(batch.names)), bool)
    gravity, ruler = field_at(batch.location, sources, feels, combine, start)
    upright, own = Axes(AXES[batch.up_axis], AXES[batch.forward_axis]).frame, batch.rotation
    has_own_axes = not np.array_equal(upright, rotations.IDENTITY)
    own = rotations.multiply(own, upright) if has_own_axes else own
    steps = _aim(batch, own[start:] if len(own) > 1 else own, gravity[start:])
    frame = correction.with_held_start(aligned_frames(steps, stepper), own, start)
    rotation = rotations.multiply(frame, rotations.inverse(upright)) if has_own_axes else frame

    mode, scale = batch.rotation_mode, np.broadcast_to(batch.scale, batch.location.shape)
    channels, deltas = to_channels(rotation, mode), _no_deltas(mode)
    waits = correction.awaits_first_move(steps) & batch.follows_path
    source_names = tuple(source.name for source in sources)
    result = {}
    by_actor = (a.swapaxes(0, 1) for a in (batch.location, rotation, scale, frame, channels))
    felt = map(Felt, gravity.swapaxes(0, 1), ruler.T, repeat(source_names))
    for name, location, turn, size, local, values, pull, is_waiting in zip(
        batch.names, *by_actor, felt, waits.tolist(), strict=True
    ):
        result[name] = Motion(
            timeline,
            postponed(Transforms(location, turn, size).matrices),
            location,
            local,
            Channels(location, values, size, mode),
            deltas,
            awaits_first_move=is_waiting,
            felt=pull,
        )
    return result


@cache
def _no_deltas(rotation_mode: str) -> dict[str, Floats]:
    return Mount(np.eye(4), rotation_mode).delta_values()


def _aim(batch: AlignBatch, own: Quaternions, gravity_world: Vectors) -> Steps:
    """A batch's steps from time zero on."""
    start, fps = batch.timeline.start_index, batch.timeline.fps
    up = correction.against(gravity_world)
    forward = np.zeros_like(up[:1])
    if batch.follows_path:
        travel = correction.travel(batch.location, batch.location, start)[start:]
        forward = correction.face_first_move(correction.target_forward(travel, up), up, fps)
    speed = np.broadcast_to(batch.speed, up.shape[:-1])
    return Steps(own, up, forward, correction.max_turn(speed, batch.start_aligned, fps))
