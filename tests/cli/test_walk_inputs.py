"""`nebula walk` on files as people have them, and its rate, range and route."""

import re
import shlex
import shutil
from pathlib import Path

import bmesh
import bpy
import numpy as np
import pytest
from mathutils import Matrix

from nebula_addon import api
from nebula_addon.assets.mannequin import add_mannequin
from nebula_addon.core.world.floating_origin.origin import site_axes
from nebula_addon.scene.origin_records import placement_of
from support.command_line import ROOT, load, read_report, save, start_afresh, write_shots
from support.downloads import as_ascii_fbx, save_download
from support.performances import PACE, stride_along, unanimated_mannequin
from support.readers import assert_plays, play_export
from support.scenes import (
    add_ball,
    add_box,
    add_mesh,
    add_object,
    degrees_between,
    places,
    play,
    worlds,
)
from support.scoring import world_points

RUN = "run", "shots.toml", "-o", "out", "--report", "report.json"


@pytest.fixture
def hero(scene):
    add_mannequin(scene)
    save("hero.blend")
    start_afresh()
    return "character = 'hero.blend'\n"


def walker_of(path):
    (walker,) = [obj for obj in load(path).objects if obj.nebula.walk.enabled]
    return walker


def way_of(path):
    return places(worlds(walker_of(path)))


def toward(latitude, longitude):
    return site_axes(*np.radians([latitude, longitude]))[:, 2]


@pytest.mark.slow
def test_the_manuals_example_goes_from_two_downloads_to_a_glb_that_loops_in_three_js(nebula):
    manual = (ROOT / "docs" / "exporting.md").read_text(encoding="utf-8")
    command = re.search(r"^nebula (walk .*)", manual.replace("\\\n", ""), re.M)[1]
    save_download("hero.fbx", prefix="mixamorig:")
    save_download("Walking.fbx", "Walk", prefix="mixamorig1:", scale=100, fps=30)
    assert nebula(*shlex.split(command))[::2] == (0, "")

    walker = walker_of("game/hero.blend")
    lap = api.inspect_walk(walker).lap_frames
    assert (bpy.context.scene.frame_end, bpy.context.scene.render.fps) == (lap, 30)
    played = assert_plays("game/hero.glb", walker.children, [1, lap // 2, lap + 1])
    assert played.clips == {"hero": pytest.approx(lap / 30)}
    assert np.abs(np.subtract(played.points[0], played.points[2])).max() < 1e-3
    feet = [fall["foot"] for fall in played.extras[walker.name]["nebula_footfalls"]]
    assert feet.count("mixamorig:foot.L") == feet.count("mixamorig:foot.R") > 5
    assert "Follow Camera" not in played.extras


@pytest.mark.slow
def test_clips_come_by_name_or_from_files_and_keep_their_speed_at_any_rate(nebula, hero):
    save_download("bare.glb").rename("bare.VRM")
    save_download("clips/idle.fbx", "Idle")
    shutil.copy("hero.blend", "clips/all.blend")
    start_afresh(), add_ball(subdivisions=3)
    bpy.ops.export_scene.fbx(filepath=str(Path("ball.fbx").absolute()))
    write_shots(
        own=hero + "seconds = 2\nidle = 'hero.blend'\nrun = 'Run'",
        ntsc=hero + "fps = 29.97\nplanet = 'ball.fbx'\nframes = '101:160'",
        files="character = 'bare.VRM'\nfps = 60\nseconds = 2\naction = 'hero.blend'\n"
        'idle = "clips\\idle.fbx"\nrun = "hero.blend:run"',
        absent=hero + "action = 'walk.fbx'",
        unnamed=hero + "action = 'clips/all.blend:Stroll'",
    )
    absent, unnamed = nebula(*RUN).err.splitlines()
    assert '"walk.fbx" does not exist' in absent
    assert all(word in unnamed for word in ("Stroll", "Idle", "Run", "Walk")), unnamed
    paces = []
    for name, fps, frames in (("own", 24, 48), ("ntsc", 30 / 1.001, 160), ("files", 60, 120)):
        walk, scene = (walker := walker_of(f"out/{name}.blend")).nebula.walk, bpy.context.scene
        assert (scene.render.fps / scene.render.fps_base, scene.frame_end) == pytest.approx(
            (fps, frames)
        )
        assert name == "ntsc" or (walk.idle_action.name.lower(), walk.run_action.name[:3]) == (
            "idle",
            "Run",
        )
        assert places(worlds(walker))[0, :2] == pytest.approx((0, 0), abs=0.05)
        assert read_report()[name]["quality"][walker.name]["slide"]["value"] < 1
        paces.append(api.inspect_walk(walker).pace)
    assert paces == pytest.approx([paces[0]] * 3, rel=0.01)


@pytest.mark.slow
def test_a_clip_is_played_as_it_was_performed_at_any_size_and_place(nebula, scene):
    rig = unanimated_mannequin()
    stride_along(rig, np.linspace(1, 1.5, 48), start=(30, 5, 0))
    scene.frame_end = 48
    save("take.blend")
    bpy.ops.export_scene.fbx(
        filepath=str(Path("take.fbx").absolute()),
        bake_anim_use_all_actions=False,
        bake_anim_use_nla_strips=False,
    )
    save_download("hero.glb", prefix="mixamorig:", scale=100)
    write_shots(
        own="character = 'take.blend'\nas-animated = true\nfps = 48",
        other="character = 'hero.glb'\naction = 'take.fbx'\nas-animated = true\nheight = 0.9\n"
        "start = '0,0'\nheading = 0\nexport = 'glb'",
    )
    assert nebula(*RUN)[::2] == (0, "")
    for name, frames, size, start in (("own", 95, 1, (90, 0)), ("other", 48, 0.5, (0, 0))):
        walker = walker_of(f"out/{name}.blend")
        assert (walker.nebula.walk.route, bpy.context.scene.frame_end) == ("ANIMATED", frames)
        way = play(lambda walker=walker: world_points(walker.children[0]).mean(axis=0))
        assert degrees_between(way[0], toward(*start)) < 1
        assert np.linalg.norm(way[-1] - way[0]) == pytest.approx(size * 47 * PACE, rel=0.12)
    assert degrees_between(way[20] - way[0], (0, 0, 1)) < 20
    assert len(play_export("out/other.glb").extras[walker.name]["nebula_footfalls"]) >= 3


def test_an_ascii_fbx_is_read_where_this_blender_can(nebula):
    as_ascii_fbx(save_download("hero.fbx", "Walk"))
    call = nebula("walk", "hero.fbx", "--seconds", 1, "-o", "walk.blend")
    if bpy.app.version < (4, 5):
        call.assert_refused(1, "ASCII", "4.5")
    else:
        assert "foot.L" in call.out, call


@pytest.mark.slow
def test_a_walk_sets_off_where_and_how_it_is_told_and_stops_at_its_last_place(nebula, hero):
    add_ball(radius=4, subdivisions=4)
    save("ball.blend")
    ball = hero + "planet = 'ball.blend'\n"
    write_shots(
        east=ball + "start = '30S,40W'\nheading = 90\nseconds = 0.5",
        tour=ball + "start = [0, 0]\nvia = ['0,100', '70N,170E', [-20, -90]]",
        short=ball + "via = '-80,0'\nseconds = 0.5",
        moon=hero + "radius = '1737.4km'\nstart = '0.6741,23.4730'\nvia = '0.6742,23.4731'",
    )
    call = nebula(*RUN)
    call.assert_refused(0, '"short"', "still on its way")
    way = way_of("out/east.blend")
    assert degrees_between(way[0], toward(-30, -40)) < 0.3
    assert degrees_between(way[2] - way[0], site_axes(*np.radians([-30, -40]))[:, 0]) < 4
    way = way_of("out/tour.blend")
    misses = [degrees_between(way, toward(*p)) for p in ((0, 0), (0, 100), (70, 170), (-20, -90))]
    assert max(miss.min() for miss in misses) < 1.5  # a tenth of a metre
    assert np.diff([miss.argmin() for miss in misses]).min() > 0
    assert len(way) > 240 and misses[-1][-20:].max() < 0.5
    end, site = way_of("out/moon.blend")[-1], placement_of(bpy.context.scene).in_planet
    assert np.linalg.norm(site[:3, 3] / 1737.4e3 - toward(0.6741, 23.4730)) < 1e-4
    assert end[:2] == pytest.approx([np.radians(1e-4) * 1737.4e3] * 2, abs=0.05)


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        (["--start", "91,0"], "latitude"),
        (["--via", "-5"], "no place"),
        (["--fps", "0"], "frames a second"),
        (["--frames", "-5:5"], "frame 0"),
        (["--frames", "1:5", "--seconds", "1"], "not allowed"),
        (["--as-animated", "--via", "0,0"], "--via"),
        (["--export-only", "actors"], "--export"),
    ],
)
def test_a_wrong_flag_is_refused_at_once(nebula, flags, cause):
    nebula("walk", "hero.glb", "-o", "walk.blend", *flags).assert_refused(2, cause)


def add_torus(turn=0):
    bpy.ops.mesh.primitive_torus_add(
        major_radius=12,
        minor_radius=4,
        location=(5, 0, 0),
        rotation=(turn, 0, 0),
        major_segments=96,
        minor_segments=48,
    )


def add_terrain(shift):
    def build(mesh):
        bmesh.ops.create_grid(
            mesh, x_segments=20, y_segments=20, size=10, matrix=Matrix.Translation(shift)
        )
        for vertex in mesh.verts:
            vertex.co.z += 0.3 * np.sin(vertex.co.x / 3)

    add_mesh("Tile", build)


@pytest.mark.slow
def test_a_planet_is_centred_on_its_main_body_and_may_be_flat_or_a_torus(nebula, hero):
    def ringed():
        add_ball(8, (3, 2, 1), 4), add_ball(4, (3, 2, 21), 5, "Moon")
        add_box("Tower", (14, 2, 1), (8, 0.6, 0.6))
        bpy.ops.mesh.primitive_torus_add(major_radius=20, minor_radius=6, location=(3, 2, 1))
        bpy.context.active_object.scale.z = 0.01

    builders = {
        "ringed": ringed,
        "torus": add_torus,
        "wheel": lambda: (add_torus(np.pi / 2), add_ball(2, (40, 0, 0), 2)),
        "tiles": lambda: (
            add_terrain((50, 0, 7)),
            add_terrain((70.01, 0, 7)),
            add_box("Hut", (55, 5, 9), (4, 4, 4)),
        ),
    }
    for name, build in builders.items():
        start_afresh(), build()
        bpy.ops.export_scene.gltf(filepath=str(Path(f"{name}.glb").absolute()))
    write_shots(**{name: hero + f"planet = '{name}.glb'\nseconds = 2" for name in builders})
    assert nebula(*RUN).status == 0
    for name, start, up in (
        ("ringed", (0, 0, 8), 0.97),
        ("torus", (0, -12, 4), 0.9),
        ("wheel", (0, -12, 4), 0.9),
        ("tiles", (0, 0, 0), 1),
    ):
        way = places(worlds(walker := walker_of(f"out/{name}.blend")))
        assert way[0] == pytest.approx(start, abs=0.1), name
        assert np.linalg.norm(way[-1] - way[0]) > 2
        assert api.local_frame(walker, 24).up.z >= up - 1e-6
        figures = read_report()[name]["quality"][walker.name]
        assert max(figures["slide"]["value"], figures["sink"]["value"]) < 1, name


def test_a_planets_blend_file_gives_what_its_own_scene_renders(nebula, hero):
    scene = bpy.context.scene
    ball = add_ball(8, subdivisions=2)
    ball.modifiers.new("Smooth", "SUBSURF").levels = 0
    other, old, rocks = bpy.data.scenes.new("A"), *map(bpy.data.collections.new, ("Old", "Rocks"))
    scene.collection.children.link(old)
    bpy.context.view_layer.layer_collection.children["Old"].exclude = True
    for home in (other.collection, old):
        home.objects.link(unwanted := add_ball(30, subdivisions=1))
        scene.collection.objects.unlink(unwanted)
    add_ball(30, subdivisions=1).hide_render = True
    rocks.objects.link(rock := add_box("Rock", (0, 0, 0), (1, 1, 1)))
    scene.collection.objects.unlink(rock)
    instancer = add_object("Rock", (9, 0, 0))
    instancer.instance_type, instancer.instance_collection = "COLLECTION", rocks
    save("planet.blend")
    assert nebula(
        "walk", "hero.blend", "--planet", "planet.blend", "--seconds", 0.5, "-o", "a.blend"
    )[::2] == (0, "")
    points = world_points(load("a.blend").objects["Planet"])
    assert (len(points), points.max()) == (962 + 8, pytest.approx(9.5, abs=0.01))
