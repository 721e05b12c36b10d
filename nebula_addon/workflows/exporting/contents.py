"""Which objects and which frames an export holds."""

from collections.abc import Iterable
from typing import NamedTuple

import bpy
from bpy.types import Object, Scene

from ...core.errors import NebulaError, first_few
from ...engine.solve import solve
from ...scene import links
from ...scene.animation import curves
from ...scene.crowds.members import with_members
from ...scene.properties import ground_settings, is_driven, is_source
from ...scene.reader import SceneReader
from ...scene.rigs.characters import actor_of
from ...scene.timing import stretch
from ...scene.visibility import rendered_objects

_WITHOUT_GEOMETRY = {"EMPTY", "ARMATURE"}
_MOST_NAMED = 5


class Span(NamedTuple):
    """Frames of the scene. The last of a loop shows the same as its first."""

    first: int
    last: int
    loops: bool = False


def actors_without_planets(scene: Scene) -> list[Object]:
    return [obj for obj in SceneReader(scene).actors if not is_source(obj)]


def exported_objects(scene: Scene, only: list[Object] | None) -> list[Object]:
    """All that renders, or of that these objects, each whole and with what it carries."""
    objects = rendered_objects(bpy.context.view_layer)
    if only is not None:
        tops = {_whole(scene, obj) for obj in with_members(only)}
        objects = [obj for obj in objects if obj in tops or _is_carried(obj, tops)]
        if not objects:
            names = first_few(sorted(f'"{obj.name}"' for obj in only), _MOST_NAMED)
            cause = f"nothing of {names} renders" if only else "the scene has no actors"
            raise NebulaError(f"there is nothing to export, as {cause}", "choose other objects")
    return with_carriers(objects)


def _whole(scene: Scene, obj: Object) -> Object:
    return actor_of(scene, obj.find_armature() or obj)


def _is_carried(obj: Object, tops: set[Object]) -> bool:
    is_below = not tops.isdisjoint([*links.ancestors(obj), obj.find_armature()])
    return is_below and not is_source(obj)


def with_carriers(objects: list[Object]) -> list[Object]:
    """Add the skeletons and empties that move these objects, which are often hidden."""
    rigs = [rig for obj in objects if (rig := obj.find_armature())]
    above = [parent for obj in (*objects, *rigs) for parent in links.ancestors(obj)]
    carriers = [o for o in above if o.type in _WITHOUT_GEOMETRY and not o.instance_collection]
    return list(dict.fromkeys([*objects, *rigs, *carriers]))


def span_of(scene: Scene, objects: list[Object], frames: tuple[int, int] | None) -> Span:
    """These frames, or else the scene's range; or one lap, if all that moves repeats with that."""
    first, last = frames or (scene.frame_start, scene.frame_end)
    first, last = max(first, 0), max(last, 0)  # a scene's range has no frame below zero
    laps = _laps(scene, objects)
    if len(laps) == 1 and frames is None:
        last = first + min(laps) - 1
    loops = bool(laps) and all((last + 1 - first) % lap == 0 for lap in laps)
    return Span(first, last + loops, loops)


def _laps(scene: Scene, objects: list[Object]) -> set[int]:
    """The lengths of the actors' laps, in frames. There are none if anything else moves."""
    loopers = {obj for obj in objects if is_driven(obj) and _loops(obj)}
    planets = (planet for obj in loopers if (planet := ground_settings(obj).planet))
    behind = [*objects, *links.upstream(dict.fromkeys(planets, False))]
    others = (obj for obj in behind if loopers.isdisjoint([obj, *links.ancestors(obj)]))
    if not loopers or _any_moves(others):
        return set()
    reader = SceneReader(scene)
    result = solve(reader, list(loopers), reader.start_frame, reader.start_frame)
    laps = {(result[obj.name_full].lap_frames or 0) / stretch(scene) for obj in loopers}
    return set(map(int, laps)) if all(lap and lap.is_integer() for lap in laps) else set()


def _loops(actor: Object) -> bool:
    return bool((own := ground_settings(actor)) and own.loop)


def _any_moves(objects: Iterable[Object]) -> bool:
    for obj in objects:
        if is_driven(obj):
            # A follow camera repeats with what it follows.
            if obj.type != "CAMERA":
                return True
        elif (data := obj.animation_data) and (
            curves.active_curves(obj) or curves.playing_tracks(data)
        ):
            return True
    return False
