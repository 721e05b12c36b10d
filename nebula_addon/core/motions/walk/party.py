"""Pose walkers that share a gait and a ground, all as one array."""

from collections.abc import Hashable, Sequence
from functools import partial
from typing import NamedTuple

import numpy as np

from ...character.clips.clip import FlatPose
from ...character.ground_fit.batch import PoseBatch
from ...character.ground_fit.fit import Legwork, carriage_along, deformed, fit_legs, plant_feet
from ...character.ground_fit.leg_solver import LegSolver
from ...character.ground_fit.underfoot import BatchGround
from ...character.schedule import Playing, lookahead_frames, poses_of
from ...math.arrays import Flags, Floats, Indices, end_to_end
from ...math.rigid import Rigid
from ...math.transforms import affine, origin
from ...path.trajectory import Trajectory
from .plan import WalkPlan


class Posed(NamedTuple):
    """A lane for each walker, in the planet's frame and in its own units."""

    batch: PoseBatch
    body: Rigid
    posing: LegSolver
    bases: list[Rigid]  # of each foot, if they are planted
    is_down: list[Flags]  # shaped (steps, lanes), from one step before the others


def party_of(journey: WalkPlan) -> Hashable:
    """The same for walkers that can be posed together."""
    walk = journey.settings
    return id(walk.gait.walk), walk.gait.keyed, id(walk.ground), walk.is_planted


def posed_together(journeys: Sequence[WalkPlan], shown: range, fps: float) -> Posed | None:
    """On these steps from time zero. None if some of several cannot keep their feet planted."""
    first, gait = journeys[0], journeys[0].settings.gait
    # A pose depends on as many steps before it as after. They have their say, but need no pose.
    reach, end = lookahead_frames(gait, fps), min(len(j.playing.phase) for j in journeys)
    steps = np.arange(
        max(shown.start - reach, -first.run_up), min(shown.stop + reach, end - first.run_up)
    )
    near = slice(first.run_up + steps[0], first.run_up + steps[-1] + 1)
    within = slice(shown.start - steps[0], shown.stop - steps[0])
    batch = PoseBatch(len(journeys), len(steps))

    poses = poses_of(gait, Playing(*_joined([j.playing for j in journeys], near)))
    planted = first.settings.is_planted
    if planted and not _all_tread(poses, batch):
        if len(journeys) > 1:
            return None
        planted = False
    stations = Trajectory(*_joined([j.passage.stations for j in journeys], near))
    lean = np.array([j.settings.lean for j in journeys])[batch.of_row]
    ground = BatchGround(first.settings.ground, np.array([j.size for j in journeys])[batch.of_row])
    carriage, posing = carriage_along(stations, lean), LegSolver(gait, poses)
    body, legs = carriage.body, list[Legwork]()
    if planted:
        legs = plant_feet(gait, ground, batch, carriage, poses, posing, fps)
    if moved := deformed(gait, ground, batch, steps.astype(float), stations, carriage.floor, legs):
        body, legs = carriage_along(moved[0], lean).body, moved[1]

    window = partial(batch.during, within)
    posing, off_centre = posing.cut_to(window), window(poses.off_centre)
    offset = -off_centre
    if planted:
        crouch = end_to_end([_crouch(j, steps) for j in journeys]) * gait.leg_length
        offset[:, 2] += fit_legs(gait, batch, posing, body, legs, crouch, window)
    # The route passes under the body, wherever the clip keeps that.
    posing.holder = affine(posing.holder[:, :3, :3], origin(posing.holder) + off_centre)
    posing.shift(offset)
    return Posed(
        PoseBatch(len(journeys), len(shown)),
        body.cut_to(window),
        posing,
        [leg.steps.base.cut_to(window) for leg in legs],
        [batch.apart(leg.steps.is_down)[within.start - 1 : within.stop] for leg in legs],
    )


def _joined(walkers: Sequence[Sequence[Floats]], near: slice) -> list[Floats]:
    return [end_to_end([lane[near] for lane in field]) for field in zip(*walkers, strict=True)]


def _all_tread(poses: FlatPose, batch: PoseBatch) -> bool:
    return bool((batch.apart(poses.contact) > 0).any(axis=0).all())


def _crouch(journey: WalkPlan, steps: Indices) -> Floats:
    crouch = journey.settings.crouch
    return np.zeros(len(steps)) if crouch is None else crouch.take(steps, mode="clip")
