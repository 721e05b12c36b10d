"""Put textures where the FBX and USD exporters find them. The user's images are not changed."""

import hashlib
import re
from collections.abc import Iterator
from contextlib import ExitStack
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import bpy
import numpy as np
from bpy.types import Image, Material

from ...scene.temporary import override, remove_later
from ..atomic_write import write_file

_COLORS, _VALUES = ("Base Color", "Emission Color"), ("Roughness", "Metallic")
_SUFFIXES = {b"\x89PNG": ".png", b"\xff\xd8\xff": ".jpg", b"RIFF": ".webp", b"v/1": ".exr"}


def prepare_for_usd(undo: ExitStack, materials: set[Material], folder: Path) -> list[Path]:
    """Write out the images that have no file, named by content so that shots can share a folder."""
    written = []
    for image, nodes in _nodes_by_image(materials).items():
        if _file_of(image) is None and (data := _bytes_of(image)):
            path = folder / (hashlib.sha256(data).hexdigest()[:20] + _suffix(image, data))
            if not (path.is_file() and path.read_bytes() == data):
                write_file(path, data)
            _replace_image(undo, nodes, path)
            written.append(path)
    return written


def prepare_for_fbx(undo: ExitStack, materials: set[Material]) -> None:
    """The exporter keeps only images that feed a Principled BSDF directly, and one of a name."""
    folder = Path(undo.enter_context(TemporaryDirectory()))
    channels: dict[tuple[Image, int], Image] = {}
    for material in materials:
        _connect_directly(undo, material.node_tree, channels)
    taken: set[str] = set()
    for image, nodes in _nodes_by_image(materials).items():
        if data := _bytes_of(image):
            stem = re.sub(
                r"[^\w.-]", "_", Path(bpy.path.basename(image.filepath) or image.name).stem
            )
            while (name := stem + _suffix(image, data)).casefold() in taken:
                stem += "_"
            taken.add(name.casefold())
            (folder / name).write_bytes(data)
            _replace_image(undo, nodes, folder / name)


def _nodes_by_image(materials: set[Material]) -> dict[Image, list[Any]]:
    found: dict[Image, list[Any]] = {}
    for material in sorted(materials, key=lambda material: material.name_full):
        for node in filter(_has_image, material.node_tree.nodes):
            found.setdefault(getattr(node, "image"), []).append(node)  # noqa: B009
    return found


def _has_image(node: Any) -> bool:
    return node.type == "TEX_IMAGE" and node.image is not None


def _file_of(image: Image) -> Path | None:
    if image.packed_file or image.is_dirty or image.source == "GENERATED":
        return None
    return Path(bpy.path.abspath(image.filepath, library=image.library))


def _bytes_of(image: Any) -> bytes | None:
    """An image as a file would hold it; None if its own is missing."""
    if path := _file_of(image):
        return path.read_bytes() if path.is_file() else None
    if image.packed_file and not image.is_dirty:
        return image.packed_file.data
    # Saving the image itself would mark the user's painting as saved.
    with ExitStack() as undo:
        return _packed(undo, image, _pixels(image)).packed_file.data


def _pixels(image: Any) -> Any:
    pixels = np.empty((len(image.pixels) // 4, 4), np.float32)
    image.pixels.foreach_get(pixels.ravel())
    return pixels


def _packed(undo: ExitStack, like: Any, pixels: Any) -> Any:
    new = bpy.data.images.new(like.name, *like.size, alpha=True, float_buffer=like.is_float)
    image: Any = remove_later(undo, new)
    image.colorspace_settings.name = like.colorspace_settings.name
    image.pixels.foreach_set(pixels.ravel())
    image.pack()
    return image


def _suffix(image: Image, data: bytes) -> str:
    known = (suffix for start, suffix in _SUFFIXES.items() if data.startswith(start))
    return next(known, Path(image.filepath).suffix or f".{image.file_format.lower()}")


def _replace_image(undo: ExitStack, nodes: list[Any], path: Path) -> None:
    old, new = nodes[0].image, remove_later(undo, bpy.data.images.load(str(path)))
    new.colorspace_settings.name, new.alpha_mode = old.colorspace_settings.name, old.alpha_mode
    for node in nodes:
        override(undo, node, "image", new)


def _connect_directly(undo: ExitStack, tree: Any, channels: dict[tuple[Image, int], Image]) -> None:
    """Bypass what a glTF import puts in between: a tint, packed channels, an unlit shader."""
    output = tree.get_output_node("ALL") or tree.get_output_node("CYCLES")
    if output is None:
        return
    surface = output.inputs["Surface"]
    behind = [link.from_node for link in _links_behind(surface)]
    shader = next((node for node in behind if node.type == "BSDF_PRINCIPLED"), None)
    if shader is None:
        if not (texture := next(filter(_has_image, behind), None)):
            return
        shader = _add_node(undo, tree, "ShaderNodeBsdfPrincipled")
        tree.links.new(texture.outputs["Color"], shader.inputs["Base Color"])
    _link(undo, tree, shader.outputs[0], surface)
    for name in _COLORS + _VALUES:
        links = list(_links_behind(socket := shader.inputs[name]))
        if not (texture := next((k.from_node for k in links if _has_image(k.from_node)), None)):
            continue
        split = next((k for k in links if k.from_node.type == "SEPARATE_COLOR"), None)
        if name in _VALUES and split and len(texture.image.pixels):
            key = texture.image, split.from_node.outputs.find(split.from_socket.name)
            if key not in channels:
                channels[key] = _packed(undo, key[0], _pixels(key[0])[:, [key[1]] * 3 + [3]])
                channels[key].name = f"{Path(key[0].name).stem} {name}"
            texture = _add_node(undo, tree, "ShaderNodeTexImage")
            texture.image = channels[key]
        if links[0].from_node != texture:
            _link(undo, tree, texture.outputs["Color"], socket)


def _links_behind(socket: Any) -> Iterator[Any]:
    """The links that lead to a socket, nearest first, but for those that only mask or place."""
    waiting, seen = [socket], set()
    for each in waiting:
        for link in each.links:
            if link.from_node not in seen:
                seen.add(link.from_node)
                yield link
                inputs = link.from_node.inputs
                waiting += [
                    i for i in inputs if i.name not in {"Fac", "Factor", "Vector", "Normal"}
                ]


def _add_node(undo: ExitStack, tree: Any, kind: str) -> Any:
    node = tree.nodes.new(kind)
    undo.callback(tree.nodes.remove, node)
    return node


def _link(undo: ExitStack, tree: Any, source: Any, socket: Any) -> None:
    if (old := socket.links[0].from_socket) != source:
        undo.callback(tree.links.new, old, socket)
        tree.links.new(source, socket)
