"""Make a lope out of a walk: the feet come down close after each other, and then all fly."""

from dataclasses import replace

import numpy as np

from ...math.arrays import Floats, dot
from ...math.local_frame import FORWARD
from ..pose import FlatPose, FootTrack
from ..rig.character_rig import CharacterRig
from ..rig.skeleton import subtree
from .clip import Clip

# Shares of a stride: each foot's contact, and from the first foot's to the last's.
_CONTACT, _SPREAD = 0.27, 0.19
_SWEEP = 0.8  # of the way that a foot goes back in the walk
_SPLIT = 0.7  # leg lengths that the last foot down keeps ahead of the first, in the air
_PACE = 3.0  # of the walk's
_CALM = 0.45  # how much of its swing the trunk and the arms lose
_LEAST_FLIGHT = 0.1  # of its stride: with this much, a clip bounds already
_SAMPLES = 96


def lope_from(rig: CharacterRig, walk: Clip, standing: Clip) -> Clip | None:
    """One stride, in step with the walk's first. None if the walk leaves the ground by itself."""
    down = walk.poses.contact > 0
    if np.mean(~down.any(axis=1)) >= _LEAST_FLIGHT or walk.stride <= 0:
        return None
    middles = np.argmax(walk.poses.contact, axis=0) * walk.strides / (len(down) - 1)
    phase, shares = np.linspace(0, 1, _SAMPLES + 1), walk.contact_shares
    stride = _SWEEP * walk.stride * float(shares.mean()) / _CONTACT

    def walked(strides: Floats) -> FlatPose:
        return walk.at(strides * walk.stride_frames)

    # A walk of several strides does not close after one, so its first is eased into itself.
    def closed(start: float, since: Floats) -> FlatPose:
        return walked(start + since).toward(walked(start + since - 1), since)

    pose = closed(0, phase).toward(standing.at(0 * phase), np.full(len(phase), _CALM))
    centres = _gathered(middles)
    for index, (leg, centre) in enumerate(zip(rig.legs, centres, strict=True)):
        since, share = (phase - centre + _CONTACT / 2) % 1, shares[index]
        own = closed(middles[index] - share / 2, np.interp(since, (0, _CONTACT, 1), (0, share, 1)))
        columns = subtree(rig.skeleton.parents, [leg.limb.hip, *leg.limb.detached])[list(rig.nodes)]
        columns &= np.isin(rig.nodes, list(rig.bearing_nodes), invert=True)
        pose.rotation[:, columns] = own.rotation[:, columns]
        foot = own.foot(index)
        ahead = dot(foot.base - leg.home, FORWARD) * (_SWEEP * shares.mean() / share - 1)
        swing = np.sin(np.pi * np.maximum(since - _CONTACT, 0) / (1 - _CONTACT)) ** 2
        ahead += swing * _SPLIT * rig.leg_length * (centre - centres.mean()) / _SPREAD
        foot = foot._replace(
            base=foot.base + np.outer(ahead, FORWARD),
            contact=_CONTACT / 2 - np.abs((phase - centre + 0.5) % 1 - 0.5),
        )
        for values, new in zip(pose[-len(FootTrack._fields) :], foot, strict=True):
            values[:, index] = new
    frames = 0.0, stride / (_PACE * walk.pace)
    return replace(
        walk, poses=pose, root_motion=np.outer(stride * phase, FORWARD), frames=frames, strides=1
    )


def _gathered(middles: Floats) -> Floats:
    """Draw the feet's contacts together, leaving the flight where the widest gap was."""
    phases = np.sort(middles % 1)
    first = phases[np.argmax(np.round(np.diff(phases, prepend=phases[-1] - 1), 1))]
    after = (middles - first + 1e-9) % 1
    span = float(after.max())
    return first + span / 2 + (after - span / 2) * min(_SPREAD / max(span, 1e-9), 1)
