"""Export the scene's range as one continuous clip."""

import hashlib
import json
import struct
from operator import attrgetter
from pathlib import Path
from typing import Any

import bpy
from bpy.types import Object, Scene

from ...core.errors import NebulaError
from ...core.motions.locomotion import CHANNELS
from ...scene.bakes.channels import channel_path
from ...scene.bakes.record import baked_curves
from ...scene.properties import settings
from ...scene.reader import SceneReader
from ...scene.timing import stretch
from ..atomic_write import write_file
from .files import reason

_EXPORTERS: dict[str, tuple[str, dict[str, object]]] = {
    ".glb": (
        "export_scene.gltf",
        {
            "export_format": "GLB",
            "export_animation_mode": "SCENE",
            "export_anim_scene_split_object": False,
            "use_active_scene": True,
            # The ground that was walked on is the one with its modifiers.
            "export_apply": True,
            "export_cameras": True,
        },
    ),
    ".fbx": (
        "export_scene.fbx",
        {
            "bake_anim_use_all_actions": False,
            "bake_anim_use_nla_strips": False,
            # Dropping keys would let planted feet slide.
            "bake_anim_simplify_factor": 0.0,
            "add_leaf_bones": False,
            "path_mode": "COPY",
            "embed_textures": True,
        },
    ),
    ".usd": (
        "wm.usd_export",
        {
            "export_animation": True,
            "relative_paths": True,
            # Copies would go by their names into one folder, where shots would overwrite them.
            "export_textures": False,
            "export_textures_mode": "KEEP",
            "convert_world_material": False,
        },
    ),
    ".abc": ("wm.alembic_export", {"as_background_job": False}),
}

_GLB_HEADER = struct.Struct("<4sIII4s")  # of the file, and of its first chunk, which is the JSON


def export(scene: Scene, path: Path) -> None:
    """Export the scene in the format of the suffix. This may change the file, so save it first."""
    name, options = _EXPORTERS[path.suffix]
    exporter = attrgetter(name)(bpy.ops)
    try:
        known = exporter.get_rna_type().properties.keys()
    except KeyError:
        cause = f'"{path}": this Blender has no such exporter'
        raise NebulaError(cause, "use one from blender.org") from None
    options = options | {"start": scene.frame_start, "end": scene.frame_end}
    if path.suffix == ".usd":
        _unpack_images(path.parent / "textures")
    scene.frame_set(scene.frame_start)
    try:
        # Some options exist in only some versions.
        result = exporter(filepath=str(path), **{k: v for k, v in options.items() if k in known})
    except (OSError, RuntimeError) as error:
        raise NebulaError(f'"{path}" cannot be written: {reason(error)}') from error
    if "FINISHED" not in result or not path.is_file():
        raise NebulaError(f'"{path}" cannot be written', "--verbose shows why")
    if path.suffix == ".glb":
        _add_channels(scene, path)


def _unpack_images(folder: Path) -> None:
    """Write packed images out for USD, named by content so that shots can share the folder."""
    for image in bpy.data.images:
        if image.packed_file and image.users:
            data: Any = image.packed_file.data
            suffix = Path(image.filepath).suffix or f".{image.file_format.lower()}"
            path = folder / (hashlib.sha256(data).hexdigest()[:20] + suffix)
            if not path.is_file():
                write_file(path, data)
            image.unpack(method="REMOVE")
            image.filepath = str(path)


def _add_channels(scene: Scene, path: Path) -> None:
    """Put locomotion channels in their nodes' extras, as glTF cannot animate a property."""
    tables = {obj.name: table for obj in scene.objects if (table := _channel_table(scene, obj))}
    if not tables:
        return
    data = path.read_bytes()
    magic, version, _, size, kind = _GLB_HEADER.unpack_from(data)
    document, rest = json.loads(data[_GLB_HEADER.size :][:size]), data[_GLB_HEADER.size + size :]
    # A bone may have the name of an object.
    joints = {joint for skin in document.get("skins", ()) for joint in skin["joints"]}
    for index, node in enumerate(document.get("nodes", ())):
        if index not in joints and node.get("name") in tables:
            node.setdefault("extras", {})["nebula_channels"] = tables[node["name"]]
    text = json.dumps(document, separators=(",", ":")).encode()
    text += b" " * (-len(text) % 4)
    total = _GLB_HEADER.size + len(text) + len(rest)
    path.write_bytes(_GLB_HEADER.pack(magic, version, total, len(text), kind) + text + rest)


def _channel_table(scene: Scene, obj: Object) -> dict[str, list[float]] | None:
    keyed = baked_curves(obj) if settings(obj).channels else {}
    found = {name: curve for name in CHANNELS if (curve := keyed.get((channel_path(name), 0)))}
    if not found:
        return None
    frames = range(scene.frame_start, scene.frame_end + 1)
    fps = SceneReader(scene).fps
    table = {"time": [round(frame / fps, 6) for frame in frames]}
    times = [frame * stretch(scene) for frame in frames]
    return table | {name: [round(c.evaluate(f), 5) for f in times] for name, c in found.items()}
