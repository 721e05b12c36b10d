"""Open, import and save files, with errors that name them."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import bpy
from bpy.types import Object, Scene

from ..core.errors import NebulaError

_IMPORTERS: dict[str, tuple[str, dict[str, object]]] = {
    ".glb": ("import_scene.gltf", {}),
    ".gltf": ("import_scene.gltf", {}),
    ".fbx": ("import_scene.fbx", {}),
    ".bvh": ("import_anim.bvh", {"use_fps_scale": True}),
    ".obj": ("wm.obj_import", {}),
    ".ply": ("wm.ply_import", {}),
    ".stl": ("wm.stl_import", {}),
    **dict.fromkeys((".usd", ".usda", ".usdc", ".usdz"), ("wm.usd_import", {})),
}


def new_scene() -> Scene:
    bpy.ops.wm.read_homefile(use_empty=True, use_factory_startup=True)
    return bpy.context.scene


def open_blend(path: Path) -> Scene:
    with _reading(path):
        bpy.ops.wm.open_mainfile(filepath=str(path.absolute()), use_scripts=False)
    return bpy.context.scene


def import_objects(path: Path) -> list[Object]:
    """Add what is in a file to the scene."""
    before, suffix = set(bpy.data.objects), path.suffix.lower()
    with _reading(path):
        if suffix == ".blend":
            _append(path)
        elif suffix in _IMPORTERS:
            name, options = _IMPORTERS[suffix]
            group, _, operator = name.partition(".")
            getattr(getattr(bpy.ops, group), operator)(filepath=str(path.absolute()), **options)
        else:
            known = ", ".join([".blend", *_IMPORTERS])
            raise NebulaError(f'"{path}" is of a kind that cannot be read; use one of {known}')
    return [obj for obj in bpy.context.scene.objects if obj not in before]


def _append(path: Path) -> None:
    libraries: Any = bpy.data.libraries
    with libraries.load(str(path.absolute())) as (available, wanted):
        wanted.objects = available.objects
    for obj in wanted.objects:
        bpy.context.scene.collection.objects.link(obj)


@contextmanager
def _reading(path: Path) -> Iterator[None]:
    if not path.is_file():
        raise NebulaError(
            f'"{path}" {"is not a file" if path.exists() else "does not exist"}; check the path'
        )
    try:
        yield
    except (OSError, RuntimeError) as error:
        raise NebulaError(f'"{path}" cannot be read: {_reason(error)}') from error


def save_blend(path: Path) -> None:
    """Blender writes under a temporary name and then renames, so a failure leaves no half file."""
    preferences = bpy.context.preferences.filepaths
    backups, preferences.save_version = preferences.save_version, 0
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        bpy.ops.wm.save_as_mainfile(filepath=str(path.absolute()), copy=True, compress=True)
    except (OSError, RuntimeError) as error:
        raise NebulaError(f'"{path}" cannot be written: {_reason(error)}') from error
    finally:
        preferences.save_version = backups


def _reason(error: Exception) -> str:
    """An importer's message can be a whole traceback, which ends with the cause."""
    lines = [line for line in str(error).splitlines() if line.strip() and "Location:" not in line]
    return lines[-1].removeprefix("Error: ").strip() if lines else type(error).__name__
