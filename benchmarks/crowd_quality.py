"""Print the table of docs/crowds.md. The asteroid's rows need NEBULA_TEST_DATA."""

import os
import sys
import time
from pathlib import Path

import bpy
import numpy as np

ROOT = Path(__file__).absolute().parent.parent
sys.path[:0] = [str(ROOT), str(ROOT / "tests")]

import nebula_addon  # noqa: E402
from nebula_addon import api  # noqa: E402
from nebula_addon.assets.mannequin import add_mannequin  # noqa: E402
from nebula_addon.cli.console import leave_after  # noqa: E402
from support.cast import data_file  # noqa: E402
from support.crowds import least_distance, slopes_under, tracks_of, walked  # noqa: E402
from support.scenes import add_object, add_rough_planet, key, places  # noqa: E402

COUNT, FRAMES = 100, 240


def spinning_planet() -> bpy.types.Object:
    planet = add_rough_planet()
    key(planet, "rotation_euler", {1: (0, 0, 0), FRAMES: (2, 1, 4)})
    return planet


def asteroid() -> bpy.types.Object:
    bpy.ops.wm.obj_import(filepath=data_file("terrain/castalia.obj"))
    bpy.context.selected_objects[0].scale = (36,) * 3
    return bpy.context.selected_objects[0]


def row(name: str, planet: bpy.types.Object, gathers: bool) -> str:
    scene = bpy.context.scene
    scene.frame_end, scene.nebula.live = FRAMES, False
    hero, flag = add_mannequin(scene), add_object("Flag", (0, 0, 10)) if gathers else None
    began = time.process_time()
    members = api.add_crowd(hero, planet, COUNT, target=flag).members
    seconds = time.process_time() - began
    slides = [quality.slide.value for quality in api.bake().quality.values()]
    for member in members:
        member.children[0].hide_viewport = True  # skinning them all would take minutes
    tracks = places(tracks_of(members, planet))
    cells = (
        f"{name}, {'to a target' if gathers else 'wandering'}",
        f"{seconds:.1f}",
        f"{least_distance(tracks):.2f}",
        f"{slopes_under(tracks, planet).max():.1f}",
        f"{np.median(walked(tracks)):.1f}",
        f"{np.median(slides):.1f} / {max(slides):.1f}",
    )
    return f"| {' | '.join(cells)} |"


def main() -> None:
    grounds = {"spinning planet": spinning_planet}
    grounds |= {"Castalia": asteroid} if "NEBULA_TEST_DATA" in os.environ else {}
    for name, add_ground in grounds.items():
        for gathers in (False, True):
            bpy.ops.wm.read_factory_settings(use_empty=True)
            nebula_addon.register()
            print(row(name, add_ground(), gathers), flush=True)


if __name__ == "__main__":
    leave_after(main)
