"""Data paths, which hold names as quoted text."""

import re
from collections.abc import Mapping
from functools import lru_cache
from typing import Any

import bpy
import numpy as np
from bpy.types import ID
from mathutils import Euler, Quaternion, Vector

from ...core.math.arrays import Floats
from ...core.math.mounting import Channels

REST: dict[str, Floats] = {
    "location": np.zeros(3),
    "rotation_euler": np.zeros(3),
    "rotation_quaternion": np.array([1.0, 0.0, 0.0, 0.0]),
    "rotation_axis_angle": np.array([0.0, 0.0, 1.0, 0.0]),
    "scale": np.ones(3),
}
TRANSFORM_PATHS = tuple(REST)
DELTA_PATHS = ("delta_location", "delta_rotation_euler", "delta_rotation_quaternion", "delta_scale")

_BONE = re.compile(r'pose\.bones\["((?:[^"\\]|\\.)*)"\]\.?(.*)', re.DOTALL)
_CUSTOM_END = re.compile(r'"\](\[\d+\])?$')
_LAST_STEP = re.compile(r'(.*?)(?:\["((?:[^"\\]|\\.)*)"\]|\.?(\w+))', re.DOTALL)


@lru_cache(maxsize=4096)
def bone_path(name: str) -> str:
    return f'pose.bones["{bpy.utils.escape_identifier(name)}"]'


@lru_cache(maxsize=16384)
def split_bone(path: str) -> tuple[str | None, str]:
    """The bone that a path is about, if any, and the rest of the path."""
    match = _BONE.fullmatch(path)
    return (bpy.utils.unescape_identifier(match[1]), match[2]) if match else (None, path)


def is_custom(path: str) -> bool:
    """Whether it leads to a custom property, or to a component of one."""
    return bool(_CUSTOM_END.search(path))


def values_by_path(channels: Channels, bones: Mapping[str, Channels]) -> dict[str, Floats]:
    values = channels.by_path()
    for name, bone in bones.items():
        values |= {f"{bone_path(name)}.{path}": rows for path, rows in bone.by_path().items()}
    return values


def read(owner: ID, path: str) -> Floats | None:
    """A property's value as numbers, or None if it is missing or is not made of numbers."""
    try:
        value: Any = owner.path_resolve(path)
    except ValueError:
        return None
    if isinstance(value, str):
        value = _enum_numbers(owner, path).get(value)
    elif isinstance(value, Vector | Euler | Quaternion):
        return np.array(value[:])
    try:
        return None if value is None else np.array(value, float).reshape(-1)
    except (TypeError, ValueError):
        return None


def write(owner: ID, path: str, values: Floats) -> None:
    """Set what `read` gave. A property that is gone is left out."""
    if read(owner, path) is None:
        return
    struct, name, custom = _last_step(owner, path)
    current = struct[name] if custom else getattr(struct, name)
    value: Any
    if isinstance(current, str):
        value = {n: item for item, n in _enum_numbers(owner, path).items()}.get(values[0], current)
    elif isinstance(current, bool | int | float):
        value = type(current)(values[0])
    else:
        value = [type(old)(new) for old, new in zip(current, values, strict=True)]
    if custom:
        struct[name] = value
    else:
        setattr(struct, name, value)


def _enum_numbers(owner: ID, path: str) -> dict[str, int]:
    struct, name, custom = _last_step(owner, path)
    if custom:
        items = struct.id_properties_ui(name).as_dict().get("items", ())
        return {item[0]: item[4] for item in items}
    items = getattr(struct.bl_rna.properties[name], "enum_items", ())
    return {item.identifier: item.value for item in items}


def _last_step(owner: ID, path: str) -> tuple[Any, str, bool]:
    match = _LAST_STEP.fullmatch(path)
    assert match is not None
    struct = owner.path_resolve(match[1]) if match[1] else owner
    return (
        (struct, match[3], False)
        if match[3]
        else (struct, bpy.utils.unescape_identifier(match[2]), True)
    )
