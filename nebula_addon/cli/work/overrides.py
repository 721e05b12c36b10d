"""Give Nebula's properties the values that a shot file asks for."""

import unicodedata
from collections.abc import Iterable
from typing import Any

import bpy
from bpy.types import ID, Collection, Object, Scene

from ... import api
from ...core.errors import NebulaError, setting_error
from ...scene import checks, curves
from ...scene.bake_record import Authored
from ...scene.characters import actor_of, character_of, clip_name, clips_of
from ...scene.properties import scene_settings, settings
from ...scene.versions import check_readable
from .. import values
from ..jobs import Job
from ..values import BadValueError


def apply_overrides(scene: Scene, job: Job) -> list[str]:
    """Returns warnings."""
    check_readable(scene)
    warnings = []
    for name, changes in job.set.items():
        obj = find_object(scene, name)
        if all(path.startswith("walk.") for path in changes):
            obj = actor_of(scene, obj)
        for number in (path.partition(".")[0] for path in changes if path[:1].isdigit()):
            raise NebulaError(
                f'"{name}.{number}" has a dot; write set."{name}.{number}", in quotes'
            )
        check_readable(obj)
        checks.check_editable(obj)
        for path, value in changes.items():
            if Authored(obj).is_animated(f"nebula.{path}"):
                _mute_animation(scene, obj, path)
                warnings.append(f'"{obj.name}": {path} is set, so its keys or driver are muted')
            _set(scene, settings(obj), path, value)
        warnings += _idle_groups(obj, changes)
    for path, value in job.scene.items():
        _set(scene, scene_settings(scene), path, value)
    return warnings


def _idle_groups(obj: Object, paths: Iterable[str]) -> list[str]:
    own = settings(obj)
    set_in = {path.partition(".")[0] for path in paths if "." in path and ".enabled" not in path}
    # A jump turns at the speed of alignment, whether or not that is on.
    in_use = {"align"} if own.jump.enabled else set()
    return [
        f'"{obj.name}": {group}.enabled is off, so what is set under {group} has no effect'
        for group in sorted(set_in - in_use)
        if not getattr(own, group).enabled
    ]


def _mute_animation(scene: Scene, obj: Object, setting: str) -> None:
    api.clear(scene, [obj])
    data, path = obj.animation_data, f"nebula.{setting}"
    action = data.action
    if action and (action.users - action.use_fake_user > 1 or not action.is_editable):
        curves.assign(obj, *curves.own_copy(action, curves.slot_of(data), action.name, obj.name))
    for curve in (*curves.active_curves(obj).values(), *data.drivers):
        curve.mute |= curve.data_path == path
    if Authored(obj).is_animated(path):
        raise setting_error(obj.name, setting, "is keyed in an NLA strip, so it cannot be set")


def find_object(scene: Scene, name: str) -> Object:
    try:
        return _named(scene.objects, name, f'an object of the scene "{scene.name}"')
    except BadValueError as error:
        raise NebulaError(str(error)) from error


def find_collection(name: str) -> Collection:
    try:
        return _named(bpy.data.collections, name, "a collection")
    except BadValueError as error:
        raise NebulaError(str(error)) from error


def find_clip(scene: Scene, holder: Object, name: str) -> Any:
    character = character_of(holder, scene)
    clips = {clip_name(character, a): a for a in clips_of(character, bpy.data.actions)}
    lowered = {other.lower(): action for other, action in clips.items()}
    if action := clips.get(name) or bpy.data.actions.get(name) or lowered.get(name.lower()):
        return action
    raise BadValueError(f'has no clip "{name}"; it has: {", ".join(clips) or "none"}')


def _named(blocks: Iterable[ID], name: str, what: str) -> Any:
    by_name = {block.name: block for block in sorted(blocks, key=lambda b: not b.library)}
    for spelling in (name, *(unicodedata.normalize(form, name) for form in ("NFC", "NFD"))):
        if spelling in by_name:
            return by_name[spelling]
    raise BadValueError(f'"{name}" is not {what}; {values.hint(name, by_name)}')


def _settable(group: Any, prefix: str = "") -> dict[str, tuple[Any, Any]]:
    """Each public property by its path, with the group that holds it."""
    found: dict[str, tuple[Any, Any]] = {}
    for prop in group.bl_rna.properties:
        own = getattr(group, prop.identifier) if prop.is_runtime else None
        if isinstance(own, bpy.types.PropertyGroup):
            found |= _settable(own, f"{prefix}{prop.identifier}.")
        elif prop.is_runtime and not prop.is_hidden and prop.identifier != "name":
            found[prefix + prop.identifier] = group, prop
    return found


def _set(scene: Scene, root: Any, path: str, value: object) -> None:
    known, owner = _settable(root), root.id_data
    if path not in known:
        raise setting_error(owner.name, path, f"is no setting; {values.hint(path, known)}")
    group, prop = known[path]
    try:
        if prop.type == "COLLECTION":
            entries = getattr(group, prop.identifier)
            entries.clear()
            for name in value if isinstance(value, list) else [value]:
                if hasattr(entry := entries.add(), "object"):
                    entry.object = _named(scene.objects, str(name), "an object of the scene")
                else:
                    entry.name = str(name)
        elif prop.type == "POINTER":
            setattr(group, prop.identifier, _block(scene, owner, prop, str(value)))
        elif size := getattr(prop, "array_length", 0):
            if not isinstance(value, list) or len(value) != size:
                raise BadValueError(f"{value} is not a list of {size} numbers")
            setattr(group, prop.identifier, [_scalar(prop, entry) for entry in value])
        else:
            setattr(group, prop.identifier, _scalar(prop, value))
    except BadValueError as error:
        raise NebulaError(f'"{owner.name}": {path}: {error}') from error


def _block(scene: Scene, owner: Object, prop: Any, name: str) -> ID | None:
    if not name:
        return None
    if prop.fixed_type.identifier == "Action":
        return find_clip(scene, owner, name)
    if prop.fixed_type.identifier == "Collection":
        return _named(bpy.data.collections, name, "a collection")
    return _named(scene.objects, name, "an object of the scene")


def _scalar(prop: Any, value: object) -> object:
    if prop.type == "ENUM":
        names = prop.enum_items.keys()
        axis = f"NEG_{str(value)[1:]}".upper() if str(value).startswith("-") else None
        return axis if axis in names else values.one_of(value, names)
    if prop.type == "BOOLEAN":
        return values.one_of(value, ("true", "false")) == "true"
    if prop.type == "STRING":
        return str(value)
    found = values.distance(value) if prop.unit == "LENGTH" else values.number(value)
    # Blender would clamp it without a word.
    if found < prop.hard_min:
        raise BadValueError(f"{value} is too small; the least is {prop.hard_min:g}")
    if found > prop.hard_max:
        raise BadValueError(f"{value} is too large; the most is {prop.hard_max:g}")
    if prop.type == "INT" and not found.is_integer():
        raise BadValueError(f"{value} is not a whole number")
    return int(found) if prop.type == "INT" else found
