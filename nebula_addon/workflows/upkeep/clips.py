"""Keep a walker's clips in the file, and follow renamed bones into them and into bakes.

Blender saves no action that has no user, and renames a bone only in the actions that its rig plays.
"""

import json
import zlib
from collections import defaultdict
from collections.abc import Iterable, Mapping
from functools import cache
from typing import Any

import bpy
from bpy.types import Action, Object

from ...scene.animation import curves, paths
from ...scene.bakes.matching import match
from ...scene.bakes.record import record_of
from ...scene.crowds.edits import given_to_copies
from ...scene.crowds.members import COPY
from ...scene.evaluate.simulations import local_copy
from ...scene.properties import is_walker, settings, uses_nebula
from ...scene.properties.motions.walk import clip_slots, clips_in
from ...scene.snapshots import floats

Renames = Mapping[str, str]  # each old name's new one
_NAME, _REST, _PLACE = range(3)


def follow_renames(objects: Iterable[Object]) -> None:
    """Each rig keeps a list of its bones, to be compared with the next."""
    listed, groups = cache(_bone_list), defaultdict(list)
    for obj in objects:
        if not obj.is_editable or obj.data.is_editmode:
            continue
        if (then := settings(obj).bones) != (now := listed(obj.data)):
            settings(obj).bones = now
            if then:
                groups[obj.data, then].append(obj)
    for (armature, then), rigs in groups.items():
        if renames := _renames(then, listed(armature)):
            _rename_in_actions(rigs, renames)
            for rig in rigs:
                _rename_in_settings(rig, renames)


def note_bones(obj: Object) -> None:
    """List the bones of a rig that Nebula has only now been given."""
    if obj.type == "ARMATURE" and obj.is_editable and not settings(obj).bones:
        settings(obj).bones = _bone_list(obj.data)


def _bone_list(armature: Any) -> str:
    rests = map(zlib.crc32, floats(armature.bones, "matrix_local", 16))
    return json.dumps(dict(zip(armature.bones.keys(), rests, strict=True)))


def _renames(*lists: str) -> Renames:
    rows: Any = ([(*bone, i) for i, bone in enumerate(json.loads(each).items())] for each in lists)
    then, now = rows
    tests: list[tuple[int, ...]] = [(_NAME, _REST), (_PLACE, _REST), (_NAME,), (_REST,)]
    # In Edit Mode a bone may have been both renamed and moved.
    tests += [(_PLACE,)] if len(then) == len(now) else []
    pairs = ((then[old][_NAME], now[new][_NAME]) for old, new in match(then, now, *tests).items())
    return {old: new for old, new in pairs if old != new}


def _rename_in_actions(rigs: list[Object], renames: Renames) -> None:
    """Rename in the clips of rigs that share an armature. A clip that others use is copied."""
    armature = rigs[0].data
    played = {a for obj in bpy.data.objects if obj.data == armature for a in _played_by(obj)}
    actions = {action for rig in rigs for action, *_ in _held_by(rig)} | played
    users = bpy.data.user_map(subset=actions - {None})
    for action in filter(None, actions):
        others = [o for o in users[action] if isinstance(o, Object) and o.data != armature]
        if action not in played:
            _rename_for(rigs, action, renames, in_place=action.is_editable and not others)
            continue
        # Blender has renamed this one, for the others too.
        for data in {other.data for other in others if other.type == "ARMATURE"}:
            back = {new: old for old, new in renames.items() if old in data.bones}
            sharers = [o for o in others if o.data == data and o.is_editable and uses_nebula(o)]
            _rename_for(sharers, action, back, in_place=False)


def _rename_for(rigs: list[Object], action: Action, renames: Renames, in_place: bool) -> None:
    holders = [(group, name) for rig in rigs for own, group, name in _held_by(rig) if own == action]
    if holders and _curves_naming(action, renames):
        renamed = action if in_place else local_copy(action)
        _rename_curves(renamed, renames)
        for group, name in () if in_place else holders:
            setattr(group, name, renamed)


def _held_by(rig: Object) -> list[tuple[Action | None, Any, str]]:
    """The actions in its settings, each with its group and the name of its property."""
    own = settings(rig)
    places = [*clip_slots(own), (own.baked, "source"), (own.baked, "action")]
    return [(getattr(group, name), group, name) for group, name in places]


def _played_by(obj: Object) -> list[Action]:
    data = obj.animation_data
    return [data.action, *(s.action for s in curves.strips_of(data.nla_tracks))] if data else []


def _curves_naming(action: Any, renames: Renames) -> list[Any]:
    """The curves that name these bones, in the slot that has most of them."""
    slots = (curves.curves_of(action, slot).values() for slot in curves.slots_of(action))
    named = ([c for c in own if paths.split_bone(c.data_path)[0] in renames] for own in slots)
    return max(named, key=len, default=[])


def _rename_curves(action: Any, renames: Renames) -> None:
    named = _curves_naming(action, renames)
    groups = {c.group: renames[c.group.name] for c in named if c.group and c.group.name in renames}
    for curve in named:
        curve.data_path = _renamed(curve.data_path, renames)
    # Twice, as two that trade names are at first in each other's way.
    for group, name in [*groups.items()] * 2:
        group.name = name


def _rename_in_settings(rig: Object, renames: Renames) -> None:
    own = settings(rig)
    for foot in own.walk.feet:
        foot.name = renames.get(foot.name, foot.name)
    for footprint in own.walk.footprints:
        footprint.foot = renames.get(footprint.foot, footprint.foot)
    if record := record_of(rig):
        for name in ("values", "euler_orders"):
            by_path = getattr(record, name).items()
            setattr(record, name, {_renamed(path, renames): value for path, value in by_path})
        for name in ("keyed", "carried", "drivers"):
            channels = getattr(record, name)
            setattr(record, name, [(_renamed(path, renames), *rest) for path, *rest in channels])
        # With a stamp from no known Blender, the bake is judged by solving again.
        own.baked.record, own.baked.stamp = record.dumps(), f"-{own.baked.stamp}"


def _renamed(path: str, renames: Renames) -> str:
    bone, _ = paths.split_bone(path)
    if bone is None or bone not in renames:
        return path
    return paths.bone_path(renames[bone]) + path.removeprefix(paths.bone_path(bone))


def keep_clips(objects: Iterable[Object]) -> None:
    of_models = given_to_copies()
    for obj in filter(is_walker, objects):
        clips = clips_in(settings(obj))
        # A crowd's copy has its model's clips, and a model is never changed.
        keep(*(clip for clip in clips if not (obj.get(COPY) and clip in of_models)))


def keep(*actions: Action | None) -> None:
    for action in actions:
        if action and action.is_editable and not (action.use_fake_user or action.get(COPY)):
            action.use_fake_user = True
