"""A character that walks a route over a planet, and jumps if it is told to."""

import math
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace

import numpy as np
from bpy.types import Object

from ..core.character.clips.clip import Gait
from ..core.character.gravity_effect import STRONGEST, WEAKEST, tempo_under
from ..core.character.schedule import lookahead_frames
from ..core.errors import ITSELF, Problem, setting_error
from ..core.math.local_frame import frames_of
from ..core.math.transforms import axis_lengths, invert, origin
from ..core.motion import Actor, Motion, Result
from ..core.motions.walk.plan import Walk
from ..core.motions.walk.solve import Walker, WalkMotion, solve_walkers
from ..scene import checks
from ..scene.evaluate.sampling import Sampler
from ..scene.properties import is_source, settings
from ..scene.properties.motions.walk import clips_in
from ..scene.read.bodies import Planets
from ..scene.read.character.acts import check_acts, read_acts
from ..scene.read.character.blocking import read_footprints, read_turns
from ..scene.read.character.clip_values import shares_print
from ..scene.read.character.gait import keyed_bones, read_gait, surface_gravity
from ..scene.read.route import read_route
from ..scene.reader import SceneReader, once_per_look
from ..scene.rigs.characters import is_stray_skin, path_constraints
from ..scene.worlds import ground_pieces, worlds_round
from .base import MotionKind, Needs, Wave
from .jump import JUMP, never_lands, read_jumps

_SPEED, _TURN_RATE = "nebula.walk.speed", "nebula.walk.turn_rate"
_MOST_UNEVEN = 1.4


class WalkKind(MotionKind[list[tuple[Actor, Walker]]]):
    name, verb = "walk", "walks"
    excludes, overrides = frozenset({"orbit"}), frozenset({"align"})
    cost = 25

    def needs(self, reader: SceneReader, obj: Object) -> Needs:
        walk, character = settings(obj).walk, reader.character(obj)
        objects = {o: walk.route == "CURVE" for o in self.guides(reader, obj) if o}
        objects |= {walk.planet: False} if walk.planet else {}
        objects |= dict.fromkeys(ground_pieces(reader, obj), True)
        parts = obj, *character.parts, *character.meshes
        shares = shares_print(reader, obj, clips_in(settings(obj)))
        return Needs(objects, own_shapes=parts, state=(obj.mode == "EDIT", shares))

    def check(self, reader: SceneReader, obj: Object) -> None:
        walk = settings(obj).walk
        checks.check_numbers(obj, "walk")
        check_can_walk(reader, obj, walk.planet)
        check_acts(reader, obj)
        checks.check_not_simulated(reader, obj, walk.planet)
        if is_source(walk.planet):
            checks.check_source(walk.planet)
        for guide in self.guides(reader, obj):
            checks.check_present(reader, obj, setting := f"walk.{walk.route.lower()}", guide)
            if guide == obj:
                raise setting_error(obj.name, setting, "is the walker itself", "choose another")
            checks.check_not_simulated(reader, obj, guide)
        if not walk.detect_cycle and walk.cycle_end < walk.cycle_start + 2:
            cause = "must be 2 or more frames after cycle_start"
            raise setting_error(obj.name, "walk.cycle_end", cause)

    def read(self, wave: Wave, objects: list[Object]) -> list[tuple[Actor, Walker]]:
        sampler = wave.sample({settings(obj).walk.planet for obj in objects})
        planets = Planets(wave.reader, sampler, wave.timeline.start_index)
        walks = {obj: _read_walk(wave, obj, planets) for obj in objects}
        jumps = read_jumps(wave, list(filter(JUMP.is_on, objects)))
        start, actors = wave.timeline.start_index, {obj: wave.actor(obj) for obj in objects}
        return [
            (a, Walker(walks[obj], a.own_world[start], jumps.get(obj))) for obj, a in actors.items()
        ]

    def solve(self, batch: list[tuple[Actor, Walker]]) -> Result:
        line = batch[0][0].timeline
        shown = range(max(line.first_shown - line.start, 0), line.last - line.start + 1)
        found = solve_walkers([walker for _, walker in batch], line.start_index, shown, line.fps)
        pairs = zip(batch, found, strict=True)
        return {actor.name: _motion(actor, own.walk, walked) for (actor, own), walked in pairs}

    def can_window(self, obj: Object) -> bool:
        return True

    def advise(self, reader: SceneReader, obj: Object, motion: Motion) -> list[Problem]:
        texts = (
            *body_advice(reader, obj, motion),
            *_clip_advice(reader, obj, motion.gait),
            *_gravity_advice(reader, obj),
        )
        return [Problem(obj.name, *text) for text in texts]

    def guides(self, reader: SceneReader, obj: Object) -> list[Object | None]:
        walk = settings(obj).walk
        return {"TARGET": [walk.target], "CURVE": [walk.curve]}.get(walk.route, [])


WALK = WalkKind()


def check_can_walk(reader: SceneReader, obj: Object, planet: Object | None) -> None:
    checks.check_present(reader, obj, "walk.planet", planet)
    if planet == obj or planet in reader.character(obj).members:
        cause = "is part of the character"
        raise setting_error(obj.name, "walk.planet", cause, "choose other ground")
    if obj.mode == "EDIT":
        cause = "is in Edit Mode, where it cannot be posed"
        raise setting_error(obj.name, ITSELF, cause, "leave Edit Mode")
    if obj.type == "ARMATURE" and obj.data.is_missing:
        cause = f'has its skeleton in "{obj.data.library.filepath}", which is missing'
        raise setting_error(obj.name, ITSELF, cause, "relocate that library in the Outliner")


def _read_walk(wave: Wave, obj: Object, planets: Planets) -> Walk:
    reader, timeline, actor, walk = wave.reader, wave.timeline, wave.actor(obj), settings(obj).walk
    gait = read_gait(reader, obj, actor.own_world[timeline.start_index])
    planet, authored = planets.under(obj), reader.authored(obj)
    # Read on to the last key, so that no frame depends on where the range ends.
    keyed = (curve for (path, _), curve in authored.curves.items() if path in (_SPEED, _TURN_RATE))
    last = math.ceil(max(timeline.last, timeline.start, *(curve.range()[1] for curve in keyed)))
    if (acts := read_acts(reader, obj, gait)) and acts.halts:
        if walk.loop:
            cause = f'cannot be on, as it stops for the act "{acts.halts[0].name}"'
            raise setting_error(obj.name, "walk.loop", cause, "turn it off")
        last = max(last, timeline.start + acts.halts[-1].steps.stop)
    last = max([last, *(edit.frame for edit in walk.footprints)])
    worlds = list(filter(is_source, worlds_round(reader, obj)))
    gait = _with_slowest_tempo(reader, gait, worlds, last, walk.gravity_effect)
    frames = np.arange(timeline.start, last + lookahead_frames(gait, timeline.fps) + 1.0)
    rates = Sampler(reader.scene, frames, reader.solved, (), [(obj, _SPEED), (obj, _TURN_RATE)])
    has_speed = authored.is_animated(_SPEED) or walk.speed > 0
    if walk.loop and authored.is_animated(_SPEED):
        text = "needs a steady speed", "remove the keys on walk.speed"
        raise setting_error(obj.name, "walk.loop", *text, mentions=("walk.speed",))
    to_planet = invert(planet.world[timeline.start_index])
    route = read_route(reader, obj, actor, to_planet, keeps_time=not has_speed)
    if route.key_steps is not None:
        route = replace(route, turns=read_turns(reader, obj, gait))
    return Walk(
        walk.planet.name_full,
        planet.world,
        planet.ground,
        gait,
        route,
        rates.values(obj, _TURN_RATE)[:, 0],
        np.maximum(rates.values(obj, _SPEED)[:, 0], 0) if has_speed else None,
        walk.plant_feet,
        walk.lean,
        walk.phase,
        walk.gravity_effect,
        walk.weight,
        {world.name_full: surface_gravity(reader, world, frames) for world in worlds},
        acts,
        read_footprints(reader, obj),
    )


def _with_slowest_tempo(
    reader: SceneReader, gait: Gait, worlds: list[Object], last: int, effect: float
) -> Gait:
    """Gravity may be keyed, and a jumper may come to a world that has less."""
    frames = np.arange(reader.start_frame, last + 1.0)
    tempos = (tempo_under(surface_gravity(reader, w, frames), effect).min() for w in worlds)
    return replace(gait, slowest_tempo=float(min(tempos, default=1.0))) if effect else gait


def _motion(actor: Actor, walk: Walk, walked: WalkMotion) -> Motion:
    """A walker's motion. The object is where the rig needs it, and the local frame under it."""
    start = actor.timeline.start
    notices = tuple(
        Problem(actor.name, text, frame=None if step is None else start + step)
        for text, step in walked.notices
    )
    motion = actor.placed(
        origin(walked.world),
        frames_of(walked.world, actor.axes),
        bones=walked.bones,
        parts=walked.parts,
        clip_values=walked.clip_values,
        notices=notices + never_lands(actor, walked.lost),
        gait=walk.gait,
        lap_frames=walked.lap_frames,
        footfalls=walked.footfalls,
        grounded=walked.grounded,
        speed=walked.speed,
        acting=tuple(halt.frames(start, actor.timeline.last) for halt in walk.halts),
    )
    return replace(motion, position_world=walked.position_world, frame=walked.frame)


def body_advice(reader: SceneReader, walker: Object, motion: Motion) -> Iterator[tuple[str, str]]:
    """What is amiss with its set-up, each with the cure."""
    for mesh in stray_skins_by_rig(reader).get(walker, ()):
        yield f'the mesh "{mesh.name}" is not parented to it, and stays behind', "parent it"
    for constraint in path_constraints(walker):
        cause = f'the constraint "{constraint.name}" on its root bone adds to its route'
        yield cause, "turn that off, and give the curve to the Curve route"
    sizes = axis_lengths(motion.world)
    first = sizes[motion.timeline.start_index]
    if np.abs(sizes / first - 1).max() > 0.02:
        yield "its scale changes, and its feet are planted only at the size that it starts with", ""
    elif first.max() > _MOST_UNEVEN * first.min():
        yield "its scale is so uneven that its feet may slip", "apply the scale"
    if walker.type == "ARMATURE" and walker.data.pose_position == "REST":
        yield "its armature is in Rest Position, so its legs do not move", "choose Pose Position"


@once_per_look
def stray_skins_by_rig(reader: SceneReader) -> dict[Object, list[Object]]:
    """Each armature's stray skins, so that a crowd looks through the scene once."""
    found = defaultdict(list)
    for obj in filter(is_stray_skin, reader.scene.objects):
        found[obj.find_armature()].append(obj)
    return found


def _gravity_advice(reader: SceneReader, walker: Object) -> Iterator[tuple[str, str]]:
    walk, now = settings(walker).walk, np.array([float(reader.start_frame)])
    if walk.gravity_effect and is_source(walk.planet):
        gravity = abs(float(surface_gravity(reader, walk.planet, now)[0]))
        if (nearest := min(max(gravity, WEAKEST), STRONGEST)) != gravity:
            cause = f"no gait suits a gravity of {gravity:g}, so it walks as in {nearest:g}"
            yield cause, "lower Gravity Effect to play its clips as they are"


def _clip_advice(reader: SceneReader, walker: Object, gait: Gait) -> Iterator[tuple[str, str]]:
    if needed := keyed_bones(walker, gait) & gait.rig.bearing_nodes:
        name = gait.rig.skeleton.names[min(needed)]
        yield (
            f'its own action keys "{name}", which the walk needs, so its bone keys are ignored',
            "",
        )
