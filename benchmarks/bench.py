"""Print the tables of docs/performance.md: `make bench`.

Each case runs in a process of its own, so that its peak memory is its own. A case whose result is
wrong prints no figures, and fails the run.
"""

import argparse
import os
import platform
import subprocess
import sys
import traceback
from collections.abc import Iterable
from pathlib import Path

import bpy
import numpy as np

ROOT = Path(__file__).absolute().parent.parent
sys.path[:0] = [str(ROOT), str(ROOT / "tests")]

from speed.cases import TABLES  # noqa: E402
from speed.measuring import Stopwatch  # noqa: E402

import nebula_addon  # noqa: E402
from nebula_addon.cli.console import (  # noqa: E402
    Console,
    leave_after,
)

CASES = {name: case for table in TABLES.values() for name, case in table.cases.items()}


def parse() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    names = [*TABLES, *CASES]
    parser.add_argument("names", nargs="*", help=f"tables or cases: {', '.join(names)}")
    parser.add_argument("--repeats", type=int, default=3, help="runs to take the median of")
    parser.add_argument("--cpu", action="store_true", help="CPU time, for a machine that is busy")
    parser.add_argument("--worker", action="store_true", help=argparse.SUPPRESS)
    arguments = parser.parse_args()
    if unknown := set(arguments.names) - set(names):
        parser.error(f"{unknown.pop()} is not one of: {', '.join(names)}")
    return arguments


def row(cells: Iterable[str]) -> str:
    return f"| {' | '.join(cells)} |"


def run_case(name: str, watch: Stopwatch) -> int:
    nebula_addon.register()
    with Console(verbose=False) as console:
        try:
            found = CASES[name](watch)
            for cells in found if isinstance(found, list) else [found]:
                console.say(row(cells))
        except Exception:  # noqa: BLE001 (the console would hide it)
            console.error(f"{name} failed, or its result is wrong", traceback.format_exc())
            return 1
    return 0


def run_tables(names: list[str], watch: Stopwatch) -> int:
    print(
        f"Blender {bpy.app.version_string}, Python {platform.python_version()}, "
        f"numpy {np.__version__}, {os.cpu_count()} cores of {platform.machine()}, "
        f"{'CPU' if watch.cpu else 'wall'} time"
    )
    worker = [sys.executable, __file__, "--worker", f"--repeats={watch.repeats}"]
    failed = False
    for title, table in TABLES.items():
        chosen = [name for name in table.cases if not names or {title, name} & set(names)]
        if chosen:
            print(f"\n{row(table.heading)}\n|{'---|' * len(table.heading)}", flush=True)
        for name in chosen:
            done = subprocess.run([*worker, *["--cpu"] * watch.cpu, name], stdout=subprocess.PIPE)
            # Blender greets on the same stream as it starts.
            rows = [line for line in done.stdout.decode().splitlines() if line.startswith("|")]
            print(*rows, sep="\n", flush=True)
            failed |= done.returncode != 0
    return int(failed)


def main() -> int:
    given = parse()
    watch = Stopwatch(given.repeats, given.cpu)
    return run_case(given.names[0], watch) if given.worker else run_tables(given.names, watch)


if __name__ == "__main__":
    leave_after(main)
