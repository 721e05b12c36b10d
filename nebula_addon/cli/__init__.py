"""The command line: `nebula`, `python -m nebula_addon` and `blender -c nebula`.

`bpy` takes seconds to import, so that waits until the arguments are known to be right.
"""

import os
import sys
import traceback
from importlib import import_module
from typing import NoReturn

from ..core.errors import NebulaError
from .arguments import parse
from .console import FAILED, Console

_INTERRUPTED = 130
_LIBRARIES = "libx11-6 libxext6 libxfixes3 libxi6 libxrender1 libxkbcommon0 libsm6 libice6 libgl1"


def main() -> NoReturn:
    status = run(sys.argv[1:])
    sys.stdout.flush()
    sys.stderr.flush()
    # The 4.x wheels of `bpy` can hang or crash while Python shuts down.
    os._exit(status)


def run(arguments: list[str]) -> int:
    """Returns the exit status."""
    try:
        options = parse(arguments)
    except SystemExit as leaving:
        return int(leaving.code or 0)
    with Console(options.verbose) as console:
        try:
            _start_blender()
            return int(import_module(f".{options.command}", __name__).run(options, console))
        except NebulaError as error:
            console.error(str(error))
        except KeyboardInterrupt:
            console.error("interrupted")
            return _INTERRUPTED
        except Exception:  # noqa: BLE001  # Python's own report would be hidden with the chatter.
            console.error(f"this is a fault in Nebula; please report it\n{traceback.format_exc()}")
    return FAILED


def _start_blender() -> None:
    try:
        import bpy  # noqa: F401
    except ImportError as error:
        raise NebulaError(
            f"Blender cannot start ({error}); on Debian, run: apt-get install {_LIBRARIES}"
        ) from error
    from .. import register

    register()
