"""What a clip keys beside the pose: shape keys, custom properties, materials, a held prop."""

from collections.abc import Iterator
from typing import Any, NamedTuple

import bpy
from bpy.types import ID, Action, FCurve, Object

from ..animation import curves, paths, strips
from ..animation.curves import Channel, Slot
from ..properties import is_driven
from .characters import Character, clip_curves

_STASH = "Nebula Clip"
_PLACING = {*paths.TRANSFORM_PATHS, *paths.DELTA_PATHS}

Share = tuple[Action, Slot]


class Place(NamedTuple):
    """Where a data-block is in a character, which holds for the character's copies too."""

    member: int  # the holder is the first
    way: str  # the data path from that object; empty for the object itself


def blocks_of(obj: Object) -> Iterator[tuple[str, ID]]:
    """An object and the data that can be animated with it, each with the way to it."""
    yield "", obj
    owners: list[tuple[str, Any]] = [("data", obj.data)]
    owners += [
        (f"material_slots[{i}].material", s.material) for i, s in enumerate(obj.material_slots)
    ]
    for way, owner in owners:
        if owner:
            yield way, owner
            for name in ("shape_keys", "node_tree"):
                if inner := getattr(owner, name, None):
                    yield f"{way}.{name}", inner


def block_at(character: Character, place: Place) -> Any:
    obj = (character.holder, *character.members)[place.member]
    return obj.path_resolve(place.way) if place.way else obj


def way_to(character: Character, block: ID) -> tuple[Object, str]:
    """An object that has this data-block, and the data path from there."""
    family = character.holder, *character.members
    return next((obj, way) for obj in family for way, own in blocks_of(obj) if own == block)


def animated_blocks(character: Character) -> dict[ID, Place]:
    """All that could have a share in a clip, but for the holder and what Nebula moves itself."""
    found: dict[ID, Place] = {}
    for member, obj in enumerate((character.holder, *character.members)):
        if not (member and (obj.type == "CAMERA" or is_driven(obj))):
            for way, block in blocks_of(obj):
                if (member or way) and curves.animation_of(block):
                    found.setdefault(block, Place(member, way))
    return found


def property_curves(character: Character, clip: Action) -> dict[Place, dict[Channel, FCurve]]:
    """The clip's curves for all but the transforms of the skeleton."""
    family, found = [character.holder, *character.members], {}
    posed = clip_curves(character, clip)
    for block, place in animated_blocks(character).items():
        if block not in posed and (share := share_of(character.holder, block, clip)):
            found[place] = curves.curves_of(*share)
    for obj, own in posed.items():
        others = {c: v for c, v in own.items() if paths.split_bone(c[0])[1] not in _PLACING}
        found[Place(family.index(obj), "")] = others
    return {
        place: {c: v for c, v in own.items() if curves.plays(v) and not c[0].startswith("nebula.")}
        for place, own in found.items()
    }


def share_of(holder: Object, block: ID, clip: Action) -> Share | None:
    """A data-block's part in a clip: a slot of it, or an action that came with it."""
    held = _held(block)
    labels = {label for label, action, _ in _held(holder) if action == clip and label}
    names = {slot for *_, slot in held} | {curves.slot_named(block)}
    stashed = {action for label, action, _ in held if label not in (None, _STASH)}
    # FBX names a take's actions "Armature|Walk" and "Key|Walk".
    take = "|" in clip.name and bpy.data.actions.get(f"{block.name}|{clip.name.split('|', 1)[1]}")
    options = [(action, slot) for _, action, slot in held if action == clip]
    if curves.HAS_SLOTS:
        options += [(clip, slot) for slot in curves.slots_of(clip, block.id_type) if slot in names]
    options += [(action, slot) for label, action, slot in held if label in labels]
    options += [(take, curves.find_slot(take, None))] if take else []
    options += [
        (action, slot)
        for _, action, slot in held
        if action not in stashed and _is_made_with(action, clip)
    ]
    return next(iter(options), None)


def _is_made_with(action: Action, clip: Action) -> bool:
    """Whether it has the clip's very frames, and is no clip itself."""
    ends = zip(action.frame_range[:], clip.frame_range[:], strict=True)
    keyed = (path for slot in curves.slots_of(action) for path, _ in curves.curves_of(action, slot))
    return all(abs(a - b) < 0.5 for a, b in ends) and not any(p.startswith("pose.") for p in keyed)


def _held(block: ID) -> list[tuple[str | None, Action, Slot]]:
    """The active action, then those in NLA tracks, each with the name of its track."""
    if not (data := curves.animation_of(block)):
        return []
    held = [(None, data.action, curves.slot_of(data))] if data.action else []
    tracks = [track for track in data.nla_tracks if not curves.is_looped(track)]
    found = ((track.name, strip) for track in tracks for strip in curves.strips_of([track]))
    return [*held, *((name, s.action, curves.slot_of(s)) for name, s in found if s.action)]


def release_shares(character: Character, clip: Action) -> None:
    """Stash what the character's data plays of any clip, or that would hide the walk's."""
    holder, parts = character.holder, character.parts
    if not (blocks := animated_blocks(character)):
        return
    clips = {clip, *(action for _, action, _ in _held(holder) if clip_curves(character, action))}
    for block in blocks:
        data = curves.animation_of(block)
        if block in parts or not (data.action and block.is_editable) or data.use_tweak_mode:
            continue
        playing = data.action, curves.slot_of(data)
        if not any(share_of(holder, block, each) == playing for each in clips):
            continue
        if playing not in [(action, slot) for label, action, slot in _held(block) if label]:
            track = data.nla_tracks.new()
            strips.add(track, *playing, covering=data.action.frame_range[:])
            track.name, track.mute, track.lock = _STASH, True, True
        data.action = None
        for (path, index), curve in curves.curves_of(*playing).items():
            if (values := paths.read(block, path)) is not None:
                values[index] = curve.evaluate(curve.range()[0])
                paths.write(block, path, values)
