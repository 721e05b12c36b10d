"""The Bake panel: everything that Nebula moves, each with its state."""

from typing import Any

from bpy.types import Context, Object, UILayout, UIList

from ...scene.properties import scene_settings
from ...workflows.baking.status import Status
from ..bake_job import BakeJob
from ..watch import statuses_of
from .actor import ICONS
from .base import CLOSED, Page
from .form import Form

_MOST_ROWS = 5
_BAKED = {Status.BAKED, Status.OUTDATED}


class NEBULA_UL_actors(UIList):
    """A view of the scene's objects."""

    def draw_item(  # type: ignore[override]
        self,
        context: Context,
        layout: UILayout,
        _scene: Any,
        obj: Object,
        icon: int,
        _report: Any,
        _index_name: str,
    ) -> None:
        if (entry := statuses_of(context.scene).entries.get(obj.name_full)) is None:
            return
        split = layout.split(factor=0.55)
        split.label(text=obj.name, icon_value=icon, translate=False)
        row = split.row()
        row.alert = bool(entry.error) or entry.state == Status.OUTDATED
        state_icon: Any = "ERROR" if entry.problems else ICONS[entry.state]
        row.label(text=entry.label, icon=state_icon)

    def filter_items(self, context: Context, scene: Any, _name: str) -> Any:
        entries, shown = statuses_of(context.scene).entries, self.bitflag_filter_item
        wanted = self.filter_name.strip("*").lower()

        def flag(name: str) -> int:
            entry = entries.get(name)
            return shown * bool(entry and wanted in f"{name} {entry.label}".lower())

        return [flag(obj.name_full) for obj in scene.objects], []

    def draw_filter(self, _context: Context, layout: UILayout) -> None:
        """Blender's own could be inverted, to list what Nebula does not move."""
        layout.prop(self, "filter_name", text="", icon="VIEWZOOM")


class BakePanel(Page):
    bl_label = "Bake"

    def fill(self, form: Form) -> None:
        layout, scene, statuses = form.layout, form.context.scene, form.statuses
        if job := BakeJob.running:
            layout.progress(factor=job.share_done, text=job.label)
            layout.label(text="Press Esc to cancel")
            return
        row = layout.row(align=True)
        row.scale_y = 1.3
        row.operator("nebula.bake", icon="KEYFRAME_HLT")
        clear = row.row(align=True)
        clear.active = bool(statuses.failing) or not _BAKED.isdisjoint(statuses.counts)
        clear.operator("nebula.clear_bake", text="Clear")
        row.menu("NEBULA_MT_selected", text="", icon="DOWNARROW_HLT")
        layout.operator("nebula.export", text="Export…", icon="EXPORT")
        if count := len(statuses.entries):
            report, rows = scene_settings(scene).report, min(count, _MOST_ROWS)
            layout.template_list(
                "NEBULA_UL_actors", "", scene, "objects", report, "object_index", rows=rows
            )
        for name, problem in statuses.physics.items():
            split = layout.split(factor=0.5)
            split.label(text=name, icon="PHYSICS")
            split.alert = True
            split.label(text="Problem" if problem.is_error else Status.OUTDATED.value)
        if count > _MOST_ROWS:
            totals = [f"{n:,} {state.value.lower()}" for state, n in statuses.counts.items()]
            totals += [f"{statuses.failing:,} with a problem"] * bool(statuses.failing)
            form.message(", ".join(totals))


class ThinningPanel(Page):
    bl_label = "Thin Keys"
    bl_options = CLOSED
    under = BakePanel

    def draw_header(self, context: Context) -> None:
        self.layout.prop(scene_settings(context.scene).thinning, "enabled", text="")

    def fill(self, form: Form) -> None:
        thinning = scene_settings(form.context.scene).thinning
        form.layout.active = thinning.enabled
        form.fields(thinning, "tolerance", "angle")


LISTS = (NEBULA_UL_actors,)
SECTIONS = (ThinningPanel,)
