"""Put on Planet."""

from collections.abc import Iterable

from bpy.types import Context, Object

from ... import api
from ...engine import events
from ...scene.bakes.record import is_baked
from ...scene.evaluate import meshes
from ...scene.properties import is_source
from ...scene.read.sources import nearest_source
from ...scene.reader import SceneReader
from ...scene.rigs.characters import find_holder
from .base import Reporting, planet_obstacle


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
        return [
            f'"{o.name}": its bake was cleared; Undo brings it back' for o in holders if o in baked
        ]


CLASSES = (NEBULA_OT_put_on_planet,)
