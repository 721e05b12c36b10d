"""Measure what a leg can do, from what its clip does with it."""

from dataclasses import replace

import numpy as np

from ..math.arrays import Floats, length
from ..math.local_frame import FORWARD
from ..math.transforms import moved
from .clips.clip import Clip, Leg
from .clips.cycles import flat_sample, sole_on_base
from .rig.controls import Control
from .rig.figure import Figure
from .rig.limbs import Limb

_DEEP_BEND = np.radians(115)
# A knee may turn this many times as fast as in the clip, or as this many radians a stride.
_KNEE_HASTE, _SLOWEST_KNEE = 1.65, 2.0


def stretch(figure: Figure, limb: Limb) -> tuple[Floats, Floats]:
    """A leg's span from hip to ankle at each sample, and its links' lengths."""
    ankle = moved(figure.poses[:, limb.end], limb.tip)[:, None]
    joints = np.concatenate([figure.heads[:, list(limb.chain)], ankle], axis=1)
    return length(joints[:, -1] - joints[:, 0]), np.median(length(np.diff(joints, axis=1)), axis=0)


def measure_leg(figure: Figure, walk: Clip, index: int, limb: Limb, controls: list[Control]) -> Leg:
    poses = walk.poses
    sole = sole_on_base(poses, index)[flat_sample(poses, index)]
    underside = sole[:, 2] < sole[:, 2].min() + 0.02 * figure.height
    spans, links = stretch(figure, limb)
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
    one_frame = max(round(len(spans) / (walk.stride_frames * walk.strides)), 1)
    bends = leg.bend_at(spans)
    own = float(np.abs(np.roll(bends, one_frame) - bends).max())
    return replace(leg, quickest=_KNEE_HASTE * max(own, _SLOWEST_KNEE / walk.stride_frames))
