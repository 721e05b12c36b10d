"""What all panels share, and the two places where they are shown."""

import re
from typing import Any, ClassVar

from bpy.types import Context, Object, Panel, UILayout

from ...kinds import rivals_of
from ...scene.crowds.members import is_crowd
from ...scene.properties import settings
from .form import Form

CLOSED: set[Any] = {"DEFAULT_CLOSED"}


class Page:
    """A panel that has no place yet."""

    layout: UILayout
    under: ClassVar[type["Page"] | None] = None
    is_keyable: ClassVar[bool] = False  # whether it leaves room for the dots that set keys

    def draw(self, context: Context) -> None:
        self.layout.use_property_split, self.layout.use_property_decorate = True, self.is_keyable
        self.fill(Form(self.layout, context))

    def fill(self, form: Form) -> None:
        raise NotImplementedError


class Section(Page):
    """One group of the active object's settings, with its switch in the header."""

    bl_options = CLOSED
    is_keyable = True
    group_name: ClassVar[str]

    @classmethod
    def applies_to(cls, obj: Object) -> bool:
        return True

    @classmethod
    def poll(cls, context: Context) -> bool:
        obj = context.object
        if obj is None:
            return False
        is_ruled_out = is_crowd(obj) or any(kind.is_on(obj) for kind in rivals_of(cls.group_name))
        return cls._group(obj).enabled or (cls.applies_to(obj) and not is_ruled_out)

    @classmethod
    def _group(cls, obj: Object) -> Any:
        return getattr(settings(obj), cls.group_name)

    def draw_header(self, context: Context) -> None:
        self.layout.prop(self._group(context.object), "enabled", text="")

    def draw_header_preset(self, context: Context) -> None:
        Form(self.layout, context).flag(self.group_name)

    def fill(self, form: Form) -> None:
        group = self._group(form.obj)
        form.explain(f"{self.group_name}.enabled")
        body = form.within(form.layout.column())
        body.layout.active = group.enabled
        self.fill_group(body, group)
        form.explain_rest(self.group_name)

    def fill_group(self, form: Form, group: Any) -> None:
        """Unless a panel has a layout of its own, it shows each setting in turn."""
        shown = (p for p in group.bl_rna.properties if p.is_runtime and not p.is_hidden)
        form.fields(group, *(prop.identifier for prop in shown if prop.identifier != "enabled"))


def in_sidebar(*pages: type[Page]) -> list[type[Panel]]:
    place = {"bl_space_type": "VIEW_3D", "bl_region_type": "UI", "bl_category": "Nebula"}
    return [_placed(page, "NEBULA_PT_sidebar_", page.under, place) for page in pages]


def in_properties(root: type[Page], *pages: type[Page]) -> list[type[Panel]]:
    """Here everything is under one panel, as it shares the tab with Blender's own."""
    place = {"bl_space_type": "PROPERTIES", "bl_region_type": "WINDOW", "bl_context": "object"}
    return [
        _placed(root, "NEBULA_PT_", None, place | {"bl_label": "Nebula"}),
        *(_placed(page, "NEBULA_PT_", page.under or root, place) for page in pages),
    ]


def _placed(
    page: type[Page], prefix: str, parent: type[Page] | None, place: dict[str, str]
) -> type[Panel]:
    def named(kind: type[Page]) -> str:
        return prefix + re.sub("(?<=.)(?=[A-Z])", "_", kind.__name__.removesuffix("Panel")).lower()

    nesting = {"bl_parent_id": named(parent)} if parent else {}
    return type(named(page), (page, Panel), place | nesting)
