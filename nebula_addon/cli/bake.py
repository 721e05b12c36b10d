"""`nebula bake`"""

from argparse import Namespace
from pathlib import Path

import bpy

from .. import api
from ..workflows import live
from . import files
from .arguments import bake_outputs
from .console import DONE, FAILED, Console


def run(options: Namespace, console: Console) -> int:
    status = DONE
    for path, output in zip(options.files, bake_outputs(options), strict=True):
        try:
            with live.paused():
                _bake_file(path, output, options, console)
        except api.NebulaError as error:
            console.error(str(error) if f'"{path}"' in str(error) else f"{path}: {error}")
            status = FAILED
    return status


def _bake_file(path: Path, output: Path, options: Namespace, console: Console) -> None:
    scene = files.open_blend(path)
    if missing := [name for name in options.objects or () if name not in scene.objects]:
        raise api.NebulaError(f'"{missing[0]}" is not in the scene "{scene.name}"; check --objects')
    objects = options.objects and [scene.objects[name] for name in options.objects]
    first, last = options.frames or (None, None)
    report = api.bake(scene, objects, frame_start=first, frame_end=last)
    warnings = [*report.warnings]
    if not report.objects:
        warnings.append("nothing in it aligns, orbits or walks")
    if bpy.app.autoexec_fail:
        warnings.append(
            f"its scripts were not run, which turns off: {bpy.app.autoexec_fail_message}"
        )
    files.save_blend(output)
    for warning in warnings:
        console.warn(f"{path}: {warning}")
    console.say(f"{output}: baked {len(report.objects)} object(s), {report.keys:,} keys")
