"""Add and remove the sky."""

from collections.abc import Iterable

from bpy.types import Context

from ...scene.properties import scene_settings, uses_nebula
from ...workflows.environment import sky
from .base import Reporting, planet_obstacle


class NEBULA_OT_add_sky(Reporting):
    """Add a sky that follows the camera's local up and fades to space. Your own world is kept"""

    bl_idname = "nebula.add_sky"
    bl_label = "Add Sky"

    @classmethod
    def obstacle(cls, context: Context) -> str | None:
        scene = context.scene
        has_camera = scene.camera or any(marker.camera for marker in scene.timeline_markers)
        return planet_obstacle(context) or (None if has_camera else "Add a camera first")

    def run(self, context: Context) -> Iterable[str]:
        sky.add_sky(context.scene)
        return ()


class NEBULA_OT_remove_sky(Reporting):
    """Remove the sky, and bring back the world that was there before"""

    bl_idname = "nebula.remove_sky"
    bl_label = "Remove Sky"

    @classmethod
    def obstacle(cls, context: Context) -> str | None:
        own = scene_settings(context.scene).sky if uses_nebula(context.scene) else None
        return None if own and (own.world or own.kept_world) else "This scene has no Nebula sky"

    def run(self, context: Context) -> Iterable[str]:
        sky.remove_sky(context.scene)
        return ()


CLASSES = (
    NEBULA_OT_add_sky,
    NEBULA_OT_remove_sky,
)
