"""Which objects belong to a crowd.

Its collection points to its empty, and the copies in there are tagged. Nothing points from a copy
to the rest, or Blender would evaluate the whole crowd wherever one of them is read.
"""

from collections.abc import Mapping
from difflib import get_close_matches
from numbers import Real
from typing import Any

import bpy
from bpy.types import Collection, Object

from ...core.crowd.kinds import unused_by
from ...core.errors import setting_error
from .. import links
from ..properties import settings, uses_nebula
from ..properties.crowd import NebulaCrowd

OWNER = "nebula_crowd"  # on a collection
COPY = "nebula_copy"  # on an object, its own data or an action: one of these two
MEMBER, PART = "MEMBER", "PART"


def is_crowd(obj: Object) -> bool:
    return uses_nebula(obj) and settings(obj).crowd.enabled


def collection_of(crowd: Object) -> Collection | None:
    return next((each for each in bpy.data.collections if each.get(OWNER) == crowd), None)


def crowd_of(obj: Object) -> Object | None:
    """The crowd's empty, from itself or from any of its copies."""
    if is_crowd(obj):
        return obj
    collections = _top_copy(obj).users_collection if obj.get(COPY) else ()
    return next((collection[OWNER] for collection in collections if collection.get(OWNER)), None)


def members_of(crowd: Object) -> list[Object]:
    """The objects that hold each copy's settings, in the order that they were made."""
    collection = collection_of(crowd)
    return [obj for obj in collection.objects if obj.get(COPY) == MEMBER] if collection else []


def with_members(objects: list[Object]) -> list[Object]:
    """Each crowd's empty gives way to its members."""
    found = (each for obj in objects for each in (members_of(obj) if is_crowd(obj) else [obj]))
    return list(dict.fromkeys(found))


def copies_of(crowd: Object) -> set[Object]:
    """A crowd's members, with their parts."""
    collection = collection_of(crowd)
    return {obj for family in families_in(collection) for obj in family} if collection else set()


def families_in(collection: Collection) -> list[list[Object]]:
    """Each member with its parts, wherever those are. A part that has lost its member is alone."""
    found = {obj: [obj] for obj in collection.objects if obj.get(COPY) and _top_copy(obj) == obj}
    for obj in bpy.data.objects:
        if obj.get(COPY) == PART and (top := _top_copy(obj)) != obj:
            found.get(top, []).append(obj)
    return list(found.values())


def models_of(crowd: Object) -> list[Object]:
    return [entry.object for entry in settings(crowd).crowd.models if entry.object]


def stem(name: str) -> str:
    """A name without Blender's number."""
    start, _, number = name.rpartition(".")
    return start if start and number.isdigit() else name


def _top_copy(obj: Object) -> Object:
    line = [obj, *links.ancestors(obj)]
    # A skin need not be a child of its rig.
    skinning: Any = [m for each in line for m in each.modifiers if m.type == "ARMATURE"]
    rigs = [modifier.object for modifier in skinning if modifier.object]
    line += [each for rig in rigs for each in (rig, *links.ancestors(rig))]
    return next((each for each in line if each.get(COPY) == MEMBER), obj)


def set_checked(crowd: NebulaCrowd, values: Mapping[str, Any]) -> None:
    known = {
        prop.identifier: prop
        for prop in crowd.bl_rna.properties
        if prop.is_runtime and not prop.is_hidden and prop.type in {"INT", "FLOAT", "POINTER"}
    }
    for name, value in values.items():
        if name not in known:
            choices = get_close_matches(name, known, 2, 0.7) or known
            cause, cure = "is no setting", f"use {' or '.join(choices)}"
        elif name in unused_by(crowd.kind) and value is not None:
            cause = f'is of no use to the kind "{crowd.kind}"'
            cure = "leave it out, or change the kind"
        elif wanted := _wanted_instead(known[name], value):
            cause, cure = f"is {value!r}", f"give {wanted}"
        else:
            setattr(crowd, name, int(value) if known[name].type == "INT" else value)
            continue
        raise setting_error(crowd.id_data.name, f"crowd.{name}", cause, cure)


def _wanted_instead(prop: Any, value: Any) -> str:
    if prop.type == "POINTER":
        kind = prop.fixed_type.identifier
        fits = value is None or type(value).__name__ == kind
        return "" if fits else f"a bpy.types.{kind}"
    low, high = prop.hard_min, prop.hard_max
    is_number = isinstance(value, Real) and low <= float(value) * (1 + 1e-7) <= high * (1 + 3e-7)
    if is_number and (prop.type == "FLOAT" or value % 1 == 0):
        return ""
    what = "a whole number" if prop.type == "INT" else "a number"
    what += " of radians" * (prop.unit == "ROTATION")
    top = f"to {high:,}" if prop.type == "INT" else f"to {high:g}" if high < 1e9 else "up"
    return f"{what} from {low:g} {top}"
