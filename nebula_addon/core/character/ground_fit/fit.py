"""Carry the body along its passage, and fit the legs between it and the ground."""

from typing import NamedTuple

import numpy as np

from ...math import rotations
from ...math.arrays import Floats, Quaternions, Vectors, dot, mix, unit
from ...math.local_frame import frame_from, up_of
from ...math.rigid import Rigid
from ...path.trajectory import Trajectory
from ..clips.clip import FlatPose, Gait, Leg
from .batch import PoseBatch, Window
from .foot_lock import Contacts
from .foot_swing import FootPlacement, PosedFoot, plant
from .leg_solver import LegSolver
from .pelvis import LegSpan, easy_reach, fit_pelvis
from .underfoot import BatchGround


class Carriage(NamedTuple):
    """In the planet's frame, one entry a step."""

    body: Rigid
    floor: Rigid  # the smoothed ground under it


class Legwork(NamedTuple):
    leg: Leg
    hip: Vectors  # as the clip has them, in character space
    ankle: Vectors
    contact: Floats
    steps: FootPlacement


def carriage_along(stations: Trajectory, lean: Floats) -> Carriage:
    position, up, normal, heading = stations
    body = _facing(unit(mix(up, normal, lean)), up, heading)
    return Carriage(Rigid(body, position), Rigid(_facing(normal, up, heading), position))


def plant_feet(
    gait: Gait,
    ground: BatchGround,
    batch: PoseBatch,
    carriage: Carriage,
    poses: FlatPose,
    posing: LegSolver,
    fps: float,
) -> list[Legwork]:
    body, floor = carriage
    body_up, found = up_of(body.rotation), []
    for index, leg in enumerate(gait.legs):
        hip, ankle = posing.hip_and_ankle(leg)
        track, reach = poses.foot(index), easy_reach(leg, hip, ankle)
        contacts = Contacts(track.contact > 0, batch)
        foot = PosedFoot(leg, track, contacts, body.moved(hip), reach, gait.walk, gait.height)
        steps = plant(ground, floor, body_up, foot, fps)
        found.append(Legwork(leg, hip, ankle, np.where(steps.is_down, 1.0, track.contact), steps))
    return found


def deformed(
    gait: Gait,
    ground: BatchGround,
    batch: PoseBatch,
    steps: Floats,
    stations: Trajectory,
    floor: Rigid,
    legs: list[Legwork],
) -> tuple[Trajectory, list[Legwork]] | None:
    """Both as the ground has moved them since time zero. None if it keeps its shape."""
    places = [floor, *(leg.steps.base for leg in legs)]
    if not (moves := ground.deformation(places, batch, steps, 0.15 * gait.leg_length)):
        return None
    of_floor, *of_feet = moves
    rotation, position = of_floor @ floor
    up = ground.up_at(position)
    heading = rotations.rotate(rotations.between(stations.up, up), stations.heading)
    return (
        Trajectory(position, up, up_of(rotation), heading),
        [leg._replace(steps=leg.steps.moved_by(m)) for leg, m in zip(legs, of_feet, strict=True)],
    )


def fit_legs(
    gait: Gait,
    batch: PoseBatch,
    posing: LegSolver,
    body: Rigid,
    legs: list[Legwork],
    crouch: Floats,
    shown: Window,
) -> Floats:
    """Bend the legs of `posing`, which holds the steps that are shown.

    Returns how far the body must be raised for that.
    """
    to_body = body.inverse()
    stretches = [
        LegSpan(leg, hip, ankle, to_body.moved(steps.foot.location), steps.spare, contact)
        for leg, hip, ankle, contact, steps in legs
    ]
    height, longest, lowering = fit_pelvis(gait, batch, stretches)
    height, to_body = shown(height - crouch), to_body.cut_to(shown)
    to_body.location[:, 2] -= height
    for index, steps in enumerate(leg.steps for leg in legs):
        foot = to_body @ steps.lowered(lowering[index]).cut_to(shown)
        normal = to_body.turned(up_of(shown(steps.base.rotation)))
        posing.reach(index, foot, normal, shown(longest[index]))
    return height


def _facing(own_up: Vectors, up: Vectors, heading: Vectors) -> Quaternions:
    """The frame with its own up that, seen from straight above, faces the heading."""
    climb = -dot(heading, own_up) / dot(up, own_up)
    return frame_from(own_up, heading + up * climb[:, None])
