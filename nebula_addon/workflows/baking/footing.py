"""Measure how a walker meets the ground, and say why where it does so badly."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from itertools import pairwise
from operator import attrgetter, itemgetter
from typing import NamedTuple

import numpy as np
from bpy.types import Object

from ...core import quality
from ...core.character.clips.clip import Gait
from ...core.errors import Problem
from ...core.math.arrays import Floats, Indices, Vectors, dot, first_in_each_cell, length, unit
from ...core.math.local_frame import FORWARD, RIGHT, UP, frame_from, up_of
from ...core.math.rotations import rotate
from ...core.math.transforms import invert, moved, turned
from ...core.motion import Motion
from ...core.quality import MOST_HOVER, MOST_SINK, MOST_SLIDE, Measure, SoleSamples
from ...core.world.ground import Ground
from ...core.world.pieces import as_it_moves, during, own_travel
from ...kinds.walk import body_advice
from ...scene.properties import lands, settings
from ...scene.read.bodies import Planet
from ...scene.read.character.feet import Feet, read_feet
from ...scene.reader import SceneReader

_SIDES = np.array([FORWARD, -FORWARD, RIGHT, -RIGHT])
_SLOPES = np.array([UP, *(UP + 0.5 * _SIDES)])  # the ways that the ground may face
_SAMPLES = 64  # frames that are looked at to choose a foot's underside
_MOST_CORNERS = 24  # of a sole, whose midpoints are measured
_MOST_DIP = 5.0  # of a tail, a hem or a knee
_BURIED, _NEARLY, _CELL, _SPAN = 0.002, 0.01, 0.02, 0.005  # of the body's height
_STEEPEST = 2.0
_TOO_FAST, _TOO_SLOW = 1.5, 0.5  # of a clip's pace
_TOO_STEEP = 25  # degrees
_PROFILE, _LEAST_RISE = 41, 0.06  # samples over two leg lengths, and a share of one
_VALUE = attrgetter("value")


class Footing(NamedTuple):
    slide: Measure | None
    sink: Measure
    warnings: list[Problem]


def measure_footing(reader: SceneReader, walker: Object, planet: Planet, frames: Floats) -> Footing:
    motion = reader.solved[walker.name_full]
    gait, rows, first = motion.gait, motion.timeline.rows(frames), int(frames[0])
    assert gait is not None
    rig, to_planet = gait.rig, invert(planet.world[1:])
    places, steps = moved(to_planet, motion.position_world[rows]), frames - motion.timeline.start
    body = own_travel(planet.ground, places[:, None], steps)[:, 0]
    up = turned(to_planet, up_of(motion.frame[rows]))
    skin, feet = read_feet(reader, walker, motion, frames), range(len(rig.legs))
    parts = _low_parts(reader, motion, skin, planet, frames, up)
    soles = [parts[foot] for foot in feet]
    slide, hover = quality.slide_and_hover(soles, body / motion.height, up, first, reader.fps)
    sinks = {part: quality.sink(samples, first) for part, samples in parts.items()}
    sink = max((sinks[foot] for foot in feet), key=_VALUE)
    part_of = rig.part_of
    others = {part: own for part, own in sinks.items() if part not in feet}
    low = {node: others[part_of[node]] for node in rig.loose_nodes if part_of[node] in others}
    missed = [low[node] for node in rig.missed_feet if node in low]
    # A jumper may spend the whole range in the air, or on another planet.
    is_away = lands(walker) and slide.value == quality.CARRIED
    figures = None if is_away else slide, max([sink, *missed], key=_VALUE)
    # A cliff on the route, or a fault in the set-up, has a warning that knows the cause.
    hazards = [n for n in motion.notices if n.frame is not None and first <= n.frame <= frames[-1]]
    if hazards or any(body_advice(reader, walker, motion)) or not settings(walker).walk.plant_feet:
        return Footing(*figures, [])
    ground, size = replace(planet.ground, unit=motion.size), motion.size
    walk = _Walk(walker.name, gait, ground, places / size, body / size, up, first, steps)
    # A sole can rest on the edge of a step with none of its vertices near the ground.
    if hover.value > MOST_HOVER and _is_on_steps(walk, hover.frame):
        fine = _low_parts(reader, motion, skin, planet, frames, up, between=True)
        soles = [fine[foot] for foot in feet]
        hover = quality.slide_and_hover(soles, body / motion.height, up, first, reader.fps)[1]
    problems = [*_bad_footing(walk, figures[0], sink, hover), *_buried(walk, low)]
    # An act's feet slide and sink as they were animated to.
    return Footing(*figures, [each for each in problems if not _is_acting(motion, each.frame)])


def _is_acting(motion: Motion, frame: int | None) -> bool:
    return any(frame in frames for frames in motion.acting)


def _low_parts(
    reader: SceneReader,
    motion: Motion,
    skin: Feet,
    planet: Planet,
    frames: Floats,
    up: Vectors,
    between: bool = False,
) -> dict[int, SoleSamples]:
    """The skin that comes near the ground, numbered as in `CharacterRig.part_of`."""
    ground = as_it_moves(planet.ground, steps := frames - motion.timeline.start)
    frame, height = motion.frame[motion.timeline.rows(frames)], motion.height
    cloud, part_of, has_skin = skin
    rows_of = {part: np.flatnonzero(part_of == part) for part in np.unique(part_of).tolist()}
    if has_skin:
        # Golden steps fall on every phase of a stride, whatever its length.
        some = (np.arange(_SAMPLES) * (5**0.5 - 1) / 2 % 1 * len(frames)).astype(np.intp)
        sampled, ups = cloud.at(some), rotate(frame[some, None], _SLOPES)
        rows_of = {
            part: rows[_underside(sampled.points(rows), ups, height)]
            for part, rows in rows_of.items()
        }
    parts = {part: cloud.points(rows) for part, rows in rows_of.items()}
    if between and has_skin:
        parts = {part: _with_midpoints(own) for part, own in parts.items()}
    points = moved(invert(planet.world[1:, None]), np.concatenate(list(parts.values()), axis=1))
    deformation = partial(ground.surface.displacement, points, steps)
    if (shift := reader.with_deformation(deformation)) is not None:
        points = points - shift
    clearance = np.minimum(ground.height_over(points, up[:, None], height / 3) / height, 1)
    # A toe in the face of a step is far under its top, but only just inside it.
    if (buried := clearance < -_BURIED).any():
        rows = np.nonzero(buried)[0]
        depth = during(ground, steps[rows]).depth_in(points[buried], up[rows], height / 3)
        clearance[buried] = np.maximum(clearance[buried], -depth / height)
    if not has_skin:
        # Joints have no sole, so each is taken to touch at its usual planted height.
        clearance -= np.percentile(clearance, 10, axis=0)
    edges = np.cumsum([0, *(own.shape[1] for own in parts.values())]).tolist()
    spans = [slice(*ends) for ends in pairwise(edges)]
    lowest = np.array([span.start + clearance[:, span].argmin(axis=1) for span in spans])
    normals = _normals(ground, points[np.arange(len(points)), lowest].swapaxes(0, 1), up, height)
    tracks, found = own_travel(ground, points, steps) / height, {}
    for part, span, normal in zip(parts, spans, normals.swapaxes(0, 1), strict=True):
        # Room was measured along the vertical, and depth by the shortest way out.
        room = clearance[:, span]
        room = np.where(room < -_BURIED, room, room * dot(normal, up)[:, None])
        found[part] = SoleSamples(tracks[:, span], room, normal)
    return found


def _normals(ground: Ground, points: Vectors, up: Vectors, height: float) -> Vectors:
    """The ground's normal under each of (frames, points, 3). An edge or a wall counts as level."""
    span, up = _SPAN * height, up[:, None]
    aside = rotate(frame_from(up, FORWARD), np.array([0 * UP, FORWARD, RIGHT]))
    probes = points[:, :, None] + span * aside[:, None]
    gaps = np.minimum(ground.height_over(probes, up[:, None], height / 3), height)
    slope = (gaps[..., :1] - gaps[..., 1:]) @ aside[:, 1:] / span
    return unit(up - slope * (length(slope) < _STEEPEST)[..., None])


def _underside(foot: Vectors, ups: Vectors, height: float) -> Indices:
    """The points worth a ray: those that are ever nearly lowest along any of each pose's `ups`."""
    heights = np.einsum("sui,spi->sup", ups, foot, order="F")
    heights -= heights.min(axis=2, keepdims=True)
    over = heights.min(axis=(0, 1))
    near = np.flatnonzero(over < _NEARLY * height)[np.argsort(over[over < _NEARLY * height])]
    # One to a cell, as a bump can reach any part of a sole but is no smaller than that.
    spread = near[first_in_each_cell((foot[0, near] - foot[0, 0]) / (_CELL * height))]
    return np.union1d(spread, heights.argmin(axis=2))


def _with_midpoints(cloud: Vectors) -> Vectors:
    some = cloud[:, :: -(-cloud.shape[1] // _MOST_CORNERS)]
    one, other = np.triu_indices(some.shape[1], 1)
    return np.concatenate([cloud, (some[:, one] + some[:, other]) / 2], axis=1)


class _Walk(NamedTuple):
    """A finished walk, in the planet's frame and in the walker's units."""

    name: str
    gait: Gait
    ground: Ground
    places: Vectors
    body: Vectors  # its way over the ground, which may carry it
    up: Vectors
    first: int
    steps: Floats

    def speed_at(self, frame: int) -> float:
        near = self.body[max(frame - self.first - 1, 0) : frame - self.first + 2]
        return float(length(np.diff(near, axis=0)).max(initial=0))


def _bad_footing(
    walk: _Walk, slide: Measure | None, sink: Measure, hover: Measure
) -> Iterator[Problem]:
    faults = [(sink.value / MOST_SINK, sink, "sink {:.1f}% of its height")]
    # Slide is a share of the way, so it says little of one that hardly leaves its spot.
    if slide and length(np.diff(walk.body, axis=0)).sum() > walk.gait.walk.stride:
        faults.append((slide.value / MOST_SLIDE, slide, "slide {:.1f}% of the way"))
    # A foot that is picked up slowly passes for one that hovers.
    if walk.speed_at(hover.frame) > _TOO_SLOW * walk.gait.walk.pace:
        faults.append((hover.value / MOST_HOVER, hover, "hover by {:.1f}% of its height"))
    excess, worst, text = max(faults, key=itemgetter(0))
    if excess > 1:
        cause, cure = _likely_cause(walk, worst.frame)
        cause = f"{cause}, so its feet {text.format(worst.value)}, most"
        yield Problem(walk.name, cause, cure, frame=worst.frame)


def _likely_cause(walk: _Walk, frame: int) -> tuple[str, str]:
    """What is amiss with the walk on this frame, and the cure."""
    gait, speed, up = walk.gait, walk.speed_at(frame), walk.up[frame - walk.first]
    if (haste := speed / gait.cycles[-1].pace) > _TOO_FAST:
        return f"it goes {haste:.1f} times its clip's pace", "slow it, or give it a Run Clip"
    if _is_on_steps(walk, frame):
        return "these steps do not suit its stride", "change its speed, or their size"
    reach = gait.rig.leg_length / 2
    round_it = walk.places[frame - walk.first] + reach * rotate(frame_from(up, FORWARD), _SIDES)
    heights = as_it_moves(walk.ground, walk.steps[[frame - walk.first]]).height_over(
        round_it, up, 4 * reach
    )
    if np.isfinite(heights).all():
        slope = np.degrees(np.arctan(length(heights[::2] - heights[1::2]) / (2 * reach)))
        if slope > _TOO_STEEP:
            return f"the ground slopes by {slope:.0f}°", "raise Lean, or choose a gentler route"
    if speed < _TOO_SLOW * gait.walk.pace:
        return "its steps are short and slow", "start and stop it more briskly"
    return "its clip may have been misread", "check the feet and the cycle under Clip Analysis"


def _is_on_steps(walk: _Walk, frame: int) -> bool:
    """Whether the ground along its way, within its own reach, rises or falls all at once."""
    row, leg = frame - walk.first, walk.gait.rig.leg_length
    way = unit(np.diff(walk.body[max(row - 1, 0) : row + 2], axis=0).sum(axis=0))
    line = walk.places[row] + np.outer(np.linspace(-leg, leg, _PROFILE), way)
    heights = as_it_moves(walk.ground, walk.steps[[row]]).height_over(line, walk.up[row], 2 * leg)
    return bool((np.abs(np.diff(heights[np.isfinite(heights)], 2)) > _LEAST_RISE * leg).any())


def _buried(walk: _Walk, low: dict[int, Measure]) -> Iterator[Problem]:
    """Name the deepest of the nodes that are not fitted to the ground, if it is too deep."""
    rig = walk.gait.rig
    for nodes, most, cure in (
        (rig.missed_feet, MOST_SINK, "list all the feet under Choose Feet"),
        (rig.loose_nodes, _MOST_DIP, "key it higher, or choose smoother ground"),
    ):
        if deep := [node for node in nodes if node in low and low[node].value > most]:
            node = max(deep, key=lambda node: low[node].value)
            cause = f'"{rig.skeleton.names[node]}" is low but is not planted'
            cause += f", and sinks {low[node].value:.1f}% of the body's height"
            yield Problem(walk.name, cause, cure, frame=low[node].frame)
            return
