"""The top of the sidebar: what to do next, and the buttons that do it."""

from ...workflows.baking.status import Status
from .base import Page
from .form import Form


class StartPanel(Page):
    bl_label = "Set Up"

    def fill(self, form: Form) -> None:
        column = form.layout.column(align=True)
        row = column.row(align=True)
        row.operator("nebula.add_mannequin", text="Mannequin", icon="OUTLINER_OB_ARMATURE")
        row.operator("nebula.add_ship", text="Ship", icon="CONE")
        row.operator("nebula.add_rover", text="Rover", icon="AUTO")
        column.operator("nebula.add_planet", icon="WORLD")
        column = form.layout.column(align=True)
        column.operator("nebula.walk_on_planet", icon="ARMATURE_DATA")
        column.operator("nebula.put_on_planet", icon="ACTION")
        column.operator("nebula.drive_on_planet", icon="AUTO")
        column.operator("nebula.add_camera", icon="CAMERA_DATA")
        column.menu("NEBULA_MT_more")
        # Last, so that the buttons stay under the mouse as the text changes.
        form.within(form.layout.box()).message(next_step(form), "INFO")
        if form.statuses.jitter:
            form.problem(str(form.statuses.jitter))


def next_step(form: Form) -> str:
    statuses = form.statuses
    if statuses.failing:
        has_walker = any(
            p.setting == "walk.planet" for ps in statuses.problems.values() for p in ps
        )
        if has_walker and not statuses.sources:
            return "Press Add Planet, and then Walk on Planet"
        return "Click a row marked Problem to see what to put right"
    if statuses.counts[Status.OUTDATED] or statuses.physics:
        return "Bake again to see your changes, or Clear to go live"
    if statuses.counts[Status.UNSEEN]:
        return "Live Preview is off. Turn it on under Scene, or Bake"
    if statuses.counts[Status.LIVE]:
        return "Press Space to play. Bake turns the motion into keys"
    if statuses.entries:
        return "Ready to render or export. Clear goes back to live"
    if not any(obj.type == "ARMATURE" for obj in form.context.scene.objects):
        then = "Walk on Planet" if statuses.sources else "Add Planet"
        return f"Import a character with a walk cycle, or add the Mannequin. Then press {then}"
    if statuses.sources:
        return "With your character selected, press Walk on Planet"
    return "Press Add Planet to put a planet under your character"
