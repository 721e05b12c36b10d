"""Lays out settings, each with the problems that it causes right under it."""

import textwrap
from copy import copy
from typing import Any

from bpy.types import ID, Context, Object, UILayout

from ...scene.bakes.authored import Authored
from ...scene.properties.motions.sway import NebulaSway
from ...workflows.checking import Diagnostic
from ..watch import statuses_of

# At an interface scale of 1.
_LETTER_PIXELS = 5.9
_MARGIN_PIXELS = 85
_LETTER_UNITS = 0.25  # of layout
_AUTO, _ENDLESS = "Auto", "∞"
# By group and setting: values that stand for something else. The tooltip says for what.
_SPECIAL: dict[str, dict[str, tuple[float, str]]] = {
    "NebulaWalk": {"speed": (0, _AUTO)},
    "NebulaDrive": {"speed": (0, _AUTO)},
    "NebulaGravity": {"radius": (0, _AUTO), "range": (0, _ENDLESS)},
    "NebulaOrbit": {"repeat_count": (-1, _ENDLESS), "period": (0, _AUTO), "periapsis": (0, _AUTO)},
    "NebulaLeg": {"altitude": (0, _AUTO)},
    "NebulaSky": {"height": (0, _AUTO)},
    "NebulaCrowd": dict.fromkeys(
        ("speed", "spread", "inner_radius", "outer_radius", "period"), (0, _AUTO)
    ),
}
# Those that Blender cannot show.
_UNITS = {
    "NebulaAlign": {"speed": "/s"},
    "NebulaWalk": {"turn_rate": "/s"},
    "NebulaDrive": {"turn_rate": "/s"},
    "NebulaCamera": {"orbit_speed": "/s"},
    "NebulaOrigin": {"latitude": "°", "longitude": "°"},
}


class Form:
    def __init__(self, layout: UILayout, context: Context) -> None:
        self.layout, self.context = layout, context
        self.obj: Object = context.object
        self.statuses = statuses_of(context.scene)
        self._owner: ID = self.obj
        self._unshown = list(self.statuses.problems.get(self.obj.name, ())) if self.obj else []

    def within(self, layout: UILayout) -> "Form":
        """The same form, drawing into a part of its layout."""
        inner = copy(self)
        inner.layout = layout
        return inner

    def about_scene(self, problems: list[Diagnostic]) -> None:
        """From here on, show these problems of the scene and not the active object's."""
        self._owner, self._unshown = self.context.scene, problems

    def fields(self, group: Any, *names: str, heading: str = "", align: bool = False) -> None:
        column = self.within(self.layout.column(heading=heading, align=align))
        for name in names:
            column.field(group, name)
        self.layout.separator(factor=0.5)

    def field(self, group: Any, name: str, is_noted: bool = True, **options: Any) -> UILayout:
        """Draw a setting, and return its row, to which buttons may be added."""
        setting = self._setting(group, name) if self._unshown else None
        row = self.layout.row(align=True)
        row.alert = any(p.is_error and p.setting == setting for p in self._unshown)
        row.prop(group, name, **options)
        if is_noted and (note := note_for(group, name)):
            beside = row.row()
            beside.active, beside.ui_units_x = False, 0.7 + _LETTER_UNITS * len(note)
            beside.label(text=f" {note}")
        self.explain(setting)
        return row

    def subpanel(self, name: str, label: str) -> "Form | None":
        """Add a subpanel, and return its form if it is open."""
        header, body = self.layout.panel(f"nebula_{name}", default_closed=True)
        header.label(text=label)
        return self.within(body) if body else None

    def explain(self, setting: str | None) -> None:
        self._show([problem for problem in self._unshown if problem.setting == setting])

    def explain_rest(self, *names: str) -> None:
        """The problems of these groups whose settings are not on show."""
        self._show(self._of_group(*names))

    def flag(self, *names: str) -> None:
        flag_problems(self.layout, self._of_group(*names))

    def message(self, text: str, icon: Any = "NONE", alert: bool = False) -> None:
        scale = self.context.preferences.system.ui_scale or 1  # zero until a window opens
        pixels = self.context.region.width / scale - _MARGIN_PIXELS
        column = self.layout.column(align=True)
        column.alert, column.scale_y = alert, 0.85
        for number, line in enumerate(textwrap.wrap(text, max(int(pixels / _LETTER_PIXELS), 16))):
            column.label(text=line, icon="BLANK1" if number and icon != "NONE" else icon)

    def problem(self, text: str, is_error: bool = False) -> None:
        self.within(self.layout.box()).message(text, "ERROR", alert=is_error)

    def _setting(self, group: Any, name: str) -> str | None:
        """A setting's path under its owner's `nebula`."""
        if group.id_data != self._owner or isinstance(group, NebulaSway):  # a bone's has no path
            return None
        return group.path_from_id(name).removeprefix("nebula.")

    def _of_group(self, *names: str) -> list[Diagnostic]:
        return [problem for problem in self._unshown if problem.setting.split(".")[0] in names]

    def _show(self, problems: list[Diagnostic]) -> None:
        for problem in problems:
            self._unshown.remove(problem)
            self.problem(problem.text, problem.is_error)


def flag_problems(header: UILayout, problems: list[Diagnostic]) -> None:
    """An icon for the header of a panel, which may be closed."""
    if problems:
        header.alert = any(problem.is_error for problem in problems)
        header.label(text="", icon="ERROR")


def note_for(group: Any, name: str) -> str | None:
    kind = group.bl_rna.identifier
    if name not in _SPECIAL.get(kind, ()):
        return _UNITS.get(kind, {}).get(name)
    value, word = _SPECIAL[kind][name]
    return word if getattr(group, name) == value and not _is_keyed(group, name) else None


def _is_keyed(group: Any, name: str) -> bool:
    """A keyed speed of zero is a halt."""
    can_be = group.bl_rna.properties[name].is_animatable
    return bool(can_be and Authored(group.id_data).is_animated(group.path_from_id(name)))
