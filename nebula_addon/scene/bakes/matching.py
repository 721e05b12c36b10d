"""Recognise the items of a list after it was edited. Blender gives bones and constraints no ID."""

from collections import defaultdict
from collections.abc import Hashable, Sequence


def match(
    then: Sequence[Sequence[Hashable]], now: Sequence[Sequence[Hashable]], *tests: tuple[int, ...]
) -> dict[int, int]:
    """Each old item's place in the new list. A test lists the fields that must agree.

    The surest test comes first, and each later one sees only the items that are left.
    """
    found: dict[int, int] = {}
    for fields in tests:
        taken, free = set(found.values()), defaultdict(list)
        for place, item in enumerate(now):
            if place not in taken:
                free[tuple(item[field] for field in fields)].append(place)
        for place, item in enumerate(then):
            if place not in found and (alike := free[tuple(item[field] for field in fields)]):
                found[place] = alike.pop(0)
    return found
