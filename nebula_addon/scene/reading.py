"""What all reading shares: the scene, what is solved so far, and what need not be read again."""

from collections import defaultdict
from collections.abc import Callable, Hashable
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, TypeVar

from bpy.types import Object, Scene

from ..core.model import Result
from . import links
from .authored import Authored
from .fingerprints import Fingerprints
from .memory import Memory
from .properties import is_driven, is_source, uses_nebula
from .rigs.characters import Character
from .versions import start_frame

Value = TypeVar("Value")
_UNKNOWN: Any = object()


@dataclass
class Reading:
    """One look at a scene. It holds references to objects, so it must not be kept."""

    scene: Scene
    memory: Memory = field(default_factory=Memory)
    solved: Result = field(default_factory=dict)
    # Whether `memory` outlives this look. Only then need fingerprints notice every change.
    is_compared: bool = False
    # A field, so that a copy with other motions in `solved` does not look again.
    _found: dict[Hashable, Any] = field(default_factory=dict)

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
    def _source_inputs(self) -> dict[Object, links.Needs]:
        return self.once(_source_inputs)

    def users(self, has_role: Callable[[Object], bool]) -> list[Object]:
        """The objects that have settings and pass this test, by name."""
        return list(filter(has_role, self.once(_users)))

    def sources_carried_by(self, obj: Object) -> list[Object]:
        """Itself, if it is a source, and those that move with it."""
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


def _fingerprints(reading: Reading) -> Fingerprints:
    return Fingerprints(reading.scene, reading.memory if reading.is_compared else None)


def _objects(reading: Reading) -> set[Object]:
    return set(reading.scene.objects)


def _users(reading: Reading) -> list[Object]:
    return sorted(filter(uses_nebula, reading.objects), key=lambda obj: obj.name_full)


def _actors(reading: Reading) -> list[Object]:
    return reading.users(is_driven)


def _sources(reading: Reading) -> list[Object]:
    return reading.users(is_source)


def _source_inputs(reading: Reading) -> dict[Object, links.Needs]:
    return {source: links.upstream({source: False}) for source in reading.sources}


def _authored(_reading: Reading, obj: Object) -> Authored:
    return Authored(obj)


def _character(reading: Reading, holder: Object) -> Character:
    return Character(holder, links.descendants(holder, reading.once(_below).get(holder, ())))


def _below(reading: Reading) -> dict[Object, list[Object]]:
    found = defaultdict(list)
    for obj in reading.objects:
        for ancestor in links.ancestors(obj):
            found[ancestor].append(obj)
    return found
