"""Add a camera that follows an actor."""

from collections.abc import Iterable
from typing import TYPE_CHECKING

from bpy.props import EnumProperty
from bpy.types import Context

from ...scene.properties.motions.camera import VIEWS
from ...scene.selection import select_only
from ...workflows.setup.camera import add_camera
from .base import Reporting, mode_obstacle


class NEBULA_OT_add_camera(Reporting):
    """Add a camera that follows the active object and keeps its horizon level"""

    bl_idname = "nebula.add_camera"
    bl_label = "Add Follow Camera"

    if TYPE_CHECKING:
        view: str
    else:
        view: EnumProperty(name="View", description="How it follows the target", items=VIEWS)

    @classmethod
    def obstacle(cls, context: Context) -> str | None:
        target = context.active_object
        if target is None or target.type == "CAMERA":
            return "Select the character or the ship to follow"
        return mode_obstacle(context)

    def run(self, context: Context) -> Iterable[str]:
        camera = add_camera(context.scene, context.active_object, self.view)
        select_only(camera, context.view_layer)
        if any(marker.camera for marker in context.scene.timeline_markers):
            return [f'"{camera.name}": markers choose the scene\'s camera; bind it to one of them']
        return ()


CLASSES = (NEBULA_OT_add_camera,)
