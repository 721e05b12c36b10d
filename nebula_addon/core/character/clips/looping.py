"""Cut a cycle out of a clip, and close it into a loop that stays in place."""

from typing import NamedTuple

import numpy as np

from ...math import rotations
from ...math.arrays import TINY, Floats, Matrices, length, mix, unit
from ...math.signals import sample
from ...math.transforms import Transforms, origin
from ..rig.skeleton import HOLDER, RigEvaluator, Skeleton, SourceClip, holder_motion

_MOST_SEARCH_SAMPLES = 600
_FEWEST_SAMPLES, _MOST_SAMPLES = 64, 240


class LoopChannels(NamedTuple):
    channels: Transforms  # (samples, nodes, ...), evenly spaced; the last repeats the first
    first: float
    last: float  # may lie past the clip's end, where frames were missing


def close_loop(
    evaluator: RigEvaluator, clip: SourceClip | None, cycle: tuple[float, float] | None = None
) -> LoopChannels:
    if clip is None or clip.last - clip.first < 1:
        first = clip.first if clip else 0.0
        return LoopChannels(evaluator.play(clip, np.full(2, first)), first, first + 1)
    first, last = cycle or _best_cycle(evaluator, clip)
    period = last - first
    # A whole number of samples a frame, so that they fall on the clip's keys.
    count = round(period) * int(np.ceil(_FEWEST_SAMPLES / period))
    frames = np.linspace(first, last, min(max(count, _FEWEST_SAMPLES), _MOST_SAMPLES) + 1)
    end = last if cycle else min(last, clip.last)
    channels = evaluator.play(clip, np.minimum(frames, end))
    if last > end:
        channels = _run_on(channels, frames, end)
    return LoopChannels(_spread_seam(channels), first, last)


def _best_cycle(evaluator: RigEvaluator, clip: SourceClip) -> tuple[float, float]:
    span = clip.last - clip.first
    frames = np.linspace(clip.first, clip.last, min(2 * round(span), _MOST_SEARCH_SAMPLES) + 1)
    channels = evaluator.play(clip, frames)
    shape = _describe(
        holder_motion(channels)[:, None] @ evaluator.pose(channels), evaluator.skeleton
    )
    velocity = np.gradient(shape, frames, axis=0)
    step = float(np.median(length(velocity)))
    spread = float(np.median(length(shape - shape.mean(axis=0))))
    gap = shape[0] - shape[-1]
    if length(gap) <= max(0.35 * step, 0.02 * spread, 1e-6):
        return clip.first, clip.last
    across = (velocity[0] + velocity[-1]) / 2
    missing = round(float(gap @ across / (across @ across + TINY)))
    if 1 <= missing <= span / 4 and length(gap - missing * across) < 0.6 * length(gap):
        return clip.first, clip.last + missing
    first, last = _closest_return(np.hstack([shape, velocity * (0.5 * spread / (step + TINY))]))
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


def _closest_return(states: Floats) -> tuple[int, int]:
    """Two samples that are alike, with a whole swing between them."""
    squares = np.sum(states**2, axis=1)
    distance = np.sqrt(np.maximum(squares[:, None] + squares - 2 * states @ states.T, 0))
    excursion = np.maximum.accumulate(np.triu(distance), axis=1)
    spread = np.median(length(states - states.mean(axis=0)))
    cost = np.where(excursion > 1.3 * spread, distance / (spread + TINY), np.inf)
    # Keep all of the clip unless a part of it loops clearly better.
    if cost[0, -1] <= 1.5 * cost.min() + 0.1:
        return 0, len(states) - 1
    indices = np.arange(len(states))
    cost += 0.3 * (indices - indices[:, None]) / len(states)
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
