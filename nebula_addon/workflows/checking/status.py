"""Whether each actor is live, baked or out of date, told without solving anything.

A bake leaves a stamp on each actor: a digest of its inputs. It is saved with the object, so the
answer follows undo and survives reopening.
"""

import hashlib
from collections.abc import Hashable, Iterable, Mapping
from dataclasses import fields
from enum import Enum
from typing import NamedTuple, Protocol

import bpy
from bpy.types import Object, Scene

from ...core.quality import Measure, Quality
from ...scene import links
from ...scene.bake_record import is_baked
from ...scene.dependencies import inputs_of
from ...scene.properties import is_driven, scene_settings, settings, uses_nebula
from ...scene.reading import Reading
from ...scene.snapshots import Snapshots
from ..real_size import travel

# Each version of Blender has its own properties to read, so digests compare only within one.
_BLENDER = "{}.{}".format(*bpy.app.version)


class State(Enum):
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
    first: int
    last: int

    @classmethod
    def of(cls, obj: Object) -> "_Stamp | None":
        words = settings(obj).baked.stamp.split()
        if len(words) != len(cls._fields) or words[0] != _BLENDER:
            return None
        return cls(words[0], words[1], int(words[2]), int(words[3]))


class Stamps:
    """For one look at the scene."""

    def __init__(self, reading: Reading) -> None:
        self._reading = reading
        self._inputs: dict[Object, Hashable] = {}
        self._digests: dict[tuple[int, int], tuple[Hashable, str]] = {}
        own, still = scene_settings(reading.scene), Snapshots(reading.fingerprints.block)
        self._options = (
            own.thinning.enabled and still.struct(own.thinning),
            own.origin.mode != "OFF" and still.struct(own.origin),
        )
        if carried_with := travel.inputs(reading.scene):
            self._options = self._options, carried_with

    def state_of(self, actor: Object) -> State:
        scene = self._reading.scene
        if not is_baked(actor):
            return State.LIVE if scene_settings(scene).live else State.UNSEEN
        if not is_driven(actor):
            return State.OUTDATED
        stamp = _Stamp.of(actor)
        is_current = stamp is None or (
            stamp.first <= scene.frame_start
            and scene.frame_end <= stamp.last
            and stamp.digest == self._digest_of(actor)
        )
        return State.BAKED if is_current else State.OUTDATED

    def put_on(self, actor: Object, first: int, last: int) -> None:
        stamp = _Stamp(_BLENDER, self._digest_of(actor), first, last)
        settings(actor).baked.stamp = " ".join(map(str, stamp))

    def _digest_of(self, actor: Object) -> str:
        return self._digest((inputs_of(self._reading, actor, self._inputs), self._options))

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
    return is_baked(obj) and not is_part and not travel.is_carried(scene, obj)


def note_bake(
    scene: Scene, actors: Iterable[Object], report: BakeReport, first: int, last: int
) -> None:
    """Call this once the keys are written."""
    for actor in actors:
        settings(actor).baked.stamp = ""
    # A batch is spared the cost: its file is stamped when it is first opened in a window.
    if not bpy.app.background:
        stamp_bakes(scene, first, last)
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


def stamp_bakes(scene: Scene, first: int | None = None, last: int | None = None) -> None:
    """Take each bake that has no stamp as it is, so that edits show from now on."""
    baked = [obj for obj in scene.objects if is_baked(obj) and is_driven(obj) and obj.is_editable]
    if unstamped := [obj for obj in baked if _Stamp.of(obj) is None]:
        stamps = Stamps(Reading(scene))
        # A range that was cut short on purpose is not out of date.
        frames = [f for f in (first, last, scene.frame_start, scene.frame_end) if f is not None]
        for actor in unstamped:
            stamps.put_on(actor, min(frames), max(frames))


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
