"""Open and save .blend files."""

from collections.abc import Iterable
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import Any, cast

import bpy
from bpy.types import Image, Scene

from ...core.errors import NebulaError
from ...scene.temporary import override
from ...workflows.importing.files import check_version, reading, reason, saved_version


def new_scene() -> Scene:
    bpy.ops.wm.read_homefile(use_empty=True, use_factory_startup=True)
    return bpy.context.scene


def open_blend(path: Path, allow_scripts: bool = False) -> Scene:
    with reading(path):
        check_version(path, saved_version(path))
        bpy.ops.wm.open_mainfile(filepath=str(path.absolute()), use_scripts=allow_scripts)
    check_version(path, tuple(cast(Any, bpy.data.version))[:2])
    return bpy.context.scene


def save_blend(path: Path, images: Iterable[Image] = ()) -> None:
    """Save a copy whose relative paths hold in its folder. These images' become relative."""
    with ExitStack() as undo:
        override(undo, bpy.context.preferences.filepaths, "save_version", 0)
        # Blender rewrites none in a file that has never been saved.
        start = str(Path(bpy.data.filepath or path).absolute().parent)
        for image in images:
            with suppress(ValueError):  # it is on another drive
                override(undo, image, "filepath_raw", bpy.path.relpath(image.filepath, start=start))
        try:
            path.parent.mkdir(parents=True, exist_ok=True)
            bpy.ops.wm.save_as_mainfile(
                filepath=str(path.absolute()), copy=True, compress=True, relative_remap=True
            )
        except (OSError, RuntimeError) as error:
            raise NebulaError(f'"{path}" cannot be written: {reason(error)}') from error
