"""The Walk panel."""

from typing import Any

import numpy as np
from bpy.types import Object

from ...core.math.local_frame import nearest_axis
from ...core.math.signals import sample
from ...core.motion import Motion
from ...engine.cache import cache_of
from ...scene.properties import is_performer, is_source, is_walker, settings
from ...workflows.findings import findings_of
from ..overlay.picture import in_units
from .actor import ActorPanel, walker_above
from .base import Section
from .form import Form, note_for

_OF_ROUTE = {
    "AROUND": ("loop",),
    "TARGET": ("target",),
    "CURVE": ("curve", "loop"),
    "STEER": ("turn_rate",),
}


class WalkPanel(Section):
    bl_label = "Walk"
    bl_options: set[Any] = set()  # noqa: RUF012
    under = ActorPanel
    group_name = "walk"

    @classmethod
    def applies_to(cls, obj: Object) -> bool:
        can_walk = obj.type in {"ARMATURE", "MESH", "EMPTY"}
        return is_performer(obj) or (can_walk and not (is_source(obj) or walker_above(obj)))

    def fill(self, form: Form) -> None:
        is_on, planet = settings(form.obj).walk.enabled, settings(form.obj).walk.planet
        # The operator also finds the planet and the clip, which the switch alone does not.
        if not (is_on and planet):
            form.layout.operator("nebula.walk_on_planet", icon="ARMATURE_DATA")
        if form.obj.type == "ARMATURE":
            form.layout.operator("nebula.import_clips", text="Import Clips…", icon="IMPORT")
        if is_on or planet:
            super().fill(form)

    def fill_group(self, form: Form, group: Any) -> None:
        form.fields(group, "planet", "ground")
        if group.route == "ANIMATED":
            form.fields(group, "route", "stays_with")
            _feet(form, group)
            return
        form.fields(group, "action", "idle_action", "run_action")
        form.fields(group, "route", *_OF_ROUTE.get(group.route, ()))
        row = form.layout.row(align=True)
        row.operator("nebula.draw_route", text="Draw Route", icon="GREASEPENCIL")
        row.operator("nebula.place_character", text="Place", icon="RESTRICT_SELECT_OFF")
        row = form.layout.row(align=True)
        row.operator("nebula.be_here", icon="KEYFRAME_HLT")
        row.operator("nebula.move_footprint", icon="MOD_DYNAMICPAINT")
        form.layout.operator("nebula.add_act", icon="NLA")
        form.layout.separator()
        _speed(form, group)
        form.fields(group, "phase", "gravity_effect", "weight", "lean", "plant_feet")
        if group.footprints and (inner := form.subpanel("footprints", "Moved Footprints")):
            _moved_footprints(inner, group)
        if is_walker(form.obj) and (inner := form.subpanel("clip", "Clip Analysis")):
            _findings(inner)
            _corrections(inner, group)


def _speed(form: Form, walk: Any) -> None:
    """Speed, and beside Auto what that comes to: its own pace, or its keys' on this frame."""
    scene, note = form.context.scene, note_for(walk, "speed")
    motion = cache_of(scene).latest(form.obj)
    if not (note and isinstance(motion, Motion) and motion.gait):
        form.field(walk, "speed")
        return
    speed = findings_of(motion, motion.gait).pace
    if walk.route == "KEYS" and motion.speed is not None:
        now = np.array([scene.frame_current_final - motion.timeline.first])
        speed = float(sample(motion.speed, now)[0])
    # On a line of their own, as the sidebar has no room for them beside the number.
    form.field(walk, "speed", is_noted=False)
    below = form.layout.row()
    below.active, below.alignment = False, "RIGHT"
    below.label(text=f"{note}: {in_units(scene, 'VELOCITY', speed)}")


def _moved_footprints(form: Form, walk: Any) -> None:
    for index, edit in enumerate(walk.footprints):
        box = form.within(form.layout.box().column())
        header = box.layout.row()
        header.label(text=f"{edit.foot}, frame {edit.frame}", translate=False)
        header.operator("nebula.footprint_remove", text="", icon="X", emboss=False).index = index
        box.fields(edit, "offset", "turn")


def _findings(form: Form) -> None:
    motion = cache_of(form.context.scene).latest(form.obj)
    if not (isinstance(motion, Motion) and motion.gait):
        return
    found = findings_of(motion, motion.gait)
    lines = [
        f"Feet: {', '.join(found.feet) or 'none found'}",
        f"Facing: {nearest_axis(motion.gait.rig.axes.forward).replace('NEG_', '-')}",
        f"Cycle: frames {found.cycle[0]:.4g} to {found.cycle[1]:.4g}",
        f"Stride {found.stride:.3g}, pace {found.pace:.3g} a second",
    ]
    lines += [f"One lap: {found.lap_frames} frames"] if found.lap_frames else []
    box = form.within(form.layout.box().column(align=True))
    for line in lines:
        box.message(line, "DOT")


def _corrections(form: Form, walk: Any) -> None:
    form.fields(walk, "detect_facing", "detect_cycle")
    if not walk.detect_cycle:
        form.fields(walk, "cycle_start", "cycle_end", align=True)
    _feet(form, walk)


def _feet(form: Form, walk: Any) -> None:
    obj = form.obj
    names = (obj.data, "bones") if obj.type == "ARMATURE" else (form.context.scene, "objects")
    for index, foot in enumerate(walk.feet):
        row = form.layout.row(align=True)
        row.use_property_decorate = False
        row.prop_search(foot, "name", *names, text=f"Foot {index + 1}")
        row.operator("nebula.foot_remove", text="", icon="X").index = index
    form.explain("walk.feet")
    form.layout.operator("nebula.foot_add", text="Add Foot" if walk.feet else "Choose Feet")


PANELS = (WalkPanel,)
