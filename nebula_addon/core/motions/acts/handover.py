"""Hand a fitted walker over to the acts that halt it, and back, a foot at a time."""

from collections.abc import Sequence

import numpy as np

from ...character.ground_fit.batch import PoseBatch
from ...character.ground_fit.fit import FittedPose
from ...character.ground_fit.leg_ik import LegSolver
from ...character.ground_fit.pelvis import easy_reach
from ...character.pose import GLIDES, FlatPose
from ...character.rig.character_rig import CharacterRig
from ...character.rig.skeleton import HOLDER
from ...math import rotations
from ...math.arrays import Flags, Floats, Indices, Matrices, length, mix, smoothstep, unit
from ...math.local_frame import UP, up_of
from ...math.rigid import Rigid
from ...math.transforms import Transforms, decompose, invert
from ...path.trajectory import Trajectory
from ..performance.body import BodyFit, crouch_for
from .detour import Staged, is_within
from .halts import Acts, Halt, leg_nodes
from .strips import layered

_STEP_SECONDS, _MARGIN_SECONDS = 0.3, 0.15
_BRIEF = 0.05  # as a contact
_STEP_LIFT, _MOST_LIFT, _SHORTEST_STEP = 0.08, 0.25, 0.015  # leg lengths
_LEAST_LIFT = 0.04  # of its height, or short legs would seem to shuffle


def _handover_steps(halt: Halt, fps: float) -> tuple[int, int]:
    """When the first foot sets off into the act's stance, and when the last is back from it."""
    step, whole = _STEP_SECONDS * fps, halt.steps.start + halt.whole_rows
    arrived, leaving = (
        min(whole[0], halt.steps.start + step),
        max(whole[-1], halt.steps.stop - step),
    )
    return round(arrived - 2 * step), round(leaving + 2 * step)


def _swinging(contact: Floats, steps: Sequence[int], batch: PoseBatch) -> Flags:
    return contact.take(np.array(steps) - batch.steps.start, axis=0, mode="clip") <= 0


def under_acts(rig: CharacterRig, pose: FlatPose, acts: Acts, batch: PoseBatch) -> FlatPose:
    """The walk with the strips over it. While a halt hides its feet, they only go along."""
    steps, step = np.array(batch.steps), _STEP_SECONDS * batch.fps
    strips = [strip.at(steps) for strip in acts.strips]
    location, rotation, scale = layered(Transforms(*pose[:3]), rig.nodes, rig.skeleton, strips)
    for halt in acts.halts:
        # No foot takes a step of its own while another is handed over.
        first, last = _handover_steps(halt, batch.fps)
        swings = _swinging(pose.contact, [first, last], batch)
        pose.contact[(first <= steps) & (steps <= last)] = _BRIEF
        for start, is_swinging in zip((first, last - step), swings, strict=True):
            pose.contact[np.ix_((start <= steps) & (steps <= start + step), is_swinging)] = -_BRIEF
        pose.contact[is_within(halt, steps)] = GLIDES
    return pose._replace(location=location, rotation=rotation, scale=scale)


def hand_over(
    rig: CharacterRig,
    fitted: FittedPose,
    pose: FlatPose,
    trajectory: Trajectory,
    staged: Sequence[Staged],
    batch: PoseBatch,
) -> None:
    """Change the fit of this pose and trajectory in place. The batch is of one walker."""
    laid = trajectory.body().cut_to(batch.window)
    steps = np.array(batch.shown)
    margin = (2 * _STEP_SECONDS + _MARGIN_SECONDS) * batch.fps
    starts = [each.halt.steps.start for each in staged]
    stops = [each.halt.steps.stop if each.halt.end else np.inf for each in staged]
    nearest = np.maximum(np.subtract.outer(starts, steps), -np.subtract.outer(stops, steps))
    for index, each in enumerate(staged):
        rows = np.flatnonzero((nearest.argmin(axis=0) == index) & (nearest[index] < margin))
        if len(rows):
            _play(rig, fitted, pose, laid, each, rows, batch)


def _play(
    rig: CharacterRig,
    fitted: FittedPose,
    pose: FlatPose,
    laid: Rigid,
    staged: Staged,
    rows: Indices,
    batch: PoseBatch,
) -> None:
    halt, steps, fps = staged.halt, rows + batch.shown.start, batch.fps
    fit, own = BodyFit(halt.performer, staged.floor, halt.level, staged.ground), halt.rows(steps)
    fit.rest(np.zeros(len(halt.steps)), rig.height)
    fit.settle()

    def cut(values: Floats) -> Floats:
        return values[rows]

    def played(values: Floats) -> Floats:
        return values[own]

    # The acts are fitted where the walker is laid, which ground that moves has since left.
    body, weight = fitted.body.cut_to(cut), halt.weight_at(steps)
    to_body = laid.cut_to(cut).inverse()
    walked = _raised(FlatPose(*(cut(batch.window(values)) for values in pose)), cut(fitted.rise))
    acted = halt.performer.flat_pose(np.zeros(3))
    holder = (to_body @ fit.move.cut_to(played)).matrices() @ played(halt.performer.recording.world)
    acted = _held_like(rig, FlatPose(*map(played, acted)), holder, cut(fitted.holder))
    walked = _held_like(rig, walked, _holder_of(walked), cut(fitted.holder))
    solver = LegSolver(rig, _mixed(rig, walked, acted, weight)).cut_to(np.array)
    normal = to_body.turned(up_of(played(staged.floor.sloped)))
    feet, crouch = [], np.zeros(len(rows))
    # A foot that is in the air anyway is the first to go in, or the last to come out.
    swings = _swinging(pose.contact, _handover_steps(halt, fps), batch)
    is_outer = np.where(swings.any(axis=1, keepdims=True), swings, np.arange(len(rig.legs)) % 2)
    first_row = batch.shown.start - batch.steps.start
    highest = np.clip(
        _LEAST_LIFT * rig.height, *rig.leg_length * np.array([_STEP_LIFT, _MOST_LIFT])
    )
    for index, (leg, ankle) in enumerate(zip(rig.legs, fit.ankles(), strict=True)):
        was, now = fitted.ankles[index].cut_to(cut), to_body @ ankle.cut_to(played)
        is_down = fit.feet[index].is_down
        share = _foot_share(halt, steps, is_outer[:, index], is_down[[0, -1]], fps)
        apart = length(now.location - was.location) / rig.leg_length
        apart += 0.15 * length(rotations.to_vector((was.inverse() @ now).rotation))
        is_stepping = smoothstep(apart, _SHORTEST_STEP, 3 * _SHORTEST_STEP)
        lift = highest * np.sin(np.pi * share) ** 0.7 * is_stepping
        feet.append(was.toward(now, smoothstep(share, 0.1, 0.9)).shifted(normal * lift[:, None]))
        # Each fit reaches its own feet, but not always the other's.
        is_mixed = np.minimum(4 * np.maximum(np.abs(share - weight), weight * (1 - weight)), 1)
        crouch = np.maximum(crouch, crouch_for(solver, leg, feet[-1].location) * is_mixed)
        base = body @ to_body @ fit.footprint(index).cut_to(played)
        for values, of_act in zip(fitted.bases[index], base, strict=True):
            values[rows[share > 0.5]] = of_act[share > 0.5]
        on_steps = fitted.is_down[index][first_row:]
        on_steps[rows] = np.where(share > 0.5, is_down[own], on_steps[rows]) & (lift < 1e-6)
    for index, (leg, foot) in enumerate(zip(rig.legs, feet, strict=True)):
        longest = np.maximum(easy_reach(leg, *solver.hip_and_ankle(leg)), leg.comfort)
        solver.reach(index, foot.shifted(np.outer(crouch, UP)), normal, longest, 0 * longest)
    solver.shift(np.outer(-crouch, UP))
    # At the margins both give the same feet, but by slightly other knees.
    outside = np.maximum(
        halt.steps.start - steps, (steps - halt.steps.stop) * (halt.end is not None)
    )
    fade = 1 - smoothstep(outside / fps, 2 * _STEP_SECONDS, 2 * _STEP_SECONDS + _MARGIN_SECONDS)
    location, rotation, scale = fitted.channels
    turn = rotations.nearest_sign(solver.channels.rotation, rotation[rows])
    location[rows] = mix(location[rows], solver.channels.location, fade)
    rotation[rows] = unit(mix(rotation[rows], turn, fade))
    scale[rows] = mix(scale[rows], solver.channels.scale, fade)
    fitted.holder[rows] = solver.holder


def _foot_share(halt: Halt, steps: Indices, is_outer: Flags, is_down: Flags, fps: float) -> Floats:
    """How far a foot has gone from the walker's stance to the act's. Flags are for both ends."""
    (first, last), step = _handover_steps(halt, fps), _STEP_SECONDS * fps
    weight = halt.weight_at(steps)
    coming = np.clip((steps - first) / step - 1 + is_outer[0], 0, 1) if is_down[0] else weight
    going = np.clip((last - steps) / step - 1 + is_outer[1], 0, 1) if is_down[1] else weight
    coming, going = coming + halt.is_first, going + (halt.end is None)
    return np.minimum(np.where(2 * steps < first + last, coming, going), 1)


def _holder_of(pose: FlatPose) -> Matrices:
    return Transforms(*(values[:, HOLDER] for values in pose[:3])).matrices()


def _raised(pose: FlatPose, rise: Floats) -> FlatPose:
    pose.location[:, HOLDER] += np.outer(rise, UP)
    return pose


def _held_like(rig: CharacterRig, pose: FlatPose, holder: Matrices, wanted: Matrices) -> FlatPose:
    """Place a pose at `holder`, but its object at `wanted` if root bones can make up for it."""
    bearing = sorted(rig.bearing_nodes - {HOLDER})
    placed = {HOLDER: wanted if rig.roots else holder}
    for root in rig.roots:
        column, joint = rig.nodes.index(root), pose.joint[:, bearing.index(root)]
        own = Transforms(*(values[:, column] for values in pose[:3])).matrices()
        placed[column] = invert(joint) @ invert(wanted) @ holder @ joint @ own
    for column, matrix in placed.items():
        for values, own_values in zip(pose, decompose(matrix), strict=False):
            values[:, column] = own_values
    return pose


def _mixed(rig: CharacterRig, walked: FlatPose, acted: FlatPose, weight: Floats) -> FlatPose:
    """Only the legs and what they hang from; the strips already lie over the rest."""
    share = np.outer(weight, np.isin(rig.nodes, list(leg_nodes(rig))))
    turn = rotations.nearest_sign(acted.rotation, walked.rotation)
    return walked._replace(
        location=mix(walked.location, acted.location, share),
        rotation=unit(mix(walked.rotation, turn, share)),
        scale=mix(walked.scale, acted.scale, share),
        joint=mix(walked.joint, acted.joint, weight),
    )
