"""What follows at once from editing a setting."""

import bpy
from bpy.types import ID, Object

from ...engine import events
from ...scene.bakes.record import is_baked
from ...scene.properties import settings
from ...scene.properties.motions.walk import CLIPS
from ...scene.reader import SceneReader
from ...scene.versions import adopt_scenes_of, stamp
from ..upkeep.clips import keep, note_bones
from .walk import release_clip


def on_edit(owner: ID, path: str) -> None:
    events.wake()
    if not isinstance(owner, Object):
        return
    stamp(owner)
    own = settings(owner)
    if not events.state.is_paused and (setting := path.removeprefix("nebula.walk.")) in CLIPS:
        keep(getattr(own.walk, setting))
    if path.endswith(".enabled"):
        adopt_scenes_of(owner)
        note_bones(owner)
    elif path == "nebula.orbit.center":
        own.orbit.center_name = own.orbit.center.name if own.orbit.center else ""
    elif path == "nebula.walk.action" and own.walk.action and not is_baked(owner):
        release_clip(
            SceneReader(next(iter(owner.users_scene), bpy.context.scene)), owner, own.walk.action
        )
