"""Have Blender's transform tools take hold of a selected walker where it is seen.

They usually ignore constraints, and so would measure the mouse, and pivot, at the start of the
walk. A Copy Transforms in Before mode is one of the few that they allow for. It stands ahead of
the preview's own constraint, which overrides all that it does.
"""

from typing import Any

from bpy.types import Object, ViewLayer

from ...scene import links
from ...scene.links import PREVIEW_CONSTRAINT
from ...scene.properties import has_route, lands
from ...scene.selection import selected_in
from ...write import proxies

_GRIP = f"{PREVIEW_CONSTRAINT} Grip"
_MOST_SELECTED = 64


def has_grip(obj: Object) -> bool:
    return _GRIP in obj.constraints


def wanted_grips(view_layer: ViewLayer) -> set[Object]:
    """The walkers to grip. If anything else would move too, all must keep their places: none."""
    if len(selected := selected_in(view_layer)) > _MOST_SELECTED:
        return set()
    tops = {obj for obj in selected if selected.isdisjoint(links.ancestors(obj))}
    return tops if all(map(_can_be_gripped, tops)) else set()


def set_grip(obj: Object, is_wanted: bool) -> None:
    constraints: Any = obj.constraints
    if has_grip(obj) and not (is_wanted and _is_in_place(obj)):
        constraints.remove(constraints[_GRIP])
    if is_wanted and not has_grip(obj) and constraints[-1].name == PREVIEW_CONSTRAINT:
        proxy, grip = constraints[-1].target, constraints.new("COPY_TRANSFORMS")
        grip.name, grip.target, grip.mix_mode = _GRIP, proxy, "BEFORE_FULL"
        grip.show_expanded = False
        constraints.move(len(constraints) - 1, len(constraints) - 2)


def _is_in_place(obj: Object) -> bool:
    return obj.constraints.keys()[-2:] == [_GRIP, PREVIEW_CONSTRAINT]


def _can_be_gripped(obj: Object) -> bool:
    return proxies.is_previewed(obj) and has_route(obj) and not lands(obj)
