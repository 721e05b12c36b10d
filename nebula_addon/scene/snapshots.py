"""The values of any Blender struct, as something that can be compared.

Animated values are left out, as they change with the frame.
"""

import zlib
from collections.abc import Callable, Container, Hashable, Iterable
from typing import Any

import numpy as np
from bpy.types import ID, Bone, Node, NodeSocket, PoseBone
from mathutils import Matrix

from . import links
from .animation import curves, looped, paths

_SCALARS = {bool, int, float, str}
# What only changes how a thing is shown in an editor.
_INTERFACE = {"rna_type", "name", "active", "is_active", "select", "show_expanded", "lock", "hide"}
_NODE_LAYOUT = {"label", "color", "location", "location_absolute", "width", "height"}
_INTERFACE_PREFIXES = ("bl_", "select_", "open_", "use_nodes", "hide_select", "custom_shape")
# A bone's matrices follow from its channels.
_DERIVED = {"matrix", "matrix_basis"}
_NUMBERS = {"FLOAT": np.float32, "INT": np.int32, "ENUM": np.int32, "BOOLEAN": bool}
# What leads back to its owner, or is read in another way.
_NOT_FOLLOWED = {"animation_data", "node", "parent", "internal_links", "links", "materials"}
_NOT_FOLLOWED |= {"bakes", "panels", "node_warnings", "properties", "nebula"}


class Snapshots:
    def __init__(self, of_block: Callable[[ID | None], Hashable]) -> None:
        """`of_block` stands for each data-block that a struct points to."""
        self._of_block = of_block
        self._animated: dict[ID, set[curves.Channel]] = {}
        self._paths: dict[ID, set[str]] = {}

    def animated(self, owner: ID) -> set[curves.Channel]:
        if owner not in self._animated:
            active = curves.active_curves(owner).items()
            channels = {channel for channel, curve in active if curves.plays(curve)}
            if data := curves.animation_of(owner):
                channels |= curves.strip_channels(curves.playing_tracks(data))
                channels |= {(d.data_path, d.array_index) for d in data.drivers if not d.mute}
                own = looped.own_values(owner).items()
                channels |= {(path, index) for path, values in own for index in range(len(values))}
            self._animated[owner], self._paths[owner] = channels, {path for path, _ in channels}
        return self._animated[owner]

    def struct(self, struct: Any, depth: int = 1) -> Hashable:
        found = [self.values(struct, plain_names(type(struct)))]
        for name, is_collection in _nested_names(type(struct)):
            if is_collection and not depth:
                continue
            value = getattr(struct, name)
            for member in value if is_collection else [value]:
                if member is None or isinstance(member, ID):
                    found.append(self._of_block(member))
                elif depth:
                    found.append(self.struct(member, depth - 1))
        return tuple(found)

    def values(self, struct: Any, names: Iterable[str]) -> Hashable:
        moving = self.animated(struct.id_data)
        prefix, keyed = self._prefix(struct), self._paths[struct.id_data]
        return tuple(
            _still(getattr(struct, name), prefix + name, moving)
            if prefix + name in keyed
            else _plain(getattr(struct, name))
            for name in names
        )

    def columns(
        self, owner: ID, path: str, only: Container[str] = (), but: Container[str] = ()
    ) -> Hashable:
        """A checksum for each setting of an owner's bones, which are read in bulk."""
        bones: Any = owner.path_resolve(path)
        found = {}
        for name, kind, width in _numbers(type(bones[0])) if bones else ():
            if name in only if only else name not in but and name not in _DERIVED:
                found[name] = np.empty((len(bones), width), kind)
                bones.foreach_get(name, found[name].ravel())
        rows = {name: row for row, name in enumerate(bones.keys())}
        for moving, index in self.animated(owner):
            bone, name = paths.split_bone(moving.replace(path, "pose.bones", 1))
            if bone in rows and name in found and index < found[name].shape[1]:
                # As at rest, so that keying a bone that is at rest changes nothing here.
                found[name][rows[bone], index] = (
                    paths.REST[name][index] if name in paths.REST else 0
                )
        return tuple(zlib.crc32((values + 0).tobytes()) for values in found.values())

    def custom(self, holder: Any, key: str) -> Hashable:
        """A custom property."""
        path, value = f'{self._prefix(holder).removesuffix(".")}["{key}"]', holder[key]
        if isinstance(value, ID):
            return self._of_block(value)
        value = value.to_list() if hasattr(value, "to_list") else value
        is_plain = isinstance(value, bool | int | float | str | list)
        return _still(value, path, self.animated(holder.id_data)) if is_plain else None

    def _prefix(self, struct: Any) -> str:
        if isinstance(struct, ID) or not self.animated(struct.id_data):
            return ""
        try:
            return f"{struct.path_from_id()}."
        except ValueError:  # it has no path, so it cannot be animated
            return "?"


def _plain(value: Any) -> Any:
    if type(value) in _SCALARS:
        return value
    if isinstance(value, set):
        return tuple(sorted(value))
    return (
        tuple(x for row in value[:] for x in row[:]) if type(value) is Matrix else tuple(value[:])
    )


def _still(value: Any, path: str, moving: set[curves.Channel]) -> Hashable:
    if not isinstance(plain := _plain(value), tuple):
        return None if (path, 0) in moving else plain
    return tuple(None if (path, index) in moving else x for index, x in enumerate(plain))


def floats(items: Any, name: str, width: int) -> Any:
    values = np.empty((len(items), width), np.float32)
    items.foreach_get(name, values.ravel())
    return values


def checksum(items: Any, name: str, width: int) -> int:
    return zlib.crc32(floats(items, name, width))


def _own_properties(kind: Any) -> list[Any]:
    """A type's properties, without those that add-ons have given it, which come and go."""
    is_extensible = issubclass(kind, ID | Bone | PoseBone | Node | NodeSocket)
    skipped = _INTERFACE | (_NODE_LAYOUT if issubclass(kind, Node) else set())
    skipped |= set(ID.bl_rna.properties.keys()) if issubclass(kind, ID) else set()
    return [
        prop
        for prop in kind.bl_rna.properties
        if prop.identifier not in skipped
        and not prop.identifier.startswith(_INTERFACE_PREFIXES)
        and not (is_extensible and prop.is_runtime)
    ]


@links.once_per_type
def _numbers(kind: Any) -> list[tuple[str, Any, int]]:
    return [
        (prop.identifier, _NUMBERS[prop.type], max(getattr(prop, "array_length", 0), 1))
        for prop in _own_properties(kind)
        if prop.type in _NUMBERS and not prop.is_readonly
    ]


@links.once_per_type
def plain_names(kind: Any) -> list[str]:
    editable = (prop for prop in _own_properties(kind) if not prop.is_readonly)
    return [prop.identifier for prop in editable if prop.type not in {"POINTER", "COLLECTION"}]


@links.once_per_type
def _nested_names(kind: Any) -> list[tuple[str, bool]]:
    return [
        (prop.identifier, prop.type == "COLLECTION")
        for prop in _own_properties(kind)
        if prop.type in {"POINTER", "COLLECTION"} and prop.identifier not in _NOT_FOLLOWED
    ]
