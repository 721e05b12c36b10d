"""The Nebula panel in the object properties."""

import textwrap
from typing import Any

from bpy.types import Context, Panel, UILayout

from ..core.conics import Elements
from ..core.errors import NebulaError
from ..core.frame import nearest_axis
from ..core.model import Motion
from ..scene.bake_record import is_baked
from ..scene.properties import is_driven, scene_settings, settings
from ..workflows.findings import findings_of
from ..workflows.motions import motions_of

_PIXELS_A_LETTER = 7.0


def _message(layout: UILayout, context: Context, text: str, icon: Any) -> None:
    width = context.region.width / context.preferences.system.ui_scale / _PIXELS_A_LETTER - 10
    column = layout.column(align=True)
    for number, line in enumerate(textwrap.wrap(text, max(int(width), 20))):
        column.label(text=line, icon="BLANK1" if number else icon)


def _fields(layout: UILayout, group: Any, *names: str) -> None:
    column = layout.column()
    for name in names:
        column.prop(group, name)


class _ObjectPanel(Panel):
    bl_space_type = "PROPERTIES"
    bl_region_type = "WINDOW"
    bl_context = "object"

    @classmethod
    def poll(cls, context: Context) -> bool:
        return context.object is not None

    def body(self) -> UILayout:
        self.layout.use_property_split = True
        return self.layout


class _Section(_ObjectPanel):
    """A sub-panel for one group of settings, with its switch in the header."""

    bl_parent_id = "NEBULA_PT_object"
    bl_options = {"DEFAULT_CLOSED"}  # noqa: RUF012

    def group(self, context: Context) -> Any:
        return getattr(settings(context.object), type(self).__name__.split("_")[2])

    def draw_header(self, context: Context) -> None:
        self.layout.prop(self.group(context), "enabled", text="")

    def draw(self, context: Context) -> None:
        layout, group = self.body(), self.group(context)
        layout.active = group.enabled
        self.draw_settings(layout, group)

    def draw_settings(self, layout: UILayout, group: Any) -> None:
        raise NotImplementedError


class NEBULA_PT_object(_ObjectPanel):
    bl_label = "Nebula"

    def draw(self, context: Context) -> None:
        layout, obj = self.body(), context.object
        row = layout.row(align=True)
        row.operator("nebula.bake")
        row.operator("nebula.clear_bake")
        outcome = motions_of(context.scene).latest(obj) if is_driven(obj) else None
        if is_baked(obj):
            _message(
                layout, context, "Baked: changes show after the next Bake or Clear", "KEYFRAME_HLT"
            )
        elif isinstance(outcome, NebulaError):
            _message(layout, context, str(outcome), "ERROR")
        elif outcome:
            for notice in outcome.notices:
                _message(layout, context, str(notice), "INFO")
        _fields(layout, settings(obj), "up_axis", "forward_axis")


class NEBULA_PT_gravity(_Section):
    bl_label = "Gravity Source"

    def draw_settings(self, layout: UILayout, group: Any) -> None:
        _fields(layout, group, "shape", "surface_gravity")
        layout.row(align=True).operator_enum("nebula.gravity_preset", "body")
        _fields(layout, group, "radius", "falloff")
        _fields(layout, group, "range", "priority", "invert")


class NEBULA_PT_align(_Section):
    bl_label = "Align to Gravity"

    def draw_settings(self, layout: UILayout, group: Any) -> None:
        _fields(layout, group, "speed", "heading", "start_aligned")
        _fields(layout, group, "override_active", "override_mode")
        if group.override_mode == "UP":
            _fields(layout, group, "override_up")


class NEBULA_PT_orbit(_Section):
    bl_label = "Orbit"

    def draw_settings(self, layout: UILayout, group: Any) -> None:
        _fields(layout, group, "kind", "center", "axis")
        if group.kind == "CIRCLE":
            _fields(layout, group, "duration", "delay", "rotation_count", "spin_clockwise")
            _fields(layout, group, "repeat_count", *["repeat_mode"] * bool(group.repeat_count))
        else:
            start = Elements._fields if group.start_from == "ELEMENTS" else ("velocity",)
            _fields(layout, group, "start_from", *start)
            _fields(layout, group, "period", "delay", "spin_clockwise")
        _fields(layout, group, "attitude", *["orient_to_path"] * (group.attitude == "FREE"))
        _fields(layout, group, "day_length")


class NEBULA_PT_walk(_Section):
    bl_label = "Walk"

    def draw_settings(self, layout: UILayout, group: Any) -> None:
        of_route = {
            "AROUND": ["loop"],
            "TARGET": ["target"],
            "CURVE": ["curve", "loop"],
            "STEER": ["turn_rate"],
        }
        _fields(layout, group, "planet", "ground")
        _fields(layout, group, "action", "idle_action", "run_action")
        _fields(layout, group, "route", *of_route.get(group.route, ()))
        _fields(layout, group, "speed", "lean", "plant_feet")


class NEBULA_PT_walk_analysis(_ObjectPanel):
    bl_label = "Clip Analysis"
    bl_parent_id = "NEBULA_PT_walk"

    @classmethod
    def poll(cls, context: Context) -> bool:
        return context.object is not None and settings(context.object).walk.enabled

    def draw(self, context: Context) -> None:
        layout, obj = self.body(), context.object
        walk, motion = settings(obj).walk, motions_of(context.scene).latest(obj)
        if isinstance(motion, Motion) and motion.gait:
            found = findings_of(motion, motion.gait)
            lines = [
                f"Feet: {', '.join(found.feet) or 'none found'}",
                f"Facing: {nearest_axis(motion.gait.axes.forward).replace('NEG_', '-')}",
                f"Cycle: frames {found.cycle[0]:.4g} to {found.cycle[1]:.4g}",
                f"Stride {found.stride:.3g}, pace {found.pace:.3g} a second",
            ]
            lines += [f"One lap: {found.lap_frames} frames"] if found.lap_frames else []
            box = layout.box().column(align=True)
            for line in lines:
                _message(box, context, line, "DOT")
        _fields(layout, walk, "detect_facing", "detect_cycle")
        if not walk.detect_cycle:
            _fields(layout, walk, "cycle_start", "cycle_end")
        names = (obj.data, "bones") if obj.type == "ARMATURE" else (context.scene, "objects")
        for index, foot in enumerate(walk.feet):
            row = layout.row(align=True)
            row.prop_search(foot, "name", *names, text=f"Foot {index + 1}")
            row.operator("nebula.foot_remove", text="", icon="X").index = index
        layout.operator("nebula.foot_add", text="Add Foot" if walk.feet else "Choose Feet")


class NEBULA_PT_flight(_Section, Panel):
    bl_label = "Flight"

    def draw_settings(self, layout: UILayout, group: Any) -> None:
        for index, leg in enumerate(group.legs):
            box = layout.box()
            row = box.row(align=True)
            row.prop(leg, "kind", text=f"Leg {index + 1}")
            row.operator("nebula.leg_remove", text="", icon="X").index = index
            _fields(box, leg, "frame_start", "frame_end", "body")
            _fields(
                box, leg, *["altitude"] * (leg.kind != "LAND"), *["site"] * leg.takes_site(index)
            )
        layout.operator("nebula.leg_add", icon="ADD")


class NEBULA_PT_jump(_Section, Panel):
    bl_label = "Jump or Throw"

    def draw_settings(self, layout: UILayout, group: Any) -> None:
        for index, takeoff in enumerate(group.takeoffs):
            box = layout.box()
            row = box.row(align=True)
            row.prop(takeoff, "frame")
            row.operator("nebula.takeoff_remove", text="", icon="X").index = index
            column = box.column(align=True)
            for axis, label in enumerate(("Right", "Forward", "Up")):
                column.prop(takeoff, "velocity", index=axis, text=label)
        layout.operator("nebula.takeoff_add", icon="ADD")
        layout.prop(settings(group.id_data).align, "speed", text="Turn Speed")


class NEBULA_PT_scene(_ObjectPanel):
    bl_label = "Scene"
    bl_parent_id = "NEBULA_PT_object"
    bl_options = {"DEFAULT_CLOSED"}  # noqa: RUF012

    def draw(self, context: Context) -> None:
        _fields(self.body(), scene_settings(context.scene), "live", "start_frame", "combine")


CLASSES = (
    NEBULA_PT_object,
    NEBULA_PT_gravity,
    NEBULA_PT_align,
    NEBULA_PT_orbit,
    NEBULA_PT_walk,
    NEBULA_PT_walk_analysis,
    NEBULA_PT_flight,
    NEBULA_PT_jump,
    NEBULA_PT_scene,
)
