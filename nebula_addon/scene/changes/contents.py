"""Checksums of what is slow to read: evaluated shapes, skin weights and mesh attributes."""

import zlib
from collections.abc import Hashable
from typing import Any

import bmesh
import numpy as np
from bpy.types import Image, Mesh, Object, Scene

from .. import links
from ..evaluate import meshes
from ..evaluate.scratch import scratch_scene
from ..versions import start_frame

# Frames after time zero. Later ones show what a height map or a sculpt does only by then.
_DEFORMED_AT = (0, 23, 241)
_FIELDS = ("value", "vector", "color")
_MOST_PIXELS = 1024**2


def evaluated_shape(scene: Scene, obj: Object) -> Hashable:
    """Checksums of an object's evaluated mesh, before any armature poses it."""
    with scratch_scene(scene, {obj: True}, {}) as scratch:
        copy, found = scratch.copies[obj], []
        for modifier in [each for each in copy.modifiers if each.type == "ARMATURE"]:
            copy.modifiers.remove(modifier)
        for step in _DEFORMED_AT if links.can_deform(copy) else _DEFORMED_AT[:1]:
            scratch.go_to(start_frame(scene) + step)
            with meshes.evaluated_mesh(scratch.evaluated(copy)) as mesh:
                found.append(mesh and geometry(mesh))
    return tuple(found)


def geometry(mesh: Mesh) -> Hashable:
    arrays = meshes.vertices(mesh), meshes.corner_vertices(mesh)
    return len(mesh.edges), len(mesh.polygons), *(zlib.crc32(each.tobytes()) for each in arrays)


def weights(mesh: Mesh) -> int:
    """BMesh gives all of a vertex's weights in one call."""
    copy = bmesh.new()
    try:
        copy.from_mesh(mesh, face_normals=False, vertex_normals=False)
        layer: Any = copy.verts.layers.deform.active
        rows = [vertex[layer].items() for vertex in copy.verts] if layer else []
    finally:
        copy.free()
    pairs = np.array([pair for row in rows for pair in row])
    return zlib.crc32(pairs.tobytes(), zlib.crc32(np.array(list(map(len, rows))).tobytes()))


def attributes(mesh: Mesh) -> Hashable:
    """UVs, creases and the like. Names with a dot are Blender's own, such as the selection."""
    layers: Any = sorted(mesh.attributes, key=lambda layer: layer.name)
    return tuple((each.name, _values(each.data)) for each in layers if each.name[:1] != ".")


def _values(items: Any) -> int | None:
    properties = items[0].bl_rna.properties if items else {}
    prop = next((properties[name] for name in _FIELDS if name in properties), None)
    kind = {"FLOAT": np.float32, "INT": np.int32, "BOOLEAN": bool}.get(prop.type) if prop else None
    if prop is None or kind is None:
        return None
    values = np.empty(len(items) * max(prop.array_length, 1), kind)
    items.foreach_get(prop.identifier, values)
    return zlib.crc32(values.tobytes())


def unsaved_pixels(image: Image) -> int | None:
    """Blender flags no edit of pixels by a script. A large image is too slow to read each time."""
    source: Any = image
    if not image.is_dirty or (count := source.size[0] * source.size[1]) > _MOST_PIXELS:
        return None
    pixels = np.empty(count * image.channels, np.float32)
    source.pixels.foreach_get(pixels)
    return zlib.crc32(pixels.data)
