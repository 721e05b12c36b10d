"""`scene.nebula.report`: what the last bake returned, kept for the Quality panel."""

from typing import Annotated, Any

import bpy
from bpy.props import CollectionProperty, FloatProperty, IntProperty, StringProperty
from bpy.types import PropertyGroup

from ..selection import select_only
from .declare import HIDDEN, properties


@properties
class NebulaMeasure(PropertyGroup):
    """One figure of a report, by the `name` of a field of `Quality`."""

    value: Annotated[float, FloatProperty(options=HIDDEN)]
    frame: Annotated[int, IntProperty(options=HIDDEN)]


@properties
class NebulaActorQuality(PropertyGroup):
    """One actor's figures, by its `name` at the time of the bake."""

    measures: Annotated[Any, CollectionProperty(type=NebulaMeasure, options=HIDDEN)]


def _active_object_index(report: PropertyGroup) -> int:
    active, scene = bpy.context.view_layer.objects.active, report.id_data
    assert isinstance(scene, bpy.types.Scene)
    return scene.objects.find(active.name) if active else -1


def _activate_object(report: PropertyGroup, index: int) -> None:
    scene = report.id_data
    assert isinstance(scene, bpy.types.Scene)
    select_only(scene.objects[index], bpy.context.view_layer)


def _shown_actor_index(report: Any) -> int:
    """The index of the active object, or of the character whose part it is."""
    obj = bpy.context.view_layer.objects.active
    while obj and obj.name not in report.actors:
        obj = obj.parent
    return int(report.actors.find(obj.name)) if obj else 0


def _show_actor(report: Any, index: int) -> None:
    if obj := report.id_data.objects.get(report.actors[index].name):
        select_only(obj, bpy.context.view_layer)


@properties
class NebulaReport(PropertyGroup):
    """The last bake's report. It is no part of the public interface."""

    actors: Annotated[Any, CollectionProperty(type=NebulaActorQuality, options=HIDDEN)]
    warnings: Annotated[str, StringProperty(options=HIDDEN)]  # one a line
    key_count: Annotated[int, IntProperty(options=HIDDEN)]
    # The chosen rows of the two lists.
    actor_index: Annotated[
        int,
        IntProperty(
            name="Actor",
            description="Select this actor, and show its figures",
            get=_shown_actor_index,
            set=_show_actor,
            options=HIDDEN,
        ),
    ]
    object_index: Annotated[
        int,
        IntProperty(
            name="Actor",
            description="Select this actor",
            get=_active_object_index,
            set=_activate_object,
            options=HIDDEN,
        ),
    ]
