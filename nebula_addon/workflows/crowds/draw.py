"""What is drawn by lot for every kind of crowd, and what planning one gives."""

from collections.abc import Callable, Iterable
from typing import NamedTuple

import numpy as np
from bpy.types import Object

from ...core.math.arrays import Floats, Indices
from ...scene.properties import settings


class Spawns(NamedTuple):
    """One entry a member."""

    slot: Indices
    model: Indices
    size: Floats
    random: np.random.Generator  # for all else

    def without(self, slots: Iterable[int]) -> "Spawns":
        left = ~np.isin(self.slot, list(slots))
        return Spawns(self.slot[left], self.model[left], self.size[left], self.random)


class ScatterPlan(NamedTuple):
    """Nothing can fail from here on."""

    apply: Callable[[Object, int], None]  # gives the copy with this index its place and motion
    warnings: list[str]
    radii: tuple[float, ...] = ()  # between which a fleet or a ring stays


def random_spawns(crowd: Object, shares: list[int]) -> Spawns:
    """`shares` has the index of a model for each time that it is listed."""
    own = settings(crowd).crowd
    random = np.random.default_rng(own.seed)
    size = own.size * varied(random, own.count, own.size_variation)
    return Spawns(np.arange(own.count), np.resize(shares, own.count), size, random)


def varied(random: np.random.Generator, count: int, share: float) -> Floats:
    return random.uniform(1 - share, 1 + share, count)
