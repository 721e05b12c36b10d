"""Draw Nebula's panels and menus without a window, and note what they would show.

Blender gives out a real layout only while it draws; `make window-test` covers that.
"""

from contextlib import contextmanager
from types import SimpleNamespace

import bpy

from nebula_addon.ui import menus, panels, watch

_ICONS = bpy.types.UILayout.bl_rna.functions["label"].parameters["icon"].enum_items.keys()


class Sheet:
    """Takes a layout's calls, and refuses settings, operators and icons that do not exist."""

    def __init__(self):
        self.lines, self.settings, self.buttons = [], set(), []

    def prop(self, group, name, *_search, **_options):
        self.settings.add((group.bl_rna.identifier, group.bl_rna.properties[name].identifier))
        self.lines.append(f"<{name}>")

    def operator(self, idname, *_choice, icon="NONE", **_options):
        assert icon in _ICONS
        getattr(bpy.ops.nebula, idname.removeprefix("nebula.")).get_rna_type()
        self.buttons.append((idname, SimpleNamespace()))
        return self.buttons[-1][1]

    def label(self, text="", icon="NONE", **_options):
        assert icon in _ICONS
        self.lines.append(text)

    def menu(self, name, icon="NONE", **_options):
        assert icon in _ICONS
        getattr(bpy.types, name).draw(SimpleNamespace(layout=self), bpy.context)

    def template_list(self, kind, _identifier, owner, name, *_rest, **_options):
        kind, view = (
            getattr(bpy.types, kind),
            SimpleNamespace(filter_name="", bitflag_filter_item=1),
        )
        items = list(getattr(owner, name))
        if "filter_items" in vars(kind):
            flags, _ = kind.filter_items(view, bpy.context, owner, name)
            items = [item for item, flag in zip(items, flags, strict=True) if flag]
        for item in items:
            kind.draw_item(view, bpy.context, self, owner, item, 0, None, "")

    def panel(self, *_arguments, **_options):
        return self, self

    def _nested(self, **_options):
        return self

    prop_search, operator_menu_enum = prop, operator
    row = column = box = split = separator = _nested
    icon = staticmethod(lambda _block: 0)

    @property
    def text(self):
        return " ".join(filter(None, self.lines))


@contextmanager
def _in_area(kind):
    window = bpy.context.window_manager.windows[0]
    area = next(area for area in window.screen.areas if area.type == kind)
    with bpy.context.temp_override(window=window, area=area, region=area.regions[-1]):
        yield


def look():
    """Bring the status cache up to date, as its timer would."""
    statuses = watch.statuses_of(bpy.context.scene)
    statuses.restart()
    statuses.advance(bpy.context.scene)
    return statuses


def states():
    """As the list of actors shows them."""
    bpy.context.view_layer.update()
    return {name: entry.state.value for name, entry in look().entries.items()}


def draw(obj=None, prefix="NEBULA_PT_sidebar_", sheet=None):
    """The sidebar, or with another prefix some other panels, with every part open."""
    sheet, bpy.context.view_layer.objects.active = sheet or Sheet(), obj
    bpy.context.view_layer.update()
    look()
    with _in_area("VIEW_3D"):
        for kind in panels.CLASSES:
            if kind.__name__.startswith(prefix) and _is_shown(kind):
                page = kind.__bases__[0]()
                page.layout = sheet
                for part in ("draw_header", "draw_header_preset", "draw"):
                    getattr(page, part, lambda _: None)(bpy.context)
    return sheet


def _is_shown(kind):
    parent = getattr(kind, "bl_parent_id", None)
    polls = kind.poll(bpy.context) if hasattr(kind, "poll") else True
    return polls and (parent is None or _is_shown(getattr(bpy.types, parent)))


def draw_menus():
    sheet = Sheet()
    for _, entry in menus.ENTRIES:
        entry(SimpleNamespace(layout=sheet), bpy.context)
    return sheet
