"""Export the scene's range as one continuous clip."""

import hashlib
from operator import attrgetter
from pathlib import Path
from typing import Any

import bpy
from bpy.types import Scene

from ...core.errors import NebulaError
from ..atomic_write import write_file
from .files import reason
from .glb_channels import add_channels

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


def export(scene: Scene, path: Path) -> None:
    """This may change the open file, so save it first."""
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
        add_channels(scene, path)


def _unpack_images(folder: Path) -> None:
    """USD can only refer to files. Each is named by its content, so shots can share the folder."""
    for image in bpy.data.images:
        if image.packed_file and image.users:
            data: Any = image.packed_file.data
            suffix = Path(image.filepath).suffix or f".{image.file_format.lower()}"
            path = folder / (hashlib.sha256(data).hexdigest()[:20] + suffix)
            if not path.is_file():
                write_file(path, data)
            image.unpack(method="REMOVE")
            image.filepath = str(path)
