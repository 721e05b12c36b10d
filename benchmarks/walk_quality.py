"""Print the table of docs/walking.md: `make walk-quality`."""

import os
import sys
from pathlib import Path

import bpy

ROOT = Path(__file__).absolute().parent.parent
sys.path[:0] = [str(ROOT), str(ROOT / "tests")]

import nebula_addon  # noqa: E402
from nebula_addon import api  # noqa: E402
from nebula_addon.cli.console import (  # noqa: E402
    Console,
    leave_after,
)
from support import cast  # noqa: E402
from support.scoring import fastest_in_clip, joint_turns, legs_of, score  # noqa: E402


def measure(name: str, situation: str) -> str:
    bpy.ops.wm.read_factory_settings(use_empty=True)
    rig, feet = cast.add_character(name)
    planet = cast.SITUATIONS[situation](rig) if situation else cast.on_rough_planet(rig, seconds=10)
    legs, own = legs_of(rig, feet), api.inspect_walk(rig).contact
    fastest = fastest_in_clip(rig, legs)
    api.bake()
    found, turns = score(rig, planet, feet), joint_turns(rig)
    joint = max(turns[bone] for bone in legs) / fastest
    return (
        f"| {', '.join(filter(None, (name, situation)))} | {found.slide:.1f} | {found.sink:.1f} "
        f"| {found.hover:.1f} | {found.planted:.0f} ({100 * own:.0f}) | {joint:.1f} |"
    )


def main() -> None:
    nebula_addon.register()
    has_data = "NEBULA_TEST_DATA" in os.environ
    cases = [(name, "") for name in [*(cast.IMPORTED if has_data else ()), *cast.GENERATED]]
    cases += [("mannequin", name) for name in cast.SITUATIONS if has_data or name != "Castalia"]
    with Console(verbose=False) as console:
        console.say("| character | slide % | sink % | hover % | planted % (clip) | joint |")
        console.say("|---|---|---|---|---|---|")
        for case in cases:
            console.say(measure(*case))


if __name__ == "__main__":
    leave_after(main)
