"""Add a rover, set vehicles driving, and correct their wheels."""

from collections.abc import Iterable
from typing import TYPE_CHECKING

from bpy.props import IntProperty
from bpy.types import Context, Object

from ... import api
from ...assets.rover import add_rover
from ...engine import events
from ...kinds.drive import DRIVE
from ...scene import checks
from ...scene.bakes.record import is_baked
from ...scene.evaluate import meshes
from ...scene.properties import is_source, settings
from ...scene.read.sources import nearest_source
from ...scene.reader import SceneReader
from ...scene.selection import select_only
from ...workflows.setup import drive
from .base import Reporting, mode_obstacle, planet_obstacle


class NEBULA_OT_add_rover(Reporting):
    """Add a four-wheeled rover at the 3D cursor"""

    bl_idname = "nebula.add_rover"
    bl_label = "Add Rover"

    @classmethod
    def obstacle(cls, context: Context) -> str | None:
        return mode_obstacle(context)

    def run(self, context: Context) -> Iterable[str]:
        rover = add_rover(context.scene)
        rover.location = context.scene.cursor.location
        select_only(rover, context.view_layer)
        return ()


class NEBULA_OT_drive_on_planet(Reporting):
    """Set the selected vehicles, or the loose parts of one, driving on the nearest planet"""

    bl_idname = "nebula.drive_on_planet"
    bl_label = "Drive on Planet"

    @staticmethod
    def chosen(context: Context) -> list[Object]:
        selected = context.selected_objects
        return [o for o in selected if not is_source(o) and o.type not in {"CAMERA", "LIGHT"}]

    @classmethod
    def obstacle(cls, context: Context) -> str | None:
        return planet_obstacle(context) or (None if cls.chosen(context) else "Select a vehicle")

    def run(self, context: Context) -> Iterable[str]:
        reader, tops = (
            SceneReader(context.scene),
            drive.tops_of(context.scene, self.chosen(context)),
        )
        grounds = [source for source in reader.sources if source.type in meshes.HAS_SURFACE]
        with events.paused():
            are_many = len(tops) > 1 and all(drive.is_whole_vehicle(reader, top) for top in tops)
            vehicles = [[top] for top in tops] if are_many else [tops]
            planets = [nearest_source(reader, parts[0], grounds) for parts in vehicles]
        for top in tops:  # all first, as a cancelled operator cannot be undone
            checks.check_editable(top)
        lamps = [o for o in context.selected_objects if o.type in {"CAMERA", "LIGHT"}]
        for parts, planet in zip(vehicles, planets, strict=True):
            was_baked = any(map(is_baked, parts))
            holder = api.drive_on_planet([*parts, *(o for o in lamps if not o.parent)], planet)
            select_only(holder, context.view_layer)
            if was_baked:
                yield f'"{holder.name}": its bake was cleared; Undo brings it back'


class _OfVehicle(Reporting):
    bl_options = {"INTERNAL", "UNDO"}  # noqa: RUF012

    @classmethod
    def obstacle(cls, context: Context) -> str | None:
        return None if context.object and DRIVE.is_on(context.object) else "Select a vehicle"

    def run(self, context: Context) -> Iterable[str]:
        checks.check_editable(context.object)
        self.edit(context, context.object)
        context.object.update_tag()  # Blender does not count a change to a list as an edit
        return ()

    def edit(self, context: Context, vehicle: Object) -> None:
        raise NotImplementedError


class NEBULA_OT_find_wheels(_OfVehicle):
    """List the wheels that its shape gives, in place of those that are listed"""

    bl_idname = "nebula.find_wheels"
    bl_label = "Find Wheels"

    def edit(self, context: Context, vehicle: Object) -> None:
        drive.find_wheels_again(context.scene, vehicle)


class NEBULA_OT_wheel_add(_OfVehicle):
    """Add a wheel to the list"""

    bl_idname = "nebula.wheel_add"
    bl_label = "Add Wheel"

    def edit(self, context: Context, vehicle: Object) -> None:
        settings(vehicle).drive.wheels.add()


class NEBULA_OT_wheel_remove(_OfVehicle):
    """Take this wheel off the list"""

    bl_idname = "nebula.wheel_remove"
    bl_label = "Remove Wheel"

    if TYPE_CHECKING:
        index: int
    else:
        index: IntProperty(name="Index", description="Its place in the list", min=0)

    def edit(self, context: Context, vehicle: Object) -> None:
        settings(vehicle).drive.wheels.remove(self.index)


class NEBULA_OT_turn_round(_OfVehicle):
    """Make its other end the front"""

    bl_idname = "nebula.turn_round"
    bl_label = "Swap Front and Back"

    def edit(self, context: Context, vehicle: Object) -> None:
        own = settings(vehicle)
        axis = own.forward_axis
        own.forward_axis = axis[-1] if axis.startswith("NEG_") else f"NEG_{axis}"


CLASSES = (
    NEBULA_OT_add_rover,
    NEBULA_OT_drive_on_planet,
    NEBULA_OT_find_wheels,
    NEBULA_OT_turn_round,
    NEBULA_OT_wheel_add,
    NEBULA_OT_wheel_remove,
)
