"""Find what a posture needs beyond the legs: the arms, the neck, and how far the body can lean.

Nodes are known by what moves when they are turned, so control rigs need no case of their own.
"""

from typing import NamedTuple

import numpy as np

from ..math import rotations
from ..math.arrays import TINY, Flags, Floats, Matrices, Vectors, length, unit
from ..math.local_frame import FORWARD, RIGHT, UP
from ..math.transforms import Transforms, determinant, moved, origin
from .pose import FlatPose
from .rig.character_rig import CharacterRig
from .rig.skeleton import HOLDER, RigEvaluator, subtree

_WAYS = np.array([FORWARD, -FORWARD, RIGHT, -RIGHT])
_MOST_LEAN = np.radians([28, 20, 30, 30])
_HIP_GIVE, _STIFF_HIP_GIVE = 0.1, 0.04  # leg lengths, with a knee and without
_MOST_DROP = 0.4  # of a point's height over the floor
_NUDGE = 0.3 * unit(np.array([1.0, 0.7, 0.4]))
# Shares of the body's height.
_LEAST_DROP, _MIDLINE, _SHORTEST_ARM = 0.02, 0.04, 0.08


class Joint(NamedTuple):
    node: int
    axes: Matrices  # from a turn in character space to one of its rotation channel


class Anatomy(NamedTuple):
    most_lean: Floats = _MOST_LEAN  # forward, back, right and left
    shoulders: tuple[Joint, ...] = ()  # the right and the left, if it has arms
    elbows: tuple[Joint, ...] = ()
    neck: tuple[Joint, ...] = ()  # from the lowest joint up


def find_anatomy(evaluator: RigEvaluator, rig: CharacterRig, pose: FlatPose) -> Anatomy:
    """Measure a character in one upright pose."""
    skeleton = rig.skeleton
    nodes = [node for node in rig.keyed if node not in rig.bearing_nodes]
    channels = evaluator.play(None, np.zeros(1 + len(nodes)))
    for values, own in zip(channels, pose, strict=False):
        values[:, list(rig.nodes)] = own
    holder = Transforms(*(values[0, HOLDER] for values in channels)).matrices()
    _, cloud, owners = evaluator.skin(Transforms(*(values[:1] for values in channels)))
    nudged = np.arange(1, 1 + len(nodes)), np.array(nodes, np.intp)
    channels.rotation[nudged] = rotations.multiply(
        channels.rotation[nudged], rotations.from_vector(_NUDGE)
    )
    poses = holder @ evaluator.pose(channels)
    heads, ends = origin(poses[0]), moved(poses[0], skeleton.tips)
    if len(owners):
        points = moved(holder, cloud.points()[0])
    else:
        points = ends[owners := np.flatnonzero(skeleton.deforms)]
    axes = unit(poses[..., :3, :3].swapaxes(2, 3))
    stirred = length(axes[1:] - axes[0]).max(axis=2) > 0.3 * length(_NUDGE)
    hips = heads[[leg.limb.hip for leg in rig.legs]]
    middle = hips.mean(axis=0)
    in_legs = subtree(skeleton.parents, [leg.limb.hip for leg in rig.legs]) | (rig.foot_of >= 0)
    # What a hand holds must not count toward the length of its arm.
    bones = np.unique(owners[~skeleton.is_object[owners]])
    marks, of_mark = (heads[bones], bones) if len(bones) else (points, owners)
    parts = [
        _Part(node, heads[node] - middle, marks[follows[of_mark]] - middle, follows[owners])
        for node, follows in zip(nodes, stirred, strict=True)
        if follows[of_mark].any() and not (follows & in_legs)[owners].any()
    ]

    def joint(part: _Part) -> Joint:
        above = poses[0, part.node, :3, :3] @ rotations.to_matrix(channels.rotation[0, part.node]).T
        return Joint(part.node, unit(above.T) * np.sign(determinant(above)))

    arms = [_arm(parts, side, rig.height) for side in (RIGHT, -RIGHT)]
    arms = arms if len(rig.legs) == 2 and all(arms) else []
    return Anatomy(
        _most_lean(rig, hips, points[~in_legs[owners]]),
        tuple(joint(arm[0]) for arm in arms),
        tuple(joint(arm[1]) for arm in arms if min(map(len, arms)) > 1),
        tuple(map(joint, _neck(parts, arms, points - middle, rig.height))),
    )


class _Part(NamedTuple):
    """A node, with the points that turn with it. Places are from the middle of the hips."""

    node: int
    head: Vectors
    points: Vectors  # joints, where it has any
    carried: Flags  # of the skin

    @property
    def reach(self) -> float:
        return float(length(self.points - self.head).max())


def _most_lean(rig: CharacterRig, hips: Vectors, trunk: Vectors) -> Floats:
    """The tilts about the hips that the legs can make up for, with a tail off the floor."""
    middle, has_knees = hips.mean(axis=0), all(len(leg.limb.chain) > 1 for leg in rig.legs)
    give = (_HIP_GIVE if has_knees else _STIFF_HIP_GIVE) * rig.leg_length
    for_legs = give / (np.abs((hips - middle) @ _WAYS.T).max(axis=0) + TINY)
    room = np.maximum(_MOST_DROP * trunk @ UP, _LEAST_DROP * rig.height)
    for_trunk = room[:, None] / np.maximum((trunk - middle) @ _WAYS.T, TINY)
    return np.min([_MOST_LEAN, for_legs, for_trunk.min(axis=0, initial=np.inf)], axis=0)


def _arm(parts: list[_Part], side: Vectors, height: float) -> list[_Part]:
    """The shoulder on one side and, if it has one, the elbow."""
    hanging = [
        part
        for part in parts
        if part.head @ side > _MIDLINE * height and part.head @ UP > 0
        if part.points.mean(axis=0) @ UP < part.head @ UP and part.reach > _SHORTEST_ARM * height
    ]
    if not hanging:
        return []
    longest = max(part.reach for part in hanging)
    # A collar bone reaches only a little further than the arm that hangs from it.
    shoulder = max((p for p in hanging if p.reach > 0.77 * longest), key=lambda p: p.head @ side)
    below = [p for p in parts if p.carried.any() and (p.carried <= shoulder.carried).all()]
    elbows = [p for p in below if 0.3 < p.reach / shoulder.reach < 0.72]
    return [shoulder, *sorted(elbows, key=lambda p: abs(p.reach / shoulder.reach - 0.55))[:1]]


def _neck(
    parts: list[_Part], arms: list[list[_Part]], points: Vectors, height: float
) -> list[_Part]:
    """The two lowest joints that turn the top front of the body, and no arm."""
    central = np.abs(points @ RIGHT) < 2 * _MIDLINE * height
    crown = int(np.argmax(np.where(central, points @ (UP + 0.7 * FORWARD), -np.inf)))
    turning = [
        part
        for part in parts
        if part.carried[crown] and abs(part.head @ RIGHT) < _MIDLINE * height
        if not any((part.carried & arm[0].carried).any() for arm in arms)
        if length(part.head) > 0.3 * length(points[crown])
    ]
    return sorted(turning, key=lambda part: float(length(part.head)))[:2]
