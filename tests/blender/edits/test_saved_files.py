"""Files saved by each released format still open whole. Never regenerate a fixture."""

import json
from pathlib import Path

import bpy
import numpy as np
import pytest

from nebula_addon import api
from nebula_addon.scene.versions import FORMAT_VERSION
from support.scenes import (
    add_aligned,
    assert_same,
    evaluated,
    keys_of,
    places,
    play,
    reopen,
    worlds,
)

TESTS = Path(__file__).parents[2]
SAMPLES = sorted((TESTS.parent / "sample_scenes").glob("*.blend"))


@pytest.fixture(params=range(1, FORMAT_VERSION + 1))
def saved(request):
    """Opens the file, and gives what was true of it when it was saved."""
    path = TESTS / "fixtures" / f"format_{request.param}.blend"
    bpy.ops.wm.open_mainfile(filepath=str(path), use_scripts=False)
    return json.loads(path.with_suffix(".json").read_text())


def test_settings_keep_their_values(saved):
    for name, settings in saved["settings"].items():
        owner = bpy.data.objects.get(name) or bpy.data.scenes[name]
        for path, expected in settings.items():
            value = owner.nebula.path_resolve(path)
            value = value[:] if isinstance(expected, list) else getattr(value, "name", value)
            assert value == (expected if isinstance(expected, str) else pytest.approx(expected)), (
                path
            )


def test_live_and_baked_objects_move_as_they_did(saved):
    for name, expected in saved["worlds"].items():
        assert_same(worlds(bpy.data.objects[name], saved["frames"]), np.array(expected))


def test_old_bakes_clear_and_bake_again(saved):
    assert api.clear().warnings == ()
    ship = bpy.data.objects["Baked Ship"]
    assert ship.animation_data.action.name == "Baked ShipAction"
    assert len(keys_of(ship)["location", 0]) == 2
    assert not ship.constraints["Copy Location"].mute
    assert api.bake().warnings == ()
    for name, expected in saved["worlds"].items():
        now = worlds(bpy.data.objects[name], saved["frames"])
        assert np.allclose(places(now), places(np.array(expected)), atol=0.05)


def test_new_files_carry_the_format_version(tmp_path):
    add_aligned()
    scene = reopen(tmp_path / "new.blend")
    assert scene.nebula.format_version == scene.objects[0].nebula.format_version == FORMAT_VERSION


@pytest.mark.parametrize("path", SAMPLES, ids=lambda path: path.stem)
def test_sample_scene_was_saved_by_blender_4_2_and_bakes_as_it_previews(path):
    bpy.ops.wm.open_mainfile(filepath=str(path), use_scripts=False)
    assert bpy.data.version[:2] == (4, 2)
    scene = bpy.context.scene
    frames = [scene.frame_end, scene.frame_start]
    objects = list(scene.objects)

    def all_worlds():
        played = play(lambda: [evaluated(obj).matrix_world for obj in objects], frames)
        return {obj.name: played[:, index] for index, obj in enumerate(objects)}

    previewed = all_worlds()
    report = api.bake()
    assert report.objects
    assert report.warnings == ()
    baked = all_worlds()
    for name in report.objects:
        assert_same(baked[name], previewed[name])
