"""From speed to pose: stride and cadence, the phase of the clip, and the change of gait."""

from typing import NamedTuple

import numpy as np

from ..math.arrays import Floats, angle_about, dot, smoothstep
from ..math.local_frame import FORWARD
from ..math.signals import blur, picked, running_sum
from ..path.trajectory import Passage, Traveller
from .clips.clip import Clip, FlatPose, Gait

# Slower than this share of the clip's cadence, steps shorten instead. So the feet come together
# when the walker stops, and no step ever waits long for its footprint.
SLOWEST_CADENCE = 0.7
_SLOWEST_UNPLANTED = 0.3
# Under this share of the clip's stride, the pose fades toward standing.
_SHORTEST_STRIDE = 0.5
_STANDING_CONTACT = 0.6  # of the time; over a half, so that the contacts of two feet overlap
_GAIT_CHANGE_SECONDS = 0.3
# Turning further than this in a stride would cross the feet, so the steps come quicker.
_WIDEST_TURN, _MOST_HURRY = np.radians(60), 1.6


class Stepping(NamedTuple):
    """One entry a step of time."""

    cadence: Floats  # strides a frame
    stride: Floats  # as a share of the clip's own
    running: Floats


class Playing(NamedTuple):
    """Where the clips are, and how they are mixed. One entry a step of time."""

    phase: Floats  # in strides
    idling: Floats  # the same for the standing clip
    running: Floats
    standing: Floats
    extra: Floats  # the share that is added to the clip's stride


def lookahead_frames(gait: Gait, fps: float) -> int:
    """How far ahead a pose can depend on the route."""
    longest = max(cycle.stride_frames for cycle in (gait.walk, gait.run) if cycle)
    return int(fps + (2.5 * longest / SLOWEST_CADENCE if gait.legs else 0))


def playing_along(
    gait: Gait, outing: Traveller, passage: Passage, planted: bool, start: float
) -> Playing:
    """`start` is the share of its cycle that each clip has played by time zero."""
    idling = outing.steps / gait.stand.stride_frames + start * gait.stand.strides
    if not gait.legs:
        phase = outing.steps / gait.walk.stride_frames + start * gait.walk.strides
        return Playing(phase, idling, *np.zeros((3, len(phase))))
    speed = np.diff(passage.distance, append=2 * passage.distance[-1] - passage.distance[-2])
    cadence, stride, running = _stepping(
        gait, passage, passage.distance, speed, planted, outing.fps
    )
    if planted and not passage.lap_frames:
        for_turn = _turn_rate(passage, outing.fps) / _WIDEST_TURN
        hurry = np.maximum(np.minimum(for_turn, _MOST_HURRY / gait.walk.stride_frames) / cadence, 1)
        cadence, stride = cadence * hurry, stride / hurry
    if frames := passage.lap_frames:
        lap = _stepping(gait, passage, np.arange(frames) * speed[0], speed[:1], planted, outing.fps)
        strides = float(np.sum(lap.cadence))
        whole = np.lcm(gait.walk.strides, gait.run.strides if gait.run and running.any() else 1)
        fit = max(round(strides / whole), 1) * whole / strides
        cadence, stride = cadence * fit, stride / fit
    phase = running_sum(cadence)[:-1]
    phase += start * gait.walk.strides - phase[int(-outing.steps[0])]
    shortest = _SHORTEST_STRIDE if planted else 1.0
    easing = _GAIT_CHANGE_SECONDS * outing.fps
    standing = blur(np.clip(1 - stride / shortest, 0, 1), easing)
    extra = (blur(np.maximum(stride, shortest), easing) - 1) * planted
    return Playing(phase, idling, running, standing, extra)


def poses_of(gait: Gait, playing: Playing) -> FlatPose:
    """The clips' poses on level ground, with each foot's base moved to fit the stride."""
    poses = gait.walk.at(playing.phase)
    if gait.run and playing.running.any():
        run = gait.run.at(playing.phase - gait.walk.lead + gait.run.lead)
        poses = poses.blend(run, playing.running)
    for index, leg in enumerate(gait.legs):
        base = poses.base[:, index]
        base += np.outer(FORWARD, dot(base - leg.home, FORWARD) * playing.extra).T
    if len(slow := np.flatnonzero(playing.standing > 1e-9)):
        moving = FlatPose(*(picked(values, slow) for values in poses))
        contact = moving.contact + _lingering(gait.walk)
        stand = gait.stand.at(playing.idling[slow])._replace(contact=contact)
        for values, blended in zip(poses, moving.blend(stand, playing.standing[slow]), strict=True):
            values[slow] = blended
    return poses


def _lingering(cycle: Clip) -> Floats:
    """What contacts gain at either end in a shuffle, or a bounding clip would hang in the air."""
    return np.maximum(_STANDING_CONTACT - cycle.contact_shares, 0) / (2 * cycle.strides)


def _stepping(
    gait: Gait, passage: Passage, distance: Floats, speed: Floats, planted: bool, fps: float
) -> Stepping:
    walk, run = gait.walk, gait.run or gait.walk
    running = np.zeros_like(speed)
    if run.pace > walk.pace:
        between = np.log(np.maximum(speed / walk.pace, 1)) / np.log(run.pace / walk.pace)
        running = blur(smoothstep(between, 0.4, 0.6), _GAIT_CHANGE_SECONDS * fps)

    def blended(of_walk: float, of_run: float) -> Floats:
        return of_walk + (of_run - of_walk) * running

    own_stride = blended(walk.stride, run.stride)
    own_cadence = 1 / blended(walk.stride_frames, run.stride_frames)
    haste = speed / (own_stride * own_cadence)
    stride = np.ones_like(distance)
    if planted:
        longest = blended(_longest_stride(gait, walk), _longest_stride(gait, run))
        stride = np.minimum(np.sqrt(haste), longest) * _on_slope(passage, distance)
    slowest = SLOWEST_CADENCE if planted else _SLOWEST_UNPLANTED
    cadence = np.maximum(haste / np.maximum(stride, 1e-9), slowest)
    return Stepping(cadence * own_cadence, haste / cadence, running)


def _turn_rate(passage: Passage, fps: float) -> Floats:
    _, up, _, heading = passage.stations
    turns = angle_about(heading[:-1], heading[1:], up[1:])
    return blur(np.abs(np.append(turns, turns[-1])), _GAIT_CHANGE_SECONDS * fps)


def _longest_stride(gait: Gait, cycle: Clip) -> float:
    """The most that the legs can add, as a share of the clip's stride."""
    sweep = cycle.stride * float(cycle.contact_shares.mean())
    return float(np.clip(1.1 * gait.leg_length / sweep, 1.08, 1.4))


def _on_slope(passage: Passage, distance: Floats) -> Floats:
    """Steps shorten on a slope, or the body would have to crouch to reach the lower foot."""
    track = passage.path
    level = np.abs(dot(track.normal, track.up))
    return np.maximum(track.at(level, distance) ** 2, 0.65)
