"""`nebula demo`"""

from argparse import Namespace
from collections.abc import Callable
from pathlib import Path

from ... import api
from ...assets.render import render_movie, render_still
from ...engine import events
from ..console import DONE, Console
from ..drafts import drafts_of, publish, standing_for
from . import files
from .demo_scene import POSTER_FRAME, build_demo


def run(options: Namespace, console: Console) -> int:
    with events.paused():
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
    with drafts_of([output]) as drafts:
        with standing_for(output, drafts[output]):
            write(drafts[output])
        publish(drafts)
