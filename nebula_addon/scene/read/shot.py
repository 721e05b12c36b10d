"""Read a Shot from the scene."""

import numpy as np
from bpy.types import Object

from ...core.errors import setting_error
from ...core.math.arrays import Floats, Matrices, Vectors, length
from ...core.math.local_frame import AXES, Axes
from ...core.math.transforms import origin, turned
from ...core.motion import Actor, Shot, Timeline
from ...core.motions.align.correction import Alignment
from ...core.world.gravity import Source
from .. import checks, links
from ..dependencies import flight_sites, meets_worlds
from ..evaluate import meshes
from ..evaluate.sampling import Sampler, Setting
from ..evaluate.scratch import scratch_scene
from ..patches import about_center, center_of, planet_frame
from ..properties import is_driven, is_source, scene_settings, settings
from ..reader import SceneReader
from .bodies import read_hull
from .field import read_field_shape
from .flight import read_flight
from .jumps import TURN_SPEED, read_jumps
from .orbit import attractor_of, read_orbit
from .walk import Planets, read_walk

_STRENGTH = "nebula.gravity.surface_gravity"
_ALIGN = tuple(f"nebula.align.{name}" for name in ("speed", "override_active", "override_up"))
_SPEED, _OVERRIDE, _OVERRIDE_UP = _ALIGN


def read_shot(reader: SceneReader, actors: list[Object], timeline: Timeline) -> Shot:
    for actor in actors:
        checks.check_actor(reader, actor)
    aligned = list(filter(aligns, actors))
    sources = reader.sources if aligned or any(map(meets_worlds, actors)) else []
    centers = [
        c for obj in actors if settings(obj).orbit.enabled and (c := settings(obj).orbit.center)
    ]
    planets = [
        p for obj in actors if settings(obj).walk.enabled and (p := settings(obj).walk.planet)
    ]
    sampler = Sampler(
        reader.scene,
        timeline.frames,
        reader.solved,
        [*actors, *sources, *centers, *planets, *(s for obj in actors for s in flight_sites(obj))],
        [
            *source_settings([*sources, *filter(None, map(attractor_of, actors))]),
            *((obj, path) for obj in aligned for path in _ALIGN),
            *((obj, TURN_SPEED) for obj in actors if settings(obj).jump.enabled),
        ],
    )
    fields = {obj: read_source(reader, obj, sampler, timeline.start_index) for obj in sources}
    grounds = Planets(reader, sampler, timeline.start_index)
    return Shot(
        timeline,
        tuple(_actor(reader, obj, fields, grounds, sampler, timeline) for obj in actors),
        tuple(fields.values()),
        {
            center.name_full: origin(about_center(center, sampler.world(center)))
            for center in centers
        },
        scene_settings(reader.scene).combine,
    )


def read_sources(reader: SceneReader, timeline: Timeline) -> list[Source]:
    """If none of them moves or changes, one frame stands for all."""
    if all(_is_still(reader, source) for source in reader.sources):
        return reader.once(_still_sources)
    return _sources_over(reader, timeline.frames, timeline.start_index)


def _is_still(reader: SceneReader, obj: Object) -> bool:
    authored = reader.authored(obj)
    return authored.is_only_keyed and not (authored.curves or obj.parent or is_driven(obj))


def _still_sources(reader: SceneReader) -> list[Source]:
    return _sources_over(reader, np.array([float(reader.start_frame)]), 0)


def _sources_over(reader: SceneReader, frames: Floats, start_index: int) -> list[Source]:
    sources = reader.sources
    sampler = Sampler(reader.scene, frames, reader.solved, sources, source_settings(sources))
    return [read_source(reader, obj, sampler, start_index) for obj in sources]


def source_settings(sources: list[Object]) -> list[Setting]:
    return [(source, _STRENGTH) for source in sources]


def read_axes(obj: Object) -> Axes:
    return Axes(AXES[settings(obj).up_axis], AXES[settings(obj).forward_axis])


def read_sources_past_zero(
    reader: SceneReader, sources: list[Object], sampler: Sampler
) -> list[Source]:
    """Over all the sampler's frames but the first, which is time zero and gives their size."""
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


def aligns(obj: Object) -> bool:
    own = settings(obj)
    return own.align.enabled and not own.walk.enabled and not own.flight.enabled


def _actor(
    reader: SceneReader,
    obj: Object,
    fields: dict[Object, Source],
    grounds: Planets,
    sampler: Sampler,
    timeline: Timeline,
) -> Actor:
    own, world = settings(obj), sampler.world(obj)
    is_aligned = aligns(obj)
    ground = next(filter(is_source, links.ancestors(obj)), None) if is_aligned else None
    start, center = timeline.start_index, attractor_of(obj)
    attractor = read_source(reader, center, sampler, start) if center else None
    is_rigid = meets_worlds(obj) and not own.walk.enabled
    hull = read_hull(reader, obj, world[start], read_axes(obj)) if is_rigid else np.zeros((1, 3))
    voyage = reader, obj, hull, fields, sampler, timeline
    return Actor(
        obj.name_full,
        world,
        sampler.mount(obj),
        read_axes(obj),
        alignment=_alignment(obj, sampler, timeline) if is_aligned else None,
        orbit=read_orbit(obj, attractor, start) if own.orbit.enabled else None,
        walk=read_walk(reader, obj, sampler, timeline, grounds) if own.walk.enabled else None,
        flight=read_flight(*voyage) if own.flight.enabled else None,
        jumps=read_jumps(*voyage) if own.jump.enabled else None,
        ground_world=sampler.world(ground) if ground in reader.objects and ground else None,
        carried_sources=frozenset(source.name_full for source in reader.sources_carried_by(obj)),
    )


def _alignment(obj: Object, sampler: Sampler, timeline: Timeline) -> Alignment:
    align = settings(obj).align
    speed, up = sampler.values(obj, _SPEED), sampler.values(obj, _OVERRIDE_UP)
    active = sampler.switch(obj, _OVERRIDE)
    if align.override_mode == "UP" and active.any() and not up[active].any():
        frame = timeline.first + int(np.argmax(active))
        cause = f"is zero at frame {frame}"
        raise setting_error(obj.name, "align.override_up", cause, "give it a direction")
    return Alignment(
        np.maximum(speed[:, 0], 0),
        active,
        up,
        align.override_mode,
        align.start_aligned,
        align.heading,
    )
