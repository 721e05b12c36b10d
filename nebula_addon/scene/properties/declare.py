"""How a setting is declared, so that Blender and the type checker both understand it."""

from collections.abc import Callable
from typing import Any, TypeVar

import bpy

from ...core.math.local_frame import AXES

Group = TypeVar("Group", bound=type[bpy.types.PropertyGroup])

# Each is called with the owner of a setting that has just been edited, and the setting's path.
edit_listeners: list[Callable[[bpy.types.ID, str], None]] = []


def properties(group: Group) -> Group:
    """Turn `name: Annotated[type, property]` into the `name: property` that Blender expects."""
    group.__annotations__ = {
        name: _watched(name, hint.__metadata__[0]) for name, hint in group.__annotations__.items()
    }
    return group


def _watched(name: str, declared: Any) -> Any:
    def edited(group: bpy.types.PropertyGroup, _context: bpy.types.Context) -> None:
        for listener in edit_listeners:
            listener(group.id_data, _path(group, name))

    keywords = {"options": set(), "override": {"LIBRARY_OVERRIDABLE"}, **declared.keywords}
    if (
        declared.function is not bpy.props.CollectionProperty
        and "HIDDEN" not in keywords["options"]
    ):
        keywords["update"] = edited
    return declared.function(**keywords)


def _path(group: bpy.types.PropertyGroup, name: str) -> str:
    try:
        return group.path_from_id(name)
    except ValueError:  # older versions of Blender cannot tell which bone a group is on
        return f".{name}"


def choices(*items: tuple[str, str, str]) -> list[tuple[str, str, str, int]]:
    """Enum items, numbered in order. New ones go at the end."""
    return [(*item, number) for number, item in enumerate(items)]


AXIS_ITEMS = choices(*((axis, axis.replace("NEG_", "-"), "") for axis in AXES))
KEYABLE: set[Any] = {"ANIMATABLE"}
HIDDEN: set[Any] = {"HIDDEN"}


class MotionSettings:
    """Marks a group of `obj.nebula` that moves its object while it is enabled."""

    lands = False  # it can come down on any source, and so reads the ground of all
    keeps_to_ground = False  # it has a `planet`, a `ground` of props, and a route
