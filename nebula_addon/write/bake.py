"""Give an object a baked action, and record all that this changes."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import cached_property
from typing import NamedTuple

import bpy
from bpy.types import Action, AnimData, NlaTrack, Object

from ..core.math.arrays import Floats
from ..core.math.rotation_modes import rotation_path
from ..scene import links
from ..scene.animation import curves, paths
from ..scene.animation.curves import Channel, Keyed, Slot
from ..scene.bakes import channels, spares
from ..scene.bakes.authored import Authored
from ..scene.bakes.record import BAKE_TAG, Blending, Record, pushed_down, record_of, traits_of
from ..scene.properties import settings
from ..scene.versions import FORMAT_VERSION, stamp

_PLAIN_BLENDING: Blending = ("REPLACE", 1.0, "HOLD")


def absorbed_paths(authored: Authored, keyed: set[str]) -> set[str]:
    """What NLA tracks and blending animate, if the bake has to take their place."""
    if not (authored.tracks or authored.is_blended or authored.was_solo):
        return set()
    layered = {path for path, _ in curves.strip_channels(authored.tracks)}
    is_solo = any(track.is_solo for track in authored.tracks) or authored.was_solo
    if not (layered & keyed or authored.is_blended or is_solo):
        return set()
    return layered | ({path for path, _ in authored.curves} if authored.is_blended else set())


class Order(NamedTuple):
    """What to key on one object."""

    obj: Object
    authored: Authored
    values: Mapping[str, Keyed]
    absorbs_constraints: bool


class Draft(NamedTuple):
    """A baked action that its object does not play yet."""

    action: Action
    record: Record
    paths: frozenset[str]
    key_count: int
    absorbs_constraints: bool
    absorbs_layers: bool


class Drafts:
    """Baked actions, made a few at a time and given to their objects all at once."""

    def __init__(self) -> None:
        self.by_object: dict[Object, Draft] = {}
        self._made: set[int] = set()  # session UIDs, which outlive an undo

    def add(self, frames: Floats, orders: Sequence[Order]) -> None:
        """Each stage is done for all before the next, which keeps its code in the cache."""
        copies = [self._copy(order) for order in orders]
        writers = [curves.CurveWriter(action, slot) for action, slot in copies]
        keyed = curves.as_curves(frames, [order.values for order in orders])
        for order, writer, own in zip(orders, writers, keyed, strict=True):
            order.authored.edits.repeat_with(writer)
            for switch in _constraint_switches(order.obj) if order.absorbs_constraints else ():
                writer.remove(switch)
            writer.write(own)
        for order, (action, slot), writer in zip(orders, copies, writers, strict=True):
            keyed_paths = set(order.values)
            self.by_object[order.obj] = Draft(
                action,
                _record(order.authored, slot, writer),
                frozenset(keyed_paths),
                writer.key_count,
                order.absorbs_constraints,
                bool(absorbed_paths(order.authored, keyed_paths)),
            )

    def _copy(self, order: Order) -> tuple[Action, Slot]:
        obj, authored = order.obj, order.authored
        if not authored.action and self._spares:
            action = self._spares.pop()
            action.name, slot = _action_name(obj), curves.slots_of(action)[0]
        else:
            source, slot = (authored.action, authored.slot) if authored.action else self._blank
            action, slot = curves.own_copy(source, slot, _action_name(obj), obj.name)
        self._made.add(action.session_uid)
        action[BAKE_TAG], action.use_frame_range = FORMAT_VERSION, False
        return action, slot

    @cached_property
    def _spares(self) -> list[Action]:
        return spares.spare_actions()

    @cached_property
    def _blank(self) -> tuple[Action, Slot]:
        """To be copied, as naming a new slot searches the whole file."""
        action, slot = curves.own_copy(None, None, "~Nebula Blank", "Nebula")
        self._made.add(action.session_uid)
        return action, slot

    @property
    def actions(self) -> dict[Object, tuple[Action, Slot]]:
        return {obj: (each.action, each.record.baked_slot) for obj, each in self.by_object.items()}

    def remove_unattached(self) -> None:
        if left := [a for a in bpy.data.actions if a.session_uid in self._made and not a.users]:
            bpy.data.batch_remove(left)


def _record(authored: Authored, slot: Slot, writer: curves.CurveWriter) -> Record:
    keyed, copied = writer.checksums, authored.edits.own
    return Record(
        baked_slot=slot,
        keyed=[(*channel, total) for channel, total in keyed.items()],
        carried=[
            (*channel, curves.checksum(curve) if channel in copied else authored.checksum(channel))
            for channel, curve in writer.present.items()
            if channel not in keyed
        ],
    )


@contextmanager
def drafting() -> Iterator[Drafts]:
    """Drafts that are not attached by the end leave no trace."""
    drafts = Drafts()
    try:
        yield drafts
    finally:
        drafts.remove_unattached()


def attach(obj: Object, draft: Draft) -> None:
    """The object must have no other bake, but the draft may already be in its strips."""
    action, record, stored = draft.action, draft.record, settings(obj).baked
    kept, pushed = record_of(obj), pushed_down(obj)
    record.had_animation_data = kept.had_animation_data if kept else obj.animation_data is not None
    data = obj.animation_data or obj.animation_data_create()
    if any(path.startswith("[") for path in draft.paths):
        record.added = channels.add_missing(obj, draft.paths)
    _note_values(obj, record, draft.paths)
    if draft.absorbs_constraints and obj.constraints:
        _mute_constraints(obj, record)
    _mute_drivers(data, record, draft.paths)
    if draft.absorbs_layers and data.use_nla:
        _mute_tracks(pushed.below if pushed else data.nla_tracks[:], record)
    if action.name != (name := _action_name(obj)):  # the last bake had it until now
        action.name = name
    if kept:
        record.source_slot, record.blending = kept.source_slot, kept.blending
    else:
        _take_over(obj, record, action)
    stored.action, stored.record = action, record.dumps()
    stamp(obj)
    obj.update_tag(refresh={"OBJECT", "TIME"})


def _take_over(obj: Object, record: Record, action: Action) -> None:
    data = obj.animation_data
    settings(obj).baked.source, record.source_slot = data.action, curves.slot_of(data)
    record.blending = data.action_blend_type, data.action_influence, data.action_extrapolation
    if record.blending != _PLAIN_BLENDING:
        data.action_blend_type, data.action_influence, data.action_extrapolation = _PLAIN_BLENDING
    curves.assign(obj, action, record.baked_slot)


def _note_values(obj: Object, record: Record, keyed: frozenset[str]) -> None:
    for path in sorted(keyed):
        if (own := paths.read(obj, path)) is not None:
            record.values[path] = own.tolist()
            if path.endswith("rotation_euler") and (order := obj.path_resolve(path).order) != "XYZ":
                record.euler_orders[path] = order
    for path in ("location", rotation_path(obj.rotation_mode), "scale"):
        if path not in keyed:
            record.unkeyed[path] = list(getattr(obj, path)[:])


def _action_name(obj: Object) -> str:
    return f"{obj.name} Nebula"


def _constraint_switches(obj: Object) -> list[Channel]:
    """The channels that could turn its constraints on again."""
    constraints = links.own_constraints(obj)
    return [(c.path_from_id(name), 0) for c in constraints for name in ("mute", "enabled")]


def _mute_constraints(obj: Object, record: Record) -> None:
    for index, constraint in enumerate(links.own_constraints(obj)):
        if not constraint.mute:
            constraint.mute = True
            record.constraints.append((constraint.name, index))
    record.all_constraints = list(map(traits_of, links.own_constraints(obj)))
    for driver in obj.animation_data.drivers:
        if (driver.data_path, 0) in _constraint_switches(obj) and not driver.mute:
            driver.mute = True
            record.drivers.append((driver.data_path, 0))


def _mute_drivers(data: AnimData, record: Record, keyed: frozenset[str]) -> None:
    for driver in data.drivers[:]:
        if driver.data_path in keyed and not driver.mute:
            driver.mute = True
            record.drivers.append((driver.data_path, driver.array_index))


def _mute_tracks(tracks: list[NlaTrack], record: Record) -> None:
    record.all_tracks = list(map(traits_of, tracks))
    for index, track in enumerate(tracks):
        if track.is_solo:
            track.is_solo, record.solo = False, (track.name, index)
        if track.strips and not track.mute:
            track.mute = True
            record.tracks.append((track.name, index))
