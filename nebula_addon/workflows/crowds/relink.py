"""What points to a crowd's copy, such as a hat or a camera, passes to the next of that name."""

from typing import NamedTuple

import bpy
from bpy.types import ID, Collection, Object, Scene, Screen, WindowManager, WorkSpace

from ...scene.properties import scene_settings, uses_nebula
from ...write import crowd_copies, proxies

# These only list an object.
_HOLDERS = Collection, Scene, Screen, WindowManager, WorkSpace


class Reference(NamedTuple):
    """By name: a copy, and something outside its crowd that points to it."""

    copy: str
    user: str


def references_to(old: set[Object]) -> dict[Object, Reference]:
    found = bpy.data.user_map(subset=old) if old else {}
    users = {obj: [user.name for user in found[obj] - old if _points(user)] for obj in old}
    for scene in filter(uses_nebula, bpy.data.scenes):
        own = scene_settings(scene)
        for obj in old & {own.origin.target, own.physics.actor, own.physics.planet, own.sky.sun}:
            users[obj].append(scene.name)
    return {obj: Reference(obj.name, min(names)) for obj, names in users.items() if names}


def _points(user: ID) -> bool:
    return not (isinstance(user, _HOLDERS) or proxies.is_proxy(user))


def release_names(old: set[Object], references: dict[Object, Reference]) -> None:
    """Free their names. Those that are claimed stay until `remap_users`."""
    proxies.hide(*references)
    crowd_copies.remove(old - references.keys())
    for obj in references:
        obj.name = ".Nebula Retired"
        for collection in obj.users_collection:  # or its successor would be linked twice
            collection.objects.unlink(obj)


def remap_users(references: dict[Object, Reference], new: set[Object]) -> list[str]:
    """Returns a warning for each that has no successor."""
    successors, warnings = {obj.name: obj for obj in new}, []
    for obj, reference in sorted(references.items(), key=lambda pair: pair[1]):
        if successor := successors.get(reference.copy):
            obj.user_remap(successor)
        else:
            warnings.append(
                f'"{reference.user}" has lost "{reference.copy}", as no copy has that name now'
            )
    crowd_copies.remove(references)
    return warnings
