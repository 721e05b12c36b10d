"""The Sway panel of the active pose bone, in the Bone tab and in the sidebar."""

from bpy.types import Context, Panel, PoseBone

from ...scene.properties.motions.sway import sway_settings
from .base import CLOSED, Page
from .form import Form


def _pose_bone(context: Context) -> PoseBone | None:
    obj = context.object
    if obj is None or obj.pose is None or obj.mode == "EDIT":
        return None
    bone = context.bone if context.area.type == "PROPERTIES" else context.active_pose_bone
    return obj.pose.bones.get(bone.name) if bone else None


class SwayPanel(Page):
    bl_label = "Bone Sway"

    @classmethod
    def poll(cls, context: Context) -> bool:
        return _pose_bone(context) is not None

    def draw_header(self, context: Context) -> None:
        self.layout.prop(sway_settings(_pose_bone(context)), "enabled", text="")

    def fill(self, form: Form) -> None:
        sway = sway_settings(_pose_bone(form.context))
        form.layout.active = sway.enabled
        form.fields(sway, "stiffness", "damping", align=True)
        form.fields(sway, "radius", "loop_frames")


class NEBULA_PT_sway(SwayPanel, Panel):
    bl_label = "Nebula Sway"
    bl_space_type = "PROPERTIES"
    bl_region_type = "WINDOW"
    bl_context = "bone"
    bl_options = CLOSED
