"""Build the scene of a walk from a character's file and a planet's."""

from functools import partial

import bpy
import numpy as np
from bpy.types import Object, Scene
from mathutils import Matrix

from ... import api
from ...assets.lighting import light_scene
from ...assets.planet import WORLDS
from ...core.character.clips.clip import Gait
from ...core.errors import NebulaError, setting_error
from ...core.math.arrays import Matrices, length
from ...core.math.local_frame import frame_from
from ...core.math.transforms import invert, origin, rigid, size_and_shape, turned
from ...core.world.floating_origin.patch import Landscape
from ...engine import origin_shift
from ...engine.cache import cache_of
from ...engine.solve import solve
from ...scene import links
from ...scene.evaluate.sampling import worlds_at
from ...scene.origin_records import placement_of, site_planet
from ...scene.properties import is_walker, scene_settings, settings
from ...scene.read.gait import read_gait
from ...scene.reader import SceneReader
from ...scene.versions import start_frame
from ...workflows.floating_origin import origin as floating
from ...workflows.floating_origin import patches
from ...workflows.setup.camera import add_camera
from ...workflows.setup.placing import suitable_radius
from .. import limits
from ..jobs import Job
from .character import load_character, load_clips
from .places import SOUTH, TOP, Globe, Place, route_through, set_route
from .planet import Planet, load_planet, planet_file
from .references import References

_SECONDS = 10.0
# In body heights. On a larger planet float32 is too coarse to keep a foot still, so the walk is
# on a patch at the origin.
_REAL_SIZE = 2000
_LEAST_REACH = 10
_LARGEST = 1e10  # beyond which float64 is too coarse as well
_STANDING = 1e-4  # the most that it then moves in a frame
_THREE_QUARTER_VIEW = np.radians(120)


def set_up(job: Job, references: References) -> tuple[Scene, Object, list[str]]:
    """Build the scene of a walk, and return it with the walker and any warnings."""
    with planet_file(job, references) as planet_path:
        scene, character = load_character(job, references)
        frames = round((job.seconds or _SECONDS) * SceneReader(scene).fps)
        _set_range(scene, *(job.frames or (1, max(frames, 1))))
        if job.frames:
            scene_settings(scene).start_frame = scene.frame_current = scene.frame_start
        clips, warnings = load_clips(scene, character, job, references)
        if site_planet(scene) or origin_shift.is_on(scene):
            floating.change(scene, mode="OFF")
        with references.importing():
            planet = load_planet(scene, planet_path)
    _name(planet.object, "Planet")
    walker = api.walk_on_planet(character, planet.object, action=clips.get("action"))
    walk = settings(walker).walk
    for role in clips.keys() & {"idle", "run"}:
        setattr(walk, f"{role}_action", clips[role])
    walk.loop |= job.loop
    _stand_on(scene, walker, _fit_sizes(scene, walker, planet, job), job)
    _add_camera(scene, walker)
    return scene, walker, warnings


def _set_range(scene: Scene, first: int, last: int) -> None:
    _check_length(last - first + 1)
    scene.frame_end, scene.frame_start, scene.frame_end = last, first, last


def _check_length(frames: int) -> None:
    if frames > limits.WALK_FRAMES:
        cause = (
            f"the walk takes {frames:,} frames or more, over the limit of {limits.WALK_FRAMES:,}"
        )
        raise NebulaError(cause, "shorten it")


def fit_range(scene: Scene, walker: Object, job: Job) -> list[str]:
    """Unless its length is given, let a walk make one lap, or reach its last place."""
    first, is_free = scene.frame_start, not (job.frames or job.seconds)
    if not is_walker(walker):
        return []
    if settings(walker).walk.loop:
        if is_free and (lap := api.inspect_walk(walker).lap_frames):
            _set_range(scene, first, first + lap - 1)
    elif job.via:
        last = scene.frame_end
        while (arrival := _last_step(scene, walker, last)) == last and is_free:
            _check_length(last - first + 2)
            last = min(2 * last, first + limits.WALK_FRAMES - 1)
        if arrival == last:
            return [f'"{walker.name}" is still on its way at the end; give it longer, or no length']
        if is_free:
            rest = round(SceneReader(scene).fps)
            scene.frame_end = max(round(_SECONDS * rest), arrival + rest)
    return []


def _last_step(scene: Scene, walker: Object, last: int) -> int:
    """The last frame up to this one on which the walker moves."""
    motion = solve(cache_of(scene).look_at(scene), [walker], scene.frame_start, last)[
        walker.name_full
    ]
    moves = length(np.diff(motion.position_world, axis=0)) > _STANDING * motion.height
    return min(int(motion.timeline.frames[1:][moves].max(initial=scene.frame_start)), last)


def finish(scene: Scene, walker: Object) -> str:
    """Make the baked walk ready to render, and return a few words about it."""
    if not is_walker(walker):
        raise setting_error(walker.name, "walk.enabled", "is off", "a character's shot needs it on")
    _add_light(scene, walker)
    found = _analysis(scene, walker)[0].rig.feet
    feet = f"on {', '.join(found)} " if found else ""
    return f'"{walker.name}" walks {feet}for {scene.frame_end - scene.frame_start + 1} frames'


def _name(obj: Object, name: str) -> None:
    if obj.name != name and name in bpy.data.objects:
        bpy.data.objects[name].name = f"Old {name}"
    obj.name = name


def _analysis(scene: Scene, walker: Object) -> tuple[Gait, float]:
    """Find the walker's gait and height without walking it, as the planet may not yet fit."""
    world = _world_of(scene, walker)
    gait = read_gait(cache_of(scene).look_at(scene), walker, world)
    return gait, gait.rig.height * size_and_shape(world)[0]


def _world_of(scene: Scene, obj: Object) -> Matrices:
    return worlds_at(scene, start_frame(scene), {}, [obj])[0]


def _top_of(walker: Object) -> Object:
    return [walker, *links.ancestors(walker)][-1]


def _fit_sizes(scene: Scene, walker: Object, planet: Planet, job: Job) -> Planet:
    """Scale the character and the planet as asked."""
    own_height = _analysis(scene, walker)[1]
    height: float = job.height or own_height
    _top_of(walker).scale *= height / own_height
    radius = job.radius or (planet.radius if job.planet else suitable_radius(height))
    if not height / 2 <= radius <= _LARGEST * height:
        cause = (
            f'"{walker.name}" is {height:.3g} tall, so the radius ({radius:g}) must be '
            f"between {height / 2:.3g} and {_LARGEST * height:.3g}"
        )
        raise NebulaError(cause, "change --radius or --height")
    return planet.scaled(radius / planet.radius)


def _stand_on(scene: Scene, walker: Object, planet: Planet, job: Job) -> None:
    """Put the character where it sets off, by default on the top, and lay out any route."""
    if planet.shape == "PLANE" and (job.start or job.via):
        cause = f'"{job.planet}" is flat, so it has no latitudes for --start or --via'
        raise NebulaError(cause, "it sets off from the middle; --heading turns it")
    gait, height = _analysis(scene, walker)
    places: list[Place] = [job.start or TOP, *job.via]
    globe = Globe(planet.body, planet.shape)
    route = partial(
        route_through, places=places, heading=job.heading, height=height, loops=job.loop
    )
    is_real_size = planet.shape == "SPHERE" and planet.radius > _REAL_SIZE * height
    if is_real_size:
        pace = gait.walk.pace / gait.rig.height * height
        way = pace * (scene.frame_end - scene.frame_start + 1)
        if job.via and not (job.frames or job.seconds):
            way = float(length(np.diff(route(globe), axis=0)).sum())
            _check_length(round(way / (pace or height)))
        reach = max(_LEAST_REACH * height, 1.2 * way)
        settings(walker).walk.planet = _real_ground(scene, planet, places[0], reach, job)
        site = placement_of(scene).in_planet
        globe = Globe(origin(site)[None], "SPHERE", invert(site))
    if job.start or job.via or job.heading is not None or planet.shape in {"PLANE", "TORUS"}:
        world, axes = _world_of(scene, walker), gait.rig.axes
        facing = frame_from(turned(world, axes.up), turned(world, axes.forward))
        move = globe.stance(places[0], SOUTH if job.heading is None else job.heading)
        move = move @ invert(rigid(facing, origin(world) * (1, 1, 0)))
        top = _top_of(walker)
        top.matrix_basis = Matrix((move @ np.array(top.matrix_basis)).tolist())
    elif not is_real_size:
        _top_of(walker).location.z += float(length(origin(globe.stance(TOP, SOUTH))))
    if job.via:
        set_route(scene, walker, route(globe), job.loop)


def _real_ground(scene: Scene, planet: Planet, site: Place, reach: float, job: Job) -> Object:
    """Replace the planet with a globe, and a patch at the site that takes the planet's name."""
    obj, radius = planet.object, job.radius or planet.radius
    latitude, longitude = (f"{angle:.12g}" for angle in site)
    if job.planet:
        _name(obj, "Globe")
        settings(obj).gravity.radius = radius
        floating.put_under(scene, obj, latitude, longitude)
        return patches.add_patch(scene, reach, Landscape(), "Planet")
    strength = settings(obj).gravity.surface_gravity
    bpy.data.batch_remove([obj, obj.data, *obj.data.materials])
    world = min(WORLDS.values(), key=lambda world: abs(world.radius - radius))
    world = world._replace(radius=radius)
    _name(patches.add_real_planet(scene, world, latitude, longitude, strength), "Globe")
    return patches.add_patch(scene, reach, Landscape(craters=world.has_craters), "Planet")


def _add_camera(scene: Scene, walker: Object) -> None:
    camera = add_camera(scene, walker)
    own = settings(camera).camera
    own.yaw, own.half_life = _THREE_QUARTER_VIEW, 0.1
    if globe := site_planet(scene):
        # On a planet of real size the horizon is at eye level, so the camera keeps low to show it.
        own.height = (own.height + own.aim_height) / 2
        patches.see_far(camera, settings(globe).gravity.radius)


def _add_light(scene: Scene, walker: Object) -> None:
    if not any(obj.type == "LIGHT" for obj in scene.objects):
        start = api.local_frame(walker, scene.frame_start)
        light_scene(scene, sun_direction=np.array(start.up + start.forward + start.right))
