"""Build the extension's zip and validate it, both with Blender's own tool."""

import argparse
import shutil
import subprocess
import sys
import tempfile
import tomllib
from importlib.util import find_spec
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
MANIFEST = ROOT / "blender_manifest.toml"


def extension_tool() -> Path:
    """The script behind `blender -c extension`. It runs without Blender."""
    spec = find_spec("bpy")
    if spec and spec.origin:
        for tool in Path(spec.origin).parent.glob(
            "*/scripts/addons_core/bl_pkg/cli/blender_ext.py"
        ):
            return tool
    sys.exit("error: this Python has no bpy 4.2 or later; run `make zip`, which sets one up")


def run_tool(*arguments: str | Path) -> None:
    if status := subprocess.call([sys.executable, extension_tool(), *arguments]):
        sys.exit(status)


def stage(folder: Path) -> None:
    """An extension has its manifest beside its `__init__.py`."""
    litter = shutil.ignore_patterns("__pycache__", ".*")
    shutil.copytree(ROOT / "nebula_addon", folder, ignore=litter)
    for file in (MANIFEST, ROOT / "LICENSE"):
        shutil.copy(file, folder)


def build(output: Path) -> Path:
    manifest = tomllib.loads(MANIFEST.read_text(encoding="utf-8"))
    with tempfile.TemporaryDirectory() as scratch:
        source = Path(scratch, "source")
        archive = Path(scratch, f"{manifest['id']}-{manifest['version']}.zip")
        stage(source)
        run_tool("build", "--source-dir", source, "--output-filepath", archive)
        run_tool("validate", archive)
        output.mkdir(parents=True, exist_ok=True)
        return Path(shutil.copy(archive, output))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("-o", "--output", type=Path, default=ROOT / "dist", help="a folder")
    print(f"extension: {build(parser.parse_args().output)}")


if __name__ == "__main__":
    main()
