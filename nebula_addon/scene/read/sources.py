"""Read the sources of gravity."""

import numpy as np
from bpy.types import Object

from ...core.errors import object_error
from ...core.math.arrays import Floats, Matrices, Vectors, length
from ...core.math.transforms import origin, turned
from ...core.motion import Timeline
from ...core.world.gravity import Source
from .. import checks, links
from ..evaluate import meshes
from ..evaluate.sampling import Sampler, Setting
from ..evaluate.scratch import scratch_scene
from ..patches import center_of, is_patch, planet_frame, spans
from ..properties import is_driven, settings
from ..reader import SceneReader, once_per_look
from ..worlds import pulling_sources
from .field import read_field_shape

_STRENGTH = "nebula.gravity.surface_gravity"


def read_sources(reader: SceneReader, timeline: Timeline) -> list[Source]:
    """Read all sources. If none of them moves or changes, one frame stands for all."""
    if all(_is_still(reader, source) for source in reader.sources):
        return _still_sources(reader)
    return _sources_over(reader, timeline.frames, timeline.start_index)


def _is_still(reader: SceneReader, obj: Object) -> bool:
    authored = reader.authored(obj)
    return authored.is_only_keyed and not (authored.curves or obj.parent or is_driven(obj))


@once_per_look
def _still_sources(reader: SceneReader) -> list[Source]:
    return _sources_over(reader, np.array([float(reader.start_frame)]), 0)


def _sources_over(reader: SceneReader, frames: Floats, start_index: int) -> list[Source]:
    sources = reader.sources
    sampler = Sampler(reader.scene, frames, reader.solved, sources, source_settings(sources))
    return [read_source(reader, obj, sampler, start_index) for obj in sources]


def source_settings(sources: list[Object]) -> list[Setting]:
    return [(source, _STRENGTH) for source in sources]


def read_sources_past_zero(
    reader: SceneReader, sources: list[Object], sampler: Sampler
) -> list[Source]:
    """Read sources over a sampler's frames but the first, time zero, which gives their size."""
    return [read_source(reader, obj, sampler, 0).during(slice(1, None)) for obj in sources]


def read_source(reader: SceneReader, obj: Object, sampler: Sampler, start_index: int) -> Source:
    checks.check_source(obj)
    gravity, world = settings(obj).gravity, sampler.world(obj)
    return Source(
        obj.name_full,
        planet_frame(obj, world),
        sampler.values(obj, _STRENGTH)[:, 0],
        gravity.radius or mean_radius(reader, obj, world[start_index]),
        gravity.falloff,
        gravity.range,
        gravity.priority,
        gravity.invert,
        read_field_shape(reader, obj, world[start_index]),
    )


def mean_radius(reader: SceneReader, obj: Object, world: Matrices) -> float:
    inputs = reader.start_frame, reader.fingerprints.shape(obj)
    points = reader.cache.fetch(("vertices", obj.name_full), inputs, lambda: _vertices(reader, obj))
    points = points - center_of(obj)
    return (float(length(turned(world, points)).mean()) if len(points) else 0.0) or 1.0


def _vertices(reader: SceneReader, obj: Object) -> Vectors:
    if obj.type not in meshes.HAS_SURFACE:
        return np.zeros((0, 3))
    if obj.type == "MESH" and not links.is_modified(obj):
        return meshes.vertices(meshes.mesh_of(obj))
    with scratch_scene(reader.scene, {obj: True}, {}) as scratch:
        scratch.go_to(reader.start_frame)
        with meshes.evaluated_mesh(scratch.evaluated(scratch.copies[obj])) as mesh:
            return meshes.vertices(mesh)


def nearest_source(
    reader: SceneReader, obj: Object, candidates: list[Object] | None = None
) -> Object:
    """The source whose surface is nearest to an object."""
    sources = [s for s in pulling_sources(reader, obj) if candidates is None or s in candidates]
    if not sources:
        raise object_error(obj.name, "the scene has no gravity source for it", "add a planet first")

    def gap(source: Object) -> float:
        world = np.array(source.matrix_world)
        if is_patch(source):
            # It is the nearest ground wherever it covers its globe.
            away = (source.matrix_world.translation - obj.matrix_world.translation).length
            return -np.inf if away < spans(source) / 2 else np.inf
        radius = settings(source).gravity.radius or mean_radius(reader, source, world)
        return float(length(origin(world) - np.array(obj.matrix_world.translation))) - radius

    return min(sources, key=gap)
