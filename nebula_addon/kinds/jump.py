"""A jump, a throw or a fall. A walker's is solved with its walk."""

import math
from typing import NamedTuple

import numpy as np
from bpy.types import Object

from ..core.errors import Problem, setting_error
from ..core.math.local_frame import FORWARD, RIGHT, UP
from ..core.motion import Actor, Result
from ..core.motions.ballistic import LONGEST_FALL_SECONDS, Jumps, Takeoff, throw
from ..core.world.bodies import RigidPose
from ..core.world.resting import too_steep
from ..scene.evaluate.sampling import Sampler
from ..scene.properties import is_walker, scene_settings, settings
from ..scene.read.bodies import read_body, read_hull
from ..scene.read.sources import read_source, source_settings
from ..scene.reader import SceneReader
from ..scene.worlds import ground_pieces, hull_pieces, planet_of, pulling_sources, worlds_round
from .base import MotionKind, Needs, Wave

_TURN_SPEED = "nebula.align.speed"
_FASTEST = 1e12


class _Thrown(NamedTuple):
    actor: Actor
    jumps: Jumps
    pose: RigidPose  # it keeps this, aligned or in orbit, until it is let go
    settles: bool


class JumpKind(MotionKind[list[_Thrown]]):
    name, verb = "jump", "jumps"

    def needs(self, reader: SceneReader, obj: Object) -> Needs:
        fall = math.ceil(LONGEST_FALL_SECONDS * reader.fps)
        return Needs(
            dict.fromkeys(pulling_sources(reader, obj), True),
            own_shapes=() if is_walker(obj) else hull_pieces(reader, obj),
            state=(settings(obj).align.speed, settings(obj).settle),
            last_frame=max(
                (each.frame + fall for each in settings(obj).jump.takeoffs), default=None
            ),
        )

    def check(self, reader: SceneReader, obj: Object) -> None:
        if not pulling_sources(reader, obj):
            raise setting_error(
                obj.name, "jump.enabled", "is on, but nothing pulls", "add a planet"
            )
        if is_walker(obj) and settings(obj).walk.loop:
            raise setting_error(
                obj.name, "walk.loop", "cannot be on while it jumps", "turn one off"
            )
        _takeoffs(obj, reader.start_frame)

    def read(self, wave: Wave, objects: list[Object]) -> list[_Thrown]:
        props = read_jumps(wave, [obj for obj in objects if not is_walker(obj)])
        return [
            _Thrown(wave.actor(o), own, wave.pose(o), settings(o).settle)
            for o, own in props.items()
        ]

    def solve(self, batch: list[_Thrown]) -> Result:
        result = {}
        for actor, jumps, pose, settles in batch:
            poses, lost, slopes = throw(jumps, pose, actor.timeline.start_index, settles)
            steep = too_steep(actor.name, actor.timeline.start, slopes)
            result[actor.name] = actor.placed(*poses, notices=never_lands(actor, lost) + steep)
        return result


JUMP = JumpKind()


def never_lands(actor: Actor, lost: Takeoff | None) -> tuple[Problem, ...]:
    cause = f"it meets no ground within {LONGEST_FALL_SECONDS:g} seconds of its jump"
    return (Problem(actor.name, cause, frame=actor.timeline.start + lost.step),) if lost else ()


def read_jumps(wave: Wave, objects: list[Object]) -> dict[Object, Jumps]:
    """Read when and how these objects jump, and all that they could land on."""
    worlds = [*{world for obj in objects for world in worlds_round(wave.reader, obj)}]
    speeds = [(obj, _TURN_SPEED) for obj in objects]
    sampler = wave.sample(worlds, source_settings(worlds) + speeds)
    return {obj: _read_one(wave, obj, sampler) for obj in objects}


def _read_one(wave: Wave, obj: Object, sampler: Sampler) -> Jumps:
    reader, actor, start = wave.reader, wave.actor(obj), wave.timeline.start_index
    pulling, bodies = pulling_sources(reader, obj), []
    # A walker's planet is first, so that it keeps its route where two worlds share their ground.
    for world in worlds_round(reader, obj):
        props = ground_pieces(reader, obj)[1:] if world == planet_of(obj) else []
        source = read_source(reader, world, sampler, start) if world in pulling else None
        bodies.append(
            read_body(reader, world, props, sampler, source, start).during(slice(start, None))
        )
    is_rigid = not is_walker(obj)
    return Jumps(
        obj.name,
        _takeoffs(obj, reader.start_frame),
        tuple(bodies),
        read_hull(reader, obj, actor.own_world[start], actor.axes)
        if is_rigid
        else np.zeros((1, 3)),
        np.maximum(sampler.values(obj, _TURN_SPEED)[start:, 0], 0),
        scene_settings(reader.scene).combine,
        wave.timeline.fps,
    )


def _takeoffs(obj: Object, start_frame: int) -> tuple[Takeoff, ...]:
    found = []
    for index, takeoff in enumerate(settings(obj).jump.takeoffs):
        path, velocity = f"jump.takeoffs[{index}]", np.array(takeoff.velocity)
        if takeoff.frame < start_frame:
            cause = f"is before the scene's start_frame {start_frame}"
            raise setting_error(obj.name, f"{path}.frame", cause, "move it later")
        if not (np.abs(velocity) < _FASTEST).all():
            raise setting_error(obj.name, f"{path}.velocity", "is not a number", "correct it")
        in_character = velocity @ np.array([RIGHT, FORWARD, UP])
        found.append(Takeoff(index, takeoff.frame - start_frame, in_character))
    return tuple(sorted(found, key=lambda takeoff: takeoff.step))
