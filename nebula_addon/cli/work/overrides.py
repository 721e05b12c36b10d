"""Apply a shot's `set`, `scene` and `crowd` to the open file, and find what they name."""

import unicodedata
from collections.abc import Iterable
from contextlib import suppress
from functools import partial
from typing import Any

import bpy
from bpy.types import ID, Action, Collection, Object, Scene

from ... import api
from ...core.errors import NebulaError, setting_error
from ...scene import checks
from ...scene.animation import curves
from ...scene.bakes.authored import Authored
from ...scene.crowds.members import copies_of, is_crowd, set_checked
from ...scene.evaluate import meshes
from ...scene.properties import scene_settings, settings
from ...scene.properties.crowd import NebulaCrowd
from ...scene.read.sources import nearest_source
from ...scene.reader import SceneReader
from ...scene.rigs.characters import actor_of, character_of, clip_name, clips_of
from ...scene.versions import check_readable
from ...workflows.crowds import scatter
from .. import values
from ..jobs import Job
from ..values import BadValueError

_READERS = {"LENGTH": values.distance, "ROTATION": values.angle}


def override_scene(scene: Scene, job: Job) -> None:
    for path, value in job.scene.items():
        _set(scene, scene_settings(scene), path, value)


def override_objects(scene: Scene, job: Job, names: Iterable[str]) -> list[str]:
    """Apply the job's `set` to these objects, and return warnings."""
    warnings = []
    for name in names:
        obj, changes = find_object(scene, name), job.set[name]
        if all(path.startswith(("walk.", "drive.")) for path in changes):
            obj = actor_of(scene, obj)
        if numbered := [path for path in changes if path[:1].isdigit()]:
            meant = f"{name}.{numbered[0].partition('.')[0]}"
            raise NebulaError(f'"{meant}" has a dot', f'write set."{meant}", in quotes')
        check_readable(obj)
        checks.check_editable(obj)
        for path, value in changes.items():
            if Authored(obj).is_animated(f"nebula.{path}"):
                _mute_animation(scene, obj, path)
                warnings.append(f'"{obj.name}": {path} is set, so its keys or driver are muted')
            _set(scene, settings(obj), path, value)
        warnings += _idle_groups(obj, changes)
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


def _settable(group: Any, prefix: str = "") -> dict[str, tuple[Any, Any]]:
    """Map the path of each public property to its group and its definition."""
    found: dict[str, tuple[Any, Any]] = {}
    for prop in group.bl_rna.properties:
        own = getattr(group, prop.identifier) if prop.is_runtime else None
        if isinstance(own, bpy.types.PropertyGroup):
            found |= _settable(own, f"{prefix}{prop.identifier}.")
        elif prop.is_runtime and not prop.is_hidden and prop.identifier != "name":
            found[prefix + prop.identifier] = group, prop
    return found


def _set(scene: Scene, root: Any, path: str, value: object, prefix: str = "") -> None:
    """Set the property at a path. `prefix` is the path of a `root` that is an entry of a list."""
    known, owner, path = _settable(root, prefix), root.id_data, prefix + path
    if path not in known:
        raise setting_error(owner.name, path, "is no setting", f"{values.hint(path, known)}")
    group, prop = known[path]
    try:
        if prop.type == "COLLECTION":
            entries = getattr(group, prop.identifier)
            entries.clear()
            for index, each in enumerate(values.listed(value)):
                _fill(scene, entries.add(), each, f"{path}[{index}].")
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


def _fill(scene: Scene, entry: Any, value: object, prefix: str) -> None:
    """Fill a list's entry: a foot or a model from a name, a leg or a take-off from a table."""
    if not (fields := _settable(entry)):
        entry.name = values.name(value)
    elif "object" in fields:
        entry.object = find_object(scene, values.name(value))
    elif isinstance(value, dict):
        for key, field in value.items():
            _set(scene, entry, values.plain(key), field, prefix)
    else:
        raise BadValueError(f'"{value}" is no table; write one with the keys {", ".join(fields)}')


def _block(scene: Scene, owner: Object, prop: Any, name: str) -> ID | None:
    if not name:
        return None
    if prop.fixed_type.identifier == "Action":
        return find_clip(scene, owner, name)
    if prop.fixed_type.identifier == "Collection":
        return find_collection(name)
    return find_object(scene, name)


def _scalar(prop: Any, value: object) -> object:
    if prop.type == "ENUM":
        names = prop.enum_items.keys()
        axis = f"NEG_{str(value)[1:]}".upper() if str(value).startswith("-") else None
        return axis if axis in names else values.one_of(value, names)
    if prop.type == "BOOLEAN":
        return values.switch(value)
    if prop.type == "STRING":
        return str(value)
    found = _READERS.get(prop.unit, values.number)(value)
    # Blender would clamp it without a word.
    if found < prop.hard_min:
        raise BadValueError(f"{value} is too small; the least is {prop.hard_min:g}")
    if found > prop.hard_max:
        raise BadValueError(f"{value} is too large; the most is {prop.hard_max:g}")
    if prop.type == "INT" and not found.is_integer():
        raise BadValueError(f"{value} is not a whole number")
    return int(found) if prop.type == "INT" else found


def deferred_names(scene: Scene, job: Job) -> list[str]:
    """List the objects under `set` that scattering will replace, or may yet make."""
    found = _objects_set(scene, job)
    changed = list(filter(is_crowd, found.values()))
    if not (changed or job.crowd):
        return []
    replaced = {obj for crowd in changed for obj in copies_of(crowd)}
    return [name for name in job.set if name not in found or found[name] in replaced]


def scatter_crowds(scene: Scene, job: Job, walker: Object | None, last: int) -> list[scatter.Crowd]:
    """Scatter the file's crowds whose settings the job has set, and then the job's own."""
    changed = list(filter(is_crowd, _objects_set(scene, job).values()))
    crowds = [scatter.scatter(scene, crowd, last) for crowd in changed]
    for table in job.crowd:
        set_up = partial(_set_up_crowd, scene, table, walker)
        crowds.append(scatter.add_crowd(scene, table.get("kind", "WALKERS"), set_up, last))
    return crowds


def _objects_set(scene: Scene, job: Job) -> dict[str, Object]:
    """Find the objects under `set`. A wrong name is reported when its turn comes to be set."""
    found = {}
    for name in job.set:
        with suppress(BadValueError):
            found[name] = find_object(scene, name)
    return found


def _set_up_crowd(
    scene: Scene, table: dict[str, Any], walker: Object | None, own: NebulaCrowd
) -> None:
    given = {name: value for name, value in table.items() if name not in {"kind", "models"}}
    given |= {name: find_object(scene, given[name]) for name in given.keys() & {"planet", "target"}}
    given |= {name: find_collection(given[name]) for name in given.keys() & {"ground", "obstacles"}}
    set_checked(own, given)
    models = [find_object(scene, name) for name in table.get("models", ())] or [walker]
    for model in models:
        own.models.add().object = model
    if own.planet is None:
        reader = SceneReader(scene)
        in_orbit = own.kind != "WALKERS"
        planets = [obj for obj in reader.sources if in_orbit or obj.type in meshes.HAS_SURFACE]
        own.planet = nearest_source(reader, models[0], planets)


def find_object(scene: Scene, name: str) -> Object:
    return _named(scene.objects, name, f'an object of the scene "{scene.name}"')


def find_collection(name: str) -> Collection:
    return _named(bpy.data.collections, name, "a collection")


def find_clip(scene: Scene, holder: Object, name: str) -> Action:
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
