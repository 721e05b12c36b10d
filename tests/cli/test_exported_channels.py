import json
import struct
from pathlib import Path

import bpy
import numpy as np
import pytest

from support.command_line import save, start_afresh
from support.scenes import key
from support.worlds import add_world, set_walking


def test_a_glb_holds_the_channels_in_step_with_its_clip(nebula):
    hero = set_walking(add_world(), (0, 0, 10))
    hero.name, hero.nebula.channels = "hips", True  # as one of its bones is named
    key(hero, "nebula.walk.speed", {1: 1.0, 21: 2.0})
    save("in.blend")
    assert (
        nebula("bake", "in.blend", "-o", "out", "--frames", "6:16", "--export", "glb").status == 0
    )

    data = Path("out/in.glb").read_bytes()
    whole, size = struct.unpack_from("<II", data, 8)
    assert (whole, size % 4) == (len(data), 0)
    document = json.loads(data[20 : 20 + size])
    (table,) = (node["extras"]["nebula_channels"] for node in document["nodes"] if "extras" in node)
    times = document["accessors"][document["animations"][0]["samplers"][0]["input"]]
    assert table["time"][::10] == pytest.approx(times["min"] + times["max"], abs=1e-5)
    assert table["ground_speed"] == pytest.approx(np.linspace(1.25, 1.75, 11), abs=0.03)
    assert table["grounded"] == [1] * 11
    start_afresh()
    assert bpy.ops.import_scene.gltf(filepath=str(Path("out/in.glb").absolute())) == {"FINISHED"}
