"""Put a character or a prop on a spot of the ground."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np
from bpy.types import Object, Scene

from ...core.errors import NebulaError, setting_error
from ...core.math import rotations
from ...core.math.arrays import Matrices, Vectors, angle_about, length, unit
from ...core.math.local_frame import AXES, UP, Axes, forward_of, frame_from, frames_of, nearest_axis
from ...core.math.transforms import affine, invert, moved, origin, rigid, turned
from ...core.motion import Motion
from ...core.world.bodies import RigidPose, settled
from ...engine.motions import motions_of
from ...engine.upstream import motions_behind
from ...scene import checks
from ...scene.bakes.authored import Authored
from ...scene.bakes.record import is_baked
from ...scene.dependencies import pulling_sources
from ...scene.properties import is_driven, settings
from ...scene.read.bodies import read_hull
from ...scene.read.shot import read_axes
from ...scene.reader import SceneReader
from ..preview import live
from .carrying import Load, has_left_its_planet, own_route, pick_up, put
from .picked_ground import PickedGround, footing_on, mount_at

_MOST_TRIES = 8
# In leg lengths.
_NEAR_ENOUGH = 0.005
_TOO_FAR = 0.5
_SQUARELY = 0.999  # the cosine within which an axis is taken to point up


class Spot(NamedTuple):
    footing: PickedGround
    place_planet: Vectors
    facing_planet: Vectors | None = None  # None keeps the heading


def footings_for(scene: Scene, obj: Object) -> list[PickedGround]:
    """All the ground that it could be put on."""
    with live.paused():
        reader, walk = motions_of(scene).look_at(scene), settings(obj).walk
        planets = pulling_sources(reader, obj)
        planets += [walk.planet] if walk.enabled and walk.planet in reader.objects else []
        seen = [planet for planet in dict.fromkeys(planets) if planet.visible_get()]
        footings = [found for planet in seen if (found := footing_on(reader, planet, obj))]
    if not footings:
        raise NebulaError(f'"{obj.name}": there is no ground for it; add a planet, or unhide one')
    return footings


def why_not_placed(scene: Scene, obj: Object) -> str | None:
    own = settings(obj)
    if is_baked(obj):
        return "Its bake decides where it is; clear the bake first"
    if own.orbit.enabled or own.flight.enabled:
        return "Its orbit or flight decides where it is; turn that off first"
    if own.camera.enabled:
        return "It follows its target; place that instead"
    if Authored(obj).is_animated("location"):
        return "Its location keys decide where it is; move it and set a key instead"
    if own.walk.enabled and own.walk.route == "CURVE" and not own_route(SceneReader(scene), obj):
        return "Its route is shared, animated or missing; move that curve, or draw a route"
    return None


def place(scene: Scene, obj: Object, spot: Spot) -> None:
    """So that it stands there at the current frame."""
    checks.check_editable(obj)
    if reason := why_not_placed(scene, obj):
        raise NebulaError(f'"{obj.name}": {reason[0].lower()}{reason[1:]}')
    with live.paused():
        if settings(obj).walk.enabled:
            _place_walker(scene, obj, spot)
        else:
            _stand(motions_of(scene).look_at(scene), obj, spot)


def _place_walker(scene: Scene, walker: Object, spot: Spot) -> None:
    reader, walk, footing = motions_of(scene).look_at(scene), settings(walker).walk, spot.footing
    planet, route = walk.planet, own_route(reader, walker)
    if route and planet != footing.planet:
        problem = f'lies on another planet; draw a route on "{footing.planet.name}" instead'
        raise setting_error(walker.name, "walk.curve", problem)
    loads = [Load.of(reader, obj) for obj in (walker, route) if obj]
    try:
        if planet != footing.planet or not isinstance(motions_of(scene).latest(walker), Motion):
            walk.planet, start = footing.planet, origin(loads[0].world(loads[0].before))
            loads[0].move(affine(np.eye(3), moved(footing.start_world, spot.place_planet) - start))
        _carry_to(scene, walker, spot)
    except NebulaError:
        walk.planet = planet
        for load in loads:
            put(load.obj, load.before)
        raise


def _carry_to(scene: Scene, walker: Object, spot: Spot) -> None:
    """Over other hills it covers another distance, so it is moved until it arrives."""
    (footing, goal, facing), frame = spot, scene.frame_current_final
    # A walk to a target ends there whatever is done, so it is the start that is placed.
    if settings(walker).walk.route == "TARGET" or has_left_its_planet(walker, frame):
        frame = motions_of(scene).look_at(scene).start_frame
        footing = replace(footing, now_world=footing.start_world)
    for tries in range(_MOST_TRIES + 1):
        reader = motions_of(scene).look_at(scene)
        motion = motions_behind(reader, [walker], frame, frame)[walker.name_full]
        carry = pick_up(reader, walker, footing, motion, frame, Load.of(reader, walker))
        row, ground = int(frame - motion.timeline.first), footing.ground
        leg = motion.gait.rig.leg_length * np.cbrt(abs(np.linalg.det(motion.world[row])))
        miss = length(ground.level_with(goal, carry.spot_planet) - carry.spot_planet) / leg
        if tries and miss < (_NEAR_ENOUGH if tries < _MOST_TRIES else _TOO_FAR):
            return
        tilt = rotations.between(ground.up_at(carry.spot_planet), up := ground.up_at(goal))
        heading = turned(invert(footing.now_world), forward_of(motion.frame[row]))
        turn = 0 if facing is None else angle_about(rotations.rotate(tilt, heading), facing, up)
        carry.to(goal, float(turn))
    raise NebulaError(
        f'"{walker.name}": no start was found that brings it there by frame {frame:g}; '
        "place it at an earlier frame"
    )


def _stand(reader: SceneReader, obj: Object, spot: Spot) -> None:
    """Upright, with its underside just touching."""
    (footing, goal, facing), load = spot, Load.of(reader, obj)
    mount = mount_at(reader, obj, reader.scene.frame_current_final)
    world = load.world(load.before, mount)
    own_planet = invert(footing.now_world) @ world
    axes = _axes_of(obj, world, turned(footing.now_world, footing.ground.up_at(origin(own_planet))))
    was = RigidPose(origin(own_planet), frames_of(own_planet[None], axes)[0])
    frame = was.frame if facing is None else frame_from(footing.ground.up_at(goal), facing)
    pose = settled(footing.ground, RigidPose(goal, frame), read_hull(reader, obj, world, axes))
    move = rigid(pose.frame, pose.position) @ invert(rigid(was.frame, was.position))
    load.set_down(footing.now_world @ move @ own_planet, mount)


def _axes_of(obj: Object, world: Matrices, local_up: Vectors) -> Axes:
    """Importers stand a model up by turning it, so its top need not be its own Z."""
    axes = read_axes(obj)
    if is_driven(obj) or settings(obj).is_property_set("up_axis"):
        return axes
    for up in unit(turned(invert(world), np.array([local_up, UP]))):
        if (axis := AXES[nearest_axis(up)]) @ up > _SQUARELY and abs(axis @ axes.up) < 1:
            return Axes(axis, rotations.rotate(rotations.between(axes.up, axis), axes.forward))
        if axes.up @ up > _SQUARELY:
            break
    return axes
