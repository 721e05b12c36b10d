"""The settings of the whole scene."""

from bpy.types import Context

from ...scene.properties import scene_settings
from ...workflows import sky_preview
from ..watch import roster_of
from .base import CLOSED, Page
from .form import Form


class Scene(Page):
    bl_label = "Scene"
    bl_options = CLOSED

    def fill(self, form: Form) -> None:
        form.fields(scene_settings(form.context.scene), "live", "start_frame", "combine")


class _Part(Page):
    bl_options = CLOSED
    under = Scene


class Origin(_Part):
    bl_label = "Floating Origin"

    def draw_header_preset(self, context: Context) -> None:
        if scene_settings(context.scene).origin.problem or roster_of(context.scene).jitter:
            self.layout.label(text="", icon="ERROR")

    def fill(self, form: Form) -> None:
        origin = scene_settings(form.context.scene).origin
        form.field(origin, "mode", text="Mode")
        if origin.mode != "OFF":
            form.fields(origin, *["target"] * (origin.mode == "FOLLOW"), "planet")
            form.fields(origin, "latitude", "longitude", align=True)
        if origin.problem:
            form.problem(origin.problem, is_error=True)
        if form.roster.jitter:
            form.problem(form.roster.jitter)
        column = form.layout.column(align=True)
        column.operator("nebula.site_at_object")
        column.operator("nebula.follow_object")
        if origin.mode != "OFF":
            column.operator("nebula.update_origin", icon="FILE_REFRESH")
            row = column.row(align=True)
            row.operator("nebula.add_patch")
            row.operator("nebula.remove_patch", text="", icon="X")


class Sky(_Part):
    bl_label = "Sky"

    def fill(self, form: Form) -> None:
        sky = scene_settings(form.context.scene).sky
        if not sky.is_added:
            form.layout.operator("nebula.add_sky", icon="LIGHT_SUN")
            return
        if problem := sky_preview.problem(form.context.scene):
            form.problem(problem)
        form.fields(sky, "sun", "height")
        form.fields(sky, "zenith_color", "horizon_color", "sunset_color")
        form.fields(sky, "strength", "stars")
        form.layout.operator("nebula.remove_sky", icon="X")


class Physics(_Part):
    bl_label = "Physics"

    def fill(self, form: Form) -> None:
        physics = scene_settings(form.context.scene).physics
        form.field(physics, "actor")
        _add_or_remove(
            form, "key_scene_gravity", "restore_scene_gravity", physics.has_keyed_gravity
        )
        form.layout.separator()
        form.field(physics, "planet")
        _add_or_remove(form, "add_force_fields", "remove_force_fields", physics.has_fields)


def _add_or_remove(form: Form, add: str, remove: str, is_there: bool) -> None:
    row = form.layout.row(align=True)
    row.operator(f"nebula.{add}", icon="FILE_REFRESH" if is_there else "NONE")
    if is_there:
        row.operator(f"nebula.{remove}", text="", icon="X")


PANELS = (Scene, Origin, Sky, Physics)
