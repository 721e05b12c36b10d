"""One walker from end to end: route, pace, footsteps, pose."""

from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from .. import rotations
from ..arrays import Flags, Floats, Matrices, Quaternions, Vectors
from ..frame import frames_of
from ..mounting import Channels, channels_of
from ..signals import sample
from ..transforms import affine, axis_lengths, invert, origin
from .carriage import Carriage, Legwork, carriage_along, deformed, fit_legs, plant_feet
from .footfalls import Footfalls, footfalls_of
from .gait import Gait, Poses
from .ground import Ground
from .layout import product
from .pace import lookahead_frames, playing_along, poses_of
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


def size_and_shape(world: Matrices) -> tuple[float, Vectors]:
    """Of one matrix. As in Blender, a mirror makes all three scales negative."""
    scale = axis_lengths(world) * (-1 if np.linalg.det(world[:3, :3]) < 0 else 1)
    size = float(np.cbrt(abs(np.prod(scale))))
    return size, scale / (size or 1.0)


def walk(
    settings: Walk, own_world: Matrices, start_index: int, fps: float, posed_from: int = 0
) -> Walked:
    """`own_world` is the holder's own matrix at time zero.

    The whole route is always followed. But before the step `posed_from` no foot is planted, and
    the pose of that step is held.
    """
    gait, route = settings.gait, settings.route
    outing = _set_off(settings, invert(settings.planet_world[start_index]) @ own_world, fps)
    size, zero, count = outing.ground.unit, int(-outing.steps[0]), len(settings.planet_world)
    if route.points is not None:
        route = replace(route, points=route.points / size)
    passage = travel(outing, route)
    planted = settings.plant_feet and bool(gait.legs) and not gait.problem
    playing = playing_along(gait, outing, passage, planted, settings.phase)
    carriage = carriage_along(passage, settings.lean)

    # A pose depends on as many steps before it as after.
    begin = max(zero + posed_from - lookahead_frames(gait, fps), 0)
    near, timeline = slice(begin, None), slice(zero, zero + count - start_index)
    shown = slice(timeline.start + posed_from - begin, timeline.stop - begin)
    posing, legs, body = _posed(
        settings,
        replace(outing, steps=outing.steps[near]),
        passage.during(near),
        carriage.during(near),
        poses_of(gait, playing.during(near)),
        planted,
        shown,
    )
    for values, moved in zip(carriage.body, body, strict=True):
        values[near] = moved

    rotation, position = (_held(values, count) for values in carriage.body.during(timeline))
    body_world = product(settings.planet_world, Rigid(rotation, position * size).matrices())
    nodes = _channels(gait, posing, count)
    bones, parts = (nodes, {}) if gait.skeleton.is_armature else ({}, nodes)
    return Walked(
        product(body_world * np.array([size, size, size, 1]), _held(posing.holder, count)),
        origin(body_world),
        rotations.from_matrix(body_world[:, :3, :3]),
        bones,
        parts,
        _notices(gait, passage.distance[timeline], passage),
        passage.lap_frames,
        _footfalls(settings, legs, shown, size, posed_from),
        np.ones(count, bool),
    )


def _posed(
    settings: Walk,
    outing: Outing,
    passage: Passage,
    carriage: Carriage,
    poses: Poses,
    planted: bool,
    shown: slice,
) -> tuple[Posing, list[Legwork], Rigid]:
    """The pose of the steps that are shown. The others have their say, but need none."""
    gait, body, posing = settings.gait, carriage.body, Posing(settings.gait, poses)
    planted = planted and bool((poses.contact > 0).any(axis=0).all())
    legs = plant_feet(gait, outing, carriage, poses, posing) if planted else []
    if moved := deformed(gait, outing, passage, carriage.floor, legs):
        body, legs = carriage_along(moved[0], settings.lean).body, moved[1]
    posing, off_centre = posing.during(shown), poses.off_centre[shown]
    offset = -off_centre
    if planted:
        crouch = np.zeros(1) if settings.crouch is None else settings.crouch
        crouch = sample(crouch, outing.steps) * gait.leg_length
        offset[:, 2] += fit_legs(gait, posing, body, legs, crouch, shown)
    # The route passes under the body, wherever the clip keeps that.
    posing.holder = affine(posing.holder[:, :3, :3], origin(posing.holder) + off_centre)
    posing.shift(offset)
    return posing, legs, body


def _held(values: Floats, count: int) -> Floats:
    """Brought to this length by holding the first entry, as before time zero."""
    if len(values) == count:
        return values
    whole = np.empty((count, *values.shape[1:]), order="F")
    whole[: -len(values)], whole[-len(values) :] = values[0], values
    return whole


def _channels(gait: Gait, posing: Posing, count: int) -> dict[str, Channels]:
    """Nodes of one rotation mode are converted together."""
    names, modes, found = gait.skeleton.names, gait.skeleton.rotation_modes, {}
    for mode in {modes[node] for node in gait.keyed}:
        nodes = [node for node in gait.keyed if modes[node] == mode]
        together = channels_of(posing.channels(nodes), mode)
        location, rotation, scale = (_held(values, count) for values in together[:3])
        for column, node in enumerate(nodes):
            found[node] = Channels(location[:, column], rotation[:, column], scale[:, column], mode)
    return {names[node]: found[node] for node in gait.keyed}


def _footfalls(
    settings: Walk, legs: list[Legwork], shown: slice, size: float, first: int
) -> tuple[Footfalls, ...]:
    planet_world, found = settings.planet_world[shown.start - shown.stop :], []
    for foot, leg in zip(settings.gait.feet, legs, strict=False):
        rotation, position = leg.steps.base.during(shown)
        is_down = leg.steps.is_down[shown.start - 1 : shown.stop]
        base = Rigid(rotation, position * size)
        found.append(footfalls_of(foot, settings.planet, is_down, base, planet_world, first))
    return tuple(found)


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
