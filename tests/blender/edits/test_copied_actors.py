"""Every way to copy, link and append an actor leaves both it and its copy right."""

import bpy
import pytest

from nebula_addon import api
from support.scenes import assert_same, bone_worlds, duplicate, select

FRAMES = [1, 9, 16]


@pytest.fixture(params=["previewed", "baked"])
def walk(request, scene, walker):
    scene.frame_end = 16
    if request.param == "baked":
        api.bake()
    return bone_worlds(walker, FRAMES)


def walker_of(scene):
    return next(obj for obj in scene.objects if obj.type == "ARMATURE")


def assert_walks_bakes_and_clears(rig, walk):
    for step in lambda: None, api.bake, api.clear:
        step()
        assert_same(bone_worlds(rig, FRAMES), walk)


@pytest.mark.parametrize("kind", ["FULL_COPY", "LINK_COPY"])
def test_a_copy_of_the_scene(scene, walker, walk, kind):
    bpy.ops.scene.new(type=kind)
    assert bpy.context.scene != scene
    assert_walks_bakes_and_clears(walker_of(bpy.context.scene), walk)
    bpy.context.window.scene = scene
    assert_walks_bakes_and_clears(walker, walk)


@pytest.mark.parametrize("linked", [False, True])
def test_a_duplicate(walker, walk, linked):
    twin = duplicate(walker, linked=linked)
    assert_walks_bakes_and_clears(twin, walk)
    twin.nebula.walk.phase = 0.5
    assert_walks_bakes_and_clears(walker, walk)


def test_copy_and_paste_into_another_file(scene, walk):
    select(*scene.objects)
    window = bpy.context.window_manager.windows[0]
    area = next(area for area in window.screen.areas if area.type == "VIEW_3D")
    with bpy.context.temp_override(window=window, area=area):
        bpy.ops.view3d.copybuffer()
    bpy.ops.wm.read_homefile(use_empty=True)
    window = bpy.context.window_manager.windows[0]
    area = next(area for area in window.screen.areas if area.type == "VIEW_3D")
    with bpy.context.temp_override(window=window, area=area):
        bpy.ops.view3d.pastebuffer()
    bpy.context.scene.frame_end = 16
    bpy.context.view_layer.update()
    assert len(bpy.context.scene.objects) == 3
    assert_walks_bakes_and_clears(walker_of(bpy.context.scene), walk)


def in_a_library(scene, path, how):
    """`libraries.write` calls no handler, so it stores the preview too."""
    collection = bpy.data.collections.new("Cast")
    scene.collection.children.link(collection)
    for obj in scene.collection.objects:
        collection.objects.link(obj)
    if how == "saved":
        bpy.ops.wm.save_as_mainfile(filepath=str(path))
    else:
        bpy.data.libraries.write(str(path), {collection})
    bpy.ops.wm.read_homefile(use_empty=True)
    bpy.context.scene.frame_end = 16
    return {
        "directory": str(path / "Collection"),
        "filename": "Cast",
        "instance_collections": False,
    }


@pytest.mark.parametrize("how", ["saved", "written"])
def test_append(scene, walk, tmp_path, how):
    bpy.ops.wm.append(**in_a_library(scene, tmp_path / "cast.blend", how))
    bpy.context.view_layer.update()
    assert len(bpy.context.scene.objects) == 3
    assert_walks_bakes_and_clears(walker_of(bpy.context.scene), walk)


@pytest.mark.parametrize("how", ["saved", "written"])
def test_link_and_override(scene, walk, tmp_path, how):
    bpy.ops.wm.link(**in_a_library(scene, tmp_path / "cast.blend", how))
    scene, cast = bpy.context.scene, bpy.data.collections["Cast"]
    scene.frame_set(3)
    with pytest.raises(api.NebulaError, match="linked from another file"):
        api.bake()
    own = cast.override_hierarchy_create(scene, bpy.context.view_layer, do_fully_editable=True)
    scene.collection.children.unlink(cast)
    assert_walks_bakes_and_clears(walker_of(own), walk)
