"""Which cameras and which sun a scene's sky is for."""

import numpy as np
from bpy.types import Object, Scene

from ...core.errors import ITSELF, setting_error
from ...core.math.arrays import Floats, Indices
from ..properties import scene_settings, uses_nebula
from ..reader import SceneReader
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
        raise setting_error(scene.name, ITSELF, "has no camera for the sky to follow", "add one")
    return dict(sorted(cuts.items())) or {animation_range(scene)[0]: scene.camera}


def cut_at(cuts: dict[int, Object], frames: Floats) -> Indices:
    return np.maximum(np.searchsorted(list(cuts), frames, side="right") - 1, 0)


def is_sun_lamp(obj: Object) -> bool:
    return obj.type == "LIGHT" and obj.data.type == "SUN"


def sun_of(reader: SceneReader) -> Object | None:
    if (chosen := scene_settings(reader.scene).sky.sun) is None:
        lamps = [obj for obj in reader.objects if is_sun_lamp(obj) and not obj.hide_render]
        return max(lamps, key=lambda obj: (obj.data.energy, obj.name_full), default=None)
    if chosen not in reader.objects:
        cause = f'"{chosen.name}" is not in the scene'
        raise setting_error(reader.scene.name, "sky.sun", cause, "put it back, or choose another")
    return chosen


def sky_sources(reader: SceneReader, cameras: list[Object]) -> list[Object]:
    carried = {source for camera in cameras for source in reader.sources_carried_by(camera)}
    if sources := [source for source in reader.sources if source not in carried]:
        return sources
    cause = "has no planet for the sky to stand on"
    raise setting_error(reader.scene.name, ITSELF, cause, "add one, or enable an object's gravity")
