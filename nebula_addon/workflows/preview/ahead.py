"""Solve the frames that playback will need between redraws, once the user has stopped editing."""

import math
import time
from collections.abc import Iterator
from contextlib import contextmanager

import bpy
from bpy.types import Object, Scene

from ...core.motion import Motion
from ...engine import events
from ...engine.cache import cache_of, end_of_playback
from ...engine.solve import covers
from ...scene.bakes.record import is_baked
from ...scene.properties import scene_settings
from ...scene.reader import SceneReader
from ...scene.timing import animation_range

_REST_SECONDS, _WORK_SECONDS = 0.5, 0.01
_MOST_ACTOR_FRAMES = 500_000  # to bound the memory


def previewed(reader: SceneReader) -> list[Object]:
    return [o for o in reader.actors if not is_baked(o) and scene_settings(reader.scene).live]


def solve_for_playing(scene: Scene) -> None:
    """All that will be played, as that is better waited for now than midway."""
    motions, frame = cache_of(scene), math.floor(scene.frame_current_final)
    played = (scene.frame_preview_start, scene.frame_preview_end) * scene.use_preview_range
    first, last = animation_range(scene, *played)
    with events.paused():
        reader = motions.look_at(scene)
        if actors := previewed(reader):
            most = _MOST_ACTOR_FRAMES // len(actors)
            first, last = max(first, frame - most), min(last, frame + most)
            motions.at(reader, actors, min(first, frame), max(last, frame), grows=False)


def solve_ahead(scene: Scene, seconds: float) -> bool:
    """Solve for about this long, and at least one actor. Returns whether all are done."""
    motions, frame = cache_of(scene), math.floor(scene.frame_current_final)
    with events.paused():
        reader, deadline = motions.look_at(scene), time.perf_counter() + seconds
        actors = previewed(reader)
        last = end_of_playback(scene, len(actors), frame)
        known = ((actor, motions.latest(actor)) for actor in actors)
        for actor in [a for a, m in known if isinstance(m, Motion) and _is_short(m, frame, last)]:
            motions.at(reader, [actor], frame, last, grows=False)
            if time.perf_counter() > deadline:
                return False
    return True


def _is_short(motion: Motion, frame: int, last: int) -> bool:
    # A window is far from time zero, and all the frames before it would take too long.
    return not (motion.timeline.is_window or covers(motion, frame, last))


def begin_when_idle() -> None:
    _stop()
    bpy.app.timers.register(_tick, first_interval=_REST_SECONDS)


def _tick() -> float | None:
    windows = bpy.context.window_manager.windows
    # A drag, a bake or playback comes first, and a render reads the scene from another thread.
    is_busy = any(w.modal_operators or w.screen.is_animation_playing for w in windows)
    if is_busy or bpy.app.is_job_running("RENDER"):
        return _REST_SECONDS
    return None if all(solve_ahead(w.scene, _WORK_SECONDS) for w in windows) else 0.0


def _stop() -> None:
    if bpy.app.timers.is_registered(_tick):
        bpy.app.timers.unregister(_tick)


@contextmanager
def running() -> Iterator[None]:
    yield
    _stop()
