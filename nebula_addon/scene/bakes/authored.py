"""An object's animation as the user made it, whether or not it is baked."""

from functools import cached_property
from typing import Any

import numpy as np
from bpy.types import Action, FCurve, NlaTrack, Object

from ...core.math.arrays import Floats
from ...core.math.rotation_modes import from_channels, rotation_path, to_channels
from .. import links
from ..animation import curves, keys, paths
from ..animation.curves import Channel, Slot
from ..animation.keys import Keys
from ..properties import settings
from .record import Edits, Record, edits_to, playing_bake, pushed_down, record_of, replaced_bake

_NO_BAKE, _NO_EDITS = Record(), Edits({}, set(), False)
_MODES = {"rotation_quaternion": "QUATERNION", "rotation_axis_angle": "AXIS_ANGLE"}


class Authored:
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
        pushed = pushed_down(obj) if baked else None
        self._carried = own = curves.curves_of(self.action, self.slot) | edits.own
        if baked:
            own = {channel: curve for channel, curve in own.items() if channel not in edits.deleted}
            own |= pushed.keyed_settings if pushed else {}
        self.curves = {channel: curve for channel, curve in own.items() if curves.plays(curve)}
        self.paths = {path for path, _ in self.curves}
        self.was_solo = record.solo is not None
        self.had_constraints = bool(record.constraints)
        self.driven = {path for path, _ in record.drivers}
        self.tracks: list[NlaTrack] = []
        blend = record.blending[:2]
        if data:
            blend = blend if baked else (data.action_blend_type, data.action_influence)
            if data.nla_tracks:
                playing = [
                    t for t in curves.playing_tracks(data) if not pushed or t in pushed.below
                ]
                self.tracks = list(dict.fromkeys(playing + record.find_tracks(obj, record.tracks)))
            self.driven |= {driver.data_path for driver in data.drivers[:] if not driver.mute}
        self.is_blended = tuple(blend) != ("REPLACE", 1.0)

    @cached_property
    def is_only_keyed(self) -> bool:
        """Whether it has no layers, drivers or constraints at all."""
        is_layered = self.tracks or self.is_blended or self.driven
        return not (is_layered or self.had_constraints or links.own_constraints(self._obj))

    @property
    def drivers(self) -> list[FCurve]:
        """Those that are on, or that only the bake has muted."""
        data, muted = self._obj.animation_data, set(map(tuple, self._record.drivers))
        own = data.drivers[:] if data and self.driven else []
        return [d for d in own if not d.mute or (d.data_path, d.array_index) in muted]

    def is_animated(self, path: str) -> bool:
        if path in self.paths or path in self.driven:
            return True
        return any(path == other for other, _ in curves.strip_channels(self.tracks))

    def is_plain(self, path: str) -> bool:
        """Whether its curves alone give this property."""
        return not (self.tracks or self.is_blended or path in self.driven)

    def keys_of(self, channel: Channel) -> Keys | None:
        """The keys of a curve that plays."""
        if (found := self._keys.get(channel)) is None and channel in self.curves:
            found = self._keys[channel] = keys.read(self.curves[channel])
        return found

    def checksum(self, channel: Channel) -> int:
        """The checksum of a curve that a bake carries over."""
        curve, read = self._carried[channel], self.keys_of(channel)
        return read.checksum if read and read.curve == curve else curves.checksum(curve)

    def still(self, path: str) -> tuple[float, ...]:
        """`still_value` for a transform of the object or a bone, without numpy."""
        value: Any = self._hidden.get(path) or self._obj.path_resolve(path)
        return tuple(value[:])

    def still_value(self, path: str) -> Floats:
        saved = self._hidden.get(path)
        return np.array(paths.read(self._obj, path) if saved is None else saved)

    def values(self, path: str, frames: Floats) -> Floats:
        """A plain property, shaped (frames, components)."""
        rows = self.still_value(path)[:, None].repeat(len(frames), axis=1).T
        for index in range(rows.shape[1]):
            if curve := self.curves.get((path, index)):
                rows[:, index] = curves.evaluate(curve, frames)
        return rows

    @cached_property
    def _hidden(self) -> dict[str, list[float]]:
        return {} if self._record is _NO_BAKE else hidden_values(self._obj, self._record)


def hidden_values(obj: Object, record: Record) -> dict[str, list[float]]:
    """The user's own values of the properties that a bake, or a layer over it, now sets."""
    values = {}
    for path in pushed.layered_paths if (pushed := pushed_down(obj)) else ():
        bone, name = paths.split_bone(path)
        if path in record.unkeyed:
            values[path] = record.unkeyed[path]
        elif bone and name in paths.REST:
            values[path] = paths.REST[name].tolist()
    values |= record.values
    for path, own in record.values.items():
        bone, name = paths.split_bone(path)
        if not (name.startswith("rotation_") and name in paths.REST):
            continue
        # A change of rotation mode converts what is shown, which was the baked rotation.
        owner = obj.pose.bones.get(bone) if bone and obj.pose else obj
        now = owner and path.removesuffix(name) + rotation_path(owner.rotation_mode)
        if now and now not in record.values:
            mode = _MODES.get(name) or record.euler_orders.get(path, "XYZ")
            turn = from_channels(np.array([own]), mode)
            values[now] = to_channels(turn, owner.rotation_mode)[0].tolist()
    return values
