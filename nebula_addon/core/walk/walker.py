"""One walker from end to end: route, pace, footsteps, pose."""

from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from .. import rotations
from ..arrays import Flags, Floats, Matrices, Quaternions, Vectors, dot, mix, unit
from ..frame import UP, frame_from, frames_of
from ..mounting import Channels, channels_of
from ..signals import sample
from ..transforms import Transforms, affine, decompose, invert, moved, origin, rigid, turned
from .footfalls import Footfalls, footfalls_of
from .footsteps import Floor, Foot, Footsteps, plant, stays_down
from .gait import Gait, Poses
from .ground import Ground
from .pace import lookahead_frames, poses_along
from .pelvis import Stretch, easy_reach, fit_pelvis
from .posing import Posing
from .route import Outing, Passage, Route, travel
from .track import Build

_MOST_NOTICES = 10


@dataclass(frozen=True)
class Walk:
    """An actor's settings, in scene units and seconds."""

    planet: str
    planet_world: Matrices  # without its scale; one a frame of the timeline
    ground: Ground
    gait: Gait
    route: Route
    # From time zero on, and for at least `lookahead_frames` past the timeline.
    turn_rate: Floats
    speed: Floats | None = None  # None is the clip's own pace
    plant_feet: bool = True
    lean: float = 0.0
    phase: float = 0.0  # the share of its cycle at which it starts
    crouch: Floats | None = None  # in leg lengths, from time zero on


class Walked(NamedTuple):
    world: Matrices  # of the holder
    position_world: Vectors  # of the body's frame, on the ground
    frame: Quaternions
    bones: dict[str, Channels]
    parts: dict[str, Channels]
    notices: list[tuple[str, int | None]]  # each with its frame, counted from time zero
    lap_frames: int | None
    footfalls: tuple[Footfalls, ...] = ()  # none unless its feet are planted
    grounded: Flags | None = None  # false in the air of a jump


def size_and_shape(world: Matrices) -> tuple[float, Vectors]:
    scale = decompose(world).scale
    size = float(np.cbrt(abs(np.prod(scale))))
    return size, scale / (size or 1.0)


def walk(settings: Walk, own_world: Matrices, start_index: int, fps: float) -> Walked:
    """`own_world` is the holder's own matrix at time zero."""
    gait = settings.gait
    outing = _set_off(settings, invert(settings.planet_world[start_index]) @ own_world, fps)
    route = settings.route
    if route.points is not None:
        route = replace(route, points=route.points / outing.ground.unit)
    passage = travel(outing, route)
    planted = settings.plant_feet and bool(gait.legs) and not gait.problem
    poses = poses_along(gait, outing, passage, planted, settings.phase)
    posing = Posing(gait, poses)
    planted = planted and bool((poses.contact > 0).any(axis=0).all())
    body, steps = _on_the_ground(settings, outing, passage, poses, posing, planted)
    crouch = np.zeros(1) if settings.crouch is None else settings.crouch
    crouch = sample(crouch, outing.steps) * gait.leg_length
    height = _fit_legs(gait, poses, posing, body, steps, crouch) if planted else np.zeros(len(body))
    # The route passes under the body, wherever the clip keeps that.
    posing.holder = affine(np.eye(3), poses.off_centre) @ posing.holder
    posing.shift(height[:, None] * UP - poses.off_centre)

    # Before time zero the first pose is held.
    shown = np.maximum(np.arange(len(settings.planet_world)) - start_index, 0) - int(
        outing.steps[0]
    )
    to_scene_units = affine(np.eye(3) * outing.ground.unit, np.zeros(3))
    body_world = settings.planet_world @ to_scene_units @ body[shown]
    nodes = {
        gait.skeleton.names[node]: channels_of(
            Transforms(*(values[shown] for values in posing.channels(node))),
            gait.skeleton.rotation_modes[node],
        )
        for node in gait.keyed
    }
    bones, parts = (nodes, {}) if gait.skeleton.is_armature else ({}, nodes)
    return Walked(
        body_world @ posing.holder[shown],
        origin(body_world),
        decompose(body_world).rotation,
        bones,
        parts,
        _notices(gait, passage.distance[shown[0] : shown[-1] + 1], passage),
        passage.lap_frames,
        _footfalls(settings, outing, poses, steps, start_index),
        np.ones(len(shown), bool),
    )


def _footfalls(
    settings: Walk, outing: Outing, poses: Poses, steps: list[Footsteps], start_index: int
) -> tuple[Footfalls, ...]:
    zero, planet_world, found = int(-outing.steps[0]), settings.planet_world[start_index:], []
    for foot, step, contact in zip(settings.gait.feet, steps, poses.contact.T, strict=False):
        is_down = stays_down(origin(step.base), contact > 0, settings.gait.leg_length)
        base = affine(step.base[zero:, :3, :3], origin(step.base[zero:]) * outing.ground.unit)
        found.append(footfalls_of(foot, settings.planet, is_down[zero - 1 :], base, planet_world))
    return tuple(found)


def _on_the_ground(
    settings: Walk, outing: Outing, passage: Passage, poses: Poses, posing: Posing, planted: bool
) -> tuple[Matrices, list[Footsteps]]:
    """The body's frame and each foot's steps, in the planet's frame."""
    gait, ground = settings.gait, outing.ground
    floor = Floor(passage.position, _tilted(passage, passage.normal))
    underfoot = rigid(floor.rotation, floor.position)
    body, steps = _body(ground, passage, underfoot, settings.lean), []
    for index, leg in enumerate(gait.legs if planted else ()):
        hip, ankle = posing.hip_and_ankle(leg)
        reach, stride = easy_reach(leg, hip, ankle), gait.walk.stride_frames
        foot = Foot(leg, poses.foot(index), turned(body, UP), moved(body, hip), reach, stride)
        steps.append(plant(ground, floor, foot, outing.fps))
    places = [underfoot, *(step.base for step in steps)]
    if moves := ground.deformation(places, outing.steps, 0.15 * gait.leg_length):
        body = _body(ground, passage, moves[0] @ underfoot, settings.lean)
        steps = [step.moved_by(move) for move, step in zip(moves[1:], steps, strict=True)]
    return body, steps


def _fit_legs(
    gait: Gait, poses: Poses, posing: Posing, body: Matrices, steps: list[Footsteps], crouch: Floats
) -> Floats:
    """Bend the legs to their steps. Returns how far the body must be raised for that."""
    contacts = [
        np.where(stays_down(origin(step.base), contact > 0, gait.leg_length), 1.0, contact)
        for step, contact in zip(steps, poses.contact.T, strict=True)
    ]
    steps = [step.moved_by(invert(body)) for step in steps]
    stretches = [
        Stretch(leg, *posing.hip_and_ankle(leg), origin(step.foot), step.spare, contact)
        for leg, step, contact in zip(gait.legs, steps, contacts, strict=True)
    ]
    height, longest, lowering = fit_pelvis(gait, stretches)
    height = height - crouch
    for index, step in enumerate(steps):
        foot = affine(np.eye(3), -height[:, None] * UP) @ step.lowered(lowering[index])
        posing.reach(index, foot, turned(step.base, UP), longest[index])
    return height


def _set_off(settings: Walk, own_planet: Matrices, fps: float) -> Outing:
    """Put the settings in the walker's own units, with a run-up for its first footprints."""
    gait = settings.gait
    size, _ = size_and_shape(own_planet)
    run_up = lookahead_frames(gait, fps) // 2
    speed = np.full_like(settings.turn_rate, gait.walk.pace)
    speed = speed if settings.speed is None else settings.speed / (fps * size)
    homes = np.array([leg.home for leg in gait.legs] or [np.zeros(3)])
    width, length, _ = np.ptp(homes, axis=0)
    return Outing(
        name=gait.skeleton.names[0],
        ground=replace(settings.ground, unit=size),
        build=Build(gait.leg_length, gait.height, length / 2, width / 2),
        position=origin(own_planet) / size,
        frame=frames_of(own_planet[None], gait.axes)[0],
        steps=np.arange(-run_up, len(speed), dtype=float),
        speed=np.pad(speed, (run_up, 0), "edge"),
        turn_rate=np.pad(settings.turn_rate / fps, (run_up, 0), "edge"),
        fps=fps,
    )


def _tilted(passage: Passage, up: Vectors) -> Quaternions:
    """The frame about `up` that, seen from straight above, faces along the heading."""
    climb = -dot(passage.heading, up) / dot(passage.up, up)
    return frame_from(up, passage.heading + passage.up * climb[:, None])


def _body(ground: Ground, passage: Passage, floor: Matrices, lean: float) -> Matrices:
    """The body's frame on a floor that may have deformed since the passage was planned."""
    position = moved(floor, np.zeros(3))
    up = ground.up_at(position)
    heading = rotations.rotate(rotations.between(passage.up, up), passage.heading)
    leaning = unit(mix(up, turned(floor, UP), np.full(len(up), lean)))
    return rigid(_tilted(passage._replace(up=up, heading=heading), leaning), position)


def _notices(gait: Gait, distance: Floats, passage: Passage) -> list[tuple[str, int | None]]:
    notices: list[tuple[str, int | None]] = []
    if gait.problem:
        notices.append((f"{gait.problem}, so it travels without planting its feet", None))
    met = sorted(
        (int(np.searchsorted(distance, at)), text)
        for text, at in passage.track.hazards
        if distance[0] <= at <= distance[-1]
    )
    return notices + [(text, step) for step, text in met[:_MOST_NOTICES]]
