"""Build the scene of a walk from a character's file and a planet's."""

from functools import partial

import bpy
import numpy as np
from bpy.types import Object, Scene
from mathutils import Matrix, Vector

from ... import api
from ...assets.lighting import light_scene
from ...assets.planet import WORLDS
from ...core.errors import NebulaError, setting_error
from ...core.math.arrays import length
from ...core.math.transforms import invert, origin
from ...core.world.floating_origin.patch import Landscape
from ...engine import origin_shift
from ...engine.cache import cache_of
from ...engine.solve import solve
from ...scene import links
from ...scene.origin_records import placement_of, site_planet
from ...scene.properties import is_walker, scene_settings, settings
from ...scene.reader import SceneReader
from ...scene.rigs.characters import stray_skins
from ...workflows.floating_origin import origin as floating
from ...workflows.floating_origin import patches
from ...workflows.setup.camera import add_camera
from ...workflows.setup.placing import suitable_radius
from .. import limits
from ..jobs import Job
from .character import load_character, load_clips, play_as_animated
from .figures import figure_of
from .places import SOUTH, TOP, Globe, Place, levelled, route_through, set_route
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
        clips, warnings = load_clips(scene, character, job, references)
        own = (
            play_as_animated(scene, character, clips.get("action"), job)
            if job.as_animated
            else None
        )
        _set_range(scene, *_range(scene, job, own))
        if job.frames or own:
            scene_settings(scene).start_frame = scene.frame_current = scene.frame_start
        if site_planet(scene) or origin_shift.is_on(scene):
            floating.change(scene, mode="OFF")
        with references.importing():
            planet = load_planet(scene, planet_path)
    _name(planet.object, "Planet")
    if job.as_animated:
        walker = _on_a_stage(scene, character, planet.object)
    else:
        walker = api.walk_on_planet(character, planet.object, action=clips.get("action"))
        for role in clips.keys() & {"idle", "run"}:
            setattr(settings(walker).walk, f"{role}_action", clips[role])
        settings(walker).walk.loop |= job.loop
    _stand_on(scene, walker, _fit_sizes(scene, walker, planet, job), job)
    _add_camera(scene, walker)
    return scene, walker, warnings


def _range(scene: Scene, job: Job, own: tuple[int, int] | None) -> tuple[int, int]:
    """The frames that the job asks for, or else those of a performance, or ten seconds."""
    if given := job.frames or (None if job.seconds else own):
        return given
    first, count = own[0] if own else 1, round((job.seconds or _SECONDS) * SceneReader(scene).fps)
    return first, first + max(count, 1) - 1


def _on_a_stage(scene: Scene, character: Object, planet: Object) -> Object:
    """Put a performance on the planet. A new parent sizes and moves it, as its keys may not."""
    stage = bpy.data.objects.new("Stage", None)
    scene.collection.objects.link(stage)
    for obj in links.upstream(dict.fromkeys([character, *stray_skins(character, scene)], True)):
        obj.parent = obj.parent or stage
    return api.put_on_planet([character], planet)[0]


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
    reader = cache_of(scene).look_at(scene)
    motion = solve(reader, [walker], scene.frame_start, last)[walker.name_full]
    moves = length(np.diff(motion.position_world, axis=0)) > _STANDING * motion.height
    return min(int(motion.timeline.frames[1:][moves].max(initial=scene.frame_start)), last)


def finish(scene: Scene, walker: Object) -> str:
    """Make the baked walk ready to render, and return a few words about it."""
    if not settings(walker).walk.enabled:
        raise setting_error(walker.name, "walk.enabled", "is off", "a character's shot needs it on")
    _add_light(scene, walker)
    found = figure_of(scene, walker).feet
    feet = f"on {', '.join(found)} " if found else ""
    verb = "walks" if is_walker(walker) else "performs"
    return f'"{walker.name}" {verb} {feet}for {scene.frame_end - scene.frame_start + 1} frames'


def _name(obj: Object, name: str) -> None:
    if obj.name != name and name in bpy.data.objects:
        bpy.data.objects[name].name = f"Old {name}"
    obj.name = name


def _top_of(walker: Object) -> Object:
    return [walker, *links.ancestors(walker)][-1]


def _fit_sizes(scene: Scene, walker: Object, planet: Planet, job: Job) -> Planet:
    """Scale the character and the planet as asked."""
    own_height = figure_of(scene, walker).height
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
    height, stance, pace, _ = figure_of(scene, walker)
    places: list[Place] = [job.start or TOP, *job.via]
    globe = Globe(planet.body, planet.shape)
    route = partial(
        route_through, places=places, heading=job.heading, height=height, loops=job.loop
    )
    is_real_size = planet.shape == "SPHERE" and planet.radius > _REAL_SIZE * height
    if is_real_size:
        way = pace * (scene.frame_end - scene.frame_start + 1)
        if job.via and not (job.frames or job.seconds):
            way = float(length(np.diff(route(globe), axis=0)).sum())
            _check_length(round(way / (pace or height)))
        reach = max(_LEAST_REACH * height, 1.2 * way)
        settings(walker).walk.planet = _real_ground(scene, planet, places[0], reach, job)
        site = placement_of(scene).in_planet
        globe = Globe(origin(site)[None], "SPHERE", invert(site))
    top, goal = (
        _top_of(walker),
        globe.stance(places[0], SOUTH if job.heading is None else job.heading),
    )
    goal = levelled(goal) if job.as_animated else goal
    if job.start or job.via or job.heading is not None or planet.shape in {"PLANE", "TORUS"}:
        top.matrix_basis = Matrix((goal @ invert(stance) @ np.array(top.matrix_basis)).tolist())
    elif job.as_animated:
        top.location += Vector((origin(goal) - origin(stance)).tolist())
    elif not is_real_size:
        top.location.z += origin(goal)[2]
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
