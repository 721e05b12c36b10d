"""What a bake changed on an object, and where its action now is."""

import json
from dataclasses import dataclass, field
from typing import Any, Literal, NamedTuple

from bpy.types import Action, Constraint, FCurve, NlaStrip, NlaTrack, Object

from .. import links
from ..animation import curves
from ..animation.curves import Channel, Slot
from ..properties import settings, uses_nebula
from .matching import match

BAKE_TAG = "nebula_bake"

# An action's blend type, influence and extrapolation.
Blending = tuple[
    Literal["REPLACE", "COMBINE", "ADD", "SUBTRACT", "MULTIPLY"],
    float,
    Literal["NOTHING", "HOLD", "HOLD_FORWARD"],
]
# A constraint's name, type and target; or a track's name, actions and frames.
Traits = tuple[str, str, str]


@dataclass
class Record:
    """Saved in the file as JSON: add fields with defaults, and never change one."""

    had_animation_data: bool = True
    source_slot: Slot = None
    baked_slot: Slot = None
    blending: Blending = ("REPLACE", 1.0, "HOLD")
    values: dict[str, list[float]] = field(default_factory=dict)  # that the keys now hide
    euler_orders: dict[str, str] = field(default_factory=dict)  # of those values, unless XYZ
    unkeyed: dict[str, list[float]] = field(default_factory=dict)  # that a layer may come to hide
    added: list[str] = field(default_factory=list)  # custom properties
    # Muted, each with its place in its list.
    constraints: list[tuple[str, int]] = field(default_factory=list)
    tracks: list[tuple[str, int]] = field(default_factory=list)
    solo: tuple[str, int] | None = None
    # Those whole lists, to know the muted ones after any edit.
    all_constraints: list[Traits] = field(default_factory=list)
    all_tracks: list[Traits] = field(default_factory=list)
    drivers: list[Channel] = field(default_factory=list)
    # Each curve of the baked action with its checksum, to tell what the user has done since.
    keyed: list[tuple[str, int, int]] = field(default_factory=list)
    carried: list[tuple[str, int, int]] = field(default_factory=list)

    def dumps(self) -> str:
        return json.dumps(
            {name: value for name, value in vars(self).items() if value != _EMPTY[name]}
        )

    def find_constraints(self, obj: Object) -> dict[str, Constraint]:
        """The constraints that the bake muted and that are still there, by their names then."""
        if not self.constraints:
            return {}
        present = links.own_constraints(obj)
        return _find(self.constraints, self.all_constraints, present)

    def find_tracks(self, obj: Object, wanted: list[tuple[str, int]]) -> list[NlaTrack]:
        if not (wanted and obj.animation_data):
            return []
        return list(_find(wanted, self.all_tracks, obj.animation_data.nla_tracks[:]).values())


_EMPTY = vars(Record())


def traits_of(item: Constraint | NlaTrack) -> Traits:
    if isinstance(item, NlaTrack):
        actions = [strip.action.name for strip in item.strips if strip.action]
        return item.name, "\n".join(actions), " ".join(f"{s.frame_start:g}" for s in item.strips)
    target = getattr(item, "target", None)
    return item.name, item.type, target.name if target else ""


def _find(wanted: list[tuple[str, int]], then: list[Traits], present: list[Any]) -> dict[str, Any]:
    if then:
        places = match(then, list(map(traits_of, present)), (0, 1, 2), (1, 2), (0, 1), (0, 2))
    else:
        # The record has only the muted ones. Another in the same place may be one, renamed.
        now = [(item.name, None if _has_given_name(item) else i) for i, item in enumerate(present)]
        places = {wanted[old][1]: new for old, new in match(wanted, now, (0,), (1,)).items()}
    return {name: present[places[index]] for name, index in wanted if index in places}


def _has_given_name(item: Any) -> bool:
    """Whether it is called what Blender calls a new one."""
    if isinstance(item, NlaTrack):
        return item.name.startswith(("NlaTrack", "[", *item.strips.keys()))
    return item.name.startswith(item.bl_rna.properties["type"].enum_items[item.type].name)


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


class PushedDown(NamedTuple):
    """A bake in the NLA. What lies above it polishes it, and is no input."""

    strips: list[tuple[NlaTrack, NlaStrip]]
    below: list[NlaTrack]
    layers: list[NlaTrack]  # from the bake's own track up
    top: dict[Channel, FCurve]  # of the active action

    @property
    def action(self) -> Action:
        return self.strips[0][1].action

    @property
    def other_strips(self) -> list[NlaStrip]:
        own = [strip for _, strip in self.strips]
        return [s for s in curves.strips_of(self.layers) if s.action and s not in own]

    @property
    def layered_paths(self) -> set[str]:
        keyed = (curves.curves_of(s.action, curves.slot_of(s)) for s in self.other_strips)
        return {path for channels in (self.top, *keyed) for path, _ in channels}

    @property
    def keyed_settings(self) -> dict[Channel, FCurve]:
        """Keying a setting puts it in the active action, and it is an input all the same."""
        return {c: curve for c, curve in self.top.items() if c[0].startswith("nebula.")}


def is_baked(obj: Object) -> bool:
    return uses_nebula(obj) and bool(settings(obj).baked.record)


def record_of(obj: Object) -> Record | None:
    if not is_baked(obj):
        return None
    stored = settings(obj).baked
    record = Record(**json.loads(stored.record))
    # A bake's own action has a slot in any Blender that knows them.
    if record.source_slot or not record.baked_slot:
        record.source_slot = curves.find_slot(stored.source, record.source_slot)
    return record


def pushed_down(obj: Object) -> PushedDown | None:
    data = obj.animation_data
    if not (data and data.nla_tracks and is_baked(obj)):
        return None
    tracks, action = data.nla_tracks[:], settings(obj).baked.action
    # A stash is muted and locked, and only keeps an action that has been replaced.
    held = [(t, s) for t in tracks if not (t.mute and t.lock) for s in curves.strips_of([t])]
    strips = [(track, strip) for track, strip in held if action and strip.action == action]
    if not (strips or _is_bake(data.action)):  # its strip may have been made single-user
        strips = [(t, strip) for t, strip in held if not t.mute and _is_bake(strip.action)]
    if not strips:
        return None
    level = tracks.index(strips[0][0])
    top = {} if data.use_tweak_mode or _is_bake(data.action) else curves.active_curves(obj)
    return PushedDown(strips, tracks[:level], tracks[level:], top)


def _is_bake(action: Action | None) -> bool:
    return bool(action and action.get(BAKE_TAG))


def playing_bake(obj: Object) -> Action | None:
    """The baked action, active or in a strip, unless the user has put another in its place."""
    if not (obj.animation_data and is_baked(obj)):
        return None
    if pushed := pushed_down(obj):
        return pushed.action
    return obj.animation_data.action if _is_bake(obj.animation_data.action) else None


def replaced_bake(obj: Object) -> bool:
    """Whether the user has given a baked object a new action, which is then its source."""
    return bool(obj.animation_data and obj.animation_data.action) and not playing_bake(obj)


def baked_curves(obj: Object) -> dict[Channel, FCurve]:
    action, record = playing_bake(obj), record_of(obj)
    return _curves_in(action, record) if action and record else {}


def _curves_in(action: Action, record: Record) -> dict[Channel, FCurve]:
    return curves.curves_of(action, curves.find_slot(action, record.baked_slot))


def edits_to(action: Action | None, record: Record, *, quickly: bool = False) -> Edits:
    """`quickly` does not read the baked keys, and so misses edits to them."""
    if action is None:
        return Edits({}, set(), False)
    present = _curves_in(action, record)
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
