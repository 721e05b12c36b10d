"""Whether each actor is live, baked or out of date.

A bake leaves a stamp on each actor: a digest of its inputs. It is saved with the object, so the
answer follows undo and survives reopening. A bake with no stamp that can be compared is solved
again, once.
"""

import hashlib
import platform
import sys
from collections.abc import Hashable, Iterable, Mapping
from dataclasses import fields
from enum import Enum
from typing import NamedTuple, Protocol

import bpy
from bpy.types import Object, Scene

from ...core.quality import Measure, Quality
from ...engine import origin_shift
from ...engine.cache import cache_of
from ...engine.dependencies import inputs_of
from ...scene import links
from ...scene.bakes.record import is_baked
from ...scene.properties import is_driven, scene_settings, settings, uses_nebula
from ...scene.reader import SceneReader
from ...scene.snapshots import Snapshots
from ...scene.timing import animation_range
from .review import is_current

# Each Blender has its own properties to read and its own rounding, so digests compare only within
# one. Raise the last number with any change to what fingerprints hold.
_BLENDER = "{}.{}-{}-{}-6".format(*bpy.app.version[:2], sys.platform, platform.machine())


class Status(Enum):
    LIVE = "Live"
    BAKED = "Baked"
    OUTDATED = "Out of Date"
    UNSEEN = "Not Baked"  # and the preview is off


class BakeReport(Protocol):
    @property
    def warnings(self) -> tuple[str, ...]: ...
    @property
    def keys(self) -> int: ...
    @property
    def quality(self) -> Mapping[str, Quality]: ...


class _Stamp(NamedTuple):
    blender: str
    digest: str
    keyed: range
    # With the scene's range at the time: a bake that was cut short on purpose is not out of date.
    covered: range

    @classmethod
    def of(cls, obj: Object) -> "_Stamp | None":
        if len(words := settings(obj).baked.stamp.split()) != 6:
            return None
        ends = list(map(int, words[2:]))
        return cls(words[0], words[1], range(*ends[:2]), range(*ends[2:]))

    def __str__(self) -> str:
        ends = (end for frames in (self.keyed, self.covered) for end in (frames.start, frames.stop))
        return " ".join(map(str, (self.blender, self.digest, *ends)))


_UNCOMPARED = "-", "-"


class Stamps:
    """Compares bakes with their inputs, for one look at the scene."""

    def __init__(self, reader: SceneReader) -> None:
        self._reader = reader
        self._inputs: dict[Object, Hashable] = {}
        self._digests: dict[tuple[int, int], tuple[Hashable, str]] = {}
        own, still = scene_settings(reader.scene), Snapshots(reader.fingerprints.block)
        self._options = (
            own.thinning.enabled and still.struct(own.thinning),
            own.origin.mode != "OFF" and still.struct(own.origin),
        )
        if carried_with := origin_shift.inputs(reader.scene):
            self._options = self._options, carried_with

    def state_of(self, actor: Object) -> Status:
        scene = self._reader.scene
        if not is_baked(actor):
            return Status.LIVE if scene_settings(scene).live else Status.UNSEEN
        if not is_driven(actor):
            return Status.OUTDATED
        first, last = animation_range(scene)
        frames = range(first, last + 1)
        stamp = _Stamp.of(actor) or _Stamp(*_UNCOMPARED, frames, frames)
        if first not in stamp.covered or last not in stamp.covered:
            return Status.OUTDATED
        if stamp.blender == _BLENDER:
            return Status.BAKED if stamp.digest == self.digest_of(actor) else Status.OUTDATED
        return Status.BAKED if self._verify(actor, stamp) else Status.OUTDATED

    def _verify(self, actor: Object, stamp: _Stamp) -> bool:
        reader, digest, frames = self._reader, self.digest_of(actor), stamp.keyed
        found = reader.cache.fetch(
            ("verified", actor.name_full),
            (digest, frames),
            lambda: is_current(reader, actor, frames[0], frames[-1]),
        )
        if found and actor.is_editable:
            settings(actor).baked.stamp = str(stamp._replace(blender=_BLENDER, digest=digest))
        return found

    def digest_of(self, actor: Object) -> str:
        return self._digest((inputs_of(self._reader, actor, self._inputs), self._options))

    def _digest(self, value: Hashable, depth: int = 4) -> str:
        """The upper levels are remembered, as a whole crowd shares its planet's."""
        if not (depth and isinstance(value, tuple)):
            return repr(value)
        if (key := (id(value), depth)) not in self._digests:
            text = ",".join([self._digest(part, depth - 1) for part in value])
            self._digests[key] = value, hashlib.sha1(text.encode()).hexdigest()[:16]
        return self._digests[key][1]


def listed(scene: Scene) -> list[Object]:
    """The actors, and whatever still holds a bake though Nebula no longer moves it."""
    return [obj for obj in scene.objects if is_driven(obj) or _is_left_over(scene, obj)]


def _is_left_over(scene: Scene, obj: Object) -> bool:
    # The parts of a character are baked along with it.
    is_part = any(map(is_baked, links.ancestors(obj)))
    return is_baked(obj) and not is_part and not origin_shift.is_carried(scene, obj)


def note_bake(
    scene: Scene, actors: Iterable[Object], report: BakeReport, first: int, last: int
) -> None:
    """Call this once the keys are written."""
    # A batch is spared the cost: its bakes are verified when they are first listed in a window.
    stamps = None if bpy.app.background else Stamps(cache_of(scene).look_at(scene))
    ends = first, last, *animation_range(scene)
    frames = range(first, last + 1), range(min(ends), max(ends) + 1)
    uncompared = str(_Stamp(*_UNCOMPARED, *frames))
    for actor in actors:
        stamp = stamps and _Stamp(_BLENDER, stamps.digest_of(actor), *frames)
        settings(actor).baked.stamp = str(stamp or uncompared)
    if scene.is_editable and report.quality:
        _keep(scene, report)


def note_clear(scene: Scene, names: Iterable[str]) -> None:
    if not (uses_nebula(scene) and scene.is_editable):
        return
    kept, cleared = scene_settings(scene).report, set(names)
    if not any(map(is_baked, scene.objects)):
        scene_settings(scene).property_unset("report")
        return
    for index, name in reversed(list(enumerate(kept.actors.keys()))):
        if name in cleared:
            kept.actors.remove(index)


def _keep(scene: Scene, report: BakeReport) -> None:
    kept = scene_settings(scene).report
    kept.actors.clear()
    kept.warnings, kept.key_count = "\n".join(report.warnings), report.keys
    for name, quality in report.quality.items():
        actor = kept.actors.add()
        actor.name = name
        for field in fields(quality):
            if isinstance(measure := getattr(quality, field.name), Measure):
                entry = actor.measures.add()
                entry.name, entry.value, entry.frame = field.name, measure.value, measure.frame
