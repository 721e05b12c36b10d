"""One walker from end to end: route, pace, footsteps, pose."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from .. import rotations
from ..arrays import Flags, Floats, Matrices, Quaternions, Vectors, dot, unit
from ..frame import frame_from, frames_of, up_of
from ..mounting import Channels, channels_of
from ..signals import picked, sample
from ..transforms import Transforms, affine, axis_lengths, invert, origin
from .footfalls import Footfalls, footfalls_of
from .footsteps import Foot, Footsteps, plant
from .gait import Gait, Leg, Poses
from .ground import Ground
from .layout import product
from .pace import lookahead_frames, poses_along
from .pelvis import Stretch, easy_reach, fit_pelvis
from .posing import Posing
from .rigid import Rigid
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
    footfalls: tuple[Footfalls, ...]  # none unless its feet are planted
    grounded: Flags  # false in the air of a jump


class _Posed(NamedTuple):
    """A leg as the clip has it, in character space."""

    leg: Leg
    hip: Vectors
    ankle: Vectors


def size_and_shape(world: Matrices) -> tuple[float, Vectors]:
    """Of one matrix. As in Blender, a mirror makes all three scales negative."""
    scale = axis_lengths(world) * (-1 if np.linalg.det(world[:3, :3]) < 0 else 1)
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
    planted = planted and bool((poses.contact > 0).any(axis=0).all())
    posing = Posing(gait, poses)
    legs = [_Posed(leg, *posing.hip_and_ankle(leg)) for leg in gait.legs if planted]
    body, steps = _on_the_ground(settings, outing, passage, poses, legs)

    # The steps beyond the timeline have had their say, and need no pose.
    zero = int(-outing.steps[0])
    shown = slice(zero, zero + len(settings.planet_world) - start_index)
    posing, offset = posing.during(shown), -poses.off_centre[shown]
    if planted:
        crouch = np.zeros(1) if settings.crouch is None else settings.crouch
        crouch = sample(crouch, outing.steps) * gait.leg_length
        offset[:, 2] += _fit_legs(gait, poses, posing, legs, body, steps, crouch, shown)
    # The route passes under the body, wherever the clip keeps that.
    posing.holder = affine(
        posing.holder[:, :3, :3], origin(posing.holder) + poses.off_centre[shown]
    )
    posing.shift(offset)

    def held(values: Floats) -> Floats:
        """Before time zero the first pose is held."""
        rows = np.maximum(np.arange(-start_index, len(values)), 0)
        return picked(values, rows) if start_index else values

    size, (rotation, position) = outing.ground.unit, map(held, body.during(shown))
    body_world = product(settings.planet_world, Rigid(rotation, position * size).matrices())
    nodes = _channels(gait, posing, held)
    bones, parts = (nodes, {}) if gait.skeleton.is_armature else ({}, nodes)
    return Walked(
        product(body_world * np.array([size, size, size, 1]), held(posing.holder)),
        origin(body_world),
        rotations.from_matrix(body_world[:, :3, :3]),
        bones,
        parts,
        _notices(gait, passage.distance[shown], passage),
        passage.lap_frames,
        _footfalls(settings, steps, zero, size, start_index),
        np.ones(len(body_world), bool),
    )


def _channels(gait: Gait, posing: Posing, held: Callable[[Floats], Floats]) -> dict[str, Channels]:
    """Nodes of one rotation mode are converted together."""
    names, modes, found = gait.skeleton.names, gait.skeleton.rotation_modes, {}
    for mode in {modes[node] for node in gait.keyed}:
        nodes = [node for node in gait.keyed if modes[node] == mode]
        location, rotation, scale, _ = channels_of(
            Transforms(*map(held, posing.channels(nodes))), mode
        )
        for column, node in enumerate(nodes):
            found[node] = Channels(location[:, column], rotation[:, column], scale[:, column], mode)
    return {names[node]: found[node] for node in gait.keyed}


def _footfalls(
    settings: Walk, steps: list[Footsteps], zero: int, size: float, start_index: int
) -> tuple[Footfalls, ...]:
    planet_world, found = settings.planet_world[start_index:], []
    for foot, step in zip(settings.gait.feet, steps, strict=False):
        base = Rigid(step.base.rotation[zero:], step.base.location[zero:] * size)
        is_down = step.is_down[zero - 1 :]
        found.append(footfalls_of(foot, settings.planet, is_down, base, planet_world))
    return tuple(found)


def _on_the_ground(
    settings: Walk, outing: Outing, passage: Passage, poses: Poses, legs: list[_Posed]
) -> tuple[Rigid, list[Footsteps]]:
    """The body's frame and each foot's steps, in the planet's frame."""
    gait, ground = settings.gait, outing.ground
    floor = Rigid(_tilted(passage, passage.normal), passage.position)
    body = _body(passage, settings.lean)
    body_up, steps = up_of(body.rotation), []
    for index, (leg, hip, ankle) in enumerate(legs):
        reach = easy_reach(leg, hip, ankle)
        foot = Foot(leg, poses.foot(index), body.moved(hip), reach, gait.walk.stride_frames)
        steps.append(plant(ground, floor, body_up, foot, outing.fps))
    places = [place.matrices() for place in (floor, *(step.base for step in steps))]
    if moves := ground.deformation(places, outing.steps, 0.15 * gait.leg_length):
        of_floor, *of_feet = map(Rigid.of, moves)
        body = _body(_deformed(ground, passage, of_floor @ floor), settings.lean)
        steps = [step.moved_by(move) for move, step in zip(of_feet, steps, strict=True)]
    return body, steps


def _fit_legs(
    gait: Gait,
    poses: Poses,
    posing: Posing,
    legs: list[_Posed],
    body: Rigid,
    steps: list[Footsteps],
    crouch: Floats,
    shown: slice,
) -> Floats:
    """Bend the legs to their steps. Returns how far the body must be raised for that."""
    to_body = body.inverse()
    stretches = [
        Stretch(
            *leg,
            to_body.moved(step.foot.location),
            step.spare,
            np.where(step.is_down, 1.0, contact),
        )
        for leg, step, contact in zip(legs, steps, poses.contact.T, strict=True)
    ]
    height, longest, lowering = fit_pelvis(gait, stretches)
    height, to_body = (height - crouch)[shown], to_body.during(shown)
    to_body.location[:, 2] -= height
    for index, step in enumerate(steps):
        foot = to_body @ step.lowered(lowering[index]).during(shown)
        normal = to_body.turned(up_of(step.base.rotation[shown]))
        posing.reach(index, foot, normal, longest[index][shown])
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


def _body(passage: Passage, lean: float) -> Rigid:
    leaning = unit(passage.up + (passage.normal - passage.up) * lean)
    return Rigid(_tilted(passage, leaning), passage.position)


def _deformed(ground: Ground, passage: Passage, floor: Rigid) -> Passage:
    """On a floor that has moved since the passage was planned."""
    up, normal = ground.up_at(floor.location), up_of(floor.rotation)
    heading = rotations.rotate(rotations.between(passage.up, up), passage.heading)
    return passage._replace(position=floor.location, up=up, normal=normal, heading=heading)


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
