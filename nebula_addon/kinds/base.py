"""What a kind of motion has to say, and what it is given to read from."""

from abc import ABC, abstractmethod
from collections.abc import Hashable, Iterable, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Generic, TypeVar

from bpy.types import Object

from ..core.errors import Problem
from ..core.motion import Actor, Motion, Result, Timeline, attitude_of
from ..core.world.bodies import RigidPose
from ..scene.evaluate.sampling import Sampler, Setting
from ..scene.links import Reads
from ..scene.properties import axes_of, settings, uses_nebula
from ..scene.reader import SceneReader

Batch = TypeVar("Batch")


@dataclass(frozen=True, eq=False)
class Needs:
    """What a kind reads for one actor. This gives the order of solving, and what outdates it."""

    objects: Reads = field(default_factory=dict)  # solved first; True where the shape counts
    positions: Sequence[Object] = ()  # only their place counts, so they may share its wave
    own_shapes: Sequence[Object] = ()  # of its own parts, which move with it
    state: Hashable = None  # any input that is in no object's fingerprint
    last_frame: int | None = None  # of what is planned whole, whatever the range
    lookahead: int = 0  # frames of the `objects` beyond its own


class Wave:
    """Actors that are solved together. `reader.solved` has their motions so far."""

    def __init__(self, reader: SceneReader, objects: list[Object], timeline: Timeline) -> None:
        self.reader, self.timeline = replace(reader, solved=dict(reader.solved)), timeline
        self._before, self.objects = reader, objects
        self._actors: dict[Object, Actor] = {}

    def actor(self, obj: Object) -> Actor:
        """The object as it is without Nebula."""
        if obj not in self._actors:
            world, mount = self._own.world(obj), self._own.mount(obj)
            self._actors[obj] = Actor(obj.name_full, self.timeline, world, mount, axes_of(obj))
        return self._actors[obj]

    def so_far(self, obj: Object) -> Motion | None:
        """What earlier kinds have made of it."""
        return self.reader.solved.get(obj.name_full)

    def pose(self, obj: Object) -> RigidPose:
        """Where earlier kinds, or else its own keys, have put it."""
        if (motion := self.so_far(obj)) is None:
            return self.actor(obj).own_pose
        return RigidPose(motion.position_world, attitude_of(motion))

    def motion(self, obj: Object) -> Motion:
        return self.so_far(obj) or (actor := self.actor(obj)).placed(*actor.own_pose)

    def sample(self, objects: Iterable[Object] = (), keyable: Iterable[Setting] = ()) -> Sampler:
        """Sample other objects, and settings that may be keyed, on the wave's frames."""
        return Sampler(
            self.reader.scene, self.timeline.frames, self.reader.solved, objects, keyable
        )

    @cached_property
    def _own(self) -> Sampler:
        """Plain objects need not be named beforehand, and there may be thousands."""
        reader = self._before
        played = [o for o in self.objects if o.parent or not reader.authored(o).is_only_keyed]
        return Sampler(reader.scene, self.timeline.frames, reader.solved, played)


class MotionKind(ABC, Generic[Batch]):
    """One way in which Nebula moves an object. It keeps no state."""

    name: str  # of its group in `obj.nebula`
    verb = "moves"  # as in "cannot be on while it moves"
    excludes: frozenset[str] = frozenset()  # kinds that are an error beside it
    overrides: frozenset[str] = frozenset()  # kinds that do nothing beside it
    places = True  # it changes where the object is, and not only its turn or its pose
    orders_itself = False  # `solve` places the `positions` that are in its own batch first
    cost = 1  # of one frame, in frames of a plain aligned object

    def is_on(self, obj: Object) -> bool:
        return uses_nebula(obj) and getattr(settings(obj), self.name).enabled

    @abstractmethod
    def needs(self, reader: SceneReader, obj: Object) -> Needs:
        """Say what it reads. The settings may be wrong, as they are yet to be checked."""

    @abstractmethod
    def check(self, reader: SceneReader, obj: Object) -> None:
        """Raise a NebulaError for settings that cannot work."""

    @abstractmethod
    def read(self, wave: Wave, objects: list[Object]) -> Batch:
        """Read these objects into plain data."""

    @abstractmethod
    def solve(self, batch: Batch) -> Result:
        """Work out their motions, without touching the scene."""

    def last_frame(self, obj: Object, motion: Motion | None, start: int) -> int:
        """A frame that solving has to reach, where only the motion so far can tell."""
        return start

    def can_window(self, obj: Object) -> bool:
        """Whether frames far from time zero can be solved without all those before them."""
        return False

    def advise(self, reader: SceneReader, obj: Object, motion: Motion) -> Iterable[Problem]:
        """Warn of set-ups that work, but probably not as the user means them to."""
        return ()

    def guides(self, reader: SceneReader, obj: Object) -> Iterable[Object | None]:
        """The objects that lead it, such as a route. Selecting one shows it in the overlay."""
        return ()
