"""Add the sky, key it to the camera, and take it away again."""

from collections.abc import Hashable
from typing import Any

import bpy
import numpy as np
from bpy.types import Object, Scene, World
from mathutils import Vector

from ...assets.lighting import SUNLIGHT, add_sun
from ...assets.sky import LOOK, NODE, new_sky_world, sky_node
from ...core.errors import ITSELF, setting_error
from ...core.math.arrays import Floats, cross, perpendicular, tangent_part, unit, unit_or
from ...core.math.transforms import origin, turned
from ...core.world import sky
from ...engine import events
from ...engine.cache import cache_of
from ...scene.animation import curves
from ...scene.properties import scene_settings
from ...scene.read.sky import cut_at, cuts_of, is_sun_lamp, sky_sources, sun_of
from ...scene.reader import SceneReader
from ...scene.timing import animation_range
from ...scene.versions import adopt, check_readable
from ...write.settings_keys import first_difference, key_settings
from .shown import read_shown, shown_inputs

# A lamp shines, and a camera looks, along its own -Z.
_BEHIND = np.array([0.0, 0.0, 1.0])
# What a world holds beside its nodes.
_CARRIED = {
    "light_settings": ("ao_factor", "distance"),
    "mist_settings": ("use_mist", "intensity", "start", "depth", "height", "falloff"),
}


def add_sky(scene: Scene) -> None:
    """Again, it brings back a sky that was set aside, and keys it anew."""
    check_readable(scene)
    if not scene.is_editable:
        raise setting_error(scene.name, ITSELF, "is linked from another file", "add the sky there")
    own, now = scene_settings(scene).sky, round(scene.frame_current_final)
    with events.paused():
        reader = cache_of(scene).look_at(scene)
        # All that can fail does so here, before anything is changed.
        _read_inputs(reader, *animation_range(scene))
        if sun_of(reader) is None:
            own.added_sun = _add_morning_sun(reader, now)
        if scene.world is None or scene.world != own.world:
            _let_go(own.kept_world, unless=scene.world)
            own.kept_world = scene.world
        if own.world and not sky_node(own.world):
            _let_go(own.world)
            own.world = None
        scene.world = own.world = own.world or _world_like(own.kept_world)
        adopt(scene)
        apply_look(scene, *LOOK)
        key_sky(cache_of(scene).look_at(scene), *animation_range(scene))


def remove_sky(scene: Scene) -> None:
    own = scene_settings(scene).sky
    world, kept, sun = own.world, own.kept_world, own.added_sun
    if scene.world in (world, None):
        scene.world = kept
    _let_go(kept, unless=scene.world)
    for name in ("world", "kept_world", "added_sun"):
        setattr(own, name, None)
    if sun and set(sun.users_scene) <= {scene}:
        lamp = sun.data
        bpy.data.objects.remove(sun)
        _remove_unused(lamp)
    if world and not world.users:
        tree: Any = world.node_tree
        node: Any = sky_node(world)
        parts = [node and node.node_tree, tree.animation_data and tree.animation_data.action]
        _remove_unused(world, *parts)


def apply_look(scene: Scene, *names: str) -> None:
    """Copy these settings to the nodes, where they can also be keyed."""
    own = scene_settings(scene).sky
    node: Any = own.world and sky_node(own.world)
    for name in names if node else ():
        value = getattr(own, name)
        if socket := node.inputs.get(LOOK[name]):
            socket.default_value = (*value, 1.0) if name.endswith("_color") else value
    if node:
        own.world.color = own.horizon_color.copy() * 0.3 + own.zenith_color.copy() * 0.7


def key_sky(reader: SceneReader, first: int, last: int, *, keep_others: bool = False) -> None:
    tree, frames = _tree(reader.scene), np.arange(first, last + 1.0)
    values = _by_path(_read_inputs(reader, first, last))
    if _is_shared(reader.scene):
        tree = _unshare(reader.scene)
    key_settings(tree, frames, values, keep_others=keep_others)


def sky_outdated(reader: SceneReader, first: int, last: int) -> str | None:
    values = _by_path(_read_inputs(reader, first, last))
    frame = first_difference(_tree(reader.scene), np.arange(first, last + 1.0), values)
    return None if frame is None else f"it differs from what the camera sees from frame {frame}"


def sky_inputs(reader: SceneReader) -> Hashable:
    """A value that changes whenever the sky's keys might."""
    scene, cuts, sun = reader.scene, cuts_of(reader.scene), sun_of(reader)
    cameras = list(cuts.values())
    return (
        (scene.world.session_uid, bool(sky_node(scene.world))),
        (scene_settings(scene).sky.height, scene.unit_settings.scale_length),
        tuple((frame, camera.name_full) for frame, camera in cuts.items()),
        sun and (sun.name_full, is_sun_lamp(sun)),
        shown_inputs(reader, [*cameras, *filter(None, [sun])], sky_sources(reader, cameras)),
    )


def _read_inputs(reader: SceneReader, first: int, last: int) -> sky.SkyInputs:
    scene, cuts, sun = reader.scene, cuts_of(reader.scene), sun_of(reader)
    cameras, frames = list(cuts.values()), np.arange(first, last + 1.0)
    if not np.isfinite(height := scene_settings(scene).sky.height):
        raise setting_error(scene.name, "sky.height", "is not a number", "correct it")
    worlds, sources = read_shown(
        reader, [*cameras, *filter(None, [sun])], sky_sources(reader, cameras), first, last
    )
    eyes = np.array([origin(worlds[camera]) for camera in cameras])
    eye = eyes[cut_at(cuts, frames), np.arange(len(frames))]
    if sun is None:
        toward_sun = np.zeros_like(eye)
    elif is_sun_lamp(sun):
        toward_sun = turned(worlds[sun], _BEHIND)
    else:
        toward_sun = origin(worlds[sun]) - eye
        # A star may pull too, but it has no sky.
        sources = [source for source in sources if source.name != sun.name_full] or sources
    metres = scene.unit_settings.scale_length
    heights = [height or s.radius * sky.suited_air_height(s.radius * metres) for s in sources]
    return sky.sky_inputs(eye, unit(toward_sun), sources, heights)


def _by_path(sky_inputs: sky.SkyInputs) -> dict[str, Floats]:
    return {
        f'nodes["{NODE}"].inputs[{index}].default_value': rows.reshape(len(rows), -1)
        for index, rows in enumerate(sky_inputs)
    }


def _tree(scene: Scene) -> bpy.types.NodeTree:
    if sky_node(scene.world) is None:
        cause = f'has lost its "{NODE}" node'
        raise setting_error(scene.world.name, ITSELF, cause, "remove the sky and add it again")
    return scene.world.node_tree


def _is_shared(scene: Scene) -> bool:
    """A copy of a scene shows the same world, through a camera of its own."""
    return any(other != scene and other.world == scene.world for other in bpy.data.scenes)


def _unshare(scene: Scene) -> bpy.types.NodeTree:
    scene.world = scene_settings(scene).sky.world = world = scene.world.copy()
    if (data := curves.animation_of(world.node_tree)) and data.action and data.action.users > 1:
        data.action = data.action.copy()
    return world.node_tree


def _world_like(kept: World | None) -> World:
    world = new_sky_world()
    for group, names in _CARRIED.items() if kept else ():
        for name in names:
            setattr(getattr(world, group), name, getattr(getattr(kept, group), name))
    return world


def _add_morning_sun(reader: SceneReader, frame: int) -> Object:
    """Half way up the sky, over the camera's shoulder."""
    cuts = cuts_of(reader.scene)
    camera = list(cuts.values())[cut_at(cuts, np.array([float(frame)]))[0]]
    up = _read_inputs(reader, frame, frame).up_world[0]
    world = read_shown(reader, [camera], [], frame, frame).worlds[camera][0]
    behind = unit_or(tangent_part(turned(world, _BEHIND), up), perpendicular(up))
    toward = up + 0.6 * behind + 0.8 * cross(behind, up)
    return add_sun(reader.scene, "Sun", Vector(toward.tolist()), SUNLIGHT, strength=3.0)


def _let_go(world: World | None, unless: World | None = None) -> None:
    """Blender would not save a world that only Nebula's pointer was holding."""
    if world and world != unless and world.is_editable and world.users == 1:
        world.use_fake_user = True


def _remove_unused(*blocks: Any) -> None:
    for block in blocks:
        if block and not block.users:
            bpy.data.batch_remove([block])
