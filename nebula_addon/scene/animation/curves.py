"""F-curves in any Blender from 4.2 on. Only this module knows about action slots."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import lru_cache
from itertools import islice
from typing import Any

import bpy
import numpy as np
from bpy.types import ID, Action, AnimData, FCurve, NlaStrip, NlaTrack, Object, Scene

from ...core.math.arrays import Floats
from ...core.math.curves.bezier import LINEAR, Bezier
from . import keys, paths
from .keys import checksum as checksum
from .keys import evaluate as evaluate
from .keys import key_values as key_values
from .keys import plays as plays

Channel = tuple[str, int]  # a data path and an array index
Slot = str | None  # an identifier; None where actions have no slots, or none is chosen
# A property's (frames, components) values, or a curve for each of its components.
Keyed = Floats | Sequence[Bezier]
Curve = Floats | Bezier  # an array is the float32 (keys, 2) points of a linear one

HAS_SLOTS = bpy.app.version >= (4, 4)
LOOPED = "nebula_looped"  # see `looped`
_ALIGNED = 3  # such handles stay put when a neighbour is edited
_STILL = 1e-7  # of a channel's value


def slots_of(action: Action, id_type: str = "OBJECT") -> list[Slot]:
    if not HAS_SLOTS:
        return [None]
    return [s.identifier for s in action.slots[:] if s.target_id_type in {id_type, "UNSPECIFIED"}]


def slot_named(block: ID) -> Slot:
    """The slot that Blender would choose for a data-block: its last, or else one of its name."""
    if not HAS_SLOTS:
        return None
    return animation_of(block).last_slot_identifier or f"{block.id_type[:2]}{block.name}"


def slot_of(player: AnimData | NlaStrip) -> Slot:
    slot = player.action_slot if HAS_SLOTS else None
    return slot.identifier if slot else None


def _container(action: Action, slot: Slot, *, create: bool = False) -> Any:
    """What holds the curves: the action itself, or one of its channel bags."""
    if not HAS_SLOTS:
        return action
    found: Any = None if slot is None else action.slots.get(slot)
    if found is None:
        return None
    layers: Any = action.layers
    if not (layers or create):
        return None
    strips = (layers[0] if layers else layers.new("Layer")).strips
    if not (strips or create):
        return None
    return (strips[0] if strips else strips.new(type="KEYFRAME")).channelbag(found, ensure=create)


def curves_of(action: Action | None, slot: Slot) -> dict[Channel, FCurve]:
    container = _container(action, slot) if action else None
    return {(c.data_path, c.array_index): c for c in container.fcurves[:]} if container else {}


def all_curves(action: Action) -> Iterator[FCurve]:
    """Those for any object, one at a time, so that a search can stop early."""
    for container in filter(None, (_container(action, slot) for slot in slots_of(action))):
        yield from container.fcurves


def active_curves(owner: ID) -> dict[Channel, FCurve]:
    data = animation_of(owner)
    return curves_of(data.action, slot_of(data)) if data else {}


def animation_of(owner: ID) -> AnimData | None:
    return getattr(owner, "animation_data", None)


def playing_tracks(data: AnimData) -> list[NlaTrack]:
    if not (data.nla_tracks and data.use_nla):
        return []
    tracks = [track for track in data.nla_tracks if track.strips and not is_looped(track)]
    return [t for t in tracks if t.is_solo] or [t for t in tracks if not t.mute]


def is_looped(track: NlaTrack) -> bool:
    """Whether it is a bake of the properties that loop with a clip, and so no input."""
    return any(strip.action and strip.action.get(LOOPED) for strip in track.strips[:1])


def strips_of(tracks: Iterable[NlaTrack | NlaStrip]) -> Iterator[NlaStrip]:
    for track in tracks:
        for strip in track.strips:
            yield strip
            yield from strips_of([strip])


def strip_channels(tracks: Sequence[NlaTrack]) -> set[Channel]:
    return {c for strip in strips_of(tracks) for c in curves_of(strip.action, slot_of(strip))}


def assign(owner: Object | Scene, action: Action | None, slot: Slot = None) -> None:
    data = owner.animation_data or owner.animation_data_create()
    data.action = action
    choose_slot(data, slot)


def choose_slot(player: AnimData | NlaStrip, slot: Slot) -> None:
    if HAS_SLOTS and player.action and slot and slot_of(player) != slot:
        player.action_slot = player.action.slots.get(slot)


def find_slot(action: Action | None, saved: Slot) -> Slot:
    """A slot that was saved as text may have been renamed, or have come with a newer Blender."""
    if not (HAS_SLOTS and action and action.slots):
        return None
    return saved if saved and action.slots.get(saved) else action.slots[0].identifier


def new_action(name: str, block: ID) -> tuple[Action, Slot]:
    action: Any = bpy.data.actions.new(name)
    return action, action.slots.new(block.id_type, block.name).identifier if HAS_SLOTS else None


def own_copy(action: Action | None, slot: Slot, name: str, owner: str) -> tuple[Action, Slot]:
    """A new action that holds this slot's curves and no other's."""
    if action is None or (HAS_SLOTS and slot not in slots_of(action)):
        copy = bpy.data.actions.new(name)
        return copy, copy.slots.new("OBJECT", owner).identifier if HAS_SLOTS else None
    copy = action.copy()
    copy.name, copy.use_fake_user = name, False
    for other in [s for s in copy.slots[:] if s.identifier != slot] if HAS_SLOTS else []:
        copy.slots.remove(other)
    return copy, slot


class CurveWriter:
    """Replaces curves in one slot of an action."""

    def __init__(self, action: Action, slot: Slot) -> None:
        self._container = _container(action, slot, create=True)
        self._curves = self._container.fcurves
        self.present: dict[Channel, FCurve] = {
            (curve.data_path, curve.array_index): curve for curve in self._curves[:]
        }
        self.checksums: dict[Channel, int] = {}  # of all that it has keyed
        self.key_count = 0

    def remove(self, channel: Channel) -> None:
        if (old := self.present.pop(channel, None)) is not None:
            self._curves.remove(old)

    def clear(self) -> None:
        for channel in list(self.present):
            self.remove(channel)

    def key_all(self, frames: Floats, values: Mapping[str, Keyed]) -> None:
        self.write(as_curves(frames, [values])[0])

    def write(self, curves: Mapping[str, Sequence[Curve]]) -> None:
        for path, each in curves.items():
            made = self._renew(path, range(len(each)), _group_name(path), must_play=True)
            for index, (curve, given) in enumerate(zip(made, each, strict=True)):
                key = self._key_bezier if isinstance(given, Bezier) else self._key_linear
                self.checksums[path, index] = key(curve, given)

    def _renew(
        self, path: str, indices: Sequence[int], group_name: str, must_play: bool = False
    ) -> list[FCurve]:
        # First, as Blender removes a group with its last curve.
        for index in indices:
            self.remove((path, index))
        made = [self._curves.new(path, index=index) for index in indices]
        groups = self._container.groups
        group = group_name and (groups.get(group_name) or groups.new(group_name))
        joins = group and not (must_play and group.mute)
        for index, curve in zip(indices, made, strict=True):
            self.present[path, index] = curve
            if joins:
                curve.group = group
        return made

    def _key_linear(self, curve: FCurve, points: Any) -> int:
        # Smoothing the handles costs more than the keys, and a straight line does not use them.
        # This comes first, as setting it works out the handles of any keys that are there.
        curve.auto_smoothing = "NONE"
        added, count = curve.keyframe_points, len(points)
        added.add(count)
        added.foreach_set("co", points.ravel())
        added.foreach_set("interpolation", bytes([LINEAR]) * count)
        added.handles_recalc()
        self.key_count += count
        return keys.linear_checksum(points)

    def _key_bezier(self, curve: FCurve, bezier: Any) -> int:
        added, count = curve.keyframe_points, len(bezier.keys)
        added.add(count)
        for name in ("handle_left_type", "handle_right_type"):
            added.foreach_set(name, np.full(count, _ALIGNED, np.uint8))
        for name, points in zip(keys.VECTORS, bezier, strict=True):
            added.foreach_set(name, points.astype(np.float32).ravel())
        self.key_count += count
        return checksum(curve)

    def copy(self, original: FCurve) -> None:
        group = original.group.name if original.group else ""
        (curve,) = self._renew(original.data_path, [original.array_index], group)
        curve.keyframe_points.add(len(original.keyframe_points))
        for name in (*keys.DETAILS, *keys.EASING, *keys.VECTORS):
            curve.keyframe_points.foreach_set(name, key_values(original, name))
        for name in ("extrapolation", "auto_smoothing", "mute", "lock", "hide"):
            setattr(curve, name, getattr(original, name))
        for modifier in original.modifiers:
            _copy_modifier(modifier, curve.modifiers.new(modifier.type))


def as_curves(
    frames: Floats, owners: Sequence[Mapping[str, Keyed]]
) -> list[dict[str, Sequence[Curve]]]:
    """Arrays become linear keys, all in one go. A channel that never changes gets only one."""
    dense = [rows.T for own in owners for rows in own.values() if isinstance(rows, np.ndarray)]
    channels = np.concatenate(dense) if dense else np.empty((0, len(frames)))
    points = np.empty((*channels.shape, 2), np.float32)
    points[..., 0], points[..., 1] = frames, channels
    ranges = channels.max(axis=1) - channels.min(axis=1)
    moves = (ranges > _STILL * np.maximum(np.abs(channels[:, 0]), 1.0)).tolist()
    lines = (row if is_moving else row[:1] for row, is_moving in zip(points, moves, strict=True))
    return [
        {
            path: list(islice(lines, given.shape[1])) if isinstance(given, np.ndarray) else given
            for path, given in own.items()
        }
        for own in owners
    ]


@lru_cache(maxsize=4096)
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
