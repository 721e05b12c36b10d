"""Solve actors wave by wave, and within a wave kind by kind."""

import gc
from collections import defaultdict
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from functools import partial
from typing import Any

from bpy.types import Object, Scene

from ..core.errors import object_error
from ..core.motion import Motion, Result, Timeline
from ..kinds import KINDS, check_actor, kinds_of
from ..kinds.base import MotionKind, Wave
from ..scene.reader import SceneReader
from ..scene.versions import check_readable, start_frame
from .dependencies import actors_read, in_waves, needs_of

# A heading looks one frame ahead, and so may the heading of whatever carries the actor.
_SPARE_FRAMES = 8
_MOST_FRAMES = 1_000_000


@contextmanager
def without_gc() -> Iterator[None]:
    """Many actors make many small objects, which would set off a search of all Python's memory."""
    was_enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_enabled:
            gc.enable()


@without_gc()
def solve(
    reader: SceneReader,
    actors: Iterable[Object],
    first: int,
    last: int,
    known: Result | None = None,
    as_window: bool = False,
) -> Result:
    """Motions that are right from `first` to `last`. Those in `known` are used if they reach.

    With `as_window`, the actors are ones that `can_window`, and their motions begin at `first`.
    """
    check_readable(reader.scene)
    start, waves = reader.start_frame, in_waves(reader, actors)
    needs = [(a, each) for wave in waves for a in wave for each in needs_of(reader, a).values()]
    last = max([last, *(each.last_frame for _, each in needs if each.last_frame is not None)])
    check_span(reader.scene, first, last)
    timeline = Timeline(min(first, start), max(last, start) + _SPARE_FRAMES, start, reader.fps)
    solved = {name: m for name, m in (known or {}).items() if covers(m, timeline.first, last)}
    if watched := {o: None for a, each in needs if each.lookahead for o in actors_read(reader, a)}:
        lookahead = max(each.lookahead for _, each in needs)
        solved |= solve(reader, watched, first, last + lookahead, solved)
    for objects in waves:
        unsolved = [obj for obj in objects if obj.name_full not in solved]
        # Another actor may read the whole past of any wave but the last.
        posed = timeline.window_from(first) if as_window and objects is waves[-1] else timeline
        solved, waiting = _solve_wave(Wave(replace(reader, solved=solved), unsolved, posed))
        if waiting:
            further = solve(reader, waiting, first, max(waiting.values()))
            solved |= {obj.name_full: further[obj.name_full] for obj in waiting}
    return solved


def _solve_wave(wave: Wave) -> tuple[Result, dict[Object, int]]:
    """All motions so far, and the actors that turn out to need more frames, with how many."""
    reader, timeline, waiting = wave.reader, wave.timeline, {}
    by_kind = defaultdict(list)
    for obj in wave.objects:
        check_actor(reader, obj)
        for kind in kinds_of(reader, obj):
            by_kind[kind].append(obj)

    def put_off(objects: list[Object], kind: MotionKind[Any]) -> list[Object]:
        ends = {obj: kind.last_frame(obj, wave.so_far(obj), timeline.start) for obj in objects}
        waiting.update({o: end for o, end in ends.items() if end > timeline.last - _SPARE_FRAMES})
        return [obj for obj in objects if obj not in waiting]

    for kind in KINDS:
        if objects := put_off(by_kind[kind], kind):
            batch = kind.read(wave, objects)
            for name, motion in reader.with_deformation(partial(kind.solve, batch)).items():
                reader.solved[name] = _with_notices_of(reader.solved.get(name), motion)
            put_off(objects, kind)
    return reader.solved, waiting


def _with_notices_of(earlier: Motion | None, motion: Motion) -> Motion:
    if not (earlier and earlier.notices):
        return motion
    return replace(motion, notices=tuple(dict.fromkeys(earlier.notices + motion.notices)))


def check_span(scene: Scene, first: int, last: int) -> None:
    start = start_frame(scene)
    if max(last, start) + _SPARE_FRAMES - min(first, start) > _MOST_FRAMES:
        cause = (
            f"frames {first} to {last} are over {_MOST_FRAMES:,} frames from start_frame {start}"
        )
        raise object_error(scene.name, cause, "move it nearer")


def can_window(reader: SceneReader, actor: Object) -> bool:
    """Whether its motion far from time zero can be solved without all the frames before."""
    return all(kind.can_window(actor) for kind in kinds_of(reader, actor))


def covers(motion: Motion, first: int, last: int) -> bool:
    return motion.timeline.first_shown <= first and last <= last_covered(motion)


def last_covered(motion: Motion) -> int:
    return motion.timeline.last - _SPARE_FRAMES
