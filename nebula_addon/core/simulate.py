"""From a Shot to its Result, in stages: place, gravity, align, throw, channels."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from graphlib import CycleError, TopologicalSorter

import numpy as np

from .errors import NebulaError, setting_error
from .math import rotations
from .math.arrays import Quaternions, Vectors
from .math.local_frame import forward_of, frames_of
from .math.mounting import channels_of
from .math.transforms import affine, decompose, invert, moved, origin
from .motion import Actor, Felt, Motion, Notice, Result, Shot, Timeline
from .motions.align import correction
from .motions.align.correction import Stepper, Steps
from .motions.align.parallel_transport import aligned_frames
from .motions.ballistic.arc import LONGEST_FALL_SECONDS, Takeoff
from .motions.ballistic.throw import throw
from .motions.flight.pilot import fly
from .motions.orbit.orbit import go_round
from .motions.walk.solve import Walker, WalkMotion, solve_walkers
from .world.bodies import RigidPose
from .world.gravity import Field, field_at

_LARGEST = float(np.finfo(np.float32).max)


@dataclass(frozen=True)
class _Placed:
    actor: Actor
    position_world: Vectors
    frame: Quaternions
    carrier: Quaternions  # the turning space in which its correction is kept
    travel_world: Vectors | None = None  # None leaves the heading to the object's keys
    walked: WalkMotion | None = None
    awaits_first_move: bool = False
    notices: tuple[Notice, ...] = ()


def simulate(shot: Shot, stepper: Stepper = correction.step_together) -> Result:
    placed = _place_all(shot)
    gravity, ruler = _gravity(shot, placed)
    names, result = tuple(source.name for source in shot.sources), {}
    for index, one in enumerate(_align_all(placed, gravity, shot.timeline, stepper)):
        felt, aligns = None, one.actor.alignment
        if aligns and not one.actor.jumps:
            felt = Felt(gravity[:, index], ruler[:, index], names, aligns.override_active)
        result[one.actor.name] = replace(
            _motion(_thrown(one, shot.timeline), shot.timeline), felt=felt
        )
    return result


def _place_all(shot: Shot) -> list[_Placed]:
    actors = {actor.name: actor for actor in shot.actors}
    needs = {
        name: [actor.orbit.center] if actor.orbit and actor.orbit.center in actors else []
        for name, actor in actors.items()
    }
    try:
        order = list(TopologicalSorter(needs).static_order())
    except CycleError as error:
        ring = error.args[1][::-1]
        problem = f"forms a cycle ({' > '.join(ring)}); give one of them another center"
        raise setting_error(ring[0], "orbit.center", problem) from error
    positions, placed = dict(shot.centers_world), _place_walkers(shot)
    for name in order:
        if name not in placed:
            placed[name] = _place(actors[name], positions, shot.timeline)
        positions[name] = placed[name].position_world
    return [placed[name] for name in actors]


def _place(actor: Actor, positions: Mapping[str, Vectors], timeline: Timeline) -> _Placed:
    position, frame = origin(actor.own_world), frames_of(actor.own_world, actor.axes)
    carrier = np.broadcast_to(rotations.IDENTITY, frame.shape)
    start = timeline.start_index
    if actor.flight:
        flown = fly(actor.flight, RigidPose(position[start], frame[start]), start)
        notices = tuple(
            Notice(actor.name, f'its path passes through "{body}"', timeline.start + step)
            for body, step in flown.crashes
        )
        return _Placed(actor, flown.poses.position, flown.poses.frame, carrier, notices=notices)
    follows_path = actor.alignment is not None and actor.alignment.heading == "PATH"
    if orbit := actor.orbit:
        center = positions[orbit.center] if orbit.center else np.zeros_like(position)
        offset, frame, carrier, crash = go_round(
            actor.name, orbit, position[start] - center[start], frame, timeline.times
        )
        travel = correction.travel(offset, offset, start) if follows_path else None
        travel = forward_of(frame) if orbit.faces_path else travel
        text = f'its orbit passes through "{orbit.center}"'
        notices = () if crash is None else (Notice(actor.name, text, timeline.first + crash),)
        return _Placed(actor, center + offset, frame, carrier, travel, notices=notices)
    if (ground := actor.ground_world) is None:
        travel = correction.travel(position, position, start) if follows_path else None
    else:
        carrier, on_ground = decompose(ground).rotation, moved(invert(ground), position)
        travel = correction.travel(on_ground, position, start, ground) if follows_path else None
    return _Placed(actor, position, frame, carrier, travel)


def _place_walkers(shot: Shot) -> dict[str, _Placed]:
    timeline, start = shot.timeline, shot.timeline.start_index
    walkers = {a.name: Walker(a.walk, a.own_world[start], a.jumps) for a in shot.actors if a.walk}
    steps = range(max(timeline.first_shown - timeline.start, 0), timeline.last - timeline.start + 1)
    found = solve_walkers(list(walkers.values()), start, steps, timeline.fps)
    return {
        actor.name: _walking(actor, walked, _never_lands(actor, walked.lost, timeline))
        for actor, walked in zip((a for a in shot.actors if a.walk), found, strict=True)
    }


def _walking(actor: Actor, walked: WalkMotion, notices: tuple[Notice, ...]) -> _Placed:
    carrier = np.broadcast_to(rotations.IDENTITY, walked.frame.shape)
    return _Placed(
        actor, walked.position_world, walked.frame, carrier, None, walked, notices=notices
    )


def _thrown(one: _Placed, timeline: Timeline) -> _Placed:
    """A prop keeps its own motion, aligned or in orbit, until it is let go."""
    if not one.actor.jumps or one.walked:
        return one
    poses, lost = throw(
        one.actor.jumps, RigidPose(one.position_world, one.frame), timeline.start_index
    )
    notices = one.notices + _never_lands(one.actor, lost, timeline)
    return replace(one, position_world=poses.position, frame=poses.frame, notices=notices)


def _never_lands(actor: Actor, lost: Takeoff | None, timeline: Timeline) -> tuple[Notice, ...]:
    text = f"it meets no ground within {LONGEST_FALL_SECONDS:g} seconds of its jump"
    return (Notice(actor.name, text, timeline.start + lost.step),) if lost else ()


def _gravity(shot: Shot, placed: list[_Placed]) -> Field:
    positions = {one.actor.name: one.position_world for one in placed}
    sources = [
        replace(source, world=affine(source.world[:, :3, :3], positions[source.name]))
        if source.name in positions
        else source
        for source in shot.sources
    ]
    feels = [[s.name not in actor.carried_sources for actor in shot.actors] for s in sources]
    points = np.stack(list(positions.values()), axis=1)
    return field_at(points, sources, np.array(feels, bool), shot.combine, shot.timeline.start_index)


def _align_all(
    placed: list[_Placed], gravity_world: Vectors, timeline: Timeline, stepper: Stepper
) -> list[_Placed]:
    aims = {
        index: _aim(one, one.actor.alignment, gravity_world[:, index], timeline)
        for index, one in enumerate(placed)
        if one.actor.alignment
    }
    if not aims:
        return placed
    steps = Steps(*(np.stack(column, axis=1) for column in zip(*aims.values(), strict=True)))
    frames, waits = aligned_frames(steps, stepper), correction.awaits_first_move(steps)
    aligned = list(placed)
    for column, index in enumerate(aims):
        one = placed[index]
        own = rotations.multiply(rotations.inverse(one.carrier), one.frame)
        frame = correction.with_held_start(frames[:, column], own, timeline.start_index)
        aligned[index] = replace(
            one,
            frame=rotations.multiply(one.carrier, frame),
            awaits_first_move=bool(waits[column]) and one.travel_world is not None,
        )
    return aligned


def _aim(
    one: _Placed, settings: correction.Alignment, gravity_world: Vectors, timeline: Timeline
) -> Steps:
    """One actor's steps from time zero on, in the space of its carrier."""
    onward = slice(timeline.start_index, None)
    to_carrier = rotations.inverse(one.carrier[onward])
    up = rotations.rotate(to_carrier, correction.target_up(settings, gravity_world)[onward])
    forward = np.zeros_like(up)
    if one.travel_world is not None:
        travel = rotations.rotate(to_carrier, one.travel_world[onward])
        forward = correction.face_first_move(
            correction.target_forward(travel, up), up, timeline.fps
        )
    own = rotations.multiply(to_carrier, one.frame[onward])
    limit = correction.max_turn(settings.speed[onward], settings.start_aligned, timeline.fps)
    return Steps(own, up, forward, limit)


def _motion(one: _Placed, timeline: Timeline) -> Motion:
    actor, walked = one.actor, one.walked
    mount = actor.mount
    if walked:
        place = origin(walked.world), frames_of(walked.world, actor.axes)
    else:
        place = one.position_world, one.frame
    own = mount.fit(*place, actor.axes, mount.scale_of(actor.own_world))
    motion = Motion(
        timeline,
        mount.world(own),
        one.position_world,
        one.frame,
        channels=channels_of(own, mount.rotation_mode),
        deltas=mount.delta_values(),
        notices=one.notices,
        awaits_first_move=one.awaits_first_move,
    )
    if walked and actor.walk:
        notices = tuple(
            Notice(actor.name, text, None if step is None else timeline.start + step)
            for text, step in walked.notices
        )
        motion = replace(
            motion,
            bones=walked.bones,
            parts=walked.parts,
            notices=notices + one.notices,
            gait=actor.walk.gait,
            lap_frames=walked.lap_frames,
            footfalls=walked.footfalls,
            grounded=walked.grounded,
        )
    check_finite(actor.name, motion)
    return motion


def check_finite(name: str, motion: Motion) -> None:
    posed = motion.channels, *motion.bones.values(), *motion.parts.values()
    values = np.concatenate([rows.T for one in posed for rows in one[:3]])
    if not np.abs(values).max() < _LARGEST:
        frame = motion.timeline.frames[np.argmin((np.abs(values) < _LARGEST).all(axis=0))]
        raise NebulaError(
            f'"{name}": its transform is out of range at frame {frame:.0f}; check its settings'
        )
