import gzip
import json
import os
import shutil
import subprocess
import sys
from contextlib import suppress
from pathlib import Path

import bpy
import pytest
import zstandard

from support.command_line import (
    NEBULA,
    all_keys,
    files_in,
    load,
    posix_only,
    read_report,
    save,
    save_orbit,
    start_afresh,
    started,
    write_shots,
)
from support.scenes import add_box, add_orbiter


def test_bad_files_fail_alone_and_every_saved_form_bakes_alike(nebula):
    moon = add_orbiter()
    plain = save("plain.blend", compress=False).read_bytes()
    save("in dé/PACKED.BLEND", compress=True)
    Path("gzipped.blend").write_bytes(gzip.compress(plain))
    Path("corrupt.blend").write_bytes(plain[:300])
    Path("empty.blend").touch()
    Path("future.blend").write_bytes(zstandard.compress(b"BLENDER17-01v0901" + plain[17:]))
    bpy.context.scene.frame_end = 900_000
    crowd = [add_orbiter() for _ in range(60)]
    save("crowd.blend")
    bpy.data.batch_remove(crowd)
    bpy.context.scene.frame_end, moon.nebula.format_version = 12, 99
    save("newer.blend")
    causes = {
        "corrupt.blend": "cannot be read",
        "empty.blend": "cannot be read",
        "missing.blend": "does not exist",
        "future.blend": "Blender 9.1",
        "crowd.blend": "over the limit",
        "newer.blend": "newer Nebula",
    }
    inputs = "plain.blend", *causes, "in dé/PACKED.BLEND", "gzipped.blend"

    call = nebula("bake", *inputs, "-o", "out", "--report", "report.json")

    assert call.status == 1
    for (name, cause), line in zip(causes.items(), call.err.splitlines(), strict=True):
        assert name in line and cause in line
    assert call.out.splitlines()[0].startswith("done: plain.blend")
    assert len(call.out.splitlines()) == len(inputs) + 1
    assert "\r" not in call.out
    assert Path("plain.blend").read_bytes() == plain
    assert files_in("out") == ["PACKED.BLEND", "gzipped.blend", "plain.blend"]
    keys = all_keys("out/plain.blend")
    assert len(keys["Moon"]["location", 0]) == 12
    assert all_keys("out/PACKED.BLEND") == keys == all_keys("out/gzipped.blend")
    assert json.loads(Path("report.json").read_text())["version"] == 1
    good, bad = read_report()["plain.blend"], read_report()["future.blend"]
    assert good.pop("seconds") > 0
    assert good == {
        "name": "plain.blend",
        "status": "done",
        "outputs": [str(Path("out/plain.blend").absolute())],
        "errors": [],
        "warnings": [],
        "quality": {"Moon": {"turn": {"value": 0, "frame": 1}}},
    }
    assert (bad["status"], bad["outputs"], len(bad["errors"])) == ("failed", [], 1)


@posix_only  # on Windows it would really take the space
def test_an_input_over_the_limit_is_refused_unread(nebula):
    with Path("huge.blend").open("wb") as sparse:
        sparse.truncate(33 * 2**30)
    call = nebula("bake", "huge.blend", "-o", "out")
    Path("huge.blend").unlink()
    call.assert_refused(1, "huge.blend", "over the limit")


def test_outputs_that_clash_are_refused_before_any_work(nebula):
    save_orbit("x.blend")
    nebula("bake", "x.blend", "b/X.blend", "-o", "out").assert_refused(2, "x.blend", "X.blend")
    nebula("bake", "x.blend", "y.blend", "-o", "z.blend").assert_refused(2, "z.blend")
    nebula("bake", "x.blend", "-o", ".").assert_refused(2, "--overwrite-input")
    nebula("walk", "x.glb", "-o", "x.blend", "--export", "glb").assert_refused(2, "x.glb")
    nebula("bake", "x.blend", "-o", "o", "--report", "x.blend/r.json").assert_refused(1, "r.json")
    assert files_in(".") == ["x.blend"]


@posix_only
def test_a_link_leads_neither_onto_an_input_nor_out_of_the_output_folder(nebula):
    save_orbit("x.blend")
    Path("out").mkdir(), Path("out/up").symlink_to("..")
    nebula("bake", "x.blend", "-o", "out/up").assert_refused(2, "--overwrite-input")
    write_shots(**{"up/a": "file = 'x.blend'"})
    nebula("run", "shots.toml", "-o", "out").assert_refused(2, "line 2:", "outside")
    assert files_in(".") == ["out", "shots.toml", "x.blend"]


def test_chosen_objects_and_frames_are_baked_in_place_when_asked(nebula):
    odd = 'a "b" [0]\\'
    add_orbiter(odd), add_orbiter("Other")
    save("x.blend")
    call = ["bake", "x.blend", "-o", ".", "--overwrite-input", "--frames", "3:6", "--objects", odd]
    assert nebula(*call, "--report", "report.json").status == 0
    keys = all_keys("x.blend")
    assert [frame for frame, _ in keys[odd]["location", 0]] == [3, 4, 5, 6]
    assert not keys["Other"]
    assert list(read_report()["x.blend"]["quality"]) == [odd]
    assert nebula(*call, "--resume").out.startswith("skipped")


def save_with_library_and_texture():
    add_box("Rock", (0, 0, 0), (1, 1, 1))
    library = save("project/lib/scene.blend")
    start_afresh()
    picture = bpy.data.images.new("Skin", 4, 4)
    picture.save(filepath=str(Path("project/skin.png").absolute()))
    load(save_orbit("project/shots/scene.blend"))
    with bpy.data.libraries.load(str(library), link=True, relative=True) as (_, wanted):
        wanted.objects = ["Rock"]
    bpy.context.scene.collection.objects.link(wanted.objects[0])
    bpy.data.images.load("//../skin.png").use_fake_user = True
    bpy.ops.wm.save_mainfile()
    return library


def test_textures_and_libraries_resolve_from_the_output_and_count_as_inputs(nebula):
    library = save_with_library_and_texture()
    call = "bake", "project/shots/scene.blend", "--resume", "-o"
    before = library.read_bytes()
    nebula(*call, "project/lib").assert_refused(1, "--overwrite-input")
    assert library.read_bytes() == before

    assert nebula(*call, "project/out/deep/er")[::2] == (0, "")
    shutil.copytree("project", "moved")
    Path("project/skin.png").unlink()
    assert len(load("moved/out/deep/er/scene.blend").objects["Rock"].data.vertices) == 8
    assert "moved" in bpy.path.abspath(bpy.data.libraries[0].filepath)
    assert bpy.data.images["skin.png"].size[:] == (4, 4)

    again = nebula(*call, "project/out/deep/er")
    assert again.out.startswith("done")
    again.assert_refused(0, "missing", "skin.png")


def test_scripts_run_only_when_asked_and_leave_nothing_for_the_next_file(nebula, tmp_path):
    script = f"import bpy\nopen({str(tmp_path / 'ran')!r}, 'w').close()\n"
    save_orbit("scripted.blend", script + "bpy.app.driver_namespace['lift'] = lambda: 5")
    bpy.data.objects["Moon"].driver_add("location", 2).driver.expression = "lift()"
    save("scripted.blend")
    bpy.data.texts.remove(bpy.data.texts[0])
    save("next.blend")
    # Blender allows this much Python even with scripts off.
    bpy.data.objects["Moon"].animation_data.drivers[0].driver.expression = "frame ** 2"
    save("plain.blend")

    def height(path):
        return all_keys(path)["Moon"]["location", 2][0][1]

    call = nebula("bake", "scripted.blend", "plain.blend", "next.blend", "-o", "safe")
    for name, line in zip(("scripted.blend", "next.blend"), call.err.splitlines(), strict=True):
        assert line.startswith(f"warning: {name}")
        assert '"Moon" location[2]' in line and "--allow-scripts" in line
    assert not Path("ran").exists()
    assert height("safe/scripted.blend") == 0

    assert (
        nebula("bake", "scripted.blend", "next.blend", "-o", "out", "--allow-scripts").status == 0
    )
    assert Path("ran").exists()
    assert (height("out/scripted.blend"), height("out/next.blend")) == (5, 0)


@posix_only
def test_a_terminal_gets_a_bar_and_a_table_and_blender_talks_only_when_asked():
    save_orbit("a.blend"), save_orbit("b.blend")
    screen, terminal = os.openpty()
    call = *NEBULA, "bake", "a.blend", "b.blend", "-o", "out", "--verbose"
    with started(*call, stdout=terminal, env=os.environ | {"TERM": "xterm"}) as process:
        os.close(terminal)
        shown = b""
        with suppress(OSError):  # Linux's way to say that the other end has closed.
            while chunk := os.read(screen, 4096):
                shown += chunk
        os.close(screen)
        assert "Read blend" in process.communicate()[1]
    assert b"\r[############............] 1/2" in shown
    rows = [line.split()[:2] for line in shown.decode().splitlines()[-4:-1]]
    assert rows == [["shot", "status"], ["a.blend", "done"], ["b.blend", "done"]]


@pytest.mark.parametrize("command", [[], ["demo"], ["walk"], ["bake"], ["run"], ["check"]])
def test_help_has_examples_and_loads_nothing_slow(command):
    call = [sys.executable, "-X", "importtime", *NEBULA[1:], *command, "--help"]
    done = subprocess.run(call, capture_output=True, text=True, check=True)
    assert f"examples:\n  nebula {''.join(command)}" in done.stdout
    loaded = {line.split()[-1] for line in done.stderr.splitlines()}
    assert "argparse" in loaded
    assert not loaded & {"bpy", "numpy", "distributed"}
