"""When and where each foot comes down, for markers and footprints."""

from typing import NamedTuple

import numpy as np

from ..math.arrays import Flags, Indices, Matrices, Vectors
from ..math.rigid import Rigid
from ..math.signals import run_edges


class FootprintEdit(NamedTuple):
    """A footprint that the user has moved. Lengths are in scene units."""

    foot: str
    step: int  # one of its contact's
    origin_planet: Vectors | None  # as in `Footfalls.laid_planet`, when it was moved
    offset: Vectors  # from there, in the footprint's own frame
    turn: float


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
    # Where the walk laid it: before any edit, and on the ground as that is at time zero.
    laid_planet: Vectors


def footfalls_of(
    foot: str,
    planet: str,
    is_down: Flags,
    base_planet: Rigid,
    planet_world: Matrices,
    first: int,
    laid_planet: Vectors | None = None,
) -> Footfalls:
    """The contacts in `is_down`, which begins one step before `first`; the others begin at it."""
    lands, lifts = run_edges(is_down).T - 1
    lands, lifts = lands[lifts > 0], lifts[lifts > 0]
    shown = np.maximum(lands, 0)
    prints = Rigid(*(values[shown] for values in base_planet)).matrices()
    laid = (base_planet.location if laid_planet is None else laid_planet)[shown]
    return Footfalls(
        foot, planet, first + lands, first + lifts, prints, planet_world[shown] @ prints, laid
    )
