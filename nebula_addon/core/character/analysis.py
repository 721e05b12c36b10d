"""From a character and its clips to its rig and its gait. Only motion is used, never a name."""

import math
from collections.abc import Hashable, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from statistics import fmean
from typing import Any, cast

import numpy as np

from ..errors import setting_error
from ..math.arrays import Flags, Floats, Vectors, length, unit
from ..math.local_frame import FORWARD, UP, Axes
from ..math.transforms import invert, moved, turned
from .clips.clip import Clip, Gait
from .clips.cycles import (
    ClipBuilder,
    SampledLoop,
    close_loop,
    flat_sole,
    loop_properties,
    other_cycles,
    without_holds,
)
from .readings import Hints, Reader, Reading
from .rig.appendages import HANGING, find_appendages
from .rig.character_rig import CharacterRig, Leg
from .rig.controls import Control, find_controls, find_roots
from .rig.figure import Figure, sample_figure
from .rig.limbs import (
    Limb,
    NoWalkError,
    legs_of,
    low_nodes,
    missed_feet,
)
from .rig.skeleton import HOLDER, ClipProperty, RigEvaluator, SourceClip, ancestry, by_property
from .rig.treading import find_footing
from .trial import fault

# A character with no stride to measure goes this many of its heights a second.
_USUAL_PACE = 0.7
_OTHER_CYCLE = 0.2  # a doubt: see `readings`
_UNUSABLE = 100.0  # the fault of legs that cannot be posed
_MOST_TRIALS = 6
_FLOATING = 0.15  # of its height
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
    # What analyses with the same evaluator have worked out, for this one to use and add to.
    known: dict[Hashable, Any] = field(default_factory=dict)

    @property
    def hints(self) -> Hints:
        return Hints(
            self.walk, self.ups, self.forward, self.trust_up, self.trust_forward, self.feet
        )

    @property
    def clips(self) -> list[SourceClip]:
        return [clip for clip in (self.walk, self.run, self.idle) if clip]

    @property
    def properties(self) -> tuple[ClipProperty, ...]:
        return tuple(dict.fromkeys(each for clip in self.clips for each in clip.properties))


def analyse(evaluator: RigEvaluator, given: AnalysisInput) -> Gait:
    reading, walking = _best_reading(evaluator, given)
    if not reading.limbs and given.walk and without_holds(evaluator, given.walk):
        # What is no walk plays as it was made.
        as_made = _sampled(evaluator, given, given.walk, given.cycle, steady=False)
        reading = Reader(evaluator.skeleton, as_made, given.hints, given.known).readings()[0]
    return walking or _gait(evaluator, given, reading)


def _best_reading(evaluator: RigEvaluator, given: AnalysisInput) -> tuple[Reading, Gait | None]:
    """Try rival readings on a short walk, the likeliest first, while any could still be better.

    Also returns the best one's gait, if that had to be made.
    """
    first = _sampled(evaluator, given, given.walk, given.cycle)
    reader = Reader(evaluator.skeleton, first, given.hints, given.known)
    likeliest = (readings := reader.readings())[0]
    if likeliest.is_plain and all(other.doubt > likeliest.doubt + 1 for other in readings[1:]):
        return likeliest, None
    others = (
        [] if given.cycle or not given.walk else other_cycles(evaluator, given.walk, first.frames)
    )
    waiting, best = [(reading, reader) for reading in readings if reading.limbs], None
    for cycle in others:
        sampled = _sampled(evaluator, given, given.walk, cycle)
        reader = Reader(evaluator.skeleton, sampled, given.hints, given.known)
        rival = reader.readings()[0]
        waiting += [(rival._replace(doubt=rival.doubt + _OTHER_CYCLE), reader)] * bool(rival.limbs)
    for _ in range(_MOST_TRIALS):
        waiting.sort(key=lambda pair: -pair[0].doubt)
        if not waiting or (best and waiting[-1][0].doubt >= best[1].rig.doubt):
            break
        reading, source = waiting.pop()
        gait = _gait(evaluator, given, reading)
        own = (
            _UNUSABLE
            if gait.problem
            else fault(evaluator, gait.rig, gait.walk, reading.sampled, given.fps)
        )
        # All walks that are well within the limits are as good as each other.
        excess = math.log(max(own, 1))
        if not best or reading.doubt + excess < best[1].rig.doubt:
            best = reading, replace(gait, rig=replace(gait.rig, doubt=reading.doubt + excess))
            waiting += [(rival, source) for rival in source.other_ankles(reading)] if excess else []
    return best or (likeliest, None)


def _sampled(
    evaluator: RigEvaluator,
    given: AnalysisInput,
    clip: SourceClip | None,
    cycle: tuple[float, float] | None = None,
    steady: bool = True,
) -> SampledLoop:
    played = given.properties
    key = clip and clip.name, cycle, steady, played, given.shape.tobytes()
    if known := given.known.get(key):
        return cast(SampledLoop, known)
    channels, frames = close_loop(evaluator, clip, cycle, steady)
    times = np.linspace(*frames, len(channels.location))
    values = loop_properties(evaluator, clip, played, times) if played else None
    own = None if values is None else by_property(played, values)
    figure = sample_figure(evaluator, channels, given.shape, own)
    given.known[key] = sampled = SampledLoop(channels, frames, figure, np.eye(4), values)
    return sampled


def _gait(evaluator: RigEvaluator, given: AnalysisInput, reading: Reading) -> Gait:
    skeleton, sampled = evaluator.skeleton, partial(_sampled, evaluator, given)
    loop, limbs, problem, doubt, *_ = reading
    figure, height = loop.figure, loop.figure.height or 1.0
    animated = np.any([given.also_animated, *(clip.animates for clip in given.clips)], axis=0)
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
    in_legs = legs_of(skeleton, limbs)
    hanging = [node for node in low_nodes(figure, HANGING) if limbs and not in_legs[node]]
    missed = missed_feet(skeleton, figure, limbs)
    fixed = in_legs | np.isin(np.arange(len(in_legs)), [*bearing, *missed])
    appendages = find_appendages(skeleton, figure, hanging, fixed | skeleton.constrained)
    keyed |= {*np.flatnonzero(animated).tolist(), *(each.pivot for each in appendages)}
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
            run = run.turned_to(UP, find_footing(run.figure).forward)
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
        low_nodes=tuple(sorted({*low_nodes(figure), *hanging})),
        appendages=tuple(appendages),
        missed_feet=tuple(missed),
        properties=given.properties,
        doubt=doubt,
    )
    return Gait(rig, tuple(cycles), idle, problem)


def _spans(figure: Figure, limb: Limb) -> tuple[Floats, Floats]:
    """A leg's span from hip to ankle at each sample, and its links' lengths."""
    ankle = moved(figure.poses[:, limb.end], limb.tip)[:, None]
    joints = np.concatenate([figure.heads[:, list(limb.chain)], ankle], axis=1)
    return length(joints[:, -1] - joints[:, 0]), np.median(length(np.diff(joints, axis=1)), axis=0)


def _leg(figure: Figure, walk: Clip, index: int, limb: Limb, controls: list[Control]) -> Leg:
    """Measure what a leg can do, from what the walk does with it."""
    poses = walk.poses
    sole = flat_sole(poses, index)[1]
    # A leg of one piece cannot flex its foot, so more of it has to lie along the ground.
    underside = sole[:, 2] < sole[:, 2].min() + (0.02 if limb.chain else 0.06) * figure.height
    spans, links = _spans(figure, limb)
    full, upper = float(links.sum()), float(links[: len(links) // 2].sum())
    if limb.foot in limb.detached:
        # A free foot may leave its shin behind, and then the hips need not drop to follow it.
        full = max(full, float(spans.max()))
    if not limb.chain:
        # Nor for one that floats with no leg at all. One that swings in a socket does not travel.
        travel = np.ptp(figure.heads[:, limb.end, 1] - figure.middle()[:, 1])
        full = 0.5 * float(travel) * (travel > _FLOATING * figure.height)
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
