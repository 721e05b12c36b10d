"""Gravity: what each source pulls with, and which one rules."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from .arrays import Flags, Floats, Indices, Matrices, Vectors, length, unit
from .transforms import origin

WEIGHTLESS = 1e-6
NO_SOURCE = -1
_FALLOFF_POWER = {"INVERSE_SQUARE": 2, "INVERSE": 1, "CONSTANT": 0}


@dataclass(frozen=True)
class Source:
    name: str
    world: Matrices  # (frames, 4, 4)
    surface_gravity: Floats  # (frames,)
    radius: float
    falloff: str = "INVERSE_SQUARE"
    range: float = 0.0
    priority: int = 0
    invert: bool = False


class Field(NamedTuple):
    gravity_world: Vectors  # (frames, actors, 3)
    ruler: Indices  # (frames, actors): the ruling source, or NO_SOURCE


def field_at(
    points_world: Vectors, sources: Sequence[Source], feels: Flags, combine: str = "STRONGEST"
) -> Field:
    """Gravity at (frames, actors) points. `feels` is (sources, actors)."""
    shape = points_world.shape[:-1]
    gravity, ruler = np.zeros_like(points_world), np.full(shape, NO_SOURCE)
    rank, strongest = np.full(shape, -np.inf), np.zeros(shape)
    for index, source in enumerate(sources):
        pull, in_range = _pull(source, points_world)
        strength = length(pull)
        # A source that is keyed off gives way to those of lower priority.
        active = in_range & feels[index] & (source.surface_gravity != 0)[:, None]
        outranks, ties = active & (source.priority > rank), active & (source.priority == rank)
        rules = outranks | (ties & (strength > strongest))
        if combine == "SUM":
            gravity = np.where(outranks[..., None], pull, gravity + ties[..., None] * pull)
        else:
            gravity = np.where(rules[..., None], pull, gravity)
        ruler[rules], rank[rules], strongest[rules] = index, source.priority, strength[rules]
    return Field(gravity, ruler)


def _pull(source: Source, points_world: Vectors) -> tuple[Vectors, Flags]:
    inward = origin(source.world)[:, None] - points_world
    distance = length(inward)
    ratio = distance / source.radius
    power = _FALLOFF_POWER[source.falloff]
    # Inside, the pull fades to nothing at the centre, as in a solid ball.
    share = np.where(ratio < 1, ratio ** min(power, 1), np.maximum(ratio, 1) ** -power)
    strength = source.surface_gravity[:, None] * share * (-1 if source.invert else 1)
    return unit(inward) * strength[..., None], distance <= (source.range or np.inf)
