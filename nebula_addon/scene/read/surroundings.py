"""Read the worlds round an object: the sources that pull on it, and their ground."""

from dataclasses import replace

from bpy.types import Object

from ...core.math.arrays import Quaternions, Vectors
from ...core.math.local_frame import up_of
from ...core.motion import Timeline
from ...core.world.surroundings import Surroundings
from ..evaluate.sampling import Sampler
from ..properties import scene_settings
from ..reader import SceneReader
from ..worlds import ground_pieces, planet_of, stays_on_planet, worlds_round
from .bodies import read_body
from .sources import read_source, source_settings


def read_surroundings(
    reader: SceneReader, obj: Object, timeline: Timeline, path_world: Vectors, frame: Quaternions
) -> Surroundings:
    worlds, start = worlds_round(reader, obj), timeline.start_index
    sampler = Sampler(reader.scene, timeline.frames, reader.solved, worlds, source_settings(worlds))
    bodies = []
    for world in worlds:
        source = read_source(reader, world, sampler, start)
        # A walker keeps to its planet, whatever the range of that planet's pull.
        source = replace(source, range=0.0) if stays_on_planet(obj) else source
        props = ground_pieces(reader, obj)[1:] if world == planet_of(obj) else []
        bodies.append(read_body(reader, world, props, sampler, source, start))
    combine = scene_settings(reader.scene).combine
    return Surroundings(tuple(bodies), path_world, up_of(frame), start, timeline.fps, combine)
