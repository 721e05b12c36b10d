"""Put a character, a prop or a ship's site on a spot of the ground."""

from dataclasses import replace
from functools import partial
from typing import NamedTuple

import numpy as np
from bpy.types import Object, Scene

from ...core.errors import NebulaError, Problem, object_error, setting_error
from ...core.math import rotations
from ...core.math.arrays import Matrices, Vectors, angle_about, length, unit
from ...core.math.local_frame import (
    AXES,
    FORWARD,
    UP,
    Axes,
    forward_of,
    frame_from,
    frames_of,
    nearest_axis,
)
from ...core.math.transforms import affine, decompose, invert, moved, origin, rigid, turned
from ...core.motion import Motion
from ...core.world.bodies import RigidPose, stood_upright
from ...engine import events
from ...engine.cache import cache_of, motions_behind
from ...kinds.camera import CAMERA
from ...kinds.flight import FLIGHT
from ...kinds.orbit import ORBIT
from ...scene import checks
from ...scene.bakes.authored import Authored
from ...scene.bakes.record import is_baked
from ...scene.properties import axes_of, ground_settings, has_route, is_driven, is_source, settings
from ...scene.read.bodies import read_hull
from ...scene.read.route import route_setting
from ...scene.reader import SceneReader
from ...scene.worlds import planet_of, pulling_sources
from .carrying import Load, has_left_its_planet, own_route, pick_up, put
from .picked_ground import PickedGround, channels_for, mount_at, pick_ground
from .routes import add_beside, fix_to_planet

_MOST_TRIES = 8
# In leg lengths, or wheelbases.
_NEAR_ENOUGH = 0.005
_TOO_FAR = 0.5
_SQUARELY = 0.999  # the cosine within which an axis is taken to point up


class Spot(NamedTuple):
    picked: PickedGround
    place_planet: Vectors
    facing_planet: Vectors | None = None  # None keeps the heading


def grounds_for(scene: Scene, obj: Object) -> list[PickedGround]:
    """All the ground that it could be put on."""
    with events.paused():
        reader = cache_of(scene).look_at(scene)
        planets = pulling_sources(reader, obj)
        planets += [planet] if (planet := planet_of(obj)) in reader.objects else []
        seen = [planet for planet in dict.fromkeys(planets) if planet.visible_get()]
        grounds = [found for planet in seen if (found := pick_ground(reader, planet, obj))]
    if not grounds:
        raise object_error(obj.name, "there is no ground for it", "add a planet, or unhide one")
    return grounds


def why_not_placed(scene: Scene, obj: Object) -> Problem | None:
    own, problem = ground_settings(obj), partial(Problem, obj.name)
    if is_baked(obj):
        return problem("its bake decides where it is", "clear the bake first")
    if ORBIT.is_on(obj) or FLIGHT.is_on(obj):
        return problem("its orbit or flight decides where it is", "turn that off first")
    if CAMERA.is_on(obj):
        return problem("it follows its target", "place that instead")
    if Authored(obj).is_animated("location"):
        return problem("its location keys decide where it is", "move it and set a key instead")
    if own and own.route == "CURVE" and not own_route(SceneReader(scene), obj):
        cause = "its route is shared, animated or missing"
        return problem(cause, "move that curve, or draw a route")
    return None


def place(scene: Scene, obj: Object, spot: Spot) -> None:
    """So that it stands there at the current frame."""
    checks.check_editable(obj)
    if problem := why_not_placed(scene, obj):
        raise NebulaError(problem)
    with events.paused():
        if has_route(obj):
            _place_walker(scene, obj, spot)
        else:
            _stand(cache_of(scene).look_at(scene), obj, spot)


def _place_walker(scene: Scene, walker: Object, spot: Spot) -> None:
    reader, walk, picked = cache_of(scene).look_at(scene), ground_settings(walker), spot.picked
    planet, route = walk.planet, own_route(reader, walker)
    if route and planet != picked.planet:
        text = "lies on another planet", f'draw a route on "{picked.planet.name}" instead'
        raise setting_error(walker.name, route_setting(walker, "curve"), *text)
    loads = [Load.of(reader, obj) for obj in (walker, route) if obj]
    try:
        if planet != picked.planet or not isinstance(cache_of(scene).latest(walker), Motion):
            walk.planet, start = picked.planet, origin(loads[0].world(loads[0].before))
            loads[0].move(affine(np.eye(3), moved(picked.start_world, spot.place_planet) - start))
        _carry_to(scene, walker, spot)
    except NebulaError:
        walk.planet = planet
        for load in loads:
            put(load.obj, load.before)
        raise


def _carry_to(scene: Scene, walker: Object, spot: Spot) -> None:
    """Move a walker's start until it arrives: over other hills it covers another distance."""
    (picked, goal, facing), frame = spot, scene.frame_current_final
    # A walk to a target ends there whatever is done, so it is the start that is placed.
    if ground_settings(walker).route == "TARGET" or has_left_its_planet(walker, frame):
        frame = cache_of(scene).look_at(scene).start_frame
        picked = replace(picked, now_world=picked.start_world)
    for tries in range(_MOST_TRIES + 1):
        reader = cache_of(scene).look_at(scene)
        motion = motions_behind(reader, [walker], frame, frame)[walker.name_full]
        carry = pick_up(reader, walker, picked, motion, frame, Load.of(reader, walker))
        row, ground = int(frame - motion.timeline.first), picked.ground
        size = np.cbrt(abs(np.linalg.det(motion.world[row])))
        leg = motion.vehicle.scale if motion.vehicle else motion.gait.rig.leg_length * size
        miss = length(ground.level_with(goal, carry.spot_planet) - carry.spot_planet) / leg
        if tries and miss < (_NEAR_ENOUGH if tries < _MOST_TRIES else _TOO_FAR):
            return
        tilt = rotations.between(ground.up_at(carry.spot_planet), up := ground.up_at(goal))
        heading = turned(invert(picked.now_world), forward_of(motion.frame[row]))
        turn = 0 if facing is None else angle_about(rotations.rotate(tilt, heading), facing, up)
        carry.to(goal, float(turn))
    cause = f"no start was found that brings it there by frame {frame:g}"
    raise object_error(walker.name, cause, "place it at an earlier frame")


def _stand(reader: SceneReader, obj: Object, spot: Spot) -> None:
    """Upright, with its underside just touching."""
    (picked, goal, facing), load = spot, Load.of(reader, obj)
    mount = mount_at(reader, obj, reader.scene.frame_current_final)
    world = load.world(load.before, mount)
    own_planet = invert(picked.now_world) @ world
    axes = _axes_of(obj, world, turned(picked.now_world, picked.ground.up_at(origin(own_planet))))
    was = RigidPose(origin(own_planet), frames_of(own_planet[None], axes)[0])
    frame = was.frame if facing is None else frame_from(picked.ground.up_at(goal), facing)
    pose = stood_upright(picked.ground, RigidPose(goal, frame), read_hull(reader, obj, world, axes))
    move = rigid(pose.frame, pose.position) @ invert(rigid(was.frame, was.position))
    load.set_down(picked.now_world @ move @ own_planet, mount)


def _axes_of(obj: Object, world: Matrices, local_up: Vectors) -> Axes:
    """Importers stand a model up by turning it, so its top need not be its own Z."""
    axes = axes_of(obj)
    if is_driven(obj) or settings(obj).is_property_set("up_axis"):
        return axes
    for up in unit(turned(invert(world), np.array([local_up, UP]))):
        if (axis := AXES[nearest_axis(up)]) @ up > _SQUARELY and abs(axis @ axes.up) < 1:
            return Axes(axis, rotations.rotate(rotations.between(axes.up, axis), axes.forward))
        if axes.up @ up > _SQUARELY:
            break
    return axes


def place_site(scene: Scene, ship: Object, index: int, spot: Spot) -> Object:
    """Move the site of this leg there, or give the leg one. Returns the site."""
    checks.check_editable(ship)
    with events.paused():
        reader, leg = cache_of(scene).look_at(scene), settings(ship).flight.legs[index]
        site, planet = leg.site, spot.picked.planet
        if site is None or not _is_free(reader, site):
            site = add_beside(scene, ship, f"{ship.name} Site", None)
            site.empty_display_type = "SINGLE_ARROW"
            site.empty_display_size = max(ship.dimensions[:]) or 1.0
        scale = decompose(np.array(site.matrix_world)).scale
        fix_to_planet(site, planet)
        site.scale = scale
        frame = frame_from(spot.picked.ground.up_at(spot.place_planet), FORWARD)
        upright = rigid(frame, spot.place_planet) @ affine(np.diag(scale), np.zeros(3))
        mount = mount_at(reader, site, reader.start_frame)
        put(site, channels_for(mount, spot.picked.start_world @ upright))
        leg.site, leg.body = site, leg.body and planet
    return site


def _is_free(reader: SceneReader, site: Object) -> bool:
    """Whether it can be moved without moving another leg's site, or undoing the user's keys."""
    uses = sum(leg.site == site for obj in reader.actors for leg in settings(obj).flight.legs)
    is_plain = site.is_editable and not site.constraints and not site.animation_data
    return uses <= 1 and is_plain and site in reader.objects and not is_source(site)
