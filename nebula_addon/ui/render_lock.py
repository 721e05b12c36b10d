"""A render from the window runs the preview on another thread: safe only under Lock Interface.

Blender reads that option before any handler is told of a render, so it has to be on already.
"""

import bpy
from bpy.types import Scene

from ..scene.properties import is_driven, scene_settings, uses_nebula


def keep_locked(scene: Scene) -> None:
    if bpy.app.background or scene.render.use_lock_interface or not scene.is_editable:
        return
    if uses_nebula(scene) and scene_settings(scene).live and any(map(is_driven, scene.objects)):
        scene.render.use_lock_interface = True
