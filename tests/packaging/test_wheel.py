"""The wheel, installed outside the checkout."""

import re
import sys
import sysconfig
import tomllib
import venv
import zipfile
from email import message_from_bytes
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]


@pytest.fixture(scope="module")
def wheel(run, tmp_path_factory):
    folder = tmp_path_factory.mktemp("dist")
    run(sys.executable, "-m", "hatchling", "build", "-t", "wheel", "-d", folder, cwd=ROOT)
    (built,) = folder.iterdir()
    return built


@pytest.fixture(scope="module")
def programs(run, wheel, tmp_path_factory):
    """The `bin` of a new environment that has the wheel, and borrows this one's dependencies."""
    home = tmp_path_factory.mktemp("venv")
    venv.create(home, symlinks=True)
    pip = sys.executable, "-m", "pip", "--python", home / "bin/python"
    run(*pip, "install", "--no-deps", "--no-index", wheel)
    # The .pth files of a folder added this way are not read, so an editable checkout stays hidden.
    (packages,) = home.glob("lib/*/site-packages")
    (packages / "borrowed.pth").write_text(sysconfig.get_path("platlib"))
    found = run(home / "bin/python", "-c", "import nebula_addon; print(nebula_addon.__file__)")
    assert Path(found.strip()).resolve().is_relative_to(home.resolve())
    return home / "bin"


def test_wheel_declares_bpy_and_has_the_extensions_version(wheel):
    with zipfile.ZipFile(wheel) as opened:
        (name,) = (name for name in opened.namelist() if name.endswith(".dist-info/METADATA"))
        metadata = message_from_bytes(opened.read(name))
    manifest = tomllib.loads((ROOT / "blender_manifest.toml").read_text())
    assert "bpy>=4.2" in metadata.get_all("Requires-Dist")
    assert metadata["Version"] == manifest["version"]


@pytest.mark.slow
def test_installed_command_gives_help_without_importing_bpy(run, programs):
    printed = run(programs / "nebula", "--help", PYTHONPROFILEIMPORTTIME=1)
    imported = re.findall(r"^import time:.*\| +(\S+)$", printed, re.MULTILINE)
    assert "usage: nebula" in printed
    assert "nebula_addon.cli" in imported
    assert "bpy" not in imported
    assert re.match(r"Nebula \d", run(programs / "nebula", "--version"))


@pytest.mark.slow
def test_installed_command_runs_the_demo(run, programs, tmp_path):
    printed = run(programs / "nebula", "demo", "-o", "out", cwd=tmp_path)
    blend, picture, movie = (
        (tmp_path / f"out/demo.{kind}").read_bytes() for kind in ("blend", "png", "mp4")
    )
    assert all(f"demo.{kind}" in printed for kind in ("blend", "png", "mp4"))
    zstandard = b"\x28\xb5\x2f\xfd"
    assert blend.startswith((b"BLENDER", zstandard))
    assert picture.startswith(b"\x89PNG")
    assert movie[4:8] == b"ftyp"
    # A blank picture or movie would compress to far less.
    assert min(len(blend), len(picture), len(movie)) > 100_000
