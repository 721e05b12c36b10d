"""The panels of gravity sources, of each kind of motion other than a walk, and of a bone's sway."""

from typing import Any

from bpy.types import Context, Object, Panel, PoseBone

from ...core.motions.orbit.conics import Elements
from ...core.world.shapes import WITH_AXIS
from ...kinds.flight import FLIGHT
from ...scene.properties import is_walker, settings
from ...scene.properties.motions.sway import sway_settings
from ...scene.timing import animation_range
from .actor import ActorPanel
from .base import CLOSED, Page, Section
from .form import Form


class GravityPanel(Section):
    bl_label = "Gravity Source"
    under = ActorPanel
    group_name = "gravity"

    @classmethod
    def applies_to(cls, obj: Object) -> bool:
        return obj.type not in {"CAMERA", "LIGHT"} and not is_walker(obj)

    def fill_group(self, form: Form, group: Any) -> None:
        form.layout.operator_menu_enum("nebula.gravity_preset", "body", text="Presets")
        form.fields(group, "shape", *["axis"] * (group.shape in WITH_AXIS))
        form.fields(group, "surface_gravity", "radius", "falloff")
        form.fields(group, "range", "priority", "invert")


class AlignPanel(Section):
    bl_label = "Align to Gravity"
    under = ActorPanel
    group_name = "align"

    def fill_group(self, form: Form, group: Any) -> None:
        form.layout.operator_menu_enum("nebula.align_preset", "kind", text="Presets")
        form.fields(group, "speed", "heading", "bank", "start_aligned", "keep_tilt")
        # The mode stays on show, as the override is often keyed to come on later.
        up = ["override_up"] * (group.override_mode == "UP")
        form.fields(group, "override_active", "override_mode", *up)
        form.layout.operator("nebula.place_character", text="Place", icon="RESTRICT_SELECT_OFF")


class OrbitPanel(Section):
    bl_label = "Orbit"
    under = ActorPanel
    group_name = "orbit"

    def fill_group(self, form: Form, group: Any) -> None:
        form.fields(group, "kind", "center", "axis")
        if group.kind == "CIRCLE":
            form.fields(group, "duration", "delay", "rotation_count", "spin_clockwise")
            form.fields(group, "repeat_count", *["repeat_mode"] * bool(group.repeat_count))
        else:
            start = Elements._fields if group.start_from == "ELEMENTS" else ("velocity",)
            form.fields(group, "start_from", *start)
            form.fields(group, "period", "delay", "spin_clockwise")
        along = ["orient_to_path"] * (group.attitude == "FREE")
        form.fields(group, "attitude", *along, "day_length")


class FlightPanel(Section):
    bl_label = "Flight"
    under = ActorPanel
    group_name = "flight"

    def draw_header(self, context: Context) -> None:
        if FLIGHT.is_on(context.object) or settings(context.object).flight.legs:
            super().draw_header(context)
        else:  # A flight with no legs is an error, so the switch adds the first.
            self.layout.operator("nebula.leg_add", text="", icon="CHECKBOX_DEHLT", emboss=False)

    def fill_group(self, form: Form, group: Any) -> None:
        for index, leg in enumerate(group.legs):
            box = _item(form, f"Leg {index + 1}", "nebula.leg_remove", index)
            box.field(leg, "kind")
            box.fields(leg, "frame_start", "frame_end", align=True)
            if leg.frame_end > (last := animation_range(form.context.scene)[1]):
                box.message(f"The scene ends first, at {last}", "INFO")
            box.field(leg, "body")
            if leg.kind != "LAND":
                box.field(leg, "altitude")
            if leg.takes_site(index):
                row = box.field(leg, "site")
                row.operator("nebula.place_site", text="", icon="RESTRICT_SELECT_OFF").leg = index
        form.explain("flight.legs")
        form.layout.operator("nebula.leg_add", icon="ADD")
        form.field(settings(form.obj), "settle")


class JumpPanel(Section):
    bl_label = "Jump or Throw"
    under = ActorPanel
    group_name = "jump"

    def fill_group(self, form: Form, group: Any) -> None:
        for index, takeoff in enumerate(group.takeoffs):
            box = _item(form, f"Take-off {index + 1}", "nebula.takeoff_remove", index)
            box.field(takeoff, "frame")
            column = box.within(box.layout.column(align=True))
            for axis, label in enumerate(("Velocity Right", "Forward", "Up")):
                column.field(takeoff, "velocity", index=axis, text=label)
        form.layout.operator("nebula.takeoff_add", icon="ADD")
        form.field(settings(form.obj).align, "speed", text="Turn Speed")
        if is_walker(form.obj):
            form.fields(group, "start_action", "air_action", "land_action")
        else:
            form.field(settings(form.obj), "settle")


class CameraPanel(Section):
    bl_label = "Follow"
    bl_options: set[Any] = set()  # noqa: RUF012
    under = ActorPanel
    group_name = "camera"

    @classmethod
    def applies_to(cls, obj: Object) -> bool:
        return obj.type == "CAMERA"

    def fill_group(self, form: Form, group: Any) -> None:
        is_outside = group.view != "FIRST_PERSON"
        place = ("distance", "height", "aim_height") if is_outside else ("height", "ahead")
        form.fields(group, "target", "view")
        form.fields(group, *place, align=True)
        form.fields(group, "yaw", "pitch", *["orbit_speed"] * (group.view == "ORBIT"), align=True)
        form.fields(group, "half_life", *["clearance"] * is_outside)


def _item(form: Form, title: str, remover: str, index: int) -> Form:
    box = form.layout.box()
    box.use_property_decorate = False
    row = box.row()
    row.label(text=title)
    row.operator(remover, text="", icon="X", emboss=False).index = index
    return form.within(box.column())


PANELS = (CameraPanel, GravityPanel, AlignPanel, OrbitPanel, FlightPanel, JumpPanel)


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
