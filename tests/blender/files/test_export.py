import base64
from pathlib import Path

import bpy
import numpy as np
import pytest

from nebula_addon import api
from nebula_addon.assets.mannequin import add_mannequin
from nebula_addon.workflows.exporting.export import export
from nebula_addon.workflows.importing.files import all_blocks
from support.command_line import start_afresh
from support.downloads import paint
from support.readers import assert_plays, gap_between, play_export, shown_points
from support.scenes import add_ball, add_box, add_object, configure, key, select, snapshot

FORMATS = "glb", "fbx", "usd"


@pytest.fixture
def hero(scene):
    scene.frame_end = 12
    return api.walk_on_planet(add_mannequin(scene), add_ball(4, (0, 0, -4), subdivisions=3))


def skins():
    return [obj for obj in bpy.context.scene.objects if obj.find_armature()]


def add_collection(name, *objects):
    collection = bpy.data.collections.new(name)
    for obj in objects:
        obj.users_collection[0].objects.unlink(obj)
        collection.objects.link(obj)
    return collection


@pytest.mark.parametrize("kind", FORMATS)
def test_each_member_of_a_crowd_keeps_its_skin_and_the_scene_stays_as_it_was(hero, tmp_path, kind):
    api.add_crowd(hero, planet := hero.nebula.walk.planet, 2)
    bpy.context.scene.frame_set(3)
    before = snapshot(), [skin.data for skin in skins()]
    path = tmp_path / f"crowd.{kind}"
    assert export(bpy.context.scene, path) == []
    assert (snapshot(), [skin.data for skin in skins()]) == before
    assert [entry.name for entry in tmp_path.iterdir()] == [path.name]
    played = assert_plays(path, [*skins(), planet], [1, 12])
    assert list(played.clips) == ["" if kind == "usd" else "crowd"]
    if kind == "fbx":
        wanted = shown_points(skins(), 12)
        start_afresh()
        bpy.ops.import_scene.fbx(filepath=str(path), anim_offset=0)
        assert gap_between(shown_points(skins(), 12), wanted) < 1e-3


@pytest.mark.parametrize("kind", FORMATS)
def test_an_export_holds_what_renders_and_nothing_else(scene, hero, tmp_path, kind):
    def box(name, x):
        return add_box(name, (x, 0, 5), (1, 1, 1))

    hero.hide_render = True
    collider, carried, unseen = box("Collider", 2), box("Carried", 4), box("Unseen", 6)
    collider.hide_render, carried.parent = True, collider
    key(collider, "location", {1: (2, 0, 5), 12: (2, 3, 5)})
    off, excluded = add_collection("Off", box("Off", 8)), add_collection("Old", box("Old", 10))
    scene.collection.children.link(off), scene.collection.children.link(excluded)
    off.hide_render = bpy.context.view_layer.layer_collection.children["Old"].exclude = True
    rock, hull, instancer = box("Rock", 12), box("Hull", 14), add_object("Rocks", (0, 9, 0))
    instancer.instance_type = "COLLECTION"
    instancer.instance_collection = add_collection("Rocks", rock, hull)
    hull.hide_render = hull.hide_viewport = unseen.hide_viewport = True
    finer = unseen.modifiers.new("Finer", "SUBSURF")
    finer.levels, finer.render_levels = 0, 1
    blocks = len(list(all_blocks()))

    api.bake()
    export(scene, path := tmp_path / f"shot.{kind}")

    assert (unseen.hide_viewport, finer.levels, hero.hide_render) == (True, 0, True)
    assert len(list(all_blocks())) <= blocks + 2  # the bake's
    # USD keeps a subdivision surface as its cage.
    unseen.hide_viewport, finer.levels = False, int(kind != "usd")
    assert_plays(path, [*skins(), hero.nebula.walk.planet, carried, unseen, instancer], [1, 12])


@pytest.mark.parametrize("kind", FORMATS)
def test_the_actors_alone_still_ride_the_planet_that_is_left_out(scene, hero, tmp_path, kind):
    planet = hero.nebula.walk.planet
    hero.parent, hero.matrix_parent_inverse = planet, planet.matrix_world.inverted()
    key(planet, "rotation_euler", {1: (0, 0, 0), 12: (0.5, 0, 0)})
    sword = add_box("hips", (0, 0, 0), (0.1, 0.1, 1))  # as one of the bones is named
    configure(sword, parent=hero, parent_type="BONE", parent_bone="hand.R")
    rock = add_box("Rock", (3, 0, 0), (1, 1, 1))
    bpy.ops.nebula.export(
        filepath=str(tmp_path / "actors"), file_format=kind.upper(), only="ACTORS"
    )
    assert_plays(tmp_path / f"actors.{kind}", [*skins(), sword], [1, 12])
    if kind == "usd":
        bpy.ops.nebula.export(filepath=(path := str(tmp_path / "actors.abc")), only="ACTORS")
        wanted = shown_points([*skins(), sword], 12)
        start_afresh()
        bpy.ops.wm.alembic_import(filepath=path, as_background_job=False)
        assert gap_between(shown_points(bpy.data.objects[:], 12), wanted) < 1e-3
    if kind == "glb":
        select(rock)
        bpy.ops.nebula.export(filepath=str(tmp_path / "rock.glb"), only="SELECTED")
        assert_plays(tmp_path / "rock.glb", [rock], [1])


@pytest.mark.parametrize(("fps", "base"), [(24, 1.001), (30, 1.001), (25, 2)])
def test_a_glb_keeps_true_time_from_zero_with_its_footfalls(scene, hero, tmp_path, fps, base):
    configure(scene.render, fps=fps, fps_base=base)
    configure(scene, frame_end=160, frame_start=101)
    export(scene, path := tmp_path / "hero.glb", [hero])
    played = assert_plays(path, skins(), [101, 130, 160])
    assert played.clips == {"hero": pytest.approx(59 * base / fps, abs=1e-5)}
    select(hero)
    bpy.ops.nebula.mark_footfalls()
    marks = [((m.frame - 101) * base / fps, m.name.split()[-1]) for m in scene.timeline_markers]
    falls = [(fall["time"], fall["foot"]) for fall in played.extras[hero.name]["nebula_footfalls"]]
    assert len(falls) > 2
    assert falls == [(pytest.approx(time, abs=1e-5), foot) for time, foot in sorted(marks)]


@pytest.mark.slow
@pytest.mark.parametrize(("kind", "is_baked"), [("glb", False), ("glb", True), ("fbx", True)])
def test_a_lap_comes_out_as_exactly_one_loop(scene, tmp_path, kind, is_baked):
    hero = api.walk_on_planet(add_mannequin(scene), add_ball(1.5, (0, 0, -1.5), subdivisions=4))
    hero.nebula.walk.loop = True
    lap = api.inspect_walk(hero).lap_frames
    if is_baked:
        scene.frame_end = lap
        api.bake()
    before = snapshot()
    export(scene, path := tmp_path / f"lap.{kind}", [hero])
    assert snapshot() == before
    zero = (kind == "fbx") / 24
    played = play_export(path, zero, zero + (lap - 1) / 24, zero + lap / 24)
    first, last_shown, closing = np.array(played.points)
    assert played.clips["lap"] == pytest.approx(zero + lap / 24)
    assert np.abs(closing - first).max() < 1e-3 < 0.02 < np.abs(last_shown - first).max()


def textured(name, red, through):
    image = bpy.data.images.new(name, 2, 2)
    image.pixels = (red, 0, 1, 1) * 4
    paint(add_box(name, (0, 0, 0), (1, 1, 1)), image, through)
    return image


def test_an_fbx_embeds_every_texture_and_leaves_the_materials_alone(scene, tmp_path):
    reds = dict(zip("abcdefg", np.linspace(0, 1, 7), strict=True))
    nodes = {"f": "ShaderNodeMixRGB", "g": "ShaderNodeEmission"}
    images = {name: textured(name, red, nodes.get(name)) for name, red in reds.items()}
    for name in "abfg":
        images[name].pack()
    for name in "cd":  # two files of one name; "e" is painted and not saved
        images[name].filepath_raw = str(tmp_path / name / "skin.png")
        images[name].save()

    def state():
        trees = [material.node_tree for material in bpy.data.materials]
        links = [{(k.from_socket, k.to_socket) for k in tree.links} for tree in trees]
        return links, [(i, i.filepath, i.is_dirty, bool(i.packed_file)) for i in bpy.data.images]

    before = state()
    export(scene, tmp_path / "boxes.fbx")
    assert state() == before
    found = {}
    for name, text in play_export(tmp_path / "boxes.fbx").textures.items():
        (path := tmp_path / f"{name}.png").write_bytes(base64.b64decode(text))
        found[name] = bpy.data.images.load(str(path)).pixels[0]
    assert found == pytest.approx(reds, abs=0.01)


def test_a_bake_is_exported_as_it_plays_with_a_warning_if_it_is_old(scene, hero, tmp_path):
    api.bake()
    hero.nebula.walk.speed = 3
    (warning,) = export(scene, tmp_path / "old.glb", [hero])
    assert "out of date" in warning
    assert_plays(tmp_path / "old.glb", skins(), [1, 12])
    with pytest.raises(api.NebulaError, match="cannot be written"):
        export(scene, Path(tmp_path, "old.glb", "a.glb"))
