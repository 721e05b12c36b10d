"""`nebula walk`"""

from argparse import Namespace
from pathlib import Path
from typing import cast

import bpy
import numpy as np
from bpy.types import Action, Mesh, Object, Scene
from mathutils import Matrix

from .. import api
from ..assets.planet import add_planet
from ..assets.preview import render_movie
from ..assets.stage import light_scene
from ..core.arrays import length
from ..core.frame import FORWARD, RIGHT, UP
from ..scene import links, meshes
from ..scene.characters import character_of, clip_name, clips_of, find_holder
from ..workflows import live
from ..workflows.chase_camera import add_chase_camera
from ..workflows.placing import suitable_radius, summit, visible_points
from . import files
from .console import DONE, Console

# On a larger planet float32 positions are too coarse to keep a foot still.
_LARGEST_RADIUS = 2000  # body heights
_LAST_FRAME = 100_000


def run(options: Namespace, console: Console) -> int:
    with live.paused():
        scene, character = _load_character(options.character)
        scene.frame_start, frames = 1, options.seconds * scene.render.fps / scene.render.fps_base
        if frames > _LAST_FRAME:
            raise api.NebulaError(f"--seconds makes over {_LAST_FRAME:,} frames; shorten the walk")
        scene.frame_end = max(round(frames), 1)
        action = _find_clip(scene, character, options.action, options.character)
        planet = _load_planet(scene, options.planet) if options.planet else add_planet(scene)
        if planet.name != "Planet" and "Planet" in bpy.data.objects:
            bpy.data.objects["Planet"].name = "Old Planet"
        planet.name = "Planet"
        walker = api.walk_on_planet(character, planet, action=action)
        height = _fit_sizes(walker, planet, options)
        report = api.bake(scene, [walker])
        _add_camera_and_light(scene, walker, height)
        files.save_blend(options.output)
        for warning in report.warnings:
            console.warn(warning)
        found = api.inspect_walk(walker)
        feet = f"on {', '.join(found.feet)} " if found.feet else ""
        console.say(f'{options.output}: "{walker.name}" walks {feet}for {scene.frame_end} frames')
        if options.preview:
            render_movie(scene, options.preview)
            console.say(f"{options.preview}: preview")
    return DONE


def _load_character(path: Path) -> tuple[Scene, Object]:
    if path.suffix.lower() == ".blend":
        scene = files.open_blend(path)
    else:
        scene = files.new_scene()
        files.import_objects(path)
    bodies = [
        obj for obj in scene.objects if obj.type in {"ARMATURE", "MESH"} and obj.visible_get()
    ]
    bodies = [obj for obj in scene.objects if obj.type == "ARMATURE"] or bodies
    if not bodies:
        raise api.NebulaError(
            f'"{path}" has no armature and no mesh; choose a file with a character'
        )

    def importance(holder: Object) -> tuple[bool, int, int]:
        character = character_of(holder, scene)
        bones = len(holder.pose.bones) if holder.pose else 0
        return bool(clips_of(character, bpy.data.actions)), len(character.meshes), bones

    return scene, max(dict.fromkeys(find_holder(obj, scene) for obj in bodies), key=importance)


def _find_clip(scene: Scene, holder: Object, name: str | None, path: Path) -> Action | None:
    if name is None:
        return None
    character = character_of(holder, scene)
    clips = {
        clip_name(character, action): action for action in clips_of(character, bpy.data.actions)
    }
    lowered = {other.lower(): action for other, action in clips.items()}
    if action := clips.get(name) or bpy.data.actions.get(name) or lowered.get(name.lower()):
        return action
    raise api.NebulaError(f'"{path}" has no clip "{name}"; it has: {", ".join(clips) or "none"}')


def _load_planet(scene: Scene, path: Path) -> Object:
    """All the surfaces in a file as one mesh, centred on the origin."""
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
        raise api.NebulaError(f'"{path}" has no faces to walk on; choose a file with a mesh')
    for piece in pieces:
        scene.collection.objects.link(piece)
    if len(pieces) > 1:
        with bpy.context.temp_override(active_object=pieces[0], selected_editable_objects=pieces):
            bpy.ops.object.join()
    points = meshes.vertices(cast(Mesh, pieces[0].data))
    pieces[0].data.transform(Matrix.Translation(-(points.min(axis=0) + points.max(axis=0)) / 2))
    return pieces[0]


def _fit_sizes(walker: Object, planet: Object, options: Namespace) -> float:
    """Scale both as asked, and stand the character on the top. Returns its height."""
    top, own_height = [walker, *links.ancestors(walker)][-1], api.inspect_walk(walker).height
    height: float = options.height or own_height
    top.scale *= height / own_height
    own_radius = float(length(meshes.vertices(cast(Mesh, planet.data))).mean())
    radius = options.radius or (own_radius if options.planet else suitable_radius(height))
    if not height / 2 <= radius <= _LARGEST_RADIUS * height:
        raise api.NebulaError(
            f'"{walker.name}" is {height:.3g} tall, so the radius ({radius:.3g}) must be between '
            f"{height / 2:.3g} and {_LARGEST_RADIUS * height:.3g}; change --radius or --height"
        )
    planet.data.transform(Matrix.Scale(radius / own_radius, 4))
    top.location.z += summit(planet)
    return height


def _add_camera_and_light(scene: Scene, walker: Object, height: float) -> None:
    scene.frame_set(scene.frame_start)
    body = visible_points([walker, *walker.children_recursive], scene.view_layers[0])
    size = max(height, 0.6 * float(length(np.ptp(body, axis=0))))
    eye = size * (2.1 * RIGHT + 1.3 * FORWARD) + (0.5 * height + 0.7 * size) * UP
    add_chase_camera(scene, walker, eye, 0.45 * height * UP, lens=40)
    if not any(obj.type == "LIGHT" for obj in scene.objects):
        start = api.local_frame(walker)
        light_scene(scene, sun_direction=np.array(start.up + start.forward + start.right))
