"""Which objects make up a character, and which curves make up its clips."""

import re
from collections.abc import Container, Iterable
from dataclasses import dataclass
from itertools import filterfalse
from typing import Any

from bpy.types import Action, FCurve, Object, Scene

from .. import links
from ..animation import curves, paths
from ..animation.curves import Channel, Slot
from ..bakes.authored import Authored
from ..bakes.record import BAKE_TAG
from ..patches import is_anchor
from ..properties import is_driven, is_performer, is_source, is_vehicle, is_walker, settings

ClipCurves = dict[Object, dict[Channel, FCurve]]


@dataclass(frozen=True)
class Character:
    holder: Object  # has the settings: the armature, or else the top object
    members: list[Object]  # all below it

    @property
    def parts(self) -> list[Object]:
        """The objects that stand in for bones: all of a body with no armature, or IK targets."""
        holder = self.holder
        if holder.type != "ARMATURE" or is_vehicle(holder):
            return [obj for obj in self.members if obj.type not in {"CAMERA", "LIGHT"}]
        empties = [obj for obj in self.members if obj.type == "EMPTY" and obj.parent == holder]
        bones = holder.pose.bones if empties and holder.pose else ()
        solvers: list[Any] = [c for bone in bones for c in bone.constraints if c.type == "IK"]
        targets = {target for ik in solvers for target in (ik.target, ik.pole_target)}
        return [obj for obj in empties if obj in targets and obj.parent_type == "OBJECT"]

    @property
    def meshes(self) -> list[Object]:
        family = (self.holder, *self.members)
        return [obj for obj in family if obj.type == "MESH" and not obj.hide_render]


def character_of(holder: Object, scene: Scene) -> Character:
    return Character(holder, links.descendants(holder, scene.objects))


def find_holder(obj: Object, scene: Scene, planet: Object | None = None) -> Object:
    """The holder, from any object of a character's hierarchy."""
    line = [obj]
    for ancestor in links.ancestors(obj):
        if ancestor == planet or is_source(ancestor) or is_anchor(ancestor):
            break
        line.append(ancestor)
    for member in line:
        if rig := member if member.type == "ARMATURE" else member.find_armature():
            return rig
    for member in line:
        if rigs := [o for o in links.descendants(member, scene.objects) if o.type == "ARMATURE"]:
            return max(rigs, key=lambda rig: len(rig.data.bones))
    return line[-1]


def actor_of(scene: Scene, obj: Object) -> Object:
    """Any object of a walking character or of a vehicle stands for it."""
    if is_driven(obj):
        return obj
    holder = find_holder(obj, scene)
    if is_walker(holder) or is_performer(holder):
        return holder
    return next(filter(is_vehicle, links.ancestors(obj)), obj)


def is_stray_skin(obj: Object) -> bool:
    """Whether it is a mesh that an armature deforms, but that would stay behind when that moves."""
    rig = obj.find_armature() if obj.type == "MESH" else None
    return bool(rig and rig not in links.ancestors(obj) and obj not in links.ancestors(rig))


def stray_skins(holder: Object, scene: Scene) -> list[Object]:
    return [obj for obj in scene.objects if is_stray_skin(obj) and obj.find_armature() == holder]


def path_constraints(holder: Object) -> list[Any]:
    """The constraints that lead a whole skeleton along a curve, which is the route's job."""
    roots = [bone for bone in holder.pose.bones if not bone.parent] if holder.pose else []
    return [
        constraint
        for root in roots
        for constraint in root.constraints
        if constraint.type == "FOLLOW_PATH" and not constraint.mute
        if any(bone.bone.use_deform for bone in root.children_recursive)
    ]


def clip_curves(character: Character, action: Action) -> ClipCurves:
    """The curves that this clip has for each of the character's objects."""
    holder = character.holder
    if holder.type == "ARMATURE":
        options = [curves.curves_of(action, slot) for slot in curves.slots_of(action)]
        counts = [_bone_count(holder, option) for option in options]
        if not any(counts):
            return {}
        found = {holder: options[counts.index(max(counts))]}
        for part in character.parts:
            if share := _target_share(part, action):
                found[part] = curves.curves_of(*share)
    else:
        found = {obj: curves.curves_of(*share) for obj, share in _shares(character, action).items()}
    return {
        obj: {channel: curve for channel, curve in own.items() if curves.plays(curve)}
        for obj, own in found.items()
    }


def clips_of(character: Character, actions: Iterable[Action]) -> list[Action]:
    """The actions that animate this character, with one for each family."""
    actions = (action for action in actions if not action.get(BAKE_TAG))
    if character.holder.type == "ARMATURE" and not character.parts:
        bones = set(character.holder.pose.bones.keys())
        return [action for action in actions if poses_any(action, bones)]
    clips, seen = [], set()
    for action in actions:
        found = clip_curves(character, action)
        members = frozenset(curve for own in found.values() for curve in own.values())
        if members and members not in seen:
            seen.add(members)
            clips.append(action)
    return clips


def poses_any(action: Action, bones: Container[str]) -> bool:
    playing = filter(curves.plays, curves.all_curves(action))
    return any(paths.split_bone(curve.data_path)[0] in bones for curve in playing)


def without_number(name: str) -> str:
    """A name without what Blender adds to tell a copy from its original."""
    return re.sub(r"\.\d{3,}$", "", name)


def clip_name(character: Character, action: Action) -> str:
    """A clip's name without the object's, which importers add to it."""
    name = without_number(action.name)
    for obj in (character.holder, *character.parts):
        own = without_number(obj.name)
        for stem in (name.removesuffix(f"_{own}"), name.removeprefix(f"{own}|")):
            if stem != name:
                return stem
    return action.name


def _bone_count(rig: Object, channels: Iterable[Channel]) -> int:
    return len({paths.split_bone(path)[0] for path, _ in channels} & set(rig.pose.bones.keys()))


def _target_share(target: Object, clip: Action) -> tuple[Action, Slot] | None:
    """An IK target's part in an armature's clip: a slot, or an action that is just as long."""
    held = [(action, slot) for _, action, slot in _held_actions(target)]
    slots = [(clip, slot) for slot in curves.slots_of(clip) if slot == f"OB{target.name}"]
    alike = [share for share in held if abs(_duration(share[0]) - _duration(clip)) < 0.5]
    return next(iter([*(share for share in held if share[0] == clip), *slots, *alike]), None)


def _duration(action: Action) -> float:
    return action.frame_range[1] - action.frame_range[0]


def _shares(character: Character, action: Action) -> dict[Object, tuple[Action, Slot]]:
    """Each object's part in a clip: a slot, or before Blender 4.4 an action of its own."""
    family = (character.holder, *character.parts)
    held = {obj: _held_actions(obj) for obj in family}
    labels = {label for own in held.values() for label, other, _ in own if other == action}
    stem, shares = clip_name(character, action), {}
    for obj, own in held.items():
        options = [(other, slot) for _, other, slot in own if other == action]
        options += [(action, slot) for slot in curves.slots_of(action) if slot == f"OB{obj.name}"]
        options += [(other, slot) for label, other, slot in own if label and label in labels]
        options += [(other, slot) for _, other, slot in own if clip_name(character, other) == stem]
        if options:
            shares[obj] = options[0]
    if len(shares) <= 1 and (None in labels or (not labels and _was_released(character, action))):
        # A hand-made character plays its clip through each object's own action.
        shares = {obj: own[0][1:] for obj, own in held.items() if own and own[0][0] is None}
        if settings(character.holder).walk.route == "KEYS":  # then its own action is its route
            shares.pop(character.holder, None)
        if not labels:
            shares[character.holder] = action, curves.slots_of(action)[0]
    return shares


def _was_released(character: Character, action: Action) -> bool:
    """Whether it was the holder's own action until it became the walk clip."""
    return settings(character.holder).walk.action == action and bool(curves.slots_of(action))


def _held_actions(obj: Object) -> list[tuple[str | None, Action, Slot]]:
    """The active action, then those in NLA tracks, each with the name of its track."""
    authored, data = Authored(obj), obj.animation_data
    held: list[tuple[str | None, Action, Slot]] = []
    if authored.action:
        held.append((None, authored.action, authored.slot))
    for track in filterfalse(curves.is_looped, data.nla_tracks) if data else ():
        strips = [strip for strip in curves.strips_of([track]) if strip.action]
        held += [(track.name, strip.action, curves.slot_of(strip)) for strip in strips]
    return held
