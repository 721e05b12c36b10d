import json
import os
import struct
import subprocess
from pathlib import Path

import bpy
import numpy as np
import pytest

from nebula_addon import api
from nebula_addon.assets.mannequin import add_mannequin
from nebula_addon.assets.ship import add_ship
from nebula_addon.cli.work.demo import build_demo
from support.command_line import files_in, load, save, start_afresh
from support.scenes import add_ball, configure, evaluated, places, play, turn_degrees, unit
from support.scoring import body_of, world_points

pytestmark = pytest.mark.slow

FRAMES = range(1, 25)
IMPORTERS = {
    "glb": lambda path: bpy.ops.import_scene.gltf(filepath=path),
    "fbx": lambda path: bpy.ops.import_scene.fbx(filepath=path, anim_offset=0),
    "usd": lambda path: bpy.ops.wm.usd_import(filepath=path),
    "abc": lambda path: bpy.ops.wm.alembic_import(filepath=path, as_background_job=False),
}
VALIDATE = """
require("gltf-validator").validateBytes(new Uint8Array(require("fs").readFileSync(process.argv[1])))
  .then(report => console.log(JSON.stringify(report.issues)))
"""


def matrices():
    """Of the ship and of every bone, by names without what USD would change in them."""
    found = {"Ship": evaluated(bpy.data.objects["Ship"]).matrix_world}
    for rig in (evaluated(obj) for obj in bpy.data.objects if obj.type == "ARMATURE"):
        found |= {b.name.replace(".", "_"): rig.matrix_world @ b.matrix for b in rig.pose.bones}
    return found


def turns(track):
    """From the first frame, in the world: formats differ in the axes that they give a bone."""
    axes = unit(np.swapaxes(track[..., :3, :3], -1, -2))
    return np.swapaxes(axes, -1, -2) @ axes[0]


def cloud(objects, frames=FRAMES):
    return play(lambda: np.vstack([world_points(obj) for obj in objects]), frames)


def test_each_export_plays_as_the_bake_does(nebula, scene):
    planet = add_ball(location=(0, 0, -10), subdivisions=3)
    api.walk_on_planet(add_mannequin(scene), planet)
    ship = add_ship(scene, name="Ship")
    ship.location = (3, 0, 4)
    configure(ship.nebula.orbit, enabled=True, center=planet, axis=(1, 0, 0.2), duration=1.5)
    ship.nebula.align.enabled = True
    save("in.blend")
    flags = [word for kind in IMPORTERS for word in ("--export", kind.upper())]
    assert nebula("bake", "in.blend", "-o", "out", "--frames", "1:24", *flags)[::2] == (0, "")
    assert files_in("out") == sorted(f"in.{kind}" for kind in ("blend", *IMPORTERS))

    load("out/in.blend")
    tracks = {name: play(lambda name=name: matrices()[name], FRAMES) for name in matrices()}
    skin = cloud(body_of(bpy.data.objects["Mannequin"]))[:, ::23]
    for kind, read in IMPORTERS.items():
        start_afresh()
        read(str(Path(f"out/in.{kind}").absolute()))
        frames = [frame - (kind == "glb") for frame in FRAMES]  # a glb starts at 0 s
        # Alembic holds no bones, only what they do to the skin.
        names = ["Ship"] if kind == "abc" else list(tracks)
        again = play(lambda names=names: list(map(matrices().get, names)), frames)
        for name, track in zip(names, np.swapaxes(again, 0, 1), strict=True):
            assert np.linalg.norm(places(track - tracks[name]), axis=-1).max() < 1e-3, (kind, name)
            assert turn_degrees(turns(track), turns(tracks[name])).max() < 0.1, (kind, name)
        points = cloud([obj for obj in bpy.context.scene.objects if obj.type == "MESH"], frames)
        for frame in (0, 11, 23):
            gaps = np.linalg.norm(points[frame] - skin[frame, :, None], axis=-1)
            assert gaps.min(axis=1).max() < 1e-3, kind


def test_packed_textures_of_two_shots_stay_apart_in_usd(nebula):
    for name, red in (("a", 0.0), ("b", 1.0)):
        start_afresh()
        image, material = bpy.data.images.new("Skin", 1, 1), bpy.data.materials.new("Skin")
        image.pixels = (red, 0, 0, 1)
        image.pack()
        if not material.node_tree:
            material.use_nodes = True
        nodes = material.node_tree.nodes
        texture = nodes.new("ShaderNodeTexImage")
        texture.image = image
        material.node_tree.links.new(texture.outputs[0], nodes["Principled BSDF"].inputs[0])
        add_ball(subdivisions=1).data.materials.append(material)
        save(f"{name}.blend")
    assert nebula("bake", "a.blend", "b.blend", "-o", "out", "--export", "usd").status == 0
    Path("out").rename("moved")
    for name, red in (("a", 0.0), ("b", 1.0)):
        start_afresh()
        IMPORTERS["usd"](str(Path(f"moved/{name}.usd").absolute()))
        assert [image.pixels[0] for image in bpy.data.images] == [red]


@pytest.mark.skipif("NODE_PATH" not in os.environ, reason="NODE_PATH does not give gltf-validator")
def test_the_demo_is_one_clip_that_the_khronos_validator_accepts(nebula, scene):
    build_demo(scene)
    save("demo.blend")
    assert nebula("bake", "demo.blend", "-o", "out", "--export", "glb").status == 0
    data = Path("out/demo.glb").read_bytes()
    assert len(json.loads(data[20 : 20 + struct.unpack_from("<I", data, 12)[0]])["animations"]) == 1
    command = ["node", "-e", VALIDATE, "out/demo.glb"]
    issues = json.loads(subprocess.run(command, capture_output=True, check=True).stdout)
    assert issues["numErrors"] == 0, issues
