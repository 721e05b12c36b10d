"""The ground fit from end to end: place the feet, set the body's height, and bend the legs."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import NamedTuple

import numpy as np

from ...math import rotations
from ...math.arrays import Flags, Floats, Matrices, Vectors, length
from ...math.local_frame import UP, up_of
from ...math.rigid import Rigid
from ...math.transforms import Transforms, affine, moved, origin
from ...path.trajectory import Trajectory
from ..pose import GLIDES, FlatPose, FootTrack
from ..rig.character_rig import CharacterRig
from ..rig.skinning import FootSkin
from .batch import BatchGround, PoseBatch
from .bounce import Falling, hip_bounce, hold_to_arc
from .foot_placement import Contacts, FootPlacement, PosedFoot, place_foot
from .footprints import Prints, splayed_floor, with_moves
from .leg_ik import LegSolver
from .pelvis import LegSpan, drop_in_air, easy_reach, fit_pelvis, within_room
from .raising import raisable, raise_clear

_SOFT_PASSES = 2


class FittedPose(NamedTuple):
    """A row for each step that is shown, in the planet's frame and in the character's units."""

    body: Rigid  # from character space
    holder: Matrices  # in character space
    channels: Transforms  # (rows, rig's nodes, ...)
    bases: list[Rigid]  # of each foot
    is_down: list[Flags]  # for each foot, and on every step, shown or not
    ankles: list[Rigid]  # in character space
    rise: Floats  # of the body there
    laid: list[Rigid]  # likewise: its base before any edit, and before the ground deforms

    def cut_to(self, window: Callable[[Floats], Floats]) -> "FittedPose":
        return self._replace(
            body=self.body.cut_to(window),
            holder=window(self.holder),
            channels=Transforms(*map(window, self.channels)),
            bases=[base.cut_to(window) for base in self.bases],
            ankles=[ankle.cut_to(window) for ankle in self.ankles],
            rise=window(self.rise),
        )


def fit_to_ground(
    rig: CharacterRig,
    pose: FlatPose,
    trajectory: Trajectory,
    ground: BatchGround,
    batch: PoseBatch,
    crouch: Floats | float = 0.0,
    falling: Falling | None = None,
    prints: Prints | None = None,
    pick_up: Floats | float = 0.0,
) -> FittedPose:
    """Carry a pose along a trajectory, with each foot still on the ground through its contacts.

    `crouch` lowers the hips by so many leg lengths, and `falling` gives them a true arc while no
    foot is down. `pick_up` is how fully a lagging foot is lifted. With no legs it is only carried.
    """
    whole = replace(batch, shown=batch.steps)
    fit = partial(_fit, rig, trajectory, ground, crouch, falling, prints or Prints(), pick_up)
    # A sole that is also weighted to the shin changes its shape as the fit bends the leg.
    for _ in range(_SOFT_PASSES if rig.soft_soles and rig.legs else 0):
        pose = pose._replace(sole=_skinned_soles(rig, fit(pose, whole)))
    if not raisable(rig):
        return fit(pose, batch)
    # A tail is eased up ahead of a bump, so the steps that are not shown need a pose too.
    fitted = fit(pose, whole)
    pose_of, rotation = partial(_posed, rig, fitted=fitted), fitted.channels.rotation
    raise_clear(rig, rotation, pose_of, fitted.body, fitted.rise, ground, whole, pick_up)
    return fitted.cut_to(batch.window)


def _posed(rig: CharacterRig, skin: FootSkin, fitted: FittedPose) -> Matrices:
    keyed = {
        node: Transforms(*(values[:, column] for values in fitted.channels))
        for column, node in enumerate(rig.nodes)
    }
    return skin.poses(keyed, fitted.holder)


def _skinned_soles(rig: CharacterRig, fitted: FittedPose) -> Vectors:
    """Each sole as the skin has it in these poses, in its foot's own frame."""
    skin, soles = rig.soft_soles, []
    assert skin is not None
    poses = _posed(rig, skin, fitted)
    for leg, points in zip(rig.legs, skin.points(poses), strict=True):
        end = poses[:, skin.nodes.index(leg.limb.end)]
        foot = Rigid(Rigid.of(end).rotation, moved(end, leg.limb.tip))
        soles.append(foot.inverse().moved_cloud(points))
    return np.stack(soles, axis=1)


def _fit(
    rig: CharacterRig,
    trajectory: Trajectory,
    ground: BatchGround,
    crouch: Floats | float,
    falling: Falling | None,
    prints: Prints,
    pick_up: Floats | float,
    pose: FlatPose,
    batch: PoseBatch,
) -> FittedPose:
    solver, body, floor = LegSolver(rig, pose), trajectory.body(), trajectory.floor()
    airborne, up, feet, posed = trajectory.airborne, up_of(body.rotation), [], []
    laid: list[FootPlacement] = []
    # No contact or swing reaches across a flight, or from one planet to another.
    changes = np.diff(airborne, prepend=False) | (np.diff(ground.of_row, prepend=0) != 0)
    changes |= (pose.contact == GLIDES).any(axis=1)
    span = batch.character_of_row + changes.cumsum()
    for index, leg in enumerate(rig.legs):
        track, (hip, ankle) = pose.foot(index), solver.hip_and_ankle(leg)
        contacts = Contacts((track.contact > 0) & ~airborne, span)
        reach = easy_reach(leg, hip, ankle)
        posed.append(PosedFoot(leg, track, contacts, airborne, hip, ankle, body.moved(hip), reach))
        place = partial(
            place_foot, rig, posed[-1], ground, body_up=up, batch=batch, pick_up=pick_up
        )
        own_floor = splayed_floor(rig, leg, floor, track.base, prints.splay)
        laid.append(place(own_floor))
        edits = [move for move in prints.moves if move.leg == index]
        feet.append(with_moves(place, posed[-1], own_floor, laid[-1], span, edits))
    if deformed := ground.deformed(trajectory, [f.base for f in feet], batch, rig.leg_length):
        body, moves = deformed[0].body(), deformed[1]
        feet = [foot.moved_by(move) for foot, move in zip(feet, moves, strict=True)]
    grounded = Contacts(~airborne, batch.character_of_row) if airborne.any() else None
    if grounded:
        feet = [_through_air(foot, pose.foot(i), body, grounded) for i, foot in enumerate(feet)]

    solver, off_centre = solver.cut_to(batch.window), batch.window(pose.off_centre)
    offset, ankles = -off_centre, list[Rigid]()
    if feet:
        bounce = partial(hip_bounce, rig, trajectory, body, posed, span, falling)
        crouch = crouch * rig.leg_length
        offset[:, 2], ankles = _fit_legs(
            rig, solver, body, posed, feet, batch, crouch, bounce, grounded
        )
    # The trajectory passes under the body, wherever the clip keeps that.
    solver.holder = affine(solver.holder[:, :3, :3], origin(solver.holder) + off_centre)
    solver.shift(offset)
    bases, is_down = [f.base.cut_to(batch.window) for f in feet], [f.is_down for f in feet]
    return FittedPose(
        body.cut_to(batch.window),
        solver.holder,
        solver.channels,
        bases,
        is_down,
        ankles,
        offset[:, 2],
        [foot.base for foot in laid],
    )


def _through_air(
    foot: FootPlacement, track: FootTrack, body: Rigid, grounded: Contacts
) -> FootPlacement:
    """Ease through the air from a foot's fit at the take-off to its fit at the landing."""
    to_body, flat = body.inverse(), Rigid(track.rotation, track.base + track.location)

    def eased(placed: Rigid, own: Rigid) -> Rigid:
        rotation, location = to_body @ placed
        turn = rotations.to_vector(rotations.multiply(rotation, rotations.inverse(own.rotation)))
        rotation = rotations.multiply(rotations.from_vector(grounded.bridge(turn)), own.rotation)
        return body @ Rigid(rotation, own.location + grounded.bridge(location - own.location))

    base, spare = (
        eased(foot.base, Rigid(rotations.IDENTITY, track.base)),
        grounded.bridge(foot.spare),
    )
    return FootPlacement(
        base, eased(foot.foot, flat), eased(foot.lowest, flat), spare, foot.is_down
    )


def _fit_legs(
    rig: CharacterRig,
    solver: LegSolver,
    body: Rigid,
    posed: list[PosedFoot],
    feet: list[FootPlacement],
    batch: PoseBatch,
    crouch: Floats | float,
    bounce: Callable[[Floats, list[LegSpan]], Floats],
    grounded: Contacts | None,
) -> tuple[Floats, list[Rigid]]:
    """Bend the legs on the steps that are shown. Returns the body's rise, and the ankles."""
    to_body, shown, spans, ankles = body.inverse(), batch.window, [], []
    for own, foot in zip(posed, feet, strict=True):
        ankle, contact = to_body.moved(foot.foot.location), own.track.contact
        slack = np.maximum(-contact, 0) * ~foot.is_down * rig.leg_length
        # In the air the body does not follow its feet.
        as_posed = ankle - grounded.bridge(ankle - own.ankle) if grounded else own.ankle
        spans.append(LegSpan(own.leg, own.hip, as_posed, ankle, foot.spare, slack))
    height, longest, lowering = fit_pelvis(rig, batch, spans)
    height = height - within_room(rig, batch, spans, height, crouch)
    rise = bounce(height, spans) + (hold_to_arc(spans, height, grounded) if grounded else 0)
    sunk = height + np.minimum(rise, 0)
    height, to_body = shown(height + rise), to_body.cut_to(shown)
    # Hips that rise take the feet along.
    to_body.location[:, 2] -= height - np.maximum(shown(rise), 0)
    for index, foot in enumerate(feet):
        target = to_body @ foot.lowered(lowering[index]).cut_to(shown)
        if grounded:
            drop = drop_in_air(rig, batch, spans[index], sunk, grounded.progress)
            target = target.shifted(np.outer(-shown(drop), UP))
        normal = to_body.turned(up_of(shown(foot.base.rotation)))
        # A heel that drops also swings back, and the leg must open for all of that.
        hip, unlowered = shown(spans[index].hip), to_body.moved(shown(foot.foot.location))
        opening = np.maximum(length(target.location - hip) - length(unlowered - hip), 0)
        most = np.minimum(shown(longest[index]) + opening, rig.legs[index].comfort)
        most = np.maximum(most, shown(longest[index]))
        solver.reach(index, target, normal, most, shown(spans[index].slack))
        ankles.append(target.shifted(np.outer(height, UP)))
    return height, ankles
