"""Print the table of docs/baking.md: `python benchmarks/thinning.py`."""

import os
import sys
from pathlib import Path

import bpy
import numpy as np

ROOT = Path(__file__).absolute().parent.parent
sys.path[:0] = [str(ROOT), str(ROOT / "tests")]

import nebula_addon  # noqa: E402
from nebula_addon import api  # noqa: E402
from nebula_addon.cli.console import (  # noqa: E402
    Console,
    leave_after,
)
from support import cast  # noqa: E402
from support.scenes import configure, play  # noqa: E402
from support.scoring import body_of, score, world_points  # noqa: E402


def measure(name: str) -> str:
    bpy.ops.wm.read_factory_settings(use_empty=True)
    rig, feet = cast.add_character(name)
    tolerance, planet = cast.height_of(rig) / 180, cast.on_rough_planet(rig)
    bakes = []
    for enabled in (False, True):
        configure(bpy.context.scene.nebula.thinning, enabled=enabled, tolerance=tolerance)
        keys = api.bake().keys
        points = play(lambda: np.vstack([world_points(piece) for piece in body_of(rig)]))
        bakes.append((keys, points, score(rig, planet, feet).slide))
    (all_keys, exact, least_slide), (keys, points, slide) = bakes
    farthest = np.linalg.norm(points - exact, axis=-1).max() / tolerance
    return f"| {name} | {keys / all_keys:.0%} | {farthest:.0%} | {slide:.1f} ({least_slide:.1f}) |"


def main() -> None:
    nebula_addon.register()
    imported = cast.IMPORTED if "NEBULA_TEST_DATA" in os.environ else ()
    with Console(verbose=False) as console:
        console.say(
            "| character | keys left | farthest point, of the tolerance | slide % (unthinned) |"
        )
        console.say("|---|---|---|---|")
        for name in ("mannequin", "Rigify IK", *imported):
            console.say(measure(name))


if __name__ == "__main__":
    leave_after(main)
