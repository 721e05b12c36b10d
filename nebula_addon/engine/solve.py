"""Read and simulate some actors, after those that they depend on."""

from collections.abc import Iterable
from dataclasses import replace

from bpy.types import Object, Scene

from ..core.errors import object_error
from ..core.motion import Motion, Result, Timeline
from ..core.motions.align.batch import align_batch
from ..core.motions.align.correction import FIRST_MOVE_SECONDS
from ..core.simulate import simulate
from ..scene.dependencies import in_waves, last_frame_read, watched_actors
from ..scene.properties import scene_settings, settings
from ..scene.properties.motions.sway import sway_roots
from ..scene.read.shot import read_shot, read_sources
from ..scene.read.swarm import is_free, read_batches
from ..scene.reader import SceneReader
from ..scene.versions import check_readable, start_frame
from .secondary import camera_lookahead, end_of_sway_loops, finished
from .stepping import step

# A heading looks one frame ahead, and so may the heading of whatever carries the actor.
_SPARE_FRAMES = 8
_MOST_FRAMES = 1_000_000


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
    # Free actors have no voyage, no camera, and nothing that rides on their motion.
    complex_actors = {actor for wave in waves for actor in wave if not is_free(reader, actor)}
    ends = [last_frame_read(reader, actor) for actor in complex_actors]
    last = max([last, *(end for end in ends if end is not None)])
    check_span(reader.scene, first, last)
    timeline = Timeline(min(first, start), max(last, start) + _SPARE_FRAMES, start, reader.fps)
    solved = {name: m for name, m in (known or {}).items() if covers(m, timeline.first, last)}
    if watched := watched_actors(reader, complex_actors):
        solved |= solve(reader, watched, first, last + camera_lookahead(reader), solved)
    for wave in waves:
        if not (unsolved := [obj for obj in wave if obj.name_full not in solved]):
            continue
        # Another actor may read the whole past of any wave but the last.
        posed = timeline.window_from(first) if as_window and wave is waves[-1] else timeline
        solved = _simulate(replace(reader, solved=solved), unsolved, posed)
        needs = {obj: _last_frame_needed(obj, solved[obj.name_full]) for obj in unsolved}
        if waiting := {obj: end for obj, end in needs.items() if end > max(last, start)}:
            further = solve(reader, waiting, first, max(waiting.values()))
            solved |= {obj.name_full: further[obj.name_full] for obj in waiting}
        so_far = replace(reader, solved=solved)
        ready = [obj for obj in unsolved if obj in complex_actors and obj not in waiting]
        solved |= {obj.name_full: finished(so_far, obj) for obj in ready}
    return solved


def _simulate(reader: SceneReader, wave: list[Object], timeline: Timeline) -> Result:
    """All that is solved so far, and this wave. Batches come last, as their sources may move."""
    batches, solved = list(read_batches(reader, wave, timeline)), dict(reader.solved)
    batched = {name for batch in batches for name in batch.names}
    if others := [obj for obj in wave if obj.name_full not in batched]:
        solved |= simulate(read_shot(reader, others, timeline), step)
    if batches:
        sources = read_sources(replace(reader, solved=solved), timeline)
        for batch in batches:
            solved |= align_batch(batch, sources, scene_settings(reader.scene).combine, step)
    return solved


def _last_frame_needed(actor: Object, motion: Motion) -> int:
    """Only the motion can tell that its first move, or the end of its loop, is yet to come."""
    timeline = motion.timeline
    patience = round(FIRST_MOVE_SECONDS * timeline.fps) * motion.awaits_first_move
    return max(timeline.start + patience, end_of_sway_loops(actor, motion) or timeline.start)


def check_span(scene: Scene, first: int, last: int) -> None:
    start = start_frame(scene)
    if max(last, start) + _SPARE_FRAMES - min(first, start) > _MOST_FRAMES:
        cause = (
            f"frames {first} to {last} are over {_MOST_FRAMES:,} frames from start_frame {start}"
        )
        raise object_error(scene.name, cause, "move it nearer")


def can_window(actor: Object) -> bool:
    """Whether it is a walker whose pose owes nothing to its poses of long before."""
    own = settings(actor)
    return own.walk.enabled and not (own.jump.enabled or own.channels or sway_roots(actor))


def covers(motion: Motion, first: int, last: int) -> bool:
    return motion.timeline.first_shown <= first and last <= last_covered(motion)


def last_covered(motion: Motion) -> int:
    return motion.timeline.last - _SPARE_FRAMES
