from pathlib import Path

import bpy

from support.scenes import add_orbiter, keys_of


def test_a_bad_file_fails_alone(nebula, tmp_path):
    add_orbiter()
    bpy.ops.wm.save_as_mainfile(filepath=str(tmp_path / "good.blend"))
    Path("corrupt.blend").write_bytes(Path("good.blend").read_bytes()[:300])
    call = nebula("bake", "corrupt.blend", "good.blend", "missing.blend", "-o", "out")
    assert call.status == 1
    corrupt, missing = call.err.splitlines()
    assert "corrupt.blend" in corrupt
    assert "missing.blend" in missing
    assert [path.name for path in Path("out").glob("*.blend")] == ["good.blend"]
    bpy.ops.wm.open_mainfile(filepath=str(tmp_path / "out/good.blend"))
    assert len(keys_of(bpy.data.objects["Moon"])["location", 0]) == 12


def test_outputs_that_clash_are_refused(nebula):
    nebula("bake", "a/x.blend", "b/x.blend", "-o", "out").assert_refused(2, "x.blend")
    nebula("bake", "x.blend", "-o", ".").assert_refused(2, "--overwrite-input")
