"""The parts of a window in which Nebula shows something."""

from bpy.types import Region, Window


def views_of(window: Window) -> list[Region]:
    return _regions(window, ("VIEW_3D", "WINDOW"))


def redraw_views(window: Window) -> None:
    for region in views_of(window):
        region.tag_redraw()


def redraw_panels(window: Window) -> None:
    for region in _regions(window, ("VIEW_3D", "UI"), ("PROPERTIES", "WINDOW")):
        region.tag_redraw()


def _regions(window: Window, *kinds: tuple[str, str]) -> list[Region]:
    areas = window.screen.areas
    return [
        region for area in areas for region in area.regions if (area.type, region.type) in kinds
    ]
