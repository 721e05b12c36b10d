"""The way to go as the user gave it, and what is left of it after a jump."""

from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from ..math.arrays import Floats, Vectors, length, share_along
from ..world.ground import Ground

_REJOINING = 2.0  # of the traveller's scale


class KeyedTurn(NamedTuple):
    """How far a traveller's rotation keys turn it about its own up."""

    key_steps: Floats = np.zeros(0)
    steps: Floats = np.zeros(1)
    angles: Floats = np.zeros(1)

    def at(self, steps: Floats) -> Floats:
        return np.interp(steps, self.steps, self.angles)

    def counted_from(self, step: int) -> "KeyedTurn":
        return KeyedTurn(self.key_steps - step, self.steps - step, self.angles)


@dataclass(frozen=True)
class Route:
    kind: str = "AROUND"
    points: Vectors | None = None  # the target, curve or keyed path, in the planet's frame
    closed: bool = False
    key_marks: Floats | None = None  # the points that are keys, and when each is to be reached
    key_steps: Floats | None = None
    loop: bool = False
    turns: KeyedTurn | None = None  # only for a traveller that can turn on the spot where it waits


def resumed(route: Route, ground: Ground, place: Vectors, step: int, scale: float) -> Route:
    """The route on from a place on its planet, where the traveller lands on this step."""
    if route.points is None or route.kind == "TARGET":
        return route
    level = ground.level_with(route.points, place)
    along = np.roll(level, -1, axis=0) - level
    along[-1] *= route.closed
    share = share_along(place - level, along)
    passed = int(np.argmin(length(level + share[:, None] * along - place)))
    ahead = np.arange(passed + 1, len(level) + (passed + 1) * route.closed) % len(level)
    apart = np.flatnonzero(length(level[ahead] - place) > _REJOINING * scale)
    if not len(apart):
        return Route("TARGET", route.points[-1:])
    ahead = ahead[apart[0] : apart[-1] + 1 if route.closed else None]
    route = replace(route, points=np.vstack([place, route.points[ahead]]))
    if route.key_marks is None or route.key_steps is None:
        return route
    marks, steps = route.key_marks - ahead[0] + 1, route.key_steps - step
    if not (due := (marks > 0) & (steps > 0)).any():
        return replace(route, key_marks=None, key_steps=None)
    route = replace(route, turns=route.turns and route.turns.counted_from(step))
    return replace(route, key_marks=np.append(0, marks[due]), key_steps=np.append(0, steps[due]))
