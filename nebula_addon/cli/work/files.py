"""Open, import and save files, and find the other files and the scripts that they need."""

import gzip
import json
import re
import zlib
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from importlib import import_module
from operator import attrgetter
from pathlib import Path
from typing import Any, cast
from urllib.parse import unquote

import bpy
from bpy.types import ID, Object, Scene

from ...core.errors import NebulaError, first_few
from ...scene.animation import curves
from .. import limits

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

_MOST_NAMED = 5


def new_scene() -> Scene:
    bpy.ops.wm.read_homefile(use_empty=True, use_factory_startup=True)
    return bpy.context.scene


def open_blend(path: Path, allow_scripts: bool = False) -> Scene:
    with _reading(path):
        _check_version(path, _saved_version(path))
        bpy.ops.wm.open_mainfile(filepath=str(path.absolute()), use_scripts=allow_scripts)
    _check_version(path, tuple(cast(Any, bpy.data.version))[:2])
    return bpy.context.scene


def import_objects(path: Path) -> list[Object]:
    """Add what is in a file to the scene."""
    before, suffix = set(bpy.data.objects), path.suffix.lower()
    with _reading(path):
        if suffix == ".blend":
            _append(path)
        elif suffix in _IMPORTERS:
            name, options = _IMPORTERS[suffix]
            attrgetter(name)(bpy.ops)(filepath=str(path.absolute()), **options)
        else:
            known = ", ".join([".blend", *_IMPORTERS])
            raise NebulaError(f'"{path}" is of a kind that cannot be read', f"use one of {known}")
    return [obj for obj in bpy.context.scene.objects if obj not in before]


def _saved_version(path: Path) -> tuple[int, ...]:
    """Read the version from the header, as Blender takes a much newer file for no .blend."""
    with path.open("rb") as file:
        head = file.read(2**18)
    if head.startswith(b"\x1f\x8b"):
        with suppress(EOFError, zlib.error), gzip.open(path) as unpacked:
            head = unpacked.read(32)
    elif head.startswith(b"\x28\xb5\x2f\xfd"):
        # Blender ships this module, but a Linux distribution's build may not.
        with suppress(ImportError):
            zstandard = import_module("zstandard")
            with suppress(zstandard.ZstdError):
                head = zstandard.ZstdDecompressor().stream_reader(head).read(32)
    match = re.match(rb"BLENDER(?:[-_][vV](\d{3})|\d\d-\d\dv(\d{4}))", head)
    return divmod(int(match[1] or match[2]), 100) if match else ()


def _check_version(path: Path, saved: tuple[int, ...]) -> None:
    """Refuse a file from a newer Blender, which would open with what is unknown dropped."""
    if saved > (own := bpy.app.version[:2]):
        cause = (
            f'"{path}" was saved by Blender {saved[0]}.{saved[1]}, which is newer than '
            f"this one ({own[0]}.{own[1]})"
        )
        raise NebulaError(cause, "run Nebula with that version")


def _append(path: Path) -> None:
    _check_version(path, _saved_version(path))
    libraries: Any = bpy.data.libraries
    with libraries.load(str(path.absolute())) as (available, wanted):
        wanted.objects = available.objects
    for obj in wanted.objects:
        bpy.context.scene.collection.objects.link(obj)


@contextmanager
def _reading(path: Path) -> Iterator[None]:
    limits.check_file(path)
    try:
        yield
    except (OSError, RuntimeError) as error:
        raise NebulaError(f'"{path}" cannot be read: {reason(error)}') from error


def save_blend(path: Path) -> None:
    """Save a copy, with relative paths rewritten for its folder. A failure leaves no half file."""
    preferences = bpy.context.preferences.filepaths
    backups, preferences.save_version = preferences.save_version, 0
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        bpy.ops.wm.save_as_mainfile(
            filepath=str(path.absolute()), copy=True, compress=True, relative_remap=True
        )
    except (OSError, RuntimeError) as error:
        raise NebulaError(f'"{path}" cannot be written: {reason(error)}') from error
    finally:
        preferences.save_version = backups


def reason(error: Exception) -> str:
    """Pick the cause out of an error. An importer's message can be a whole traceback."""
    lines = [line for line in str(error).splitlines() if line.strip() and "Location:" not in line]
    cause = re.sub(r"^(\w*Error: |\[Errno \d+\] )+", "", lines[-1].strip()) if lines else ""
    return cause or type(error).__name__


def files_read(inputs: list[Path]) -> list[Path]:
    """List the libraries, textures and caches in use, and the inputs' sidecar files."""
    return sorted({*_external_files(), *(side for path in inputs for side in _sidecars(path))})


def file_warnings() -> list[str]:
    # A sequence or a set of tiles has a pattern for a name.
    single = (path for path in _external_files() if not re.search("[<#]", path.name))
    missing = [str(path) for path in single if not path.exists()]
    names = first_few(missing, _MOST_NAMED)
    texts = [f"it refers to files that are missing: {names}"] if missing else []
    if bpy.app.autoexec_fail and (drivers := first_few([*_python_drivers()], _MOST_NAMED)):
        texts.append(
            f"scripts were not run, which can disable the Python drivers on {drivers}; "
            "if you trust the file, give --allow-scripts"
        )
    return texts


def _external_files() -> list[Path]:
    # The record of where something was appended from is listed too, though nothing reads it.
    appended = {own.filepath for block in _blocks() if (own := block.library_weak_reference)}
    appended -= {library.filepath for library in bpy.data.libraries if library.users_id}
    paths = zip(bpy.utils.blend_paths(), bpy.utils.blend_paths(absolute=True), strict=True)
    return sorted({Path(full).resolve() for own, full in paths if own and own not in appended})


def _blocks() -> Iterator[ID]:
    for prop in bpy.data.bl_rna.properties:
        if prop.type == "COLLECTION":
            yield from getattr(bpy.data, prop.identifier)


def _python_drivers() -> Iterator[str]:
    for block in _blocks():
        for owner in filter(None, (block, getattr(block, "node_tree", None))):
            data = curves.animation_of(owner)
            for curve in data.drivers if data else ():
                driver = curve.driver
                # Muted ones count too, as a bake mutes those that it reads.
                if driver.type == "SCRIPTED" and not driver.is_simple_expression:
                    yield f'"{block.name}" {curve.data_path}[{curve.array_index}]'


def _sidecars(path: Path) -> list[Path]:
    names: list[str] = []
    if path.suffix.lower() == ".gltf":
        document = json.loads(path.read_bytes())
        entries = [*document.get("buffers", ()), *document.get("images", ())]
        uris = (entry.get("uri", "data:") for entry in entries)
        names = [unquote(uri) for uri in uris if not uri.startswith("data:")]
    elif path.suffix.lower() == ".obj":
        with path.open(encoding="utf-8", errors="replace") as lines:
            names = [line[7:].strip() for line in lines if line.startswith("mtllib ")]
    return [path.parent / name for name in names]
