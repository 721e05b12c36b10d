"""Block a walk with marks: location keys that say where it is to be, and on which frame."""

import numpy as np
from bpy.types import Object, Scene

from ...core.errors import NebulaError, Problem, object_error
from ...core.math.arrays import Vectors, length, tangent_part, unit
from ...core.math.transforms import invert, moved
from ...core.motion import Motion
from ...engine import events
from ...engine.cache import cache_of, motions_behind
from ...kinds.flight import FLIGHT
from ...kinds.orbit import ORBIT
from ...scene import checks
from ...scene.animation import curves
from ...scene.bakes.authored import Authored
from ...scene.bakes.record import is_baked
from ...scene.properties import is_performer, is_walker, settings
from ...scene.worlds import planet_of
from ..setup.walk import walk_on_planet
from .picked_ground import mount_at
from .spots import Spot

_SAME_MARK = 0.3  # leg lengths


def why_no_mark(obj: Object) -> Problem | None:
    if is_baked(obj):
        return Problem(obj.name, "its bake decides where it goes", "clear the bake first")
    if is_performer(obj):
        return Problem(obj.name, "its own animation decides where it goes", "edit that")
    if ORBIT.is_on(obj) or FLIGHT.is_on(obj) or (planet_of(obj) and not is_walker(obj)):
        return Problem(obj.name, "it does not walk", "turn its other motion off first")
    if Authored(obj).is_animated("nebula.walk.speed"):
        return Problem(obj.name, "its keyed speed decides when it arrives", "remove those keys")
    return None


def be_here(scene: Scene, walker: Object, spot: Spot) -> list[str]:
    """Key a character to be on this spot on the current frame. Returns what else was changed.

    It is set walking if need be. A spot on the mark before or after makes it wait there.
    """
    checks.check_editable(walker)
    if problem := why_no_mark(walker):
        raise NebulaError(problem)
    if not is_walker(walker):
        walker = walk_on_planet(scene, walker, spot.picked.planet, None)
    walk, frame = settings(walker).walk, scene.frame_current
    if walk.planet != spot.picked.planet:
        cause = f'it walks on another planet than "{spot.picked.planet.name}"'
        raise object_error(walker.name, cause, "click on its own")
    with events.paused():
        reader = cache_of(scene).look_at(scene)
        start, mount = reader.start_frame, mount_at(reader, walker, reader.start_frame)
        motion = motions_behind(reader, [walker], start, start)[walker.name_full]
        # Keys are laid on the planet as it stands at time zero.
        to_own = invert(mount.parent_world).reshape(4, 4)
        sets_off, goal = (
            moved(
                to_own,
                np.array([_start_of(motion), moved(spot.picked.start_world, spot.place_planet)]),
            )
            - mount.deltas.location[0]
        )
        near = _SAME_MARK * _leg_length(motion) * float(length(to_own[:3, :3]).mean())
        up = (
            to_own[:3, :3]
            @ spot.picked.start_world[:3, :3]
            @ spot.picked.ground.up_at(spot.place_planet)
        )
        if not _marks(walker) and frame > start:
            _key(walker, start, sets_off)
        _key(walker, frame, _snapped(walker, frame, goal, unit(up), near))
    notes = [f'"{walker.name}": Speed is now Auto, so that its marks set it'] * bool(walk.speed)
    walk.route, walk.speed, walk.loop = "KEYS", 0, False
    scene.frame_set(frame)
    return notes


def _start_of(motion: Motion) -> Vectors:
    return motion.position_world[motion.timeline.start_index]


def _leg_length(motion: Motion) -> float:
    return motion.gait.rig.leg_length * motion.size if motion.gait else 0.0


def _marks(walker: Object) -> list[float]:
    own = (c for (path, _), c in curves.active_curves(walker).items() if path == "location")
    return sorted(
        {frame for curve in own for frame in curves.key_values(curve, "co")[::2].tolist()}
    )


def _snapped(walker: Object, frame: int, goal: Vectors, up: Vectors, near: float) -> Vectors:
    """A neighbouring mark's very place if the goal is on it, as no two clicks are equal."""
    marks = _marks(walker)
    neighbours = [f for f in marks if f < frame][-1:] + [f for f in marks if f > frame][:1]
    if not neighbours:
        return goal
    places = Authored(walker).values("location", np.array(neighbours, float))
    return next((place for place in places if length(tangent_part(place - goal, up)) < near), goal)


def _key(walker: Object, frame: int, location: Vectors) -> None:
    walker.location = location.tolist()
    walker.keyframe_insert("location", frame=frame, group="Object Transforms")
    for (path, _), curve in curves.active_curves(walker).items():
        for point in curve.keyframe_points if path == "location" else ():
            # Each axis would ease by itself, and bend the way between two marks.
            if point.co.x == frame:
                point.interpolation = "LINEAR"
