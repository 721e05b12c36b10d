"""The versions of Nebula and Blender, found without starting Blender."""

import hashlib
import sys
import tomllib
from contextlib import suppress
from functools import cache
from importlib import import_module, metadata
from pathlib import Path

_PACKAGE = Path(__file__).parents[1]
_MANIFEST = "blender_manifest.toml"


def nebula_version() -> str:
    """An extension and a wheel have the manifest in the package, and a checkout beside it."""
    path = next(filter(Path.is_file, (_PACKAGE / _MANIFEST, _PACKAGE.parent / _MANIFEST)), None)
    return tomllib.loads(path.read_text(encoding="utf-8"))["version"] if path else "unknown"


def blender_version() -> str:
    if "bpy" not in sys.modules:
        with suppress(metadata.PackageNotFoundError):
            return metadata.version("bpy")
    return ".".join(map(str, import_module("bpy").app.version))


def versions() -> str:
    return f"Nebula {nebula_version()}, Blender {blender_version()}"


@cache
def build_id() -> str:
    """The versions, with a digest of Nebula's code, which also changes between releases."""
    digest = hashlib.sha256()
    for path in sorted(_PACKAGE.rglob("*.py"), key=Path.as_posix):
        digest.update(path.read_bytes())
    return f"{versions()}, {digest.hexdigest()[:16]}"
