"""Read the actors that are simple enough to be solved many at a time."""

from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from bpy.types import Object

from ...core.math.arrays import Floats
from ...core.math.rotation_modes import from_channels, rotation_path
from ...core.motion import Timeline
from ...core.motions.align.batch import AlignBatch
from ..animation import keys
from ..bakes.authored import Authored
from ..properties import settings
from ..reader import SceneReader
from ..versions import FORMAT_VERSION

# The arrays of about this many frames stay in the processor's cache.
_BATCH_FRAMES = 16_000
_NO_DELTAS = (0, 0, 0), (0, 0, 0), (1, 0, 0, 0), (1, 1, 1)
_NOT_STILL = ("scale", "delta_", "nebula.")
_LARGEST = 1e30


class _Kind(NamedTuple):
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


def only_aligns(obj: Object) -> bool:
    own = settings(obj)
    others = own.orbit, own.walk, own.flight, own.jump, own.camera
    return own.align.enabled and not any(group.enabled for group in others)


def is_free(reader: SceneReader, obj: Object) -> bool:
    """Whether it only aligns, and only its own curves and the sources have a say in that."""
    return reader.once(_is_free, obj)


def _is_free(reader: SceneReader, obj: Object) -> bool:
    if obj.parent or obj.pose or not only_aligns(obj) or settings(obj).channels:
        return False
    return reader.authored(obj).is_only_keyed and not reader.sources_carried_by(obj)


def read_batches(
    reader: SceneReader, actors: list[Object], timeline: Timeline
) -> Iterator[AlignBatch]:
    """Any actor that is left out needs a Shot, if only to be told what is wrong with it."""
    kinds: dict[_Kind, list[_Member]] = defaultdict(list)
    for obj in actors:
        if is_free(reader, obj) and (found := _member(obj, reader.authored(obj))):
            kinds[found[0]].append(found[1])
    frames = timeline.frames
    for kind, members in kinds.items():
        # Those that turn are stepped frame by frame, which is quickest for many at once.
        size = len(members) if kind.turns else -(-_BATCH_FRAMES // len(frames))
        for first in range(0, len(members), size):
            if batch := _batch(kind, members[first : first + size], timeline, frames):
                yield batch


def _member(obj: Object, authored: Authored) -> tuple[_Kind, _Member] | None:
    own, mode, animated = settings(obj), obj.rotation_mode, authored.paths
    align, scale = own.align, authored.still("scale")
    speed, up_axis, forward_axis = align.speed, own.up_axis, own.forward_axis
    deltas = (
        obj.delta_location[:],
        obj.delta_rotation_euler[:],
        obj.delta_rotation_quaternion[:],
        obj.delta_scale[:],
    )
    is_simple = deltas == _NO_DELTAS and min(scale) > 0 and not align.override_active
    is_valid = up_axis[-1] != forward_axis[-1] and own.format_version <= FORMAT_VERSION
    is_finite = sum(map(abs, (speed, *scale, *align.override_up[:]))) < _LARGEST
    if not (is_simple and is_valid and is_finite) or any(
        p.startswith(_NOT_STILL) for p in animated
    ):
        return None
    kind = _Kind(
        mode, up_axis, forward_axis, align.heading == "PATH", rotation_path(mode) in animated
    )
    return kind, _Member(obj, authored, scale, speed, align.start_aligned)


def _batch(
    kind: _Kind, members: list[_Member], timeline: Timeline, frames: Floats
) -> AlignBatch | None:
    objects, authored, scale, speed, start_aligned = zip(*members, strict=True)
    path = rotation_path(kind.rotation_mode)
    location = _values(authored, "location", frames)
    rotation = _values(authored, path, frames if kind.turns else frames[:1])
    if not all(np.abs(values).max() < _LARGEST for values in (location, rotation)):
        return None
    return AlignBatch(
        timeline,
        [obj.name_full for obj in objects],
        location,
        from_channels(rotation, kind.rotation_mode),
        np.array(scale, order="F"),
        np.array(speed),
        np.array(start_aligned),
        kind.up_axis,
        kind.forward_axis,
        kind.rotation_mode,
        kind.follows_path,
    )


def _values(owners: tuple[Authored, ...], path: str, frames: Floats) -> Floats:
    """Shaped (frames, owners, components)."""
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
