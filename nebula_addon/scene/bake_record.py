"""What a bake changed on an object, and so what the user's own animation still is."""

import json
from dataclasses import dataclass, field
from typing import Any, Literal, NamedTuple

import numpy as np
from bpy.types import Action, FCurve, NlaTrack, Object

from ..core.arrays import Floats
from . import curves, keys, links, paths
from .curves import Channel, Slot
from .keys import Keys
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
        return json.dumps(vars(self))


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


def edits_to(action: Action | None, record: Record, *, quickly: bool = False) -> Edits:
    """`quickly` does not read the baked keys, and so misses edits to them."""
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
        if channel in keyed:
            touched = touched or (not quickly and curves.checksum(curve) != keyed[channel])
            continue
        total = curves.checksum(curve)
        if channel not in carried and total in renamed:
            renamed.remove(total)
        elif total != carried.get(channel):
            own[channel] = curve
    return Edits(own, carried.keys() - present.keys(), touched or bool(renamed))


_NO_BAKE, _NO_EDITS = Record(), Edits({}, set(), False)


class Authored:
    """An object's animation as the user made it, whether or not it is baked."""

    def __init__(self, obj: Object) -> None:
        self._obj, data, baked = obj, obj.animation_data, record_of(obj)
        self._record = record = baked or _NO_BAKE
        self._keys: dict[Channel, Keys] = {}
        self.action: Action | None = data.action if data else None
        self.slot: Slot = curves.slot_of(data) if data else None
        if baked and not replaced_bake(obj):
            self.action, self.slot = settings(obj).baked.source, record.source_slot
        self.edits = edits = (
            edits_to(playing_bake(obj), record, quickly=True) if baked else _NO_EDITS
        )
        self._all_curves = curves.curves_of(self.action, self.slot) | edits.own
        self.curves = {
            channel: curve
            for channel, curve in self._all_curves.items()
            if channel not in edits.deleted and curves.plays(curve)
        }
        self.paths = {path for path, _ in self.curves}
        self.was_solo = record.solo is not None
        self.had_constraints = bool(record.constraints)
        self.driven = {path for path, _ in record.drivers}
        self.tracks: list[NlaTrack] = []
        blend = record.blending[:2]
        if data:
            blend = blend if baked else (data.action_blend_type, data.action_influence)
            muted = [named(data.nla_tracks, *key) for key in record.tracks]
            self.tracks = [*curves.playing_tracks(data), *filter(None, muted)]
            self.driven |= {driver.data_path for driver in data.drivers[:] if not driver.mute}
        self.is_blended = tuple(blend) != ("REPLACE", 1.0)

    @property
    def is_only_keyed(self) -> bool:
        """Whether it has no layers, drivers or constraints at all."""
        is_layered = self.tracks or self.is_blended or self.driven
        return not (is_layered or self.had_constraints or links.own_constraints(self._obj))

    def is_animated(self, path: str) -> bool:
        if path in self.paths or path in self.driven:
            return True
        return any(path == other for other, _ in curves.strip_channels(self.tracks))

    def is_plain(self, path: str) -> bool:
        """Whether its curves alone give this property."""
        return not (self.tracks or self.is_blended or path in self.driven)

    def keys_of(self, channel: Channel) -> Keys | None:
        """Of a curve that plays."""
        return self._read(channel) if channel in self.curves else None

    def checksum(self, channel: Channel) -> int:
        return self._read(channel).checksum

    def _read(self, channel: Channel) -> Keys:
        if (found := self._keys.get(channel)) is None:
            found = self._keys[channel] = keys.read(self._all_curves[channel])
        return found

    def still(self, path: str) -> tuple[float, ...]:
        """`still_value` for a transform of the object or a bone, without numpy."""
        value: Any = self._record.values.get(path) or self._obj.path_resolve(path)
        return tuple(value[:])

    def still_value(self, path: str) -> Floats:
        saved = self._record.values.get(path)
        return np.array(paths.read(self._obj, path) if saved is None else saved)

    def values(self, path: str, frames: Floats) -> Floats:
        """A plain property, shaped (frames, components)."""
        rows = self.still_value(path)[:, None].repeat(len(frames), axis=1).T
        for index in range(rows.shape[1]):
            if curve := self.curves.get((path, index)):
                rows[:, index] = curves.evaluate(curve, frames)
        return rows


def named(collection: Any, name: str, index: int) -> Any:
    """The item that was muted under this name, or else the one now in its place."""
    if index < len(collection) and collection[index].name == name:
        return collection[index]
    return collection.get(name) or (collection[index] if index < len(collection) else None)
