"""Read the worlds round an object: the sources that pull on it, and their ground."""

from dataclasses import replace

from bpy.types import Object

from ...core.math.arrays import Quaternions, Vectors
from ...core.math.local_frame import up_of
from ...core.motion import Timeline
from ...core.world.surroundings import Surroundings
from ..dependencies import ground_pieces, only_walks, worlds_round
from ..evaluate.sampling import Sampler
from ..properties import scene_settings, settings
from ..reader import SceneReader
from .bodies import read_body
from .shot import read_source, source_settings


def read_surroundings(
    reader: SceneReader, obj: Object, timeline: Timeline, path_world: Vectors, frame: Quaternions
) -> Surroundings:
    worlds, start = worlds_round(reader, obj), timeline.start_index
    sampler = Sampler(reader.scene, timeline.frames, reader.solved, worlds, source_settings(worlds))
    walk, bodies = settings(obj).walk, []
    for world in worlds:
        source = read_source(reader, world, sampler, start)
        # A walker keeps to its planet, whatever the range of that planet's pull.
        source = replace(source, range=0.0) if only_walks(obj) else source
        props = ground_pieces(reader, obj)[1:] if walk.enabled and world == walk.planet else []
        bodies.append(read_body(reader, world, props, sampler, source, start))
    combine = scene_settings(reader.scene).combine
    return Surroundings(tuple(bodies), path_world, up_of(frame), start, timeline.fps, combine)
