"""Which objects belong to a crowd.

Its collection points to its empty, and the copies in there are tagged. Nothing points from a copy
to the rest, or Blender would evaluate the whole crowd wherever one of them is read.
"""

from typing import Any

import bpy
from bpy.types import Collection, Object

from .. import links
from ..properties import settings, uses_nebula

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
    """With their parts."""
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
    """Without Blender's number."""
    start, _, number = name.rpartition(".")
    return start if start and number.isdigit() else name


def _top_copy(obj: Object) -> Object:
    line = [obj, *links.ancestors(obj)]
    # A skin need not be a child of its rig.
    skinning: Any = [m for each in line for m in each.modifiers if m.type == "ARMATURE"]
    rigs = [modifier.object for modifier in skinning if modifier.object]
    line += [each for rig in rigs for each in (rig, *links.ancestors(rig))]
    return next((each for each in line if each.get(COPY) == MEMBER), obj)
