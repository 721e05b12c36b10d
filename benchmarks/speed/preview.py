"""How long the live preview keeps the user waiting."""

import bpy
import numpy as np
from bpy.types import Object

from nebula_addon.scene.animation import curves

from .growth import show_preview
from .measuring import Stopwatch, duration
from .scenes import Cast

HEADING = (
    "case",
    "handler, first playback",
    "its slowest frame",
    "handler, played again",
    "edit of one actor",
    "jump to 10,000",
    "edit there",
)
_PLAYED_FRAMES, _FAR_FRAME = 250, 10_000


def respond(cast: Cast, far_cast: Cast, watch: Stopwatch) -> tuple[str, ...]:
    actors = cast.build()
    show_preview()
    first, again = _playback(watch), _playback(watch)
    edited = watch.once(lambda: edit(actors[0]))
    cast.check()

    actors = far_cast.build()
    show_preview()
    jump = watch.once(lambda: bpy.context.scene.frame_set(_FAR_FRAME))
    far_edit = watch.once(lambda: edit(actors[0]))
    far_cast.check()
    figures = first.mean(), first.max(), again.mean(), edited, jump, far_edit
    return str(cast), *map(duration, figures)


def _playback(watch: Stopwatch) -> np.ndarray:
    """The time that the handlers take on each frame."""
    handlers, marks = bpy.app.handlers.frame_change_pre, []

    def mark(*_arguments: object) -> None:
        marks.append(watch.now())

    handlers.insert(0, mark)
    handlers.append(mark)
    for frame in range(1, _PLAYED_FRAMES + 1):
        bpy.context.scene.frame_set(frame)
    handlers[:] = [handler for handler in handlers if handler is not mark]
    return np.diff(marks)[::2]


def edit(actor: Object) -> None:
    if path := curves.active_curves(actor).get(("location", 0)):
        path.keyframe_points[1].co_ui.y += 0.5
        actor.update_tag(refresh={"TIME"})
    else:
        actor.delta_location.x += 0.1
    bpy.context.view_layer.update()
