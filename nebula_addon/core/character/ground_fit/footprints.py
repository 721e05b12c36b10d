"""Footprints that are not where the pose would put them: splayed in a turn, or moved by the user.

Either way a foot is given a floor of its own, on which it is then placed as usual.
"""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from ...math import rotations
from ...math.arrays import Floats, Indices, Vectors, length
from ...math.local_frame import RIGHT, UP
from ...math.rigid import Rigid
from ...math.signals import runs
from ..rig.character_rig import CharacterRig, Leg
from .foot_placement import Contacts, FootPlacement, PosedFoot

REACH = 0.6  # leg lengths that a footprint can be moved by
_PASSES = 2  # as a footprint slips a little downhill when it is fitted to a slope


class MovedFootprint(NamedTuple):
    """Lengths are in the character's units."""

    leg: int
    row: int  # one of its contact's
    origin_planet: Vectors | None  # where the walk had it when it was moved
    offset: Vectors  # from there, in the footprint's own frame
    turn: float

    def shift(self, laid: Rigid) -> Vectors:
        """The way from where the walk has it now to where it is wanted."""
        place = laid.location[self.row]
        origin = place if self.origin_planet is None else self.origin_planet
        return origin + rotations.rotate(laid.rotation[self.row], self.offset) - place


class Prints(NamedTuple):
    splay: Floats = np.zeros(1)  # on each row, how much further the toes turn out
    moves: Sequence[MovedFootprint] = ()


def splayed_floor(rig: CharacterRig, leg: Leg, floor: Rigid, base: Vectors, splay: Floats) -> Rigid:
    if not splay.any():
        return floor
    middle = np.mean([each.home for each in rig.legs], axis=0)
    return _turned_floor(floor, base, splay * np.sign((middle - leg.home) @ RIGHT))


def _turned_floor(floor: Rigid, base: Vectors, turn: Floats) -> Rigid:
    """The floor turned about a foot's base, which turns its footprints."""
    return floor @ Rigid.about(rotations.from_axis_angle(UP, turn), base, base)


def with_moves(
    place: Callable[[Rigid], FootPlacement],
    foot: PosedFoot,
    floor: Rigid,
    laid: FootPlacement,
    span: Indices,
    moves: Sequence[MovedFootprint],
) -> FootPlacement:
    """Place a foot again with these footprints moved. One that is out of reach stays as it is."""
    if not moves:
        return laid
    most = REACH * foot.leg.limb.length
    contacts = {
        run.start: (run, move)
        for move in moves
        for run in runs(laid.is_down)
        if run.start <= move.row < run.stop and length(move.shift(laid.base)) <= most
    }
    placed, change, planted = laid, np.zeros((len(span), 4)), Contacts(laid.is_down, span)
    for _ in range(_PASSES if contacts else 0):
        for run, move in contacts.values():
            done = placed.base.location[move.row] - laid.base.location[move.row]
            change[run, :3] += move.shift(laid.base) - done
            change[run, 3] = move.turn
        eased = planted.bridge(change)
        placed = place(_turned_floor(floor, foot.track.base, eased[:, 3]).shifted(eased[:, :3]))
    return placed
