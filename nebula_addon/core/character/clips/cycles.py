"""Turn a sampled loop into a Clip: stood on the floor, facing forward, its feet cleaned."""

from dataclasses import dataclass, replace

import numpy as np

from ...math import rotations
from ...math.arrays import Flags, Matrices, Vectors, length, tangent_part, unit
from ...math.local_frame import AXES, FORWARD, UP, frame_from, nearest_axis
from ...math.transforms import Transforms, affine, decompose, invert, rigid, turned
from ..pose import FlatPose, FootTrack
from ..rig.figure import Figure
from ..rig.limbs import SOLE_POINTS, Limb, NoWalkError
from ..rig.skeleton import HOLDER, Skeleton, holder_motion, subtree
from . import contacts
from .clip import Clip
from .looping import LoopChannels

_SAME_DIRECTION = np.cos(np.radians(4))
_LEAST_CONTACT = 0.06  # of the loop
_MOST_DRIFT = 0.4  # leg lengths that locking may move a foot by


@dataclass(frozen=True)
class SampledLoop:
    """A loop and its figure, with the move from clip space to where the figure now is."""

    loop: LoopChannels
    figure: Figure
    placing: Matrices

    def moved_by(self, matrix: Matrices) -> "SampledLoop":
        return SampledLoop(self.loop, self.figure.moved_by(matrix), matrix @ self.placing)

    def turned_to(self, up: Vectors, forward: Vectors) -> "SampledLoop":
        """Make these directions its up and its forward."""
        return self.moved_by(rigid(rotations.inverse(frame_from(up, forward)), np.zeros(3)))


def snapped(direction: Vectors) -> Vectors:
    axis = AXES[nearest_axis(direction)]
    return axis if axis @ direction > _SAME_DIRECTION else direction


def contacts_of(figure: Figure, limbs: list[Limb]) -> tuple[list[Vectors], list[Flags]]:
    soles = [limb.sole.of(figure) for limb in limbs]
    planted = [contacts.find_contact(sole, figure.height) for sole in soles]
    if not all(_LEAST_CONTACT <= contact.mean() < 1 for contact in planted):
        raise NoWalkError("the feet do not push back along the ground")
    return soles, planted


def ground_step(figure: Figure, limbs: list[Limb]) -> Vectors:
    """How far the body moves over the ground from one sample to the next."""
    slips = [
        contacts.slip(sole, figure.height)[contact & np.roll(contact, -1)]
        for sole, contact in zip(*contacts_of(figure, limbs), strict=True)
    ]
    return -np.mean([np.median(slip, axis=0) for slip in slips], axis=0)


def on_floor(sampled: SampledLoop, limbs: list[Limb]) -> SampledLoop:
    figure = sampled.figure
    clouds = [limb.sole.of(figure) for limb in limbs] or [figure.cloud()]
    floor = float(np.mean([np.percentile(c[..., 2].min(axis=1), 20) for c in clouds]))
    return sampled.moved_by(affine(np.eye(3), -floor * UP))


def moving_cycle(
    sampled: SampledLoop, skeleton: Skeleton, nodes: list[int], limbs: list[Limb]
) -> Clip:
    figure = sampled.figure
    soles, planted = contacts_of(figure, limbs)
    step, tracks = float(ground_step(figure, limbs) @ FORWARD), []
    for limb, sole, contact in zip(limbs, soles, planted, strict=True):
        mismatch = -contacts.slip(sole, figure.height) @ FORWARD - step
        held = contacts.within_reach(contact, sole, mismatch, _MOST_DRIFT * limb.length)
        tracks.append(contacts.clean_track(figure, limb, sole, held))
    strides = round(float(np.median([contacts.count_contacts(contact) for contact in planted])))
    tracks = [track._replace(contact=track.contact * strides) for track in tracks]
    return replace(_clip(sampled, skeleton, nodes, limbs, tracks, step), strides=strides)


def still_cycle(
    sampled: SampledLoop, skeleton: Skeleton, nodes: list[int], limbs: list[Limb]
) -> Clip:
    """A loop that goes nowhere. Its feet keep the place in which they are flattest."""
    everywhere = np.ones(len(sampled.figure.poses), bool)
    tracks = []
    for limb in limbs:
        sole = limb.sole.of(sampled.figure)
        track = contacts.clean_track(sampled.figure, limb, sole, everywhere)
        flat = np.full(len(sole), contacts.flattest(sole, everywhere))
        tracks.append(FootTrack(*(values[flat] for values in track)))
    return _clip(sampled, skeleton, nodes, limbs, tracks, 0.0)


def standing_pose(walk: Clip, skeleton: Skeleton, nodes: list[int], limbs: list[Limb]) -> Clip:
    """For want of an idle clip: the walk's mean pose, with each leg as it is under the body."""
    poses = walk.poses
    middles = np.argmax(poses.contact, axis=0)
    flats = [flat_sample(poses, index) for index in range(len(limbs))]
    mean = FlatPose(*(values[:-1].mean(axis=0) for values in poses))
    mean.location[:] = poses.location[middles].mean(axis=0)
    for index, (limb, middle, flat) in enumerate(zip(limbs, middles, flats, strict=True)):
        for members, chosen in ((limb.chain, middle), ([limb.end], flat)):
            columns = subtree(skeleton.parents, members)[nodes]
            mean.rotation[columns] = poses.rotation[chosen, columns]
        for name in ("foot_location", "foot_rotation", "sole", "clearance"):
            getattr(mean, name)[index] = getattr(poses, name)[flat, index]
        mean.base[index] = poses.base[poses.contact[:, index] > 0, index].mean(axis=0)
    return Clip.held(FlatPose(*(values[None] for values in mean)))


def flat_sample(poses: FlatPose, leg: int) -> int:
    return contacts.flattest(sole_on_base(poses, leg), poses.contact[:, leg] > 0)


def sole_on_base(poses: FlatPose, leg: int) -> Vectors:
    turned_sole = rotations.rotate(poses.foot_rotation[:, leg, None], poses.sole[:, leg])
    return turned_sole + poses.foot_location[:, leg, None]


def _clip(
    sampled: SampledLoop,
    skeleton: Skeleton,
    nodes: list[int],
    limbs: list[Limb],
    tracks: list[FootTrack],
    step: float,
) -> Clip:
    figure, count = sampled.figure, len(sampled.figure.poses)
    channels = Transforms(*(values[:-1, nodes] for values in sampled.loop.channels))
    parents = figure.poses[:, np.maximum(skeleton.parents[nodes], HOLDER)]
    joint = invert(parents) @ figure.poses[:, nodes] @ invert(channels.matrices())
    holder = sampled.placing @ holder_motion(sampled.loop.channels)[:-1]
    shape = np.diagonal(invert(holder) @ figure.poses[:, HOLDER], axis1=1, axis2=2)[:, :3]
    location, rotation, _ = decompose(holder)
    # The route passes under the origin if that is near the hips, and else under the hips.
    hips = figure.heads[:, [limb.hip for limb in limbs]] if limbs else figure.middle()[:, None]
    stray = tangent_part(hips.mean(axis=(0, 1)) - location.mean(axis=0), UP)
    stray *= length(stray) > 0.1 * figure.height
    centre = tangent_part(location.mean(axis=0), UP) + stray
    for values, of_holder in zip(channels, (location - centre, rotation, shape), strict=True):
        values[:, HOLDER] = of_holder
    feet = _side_by_side(tracks, count)
    poses = FlatPose(*channels, joint, np.tile(stray, (count, 1)), feet.base - centre, *feet[1:])
    closed = FlatPose(*(np.concatenate([values, values[:1]]) for values in poses))
    closed = closed._replace(
        rotation=rotations.continuous(closed.rotation),
        foot_rotation=rotations.continuous(closed.foot_rotation),
    )
    root_motion = np.outer(step * np.arange(count + 1), FORWARD)
    return Clip(closed, root_motion, (sampled.loop.first, sampled.loop.last), loops=True)


def _side_by_side(tracks: list[FootTrack], count: int) -> FootTrack:
    """The tracks with the legs along the second axis, even if there are none."""
    if tracks:
        return FootTrack(*(np.stack(values, axis=1) for values in zip(*tracks, strict=True)))
    shapes: list[tuple[int, ...]] = [(3,), (3,), (4,), (SOLE_POINTS, 3), (), ()]
    return FootTrack(*(np.zeros((count, 0, *shape)) for shape in shapes))


def in_holder_space(sampled: SampledLoop, direction: Vectors) -> Vectors:
    return unit(turned(invert(sampled.figure.poses[0, HOLDER]), direction))
