"""End a program that has imported `bpy`, whose 4.x wheels can hang while Python shuts down."""

import os
import sys
import traceback
from collections.abc import Callable
from typing import NoReturn

from .console import DONE, FAILED, INTERRUPTED


def leave_after(program: Callable[[], int | None]) -> NoReturn:
    """With the status and the report that Python itself would give, however the program ends."""
    status: int | str | None
    try:
        status = program()
    except SystemExit as leaving:
        status = leaving.code
    except KeyboardInterrupt:
        status = INTERRUPTED
    except Exception:  # noqa: BLE001
        status = traceback.format_exc().rstrip()
    if isinstance(status, str):
        print(status, file=sys.stderr)
        status = FAILED
    sys.stdout.flush()
    sys.stderr.flush()
    os._exit(status or DONE)
