"""What a bake changed on an object, and so what the user's own animation still is."""

import json
from dataclasses import asdict, dataclass, field
from typing import Any, Literal, NamedTuple

import numpy as np
from bpy.types import Action, FCurve, Object

from ..core.arrays import Floats
from . import curves, paths
from .curves import Channel, Slot
from .properties import settings, uses_nebula

BAKE_TAG = "nebula_bake"

# An action's blend type, influence and extrapolation.
Blending = tuple[
    Literal["REPLACE", "COMBINE", "ADD", "SUBTRACT", "MULTIPLY"],
    float,
    Literal["NOTHING", "HOLD", "HOLD_FORWARD"],
]


@dataclass
class Record:
    """Saved in the file as JSON: add fields with defaults, and never change one."""

    had_animation_data: bool = True
    source_slot: Slot = None
    baked_slot: Slot = None
    blending: Blending = ("REPLACE", 1.0, "HOLD")
    values: dict[str, list[float]] = field(default_factory=dict)  # that the keys now hide
    added: list[str] = field(default_factory=list)  # custom properties
    # Muted, each with its place in its list in case it is renamed.
    constraints: list[tuple[str, int]] = field(default_factory=list)
    tracks: list[tuple[str, int]] = field(default_factory=list)
    solo: tuple[str, int] | None = None
    drivers: list[Channel] = field(default_factory=list)
    # Each curve of the baked action with its checksum, to tell what the user has done since.
    keyed: list[tuple[str, int, int]] = field(default_factory=list)
    carried: list[tuple[str, int, int]] = field(default_factory=list)

    def dumps(self) -> str:
        return json.dumps(asdict(self))


class Edits(NamedTuple):
    """What the user did to a baked action."""

    own: dict[Channel, FCurve]  # added, or carried over from the source and changed
    deleted: set[Channel]  # carried over
    to_baked_keys: bool

    def repeat_with(self, writer: curves.CurveWriter) -> None:
        for channel in self.deleted:
            writer.remove(channel)
        for curve in self.own.values():
            writer.copy(curve)


def is_baked(obj: Object) -> bool:
    return uses_nebula(obj) and bool(settings(obj).baked.record)


def record_of(obj: Object) -> Record | None:
    return Record(**json.loads(settings(obj).baked.record)) if is_baked(obj) else None


def playing_bake(obj: Object) -> Action | None:
    """The baked action, unless the user has put another in its place."""
    action = obj.animation_data.action if obj.animation_data else None
    return action if action and is_baked(obj) and action.get(BAKE_TAG) else None


def replaced_bake(obj: Object) -> bool:
    """Whether the user has given a baked object a new action, which is then its source."""
    return bool(obj.animation_data and obj.animation_data.action) and not playing_bake(obj)


def edits_to(action: Action | None, record: Record) -> Edits:
    if action is None:
        return Edits({}, set(), False)
    slots = curves.slots_of(action)
    slot = record.baked_slot if record.baked_slot in slots or not slots else slots[0]
    present = curves.curves_of(action, slot)
    keyed = {(path, index): total for path, index, total in record.keyed}
    carried = {(path, index): total for path, index, total in record.carried}
    # Renaming a bone renames its baked curves, which does not make them the user's.
    renamed = [total for channel, total in keyed.items() if channel not in present]
    own, touched = {}, False
    for channel, curve in present.items():
        total = curves.checksum(curve)
        if channel in keyed:
            touched |= total != keyed[channel]
        elif channel not in carried and total in renamed:
            renamed.remove(total)
        elif total != carried.get(channel):
            own[channel] = curve
    return Edits(own, carried.keys() - present.keys(), touched or bool(renamed))


class Authored:
    """An object's animation as the user made it, whether or not it is baked."""

    def __init__(self, obj: Object) -> None:
        self._obj, data = obj, obj.animation_data
        self._record = record = record_of(obj) or Record()
        self.action: Action | None = data.action if data else None
        self.slot: Slot = curves.slot_of(data) if data else None
        if is_baked(obj) and not replaced_bake(obj):
            self.action, self.slot = settings(obj).baked.source, record.source_slot
        found = curves.curves_of(self.action, self.slot)
        self.edits = edits = edits_to(playing_bake(obj), record)
        self.curves = {
            channel: curve
            for channel, curve in (found | edits.own).items()
            if channel not in edits.deleted and curves.plays(curve)
        }
        blend = record.blending[:2]
        if data and not is_baked(obj):
            blend = data.action_blend_type, data.action_influence
        self.tracks = curves.playing_tracks(data) if data else []
        self.tracks += [named(data.nla_tracks, *key) for key in record.tracks] if data else []
        self.tracks = [track for track in self.tracks if track]
        self.is_blended = tuple(blend) != ("REPLACE", 1.0)
        self.was_solo = record.solo is not None
        self.driven = (
            {driver.data_path for driver in data.drivers if not driver.mute} if data else set()
        )
        self.driven |= {path for path, _ in record.drivers}
        self.had_constraints = bool(record.constraints)

    def is_animated(self, path: str) -> bool:
        channels = self.curves.keys() | curves.strip_channels(self.tracks)
        return path in self.driven or any(path == other for other, _ in channels)

    def is_plain(self, path: str) -> bool:
        """Whether its curves alone give this property."""
        return not (self.tracks or self.is_blended or path in self.driven)

    def still_value(self, path: str) -> Floats:
        saved = self._record.values.get(path)
        return np.array(paths.read(self._obj, path) if saved is None else saved)

    def values(self, path: str, frames: Floats) -> Floats:
        """A plain property, shaped (frames, components)."""
        rows = np.tile(self.still_value(path), (len(frames), 1))
        for index in range(rows.shape[1]):
            if curve := self.curves.get((path, index)):
                rows[:, index] = curves.evaluate(curve, frames)
        return rows


def named(collection: Any, name: str, index: int) -> Any:
    """The item that was muted under this name, or else the one now in its place."""
    if index < len(collection) and collection[index].name == name:
        return collection[index]
    return collection.get(name) or (collection[index] if index < len(collection) else None)
