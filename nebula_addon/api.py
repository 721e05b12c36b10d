"""Nebula's public Python interface. Everything else in the package is private."""

from collections.abc import Iterable
from typing import Any

import bpy
from bpy.types import Action, NlaStrip, Object, Scene

from .core.errors import ITSELF, NebulaError, object_error, setting_error
from .core.quality import Measure, Quality
from .scene.crowds.members import COPY as _COPY
from .scene.crowds.members import crowd_of as _crowd_of
from .scene.crowds.members import set_checked as _set_checked
from .scene.crowds.members import with_members as _with_members
from .scene.properties.crowd import KINDS as _KINDS
from .scene.rigs.characters import find_holder as _find_holder
from .scene.timing import stretch as _stretch
from .workflows import findings as _findings
from .workflows import local_frame as _local_frame
from .workflows.baking import bake as _bake
from .workflows.baking.bake import Report
from .workflows.crowds import scatter as _crowds
from .workflows.crowds.scatter import Crowd
from .workflows.findings import WalkFindings
from .workflows.local_frame import LocalFrame
from .workflows.setup import acts as _acts
from .workflows.setup import drive as _drive_setup
from .workflows.setup import performance as _performance
from .workflows.setup import walk as _walk_setup
from .workflows.tools import footprints as _footprints
from .workflows.tools.footprints import Footprint

__all__ = [
    "Crowd",
    "Footprint",
    "LocalFrame",
    "Measure",
    "NebulaError",
    "Quality",
    "Report",
    "WalkFindings",
    "add_act",
    "add_crowd",
    "bake",
    "clear",
    "drive_on_planet",
    "footprints",
    "inspect_walk",
    "local_frame",
    "move_footprint",
    "put_on_planet",
    "remove_crowd",
    "scatter_crowd",
    "walk_all_on_planet",
    "walk_on_planet",
]


def bake(
    scene: Scene | None = None,
    objects: Iterable[Object] | None = None,
    *,
    frame_start: int | None = None,
    frame_end: int | None = None,
) -> Report:
    """Bake these objects (by default, all that Nebula drives) to plain keys."""
    frames = _whole("frame_start", frame_start), _whole("frame_end", frame_end)
    return _bake.bake(_scene(scene), _actors(objects), *frames)


def clear(scene: Scene | None = None, objects: Iterable[Object] | None = None) -> Report:
    """Undo the bake of these objects (by default, of all), exactly."""
    return _bake.clear(_scene(scene), _actors(objects))


def walk_on_planet(character: Object, planet: Object, *, action: Action | None = None) -> Object:
    """Set a character walking from the ground under it, and return the object with its settings.

    `character` is any object of its hierarchy. `action` defaults to the likeliest walk clip.
    """
    scene = _scene_of(_object("character", character))
    action = action if action is None else _action(action)
    return _walk_setup.walk_on_planet(scene, character, _object("planet", planet), action)


def walk_all_on_planet(
    characters: Iterable[Object], planet: Object, *, action: Action | None = None
) -> list[Object]:
    """`walk_on_planet` for many at once, which is quicker. If one is refused, none is changed."""
    chosen, planet = _objects(characters) or [], _object("planet", planet)
    scene = _scene_of(chosen[0] if chosen else planet)
    holders = {_find_holder(obj, scene, planet): planet for obj in chosen}
    _walk_setup.set_walking(scene, holders, action if action is None else _action(action))
    return list(holders)


def put_on_planet(objects: Object | Iterable[Object], planet: Object) -> list[Object]:
    """Play what these characters and props do on a level floor on the ground under them.

    They stay together. Returns the objects that hold the settings.
    """
    chosen = _objects(objects) or []
    scene = _scene_of(chosen[0] if chosen else _object("planet", planet))
    return _performance.put_on_planet(scene, chosen, _object("planet", planet))


def drive_on_planet(objects: Object | Iterable[Object], planet: Object) -> Object:
    """Set a vehicle driving from the ground under it, and return the object with its settings.

    `objects` is any object of its hierarchy, or all its loose parts, which then get a parent.
    """
    if not (parts := _objects(objects)):
        raise NebulaError("objects is empty", "give a vehicle, or its parts")
    return _drive_setup.drive_on_planet(_scene_of(parts[0]), parts, _object("planet", planet))


def add_act(
    character: Object,
    action: Action,
    frame: float,
    *,
    body: str = "FULL",
    blend: float = 0.25,
    repeat: float = 1,
    hold: bool = False,
) -> NlaStrip:
    """Play a clip on a walker from this frame, blended in and out over `blend` seconds.

    `"UPPER"` leaves the legs and hips to the walk. With `hold` it stays in its last pose.
    """
    scene = _scene_of(_object("character", character))
    return _acts.add_act(
        scene, character, _action(action), frame, body=body, blend=blend, repeat=repeat, hold=hold
    )


def add_crowd(
    models: Object | Iterable[Object],
    planet: Object,
    count: int,
    *,
    kind: str = "WALKERS",
    **settings: Any,
) -> Crowd:
    """Scatter copies of these models as `WALKERS` on a planet, or round it as a `FLEET` or `RING`.

    `settings` are any others of `obj.nebula.crowd`, such as `seed` and `target`.
    """
    scene = _scene_of(_object("planet", planet))
    chosen = _objects(models, "models") or []
    if kind not in (kinds := [item[0] for item in _KINDS]):
        raise NebulaError(f"kind is {kind!r}", f"give one of {', '.join(kinds)}")

    def set_up(own: Any) -> None:
        _set_checked(own, {"planet": planet, "count": count, **settings})
        for model in chosen:
            own.models.add().object = model

    return _crowds.add_crowd(scene, kind, set_up)


def scatter_crowd(crowd: Crowd | Object) -> Crowd:
    """Replace a crowd's unedited copies, to suit its settings and the scene as they are now."""
    given = _crowd_object(crowd)
    return _crowds.scatter(_scene_of(given), _crowd(given))


def remove_crowd(crowd: Crowd | Object) -> None:
    """Delete a crowd and its copies. Its models stay, and so do edited or duplicated copies."""
    _crowds.remove(_crowd(_crowd_object(crowd)))


def inspect_walk(character: Object) -> WalkFindings:
    """The feet, facing, cycle and stride that were found in a walker's clip."""
    return _findings.inspect_walk(_scene_of(_object("character", character)), character)


def footprints(character: Object) -> list[Footprint]:
    """A walker's contacts with the ground in time order, up to the end of the scene's range."""
    return _footprints.footprints(_scene_of(_object("character", character)), character)


def move_footprint(
    character: Object, foot: str, frame: int, location: Iterable[float], turn: float = 0
) -> None:
    """Move the contact that this foot has on that frame to a place in the world.

    `turn` is in radians about up, from the way that the walk has it.
    """
    scene, whole = _scene_of(_object("character", character)), _whole("frame", frame)
    if whole is None:
        raise NebulaError("frame is None", "give a whole frame")
    _footprints.move_footprint(scene, character, foot, whole, location, turn)


def local_frame(obj: Object, frame: float | None = None) -> LocalFrame:
    """An object's up, forward and right, and the gravity on it. The current frame stays put."""
    scene = _scene_of(_object("obj", obj))
    if frame is not None and not abs(frame) < float("inf"):
        raise object_error(obj.name, f"frame is {frame}", "give a number")
    return _local_frame.local_frame(
        scene, obj, scene.frame_current_final if frame is None else frame * _stretch(scene)
    )


def _scene(scene: Scene | None) -> Scene:
    if not hasattr(Scene, "nebula"):
        cause = "Nebula is not enabled"
        raise NebulaError(cause, "enable the add-on, or call nebula_addon.register()")
    if scene is not None and not isinstance(scene, Scene):
        raise NebulaError(f"scene is {scene!r}", "give a Scene, and any objects as `objects`")
    return scene or bpy.context.scene


def _scene_of(obj: Object) -> Scene:
    current = _scene(None)
    if current.objects.get(obj.name) == obj or current in obj.users_scene:
        return current
    if not obj.users_scene:
        raise setting_error(obj.name, ITSELF, "is in no scene", "link it to one")
    return obj.users_scene[0]


def _object(argument: str, obj: Object) -> Object:
    if not isinstance(obj, Object):
        raise NebulaError(f"{argument} is {obj!r}", "give an Object")
    try:
        obj.name  # noqa: B018
    except ReferenceError:
        raise NebulaError(f"{argument} has been deleted", "give another object") from None
    return obj


def _action(action: Action) -> Action:
    if not isinstance(action, Action):
        cause = f"action is {action!r}"
        raise NebulaError(cause, "give an Action, such as bpy.data.actions['Walk']")
    return action


def _crowd_object(crowd: Crowd | Object) -> Object:
    return _object("crowd", crowd.object if isinstance(crowd, Crowd) else crowd)


def _crowd(obj: Object) -> Object:
    if (crowd := _crowd_of(obj)) is None and obj.get(_COPY):
        cause = "has left its crowd, or the crowd's empty was deleted"
        raise setting_error(obj.name, ITSELF, cause)
    if crowd is None:
        cause = "is no crowd"
        raise setting_error(obj.name, ITSELF, cause, "give a crowd's empty, or one of its members")
    return crowd


def _objects(
    objects: Object | Iterable[Object] | None, argument: str = "objects"
) -> list[Object] | None:
    if objects is None:
        return None
    is_one = isinstance(objects, Object | str) or not isinstance(objects, Iterable)
    given: Any = [objects] if is_one else objects
    return [_object(f"an entry of {argument}", obj) for obj in given]


def _actors(objects: Iterable[Object] | None) -> list[Object] | None:
    chosen = _objects(objects)
    return chosen and _with_members(chosen)


def _whole(argument: str, frame: int | None) -> int | None:
    if frame is not None and not (isinstance(frame, int) or float(frame).is_integer()):
        raise NebulaError(f"{argument} is {frame}", "give a whole frame")
    return None if frame is None else int(frame)
