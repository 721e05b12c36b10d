"""Stand the whole scene round the site that its settings ask for, or back where it was made."""

import json
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from dataclasses import dataclass
from typing import Any

import bpy
import numpy as np
from bpy.types import ID, Object, Scene

from ...core.errors import NebulaError
from ...core.math.arrays import Matrices, Vectors, length
from ...core.math.transforms import invert, moved, origin, without_scale
from ...core.world.floating_origin.origin import latitude_and_longitude
from ...engine import events
from ...engine.solve import solve
from ...kinds.orbit import ORBIT
from ...scene import checks, links, origin_records
from ...scene.crowds.edits import not_as_edits
from ...scene.evaluate.sampling import worlds_at
from ...scene.origin_records import OriginRecord, Placement, is_in_space
from ...scene.properties import is_driven, scene_settings, settings
from ...scene.read.globe import stretch_of
from ...scene.read.site import Site, read_site, site_in_planet
from ...scene.reader import SceneReader
from ...write import rebase
from ...write.directions import check_turnable, turn_settings

_OLD_ORIGIN = "nebula_old_origin"


@dataclass
class _State:
    is_editing: bool = False


_state = _State()


def on_edit(owner: ID, path: str) -> None:
    """An edit cannot raise, so what went wrong is kept for the panel and the bake to show."""
    if isinstance(owner, Scene) and path.startswith("nebula.origin.") and not _state.is_editing:
        try:
            settle(owner)
        except NebulaError as error:
            scene_settings(owner).origin.problem = json.dumps(vars(error.problem))


def change(scene: Scene, **values: Any) -> None:
    """Change several of the origin's settings at once, or none if they cannot work."""
    with _trying(scene, values):
        settle(scene)


def put_under(scene: Scene, globe: Object, latitude: str, longitude: str) -> None:
    """Bring this site of a new globe to the origin. All else stays, and is now on its ground."""
    values = {"mode": "SITE", "planet": globe, "latitude": latitude, "longitude": longitude}
    with _trying(scene, values), events.paused():
        in_planet = site_in_planet(scene, read_site(scene))
        in_system = _at_start(scene, globe) @ in_planet
        rebase.stand(globe, OriginRecord(False, np.eye(4)), in_system, scene)
        origin_records.store_placement(scene, globe, Placement(in_system, in_planet))
        scene_settings(scene).origin.problem = ""


def settle(scene: Scene) -> None:
    with events.paused():
        site = read_site(scene)
        if site or origin_records.placement_of(scene):
            for obj in filter(origin_records.is_top, scene.objects):
                checks.check_editable(obj)
            for obj in scene.objects:
                check_turnable(obj)
        in_planet = site and site_in_planet(scene, site)
        if site:
            _at_start(scene, site.planet)  # so that it fails before anything has moved
        with not_as_edits():
            _leave(scene)
            if site:
                _enter(scene, site, in_planet)
            rebase.drop_idle_anchors(scene)
        scene_settings(scene).origin.problem = ""
    events.wake()
    scene.frame_set(scene.frame_current, subframe=scene.frame_subframe)


def settle_cleared(scene: Scene, cleared: list[Object]) -> None:
    """A bake had to be carried as it was. Without it, these can stand round the origin afresh."""
    placement = origin_records.placement_of(scene)
    carried = {
        obj: record
        for obj in cleared
        if (record := origin_records.origin_record_of(obj)) and record.was_baked
    }
    with not_as_edits() if carried else nullcontext():
        for obj, record in carried.items():
            if origin_records.is_top(obj):
                frames = placement or Placement(np.eye(4), np.eye(4))
                frame = frames.in_planet if record.on_planet else frames.in_system
                rebase.stand(obj, record, frame, scene)
            else:
                rebase.ride(obj, record, obj.parent, stretch_of(scene, obj.parent))
        rebase.drop_idle_anchors(scene)


def _place_on(scene: Scene, planet: Object, obj: Object) -> Vectors:
    """Where an object is on the current frame, in a planet's frame and in float64."""
    frame, placement = round(scene.frame_current_final), origin_records.placement_of(scene)
    with events.paused():
        place = origin(_world_at(scene, obj, frame))
        if (
            placement
            and origin_records.site_planet(scene) == planet
            and not is_in_space(scene, obj)
        ):
            return moved(placement.in_planet, place)
        return moved(invert(without_scale(_world_at(scene, planet, frame))), place)


def move_site_under(scene: Scene, planet: Object, obj: Object) -> None:
    angles = np.degrees(latitude_and_longitude(_place_on(scene, planet, obj)))
    latitude, longitude = (f"{angle:.12g}" for angle in angles)
    mode = "FOLLOW" if scene_settings(scene).origin.mode == "FOLLOW" else "SITE"
    change(scene, mode=mode, planet=planet, latitude=latitude, longitude=longitude)


def _leave(scene: Scene) -> None:
    """What was made at the site stays on its ground, as a child of the planet."""
    if (placement := origin_records.placement_of(scene)) is None:
        return
    planet = origin_records.site_planet(scene)
    planet = planet if planet in scene.objects.values() else None
    stretch = stretch_of(scene, planet) if planet else np.eye(4)
    system = {planet, *links.ancestors(planet)} if planet else set()
    with _moving(scene, placement.in_system, np.eye(4)) as tops:
        for obj in tops:
            fresh = OriginRecord(False, placement.in_system) if obj in system else None
            record = (
                origin_records.origin_record_of(obj)
                or fresh
                or OriginRecord(True, placement.in_planet)
            )
            if not record.on_planet:
                rebase.stand(obj, record, np.eye(4), scene)
            elif planet:
                rebase.ride(obj, record, planet, stretch)
            else:
                # With its planet gone, what stands at the site stays there.
                rebase.stand(obj, record, placement.in_planet, scene)
                origin_records.store_home(obj, None)
    origin_records.store_placement(scene, None, None)


def _enter(scene: Scene, site: Site, in_planet: Matrices) -> None:
    planet, stretch = site.planet, stretch_of(scene, site.planet)
    in_system = _at_start(scene, planet) @ in_planet
    depth = float(length(origin(in_planet)))
    riders = {
        obj: record for obj in planet.children if (record := _record_on_ground(obj, stretch, depth))
    }
    with _moving(scene, np.eye(4), in_system) as tops:
        for obj in tops:
            record = origin_records.origin_record_of(obj) or OriginRecord(False, np.eye(4))
            rebase.stand(obj, record, in_system, scene)
        for obj, record in riders.items():
            rebase.stand(obj, record, in_planet, scene)
    origin_records.store_placement(scene, planet, Placement(in_system, in_planet))


def _record_on_ground(child: Object, stretch: Matrices, depth: float) -> OriginRecord | None:
    """The record of a child that stands on the ground. Clouds can stay children of the planet."""
    if record := origin_records.origin_record_of(child):
        return record
    frame = stretch @ np.array(child.matrix_parent_inverse)
    is_out = length(moved(frame, np.array(child.location))) > depth / 2
    is_free = child.parent_type == "OBJECT" and child.is_editable
    return OriginRecord(True, frame) if is_out and is_free else None


@contextmanager
def _moving(scene: Scene, was: Matrices, now: Matrices) -> Iterator[list[Object]]:
    """Gives the objects to move, and sees to the settings that refer to the world itself."""
    orbits = [settings(obj).orbit for obj in scene.objects if ORBIT.is_on(obj) and obj.is_editable]
    if unmarked := [o for o in orbits if not o.center and not o.center_name]:
        marker = bpy.data.objects.new("Nebula Orbit Center", None)
        marker[_OLD_ORIGIN] = True
        scene.collection.objects.link(marker)
        for orbit in unmarked:
            orbit.center = marker
    yield [
        obj
        for obj in scene.objects
        if origin_records.is_top(obj) and not rebase.rides_on_target(obj)
    ]
    for obj in [obj for obj in scene.objects if obj.is_editable]:
        turn_settings(obj, was, now)
    for marker in [obj for obj in scene.objects if obj.get(_OLD_ORIGIN)]:
        if not (marker.parent or marker.location.length):
            for orbit in [orbit for orbit in orbits if orbit.center == marker]:
                orbit.center = None
            bpy.data.objects.remove(marker)


def _at_start(scene: Scene, planet: Object) -> Matrices:
    return without_scale(_world_at(scene, planet, SceneReader(scene).start_frame))


def _world_at(scene: Scene, obj: Object, frame: int) -> Matrices:
    actors = list(filter(is_driven, links.upstream({obj: False})))
    solved = solve(SceneReader(scene), actors, frame, frame) if actors else {}
    return worlds_at(scene, frame, solved, [obj])[0]


@contextmanager
def _trying(scene: Scene, values: dict[str, Any]) -> Iterator[None]:
    own = scene_settings(scene).origin
    before = {name: getattr(own, name) for name in values}
    _state.is_editing = True
    try:
        _assign(own, values)
        yield
    except NebulaError:
        _assign(own, before)
        raise
    finally:
        _state.is_editing = False


def _assign(group: object, values: dict[str, Any]) -> None:
    for name, value in values.items():
        setattr(group, name, value)
