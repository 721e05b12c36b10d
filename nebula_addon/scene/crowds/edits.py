"""Tell the copies that are still as scattering left them from those that the user has changed.

Each copy is marked with checksums of itself. The data-blocks that the copies were given are listed
on their collection, so that a rename or an edit of shared data changes no copy.
"""

import json
import zlib
from collections import Counter
from collections.abc import Hashable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from typing import Any, NamedTuple

import bpy
from bpy.types import ID, Collection, Mesh, Object

from ...core.math.rotation_modes import rotation_path
from .. import links
from ..animation import curves, looped, paths
from ..bakes.record import edits_to, is_baked, playing_bake, pushed_down, record_of
from ..bakes.unbake import unbake_copy
from ..changes import contents
from ..evaluate.simulations import inert_copy
from ..properties import MOTIONS, enabled_groups, settings, uses_nebula
from ..properties.motions.sway import sway_roots
from ..properties.motions.walk import clips_in
from ..snapshots import Snapshots, checksum, plain_names
from . import members
from .fit import recorded_facts
from .members import COPY, MEMBER, stem

_MARK, _GIVEN = "nebula_as_scattered", "nebula_given"  # on a copy, and on its collection
_BLENDER = "{}.{}".format(*bpy.app.version)
# These follow from the frame, or are in the checksum that any Blender can compare.
_NOT_SETTINGS = ("matrix_", "dimensions", "active_", "rotation_", *paths.TRANSFORM_PATHS)
_DRAWN = {"phase", "axis", "duration", "day_length"}

Family = list[Object]  # a member, then its parts


class Census(NamedTuple):
    """A member's slot is its place in the crowd's count."""

    unchanged: dict[int, Family]
    edited: dict[int, Family]
    others: list[Object]  # duplicates, and parts that have lost their member

    @property
    def replaceable(self) -> set[Object]:
        return {obj for family in self.unchanged.values() for obj in family}


class _Checksums(NamedTuple):
    drawn: int  # what scattering varies from one copy to the next
    common: int
    particular: int  # each Blender has properties of its own
    blocks: tuple[ID, ...]


def census(collection: Collection | None) -> Census:
    found = Census({}, {}, [])
    if collection is None:
        return found
    families, given = members.families_in(collection), collection.get(_GIVEN, {})
    looks, elsewhere = _looks(families), _in_other_collections(collection)

    def is_as_marked(obj: Object, family: Family) -> bool:
        mark, look = json.loads(obj.get(_MARK, "{}")), looks[obj]
        if obj in elsewhere or "blocks" not in mark or _is_polished(obj):
            return False
        blocks = [block for index in mark["blocks"] if (block := given.get(str(index)))]
        particular = mark["particular"] if mark["blender"] == _BLENDER else look.particular
        then = _Checksums(mark["drawn"], mark["common"], particular, tuple(blocks))
        return then == look and mark["size"] == len(family)

    # A duplicate comes after its original.
    for family in families:
        slot = json.loads(family[0].get(_MARK, "{}")).get("slot")
        if slot is None or slot in found.unchanged or slot in found.edited:
            found.others.extend(family)
        elif all(is_as_marked(obj, family) for obj in family):
            found.unchanged[slot] = family
        else:
            found.edited[slot] = family
    return found


def mark(collection: Collection, by_slot: Mapping[int, Object]) -> None:
    """Record that these members, and no others, are as scattering left them."""
    slots, given = {obj: slot for slot, obj in by_slot.items()}, dict[ID, int]()
    families = [family for family in members.families_in(collection) if family[0] in slots]
    looks = _looks(families)
    for family in families:
        for obj in family:
            blocks = [given.setdefault(block, len(given)) for block in looks[obj].blocks]
            own = {"slot": slots.get(obj), "size": len(family), "blender": _BLENDER}
            obj[_MARK] = json.dumps(looks[obj]._asdict() | own | {"blocks": blocks})
    collection[_GIVEN] = {str(index): block for block, index in given.items()}


def mark_unmarked() -> None:
    """A crowd of .blend format 1 may have no marks. There, a member unlike its kind is edited."""
    for collection in (
        collection for collection in _crowd_collections() if collection.get(_GIVEN) is None
    ):
        crowd = collection[members.OWNER]
        count = recorded_facts(crowd).get("crowd.count", settings(crowd).crowd.count)
        families = [each for each in members.families_in(collection) if each[0][COPY] == MEMBER][
            :count
        ]
        looks, models = _looks(families), {stem(m.name) for m in members.models_of(crowd)}
        names = [stem(family[0].name) for family in families]
        kinds = [tuple(looks[obj][1:] for obj in family) for family in families]
        named, alike, usual = Counter(names), Counter(kinds), {}
        for slot, ((member, *_), name, kind) in enumerate(zip(families, names, kinds, strict=True)):
            member[_MARK] = json.dumps({"slot": slot})
            if 2 * alike[kind] > named[name] and (name in models or named[name] > 1):
                usual[slot] = member
        mark(collection, usual)


@contextmanager
def not_as_edits() -> Iterator[None]:
    """Let Nebula itself change members, as when it moves the origin, without that counting."""
    mark_unmarked()
    unchanged = {collection: census(collection).unchanged for collection in _crowd_collections()}
    try:
        yield
    finally:
        for collection, families in unchanged.items():
            mark(collection, {slot: family[0] for slot, family in families.items()})


def given_to_copies() -> set[ID]:
    return {
        block
        for collection in _crowd_collections()
        for block in collection.get(_GIVEN, {}).values()
        if block
    }


def unmark(collection: Collection, objects: Iterable[Object]) -> None:
    """Hand these copies over to the user. The others in the collection must be marked again."""
    collection[_GIVEN] = {}
    for obj in objects:
        for key in (COPY, _MARK):
            obj.pop(key, None)


def disown(collection: Collection) -> None:
    for key in (members.OWNER, _GIVEN):
        collection.pop(key, None)


def _crowd_collections() -> list[Collection]:
    return [each for each in bpy.data.collections if each.get(members.OWNER) and each.is_editable]


def _in_other_collections(collection: Collection) -> set[Object]:
    everything = (*bpy.data.collections, *(scene.collection for scene in bpy.data.scenes))
    return {obj for each in everything if each != collection for obj in each.objects}


def _is_polished(obj: Object) -> bool:
    record = record_of(obj)
    return bool(record and (pushed_down(obj) or edits_to(playing_bake(obj), record).to_baked_keys))


def _looks(families: list[Family]) -> dict[Object, _Checksums]:
    """A bake is no edit, so a baked one is seen through a copy that is cleared."""
    made: list[Any] = []
    found = {}
    try:
        for family in families:
            bones = {name for obj in family if obj.pose for name in obj.pose.bones.keys()}  # noqa: SIM118
            for obj in family:
                seen, record = obj, record_of(obj)
                if is_baked(obj) or looped.own_values(obj):
                    made.append(seen := inert_copy(obj))
                    made.append(unbake_copy(seen))
                still = Snapshots(lambda _: None)
                common = stem(obj.name), _common(seen, still, record.added if record else [])
                found[obj] = _Checksums(
                    _checksum(_drawn(seen, still)),
                    _checksum(common),
                    _checksum(_without(bones, _particular(seen, still))),
                    tuple(block for block in _blocks(seen) if block not in (seen, *family)),
                )
    finally:
        if made:
            bpy.data.batch_remove(list(filter(None, made)))
    return found


def _drawn(obj: Object, still: Snapshots) -> Hashable:
    placing = "location", "scale", "rotation_mode", rotation_path(obj.rotation_mode)
    found: list[Hashable] = [still.values(obj, (*placing, *paths.DELTA_PATHS))]
    if obj.animation_data and _is_its_own(obj.animation_data.action):
        found += sorted(map(curves.checksum, curves.active_curves(obj).values()))
    if isinstance(mesh := obj.data, Mesh) and mesh.get(COPY):
        shapes = mesh.shape_keys.key_blocks if mesh.shape_keys else ()
        found += [contents.geometry(mesh), *(checksum(key.data, "co", 3) for key in shapes)]
    return *found, *(setting for setting in _settings(obj, still) if setting[0] in _DRAWN)


def _common(obj: Object, still: Snapshots, added: list[str]) -> Hashable:
    """What every version of Blender and of Nebula reads alike."""
    found: list[Hashable] = [still.values(obj, ["hide_render"])]
    found.append(obj.parent and still.values(obj, ["matrix_parent_inverse"]))
    found += [each.type for each in (*obj.modifiers, *links.own_constraints(obj))]
    keys = (key for key in obj.keys() if not key.startswith("nebula") and key not in added)  # noqa: SIM118
    found += [(key, value) for key in sorted(keys) if (value := still.custom(obj, key)) is not None]
    found += [setting for setting in _settings(obj, still) if setting[0] not in _DRAWN]
    if data := obj.animation_data:
        found += [(s.frame_start, s.frame_end) for s in curves.strips_of(data.nla_tracks)]
        found += [curve.driver.expression for curve in data.drivers]
    bones: Any = obj.pose.bones if obj.pose else ()
    swaying = sway_roots(obj)
    for bone in bones:
        found += [] if bone.matrix_basis.is_identity else _posed_values(bone, still)
        found += [constraint.type for constraint in links.own_constraints(bone)]
        found += _given_values(bone.nebula.sway, still) if bone in swaying else []
    return tuple(found)


def _posed_values(bone: Any, still: Snapshots) -> list[Hashable]:
    """The values of a bone's channels that are neither animated nor at rest."""
    names = "location", rotation_path(bone.rotation_mode), "scale"
    rows: Any = still.values(bone, names)
    return [
        (name, index, value)
        for name, row in zip(names, rows, strict=True)
        for index, value in enumerate(row)
        if value not in (None, paths.REST[name][index])
    ]


def _settings(obj: Object, still: Snapshots) -> list[tuple[str, Hashable]]:
    if not uses_nebula(obj):
        return []
    own = settings(obj)
    groups = enabled_groups(obj, ("gravity", *MOTIONS)).values()
    found = [value for group in groups for value in _given_values(group, still)]
    return found and [*found, ("", (own.up_axis, own.forward_axis, own.channels))]


def _given_values(group: Any, still: Snapshots) -> list[tuple[str, Hashable]]:
    """The settings that were set, so that one which Nebula gains later changes nothing."""
    found = []
    for name, prop in group.bl_rna.properties.items():
        if prop.type == "COLLECTION":
            found += [each for item in getattr(group, name) for each in _given_values(item, still)]
        elif prop.type not in {"POINTER", "STRING"} and group.is_property_set(name):
            found.append((name, still.values(group, [name])))
    return found


def _particular(obj: Object, still: Snapshots) -> Hashable:
    found: list[Hashable] = [still.values(obj, _object_settings(_NOT_SETTINGS))]
    found += map(still.struct, obj.modifiers)
    inputs = (each for m in obj.modifiers if m.type == "NODES" for each in links.node_inputs(m))
    found += [still.custom(h, name) if is_item else still.struct(h) for h, name, is_item in inputs]
    for owner in (obj, *(obj.pose.bones if obj.pose else ())):
        found += map(still.struct, links.own_constraints(owner))
    return tuple(found)


@links.once_per_type
def _object_settings(left_out: tuple[str, ...]) -> list[str]:
    return [name for name in plain_names(Object) if not name.startswith(left_out)]


def _blocks(obj: Any) -> list[ID]:
    found = [obj.data, obj.instance_collection]
    found += [slot.material for slot in obj.material_slots if slot.link == "OBJECT"]
    found += [link.target for link in links.links_of(obj, True)]
    found += [modifier.node_group for modifier in obj.modifiers if modifier.type == "NODES"]
    if data := obj.animation_data:
        found += [None if _is_its_own(data.action) else data.action]
        found += [strip.action for strip in curves.strips_of(data.nla_tracks)]
    if uses_nebula(obj):
        walk, orbit = settings(obj).walk, settings(obj).orbit
        found += clips_in(settings(obj))
        found += [walk.planet, walk.ground, walk.target, walk.curve]
        found.append(orbit.center)
    return list(filter(None, found))


def _is_its_own(action: ID | None) -> bool:
    return bool(action and action.get(COPY) == MEMBER)


def _without(names: set[str], value: Any) -> Any:
    """Renaming a bone of the model renames it in every copy."""
    if isinstance(value, tuple):
        return [_without(names, part) for part in value]
    return None if isinstance(value, str) and value in names else value


def _checksum(value: object) -> int:
    return zlib.crc32(repr(value).encode())
