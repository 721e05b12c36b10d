"""Make the sky and Blender's own solvers follow local gravity, and undo that."""

from collections.abc import Iterable

from bpy.types import Context

from ...scene.properties import scene_settings, uses_nebula
from ...scene.timing import animation_range
from ...workflows.environment import physics, sky
from .base import Reporting, planet_obstacle


class NEBULA_OT_key_scene_gravity(Reporting):
    """Key the scene's gravity to one actor's local down, for its cloth, hair and soft bodies"""

    bl_idname = "nebula.key_scene_gravity"
    bl_label = "Key Scene Gravity"

    @classmethod
    def obstacle(cls, context: Context) -> str | None:
        scene = context.scene
        if reason := planet_obstacle(context):
            return reason
        has_actor = context.object or (uses_nebula(scene) and scene_settings(scene).physics.actor)
        return None if has_actor else "Choose the actor whose down it should follow"

    def run(self, context: Context) -> Iterable[str]:
        scene = context.scene
        return physics.key_scene_gravity(scene, *animation_range(scene), context.object)


class NEBULA_OT_restore_scene_gravity(Reporting):
    """Remove Nebula's gravity keys, and put back the scene's own gravity and keys"""

    bl_idname = "nebula.restore_scene_gravity"
    bl_label = "Restore Scene Gravity"

    @classmethod
    def obstacle(cls, context: Context) -> str | None:
        scene = context.scene
        is_keyed = uses_nebula(scene) and scene_settings(scene).physics.has_keyed_gravity
        return None if is_keyed else "Nebula has not keyed this scene's gravity"

    def run(self, context: Context) -> Iterable[str]:
        return physics.restore_scene_gravity(context.scene)


class NEBULA_OT_add_force_fields(Reporting):
    """Make the scene's rigid bodies and particles fall toward a planet from all sides"""

    bl_idname = "nebula.add_force_fields"
    bl_label = "Add Force Fields"

    @classmethod
    def obstacle(cls, context: Context) -> str | None:
        return planet_obstacle(context)

    def run(self, context: Context) -> Iterable[str]:
        scene = context.scene
        return physics.add_force_fields(scene, *animation_range(scene), context.object)


class NEBULA_OT_remove_force_fields(Reporting):
    """Remove Nebula's force fields, and put back the solvers' own field weights"""

    bl_idname = "nebula.remove_force_fields"
    bl_label = "Remove Force Fields"

    @classmethod
    def obstacle(cls, context: Context) -> str | None:
        has_fields = uses_nebula(context.scene) and scene_settings(context.scene).physics.has_fields
        return None if has_fields else "This scene has no Nebula force fields"

    def run(self, context: Context) -> Iterable[str]:
        return physics.remove_force_fields(context.scene)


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
    NEBULA_OT_key_scene_gravity,
    NEBULA_OT_restore_scene_gravity,
    NEBULA_OT_add_force_fields,
    NEBULA_OT_remove_force_fields,
    NEBULA_OT_add_sky,
    NEBULA_OT_remove_sky,
)
