"""What all reading shares: the scene, what is solved so far, and what need not be read again."""

from collections import defaultdict
from collections.abc import Callable, Hashable
from dataclasses import dataclass, field
from functools import cached_property, wraps
from typing import Any, TypeVar, cast
from weakref import WeakKeyDictionary

from bpy.types import Object, Scene

from ..core.motion import Result
from . import links
from .bakes.authored import Authored
from .changes.fingerprints import Cache, Fingerprints
from .evaluate.terrain import Terrain
from .properties import is_driven, is_source
from .rigs.characters import Character
from .versions import start_frame

Value = TypeVar("Value")
Finder = TypeVar("Finder", bound=Callable[..., Any])
_UNKNOWN: Any = object()


def once_per_look(find: Finder) -> Finder:
    """Remember what a function of a reader gives. It must not depend on `solved`."""

    @wraps(find)
    def remembered(reader: "SceneReader", *arguments: Hashable) -> Any:
        if (value := reader._found.get(key := (find, *arguments), _UNKNOWN)) is _UNKNOWN:
            value = reader._found[key] = find(reader, *arguments)
        return value

    return cast(Finder, remembered)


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

    @cached_property
    @once_per_look
    def fingerprints(self) -> Fingerprints:
        return Fingerprints(self.scene, self.cache if self.is_compared else None)

    @cached_property
    @once_per_look
    def objects(self) -> set[Object]:
        return set(self.scene.objects)

    @cached_property
    def actors(self) -> list[Object]:
        return self.users(is_driven)

    @cached_property
    def sources(self) -> list[Object]:
        return self.users(is_source)

    @once_per_look
    def users(self, has_role: Callable[[Object], bool]) -> list[Object]:
        """The objects that pass this test of their settings, by name."""
        return sorted(filter(has_role, self.objects), key=lambda obj: obj.name_full)

    def sources_carried_by(self, obj: Object) -> list[Object]:
        """The sources that move with an object, and itself if it is one."""
        return [source for source, inputs in self._source_inputs.items() if obj in inputs]

    @cached_property
    @once_per_look
    def _source_inputs(self) -> dict[Object, links.Reads]:
        return {source: links.upstream({source: False}) for source in self.sources}

    @once_per_look
    def authored(self, obj: Object) -> Authored:
        return Authored(obj)

    @once_per_look
    def character(self, holder: Object) -> Character:
        return Character(holder, links.descendants(holder, self._below().get(holder, ())))

    @once_per_look
    def _below(self) -> dict[Object, list[Object]]:
        found = defaultdict(list)
        for obj in self.objects:
            for ancestor in links.ancestors(obj):
                found[ancestor].append(obj)
        return found

    @property
    def start_frame(self) -> int:
        return start_frame(self.scene)

    @property
    def fps(self) -> float:
        return self.scene.render.fps / self.scene.render.fps_base
