"""Read when and how an object jumps, and all that it could land on."""

from collections.abc import Mapping

import numpy as np
from bpy.types import Object

from ...core.errors import setting_error
from ...core.math.arrays import Vectors
from ...core.math.local_frame import FORWARD, RIGHT, UP
from ...core.motion import Timeline
from ...core.motions.ballistic.arc import Jumps, Takeoff
from ...core.world.gravity import Source
from ..dependencies import ground_pieces, pulling_sources
from ..evaluate.sampling import Sampler
from ..properties import scene_settings, settings
from ..reader import SceneReader
from .bodies import read_body

TURN_SPEED = "nebula.align.speed"
_FASTEST = 1e12


def read_jumps(
    reader: SceneReader,
    obj: Object,
    hull: Vectors,
    sources: Mapping[Object, Source],
    sampler: Sampler,
    timeline: Timeline,
) -> Jumps:
    walk, start, worlds = settings(obj).walk, timeline.start_index, pulling_sources(reader, obj)
    if not worlds:
        raise setting_error(obj.name, "jump.enabled", "is on, but nothing pulls", "add a planet")
    props: dict[Object, list[Object]] = {world: [] for world in worlds}
    if walk.enabled and walk.planet:
        if walk.loop:
            cause = "cannot be on while it jumps"
            raise setting_error(obj.name, "walk.loop", cause, "turn one off")
        # First, so that it keeps its route where two worlds share their ground.
        props = {walk.planet: []} | props | {walk.planet: ground_pieces(reader, obj)[1:]}
    whole = (
        read_body(reader, w, own, sampler, sources[w] if w in worlds else None, start)
        for w, own in props.items()
    )
    bodies = tuple(body.during(slice(start, None)) for body in whole)
    return Jumps(
        obj.name,
        _takeoffs(obj, timeline.start),
        bodies,
        hull,
        np.maximum(sampler.values(obj, TURN_SPEED)[start:, 0], 0),
        scene_settings(reader.scene).combine,
        timeline.fps,
    )


def _takeoffs(obj: Object, start_frame: int) -> tuple[Takeoff, ...]:
    found = []
    for index, takeoff in enumerate(settings(obj).jump.takeoffs):
        path, velocity = f"jump.takeoffs[{index}]", np.array(takeoff.velocity)
        if takeoff.frame < start_frame:
            cause = f"is before the scene's start_frame {start_frame}"
            raise setting_error(obj.name, f"{path}.frame", cause, "move it later")
        if not (np.abs(velocity) < _FASTEST).all():
            raise setting_error(obj.name, f"{path}.velocity", "is not a number", "correct it")
        in_character = velocity @ np.array([RIGHT, FORWARD, UP])
        found.append(Takeoff(index, takeoff.frame - start_frame, in_character))
    return tuple(sorted(found, key=lambda takeoff: takeoff.step))
