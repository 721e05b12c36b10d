"""Schedule a gait by distance: stride and cadence, each cycle's phase, and the change of gait."""

from collections.abc import Callable
from itertools import pairwise

import numpy as np

from ..math.arrays import Floats, angle_about, dot, smoothstep
from ..math.signals import blur, running_sum
from ..path.trajectory import RouteProgress, Trajectory
from .blend import Layer
from .clips.clip import Clip, Gait

# Slower than this share of the clip's cadence, steps shorten instead. So the feet come together
# when the walker stops, and no step ever waits long for its footprint.
_SLOWEST_CADENCE = 0.7
_SLOWEST_UNPLANTED = 0.3
# Under this share of the clip's stride, the pose fades toward standing.
_SHORTEST_STRIDE = 0.5
_STANDING_CONTACT = 0.6  # of the time; over a half, so that the contacts of two feet overlap
_GAIT_CHANGE_SECONDS = 0.3
# Turning further than this in a stride would cross the feet, so the steps come quicker.
_WIDEST_TURN, _MOST_HURRY = np.radians(60), 1.6


def lookahead_frames(gait: Gait, fps: float) -> int:
    """How far ahead a pose can depend on the route."""
    longest = max(cycle.stride_frames for cycle in gait.cycles)
    return int(fps + (2.5 * longest / _SLOWEST_CADENCE if gait.rig.legs else 0))


def schedule(
    gait: Gait,
    trajectory: Trajectory,
    progress: RouteProgress,
    fps: float,
    planted: bool = True,
    start: float = 0.0,
) -> list[Layer]:
    """A layer for each cycle, and the idle clip over them.

    `start` is the share of its length that each clip has played on step zero.
    """
    walk, steps, distance = gait.walk, progress.steps, progress.distance
    ones, easing = np.ones(len(steps)), _GAIT_CHANGE_SECONDS * fps
    if not gait.rig.legs:
        return [Layer(walk, steps + start * walk.duration, ones, ones)]
    speed = np.diff(distance, append=2 * distance[-1] - distance[-2])
    cadence, stride, weights = _stepping(gait, progress, distance, speed, planted, easing)
    if frames := progress.lap_frames:
        lap = _stepping(gait, progress, np.arange(frames) * speed[0], speed[:1], planted, easing)
        used = [c.strides for c, weight in zip(gait.cycles, weights, strict=True) if weight.any()]
        strides, whole = float(np.sum(lap[0])), np.lcm.reduce(used)
        fit = max(round(strides / whole), 1) * whole / strides
        cadence, stride = cadence * fit, stride / fit
    elif planted:
        for_turn = blur(_turn_rate(trajectory), easing) / _WIDEST_TURN
        hurry = np.maximum(np.minimum(for_turn, _MOST_HURRY / walk.stride_frames) / cadence, 1)
        cadence, stride = cadence * hurry, stride / hurry
    phase = running_sum(cadence)[:-1]
    phase += start * walk.strides - phase[int(-steps[0])]
    shortest = _SHORTEST_STRIDE if planted else 1.0
    scale = blur(np.maximum(stride, shortest), easing) if planted else ones
    layers = [
        Layer(cycle, (phase + (_lead(cycle) - _lead(walk))) * cycle.stride_frames, weight, scale)
        for cycle, weight in zip(gait.cycles, weights, strict=True)
    ]
    standing = blur(np.clip(1 - stride / shortest, 0, 1), easing)
    # Contacts grow at both ends in a shuffle, or a bounding clip would hang in the air.
    gain = np.maximum(_STANDING_CONTACT - walk.contact_shares, 0) / (2 * walk.strides)
    return [*layers, Layer(gait.idle, steps + start * gait.idle.duration, standing, ones, gain)]


def _lead(cycle: Clip) -> float:
    """Strides from a cycle's start to the middle of its first foot's contact."""
    return float(np.argmax(cycle.poses.contact[:, 0])) * cycle.strides / (len(cycle.poses.base) - 1)


def _stepping(
    gait: Gait, progress: RouteProgress, at: Floats, speed: Floats, planted: bool, easing: float
) -> tuple[Floats, Floats, list[Floats]]:
    """Strides a frame, the share of the cycles' own stride, and each cycle's weight."""
    weights = [
        np.ones_like(speed),
        *(_taking_over(*p, speed, easing) for p in pairwise(gait.cycles)),
    ]

    def blended(value_of: Callable[[Clip], float]) -> Floats:
        mixed = value_of(gait.walk) * weights[0]
        for cycle, weight in zip(gait.cycles[1:], weights[1:], strict=True):
            mixed += (value_of(cycle) - mixed) * weight
        return mixed

    own_cadence = 1 / blended(lambda cycle: cycle.stride_frames)
    haste, stride = speed / (blended(lambda cycle: cycle.stride) * own_cadence), np.ones_like(at)
    if planted:
        longest = blended(lambda cycle: _longest_stride(cycle, gait.rig.leg_length))
        # Steps shorten on a slope, or the body would have to crouch to reach the lower foot.
        level = progress.path.at(np.abs(dot(progress.path.normal, progress.path.up)), at)
        stride = np.minimum(np.sqrt(haste), longest) * np.maximum(level**2, 0.65)
    slowest = _SLOWEST_CADENCE if planted else _SLOWEST_UNPLANTED
    cadence = np.maximum(haste / np.maximum(stride, 1e-9), slowest)
    return cadence * own_cadence, haste / cadence, weights


def _taking_over(slower: Clip, faster: Clip, speed: Floats, easing: float) -> Floats:
    if faster.pace <= slower.pace:
        return np.zeros_like(speed)
    between = np.log(np.maximum(speed / slower.pace, 1)) / np.log(faster.pace / slower.pace)
    return blur(smoothstep(between, 0.4, 0.6), easing)


def _turn_rate(trajectory: Trajectory) -> Floats:
    turns = angle_about(trajectory.heading[:-1], trajectory.heading[1:], trajectory.up[1:])
    return np.abs(np.append(turns, turns[-1]))


def _longest_stride(cycle: Clip, leg_length: float) -> float:
    """The most that the legs can reach, as a share of the cycle's stride."""
    sweep = cycle.stride * float(cycle.contact_shares.mean())
    return float(np.clip(1.1 * leg_length / sweep, 1.08, 1.4))
