import shutil
from itertools import cycle
from pathlib import Path

import bpy
import numpy as np
import pytest

from nebula_addon import api
from nebula_addon.assets.mannequin import add_mannequin
from support.cast import IMPORTED, data_file
from support.command_line import files_in, load, read_report, save, start_afresh, write_shots
from support.scenes import add_ball, degrees_between, places, worlds
from support.scoring import score, world_points


def open_walk(path="walk.blend"):
    """Returns the baked walker and its planet."""
    load(path)
    (walker,) = [obj for obj in bpy.data.objects if obj.nebula.walk.enabled]
    assert walker.nebula.baked.record
    assert walker.nebula.walk.planet.name == "Planet"
    assert np.ptp(places(worlds(walker)), axis=0).max() > 0.05
    return walker, bpy.data.objects["Planet"]


def mean_radius(planet):
    return np.linalg.norm(world_points(planet) - planet.location, axis=1).mean()


def test_a_downloaded_character_walks_with_its_feet_planted(nebula):
    character = data_file("rigs/CesiumMan.gltf")
    assert nebula("walk", character, "--radius", 10, "--seconds", 3, "-o", "walk.blend").status == 0
    walker, planet = open_walk()
    assert mean_radius(planet) == pytest.approx(10, rel=1e-3)
    score(walker, planet, IMPORTED["CesiumMan.gltf"]).assert_planted()


@pytest.mark.slow
def test_every_kind_of_character_walks_on_every_kind_of_planet_in_any_letter_case(nebula):
    add_ball(radius=7, subdivisions=3)
    for kind in ("obj", "ply", "stl"):
        getattr(bpy.ops.wm, f"{kind}_export")(filepath=f"ball.{kind}")
    Path("ball.mtl").unlink()
    bpy.ops.export_scene.gltf(filepath="ball.glb")
    save("ball.blend")
    start_afresh()
    add_mannequin(bpy.context.scene)
    bpy.context.scene.frame_end = int(bpy.data.actions["Walk"].frame_range[1])
    bpy.ops.wm.usd_export(filepath="hero.usdc", export_animation=True)
    downloaded = [*IMPORTED, "Kenney.glb"]
    for name in ("terrain/castalia.obj", *(f"rigs/{name}" for name in downloaded)):
        shutil.copy(data_file(name), ".")
    files = [
        path.rename(path.with_suffix(path.suffix.upper())) for path in sorted(Path().iterdir())
    ]
    planets = [path for path in files if path.stem in {"ball", "castalia"}]
    pairs = zip([path for path in files if path not in planets], cycle(planets))
    lines = "character = '{}'\nplanet = '{}'\nseconds = 1\nradius = 20\nheight = '1.5m'"
    write_shots(**{hero.stem: lines.format(hero, planet) for hero, planet in pairs})

    call = nebula("run", "shots.toml", "-o", "out", "--report", "report.json")

    assert call.status == 0, call
    assert len(read_report()) == len(downloaded) + 1
    assert "ball" not in call.err
    for name, shot in read_report().items():
        assert mean_radius(open_walk(f"out/{name}.blend")[1]) == pytest.approx(20, rel=1e-3)
        (figures,) = shot["quality"].values()
        assert figures["sink"]["value"] < 1, name


@pytest.mark.slow
def test_a_walk_writes_its_preview_and_its_export(nebula, scene):
    add_mannequin(scene)
    save("hero.blend")
    outputs = "-o", "out/walk.blend", "--preview", "out/look.mp4", "--export", "glb"
    assert nebula("walk", "hero.blend", "--seconds", 0.125, *outputs)[::2] == (0, "")
    assert files_in("out") == ["look.mp4", "walk.blend", "walk.glb"]
    assert bpy.data.movieclips.load(str(Path("out/look.mp4").absolute())).frame_duration == 3


def test_a_wrong_clip_name_lists_the_clips(nebula, scene):
    add_mannequin(scene)
    save("hero.blend")
    call = nebula("walk", "hero.blend", "--action", "Stroll", "-o", "walk.blend")
    call.assert_refused(1, "hero.blend", "Stroll", "Walk", "Run", "Idle")


def test_a_missing_character_gets_one_line(nebula):
    nebula("walk", "hero.glb", "-o", "walk.blend").assert_refused(1, "hero.glb", "does not exist")
    assert files_in(".") == []


def test_each_unreadable_character_gets_one_line(nebula):
    kinds = ["glb", "gltf", "fbx", "bvh", "usdc", "blend", "txt"]
    for kind in kinds:
        Path(f"hero.{kind}").write_bytes(b"no character \xff\x00" * 20)
    write_shots(**{kind: f"character = 'hero.{kind}'" for kind in kinds})
    call = nebula("run", "shots.toml", "-o", "out")
    assert call.status == 1
    for kind, line in zip(kinds, call.err.splitlines(), strict=True):
        assert f"hero.{kind}" in line
        assert "fault" not in line
    assert files_in("out") == []


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ([], "--output"),
        (["-o", "walk.txt"], ".blend"),
        (["-o", "hero.blend"], "--overwrite-input"),
        (["-o", "walk.blend", "--radius", "ten"], "ten"),
        (["-o", "walk.blend", "--radius", "1,5m"], "comma"),
        (["-o", "walk.blend", "--seconds", "0"], "above zero"),
    ],
)
def test_a_wrong_call_ends_with_status_2(nebula, arguments, cause):
    nebula("walk", "hero.blend", *arguments).assert_refused(2, cause)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("name", "radius", "more"),
    [
        ("CesiumMan.gltf", 6_371_000, []),
        ("Fox.glb", 1_737_400, ["--height", "0.6m"]),
        ("CesiumMan.gltf", 5000, ["--planet", "terrain/castalia.obj"]),
    ],
)
def test_a_walk_at_real_size_is_on_a_patch_with_its_feet_planted(nebula, name, radius, more):
    more = [data_file(word) if word.endswith(".obj") else word for word in more]
    size = "--radius", f"{radius / 1000}km", "--seconds", 3
    call = nebula("walk", data_file(f"rigs/{name}"), *size, *more, "-o", "walk.blend")
    assert (call.status, call.err) == (0, "")
    walker, patch = open_walk()
    globe = bpy.data.objects["Globe"]
    assert np.array(patch.matrix_world) == pytest.approx(np.eye(4))
    radii = [vertex.co.length for vertex in globe.data.vertices]
    assert np.mean(radii) == pytest.approx(radius, rel=1e-3)
    to_center = globe.location - walker.matrix_world.translation
    assert degrees_between(api.local_frame(walker).gravity, to_center) < 1e-4
    score(walker, patch, IMPORTED[name]).assert_planted()


@pytest.mark.slow
def test_a_shot_file_has_the_origin_follow_a_walk_on_the_moon(nebula, scene):
    add_mannequin(scene)
    save("hero.blend")
    follows = "scene.origin = {mode = 'follow', target = 'Mannequin'}"
    write_shots(moon=f"character = 'hero.blend'\nradius = '1737.4km'\nseconds = 1\n{follows}")
    assert nebula("run", "shots.toml", "-o", "out")[::2] == (0, "")
    assert nebula("check", "out/moon.blend")[::2] == (0, "")
    load("out/moon.blend")
    assert np.abs(places(worlds(bpy.data.objects["Mannequin"]))).max() < 1e-5
    assert np.abs(places(worlds(bpy.context.scene.camera))).max() < 6
    assert np.ptp(places(worlds(bpy.context.scene.camera)), axis=0).max() < 0.2
    assert np.ptp(places(worlds(bpy.data.objects["Planet"])), axis=0).max() > 1
