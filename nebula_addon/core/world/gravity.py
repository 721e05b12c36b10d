"""Gravity: what each source pulls with, and which one rules."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from ..math.arrays import TINY, Flags, Floats, Indices, Matrices, Vectors
from ..math.transforms import origin
from .shapes import Shape, Sphere

WEIGHTLESS = 1e-6
NO_SOURCE = -1
SURFACE_GRAVITY = {"EARTH": 9.81, "MOON": 1.62, "MARS": 3.71}
_FALLOFF_POWER = {"INVERSE_SQUARE": 2, "INVERSE": 1, "CONSTANT": 0}
# The ruling source is judged at this share of its distance, so that a boundary has some width.
_RULER_NEARNESS = 0.95


@dataclass(frozen=True)
class Source:
    name: str
    world: Matrices  # (frames, 4, 4), without its scale
    surface_gravity: Floats  # (frames,)
    radius: float
    falloff: str = "INVERSE_SQUARE"
    range: float = 0.0
    priority: int = 0
    invert: bool = False
    shape: Shape | None = None  # None is a sphere of its radius

    def mu(self, frame: int) -> float:
        """The gravitational parameter; zero if the source does not pull."""
        strength = float(self.surface_gravity[frame]) * (-1 if self.invert else 1)
        return max(strength, 0.0) * self.radius**2

    def during(self, frames: slice) -> "Source":
        return replace(self, world=self.world[frames], surface_gravity=self.surface_gravity[frames])


class Field(NamedTuple):
    gravity_world: Vectors  # (frames, actors, 3)
    ruler: Indices  # (frames, actors): the ruling source, or NO_SOURCE


class _Claim(NamedTuple):
    """A source's claim to rule. Each field only settles a tie in those before it."""

    rank: Floats  # minus infinity where it does not pull
    strength: Floats
    nearness: Floats


def field_at(
    points_world: Vectors,
    sources: Sequence[Source],
    feels: Flags,
    combine: str = "STRONGEST",
    path_from: int | None = None,
) -> Field:
    """Gravity at (frames, actors) points. `feels` is (sources, actors).

    From the frame `path_from` on the points are paths, along which a ruler is slow to give way.
    """
    if not sources:
        return Field(np.zeros_like(points_world), np.full(points_world.shape[:-1], NO_SOURCE))
    each = [_pull(s, points_world, felt) for s, felt in zip(sources, feels, strict=True)]
    if len(each) == 1:
        pull, claim = each[0]
        is_pulled = np.isfinite(claim(1.0).rank)
        return Field(pull * is_pulled[..., None], np.where(is_pulled, 0, NO_SOURCE))
    pulls = np.array([pull for pull, _ in each])
    claims = np.array([claim(1.0) for _, claim in each])
    rank, strength, nearness = np.swapaxes(claims, 0, 1)
    ruler = np.lexsort((-nearness, -strength, -rank), axis=0)[0]
    is_pulled = np.isfinite(rank).any(axis=0)
    if path_from is not None:
        as_ruler = np.array([claim(_RULER_NEARNESS) for _, claim in each])
        best = np.take_along_axis(claims, ruler[None, None], axis=0)
        ruler = _held(ruler, _at_least(as_ruler, best) & is_pulled, is_pulled, path_from)
    counts = np.arange(len(sources))[:, None, None] == ruler
    if combine == "SUM":
        counts |= rank == np.array([source.priority for source in sources])[ruler]
    gravity = (pulls * (counts & is_pulled)[..., None]).sum(axis=0)
    return Field(gravity, np.where(is_pulled, ruler, NO_SOURCE))


def field_along(
    path_world: Vectors,
    sources: Sequence[Source],
    combine: str = "STRONGEST",
    path_from: int | None = None,
) -> Field:
    """`field_at` for one point a frame that feels every source, with no axis for actors."""
    feels = np.ones((len(sources), 1), bool)
    gravity, ruler = field_at(path_world[:, None], sources, feels, combine, path_from)
    return Field(gravity[:, 0], ruler[:, 0])


def _at_least(claims: Floats, others: Floats) -> Flags:
    holds = claims[:, 2] >= others[:, 2]
    for term in (1, 0):
        holds = np.where(
            claims[:, term] == others[:, term], holds, claims[:, term] > others[:, term]
        )
    return holds


def _held(best: Indices, holds: Flags, is_pulled: Flags, first: int) -> Indices:
    """Keep the last frame's ruler for as long as it holds against the best."""
    ruler, actors = best.copy(), np.arange(best.shape[1])
    contested = (holds.sum(axis=0) > 1).any(axis=1)
    for frame in np.flatnonzero(contested[first + 1 :]) + first + 1:
        last = ruler[frame - 1]
        stays = holds[last, frame, actors] & is_pulled[frame - 1]
        ruler[frame] = np.where(stays, last, best[frame])
    return ruler


def _pull(
    source: Source, points_world: Vectors, felt: Flags
) -> tuple[Vectors, Callable[[float], _Claim]]:
    """Find a source's pull, and its claim as judged at any share of the true distance."""
    shape, turn = source.shape or Sphere(source.radius), source.world[:, :3, :3]
    points = points_world - origin(source.world)[:, None]
    points = points @ turn if source.shape else points  # a sphere is the same however it is turned
    outward, height = shape.locate(points)
    gap, power = shape.gap(points, height), _FALLOFF_POWER[source.falloff]
    # Inside, the pull fades to nothing at the centre, as in a solid ball.
    fade = np.clip(1 + np.minimum(height, 0) / max(shape.thickness, TINY), 0, 1) ** min(power, 1)
    strength = source.surface_gravity[:, None] * fade / (1 + gap / source.radius) ** power
    distance = gap if source.shape else height + source.radius
    # A source that is keyed off gives way to those of lower priority.
    is_on = felt & (source.surface_gravity != 0)[:, None]

    def claim(share: float) -> _Claim:
        active = is_on & (distance * share <= (source.range or np.inf))
        rank = np.where(active, source.priority, -np.inf)
        return _Claim(rank, np.abs(strength) / share**power, -gap * share)

    outward = outward @ np.swapaxes(turn, -1, -2) if source.shape else outward
    return outward * (strength if source.invert else -strength)[..., None], claim
