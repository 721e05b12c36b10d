"""Carry a clip over to a skeleton with the same joints, from a file that may differ in all else:
its scale, the prefix of its names, its bones' axes and its rest pose.
"""

import re
from collections import Counter
from collections.abc import Sequence
from itertools import permutations, product
from typing import NamedTuple

import numpy as np

from ...math import rotations
from ...math.arrays import Flags, Floats, Indices, Matrices, Vectors, angle_between, length, unit
from ...math.transforms import affine, invert, moved, origin, turned, without_scale
from ..rig.skeleton import NO_PARENT, ancestry

# Of a skeleton's size.
_STILL = 1e-3
_MINOR = 0.15  # the reach of fingers, toes and eyes
_SHORTEST_LINK = 0.01
_OFF_THE_FLOOR = 0.1
# Between two builds of body, bones point this differently in the same posture.
_BUILD_ANGLE = np.radians(25)
_SPREAD = 0.1
_SAME_ANGLE = np.radians(2)
_MOST_TWIST = np.radians(60)  # of a posture; bone axes differ by right angles
_SIGNED = (
    np.eye(3)[list(o)] * s for o in permutations(range(3)) for s in product((1, -1), repeat=3)
)
_RIGHT_ANGLE_TURNS = np.array([turn for turn in _SIGNED if np.linalg.det(turn) > 0])


class Joints(NamedTuple):
    """A skeleton at rest. Parents come before their children."""

    names: Sequence[str]
    parents: Indices
    rest: Matrices
    deforms: Flags  # and is no control

    @property
    def size(self) -> float:
        return float(np.ptp(origin(self.rest), axis=0).max()) or 1.0


Pairs = dict[int, int]  # for a joint of the character, the clip's


def match_names(clip: Sequence[str], character: Sequence[str]) -> Pairs:
    """Pair joints by name, whatever its letter case, separators, namespace or common prefix."""
    sides = [[_plain(name) for name in names] for names in (clip, character)]
    options = []
    for prefixes in product(*map(_common_prefixes, sides)):
        theirs, ours = (
            {name.removeprefix(prefix): index for index, name in enumerate(names)}
            for names, prefix in zip(sides, prefixes, strict=True)
        )
        options.append({ours[name]: theirs[name] for name in ours.keys() & theirs.keys()})
    theirs = {name: index for index, name in enumerate(clip)}
    exact = {index: theirs[name] for index, name in enumerate(character) if name in theirs}
    return dict(sorted((max(options, key=len) | exact).items()))


def _plain(name: str) -> str:
    return re.sub(r".*[:|]|[\W_]", "", name).casefold()


def _common_prefixes(names: list[str]) -> list[str]:
    counts = Counter(name[:end] for name in names for end in range(1, len(name)))
    return ["", *(prefix for prefix, count in counts.items() if count > len(names) / 2)]


def left_over(clip: Joints, posed: Matrices, pairs: Pairs) -> tuple[list[str], list[str]]:
    """The joints that the clip moves and the character lacks: those that matter, and the rest."""
    paired = set(pairs.values())
    if not paired:
        return list(clip.names), []
    above = {joint for own in paired for joint in ancestry(clip.parents, own)}
    major: list[str] = []
    minor: list[str] = []
    for joint in sorted(set(np.flatnonzero(clip.deforms).tolist()) - paired):
        anchor = _nearest_above(clip.parents, joint, paired)
        # A root above all the others passes its motion on to them.
        if (anchor is None and joint in above) or not _moves(clip, posed, joint):
            continue
        is_major = _reach(clip, joint, anchor) > _MINOR * clip.size
        # Free of the body, it is a prop or an IK target; unless the body itself is what is missing.
        matters = is_major and (anchor is not None or len(paired) < clip.deforms.sum() / 2)
        (major if matters else minor).append(clip.names[joint])
    return major, minor


def undriven_legs(character: Joints, up: Vectors, pairs: Pairs) -> list[str]:
    """The character's joints that reach down to its floor, and that the clip lacks."""
    heights = origin(character.rest) @ up / character.size
    floor, legs = heights[list(pairs)].min(), set()
    for joint in np.flatnonzero(
        character.deforms & (heights < floor + _OFF_THE_FLOOR / 2)
    ).tolist():
        line = ancestry(character.parents, joint)
        anchor = next((other for other in reversed(line) if other in pairs), None)
        if anchor is not None and heights[anchor] - heights[joint] > 2 * _MINOR:
            legs.update(line[line.index(anchor) + 1 :])
    return [character.names[joint] for joint in sorted(legs)]


def _nearest_above(parents: Indices, joint: int, among: set[int] | Pairs) -> int | None:
    return next((other for other in ancestry(parents, joint)[-2::-1] if other in among), None)


def _reach(joints: Joints, joint: int, anchor: int | None) -> float:
    places = origin(joints.rest)
    return np.inf if anchor is None else float(length(places[joint] - places[anchor]))


def _moves(joints: Joints, posed: Matrices, joint: int) -> bool:
    parent = joints.parents[joint]
    local = posed[:, joint] if parent == NO_PARENT else invert(posed[:, parent]) @ posed[:, joint]
    return bool(np.ptp(local[:, :3, :3], axis=0).max() > _STILL * np.abs(local[:, :3, :3]).max())


class _Links(NamedTuple):
    """From each paired joint's nearest paired ancestor to it, at rest. One entry a link."""

    starts: Indices  # joints of the character
    ends: Indices
    clip: Vectors
    character: Vectors


def retarget(
    clip: Joints,
    posed: Matrices,
    character: Joints,
    pairs: Pairs,
    up: Vectors,
    world_axes: Matrices,
) -> Matrices:
    """Pose every joint of the character in its own space, on each frame of `posed`.

    `up` is in that space too, and `world_axes` is the turn into it from the world.
    """
    anchors = {joint: _nearest_above(character.parents, joint, pairs) for joint in pairs}
    drifts = {
        joint: _drift(clip, posed, pairs[joint], pairs[anchor])
        for joint, anchor in anchors.items()
        if anchor is not None
    }
    links = _rigid_links(clip, character, pairs, anchors, drifts)
    scale, is_same_build = _scale(clip, character, links, up)
    turn, tilt = _alignment(links, world_axes)
    links = links._replace(clip=links.clip @ turn.T)
    clip_axes = turn @ without_scale(clip.rest)[:, :3, :3]
    axes = _axes_in_rest_of_clip(character, pairs, links, clip_axes, tilt, is_same_build)
    places = scale * origin(posed) @ turn.T
    lift = _floor(origin(character.rest) @ up, character.size) - _floor(places @ up, character.size)

    result = np.tile(character.rest, (len(posed), 1, 1, 1))
    for joint, parent in enumerate(character.parents.tolist()):
        if parent != NO_PARENT:
            local = invert(character.rest[parent]) @ character.rest[joint]
            result[:, joint] = result[:, parent] @ local
        if (own := pairs.get(joint)) is None:
            continue
        place = origin(result[:, joint])
        if (anchor := anchors[joint]) is None:
            place = places[:, own] + lift * up
        elif is_same_build and joint not in links.ends:
            place = origin(result[:, anchor]) + places[:, own] - places[:, pairs[anchor]]
        else:
            place = place + scale * drifts[joint] @ turn.T
        change = turn @ (posed[:, own] @ invert(clip.rest[own]))[:, :3, :3] @ turn.T
        result[:, joint] = affine(change @ axes[joint], place)
    return result


def _drift(clip: Joints, posed: Matrices, joint: int, anchor: int) -> Vectors:
    """How far a joint is on each frame from where its anchor alone would carry it."""
    carried = moved(posed[:, anchor] @ invert(clip.rest[anchor]), origin(clip.rest[joint]))
    return origin(posed[:, joint]) - carried


def _rigid_links(
    clip: Joints,
    character: Joints,
    pairs: Pairs,
    anchors: dict[int, int | None],
    drifts: dict[int, Vectors],
) -> _Links:
    """The links that say something of a build: not the one from a root to travelling hips."""
    ends = np.array(list(drifts), np.intp)
    starts = np.array([anchors[joint] for joint in drifts], np.intp)
    theirs = origin(clip.rest)[[pairs.get(joint, 0) for joint in range(len(character.names))]]
    ours = origin(character.rest)
    links = _Links(starts, ends, theirs[ends] - theirs[starts], ours[ends] - ours[starts])
    is_long = length(links.clip) > _SHORTEST_LINK * clip.size
    is_long &= length(links.character) > _SHORTEST_LINK * character.size
    strays = np.array([length(drift).max() for drift in drifts.values()])
    is_rigid = is_long & (strays < _SHORTEST_LINK * length(links.clip))
    keep = is_rigid if is_rigid.sum() >= is_long.sum() / 2 else is_long
    return _Links(starts[keep], ends[keep], links.clip[keep], links.character[keep])


def _scale(clip: Joints, character: Joints, links: _Links, up: Vectors) -> tuple[float, bool]:
    """The character's size over the clip's, by the legs; and whether all else agrees with that."""
    if not len(links.ends):
        return character.size / clip.size, False
    theirs, ours = length(links.clip), length(links.character)
    lowest = int(links.ends[np.argmin(origin(character.rest)[links.ends] @ up)])
    leg = np.isin(links.ends, ancestry(character.parents, lowest))
    scale = float(ours[leg].sum() / theirs[leg].sum())
    return scale, bool(np.allclose(ours, scale * theirs, rtol=2 * _SHORTEST_LINK))


def _spread(directions: Vectors) -> bool:
    """Whether they are far enough from one line to fix a rotation."""
    return len(directions) > 1 and bool(np.linalg.matrix_rank(directions, _SPREAD) > 1)


def _best_turn(start: Vectors, end: Vectors) -> Matrices:
    """Kabsch's rotation, which takes these vectors most nearly to those."""
    left, _, right = np.linalg.svd(end.T @ start)
    return left @ np.diag([1, 1, np.linalg.det(left @ right)]) @ right


def _alignment(links: _Links, world_axes: Matrices) -> tuple[Matrices, Matrices]:
    """The turn from the clip's space to the character's, and how the clip's rest pose leans there.

    Files differ by right angles. Any more would tilt the floor.
    """
    if not _spread(unit(links.clip)):
        return world_axes, np.eye(3)
    best = _best_turn(links.clip, links.character)
    is_same = angle_between(links.clip @ best.T, links.character).max() < _SAME_ANGLE
    # Only an exact match can tell that the character stands askew in its own space.
    spaces = (np.eye(3), world_axes) if is_same else (np.eye(3),)
    options = np.concatenate([space @ _RIGHT_ANGLE_TURNS for space in spaces])
    turn = _nearest(options, best)
    return turn, turn @ best.T if is_same else np.eye(3)


def _axes_in_rest_of_clip(
    character: Joints,
    pairs: Pairs,
    links: _Links,
    clip_axes: Matrices,
    tilt: Matrices,
    is_same_build: bool,
) -> Matrices:
    """The axes of the character's joints, were it posed as the clip's skeleton is at rest."""
    own_axes = character.rest[:, :3, :3]
    turns = np.tile(tilt, (len(own_axes), 1, 1))
    least = _SAME_ANGLE if is_same_build else _BUILD_ANGLE
    if not (angle_between(links.character @ tilt.T, links.clip) > least).any():
        return turns @ own_axes
    for joint, parent in enumerate(character.parents.tolist()):
        turn = tilt if parent == NO_PARENT else turns[parent]
        own = links.starts == joint
        start, end = unit(links.character[own]) @ turn.T, unit(links.clip[own])
        is_lone = own.sum() == 1 and angle_between(start, end) > least
        if is_same_build and _spread(start):
            turn = _best_turn(start, end) @ turn
        elif is_lone or (is_same_build and own.any()):
            turn = rotations.to_matrix(rotations.between(start[0], end[0])) @ turn
        turns[joint] = turn
    axes = turns @ own_axes
    # Where the two have the same axes, those also tell the twist that no link shows.
    shared = _shared_axes(axes, pairs, clip_axes)
    as_shared = turned(
        shared[links.starts] @ np.linalg.inv(own_axes[links.starts]), links.character
    )
    misled = links.starts[angle_between(as_shared, links.clip) > least]
    shared[misled] = axes[misled]
    return shared


def _shared_axes(axes: Matrices, pairs: Pairs, clip_axes: Matrices) -> Matrices:
    """Replace axes by the clip's, if for most joints those are the same but for one swap."""
    ours, theirs, found = list(pairs), clip_axes[list(pairs.values())], axes.copy()
    swap = _nearest(_RIGHT_ANGLE_TURNS, (theirs.swapaxes(1, 2) @ axes[ours]).sum(axis=0))
    shared = theirs @ swap
    misses = length(rotations.to_vector(rotations.from_matrix(shared.swapaxes(1, 2) @ axes[ours])))
    if np.median(misses) < _BUILD_ANGLE / 2:
        found[ours] = np.where((misses < _MOST_TWIST)[:, None, None], shared, axes[ours])
    return found


def _nearest(turns: Matrices, matrix: Matrices) -> Matrices:
    """The first of these turns that is as near as any to a matrix."""
    return turns[np.argmax(np.einsum("nij,ij->n", turns, matrix).round(6))]


def _floor(heights: Floats, size: float) -> float:
    """The floor is at zero, unless the skeleton hangs from there by its hips."""
    return float(heights.min()) if heights.min() < -_OFF_THE_FLOOR * size else 0.0
