"""The architecture's example of a new kind of motion works, with no other file touched."""

import re
import shutil
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).parents[2]
IMPORTS = {
    "scene/properties/__init__.py": "from .motions.bob import NebulaBob",
    "kinds/__init__.py": "from . import bob",
}
TRIAL = """
import bpy, numpy as np, pytest, nebula_addon
from nebula_addon import api
from nebula_addon.cli.console import leave_after
from support.drawing import draw, states
from support.scenes import add_aligned, add_source, places, worlds

def main():
    bpy.ops.wm.read_factory_settings(use_empty=True)
    nebula_addon.register()
    bpy.context.scene.frame_end = 24
    add_source()
    ship = add_aligned(location=(12, 0, 0))
    assert {("NebulaBob", "enabled"), ("NebulaBob", "height")} <= draw(ship).settings
    ship.nebula.bob.enabled = True
    expected = np.array([[12, 0, 0], [12.5, 0, 0], [11.5, 0, 0]])
    for step, state in (lambda: None, "Live"), (api.bake, "Baked"):
        step()
        assert places(worlds(ship, [1, 7, 19])) == pytest.approx(expected, abs=1e-5)
        assert states() == {"Ship": state}
    ship.nebula.bob.height = 1
    assert states() == {"Ship": "Out of Date"}
    api.clear()
    assert places(worlds(ship, [7]))[0] == pytest.approx([13, 0, 0], abs=1e-5)
    ship.nebula.walk.enabled = True
    with pytest.raises(api.NebulaError, match="walk.enabled cannot be on while it bobs"):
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
