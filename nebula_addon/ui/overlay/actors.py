"""Sketch what the actors are doing at one frame."""

import math
from collections.abc import Callable, Sequence

import numpy as np

from ...core import course as row
from ...core.course import Course
from ...core.math import rotations
from ...core.math.arrays import Vectors, angle_between, dot, length, tangent_part, unit
from ...core.math.transforms import moved_cloud
from ...scene.properties.overlay import NebulaOverlay
from . import pens
from .sketch import Sketch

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
    """A ring round the camera's target, with the way that a stick pushed forward would send it."""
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
    """One second's travel, or less where that would be too long to see."""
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
