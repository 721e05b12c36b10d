"""Build the scene of a walk from a character's file and a planet's."""

from pathlib import Path

import bpy
import numpy as np
from bpy.types import Object, Scene
from mathutils import Matrix

from ... import api
from ...assets.lighting import light_scene
from ...assets.planet import WORLDS, add_planet
from ...core.character.clips.clip import Gait
from ...core.errors import NebulaError, setting_error
from ...core.math.arrays import length
from ...core.math.transforms import size_and_shape
from ...core.world.floating_origin.patch import Landscape
from ...engine import origin_shift
from ...engine.cache import cache_of
from ...scene import links
from ...scene.evaluate import meshes
from ...scene.evaluate.sampling import Sampler
from ...scene.origin_records import site_planet
from ...scene.properties import is_walker, settings
from ...scene.read.gait import read_gait
from ...scene.reader import SceneReader
from ...scene.rigs.characters import character_of, clips_of, find_holder
from ...workflows.floating_origin import origin, patches
from ...workflows.setup.camera import add_camera
from ...workflows.setup.placing import suitable_radius, summit
from .. import limits
from ..jobs import Job
from ..values import BadValueError
from . import files
from .overrides import find_clip

# In body heights. On a larger planet float32 is too coarse to keep a foot still, so the walk is
# on a patch at the origin.
_REAL_SIZE = 2000
_LEAST_REACH = 10
_LARGEST = 1e10  # beyond which float64 is too coarse as well
_THREE_QUARTER_VIEW = np.radians(120)
_TOP = "90", "-90"  # the site whose axes are the planet's own


def set_up(job: Job) -> tuple[Scene, Object]:
    """Build the scene of a walk, and return it with the walker."""
    scene, character = _load_character(Path(job.source), job.allow_scripts)
    frames = job.seconds * SceneReader(scene).fps
    if frames > limits.WALK_FRAMES:
        cause = f"{job.seconds:g} seconds are over the limit of {limits.WALK_FRAMES:,} frames"
        raise NebulaError(cause, "shorten the walk")
    scene.frame_start, scene.frame_end = 1, max(round(frames), 1)
    try:
        action = None if job.action is None else find_clip(scene, character, job.action)
    except BadValueError as error:
        raise NebulaError(f'"{job.source}" {error}') from error
    if site_planet(scene) or origin_shift.is_on(scene):
        origin.change(scene, mode="OFF")
    planet = _load_planet(scene, Path(job.planet)) if job.planet else add_planet(scene)
    _name(planet, "Planet")
    walker = api.walk_on_planet(character, planet, action=action)
    _fit_sizes(scene, walker, planet, job)
    _add_camera(scene, walker)
    return scene, walker


def finish(scene: Scene, walker: Object) -> str:
    """Make the baked walk ready to render, and return a few words about it."""
    if not is_walker(walker):
        raise setting_error(walker.name, "walk.enabled", "is off", "a character's shot needs it on")
    _add_light(scene, walker)
    found = _analysis(scene, walker)[0].rig.feet
    feet = f"on {', '.join(found)} " if found else ""
    return f'"{walker.name}" walks {feet}for {scene.frame_end} frames'


def _name(obj: Object, name: str) -> None:
    if obj.name != name and name in bpy.data.objects:
        bpy.data.objects[name].name = f"Old {name}"
    obj.name = name


def _load_character(path: Path, allow_scripts: bool) -> tuple[Scene, Object]:
    if path.suffix.lower() == ".blend":
        scene = files.open_blend(path, allow_scripts)
    else:
        scene = files.new_scene()
        files.import_objects(path)
    rigs = [obj for obj in scene.objects if obj.type == "ARMATURE"]
    bodies = rigs or [obj for obj in scene.objects if obj.type == "MESH" and obj.visible_get()]
    if not bodies:
        raise NebulaError(f'"{path}" has no armature and no mesh', "choose a file with a character")

    def importance(holder: Object) -> tuple[bool, int, int]:
        character = character_of(holder, scene)
        bones = len(holder.pose.bones) if holder.pose else 0
        return bool(clips_of(character, bpy.data.actions)), len(character.meshes), bones

    return scene, max(dict.fromkeys(find_holder(obj, scene) for obj in bodies), key=importance)


def _load_planet(scene: Scene, path: Path) -> Object:
    """Import all the surfaces in a file as one mesh, centred on the origin."""
    imported = files.import_objects(path)
    surfaces = [obj for obj in imported if obj.type in meshes.HAS_SURFACE and not obj.hide_render]
    graph = bpy.context.evaluated_depsgraph_get()
    pieces = []
    for obj in surfaces:
        mesh = bpy.data.meshes.new_from_object(obj.evaluated_get(graph))
        mesh.transform(obj.matrix_world)
        pieces += [bpy.data.objects.new("Planet", mesh)] if mesh.polygons else []
    bpy.data.batch_remove(imported)
    if not pieces:
        raise NebulaError(f'"{path}" has no faces to walk on', "choose a file with a mesh")
    for piece in pieces:
        scene.collection.objects.link(piece)
    if len(pieces) > 1:
        with bpy.context.temp_override(active_object=pieces[0], selected_editable_objects=pieces):
            bpy.ops.object.join()
    points = meshes.vertices(meshes.mesh_of(pieces[0]))
    pieces[0].data.transform(Matrix.Translation(-(points.min(axis=0) + points.max(axis=0)) / 2))
    return pieces[0]


def _analysis(scene: Scene, walker: Object) -> tuple[Gait, float]:
    """Find the walker's gait and height without walking it, as the planet may not yet fit."""
    reader = cache_of(scene).look_at(scene)
    world = Sampler(scene, np.array([float(reader.start_frame)]), {}, [walker]).world(walker)[0]
    gait = read_gait(reader, walker, world)
    return gait, gait.rig.height * size_and_shape(world)[0]


def _fit_sizes(scene: Scene, walker: Object, planet: Object, job: Job) -> None:
    """Scale the character and the planet as asked, and stand the character on the top."""
    top, (gait, own_height) = [walker, *links.ancestors(walker)][-1], _analysis(scene, walker)
    height: float = job.height or own_height
    top.scale *= height / own_height
    own_radius = float(length(meshes.vertices(meshes.mesh_of(planet))).mean())
    radius = job.radius or (own_radius if job.planet else suitable_radius(height))
    if not height / 2 <= radius <= _LARGEST * height:
        cause = (
            f'"{walker.name}" is {height:.3g} tall, so the radius ({radius:g}) must be '
            f"between {height / 2:.3g} and {_LARGEST * height:.3g}"
        )
        raise NebulaError(cause, "change --radius or --height")
    planet.data.transform(Matrix.Scale(radius / own_radius, 4))
    if radius <= _REAL_SIZE * height:
        top.location.z += summit(planet)
        return
    route = gait.walk.pace / gait.rig.height * height * scene.frame_end
    reach = max(_LEAST_REACH * height, 1.2 * route)
    settings(walker).walk.planet = _real_ground(scene, planet, radius, reach, bool(job.planet))


def _real_ground(
    scene: Scene, planet: Object, radius: float, reach: float, is_imported: bool
) -> Object:
    """Replace the planet with a globe, and a patch at its top that takes the planet's name."""
    if is_imported:
        _name(planet, "Globe")
        settings(planet).gravity.radius = radius
        origin.put_under(scene, planet, *_TOP)
        return patches.add_patch(scene, reach, Landscape(), "Planet")
    strength = settings(planet).gravity.surface_gravity
    bpy.data.batch_remove([planet, planet.data, *planet.data.materials])
    world = min(WORLDS.values(), key=lambda world: abs(world.radius - radius))
    _name(patches.add_real_planet(scene, world._replace(radius=radius), *_TOP, strength), "Globe")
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
