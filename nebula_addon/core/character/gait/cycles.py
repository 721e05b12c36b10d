"""Turn a looped clip into a Cycle: stood on the floor, facing forward, its feet cleaned."""

from dataclasses import dataclass, replace

import numpy as np

from ...math import rotations
from ...math.arrays import Flags, Matrices, Vectors, length, tangent_part, unit
from ...math.local_frame import AXES, FORWARD, UP, frame_from, nearest_axis
from ...math.transforms import Transforms, affine, decompose, invert, rigid, turned
from . import stance
from .figure import Figure
from .footing import NoWalkError
from .gait import Cycle, Poses
from .limbs import Limb
from .looping import Loop, holder_motion
from .skeleton import HOLDER, Skeleton, subtree
from .soles import SOLE_POINTS
from .stance import FootTrack

_SAME_DIRECTION = np.cos(np.radians(4))
_LEAST_CONTACT = 0.06  # of the loop
_MOST_DRIFT = 0.4  # leg lengths that locking may move a foot by


@dataclass(frozen=True)
class Take:
    """A loop and its figure, with the move from clip space to where the figure now is."""

    loop: Loop
    figure: Figure
    placing: Matrices

    def moved_by(self, matrix: Matrices) -> "Take":
        return Take(self.loop, self.figure.moved_by(matrix), matrix @ self.placing)

    def turned_to(self, up: Vectors, forward: Vectors) -> "Take":
        """Make these directions its up and its forward."""
        return self.moved_by(rigid(rotations.inverse(frame_from(up, forward)), np.zeros(3)))


def snapped(direction: Vectors) -> Vectors:
    axis = AXES[nearest_axis(direction)]
    return axis if axis @ direction > _SAME_DIRECTION else direction


def contacts_of(figure: Figure, limbs: list[Limb]) -> tuple[list[Vectors], list[Flags]]:
    soles = [limb.sole.of(figure) for limb in limbs]
    contacts = [stance.find_contact(sole, figure.height) for sole in soles]
    if not all(_LEAST_CONTACT <= contact.mean() < 1 for contact in contacts):
        raise NoWalkError("the feet do not push back along the ground")
    return soles, contacts


def ground_step(figure: Figure, limbs: list[Limb]) -> Vectors:
    """How far the body moves over the ground from one sample to the next."""
    slips = [
        stance.slip(sole, figure.height)[contact & np.roll(contact, -1)]
        for sole, contact in zip(*contacts_of(figure, limbs), strict=True)
    ]
    return -np.mean([np.median(slip, axis=0) for slip in slips], axis=0)


def on_floor(take: Take, limbs: list[Limb]) -> Take:
    figure = take.figure
    clouds = [limb.sole.of(figure) for limb in limbs] or [figure.cloud()]
    floor = float(np.mean([np.percentile(c[..., 2].min(axis=1), 20) for c in clouds]))
    return take.moved_by(affine(np.eye(3), -floor * UP))


def moving_cycle(take: Take, skeleton: Skeleton, nodes: list[int], limbs: list[Limb]) -> Cycle:
    figure = take.figure
    count = len(figure.poses)
    soles, contacts = contacts_of(figure, limbs)
    step, tracks = float(ground_step(figure, limbs) @ FORWARD), []
    for limb, sole, contact in zip(limbs, soles, contacts, strict=True):
        mismatch = -stance.slip(sole, figure.height) @ FORWARD - step
        held = stance.within_reach(contact, sole, mismatch, _MOST_DRIFT * limb.length)
        tracks.append(stance.clean_track(figure, limb, sole, held))
    strides = round(float(np.median([stance.count_contacts(contact) for contact in contacts])))
    tracks = [track._replace(contact=track.contact * strides) for track in tracks]
    return Cycle(
        _poses(take, skeleton, nodes, limbs, tracks),
        (take.loop.first, take.loop.last),
        strides,
        stride=step * count / strides,
        lead=float(np.argmax(tracks[0].contact)) * strides / count,
    )


def still_cycle(take: Take, skeleton: Skeleton, nodes: list[int], limbs: list[Limb]) -> Cycle:
    """A clip that goes nowhere. Its feet keep the place in which they are flattest."""
    everywhere = np.ones(len(take.figure.poses), bool)
    tracks = []
    for limb in limbs:
        sole = limb.sole.of(take.figure)
        track = stance.clean_track(take.figure, limb, sole, everywhere)
        flat = np.full(len(sole), stance.flattest(sole, everywhere))
        tracks.append(FootTrack(*(values[flat] for values in track)))
    return Cycle(_poses(take, skeleton, nodes, limbs, tracks), (take.loop.first, take.loop.last))


def standing_cycle(walk: Cycle, skeleton: Skeleton, nodes: list[int], limbs: list[Limb]) -> Cycle:
    """For want of an idle clip: the walk's mean pose, with each leg as it is under the body."""
    poses = walk.poses
    middles = np.argmax(poses.contact, axis=0)
    flats = [flat_sample(poses, index) for index in range(len(limbs))]
    mean = Poses(*(values[:-1].mean(axis=0) for values in poses))
    mean.location[:] = poses.location[middles].mean(axis=0)
    for index, (limb, middle, flat) in enumerate(zip(limbs, middles, flats, strict=True)):
        for members, chosen in ((limb.chain, middle), ([limb.end], flat)):
            columns = subtree(skeleton.parents, members)[nodes]
            mean.rotation[columns] = poses.rotation[chosen, columns]
        for name in ("foot_location", "foot_rotation", "sole", "clearance"):
            getattr(mean, name)[index] = getattr(poses, name)[flat, index]
        mean.base[index] = poses.base[poses.contact[:, index] > 0, index].mean(axis=0)
    return replace(walk, poses=Poses(*(np.stack([values] * 2) for values in mean)), stride=0.0)


def flat_sample(poses: Poses, leg: int) -> int:
    return stance.flattest(sole_on_base(poses, leg), poses.contact[:, leg] > 0)


def sole_on_base(poses: Poses, leg: int) -> Vectors:
    turned_sole = rotations.rotate(poses.foot_rotation[:, leg, None], poses.sole[:, leg])
    return turned_sole + poses.foot_location[:, leg, None]


def _poses(
    take: Take, skeleton: Skeleton, nodes: list[int], limbs: list[Limb], tracks: list[FootTrack]
) -> Poses:
    figure, count = take.figure, len(take.figure.poses)
    channels = Transforms(*(values[:-1, nodes] for values in take.loop.channels))
    parents = figure.poses[:, np.maximum(skeleton.parents[nodes], HOLDER)]
    joint = invert(parents) @ figure.poses[:, nodes] @ invert(channels.matrices())
    holder = take.placing @ holder_motion(take.loop.channels)[:-1]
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
    poses = Poses(*channels, joint, np.tile(stray, (count, 1)), feet.base - centre, *feet[1:])
    closed = Poses(*(np.concatenate([values, values[:1]]) for values in poses))
    return closed._replace(
        rotation=rotations.continuous(closed.rotation),
        foot_rotation=rotations.continuous(closed.foot_rotation),
    )


def _side_by_side(tracks: list[FootTrack], count: int) -> FootTrack:
    """With the legs along the second axis, even if there are none."""
    if tracks:
        return FootTrack(*(np.stack(values, axis=1) for values in zip(*tracks, strict=True)))
    shapes: list[tuple[int, ...]] = [(3,), (3,), (4,), (SOLE_POINTS, 3), (), ()]
    return FootTrack(*(np.zeros((count, 0, *shape)) for shape in shapes))


def in_holder_space(take: Take, direction: Vectors) -> Vectors:
    return unit(turned(invert(take.figure.poses[0, HOLDER]), direction))
