"""The top of the sidebar: what to do next, and the buttons that do it."""

from ...workflows.status import State
from .base import Page
from .form import Form


class Start(Page):
    bl_label = "Set Up"

    def fill(self, form: Form) -> None:
        column = form.layout.column(align=True)
        row = column.row(align=True)
        row.operator("nebula.add_mannequin", text="Mannequin", icon="OUTLINER_OB_ARMATURE")
        row.operator("nebula.add_ship", text="Ship", icon="CONE")
        column.operator("nebula.add_planet", icon="WORLD")
        column = form.layout.column(align=True)
        column.operator("nebula.walk_on_planet", icon="ARMATURE_DATA")
        column.operator("nebula.add_camera", icon="CAMERA_DATA")
        column.menu("NEBULA_MT_more")
        # Last, so that the buttons stay under the mouse as the text changes.
        if step := next_step(form):
            form.within(form.layout.box()).message(step, "INFO")
        if form.roster.jitter:
            form.problem(form.roster.jitter)


def next_step(form: Form) -> str | None:
    roster = form.roster
    if roster.entries:
        is_new = roster.counts[State.LIVE] == len(roster.entries) == 1
        return "Press Space to play. Bake turns the motion into keys" if is_new else None
    if roster.sources:
        return "With your character selected, press Walk on Planet"
    if any(obj.type == "ARMATURE" for obj in form.context.scene.objects):
        return "Press Add Planet to put a planet under your character"
    return "Import a character with a walk cycle, or add the Mannequin. Then press Add Planet"
