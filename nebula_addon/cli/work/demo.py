"""`nebula demo`"""

from argparse import Namespace
from collections.abc import Callable
from pathlib import Path

from ... import api
from ...assets.render import render_movie, render_still
from ...workflows.preview import live
from ..atomic_write import errors_naming, move_into_place, temp_files_for
from ..console import DONE, Console
from . import files
from .demo_scene import POSTER_FRAME, build_demo


def run(options: Namespace, console: Console) -> int:
    with live.paused():
        scene = files.new_scene()
        build_demo(scene)
        api.bake(scene)
        for label, name, write in (
            ("scene:  ", "demo.blend", files.save_blend),
            ("picture:", "demo.png", lambda path: render_still(scene, path, POSTER_FRAME)),
            ("movie:  ", "demo.mp4", lambda path: render_movie(scene, path)),
        ):
            _write(options.output / name, write)
            console.say(f"{label} {options.output / name}")
    return DONE


def _write(output: Path, write: Callable[[Path], None]) -> None:
    with temp_files_for([output]) as temp_files:
        with errors_naming(output, temp_files[output]):
            write(temp_files[output])
        move_into_place(temp_files)
