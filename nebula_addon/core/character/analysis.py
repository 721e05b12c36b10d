"""From a character and its clips to its rig and its gait. Only motion is used, never a name."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from statistics import fmean
from typing import NamedTuple

import numpy as np

from ..errors import setting_error
from ..math.arrays import Flags, Floats, Vectors, length, unit
from ..math.local_frame import AXES, FORWARD, UP, Axes, nearest_axis
from ..math.transforms import invert, moved, turned
from .clips.clip import Clip, Gait
from .clips.cycles import (
    ClipBuilder,
    SampledLoop,
    close_loop,
    contacts_of,
    flat_sole,
    ground_speed,
    loop_properties,
    without_holds,
)
from .rig.character_rig import CharacterRig, Leg
from .rig.controls import Control, find_controls, find_roots
from .rig.figure import Figure, sample_figure
from .rig.limbs import (
    Limb,
    NoWalkError,
    Twins,
    find_footing,
    find_limbs,
    find_twins,
    low_nodes,
    missed_feet,
    only_legs_come_low,
)
from .rig.skeleton import HOLDER, RigEvaluator, Skeleton, SourceClip, ancestry, by_property, subtree

# A character with no stride to measure goes this many of its heights a second.
_USUAL_PACE = 0.7
_UNEVEN = 0.03  # treading that is this uneven may be no treading at all
_ALOFT = 0.04  # of its height
_DEEP_BEND = np.radians(115)
# A knee may turn this many times as fast as in the clip, or as this many radians a stride.
_KNEE_HASTE, _SLOWEST_KNEE = 1.65, 2.0


@dataclass(frozen=True)
class AnalysisInput:
    """All that is known before the analysis. Directions are in the holder's space."""

    walk: SourceClip | None
    shape: Vectors  # the holder's world scale, divided by its size
    ups: Sequence[Vectors]  # the likeliest first
    forward: Vectors
    fps: float
    also_animated: Flags  # by other clips, which the walk must hide
    run: SourceClip | None = None
    idle: SourceClip | None = None
    trust_up: bool = False
    trust_forward: bool = False
    feet: Sequence[int] = ()
    cycle: tuple[float, float] | None = None


class _Reading(NamedTuple):
    """One way to stand the walk clip up, with the legs that it then has."""

    sampled: SampledLoop
    limbs: list[Limb]
    problem: str = ""


def analyse(evaluator: RigEvaluator, given: AnalysisInput) -> Gait:
    clips = [clip for clip in (given.walk, given.run, given.idle) if clip]
    played = tuple(dict.fromkeys(each for clip in clips for each in clip.properties))

    def sampled(
        clip: SourceClip | None, cycle: tuple[float, float] | None = None, steady: bool = True
    ) -> SampledLoop:
        channels, frames = close_loop(evaluator, clip, cycle, steady)
        times = np.linspace(*frames, len(channels.location))
        values = loop_properties(evaluator, clip, played, times) if played else None
        own = None if values is None else by_property(played, values)
        figure = sample_figure(evaluator, channels, given.shape, own)
        return SampledLoop(channels, frames, figure, np.eye(4), values)

    skeleton = evaluator.skeleton
    loop, limbs, problem = _best_reading(skeleton, sampled(given.walk, given.cycle), given)
    if not limbs and given.walk and without_holds(evaluator, given.walk):
        # What is no walk plays as it was made.
        as_made = sampled(given.walk, given.cycle, steady=False)
        loop, limbs, problem = _best_reading(skeleton, as_made, given)
    figure, height = loop.figure, loop.figure.height or 1.0
    animated = np.any([given.also_animated, *(clip.animates for clip in clips)], axis=0)
    try:
        bent = [loop.channels_at(int(np.argmin(_spans(figure, limb)[0]))) for limb in limbs]
        controls = [find_controls(evaluator, bent[i], leg, animated) for i, leg in enumerate(limbs)]
    except NoWalkError as error:
        controls, problem = [[] for _ in limbs], str(error)
    first = loop.channels_at(0)
    roots = [] if animated[HOLDER] else find_roots(evaluator, first, figure.height, animated)
    keyed = {*roots, *(control.node for own in controls for control in own)}
    ends = keyed | {node for limb in limbs for node in (*limb.chain, limb.end)}
    bearing = frozenset(node for end in ends for node in ancestry(skeleton.parents, end))
    keyed |= set(np.flatnonzero(animated).tolist())
    nodes = sorted({HOLDER, *bearing}.union(*(ancestry(skeleton.parents, n) for n in keyed)))
    # What the legs hang from must not be moved by anything else.
    keyed |= {node for node in nodes if not skeleton.constrained[node] and skeleton.deforms[node]}

    builder = ClipBuilder(skeleton.parents, nodes, bearing, limbs)
    if not limbs:
        idle = builder.still(loop)
        seconds = np.linspace(0, idle.duration / given.fps, len(idle.root_motion))
        cycles = [replace(idle, root_motion=np.outer(height * _USUAL_PACE * seconds, FORWARD))]
    else:
        cycles = [builder.moving(loop)]
        standing = given.idle and sampled(given.idle, steady=False).moved_by(loop.placing).on_floor(
            limbs
        )
        idle = builder.still(standing) if standing else builder.standing(cycles[0])
    if limbs and given.run:
        try:
            run = sampled(given.run).moved_by(loop.placing)
            run = run.turned_to(UP, find_footing(run.figure)[1])
            cycles.append(builder.moving(run.facing_its_travel(limbs).on_floor(limbs)))
        except NoWalkError as error:
            cause = f'"{given.run.name}" is no run: {error}'
            raise setting_error(
                skeleton.names[HOLDER], "walk.run_action", cause, "choose another clip"
            ) from error
    to_holder, walk = invert(figure.poses[0, HOLDER]), cycles[0]
    rig = CharacterRig(
        skeleton,
        tuple(nodes),
        bearing,
        tuple(sorted(keyed - {HOLDER})),
        tuple(roots),
        Axes(unit(turned(to_holder, UP)), unit(turned(to_holder, FORWARD))),
        tuple(_leg(figure, walk, index, limb, controls[index]) for index, limb in enumerate(limbs)),
        height,
        leg_length=fmean([limb.length for limb in limbs] or [height / 2]),
        full_step=walk.stride,
        response_frames=walk.stride_frames,
        low_nodes=tuple(low_nodes(figure)),
        missed_feet=tuple(missed_feet(skeleton, figure, limbs)),
        properties=played,
    )
    return Gait(rig, tuple(cycles), idle, problem)


def _best_reading(skeleton: Skeleton, raw: SampledLoop, given: AnalysisInput) -> _Reading:
    """Stand the figure each way that may be up, and keep the one that treads most evenly."""
    holder = raw.figure.poses[0, HOLDER]

    def stood(hint: Vectors) -> _Reading:
        up, forward = unit(turned(holder, hint)), unit(turned(holder, given.forward))
        if given.walk and given.walk.animates[HOLDER]:
            # The holder sways with the hips, so its own axes are only near the clip's.
            up = AXES[nearest_axis(up)]
        return _reading(skeleton, raw.turned_to(up, forward), given)

    readings = list(map(stood, given.ups))
    if not (walking := [reading for reading in readings if reading.limbs]):
        return readings[0]
    best = min(walking, key=lambda b: _unevenness(b) * (1.0 if b is walking[0] else 1.5))
    if given.trust_up or _unevenness(best) < _UNEVEN:
        return best
    # A capture that was imported lying down seems to paddle along on its hands.
    rivals = [reading for reading in map(stood, AXES.values()) if reading.limbs]
    return min([best, *rivals], key=lambda b: _unevenness(b) * (1.0 if b is best else 4.0))


def _reading(skeleton: Skeleton, sampled: SampledLoop, given: AnalysisInput) -> _Reading:
    if given.walk is None:
        return _Reading(sampled.on_floor([]), [], "it has no walk clip")
    if not sampled.figure.height:
        return _Reading(sampled.on_floor([]), [], "it has no body")
    feet = list(given.feet)
    carriers = subtree(skeleton.parents, feet)
    chosen = [int(node) for node in np.unique(sampled.figure.owners) if carriers[node]]
    plain = _tried(skeleton, sampled, given, chosen, None)
    if feet or only_legs_come_low(skeleton, plain.sampled.figure, plain.limbs):
        return plain
    # The lowest thing may be a tail or a sword, and the longest step may hide a short one.
    paired = _tried(skeleton, sampled, given, chosen, find_twins(skeleton, sampled.figure))
    return paired if len(paired.limbs) > len(plain.limbs) else plain


def _tried(
    skeleton: Skeleton,
    sampled: SampledLoop,
    given: AnalysisInput,
    chosen: list[int],
    twins: Twins | None,
) -> _Reading:
    """The reading that takes the feet from the chosen nodes, from the twins, or else from any."""
    try:
        treading, forward = find_footing(sampled.figure, chosen, twins)
        faced = sampled if given.trust_forward else sampled.turned_to(UP, forward)
        limbs = find_limbs(skeleton, faced.figure, treading, list(given.feet), twins)
        faced = faced if given.trust_forward else faced.facing_its_travel(limbs)
        _check_walks(faced.figure, limbs)
    except NoWalkError as error:
        name = given.walk.name if given.walk else ""
        return _Reading(sampled.on_floor([]), [], f'the clip "{name}" is no walk: {error}')
    return _Reading(faced.on_floor(limbs), limbs)


def _check_walks(figure: Figure, limbs: list[Limb]) -> None:
    _, contacts = contacts_of(figure, limbs)
    feet = np.stack([limb.sole.of(figure).mean(axis=1) for limb in limbs], axis=1)
    stance = feet.mean(axis=0)[:, :2]
    lean = figure.middle()[:, :2].mean(axis=0) - stance.mean(axis=0)
    if length(lean) > 0.5 * max(figure.height, float(length(np.ptp(stance, axis=0)))):
        raise NoWalkError("the body is not over its feet")
    together = np.all(contacts, axis=0).sum() > 0.8 * np.any(contacts, axis=0).sum()
    if together and not _hops(figure, limbs):
        raise NoWalkError("the feet do not take turns")
    shares = np.mean(contacts, axis=1)
    if shares.max() > 3 * shares.min() or np.mean(np.any(contacts, axis=0)) < 0.15:
        raise NoWalkError("the feet do not carry the body between them")


def _lowest_sole(figure: Figure, limbs: list[Limb]) -> Floats:
    return np.min([limb.sole.of(figure)[..., 2] for limb in limbs], axis=(0, 2))


def _hops(figure: Figure, limbs: list[Limb]) -> bool:
    """Whether all its feet leave the floor at once, and come down a good way further on."""
    lowest = _lowest_sole(figure, limbs)
    aloft = np.mean(lowest > lowest.min() + _ALOFT * figure.height)
    stride = ground_speed(figure, limbs) * len(lowest)
    return bool(aloft > 0.15 and stride > 0.4 * fmean(limb.length for limb in limbs))


def _unevenness(reading: _Reading) -> float:
    figure = reading.sampled.figure
    lowest = _lowest_sole(figure, reading.limbs)
    return (float(np.mean(lowest - lowest.min())) / figure.height + 0.002) / len(reading.limbs)


def _spans(figure: Figure, limb: Limb) -> tuple[Floats, Floats]:
    """A leg's span from hip to ankle at each sample, and its links' lengths."""
    ankle = moved(figure.poses[:, limb.end], limb.tip)[:, None]
    joints = np.concatenate([figure.heads[:, list(limb.chain)], ankle], axis=1)
    return length(joints[:, -1] - joints[:, 0]), np.median(length(np.diff(joints, axis=1)), axis=0)


def _leg(figure: Figure, walk: Clip, index: int, limb: Limb, controls: list[Control]) -> Leg:
    """Measure what a leg can do, from what the walk does with it."""
    poses = walk.poses
    sole = flat_sole(poses, index)[1]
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
        knee = figure.heads[:, (*limb.chain, limb.end)[len(links) // 2]]
        lower = float(np.median(length(moved(figure.poses[:, limb.end], limb.tip) - knee)))
        square = np.sqrt(max(lower**2 - upper**2, 0))
        leg = replace(leg, shortest=min(1.15 * square, leg.tightest))
    one_frame = max(round(len(spans) / walk.duration), 1)
    bends = leg.bend_at(spans)
    own = float(np.abs(np.roll(bends, one_frame) - bends).max())
    return replace(leg, quickest=_KNEE_HASTE * max(own, _SLOWEST_KNEE / walk.stride_frames))
