"""What goes into `simulate`, and what comes out."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING

import numpy as np

from .character.clips.clip import Gait
from .character.foot_events import Footfalls
from .math.arrays import Flags, Floats, Indices, Matrices, Quaternions, Vectors
from .math.lazy import Lazy
from .math.local_frame import Axes
from .math.mounting import Channels, Mount
from .math.transforms import size_and_shape
from .motions.align.correction import Alignment
from .motions.ballistic.arc import Jumps
from .motions.flight.plan import Flight
from .motions.orbit.orbit import Orbit
from .motions.walk.plan import Walk
from .world.gravity import Source


@dataclass(frozen=True)
class Timeline:
    """Whole frames from `first` to `last`. A Shot's has a row for `start`, which is time zero."""

    first: int
    last: int
    start: int
    fps: float
    is_window: bool = False  # it begins long after time zero, which takes the row of `first`

    def window_from(self, frame: int) -> "Timeline":
        return replace(self, first=frame - 1, is_window=True)

    @property
    def frames(self) -> Floats:
        frames = np.arange(self.first, self.last + 1.0)
        frames[: self.is_window] = self.start
        return frames

    @property
    def times(self) -> Floats:
        return (self.frames - self.start) / self.fps

    @property
    def first_shown(self) -> int:
        return self.first + self.is_window

    def rows(self, frames: Floats) -> Indices:
        """Where these whole frames are in an array that has one entry a frame."""
        return (frames - self.first).astype(np.intp)

    @property
    def start_index(self) -> int:
        return 0 if self.is_window else self.start - self.first


@dataclass(frozen=True)
class Actor:
    """An object that Nebula moves. Arrays have one entry a frame."""

    name: str
    own_world: Matrices  # where it would be without Nebula
    mount: Mount
    axes: Axes
    alignment: Alignment | None = None
    orbit: Orbit | None = None
    walk: Walk | None = None
    flight: Flight | None = None
    jumps: Jumps | None = None
    ground_world: Matrices | None = None  # the source that it is parented to, if any
    carried_sources: frozenset[str] = frozenset()  # itself and what it carries do not pull on it


@dataclass(frozen=True)
class Shot:
    timeline: Timeline
    actors: tuple[Actor, ...]
    sources: tuple[Source, ...] = ()
    centers_world: Mapping[str, Vectors] = field(default_factory=dict)
    combine: str = "STRONGEST"


@dataclass(frozen=True)
class Notice:
    """Something that the user should know, though the result is usable."""

    subject: str
    text: str
    frame: int | None = None

    def __str__(self) -> str:
        when = "" if self.frame is None else f" at frame {self.frame}"
        return f'"{self.subject}": {self.text}{when}'


@dataclass(frozen=True)
class Felt:
    """The gravity that an actor aligned to. Near a boundary it depends on the way it came."""

    gravity_world: Vectors
    ruler: Indices  # into `sources`
    sources: tuple[str, ...]
    overridden: Flags | None = None  # where it was told to ignore gravity


@dataclass(frozen=True)
class Motion:
    """All that one actor does over a timeline."""

    timeline: Timeline
    world: Matrices
    position_world: Vectors  # of its local frame: for a walker, the ground under its body
    frame: Quaternions
    channels: Channels
    deltas: Mapping[str, Floats]  # the object's own, which `channels` allow for
    bones: Mapping[str, Channels] = field(default_factory=dict)
    parts: Mapping[str, Channels] = field(default_factory=dict)  # a character's other objects
    properties: Mapping[str, Floats] = field(default_factory=dict)  # custom ones, by data path
    notices: tuple[Notice, ...] = ()
    awaits_first_move: bool = False  # its first heading lies beyond the timeline
    gait: Gait | None = None
    lap_frames: int | None = None  # of a looping walk
    footfalls: tuple[Footfalls, ...] = ()  # for each planted foot, and each visit to a planet
    grounded: Flags | None = None  # of a walker: false in the air of a jump
    felt: Felt | None = None

    @property
    def size(self) -> float:
        """Its scale at time zero, as one number."""
        return size_and_shape(self.world[self.timeline.start_index])[0]

    @property
    def height(self) -> float:
        """A walker's, in the world; zero for any other actor."""
        return self.gait.rig.height * self.size if self.gait else 0.0

    if not TYPE_CHECKING:  # which would take it for a default
        world = Lazy()


Result = dict[str, Motion]
