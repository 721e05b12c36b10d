"""A planet's ground as the mouse meets it, and putting objects in their place on it."""

from dataclasses import dataclass, replace

import numpy as np
from bpy.types import Object

from ...core.errors import NebulaError
from ...core.math.arrays import Floats, Matrices, Vectors
from ...core.math.local_frame import AXES, Axes, frames_of
from ...core.math.mounting import Mount, channels_of
from ...core.math.signals import sample
from ...core.math.transforms import affine, invert, moved, turned
from ...core.motion import Motion
from ...core.path.ground_path import ground_under
from ...core.world.ground import Ground
from ...core.world.pointing import slide
from ...engine.cache import motions_behind
from ...scene.evaluate import meshes
from ...scene.evaluate.sampling import Sampler
from ...scene.patches import planet_frame
from ...scene.read.bodies import read_ground
from ...scene.reader import SceneReader
from ...scene.worlds import ground_pieces, planet_of
from ...write.proxies import ProxyPose

_ANY_AXES = Axes(AXES["Z"], AXES["NEG_Y"])


@dataclass(frozen=True)
class PickedGround:
    """A planet's ground, and where the planet stands, without its scale."""

    planet: Object
    ground: Ground
    start_world: Matrices  # at time zero
    now_world: Matrices

    def spot_of(self, motion: Motion, frame: float) -> Vectors:
        """Where an actor is at the current frame, in the planet's frame."""
        place = sample(motion.position_world, np.array([frame - motion.timeline.first]))[0]
        return moved(invert(self.now_world), place)


def frame_of(planet: Object) -> Matrices:
    """The space of its ground, as it is seen now."""
    return planet_frame(planet, np.array(planet.matrix_world))


def pick_ground(
    reader: SceneReader, planet: Object, walker: Object | None = None
) -> PickedGround | None:
    """A planet's ground, if it has faces, with the props of a walker whose planet it is."""
    walks_here = walker and planet_of(walker) == planet
    pieces = ground_pieces(reader, walker) if walks_here else [planet]
    if planet.type not in meshes.HAS_SURFACE:
        return None
    start, now = reader.start_frame, reader.scene.frame_current_final
    solved = motions_behind(reader, pieces, min(start, now), max(start, now))
    sampler = Sampler(reader.scene, np.array([start, now]), solved, [planet])
    reader = replace(reader, solved=solved)
    found = read_ground(reader, planet, pieces, sampler, 0)
    frames = planet_frame(planet, sampler.world(planet))
    return PickedGround(planet, found[0], *frames) if found else None


def mount_at(reader: SceneReader, obj: Object, frame: float) -> Mount:
    """What lies between its channels and the world, for one frame."""
    solved = motions_behind(reader, [obj.parent] if obj.parent else [], frame, frame)
    return Sampler(reader.scene, np.array([float(frame)]), solved, [obj]).mount(obj)


def channels_for(mount: Mount, world: Matrices) -> dict[str, Floats]:
    """The location and rotation, by data path, that give an object this world matrix."""
    world = world.reshape(1, 4, 4)
    own = mount.fit(world[:, :3, 3], frames_of(world, _ANY_AXES), _ANY_AXES, mount.scale_of(world))
    values = channels_of(own, mount.rotation_mode).by_path()
    return {path: rows[0] for path, rows in values.items() if path != "scale"}


def kept_on_ground(
    reader: SceneReader, obj: Object, motion: Motion, shown: ProxyPose, edited: ProxyPose
) -> ProxyPose:
    """A keyed walker that has been moved, but not yet keyed there, slides over its ground."""
    shift = edited.own["location"] - shown.own["location"]
    if not shift.any() or not planet_of(obj):
        return edited
    frame = reader.scene.frame_current_final
    try:
        picked = pick_ground(reader, planet_of(obj), obj)
        first, mount = mount_at(reader, obj, reader.start_frame), mount_at(reader, obj, frame)
    except NebulaError:  # the preview reports it
        return edited
    # Keys are laid on the planet as it stands at time zero.
    to_planet = (invert(picked.start_world) @ first.parent_world).reshape(4, 4)
    new = moved(to_planet, np.array(obj.location) + first.deltas.location[0])
    ground, spot = picked.ground, picked.spot_of(motion, frame)
    over = moved(slide(ground, new - turned(to_planet, shift), new), spot)
    if (under := ground_under(ground, over)) is None:
        return edited
    move = slide(ground, spot, under)
    move = affine(np.eye(3), under - moved(move, spot)) @ move
    world = sample(motion.world, np.array([frame - motion.timeline.first]))
    world = picked.now_world @ move @ invert(picked.now_world) @ world
    return edited._replace(own={**edited.own, **channels_for(mount, world)})
