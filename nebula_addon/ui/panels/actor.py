"""The active object: its state, and the settings that belong to no one kind of motion."""

from bpy.types import Context, Object

from ...scene import links
from ...scene.properties import has_route, is_walker, settings
from ...workflows.baking.status import Status
from .base import CLOSED, Page
from .form import Form
from .start import next_step

ICONS = {
    Status.LIVE: "PLAY",
    Status.BAKED: "KEYFRAME_HLT",
    Status.OUTDATED: "FILE_REFRESH",
    Status.UNSEEN: "KEYFRAME",
}
_MEANINGS = {
    Status.LIVE: "Live: changes show at once",
    Status.BAKED: "Baked: changes show after the next Bake or Clear",
    Status.OUTDATED: "Out of date: something has changed since its bake. Bake again, or Clear",
    Status.UNSEEN: "Not baked, and Live Preview is off",
}


class ActorPanel(Page):
    bl_label = "Object"

    @classmethod
    def poll(cls, context: Context) -> bool:
        return context.object is not None

    def fill(self, form: Form) -> None:
        obj, entry = form.obj, form.statuses.entries.get(form.obj.name_full)
        if form.context.area.type == "VIEW_3D":
            form.layout.label(text=obj.name, icon_value=form.layout.icon(obj), translate=False)
        elif not form.statuses.entries:
            _first_steps(form)
        if entry is None:
            if walker := walker_above(obj):
                text = f"Select {walker.name} for Its {'Walk' if is_walker(walker) else 'Drive'}"
                form.layout.operator("nebula.select_actor", text=text).actor = walker.name
        elif (error := entry.error) is None:
            form.message(_MEANINGS[entry.state], ICONS[entry.state])
        elif error.owner != obj.name:
            form.problem(f'"{error.owner}": {error.text}', is_error=True)
        elif error.setting:
            form.message("It cannot move until the marked setting is put right", "ERROR", True)
        form.explain("")


def _first_steps(form: Form) -> None:
    form.message(next_step(form), "INFO")
    if not form.statuses.sources:
        form.layout.operator("nebula.add_planet", icon="WORLD")


def walker_above(obj: Object) -> Object | None:
    """A click in the view picks a mesh, but the armature or the parent above has the settings."""
    return next(filter(has_route, links.ancestors(obj)), None)


class OptionsPanel(Page):
    bl_label = "Axes and Channels"
    bl_options = CLOSED
    under = ActorPanel

    def draw_header_preset(self, context: Context) -> None:
        Form(self.layout, context).flag("forward_axis", "up_axis", "channels")

    def fill(self, form: Form) -> None:
        own = settings(form.obj)
        form.fields(own, "up_axis", "forward_axis")
        column = form.within(form.layout.column(heading="Channels"))
        column.field(own, "channels", text="Locomotion")
        form.layout.operator("nebula.copy_to_selected", icon="COPYDOWN")


SECTIONS = (OptionsPanel,)
