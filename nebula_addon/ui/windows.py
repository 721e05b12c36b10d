"""The parts of a window in which Nebula shows something, and locking it for a render."""

import bpy
from bpy.types import Region, Scene, Window

from ..scene.properties import is_driven, scene_settings, uses_nebula


def views_of(window: Window) -> list[Region]:
    return _regions(window, ("VIEW_3D", "WINDOW"))


def redraw_views(window: Window) -> None:
    for region in views_of(window):
        region.tag_redraw()


def redraw_panels(window: Window) -> None:
    for region in _regions(window, ("VIEW_3D", "UI"), ("PROPERTIES", "WINDOW")):
        region.tag_redraw()


def _regions(window: Window, *kinds: tuple[str, str]) -> list[Region]:
    areas = window.screen.areas
    return [
        region for area in areas for region in area.regions if (area.type, region.type) in kinds
    ]


def keep_locked(scene: Scene) -> None:
    """A render runs the preview on another thread, which is safe only under Lock Interface.

    Blender reads that option before any handler is told of a render, so it has to be on already.
    """
    if bpy.app.background or scene.render.use_lock_interface or not scene.is_editable:
        return
    if uses_nebula(scene) and scene_settings(scene).live and any(map(is_driven, scene.objects)):
        scene.render.use_lock_interface = True
