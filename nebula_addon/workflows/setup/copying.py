"""Copy one object's settings to others, leaving each what only fits itself."""

from collections.abc import Iterable, Iterator
from typing import Any

from bpy.types import Object, Scene

from ...core.errors import ITSELF, NebulaError, setting_error
from ...kinds.camera import CAMERA
from ...scene import checks, links
from ...scene.properties import (
    MOTIONS,
    enabled_groups,
    is_source,
    is_vehicle,
    is_walker,
    lands,
    settings,
)
from ...scene.properties.motions.jump import JUMP_CLIPS
from ...scene.reader import SceneReader
from ...scene.rigs.characters import clip_curves, find_holder
from .drive import drive_on_planet, tops_of
from .walk import walk_on_planet

# These describe one rig and its clips, so they go only to a character that can play those clips.
_OF_THE_RIG = {"action", "idle_action", "run_action", "feet", "lean", "detect_facing"}
_OF_THE_RIG |= {"detect_cycle", "cycle_start", "cycle_end", *JUMP_CLIPS}


def groups_to_copy(obj: Object) -> list[str]:
    return list(enabled_groups(obj, ("gravity", *MOTIONS)))


def copy_settings(scene: Scene, model: Object, chosen: Iterable[Object]) -> tuple[int, list[str]]:
    """Copy settings, and return how many objects were changed and why the others were not."""
    groups, own = groups_to_copy(model), settings(model)
    targets = dict.fromkeys(find_holder(obj, scene) if is_walker(model) else obj for obj in chosen)
    if is_vehicle(model):
        targets = dict.fromkeys(tops_of(scene, targets))
    # Its planet or its target is often selected along with it.
    apart = {model, *(obj for name in groups for obj in _objects_in(getattr(own, name)))}
    changed, skipped = 0, []
    for obj in targets:
        if (
            obj in apart
            or model in links.ancestors(obj)
            or (is_source(obj) and not is_source(model))
        ):
            continue
        try:
            _check_fits(model, obj)
            _copy_to(scene, model, obj, groups)
            changed += 1
        except NebulaError as error:
            skipped.append(str(error))
    return changed, skipped


def _check_fits(model: Object, obj: Object) -> None:
    checks.check_editable(obj)
    if CAMERA.is_on(model) and obj.type != "CAMERA":
        raise setting_error(obj.name, ITSELF, "is no camera, and is left as it is")
    if is_walker(model) and obj.type in {"CAMERA", "LIGHT"}:
        raise setting_error(obj.name, ITSELF, "is no character, and is left as it is")


def _copy_to(scene: Scene, model: Object, obj: Object, groups: list[str]) -> None:
    given, own, kept = settings(model), settings(obj), set()
    if is_walker(model):
        clip = given.walk.action
        if not (clip and clip_curves(SceneReader(scene).character(obj), clip)):
            clip, kept = None, _OF_THE_RIG
        if given.walk.planet and not is_walker(obj):
            walk_on_planet(scene, obj, given.walk.planet, clip)
    if is_vehicle(model):
        kept = {"wheels"}
        if given.drive.planet and not is_vehicle(obj):
            own = settings(obj := drive_on_planet(scene, [obj], given.drive.planet))
    for name in groups:
        _copy_group(getattr(given, name), getattr(own, name), kept | {"footprints"})
    if groups != ["gravity"]:
        for name in enabled_groups(obj).keys() - groups:
            getattr(own, name).enabled = False
        own.channels = given.channels
        if lands(model):
            own.settle = given.settle
    obj.update_tag()


def _settings_of(group: Any) -> Iterator[Any]:
    return (prop for prop in group.bl_rna.properties if not prop.is_hidden)


def _copy_group(given: Any, own: Any, kept: set[str]) -> None:
    for prop in _settings_of(given):
        if (name := prop.identifier) in kept:
            continue
        if prop.type == "COLLECTION":
            getattr(own, name).clear()
            for item in getattr(given, name):
                _copy_group(item, getattr(own, name).add(), set())
        elif given.is_property_set(name) or own.is_property_set(name):
            setattr(own, name, getattr(given, name))


def _objects_in(group: Any) -> Iterator[Object]:
    for prop in _settings_of(group):
        value = getattr(group, prop.identifier)
        if isinstance(value, Object):
            yield value
        elif prop.type == "COLLECTION":
            for item in value:
                yield from _objects_in(item)
