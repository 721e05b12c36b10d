"""The settings of the whole scene."""

from typing import Any, ClassVar

from bpy.types import Context

from ...scene.properties import scene_settings
from ...workflows.checking import Diagnostic, diagnose
from ...workflows.environment import sky_preview
from ..watch import statuses_of
from .base import CLOSED, Page
from .form import Form, flag_problems


class ScenePanel(Page):
    bl_label = "Scene"
    bl_options = CLOSED

    def fill(self, form: Form) -> None:
        form.fields(scene_settings(form.context.scene), "live", "start_frame", "combine")


class _Part(Page):
    bl_options = CLOSED
    under = ScenePanel
    group_name: ClassVar[str]

    def problems(self, context: Context) -> list[Diagnostic]:
        raise NotImplementedError

    def draw_header_preset(self, context: Context) -> None:
        flag_problems(self.layout, self.problems(context))

    def fill(self, form: Form) -> None:
        form.about_scene(self.problems(form.context))
        self.fill_group(form, getattr(scene_settings(form.context.scene), self.group_name))
        form.explain_rest(self.group_name, "")

    def fill_group(self, form: Form, group: Any) -> None:
        raise NotImplementedError


class OriginPanel(_Part):
    bl_label = "Floating Origin"
    group_name = "origin"

    def problems(self, context: Context) -> list[Diagnostic]:
        scene = context.scene
        found = (scene_settings(scene).origin.refusal(), True), (statuses_of(scene).jitter, False)
        return [diagnose(scene, scene, each, is_error) for each, is_error in found if each]

    def fill_group(self, form: Form, origin: Any) -> None:
        form.field(origin, "mode", text="Mode")
        if origin.mode != "OFF":
            form.fields(origin, *["target"] * (origin.mode == "FOLLOW"), "planet")
            form.fields(origin, "latitude", "longitude", align=True)
        column = form.layout.column(align=True)
        column.operator("nebula.site_at_object")
        column.operator("nebula.follow_object")
        if origin.mode != "OFF":
            column.operator("nebula.update_origin", icon="FILE_REFRESH")
            row = column.row(align=True)
            row.operator("nebula.add_patch")
            row.operator("nebula.remove_patch", text="", icon="X")


class SkyPanel(_Part):
    bl_label = "Sky"
    group_name = "sky"

    def problems(self, context: Context) -> list[Diagnostic]:
        scene, problem = context.scene, sky_preview.problem(context.scene)
        return [diagnose(scene, scene, problem, is_error=False)] if problem else []

    def fill_group(self, form: Form, sky: Any) -> None:
        if not sky.is_added:
            form.layout.operator("nebula.add_sky", icon="LIGHT_SUN")
            return
        form.fields(sky, "sun", "height")
        form.fields(sky, "zenith_color", "horizon_color", "sunset_color")
        form.fields(sky, "strength", "stars")
        form.layout.operator("nebula.remove_sky", icon="X")


class PhysicsPanel(_Part):
    bl_label = "Physics"
    group_name = "physics"

    def problems(self, context: Context) -> list[Diagnostic]:
        return list(statuses_of(context.scene).physics.values())

    def fill_group(self, form: Form, physics: Any) -> None:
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


PANELS = (ScenePanel, OriginPanel, SkyPanel, PhysicsPanel)
