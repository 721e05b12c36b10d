"""What follows at once from editing a setting."""

import bpy
from bpy.types import ID, Object, Scene

from ...engine import events
from ...scene.bakes.record import is_baked
from ...scene.properties import is_source, lands, settings
from ...scene.properties.motions.jump import JUMP_CLIPS
from ...scene.properties.motions.walk import CLIPS, clip_slots
from ...scene.read.field import shape_that_fits
from ...scene.reader import SceneReader
from ...scene.versions import adopt_scenes_of, stamp
from ..upkeep.clips import keep, note_bones
from .walk import release_clip


def on_edit(owner: ID, path: str) -> None:
    if not isinstance(owner, Object):
        events.wake()
        return
    # Blender flags the object, which tells the preview that no other has changed.
    events.state.idle_for = None
    stamp(owner)
    own = settings(owner)
    if not events.state.is_paused and path.rpartition(".")[2] in (*CLIPS, *JUMP_CLIPS):
        keep(*(getattr(g, name) for g, name in clip_slots(own) if g.path_from_id(name) == path))
    if path.endswith(".enabled"):
        adopt_scenes_of(owner)
        note_bones(owner)
        if path == "nebula.gravity.enabled" and is_source(owner):
            _fit_shape(owner)
        # Its default is off, which keeps the landings of older files as they were made.
        if lands(owner) and not own.is_property_set("settle"):
            own.settle = True
    elif path == "nebula.orbit.center":
        own.orbit.center_name = own.orbit.center.name if own.orbit.center else ""
    elif path == "nebula.walk.action" and own.walk.action and not is_baked(owner):
        release_clip(SceneReader(_scene_of(owner)), owner, own.walk.action)


def _fit_shape(source: Object) -> None:
    """A landscape that pulled toward its origin would tip its walkers over."""
    gravity = settings(source).gravity
    if not gravity.is_property_set("shape"):
        with events.paused():
            shape, axis = shape_that_fits(_scene_of(source), source)
        if shape != gravity.shape:
            gravity.shape = shape
        if axis != gravity.axis and not gravity.is_property_set("axis"):
            gravity.axis = axis


def _scene_of(obj: Object) -> Scene:
    return next(iter(obj.users_scene), bpy.context.scene)
