"""Find the other files and the scripts that a shot needs."""

import json
import re
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from importlib import import_module
from pathlib import Path
from typing import Any
from urllib.parse import unquote

import bpy
from bpy.types import Image

from ...core.errors import first_few
from ...scene.animation import curves
from ...workflows.exporting import glb
from ...workflows.importing.files import all_blocks
from ...workflows.importing.formats import GLTF, USD
from ..paths import is_near, relative_to, sequence_files

_MOST_NAMED = 5
_USD_ASSET = re.compile(rb"@([^@\n]+)@")


class References:
    """The files that a shot reads beside its inputs, as they are found from its output."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self.single: set[str] = set()
        self.sequences: set[str] = set()  # one name for all frames or tiles
        self.images: list[Image] = []  # imported ones, which are to be saved with relative paths

    def add_open_file(self) -> None:
        """Add the libraries, textures and caches that the open file uses."""
        numbered, imported = _sequences(), set(map(_whole_path, self.images))
        for path, is_relative in _external_files().items():
            self._add(path, is_relative or path in imported, path in numbered)

    def add_side_files(self, path: Path) -> None:
        """Add what an input names that leaves no trace once it is imported."""
        for side in _side_files(path):
            self._add(side.resolve(), is_near(self._folder, side), "<" in side.name)

    @contextmanager
    def importing(self) -> Iterator[None]:
        """Importers give whole paths to the textures that a file had beside it."""
        before = set(bpy.data.images)
        yield
        for image in set(bpy.data.images) - before:
            is_local = image.filepath and not (image.packed_file or image.library)
            if is_local and is_near(self._folder, _whole_path(image)):
                self.images.append(image)

    def _add(self, path: Path, is_relative: bool, is_sequence: bool) -> None:
        name = relative_to(self._folder, path) if is_relative else str(path)
        (self.sequences if is_sequence else self.single).add(name)


def file_warnings() -> list[str]:
    numbered = _sequences()
    missing = [
        str(path)
        for path in sorted(_external_files())
        if not (sequence_files(path) if path in numbered else path.exists())
    ]
    names = first_few(missing, _MOST_NAMED)
    texts = [f"it refers to files that are missing: {names}"] if missing else []
    if bpy.app.autoexec_fail and (drivers := first_few([*_python_drivers()], _MOST_NAMED)):
        texts.append(
            f"scripts were not run, which can disable the Python drivers on {drivers}; "
            "if you trust the file, give --allow-scripts"
        )
    return texts


def _external_files() -> dict[Path, bool]:
    # The record of where something was appended from is listed too, though nothing reads it.
    appended = {own.filepath for block in all_blocks() if (own := block.library_weak_reference)}
    appended -= {library.filepath for library in bpy.data.libraries if library.users_id}
    paths = zip(bpy.utils.blend_paths(), bpy.utils.blend_paths(absolute=True), strict=True)
    used = ((own, full) for own, full in paths if own and own not in appended)
    return {Path(full).resolve(): own.startswith("//") for own, full in used}


def _sequences() -> set[Path]:
    data = bpy.data
    blocks: list[Any] = [
        *(b for b in (*data.images, *data.movieclips) if b.source in {"SEQUENCE", "TILED"}),
        *(b for b in (*data.volumes, *data.cache_files) if b.is_sequence),
    ]
    return set(map(_whole_path, blocks))


def _whole_path(block: Any) -> Path:
    return Path(bpy.path.abspath(block.filepath, library=block.library)).resolve()


def _python_drivers() -> Iterator[str]:
    for block in all_blocks():
        for owner in filter(None, (block, getattr(block, "node_tree", None))):
            data = curves.animation_of(owner)
            for curve in data.drivers if data else ():
                driver = curve.driver
                # Muted ones count too, as a bake mutes those that it reads.
                if driver.type == "SCRIPTED" and not driver.is_simple_expression:
                    yield f'"{block.name}" {curve.data_path}[{curve.array_index}]'


def _side_files(path: Path) -> list[Path]:
    names: list[str] = []
    if (suffix := path.suffix.lower()) in GLTF:
        data = path.read_bytes()
        document = glb.unpack(data)[0] if data.startswith(glb.MAGIC) else json.loads(data)
        entries = [*document.get("buffers", ()), *document.get("images", ())]
        uris = (entry.get("uri", "data:") for entry in entries)
        names = [unquote(uri) for uri in uris if not uri.startswith("data:")]
    elif suffix == ".obj":
        with path.open(encoding="utf-8", errors="replace") as lines:
            names = [line[7:].strip() for line in lines if line.startswith("mtllib ")]
    elif suffix in USD:
        return _usd_files(path)
    return [path.parent / name for name in names]


def _usd_files(path: Path) -> list[Path]:
    """The sublayers, references, payloads and textures of a USD file, at any depth."""
    found = [path.resolve()]
    for layer in found:
        if layer.suffix.lower() in USD - {".usdz"} and layer.is_file():
            # What is in a package goes by "package.usdz[name]".
            names = (re.sub(r"(?<=\.usdz)\[.*\]$", "", name) for name in _usd_assets(layer))
            found += {(layer.parent / name).resolve() for name in names} - set(found)
    return found[1:]


def _usd_assets(layer: Path) -> list[str]:
    with suppress(ImportError):
        getattr(bpy.utils, "expose_bundled_modules", list)()
        groups = import_module("pxr.UsdUtils").ExtractExternalReferences(str(layer))
        return [name for group in groups for name in group]
    # The 4.2 wheel has no `pxr`. A binary layer may then refer to any other that is near it.
    if (data := layer.read_bytes()).startswith(b"#usda"):
        return [name.decode(errors="replace") for name in _USD_ASSET.findall(data)]
    return [str(other) for other in layer.parent.rglob("*.usd*")]
