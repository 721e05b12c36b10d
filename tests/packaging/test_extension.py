"""The zip, as a user installs it in Blender."""

import json
import re
import sys
import tomllib
import zipfile
from importlib.util import find_spec
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]


@pytest.fixture(scope="module")
def archive(run, tmp_path_factory):
    folder = tmp_path_factory.mktemp("dist")
    run(sys.executable, ROOT / "tools/build_extension.py", "-o", folder)
    (built,) = folder.iterdir()
    return built


@pytest.fixture(scope="module")
def life(run, archive, tmp_path_factory):
    """What a fresh Blender looked like at each step, and what it printed."""
    home = tmp_path_factory.mktemp("blender")
    script, report = Path(__file__).with_name("extension_life.py"), home / "report.json"
    printed = run(sys.executable, script, archive, report, BLENDER_USER_RESOURCES=home)
    return json.loads(report.read_text()) | {"printed": printed, "home": home}


def test_zip_passes_blenders_validation(run, archive):
    (tool,) = Path(find_spec("bpy").origin).parent.glob("*/scripts/*/bl_pkg/cli/blender_ext.py")
    assert "Success" in run(sys.executable, tool, "validate", archive)


def test_zip_holds_the_whole_add_on_and_no_litter(archive):
    source = ROOT / "nebula_addon"
    modules = {path.relative_to(source).as_posix() for path in source.rglob("*.py")}
    with zipfile.ZipFile(archive) as opened:
        files = {name for name in opened.namelist() if not name.endswith("/")}
    assert files == modules | {"blender_manifest.toml", "LICENSE"}


@pytest.mark.slow
def test_installed_extension_runs_on_its_own_code(life):
    assert Path(life["file"]).resolve().is_relative_to(life["home"].resolve())
    assert not life["imported the checkout"]


@pytest.mark.slow
def test_installed_extension_bakes_and_previews(life):
    assert life["installed"]["baked up"] == pytest.approx((1, 0, 0), abs=1e-5)
    assert life["installed"]["previewed up"] == pytest.approx((0, -1, 0), abs=1e-5)


@pytest.mark.slow
def test_the_extension_asks_for_the_network_and_heeds_offline_mode(life):
    manifest = tomllib.loads((ROOT / "blender_manifest.toml").read_text())
    assert "--scheduler" in manifest["permissions"]["network"]
    assert "Online Access" in life["offline"]


@pytest.mark.slow
def test_disabling_leaves_nothing_behind(life):
    for kind, before in life["installed"]["traces"].items():
        assert before, f"there were no {kind} to remove"
        assert life["disabled"]["traces"][kind] == [], kind


@pytest.mark.slow
def test_disabling_ends_the_preview_and_keeps_the_bake(life):
    assert life["disabled"]["previewed up"] == pytest.approx((0, 0, 1), abs=1e-5)
    assert life["disabled"]["baked up"] == pytest.approx((1, 0, 0), abs=1e-5)


@pytest.mark.slow
def test_enabling_again_brings_back_the_settings_and_the_preview(life):
    assert life["speed"] == 3.5
    assert life["enabled again"] == life["installed"]


@pytest.mark.slow
def test_no_step_prints_a_traceback_or_a_warning(life):
    complaint = re.search(r"\b(traceback|exception)|(error|warning)\b", life["printed"], re.I)
    assert not complaint, life["printed"]
