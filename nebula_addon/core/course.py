"""An actor's motion as the overlay shows it: against the ground, with what pulls on it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from .math import rotations
from .math.arrays import Floats, Indices, Matrices, Vectors, length, unit
from .math.local_frame import forward_of, right_of, up_of
from .math.signals import sample
from .math.transforms import affine, invert, moved, moved_cloud, origin, turned
from .motion import Motion, Timeline
from .world.floating_origin.origin import into_scene
from .world.gravity import NO_SOURCE, WEIGHTLESS, Field, Source, field_along

# The rows of `Course.states`.
POSITION, UP, FORWARD, RIGHT, TARGET_UP, VELOCITY, GRAVITY, RULER_CENTER, SUBJECT = range(9)
_PLACES = [POSITION, RULER_CENTER, SUBJECT]
_WORLD = ""
_AROUND = rotations.rotate(
    rotations.from_axis_angle(np.array([0.0, 0.0, 1.0]), np.arange(16) * np.pi / 8), np.eye(3)[0]
)
_PRINT_RIM = 0.015  # leg lengths


class Prints(NamedTuple):
    """One foot's prints on one planet, one entry each."""

    planet: str
    outline_planet: Vectors  # (prints, corners, 3)
    lands: Indices  # frames
    lifts: Indices


@dataclass(frozen=True)
class Bearings:
    """What an actor's motion is to be seen against. Arrays have one entry a frame."""

    sources: Sequence[Source]  # those that pull on it
    spaces: Mapping[str, Matrices]  # of those, and of its anchor; without scale
    combine: str = "STRONGEST"
    anchor: str | None = None  # the planet that it keeps to, or the center that it orbits
    voyages: bool = False  # it goes from one source to another
    turns_with_anchor: bool = True
    override_up: Vectors | None = None  # NaN where gravity decides, and zero where nothing does
    subject_world: Vectors | None = None  # what a camera follows


@dataclass(frozen=True)
class Course:
    timeline: Timeline
    states: Vectors  # (frames, 9, 3), in world space
    rulers: Sequence[str]  # empty where nothing pulls
    path_spaces: Sequence[str]  # that which carries its path along, at each frame
    spaces: Mapping[str, Matrices]
    prints: tuple[Prints, ...]
    is_camera: bool

    def row(self, frame: float) -> int:
        return int(frame - self.timeline.first)

    def covers(self, frame: float) -> bool:
        return self.timeline.first <= frame <= self.timeline.last

    def state(self, frame: float) -> Vectors:
        return _at(self.states, frame - self.timeline.first)

    def space(self, name: str, frame: float) -> Matrices:
        return _at(self.spaces[name], frame - self.timeline.first)

    def path(self, frame: float, last: float) -> Vectors:
        """The path from here to the frame `last`, laid on its world as that now stands."""
        name = self.path_spaces[self.row(frame)]
        rows = slice(self.row(frame) + 1, self.row(last) + 1)
        ahead = moved(invert(self.spaces[name][rows]), self.states[rows, POSITION])
        return np.vstack([self.state(frame)[POSITION], moved_cloud(self.space(name, frame), ahead)])

    def seen_from(self, origins: Matrices) -> "Course":
        """The course as it is shown while the scene's origin moves, given one origin a frame."""
        states = self.states.copy()
        states[:, _PLACES] -= origin(origins)[:, None]
        spaces = {name: into_scene(origins, space) for name, space in self.spaces.items()}
        return replace(self, states=states @ origins[:, :3, :3], spaces=spaces)


def course_of(motion: Motion, timeline: Timeline, bearings: Bearings) -> Course:
    """An actor's course over a timeline of two frames or more, within its motion's."""
    rows = slice(timeline.first - motion.timeline.first, timeline.last - motion.timeline.first + 1)
    position, frame = motion.position_world[rows], motion.frame[rows]
    gravity, rulers = _pull(motion, rows, bearings)
    spaces = {_WORLD: np.broadcast_to(np.eye(4), (len(position), 4, 4)), **bearings.spaces}
    grounds = rulers if bearings.anchor is None else [bearings.anchor] * len(rulers)
    centers = np.zeros_like(position)
    for name in set(rulers):
        ruled = np.array(rulers) == name
        centers[ruled] = origin(spaces[name])[ruled]
    unturned = {name: affine(np.eye(3), origin(spaces[name])) for name in set(grounds)}
    # An orbit is measured against its center, and a flight against the ground that it lands on.
    orbits = bearings.anchor is not None and not bearings.turns_with_anchor
    velocity = _velocity(position, grounds, unturned if orbits else spaces) * timeline.fps
    target_up = -unit(gravity) * (length(gravity) >= WEIGHTLESS)[:, None]
    if bearings.override_up is not None:
        target_up = np.where(np.isnan(bearings.override_up), target_up, unit(bearings.override_up))
    subject = position if bearings.subject_world is None else bearings.subject_world
    axes = up_of(frame), forward_of(frame), right_of(frame)
    return Course(
        timeline,
        np.stack([position, *axes, target_up, velocity, gravity, centers, subject], axis=1),
        rulers,
        grounds if bearings.anchor or bearings.voyages else [_WORLD] * len(rulers),
        spaces if bearings.turns_with_anchor else spaces | unturned,
        _prints(motion, rows.start),
        is_camera=bearings.subject_world is not None,
    )


def _at(values: Floats, row: float) -> Floats:
    return values[int(row)] if row == int(row) else sample(values, np.array([row]))[0]


def _pull(motion: Motion, rows: slice, bearings: Bearings) -> tuple[Vectors, list[str]]:
    if felt := motion.felt:
        names, field = felt.sources, Field(felt.gravity_world[rows], felt.ruler[rows])
    else:
        names = tuple(source.name for source in bearings.sources)
        field = field_along(motion.position_world[rows], bearings.sources, bearings.combine)
    return field.gravity_world, [_WORLD if n == NO_SOURCE else names[n] for n in field.ruler]


def _velocity(position: Vectors, grounds: list[str], spaces: Mapping[str, Matrices]) -> Vectors:
    """Its velocity in units a frame, along world axes, over the ground of each frame."""
    velocity = np.zeros_like(position)
    for name in set(grounds):
        space, over = spaces[name], np.array(grounds) == name
        velocity[over] = turned(space, np.gradient(moved(invert(space), position), axis=0))[over]
    return velocity


def _prints(motion: Motion, row: int) -> tuple[Prints, ...]:
    if not (gait := motion.gait) or not motion.footfalls:
        return ()
    size, start = np.cbrt(abs(np.linalg.det(motion.world[row, :3, :3]))), motion.timeline.start
    soles = {
        foot: _rounded(leg.outline, gait.rig.leg_length) * size
        for foot, leg in zip(gait.rig.feet, gait.rig.legs, strict=True)
    }
    return tuple(
        Prints(
            f.planet, moved_cloud(f.print_planet, soles[f.foot]), f.lands + start, f.lifts + start
        )
        for f in motion.footfalls
    )


def _rounded(sole: Vectors, leg_length: float) -> Vectors:
    """The sole's convex outline with a narrow rim, so that even a tip leaves a print."""
    return sole[np.argmax(_AROUND @ sole.T, axis=1)] * [1, 1, 0] + _PRINT_RIM * leg_length * _AROUND
