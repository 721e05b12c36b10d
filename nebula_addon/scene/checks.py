"""Refuse settings that cannot work, before anything is read or changed."""

import math
from typing import Any

import numpy as np
from bpy.types import Object

from ..core.errors import ITSELF, object_error, setting_error
from . import links
from .properties import is_source, settings
from .reader import SceneReader
from .versions import check_readable

_BODY_SWITCHES = "rigid_body.kinematic", "rigid_body.enabled"


def check_editable(obj: Object, *, while_tweaking: bool = False) -> None:
    if obj.library or (obj.override_library and obj.override_library.is_system_override):
        cause = "is linked from another file and cannot be edited"
        raise setting_error(
            obj.name, ITSELF, cause, "make it local, or give it an editable library override"
        )
    if obj.animation_data and obj.animation_data.use_tweak_mode and not while_tweaking:
        raise object_error(obj.name, "an NLA strip is being tweaked", "leave Tweak Mode first")


def check_axes(obj: Object) -> None:
    own = settings(obj)
    if own.up_axis[-1] == own.forward_axis[-1]:
        raise setting_error(
            obj.name,
            "forward_axis",
            "lies along up_axis",
            "choose another axis",
            mentions=("up_axis",),
        )


def check_source(obj: Object) -> None:
    check_readable(obj)
    _check_numbers(obj, "gravity")


def check_actor(reader: SceneReader, obj: Object) -> None:
    check_readable(obj)
    check_axes(obj)
    own = settings(obj)
    if own.walk.enabled and own.orbit.enabled:
        cause = "cannot be on while it walks"
        raise setting_error(obj.name, "orbit.enabled", cause, "turn one off")
    for rival in ("walk", "orbit", "jump") if own.flight.enabled else ():
        if getattr(own, rival).enabled:
            cause = "cannot be on while it flies"
            raise setting_error(obj.name, f"{rival}.enabled", cause, "turn one off")
    if own.walk.enabled:
        _check_walk(reader, obj)
    elif own.align.enabled:
        _check_numbers(obj, "align")
    if own.orbit.enabled:
        _check_orbit(reader, obj)
    _check_rigid_bodies(reader, obj)


def is_simulated_body(reader: SceneReader, obj: Object) -> bool:
    body, world = obj.rigid_body, reader.scene.rigidbody_world
    if not (body and body.type == "ACTIVE" and world and world.enabled):
        return False
    is_switched = any(map(reader.authored(obj).is_animated, _BODY_SWITCHES))
    return is_switched or (body.enabled and not body.kinematic)


def _check_rigid_bodies(reader: SceneReader, actor: Object) -> None:
    """Their motion could only be read by running the solver, which writes the user's cache."""
    if not reader.scene.rigidbody_world:
        return
    own = settings(actor)
    read = [actor, own.camera.enabled and own.camera.target, own.orbit.enabled and own.orbit.center]
    if own.walk.enabled:
        read += [own.walk.planet, own.walk.route == "TARGET" and own.walk.target]
    for obj in links.upstream(dict.fromkeys(filter(None, read), False)):
        if obj != actor and is_simulated_body(reader, obj):
            cause = f'the rigid body motion of "{obj.name}" cannot be read'
            raise object_error(
                actor.name, cause, "bake it to keyframes, or make the body Passive or Animated"
            )


def _check_numbers(obj: Object, name: str) -> None:
    group: Any = getattr(settings(obj), name)
    for prop in group.bl_rna.properties:
        if prop.type == "FLOAT":
            values = np.array(getattr(group, prop.identifier)).reshape(-1)
            # Blender clamps an infinity to the largest float32.
            if not all(math.isfinite(value) and abs(value) < 1e38 for value in values):
                cause = "is not a number"
                raise setting_error(obj.name, f"{name}.{prop.identifier}", cause, "correct it")


def check_present(reader: SceneReader, obj: Object, setting: str, target: Object | None) -> None:
    if target is None:
        raise setting_error(obj.name, setting, "is empty, or its object was deleted", "choose one")
    if target not in reader.objects:
        cause = f'"{target.name}" is not in the scene'
        raise setting_error(obj.name, setting, cause, "put it back, or choose another")


def _check_orbit(reader: SceneReader, obj: Object) -> None:
    orbit = settings(obj).orbit
    _check_numbers(obj, "orbit")
    if not any(orbit.axis):
        raise setting_error(obj.name, "orbit.axis", "is zero", "give it a direction")
    if orbit.kind == "CIRCLE" and orbit.duration <= 0:
        cause = f"is {orbit.duration:g}"
        raise setting_error(obj.name, "orbit.duration", cause, "make it more than 0")
    if orbit.center is None and orbit.center_name:
        cause = f'"{orbit.center_name}" was deleted'
        raise setting_error(
            obj.name, "orbit.center", cause, "choose another, or clear it for the origin"
        )
    if orbit.center:
        check_present(reader, obj, "orbit.center", orbit.center)
        if obj in links.ancestors(orbit.center):
            cause = f'"{orbit.center.name}" is its own child, which forms a cycle'
            raise setting_error(obj.name, "orbit.center", cause, "choose another")


def _check_walk(reader: SceneReader, obj: Object) -> None:
    walk = settings(obj).walk
    _check_numbers(obj, "walk")
    check_can_walk(reader, obj, walk.planet)
    if walk.planet and is_source(walk.planet):
        check_source(walk.planet)
    if walk.route in {"TARGET", "CURVE"}:
        name = walk.route.lower()
        check_present(reader, obj, f"walk.{name}", getattr(walk, name))
        if getattr(walk, name) == obj:
            raise setting_error(obj.name, f"walk.{name}", "is the walker itself", "choose another")
    if not walk.detect_cycle and walk.cycle_end < walk.cycle_start + 2:
        raise setting_error(obj.name, "walk.cycle_end", "must be 2 or more frames after its start")


def check_can_walk(reader: SceneReader, obj: Object, planet: Object | None) -> None:
    check_present(reader, obj, "walk.planet", planet)
    if planet == obj or planet in reader.character(obj).members:
        cause = "is part of the character"
        raise setting_error(obj.name, "walk.planet", cause, "choose other ground")
    if obj.mode == "EDIT":
        cause = "is in Edit Mode, where it cannot be posed"
        raise setting_error(obj.name, ITSELF, cause, "leave Edit Mode")
