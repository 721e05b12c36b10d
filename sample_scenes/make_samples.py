"""Write the sample scenes beside this file, or only those named. `make samples` runs it."""

import importlib
import sys
from pathlib import Path

import bpy

HERE = Path(__file__).absolute().parent
sys.path.insert(0, str(HERE.parent))

import nebula_addon  # noqa: E402
from nebula_addon.assets.lighting import light_scene  # noqa: E402
from nebula_addon.cli.console import leave_after  # noqa: E402
from nebula_addon.cli.work import files  # noqa: E402


def main() -> None:
    if bpy.app.version[:2] != (4, 2):
        sys.exit("Samples are saved with Blender 4.2, which cannot open what later versions save.")
    nebula_addon.register()
    for name in sys.argv[1:] or sorted(path.stem for path in HERE.glob("recipes/[!_]*.py")):
        importlib.import_module(f"recipes.{name}").build(scene := files.new_scene())
        if not any(obj.type == "LIGHT" for obj in scene.objects):
            light_scene(scene, sun_direction=(-0.6, -0.6, 0.55))
        files.save_blend(HERE / f"{name}.blend")


if __name__ == "__main__":
    leave_after(main)
