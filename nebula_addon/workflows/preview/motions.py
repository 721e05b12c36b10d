"""The motions that the preview has worked out so far, each kept until one of its inputs changes.

Every frame that has been stepped is a checkpoint, so scrubbing and jumping only look it up.
"""

from collections.abc import Hashable
from dataclasses import dataclass

from bpy.types import Object, Scene

from ...core.errors import NebulaError
from ...core.model import Motion, Result
from ...scene.dependencies import inputs_of
from ...scene.reading import Memory, Reading
from ..solve import can_skim, covers, last_covered, solve

# After an edit only this much more is solved, so that dragging stays quick.
_FRAMES_AHEAD = 12
_GROWTH = 4
# After a jump or an edit this far from time zero, a walker is posed only round the frame.
_FAR_FRAMES, _SKIMMED_FRAMES = 1000, 125


@dataclass(frozen=True)
class _Entry:
    inputs: Hashable
    outcome: Motion | NebulaError


class Motions:
    """For one scene. It holds no reference into Blender, so it is safe across an undo."""

    def __init__(self) -> None:
        self._memory = Memory()
        self._entries: dict[str, _Entry] = {}

    def look_at(self, scene: Scene) -> Reading:
        return Reading(scene, self._memory)

    def latest(self, obj: Object) -> Motion | NebulaError | None:
        """What was last worked out, without working anything out."""
        entry = self._entries.get(obj.name_full)
        return entry.outcome if entry else None

    def at(
        self, reading: Reading, actors: list[Object], first: int, last: int
    ) -> dict[Object, Motion | NebulaError]:
        """One actor's error does not stop the others."""
        inputs: dict[Object, Hashable] = {}
        for actor in actors:
            inputs_of(reading, actor, inputs)
        self._drop_outdated(reading, inputs)
        edited = [actor for actor in actors if self.latest(actor) is None]
        outrun = [
            a
            for a in actors
            if isinstance(m := self.latest(a), Motion) and not covers(m, first, last)
        ]
        is_far = first > reading.start_frame + _FAR_FRAMES
        skimmed = [a for a in (*edited, *outrun) if is_far and self._skims(a, first)]
        edited, outrun = ([a for a in some if a not in skimmed] for some in (edited, outrun))
        if first < reading.start_frame:
            first = min(first, reading.scene.frame_start)
        if outrun:
            further = reading.start_frame + _GROWTH * (last - reading.start_frame)
            self._solve(
                reading, outrun, inputs, first, max(last, min(further, reading.scene.frame_end))
            )
        if edited:
            self._solve(reading, edited, inputs, first, last)
        if skimmed:
            near = first - _SKIMMED_FRAMES, last + _SKIMMED_FRAMES
            self._solve(reading, skimmed, inputs, *near, skim=True)
        return {actor: self._entries[actor.name_full].outcome for actor in actors}

    def _skims(self, actor: Object, frame: int) -> bool:
        """Not where playback has only run past the end of a whole motion."""
        motion = self.latest(actor)
        if isinstance(motion, Motion) and not motion.timeline.is_glimpse:
            return can_skim(actor) and frame > last_covered(motion) + _FRAMES_AHEAD
        return can_skim(actor)

    def _drop_outdated(self, reading: Reading, inputs: dict[Object, Hashable]) -> None:
        for name in self._entries.keys() - {actor.name_full for actor in reading.actors}:
            del self._entries[name]
        for actor, now in inputs.items():
            if (entry := self._entries.get(actor.name_full)) and entry.inputs != now:
                del self._entries[actor.name_full]

    def _solve(
        self,
        reading: Reading,
        actors: list[Object],
        inputs: dict[Object, Hashable],
        first: int,
        last: int,
        skim: bool = False,
    ) -> None:
        known: Result = {a.name_full: m for a in inputs if isinstance(m := self.latest(a), Motion)}
        try:
            result = solve(reading, actors, first, last + _FRAMES_AHEAD, known, skim)
        except NebulaError as error:
            if len(actors) == 1:
                # Without its traceback, which holds references to objects.
                self._entries[actors[0].name_full] = _Entry(
                    inputs[actors[0]], NebulaError(str(error))
                )
                return
            for half in (actors[: len(actors) // 2], actors[len(actors) // 2 :]):
                self._solve(reading, half, inputs, first, last, skim)
            return
        for actor, actor_inputs in inputs.items():
            if motion := result.get(actor.name_full):
                self._entries[actor.name_full] = _Entry(actor_inputs, motion)


_by_scene: dict[int, Motions] = {}


def motions_of(scene: Scene) -> Motions:
    return _by_scene.setdefault(scene.session_uid, Motions())


def forget_all() -> None:
    _by_scene.clear()
