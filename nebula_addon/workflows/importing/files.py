"""Add what is in a file to the scene, with whichever of Blender's importers reads it."""

import gzip
import re
import zlib
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from importlib import import_module
from operator import attrgetter
from pathlib import Path
from typing import Any

import bpy
from bpy.types import ID, Object

from ...core.errors import NebulaError
from .formats import IMPORTERS, SUFFIXES


def import_objects(path: Path) -> list[Object]:
    """Import a file into the current scene, and return its objects."""
    before, suffix = set(bpy.data.objects), path.suffix.lower()
    if suffix not in SUFFIXES:
        cause = f'"{path}" is of a kind that cannot be read'
        raise NebulaError(cause, f"use one of {', '.join(SUFFIXES)}")
    with reading(path):
        if suffix == ".blend":
            _append(path)
        else:
            name, options = IMPORTERS[suffix]
            if suffix == ".fbx" and _is_ascii_fbx(path):
                name = _ascii_fbx_importer(path)
            attrgetter(name)(bpy.ops)(filepath=str(path.absolute()), **options)
    return [obj for obj in bpy.context.scene.objects if obj not in before]


def _is_ascii_fbx(path: Path) -> bool:
    with path.open("rb") as file:
        return b"FBXHeaderExtension:" in file.read(2**12)


def _ascii_fbx_importer(path: Path) -> str:
    if "fbx_import" not in dir(bpy.ops.wm):
        cause = f'"{path}" is an ASCII FBX, which this Blender cannot read'
        raise NebulaError(cause, "use Blender 4.5 or later, or save it as binary FBX")
    return "wm.fbx_import"


def _append(path: Path) -> None:
    if bpy.data.filepath and path.resolve() == Path(bpy.data.filepath).resolve():
        raise NebulaError(f'"{path}" is the open file', "use what is in it by name")
    check_version(path, saved_version(path))
    libraries: Any = bpy.data.libraries
    with libraries.load(str(path.absolute())) as (available, wanted):
        wanted.objects, wanted.actions = available.objects, available.actions
    for obj in wanted.objects:
        bpy.context.scene.collection.objects.link(obj)


def check_rigs_are_whole(path: Path, objects: list[Object]) -> None:
    """Refuse a file whose only skeletons are in a library that cannot be found."""
    rigs: list[Any] = [obj.data for obj in objects if obj.type == "ARMATURE"]
    if rigs and all(data.is_missing for data in rigs):
        cause = f'"{path}" links its skeleton from "{rigs[0].library.filepath}", which is missing'
        raise NebulaError(cause, "relocate that library in the Outliner, and save")


def saved_frame_rate(path: Path) -> float | None:
    """The rate of a .blend file's first scene, which this links. A bare library has none."""
    libraries: Any = bpy.data.libraries
    with libraries.load(str(path.absolute()), link=True) as (available, wanted):
        wanted.scenes = available.scenes[:1]
    return next((scene.render.fps / scene.render.fps_base for scene in wanted.scenes), None)


def all_blocks() -> Iterator[ID]:
    for prop in bpy.data.bl_rna.properties:
        if prop.type == "COLLECTION":
            yield from getattr(bpy.data, prop.identifier)


@contextmanager
def reading(path: Path) -> Iterator[None]:
    try:
        yield
    except (OSError, RuntimeError) as error:
        raise NebulaError(f'"{path}" cannot be read: {reason(error)}') from error


def reason(error: Exception) -> str:
    """Pick the cause out of an error. An importer's message can be a whole traceback."""
    lines = [line for line in str(error).splitlines() if line.strip() and "Location:" not in line]
    cause = re.sub(r"^(\w*Error: |\[Errno \d+\] )+", "", lines[-1].strip()) if lines else ""
    return cause or type(error).__name__


def saved_version(path: Path) -> tuple[int, ...]:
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


def check_version(path: Path, saved: tuple[int, ...]) -> None:
    """Refuse a file from a newer Blender, which would open with what is unknown dropped."""
    if saved > (own := bpy.app.version[:2]):
        cause = (
            f'"{path}" was saved by Blender {saved[0]}.{saved[1]}, which is newer than '
            f"this one ({own[0]}.{own[1]})"
        )
        raise NebulaError(cause, "run Nebula with that version")
