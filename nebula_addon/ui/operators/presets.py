"""Presets, and copying settings from one object to others."""

from collections.abc import Iterable
from typing import TYPE_CHECKING

from bpy.props import EnumProperty
from bpy.types import Context

from ...core.world.gravity import SURFACE_GRAVITY
from ...kinds import switch_on
from ...kinds.align import ALIGN
from ...scene import checks
from ...scene.properties import settings
from ...scene.rigs.characters import actor_of
from ...workflows.setup.copying import copy_settings, groups_to_copy
from .base import Reporting

_ALIGN_PRESETS = {
    "CHARACTER": {"speed": 8.0, "heading": "FREE", "bank": 0.0, "start_aligned": True},
    "LARGE_SHIP": {"speed": 2.0, "heading": "PATH", "bank": 1.0, "start_aligned": True},
}


class NEBULA_OT_gravity_preset(Reporting):
    """Make the active object a source with the surface gravity of a real world"""

    bl_idname = "nebula.gravity_preset"
    bl_label = "Gravity Preset"

    if TYPE_CHECKING:
        body: str
    else:
        body: EnumProperty(
            name="Body",
            description="The world whose gravity it takes",
            items=[(name, name.title(), f"{g} m/s²") for name, g in SURFACE_GRAVITY.items()],
        )

    @classmethod
    def obstacle(cls, context: Context) -> str | None:
        return None if context.object else "Select a planet"

    def run(self, context: Context) -> Iterable[str]:
        checks.check_editable(context.object)
        gravity = settings(context.object).gravity
        gravity.enabled, gravity.surface_gravity = True, SURFACE_GRAVITY[self.body]
        return ()


class NEBULA_OT_align_preset(Reporting):
    """Align the active object to gravity in a way that suits its kind"""

    bl_idname = "nebula.align_preset"
    bl_label = "Alignment Preset"

    if TYPE_CHECKING:
        kind: str
    else:
        kind: EnumProperty(
            name="Kind",
            description="What the object is",
            items=[
                ("CHARACTER", "Character", "Rights itself quickly, and turns by its own keys"),
                ("LARGE_SHIP", "Large Ship", "Turns slowly, faces the way it travels, and banks"),
            ],
        )

    @classmethod
    def obstacle(cls, context: Context) -> str | None:
        return None if context.object else "Select an object"

    def run(self, context: Context) -> Iterable[str]:
        checks.check_editable(context.object)
        align = settings(context.object).align
        for name, value in _ALIGN_PRESETS[self.kind].items():
            setattr(align, name, value)
        switch_on(context.object, ALIGN)
        return ()


class NEBULA_OT_copy_to_selected(Reporting):
    """Give the other selected objects the Nebula settings that the active object uses"""

    bl_idname = "nebula.copy_to_selected"
    bl_label = "Copy Settings to Selected"

    @classmethod
    def obstacle(cls, context: Context) -> str | None:
        if not context.object or not groups_to_copy(actor_of(context.scene, context.object)):
            return "The active object has no Nebula settings to copy"
        has_others = any(obj != context.object for obj in context.selected_objects)
        return None if has_others else "Select the objects to copy to, then this one last"

    def run(self, context: Context) -> Iterable[str]:
        model = actor_of(context.scene, context.object)
        changed, skipped = copy_settings(context.scene, model, context.selected_objects)
        self.report({"INFO"}, f'Copied the settings of "{model.name}" to {changed} object(s)')
        return skipped


CLASSES = (
    NEBULA_OT_align_preset,
    NEBULA_OT_copy_to_selected,
    NEBULA_OT_gravity_preset,
)
