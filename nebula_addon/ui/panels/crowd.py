"""The panel of a crowd, a fleet or a ring. It shows on any of the members too."""

from bpy.types import Context

from ...scene.crowds.fit import misfit
from ...scene.crowds.members import crowd_of
from ...scene.properties import settings
from ...workflows.checking import diagnose
from .actor import ActorPanel
from .base import Page
from .form import Form


class CrowdPanel(Page):
    bl_label = "Crowd"
    under = ActorPanel

    @classmethod
    def poll(cls, context: Context) -> bool:
        return context.object is not None and crowd_of(context.object) is not None

    def fill(self, form: Form) -> None:
        holder = crowd_of(form.obj)
        crowd = settings(holder).crowd
        form.fields(crowd, "kind", "planet")
        for index, model in enumerate(crowd.models):
            form.field(model, "object", text=f"Model {index + 1}")
        form.layout.operator("nebula.add_crowd_model", icon="ADD")
        form.fields(crowd, "count", "seed")
        form.fields(crowd, "size", "size_variation", align=True)
        if crowd.kind == "WALKERS":
            form.fields(crowd, "speed", "speed_variation", align=True)
            form.fields(crowd, "spread", "spacing", "max_slope")
            form.fields(crowd, "target", *["target_distance"] * bool(crowd.target))
            form.fields(crowd, "ground", "obstacles")
        else:
            form.fields(crowd, "inner_radius", "outer_radius", align=True)
            last = "spacing" if crowd.kind == "FLEET" else "tumble"
            form.fields(crowd, "inclination", "period", last)
        if problem := misfit(scene := form.context.scene, holder):
            form.problem(diagnose(scene, holder, problem, is_error=False).text)
        row = form.layout.row(align=True)
        row.operator("nebula.scatter_crowd", icon="FILE_REFRESH")
        row.operator("nebula.remove_crowd", text="", icon="TRASH")


PANELS = (CrowdPanel,)
