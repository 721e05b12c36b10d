"""Schedule a gait by distance: stride and cadence, each cycle's phase, and the change of gait."""

from collections.abc import Callable
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from ..math.arrays import Floats, dot, smoothstep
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
# On the spot they come quicker still, up to so many strides a second.
_WIDEST_SPIN, _QUICKEST_SPIN = np.radians(95), 4.0
_LOPE_BEGINS, _LOPE_IS_WHOLE = 0.9, 1.12  # of the speed at which it takes over


class Tempo(NamedTuple):
    """What gravity does to a gait."""

    rate: Floats  # on each step, how many times as fast as they were made the cycles play
    lope: float = 0.0  # how fully a lope takes over from a walk that has no run
    loping_speed: float = np.inf  # at a rate of one


def lookahead_frames(gait: Gait, fps: float) -> int:
    """How far ahead a pose can depend on the route."""
    longest = max(cycle.stride_frames for cycle in gait.cycles)
    frames = fps + (2.5 * longest / _SLOWEST_CADENCE if gait.rig.legs else 0)
    return int(frames / min(gait.slowest_tempo, 1))


def schedule(
    gait: Gait,
    trajectory: Trajectory,
    progress: RouteProgress,
    fps: float,
    planted: bool = True,
    start: float = 0.0,
    tempo: Tempo | None = None,
) -> list[Layer]:
    """A layer for each cycle, and the idle clip over them.

    `start` is the share of its length that each clip has played on step zero.
    """
    walk, steps, distance = gait.walk, progress.steps, progress.distance
    ones, easing = np.ones(len(steps)), _GAIT_CHANGE_SECONDS * fps / gait.tempo
    tempo, zero = tempo or Tempo(ones), int(-steps[0])
    if not gait.rig.legs:
        played = running_sum(tempo.rate)[:-1]
        return [Layer(walk, played - played[zero] + start * walk.duration, ones, ones)]
    cycles, speed = cycles_of(gait, tempo), progress.speed
    cadence, stride, weights = _stepping(gait, progress, distance, speed, tempo, planted, easing)
    if frames := progress.lap_frames:
        steady = speed[:1], tempo._replace(rate=tempo.rate[:1])
        lap = _stepping(gait, progress, np.arange(frames) * speed[0], *steady, planted, easing)
        used = [c.strides for c, weight in zip(cycles, weights, strict=True) if weight.any()]
        strides, whole = float(np.sum(lap[0])), np.lcm.reduce(used)
        fit = max(round(strides / whole), 1) * whole / strides
        cadence, stride = cadence * fit, stride / fit
    elif planted:
        for_turn = blur(np.abs(trajectory.turn_rate()), easing) / _WIDEST_TURN
        quickest = _MOST_HURRY / walk.stride_frames * np.maximum(tempo.rate, 1)
        on_the_spot = np.clip(1 - stride / _SHORTEST_STRIDE, 0, 1)
        spin = np.minimum(for_turn * _WIDEST_TURN / _WIDEST_SPIN, _QUICKEST_SPIN / fps)
        quickest = np.maximum(quickest, spin * on_the_spot)
        hurry = np.maximum(np.minimum(for_turn, quickest) / cadence, 1)
        cadence, stride = cadence * hurry, stride / hurry
    phase = running_sum(cadence)[:-1]
    phase += start * walk.strides - phase[zero]
    shortest = _SHORTEST_STRIDE if planted else 1.0
    scale = blur(np.maximum(stride, shortest), easing) if planted else ones
    layers = [
        Layer(cycle, (phase + _lead_over_walk(gait, cycle)) * cycle.stride_frames, weight, scale)
        for cycle, weight in zip(cycles, weights, strict=True)
    ]
    standing = blur(np.clip(1 - stride / shortest, 0, 1), easing)
    # Contacts grow at both ends in a shuffle, or a bounding clip would hang in the air.
    gain = np.maximum(_STANDING_CONTACT - walk.contact_shares, 0) / (2 * walk.strides)
    return [*layers, Layer(gait.idle, steps + start * gait.idle.duration, standing, ones, gain)]


def cycles_of(gait: Gait, tempo: Tempo) -> tuple[Clip, ...]:
    return (*gait.cycles, gait.lope) if gait.lope and tempo.lope else gait.cycles


def _lead_over_walk(gait: Gait, cycle: Clip) -> float:
    """What puts a cycle in step with the walk. The lope is made so."""
    return 0.0 if cycle is gait.lope else _lead(cycle) - _lead(gait.walk)


def _lead(cycle: Clip) -> float:
    """Strides from a cycle's start to the middle of its first foot's contact."""
    return float(np.argmax(cycle.poses.contact[:, 0])) * cycle.strides / (len(cycle.poses.base) - 1)


def _stepping(
    gait: Gait,
    progress: RouteProgress,
    at: Floats,
    speed: Floats,
    tempo: Tempo,
    planted: bool,
    easing: float,
) -> tuple[Floats, Floats, list[Floats]]:
    """Strides a frame, the share of the cycles' own stride, and each cycle's weight."""
    # The speed that has the same Froude number in the clips' own gravity.
    cycles, speed = cycles_of(gait, tempo), speed / tempo.rate
    weights = [
        np.ones_like(speed),
        *(_taking_over(*p, speed, easing) for p in pairwise(gait.cycles)),
    ]
    if len(cycles) > len(weights):
        lopes = smoothstep(speed / tempo.loping_speed, _LOPE_BEGINS, _LOPE_IS_WHOLE)
        weights.append(tempo.lope * blur(lopes, easing))

    def blended(value_of: Callable[[Clip], float]) -> Floats:
        mixed = value_of(gait.walk) * weights[0]
        for cycle, weight in zip(cycles[1:], weights[1:], strict=True):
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
    return cadence * own_cadence * tempo.rate, haste / cadence, weights


def _taking_over(slower: Clip, faster: Clip, speed: Floats, easing: float) -> Floats:
    if faster.pace <= slower.pace:
        return np.zeros_like(speed)
    between = np.log(np.maximum(speed / slower.pace, 1)) / np.log(faster.pace / slower.pace)
    return blur(smoothstep(between, 0.4, 0.6), easing)


def _longest_stride(cycle: Clip, leg_length: float) -> float:
    """The most that the legs can reach, as a share of the cycle's stride."""
    sweep = cycle.stride * float(cycle.contact_shares.mean())
    return float(np.clip(1.1 * leg_length / sweep, 1.08, 1.4))
