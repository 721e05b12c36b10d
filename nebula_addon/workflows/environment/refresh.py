"""The sky, scene gravity and force fields: made from the motion, and so renewed by each bake."""

from collections.abc import Callable
from typing import NamedTuple

from bpy.types import Scene

from ...core.errors import NebulaError
from ...engine import events
from ...engine.cache import cache_of
from ...scene.properties import scene_settings, uses_nebula
from ...scene.read.sky import shows_sky
from ...scene.reader import SceneReader
from ...scene.timing import animation_range
from . import physics, sky


class _Product(NamedTuple):
    name: str
    outdated: Callable[[SceneReader, int, int], str | None]  # the reason, if it is
    renew: Callable[[Scene, int, int], list[str]]  # gives warnings


def has_any(scene: Scene) -> bool:
    return bool(_parts(scene))


def refresh(scene: Scene, first: int, last: int) -> list[str]:
    """Renew them over these frames and the scene's range. One that fails gives a warning."""
    start, end = animation_range(scene)
    first, last, warnings = min(first, start), max(last, end), []
    with events.paused():
        for part in _parts(scene):
            try:
                # What is still right is left alone, and so are the solvers' caches.
                if part.outdated(cache_of(scene).look_at(scene), first, last):
                    warnings += part.renew(scene, first, last)
            except NebulaError as error:
                warnings.append(f"{part.name} is not up to date: {error}")
    return list(dict.fromkeys(warnings))


def outdated(scene: Scene, first: int, last: int) -> dict[str, str]:
    """Each part that a bake would renew, with the reason."""
    found: dict[str, str] = {}
    with events.paused():
        for part in _parts(scene):
            try:
                reason = part.outdated(cache_of(scene).look_at(scene), first, last)
            except NebulaError as error:
                reason = str(error)
            found |= {part.name: reason} if reason else {}
    return found


def _renew_sky(scene: Scene, first: int, last: int) -> list[str]:
    sky.key_sky(cache_of(scene).look_at(scene), first, last)
    return []


_SKY = _Product("Sky", sky.sky_outdated, _renew_sky)
_GRAVITY = _Product("Scene gravity", physics.gravity_outdated, physics.key_scene_gravity)
_FIELDS = _Product("Force fields", physics.fields_outdated, physics.add_force_fields)


def _parts(scene: Scene) -> list[_Product]:
    if not (uses_nebula(scene) and scene.is_editable):
        return []
    own = scene_settings(scene).physics
    parts = (_SKY, shows_sky(scene)), (_GRAVITY, own.has_keyed_gravity), (_FIELDS, own.has_fields)
    return [part for part, is_present in parts if is_present]
