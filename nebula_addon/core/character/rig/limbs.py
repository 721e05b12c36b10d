"""Find the legs from the nodes that tread: each hip, joint, ankle and sole."""

from dataclasses import dataclass
from itertools import combinations
from typing import NamedTuple

import numpy as np

from ...math import rotations
from ...math.arrays import Flags, Floats, Indices, Vectors, angle_between, cross, length, unit
from ...math.local_frame import RIGHT, UP
from ...math.transforms import decompose, invert, moved, turned
from .figure import Figure
from .skeleton import HOLDER, Skeleton, ancestry, common_ancestor, subtree
from .treading import NEAR_FLOOR, Twins, find_twins
from .treading import NoWalkError as NoWalkError

# Shares of the body's height.
_ON_FLOOR = 0.05
_TOUCHING = 0.02
_MISSED, _BUMP = 0.005, 0.05
_WIDEST_FOOT = 0.45

SOLE_POINTS = 16
_TILTS = np.array([[0, 0, 1], [0.3, 0, 1], [-0.3, 0, 1], [0, -0.3, 1], [0, 0.3, 1], [0, 0.8, 1]])
# A leg of one piece cannot lift its heel or its side away from a slope.
_WIDE_TILTS = np.vstack([_TILTS, [[0, -0.8, 1], [0.8, 0, 1], [-0.8, 0, 1]]])
_STRAIGHT = np.radians(4)


class Sole(NamedTuple):
    rows: Indices  # of a figure's points
    padding: Floats  # how far above the ground each one is when it touches

    def of(self, figure: Figure) -> Vectors:
        return figure.cloud(self.rows) - self.padding[:, None] * UP


def _choose_sole(figure: Figure, rows: Indices, tilts: Vectors) -> Sole:
    """Choose the few points of a foot that can be its lowest, on level or sloping ground."""
    whole = Sole(rows, np.zeros(len(rows))) if figure.has_skin else _of_joints(figure, rows)
    cloud = whole.of(figure)
    levels = cloud @ tilts.T
    extremes = np.unique(np.argmin(levels, axis=1))
    flat = cloud[np.argmin(cloud[..., 2].mean(axis=1))]
    underside = np.flatnonzero(flat[:, 2] < flat[:, 2].min() + 0.01 * figure.height)
    chosen = _spread(flat, [int(np.argmin(flat[:, 2]))], extremes, SOLE_POINTS - 3)
    chosen = _spread(flat, chosen, np.union1d(underside, extremes), SOLE_POINTS)
    # A coarse foot has places to spare, for what a bump can reach between its corners.
    over = (levels - levels.min(axis=1, keepdims=True)).min(axis=(0, 2))
    near = np.union1d(chosen, np.flatnonzero(over < _BUMP * figure.height))
    chosen = (
        _spread(flat, list(dict.fromkeys(chosen)), near, SOLE_POINTS) if figure.has_skin else chosen
    )
    # An even spread can pass over the very tip of a toe, which then digs in.
    for place in range(SOLE_POINTS - 1, SOLE_POINTS // 2, -1):
        depth = (levels[:, chosen].min(axis=1, keepdims=True) - levels).max(axis=(0, 2))
        if depth.max() < _MISSED * figure.height:
            break
        chosen[place] = int(np.argmax(depth > (1 - 1e-4) * depth.max()))
    return Sole(whole.rows[chosen], whole.padding[chosen])


def _of_joints(figure: Figure, rows: Indices) -> Sole:
    """Joints have no sole, so each is taken to touch at its usual planted height."""
    if len(set(figure.owners[rows])) > 1:
        # With an ankle and a toe to stand on, a bone's tail is a needless guess.
        rows = rows[np.unique(figure.owners[rows], return_index=True)[1]]
    planted = np.percentile(figure.levels(rows), 10, axis=0)
    low = planted < planted.min() + 0.15 * figure.height
    rows, planted = rows[low], planted[low]
    # If they stand just above zero, that is the floor that they were animated on.
    floor = 0.0 if 0 < planted.min() < 0.1 * figure.height else planted.min()
    return Sole(rows, planted - floor)


def _spread(points: Vectors, chosen: list[int], pool: Indices, count: int) -> list[int]:
    while len(chosen) < count:
        distance = length(points[pool, None] - points[chosen]).min(axis=1)
        # A sole is often symmetric, and rounding must not choose between its sides.
        furthest = pool[distance > (1 - 1e-4) * distance.max()]
        chosen = [*chosen, int(furthest[-1] if len(furthest) else pool[0])]
    return chosen


@dataclass(frozen=True)
class Limb:
    chain: tuple[int, ...]  # from the hip down, without the foot; empty for a rigid leg
    foot: int | None  # None where the chain ends in a tip that cannot be turned
    detached: tuple[int, ...]  # nodes that follow the leg but are not parented to it
    sole: Sole
    tip: Vectors  # the ankle or the tip, in the space of `end`
    hinges: Vectors  # each inner joint's axis, in the space of the link above
    bends: Floats  # and its usual angle
    length: float  # from the hip to the ground

    @property
    def end(self) -> int:
        return self.chain[-1] if self.foot is None else self.foot

    @property
    def hip(self) -> int:
        return self.chain[0] if self.chain else self.end


def find_limbs(
    skeleton: Skeleton,
    figure: Figure,
    treading: list[int],
    feet: list[int] | None = None,
    twins: Twins | None = None,
    ankle_shift: int = 0,
    all_bear: bool = False,
) -> list[Limb]:
    """The legs of a figure in character space. `feet` are the user's choice of ankles.

    `ankle_shift` takes each ankle so many joints further down than the one that looks like it.
    With `all_bear`, a foot need not stay on the floor of the others.
    """
    parents = _physical_parents(skeleton, figure, treading)
    treading = treading if feet else _without_trunk(parents, figure, treading)
    groups = _group_by_leg(parents, figure, treading)
    groups = groups if feet or all_bear else _bearing_weight(figure, groups, twins or {})
    if len(groups) < 2:
        raise NoWalkError("fewer than two feet touch the ground")
    trunk = {
        node
        for one, other in combinations(groups, 2)
        for node in ancestry(parents, common_ancestor(parents, [one[0], other[0]]))
    }
    limbs = [
        _limb(skeleton, parents, figure, group, trunk, feet or [], ankle_shift) for group in groups
    ]
    limbs = limbs if feet else _without_arms(figure, limbs)
    return sorted(limbs, key=lambda limb: limb.end)


def paired_legs(skeleton: Skeleton, limbs: list[Limb], twins: Twins) -> list[Limb]:
    """The legs that have a part whose mirror image is in another."""
    inside = [set(np.flatnonzero(legs_of(skeleton, [limb])).tolist()) for limb in limbs]
    mirrored = [{twin for node in own for twin in twins.get(node, ())} - own for own in inside]
    return [limb for limb, own in zip(limbs, mirrored, strict=True) if any(own & o for o in inside)]


def only_legs_come_low(skeleton: Skeleton, figure: Figure, limbs: list[Limb]) -> bool:
    """Whether these legs are all that comes near the floor, so that no other can be hidden."""
    near = figure.owners[figure.lows < figure.lows.min() + 2 * NEAR_FLOOR * figure.height]
    return bool(limbs) and bool(legs_of(skeleton, limbs)[near].all())


def low_nodes(figure: Figure, within: float = _TOUCHING) -> list[int]:
    """The nodes whose skin comes within this share of the height of the floor, which is at zero."""
    touches = (figure.lows < within * figure.height) & figure.has_skin
    return np.unique(figure.owners[touches]).tolist()


def missed_feet(
    skeleton: Skeleton, figure: Figure, limbs: list[Limb], twins: Twins | None = None
) -> list[int]:
    """The low nodes that are in none of these legs, but are paired and stay down as feet do."""
    low, in_legs = low_nodes(figure), legs_of(skeleton, limbs)
    down = {n: figure.lowest([n]) < _TOUCHING * figure.height for n in low if not in_legs[n]}
    resting = [node for node in down if down[node].mean() > 0.3]
    twins = (twins or find_twins(skeleton, figure)) if resting and limbs else {}
    return [node for node in resting if set(twins.get(node, ())) & set(low)]


def legs_of(skeleton: Skeleton, limbs: list[Limb]) -> Flags:
    """Which nodes are in these legs."""
    return subtree(skeleton.parents, [n for limb in limbs for n in (limb.hip, *limb.detached)])


def _excursion(positions: Vectors) -> Floats:
    return np.ptp(positions[..., 1], axis=0)


def _physical_parents(skeleton: Skeleton, figure: Figure, treading: list[int]) -> Indices:
    """The hierarchy as it moves: a free foot hangs from the shin that it keeps up with."""
    parents, heads = skeleton.parents.copy(), figure.heads
    stride = _excursion(figure.cloud(figure.carried_by(treading))).max()
    bodies = np.unique(figure.owners)
    to_body = invert(figure.poses[:, bodies])
    level = heads[..., 2].mean(axis=0)
    for node in treading:
        # A front foot may step half as far as a hind one.
        own = _excursion(figure.cloud(figure.carried_by([node]))).max()
        swings = _excursion(heads) > min(0.4 * stride, 0.7 * own)
        while node != HOLDER:
            in_parent = moved(invert(figure.poses[:, parents[node]]), heads[:, node])
            if swings[node] and _wander(in_parent, figure.poses[0, parents[node]]) > 0.08 * stride:
                in_body = moved(to_body, heads[:, node, None])
                wander = _wander(in_body, figure.poses[0, bodies])
                reach = length(heads[:, bodies] - heads[:, node, None]).mean(axis=0)
                fits = (level[bodies] > level[node]) & ~subtree(parents, [node])[bodies]
                fits &= wander < np.minimum(0.2 * reach, 0.08 * stride)
                if fits.any():
                    parents[node] = bodies[fits][np.argmin((wander + 0.02 * reach)[fits])]
            node = int(parents[node])
    return parents


def _wander(local: Vectors, pose: Floats) -> Floats:
    """How far a point strays from its mean place in a node's space, in the figure's units."""
    return length(turned(pose, local - local.mean(axis=0))).mean(axis=0)


def _without_trunk(parents: Indices, figure: Figure, treading: list[int]) -> list[int]:
    """A low belly may swing along with the feet, but it has legs that hang from it far apart."""
    places = {node: figure.middle(figure.carried_by([node])).mean(axis=0) for node in treading}

    def is_trunk(node: int) -> bool:
        below = [places[n] for n in treading if n != node and node in ancestry(parents, n)]
        return bool(below) and np.ptp(below, axis=0)[0] > _WIDEST_FOOT * figure.height

    return [node for node in treading if not is_trunk(node)]


def _group_by_leg(parents: Indices, figure: Figure, treading: list[int]) -> list[list[int]]:
    places = {node: figure.middle(figure.carried_by([node])) for node in treading}
    sweeps = {node: own[:, 1] for node, own in places.items()}

    def share_a_leg(one: int, other: int) -> bool:
        """Toes swing together from where they fork. Legs fork at hips, which do not swing."""
        fork = common_ancestor(parents, [one, other])
        if fork in (one, other):
            return True
        branches = [
            line[line.index(fork) + 1] for line in (ancestry(parents, n) for n in (one, other))
        ]
        sweep = np.ptp(sweeps[one])
        together = np.ptp(sweeps[one] - sweeps[other]) < 0.6 * sweep
        # The diagonal legs of a trot swing together too.
        if length(places[one] - places[other]).mean() > _WIDEST_FOOT * figure.height:
            return False
        return bool(together and _excursion(figure.heads[:, branches]).min() > 0.4 * sweep)

    groups: list[list[int]] = []
    for node in treading:
        if group := next((group for group in groups if share_a_leg(node, group[0])), None):
            group.append(node)
        else:
            groups.append([node])
    return groups


def _bearing_weight(figure: Figure, groups: list[list[int]], twins: Twins) -> list[list[int]]:
    """A foot or its twin stays on the floor for a while. A low hand or a hem only brushes it."""
    lows = np.array([figure.lowest(group) for group in groups])
    floor = np.percentile(lows.min(axis=0), 30)
    down = np.mean(lows < floor + _ON_FLOOR * figure.height, axis=1)
    bearing = [
        group for group, share in zip(groups, down, strict=True) if share > 0.45 * down.max()
    ]
    mirrored = {twin for group in bearing for twin in twins.get(group[0], ())}
    return [group for group in groups if group in bearing or group[0] in mirrored]


def _without_arms(figure: Figure, limbs: list[Limb]) -> list[Limb]:
    """What hangs from far above the hips is a leg only if it is down for much of the time."""
    lows = np.array([limb.sole.of(figure)[..., 2].min(axis=1) for limb in limbs])
    hips = np.array([figure.heads[:, limb.hip, 2].mean() for limb in limbs]) - lows.min()
    down = np.mean(lows < lows.min(axis=1, keepdims=True) + _ON_FLOOR * figure.height, axis=1)
    is_leg = (hips < 1.5 * np.sort(hips)[1]) | (down > 0.35)
    return [limb for limb, keep in zip(limbs, is_leg, strict=True) if keep]


def _limb(
    skeleton: Skeleton,
    parents: Indices,
    figure: Figure,
    group: list[int],
    trunk: set[int],
    feet: list[int],
    ankle_shift: int,
) -> Limb:
    ends = [n for n in group if subtree(parents, [n])[group].sum() == 1]
    path = [node for node in ancestry(parents, common_ancestor(parents, ends)) if node not in trunk]
    if not path:
        raise NoWalkError("the feet have no legs of their own")
    path = _from_hip(figure, path, int(parents[path[0]]))
    floor = figure.lowest(group).min()
    heights = figure.heads[:, path, 2].min(axis=0) - floor
    span = float(length(np.diff(figure.heads[0, path], axis=0)).sum() + max(heights[-1], 0))
    chosen = [node for node in path if node in feet]
    path = _without_twist_bones(figure, path, span, keep=chosen)
    foot = chosen[0] if chosen else _ankle(figure, parents, path, floor, span)
    if ankle_shift and len(path) > 2:
        place = max((len(path) if foot is None else path.index(foot)) + ankle_shift, 2)
        foot = path[place] if place < len(path) else None
    chain = path[: path.index(foot)] if foot is not None else path
    end = chain[-1] if foot is None else foot
    carried = subtree(parents, [end])
    heel = np.isin(figure.owners, chain[-1:]) & figure.has_skin
    heel &= figure.lows < floor + 0.02 * figure.height
    points = np.flatnonzero(carried[figure.owners] | heel)
    tip = np.zeros(3) if foot is not None else _tip(figure, points, end)
    carried[chain] = True
    detached = np.flatnonzero(carried & (parents != skeleton.parents))
    hinges, bends = _hinges(figure, chain, moved(figure.poses[:, end], tip))
    if foot is not None:
        joints = figure.heads[:, [*chain, foot]]
        span = float(length(np.diff(joints[0], axis=0)).sum() + joints[:, -1, 2].min() - floor)
    span = max(span, figure.height / 10)  # feet that float free have no leg to measure
    return Limb(
        tuple(chain),
        foot,
        tuple(map(int, detached)),
        _choose_sole(figure, points, _TILTS if chain else _WIDE_TILTS),
        tip,
        hinges,
        bends,
        span,
    )


def _from_hip(figure: Figure, path: list[int], trunk: int) -> list[int]:
    """Drop the pelvis and shoulder bones at the top, which hardly swing."""
    turns = decompose(invert(figure.poses[:, [trunk]]) @ figure.poses[:, path]).rotation
    swing = length(rotations.to_vector(rotations.multiply(turns, rotations.inverse(turns[0]))))
    swing = np.ptp(swing, axis=0)
    if swing.max() < _STRAIGHT:
        # A leg that only floats to and fro is one piece, from as far up as it floats.
        travel = _excursion(figure.heads[:, path] - figure.heads[:, [trunk]])
        floats = travel[-1] > _ON_FLOOR * figure.height
        return [path[int(np.argmax(travel >= 0.7 * travel[-1])) if floats else -1]]
    return path[int(np.argmax(swing >= min(0.3 * swing.max(), np.radians(15)))) :]


def _without_twist_bones(
    figure: Figure, path: list[int], span: float, keep: list[int]
) -> list[int]:
    """Drop nodes that only divide a straight link, or that sit on the joint before."""
    heads = figure.heads
    apart = [path[0]]
    for node in path[1:]:
        if node in keep or length(heads[0, node] - heads[0, apart[-1]]) > 0.02 * span:
            apart.append(node)
    links = np.diff(heads[:, apart], axis=1)
    bends = angle_between(links[:, :-1], links[:, 1:]).max(axis=0, initial=0.0)
    straight = {node for node, bend in zip(apart[1:-1], bends, strict=True) if bend < _STRAIGHT}
    jointed = [node for node in apart if node in keep or node not in straight]
    return jointed if len(jointed) > 2 else apart


def _ankle(
    figure: Figure, parents: Indices, path: list[int], floor: float, span: float
) -> int | None:
    """The first node under the knee that is low, or that stands on a broad sole."""
    if len(path) == 1:
        return path[0]
    for index in range(min(2, len(path) - 1), len(path)):
        points = figure.cloud(np.flatnonzero(subtree(parents, [path[index]])[figure.owners]))
        if not points.size:
            break
        if _is_shank(figure, path[index:], span):
            continue
        height = figure.heads[:, path[index], 2].min() - floor
        flattest = points[np.argmin(points[..., 2].mean(axis=1))]
        sole = flattest[flattest[:, 2] < flattest[:, 2].min() + 0.05 * span]
        if height < 0.25 * span or (index > 1 and length(np.ptp(sole, axis=0)) > 0.7 * height):
            return path[index]
    return None


def _is_shank(figure: Figure, path: list[int], span: float) -> bool:
    """Whether a path's first link stands steeply on the rest, as that under a dog's hock does."""
    if not len(figure.carried_by(path[1:] or np.zeros(0, np.intp))):
        return False
    own, below = figure.heads[:, path[:2], 2].T
    is_down = below <= np.median(below)
    drop = np.median((own - below)[is_down]) / span
    has_skin = len(figure.carried_by(path[:1]))
    clear = (
        np.median((figure.lowest(path[:1]) - figure.lowest(path[1:]))[is_down]) if has_skin else 0
    )
    # A big boot drops far to its toes too, but it has a heel on the ground.
    return bool(drop > (0.15 if clear > 0.05 * span and figure.has_skin else 0.23))


def _tip(figure: Figure, points: Indices, end: int) -> Vectors:
    cloud = figure.cloud(points)
    lowest = cloud[np.arange(len(cloud)), np.argmin(cloud[..., 2], axis=1)]
    down = lowest[:, 2] <= np.median(lowest[:, 2])
    return moved(invert(figure.poses[down, end]), lowest[down]).mean(axis=0)


def _hinges(figure: Figure, chain: list[int], ankle: Vectors) -> tuple[Vectors, Floats]:
    links = unit(np.diff(np.concatenate([figure.heads[:, chain], ankle[:, None]], axis=1), axis=1))
    upper, lower = links[:, :-1], links[:, 1:]
    # A knee that the clip never bends is taken to point forward.
    normals = cross(upper, lower) - 0.01 * RIGHT
    poses = figure.poses[:, chain[:-1]]
    handedness = np.sign(np.linalg.det(poses))[..., None]
    hinges = unit((unit(turned(invert(poses), normals)) * length(normals)[..., None]).mean(axis=0))
    return hinges * handedness[0], np.maximum(angle_between(upper, lower).mean(axis=0), 0.05)
