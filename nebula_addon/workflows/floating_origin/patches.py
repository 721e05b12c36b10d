"""Add a planet of real size, and lay or lift the patch of fine ground at a site."""

import zlib
from collections.abc import Callable
from contextlib import AbstractContextManager

import bpy
import numpy as np
from bpy.types import Mesh, NodeTree, Object, Scene
from mathutils import Matrix

from ...assets.planet import PlanetPreset, add_globe
from ...core.errors import NebulaError, object_error, setting_error
from ...core.math.arrays import Vectors, length
from ...core.math.transforms import invert, origin
from ...core.world.floating_origin.patch import Landscape, heights, hole_radius, patch_of
from ...engine import events
from ...engine.events import listening
from ...scene import checks, origin_records
from ...scene.changes import contents
from ...scene.crowds.edits import not_as_edits
from ...scene.evaluate.meshes import mesh_of
from ...scene.evaluate.sampling import worlds_at
from ...scene.evaluate.scratch import is_scratch
from ...scene.patches import HOLE, PATCH, globe_of, holes_of, is_patch, patches_of
from ...scene.properties import ground_settings, is_driven, is_source, settings
from ...scene.read.globe import read_globe
from ...scene.versions import start_frame
from ...write.patch import cut_hole, fill_hole, match_shading, patch_mesh
from . import origin as floating

_CELLS_IN_REACH = 28
_RULING_HEIGHT = 0.01  # of the radius
_SEEN_RADII = 10
_FIELD = ("surface_gravity", "falloff", "invert")


def add_real_planet(
    scene: Scene, world: PlanetPreset, latitude: str, longitude: str, strength: float, seed: int = 0
) -> Object:
    """Add a planet under the scene, whose origin becomes a site on it."""
    if planet := origin_records.site_planet(scene):
        cause = f'is already "{planet.name}"'
        raise setting_error(
            scene.name, "origin.planet", cause, "turn the floating origin off first"
        )
    globe = add_globe(scene, world, seed)
    gravity = settings(globe).gravity
    gravity.enabled, gravity.radius, gravity.surface_gravity = True, world.radius, strength
    try:
        floating.put_under(scene, globe, latitude, longitude)
    except NebulaError:
        bpy.data.batch_remove([globe, globe.data, *globe.data.materials])
        raise
    return globe


def see_far(camera: Object | None, radius: float) -> None:
    """So that neither the horizon nor the globe is clipped."""
    if camera and camera.type == "CAMERA" and camera.data.is_editable:
        camera.data.clip_end = max(camera.data.clip_end, _SEEN_RADII * radius)


def add_patch(
    scene: Scene,
    reach: float,
    landscape: Landscape,
    name: str = "Ground",
    warn: Callable[[str], None] = lambda _: None,
) -> Object:
    """Add ground at the site, finest within `reach`. It takes over the globe's walkers there.

    A patch that it would overlap is moved here.
    """
    planet, placement = origin_records.site_planet(scene), origin_records.placement_of(scene)
    if planet is None or placement is None:
        cause = "has no site for a patch"
        raise setting_error(scene.name, "origin.mode", cause, "choose Site first")
    if not 0 < reach < np.inf:
        raise object_error(planet.name, f"the reach of a patch is {reach:g}", "make it over 0")
    checks.check_editable(planet)
    with events.paused():
        globe, skin, stretch = read_globe(scene, planet)
    site = origin(placement.in_planet)
    depth, hole = float(length(site)), hole_radius(globe, site, reach)
    old = _overlapped(scene, planet, site, hole)

    patch = patch_of(globe, site, hole, reach, reach / _CELLS_IN_REACH)
    to_site = invert(placement.in_planet[:3, :3])
    extent = min(patch.rim_distance, depth)
    lift = heights(
        landscape, (patch.points - site) @ to_site.T, patch.spacing, depth, extent, reach
    )
    points = patch.points * (1 + lift / length(patch.points))[:, None]
    mesh = patch_mesh(name, patch, (points - site) @ to_site.T, skin, np.linalg.det(stretch) < 0)
    match_shading(mesh, patch, to_site)

    if old and old[PATCH].get("mesh") != _checksum(earlier := mesh_of(old)):
        earlier.name, earlier.use_fake_user = f"{old.name} Edited", True
        warn(f'"{old.name}" was rebuilt; its earlier mesh is kept as "{earlier.name}"')
    obj = _in_place_of(scene, old, mesh, name)
    obj[PATCH] = {"depth": depth, "site": site.tolist(), "radius": hole, "reach": reach}
    obj[PATCH]["mesh"] = _checksum(mesh)
    obj[PATCH][HOLE] = cut_hole(planet, stretch, site, hole)
    _fill_empty_holes(scene)
    _share_gravity(scene, obj, planet, depth)
    _set_on(obj, _walkers_near(scene, planet, extent / 2))
    return obj


def remove_patch(scene: Scene, patch: Object) -> None:
    """Remove a patch. Its walkers go on over the globe."""
    checks.check_editable(patch)
    _hand_walkers(scene, patch, globe_of(patch, scene.objects))
    mesh = mesh_of(patch)
    bpy.data.objects.remove(patch)
    if not mesh.users:
        bpy.data.meshes.remove(mesh)
    _fill_empty_holes(scene)


def closing_holes() -> AbstractContextManager[None]:
    """A patch that is deleted like any other object must not leave its hole behind."""
    # The undo step of a deletion is stored before Nebula hears of it.
    return listening(
        first=True, depsgraph_update_pre=_on_edit, undo_post=_on_edit, redo_post=_on_edit
    )


def _on_edit(scene: Scene, _depsgraph: object = None) -> None:
    if events.state.is_paused or is_scratch(scene) or not _own_holes():
        return
    # One that is walked on is not gone yet, but is in no collection.
    for patch in [obj for obj in bpy.data.objects if is_patch(obj) and not obj.users_collection]:
        if globe := globe_of(patch, scene.objects):
            _hand_walkers(scene, patch, globe)
    _fill_empty_holes(scene)


def _hand_walkers(scene: Scene, patch: Object, globe: Object | None) -> None:
    _set_on(globe, _walkers_on(scene, patch))


def _set_on(ground: Object | None, walkers: list[Object]) -> None:
    if walkers:
        with not_as_edits():
            for walker in walkers:
                (ground_settings(walker) or settings(walker).walk).planet = ground


def _walkers_on(scene: Scene, ground: Object) -> list[Object]:
    actors = [obj for obj in scene.objects if is_driven(obj) and obj.is_editable]
    return [obj for obj in actors if (ground_settings(obj) or settings(obj).walk).planet == ground]


def _walkers_near(scene: Scene, globe: Object, distance: float) -> list[Object]:
    walkers = _walkers_on(scene, globe)
    with events.paused():
        worlds = dict(zip(walkers, worlds_at(scene, start_frame(scene), {}, walkers), strict=True))
    return [obj for obj, world in worlds.items() if length(origin(world)) < distance]


def _overlapped(scene: Scene, planet: Object, site: Vectors, radius: float) -> Object | None:
    found = [
        obj
        for obj in patches_of(planet, scene.objects)
        if length(site - obj[PATCH]["site"]) < radius + obj[PATCH]["radius"]
    ]
    if len(found) > 1:
        cause = f'"{found[0].name}" and "{found[1].name}" would both overlap a patch here'
        raise NebulaError(cause, "remove one")
    return found[0] if found else None


def _checksum(mesh: Mesh) -> str:
    """A mesh's checksum as text, as a custom property holds no number this large."""
    found = contents.geometry(mesh), contents.attributes(mesh), len(mesh.materials)
    return str(zlib.crc32(repr(found).encode()))


def _in_place_of(scene: Scene, old: Object | None, mesh: Mesh, name: str) -> Object:
    """The old object is used again, so that its walkers keep their ground."""
    if old is None:
        obj = bpy.data.objects.new(name, mesh)
        scene.collection.objects.link(obj)
        return obj
    earlier, old.data = mesh_of(old), mesh
    if not earlier.users:
        bpy.data.meshes.remove(earlier)
    mesh.name = old.name
    with events.paused():
        scene.frame_set(scene.frame_current, subframe=scene.frame_subframe)
    for child in old.children:
        child.matrix_parent_inverse = old.matrix_world @ child.matrix_parent_inverse
    old.parent, old.matrix_basis = None, Matrix.Identity(4)
    origin_records.store_home(old, None)
    return old


def _own_holes() -> set[NodeTree]:
    """The holes that are not linked: a linked one's patch may have stayed in its file."""
    return {tree for tree in bpy.data.node_groups if tree.get(HOLE) and tree.is_editable}


def _fill_empty_holes(scene: Scene) -> None:
    patches = [obj for obj in bpy.data.objects if is_patch(obj) and obj.users_collection]
    empty = _own_holes() - {patch[PATCH].get(HOLE) for patch in patches}
    for obj in scene.objects if empty else ():
        for modifier in holes_of(obj) if obj.is_editable else ():
            if modifier.node_group in empty:
                fill_hole(obj, modifier)


def _share_gravity(scene: Scene, patch: Object, globe: Object, depth: float) -> None:
    """Near the ground the patch pulls in the globe's stead, so that a sum counts only one."""
    own, whole = settings(patch).gravity, settings(globe).gravity
    for name in _FIELD:
        setattr(own, name, getattr(whole, name))
    own.enabled, own.radius = True, whole.radius or depth
    if is_source(globe):
        others = [obj for obj in scene.objects if is_patch(obj) and obj != patch]
        own.priority = 1 + max(settings(obj).gravity.priority for obj in (globe, *others))
        own.range = depth * (1 + _RULING_HEIGHT)
