"""From a character and its clips to a Gait. Only motion is used, never a name."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from ..errors import setting_error
from ..math.arrays import Flags, Vectors, length, unit
from ..math.local_frame import AXES, FORWARD, UP, Axes, nearest_axis
from ..math.transforms import Transforms, invert, turned
from .clips import cycles
from .clips.clip import Clip, Gait, Leg
from .clips.cycles import SampledLoop
from .clips.looping import close_loop
from .legs import measure_leg, stretch
from .rig.controls import Control, find_controls, find_roots
from .rig.feet import NoWalkError, find_footing
from .rig.figure import Figure, sample_figure
from .rig.limbs import Limb, find_limbs
from .rig.skeleton import HOLDER, RigEvaluator, Skeleton, SourceClip, ancestry, subtree

# A character with no stride to measure goes this many of its heights a second.
_USUAL_PACE = 0.7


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
    sampled: SampledLoop
    limbs: list[Limb]
    problem: str = ""


def analyse(evaluator: RigEvaluator, given: AnalysisInput) -> Gait:
    skeleton = evaluator.skeleton
    raw = _take(evaluator, given.walk, given, given.cycle)
    sampled, limbs, problem = _best_body(evaluator, raw, given)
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
    height = sampled.figure.height or 1.0
    walk, stand = _walk_and_stand(
        evaluator, sampled, nodes, limbs, height * _USUAL_PACE / given.fps
    )
    legs = tuple(
        measure_leg(sampled.figure, walk, i, limb, controls[i]) for i, limb in enumerate(limbs)
    )
    if limbs and given.idle:
        idle = cycles.on_floor(_take(evaluator, given.idle, given).moved_by(sampled.placing), limbs)
        stand = cycles.still_cycle(idle, skeleton, nodes, limbs)
    run = _run(evaluator, given, given.run, sampled, nodes, limbs) if limbs and given.run else None
    bearing = _bearing_nodes(skeleton, legs, roots)
    columns = [nodes.index(node) for node in sorted(bearing - {HOLDER})]
    return Gait(
        skeleton,
        tuple(nodes),
        bearing,
        tuple(sorted(keyed - {HOLDER})),
        tuple(roots),
        axes,
        height,
        walk.for_playing(columns),
        stand.for_playing(columns),
        run and run.for_playing(columns),
        legs,
        problem,
    )


def _bearing_nodes(skeleton: Skeleton, legs: Sequence[Leg], roots: list[int]) -> frozenset[int]:
    ends = [*roots]
    for leg in legs:
        ends += [*leg.limb.chain, leg.limb.end, *(control.node for control in leg.controls)]
    return frozenset(node for end in ends for node in ancestry(skeleton.parents, end))


def _take(
    evaluator: RigEvaluator,
    clip: SourceClip | None,
    given: AnalysisInput,
    cycle: tuple[float, float] | None = None,
) -> SampledLoop:
    loop = close_loop(evaluator, clip, cycle)
    return SampledLoop(loop, sample_figure(evaluator, loop, given.shape), np.eye(4))


def _one(sampled: SampledLoop, sample: int) -> Transforms:
    return Transforms(*(values[sample] for values in sampled.loop.channels))


def _best_body(evaluator: RigEvaluator, raw: SampledLoop, given: AnalysisInput) -> _Reading:
    """Stand the figure each way that may be up, and keep the one that treads most evenly."""
    holder = raw.figure.poses[0, HOLDER]
    bodies = []
    for hint in given.ups:
        up, forward = unit(turned(holder, hint)), unit(turned(holder, given.forward))
        if given.walk and given.walk.animates[HOLDER]:
            # The holder sways with the hips, so its own axes are only near the clip's.
            up = AXES[nearest_axis(up)]
        bodies.append(_body(evaluator, raw.turned_to(up, forward), given))
    walking = [body for body in bodies if body.limbs]
    if not walking:
        return bodies[0]
    return min(walking, key=lambda b: _unevenness(b) * (1.0 if b is walking[0] else 1.5))


def _body(evaluator: RigEvaluator, sampled: SampledLoop, given: AnalysisInput) -> _Reading:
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


def _unevenness(body: _Reading) -> float:
    figure = body.sampled.figure
    lowest = np.min([limb.sole.of(figure)[..., 2] for limb in body.limbs], axis=(0, 2))
    return (float(np.mean(lowest - lowest.min())) / figure.height + 0.002) / len(body.limbs)


def _controls(
    evaluator: RigEvaluator, sampled: SampledLoop, limb: Limb, animated: Flags
) -> list[Control]:
    spans, _ = stretch(sampled.figure, limb)
    return find_controls(evaluator, _one(sampled, int(np.argmin(spans))), limb, animated)


def _walk_and_stand(
    evaluator: RigEvaluator,
    sampled: SampledLoop,
    nodes: list[int],
    limbs: list[Limb],
    usual_pace: float,
) -> tuple[Clip, Clip]:
    if limbs:
        walk = cycles.moving_cycle(sampled, evaluator.skeleton, nodes, limbs)
        return walk, cycles.standing_cycle(walk, evaluator.skeleton, nodes, limbs)
    stand = cycles.still_cycle(sampled, evaluator.skeleton, nodes, [])
    return replace(stand, stride=usual_pace * stand.stride_frames), stand


def _run(
    evaluator: RigEvaluator,
    given: AnalysisInput,
    clip: SourceClip,
    walk: SampledLoop,
    nodes: list[int],
    limbs: list[Limb],
) -> Clip:
    sampled = _take(evaluator, clip, given).moved_by(walk.placing)
    try:
        sampled = sampled.turned_to(UP, find_footing(sampled.figure).forward)
        sampled = cycles.on_floor(_facing_its_travel(sampled, limbs), limbs)
        return cycles.moving_cycle(sampled, evaluator.skeleton, nodes, limbs)
    except NoWalkError as error:
        problem = f'"{clip.name}" is no run: {error}; choose another clip'
        raise setting_error(evaluator.skeleton.names[HOLDER], "walk.run_action", problem) from error
