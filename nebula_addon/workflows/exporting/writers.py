"""Write an export with Blender's exporters, round their faults. The scene is left as it was."""

from contextlib import ExitStack
from operator import attrgetter
from pathlib import Path

import bpy
from bpy.types import Material, Object, Scene

from ...core.errors import NebulaError
from ...scene.reader import SceneReader
from ...scene.temporary import override, override_changed, remove_later, restore_later
from ...scene.visibility import new_collection, rendered_in, show_as_rendered
from ..atomic_write import writing
from ..importing.files import reason
from . import fbx, glb, textures
from .contents import Span, with_carriers
from .extras import extras_of

_EXPORTERS: dict[str, tuple[str, dict[str, object]]] = {
    ".glb": (
        "export_scene.gltf",
        {
            "export_format": "GLB",
            "export_animation_mode": "SCENE",
            "export_anim_scene_split_object": False,
            "use_active_scene": True,
            # The ground that was walked on is the one with its modifiers.
            "export_apply": True,
            "export_cameras": True,
        },
    ),
    ".fbx": (
        "export_scene.fbx",
        {
            "bake_anim_use_all_actions": False,
            "bake_anim_use_nla_strips": False,
            # Dropping keys would let planted feet slide.
            "bake_anim_simplify_factor": 0.0,
            "add_leaf_bones": False,
            "path_mode": "COPY",
            "embed_textures": True,
        },
    ),
    ".usd": (
        "wm.usd_export",
        {
            "export_animation": True,
            "relative_paths": True,
            # Copies would go by their names into one folder, where shots would overwrite them.
            "export_textures": False,
            "export_textures_mode": "KEEP",
            "convert_world_material": False,
        },
    ),
    ".abc": ("wm.alembic_export", {"as_background_job": False}),
}

SUFFIXES = tuple(_EXPORTERS)


def write(scene: Scene, objects: list[Object], span: Span, path: Path, name: str) -> list[Path]:
    """Write baked objects as one clip, in the format of the suffix. Returns any side files."""
    extras = extras_of(scene, objects, span) if path.suffix == ".glb" else {}
    side_files = []
    with ExitStack() as undo:
        undo.callback(scene.frame_set, scene.frame_current, subframe=scene.frame_subframe)
        _set_range(undo, scene, span)
        collection = show_as_rendered(undo, scene, objects)
        everything = _with_instances(undo, objects)
        for obj in everything:
            if obj.type in {"ARMATURE", "EMPTY"}:
                override_changed(undo, obj, "hide_render", False)
        if path.suffix == ".fbx":
            _name_take(undo, scene, name)
            _unshare_skins(undo, everything)
            textures.prepare_for_fbx(undo, _materials(everything))
        elif path.suffix == ".usd":
            folder = path.parent / "textures"
            side_files = textures.prepare_for_usd(undo, _materials(everything), folder)
        scene.frame_set(span.first)
        _run_exporter(path, collection=collection.name, start=span.first, end=span.last)
    if path.suffix == ".glb":
        with writing(path):
            glb.finish(path, name, (span.last - span.first) / SceneReader(scene).fps, extras)
    elif path.suffix == ".fbx":
        with writing(path):
            fbx.finish(path)
    return side_files


def _run_exporter(path: Path, **more: object) -> None:
    name, options = _EXPORTERS[path.suffix]
    exporter = attrgetter(name)(bpy.ops)
    try:
        known = exporter.get_rna_type().properties.keys()
    except KeyError:
        cause = f'"{path}": this Blender has no such exporter'
        raise NebulaError(cause, "enable its add-on, or use a build from blender.org") from None
    # Some options exist in only some versions.
    options = {key: value for key, value in (options | more).items() if key in known}
    try:
        result = exporter(filepath=str(path), **options)
    except (OSError, RuntimeError) as error:
        raise NebulaError(f'"{path}" cannot be written: {reason(error)}') from error
    if "FINISHED" not in result or not path.is_file():
        raise NebulaError(f'"{path}" cannot be written', "Blender's own output shows why")


def _set_range(undo: ExitStack, scene: Scene, span: Span) -> None:
    # Each end pushes the other along.
    for name in ("frame_end", "frame_start"):
        restore_later(undo, scene, name)
    scene.frame_start, scene.frame_end = span.first, span.last
    override_changed(undo, scene, "use_preview_range", False)


def _with_instances(undo: ExitStack, objects: list[Object]) -> list[Object]:
    """Add the objects of instanced collections, from which those that do not render are taken."""
    found = list(objects)
    for obj in found:
        if obj.instance_type == "COLLECTION" and (whole := obj.instance_collection):
            shown = with_carriers(rendered_in(whole))
            if set(whole.all_objects) - set(shown):
                part = new_collection(undo, shown)
                part.instance_offset = whole.instance_offset
                override(undo, obj, "instance_collection", part)
            found += set(shown).difference(found)
    return found


def _materials(objects: list[Object]) -> set[Material]:
    """The materials with nodes. Evaluated objects also have those that geometry nodes give."""
    wanted, found = set(objects), set()
    for instance in bpy.context.evaluated_depsgraph_get().object_instances:
        if (instance.parent or instance.object).original in wanted:
            found |= {s.material.original for s in instance.object.material_slots if s.material}
    return {material for material in found if material.node_tree}


def _name_take(undo: ExitStack, scene: Scene, name: str) -> None:
    """An FBX's clip takes the scene's name."""
    for other in bpy.data.scenes[:]:
        if other.name_full == name and other != scene:
            override(undo, other, "name", f"~{name}")
    override_changed(undo, scene, "name", name)


def _unshare_skins(undo: ExitStack, objects: list[Object]) -> None:
    """FBX binds a skin to its mesh, so each skinned object needs a mesh of its own."""
    seen = set()
    for obj in sorted(objects, key=lambda obj: obj.find_armature() is not None):
        if obj.type == "MESH" and obj.data in seen and obj.find_armature():
            override(undo, obj, "data", remove_later(undo, obj.data.copy()))
        seen.add(obj.data)
