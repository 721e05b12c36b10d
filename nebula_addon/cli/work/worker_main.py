"""A worker's own side: take jobs from standard input, one a line, and answer each."""

import ctypes
import json
import os
import signal
import sys
import traceback
from contextlib import suppress
from pathlib import Path
from queue import SimpleQueue
from threading import Thread
from typing import IO, NoReturn

from ...core.errors import NebulaError
from .. import FAULT, start_blender
from ..batch.worker import MARK, READY
from ..console import print_any_letter
from ..jobs import Job, failure

_SET_PARENT_DEATH_SIGNAL = 1


def main() -> NoReturn:
    if sys.platform == "linux":
        # This also ends one that hangs inside Blender, where `_listen` gets no turn.
        ctypes.CDLL(None).prctl(_SET_PARENT_DEATH_SIGNAL, signal.SIGKILL)
    requests, answers = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.dup2(2, 1)
    print_any_letter()

    def answer(text: str) -> None:
        sys.stdout.flush()
        answers.write(f"\n{MARK}{text}\n".encode())
        answers.flush()

    try:
        start_blender()
        answer(READY)
        lines: SimpleQueue[bytes] = SimpleQueue()
        Thread(target=_listen, args=(requests, lines), daemon=True).start()
        while True:
            job, temp_files = json.loads(lines.get())
            answer(json.dumps(_handle(Job.loads(job), temp_files)))
    except NebulaError as error:
        answer(str(error))
    finally:
        os._exit(0)


def _listen(requests: IO[bytes], lines: SimpleQueue[bytes]) -> None:
    """Pass requests on. Their end means that the run is gone, which a worker must not outlive."""
    with suppress(OSError):
        for line in requests:
            lines.put(line)
    os._exit(0)


def _handle(job: Job, temp_files: list[str]) -> tuple[str, bool]:
    """Return a job's outcome, and whether to retire the worker: scripts and faults leave traces."""
    try:
        from .execute import execute

        outcome = execute(job, dict(zip(job.outputs, map(Path, temp_files), strict=True)))
    except NebulaError as error:
        outcome = failure(str(error))
    except MemoryError:
        return failure("memory ran out; bake fewer frames or objects at once").dumps(), True
    except Exception as error:  # noqa: BLE001  # It must fail this job alone.
        traceback.print_exc()
        last = traceback.extract_tb(error.__traceback__)[-1]
        where = f"{Path(last.filename).name}:{last.lineno}"
        return failure(f"{FAULT}: {error!r} at {where}").dumps(), True
    return outcome.dumps(), job.allow_scripts
