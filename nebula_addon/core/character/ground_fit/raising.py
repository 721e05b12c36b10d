"""Raise a tail, a low hand or a sword where the ground comes up to it."""

from collections.abc import Callable

import numpy as np

from ...math import rotations
from ...math.arrays import Floats, Matrices, Quaternions
from ...math.local_frame import up_of
from ...math.rigid import Rigid
from ...math.signals import ceiling
from ...math.transforms import origin
from ..rig.appendages import MOST_TURN, Appendage, rise
from ..rig.character_rig import CharacterRig
from ..rig.controls import turned_by
from ..rig.skinning import FootSkin
from .batch import BatchGround, PoseBatch

_REACH, _ROOM = 0.5, 0.005  # of the body's height
_ANGLES = np.linspace(0, MOST_TURN, 7)
_EASE_SECONDS = 0.3


def raisable(rig: CharacterRig) -> list[Appendage]:
    """Those whose skin is known without Blender, and that the user has not keyed."""
    return [each for each in rig.appendages if rig.legs and each.skin and each.pivot in rig.keyed]


def raise_clear(
    rig: CharacterRig,
    rotation: Quaternions,
    pose_of: Callable[[FootSkin], Matrices],
    body: Rigid,
    body_rise: Floats,
    ground: BatchGround,
    batch: PoseBatch,
    pick_up: Floats | float,
) -> None:
    """Change the rig's rotations in place. `pose_of` gives a skin's nodes, once fitted."""
    up = up_of(body.rotation)
    for pivot, axis, _, skin in raisable(rig):
        assert skin is not None
        posed = pose_of(skin)
        joint, (points,) = posed[:, skin.nodes.index(pivot)], skin.points(posed)
        room = ground.heights(body.moved_cloud(points), up, _REACH * rig.height)
        spokes = (points - origin(joint)[:, None])[:, :, None]
        # In a steady, level walk, what the clip drags along its own floor is left to drag.
        drag = np.maximum(_ROOM * rig.height - points[..., 2] + body_rise[:, None], 0)
        wanted = _ROOM * rig.height - (drag.T * (1 - pick_up)).T
        short = ((wanted - room)[..., None] - rise(spokes, axis, _ANGLES)).max(axis=1)
        angle = batch.along(ceiling, _first_clear(short), _EASE_SECONDS * batch.fps)
        column, turn = rig.nodes.index(pivot), rotations.from_axis_angle(axis, angle)
        rotation[:, column] = turned_by(rotation[:, column], Rigid.of(joint).rotation, turn)


def _first_clear(short: Floats) -> Floats:
    """The least angle that leaves no shortfall, from that at each of `_ANGLES`; else the most."""
    short = np.minimum.accumulate(np.maximum(short, -1e9), axis=1)
    before, after = short[:, :-1], short[:, 1:]
    shares = np.clip(before / np.maximum(before - after, 1e-12), 0, 1)
    return shares @ np.diff(_ANGLES)
