"""The command line: `nebula`, `python -m nebula_addon` and `blender -c nebula`.

`bpy` takes seconds to import, and can crash or hang on a bad file. So this process only plans and
reports, and Blender runs in workers.
"""

import sys
import traceback
from argparse import Namespace
from typing import NoReturn

from ..core.errors import NebulaError
from .arguments import parse
from .console import FAILED, INTERRUPTED, WRONG_CALL, Console, leave_after, print_any_letter

FAULT = "this is a fault in Nebula; please report it"
_LIBRARIES = (
    "libgl1 libgomp1 libice6 libsm6 libx11-6 libxext6 libxfixes3 libxi6 libxkbcommon0 libxrender1 "
    "libxxf86vm1"
)


def main() -> NoReturn:
    print_any_letter()
    leave_after(lambda: run(sys.argv[1:]))


def run(arguments: list[str]) -> int:
    """Run the command line with these arguments, and return the exit status."""
    try:
        options = parse(arguments)
    except SystemExit as leaving:
        return int(leaving.code or 0)
    with Console(options.verbose) as console:
        try:
            command = _demo if options.command == "demo" else _batch
            return command(options, console)
        except NebulaError as error:
            console.error(str(error))
        except KeyboardInterrupt:
            console.error("interrupted")
            return INTERRUPTED
        except Exception:  # noqa: BLE001  # Python's own report would be hidden with the chatter.
            console.error(FAULT, details=traceback.format_exc())
    return FAILED


def _demo(options: Namespace, console: Console) -> int:
    start_blender()
    from .work import demo

    return demo.run(options, console)


def _batch(options: Namespace, console: Console) -> int:
    from .batch.command import run_batch
    from .plan import jobs_of

    try:
        jobs = jobs_of(options)
    except NebulaError as error:
        console.error(str(error))
        return WRONG_CALL
    return run_batch(jobs, options, console)


def start_blender() -> None:
    try:
        import bpy  # noqa: F401
    except ImportError as error:
        cause = f"Blender cannot start ({error})"
        raise NebulaError(cause, f"on Debian, run: apt-get install {_LIBRARIES}") from error
    from .. import register

    register()
