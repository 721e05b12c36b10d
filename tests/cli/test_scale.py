import json
import os
import signal
import subprocess
import sys
from contextlib import ExitStack
from pathlib import Path

import bpy
import psutil
import pytest

from nebula_addon import api
from nebula_addon.assets.mannequin import add_mannequin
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
    start_afresh,
    started,
    statuses,
    wait_for,
    write_shots,
)
from support.scenes import add_aligned, add_ball, fly_circle

pytestmark = pytest.mark.slow
RUN = "run", "shots.toml", "--report", "report.json", "-o"


@pytest.fixture
def cluster(tmp_path):
    """The address of a real scheduler with two workers."""
    distributed = pytest.importorskip("distributed")
    quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    local = "--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"
    dask, card = (sys.executable, "-m", "dask"), tmp_path / "scheduler.json"
    with ExitStack() as stack:
        scheduler = *dask, "scheduler", *local, "--port", 0, "--scheduler-file", card
        stack.enter_context(started(*scheduler, **quiet))
        wait_for(lambda: card.exists() and card.read_text().rstrip().endswith("}"))
        address = json.loads(card.read_text())["address"]
        worker = *dask, "worker", address, *local, "--nthreads", 1, "--no-nanny"
        for _ in range(2):
            stack.enter_context(started(*worker, "--local-directory", tmp_path, cwd="/", **quiet))
        with distributed.Client(address) as client:
            client.wait_for_workers(2, timeout=PATIENCE)
        yield address


def test_results_are_the_same_in_one_process_in_several_and_on_a_cluster(nebula, scene, cluster):
    api.walk_on_planet(add_mannequin(scene), add_ball(location=(0, 0, -10), subdivisions=3))
    save("walk.blend")
    save_orbit("orbit.blend")
    Path("corrupt.blend").write_text("BLENDER")
    shots = {f"o{n}": f"file = 'orbit.blend'\nset.Moon.orbit.duration = {n}" for n in (1, 2, 3)}
    write_shots(**shots, walk="file = 'walk.blend'", corrupt="file = 'corrupt.blend'")
    results = []
    for folder, way in enumerate([(), ("--jobs", 2), ("--scheduler", cluster)]):
        nebula(*RUN, folder, *way).assert_refused(1, "corrupt.blend")
        report = [{**shot, "seconds": 0, "outputs": 0} for shot in read_report().values()]
        results.append(
            (report, [all_keys(path) for path in sorted(Path(str(folder)).glob("*.blend"))])
        )
    assert len(results[0][1]) == 4
    assert results[0] == results[1] == results[2]
    nebula(*RUN, 1, "--scheduler", cluster, "--resume")
    assert list(statuses().values()) == ["skipped"] * 4 + ["failed"]

    # A hang costs the cluster one shot, and Ctrl-C reaches the shots that it is working on.
    sign = save_hang("hang.blend")
    write_shots(hung="file = 'hang.blend'\ntime_limit = 1", ok="file = 'orbit.blend'")
    call = *RUN, "out", "--scheduler", cluster, "--allow-scripts"
    nebula(*call).assert_refused(1, '"hung"', "time limit")
    sign.unlink(missing_ok=True)
    write_shots(hung="file = 'hang.blend'")
    with started(*NEBULA, *call) as process:
        worker = hung_worker(sign)
        process.send_signal(signal.SIGINT)
        assert process.wait(PATIENCE) == 130
    assert wait_for(lambda: not psutil.pid_exists(worker))
    assert files_in("out") == ["ok.blend"]

    # When a whole Dask worker is lost, the other one takes its shot over.
    sign.unlink()
    with started(*NEBULA, *call) as process:
        dask_worker = psutil.Process(hung_worker(sign)).ppid()
        save_orbit("hang.blend")
        os.kill(dask_worker, signal.SIGKILL)
        assert process.wait(PATIENCE) == 0
    assert files_in("out") == ["hung.blend", "ok.blend"]


def test_a_dask_worker_that_is_lost_costs_only_its_unfinished_shot(cluster):
    log, names = Path("opened.txt").absolute(), "abcdef"
    for name in names:
        save_orbit(f"{name}.blend", f"open({str(log)!r}, 'a').write({name!r})")
    sign = save_hang("hang.blend")
    write_shots(**{name: f"file = '{name}.blend'" for name in [*names, "hang"]})
    with started(*NEBULA, *RUN, "out", "--scheduler", cluster, "--allow-scripts") as process:
        lost = psutil.Process(hung_worker(sign)).ppid()
        wait_for(lambda: len(list(Path("out").glob("?.blend"))) == len(names))
        for _ in names:
            process.stdout.readline()
        save_orbit("hang.blend")
        os.kill(lost, signal.SIGKILL)
        assert process.wait(PATIENCE) == 0
    assert sorted(log.read_text()) == list(names)


@posix_only
def test_one_worker_does_200_shots_in_level_memory_and_keeps_them_apart():
    add_ball(subdivisions=6).nebula.gravity.enabled = True
    fly_circle(add_aligned())
    save("ship.blend")
    start_afresh()
    save_orbit("moon.blend")
    kinds = ["file = 'ship.blend'", "file = 'ship.blend'\nset.Ship.align.speed = 0.5"]
    kinds += ["file = 'moon.blend'", "file = 'missing.blend'"]
    write_shots(**{str(n): kinds[n % 4] for n in range(280)})
    memory = []
    with started(*NEBULA, *RUN, "out") as process:
        for line in process.stdout:
            if line.startswith(("done: 40:", "done: 240:")):
                # Held still, so that it cannot finish and let its worker go.
                process.send_signal(signal.SIGSTOP)
                (worker,) = psutil.Process(process.pid).children()
                memory.append((worker.pid, worker.memory_info().rss / 2**20))
                process.send_signal(signal.SIGCONT)
    (first_worker, early), (last_worker, late) = memory
    assert first_worker == last_worker
    assert late < early + 40
    assert list(statuses().values()).count("done") == 210
    firsts = [all_keys(f"out/{n}.blend") for n in range(3)]
    assert [all_keys(f"out/{n}.blend") for n in range(276, 279)] == firsts
    assert firsts[0] != firsts[1]
    assert (bpy.data.objects.keys(), bpy.data.meshes.keys()) == (["Moon"], [])
