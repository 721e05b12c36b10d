"""--resume and the files behind a shot's inputs."""

import json
import os
from pathlib import Path

import bpy
import pytest

from nebula_addon.assets.mannequin import add_mannequin
from nebula_addon.cli.batch import manifest
from nebula_addon.workflows.exporting import glb
from support.command_line import load, save, save_orbit, start_afresh, statuses, write_shots
from support.downloads import paint
from support.scenes import add_ball

RUN = "run", "shots.toml", "-o", "out", "--report", "report.json", "--resume"


def save_picture(path, red=0.0):
    image = bpy.data.images.new("Paint", 2, 2)
    image.pixels = (red, 1, 0, 1) * 4
    image.save(filepath=str(Path(path).absolute()))
    bpy.data.images.remove(image)


def save_numbered(name, source):
    start_afresh()
    save_picture(f"{name}.1001.png"), save_picture(f"{name}.1002.png")
    load(save_orbit(f"{name}.blend"))
    image = bpy.data.images.load(f"//{name}.1001.png")
    image.source, image.use_fake_user = source, True
    save(f"{name}.blend")


def redone(nebula):
    call = nebula(*RUN)
    assert call.status == 0, call
    return {name for name, status in statuses().items() if status != "skipped"}


@pytest.mark.slow
def test_resume_follows_every_file_behind_a_shot_and_survives_a_move(nebula, monkeypatch, scene):
    Path("project").mkdir(), os.chdir("project")
    for name in ("skin.png", "rock.png"):
        save_picture(name)
    paint(add_mannequin(scene).children[0], bpy.data.images.load(str(Path("skin.png").absolute())))
    bpy.ops.export_scene.gltf(filepath=str(Path("hero.glb").absolute()))
    document, chunks = glb.unpack(Path("hero.glb").read_bytes())
    document["images"] = [{"uri": "skin.png"}]
    Path("hero.glb").write_bytes(glb.pack(document, chunks))
    start_afresh()
    paint(add_ball(subdivisions=2), bpy.data.images.load(str(Path("rock.png").absolute())))
    bpy.ops.wm.obj_export(filepath=str(Path("rock.obj").absolute()), path_mode="RELATIVE")
    bpy.ops.wm.usd_export(filepath=str(Path("deep.usda").absolute()), export_materials=False)
    Path("middle.usda").write_text("#usda 1.0\n(subLayers = [@./deep.usda@])\n")
    Path("top.usda").write_text('#usda 1.0\n(\nsubLayers = [@middle.usda@]\nupAxis = "Z"\n)\n')
    for name, source in (("film", "SEQUENCE"), ("longer", "SEQUENCE"), ("tiles", "TILED")):
        save_numbered(name, source)
    walk = "character = 'hero.glb'\nseconds = 0.1\n"
    write_shots(
        side=walk + "export = 'usd'",
        obj=walk + "planet = 'rock.obj'",
        usd=walk + "planet = 'top.usda'",
        **{name: f"file = '{name}.blend'" for name in ("film", "longer", "tiles")},
    )
    assert len(redone(nebula)) == 6

    start_afresh(), os.chdir(".."), Path("far/away").mkdir(parents=True)
    os.chdir(Path("project").rename("far/away/moved"))
    assert redone(nebula) == set()
    assert all(
        Path(p).is_file()
        for p in json.loads(Path("report.json").read_text())["shots"][0]["outputs"]
    )
    load("out/obj.blend")
    assert bpy.data.images["rock.png"].size[:] == (2, 2)

    for name in ("rock.png", "film.1002.png", "longer.1003.png", "tiles.1002.png"):
        save_picture(name, red=1)
    Path("deep.usda").write_text(Path("deep.usda").read_text() + "\n")
    (side_file,) = Path("out/textures").iterdir()
    side_file.unlink()
    assert len(redone(nebula)) == 6
    save_picture("skin.png", red=1)
    assert redone(nebula) == {"side", "obj", "usd"}
    monkeypatch.setattr(manifest, "build_id", lambda: "a later Nebula or Blender")
    assert nebula(*RUN, "--only", "film").out.startswith("done")
