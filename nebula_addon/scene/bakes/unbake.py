"""Put an object back as it was before its bake, with what the user has added since."""

from collections.abc import Container, Hashable, Iterable, Mapping

import bpy
import numpy as np
from bpy.types import Action, Object

from ...core.errors import Problem
from ..animation import curves, looped, paths, strips
from ..animation.curves import Channel, Slot
from ..properties import settings
from . import channels, spares
from .authored import hidden_values
from .record import (
    BAKE_TAG,
    Edits,
    PushedDown,
    Record,
    edits_to,
    playing_bake,
    pushed_down,
    record_of,
    replaced_bake,
)


def unbake_all(
    objects: Iterable[Object], successors: Mapping[Object, tuple[Action, Slot]]
) -> list[Problem]:
    """A pushed-down bake hands its strips to its successor, which is yet to be attached."""
    notices: list[Problem] = []
    released: dict[Action, bool] = {}  # and whether each holds nothing of the user's
    for obj in objects:
        if not (record := record_of(obj)):
            continue
        playing, pushed = playing_bake(obj), pushed_down(obj)
        edits = {a: edits_to(a, record) for a in {playing, settings(obj).baked.action} if a}
        labels = _labels(settings(obj).baked.source, record.source_slot, ())
        edited = [
            action
            for action, found in edits.items()
            if found.to_baked_keys or _labels(action, record.baked_slot, found.own) - labels
        ]
        source = _source(obj, record, edits[playing] if playing else edits_to(None, record))
        _uncover(obj, record)
        if pushed and obj in successors:
            _hand_on(obj, record, pushed, source, successors[obj])
        elif pushed and (pushed.top or pushed.other_strips):
            _put_under_layers(obj, record, pushed, source)
        else:
            strips.remove(obj, pushed.strips if pushed else [])
            _play(obj, record, source)
        channels.remove_unread(obj, record.added)
        notices += [_keep(obj, action) for action in edited]
        is_plain = not (edited or source[0])
        released |= {a: is_plain and len(curves.slots_of(a)) == 1 for a in edits}
    unused = [action for action in released if not action.users]
    spares.release(unused, [action for action in unused if released[action]])
    return notices


def unbake_copy(copy: Object) -> Action | None:
    """Leave a copy only what Nebula reads. Returns the action that this had to make, if any."""
    looped.restore(copy)
    if not (record := record_of(copy)):
        return None
    edits, pushed = edits_to(playing_bake(copy), record, quickly=True), pushed_down(copy)
    edits = edits._replace(own=edits.own | pushed.keyed_settings) if pushed else edits
    source = _source(copy, record, edits)
    is_new = source[0] != settings(copy).baked.source and not replaced_bake(copy)
    _uncover(copy, record)
    if pushed:
        copy.animation_data.use_tweak_mode = False
        for track in pushed.layers:
            copy.animation_data.nla_tracks.remove(track)
    _play(copy, record, source)
    return source[0] if is_new else None


def _labels(action: Action | None, slot: Slot, but: Container[Channel]) -> set[Hashable]:
    """An action's markers and key types, which change nothing that plays and have no checksum."""
    found: set[Hashable] = {(m.name, m.frame) for m in action.pose_markers} if action else set()
    for channel, curve in curves.curves_of(action, curves.find_slot(action, slot)).items():
        if channel not in but and (types := curves.key_values(curve, "type")).any():
            found.add((channel, types.tobytes()))
    return found


def _keep(obj: Object, edited: Action) -> Problem:
    kept = edited.copy()
    kept.name, kept.use_fake_user = f"{obj.name} Edited Bake", True
    del kept[BAKE_TAG]
    return Problem(obj.name, f'your edits to its baked keys are kept in "{kept.name}"')


def _source(obj: Object, record: Record, edits: Edits) -> tuple[Action | None, Slot]:
    """The user's action, with their edits. One that anything else uses is never changed."""
    source, slot = settings(obj).baked.source, record.source_slot
    if replaced_bake(obj):
        _let_go(source)
        return obj.animation_data.action, curves.slot_of(obj.animation_data)
    if not (edits.own or edits.deleted):
        return source, slot
    is_own = source and source.is_editable and source.users - source.use_fake_user == 1
    if source is None or not is_own or slot not in curves.slots_of(source):
        _let_go(source)
        source, slot = curves.own_copy(source, slot, f"{obj.name}Action", obj.name)
    edits.repeat_with(curves.CurveWriter(source, slot))
    return source, slot


def _let_go(source: Action | None) -> None:
    if source and source.is_editable and source.users == 1:
        source.use_fake_user = True


def _uncover(obj: Object, record: Record) -> None:
    """Bring back the values that the bake hides, and all that it muted."""
    data = obj.animation_data or obj.animation_data_create()
    for path, values in hidden_values(obj, record).items():
        paths.write(obj, path, np.array(values))
    renamed = {}
    for name, constraint in record.find_constraints(obj).items():
        constraint.mute = False
        renamed[f'constraints["{bpy.utils.escape_identifier(name)}"]'] = constraint.path_from_id()
    for track in record.find_tracks(obj, record.tracks):
        track.mute = False
    for track in record.find_tracks(obj, [record.solo] if record.solo else []):
        track.is_solo = True
    for path, index in record.drivers:
        owner, dot, name = path.rpartition(".")
        if driver := data.drivers.find(renamed.get(owner, owner) + dot + name, index=index):
            driver.mute = False


def _play(obj: Object, record: Record, source: tuple[Action | None, Slot]) -> None:
    curves.assign(obj, *source)
    data = obj.animation_data
    data.action_blend_type, data.action_influence, data.action_extrapolation = record.blending
    _forget(obj)
    if not (record.had_animation_data or data.action or data.drivers or data.nla_tracks):
        obj.animation_data_clear()


def _put_under_layers(
    obj: Object, record: Record, pushed: PushedDown, source: tuple[Action | None, Slot]
) -> None:
    """The user's own action takes the bake's place, so that their layers still lie over it."""
    if obj.animation_data.action == pushed.action:
        curves.assign(obj, None)
    if source[0] and curves.curves_of(*source):
        track = obj.animation_data.nla_tracks.new(prev=pushed.layers[0])
        strip = strips.add(track, source[0], source[1], covering=pushed.action.frame_range[:])
        strip.blend_type, influence, strip.extrapolation = record.blending
        strips.set_influence(strip, influence)
    strips.remove(obj, pushed.strips)
    _forget(obj)


def _hand_on(
    obj: Object,
    record: Record,
    pushed: PushedDown,
    source: tuple[Action | None, Slot],
    successor: tuple[Action, Slot],
) -> None:
    if obj.animation_data.action == pushed.action:
        curves.assign(obj, *successor)
    for _, strip in pushed.strips:
        strips.replace_action(strip, *successor)
    kept = Record(record.had_animation_data, source[1], successor[1], record.blending)
    stored = settings(obj).baked
    stored.source, stored.action, stored.record = source[0], successor[0], kept.dumps()


def _forget(obj: Object) -> None:
    stored = settings(obj).baked
    stored.action = stored.source = None
    stored.record = ""
    obj.update_tag(refresh={"OBJECT", "DATA", "TIME"} if obj.data else {"OBJECT", "TIME"})
