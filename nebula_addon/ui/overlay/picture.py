"""Sketch a scene's overlay for one view: its actors, its gravity and its sources' ranges."""

import math
from collections.abc import Callable, Container, Sequence
from functools import cached_property, partial

import numpy as np
from bpy.types import Scene

from ...core import course as row
from ...core.course import Course
from ...core.math import rotations
from ...core.math.arrays import (
    TINY,
    Floats,
    Vectors,
    angle_between,
    cross,
    dot,
    fibonacci_sphere,
    length,
    perpendicular,
    spaced_apart,
    tangent_part,
    unit,
)
from ...core.math.transforms import moved_cloud, origin
from ...core.world.gravity import Source, field_at
from ...core.world.shapes import Shape, Solid, Sphere
from ...scene.properties import scene_settings
from ...scene.properties.overlay import NebulaOverlay
from ...workflows.overlay import Pulls, Survey, frames_in_view
from . import pens
from .sketch import Sketch, View

ARROW_PIXELS = 60.0
# Past these counts, paths and then labels would only hide each other.
MOST_PATHS = 24
_MOST_LABELLED = 3
_CROWD_SHRINK = 0.5
_SECONDS_BEHIND = 1.5
_LONGEST_VELOCITY = 2.5  # arrow lengths
_LEAST_LAG = math.radians(0.5)

# Writes a quantity in the scene's units, given one of Blender's unit categories.
Units = Callable[[str, float], str]

_ARROWS_A_SHELL = 96
_SHELLS = (1.5, 3.5)  # heights over the surface, in arrow lengths
_LATTICE = 9
_CONTOUR_CELLS = 32


class SceneOverlay:
    """One scene's overlay. Sketching only reads, so it is safe while Blender draws."""

    def __init__(self) -> None:
        self.survey = Survey()
        self._fields: FieldSketcher | None = None

    def sketch(self, scene: Scene, view: View, only: Container[str] | None = None) -> Sketch:
        """Sketch the overlay for a view. `only` names the objects of a local view."""
        sketch, survey, show = Sketch(view), self.survey, scene_settings(scene).overlay
        if not show.enabled:
            return sketch
        frames = frames_in_view(scene)
        if survey.pulls and only is None:
            if self._fields is None or self._fields.pulls is not survey.pulls:
                self._fields = FieldSketcher(survey.pulls)
            if show.show_field:
                self._fields.arrows(sketch, frames[0], show.size)
            if show.show_ranges:
                self._fields.ranges(sketch, frames[0])
        names = [name for name in survey.shown if only is None or name in only]
        courses = [survey.courses[name] for name in names if name in survey.courses]
        sketch_actors(sketch, courses, frames, show, partial(in_units, scene))
        return sketch


def in_units(scene: Scene, category: str, value: float) -> str:
    units = scene.unit_settings
    if units.system == "NONE":
        return f"{value:z.2f}"
    # Blender would show a slow speed in meters an hour, and a high one in kilometers.
    feet = units.system == "IMPERIAL"
    name = ("ft" if feet else "m") + ("/s" if category == "VELOCITY" else "/s²")
    return f"{value * units.scale_length / (0.3048 if feet else 1):z.2f} {name}"


def sketch_actors(
    sketch: Sketch,
    courses: Sequence[Course],
    frames: tuple[float, float],
    show: NebulaOverlay,
    units: Units,
) -> None:
    now, last = frames
    if not (courses := [course for course in courses if course.covers(now)]):
        return
    states = np.array([course.state(now) for course in courses])
    pixels = ARROW_PIXELS * show.size * (_CROWD_SHRINK if len(courses) > MOST_PATHS else 1)
    is_camera = np.array([course.is_camera for course in courses])
    if show.show_camera:
        _control_frames(sketch, states[is_camera], pixels)
    bodies, states = [course for course in courses if not course.is_camera], states[~is_camera]
    reach = pixels * sketch.view.pixel(states[:, row.POSITION])[:, None]
    if show.show_target_up:
        _target_ups(sketch, states, reach)
    if show.show_velocity:
        _velocities(sketch, states, reach, units)
    if show.show_source:
        _rulers(sketch, states, reach, [c.rulers[c.row(now)] for c in bodies], units)
    for course in bodies[:MOST_PATHS]:
        if show.show_path:
            sketch.strips(pens.PATH, course.path(now, min(last, course.timeline.last)))
        if show.show_footprints:
            _footprints(sketch, course, now, last)
    # Last, so that they lie on top.
    if show.show_axes:
        _axes(sketch, states, reach)


def _axes(sketch: Sketch, states: Vectors, reach: Vectors) -> None:
    for pen, axis in ((pens.UP, row.UP), (pens.FORWARD, row.FORWARD), (pens.RIGHT, row.RIGHT)):
        sketch.arrows(pen, states[:, row.POSITION], states[:, axis] * reach)


def _control_frames(sketch: Sketch, states: Vectors, pixels: float) -> None:
    """Draw a ring round each camera's target, and the way that a forward stick would send it."""
    place = states[:, row.SUBJECT]
    radius = 1.2 * pixels * sketch.view.pixel(place)[:, None]
    forward, right = states[:, row.FORWARD] * radius, states[:, row.RIGHT] * radius
    sketch.rings(pens.CONTROL, place, forward, right)
    sketch.arrows(pens.CONTROL, place + forward, 0.7 * forward)
    sketch.arrows(pens.CONTROL, place + right, 0.35 * right)


def _target_ups(sketch: Sketch, states: Vectors, reach: Vectors) -> None:
    aims = states[:, row.TARGET_UP].any(axis=1)
    place, up, target = (states[aims, part] for part in (row.POSITION, row.UP, row.TARGET_UP))
    reach = reach[aims]
    sketch.arrows(pens.TARGET_UP, place, 1.4 * reach * target)
    axis, angle = rotations.arc(up, target, states[aims, row.RIGHT])
    lags = angle > _LEAST_LAG
    turns = rotations.from_axis_angle(
        axis[lags, None], np.outer(angle[lags], np.linspace(0, 1, 13))
    )
    arcs = place[lags, None] + rotations.rotate(turns, (up * reach)[lags, None])
    sketch.strips(pens.TARGET_UP, arcs)
    sketch.lines(pens.UP, place[lags], arcs[:, 0])
    for arc, lag in zip(arcs[:_MOST_LABELLED], angle_between(up, target)[lags], strict=False):
        sketch.label(pens.TARGET_UP, arc[len(arc) // 2], f"{math.degrees(lag):.0f}°")


def _velocities(sketch: Sketch, states: Vectors, reach: Vectors, units: Units) -> None:
    """Draw one second's travel, or less where that would be too long to see."""
    place, velocity = states[:, row.POSITION], states[:, row.VELOCITY]
    gravity = states[:, row.GRAVITY]
    up = np.where(gravity.any(axis=1, keepdims=True), -unit(gravity), states[:, row.UP])
    ground, climb = tangent_part(velocity, up), dot(velocity, up)
    seconds = np.minimum(1, _LONGEST_VELOCITY * reach / np.maximum(length(velocity), 1e-9)[:, None])
    corner, tip = place + ground * seconds, place + velocity * seconds
    sketch.arrows(pens.GROUND_VELOCITY, place, corner - place)
    sketch.arrows(pens.VERTICAL_VELOCITY, corner, tip - corner)
    sketch.lines(pens.VELOCITY, place, tip)
    for at, speed, rate in zip(corner[:_MOST_LABELLED], length(ground), climb, strict=False):
        sketch.label(pens.GROUND_VELOCITY, at, f"Ground {units('VELOCITY', speed)}")
        sketch.label(pens.VERTICAL_VELOCITY, at, f"Vertical {units('VELOCITY', rate)}")


def _rulers(
    sketch: Sketch, states: Vectors, reach: Vectors, names: list[str], units: Units
) -> None:
    ruled = np.flatnonzero([bool(name) for name in names])
    place, center = states[ruled, row.POSITION], states[ruled, row.RULER_CENTER]
    sketch.dashes(pens.SOURCE, place, center, count=16)
    near = place + unit(center - place) * np.minimum(reach[ruled], length(center - place)[:, None])
    for at, index in zip(near[:_MOST_LABELLED], ruled, strict=False):
        pull = units("ACCELERATION", float(length(states[index, row.GRAVITY])))
        sketch.label(pens.SOURCE, at, f"{names[index]}  {pull}")


def _footprints(sketch: Sketch, course: Course, now: float, last: float) -> None:
    first = now - _SECONDS_BEHIND * course.timeline.fps
    for prints in course.prints:
        near = (prints.lifts > first) & (prints.lands <= last)
        outlines = moved_cloud(course.space(prints.planet, now), prints.outline_planet[near])
        to_come, gone = prints.lands[near] > now, prints.lifts[near] <= now
        sketch.loops(pens.FOOTPRINT, outlines[to_come])
        sketch.loops(pens.PLANTED_FOOT, outlines[~to_come & ~gone])
        sketch.loops(pens.OLD_FOOTPRINT, outlines[gone])


class FieldSketcher:
    """Sketches gravity, and keeps what is slow to find while the sources stay the same."""

    def __init__(self, pulls: Pulls) -> None:
        self.pulls = pulls
        self._stood: bytes | None = None
        self._arrows: tuple[Vectors, Vectors] = np.zeros((0, 3)), np.zeros((0, 3))

    def arrows(self, sketch: Sketch, frame: float, size: float) -> None:
        if not (sources := self._sources_at(frame)):
            return
        stands = b"".join(s.world.tobytes() + s.surface_gravity.tobytes() for s in sources)
        if stands != self._stood:
            self._stood, self._arrows = stands, self._find_arrows(sources)
        tails, vectors = self._arrows
        longest = ARROW_PIXELS * sketch.view.pixel(tails)
        shrink = np.minimum(1, longest / np.maximum(length(vectors), TINY))
        sketch.arrows(pens.FIELD, tails, vectors * (size * shrink)[:, None])

    def ranges(self, sketch: Sketch, frame: float) -> None:
        for source, outline in zip(self._sources_at(frame), self._outlines, strict=False):
            if not source.range:
                continue
            if outline is None:
                _ball(sketch, source)
            else:
                sketch.strips(pens.RANGE, moved_cloud(source.world[0], outline))

    def _sources_at(self, frame: float) -> list[Source]:
        timeline = self.pulls.timeline
        if not timeline.first <= frame <= timeline.last:
            return []
        row = int(frame - timeline.first)
        return [source.during(slice(row, row + 1)) for source in self.pulls.shown]

    def _find_arrows(self, sources: list[Source]) -> tuple[Vectors, Vectors]:
        """Find the arrows round each source, which show the whole field where that source rules."""
        tails, vectors, feels = [], [], np.ones((len(sources), 1), bool)
        for index, (source, (seeds, size)) in enumerate(zip(sources, self._seeds, strict=True)):
            points = moved_cloud(source.world, seeds)
            gravity, ruler = field_at(points, sources, feels, self.pulls.combine)
            rules = ruler == index
            share = length(gravity[rules]) / max(abs(float(source.surface_gravity[0])), TINY)
            tails.append(points[rules])
            vectors.append(unit(gravity[rules]) * size * np.sqrt(np.minimum(share, 1))[:, None])
        return np.concatenate(tails), np.concatenate(vectors)

    @cached_property
    def _seeds(self) -> list[tuple[Vectors, float]]:
        return list(map(_seeds_round, self.pulls.sources, self.pulls.bounds))

    @cached_property
    def _outlines(self) -> list[Vectors | None]:
        return [
            _contour(source.shape, bounds, source.range) if source.shape and source.range else None
            for source, bounds in zip(self.pulls.sources, self.pulls.bounds, strict=True)
        ]


def _seeds_round(source: Source, bounds: Vectors) -> tuple[Vectors, float]:
    """Points in shells over the side that is stood on, in its frame, and an arrow's full length."""
    side = -1 if source.invert else 1
    extent, shape = float(np.ptp(bounds, axis=0).max()), source.shape or Sphere(source.radius)
    is_patch = length(bounds.mean(axis=0)) > extent
    if source.shape is None and not is_patch:
        size = 0.2 * source.radius
        radii = source.radius + side * size * np.array(_SHELLS)
        return np.concatenate(radii[:, None, None] * fibonacci_sphere(_ARROWS_A_SHELL)), size
    size = 0.08 * extent
    if source.invert:
        size = min(size, 0.25 * shape.thickness) or size
    height = side * _SHELLS[0] * size
    steps = np.linspace(bounds[0] - max(height, 0), bounds[1] + max(height, 0), _LATTICE).T
    points = np.stack(np.meshgrid(*steps), axis=-1).reshape(-1, 3)
    for _ in range(2):
        outward, now = shape.locate(points)
        points = points + outward * (height - now)[:, None]
    # Many points of the lattice land side by side.
    return np.reshape([*spaced_apart(points[outward.any(axis=1)], 1.2 * size)], (-1, 3)), size


def _ball(sketch: Sketch, source: Source) -> None:
    """Draw a spherical range: its equator, and its outline as the eye sees it."""
    center, radius = origin(source.world), source.range
    x, y, _ = source.world[0, :3, :3].T[:, None] * radius
    sketch.rings(pens.RANGE, center, x, y, sides=128)
    toward = sketch.view.toward_eye(center)
    # In perspective the outline lies nearer than the center, and from inside there is none.
    sine = radius / max(sketch.view.distance(center[0]), TINY)
    if sine < 1:
        x = perpendicular(toward) * radius * np.sqrt(1 - sine**2)
        sketch.rings(pens.RANGE, center + toward * radius * sine, x, cross(toward, x), sides=128)


def _contour(shape: Shape, bounds: Vectors, reach: float) -> Vectors:
    """Segments that lie `reach` from the shape, in the three planes through its middle."""
    middle, half = bounds.mean(axis=0), np.ptp(bounds, axis=0) / 2 + 1.1 * reach
    u, v = np.meshgrid(*[np.linspace(-1, 1, _CONTOUR_CELLS + 1)] * 2)
    plane = np.stack([u, v, 0 * u], axis=-1)
    grids = middle + half * np.array([np.roll(plane, turn, axis=-1) for turn in range(3)])
    # A mesh's gap does not need its smoothed height, which is slow to find.
    height = np.zeros(grids.shape[:-1]) if isinstance(shape, Solid) else shape.locate(grids).height
    beyond = shape.gap(grids, height) - reach
    return _crossings(_triangles(grids), _triangles(beyond[..., None])[..., 0])


def _triangles(grids: Floats) -> Floats:
    a, b, c, d = grids[:, :-1, :-1], grids[:, 1:, :-1], grids[:, 1:, 1:], grids[:, :-1, 1:]
    halves = np.array([np.stack(corners, axis=-2) for corners in ((a, b, c), (a, c, d))])
    return halves.reshape(-1, 3, grids.shape[-1])


def _crossings(corners: Vectors, values: Floats) -> Vectors:
    """Where values at the corners of triangles pass zero: on two sides of each, or on none."""
    next_corners, next_values = np.roll(corners, -1, axis=1), np.roll(values, -1, axis=1)
    cut = (values > 0) != (next_values > 0)
    share = values[cut] / (values[cut] - next_values[cut])
    return (corners[cut] + (next_corners[cut] - corners[cut]) * share[:, None]).reshape(-1, 2, 3)
