"""Put an object back as it was before its bake, with what the user has added since."""

from collections.abc import Iterable

import bpy
import numpy as np
from bpy.types import Action, Object

from ..core.model import Notice
from . import channels, curves, paths
from .bake_record import (
    BAKE_TAG,
    Edits,
    Record,
    edits_to,
    named,
    playing_bake,
    record_of,
    replaced_bake,
)
from .curves import Slot
from .properties import settings


def unbake_all(objects: Iterable[Object]) -> list[Notice]:
    notices: list[Notice] = []
    released: set[Action] = set()
    for obj in objects:
        if not (record := record_of(obj)):
            continue
        playing = playing_bake(obj)
        edits = {a: edits_to(a, record) for a in {playing, settings(obj).baked.action} if a}
        restore(obj, record, edits.get(playing))
        channels.remove_unread(obj, record.added)
        notices += [_keep(obj, action) for action, found in edits.items() if found.to_baked_keys]
        released.update(edits)
    # All at once, as each removal searches the whole file.
    if unused := [action for action in released if not action.users]:
        bpy.data.batch_remove(unused)
    return notices


def _keep(obj: Object, edited: Action) -> Notice:
    kept = edited.copy()
    kept.name, kept.use_fake_user = f"{obj.name} Edited Bake", True
    del kept[BAKE_TAG]
    return Notice(obj.name, f'your edits to its baked keys are kept in "{kept.name}"')


def restore(obj: Object, record: Record, edits: Edits | None = None) -> Action | None:
    """Returns the action that it had to make for the user's curves, if any.

    A source that anything else uses is never changed, so this is safe on a copy of an object.
    """
    stored, made = settings(obj).baked, None
    source, slot = stored.source, record.source_slot
    if replaced_bake(obj):
        if source:
            source.use_fake_user |= source.users == 1
    else:
        edits = edits or edits_to(playing_bake(obj), record, quickly=True)
        if edits.own or edits.deleted:
            source, slot = _with_edits(obj, source, slot, edits)
            made = source if source != stored.source else None
        curves.assign(obj, source, slot)
    _unmute(obj, record)
    for path, values in record.values.items():
        paths.write(obj, path, np.array(values))
    stored.action = stored.source = None
    stored.record = ""
    data = obj.animation_data
    if not (record.had_animation_data or data.action or data.drivers or data.nla_tracks):
        obj.animation_data_clear()
    obj.update_tag(refresh={"OBJECT", "DATA", "TIME"} if obj.data else {"OBJECT", "TIME"})
    return made


def _with_edits(
    obj: Object, source: Action | None, slot: Slot, edits: Edits
) -> tuple[Action, Slot]:
    is_own = source and source.is_editable and source.users - source.use_fake_user == 1
    if source is None or not is_own or slot not in curves.slots_of(source):
        if source:
            source.use_fake_user |= source.is_editable and source.users == 1
        source, slot = curves.own_copy(source, slot, f"{obj.name}Action", obj.name)
    edits.repeat_with(curves.CurveWriter(source, slot))
    return source, slot


def _unmute(obj: Object, record: Record) -> None:
    data = obj.animation_data or obj.animation_data_create()
    data.action_blend_type, data.action_influence, data.action_extrapolation = record.blending
    for key in record.constraints:
        if constraint := named(obj.constraints, *key):
            constraint.mute = False
    for key in record.tracks:
        if track := named(data.nla_tracks, *key):
            track.mute = False
    if record.solo and (track := named(data.nla_tracks, *record.solo)):
        track.is_solo = True
    for path, index in record.drivers:
        if driver := data.drivers.find(path, index=index):
            driver.mute = False
