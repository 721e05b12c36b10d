"""Keep a drag smooth when it outdates a crowd: leave the preview behind, and catch up in pauses."""

import math
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import accumulate, takewhile

import bpy
from bpy.types import Object, Scene

from ...engine import events
from ...engine.cache import cache_of
from ...kinds import cost_of
from ...scene.reader import SceneReader
from .ahead import previewed

# In plain objects, as `MotionKind.cost` is: ten walkers, which take about a tenth of a second.
_MOST_COST = 250
_REST_SECONDS = 0.08


@dataclass
class _State:
    scene: int = 0  # its session UID
    has_rested: bool = False
    done: int = 0  # how many of the previewed actors are up to date
    show: Callable[[Scene], None] | None = None


_state = _State()


def is_dragging() -> bool:
    return any(op.bl_idname.startswith("TRANSFORM_OT_") for op in events.modal_operators())


def is_too_much(reader: SceneReader, actors: list[Object]) -> bool:
    """Whether too many are outdated to follow the mouse. Those that are dragged always do."""
    outdated = cache_of(reader.scene).outdated(reader, actors)
    return sum(cost_of(reader, each) for each in outdated if not each.select_get()) > _MOST_COST


def is_waiting() -> bool:
    return bpy.app.timers.is_registered(catch_up)


def begin(scene: Scene, show: Callable[[Scene], None]) -> None:
    """Once the mouse rests, solve all the actors a few at a time, and then `show` the scene."""
    end()
    _state.scene, _state.show = scene.session_uid, show
    _state.has_rested, _state.done = False, 0
    bpy.app.timers.register(catch_up, first_interval=_REST_SECONDS)


def catch_up() -> float | None:
    """Solve the next few. Returns when to go on, as a timer does."""
    # A slow redraw can outlast the first wait, and a render reads the scene from another thread.
    if not _state.has_rested or bpy.app.is_job_running("RENDER"):
        _state.has_rested = True
        return _REST_SECONDS
    scene = next((each for each in bpy.data.scenes if each.session_uid == _state.scene), None)
    if not (scene and _state.show):
        return None
    with events.paused():
        reader, frame = cache_of(scene).look_at(scene), math.floor(scene.frame_current_final)
        if left := previewed(reader)[_state.done :]:
            costs = accumulate(cost_of(reader, actor) for actor in left)
            count = sum(1 for _ in takewhile(lambda cost: cost <= _MOST_COST, costs))
            cache_of(scene).at(reader, left[:count], frame, frame)
            _state.done += count
            return 0.0
    _state.show(scene)
    return None


def end() -> None:
    if is_waiting():
        bpy.app.timers.unregister(catch_up)


@contextmanager
def running() -> Iterator[None]:
    yield
    end()
