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
from ..engine import origin_shift
from ..engine.motions import motions_of
from ..engine.upstream import motions_behind
from ..scene import checks, links
from ..scene.bakes.record import is_baked
from ..scene.dependencies import only_walks, pulling_sources
from ..scene.evaluate.sampling import Sampler
from ..scene.origin_records import is_in_space
from ..scene.properties import is_driven, is_source, scene_settings, settings
from ..scene.read.shot import read_axes, read_source, source_settings
from ..scene.reader import SceneReader
from .preview import live
from .upkeep import follow_edits


@dataclass(frozen=True)
class LocalFrame:
    """In world space. `source` is None where nothing pulls."""

    up: Vector
    forward: Vector
    right: Vector
    gravity: Vector
    source: Object | None


def sources_felt(reader: SceneReader, obj: Object) -> list[Object]:
    """A walker keeps to its planet, whatever else pulls."""
    planet = settings(obj).walk.planet if is_driven(obj) and only_walks(obj) else None
    return [planet] if planet and is_source(planet) else pulling_sources(reader, obj)


def local_frame(scene: Scene, obj: Object, frame: float) -> LocalFrame:
    checks.check_axes(obj)
    with live.paused():
        follow_edits()
        reader = motions_of(scene).look_at(scene)
        sources = sources_felt(reader, obj)
        reader = replace(reader, solved=motions_behind(reader, [obj, *sources], frame, frame))
        moments = np.array([reader.start_frame, frame], float)
        sampler = Sampler(scene, moments, reader.solved, [obj, *sources], source_settings(sources))
        pulls = [read_source(reader, source, sampler, 0) for source in sources]
        world, shown = sampler.world(obj), _axes_shown(reader, obj, frame)
    gravity, ruler = field_along(origin(world), pulls, scene_settings(scene).combine)
    turn = frames.frames_of(world, read_axes(obj))[1]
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
    scene, line = reader.scene, (obj, *links.ancestors(obj))
    top = next((each for each in line if origin_shift.is_carried(scene, each)), None)
    if not (top and is_in_space(scene, top) and (is_baked(top) or scene_settings(scene).live)):
        return np.eye(3)
    return origin_shift.scene_frames(reader, np.array([frame], float), in_space=True)[0, :3, :3].T
