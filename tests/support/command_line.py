"""Files to give the command line, and ways to watch it work."""

import json
import subprocess
import sys
import time
from contextlib import contextmanager
from pathlib import Path

import bpy
import pytest

from .scenes import add_orbiter, keys_of

ROOT = Path(__file__).parents[2]
NEBULA = [sys.executable, "-m", "nebula_addon"]
PATIENCE = 180  # seconds; only a test that fails waits this long
posix_only = pytest.mark.skipif(sys.platform == "win32", reason="Windows has no such thing")

# For a .blend file to run as it opens. The process id tells a test that it has begun.
HANG = "import os, time\nwith open({!r}, 'w') as f: f.write(str(os.getpid()))\ntime.sleep(3600)"


def save(path, **options):
    path = Path(path).absolute()
    path.parent.mkdir(parents=True, exist_ok=True)
    bpy.context.preferences.filepaths.save_version = 0
    bpy.ops.wm.save_as_mainfile(filepath=str(path), copy=True, **options)
    return path


def load(path):
    bpy.ops.wm.open_mainfile(filepath=str(Path(path).absolute()), use_scripts=False)
    return bpy.context.scene


def start_afresh():
    bpy.ops.wm.read_homefile(use_empty=True, use_factory_startup=True)
    bpy.context.scene.frame_end = 12


def save_orbit(path, script=None, **settings):
    start_afresh()
    add_orbiter(**settings)
    if script:
        text = bpy.data.texts.new("startup.py")
        text.write(script)
        text.use_module = True
    return save(path)


def save_hang(path):
    """Returns the file in which its worker leaves its process id."""
    sign = Path(path).absolute().with_suffix(".pid")
    save_orbit(path, HANG.format(str(sign)))
    return sign


def all_keys(path):
    return {obj.name: keys_of(obj) for obj in load(path).objects}


def write_shots(**shots):
    """Each shot is its lines of TOML."""
    text = "".join(f'[[shot]]\nname = "{name}"\n{lines}\n' for name, lines in shots.items())
    Path("shots.toml").write_text(text, encoding="utf-8")


def read_report(path="report.json"):
    return {shot["name"]: shot for shot in json.loads(Path(path).read_text())["shots"]}


def statuses():
    return {name: shot["status"] for name, shot in read_report().items()}


def files_in(folder):
    """Hidden ones too, but not the receipts."""
    return sorted(path.name for path in Path(folder).iterdir() if path.name != ".nebula")


def wait_for(found):
    deadline = time.monotonic() + PATIENCE
    while not (value := found()):
        assert time.monotonic() < deadline
        time.sleep(0.05)
    return value


def hung_worker(sign):
    return int(wait_for(lambda: sign.exists() and sign.read_text()))


@contextmanager
def started(*command, **options):
    options = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True} | options
    with subprocess.Popen([*map(str, command)], **options) as process:
        try:
            yield process
        finally:
            process.kill()
