"""A body's recorded animation, with the few points of its skin and the legs that the fit needs."""

from dataclasses import dataclass
from functools import cached_property
from statistics import fmean
from typing import NamedTuple

import numpy as np

from ...character.pose import FlatPose
from ...character.rig.body_skin import BodySkin, WeightedSkin, body_skin_of
from ...character.rig.character_rig import CharacterRig, Leg
from ...character.rig.controls import find_controls, find_roots
from ...character.rig.limbs import SOLE_POINTS, Limb, NoWalkError
from ...character.rig.skeleton import HOLDER, RigEvaluator, ancestry, common_ancestor
from ...character.rig.standing import RestPose, find_stance
from ...math.arrays import (
    Flags,
    Indices,
    Matrices,
    Quaternions,
    Vectors,
    columns_of,
    cross,
    length,
    unit,
)
from ...math.local_frame import AXES, FORWARD, UP, Axes, frame_from, nearest_axis
from ...math.rigid import Rigid
from ...math.signals import blur, hold, runs
from ...math.transforms import (
    Transforms,
    affine,
    decompose,
    invert,
    moved,
    moved_cloud,
    origin,
    product,
    size_and_shape,
    turned,
)

_SAMPLES = 48
_CENTRE_SECONDS, _HEADING_SECONDS = 0.3, 0.5
_CUT = 0.5  # of its height; a body that goes further in one frame was moved by a cut
_STRAYS = 2  # heights


class Recording(NamedTuple):
    """A body as Blender plays it without Nebula, one row a frame from time zero."""

    world: Matrices  # of the holder
    channels: Transforms  # (frames, nodes, ...)
    poses: Matrices  # in the holder's space
    keyed_rows: int  # how many frames have any keys; no choice depends on the others


@dataclass(frozen=True)
class Performer:
    """A character or a prop. Lengths are in scene units, and places are on the flat."""

    name: str
    recording: Recording
    rig: CharacterRig
    skin: BodySkin
    fps: float
    problem: str = ""  # why its legs cannot be bent

    @property
    def is_prop(self) -> bool:
        return not self.rig.legs

    @property
    def size(self) -> float:
        """Its height, or more for a long body, which needs more of the ground smoothed."""
        hips = [self.recording.poses[0, leg.limb.hip, :3, 3] for leg in self.rig.legs]
        apart = length(turned(self.recording.world[0], np.ptp(hips, axis=0))) if hips else 0.0
        return max(self.rig.height, 3 * float(apart))

    @cached_property
    def cloud(self) -> Vectors:
        """Its points on each frame."""
        return moved_cloud(self.recording.world, self.skin.rig.skin(self.recording.poses))

    @cached_property
    def heading(self) -> Quaternions:
        """The way that it faces. Its hips' right side tells that even while it bends or lies."""
        rig, (world, _, poses, _) = self.rig, self.recording
        hips = [leg.limb.hip for leg in rig.legs]
        node = common_ancestor(rig.skeleton.parents, hips) if hips else HOLDER
        trunk = world @ poses[:, node] @ invert(self.skin.rest[node])
        right = unit(turned(trunk, cross(rig.axes.forward, rig.axes.up)))
        forward = blur(cross(UP, right), _HEADING_SECONDS * self.fps)
        return frame_from(UP, hold(forward, length(forward) > 0.2, FORWARD))

    @cached_property
    def centre(self) -> Vectors:
        """The point of the floor under it, without the sway of each step."""
        if self.is_prop:
            return self.cloud.mean(axis=1) * [1, 1, 0]
        world, _, poses, _ = self.recording
        hips = origin(poses[:, [leg.limb.hip for leg in self.rig.legs]]).mean(axis=1)
        centre = moved(world, hips) * [1, 1, 0]
        for shot in runs(length(np.diff(centre, axis=0)) < _CUT * self.rig.height):
            rows = slice(shot.start, shot.stop + 1)
            centre[rows] = blur(centre[rows], _CENTRE_SECONDS * self.fps, extend=True)
        return centre

    @cached_property
    def floor_level(self) -> float:
        """The height at which it is usually lowest, but for when it is in the air."""
        cloud = self.cloud[: self.recording.keyed_rows]
        feet = self.skin.foot >= 0
        lowest = cloud[:, feet if feet.any() else slice(None), 2].min(axis=1)
        is_down = lowest < np.percentile(lowest, 5) + 0.1 * self.rig.height
        return float(np.percentile(lowest[is_down], 20))

    @cached_property
    def feet(self) -> list[Rigid]:
        """Each ankle, or tip, on each frame."""
        (world, _, poses, _), found = self.recording, []
        for limb in (leg.limb for leg in self.rig.legs):
            end = product(world, poses[:, limb.end])
            found.append(Rigid(decompose(end).rotation, moved(end, limb.tip)))
        return found

    def flat_pose(self, centre: Vectors) -> FlatPose:
        """Its poses about this point of the flat. Of the feet it has only the soles."""
        rig, (world, channels, poses, _) = self.rig, self.recording
        own = Transforms(*(columns_of(values, rig.nodes) for values in channels))
        holder = decompose(affine(world[:, :3, :3], origin(world) - centre))
        for values, of_holder in zip(own, holder, strict=True):
            values[:, HOLDER] = of_holder
        nodes = sorted(rig.bearing_nodes - {HOLDER})
        local = Transforms(*(columns_of(values, nodes) for values in channels)).matrices()
        above = product(
            invert(columns_of(poses, rig.skeleton.parents[nodes])), columns_of(poses, nodes)
        )
        joint = product(above, invert(local))
        soles = np.zeros((len(world), len(rig.legs), SOLE_POINTS, 3))
        for index, foot in enumerate(self.feet):
            points = self.cloud[:, np.resize(self.skin.sole(index), SOLE_POINTS)]
            soles[:, index] = foot.inverse().moved_cloud(points)
        none = np.zeros((len(world), 0))
        return FlatPose(*own, joint, none, none, none, none, none, soles, none, none)


def performer_of(
    evaluator: RigEvaluator,
    weighted: WeightedSkin,
    recording: Recording,
    feet: list[int],
    can_glide: bool,
    fps: float,
) -> Performer:
    """Find a body's legs, and what to key for them.

    With `can_glide`, the holder may be moved along under root motion that is on a bone.
    """
    skeleton, (world, channels, poses, count) = evaluator.skeleton, recording
    rows = np.unique(np.linspace(0, count - 1, _SAMPLES).astype(np.intp))
    size = max(size_and_shape(matrix)[0] for matrix in world[rows])
    moves = np.any([np.ptp(values[:count], axis=0).max(axis=1) > 1e-6 for values in channels], 0)
    rest = RestPose(weighted.rig.rest, weighted.rig.points, weighted.owners)
    stance = find_stance(skeleton, rest, poses[rows], _ups(weighted, recording, rows), feet)
    # A table has legs too.
    limbs, problem = stance.limbs if skeleton.is_armature or moves[1:].any() else [], ""
    try:
        legs = [_leg(evaluator, recording, rows, limb, moves, size) for limb in limbs]
    except NoWalkError as error:
        legs, problem = [], str(error)
    height = float(np.ptp(rest.points @ stance.up) if legs else np.ptp(rest.points, axis=0).max())
    height = height or 1 / (size or 1.0)
    strays = np.ptp(origin(poses[:count, skeleton.deforms]), axis=0).max(initial=0)
    roots = []
    if can_glide and strays > _STRAYS * height:
        first = Transforms(*(values[0] for values in channels))
        roots = find_roots(evaluator, first, height, np.ones_like(moves))
    keyed = {*roots, *(control.node for leg in legs for control in leg.controls)}
    ends = keyed | {node for leg in legs for node in (*leg.limb.chain, leg.limb.end)}
    bearing = frozenset(node for end in ends for node in ancestry(skeleton.parents, end))
    rig = CharacterRig(
        skeleton,
        tuple(sorted({HOLDER, *bearing})),
        bearing,
        tuple(sorted(keyed)),
        tuple(roots),
        Axes(stance.up, stance.forward),
        tuple(legs),
        height * size,
        leg_length=size * fmean([leg.limb.length for leg in legs] or [height / 2]),
        full_step=height * size / 2,
        response_frames=fps,
    )
    skin = body_skin_of(weighted, rig, stance.up, height)
    return Performer(skeleton.names[HOLDER], recording, rig, skin, fps, problem)


def _ups(weighted: WeightedSkin, recording: Recording, rows: Indices) -> list[Vectors]:
    """Which way may be up in the rest pose: as the object stands, or as the body is played."""
    standing = unit(turned(invert(recording.world[0]), UP))
    largest = np.bincount(weighted.owners).argmax()
    posed = (
        recording.world[rows] @ recording.poses[rows, largest] @ invert(weighted.rig.rest[largest])
    )
    played = unit(turned(invert(posed), UP)).mean(axis=0)
    names = dict.fromkeys(nearest_axis(up) for up in (standing, played, UP))
    return [AXES[name] for name in names]


def _leg(
    evaluator: RigEvaluator,
    recording: Recording,
    rows: Indices,
    limb: Limb,
    animated: Flags,
    size: float,
) -> Leg:
    poses = recording.poses[rows]
    ankle = moved(poses[:, limb.end], limb.tip)[:, None]
    joints = np.concatenate([origin(poses[:, list(limb.chain)]), ankle], axis=1)
    spans = length(joints[:, -1] - joints[:, 0])
    full = size * float(np.median(length(np.diff(joints, axis=1)).sum(axis=1)))
    bent = Transforms(*(values[rows[np.argmin(spans)]] for values in recording.channels))
    controls = tuple(find_controls(evaluator, bent, limb, animated))
    comfort = 0.99 * full if len(limb.chain) > 1 else full
    return Leg(limb, controls, np.zeros((0, 3)), 0, np.zeros(3), full, comfort, tightest=0.0)
