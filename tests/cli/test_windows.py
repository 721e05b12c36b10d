"""What only Windows does. `make windows-test` runs these under Wine."""

import json
import subprocess
import sys
from pathlib import Path

import psutil
import pytest

from support.command_line import (
    NEBULA,
    PATIENCE,
    ROOT,
    files_in,
    hung_worker,
    save_hang,
    save_orbit,
    statuses,
    write_shots,
)

pytestmark = pytest.mark.skipif(sys.platform != "win32", reason="it needs Windows")


def test_a_batch_runs_on_a_console_into_a_polish_folder_and_stops_cleanly_on_ctrl_c():
    save_orbit("good.blend")
    sign, good = save_hang("slow.blend"), "file = 'good.blend'\nexport = ['fbx', 'glb']"
    write_shots(Łódź=good, slow="file = 'slow.blend'", last=good)
    call = (
        *NEBULA,
        "run",
        "shots.toml",
        "-o",
        "Łukasz",
        "--report",
        "report.json",
        "--allow-scripts",
    )
    driver = sys.executable, ROOT / "tests/support/windows_console.py", sign, "result.json"
    subprocess.run([*driver, *call], creationflags=subprocess.CREATE_NO_WINDOW, timeout=PATIENCE)

    status, screen = json.loads(Path("result.json").read_text())
    assert status == 130, screen
    assert "Łódź done" in screen and "error: interrupted; --resume does the rest" in screen
    assert statuses() == {"Łódź": "done", "slow": "cancelled", "last": "cancelled"}
    assert files_in("Łukasz") == ["Łódź.blend", "Łódź.fbx", "Łódź.glb"]
    assert not psutil.pid_exists(hung_worker(sign))


@pytest.mark.parametrize("kind", ["blend", "glb"])
def test_an_output_that_another_program_has_open_keeps_the_whole_shot_as_it_was(nebula, kind):
    save_orbit("a.blend")
    Path("out").mkdir()
    for name in (names := ["a.blend", "a.fbx", "a.glb"]):
        Path("out", name).write_text("last night's")
    with Path(f"out/a.{kind}").open():
        call = nebula("bake", "a.blend", "-o", "out", "--export", "glb", "--export", "fbx")
    call.assert_refused(1, f"a.{kind}", "another program")
    assert files_in("out") == names
    assert {Path("out", name).read_text() for name in names} == {"last night's"}
