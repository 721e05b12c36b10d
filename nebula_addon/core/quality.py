"""Figures that say how good a finished motion is. Arrays have one entry a frame."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from .math.arrays import Flags, Floats, Quaternions, Vectors, dot, length, tangent_part, unit
from .math.local_frame import up_of
from .math.signals import run_edges

# Shares of the body's height.
_TOUCHING = 0.02
_BEARING = 0.01
_SLOWEST_PACE = 0.05  # a second; a standing walker's slide is held against this

MOST_SLIDE, MOST_SINK, MOST_HOVER = 2.0, 1.0, 1.0  # percent
CARRIED = 100.0  # the slide of feet that never rest on the ground
_LAGGING = np.radians(1)


@dataclass(frozen=True)
class Measure:
    value: float
    frame: int  # where it is worst


@dataclass(frozen=True)
class Quality:
    """One actor's figures. Those that do not apply to it are None."""

    turn: Measure  # the fastest turn, in radians a second
    lag: Measure | None = None  # seconds spent over a degree away from upright
    slide: Measure | None = None  # of planted feet, in percent of the distance walked
    sink: Measure | None = None  # of the deepest foot, found or not, in percent of its height


class SoleSamples(NamedTuple):
    """The underside of a foot or another low part, on ground held still, in body heights."""

    points: Vectors  # (frames, points, 3)
    clearance: Floats  # (frames, points)
    normal: Vectors | None = (
        None  # of the ground under it, on each frame; if not given, it is level
    )


def fastest_turns(frame: Quaternions, first: int, fps: float) -> list[Measure]:
    """Measure each actor's fastest turn, from (frames, actors) local frames."""
    # Chords are in the order of their angles, so only the longest needs trigonometry.
    ahead, behind = frame[1:], frame[:-1]
    chords = np.zeros(frame.shape[:-1], order="F")
    chords[1:] = length(ahead - behind * np.copysign(1, dot(ahead, behind))[..., None])
    return _measures(4 * np.arcsin(chords.max(axis=0) / 2) * fps, chords, first)


def lags(frame: Quaternions, wanted_up: Vectors, first: int, fps: float) -> list[Measure]:
    """Measure each actor's time off upright. `wanted_up` is a unit, or zero where nothing lags."""
    behind = dot(wanted_up - up_of(frame), wanted_up)  # one less the cosine
    behind *= behind > 1 - np.cos(_LAGGING)
    return _measures(np.count_nonzero(behind, axis=0) / fps, behind, first)


def _measures(values: Floats, badness: Floats, first: int) -> list[Measure]:
    frames = first + np.argmax(badness, axis=0)
    return [Measure(*pair) for pair in zip(values.tolist(), frames.tolist(), strict=True)]


def sink(part: SoleSamples, first: int) -> Measure:
    depth = np.maximum(-part.clearance.min(axis=1), 0)
    return Measure(100 * float(depth.max()), first + int(np.argmax(depth)))


def slide_and_hover(
    soles: list[SoleSamples], body: Vectors, up: Vectors, first: int, fps: float
) -> tuple[Measure, Measure]:
    """Measure the contacts, which are found from the feet and not from where they were meant.

    Hover is the 95th percentile of the worst foot's clearance, in percent of the body's height.
    """
    if len(body) < 4:
        return Measure(0.0, first), Measure(0.0, first)
    travel = np.diff(body, axis=0)
    pace, way = np.maximum(length(travel), _SLOWEST_PACE / fps), unit(travel)[:, None]
    slips, gaps = np.zeros((2, len(soles), len(travel)))
    planted = np.zeros(slips.shape, bool)
    for foot, sole in enumerate(soles):
        gap = np.maximum(sole.clearance[1:], sole.clearance[:-1])
        gaps[foot] = lowest = gap.min(axis=1)
        bears = gap <= lowest[:, None] + _BEARING
        normal = up if sole.normal is None else sole.normal
        step = tangent_part(np.diff(sole.points, axis=0), normal[1:, None])
        # A foot that rolls has one point at rest, and one that swings low outruns the body.
        onward = np.where(bears, dot(step, way), np.inf).min(axis=1)
        slips[foot] = np.where(bears, length(step), np.inf).min(axis=1)
        planted[foot] = _planted((lowest < _TOUCHING) & (onward < pace / 2), slips[foot])
    if not planted.any():
        # Feet that never rest on the ground are carried along with the body.
        return Measure(CARRIED, first), Measure(0.0, first)
    slide = slips[planted].sum() / (pace * planted).sum()
    hover = max(np.percentile(g[p], 95) for g, p in zip(gaps, planted, strict=True) if p.any())
    worst = (first + 1 + int(np.argmax((v * planted).max(axis=0))) for v in (slips, gaps))
    return Measure(100 * float(slide), next(worst)), Measure(100 * float(hover), next(worst))


def _planted(down: Flags, slip: Floats) -> Flags:
    """Trim landing and lifting off each contact. If most have no more, keep their stiller step."""
    starts, stops = run_edges(down).T
    planted, lasts = down.copy(), stops - 1
    planted[starts] = planted[lasts] = False
    if 2 * (is_brief := stops - starts <= 2).sum() > len(starts):
        planted[np.where(slip[starts] <= slip[lasts], starts, lasts)[is_brief]] = True
    return planted
