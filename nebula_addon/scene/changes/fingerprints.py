"""Values that change whenever an input does.

A script can move a key and change the frame in one breath. So the preview compares what its inputs
are, and uses Blender's word that something was edited only to spare reading the slow ones again.
"""

import zlib
from collections.abc import Callable, Hashable, Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any, TypeVar

import bpy
from bpy.types import (
    ID,
    Action,
    AnimData,
    Collection,
    Image,
    Key,
    Mesh,
    NlaStrip,
    NodeTree,
    Object,
    Scene,
)

from ...core.math.rotation_modes import rotation_path
from .. import links
from ..animation import curves, paths
from ..animation.curves import Channel, Slot
from ..bakes.authored import Authored
from ..bakes.record import is_baked, playing_bake
from ..evaluate import meshes
from ..links import Reads
from ..properties import MOTIONS, enabled_groups, is_driven, is_source, settings, uses_nebula
from ..snapshots import Snapshots, checksum, plain_names
from ..versions import start_frame
from . import contents, flags

Value = TypeVar("Value")
_Prints = dict[Hashable, tuple[Hashable, frozenset[int]]]  # each with all the objects that it is of

_PLACING = ("rotation_mode", "hide_render", *paths.DELTA_PATHS)
# Of an object's own settings, those that are not about how it is drawn.
_PARENTING = ("parent_", "use_parent_", "matrix_parent_inverse", "track_axis", "up_axis")
_INSTANCING = ("instance_", "use_instance_")
_BLENDING = ("use_nla", "action_blend_type", "action_influence", "action_extrapolation")
_CHANGES_WITH_TIME = ("frame_current", "frame_float", "matrix")
# From a node to its mapping, that one's curves, and their points.
_DEEPEST = 3


class Cache:
    """Slow readings, such as terrain, kept for as long as their inputs stay the same."""

    def __init__(self) -> None:
        self._entries: dict[Hashable, tuple[Hashable, Any]] = {}

    def fetch(self, name: Hashable, inputs: Hashable, read: Callable[[], Value]) -> Value:
        if name not in self._entries or self._entries[name][0] != inputs:
            self._entries[name] = inputs, read()
        value: Value = self._entries[name][1]
        return value

    def keep(self, name: Hashable, value: object) -> None:
        self._entries[name] = None, value


@dataclass
class Taken:
    """What one look leaves for the next. Objects and armatures are known by their session UIDs."""

    tick: int = 0
    prints: _Prints = field(default_factory=dict)
    armatures: dict[int, Hashable] = field(default_factory=dict)
    indirect: set[int] = field(default_factory=set)  # read through data or a driver
    # Those with a driver that reads another's custom property, which a script sets unflagged.
    unsure: set[int] = field(default_factory=set)


class Fingerprints:
    """The fingerprints of one look at the scene, for which each data-block is read once.

    Without a `cache` they only tell copies of a character apart, and skip what is slow.
    """

    def __init__(self, scene: Scene, cache: Cache | None) -> None:
        self._scene, self._cache = scene, cache
        self._seen: dict[tuple[Any, ...], Any] = {}
        self._still = Snapshots(self.block)
        if cache:
            flags.note_edits()
        self.taken = Taken(flags.now())
        self._kept: _Prints = {}

    def of(self, needs: Reads) -> Hashable:
        """The fingerprint of these objects and all that they read."""
        key = tuple((obj.session_uid, with_shape) for obj, with_shape in needs.items())
        if (found := self.taken.prints.get(key) or self._kept.get(key)) is None:
            reads = links.upstream(needs)
            value = tuple((self.motion(o), self.shape(o) if s else None) for o, s in reads.items())
            found = value, frozenset(obj.session_uid for obj in reads)
        self.taken.prints[key] = found
        return found[0]

    def keep(self, earlier: Taken, edited: set[int]) -> None:
        """Take Blender's word that only these objects, and any armature, were edited since."""
        edited = edited | earlier.unsure
        # A change to any setting of a rig flags its armature, which many may share.
        armatures = (a for a in bpy.data.armatures if a.session_uid in earlier.armatures)
        if edited.isdisjoint(earlier.indirect) and all(
            self._once(self._rest_pose, a) == earlier.armatures[a.session_uid] for a in armatures
        ):
            self._kept = {k: v for k, v in earlier.prints.items() if edited.isdisjoint(v[1])}
            self.taken.indirect |= earlier.indirect

    def motion(self, obj: Object) -> Hashable:
        return self._once(self._motion, obj)

    def shape(self, obj: Object) -> Hashable:
        """The fingerprint of an object's evaluated mesh, its weights or its rig."""
        return self._once(self._recipe, obj), self._once(self._evaluated, obj)

    def output(self, obj: Object) -> Hashable:
        """The fingerprint of all that an object plays, with any bake and the layers over it."""
        return tuple(self._playing(obj.animation_data)) if obj.animation_data else None

    def block(self, block: ID | None) -> Hashable:
        """The fingerprint of an action or a collection. Any other data-block is only named."""
        return block and self._once(self._block, block)

    def keys_in(self, action: Action) -> list[Hashable]:
        """The fingerprint of an action, but for its name."""
        slots = (self._once(_slot, action, slot) for slot in curves.slots_of(action))
        return [*slots, action.frame_range[:]]

    def rig_drivers(self, rig: Object) -> Hashable:
        """The drivers of its bones and its custom properties."""
        drivers = self._once(self._drivers, rig)
        return tuple(each for each in drivers if each[0].startswith(("pose.", '["')))

    def _once(self, read: Callable[..., Value], *arguments: Any) -> Value:
        key = (read.__name__, *arguments)
        if key not in self._seen:
            self._seen[key] = None  # in case it reads itself
            self._seen[key] = read(*arguments)
        value: Value = self._seen[key]
        return value

    def _until_edited(self, read: Callable[[Any], Value], block: ID) -> Value:
        """`read` must look at nothing but the block."""
        if self._cache is None:
            return read(block)
        name = read.__name__, block.id_type, block.name_full
        inputs = _version(block), frozenset(self._still.animated(block))
        return self._cache.fetch(name, inputs, lambda: read(block))

    def _motion(self, obj: Object) -> Hashable:
        still = self._still
        found = [obj.name_full, self._once(self._animation, obj), still.values(obj, _PLACING)]
        found.append(None if playing_bake(obj) else still.values(obj, paths.TRANSFORM_PATHS))
        found += [(c.type, still.struct(c)) for c in links.own_constraints(obj)]
        if obj.parent:
            found += [obj.parent.name_full, still.values(obj, _object_settings(_PARENTING))]
        if _has_settings(obj):
            own = settings(obj)
            found += [own.up_axis, own.is_property_set("up_axis"), own.forward_axis]
            found += [own.format_version, own.baked.record, own.channels]
            found.append(not playing_bake(obj) and self.block(own.baked.source))
            groups = enabled_groups(obj, ("gravity", *MOTIONS))
            found += [(name, still.struct(group)) for name, group in groups.items()]
            found += [own.gravity.enabled and obj.empty_display_size, *own.walk.feet.keys()]
        return tuple(found)

    def _recipe(self, obj: Object) -> tuple[Any, ...]:
        """The fingerprint of the data and the settings that a shape is made from."""
        found = [self._once(self._own_recipe, obj)]
        for block in self._once(links.data_behind, obj):
            self.taken.indirect.add(block.session_uid)
            if isinstance(block, Object):
                found += [self.motion(block), self._once(self._own_recipe, block)]
            else:
                found.append(self._once(self._data, block))
        return tuple(found)

    def _own_recipe(self, obj: Object) -> Hashable:
        still = self._still
        found: list[Hashable] = [(each.type, still.struct(each)) for each in obj.modifiers]
        found += [("PARTICLES", still.struct(system, depth=0)) for system in obj.particle_systems]
        inputs = (i for m in obj.modifiers if m.type == "NODES" for i in links.node_inputs(m))
        found += [
            (name, still.custom(holder, name) if is_item else still.struct(holder))
            for holder, name, is_item in inputs
        ]
        found.append(("INSTANCES", still.values(obj, _object_settings(_INSTANCING))))
        if obj.type == "ARMATURE":
            return *found, self._pose(obj)
        if obj.type != "MESH" or self._cache is None:
            return tuple(found)
        weights = obj.vertex_groups and self._once(self._until_edited, contents.weights, obj.data)
        # An attribute may come to matter only later, where the evaluated shape does not show it.
        is_read = _is_reshaped(obj) and links.can_deform(obj)
        attributes = is_read and self._once(self._until_edited, contents.attributes, obj.data)
        return *found, weights or None, attributes, *obj.vertex_groups.keys()

    def _evaluated(self, obj: Object) -> Hashable:
        if self._cache is None or not _is_reshaped(obj):
            return None
        blocks = [b for b in self._once(links.data_behind, obj) if not isinstance(b, Object)]
        render = self._scene.render
        inputs: list[Hashable] = [start_frame(self._scene), render.fps]
        inputs += [render.use_simplify and render.simplify_subdivision_render + 1]
        inputs += [self._recipe_unposed(obj), *map(_version, blocks)]
        if _is_placed_among_others(obj, self._once(links.data_behind, obj)):
            for other in links.upstream({obj: True}):
                inputs += [self.motion(other), self._once(self._recipe, other)]
                inputs += [_version(other.data)] if other.data else []
        # Copies with the same inputs, such as a crowd's, are evaluated once.
        key = "evaluated", tuple(inputs)
        self._seen[key] = self._cache.fetch(
            ("evaluated", obj.name_full),
            key,
            lambda: self._seen.get(key) or contents.evaluated_shape(self._scene, obj),
        )
        return self._seen[key]

    def _recipe_unposed(self, obj: Object) -> Hashable:
        own, *behind = self._once(self._recipe, obj)
        is_skinning = (type(part) is tuple and part[0] == "ARMATURE" for part in own)
        return *(part for part, skip in zip(own, is_skinning, strict=True) if not skip), *behind

    def _data(self, block: ID) -> Hashable:
        found = [typed_name(block), self._animation(block)]
        if isinstance(block, Mesh):
            found.append(contents.geometry(block))
        elif isinstance(block, Key):
            found += [checksum(key.data, "co", 3) for key in block.key_blocks]
            found += [self._still.struct(key, depth=0) for key in block.key_blocks]
            found.append(self._still.struct(block, depth=0))
        elif isinstance(block, Collection):
            found += [block.instance_offset[:], block.hide_viewport]
        elif block.id_type not in {"IMAGE", "FONT", "CURVES", "POINTCLOUD", "VOLUME"}:
            found.append(self._until_edited(_settings_of, block))
        return tuple(found)

    def _pose(self, rig: Object) -> Hashable:
        still, bones = self._still, rig.pose.bones
        solving, objects, actions = self._until_edited(_solving_of, rig)
        played = [a for a in bpy.data.actions if a.name_full in actions] if actions else []
        return (
            tuple(bones.keys()),
            self._once(self._rest_pose, rig.data),
            still.columns(rig, "pose.bones", paths.TRANSFORM_PATHS),
            # Before Blender 5, a mere look at its Nebula settings adds them to these.
            tuple(still.custom(b, key) for b in bones for key, _ in b.items() if key != "nebula"),
            solving,
            objects,
            tuple(map(self.block, played)),
        )

    def _rest_pose(self, armature: Any) -> Hashable:
        shape = checksum(armature.bones, "matrix_local", 16), checksum(armature.bones, "tail", 3)
        found = *shape, self._until_edited(_bones_of, armature), self._animation(armature)
        self.taken.armatures[armature.session_uid] = found
        return found

    def _animation(self, owner: ID) -> Hashable:
        data = curves.animation_of(owner)
        if data is None:
            return None
        if isinstance(owner, Object) and playing_bake(owner):
            found = [data.use_nla, *self._under_bake(owner)]
        else:
            found = self._playing(data)
        return *found, *(self._once(self._drivers, owner) or () if data.drivers else ())

    def _drivers(self, owner: ID) -> list[tuple[Any, ...]]:
        drivers, data = [], curves.animation_of(owner)
        for curve in data.drivers if data else ():
            driver = curve.driver
            found = [curve.data_path, curve.array_index, curves.checksum(curve)]
            found += [driver.type, driver.expression, driver.use_self]
            for variable in driver.variables:
                found += [variable.name, variable.type]
                found += [self._driver_input(variable, target) for target in variable.targets]
            drivers.append(tuple(found))
        return drivers

    def _playing(self, data: AnimData) -> list[Hashable]:
        found = [getattr(data, name) for name in _BLENDING]
        found.append(data.action and self._once(_slot, data.action, curves.slot_of(data)))
        return [*found, *map(self._strip, curves.strips_of(curves.playing_tracks(data)))]

    def _under_bake(self, obj: Object) -> list[Hashable]:
        """Baked keys and the layers over them are output, so polishing changes no input."""
        authored = Authored(obj)
        found: list[Hashable] = [_checksums(authored.curves)]
        found += map(self._strip, curves.strips_of(authored.tracks))
        moving = authored.curves.keys() | curves.strip_channels(authored.tracks)
        own = "location", rotation_path(obj.rotation_mode), "scale"
        for path in (path for path in own if path not in authored.driven):
            found += [x for i, x in enumerate(authored.still(path)) if (path, i) not in moving]
        return found

    def _strip(self, strip: NlaStrip) -> Hashable:
        timed = {curve.data_path for curve in strip.fcurves} | {"strip_time", "influence"}
        found = [getattr(strip, name) for name in plain_names(type(strip)) if name not in timed]
        if strip.use_animated_influence and all(curve.is_empty for curve in strip.fcurves):
            found.append(strip.influence)
        found += map(curves.checksum, strip.fcurves)
        found += [(modifier.type, self._still.struct(modifier)) for modifier in strip.modifiers]
        return (*found, self.block(strip.action), curves.slot_of(strip))

    def _driver_input(self, variable: Any, target: Any) -> Hashable:
        found = [getattr(target, name) for name in plain_names(type(target))]
        owner, path = (
            self._scene if variable.type == "CONTEXT_PROP" else target.id,
            target.data_path,
        )
        if owner:
            if not (is_own := owner == target.id_data):
                self.taken.indirect.add(owner.session_uid)
            moving = (*_CHANGES_WITH_TIME, *(other for other, _ in self._still.animated(owner)))
            is_still = bool(path) and not path.startswith(moving)
            found += [owner.name_full, is_still and repr(paths.read(owner, path))]
            if is_still and path.endswith("]") and not is_own:
                self.taken.unsure.add(target.id_data.session_uid)
            # A rig's switch, such as IK/FK, does not depend on the keys of its route.
            is_switch = is_still and variable.type == "SINGLE_PROP" and paths.is_custom(path)
            found.append(None if is_own or is_switch else self._once(self._animation, owner))
        return tuple(found)

    def _block(self, block: ID) -> Hashable:
        found: list[Hashable] = [block.name_full]
        if isinstance(block, Action):
            found += self.keys_in(block)
        elif isinstance(block, Collection):
            found += [obj.name_full for obj in block.all_objects]
        return tuple(found)


def typed_name(block: ID) -> str:
    """With its type, as a mesh often has the name of its object."""
    return f"{block.id_type} {block.name_full}"


def _version(block: ID) -> Hashable:
    if isinstance(block, Mesh) and block.is_editmode:
        return None  # an edit counts once it is in the mesh
    return flags.version(block), isinstance(block, Image) and contents.unsaved_pixels(block)


def _digest(values: Iterable[Hashable]) -> int:
    return zlib.crc32(repr(list(values)).encode())


def _named(block: ID | None) -> Hashable:
    return block and block.name_full


def _settings_of(block: ID) -> Hashable:
    still = Snapshots(_named)
    if not isinstance(block, NodeTree):
        return _digest([still.struct(block, _DEEPEST)])
    found: list[Hashable] = [(node.bl_idname, still.struct(node, _DEEPEST)) for node in block.nodes]
    for link in block.links:
        ends = link.from_socket, link.to_socket
        found += [*((end.node.name, end.identifier) for end in ends), link.is_muted]
    return _digest(found)


def _bones_of(armature: Any) -> Hashable:
    found: list[Hashable] = [armature.pose_position, Snapshots(_named).columns(armature, "bones")]
    for bone in armature.bones:
        others = bone.parent, bone.bbone_custom_handle_start, bone.bbone_custom_handle_end
        found += [other and other.name for other in others]
    return _digest(found)


def _solving_of(rig: Object) -> tuple[int, tuple[str, ...], tuple[str, ...]]:
    """A digest of a rig's bone settings and constraints, and the objects and actions in those."""
    read: list[ID] = []

    def listed(block: ID | None) -> bool:
        read.extend([block] if block else [])
        return bool(block)

    still = Snapshots(listed)
    found = [still.columns(rig, "pose.bones", but=paths.TRANSFORM_PATHS)]
    for place, bone in enumerate(rig.pose.bones):
        found += [(place, c.type, still.struct(c)) for c in links.own_constraints(bone)]
    actions = tuple(block.name_full for block in read if isinstance(block, Action))
    return _digest(found), tuple(block.name_full for block in read), actions


def _is_reshaped(obj: Object) -> bool:
    """Whether its data does not tell its shape at rest."""
    if obj.type != "MESH":
        return obj.type in meshes.HAS_SURFACE
    return bool(obj.data.shape_keys) or any(m.type != "ARMATURE" for m in obj.modifiers)


def _is_placed_among_others(obj: Object, behind: list[ID]) -> bool:
    """Whether its shape depends on where it is, or on the objects that its modifiers name."""
    modifiers = [m for m in obj.modifiers if m.type != "ARMATURE"]
    return (
        any(link for modifier in modifiers for link in links.objects_in(modifier))
        or any(getattr(m, "texture_coords", "") == "GLOBAL" for m in modifiers)
        or any(isinstance(block, Object) for block in behind)
    )


@links.once_per_type
def _object_settings(prefixes: tuple[str, ...]) -> list[str]:
    return [name for name in plain_names(Object) if name.startswith(prefixes)]


def _has_settings(obj: Object) -> bool:
    """A panel gives an object its settings just by showing them, which changes no input."""
    if not uses_nebula(obj):
        return False
    has_axes = any(map(settings(obj).is_property_set, ("up_axis", "forward_axis")))
    return has_axes or is_driven(obj) or is_source(obj) or is_baked(obj)


def _slot(action: Action, slot: Slot) -> Hashable:
    return _checksums(curves.curves_of(action, slot))


def _checksums(own: Mapping[Channel, Any]) -> Hashable:
    return tuple((channel, curves.checksum(curve)) for channel, curve in own.items())
