"""The way to go as the user gave it, and what is left of it after a jump."""

from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from ..math.arrays import Floats, Vectors, length, share_along
from ..math.signals import arc_length, runs, sample
from ..world.ground import Ground

SAME_PLACE, _ON_THE_MARK, _REJOINING = 1e-4, 0.3, 2.0  # of the traveller's scale
_BY_THE_CLOCK = 0.1  # tells apart two stretches of a route that lie on one another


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
    off = length(level + share[:, None] * along - place)
    passed = int(np.argmin(off + _BY_THE_CLOCK * _off_schedule(route, step)))
    ahead = np.arange(passed + 1, len(level) + (passed + 1) * route.closed) % len(level)
    apart = np.flatnonzero(length(level[ahead] - place) > _REJOINING * scale)
    rejoins = ahead[apart[0]] if len(apart) else len(level)
    if wait := _wait_before(route, rejoins, step, scale):
        return _waiting(route, wait, place, passed + share[passed], rejoins, step, scale)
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


def _off_schedule(route: Route, step: int) -> Floats | float:
    """How far along the route each point is from where its keys have the traveller then."""
    if route.points is None or route.key_marks is None or route.key_steps is None:
        return 0.0
    along = arc_length(route.points)
    return np.abs(along - np.interp(step, route.key_steps, sample(along, route.key_marks)))


def _wait_before(route: Route, point: int, step: int, scale: float) -> slice | None:
    """The keys of the first wait that is not over by this step, if it is short of this point."""
    if route.turns is None or route.key_marks is None or route.key_steps is None:
        return None
    assert route.points is not None
    steps, places = route.key_steps, sample(route.points, route.key_marks)
    # The last mark is a wait if it is to turn there.
    turns_at_end = (route.turns.key_steps > max(step, steps[-1])).any()
    stays = np.append(length(np.diff(places, axis=0)) < SAME_PLACE * scale, turns_at_end)
    for run in runs(stays):
        if run.stop == len(steps) or steps[run.stop] > step:
            keys = slice(run.start, min(run.stop + 1, len(steps)))
            return keys if route.key_marks[run.start] < point else None
    return None


def _waiting(
    route: Route, wait: slice, place: Vectors, passed: float, rejoins: int, step: int, scale: float
) -> Route:
    """On to a wait's mark if it has landed short of that. Otherwise it waits where it is."""
    assert route.points is not None and route.key_marks is not None and route.key_steps is not None
    marks, steps = route.key_marks, route.key_steps - step
    places, leaves = sample(route.points, marks), steps[wait.stop - 1]
    short = float(length(places[wait.start] - place))
    points, times = [place], [0.0]
    if wait.start and passed < marks[wait.start] and short > _ON_THE_MARK * scale:
        way = slice(wait.start - 1, wait.start + 1)
        takes = short * np.ptp(steps[way]) / length(np.diff(places[way], axis=0))[0]
        points, times = [place, places[wait.start]], [0.0, max(steps[wait.start], takes)]
    points, times = [*points, points[-1]], [*times, max(leaves, times[-1] + 1)]
    later = (np.arange(len(marks)) >= wait.stop) & (steps > times[-1])
    first = int(min(rejoins, *marks[later][:1], len(route.points)))
    onward = route.points[first:] if later.any() else route.points[:0]
    return replace(
        route,
        points=np.vstack([*points, onward]),
        key_marks=np.append(np.arange(len(points)), marks[later] - first + len(points)),
        key_steps=np.append(times, steps[later]),
        turns=route.turns and route.turns.counted_from(step),
    )
