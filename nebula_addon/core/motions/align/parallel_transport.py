"""Alignment for all frames at once, where an actor's own up stays still.

Its up then takes a path that does not depend on its heading, each step is the shortest arc along
that path, and the twist that such arcs add up to is a running product. Only the frames on which
it lags are gone through one by one. A test holds this to `alignment.step_together`.
"""

from math import atan2, cos, pi, sin, sqrt

import numpy as np

from ...math import rotations
from ...math.arrays import TINY, Flags, Floats, Quaternions, Vectors, angle_between, dot
from ...math.local_frame import UP, up_of
from .correction import VERTICAL, Stepper, Steps, step_together

_STILL = 1e-9
# Up to a radian, a chord that is under this share of the limit belongs to an arc within it.
_SAFE_CHORD = 0.95


def aligned_frames(steps: Steps, stepper: Stepper) -> Quaternions:
    """Each actor's local frame after each step. `stepper` takes those that must be stepped."""
    own, steers = steps.own_frame, steps.target_forward.any(axis=(0, 2))
    turns = np.abs(own - own[0]).max(axis=(0, 2)) > _STILL
    is_stepped = turns & steers
    if turns.any():
        own_up = up_of(own)
        is_stepped |= np.abs(own_up - own_up[0]).max(axis=(0, 2)) > _STILL
    first = Steps(*(values[:1] for values in steps))
    start = rotations.multiply(step_together(first)[0], own[0])
    ups, overturns = _path_of_up(up_of(start), steps.target_up, steps.max_turn, is_stepped)
    is_stepped |= overturns
    ups[:, is_stepped] = up_of(start[is_stepped])
    frames = _carried(start, ups)
    if (steers & ~is_stepped).any():
        frames = _steered(frames, ups, steps, steers & ~is_stepped)
    if turns.any():
        frames = rotations.multiply(frames, rotations.multiply(rotations.inverse(own[0]), own))
    if is_stepped.any():
        some = steps.of(is_stepped)
        frames[:, is_stepped] = rotations.multiply(stepper(some), some.own_frame)
    return frames


def _path_of_up(
    start: Vectors, targets: Vectors, limits: Floats, left_out: Flags
) -> tuple[Vectors, Flags]:
    """The path of each up, and the actors that meet a target exactly opposite it."""
    ups = np.array(targets, order="F")
    ups[0] = start
    chords = ups[1:] - ups[:-1]
    may_lag = dot(chords, chords) > (_SAFE_CHORD * np.minimum(limits[1:], 1.0)) ** 2
    overturns = np.zeros_like(left_out)
    for actor in np.flatnonzero(may_lag.any(axis=0) & ~left_out):
        path, hard = ups[:, actor].tolist(), np.flatnonzero(may_lag[:, actor]) + 1
        overturns[actor] = not _follow(path, limits[:, actor].tolist(), hard.tolist())
        ups[:, actor] = path
    return ups, overturns


def _follow(path: list[list[float]], limits: list[float], hard_frames: list[int]) -> bool:
    """Turn a path of targets into one that keeps to its limits, if no target is opposite."""
    caught_up = 0
    for hard in hard_frames:
        for frame in range(hard, len(path) if hard > caught_up else 0):
            caught_up, limit = frame, limits[frame]
            (x, y, z), (to_x, to_y, to_z) = path[frame - 1], path[frame]
            a, b, c = y * to_z - z * to_y, z * to_x - x * to_z, x * to_y - y * to_x
            sine, cosine = sqrt(a * a + b * b + c * c), x * to_x + y * to_y + z * to_z
            if sine < rotations.OPPOSITE and cosine < 0:
                return False
            if not (sine or cosine):  # it is weightless
                path[frame] = path[frame - 1]
            elif atan2(sine, cosine) > limit:
                keep, turn = cos(limit), sin(limit) / sine
                path[frame] = [
                    keep * x + turn * (b * z - c * y),
                    keep * y + turn * (c * x - a * z),
                    keep * z + turn * (a * y - b * x),
                ]
            else:
                break
    return True


def _carried(start: Quaternions, ups: Vectors) -> Quaternions:
    """Frames that follow these ups from `start`, and never turn about them.

    As two complex numbers, (w + zi, y + xi), a frame is turned about its up by multiplying both
    with one phase. Two frames are a shortest arc apart when their inner product is real.
    """
    x, y, z = ups.T
    level, far, is_north = x + 1j * y, 1 + np.abs(z), z >= 0
    # Any frame with each up will do, but each formula fails at one pole.
    p, q = np.where(is_north, far, level), np.where(is_north, level.conj(), far)
    size = np.sqrt(2 * far)
    p[:, 0], q[:, 0] = start[:, 0] + 1j * start[:, 3], start[:, 2] + 1j * start[:, 1]
    size[:, 0] = 1
    phase = np.ones_like(p)
    phase[:, 1:] = p[:, :-1] * p[:, 1:].conj() + q[:, :-1] * q[:, 1:].conj()
    phase *= 1 / np.sqrt(phase.real**2 + phase.imag**2)
    phase = phase.cumprod(axis=1) * (1 / size)
    p, q = p * phase, q * phase
    return np.array([p.real, q.imag, q.real, p.imag]).T


def _steered(frames: Quaternions, ups: Vectors, steps: Steps, chosen: Flags) -> Quaternions:
    """Up comes first; the heading gets what is left of the limit."""
    x, y, _ = rotations.rotate(rotations.inverse(frames), steps.target_forward).T
    # The root would make much of the rounding in a tilt that used the whole limit.
    tilts = angle_between(ups[:-1], ups[1:]) + TINY
    spares = np.sqrt(np.maximum(steps.max_turn[1:] ** 2 - tilts**2, 0)).T
    spares *= x[:, 1:] ** 2 + y[:, 1:] ** 2 > VERTICAL**2
    wanted, yaws = np.arctan2(x, -y)[:, 1:], np.zeros(x.shape)
    for actor in np.flatnonzero(chosen):
        yaws[actor] = _chase(wanted[actor].tolist(), spares[actor].tolist())
    return rotations.multiply(frames, rotations.from_axis_angle(UP, yaws.T))


def _chase(wanted: list[float], spares: list[float]) -> list[float]:
    # An exact about-turn always goes left, whatever the rounding.
    least, yaw, yaws = rotations.OPPOSITE - pi, 0.0, [0.0]
    for target, spare in zip(wanted, spares, strict=True):
        turn = (target - yaw - least) % (2 * pi) + least
        yaw += spare if turn > spare else -spare if turn < -spare else turn
        yaws.append(yaw)
    return yaws
