"""Which objects belong to a crowd.

Its collection points to its empty, and the copies in there are tagged. Nothing points from a copy
to the rest, or Blender would evaluate the whole crowd wherever one of them is read.
"""

import bpy
from bpy.types import Collection, Object

from . import links
from .properties import settings, uses_nebula

OWNER = "nebula_crowd"  # on a collection
COPY = "nebula_copy"  # on an object or an action: one of these two
MEMBER, PART = "MEMBER", "PART"


def is_crowd(obj: Object) -> bool:
    return uses_nebula(obj) and settings(obj).crowd.enabled


def collection_of(crowd: Object) -> Collection | None:
    return next((each for each in bpy.data.collections if each.get(OWNER) == crowd), None)


def crowd_of(obj: Object) -> Object | None:
    """The crowd's empty, from itself or from any of its copies."""
    if is_crowd(obj):
        return obj
    homes = _top_copy(obj).users_collection if obj.get(COPY) else ()
    return next((home[OWNER] for home in homes if home.get(OWNER)), None)


def members_of(crowd: Object) -> list[Object]:
    """The objects that hold each copy's settings, in the order that they were made."""
    home = collection_of(crowd)
    return [obj for obj in home.objects if obj.get(COPY) == MEMBER] if home else []


def with_members(objects: list[Object]) -> list[Object]:
    """Each crowd's empty gives way to its members."""
    found = (each for obj in objects for each in (members_of(obj) if is_crowd(obj) else [obj]))
    return list(dict.fromkeys(found))


def copies_of(crowd: Object) -> set[Object]:
    """With their parts. One with any part moved to another collection is the user's."""
    home = collection_of(crowd)
    inside = set(home.objects) if home else set()
    tops = {obj: _top_copy(obj) for obj in bpy.data.objects if obj.get(COPY)}
    ours = {obj: top for obj, top in tops.items() if top in inside}
    kept = {top for obj, top in ours.items() if obj not in inside and obj.users_collection}
    return {obj for obj, top in ours.items() if top not in kept}


def models_of(crowd: Object) -> list[Object]:
    return [entry.object for entry in settings(crowd).crowd.models if entry.object]


def _top_copy(obj: Object) -> Object:
    line = (obj, *links.ancestors(obj))
    return next((each for each in line if each.get(COPY) == MEMBER), obj)
