import os
import signal
from pathlib import Path

import bpy
import numpy as np
import psutil
import pytest

from support.command_line import (
    NEBULA,
    PATIENCE,
    all_keys,
    files_in,
    hung_worker,
    posix_only,
    read_report,
    save,
    save_hang,
    save_orbit,
    started,
    statuses,
    wait_for,
    write_shots,
)
from support.scenes import add_ball, add_object

RUN = "run", "shots.toml", "-o", "out", "--report", "report.json"
GOOD = "file = 'good.blend'"


def has_ended(pid):
    try:
        return psutil.Process(pid).status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


@pytest.mark.slow
def test_a_worker_that_is_killed_or_hangs_fails_its_shot_alone():
    save_orbit("good.blend"), save_hang("hang.blend")
    sign = save_hang("victim.blend")
    write_shots(killed="file = 'victim.blend'", hung="file = 'hang.blend'\ntime-limit = 1", ok=GOOD)
    with started(*NEBULA, *RUN, "--allow-scripts") as process:
        psutil.Process(hung_worker(sign)).kill()
        killed, hung = process.communicate(timeout=PATIENCE)[1].splitlines()
    assert process.returncode == 1
    assert '"killed"' in killed and ("worker quit" if os.name == "nt" else "worker died") in killed
    assert '"hung"' in hung and "time limit" in hung
    assert statuses() == {"killed": "failed", "hung": "failed", "ok": "done"}
    assert files_in("out") == ["ok.blend"]


@posix_only
@pytest.mark.slow
def test_ctrl_c_stops_cleanly_and_resume_does_the_rest(nebula):
    save_orbit("good.blend")
    sign = save_hang("slow.blend")
    write_shots(first=GOOD, slow="file = 'slow.blend'", last=GOOD)
    with started(*NEBULA, *RUN, "--allow-scripts", start_new_session=True) as process:
        worker = hung_worker(sign)
        os.killpg(process.pid, signal.SIGINT)
        (line,) = process.communicate(timeout=PATIENCE)[1].splitlines()
    assert (process.returncode, "--resume" in line) == (130, True)
    assert has_ended(worker)
    assert statuses() == {"first": "done", "slow": "cancelled", "last": "cancelled"}
    assert files_in("out") == ["first.blend"]

    save_orbit("slow.blend")
    assert nebula(*RUN, "--allow-scripts", "--resume").status == 0
    assert statuses() == {"first": "skipped", "slow": "done", "last": "done"}


@pytest.mark.slow
def test_a_run_that_is_killed_takes_its_worker_along():
    sign = save_hang("hang.blend")
    with started(*NEBULA, "bake", "hang.blend", "-o", "out", "--allow-scripts"):
        worker = hung_worker(sign)
    assert wait_for(lambda: has_ended(worker))


def test_resume_redoes_only_what_is_missing_or_changed(nebula):
    names = "same", "touched", "input", "setting", "deleted", "damaged", "export", "receipt"
    for name in names:
        save_orbit(f"{name}.blend")
    shots = {name: f"file = '{name}.blend'" for name in names}
    write_shots(**shots)
    assert nebula(*RUN).status == 0
    quality, written = read_report()["same"]["quality"], Path("out/same.blend").stat().st_mtime_ns

    Path("touched.blend").touch()
    save_orbit("input.blend", duration=1)
    Path("out/deleted.blend").unlink()
    Path("out/damaged.blend").write_bytes(Path("out/damaged.blend").read_bytes()[::-1])
    Path("out/.nebula/receipt.blend.json").write_text('{"job"')
    shots["setting"] += "\nset.Moon.orbit.duration = 1"
    shots["export"] += "\nexport = 'abc'"
    write_shots(new="file = 'same.blend'", **shots)
    assert nebula(*RUN, "--resume", "--time-limit", 999).status == 0

    assert {name for name, status in statuses().items() if status != "done"} == {"same", "touched"}
    assert read_report()["same"]["quality"] == quality
    assert Path("out/same.blend").stat().st_mtime_ns == written
    assert (
        all_keys("out/input.blend") == all_keys("out/setting.blend") != all_keys("out/same.blend")
    )


@posix_only
@pytest.mark.slow
def test_a_full_disk_fails_that_shot_alone_and_keeps_its_earlier_output():
    save_orbit("good.blend")
    add_ball(subdivisions=2).modifiers.new("Dense", "ARRAY").count = 500
    save("dense.blend")
    noise = bpy.data.meshes.new("Noise")
    noise.from_pydata(np.random.default_rng(0).random((50_000, 3)).tolist(), [], [])
    add_object("Noise", data=noise)
    save("large.blend")
    shots = {
        kind: f"file = 'dense.blend'\nexport = '{kind}'" for kind in ("glb", "fbx", "usd", "abc")
    }
    write_shots(large="file = 'large.blend'", **shots, good=GOOD)
    Path("out").mkdir()
    Path("out/large.blend").write_text("last night's")

    def limit_files():
        import resource

        resource.setrlimit(resource.RLIMIT_FSIZE, (200_000, 200_000))

    with started(*NEBULA, *RUN, preexec_fn=limit_files) as process:
        lines = process.communicate(timeout=PATIENCE)[1].splitlines()
    assert process.returncode == 1
    for name, line in zip(["large", *shots], lines, strict=True):
        assert f'"{name}"' in line and "fault" not in line and ".nebula-" not in line
    assert files_in("out") == ["good.blend", "large.blend"]
    assert Path("out/large.blend").read_text() == "last night's"
