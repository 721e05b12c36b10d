"""`nebula demo`: a walk from the pole to the equator, a ship in orbit, and one that lands."""

from argparse import Namespace
from collections.abc import Callable
from pathlib import Path

import bpy
import numpy as np
from bpy.types import Object, Scene

from ... import api
from ...assets.lighting import light_scene
from ...assets.mannequin import add_mannequin
from ...assets.planet import add_planet, scatter_scenery
from ...assets.render import render_movie, render_still
from ...assets.ship import add_ship
from ...core.math.arrays import Flags, Vectors, length, unit
from ...engine import events
from ...scene.evaluate import meshes
from ...scene.properties import settings
from ...workflows.atomic_write import errors_naming, move_into_place, temp_files_for
from ...workflows.setup.camera import add_camera
from ..console import DONE, Console
from . import files

POSTER_FRAME = 118
_RADIUS, _LAST_FRAME = 5.0, 168
_RELEASE, _TOUCHDOWN = 78, 152


def run(options: Namespace, console: Console) -> int:
    with events.paused():
        scene = files.new_scene()
        build_demo(scene)
        api.bake(scene)
        for label, name, write in (
            ("scene:  ", "demo.blend", files.save_blend),
            ("picture:", "demo.png", lambda path: render_still(scene, path, POSTER_FRAME)),
            ("movie:  ", "demo.mp4", lambda path: render_movie(scene, path)),
        ):
            _write(options.output / name, write)
            console.say(f"{label} {options.output / name}")
    return DONE


def _write(output: Path, write: Callable[[Path], None]) -> None:
    with temp_files_for([output]) as temp_files:
        with errors_naming(output, temp_files[output]):
            write(temp_files[output])
        move_into_place(temp_files)


def build_demo(scene: Scene) -> None:
    scene.frame_start, scene.frame_end = 1, _LAST_FRAME
    planet = add_planet(scene, radius=_RADIUS, relief=0.03)
    walker = _add_walker(scene, planet)
    _add_orbiter(scene, planet)
    pad = _add_lander(scene, planet)

    def keep_clear(points: Vectors) -> Flags:
        x, y, z = points.T
        blocks_the_view = (x > -3.6) & (x < 1.1) & (z - y > -1)
        return blocks_the_view | (length(points - pad) < 2.1)

    scatter_scenery(scene, planet, keep_clear=keep_clear)
    light_scene(scene, sun_direction=(-0.6, -0.6, 0.55))
    _add_camera(scene, walker)


def _add_camera(scene: Scene, walker: Object) -> None:
    """Add a camera that starts ahead of the walker, and drifts round to watch the landing."""
    camera = add_camera(scene, walker)
    own = settings(camera).camera
    camera.data.lens, own.aim_height, own.half_life = 31, 1.0, 0.1
    for frame, view in ((1, (4.6, 1.5, 2.12)), (_LAST_FRAME, (5.1, 2.0, 1.72))):
        own.distance, own.height, own.yaw = view
        for name in ("distance", "height", "yaw"):
            camera.keyframe_insert(f"nebula.camera.{name}", frame=frame)


def _over(along: float, aside: float, height: float) -> Vectors:
    """Return the point so many degrees along the walk and to its left, and so high up."""
    along, aside = np.radians([along, aside])
    on_route = np.array([0, -np.sin(along), np.cos(along)])
    return (on_route * np.cos(aside) + np.array([np.sin(aside), 0, 0])) * (_RADIUS + height)


def _add_walker(scene: Scene, planet: Object) -> Object:
    mannequin = add_mannequin(scene)
    mannequin.location = _over(0, 0, 0).tolist()
    equator = bpy.data.objects.new("Equator", None)
    equator.location = _over(90, 0, 0).tolist()
    scene.collection.objects.link(equator)
    walk = settings(api.walk_on_planet(mannequin, planet)).walk
    walk.route, walk.target = "TARGET", equator
    walk.idle_action, walk.run_action = bpy.data.actions["Idle"], bpy.data.actions["Run"]
    return mannequin


def _add_orbiter(scene: Scene, planet: Object) -> None:
    ship = add_ship(scene, name="Orbiter", color=(0.08, 0.35, 0.9))
    start, later = _over(-58, 30, 7.0), _over(5, 44, 7.0)
    ship.location = start.tolist()
    own = settings(ship)
    own.orbit.center, own.orbit.axis = planet, unit(np.cross(start, later)).tolist()
    own.orbit.duration, own.orbit.repeat_count, own.orbit.orient_to_path = 36, -1, True
    own.orbit.enabled = own.align.enabled = True


def _add_lander(scene: Scene, planet: Object) -> Vectors:
    """Add the ship that lands, and return where it does."""
    ship = add_ship(scene, name="Lander")
    align = settings(ship).align
    align.enabled, align.speed, align.heading = True, 1.2, "PATH"
    for frame, flies_free in ((1, True), (_RELEASE, False)):
        align.override_active = flies_free
        ship.keyframe_insert("nebula.align.override_active", frame=frame)
    for frame, degrees in ((1, (35, -70, -75)), (_RELEASE, (20, 25, -60))):
        ship.rotation_euler = np.radians(degrees).tolist()
        ship.keyframe_insert("rotation_euler", frame=frame)
    pad = _landing_place(planet, ship, unit(_over(108, 24, 0)))
    path = {
        1: _over(-5, 70, 30),
        _RELEASE: _over(58, 50, 6.0),
        _TOUCHDOWN - 32: _over(95, 28, 1.5),
        _TOUCHDOWN: pad,
    }
    for frame, place in path.items():
        ship.location = place.tolist()
        ship.keyframe_insert("location", frame=frame)
    return pad


def _landing_place(planet: Object, ship: Object, up: Vectors) -> Vectors:
    """Find where the ship's origin is when its legs meet the ground in this direction."""
    ground, hull = meshes.vertices(meshes.mesh_of(planet)), meshes.vertices(meshes.mesh_of(ship))
    spread = float(length(hull[hull[:, 2] < 0.01]).mean())
    heights = ground @ up
    ring = (heights > 0) & (np.abs(length(ground - heights[:, None] * up) - spread) < 0.1)
    return up * heights[ring].mean()
