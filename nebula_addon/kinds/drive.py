"""A vehicle that drives a route over a planet, on wheels that are objects or bones."""

import math
from collections.abc import Iterator
from dataclasses import replace

import numpy as np
from bpy.types import Object

from ..core.errors import ITSELF, Problem, setting_error
from ..core.math.local_frame import UP, frames_of
from ..core.math.transforms import axis_lengths, decompose, invert, moved, origin, without_scale
from ..core.motion import Actor, Motion, Result
from ..core.motions.drive.solve import LOOKAHEAD_SECONDS, Drive, solve_drive
from ..core.vehicle.rig import HOLDER, Part
from ..scene import checks, links
from ..scene.evaluate import meshes
from ..scene.evaluate.sampling import Sampler
from ..scene.properties import is_performer, is_source, settings
from ..scene.read.bodies import Planets, no_faces
from ..scene.read.route import read_route
from ..scene.read.sources import read_source, source_settings
from ..scene.read.vehicle import cutters_of, has_axes, read_vehicle, vehicle_objects
from ..scene.reader import SceneReader
from ..scene.worlds import ground_pieces
from .base import MotionKind, Needs, Wave

_SPEED, _TURN_RATE = "nebula.drive.speed", "nebula.drive.turn_rate"


class DriveKind(MotionKind[list[tuple[Actor, Drive]]]):
    name, verb = "drive", "drives"
    excludes, overrides = frozenset({"walk", "orbit", "flight", "jump"}), frozenset({"align"})
    cost = 25

    def needs(self, reader: SceneReader, obj: Object) -> Needs:
        drive = settings(obj).drive
        objects = {o: drive.route == "CURVE" for o in self.guides(reader, obj) if o}
        objects |= {drive.planet: False} if drive.planet else {}
        objects |= dict.fromkeys(ground_pieces(reader, obj), True)
        parts = vehicle_objects(reader, obj)
        cutters = cutters_of(parts)
        hidden = tuple(part.hide_render or part in cutters for part in parts)
        state = obj.mode == "EDIT", has_axes(obj), hidden, tuple(drive.wheels.keys())
        return Needs(objects, own_shapes=parts, state=state)

    def check(self, reader: SceneReader, obj: Object) -> None:
        drive = settings(obj).drive
        if is_performer(obj):  # which has the walk's switch, but is another kind
            raise setting_error(
                obj.name, "walk.enabled", "cannot be on while it drives", "turn one off"
            )
        checks.check_numbers(obj, "drive")
        check_can_drive(reader, obj, drive.planet)
        checks.check_not_simulated(reader, obj, drive.planet)
        for guide in self.guides(reader, obj):
            checks.check_present(reader, obj, setting := f"drive.{drive.route.lower()}", guide)
            if guide == obj:
                raise setting_error(obj.name, setting, "is the vehicle itself", "choose another")
            checks.check_not_simulated(reader, obj, guide)
        if drive.loop and reader.authored(obj).is_animated(_SPEED):
            text = "needs a steady speed", "remove the keys on drive.speed"
            raise setting_error(obj.name, "drive.loop", *text, mentions=("drive.speed",))

    def read(self, wave: Wave, objects: list[Object]) -> list[tuple[Actor, Drive]]:
        sampler = wave.sample({settings(obj).drive.planet for obj in objects})
        planets = Planets(wave.reader, sampler, wave.timeline.start_index)
        return [(wave.actor(obj), _read_drive(wave, obj, planets)) for obj in objects]

    def solve(self, batch: list[tuple[Actor, Drive]]) -> Result:
        return {actor.name: _motion(actor, drive) for actor, drive in batch}

    def advise(self, reader: SceneReader, obj: Object, motion: Motion) -> Iterator[Problem]:
        sizes = axis_lengths(motion.world)
        if np.abs(sizes / sizes[motion.timeline.start_index] - 1).max() > 0.02:
            cause = "its scale changes, and its wheels roll only at the size that it starts with"
            yield Problem(obj.name, cause)
        by_name = {each.name_full: each for each in vehicle_objects(reader, obj)}
        wheels = [motion.vehicle.parts[wheel.spinning[0]] for wheel in motion.vehicle.wheels]
        for part in wheels:
            owner = obj.pose.bones[part.name] if part.is_bone else by_name[part.name]
            if owner != obj and any(not each.mute for each in links.own_constraints(owner)):
                cause = f'the wheel "{part.name}" has a constraint, which acts on top of its drive'
                yield Problem(obj.name, cause, "turn that off")
            elif part.is_bone and owner.bone.use_connect:
                cause = f'the bone "{part.name}" is Connected, so it cannot reach for the ground'
                yield Problem(obj.name, cause, "press Drive on Planet again")
        if any(part.name != obj.name_full and is_sheared_by_turning(part) for part in wheels):
            yield Problem(obj.name, "an uneven scale above its wheels shears them", "apply it")
        if obj.pose and motion.bones and obj.data.pose_position == "REST":
            cause = "its armature is in Rest Position, so its wheels do not move"
            yield Problem(obj.name, cause, "choose Pose Position")

    def guides(self, reader: SceneReader, obj: Object) -> list[Object | None]:
        drive = settings(obj).drive
        return {"TARGET": [drive.target], "CURVE": [drive.curve]}.get(drive.route, [])


DRIVE = DriveKind()


def check_can_drive(reader: SceneReader, obj: Object, planet: Object | None) -> None:
    checks.check_present(reader, obj, "drive.planet", planet)
    if planet == obj or planet in reader.character(obj).members:
        cause = "is part of the vehicle"
        raise setting_error(obj.name, "drive.planet", cause, "choose other ground")
    if planet.type not in meshes.HAS_SURFACE:
        raise no_faces(obj, planet, "drive")
    if obj.mode == "EDIT" and obj.type == "ARMATURE":
        cause = "is in Edit Mode, where it cannot be posed"
        raise setting_error(obj.name, ITSELF, cause, "leave Edit Mode")


def is_sheared_by_turning(part: Part) -> bool:
    stretches = np.linalg.svd(part.turn_space[:3, :3], compute_uv=False)
    return bool(stretches[0] > 1.01 * stretches[-1])


def _read_drive(wave: Wave, obj: Object, planets: Planets) -> Drive:
    reader, line, actor, own = wave.reader, wave.timeline, wave.actor(obj), settings(obj).drive
    world, authored = actor.own_world[line.start_index], reader.authored(obj)
    rig, planet = read_vehicle(reader, obj, world), planets.under(obj)
    # Read on to the last key, so that no frame depends on where the range ends.
    keyed = (curve for (path, _), curve in authored.curves.items() if path in (_SPEED, _TURN_RATE))
    last_key = math.ceil(max([line.start, *(curve.range()[1] for curve in keyed)]))
    last = max(line.last, last_key) + math.ceil(LOOKAHEAD_SECONDS * line.fps)
    pulls = [own.planet] * is_source(own.planet)
    keyable = [(obj, _SPEED), (obj, _TURN_RATE), *source_settings(pulls)]
    rates = Sampler(reader.scene, np.arange(line.start, last + 1.0), reader.solved, pulls, keyable)
    source = read_source(reader, own.planet, rates, 0) if pulls else None
    has_speed = authored.is_animated(_SPEED) or own.speed > 0
    to_planet = invert(planet.world[line.start_index])
    return Drive(
        obj.name,
        rig,
        line,
        without_scale(world) @ rig.placement.matrices(),
        planet.world,
        planet.ground,
        read_route(reader, obj, actor, to_planet, keeps_time=not has_speed),
        own.max_steer,
        rates.values(obj, _TURN_RATE)[:, 0],
        np.maximum(rates.values(obj, _SPEED)[:, 0], 0) if has_speed else None,
        source and replace(source, world=np.eye(4)[None], range=0.0),
        last_key - line.start + 1,
    )


def _motion(actor: Actor, drive: Drive) -> Motion:
    """The object is where its parts need it, and the local frame is on the ground under it."""
    rig, (body, moves, grounded, lap_frames, notices) = drive.rig, solve_drive(drive)
    # A ball that holds its own settings is its own wheel.
    rolling = body @ moves[HOLDER].matrices() if HOLDER in moves else body
    world = rolling @ invert(drive.start_world) @ actor.own_world[actor.timeline.start_index]
    posed = {
        rig.parts[index][:2]: own for index, own in rig.posed(moves).items() if index != HOLDER
    }
    motion = actor.placed(
        origin(world),
        frames_of(world, actor.axes),
        bones={name: own for (name, is_bone), own in posed.items() if is_bone},
        parts={name: own for (name, is_bone), own in posed.items() if not is_bone},
        notices=notices,
        vehicle=rig,
        lap_frames=lap_frames,
        grounded=grounded,
    )
    underneath = moved(body, -rig.radius * UP)
    return replace(motion, position_world=underneath, frame=decompose(body).rotation)
