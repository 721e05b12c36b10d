"""Mark footfalls on the timeline."""

from collections.abc import Iterable

from bpy.types import Context, Object

from ...scene.properties import is_walker
from ...scene.rigs.characters import actor_of
from ...workflows.setup.markers import clear_footfalls, has_footfalls, mark_footfalls
from .base import Reporting


def _walkers(context: Context) -> list[Object]:
    chosen = filter(None, (context.active_object, *context.selected_objects))
    actors = dict.fromkeys(actor_of(context.scene, obj) for obj in chosen)
    return list(filter(is_walker, actors))


class NEBULA_OT_mark_footfalls(Reporting):
    """Put a timeline marker on each frame where a foot of the selected walkers comes down"""

    bl_idname = "nebula.mark_footfalls"
    bl_label = "Mark Footfalls"

    @classmethod
    def obstacle(cls, context: Context) -> str | None:
        return None if _walkers(context) else "Select a walking character"

    def run(self, context: Context) -> Iterable[str]:
        if count := mark_footfalls(context.scene, _walkers(context)):
            self.report({"INFO"}, f"Marked {count} footfall(s)")
            return ()
        return ["No foot comes down in the frame range; footfalls need Plant Feet"]


class NEBULA_OT_clear_footfalls(Reporting):
    """Remove the footfall markers, and leave all others"""

    bl_idname = "nebula.clear_footfalls"
    bl_label = "Clear Footfalls"

    @classmethod
    def obstacle(cls, context: Context) -> str | None:
        return None if has_footfalls(context.scene) else "There are no footfall markers"

    def run(self, context: Context) -> Iterable[str]:
        clear_footfalls(context.scene)
        return ()


CLASSES = (NEBULA_OT_mark_footfalls, NEBULA_OT_clear_footfalls)
