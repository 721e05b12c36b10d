"""From a character and its clips to its rig and its gait. Only motion is used, never a name."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from statistics import fmean
from typing import NamedTuple

import numpy as np

from ..errors import setting_error
from ..math.arrays import Flags, Floats, Vectors, length, unit
from ..math.local_frame import AXES, FORWARD, UP, Axes, nearest_axis
from ..math.transforms import Transforms, invert, moved, turned
from .clips import cycles
from .clips.clip import Clip, Gait
from .clips.cycles import SampledLoop
from .clips.looping import close_loop
from .rig.character_rig import CharacterRig, Leg
from .rig.controls import Control, find_controls, find_roots
from .rig.figure import Figure, sample_figure
from .rig.limbs import Limb, NoWalkError, find_footing, find_limbs
from .rig.skeleton import HOLDER, RigEvaluator, Skeleton, SourceClip, ancestry, subtree

# A character with no stride to measure goes this many of its heights a second.
_USUAL_PACE = 0.7
_DEEP_BEND = np.radians(115)
# A knee may turn this many times as fast as in the clip, or as this many radians a stride.
_KNEE_HASTE, _SLOWEST_KNEE = 1.65, 2.0


@dataclass(frozen=True)
class AnalysisInput:
    """What is known before the analysis. Directions are in the holder's space."""

    walk: SourceClip | None
    shape: Vectors  # the holder's world scale, divided by its size
    ups: Sequence[Vectors]  # the likeliest first
    forward: Vectors
    fps: float
    also_animated: Flags  # by other clips, which the walk must hide
    run: SourceClip | None = None
    idle: SourceClip | None = None
    trust_forward: bool = False
    feet: Sequence[int] = ()
    cycle: tuple[float, float] | None = None


class _Reading(NamedTuple):
    """One way to stand the walk clip up, with the legs that it then has."""

    sampled: SampledLoop
    limbs: list[Limb]
    problem: str = ""


def analyse(evaluator: RigEvaluator, given: AnalysisInput) -> Gait:
    skeleton = evaluator.skeleton
    raw = _sampled(evaluator, given.walk, given, given.cycle)
    sampled, limbs, problem = _best_reading(evaluator, raw, given)
    clips = [clip for clip in (given.walk, given.run, given.idle) if clip]
    animated = np.any([given.also_animated, *(clip.animates for clip in clips)], axis=0)
    try:
        controls = [_controls(evaluator, sampled, limb, animated) for limb in limbs]
    except NoWalkError as error:
        controls, problem = [[] for _ in limbs], str(error)
    roots = [] if animated[HOLDER] else find_roots(evaluator, _one(raw, 0), sampled.figure.height)
    keyed = {*map(int, np.flatnonzero(animated)), *roots, *(c.node for cs in controls for c in cs)}
    posed = {HOLDER, *keyed, *(node for limb in limbs for node in (*limb.chain, limb.end))}
    nodes = sorted({node for member in posed for node in ancestry(skeleton.parents, member)})
    # What the legs hang from must not be moved by anything else.
    keyed |= {node for node in nodes if not skeleton.constrained[node] and skeleton.deforms[node]}
    axes = Axes(cycles.in_holder_space(sampled, UP), cycles.in_holder_space(sampled, FORWARD))
    figure, height = sampled.figure, sampled.figure.height or 1.0
    if limbs:
        walk = cycles.moving_cycle(sampled, skeleton, nodes, limbs)
        idle = cycles.standing_pose(walk, skeleton, nodes, limbs)
    else:
        idle = cycles.still_cycle(sampled, skeleton, nodes, [])
        seconds = np.linspace(0, idle.duration / given.fps, len(idle.root_motion))
        walk = replace(idle, root_motion=np.outer(height * _USUAL_PACE * seconds, FORWARD))
    if limbs and given.idle:
        standing = _sampled(evaluator, given.idle, given).moved_by(sampled.placing)
        idle = cycles.still_cycle(cycles.on_floor(standing, limbs), skeleton, nodes, limbs)
    runs = [_run(evaluator, given, given.run, sampled, nodes, limbs)] if limbs and given.run else []
    legs = [_measured_leg(figure, walk, i, limb, controls[i]) for i, limb in enumerate(limbs)]
    rig = CharacterRig(
        skeleton,
        tuple(nodes),
        _bearing_nodes(skeleton, legs, roots),
        tuple(sorted(keyed - {HOLDER})),
        tuple(roots),
        axes,
        tuple(legs),
        height,
        leg_length=fmean([limb.length for limb in limbs] or [height / 2]),
        full_step=walk.stride,
        response_frames=walk.stride_frames,
    )
    # Only the bearing nodes are ever posed as matrices, so only their joints are played.
    columns = [nodes.index(node) for node in sorted(rig.bearing_nodes - {HOLDER})]
    idle, *moving = (
        replace(clip, poses=clip.poses._replace(joint=clip.poses.joint[:, columns]))
        for clip in (idle, walk, *runs)
    )
    return Gait(rig, tuple(moving), idle, problem)


def _bearing_nodes(skeleton: Skeleton, legs: Sequence[Leg], roots: list[int]) -> frozenset[int]:
    ends = [*roots]
    for leg in legs:
        ends += [*leg.limb.chain, leg.limb.end, *(control.node for control in leg.controls)]
    return frozenset(node for end in ends for node in ancestry(skeleton.parents, end))


def _sampled(
    evaluator: RigEvaluator,
    clip: SourceClip | None,
    given: AnalysisInput,
    cycle: tuple[float, float] | None = None,
) -> SampledLoop:
    loop = close_loop(evaluator, clip, cycle)
    return SampledLoop(loop, sample_figure(evaluator, loop.channels, given.shape), np.eye(4))


def _one(sampled: SampledLoop, sample: int) -> Transforms:
    return Transforms(*(values[sample] for values in sampled.loop.channels))


def _best_reading(evaluator: RigEvaluator, raw: SampledLoop, given: AnalysisInput) -> _Reading:
    """Stand the figure each way that may be up, and keep the one that treads most evenly."""
    holder = raw.figure.poses[0, HOLDER]
    readings = []
    for hint in given.ups:
        up, forward = unit(turned(holder, hint)), unit(turned(holder, given.forward))
        if given.walk and given.walk.animates[HOLDER]:
            # The holder sways with the hips, so its own axes are only near the clip's.
            up = AXES[nearest_axis(up)]
        readings.append(_reading(evaluator, raw.turned_to(up, forward), given))
    walking = [reading for reading in readings if reading.limbs]
    if not walking:
        return readings[0]
    return min(walking, key=lambda b: _unevenness(b) * (1.0 if b is walking[0] else 1.5))


def _reading(evaluator: RigEvaluator, sampled: SampledLoop, given: AnalysisInput) -> _Reading:
    if given.walk is None:
        return _Reading(cycles.on_floor(sampled, []), [], "it has no walk clip")
    if not sampled.figure.height:
        return _Reading(cycles.on_floor(sampled, []), [], "it has no body")
    feet = list(given.feet)
    carriers = subtree(evaluator.skeleton.parents, feet)
    chosen = [int(node) for node in np.unique(sampled.figure.owners) if carriers[node]]
    try:
        treading, forward = find_footing(sampled.figure, chosen)
        faced = sampled if given.trust_forward else sampled.turned_to(UP, forward)
        limbs = find_limbs(evaluator.skeleton, faced.figure, treading, feet)
        faced = faced if given.trust_forward else _facing_its_travel(faced, limbs)
        _check_walks(faced.figure, limbs)
    except NoWalkError as error:
        problem = f'the clip "{given.walk.name}" is no walk: {error}'
        return _Reading(cycles.on_floor(sampled, []), [], problem)
    return _Reading(cycles.on_floor(faced, limbs), limbs)


def _facing_its_travel(sampled: SampledLoop, limbs: list[Limb]) -> SampledLoop:
    travel = unit(cycles.ground_step(sampled.figure, limbs))
    in_clip = cycles.snapped(turned(invert(sampled.placing), travel))
    return sampled.turned_to(UP, turned(sampled.placing, in_clip))


def _check_walks(figure: Figure, limbs: list[Limb]) -> None:
    _, contacts = cycles.contacts_of(figure, limbs)
    feet = np.stack([limb.sole.of(figure).mean(axis=1) for limb in limbs], axis=1)
    stance = feet.mean(axis=0)[:, :2]
    lean = figure.middle()[:, :2].mean(axis=0) - stance.mean(axis=0)
    if length(lean) > 0.5 * max(figure.height, float(length(np.ptp(stance, axis=0)))):
        raise NoWalkError("the body is not over its feet")
    if np.all(contacts, axis=0).sum() > 0.8 * np.any(contacts, axis=0).sum():
        raise NoWalkError("the feet do not take turns")
    shares = np.mean(contacts, axis=1)
    if shares.max() > 3 * shares.min() or np.mean(np.any(contacts, axis=0)) < 0.15:
        raise NoWalkError("the feet do not carry the body between them")


def _unevenness(reading: _Reading) -> float:
    figure = reading.sampled.figure
    lowest = np.min([limb.sole.of(figure)[..., 2] for limb in reading.limbs], axis=(0, 2))
    return (float(np.mean(lowest - lowest.min())) / figure.height + 0.002) / len(reading.limbs)


def _controls(
    evaluator: RigEvaluator, sampled: SampledLoop, limb: Limb, animated: Flags
) -> list[Control]:
    spans, _ = _spans(sampled.figure, limb)
    return find_controls(evaluator, _one(sampled, int(np.argmin(spans))), limb, animated)


def _run(
    evaluator: RigEvaluator,
    given: AnalysisInput,
    clip: SourceClip,
    walk: SampledLoop,
    nodes: list[int],
    limbs: list[Limb],
) -> Clip:
    sampled = _sampled(evaluator, clip, given).moved_by(walk.placing)
    try:
        sampled = sampled.turned_to(UP, find_footing(sampled.figure)[1])
        sampled = cycles.on_floor(_facing_its_travel(sampled, limbs), limbs)
        return cycles.moving_cycle(sampled, evaluator.skeleton, nodes, limbs)
    except NoWalkError as error:
        problem = f'"{clip.name}" is no run: {error}; choose another clip'
        raise setting_error(evaluator.skeleton.names[HOLDER], "walk.run_action", problem) from error


def _spans(figure: Figure, limb: Limb) -> tuple[Floats, Floats]:
    """A leg's span from hip to ankle at each sample, and its links' lengths."""
    ankle = moved(figure.poses[:, limb.end], limb.tip)[:, None]
    joints = np.concatenate([figure.heads[:, list(limb.chain)], ankle], axis=1)
    return length(joints[:, -1] - joints[:, 0]), np.median(length(np.diff(joints, axis=1)), axis=0)


def _measured_leg(
    figure: Figure, walk: Clip, index: int, limb: Limb, controls: list[Control]
) -> Leg:
    """What a leg can do, from what the walk does with it."""
    poses = walk.poses
    sole = cycles.sole_on_base(poses, index)[cycles.flat_sample(poses, index)]
    underside = sole[:, 2] < sole[:, 2].min() + 0.02 * figure.height
    spans, links = _spans(figure, limb)
    full, upper = float(links.sum()), float(links[: len(links) // 2].sum())
    leg = Leg(
        limb,
        tuple(controls),
        outline=sole[underside] * [1, 1, 0],
        toe=int(np.argmax(np.where(underside, sole @ FORWARD - sole[:, 2], -np.inf))),
        home=poses.base[poses.contact[:, index] > 0, index].mean(axis=0),
        full=full,
        comfort=min(0.99 * full, 1.15 * float(spans.max())) if len(links) > 1 else full,
        tightest=min(float(spans.min()), abs(upper + (full - upper) * np.exp(1j * _DEEP_BEND))),
    )
    if any(not control.turns and control.follows == limb.hip for control in controls):
        # Blender's pole loses its hold once the thigh is at right angles to the whole leg.
        square = np.sqrt(max((full - upper) ** 2 - upper**2, 0))
        leg = replace(leg, shortest=min(1.15 * square, leg.tightest))
    one_frame = max(round(len(spans) / walk.duration), 1)
    bends = leg.bend_at(spans)
    own = float(np.abs(np.roll(bends, one_frame) - bends).max())
    return replace(leg, quickest=_KNEE_HASTE * max(own, _SLOWEST_KNEE / walk.stride_frames))
