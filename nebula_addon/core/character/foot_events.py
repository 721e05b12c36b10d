"""When and where each foot comes down, for markers and footprints."""

from typing import NamedTuple

import numpy as np

from ..math.arrays import Flags, Indices, Matrices
from ..math.rigid import Rigid
from ..math.signals import run_edges


class Footfalls(NamedTuple):
    """One foot's contacts with one planet, one entry each. Steps are frames from time zero.

    A footprint lies on the ground under the ankle, and is turned as character space is.
    """

    foot: str
    planet: str
    lands: Indices  # its first step on the ground; negative if it is down from the start
    lifts: Indices  # its first step in the air again, or the first past the timeline
    print_planet: Matrices  # in the planet's frame, which leaves out its scale
    print_world: Matrices  # as it lands


def footfalls_of(
    foot: str, planet: str, is_down: Flags, base_planet: Rigid, planet_world: Matrices, first: int
) -> Footfalls:
    """The contacts in `is_down`, which begins one step before `first`; the others begin at it."""
    lands, lifts = run_edges(is_down).T - 1
    lands, lifts = lands[lifts > 0], lifts[lifts > 0]
    shown = np.maximum(lands, 0)
    prints = Rigid(*(values[shown] for values in base_planet)).matrices()
    return Footfalls(
        foot, planet, first + lands, first + lifts, prints, planet_world[shown] @ prints
    )
