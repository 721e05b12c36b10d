"""The custom properties that hold locomotion channels. They come and go with a bake."""

from collections.abc import Iterable, Iterator
from typing import Any

import bpy
from bpy.types import ID, Object

from ...core.errors import setting_error
from .. import links

_DESCRIPTIONS = {
    "ground_speed": "Speed over the ground, in units a second",
    "vertical_speed": "Speed along local up, in units a second",
    "direction": "The way it travels, in radians from forward; left is positive",
    "slope": "Of the ground along its way, in radians; uphill is positive",
    "grounded": "1 on the ground, 0 in the air",
}


def channel_path(name: str) -> str:
    return f'["{name}"]'


def check_names_are_free(obj: Object) -> None:
    for name in _DESCRIPTIONS:
        kinds = (float, int) if name == "grounded" else (float,)
        if not isinstance(obj.get(name, 0.0), kinds):
            cause = f'needs the name of its custom property "{name}"'
            raise setting_error(obj.name, "channels", cause, "rename that")


def add_missing(obj: Object, paths: Iterable[str]) -> list[str]:
    """Add the custom properties that the object lacks, and return their names."""
    names = [n for n in _DESCRIPTIONS if channel_path(n) in paths and obj.get(n) is None]
    for name in names:
        obj[name] = 0 if name == "grounded" else 0.0
        obj.id_properties_ui(name).update(description=_DESCRIPTIONS[name])
    return names


def remove_unread(obj: Object, names: list[str]) -> None:
    """A driver whose input is missing turns itself off, so what one reads is left."""
    if not names:
        return
    users = {obj, *bpy.data.user_map(subset=[obj])[obj]}
    read = {target.data_path for user in users for target in _targets(user) if target.id == obj}
    for name in names:
        if obj.get(name) is not None and channel_path(name) not in read:
            del obj[name]


def _targets(user: ID) -> Iterator[Any]:
    for owner in filter(None, (user, getattr(user, "node_tree", None))):
        yield from links.driver_targets(owner)
