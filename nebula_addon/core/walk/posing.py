"""Fit the clip's pose to the planted feet: bend the legs, then find the channels to key."""

import numpy as np

from .. import rotations
from ..arrays import Floats, Matrices, Vectors, dot, length, tangent_part, unit
from ..frame import UP
from ..transforms import Transforms, affine, decompose, invert, moved, origin, turn_about, turned
from .controls import Control, location_change, turned_by
from .gait import Gait, Leg, Poses
from .ik import reach_for
from .skeleton import HOLDER, ancestry
from .stance import bearing

_KNEE_FOLLOWS = 0.7


class Posing:
    """The pose at each step, in the holder's space, and the channels that give it."""

    def __init__(self, gait: Gait, poses: Poses) -> None:
        self._gait, self._soles = gait, poses.sole
        self._column = {node: column for column, node in enumerate(gait.nodes)}
        self._channels = Transforms(poses.location.copy(), poses.rotation.copy(), poses.scale)
        local = self._channels.matrices()
        self.holder: Matrices = local[:, HOLDER]  # in character space
        self._poses = {HOLDER: np.broadcast_to(np.eye(4), self.holder.shape)}
        for column, node in enumerate(gait.nodes[1:], start=1):
            parent = self._poses[gait.skeleton.parents[node]]
            self._poses[node] = parent @ poses.joint[:, column] @ local[:, column]

    def channels(self, node: int) -> Transforms:
        return Transforms(*(values[:, self._column[node]] for values in self._channels))

    def hip_and_ankle(self, leg: Leg) -> tuple[Vectors, Vectors]:
        """As the clip has them, in character space."""
        joints = self._joints(leg)
        return moved(self.holder, joints[:, 0]), moved(self.holder, joints[:, -1])

    def reach(self, index: int, foot: Matrices, normal: Vectors, longest: Floats) -> None:
        """Put a leg's foot there, or as near as this span allows. All are in character space."""
        leg, to_holder = self._gait.legs[index], invert(self.holder)
        scale = length(turned(to_holder, unit(origin(foot) - self.hip_and_ankle(leg)[0])))
        spans = leg.shortest * scale, longest * scale
        target = decompose(to_holder @ foot)
        changes = self._bend(leg, target, spans)
        for _ in range(2 if leg.limb.foot is None else 0):
            # A tip turns with the shin, so it meets the ground a little differently than planned.
            posed = decompose(self.holder @ changes[leg.limb.end] @ self._poses[leg.limb.end])
            planned = rotations.rotate(decompose(foot).rotation[:, None], self._soles[:, index])
            actual = rotations.rotate(posed.rotation[:, None], self._soles[:, index])
            heights = dot(actual, normal[:, None])
            weights = bearing(heights, 0.004 * leg.limb.length)
            slide = tangent_part(np.einsum("sp,spi->si", weights, planned - actual), normal)
            rise = dot(planned, normal[:, None]).min(axis=1) - heights.min(axis=1)
            place = moved(to_holder, origin(foot) + slide + normal * rise[:, None])
            changes = self._bend(
                leg,
                target._replace(location=place),
                (spans[0], spans[1] + length(place - target.location)),
            )
        for control in sorted(leg.controls):
            self._key(control, self._change_for(control, leg, changes), changes)

    def shift(self, offset: Vectors) -> None:
        """Move the whole body in character space, leaving the holder where it is if it can be."""
        if not self._gait.roots:
            self.holder = affine(self.holder[:, :3, :3], origin(self.holder) + offset)
        for root in self._gait.roots:
            in_holder = turned(invert(self.holder), offset)
            change = location_change(self._gait.skeleton, root, np.eye(4), in_holder)
            self._channels.location[:, self._column[root]] += change

    def _joints(self, leg: Leg) -> Vectors:
        heads = [origin(self._poses[node]) for node in leg.limb.chain]
        return np.stack([*heads, moved(self._poses[leg.limb.end], leg.limb.tip)], axis=1)

    def _bend(
        self, leg: Leg, target: Transforms, spans: tuple[Floats, Floats]
    ) -> dict[int, Matrices]:
        """The rigid change of each node of the leg."""
        limb, joints = leg.limb, self._joints(leg)
        changes: dict[int, Matrices] = {}
        ankle, own = target.location, decompose(self._poses[limb.end]).rotation
        turn = rotations.multiply(target.rotation, rotations.inverse(own))
        if limb.chain:
            hinges = [
                turned(self._poses[n], h) for n, h in zip(limb.chain, limb.hinges, strict=False)
            ]
            axes = unit(np.stack(hinges, axis=1)) if hinges else np.zeros((len(joints), 0, 3))
            span = np.clip(length(ankle - joints[:, 0]), *spans)
            turns, placed = reach_for(joints, axes, limb.bends, ankle, span)
            # The knee turns most of the way with a foot that has turned.
            up = unit(turned(invert(self.holder), UP))
            along = unit(joints[:, 0] - ankle)
            yaw = dot(rotations.to_vector(turn), up) * np.maximum(dot(along, up), 0)
            swivel = rotations.from_axis_angle(along, _KNEE_FOLLOWS * yaw * (limb.foot is not None))
            swivel = turn_about(swivel, joints[:, 0], joints[:, 0])
            for link, node in enumerate(limb.chain):
                changes[node] = swivel @ turn_about(
                    turns[:, link], joints[:, link], placed[:, link]
                )
            ankle = placed[:, -1] if len(limb.chain) > 1 else ankle
        if limb.foot is not None:
            changes[limb.foot] = turn_about(turn, joints[:, -1], ankle)
        return changes

    def _change_for(self, control: Control, leg: Leg, changes: dict[int, Matrices]) -> Matrices:
        if control.turns:
            return changes[control.follows]
        hip, ankle = np.moveaxis(self._joints(leg)[:, [0, -1]], 1, 0)
        new_ankle = moved(changes[leg.limb.end], ankle)
        if control.follows == leg.limb.end:
            return affine(np.eye(3), new_ankle - ankle)
        # A pole swings with the line from hip to ankle, and so can never cross it.
        swing = rotations.between(unit(ankle - hip), unit(new_ankle - hip))
        to_pole = origin(self._poses[control.node]) - hip
        return affine(np.eye(3), rotations.rotate(swing, to_pole) - to_pole)

    def _key(self, control: Control, change: Matrices, changes: dict[int, Matrices]) -> None:
        skeleton, node = self._gait.skeleton, control.node
        column, pose = self._column[node], self._poses[node]
        above = [n for n in ancestry(skeleton.parents, node)[:-1] if n in changes]
        inherited = changes[above[-1]] if above else np.eye(4)
        own = invert(inherited) @ change
        if control.turns:
            turn = decompose(own if skeleton.inherits_rotation[node] else change).rotation
            rotation = self._channels.rotation[:, column]
            rotation[:] = turned_by(rotation, decompose(pose).rotation, turn)
        if control.moves:
            parent_pose = self._poses[skeleton.parents[node]]
            shift = moved(own, origin(pose)) - origin(pose)
            self._channels.location[:, column] += location_change(
                skeleton, node, parent_pose, shift
            )
        changes.setdefault(node, change)
