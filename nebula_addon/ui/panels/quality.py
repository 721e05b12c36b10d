"""The Quality panel: the report of the last bake."""

from collections.abc import Callable
from math import degrees
from typing import Any

from bpy.types import Context, UILayout, UIList

from ...scene.properties import is_vehicle, scene_settings
from ...workflows.baking.status import Status
from .base import Page
from .form import Form

# By the fields of `QualityPanel`.
_FIGURES: dict[str, tuple[str, Callable[[float], str]]] = {
    "slide": ("Foot Slide", lambda percent: f"{percent:.2f}%"),
    "sink": ("Foot Sink", lambda percent: f"{percent:.2f}%"),
    "turn": ("Fastest Turn", lambda rate: f"{degrees(rate):,.0f}°/s"),
    "lag": ("Time Lagging", lambda seconds: f"{seconds:.2f} s"),
}
_MOST_IN_FULL = 2  # actors; more go in a list
_MOST_WARNINGS = 5


class NEBULA_UL_quality(UIList):
    def draw_item(  # type: ignore[override]
        self,
        _context: Context,
        layout: UILayout,
        _owner: Any,
        actor: Any,
        _icon: int,
        _report: Any,
        _index_name: str,
    ) -> None:
        split = layout.split(factor=0.55)
        split.label(text=actor.name, translate=False)
        name = "slide" if "slide" in actor.measures else "turn"
        split.label(text=f"{name} {_FIGURES[name][1](actor.measures[name].value)}")


class QualityPanel(Page):
    bl_label = "Quality"

    @classmethod
    def poll(cls, context: Context) -> bool:
        return bool(scene_settings(context.scene).report.actors)

    def fill(self, form: Form) -> None:
        report = scene_settings(form.context.scene).report
        actors = report.actors
        if len(actors) > _MOST_IN_FULL:
            form.layout.template_list(
                "NEBULA_UL_quality", "", report, "actors", report, "actor_index", rows=3
            )
            actors = [actors[report.actor_index]]
        for actor in actors:
            _figures(form, actor)
        form.layout.label(text=f"The last bake wrote {report.key_count:,} keys")
        warnings = report.warnings.splitlines()
        for warning in warnings[:_MOST_WARNINGS]:
            form.problem(warning)
        if rest := len(warnings[_MOST_WARNINGS:]):
            form.message(f"{rest:,} more warnings are in the Info editor")


def _figures(form: Form, actor: Any) -> None:
    column = form.layout.box().column(align=True)
    entry = form.statuses.entries.get(actor.name)
    obj: Any = form.context.scene.objects.get(actor.name)
    is_old = entry and entry.state == Status.OUTDATED
    column.label(text=f"{actor.name} (out of date)" if is_old else actor.name, translate=False)
    for name, (label, shown) in _FIGURES.items():
        if (measure := actor.measures.get(name)) is None:
            continue
        split = column.split(factor=0.42, align=True)
        split.label(text=label.replace("Foot", "Wheel") if obj and is_vehicle(obj) else label)
        row = split.split(factor=0.45, align=True)
        row.label(text=shown(measure.value))
        jump = row.operator("nebula.show_worst_frame", text=str(measure.frame), icon="TIME")
        jump.actor, jump.frame = actor.name, measure.frame


LISTS = (NEBULA_UL_quality,)
PANELS = (QualityPanel,)
