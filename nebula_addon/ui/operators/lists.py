"""Operators that add to and remove from the lists in the panel."""

from collections.abc import Iterable
from typing import TYPE_CHECKING

from bpy.props import IntProperty
from bpy.types import Context

from ... import api
from ...scene import checks
from ...scene.properties import NebulaObject, settings
from ...scene.versions import start_frame
from .base import Reporting

_LEG_SECONDS = 4
_NEXT_LEG = {"LAUNCH": "LAMBERT", "HOHMANN": "LAND", "LAMBERT": "LAND", "LAND": "LAUNCH"}


class _Editing(Reporting):
    bl_options = {"INTERNAL", "UNDO"}  # noqa: RUF012

    @classmethod
    def obstacle(cls, context: Context) -> str | None:
        return None if context.object else "Select an object"

    def run(self, context: Context) -> Iterable[str]:
        checks.check_editable(context.object, while_tweaking=True)
        self.edit(context, settings(context.object))
        context.object.update_tag()  # Blender does not count a change to a list as an edit
        return ()

    def edit(self, context: Context, own: NebulaObject) -> None:
        raise NotImplementedError


class _Removing(_Editing):
    if TYPE_CHECKING:
        index: int
    else:
        index: IntProperty(name="Index", description="Its place in the list", min=0)


class NEBULA_OT_leg_add(_Editing):
    """Fly this ship, and add the leg that comes next"""

    bl_idname = "nebula.leg_add"
    bl_label = "Add Leg"

    def edit(self, context: Context, own: NebulaObject) -> None:
        flight = own.flight
        kind, start = "LAUNCH", start_frame(context.scene)
        if flight.legs:
            kind, start = _NEXT_LEG[flight.legs[-1].kind], flight.legs[-1].frame_end
        leg = flight.legs.add()
        leg.kind, leg.frame_start = kind, start
        leg.frame_end = start + _LEG_SECONDS * context.scene.render.fps
        flight.enabled = True


class NEBULA_OT_leg_remove(_Removing):
    """Take this leg off the list"""

    bl_idname = "nebula.leg_remove"
    bl_label = "Remove Leg"

    def edit(self, context: Context, own: NebulaObject) -> None:
        own.flight.legs.remove(self.index)
        own.flight.enabled &= bool(own.flight.legs)


class NEBULA_OT_takeoff_add(_Editing):
    """Jump on the current frame"""

    bl_idname = "nebula.takeoff_add"
    bl_label = "Add Take-off"

    def edit(self, context: Context, own: NebulaObject) -> None:
        jump = own.jump
        jump.takeoffs.add().frame = max(
            round(context.scene.frame_current_final), start_frame(context.scene)
        )
        jump.enabled = True


class NEBULA_OT_takeoff_remove(_Removing):
    """Take this take-off off the list"""

    bl_idname = "nebula.takeoff_remove"
    bl_label = "Remove Take-off"

    def edit(self, context: Context, own: NebulaObject) -> None:
        own.jump.takeoffs.remove(self.index)


class NEBULA_OT_foot_add(_Editing):
    """List the feet that were found, to correct them, or add one more"""

    bl_idname = "nebula.foot_add"
    bl_label = "Add Foot"

    def edit(self, context: Context, own: NebulaObject) -> None:
        feet = own.walk.feet
        for name in (() if feet else api.inspect_walk(context.object).feet) or ("",):
            feet.add().name = name


class NEBULA_OT_foot_remove(_Removing):
    """Take this foot off the list"""

    bl_idname = "nebula.foot_remove"
    bl_label = "Remove Foot"

    def edit(self, context: Context, own: NebulaObject) -> None:
        own.walk.feet.remove(self.index)


class NEBULA_OT_footprint_remove(_Removing):
    """Put this footprint back where the walk has it"""

    bl_idname = "nebula.footprint_remove"
    bl_label = "Reset Footprint"

    def edit(self, context: Context, own: NebulaObject) -> None:
        own.walk.footprints.remove(self.index)


CLASSES = (
    NEBULA_OT_footprint_remove,
    NEBULA_OT_foot_add,
    NEBULA_OT_foot_remove,
    NEBULA_OT_leg_add,
    NEBULA_OT_leg_remove,
    NEBULA_OT_takeoff_add,
    NEBULA_OT_takeoff_remove,
)
