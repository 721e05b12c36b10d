"""The motions that have been worked out so far, each kept until one of its inputs changes.

Every frame that has been stepped is a checkpoint, so scrubbing and jumping only look it up.
"""

import math
from collections.abc import Hashable
from dataclasses import dataclass

from bpy.types import Object, Scene

from ..core.errors import NebulaError
from ..core.motion import Motion, Result
from ..scene import links
from ..scene.changes.fingerprints import Cache
from ..scene.reader import SceneReader
from ..scene.timing import animation_range
from .dependencies import inputs_of
from .solve import can_window, covers, last_covered, solve, without_gc

# After an edit only this much more is solved, so that dragging stays quick.
_FRAMES_AHEAD = 12
# For playback, this many frames are solved ahead, or fewer of a crowd. Then each time more.
_PLAYED_FRAMES, _PLAYED_ACTOR_FRAMES, _GROWTH = 1000, 25_000, 4
# After a jump or an edit this far from time zero, a walker gets only a window round the frame.
_FAR_FRAMES, _WINDOW_FRAMES = 1000, 125


@dataclass(frozen=True)
class _Cached:
    inputs: Hashable
    outcome: Motion | NebulaError


class MotionCache:
    """One scene's motions. It holds no reference into Blender, so it is safe across an undo."""

    def __init__(self) -> None:
        self._cache = Cache()
        self._entries: dict[str, _Cached] = {}

    def look_at(self, scene: Scene) -> SceneReader:
        return SceneReader(scene, self._cache, is_compared=True)

    def latest(self, obj: Object) -> Motion | NebulaError | None:
        """What was last worked out, without working anything out."""
        entry = self._entries.get(obj.name_full)
        return entry.outcome if entry else None

    @without_gc()
    def at(
        self,
        reader: SceneReader,
        actors: list[Object],
        first: int,
        last: int,
        *,
        plays: bool = False,
        grows: bool = True,
    ) -> dict[Object, Motion | NebulaError]:
        """One actor's error does not stop the others. With `plays`, later frames may follow.

        With `grows`, a motion that falls short is solved several times as far.
        """
        inputs = self._drop_outdated(reader, actors)
        start, scene = reader.start_frame, reader.scene
        is_far = first > start + _FAR_FRAMES
        windowed, outrun, edited = list[Object](), list[Object](), list[Object]()
        for actor in actors:
            known = self.latest(actor)
            if isinstance(known, NebulaError) or (known and covers(known, first, last)):
                continue
            if is_far and can_window(reader, actor) and not _has_just_run_out(known, first):
                windowed.append(actor)
            else:
                (outrun if known else edited).append(actor)
        ahead = end_of_playback(scene, len(actors), last) if plays else last
        range_start, range_end = animation_range(scene)
        further = max(ahead, min(start + _GROWTH * (last - start), range_end))
        begin = min(first, range_start) if first < start else first
        self._solve(reader, outrun, inputs, begin, further if grows else ahead)
        self._solve(reader, edited, inputs, begin, ahead)
        near = first - _WINDOW_FRAMES, last + _WINDOW_FRAMES
        self._solve(reader, windowed, inputs, *near, as_window=True)
        return {actor: self._entries[actor.name_full].outcome for actor in actors}

    def outdated(self, reader: SceneReader, actors: list[Object]) -> list[Object]:
        """Those of which no frame is known."""
        self._drop_outdated(reader, actors)
        return [actor for actor in actors if self.latest(actor) is None]

    def _drop_outdated(self, reader: SceneReader, actors: list[Object]) -> dict[Object, Hashable]:
        """Returns the inputs of these actors, and of all that they read."""
        inputs: dict[Object, Hashable] = {}
        for actor in actors:
            inputs_of(reader, actor, inputs)
        for name in self._entries.keys() - {actor.name_full for actor in reader.actors}:
            del self._entries[name]
        for actor, now in inputs.items():
            if (entry := self._entries.get(actor.name_full)) and entry.inputs != now:
                del self._entries[actor.name_full]
        return inputs

    def _solve(
        self,
        reader: SceneReader,
        actors: list[Object],
        inputs: dict[Object, Hashable],
        first: int,
        last: int,
        as_window: bool = False,
    ) -> None:
        if not actors:
            return
        known: Result = {a.name_full: m for a in inputs if isinstance(m := self.latest(a), Motion)}
        try:
            result = solve(reader, actors, first, last + _FRAMES_AHEAD, known, as_window)
        except NebulaError as error:
            if len(actors) == 1:
                # Without its traceback, which holds references to objects.
                self._entries[actors[0].name_full] = _Cached(
                    inputs[actors[0]], NebulaError(error.problem)
                )
                return
            for half in (actors[: len(actors) // 2], actors[len(actors) // 2 :]):
                self._solve(reader, half, inputs, first, last, as_window)
            return
        for actor, actor_inputs in inputs.items():
            if motion := result.get(actor.name_full):
                self._entries[actor.name_full] = _Cached(actor_inputs, motion)


def end_of_playback(scene: Scene, actor_count: int, frame: int) -> int:
    """How far to solve in one go, so that playing on from this frame does not stutter."""
    ahead = min(_PLAYED_FRAMES, _PLAYED_ACTOR_FRAMES // max(actor_count, 1))
    return max(frame, min(frame + ahead, animation_range(scene)[1]))


def _has_just_run_out(motion: Motion | None, frame: int) -> bool:
    """Playback past the end of a whole motion is served better by more of it than by windows."""
    if motion is None or motion.timeline.is_window:
        return False
    return frame <= last_covered(motion) + _FRAMES_AHEAD


_by_scene: dict[int, MotionCache] = {}


def cache_of(scene: Scene) -> MotionCache:
    return _by_scene.setdefault(scene.session_uid, MotionCache())


def forget_all() -> None:
    _by_scene.clear()


def motions_behind(reader: SceneReader, objects: list[Object], first: float, last: float) -> Result:
    """The motions of these objects, and of all actors that move them."""
    read = links.upstream(dict.fromkeys(objects, False))
    actors, result = [actor for actor in reader.actors if actor in read], {}
    outcomes = cache_of(reader.scene).at(reader, actors, math.floor(first), math.ceil(last))
    for actor, outcome in outcomes.items():
        if isinstance(outcome, NebulaError):
            raise NebulaError(outcome.problem)
        result[actor.name_full] = outcome
    return result
