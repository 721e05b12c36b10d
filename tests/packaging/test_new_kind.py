"""The architecture's example of a new kind of motion works, with no other file touched."""

import re
import shutil
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).parents[2]
IMPORTS = {
    "scene/properties/__init__.py": "from .motions.hover import NebulaHover",
    "kinds/__init__.py": "from . import hover",
}
TRIAL = """
import bpy, numpy as np, pytest, nebula_addon
from nebula_addon import api
from nebula_addon.cli.console import leave_after
from support.drawing import draw, states
from support.scenes import add_aligned, add_orbiter, add_source, configure, key, places, ups, worlds

def main():
    bpy.ops.wm.read_factory_settings(use_empty=True)
    nebula_addon.register()
    bpy.context.scene.frame_end = 24
    add_source()
    moon, ship = add_orbiter(location=(12, 0, 0), duration=1), add_aligned()
    assert {("NebulaHover", "enabled"), ("NebulaHover", "height")} <= draw(ship).settings
    configure(ship.nebula.hover, enabled=True, target=moon)
    ship.nebula.align.speed = 100
    key(ship, "nebula.hover.height", {1: 2, 13: 4})
    expected = np.array([[12, 0, 2], [-12, 0, 4]])
    for step, state in (lambda: None, "Live"), (api.bake, "Baked"):
        step()
        shown = worlds(ship, [1, 13])
        assert places(shown) == pytest.approx(expected, abs=1e-4)
        assert ups(shown) == pytest.approx(expected / np.hypot(12, [[2], [4]]), abs=1e-4)
        assert states()["Ship"] == state
    moon.nebula.orbit.duration = 0.5
    assert states()["Ship"] == "Out of Date"
    api.clear()
    assert places(worlds(ship, [13]))[0] == pytest.approx([12, 0, 4], abs=1e-4)
    ship.nebula.orbit.enabled = True
    with pytest.raises(api.NebulaError, match="orbit.enabled cannot be on while it hovers"):
        api.bake()
    return 0

leave_after(main)
"""


def test_the_example_previews_bakes_goes_out_of_date_and_has_a_panel(tmp_path):
    package = shutil.copytree(ROOT / "nebula_addon", tmp_path / "nebula_addon")
    shutil.copytree(ROOT / "tests" / "support", tmp_path / "support")
    page = (ROOT / "docs" / "architecture.md").read_text(encoding="utf-8")
    files = re.findall(r"in `(\S+\.py)`:\n\n```python\n(.*?)```", page, re.DOTALL)
    edits = re.findall(r"^\| `(\S+\.py)` \| `(.*)` \| `(.*)` \|$", page, re.MULTILINE)
    assert (len(files), len(edits)) == (2, 2)
    for name, code in files:
        (package / name).write_text(code, encoding="utf-8")
    for name, after, added in edits:
        code = (package / name).read_text(encoding="utf-8").replace(after, f"{after}\n    {added}")
        code = code.replace("\nfrom ", f"\n{IMPORTS[name]}\nfrom ", 1)
        (package / name).write_text(code, encoding="utf-8")
    run = [sys.executable, "-c", TRIAL]
    done = subprocess.run(run, cwd=tmp_path, capture_output=True, text=True, timeout=300)
    assert done.returncode == 0, done.stderr
