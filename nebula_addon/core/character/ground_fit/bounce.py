"""Give the hips a true arc while no foot is down, and a dip between that leads into it."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ...math.arrays import Floats, Indices, dot, mix
from ...math.local_frame import UP
from ...math.rigid import Rigid
from ...math.signals import run_edges, running_sum
from ...path.trajectory import Trajectory
from ..rig.character_rig import CharacterRig
from .foot_placement import Contacts, PosedFoot
from .pelvis import LegSpan, room_under

# In leg lengths.
_HIGHEST, _DEEPEST, _LEAST_ROOM = 0.7, 0.3, 0.03
_RECOVERY = 0.12  # of the body's time of response


class Falling(NamedTuple):
    """How the hips fall on each step on which no foot is down."""

    gravity: Floats  # in the character's units and in frames
    share: Floats  # from the pose's own motion at 0 to the true arc at 1


def hip_bounce(
    rig: CharacterRig,
    trajectory: Trajectory,
    body: Rigid,
    feet: Sequence[PosedFoot],
    span: Indices,
    falling: Falling | None,
    height: Floats,
    legs: Sequence[LegSpan],
) -> Floats:
    """What to add to the body's height. `span` is as for `Contacts`."""
    rise = np.zeros(len(height))
    if falling is None or not falling.share.any():
        return rise
    flies = ~np.any([foot.track.contact > 0 for foot in feet], axis=0) & ~trajectory.airborne
    edges = run_edges(flies)
    edges = edges[(edges[:, 0] > 0) & (edges[:, 1] < len(flies))]
    # Each arc runs from the last row of one contact to the first of the next.
    starts, ends = edges[:, 0] - 1, edges[:, 1]
    is_whole = span[starts] == span[ends]
    if not is_whole.any():
        return rise
    hips = body.moved(np.mean([foot.hip for foot in feet], axis=0) + np.outer(height, UP))
    wanted = -falling.gravity[1:-1] - dot(np.diff(hips, 2, axis=0), trajectory.up[1:-1])
    wanted *= falling.share[1:-1] / dot(body.turned(UP), trajectory.up)[1:-1]
    in_arc = np.zeros(len(rise), bool)
    for start, end in zip(starts[is_whole].tolist(), ends[is_whole].tolist(), strict=True):
        arc = running_sum(running_sum(wanted[start : end - 1]))
        arc -= np.linspace(0, arc[-1], len(arc))
        # Where a true arc is beyond the legs, it is a flatter one.
        excess = max(arc.max() / _HIGHEST, -arc.min() / _DEEPEST) / rig.leg_length
        rise[start : end + 1], in_arc[start : end + 1] = arc / max(excess, 1), True
    dip = Contacts(in_arc, span).bridge(rise, _RECOVERY * rig.response_frames)
    room = np.clip(room_under(legs, height), *rig.leg_length * np.array([_LEAST_ROOM, _DEEPEST]))
    return np.where(in_arc, rise, room * np.tanh(np.minimum(dip, 0) / room))


def hold_to_arc(legs: Sequence[LegSpan], height: Floats, grounded: Contacts) -> Floats:
    """What to add to the body's height in a jump, whose trajectory is the true arc already."""
    hips = np.mean([leg.hip[:, 2] for leg in legs], axis=0) + height
    return mix(hips[grounded.before], hips[grounded.after], grounded.progress) - hips
