"""Turn an object's up against gravity, wherever its keys or its orbit put it."""

from collections import defaultdict
from collections.abc import Iterator
from itertools import product
from typing import NamedTuple

import numpy as np
from bpy.types import Object

from ..core.errors import Problem, setting_error
from ..core.math.arrays import Floats
from ..core.math.rotation_modes import from_channels, rotation_path
from ..core.motion import Motion, Result, Timeline
from ..core.motions.align.batch import AlignBatch, Aligning, align_batch, align_each
from ..core.motions.align.correction import FIRST_MOVE_SECONDS, Alignment
from ..core.world.gravity import Source
from ..scene import checks, links
from ..scene.animation import keys
from ..scene.bakes.authored import Authored
from ..scene.evaluate.sampling import Sampler
from ..scene.properties import is_source, scene_settings, settings
from ..scene.read.sources import read_sources
from ..scene.reader import SceneReader, once_per_look
from ..scene.worlds import pulling_sources
from .align_step import step
from .base import MotionKind, Needs, Wave

# The arrays of about this many frames stay in the processor's cache.
_BATCH_FRAMES = 16_000
_NO_DELTAS = (0, 0, 0), (0, 0, 0), (1, 0, 0, 0), (1, 1, 1)
_NOT_STILL = ("scale", "delta_", "nebula.")
_LARGEST = 1e30
_KEYABLE = [f"nebula.align.{name}" for name in ("speed", "bank", "override_active", "override_up")]
_SPEED, _BANK, OVERRIDE, OVERRIDE_UP = _KEYABLE


class _Aligned(NamedTuple):
    batches: list[AlignBatch]
    others: list[Aligning]
    sources: list[Source]
    combine: str


class AlignKind(MotionKind[_Aligned]):
    name, places = "align", False

    def needs(self, reader: SceneReader, obj: Object) -> Needs:
        if reader.sources_carried_by(obj):
            return Needs(positions=pulling_sources(reader, obj))
        return _all_sources(reader)

    def check(self, reader: SceneReader, obj: Object) -> None:
        checks.check_numbers(obj, "align")

    def read(self, wave: Wave, objects: list[Object]) -> _Aligned:
        reader, batches = wave.reader, list(_read_batches(wave, objects))
        batched = {name for batch in batches for name in batch.names}
        others = [obj for obj in objects if obj.name_full not in batched]
        grounds = {obj: next(filter(is_source, links.ancestors(obj)), None) for obj in others}
        grounds = {obj: ground for obj, ground in grounds.items() if ground in reader.objects}
        sampler = wave.sample(grounds.values(), product(others, _KEYABLE))
        each = [_read_one(wave, obj, sampler, grounds.get(obj)) for obj in others]
        sources = read_sources(reader, wave.timeline)
        return _Aligned(batches, each, sources, scene_settings(reader.scene).combine)

    def solve(self, batch: _Aligned) -> Result:
        result = align_each(batch.others, batch.sources, batch.combine, step)
        for arrays in batch.batches:
            result |= align_batch(arrays, batch.sources, batch.combine, step)
        return result

    def last_frame(self, obj: Object, motion: Motion | None, start: int) -> int:
        """An actor starts out facing the way that it will first move, so that has to be seen."""
        is_waiting = motion and motion.awaits_first_move
        return start + round(FIRST_MOVE_SECONDS * motion.timeline.fps) if is_waiting else start

    def advise(self, reader: SceneReader, obj: Object, motion: Motion) -> Iterator[Problem]:
        if not pulling_sources(reader, obj) and settings(obj).align.override_mode == "FREE":
            cause = "there is no gravity source to align to"
            yield Problem(obj.name, cause, "enable gravity on a planet")


ALIGN = AlignKind()


@once_per_look
def _all_sources(reader: SceneReader) -> Needs:
    """One object for all who share it, so that it is looked into once."""
    return Needs(positions=reader.sources)


def _read_one(wave: Wave, obj: Object, sampler: Sampler, ground: Object | None) -> Aligning:
    align, before = settings(obj).align, wave.so_far(obj)
    active, up = sampler.switch(obj, OVERRIDE), sampler.values(obj, OVERRIDE_UP)
    if align.override_mode == "UP" and active.any() and not up[active].any():
        cause = f"is zero at frame {wave.timeline.first + int(np.argmax(active))}"
        raise setting_error(obj.name, "align.override_up", cause, "give it a direction")
    speed = np.maximum(sampler.values(obj, _SPEED)[:, 0], 0)
    bank = np.clip(sampler.values(obj, _BANK)[:, 0], 0, 1)
    options = align.override_mode, align.start_aligned, align.heading
    return Aligning(
        wave.actor(obj),
        Alignment(speed, active, up, *options, bank if bank.any() else None, align.keep_tilt),
        wave.pose(obj),
        before.carrier if before else None,
        sampler.world(ground) if ground else None,
        frozenset(source.name_full for source in wave.reader.sources_carried_by(obj)),
    )


class _Shared(NamedTuple):
    """What the members of one batch share."""

    rotation_mode: str
    up_axis: str
    forward_axis: str
    follows_path: bool
    turns: bool


class _Member(NamedTuple):
    obj: Object
    authored: Authored
    scale: tuple[float, ...]
    speed: float
    start_aligned: bool


def _read_batches(wave: Wave, objects: list[Object]) -> Iterator[AlignBatch]:
    """Read as arrays the objects that nothing but their own curves places."""
    reader, timeline, frames = wave.reader, wave.timeline, wave.timeline.frames
    groups: dict[_Shared, list[_Member]] = defaultdict(list)
    for obj in objects:
        if obj.parent or wave.so_far(obj) or reader.sources_carried_by(obj):
            continue
        if found := _member(obj, reader.authored(obj)):
            groups[found[0]].append(found[1])
    for shared, members in groups.items():
        # Those that turn are stepped frame by frame, which is quickest for many at once.
        size = len(members) if shared.turns else -(-_BATCH_FRAMES // len(frames))
        for first in range(0, len(members), size):
            if batch := _batch(shared, members[first : first + size], timeline, frames):
                yield batch


def _member(obj: Object, authored: Authored) -> tuple[_Shared, _Member] | None:
    own, mode, animated = settings(obj), obj.rotation_mode, authored.paths
    align, scale = own.align, authored.still("scale")
    deltas = (
        obj.delta_location[:],
        obj.delta_rotation_euler[:],
        obj.delta_rotation_quaternion[:],
        obj.delta_scale[:],
    )
    is_level = not (align.override_active or align.bank or align.keep_tilt)
    is_simple = deltas == _NO_DELTAS and authored.is_only_keyed and is_level
    is_still = not any(path.startswith(_NOT_STILL) for path in animated)
    if not (is_simple and is_still and all(0 < each < _LARGEST for each in scale)):
        return None
    turns = rotation_path(mode) in animated
    shared = _Shared(mode, own.up_axis, own.forward_axis, align.heading == "PATH", turns)
    return shared, _Member(obj, authored, scale, align.speed, align.start_aligned)


def _batch(
    shared: _Shared, members: list[_Member], timeline: Timeline, frames: Floats
) -> AlignBatch | None:
    objects, authored, scale, speed, start_aligned = zip(*members, strict=True)
    path = rotation_path(shared.rotation_mode)
    location = _values(authored, "location", frames)
    rotation = _values(authored, path, frames if shared.turns else frames[:1])
    if not all(np.abs(values).max() < _LARGEST for values in (location, rotation)):
        return None
    return AlignBatch(
        timeline,
        [obj.name_full for obj in objects],
        location,
        from_channels(rotation, shared.rotation_mode),
        np.array(scale, order="F"),
        np.array(speed),
        np.array(start_aligned),
        shared.up_axis,
        shared.forward_axis,
        shared.rotation_mode,
        shared.follows_path,
    )


def _values(owners: tuple[Authored, ...], path: str, frames: Floats) -> Floats:
    """Evaluate one property of many objects, shaped (frames, owners, components)."""
    width = 3 if path in {"location", "rotation_euler"} else 4
    found = [owner.keys_of((path, index)) for index in range(width) for owner in owners]
    is_keyed = np.array([each is not None for each in found])
    if is_keyed.all():
        values = keys.evaluate_all(found, frames).T
    else:
        still = np.array([owner.still(path) for owner in owners]).T.reshape(-1, 1)
        values = np.repeat(still, len(frames), axis=1)
        if is_keyed.any():
            values[is_keyed] = keys.evaluate_all(list(filter(None, found)), frames).T
    return values.reshape(width, len(owners), len(frames)).T
