"""F-curves in any Blender from 4.2 on. Only this module knows about action slots."""

import zlib
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import cache
from typing import Any

import bpy
import numpy as np
from bpy.types import ID, Action, AnimData, FCurve, NlaStrip, NlaTrack, Object

from ..core.arrays import Floats
from ..core.bezier import Bezier
from . import paths

Channel = tuple[str, int]  # a data path and an array index
Slot = str | None  # an identifier; None where actions have no slots, or none is chosen
# A property's (frames, components) values, or a curve for each of its components.
Keyed = Floats | Sequence[Bezier]

HAS_SLOTS = bpy.app.version >= (4, 4)
_LINEAR, _BEZIER = 1, 2
_FREE = 0
_KEY_VECTORS = ("co", "handle_left", "handle_right")
_KEY_DETAILS = ("interpolation", "easing", "handle_left_type", "handle_right_type", "type")
_INTERFACE = {"show_expanded", "active", "name"}
_KEY_EASING = ("back", "amplitude", "period")


def slots_of(action: Action) -> list[Slot]:
    if not HAS_SLOTS:
        return [None]
    return [s.identifier for s in action.slots if s.target_id_type in {"OBJECT", "UNSPECIFIED"}]


def slot_of(player: AnimData | NlaStrip) -> Slot:
    return player.action_slot.identifier if HAS_SLOTS and player.action_slot else None


def _container(action: Action, slot: Slot, *, create: bool = False) -> Any:
    """What holds the curves: the action itself, or one of its channel bags."""
    if not HAS_SLOTS:
        return action
    found: Any = None if slot is None else action.slots.get(slot)
    if found is None:
        return None
    if create and not action.layers:
        action.layers.new("Layer")
    if create and not action.layers[0].strips:
        action.layers[0].strips.new(type="KEYFRAME")
    strips: Any = action.layers[0].strips if action.layers else ()
    return strips[0].channelbag(found, ensure=create) if strips else None


def curves_of(action: Action | None, slot: Slot) -> dict[Channel, FCurve]:
    container = _container(action, slot) if action else None
    return {(c.data_path, c.array_index): c for c in container.fcurves} if container else {}


def active_curves(owner: ID) -> dict[Channel, FCurve]:
    data = animation_of(owner)
    return curves_of(data.action, slot_of(data)) if data else {}


def animation_of(owner: ID) -> AnimData | None:
    return getattr(owner, "animation_data", None)


def plays(curve: FCurve) -> bool:
    return not (curve.mute or curve.is_empty or (curve.group and curve.group.mute))


def evaluate(curve: FCurve, frames: Floats) -> Floats:
    return np.fromiter(map(curve.evaluate, frames.tolist()), float, len(frames))


def playing_tracks(data: AnimData) -> list[NlaTrack]:
    tracks = [track for track in data.nla_tracks if track.strips] if data.use_nla else []
    return [t for t in tracks if t.is_solo] or [t for t in tracks if not t.mute]


def strips_of(tracks: Iterable[NlaTrack | NlaStrip]) -> Iterator[NlaStrip]:
    for track in tracks:
        for strip in track.strips:
            yield strip
            yield from strips_of([strip])


def strip_channels(tracks: Sequence[NlaTrack]) -> set[Channel]:
    return {c for strip in strips_of(tracks) for c in curves_of(strip.action, slot_of(strip))}


def assign(obj: Object, action: Action | None, slot: Slot = None) -> None:
    data = obj.animation_data or obj.animation_data_create()
    data.action = action
    if HAS_SLOTS and action and slot:
        data.action_slot = action.slots.get(slot)


def own_copy(action: Action | None, slot: Slot, name: str, owner: str) -> tuple[Action, Slot]:
    """A new action that holds this slot's curves and no other's."""
    if action is None or (HAS_SLOTS and slot not in slots_of(action)):
        copy = bpy.data.actions.new(name)
        return copy, copy.slots.new("OBJECT", owner).identifier if HAS_SLOTS else None
    copy = action.copy()
    copy.name, copy.use_fake_user = name, False
    for other in [s for s in copy.slots if s.identifier != slot] if HAS_SLOTS else []:
        copy.slots.remove(other)
    return copy, slot


class CurveWriter:
    """Replaces curves in one slot of an action."""

    def __init__(self, action: Action, slot: Slot) -> None:
        self._container = _container(action, slot, create=True)
        self._existing = curves_of(action, slot)

    def remove(self, channel: Channel) -> None:
        if (old := self._existing.pop(channel, None)) is not None:
            self._container.fcurves.remove(old)

    def _new(self, channel: Channel, group: str) -> FCurve:
        self.remove(channel)
        curve = self._container.fcurves.new(channel[0], index=channel[1])
        if group:
            groups = self._container.groups
            curve.group = groups.get(group) or groups.new(group)
        self._existing[channel] = curve
        return curve

    def key_all(self, frames: Floats, values: Mapping[str, Keyed]) -> dict[Channel, FCurve]:
        keyed = {}
        for path, given in values.items():
            group = _group_name(path)
            for index, column in enumerate(given.T if isinstance(given, np.ndarray) else given):
                channel = path, index
                if isinstance(column, Bezier):
                    keyed[channel] = self._key_bezier(channel, group, column)
                else:
                    keyed[channel] = self._key(channel, group, frames, column)
        return keyed

    def _key_bezier(self, channel: Channel, group: str, bezier: Bezier) -> FCurve:
        curve, count = self._new(channel, group), len(bezier.keys)
        keys = curve.keyframe_points
        keys.add(count)
        # Free handles stay where they are put when a neighbour is edited.
        for name in ("handle_left_type", "handle_right_type"):
            keys.foreach_set(name, np.full(count, _FREE, np.uint8))
        for name, points in zip(_KEY_VECTORS, bezier, strict=True):
            keys.foreach_set(name, points.astype(np.float32).ravel())
        return curve

    def _key(self, channel: Channel, group: str, frames: Floats, values: Floats) -> FCurve:
        """Linear keys, written in bulk. A value that never changes gets one."""
        points = np.column_stack([frames, values]).astype(np.float32)
        if np.ptp(values) <= 1e-7 * max(1.0, abs(values[0])):
            points = points[:1]
        curve = self._new(channel, group)
        keys = curve.keyframe_points
        keys.add(len(points))
        # Handles are written too: `FCurve.update` would cost more than all the rest.
        step = np.gradient(points, axis=0) if len(points) > 1 else np.array([[1, 0]], np.float32)
        for name, offset in zip(_KEY_VECTORS, (0, -step / 3, step / 3), strict=True):
            keys.foreach_set(name, (points + offset).ravel())
        keys.foreach_set("interpolation", np.full(len(points), _LINEAR, np.uint8))
        return curve

    def copy(self, original: FCurve) -> None:
        group = original.group.name if original.group else ""
        curve = self._new((original.data_path, original.array_index), group)
        curve.keyframe_points.add(len(original.keyframe_points))
        for name in (*_KEY_DETAILS, *_KEY_EASING, *_KEY_VECTORS):
            curve.keyframe_points.foreach_set(name, key_values(original, name))
        for name in ("extrapolation", "auto_smoothing", "mute", "lock", "hide"):
            setattr(curve, name, getattr(original, name))
        for modifier in original.modifiers:
            _copy_modifier(modifier, curve.modifiers.new(modifier.type))


def _group_name(path: str) -> str:
    return paths.split_bone(path)[0] or ("Object Transforms" if path in paths.REST else "")


def _copy_modifier(original: Any, copy: Any) -> None:
    # Twice, as some settings limit others.
    for prop in [*original.bl_rna.properties] * 2:
        if not prop.is_readonly:
            setattr(copy, prop.identifier, getattr(original, prop.identifier))
    for point in getattr(original, "control_points", ()):
        added = copy.control_points.add(point.frame)
        added.min, added.max = point.min, point.max


def key_values(curve: FCurve, name: str) -> Any:
    count = len(curve.keyframe_points) * (2 if name in _KEY_VECTORS else 1)
    values = np.empty(count, np.uint8 if name in _KEY_DETAILS else np.float32)
    curve.keyframe_points.foreach_get(name, values)
    return values


def checksum(curve: FCurve) -> int:
    """Changes with anything that changes what the curve plays. It is saved in bakes."""
    interpolation = key_values(curve, "interpolation")
    total = zlib.crc32(interpolation, zlib.crc32(key_values(curve, "co")))
    fanciest = interpolation.max(initial=0)
    shaping = [*_KEY_VECTORS[1:]] if fanciest >= _BEZIER else []
    shaping += ["easing", *_KEY_EASING] if fanciest > _BEZIER else []
    for name in shaping:
        total = zlib.crc32(key_values(curve, name), total)
    rest: list[object] = [plays(curve), curve.extrapolation]
    rest += map(_modifier_values, curve.modifiers)
    rest += [point.co[:] for point in curve.sampled_points]
    return zlib.crc32(repr(rest).encode(), total)


def _modifier_values(modifier: Any) -> list[object]:
    values = [getattr(modifier, name) for name in _modifier_settings(modifier.bl_rna.identifier)]
    points = [(p.frame, p.min, p.max) for p in getattr(modifier, "control_points", ())]
    return [
        modifier.type,
        *(v[:] if hasattr(v, "foreach_get") else v for v in values),
        *points,
    ]


@cache
def _modifier_settings(kind: str) -> list[str]:
    own = getattr(bpy.types, kind).bl_rna.properties
    return [p.identifier for p in own if not p.is_readonly and p.identifier not in _INTERFACE]
