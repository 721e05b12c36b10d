from pathlib import Path

import bpy
import numpy as np
import pytest

from nebula_addon.assets.mannequin import add_mannequin
from support.cast import IMPORTED, data_file
from support.scenes import places, worlds
from support.scoring import score, world_points


def open_walk(path="walk.blend"):
    """Returns the baked walker and its planet."""
    bpy.ops.wm.open_mainfile(filepath=str(Path(path).absolute()), use_scripts=False)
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
@pytest.mark.parametrize("name", [*IMPORTED, "Kenney.glb"])
def test_every_kind_of_character_walks_on_an_asteroid(nebula, name):
    sizes = "--radius", "20m", "--height", "1.5m", "--seconds", 1
    files = data_file(f"rigs/{name}"), "--planet", data_file("terrain/castalia.obj")
    call = nebula("walk", *files, *sizes, "-o", "walk.blend")
    assert call.status == 0, call
    assert mean_radius(open_walk()[1]) == pytest.approx(20, rel=1e-3)


def test_a_wrong_clip_name_lists_the_clips(nebula, scene, tmp_path):
    add_mannequin(scene)
    bpy.ops.wm.save_as_mainfile(filepath=str(tmp_path / "hero.blend"))
    call = nebula("walk", "hero.blend", "--action", "Stroll", "-o", "walk.blend")
    call.assert_refused(1, "hero.blend", "Stroll", "Walk", "Run", "Idle")


@pytest.mark.parametrize("kind", ["glb", "gltf", "fbx", "bvh", "usdc", "blend", "txt"])
def test_a_missing_or_unreadable_character_gets_one_line(nebula, kind):
    path = Path(f"hero.{kind}")
    nebula("walk", path, "-o", "walk.blend").assert_refused(1, path, "does not exist")
    path.write_bytes(b"no character \xff\x00" * 20)
    nebula("walk", path, "-o", "walk.blend").assert_refused(1, path)
    assert not Path("walk.blend").exists()


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ([], "--output"),
        (["-o", "walk.txt"], ".blend"),
        (["-o", "hero.blend"], "--overwrite-input"),
        (["-o", "walk.blend", "--radius", "ten"], "ten"),
        (["-o", "walk.blend", "--seconds", "0"], "above zero"),
    ],
)
def test_a_wrong_call_ends_with_status_2(nebula, arguments, cause):
    nebula("walk", "hero.blend", *arguments).assert_refused(2, cause)
