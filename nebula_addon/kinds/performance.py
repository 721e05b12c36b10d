"""Characters and props whose own animation, made on a level floor, is played on a planet."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np
from bpy.types import Object

from ..core.character.foot_events import footfalls_of
from ..core.errors import Problem, setting_error
from ..core.math.arrays import Matrices
from ..core.math.local_frame import frames_of
from ..core.math.mounting import Channels
from ..core.math.rigid import Rigid
from ..core.math.transforms import origin
from ..core.motion import Actor, Motion, Result
from ..core.motions.performance.performer import Performer
from ..core.motions.performance.solve import Performance, Performed, solve_performance
from ..scene import checks
from ..scene.properties import enabled_groups, is_performer, is_source, settings
from ..scene.read.bodies import Planets
from ..scene.read.character.performance import bodies_of, group_of, last_key, read_performers
from ..scene.reader import SceneReader
from ..scene.worlds import ground_pieces
from .base import MotionKind, Needs, Wave
from .walk import check_can_walk


class _Group(NamedTuple):
    performance: Performance
    planet_world: Matrices  # one a frame of the timeline
    actors: dict[int, Actor]  # those that are wanted, by their place in the group


class PerformanceKind(MotionKind[list[_Group]]):
    """It has the walk's settings, and takes the walk's place while the route is Animated."""

    name, verb = "performance", "plays its own animation on a planet"
    overrides = frozenset({"walk", "align"})
    cost = 40

    def is_on(self, obj: Object) -> bool:
        return is_performer(obj)

    def needs(self, reader: SceneReader, obj: Object) -> Needs:
        group, planet = group_of(reader, obj), settings(obj).walk.planet
        objects = {planet: False} if planet else {}
        objects |= dict.fromkeys(ground_pieces(reader, group[0]), True)
        # The others are read as they are on the flat, so they need not be solved first.
        return Needs(
            objects,
            own_shapes=bodies_of(reader, group),
            state=obj.mode == "EDIT",
            last_frame=last_key(reader, group),
        )

    def check(self, reader: SceneReader, obj: Object) -> None:
        planet = settings(obj).walk.planet
        for name in sorted(enabled_groups(obj).keys() - self.overrides):
            cause = f"cannot be on while it {self.verb}"
            raise setting_error(obj.name, f"{name}.enabled", cause, "turn one off")
        for member in group_of(reader, obj):
            check_can_walk(reader, member, planet)
            checks.check_not_simulated(reader, obj, member)
        checks.check_not_simulated(reader, obj, planet)
        if is_source(planet):
            checks.check_source(planet)

    def read(self, wave: Wave, objects: list[Object]) -> list[_Group]:
        reader, start = wave.reader, wave.timeline.start_index
        planets = Planets(reader, wave.sample({settings(o).walk.planet for o in objects}), start)
        found = []
        for group in dict.fromkeys(tuple(group_of(reader, obj)) for obj in objects):
            planet, name = planets.under(group[0]), settings(group[0]).walk.planet.name_full
            performers = read_performers(reader, list(group), wave.timeline.last)
            performance = Performance(performers, name, planet.world[start], planet.ground)
            actors = {i: wave.actor(obj) for i, obj in enumerate(group) if obj in objects}
            found.append(_Group(performance, planet.world, actors))
        return found

    def solve(self, batch: list[_Group]) -> Result:
        result = {}
        for group in batch:
            performed = solve_performance(group.performance)
            for index, actor in group.actors.items():
                performer = group.performance.performers[index]
                result[actor.name] = _motion(actor, group, performer, performed[index])
        return result


PERFORMANCE = PerformanceKind()


def _motion(actor: Actor, group: _Group, performer: Performer, performed: Performed) -> Motion:
    timeline, skeleton = actor.timeline, performer.rig.skeleton
    # Before time zero it stays where it starts.
    rows = np.maximum(timeline.frames - timeline.start, 0).astype(np.intp)
    world = group.planet_world @ performed.holder[rows]
    local = Rigid.of(group.planet_world) @ performed.local_frame.cut_to(lambda v: v[rows])
    bones: dict[str, Channels] = {}
    parts: dict[str, Channels] = {}
    for node, (location, rotation, scale, mode) in performed.keyed.items():
        own = Channels(location[rows], rotation[rows], scale[rows], mode)
        (parts if skeleton.is_object[node] else bones)[skeleton.names[node]] = own
    shown, planet = rows[timeline.start_index :], group.performance.planet
    footfalls = tuple(
        footfalls_of(
            foot,
            planet,
            is_down[np.append(0, shown)],
            place.cut_to(lambda v: v[shown]),
            group.planet_world[timeline.start_index :],
            0,
        )
        for foot, is_down, place in performed.prints
    )
    motion = actor.placed(
        origin(world),
        frames_of(world, actor.axes),
        bones=bones,
        parts=parts,
        notices=_notices(actor, performer, performed),
        footfalls=footfalls,
        grounded=performed.grounded[rows],
    )
    return replace(motion, position_world=local.location, frame=local.rotation)


def _notices(actor: Actor, performer: Performer, performed: Performed) -> tuple[Problem, ...]:
    found, timeline = [], actor.timeline
    if performer.problem:
        found.append(Problem(actor.name, f"{performer.problem}, so its legs are not fitted"))
    lost = np.flatnonzero(performed.is_lost[: timeline.last - timeline.start + 1])
    if len(lost):
        cause, cure = "it goes past the edge of the ground", "move it, or extend the ground"
        found.append(Problem(actor.name, cause, cure, frame=timeline.start + int(lost[0])))
    return tuple(found)
