"""Values that change whenever an input does.

Blender does not report every edit: a script can move a key and change the frame in one breath.
So the preview compares what its inputs are, not whether it was told that they changed. Animated
values are left out, as they change with the frame; their curves are taken instead.
"""

import zlib
from collections.abc import Hashable, Iterable
from typing import Any

import numpy as np
from bpy.types import ID, Action, Collection, Key, NodeTree, Object, Texture

from . import curves, links, paths
from .curves import Slot
from .links import Needs
from .properties import settings, uses_nebula

_INTERFACE = {"rna_type", "name", "active", "is_active", "select", "show_expanded", "lock", "hide"}
_INTERFACE |= {"label", "color", "location", "location_absolute", "width", "height"}
_PLAIN_SETTINGS = ("parent_type", "parent_bone", "rotation_mode", "hide_render")
_BLENDING = ("use_nla", "action_blend_type", "action_influence", "action_extrapolation")


class Fingerprints:
    """For one look at the scene: each data-block is read once."""

    def __init__(self) -> None:
        self._seen: dict[tuple[Any, ...], Hashable] = {}
        self._animated: dict[ID, set[curves.Channel]] = {}

    def of(self, needs: Needs) -> Hashable:
        """Of these objects and all that they read."""
        return tuple(
            (self.motion(obj), self.shape(obj) if with_shape else None)
            for obj, with_shape in links.upstream(needs).items()
        )

    def motion(self, obj: Object) -> Hashable:
        return self._once(self._motion, obj)

    def shape(self, obj: Object) -> Hashable:
        return self._once(self._shape, obj)

    def action(self, action: Action | None) -> Hashable:
        """With all its slots."""
        return action and tuple(self._once(_slot, action, s) for s in curves.slots_of(action))

    def clip(self, action: Action | None) -> Hashable:
        return self._reference(action)

    def layers(self, obj: Object) -> Hashable:
        """Which bones are animated by the object's own action, NLA tracks and drivers."""
        return frozenset(path for path, _ in self._channels(obj) if path.startswith("pose."))

    def _once(self, read: Any, *arguments: Any) -> Hashable:
        key = (read.__name__, *arguments)
        if key not in self._seen:
            self._seen[key] = None  # in case it reads itself
            self._seen[key] = read(*arguments)
        return self._seen[key]

    def _motion(self, obj: Object) -> Hashable:
        found = [
            obj.name_full,
            obj.parent and obj.parent.name_full,
            self._once(self._animation, obj),
        ]
        found += [self._value(obj, name, "") for name in _PLAIN_SETTINGS]
        found += [self._value(obj, name, "") for name in paths.TRANSFORM_PATHS + paths.DELTA_PATHS]
        found += [self._struct(constraint) for constraint in links.own_constraints(obj)]
        if obj.parent:
            child: Any = obj
            found += [tuple(map(tuple, child.matrix_parent_inverse)), child.parent_vertices[:]]
        if uses_nebula(obj):
            own = settings(obj)
            found += [own.up_axis, own.is_property_set("up_axis"), own.forward_axis]
            found += [own.format_version, own.baked.record, self.action(own.baked.source)]
            groups = (own.gravity, own.align, own.orbit, own.walk, own.flight, own.jump)
            found += [group.enabled and self._struct(group) for group in groups]
            found += [own.gravity.enabled and obj.empty_display_size]
            found += [foot.name for foot in own.walk.feet]
        return tuple(found)

    def _shape(self, obj: Object) -> Hashable:
        found = [self._struct(modifier) for modifier in obj.modifiers]
        for modifier in obj.modifiers:
            for holder, name, is_item in (
                links.node_inputs(modifier) if modifier.type == "NODES" else ()
            ):
                found.append(self._item(holder, name) if is_item else self._struct(holder))
        data: Any = obj.data
        if obj.type == "MESH":
            found += (
                [len(data.polygons), _crc(data.attributes["position"].data, "vector", 3)]
                if data.vertices
                else []
            )
        elif obj.type == "ARMATURE":
            found.append(self._pose(obj))
        elif data and obj.type in {"CURVE", "SURFACE", "LATTICE"}:
            found.append(self._struct(data, depth=2))
        return (*found, self._reference(getattr(data, "shape_keys", None)))

    def _pose(self, rig: Object) -> Hashable:
        bones, rest = rig.pose.bones, rig.data.bones
        moving = {paths.split_bone(path)[0] for path, _ in self._channels(rig)}
        names = bones.keys()
        still = np.array([name not in moving for name in names], bool)
        found = [tuple(names), _crc(rest, "matrix_local", 16), _crc(rest, "tail_local", 3)]
        found += [zlib.crc32(_floats(bones, "matrix_basis", 16)[still])]
        for bone, is_still in zip(bones, still, strict=True):
            found += [bone.rotation_mode, bone.parent and bone.parent.name]
            found += [self._item(bone, key) for key in bone.keys()] if is_still else []  # noqa: SIM118
            for constraint in links.own_constraints(bone):
                found += [getattr(constraint, name, None) for name in ("subtarget", "chain_count")]
                found += [self._value(constraint, name) for name in ("mute", "influence")]
        return tuple(found)

    def _animation(self, owner: ID) -> Hashable:
        data = curves.animation_of(owner)
        if data is None:
            return None
        found = [getattr(data, name) for name in _BLENDING]
        found.append(data.action and self._once(_slot, data.action, curves.slot_of(data)))
        for track in curves.playing_tracks(data):
            for strip in curves.strips_of([track]):
                keyed = {curve.data_path for curve in strip.fcurves} | {"strip_time"}
                keyed |= set() if strip.use_animated_influence else {"influence"}
                found += [
                    getattr(strip, name) for name in _plain_names(type(strip)) if name not in keyed
                ]
                found += [self.action(strip.action), curves.slot_of(strip)]
                found += map(curves.checksum, strip.fcurves)
        for curve in data.drivers:
            found += [curve.data_path, curve.array_index, curves.checksum(curve)]
            found += [curve.driver.type, curve.driver.expression]
            for variable in curve.driver.variables:
                found += [variable.name, variable.type, *map(self._driver_input, variable.targets)]
        return tuple(found)

    def _driver_input(self, target: Any) -> Hashable:
        found = [getattr(target, name) for name in _plain_names(type(target))]
        owner, path = target.id, target.data_path
        if owner:
            found += [owner.name_full, self._once(self._animation, owner)]
            moving = any(path.startswith(other) for other, _ in self._channels(owner))
            if (
                path
                and not moving
                and not path.startswith(("frame_current", "frame_float", "matrix"))
            ):
                found.append(repr(paths.read(owner, path)))
        return tuple(found)

    def _channels(self, owner: ID) -> set[curves.Channel]:
        if owner not in self._animated:
            channels = {
                c for c, curve in curves.active_curves(owner).items() if curves.plays(curve)
            }
            if data := curves.animation_of(owner):
                channels |= curves.strip_channels(curves.playing_tracks(data))
                channels |= {(d.data_path, d.array_index) for d in data.drivers if not d.mute}
            self._animated[owner] = channels
        return self._animated[owner]

    def _prefix(self, struct: Any) -> str:
        if isinstance(struct, ID) or not self._channels(struct.id_data):
            return ""
        try:
            return f"{struct.path_from_id()}."
        except ValueError:  # it has no path, so it cannot be animated
            return "?"

    def _value(self, struct: Any, name: str, prefix: str | None = None) -> Hashable:
        path = (self._prefix(struct) if prefix is None else prefix) + name
        value, moving = getattr(struct, name), self._channels(struct.id_data)
        if isinstance(value, bool | int | float | str):
            return None if (path, 0) in moving else value
        if isinstance(value, set):
            return frozenset(value)
        flat = value[:] if not hasattr(value, "col") else [x for row in value for x in row]
        return tuple(None if (path, index) in moving else x for index, x in enumerate(flat))

    def _item(self, holder: Any, key: str) -> Hashable:
        path = f'{self._prefix(holder).removesuffix(".")}["{key}"]'
        if any(other == path for other, _ in self._channels(holder.id_data)):
            return None
        value = holder[key]
        if isinstance(value, ID):
            return self._reference(value)
        return tuple(value.to_list()) if hasattr(value, "to_list") else _scalar(value)

    def _struct(self, struct: Any, depth: int = 1) -> Hashable:
        prefix = self._prefix(struct)
        found = [self._value(struct, name, prefix) for name in _plain_names(type(struct))]
        for name, is_collection in _nested_names(type(struct)):
            value = getattr(struct, name)
            for member in value if is_collection and depth else () if is_collection else [value]:
                if member is None or isinstance(member, ID):
                    found.append(self._reference(member))
                elif depth:
                    found.append(self._struct(member, depth - 1))
        return tuple(found)

    def _reference(self, block: ID | None) -> Hashable:
        return block and self._once(self._block, block)

    def _block(self, block: ID) -> Hashable:
        found: list[Hashable] = [block.name_full]
        if isinstance(block, Action):
            found += [self.action(block), block.frame_range[:]]
        elif isinstance(block, Collection):
            found += [obj.name_full for obj in block.all_objects]
        elif isinstance(block, Texture):
            found += [self._animation(block), self._struct(block, depth=2)]
        elif isinstance(block, Key):
            found.append(self._animation(block))
            for key in block.key_blocks:
                found += [self._value(key, "value"), key.mute, _crc(key.data, "co", 3)]
        elif isinstance(block, NodeTree):
            found += [self._animation(block), *(self._struct(node) for node in block.nodes)]
            found += [
                (k.from_socket.as_pointer(), k.to_socket.as_pointer(), k.is_muted)
                for k in block.links
            ]
        return tuple(found)


def _slot(action: Action, slot: Slot) -> Hashable:
    return tuple(
        (channel, curves.checksum(c)) for channel, c in curves.curves_of(action, slot).items()
    )


def _scalar(value: object) -> Hashable:
    return value if isinstance(value, bool | int | float | str) else None


def _floats(items: Any, name: str, width: int) -> Any:
    values = np.empty((len(items), width), np.float32)
    items.foreach_get(name, values.ravel())
    return values


def _crc(items: Any, name: str, width: int) -> int:
    return zlib.crc32(_floats(items, name, width))


def _own_properties(kind: Any) -> Iterable[Any]:
    inherited = ID.bl_rna.properties if issubclass(kind, ID) else ()
    return (
        prop
        for prop in kind.bl_rna.properties
        if prop.identifier not in _INTERFACE
        and prop.identifier not in inherited
        and not prop.identifier.startswith(("bl_", "select_", "open_", "use_nodes"))
    )


@links.once_per_type
def _plain_names(kind: Any) -> list[str]:
    nested = {"POINTER", "COLLECTION"}
    return [
        p.identifier for p in _own_properties(kind) if p.type not in nested and not p.is_readonly
    ]


@links.once_per_type
def _nested_names(kind: Any) -> list[tuple[str, bool]]:
    skipped = {
        "animation_data",
        "node",
        "parent",
        "outputs",
        "internal_links",
        "links",
        "materials",
    }
    skipped |= {"bakes", "panels", "node_warnings", "properties"}
    return [
        (prop.identifier, prop.type == "COLLECTION")
        for prop in _own_properties(kind)
        if prop.type in {"POINTER", "COLLECTION"} and prop.identifier not in skipped
    ]
