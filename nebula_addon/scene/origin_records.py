"""Where an object really is, in float64, while the scene stands round some origin.

There are two durable spaces: the planet's frame, for what is on its ground, and the world as it is
with the floating origin off, for the rest of the system. Both records are saved as JSON, which
holds doubles: add fields with defaults, and never change one.
"""

import json
from collections.abc import Callable
from dataclasses import asdict, dataclass, field
from typing import Any

import numpy as np
from bpy.types import Object, Scene

from ..core.math.arrays import Floats, Matrices
from ..core.world.floating_origin.origin import into_scene, same_frame
from . import links
from .patches import is_anchor
from .properties import is_driven, scene_settings, settings, uses_nebula

_RECORD, _DIRECTIONS = "nebula_home", "nebula_directions"


@dataclass(frozen=True)
class Placement:
    """The scene's own frame, in each durable space."""

    in_system: Matrices
    in_planet: Matrices


@dataclass
class Kept:
    """A value that had to be rewritten. While it stays as written, the user's own still counts."""

    frame: Matrices  # in which the user gave it
    own: Floats
    written: Floats

    @classmethod
    def of(cls, values: Floats, frame: Matrices, earlier: "Kept | None") -> "Kept":
        """The record for values that are now in `frame`."""
        is_untouched = earlier is not None and np.array_equal(earlier.written, values)
        return earlier if is_untouched else cls(frame, values, values)

    def express(self, frame: Matrices, convert: Callable[[Matrices, Floats], Floats]) -> Floats:
        """The values to write for another frame: in the user's own frame, exactly their own."""
        if same_frame(frame, self.frame):
            self.written = self.own
        else:
            exact = convert(into_scene(frame, self.frame), self.own)
            self.written = exact.astype(np.float32).astype(float)
        return self.written

    @property
    def is_own(self) -> bool:
        return np.array_equal(self.own, self.written)


@dataclass
class OriginRecord:
    on_planet: bool
    frame: Matrices  # in which its channels now are
    kept: dict[str, Kept] = field(default_factory=dict)  # by data path
    pivot: Floats = field(default_factory=lambda: np.zeros(3))  # taken off its location keys
    was_baked: bool = False


def site_planet(scene: Scene) -> Object | None:
    """The planet that the scene now stands on."""
    return scene_settings(scene).origin.placed_on if uses_nebula(scene) else None


def placement_of(scene: Scene) -> Placement | None:
    text = scene_settings(scene).origin.placement if uses_nebula(scene) else ""
    return Placement(*np.array(json.loads(text))) if text else None


def store_placement(scene: Scene, planet: Object | None, placement: Placement | None) -> None:
    origin = scene_settings(scene).origin
    origin.placed_on = planet
    origin.placement = _dumps([placement.in_system, placement.in_planet]) if placement else ""


def origin_record_of(obj: Object) -> OriginRecord | None:
    """An object's record, unless it has none or the user has parented it anew since."""
    if not obj.get(_RECORD):
        return None
    saved = json.loads(obj[_RECORD])
    if saved["inverse"] != _parent_inverse(obj):
        return None
    frame, pivot = np.array(saved["frame"]), np.array(saved["pivot"])
    return OriginRecord(saved["on_planet"], frame, _kept(saved["kept"]), pivot, saved["was_baked"])


def store_home(obj: Object, record: OriginRecord | None) -> None:
    if record:
        obj[_RECORD] = _dumps(asdict(record) | {"inverse": _parent_inverse(obj)})
    elif obj.get(_RECORD):
        del obj[_RECORD]


def directions_of(obj: Object) -> dict[str, Kept]:
    """The records of an object's settings that point along world axes."""
    return _kept(json.loads(obj.get(_DIRECTIONS, "{}")))


def store_directions(obj: Object, kept: dict[str, Kept]) -> None:
    if kept:
        obj[_DIRECTIONS] = _dumps({name: asdict(each) for name, each in kept.items()})
    elif obj.get(_DIRECTIONS):
        del obj[_DIRECTIONS]


def is_top(obj: Object) -> bool:
    """Whether nothing of the user's carries it."""
    return not is_anchor(obj) and (obj.parent is None or is_anchor(obj.parent))


def top_of(obj: Object) -> Object:
    return next((each for each in (obj, *links.ancestors(obj)) if is_top(each)), obj)


def is_in_space(scene: Scene, obj: Object) -> bool:
    """Whether it belongs to the system, which turns past the site as the site's planet spins."""
    seen: list[Object] = []
    while obj not in seen:
        seen.append(obj)
        obj = _leader(obj) or top_of(obj)
    if is_driven(obj) and settings(obj).flight.enabled:
        return True
    record = origin_record_of(obj)
    return not record.on_planet if record else obj == top_of(site_planet(scene) or obj)


def _leader(obj: Object) -> Object | None:
    """What its motion is worked out from."""
    if not is_driven(obj):
        return None
    own = settings(obj)
    leaders: list[tuple[Any, Object | None]] = [
        (own.walk, own.walk.planet),
        (own.drive, own.drive.planet),
        (own.orbit, own.orbit.center),
        (own.camera, own.camera.target),
    ]
    return next((leader for group, leader in leaders if group.enabled), None)


def _parent_inverse(obj: Object) -> list[list[float]] | None:
    return np.array(obj.matrix_parent_inverse).tolist() if obj.parent else None


def _kept(saved: dict[str, Any]) -> dict[str, Kept]:
    return {name: Kept(*map(np.array, each.values())) for name, each in saved.items()}


def _dumps(value: Any) -> str:
    return json.dumps(value, default=np.ndarray.tolist)
