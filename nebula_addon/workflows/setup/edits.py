"""What follows at once from editing a setting."""

import bpy
from bpy.types import ID, Object

from ...scene.bake_record import is_baked
from ...scene.properties import settings
from ...scene.reading import Reading
from ...scene.versions import adopt_scenes_of, stamp
from ..preview import live
from .walk import release_clip


def on_edit(owner: ID, path: str) -> None:
    live.wake()
    if not isinstance(owner, Object):
        return
    stamp(owner)
    own = settings(owner)
    if path.endswith(".enabled"):
        adopt_scenes_of(owner)
    elif path == "nebula.orbit.center":
        own.orbit.center_name = own.orbit.center.name if own.orbit.center else ""
    elif path == "nebula.walk.action" and own.walk.action and not is_baked(owner):
        release_clip(
            Reading(next(iter(owner.users_scene), bpy.context.scene)), owner, own.walk.action
        )
