"""Bake and Clear.

Actors are solved and keyed a chunk at a time, into actions that nothing plays until the last is
done. So memory stays bounded, and a bake that fails or is cancelled changes nothing. Blender is
left to evaluate the result when it next needs to, as that would cost as much as the scene is heavy.
"""

from collections.abc import Generator, Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np
from bpy.types import Object, Scene

from ...core.errors import ITSELF, Problem, object_error, setting_error
from ...core.math.arrays import Floats
from ...core.motion import Result
from ...core.quality import Quality
from ...engine import events, origin_shift
from ...engine.solve import check_span, solve, without_gc
from ...kinds import cost_of
from ...scene import checks, links
from ...scene.animation.curves import Keyed
from ...scene.bakes.record import is_baked
from ...scene.bakes.unbake import unbake_all
from ...scene.crowds.fit import crowd_notices
from ...scene.properties import is_driven
from ...scene.read.character.clip_values import ClipValues, blocks_led_by
from ...scene.reader import SceneReader
from ...scene.rigs.characters import actor_of
from ...scene.timing import animation_range
from ...scene.versions import adopt, check_readable
from ...write import clip_values, proxies
from ...write.bake import Drafts, Order, attach, drafting
from ..environment import refresh
from ..floating_origin import origin
from ..upkeep import follow_edits
from . import status
from .advice import advice_for, source_advice
from .key_reduction import KeyReducer
from .keying import plan_keys, plan_looped
from .quality import measure

# A chunk holds about this many frames of plain actors: a fraction of a second's work.
_CHUNK_FRAMES = 64_000


@dataclass(frozen=True)
class Report:
    """What a bake or a clear did."""

    objects: tuple[str, ...]
    warnings: tuple[str, ...] = ()
    keys: int = 0
    quality: Mapping[str, Quality] = field(default_factory=dict)  # by actor


class Progress(NamedTuple):
    """How many actors a bake has keyed, and the next one's name."""

    done: int
    total: int
    name: str
    underway: float = 0.0  # how many actors' worth of the next chunk is done


@without_gc()
def bake(
    scene: Scene, objects: Iterable[Object] | None, frame_start: int | None, frame_end: int | None
) -> Report:
    steps = baking(scene, objects, frame_start, frame_end)
    try:
        while True:
            next(steps)
    except StopIteration as finished:
        return finished.value


def baking(
    scene: Scene,
    objects: Iterable[Object] | None = None,
    frame_start: int | None = None,
    frame_end: int | None = None,
) -> Generator[Progress, None, Report]:
    """A bake in steps, which can be closed after any. The scene must not be edited meanwhile."""
    frames = _frames(scene, frame_start, frame_end)
    with events.paused():
        follow_edits()
        for obj in [obj for obj in scene.objects if obj.mode == "EDIT" and obj.type == "MESH"]:
            obj.update_from_editmode()
    reader = SceneReader(scene)
    first, last = int(frames[0]), int(frames[-1])
    origin_shift.check(scene)
    # An origin that travels carries everything, so all is baked together.
    objects = None if origin_shift.is_on(scene) else objects
    actors = reader.actors if objects is None else _chosen_actors(reader, objects)
    stale = _baked(reader, None if objects is None else actors)
    for obj in (*actors, *stale):
        checks.check_editable(obj)
    check_readable(scene)
    notices = source_advice(reader) + crowd_notices(reader, last)
    quality: dict[str, Quality] = {}
    carriers: Result = {}
    looping: ClipValues = {}
    reducer = KeyReducer(reader, frames)
    with drafting() as drafts:
        for chunk in _chunks(reader, actors, last - min(first, reader.start_frame) + 1):
            yield (step := Progress(len(quality), len(actors), chunk[0].name))
            with events.paused():
                result = solve(reader, chunk, first, last, known=carriers)
            yield step._replace(underway=0.4 * len(chunk))
            with events.paused():
                notices += _draft(drafts, reducer, reader, chunk, result, frames)
                for actor in chunk:
                    looping |= plan_looped(reader, actor, result[actor.name_full], frames)
            yield step._replace(underway=0.6 * len(chunk))
            with events.paused():
                figures, warnings = measure(reader, chunk, result, frames)
            quality |= figures
            notices += warnings
            # An Esc that was pressed during the last chunk must still be heard.
            yield step._replace(underway=len(chunk))
            # What this chunk depended on, the next probably will.
            own = {actor.name_full for actor in chunk}
            carriers = {name: motion for name, motion in result.items() if name not in own}
            del result
        with events.paused(), without_gc():
            for obj, motion in origin_shift.shifted_objects(reader, first, last).items():
                notices += _draft(drafts, reducer, reader, [obj], {obj.name_full: motion}, frames)
            clip_values.clear(blocks_led_by(reader, [*actors, *stale]))
            notices += unbake_all(stale, drafts.actions)
            proxies.hide(*drafts.by_object)
            for obj, draft in drafts.by_object.items():
                attach(obj, draft)
            key_count = sum(clip_values.bake(block, frames, own) for block, own in looping.items())
            if actors:
                adopt(scene)
    renewed = refresh.refresh(scene, first, last)
    key_count += sum(draft.key_count for draft in drafts.by_object.values())
    names = tuple(actor.name for actor in actors)
    report = Report(names, (*map(str, notices), *renewed), key_count, quality)
    with events.paused():
        status.note_bake(scene, actors, report, first, last)
    return report


def _frames(scene: Scene, frame_start: int | None, frame_end: int | None) -> Floats:
    first = scene.frame_start if frame_start is None else frame_start
    last = scene.frame_end if frame_end is None else frame_end
    if last < first:
        cause = f"frame_end {last} is before frame_start {first}"
        raise object_error(scene.name, cause, "swap them")
    first, last = animation_range(scene, first, last)
    check_span(scene, first, last)
    return np.arange(first, last + 1.0)


def _chunks(reader: SceneReader, actors: list[Object], frame_count: int) -> Iterator[list[Object]]:
    chunk, weight = [], 0
    for actor in actors:
        chunk.append(actor)
        weight += frame_count * cost_of(reader, actor)
        if weight >= _CHUNK_FRAMES:
            yield chunk
            chunk, weight = [], 0
    if chunk:
        yield chunk


@without_gc()
def _draft(
    drafts: Drafts,
    reducer: KeyReducer,
    reader: SceneReader,
    actors: list[Object],
    result: Result,
    frames: Floats,
) -> list[Problem]:
    """Each motion in `result` becomes what its keys play, so that is what is measured."""
    motions, orders = [result[actor.name_full] for actor in actors], []
    for actor, motion in zip(actors, motions, strict=True):
        plan = plan_keys(reader, actor, motion, frames)
        keyed: Mapping[Object, Mapping[str, Keyed]]
        keyed = planned = {obj: keys.values for obj, keys in plan.items()}
        if reducer.thins(actor):
            keyed, result[actor.name_full] = reducer.thin(result, actor, planned)
        for obj, keys in plan.items():
            checks.check_editable(obj)
            orders.append(Order(obj, reader.authored(obj), keyed[obj], keys.absorbs_constraints))
    drafts.add(frames, orders)
    notices, first, last = [], frames[0], frames[-1]
    for actor, motion in zip(actors, motions, strict=True):
        own = *motion.notices, *advice_for(reader, actor, motion)
        notices += [n for n in own if n.frame is None or first <= n.frame <= last]
    return notices


def clear(scene: Scene, objects: Iterable[Object] | None) -> Report:
    with events.paused():
        follow_edits()
        reader = SceneReader(scene)
        chosen = None if objects is None else [actor_of(reader.scene, obj) for obj in objects]
        baked = _baked(reader, chosen)
        for obj in baked:
            check_readable(obj)
            checks.check_editable(obj)
        clip_values.clear(blocks_led_by(reader, baked))
        notices = unbake_all(baked, {})
        origin.settle_cleared(scene, baked)
        status.note_clear(scene, [obj.name for obj in baked])
    scene.frame_set(scene.frame_current, subframe=scene.frame_subframe)
    return Report(tuple(obj.name for obj in baked), tuple(map(str, notices)))


def _chosen_actors(reader: SceneReader, objects: Iterable[Object]) -> list[Object]:
    actors = list(dict.fromkeys(actor_of(reader.scene, obj) for obj in objects))
    for obj in actors:
        if obj not in reader.objects:
            cause = f'is not in the scene "{reader.scene.name}"'
            raise setting_error(obj.name, ITSELF, cause, "link it there")
    # A planet among the selected objects has nothing to bake, and is no mistake.
    if actors and not any(map(is_driven, actors)):
        cause = "has nothing to bake"
        raise setting_error(
            actors[0].name,
            ITSELF,
            cause,
            "enable its walk, drive, align, orbit, flight, jump or camera",
        )
    return list(filter(is_driven, actors))


def _baked(reader: SceneReader, chosen: list[Object] | None) -> list[Object]:
    """The chosen objects that are baked, with the parts of their characters."""
    baked = reader.users(is_baked)
    if chosen is None:
        return baked
    wanted = set(chosen)
    return [
        obj
        for obj in baked
        if obj in wanted or (not is_driven(obj) and wanted.intersection(links.ancestors(obj)))
    ]
