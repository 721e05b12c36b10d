"""Put on Planet, and Add Act."""

from collections.abc import Iterable
from typing import TYPE_CHECKING, Any

import bpy
from bpy.props import BoolProperty, EnumProperty, FloatProperty, StringProperty
from bpy.types import Action, Context, Event, Object

from ... import api
from ...engine import events
from ...scene.bakes.record import is_baked
from ...scene.evaluate import meshes
from ...scene.properties import is_source, is_walker, settings
from ...scene.properties.declare import choices
from ...scene.read.sources import nearest_source
from ...scene.reader import SceneReader
from ...scene.rigs.characters import actor_of, character_of, clips_of, find_holder
from .base import Reporting, planet_obstacle

_CLEARED = '"{}": its bake was cleared; Undo brings it back'


class NEBULA_OT_put_on_planet(Reporting):
    """Play what the selected characters and props do on a level floor on the nearest planet"""

    bl_idname = "nebula.put_on_planet"
    bl_label = "Put on Planet"

    @staticmethod
    def chosen(context: Context) -> list[Object]:
        """The active one first, as the others are set down by it."""
        selected = [obj for obj in context.selected_objects if not is_source(obj)]
        return sorted(selected, key=lambda obj: obj != context.active_object)

    @classmethod
    def obstacle(cls, context: Context) -> str | None:
        return planet_obstacle(context) or (
            None if cls.chosen(context) else "Select what is to be put on the planet"
        )

    def run(self, context: Context) -> Iterable[str]:
        reader, chosen = SceneReader(context.scene), self.chosen(context)
        grounds = [source for source in reader.sources if source.type in meshes.HAS_SURFACE]
        with events.paused():
            planet = nearest_source(reader, find_holder(chosen[0], context.scene), grounds)
        baked = set(filter(is_baked, reader.objects))
        holders = api.put_on_planet(chosen, planet)
        for holder in holders:
            holder.select_set(holder.visible_get())
        context.view_layer.objects.active = holders[0]
        return [_CLEARED.format(holder.name) for holder in holders if holder in baked]


def _walker(context: Context) -> Object | None:
    actor = context.object and actor_of(context.scene, context.object)
    return actor if actor and is_walker(actor) else None


def _clip_names(_operator: object, context: Context, _text: str) -> list[str]:
    if not (walker := _walker(context)):
        return []
    clips = clips_of(character_of(walker, context.scene), bpy.data.actions)
    return [clip.name for clip in clips if clip != settings(walker).walk.action]


class NEBULA_OT_add_act(Reporting):
    """Play a clip on the active walker from the current frame, as an NLA strip"""

    bl_idname = "nebula.add_act"
    bl_label = "Add Act"

    if TYPE_CHECKING:
        action: str
    else:
        action: StringProperty(name="Clip", description="The action to play", search=_clip_names)
        body: EnumProperty(
            name="Body",
            description="How much of the body the clip takes over",
            items=choices(
                ("FULL", "Full", "It stops for the act, if that uses the legs"),
                ("UPPER", "Upper", "Leave the legs and hips to the walk"),
            ),
        )
        blend: FloatProperty(
            name="Blend", description="Seconds to blend in and out", default=0.25, min=0
        )
        repeat: FloatProperty(
            name="Repeat", description="How many times it plays", default=1, min=0.1, max=1000
        )
        hold: BoolProperty(name="Hold", description="Stay in the last pose for good")

    @classmethod
    def obstacle(cls, context: Context) -> str | None:
        return None if _walker(context) else "Select a character that walks"

    def invoke(self, context: Context, _event: Event) -> set[Any]:
        return context.window_manager.invoke_props_dialog(self)

    def run(self, context: Context) -> Iterable[str]:
        action: Action | None = bpy.data.actions.get(self.action)
        if action is None:
            raise api.NebulaError(f'there is no clip "{self.action}"', "choose one from the list")
        walker, frame = _walker(context), context.scene.frame_current
        was_baked = is_baked(walker)
        options = {name: getattr(self, name) for name in ("body", "blend", "repeat", "hold")}
        api.add_act(walker, action, frame, **options)
        return [_CLEARED.format(walker.name)] * was_baked


CLASSES = (NEBULA_OT_add_act, NEBULA_OT_put_on_planet)
