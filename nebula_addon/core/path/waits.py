"""Waits between equal location keys: it keeps facing the way it came, and turns on the spot."""

from itertools import pairwise
from typing import NamedTuple

import numpy as np

from ..math.arrays import Floats, Vectors, length, smoothstep
from ..math.signals import blur, running_sum, runs, sample
from ..world.ground import Ground
from .control_polyline import ControlPolyline, even_polyline
from .ground_path import SPACING, SmoothedPath
from .route import SAME_PLACE, KeyedTurn, Route

_TURN_RATE = np.radians(150)  # a second
_EASE_SECONDS, _OVERLAP_SECONDS = 0.15, 0.2
_STILL_SHARE = 0.6  # of a wait, before it may turn to leave
_LEFT_FIRST = 0.01  # decides a turn right round


class Wait(NamedTuple):
    keys: slice  # that are in one place
    arrives: float
    leaves: float  # infinity at the end of the route


def find_waits(route: Route, scale: float) -> list[Wait]:
    """Each wait, with those before the first key and after the last. None if it cannot turn so."""
    if (
        route.turns is None
        or route.points is None
        or route.key_marks is None
        or route.key_steps is None
    ):
        return []
    places, steps = sample(route.points, route.key_marks), route.key_steps
    stays = length(np.diff(places, axis=0)) < SAME_PLACE * scale
    # With one entry more at each end, for the time before the keys and after them.
    stays = np.concatenate([[steps[0] > 0], stays, [True]])
    keys = (slice(max(run.start - 1, 0), min(run.stop, len(steps))) for run in runs(stays))
    return [
        Wait(
            own,
            steps[own.start] if own.start else 0.0,
            steps[own.stop - 1] if own.stop < len(steps) else np.inf,
        )
        for own in keys
    ]


def cornered_polyline(
    ground: Ground, route: Route, waits: list[Wait], start: Vectors, heading: Vectors, scale: float
) -> ControlPolyline:
    """As `even_polyline`, but with a sharp corner at each wait."""
    assert route.points is not None and route.key_marks is not None
    points, keys, legs = route.points, route.key_marks, []
    edges = [slice(0, 1), *(wait.keys for wait in waits)]
    for before, after in pairwise(edges):
        pins = keys[before.stop - 1 : after.start + 1]
        if len(pins) > 1:
            marks = np.union1d(pins, np.arange(np.ceil(pins[0]), pins[-1]))
            rows = np.arange(len(marks))
            own = sample(points, marks), False, start, heading, scale, np.interp(pins, marks, rows)
            leg = even_polyline(ground, *own)
            legs.append((leg.points, np.interp(leg.marks, rows, marks)))
    if not legs:
        return even_polyline(ground, points[:1], False, start, heading, scale)
    whole = zip(legs[0], *((own[1:] for own in leg) for leg in legs[1:]), strict=True)
    return ControlPolyline(*map(np.concatenate, whole))


def without_corners(
    path: SmoothedPath, waits: list[Wait], stops: Floats, scale: float
) -> tuple[Floats, list[float]]:
    """The path's turn with none at the waits, and the turn that is left out at each."""
    turns, middles, corners = np.diff(path.turn), (path.distance[1:] + path.distance[:-1]) / 2, []
    for wait in waits:
        near = np.abs(middles - stops[wait.keys.start]) < 2 * SPACING * scale
        near &= np.isfinite(wait.leaves)
        corners.append(float(turns[near].sum()))
        turns[near] = 0
    return path.turn[0] + running_sum(turns), corners


def turn_on_the_spot(
    waits: list[Wait], corners: list[float], keyed: KeyedTurn, steps: Floats, fps: float
) -> Floats:
    """How far it has turned in its waits: by its rotation keys, and then to face the way on."""
    total = np.zeros(len(steps))
    for wait, corner in zip(waits, corners, strict=True):
        keys = keyed.key_steps[(keyed.key_steps > wait.arrives) & (keyed.key_steps <= wait.leaves)]
        if len(keys):
            total += _by_keys(keyed, wait, keys, steps)
            corner -= float(_by_keys(keyed, wait, keys, keys[-1:])[0])
        if np.isfinite(wait.leaves):
            corner = (corner + np.pi - _LEFT_FIRST) % (2 * np.pi) - np.pi + _LEFT_FIRST
            takes = abs(corner) / _TURN_RATE * fps + 1
            still = wait.arrives + _STILL_SHARE * (wait.leaves - wait.arrives)
            begins = max(wait.leaves + _OVERLAP_SECONDS * fps - takes, still, *keys[-1:])
            ends = max(wait.leaves + _OVERLAP_SECONDS * fps, begins + 0.75 * takes)
            total += corner * np.clip((steps - begins) / (ends - begins), 0, 1)
    return blur(total, _EASE_SECONDS * fps)


def _by_keys(keyed: KeyedTurn, wait: Wait, keys: Floats, steps: Floats) -> Floats:
    """The turn since the last rotation key before the wait, all of it made within the wait."""
    earlier = keyed.key_steps[keyed.key_steps <= wait.arrives]
    since = earlier[-1] if len(earlier) and wait.keys.start else wait.arrives
    before, arriving = keyed.at(np.array([since, wait.arrives]))
    made_up = (arriving - before) * smoothstep(steps, wait.arrives, keys[0])
    return keyed.at(np.clip(steps, wait.arrives, keys[-1])) - arriving + made_up
