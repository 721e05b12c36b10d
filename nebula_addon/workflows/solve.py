"""Read and simulate some actors, after those that they depend on."""

from collections.abc import Iterable
from dataclasses import replace

from bpy.types import Object, Scene

from ..core.alignment import FIRST_MOVE_SECONDS
from ..core.errors import NebulaError
from ..core.model import Motion, Result, Timeline
from ..core.simulate import simulate
from ..core.swarm import simulate_swarm
from ..scene.dependencies import in_waves, last_frame_read, watched_actors
from ..scene.properties import scene_settings, settings
from ..scene.properties.sway import sway_roots
from ..scene.read.shot import read_shot, read_sources
from ..scene.read.swarm import is_free, read_swarms
from ..scene.reading import Reading
from ..scene.versions import check_readable, start_frame
from .secondary import camera_lookahead, end_of_sway_loops, finished
from .stepping import step

# A heading looks one frame ahead, and so may the heading of whatever carries the actor.
_SPARE_FRAMES = 8
_MOST_FRAMES = 1_000_000


def solve(
    reading: Reading,
    actors: Iterable[Object],
    first: int,
    last: int,
    known: Result | None = None,
    glimpse: bool = False,
) -> Result:
    """Motions that are right from `first` to `last`. Those in `known` are used if they reach.

    With `glimpse`, the actors are ones that `can_glimpse`, and their motions begin at `first`.
    """
    check_readable(reading.scene)
    start, waves = reading.start_frame, in_waves(reading, actors)
    # Free actors have no voyage, no camera, and nothing that rides on their motion.
    complex_actors = {actor for wave in waves for actor in wave if not is_free(reading, actor)}
    ends = [last_frame_read(reading, actor) for actor in complex_actors]
    last = max([last, *(end for end in ends if end is not None)])
    check_span(reading.scene, first, last)
    timeline = Timeline(min(first, start), max(last, start) + _SPARE_FRAMES, start, reading.fps)
    solved = {name: m for name, m in (known or {}).items() if covers(m, timeline.first, last)}
    if watched := watched_actors(reading, complex_actors):
        solved |= solve(reading, watched, first, last + camera_lookahead(reading), solved)
    for wave in waves:
        if not (unsolved := [obj for obj in wave if obj.name_full not in solved]):
            continue
        # Another actor may read the whole past of any wave but the last.
        posed = timeline.glimpse_from(first) if glimpse and wave is waves[-1] else timeline
        solved = _simulate(replace(reading, solved=solved), unsolved, posed)
        needs = {obj: _last_frame_needed(obj, solved[obj.name_full]) for obj in unsolved}
        if waiting := {obj: end for obj, end in needs.items() if end > max(last, start)}:
            further = solve(reading, waiting, first, max(waiting.values()))
            solved |= {obj.name_full: further[obj.name_full] for obj in waiting}
        so_far = replace(reading, solved=solved)
        ready = [obj for obj in unsolved if obj in complex_actors and obj not in waiting]
        solved |= {obj.name_full: finished(so_far, obj) for obj in ready}
    return solved


def _simulate(reading: Reading, wave: list[Object], timeline: Timeline) -> Result:
    """All that is solved so far, and this wave. Swarms come last, as their sources may move."""
    swarms, solved = list(read_swarms(reading, wave, timeline)), dict(reading.solved)
    swarming = {name for swarm in swarms for name in swarm.names}
    if others := [obj for obj in wave if obj.name_full not in swarming]:
        solved |= simulate(read_shot(reading, others, timeline), step)
    if swarms:
        sources = read_sources(replace(reading, solved=solved), timeline)
        for swarm in swarms:
            solved |= simulate_swarm(swarm, sources, scene_settings(reading.scene).combine, step)
    return solved


def _last_frame_needed(actor: Object, motion: Motion) -> int:
    """Only the motion can tell that its first move, or the end of its loop, is yet to come."""
    timeline = motion.timeline
    patience = round(FIRST_MOVE_SECONDS * timeline.fps) * motion.awaits_first_move
    return max(timeline.start + patience, end_of_sway_loops(actor, motion) or timeline.start)


def check_span(scene: Scene, first: int, last: int) -> None:
    start = start_frame(scene)
    if max(last, start) + _SPARE_FRAMES - min(first, start) > _MOST_FRAMES:
        raise NebulaError(
            f'"{scene.name}": frames {first} to {last} are over {_MOST_FRAMES:,} frames '
            f"from start_frame {start}; move it nearer"
        )


def can_glimpse(actor: Object) -> bool:
    """Whether it is a walker whose pose owes nothing to its poses of long before."""
    own = settings(actor)
    return own.walk.enabled and not (own.jump.enabled or own.channels or sway_roots(actor))


def covers(motion: Motion, first: int, last: int) -> bool:
    return motion.timeline.first_shown <= first and last <= last_covered(motion)


def last_covered(motion: Motion) -> int:
    return motion.timeline.last - _SPARE_FRAMES
