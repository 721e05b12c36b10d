"""Move a walker as it is seen at the current frame, by moving where its walk begins."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
from bpy.types import Object

from ...core.math.arrays import Floats, Matrices, Vectors
from ...core.math.mounting import Mount
from ...core.math.rotation_modes import from_channels, rotation_path
from ...core.math.transforms import Transforms, invert
from ...core.motion import Motion
from ...core.world.pointing import slide
from ...kinds.jump import JUMP
from ...scene.bakes.authored import Authored
from ...scene.properties import ground_settings, settings
from ...scene.reader import SceneReader
from .picked_ground import PickedGround, channels_for, mount_at

# An object's location and rotation, by data path.
Placement = Mapping[str, tuple[float, ...]]


def placement_of(obj: Object) -> Placement:
    return {path: getattr(obj, path)[:] for path in ("location", rotation_path(obj.rotation_mode))}


def put(obj: Object, placement: Placement | Mapping[str, Floats]) -> None:
    """Write only what differs, as each write has Blender evaluate the scene again."""
    for path, values in placement.items():
        if getattr(obj, path)[:] != (wanted := tuple(np.array(values, np.float32).tolist())):
            setattr(obj, path, wanted)


@dataclass(frozen=True)
class Load:
    """An object that is to be carried, as it stood when it was picked up."""

    obj: Object
    before: Placement
    mount: Mount  # at time zero
    turns: bool

    @classmethod
    def of(cls, reader: SceneReader, obj: Object, before: Placement | None = None) -> "Load":
        authored, before = Authored(obj), before or placement_of(obj)
        # A move of a keyed object is only on its way to a key, so nothing else may change with it.
        turns = not any(map(authored.is_animated, before))
        return cls(obj, before, mount_at(reader, obj, reader.start_frame), turns)

    def world(self, placement: Placement, mount: Mount | None = None) -> Matrices:
        location, rotation = map(np.array, placement.values())
        own = Transforms(
            location, from_channels(rotation, self.obj.rotation_mode), np.array(self.obj.scale)
        )
        return (mount or self.mount).world(own).reshape(4, 4)

    def move(self, move_world: Matrices) -> None:
        self.set_down(move_world @ self.world(self.before), self.mount)

    def set_down(self, world: Matrices, mount: Mount) -> None:
        values = channels_for(mount, world)
        put(self.obj, values if self.turns else {"location": values["location"]})


@dataclass(frozen=True)
class Carry:
    picked: PickedGround
    spot_planet: Vectors  # where the walker was seen
    loads: tuple[Load, ...]

    def to(self, spot_planet: Vectors, turn: float = 0.0) -> None:
        """Exact on a smooth ball or a plane, where one walk is the same shape everywhere."""
        move = slide(self.picked.ground, self.spot_planet, spot_planet, turn)
        for load in self.loads:
            load.move(self.picked.start_world @ move @ invert(self.picked.start_world))

    def put_back(self) -> None:
        for load in self.loads:
            put(load.obj, load.before)


def pick_up(
    reader: SceneReader,
    walker: Object,
    picked: PickedGround,
    motion: Motion,
    frame: float,
    handle: Load,
) -> Carry:
    """`handle` is the walker, or an object that it hangs from. Its own route comes along."""
    route = own_route(reader, walker)
    loads = (handle, Load.of(reader, route)) if route else (handle,)
    return Carry(picked, picked.spot_of(motion, frame), loads)


def own_route(reader: SceneReader, walker: Object) -> Object | None:
    """The curve that it follows, if that can be moved without harm to anything else."""
    walk = ground_settings(walker) or settings(walker).walk
    if walk.route != "CURVE" or not (curve := walk.curve):
        return None
    followers = [
        o for o in reader.actors if (ground_settings(o) or settings(o).walk).curve == curve
    ]
    is_free = curve.is_editable and not curve.constraints and not curve.children
    is_still = not any(map(Authored(curve).is_animated, placement_of(curve)))
    return curve if followers == [walker] and is_free and is_still else None


def has_left_its_planet(walker: Object, frame: float) -> bool:
    """Whether it has jumped, after which there is no telling what moving its start does."""
    jump = settings(walker).jump
    return JUMP.is_on(walker) and any(takeoff.frame < frame for takeoff in jump.takeoffs)
