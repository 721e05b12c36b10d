"""Which cameras and which sun a scene's sky is for."""

import numpy as np
from bpy.types import Object, Scene

from ...core.arrays import Floats, Indices
from ...core.errors import NebulaError, setting_error
from ..properties import scene_settings, uses_nebula
from ..reading import Reading
from ..timing import animation_range


def shows_sky(scene: Scene) -> bool:
    """False too while the user has put another world in its place."""
    world = uses_nebula(scene) and scene.is_editable and scene_settings(scene).sky.world
    return bool(world) and scene.world == world


def cuts_of(scene: Scene) -> dict[int, Object]:
    """Each camera by the frame from which it is used. The first is used before that too."""
    markers = [m for m in scene.timeline_markers if m.camera and not m.camera.hide_render]
    # Of two on one frame, Blender takes the first.
    cuts = {marker.frame: marker.camera for marker in reversed(markers)}
    if not cuts and scene.camera is None:
        raise NebulaError(f'"{scene.name}" has no camera for the sky to follow; add one')
    return dict(sorted(cuts.items())) or {animation_range(scene)[0]: scene.camera}


def cut_at(cuts: dict[int, Object], frames: Floats) -> Indices:
    return np.maximum(np.searchsorted(list(cuts), frames, side="right") - 1, 0)


def is_sun_lamp(obj: Object) -> bool:
    return obj.type == "LIGHT" and obj.data.type == "SUN"


def sun_of(reading: Reading) -> Object | None:
    if (chosen := scene_settings(reading.scene).sky.sun) is None:
        lamps = [obj for obj in reading.objects if is_sun_lamp(obj) and not obj.hide_render]
        return max(lamps, key=lambda obj: (obj.data.energy, obj.name_full), default=None)
    if chosen not in reading.objects:
        problem = f'"{chosen.name}" is not in the scene; put it back, or choose another'
        raise setting_error(reading.scene.name, "sky.sun", problem)
    return chosen


def sky_sources(reading: Reading, cameras: list[Object]) -> list[Object]:
    carried = {source for camera in cameras for source in reading.sources_carried_by(camera)}
    if sources := [source for source in reading.sources if source not in carried]:
        return sources
    raise NebulaError(
        f'"{reading.scene.name}" has no planet for the sky to stand on; '
        "add one, or enable an object's gravity"
    )
