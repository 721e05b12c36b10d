"""Bend the legs of a pose to the placed feet, and find the channels that give it."""

from collections.abc import Callable
from copy import copy
from functools import cached_property
from typing import NamedTuple

import numpy as np

from ...math import rotations
from ...math.arrays import (
    TINY,
    Floats,
    Matrices,
    Quaternions,
    Vectors,
    angle_about,
    columns_of,
    cross,
    dot,
    length,
    side_by_side,
    tangent_part,
    unit,
)
from ...math.local_frame import UP
from ...math.rigid import Rigid
from ...math.transforms import Transforms, affine, decompose, invert, moved, origin, product, turned
from ..pose import FlatPose, bearing
from ..rig.character_rig import CharacterRig, Leg
from ..rig.controls import Control, location_change, turned_by
from ..rig.skeleton import HOLDER, ancestry

_KNEE_FOLLOWS = 0.7
_Changes = dict[int, Rigid]  # of nodes, in the holder's space
_STRAIGHTEST, _MOST_BENT = 0.02, 2.95
_BISECTIONS = 22
_MOST_STRETCH = 0.3  # of a leg, between its last link and a foot that is not parented to it


class _Spans(NamedTuple):
    """A leg's limits at each step, in the holder's space."""

    shortest: Floats
    longest: Floats
    slack: Floats


class LegSolver:
    """The pose at each step, in the holder's space, and the channels that give it."""

    def __init__(self, rig: CharacterRig, flat: FlatPose) -> None:
        self._rig, self._soles = rig, flat.sole
        self._column = {node: column for column, node in enumerate(rig.nodes)}
        self.channels = Transforms(flat.location, flat.rotation, flat.scale)
        nodes = sorted(rig.bearing_nodes | {HOLDER})
        columns = [self._column[node] for node in nodes]
        local = Transforms(*(columns_of(v, columns) for v in self.channels)).matrices()
        self.holder: Matrices = local[:, HOLDER]  # in character space
        self._poses: dict[int, Matrices] = {HOLDER: affine(np.eye(3), 0 * origin(self.holder))}
        local = product(flat.joint, local[:, 1:])
        for index, node in enumerate(nodes[1:]):
            parent, pose = rig.skeleton.parents[node], local[:, index]
            self._poses[node] = pose if parent == HOLDER else product(self._poses[parent], pose)

    def cut_to(self, window: Callable[[Floats], Floats]) -> "LegSolver":
        """A copy of only these steps, whose legs can be bent."""
        part = copy(self)
        part.holder, part._soles = window(self.holder), window(self._soles)
        part.channels = Transforms(*map(window, self.channels))
        part._poses = {node: window(pose) for node, pose in self._poses.items()}
        return part

    def hip_and_ankle(self, leg: Leg) -> tuple[Vectors, Vectors]:
        """The hip and the ankle as the pose has them, in character space."""
        joints = self._joints(leg)
        return moved(self.holder, joints[:, 0]), moved(self.holder, joints[:, -1])

    def reach(
        self, index: int, foot: Rigid, normal: Vectors, longest: Floats, slack: Floats
    ) -> _Changes:
        """Put a leg's foot there, or as near as this span allows. All are in character space.

        A foot that is not parented to its leg goes on until it is only `slack` short. Returns
        how each node has moved.
        """
        leg, to_holder = self._rig.legs[index], self._to_holder
        joints = self._joints(leg)
        scale = length(turned(to_holder, unit(foot.location - moved(self.holder, joints[:, 0]))))
        spans = _Spans(leg.shortest * scale, longest * scale, slack * scale)
        target, turns = self._in_holder(leg, foot)
        turn = rotations.multiply(target.rotation, rotations.inverse(turns[leg.limb.end]))
        changes = self._bend(leg, joints, Rigid(turn, target.location), spans)
        for _ in range(2 if leg.limb.foot is None else 0):
            place = self._tip_place(index, foot, normal, changes[leg.limb.end])
            longer = spans._replace(longest=spans.longest + length(place - target.location))
            changes = self._bend(leg, joints, Rigid(turn, place), longer)
        for control in sorted(leg.controls):
            change = self._change_for(control, leg, joints, changes)
            self._key(control, turns[control.node], change, changes)
        return changes

    def shift(self, offset: Vectors) -> None:
        """Move the whole body in character space, leaving the holder where it is if it can be."""
        if not self._rig.roots:
            self.holder = affine(self.holder[:, :3, :3], origin(self.holder) + offset)
        for root in self._rig.roots:
            in_holder = turned(self._to_holder, offset)
            change = location_change(self._rig.skeleton, root, np.eye(4), in_holder)
            self.channels.location[:, self._column[root]] += change

    @cached_property
    def _to_holder(self) -> Matrices:
        return invert(self.holder)

    def _joints(self, leg: Leg) -> Vectors:
        heads = [origin(self._poses[node]) for node in leg.limb.chain]
        return side_by_side([*heads, moved(self._poses[leg.limb.end], leg.limb.tip)])

    def _in_holder(self, leg: Leg, foot: Rigid) -> tuple[Rigid, dict[int, Quaternions]]:
        """The foot's target, and how the pose turns the leg's end and its controls."""
        nodes = list({leg.limb.end, *(control.node for control in leg.controls)})
        matrices = [product(self._to_holder, foot.matrices()), *(self._poses[n] for n in nodes)]
        target, *turns = decompose(side_by_side(matrices)).rotation.swapaxes(0, 1)
        return Rigid(target, origin(matrices[0])), dict(zip(nodes, turns, strict=True))

    def _tip_place(self, index: int, foot: Rigid, normal: Vectors, change: Rigid) -> Vectors:
        """A tip turns with the shin, so it meets the ground a little differently than planned."""
        limb, sole = self._rig.legs[index].limb, self._soles[:, index]
        posed = decompose(product(self.holder, product(change.matrices(), self._poses[limb.end])))
        planned = rotations.rotate(foot.rotation[:, None], sole)
        actual = rotations.rotate(posed.rotation[:, None], sole)
        heights = dot(actual, normal[:, None])
        weights = bearing(heights, 0.004 * limb.length)
        slide = tangent_part(np.einsum("sp,spi->si", weights, planned - actual), normal)
        rise = dot(planned, normal[:, None]).min(axis=1) - heights.min(axis=1)
        return moved(self._to_holder, foot.location + slide + normal * rise[:, None])

    def _bend(self, leg: Leg, joints: Vectors, goal: Rigid, spans: _Spans) -> _Changes:
        """Bend a leg so that its foot turns by the goal's rotation, and is at its location."""
        limb, hip, (turn, ankle) = leg.limb, joints[:, 0], goal
        changes: _Changes = {}
        if limb.chain:
            hinges = [
                turned(self._poses[n], h) for n, h in zip(limb.chain, limb.hinges, strict=False)
            ]
            axes = unit(side_by_side(hinges)) if hinges else np.zeros((len(joints), 0, 3))
            span = np.minimum(np.maximum(length(ankle - hip), spans.shortest), spans.longest)
            turns, placed = reach_for(joints, axes, limb.bends, ankle, span)
            # The knee turns most of the way with a foot that has turned.
            up, along = unit(turned(self._to_holder, UP)), unit(hip - ankle)
            yaw = dot(rotations.to_vector(turn), up) * np.maximum(dot(along, up), 0)
            swivel = rotations.from_axis_angle(along, _KNEE_FOLLOWS * yaw * (limb.foot is not None))
            heads = hip[:, None] + rotations.rotate(swivel[:, None], placed[:, :-1] - hip[:, None])
            links = Rigid.about(rotations.multiply(swivel[:, None], turns), joints[:, :-1], heads)
            for link, node in enumerate(limb.chain):
                changes[node] = Rigid(links.rotation[:, link], links.location[:, link])
            if len(limb.chain) > 1:
                short = length(ankle - hip) - length(placed[:, -1] - hip)
                give = _MOST_STRETCH * leg.full * (limb.foot in limb.detached)
                short = np.clip(short - np.clip(short, 0, spans.slack), -give, give)
                ankle = placed[:, -1] - along * short[:, None]
        if limb.foot is not None:
            changes[limb.foot] = Rigid.about(turn, joints[:, -1], ankle)
        return changes

    def _change_for(self, control: Control, leg: Leg, joints: Vectors, changes: _Changes) -> Rigid:
        if control.turns:
            return changes[control.follows]
        hip, ankle = joints[:, 0], joints[:, -1]
        new_ankle = changes[leg.limb.end].moved(ankle)
        if control.follows == leg.limb.end:
            return Rigid(rotations.IDENTITY, new_ankle - ankle)
        # A pole swings with the line from hip to ankle, and so can never cross it.
        swing = rotations.between(unit(ankle - hip), unit(new_ankle - hip))
        to_pole = origin(self._poses[control.node]) - hip
        return Rigid(rotations.IDENTITY, rotations.rotate(swing, to_pole) - to_pole)

    def _key(self, control: Control, posed: Quaternions, change: Rigid, changes: _Changes) -> None:
        skeleton, node = self._rig.skeleton, control.node
        column, head = self._column[node], origin(self._poses[node])
        above = [changes[n] for n in ancestry(skeleton.parents, node)[:-1] if n in changes]
        if control.turns:
            turn = change.rotation
            if above and skeleton.inherits_rotation[node]:
                turn = rotations.multiply(rotations.inverse(above[-1].rotation), turn)
            rotation = self.channels.rotation[:, column]
            rotation[:] = turned_by(rotation, posed, turn)
        if control.moves:
            place = above[-1].inverse().moved(change.moved(head)) if above else change.moved(head)
            parent_pose = self._poses[skeleton.parents[node]]
            self.channels.location[:, column] += location_change(
                skeleton, node, parent_pose, place - head
            )
        changes.setdefault(node, change)


def reach_for(
    joints: Vectors, hinges: Vectors, usual_bends: Floats, target: Vectors, span: Floats
) -> tuple[Quaternions, Vectors]:
    """The turn of each link, and the joints' new places. All are in one space, a row a frame.

    `joints` is (frames, links + 1, 3) from the hip to the ankle, and `hinges` has the axis about
    which each inner joint bends. Every joint opens or closes in step, on its own side, until
    the leg has this span, and then the leg is pointed at the target.
    """
    links: Vectors = joints[:, 1:] - joints[:, :-1]
    to_target = target - joints[:, 0]
    turns = _fold(links, hinges, usual_bends, span)
    folded = rotations.rotate(turns, links).sum(axis=1)
    turns = rotations.multiply(rotations.between(unit(folded), unit(to_target))[:, None], turns)
    placed, turned = joints.copy(order="F"), rotations.rotate(turns, links)
    for link in range(links.shape[1]):
        placed[:, link + 1] = placed[:, link] + turned[:, link]
    return turns, placed


def _fold(links: Vectors, hinges: Vectors, usual_bends: Floats, span: Floats) -> Quaternions:
    if links.shape[1] == 1:
        return _turns(hinges, np.zeros(hinges.shape[:2]))
    upper, lower = unit(links[:, :-1]), unit(links[:, 1:])
    normal = cross(upper, lower)
    # A bent joint shows its own axis; a straight one falls back on the hinge.
    axes = unit(normal * np.sign(dot(normal, hinges))[..., None] + 0.1 * hinges)
    bends = angle_about(upper, lower, axes)
    if links.shape[1] == 2:
        return _turns(axes, _knee_angle(links, axes[:, 0], bends[:, 0], span)[:, None] - bends)
    return _fold_by_search(links, axes, bends, usual_bends, span)


def _knee_angle(links: Vectors, axis: Vectors, bend: Floats, span: Floats) -> Floats:
    """The knee's angle by the law of cosines, for links that need not be square to the axis."""
    thigh, shin = links[:, 0], links[:, 1]
    along = dot(thigh, axis) + dot(shin, axis)
    upper, lower = length(tangent_part(thigh, axis)), length(tangent_part(shin, axis))
    cosine = (span**2 - along**2 - upper**2 - lower**2) / np.maximum(2 * upper * lower, TINY)
    return np.minimum(np.arccos(np.clip(cosine, -1, 1)), np.maximum(bend, _MOST_BENT))


def _fold_by_search(
    links: Vectors, axes: Vectors, bends: Floats, usual_bends: Floats, span: Floats
) -> Quaternions:
    start = np.maximum(bends, _STRAIGHTEST)
    room = np.maximum(_MOST_BENT - start, 0) * usual_bends / usual_bends.max()

    def turns_at(amount: Floats) -> Quaternions:
        """The links' turns: straight at -1, as posed at 0, and folded at 1."""
        change = start - bends + amount[:, None] * np.where(amount[:, None] < 0, start, room)
        return _turns(axes, change)

    amount, interval = np.zeros(len(links)), 0.5
    for _ in range(_BISECTIONS):
        too_long = length(rotations.rotate(turns_at(amount), links).sum(axis=1)) > span
        amount += np.where(too_long, interval, -interval)
        interval /= 2
    return turns_at(amount)


def _turns(axes: Vectors, change: Floats) -> Quaternions:
    """The turn of each link, when each joint bends so much more."""
    turns = np.empty((len(axes), axes.shape[1] + 1, 4), order="F")
    turns[:, 0], turns[:, 1:] = rotations.IDENTITY, rotations.from_axis_angle(axes, change)
    for link in range(2, turns.shape[1]):
        turns[:, link] = rotations.multiply(turns[:, link - 1], turns[:, link])
    return turns
