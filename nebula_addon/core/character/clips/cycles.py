"""Cut a cycle out of an action and make a Clip of it: in place, on the floor, its feet cleaned."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import NamedTuple

import numpy as np

from ...math import rotations
from ...math.arrays import (
    TINY,
    Flags,
    Floats,
    Indices,
    Matrices,
    Vectors,
    length,
    mix,
    tangent_part,
    unit,
)
from ...math.local_frame import AXES, FORWARD, UP, frame_from, nearest_axis
from ...math.signals import sample
from ...math.transforms import Transforms, affine, decompose, invert, origin, rigid, turned
from ..pose import FlatPose, FootTrack
from ..rig.figure import Figure
from ..rig.limbs import SOLE_POINTS, Limb, NoWalkError
from ..rig.skeleton import (
    HOLDER,
    ClipProperty,
    RigEvaluator,
    Skeleton,
    SourceClip,
    holder_motion,
    subtree,
)
from . import contacts
from .clip import Clip

_MOST_SEARCH_SAMPLES = 600
_FEWEST_SAMPLES, _MOST_SAMPLES = 64, 240
_LONG_CLIP = 80  # frames
_MOST_OTHER_CYCLES, _WORST_SEAM = 5, 0.6
_SHORTEST_PAUSE = 3  # frames
_STRAGGLERS = 0.35  # of the nodes that a clip moves
_SAME_DIRECTION = np.cos(np.radians(4))
_LEAST_CONTACT = 0.06  # of the loop
_MOST_DRIFT = 0.4  # leg lengths that locking may move a foot by

_Player = Callable[[Floats], Transforms]


@dataclass(frozen=True)
class SampledLoop:
    """A loop and its figure, with the move from clip space to where the figure now is."""

    channels: Transforms  # (samples, nodes, ...), evenly spaced; the last repeats the first
    frames: tuple[float, float]  # may end past the action's end, where frames were missing
    figure: Figure
    placing: Matrices
    properties: Floats | None = None  # (samples, columns), as far round as the channels

    def moved_by(self, matrix: Matrices) -> "SampledLoop":
        return replace(self, figure=self.figure.moved_by(matrix), placing=matrix @ self.placing)

    def turned_to(self, up: Vectors, forward: Vectors) -> "SampledLoop":
        """Make these directions its up and its forward."""
        return self.moved_by(rigid(rotations.inverse(frame_from(up, forward)), np.zeros(3)))

    def on_floor(self, limbs: list[Limb]) -> "SampledLoop":
        soles = [limb.sole.of(self.figure)[..., 2] for limb in limbs] or [self.figure.levels()]
        floor = float(np.mean([np.percentile(levels.min(axis=1), 20) for levels in soles]))
        return self.moved_by(affine(np.eye(3), -floor * UP))

    def facing_its_travel(self, limbs: list[Limb]) -> "SampledLoop":
        # A foot that wanders from side to side shows the way only over its whole contact.
        steps = steps_of(self.figure, limbs)
        drift = np.array(steps.slips)[np.array(steps.stays)].sum(axis=0)
        travel = turned(invert(self.placing), unit(-drift))
        axis = AXES[nearest_axis(travel)]
        forward = axis if axis @ travel > _SAME_DIRECTION else travel
        return self.turned_to(UP, turned(self.placing, forward))

    def channels_at(self, sample: int) -> Transforms:
        return Transforms(*(values[sample] for values in self.channels))


def close_loop(
    evaluator: RigEvaluator,
    clip: SourceClip | None,
    cycle: tuple[float, float] | None,
    steady: bool,
) -> tuple[Transforms, tuple[float, float]]:
    """The channels round a loop, and its frames. With no `cycle` the best one is found.

    With `steady`, poses that the clip holds are smoothed out.
    """
    if clip is None or clip.last - clip.first < 1:
        first = clip.first if clip else 0.0
        return evaluator.play(clip, np.full(2, first)), (first, first + 1)
    clip, play = (steady and without_holds(evaluator, clip)) or (
        clip,
        partial(evaluator.play, clip),
    )
    first, last = cycle or _best_cycle(evaluator, clip, play)
    period = last - first
    # A whole number of samples a frame, so that they fall on the clip's keys.
    count = round(period) * int(np.ceil(_FEWEST_SAMPLES / period))
    frames = np.linspace(first, last, min(max(count, _FEWEST_SAMPLES), _MOST_SAMPLES) + 1)
    end = last if cycle else min(last, clip.last)
    channels = play(np.minimum(frames, end))
    if last > end:
        channels = _run_on(channels, frames, end)
    return _spread_seam(channels), (first, last)


def loop_properties(
    evaluator: RigEvaluator, clip: SourceClip | None, played: Sequence[ClipProperty], frames: Floats
) -> Floats:
    """Properties round a loop. A whole clip keeps its seam, as a texture that scrolls needs it."""
    values = evaluator.play_properties(clip, played, frames)
    if clip and (frames[0] > clip.first + 1 or frames[-1] < clip.last - 1):
        blends = np.repeat([not each.is_whole for each in played], [each.width for each in played])
        values += np.outer(np.linspace(0, 1, len(frames)), (values[0] - values[-1]) * blends)
    return values


def without_holds(evaluator: RigEvaluator, clip: SourceClip) -> tuple[SourceClip, _Player] | None:
    """A clip without a pause at either end, and a player that does not step; None if it is so.

    A foot that is held for a frame, as on twos, cannot stay still on ground that moves steadily.
    """
    plain = partial(evaluator.play, clip)
    if not 4 < clip.last - clip.first < _MOST_SEARCH_SAMPLES / 2:
        return None
    frames = np.arange(clip.first, clip.last + 0.25, 0.5)
    channels = plain(frames)
    changes = (np.abs(np.diff(v, axis=0)) > 1e-6 * np.abs(v).max() for v in channels)
    moving = np.any([each.any(axis=2) for each in changes], axis=0).sum(axis=1)
    # A tail may swing on while all else is held.
    moves = moving > _STRAGGLERS * np.percentile(moving, 90)
    if len(rows := np.flatnonzero(moves)) < 4:
        return None
    if moves[rows[0] : rows[-1] + 1].mean() > 0.6:
        first = frames[rows[0]] if rows[0] >= 2 * _SHORTEST_PAUSE else clip.first
        last = (
            frames[rows[-1] + 1] if len(moves) - 1 - rows[-1] >= 2 * _SHORTEST_PAUSE else clip.last
        )
        is_cut = (first, last) != (clip.first, clip.last)
        return (replace(clip, first=float(first), last=float(last)), plain) if is_cut else None
    # Each pose is taken where it is first shown whole.
    poses = np.append(0, rows[~np.append(moves, False)[rows + 1]] + 1)
    if len(poses) < 4 or np.diff(frames[poses]).max() > _SHORTEST_PAUSE + 1:
        return None
    times = frames[poses]
    times[0] = times[1] - np.median(np.diff(times[1:]))

    def smooth(at: Floats) -> Transforms:
        between = np.interp(at, times, np.arange(len(times)))
        location, rotation, scale = (sample(values[poses], between) for values in channels)
        return Transforms(location, unit(rotation), scale)

    return replace(clip, first=float(times[0]), last=float(times[-1])), smooth


class _Search(NamedTuple):
    """A whole clip, as vectors in which to look for a pose that comes again."""

    frames: Floats
    shape: Floats
    velocity: Floats
    step: float  # the usual change in a frame
    spread: float

    @classmethod
    def of(cls, evaluator: RigEvaluator, clip: SourceClip, play: _Player) -> "_Search":
        count = min(2 * round(clip.last - clip.first), _MOST_SEARCH_SAMPLES)
        channels = play(frames := np.linspace(clip.first, clip.last, count + 1))
        poses = holder_motion(channels)[:, None] @ evaluator.pose(channels)
        shape = _describe(poses, evaluator.skeleton)
        velocity = np.gradient(shape, frames, axis=0)
        step, spread = (float(np.median(length(v))) for v in (velocity, shape - shape.mean(axis=0)))
        return cls(frames, shape, velocity, step, spread)

    def returns(self) -> Floats:
        """How unlike each two samples are; infinite unless there is a whole swing between them."""
        states = np.hstack([self.shape, self.velocity * (0.5 * self.spread / (self.step + TINY))])
        squares = np.sum(states**2, axis=1)
        distance = np.sqrt(np.maximum(squares[:, None] + squares - 2 * states @ states.T, 0))
        excursion = np.maximum.accumulate(np.triu(distance), axis=1)
        spread = np.median(length(states - states.mean(axis=0)))
        return np.where(excursion > 1.3 * spread, distance / (spread + TINY), np.inf)


def other_cycles(
    evaluator: RigEvaluator, clip: SourceClip, taken: tuple[float, float]
) -> list[tuple[float, float]]:
    """The best loop in each other part of a long clip, as where all clips are in one action."""
    if clip.last - clip.first < _LONG_CLIP:
        return []
    search = _Search.of(evaluator, clip, partial(evaluator.play, clip))
    frames, cost, found = search.frames, search.returns(), list[tuple[float, float]]()
    lengths = frames - frames[:, None]
    cost += np.where(lengths < _LONG_CLIP, 0.3 * lengths / _LONG_CLIP, np.inf)
    cycle = taken if taken[1] - taken[0] < _LONG_CLIP else (np.inf, np.inf)
    while len(found) < _MOST_OTHER_CYCLES:
        cost[(frames[:, None] < cycle[1] - 1) & (frames > cycle[0] + 1)] = np.inf
        first, last = np.unravel_index(np.argmin(cost), cost.shape)
        if cost[first, last] > _WORST_SEAM:
            break
        found.append(cycle := (float(frames[first]), float(frames[last])))
    return found


def _best_cycle(evaluator: RigEvaluator, clip: SourceClip, play: _Player) -> tuple[float, float]:
    if all(np.abs(v[0] - v[1]).max() < 1e-7 for v in play(np.array([clip.first, clip.last]))):
        return clip.first, clip.last
    search, span = _Search.of(evaluator, clip, play), clip.last - clip.first
    frames, shape, velocity, step, spread = search
    gap = shape[0] - shape[-1]
    if length(gap) <= max(0.35 * step, 0.02 * spread, 1e-6):
        return clip.first, clip.last
    across = (velocity[0] + velocity[-1]) / 2
    missing = round(float(gap @ across / (across @ across + TINY)))
    if 1 <= missing <= span / 4 and length(gap - missing * across) < 0.6 * length(gap):
        return clip.first, clip.last + missing
    first, last = _closest_return(search.returns())
    return float(frames[first]), float(frames[last])


def _describe(poses: Matrices, skeleton: Skeleton) -> Floats:
    """A vector for each pose that ignores travel: how nodes are turned, long ones counting most."""
    heads = origin(poses[0])
    lengths = length(heads[1:] - heads[skeleton.parents[1:]]) * (skeleton.parents[1:] != HOLDER)
    weights = np.zeros(len(heads))
    np.maximum.at(weights, skeleton.parents[1:], lengths)
    weights = np.maximum(weights / (weights.max() + TINY), 0.15) * skeleton.deforms
    axes = unit(np.swapaxes(poses[..., :3, :3], -1, -2))
    return (axes * weights[:, None, None]).reshape(len(poses), -1)


def _closest_return(cost: Floats) -> tuple[int, int]:
    """Two samples that are alike, with a whole swing between them."""
    # Keep all of the clip unless a part of it loops clearly better.
    if cost[0, -1] <= 1.5 * cost.min() + 0.1:
        return 0, len(cost) - 1
    indices = np.arange(len(cost))
    cost += 0.3 * (indices - indices[:, None]) / len(cost)
    first, last = np.unravel_index(np.argmin(cost), cost.shape)
    return int(first), int(last)


def _run_on(channels: Transforms, frames: Floats, end: float) -> Transforms:
    """Fill the frames past the clip's end, on the way back to its first pose."""
    location, rotation, scale = channels
    beyond = np.clip((frames - end) / (frames[-1] - end), 0, 1)
    one_frame = 1 / (frames[1] - frames[0])
    at = np.array([0, one_frame, (end - 1 - frames[0]) * one_frame, len(frames) - 1])
    first, second, last_but_one, last = sample(location, at)
    velocity = (second - first + last - last_but_one) / 2
    return Transforms(
        location + np.maximum(frames - end, 0)[:, None, None] * velocity,
        unit(mix(rotation, rotations.nearest_sign(rotation[:1], rotation), beyond)),
        mix(scale, scale[:1], beyond),
    )


def _spread_seam(channels: Transforms) -> Transforms:
    """Share the ends' difference evenly over the cycle. This also takes out any root motion."""
    location, rotation, scale = channels
    share = np.linspace(0, 1, len(location))[:, None, None]
    twist = rotations.to_vector(rotations.multiply(rotation[0], rotations.inverse(rotation[-1])))
    return Transforms(
        location + share * (location[0] - location[-1]),
        rotations.continuous(rotations.multiply(rotations.from_vector(share * twist), rotation)),
        scale + share * (scale[0] - scale[-1]),
    )


class Steps(NamedTuple):
    """What each foot does round a loop."""

    soles: list[Vectors]
    planted: list[Flags]
    slips: list[Vectors]  # along the floor, to the next sample

    @property
    def stays(self) -> list[Flags]:
        """Whether it stays down to the next sample."""
        return [contact & np.roll(contact, -1) for contact in self.planted]

    @property
    def ground_speed(self) -> float:
        """How far the body moves forward from one sample to the next."""
        return contacts.ground_speed([-slip @ FORWARD for slip in self.slips], self.stays)


def steps_of(figure: Figure, limbs: list[Limb]) -> Steps:
    soles = [limb.sole.of(figure) for limb in limbs]
    slips = [contacts.slip(sole, figure.height) for sole in soles]
    lows = np.array([sole[..., 2].min(axis=1) for sole in soles])
    halts = contacts.find_halts(lows, np.array(slips), figure.height)
    planted = [
        contacts.find_contact(low, slip, figure.height, halts)
        for low, slip in zip(lows, slips, strict=True)
    ]
    if not all(_LEAST_CONTACT <= contact.mean() < 1 for contact in planted):
        raise NoWalkError("the feet do not push back along the ground")
    return Steps(soles, planted, slips)


class ClipBuilder(NamedTuple):
    """Makes the clips of one character, which all hold the same nodes."""

    parents: Indices
    nodes: list[int]
    bearing_nodes: frozenset[int]
    limbs: list[Limb]

    def moving(self, sampled: SampledLoop) -> Clip:
        figure, limbs = sampled.figure, self.limbs
        steps = steps_of(figure, limbs)
        step, planted, tracks = steps.ground_speed, steps.planted, []
        for limb, sole, contact, slip in zip(limbs, *steps, strict=True):
            mismatch = -slip @ FORWARD - step
            held = contacts.within_reach(contact, sole, mismatch, _MOST_DRIFT * limb.length)
            tracks.append(contacts.clean_track(figure, limb, sole, held))
        strides = round(float(np.median([np.sum(down & ~np.roll(down, 1)) for down in planted])))
        tracks = [track._replace(contact=track.contact * strides) for track in tracks]
        return replace(self._clip(sampled, tracks, step), strides=strides)

    def still(self, sampled: SampledLoop) -> Clip:
        """A loop that goes nowhere. Its feet keep the place in which they are flattest."""
        everywhere = np.ones(len(sampled.figure.poses), bool)
        tracks = []
        for limb in self.limbs:
            sole = limb.sole.of(sampled.figure)
            track = contacts.clean_track(sampled.figure, limb, sole, everywhere)
            flat = np.full(len(sole), contacts.flattest(sole, everywhere))
            tracks.append(FootTrack(*(values[flat] for values in track)))
        return self._clip(sampled, tracks, 0.0)

    def standing(self, walk: Clip) -> Clip:
        """The walk's mean pose with each leg under the body, for want of an idle clip."""
        poses, limbs = walk.poses, self.limbs
        middles = np.argmax(poses.contact, axis=0)
        flats = [flat_sole(poses, index)[0] for index in range(len(limbs))]
        mean = FlatPose(*(values[:-1].mean(axis=0) for values in poses))
        mean.location[:] = poses.location[middles].mean(axis=0)
        for index, (limb, middle, flat) in enumerate(zip(limbs, middles, flats, strict=True)):
            for members, chosen in ((limb.chain, middle), ([limb.end], flat)):
                columns = subtree(self.parents, members)[self.nodes]
                mean.rotation[columns] = poses.rotation[chosen, columns]
            for name in ("foot_location", "foot_rotation", "sole", "clearance"):
                getattr(mean, name)[index] = getattr(poses, name)[flat, index]
            mean.base[index] = poses.base[poses.contact[:, index] > 0, index].mean(axis=0)
        return Clip.held(FlatPose(*(values[None] for values in mean)))

    def _clip(self, sampled: SampledLoop, tracks: list[FootTrack], step: float) -> Clip:
        figure, count, limbs = sampled.figure, len(sampled.figure.poses), self.limbs
        channels = Transforms(*(values[:-1, self.nodes] for values in sampled.channels))
        parents = figure.poses[:, np.maximum(self.parents[self.nodes], HOLDER)]
        joint = invert(parents) @ figure.poses[:, self.nodes] @ invert(channels.matrices())
        joint = joint[:, np.searchsorted(self.nodes, sorted(self.bearing_nodes - {HOLDER}))]
        holder = sampled.placing @ holder_motion(sampled.channels)[:-1]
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
        others = np.zeros((count + 1, 0)) if sampled.properties is None else sampled.properties
        body = *channels, joint, np.tile(stray, (count, 1)), others[:-1]
        poses = *body, feet.base - centre, *feet[1:]
        closed = FlatPose(*(np.concatenate([values, values[:1]]) for values in poses))
        closed = closed._replace(
            rotation=rotations.continuous(closed.rotation),
            foot_rotation=rotations.continuous(closed.foot_rotation),
            properties=others,
        )
        root_motion = np.outer(step * np.arange(count + 1), FORWARD)
        return Clip(closed, root_motion, sampled.frames, loops=True)


def flat_sole(poses: FlatPose, leg: int) -> tuple[int, Vectors]:
    """The sample at which a foot stands flat, and its sole round its base then."""
    foot = poses.foot(leg)
    sole = rotations.rotate(foot.rotation[:, None], foot.sole) + foot.location[:, None]
    flat = contacts.flattest(sole, foot.contact > 0)
    return flat, sole[flat]


def _side_by_side(tracks: list[FootTrack], count: int) -> FootTrack:
    """The tracks with the legs along the second axis, even if there are none."""
    if tracks:
        return FootTrack(*(np.stack(values, axis=1) for values in zip(*tracks, strict=True)))
    shapes: list[tuple[int, ...]] = [(3,), (3,), (4,), (SOLE_POINTS, 3), (), ()]
    return FootTrack(*(np.zeros((count, 0, *shape)) for shape in shapes))
