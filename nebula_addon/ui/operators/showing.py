"""Take the user to an actor, or to its worst frame."""

from collections.abc import Iterable
from typing import TYPE_CHECKING

from bpy.props import IntProperty, StringProperty
from bpy.types import Context

from ...scene.selection import select_only
from ...scene.timing import scene_frame
from .base import Reporting


class _OnActor(Reporting):
    bl_options = {"INTERNAL", "UNDO"}  # noqa: RUF012

    if TYPE_CHECKING:
        actor: str
    else:
        actor: StringProperty(name="Actor", description="The name of an object")

    def select(self, context: Context) -> Iterable[str]:
        if self.actor not in context.scene.objects:
            return [f'"{self.actor}" has been renamed or deleted since; bake again']
        select_only(context.scene.objects[self.actor], context.view_layer)
        return []


class NEBULA_OT_select_actor(_OnActor):
    """Select the object that holds this character's settings"""

    bl_idname = "nebula.select_actor"
    bl_label = "Select Actor"

    def run(self, context: Context) -> Iterable[str]:
        return self.select(context)


class NEBULA_OT_show_worst_frame(_OnActor):
    """Select the actor, and jump to the frame on which this figure is worst"""

    bl_idname = "nebula.show_worst_frame"
    bl_label = "Jump to Worst Frame"

    if TYPE_CHECKING:
        frame: int
    else:
        frame: IntProperty(name="Frame", description="The frame to jump to")

    def run(self, context: Context) -> Iterable[str]:
        context.scene.frame_set(scene_frame(context.scene, self.frame))
        return self.select(context)


CLASSES = (NEBULA_OT_select_actor, NEBULA_OT_show_worst_frame)
