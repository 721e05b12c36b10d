"""Refuse settings that cannot work, before anything is read or changed."""

from typing import Any

from bpy.types import Object

from ..core.errors import ITSELF, object_error, setting_error
from . import links
from .properties import settings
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
    check_numbers(obj, "gravity")


def is_simulated_body(reader: SceneReader, obj: Object) -> bool:
    body, world = obj.rigid_body, reader.scene.rigidbody_world
    if not (body and body.type == "ACTIVE" and world and world.enabled):
        return False
    is_switched = any(map(reader.authored(obj).is_animated, _BODY_SWITCHES))
    return is_switched or (body.enabled and not body.kinematic)


def check_numbers(obj: Object, group_name: str) -> None:
    group = getattr(settings(obj), group_name)
    for name, is_array in _float_settings(type(group)):
        value = getattr(group, name)
        # Blender clamps an infinity to the largest float32.
        if not all(abs(each) < 1e38 for each in (value[:] if is_array else (value,))):
            raise setting_error(obj.name, f"{group_name}.{name}", "is not a number", "correct it")


@links.once_per_type
def _float_settings(group: Any) -> list[tuple[str, bool]]:
    return [(p.identifier, p.is_array) for p in group.bl_rna.properties if p.type == "FLOAT"]


def check_not_simulated(reader: SceneReader, actor: Object, read: Object | None) -> None:
    """A rigid body's motion could only be read by running the solver, which writes its cache."""
    for obj in links.upstream({read: False}) if read and reader.scene.rigidbody_world else ():
        if obj != actor and is_simulated_body(reader, obj):
            cause = f'the rigid body motion of "{obj.name}" cannot be read'
            cure = "bake it to keyframes, or make the body Passive or Animated"
            raise object_error(actor.name, cause, cure)


def check_present(reader: SceneReader, obj: Object, setting: str, target: Object | None) -> None:
    if target is None:
        raise setting_error(obj.name, setting, "is empty, or its object was deleted", "choose one")
    if target not in reader.objects:
        cause = f'"{target.name}" is not in the scene'
        raise setting_error(obj.name, setting, cause, "put it back, or choose another")
