"""The Drive panel."""

from typing import Any

from bpy.types import Object

from ...core.motion import Motion
from ...engine.cache import cache_of
from ...kinds.drive import DRIVE
from ...scene.properties import is_source, settings
from .actor import ActorPanel, walker_above
from .base import Section
from .form import Form

_OF_ROUTE = {
    "AROUND": ("loop",),
    "TARGET": ("target",),
    "CURVE": ("curve", "loop"),
    "STEER": ("turn_rate",),
}


class DrivePanel(Section):
    bl_label = "Drive"
    bl_options: set[Any] = set()  # noqa: RUF012
    under = ActorPanel
    group_name = "drive"

    @classmethod
    def applies_to(cls, obj: Object) -> bool:
        is_part = is_source(obj) or walker_above(obj)
        return obj.type in {"ARMATURE", "MESH", "EMPTY"} and not is_part

    def fill(self, form: Form) -> None:
        is_on, planet = DRIVE.is_on(form.obj), settings(form.obj).drive.planet
        # The operator also finds the planet and the wheels, which the switch alone does not.
        if not (is_on and planet):
            form.layout.operator("nebula.drive_on_planet", icon="AUTO")
        if is_on or planet:
            super().fill(form)

    def fill_group(self, form: Form, group: Any) -> None:
        form.fields(group, "planet", "ground")
        form.fields(group, "route", *_OF_ROUTE.get(group.route, ()))
        motion = cache_of(form.context.scene).latest(form.obj)
        if isinstance(motion, Motion) and motion.lap_frames:
            form.message(f"One lap: {motion.lap_frames} frames", "INFO")
        row = form.layout.row(align=True)
        row.operator("nebula.draw_route", text="Draw Route", icon="GREASEPENCIL")
        row.operator("nebula.place_character", text="Place", icon="RESTRICT_SELECT_OFF")
        form.layout.separator()
        form.fields(group, "speed", "max_steer")
        form.layout.operator("nebula.turn_round", icon="ARROW_LEFTRIGHT")
        if inner := form.subpanel("wheels", f"Wheels ({len(group.wheels) or 'Auto'})"):
            _wheels(inner, group)


def _wheels(form: Form, drive: Any) -> None:
    obj, objects = form.obj, form.context.scene.objects
    for index, wheel in enumerate(drive.wheels):
        is_bone = obj.pose and (wheel.name in obj.data.bones or wheel.name not in objects)
        names = (obj.data, "bones") if is_bone else (form.context.scene, "objects")
        row = form.layout.row(align=True)
        row.use_property_decorate = False
        row.prop_search(wheel, "name", *names, text=f"Wheel {index + 1}")
        row.operator("nebula.wheel_remove", text="", icon="X").index = index
    form.explain("drive.wheels")
    row = form.layout.row(align=True)
    row.operator("nebula.wheel_add", icon="ADD")
    row.operator("nebula.find_wheels", icon="VIEWZOOM")


PANELS = (DrivePanel,)
