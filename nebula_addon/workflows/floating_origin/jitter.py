"""Warn of what is so far from the origin that float32 makes it jitter."""

from collections.abc import Iterable
from dataclasses import replace

import numpy as np
from bpy.types import Object, Scene

from ...core.errors import ITSELF, Problem
from ...core.math.arrays import Vectors, length
from ...core.math.transforms import origin
from ...core.motion import Motion
from ...core.world.floating_origin.origin import float32_step
from ...engine import origin_shift
from ...scene.origin_records import is_top, origin_record_of, site_planet
from ...scene.properties import is_driven
from ...scene.reader import SceneReader

# A step of this share of a thing's size shows in a close shot of it.
_SHOWS = 1 / 3000
_CLOSE_SHOT = 3  # sizes away
_PERSON = 1.8
_NEAR = 100.0  # nothing within this of the origin is looked at further


def jitter_advice(reader: SceneReader, actor: Object, motion: Motion) -> Problem | None:
    """Judge an actor over its whole motion."""
    places = motion.position_world
    if origin_shift.travels(reader):
        places = origin(origin_shift.shown_world(reader, actor, motion))
    if np.abs(places).max() < _NEAR / 2 or not is_driven(actor):
        if not _is_pinned_far_off(actor, motion):
            return None
        cause = "it was baked round a far origin, so it will jitter"
        return Problem(actor.name, cause, "Clear it, then bake again")
    found = _jitter(reader.scene, actor, reader.character(actor).members, places)
    return found and replace(found, cause=f"it {found.cause}", setting="")


def far_out(scene: Scene) -> Problem | None:
    """Judge the current frame. This solves nothing and writes nothing, so a panel may ask."""
    for obj in scene.objects:
        place = obj.matrix_world.translation
        if place.length < _NEAR:
            continue
        moves = obj == scene.camera or is_driven(obj) or (is_top(obj) and obj.animation_data)
        if moves and (found := _jitter(scene, obj, obj.children_recursive, np.array([place]))):
            return found
    return None


def _is_pinned_far_off(actor: Object, motion: Motion) -> bool:
    """Whether its keys are still counted from the origin that it was first baked round."""
    record = origin_record_of(actor)
    is_pinned = record and record.was_baked and actor.parent and is_driven(actor)
    return bool(is_pinned and float32_step(motion.channels.location).max() > _SHOWS * _PERSON)


def _jitter(scene: Scene, obj: Object, below: Iterable[Object], places: Vectors) -> Problem | None:
    away, steps = length(places), float32_step(places)
    if away.max() < _NEAR:
        return None
    size = max(max(each.dimensions[:]) for each in (obj, *below)) or _PERSON
    # With a floating origin, what is far off is meant to be seen from afar, or not at all.
    is_floating = site_planet(scene) is not None or origin_shift.is_on(scene)
    watched = size
    if is_floating and scene.camera and obj != scene.camera:
        seen_from = length(places - np.array(scene.camera.matrix_world.translation))
        watched = max(size, float(seen_from.min()) / _CLOSE_SHOT)
    if steps.max() <= _SHOWS * watched:
        return None
    cause = (
        f"is {away.max():,.0f} units from the origin, where Blender moves it in steps of "
        f"{steps.max():.2g}, so it will jitter"
    )
    return Problem(obj.name, cause, "bring the floating origin to it (origin.mode)", ITSELF)
