"""What every kind of motion starts from, and what it gives."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from .character.clips.clip import Gait
from .character.foot_events import Footfalls
from .character.rig.skeleton import ClipProperty
from .errors import Problem, object_error
from .math.arrays import Flags, Floats, Indices, Matrices, Quaternions, Vectors
from .math.lazy import Lazy
from .math.local_frame import Axes, frames_of
from .math.mounting import Channels, Mount, channels_of
from .math.transforms import origin, size_and_shape
from .vehicle.rig import VehicleRig
from .world.bodies import RigidPose

_LARGEST = float(np.finfo(np.float32).max)


@dataclass(frozen=True)
class Timeline:
    """Whole frames from `first` to `last`. When solving it has a row for `start`, time zero."""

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
class Felt:
    """The gravity that an actor aligned to. Near a boundary it depends on the way it came."""

    gravity_world: Vectors
    ruler: Indices  # into `sources`
    sources: tuple[str, ...]
    overridden: Flags | None = None  # where it was told to ignore gravity


class Carrier(NamedTuple):
    """The turning space that an orbit carries its actor in, and that alignment works in."""

    rotation: Quaternions
    offset_world: Vectors  # from its centre
    faces_path: bool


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
    clip_values: Mapping[ClipProperty, Floats] = field(default_factory=dict)  # of a walker
    notices: tuple[Problem, ...] = ()
    awaits_first_move: bool = False  # its first heading lies beyond the timeline
    gait: Gait | None = None
    vehicle: VehicleRig | None = None
    lap_frames: int | None = None  # of a looping walk or drive
    footfalls: tuple[Footfalls, ...] = ()  # for each planted foot, and each visit to a planet
    grounded: Flags | None = None  # of a walker: false in the air of a jump
    acting: tuple[range, ...] = ()  # the frames on which acts have a walker's legs
    speed: Floats | None = None  # of a walker over its planet, a second
    felt: Felt | None = None
    carrier: Carrier | None = None
    attitude: Quaternions | None = None  # where it banks or tilts away from its local frame

    @property
    def own_properties(self) -> dict[str, Floats]:
        """All the properties that it sets on the actor itself, by data path."""
        own = {p.path: rows for p, rows in self.clip_values.items() if not (p.member or p.way)}
        return own | dict(self.properties)

    @property
    def size(self) -> float:
        """The actor's scale at time zero, as one number."""
        return size_and_shape(self.world[self.timeline.start_index])[0]

    @property
    def height(self) -> float:
        """A walker's or a vehicle's, in the world; zero for any other actor."""
        if self.vehicle:
            return self.vehicle.height
        return self.gait.rig.height * self.size if self.gait else 0.0

    if not TYPE_CHECKING:  # which would take it for a default
        world = Lazy()


Result = dict[str, Motion]


@dataclass(frozen=True)
class Actor:
    """An object that Nebula moves, as it is without Nebula. Arrays have one entry a frame."""

    name: str
    timeline: Timeline
    own_world: Matrices
    mount: Mount
    axes: Axes

    @property
    def own_pose(self) -> RigidPose:
        return RigidPose(origin(self.own_world), frames_of(self.own_world, self.axes))

    def placed(self, position_world: Vectors, frame: Quaternions, **more: Any) -> Motion:
        """The motion that puts it there at its own scale, with any further fields."""
        mount = self.mount
        own = mount.fit(position_world, frame, self.axes, mount.scale_of(self.own_world))
        channels, deltas = channels_of(own, mount.rotation_mode), mount.delta_values()
        motion = Motion(
            self.timeline, mount.world(own), position_world, frame, channels, deltas, **more
        )
        return check_finite(self.name, motion)


def attitude_of(motion: Motion) -> Quaternions:
    """How its body is turned on each frame."""
    return motion.frame if motion.attitude is None else motion.attitude


def check_finite(name: str, motion: Motion) -> Motion:
    """Pass a motion on, unless it would put a NaN or an infinity in a key."""
    posed = motion.channels, *motion.bones.values(), *motion.parts.values()
    values = np.concatenate([rows.T for one in posed for rows in one[:3]])
    if not np.abs(values).max() < _LARGEST:
        frame = motion.timeline.frames[np.argmin((np.abs(values) < _LARGEST).all(axis=0))]
        cause = f"its transform is out of range at frame {frame:.0f}"
        raise object_error(name, cause, "check its settings")
    return motion
