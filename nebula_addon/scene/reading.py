"""What all reading shares: the scene, what is solved so far, and what need not be read again."""

from collections.abc import Callable, Hashable
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, TypeVar

from bpy.types import Object, Scene

from ..core.model import Result
from . import links
from .characters import Character, character_of
from .fingerprints import Fingerprints
from .properties import is_driven, is_source
from .versions import start_frame

Value = TypeVar("Value")


class Memory:
    """Slow readings, such as terrain and gaits, kept for as long as their inputs stay the same."""

    def __init__(self) -> None:
        self._entries: dict[Hashable, tuple[Hashable, Any]] = {}

    def recall(self, name: Hashable, inputs: Hashable, read: Callable[[], Value]) -> Value:
        if name not in self._entries or self._entries[name][0] != inputs:
            self._entries[name] = inputs, read()
        value: Value = self._entries[name][1]
        return value


@dataclass
class Reading:
    """One look at a scene. It holds references to objects, so it must not be kept."""

    scene: Scene
    memory: Memory = field(default_factory=Memory)
    solved: Result = field(default_factory=dict)
    fingerprints: Fingerprints = field(default_factory=Fingerprints)
    _characters: dict[Object, Character] = field(default_factory=dict)

    @cached_property
    def objects(self) -> set[Object]:
        return set(self.scene.objects)

    @cached_property
    def actors(self) -> list[Object]:
        return sorted(filter(is_driven, self.objects), key=lambda obj: obj.name_full)

    @cached_property
    def sources(self) -> list[Object]:
        return sorted(filter(is_source, self.objects), key=lambda obj: obj.name_full)

    @cached_property
    def _source_inputs(self) -> dict[Object, links.Needs]:
        return {source: links.upstream({source: False}) for source in self.sources}

    def sources_carried_by(self, obj: Object) -> list[Object]:
        """Itself, if it is a source, and those that move with it."""
        return [source for source, inputs in self._source_inputs.items() if obj in inputs]

    def character(self, holder: Object) -> Character:
        if holder not in self._characters:
            self._characters[holder] = character_of(holder, self.scene)
        return self._characters[holder]

    @property
    def start_frame(self) -> int:
        return start_frame(self.scene)

    @property
    def fps(self) -> float:
        return self.scene.render.fps / self.scene.render.fps_base
