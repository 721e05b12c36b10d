"""Try the extension's zip in a Blender with a window, with simulated clicks and keys.

It fails if a step does, or if anything appears on the console. Preferences go to a scratch folder.
"""

import argparse
import os
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
SCRATCH = ROOT / "build" / "window-test"
_MOST_SECONDS = 1800
# What window/driver.py prints.
_STEP, _QUIET, _LOUD, _DONE = "step: ", "quiet from here", "quiet until here", "all steps passed"
# Blender repeats on the console what an operator says in the status bar.
_ASKED_FOR = "Info: Bake cancelled; nothing was changed"
_ALARMS = ("traceback", "error", "warning: nebula")


def run(blender: str, archive: Path, script: Path) -> list[str]:
    shutil.rmtree(SCRATCH, ignore_errors=True)
    SCRATCH.mkdir(parents=True)
    command = [*shlex.split(blender), "--factory-startup", "--enable-event-simulate"]
    command += ["--window-geometry", "0", "0", "1600", "1000", "--python", str(script)]
    try:
        done = subprocess.run(
            [*command, "--", str(archive.resolve()), str(SCRATCH)],
            cwd=ROOT,
            env=os.environ | {"BLENDER_USER_RESOURCES": str(SCRATCH)},
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
            timeout=_MOST_SECONDS,
        )
    except FileNotFoundError:
        sys.exit(f'error: there is no "{blender}"; run `make window-test BLENDER=/path/to/blender`')
    print(done.stdout, end="")
    if done.returncode:
        sys.exit(f"error: Blender ended with status {done.returncode}")
    return done.stdout.splitlines()


def faults(lines: list[str]) -> list[str]:
    """Blender may chat while it starts, installs and quits. In between it must say nothing."""
    if _QUIET not in lines or _DONE not in lines:
        return ["the run did not reach its end"]
    start, end = lines.index(_QUIET), lines.index(_LOUD if _LOUD in lines else _DONE)
    during = [
        line for line in lines[start + 1 : end] if line and not line.startswith((_STEP, _ASKED_FOR))
    ]
    around = [*lines[:start], *lines[end:]]
    return during + [line for line in around if any(word in line.lower() for word in _ALARMS)]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("zip", type=Path, help="the extension, from `make zip`")
    parser.add_argument("--blender", default="blender", help="the command that starts Blender")
    parser.add_argument("--script", type=Path, default=ROOT / "tools" / "window" / "session.py")
    arguments = parser.parse_args()
    if found := faults(run(arguments.blender, arguments.zip, arguments.script)):
        sys.exit("error: on the console:\n" + "\n".join(found))
    print("window test passed, with nothing on the console")


if __name__ == "__main__":
    main()
