"""Find what to key for each leg, by nudging the rig and watching what follows.

In a plain skeleton these are the leg's own bones. In a control rig they are its IK or FK controls.
"""

from typing import NamedTuple

import numpy as np

from ...math import rotations
from ...math.arrays import Flags, Matrices, Quaternions, Vectors, cross, length, unit
from ...math.transforms import Transforms, decompose, invert, moved, origin, turned
from .limbs import Limb, NoWalkError
from .skeleton import HOLDER, RigEvaluator, Skeleton, ancestry

_TURN = 0.1 * unit(np.array([1.0, 0.7, 0.4]))
_TOLERANCE = 0.25  # of a nudge


class Control(NamedTuple):
    node: int
    follows: int  # the node of the leg whose change it takes on
    turns: bool
    moves: bool


def turned_by(rotation: Quaternions, pose: Quaternions, turn: Quaternions) -> Quaternions:
    """The rotation channel of a node, posed so, once `turn` is added in the holder's space."""
    local = rotations.multiply(rotations.inverse(pose), rotations.multiply(turn, pose))
    return rotations.multiply(rotation, local)


def location_change(
    skeleton: Skeleton, node: int, parent_pose: Matrices, shift: Vectors
) -> Vectors:
    """What to add to a node's location channel to shift it in the holder's space."""
    return turned(invert(parent_pose[..., :3, :3] @ skeleton.location_axes[node]), shift)


def find_controls(
    evaluator: RigEvaluator, bent: Transforms, limb: Limb, animated: Flags
) -> list[Control]:
    """The controls of one leg. `bent` is a single pose in which it has room to move."""
    skeleton = evaluator.skeleton
    joints = [*limb.chain, *([] if limb.foot is None else [limb.foot])]
    loose = {*limb.detached, *([limb.foot] if len(limb.chain) < 2 else [])}
    toes = [Control(node, limb.end, True, True) for node in limb.detached if node not in joints]
    if not skeleton.constrained[joints].any():
        own = [Control(n, n, True, n in loose and bool(skeleton.movable[n])) for n in joints]
        return own + toes
    candidates = _candidates(skeleton, joints, animated)
    probe = _Probe(evaluator, bent, limb, candidates)
    turners = [probe.turner(node) for node in limb.chain]
    controls = [
        Control(turner, node, True, False)
        for turner, node in zip(turners, limb.chain, strict=True)
        if turner is not None and None not in turners
    ]
    if None in turners or limb.foot in loose:
        mover = probe.mover()
        if mover is None:
            raise NoWalkError(f'no bone of the rig moves the foot "{skeleton.names[limb.end]}"')
        turns = limb.foot is not None and probe.turns(mover, limb.foot)
        controls.append(Control(mover, limb.end, turns, True))
        # A pole that stayed behind could flip the knee.
        poles = [n for n in candidates if skeleton.poles[n] and skeleton.movable[n] and limb.chain]
        controls += [Control(pole, limb.hip, False, True) for pole in poles]
        if turns:
            return controls
    if limb.foot is not None and (turner := probe.turner(limb.foot)) is not None:
        controls.append(Control(turner, limb.foot, True, False))
    return controls


def find_roots(
    evaluator: RigEvaluator, still: Transforms, size: float, animated: Flags
) -> list[int]:
    """The nodes that shift the whole body, or none where only the holder can."""
    skeleton = evaluator.skeleton
    # An IK target that no clip moves is the user's to key.
    is_free = ~skeleton.constrained & (animated | ~skeleton.is_object)
    roots = np.flatnonzero((skeleton.parents == HOLDER) & is_free)
    if not skeleton.is_armature or not len(roots):
        return []
    shift = 0.05 * size * unit(_TURN)
    pair = _repeated(still, 2)
    for root in roots.tolist():
        pair.location[1, root] += location_change(skeleton, root, np.eye(4), shift)
    poses, cloud, _ = evaluator.skin(pair)
    body = np.concatenate([origin(poses[:, skeleton.deforms]), cloud.points()], axis=1)
    follows = length(body[1] - body[0] - shift).max() < 0.02 * length(shift)
    return [int(root) for root in roots] if follows else []


def _repeated(channels: Transforms, count: int) -> Transforms:
    return Transforms(*(np.repeat(values[None], count, axis=0) for values in channels))


def _candidates(skeleton: Skeleton, joints: list[int], animated: Flags) -> list[int]:
    """All that the leg depends on and an animator could key, the likeliest first."""
    found, waiting = set(), list(joints)
    while waiting:
        node = waiting.pop()
        if node != HOLDER and node not in found:
            found.add(node)
            waiting += [int(skeleton.parents[node]), *skeleton.reads[node]]
    usable = [n for n in found if animated[n] or n in joints or not skeleton.constrained[n]]
    return sorted(usable, key=lambda n: (not animated[n], len(ancestry(skeleton.parents, n)), n))


class _Probe:
    def __init__(
        self, evaluator: RigEvaluator, bent: Transforms, limb: Limb, candidates: list[int]
    ) -> None:
        self._evaluator, self._candidates = evaluator, candidates
        self._bent, self._limb = bent, limb
        self._poses = evaluator.pose(_repeated(bent, 1))[0]
        self._ankle = moved(self._poses[limb.end], limb.tip)
        leg = origin(self._poses[limb.hip]) - self._ankle
        self._shift = 0.04 * leg if limb.chain else 0.04 * limb.length * unit(_TURN)

    def turner(self, joint: int) -> int | None:
        """A node on this joint that turns it, and turns nothing above it."""
        heads = origin(self._poses)
        near = length(heads - heads[joint]) < length(self._shift)
        return next((n for n in self._candidates if near[n] and self.turns(n, joint)), None)

    def turns(self, node: int, joint: int) -> bool:
        nudged = _repeated(self._bent, 1)
        before = decompose(self._poses).rotation
        turn = rotations.from_vector(_TURN)
        nudged.rotation[0, node] = turned_by(self._bent.rotation[node], before[node], turn)
        after = self._evaluator.pose(nudged)[0]
        if joint != self._limb.foot:
            # Twist bones share out a link's turn, so go by where its far end is carried.
            link = self._far_end(self._poses, joint) - origin(self._poses[joint])
            seen = self._far_end(after, joint) - self._far_end(self._poses, joint)
            return bool(length(seen - cross(_TURN, link)) < _TOLERANCE * length(cross(_TURN, link)))
        change = rotations.multiply(
            decompose(after[joint]).rotation, rotations.inverse(before[joint])
        )
        return bool(length(rotations.to_vector(change) - _TURN) < _TOLERANCE * length(_TURN))

    def _far_end(self, poses: Matrices, link: int) -> Vectors:
        limb = self._limb
        if link == limb.chain[-1] and limb.foot in limb.detached:
            return moved(poses[link] @ invert(self._poses[link]), self._ankle)
        if link == limb.chain[-1]:
            return moved(poses[limb.end], limb.tip)
        return origin(poses[limb.chain[limb.chain.index(link) + 1]])

    def mover(self) -> int | None:
        return next((node for node in self._candidates if self._moves_ankle(node)), None)

    def _moves_ankle(self, node: int) -> bool:
        skeleton, limb = self._evaluator.skeleton, self._limb
        if not skeleton.movable[node]:
            return False
        nudged = _repeated(self._bent, 1)
        parent_pose = self._poses[skeleton.parents[node]]
        nudged.location[0, node] += location_change(skeleton, node, parent_pose, self._shift)
        after = self._evaluator.pose(nudged)[0]
        miss = moved(after[limb.end], limb.tip) - self._ankle - self._shift
        drift = origin(after[limb.hip]) - origin(self._poses[limb.hip]) if limb.chain else 0 * miss
        return bool(max(length(miss), length(drift)) < _TOLERANCE * length(self._shift))
