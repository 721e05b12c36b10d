"""`nebula demo`"""

from argparse import Namespace

from .. import api
from ..assets.preview import render_movie, render_still
from ..workflows import live
from . import files
from .console import DONE, Console
from .demo_scene import POSTER_FRAME, build_demo


def run(options: Namespace, console: Console) -> int:
    blend, picture, movie = (options.output / f"demo.{kind}" for kind in ("blend", "png", "mp4"))
    with live.paused():
        scene = files.new_scene()
        build_demo(scene)
        api.bake(scene)
        files.save_blend(blend)
        console.say(f"scene:   {blend}")
        render_still(scene, picture, POSTER_FRAME)
        console.say(f"picture: {picture}")
        render_movie(scene, movie)
        console.say(f"movie:   {movie}")
    return DONE
