"""Time Stretching: the timeline counts scene frames, but keys and Nebula count animation frames."""

import math

from bpy.types import Scene


def stretch(scene: Scene) -> float:
    """Animation frames for each frame of the scene."""
    return scene.render.frame_map_old / scene.render.frame_map_new


def animation_range(
    scene: Scene, first: int | None = None, last: int | None = None
) -> tuple[int, int]:
    """The whole animation frames that these scene frames, or the scene's range, play."""
    old, new = scene.render.frame_map_old, scene.render.frame_map_new
    first = scene.frame_start if first is None else first
    last = scene.frame_end if last is None else last
    return math.floor(first * old / new), math.ceil(last * old / new)


def scene_frame(scene: Scene, animation_frame: float) -> int:
    """The one that comes nearest to showing it."""
    return round(animation_frame / stretch(scene))
