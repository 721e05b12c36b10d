"""Paths, choosing shots, and runs that meet each other or a closed door."""

import os
import signal
import subprocess
import tomllib
from pathlib import Path

import bpy
import pytest

from nebula_addon.core.errors import NebulaError
from nebula_addon.workflows.atomic_write import move_into_place, temp_files_for
from support.command_line import (
    NEBULA,
    PATIENCE,
    ROOT,
    files_in,
    hung_worker,
    posix_only,
    read_report,
    save,
    save_hang,
    save_orbit,
    started,
    statuses,
    write_shots,
)
from support.scenes import add_object

RUN = "run", "shots.toml", "-o", "out", "--report", "report.json"


def test_version_gives_nebulas_and_blenders_without_starting_blender():
    call = [NEBULA[0], "-X", "importtime", *NEBULA[1:], "--version"]
    done = subprocess.run(call, capture_output=True, text=True, check=True)
    own = tomllib.loads((ROOT / "blender_manifest.toml").read_text())["version"]
    assert done.stdout == "Nebula {}, Blender {}.{}.{}\n".format(own, *bpy.app.version)
    assert " bpy\n" not in done.stderr


def test_only_makes_the_shots_that_it_names(nebula):
    write_shots(**dict.fromkeys(["a/010", "a/020", "b/010", "[b]", "b"], "file = 'absent.blend'"))
    nebula(*RUN, "--only", "[b]", "A/*")
    assert list(statuses()) == ["a/010", "a/020", "[b]"]
    nebula(*RUN, "--only", "a/030").assert_refused(2, "a/030", "did you mean")


def test_wildcards_and_the_home_folder_are_expanded_and_other_signs_stay_text(nebula, monkeypatch):
    folder = Path("take {v2} #3 [a] 5%").absolute()
    for name in ("HOME", "USERPROFILE"):
        monkeypatch.setenv(name, str(folder))
    save_orbit(folder / "{a} ##.blend"), save_orbit(folder / "b.blend")
    assert nebula("bake", "~/*.blend", "-o", "~/out", "--export", "usd")[::2] == (0, "")
    assert files_in(folder / "out") == ["b.blend", "b.usd", "{a} ##.blend", "{a} ##.usd"]
    nebula("check", "~/c*.blend").assert_refused(1, "c*.blend", "does not exist")


@pytest.mark.slow
def test_a_movie_is_rendered_into_a_folder_with_braces(nebula, scene):
    scene.camera, scene.frame_end = add_object("Camera", data=bpy.data.cameras.new("Camera")), 1
    save("in.blend")
    write_shots(**{"{v2} ##/{frame} #": "file = 'in.blend'\npreview = true"})
    assert nebula(*RUN).status == 0
    assert files_in("out") == ["{v2} ##"]
    assert files_in("out/{v2} ##") == ["{frame} #.blend", "{frame} #.mp4"]


def test_a_folder_that_cannot_be_written_is_refused_before_any_work(nebula):
    save_orbit("a.blend")
    write_shots(**{"good": "file = 'a.blend'", "taken/bad": "file = 'a.blend'"})
    Path("out").mkdir(), Path("out/taken").touch()
    nebula(*RUN).assert_refused(2, "taken", "cannot be written")
    assert files_in("out") == ["taken"]


@pytest.mark.parametrize("blocked", "abc")
def test_outputs_are_replaced_all_together_or_not_at_all(monkeypatch, blocked):
    outputs, replace = [Path(name) for name in "abc"], Path.replace
    for output in outputs[:2]:
        output.write_text("old")

    def refuse(path, target):
        if target.name == blocked and path.suffix != ".old":
            raise PermissionError(13, "Access is denied")
        return replace(path, target)

    monkeypatch.setattr(Path, "replace", refuse)
    with pytest.raises(NebulaError, match=f'"{blocked}"'), temp_files_for(outputs) as temp_files:
        for path in temp_files.values():
            path.write_text("new")
        move_into_place(temp_files)
    assert {path.name: path.read_text() for path in Path().iterdir()} == {"a": "old", "b": "old"}


@pytest.mark.slow
def test_two_runs_into_one_folder_share_the_work_even_if_one_loses_its_reader():
    save_orbit("a.blend")
    write_shots(**dict.fromkeys("abcd", "file = 'a.blend'\nexport = ['glb', 'fbx']"))
    call = *NEBULA, *RUN[:-1]
    with started(*call, "1.json", "--resume") as one, started(*call, "2.json", "--resume") as other:
        one.stdout.close()
        assert (one.wait(PATIENCE), one.stderr.read(), other.wait(PATIENCE)) == (0, "", 0)
    for name in "abcd":
        assert {read_report(f"{n}.json")[name]["status"] for n in (1, 2)} == {"done", "skipped"}
    assert len(files_in("out")) == 12


@posix_only
@pytest.mark.slow
@pytest.mark.parametrize("prefix", [(), ("nohup",)])
def test_a_hang_up_stops_a_run_cleanly_unless_it_is_under_nohup(prefix):
    sign = save_hang("hang.blend")
    write_shots(hung="file = 'hang.blend'\ntime-limit = 3")
    with started(*prefix, *NEBULA, *RUN, "--allow-scripts", stdin=subprocess.DEVNULL) as process:
        hung_worker(sign)
        os.kill(process.pid, signal.SIGHUP)
        assert process.wait(PATIENCE) == (1 if prefix else 130)
    assert statuses() == {"hung": "failed" if prefix else "cancelled"}
    assert files_in("out") == []
