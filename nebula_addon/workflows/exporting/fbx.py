"""Mend an FBX that holds several skeletons, with the reader and writer of Blender's add-on."""

from collections import defaultdict
from importlib import import_module
from pathlib import Path
from typing import Any

_NAME_END = b"\x00\x01"  # between an element's name and its class
# By a property's type code, the writer's method for it.
_ADDERS = {
    "B": "bool",
    "C": "char",
    "Z": "int8",
    "Y": "int16",
    "I": "int32",
    "L": "int64",
    "F": "float32",
    "D": "float64",
    "R": "bytes",
    "S": "string",
    "b": "bool_array",
    "c": "byte_array",
    "i": "int32_array",
    "l": "int64_array",
    "f": "float32_array",
    "d": "float64_array",
}


def finish(path: Path) -> None:
    root, version = import_module("io_scene_fbx.parse_fbx").parse(str(path))
    sections = {element.id: element.elems for element in root.elems}
    models = {each.props[0]: each.props for each in sections[b"Objects"] if each.id == b"Model"}
    connections = sections[b"Connections"]
    pairs = (each.props[1:3] for each in connections)
    parents = {child: parent for child, parent in pairs if child in models and parent in models}
    _make_names_unique(models, parents)
    # Blender's importer loses the skin of each skeleton that follows one whose skin came before it.
    meshes = {uid for uid, props in models.items() if props[2] == b"Mesh"}
    connections.sort(key=lambda each: each.props[1] in meshes and each.props[2] == 0)
    writer = import_module("io_scene_fbx.encode_bin")
    writer.write(str(path), _encoded(writer, root), version)


def _make_names_unique(models: dict[int, list[Any]], parents: dict[int, int]) -> None:
    """Readers such as three.js find what a curve moves by name alone.

    A skeleton that repeats another's names gets a namespace. An object yields to a bone.
    """
    bones = {uid for uid, props in models.items() if props[2] == b"LimbNode"}
    skeletons = defaultdict(list)
    for bone in bones:
        rig = bone
        while rig in bones and rig in parents:
            rig = parents[rig]
        skeletons[_name(models[rig])].append(models[bone])
    taken: set[bytes] = set()
    for rig_name, own in sorted(skeletons.items()):
        for props in () if taken.isdisjoint(map(_name, own)) else own:
            props[1] = rig_name + b":" + props[1]
        taken.update(map(_name, own))
    for props in (props for uid, props in models.items() if uid not in bones):
        if _name(props) in taken:
            props[1] = props[1].replace(_NAME_END, b"_Object" + _NAME_END)


def _name(props: list[Any]) -> bytes:
    return props[1].partition(_NAME_END)[0]


def _encoded(writer: Any, element: Any) -> Any:
    encoded = writer.FBXElem(element.id)
    for code, value in zip(element.props_type.decode(), element.props, strict=True):
        getattr(encoded, f"add_{_ADDERS[code]}")(value)
    encoded.elems += [_encoded(writer, child) for child in element.elems]
    return encoded
