"""An object's local frame at any frame, for scripts."""

import math
from dataclasses import dataclass, replace

import numpy as np
from bpy.types import Object, Scene
from mathutils import Vector

from ..core.math import local_frame as frames
from ..core.math import rotations
from ..core.math.arrays import Matrices, unit
from ..core.math.signals import sample
from ..core.math.transforms import origin
from ..core.world.gravity import NO_SOURCE, field_along
from ..engine import events, origin_shift
from ..engine.cache import cache_of, motions_behind
from ..scene import checks
from ..scene.evaluate.sampling import Sampler
from ..scene.properties import axes_of, scene_settings
from ..scene.read.sources import read_source, source_settings
from ..scene.reader import SceneReader
from ..scene.worlds import sources_felt
from .upkeep import follow_edits


@dataclass(frozen=True)
class LocalFrame:
    """An object's axes and gravity in world space. `source` is None where nothing pulls."""

    up: Vector
    forward: Vector
    right: Vector
    gravity: Vector
    source: Object | None


def local_frame(scene: Scene, obj: Object, frame: float) -> LocalFrame:
    checks.check_axes(obj)
    with events.paused():
        follow_edits()
        reader = cache_of(scene).look_at(scene)
        sources = sources_felt(reader, obj)
        reader = replace(reader, solved=motions_behind(reader, [obj, *sources], frame, frame))
        moments = np.array([reader.start_frame, frame], float)
        sampler = Sampler(scene, moments, reader.solved, [obj, *sources], source_settings(sources))
        pulls = [read_source(reader, source, sampler, 0) for source in sources]
        world, shown = sampler.world(obj), _axes_shown(reader, obj, frame)
    gravity, ruler = field_along(origin(world), pulls, scene_settings(scene).combine)
    turn = frames.frames_of(world, axes_of(obj))[1]
    if motion := reader.solved.get(obj.name_full):
        turn = unit(sample(rotations.continuous(motion.frame), moments - motion.timeline.first)[1])
    up, forward, right = (
        Vector((shown @ axis(turn)).tolist())
        for axis in (frames.up_of, frames.forward_of, frames.right_of)
    )
    source = None if ruler[1] == NO_SOURCE else sources[ruler[1]]
    if motion and (felt := motion.felt):
        row = math.floor(frame) - motion.timeline.first
        name = None if felt.ruler[row] == NO_SOURCE else felt.sources[felt.ruler[row]]
        if name != (source.name_full if source else None):
            # Just past a boundary, the source that it came from still rules.
            source = next((other for other in sources if other.name_full == name), None)
            gravity[1] = felt.gravity_world[row]
    return LocalFrame(up, forward, right, Vector((shown @ gravity[1]).tolist()), source)


def _axes_shown(reader: SceneReader, obj: Object, frame: float) -> Matrices:
    """Seen from the site of a spinning planet, all that is in space turns."""
    is_live = scene_settings(reader.scene).live
    origins = origin_shift.origins_seen_by(reader, obj, np.array([frame], float), is_live)
    return np.eye(3) if origins is None else origins[0, :3, :3].T
