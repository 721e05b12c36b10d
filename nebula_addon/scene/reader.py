"""What all reading shares: the scene, what is solved so far, and what need not be read again."""

from collections import defaultdict
from collections.abc import Callable, Hashable
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, TypeVar
from weakref import WeakKeyDictionary

from bpy.types import Object, Scene

from ..core.motion import Result
from . import links
from .bakes.authored import Authored
from .changes.cache import Cache
from .changes.fingerprints import Fingerprints
from .evaluate.terrain import Terrain
from .properties import is_driven, is_source, uses_nebula
from .rigs.characters import Character
from .versions import start_frame

Value = TypeVar("Value")
_UNKNOWN: Any = object()


@dataclass
class SceneReader:
    """One look at a scene. It holds references to objects, so it must not be kept."""

    scene: Scene
    cache: Cache = field(default_factory=Cache)
    solved: Result = field(default_factory=dict)
    # Whether `cache` outlives this look. Only then need fingerprints notice every change.
    is_compared: bool = False
    # A field, so that a copy with other motions in `solved` does not look again.
    _found: dict[Hashable, Any] = field(default_factory=dict)

    # Each terrain that is in use, with the way to sample its deformation.
    terrains: WeakKeyDictionary[Terrain, Callable[[Terrain], bool]] = field(
        default_factory=WeakKeyDictionary
    )

    def with_deformation(self, work: Callable[[], Value]) -> Value:
        """Do some work on the ground, and again for as long as it finds that ground has moved."""
        while True:
            result = work()
            moved = [sample(each) for each, sample in self.terrains.items() if each.asked]
            if not any(moved):
                return result

    def once(self, find: Callable[..., Value], *arguments: Hashable) -> Value:
        """What `find(self, *arguments)` gave the first time. It must not depend on `solved`."""
        key = find, *arguments
        value: Value = self._found.get(key, _UNKNOWN)
        if value is _UNKNOWN:
            value = self._found[key] = find(self, *arguments)
        return value

    @cached_property
    def fingerprints(self) -> Fingerprints:
        return self.once(_fingerprints)

    @cached_property
    def objects(self) -> set[Object]:
        return self.once(_objects)

    @cached_property
    def actors(self) -> list[Object]:
        return self.once(_actors)

    @cached_property
    def sources(self) -> list[Object]:
        return self.once(_sources)

    @cached_property
    def _source_inputs(self) -> dict[Object, links.Reads]:
        return self.once(_source_inputs)

    def users(self, has_role: Callable[[Object], bool]) -> list[Object]:
        """The objects that have settings and pass this test, by name."""
        return list(filter(has_role, self.once(_users)))

    def sources_carried_by(self, obj: Object) -> list[Object]:
        """The sources that move with an object, and itself if it is one."""
        return [source for source, inputs in self._source_inputs.items() if obj in inputs]

    def authored(self, obj: Object) -> Authored:
        return self.once(_authored, obj)

    def character(self, holder: Object) -> Character:
        return self.once(_character, holder)

    @property
    def start_frame(self) -> int:
        return start_frame(self.scene)

    @property
    def fps(self) -> float:
        return self.scene.render.fps / self.scene.render.fps_base


def _fingerprints(reader: SceneReader) -> Fingerprints:
    return Fingerprints(reader.scene, reader.cache if reader.is_compared else None)


def _objects(reader: SceneReader) -> set[Object]:
    return set(reader.scene.objects)


def _users(reader: SceneReader) -> list[Object]:
    return sorted(filter(uses_nebula, reader.objects), key=lambda obj: obj.name_full)


def _actors(reader: SceneReader) -> list[Object]:
    return reader.users(is_driven)


def _sources(reader: SceneReader) -> list[Object]:
    return reader.users(is_source)


def _source_inputs(reader: SceneReader) -> dict[Object, links.Reads]:
    return {source: links.upstream({source: False}) for source in reader.sources}


def _authored(_reader: SceneReader, obj: Object) -> Authored:
    return Authored(obj)


def _character(reader: SceneReader, holder: Object) -> Character:
    return Character(holder, links.descendants(holder, reader.once(_below).get(holder, ())))


def _below(reader: SceneReader) -> dict[Object, list[Object]]:
    found = defaultdict(list)
    for obj in reader.objects:
        for ancestor in links.ancestors(obj):
            found[ancestor].append(obj)
    return found
