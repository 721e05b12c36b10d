"""What the open file needs from outside itself: other files, and Python."""

import json
import re
from collections.abc import Iterator
from pathlib import Path
from urllib.parse import unquote

import bpy
from bpy.types import ID

from ...core.errors import first_few
from ...scene.animation import curves

_MOST_NAMED = 5


def files_read(inputs: list[Path]) -> list[Path]:
    """Libraries, textures and caches, and the files that an importer found beside its input."""
    return sorted({*_external_files(), *(side for path in inputs for side in _sidecars(path))})


def warnings() -> list[str]:
    # A sequence or a set of tiles has a pattern for a name.
    missing = [
        str(p) for p in _external_files() if not re.search("[<#]", p.name) and not p.exists()
    ]
    texts = [f"it refers to files that are missing: {_some(missing)}"] if missing else []
    if bpy.app.autoexec_fail and (drivers := list(_python_drivers())):
        texts.append(
            f"scripts were not run, which can disable the Python drivers on {_some(drivers)}; "
            "if you trust the file, give --allow-scripts"
        )
    return texts


def _some(names: list[str]) -> str:
    return first_few(names, _MOST_NAMED)


def _external_files() -> list[Path]:
    # The record of where something was appended from is listed too, though nothing reads it.
    appended = {
        block.library_weak_reference.filepath for block in _blocks() if block.library_weak_reference
    }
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
        names = [
            unquote(e["uri"]) for e in entries if not e.get("uri", "data:").startswith("data:")
        ]
    elif path.suffix.lower() == ".obj":
        with path.open(encoding="utf-8", errors="replace") as lines:
            names = [line[7:].strip() for line in lines if line.startswith("mtllib ")]
    return [path.parent / name for name in names]
