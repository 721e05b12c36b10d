"""Scatter crowds, fleets and rings."""

from collections.abc import Iterable
from typing import TYPE_CHECKING, Any

from bpy.props import EnumProperty, IntProperty
from bpy.types import Context, Event, Object

from ... import api
from ...engine import events
from ...scene import checks
from ...scene.crowds.members import crowd_of, is_crowd
from ...scene.evaluate import meshes
from ...scene.properties import is_source, settings
from ...scene.properties.crowd import KINDS, MOST_MEMBERS
from ...scene.read.sources import nearest_source
from ...scene.reader import SceneReader
from ...scene.selection import select_only
from .base import Reporting, mode_obstacle, planet_obstacle


def _shown(context: Context, crowd: api.Crowd) -> Iterable[str]:
    """Select the crowd, so that its settings are at hand. Returns its warnings."""
    select_only(crowd.object, context.view_layer)
    return crowd.warnings


class NEBULA_OT_add_crowd(Reporting):
    """Scatter copies of the selected objects over the nearest planet, or in orbit round it"""

    bl_idname = "nebula.add_crowd"
    bl_label = "Add Crowd"

    if TYPE_CHECKING:
        kind: str
        count: int
        seed: int
    else:
        kind: EnumProperty(name="Kind", description="What the copies do", items=KINDS)
        count: IntProperty(
            name="Count",
            description="How many copies to make",
            default=20,
            min=1,
            max=MOST_MEMBERS,
            soft_max=1000,
        )
        seed: IntProperty(name="Seed", description="Which arrangement it has", min=0, soft_max=100)

    @staticmethod
    def chosen(context: Context) -> list[Object]:
        return [
            obj
            for obj in context.selected_objects
            if not (is_source(obj) or is_crowd(obj) or obj.type in {"CAMERA", "LIGHT"})
        ]

    @classmethod
    def obstacle(cls, context: Context) -> str | None:
        if reason := mode_obstacle(context) or planet_obstacle(context):
            return reason
        return None if cls.chosen(context) else "Select the characters, ships or rocks to copy"

    def invoke(self, context: Context, _event: Event) -> set[Any]:
        # A count that does not fit cancels the operator, and would leave no panel to lower it in.
        return context.window_manager.invoke_props_dialog(self)

    def run(self, context: Context) -> Iterable[str]:
        reader, models = SceneReader(context.scene), self.chosen(context)
        planets = [
            source
            for source in reader.sources
            if self.kind != "WALKERS" or source.type in meshes.HAS_SURFACE
        ]
        selected = [planet for planet in planets if planet in context.selected_objects]
        with events.paused():
            planet = nearest_source(reader, models[0], selected or planets)
        crowd = api.add_crowd(models, planet, self.count, kind=self.kind, seed=self.seed)
        return _shown(context, crowd)


class _OnCrowd(Reporting):
    @classmethod
    def obstacle(cls, context: Context) -> str | None:
        has_crowd = context.object and crowd_of(context.object)
        return mode_obstacle(context) if has_crowd else "Select a crowd, or one of its members"


class NEBULA_OT_scatter_crowd(_OnCrowd):
    """Replace the crowd's copies, to suit its settings and the scene. Edited ones are kept"""

    bl_idname = "nebula.scatter_crowd"
    bl_label = "Scatter Again"

    def run(self, context: Context) -> Iterable[str]:
        return _shown(context, api.scatter_crowd(context.object))


class NEBULA_OT_remove_crowd(_OnCrowd):
    """Delete the crowd and its copies. Its models stay, and so do copies that you have edited"""

    bl_idname = "nebula.remove_crowd"
    bl_label = "Remove Crowd"

    def run(self, context: Context) -> Iterable[str]:
        api.remove_crowd(context.object)
        return ()


class NEBULA_OT_add_crowd_model(_OnCrowd):
    """Add a place for another object to copy"""

    bl_idname = "nebula.add_crowd_model"
    bl_label = "Add Model"

    def run(self, context: Context) -> Iterable[str]:
        checks.check_editable(crowd := crowd_of(context.object))
        settings(crowd).crowd.models.add()
        return ()


CLASSES = (
    NEBULA_OT_add_crowd,
    NEBULA_OT_scatter_crowd,
    NEBULA_OT_remove_crowd,
    NEBULA_OT_add_crowd_model,
)
