"""Carry the body along its passage, and fit the legs between it and the ground."""

from typing import NamedTuple

import numpy as np

from .. import rotations
from ..arrays import Floats, Quaternions, Vectors, dot, unit
from ..frame import frame_from, up_of
from .footsteps import Foot, Footsteps, plant
from .gait import Gait, Leg, Poses
from .pelvis import Stretch, easy_reach, fit_pelvis
from .posing import Posing
from .rigid import Rigid
from .route import Outing, Passage


class Carriage(NamedTuple):
    """In the planet's frame, one entry a step."""

    body: Rigid
    floor: Rigid  # the smoothed ground under it

    def during(self, steps: slice) -> "Carriage":
        return Carriage(self.body.during(steps), self.floor.during(steps))


class Legwork(NamedTuple):
    leg: Leg
    hip: Vectors  # as the clip has them, in character space
    ankle: Vectors
    contact: Floats
    steps: Footsteps


def carriage_along(passage: Passage, lean: float) -> Carriage:
    position, up, normal, heading = passage.position, passage.up, passage.normal, passage.heading
    body = _leaning(up, normal, heading, lean)
    return Carriage(Rigid(body, position), Rigid(_leaning(up, normal, heading, 1.0), position))


def plant_feet(
    gait: Gait, outing: Outing, carriage: Carriage, poses: Poses, posing: Posing
) -> list[Legwork]:
    body, floor = carriage
    body_up, found = up_of(body.rotation), []
    for index, leg in enumerate(gait.legs):
        hip, ankle = posing.hip_and_ankle(leg)
        track, reach = poses.foot(index), easy_reach(leg, hip, ankle)
        foot = Foot(leg, track, body.moved(hip), reach, gait.walk.stride_frames)
        steps = plant(outing.ground, floor, body_up, foot, outing.fps)
        found.append(Legwork(leg, hip, ankle, np.where(steps.is_down, 1.0, track.contact), steps))
    return found


def deformed(
    gait: Gait, outing: Outing, passage: Passage, floor: Rigid, legs: list[Legwork]
) -> tuple[Passage, list[Legwork]] | None:
    """Both as the ground has moved them since time zero. None if it keeps its shape."""
    places = [place.matrices() for place in (floor, *(leg.steps.base for leg in legs))]
    if not (moves := outing.ground.deformation(places, outing.steps, 0.15 * gait.leg_length)):
        return None
    of_floor, *of_feet = map(Rigid.of, moves)
    rotation, position = of_floor @ floor
    up = outing.ground.up_at(position)
    heading = rotations.rotate(rotations.between(passage.up, up), passage.heading)
    return (
        passage._replace(position=position, up=up, normal=up_of(rotation), heading=heading),
        [leg._replace(steps=leg.steps.moved_by(m)) for leg, m in zip(legs, of_feet, strict=True)],
    )


def fit_legs(
    gait: Gait, posing: Posing, body: Rigid, legs: list[Legwork], crouch: Floats, shown: slice
) -> Floats:
    """Bend the legs of `posing`, which holds the steps that are shown.

    Returns how far the body must be raised for that.
    """
    to_body = body.inverse()
    stretches = [
        Stretch(leg, hip, ankle, to_body.moved(steps.foot.location), steps.spare, contact)
        for leg, hip, ankle, contact, steps in legs
    ]
    height, longest, lowering = fit_pelvis(gait, stretches)
    height, to_body = (height - crouch)[shown], to_body.during(shown)
    to_body.location[:, 2] -= height
    for index, steps in enumerate(leg.steps for leg in legs):
        foot = to_body @ steps.lowered(lowering[index]).during(shown)
        normal = to_body.turned(up_of(steps.base.rotation[shown]))
        posing.reach(index, foot, normal, longest[index][shown])
    return height


def _leaning(up: Vectors, normal: Vectors, heading: Vectors, lean: float) -> Quaternions:
    """The frame so far toward the normal that, seen from straight above, faces the heading."""
    own_up = unit(up + (normal - up) * lean)
    climb = -dot(heading, own_up) / dot(up, own_up)
    return frame_from(own_up, heading + up * climb[:, None])
