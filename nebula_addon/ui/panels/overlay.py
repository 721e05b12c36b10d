"""The switches of the overlay, also in the 3D view's Overlays popover."""

from bpy.types import Context, Panel

from ...scene.properties import scene_settings, uses_nebula
from .base import CLOSED, Page
from .form import Form


class OverlayPanel(Page):
    bl_label = "Overlay"
    bl_options = CLOSED

    def draw_header(self, context: Context) -> None:
        self.layout.prop(scene_settings(context.scene).overlay, "enabled", text="")

    def fill(self, form: Form) -> None:
        overlay = scene_settings(form.context.scene).overlay
        form.layout.active = overlay.enabled
        form.field(overlay, "actors", expand=True)
        arrows = ("show_axes", "show_target_up", "show_velocity", "show_camera")
        form.fields(overlay, *arrows, heading="Show", align=True)
        form.fields(overlay, "show_source", "show_field", "show_ranges", align=True)
        form.fields(overlay, "show_path", "show_footprints", align=True)
        has_trail = overlay.show_path or overlay.show_footprints
        form.fields(overlay, *["seconds"] * has_trail, "size")


class NEBULA_PT_overlay_popover(OverlayPanel, Panel):
    bl_label = "Nebula"
    bl_space_type = "VIEW_3D"
    bl_region_type = "HEADER"
    bl_parent_id = "VIEW3D_PT_overlay"

    @classmethod
    def poll(cls, context: Context) -> bool:
        return uses_nebula(context.scene) and bool(scene_settings(context.scene).format_version)

    def draw(self, context: Context) -> None:
        if scene_settings(context.scene).overlay.enabled:
            self.fill(Form(self.layout, context))
