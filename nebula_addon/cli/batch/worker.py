"""A Blender in a process of its own, which is reused for as long as it behaves."""

import json
import os
import signal
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path
from queue import Empty, SimpleQueue
from threading import Event, Thread
from typing import IO

from ...core.errors import NebulaError
from ..jobs import Job, Outcome

MARK = "@nebula "  # starts each answer; Blender may print before the worker can stop it
READY = "ready"
_START_SECONDS = 600
_POLL_SECONDS = 0.1
_SIGNAL_SECONDS = 0.5
_CRASHED = 0xC0000000  # the exit status of a crash on Windows is at least this

# An extension's folder and module have other names, so the package is loaded by its path.
_BOOTSTRAP = """
import importlib.util, sys
spec = importlib.util.spec_from_file_location("nebula_addon", {path!r})
sys.modules[spec.name] = package = importlib.util.module_from_spec(spec)
spec.loader.exec_module(package)
importlib.import_module("nebula_addon.cli.work.worker_main").main()
"""


class StoppedError(Exception):
    """The whole run is being stopped."""


class Worker:
    def __init__(self, verbose: bool) -> None:
        self._verbose = verbose
        self._process: subprocess.Popen[bytes] | None = None
        self._answers: SimpleQueue[str | None] = SimpleQueue()

    def execute(self, job: Job, temp_files: dict[Path, Path], stop: Event) -> Outcome:
        """Have the worker do a job, and write its outputs to these temporary files."""
        try:
            if self._process is None or self._process.poll() is not None:
                self._start(stop)
            request = json.dumps([job.dumps(), list(map(str, temp_files.values()))])
            with suppress(OSError):  # If it has died, the wait for its answer says so.
                self._process.stdin.write(f"{request}\n".encode())
                self._process.stdin.flush()
            outcome, is_spent = json.loads(self._answer(job.time_limit, stop))
        except BaseException:
            self.close()
            raise
        if is_spent:
            self.close()
        return Outcome.loads(outcome)

    def close(self) -> None:
        if process := self._process:
            self._process = None
            process.kill()
            process.wait()
            with suppress(OSError):
                process.stdin.close()

    def _start(self, stop: Event) -> None:
        self.close()
        try:
            self._process = subprocess.Popen(
                _command(),
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=None if self._verbose else subprocess.DEVNULL,
                # Threads only slow numpy down on arrays this small.
                env={"OPENBLAS_NUM_THREADS": "1", **os.environ},
                # Ctrl-C is for the process that started it, which then stops it in good order.
                start_new_session=True,
                creationflags=getattr(subprocess, "CREATE_NEW_PROCESS_GROUP", 0),
            )
        except OSError as error:
            raise NebulaError(f"a worker cannot start: {error}") from error
        self._answers = SimpleQueue()
        Thread(target=_listen, args=(self._process.stdout, self._answers), daemon=True).start()
        if (answer := self._answer(_START_SECONDS, stop)) != READY:
            raise NebulaError(answer)

    def _answer(self, seconds: float | None, stop: Event) -> str:
        started = time.monotonic()
        while not stop.is_set():
            if seconds is not None and time.monotonic() - started > seconds:
                raise NebulaError(f"it was stopped at the time limit of {seconds:g} s")
            with suppress(Empty):
                if (answer := self._answers.get(timeout=_POLL_SECONDS)) is None:
                    # A signal to all processes at once may have reached the worker first.
                    if stop.wait(_SIGNAL_SECONDS):
                        break
                    raise NebulaError(self._cause_of_death())
                return answer
        raise StoppedError

    def _cause_of_death(self) -> str:
        with suppress(subprocess.TimeoutExpired):
            self._process.wait(5)
        status = self._process.returncode or 0
        if not 0 <= status < _CRASHED:
            cause = signal.strsignal(-status) if status < 0 else f"{status:#x}"
            return f"its worker died ({cause}); the file may be corrupt, or memory or disk ran out"
        return f"its worker quit with status {status}; --verbose shows why"


def _command() -> list[str]:
    bootstrap = _BOOTSTRAP.format(path=str(Path(__file__).parents[2] / "__init__.py"))
    # Only the desktop program has a path; the `bpy` wheel has none.
    if "bpy" in sys.modules and (blender := sys.modules["bpy"].app.binary_path):
        return [blender, "--background", "--factory-startup", "--python-expr", bootstrap]
    return [sys.executable, "-P", "-c", bootstrap]


def _listen(stream: IO[bytes], answers: SimpleQueue[str | None]) -> None:
    with stream:
        for line in stream:
            text = line.decode(errors="replace")
            if text.startswith(MARK) and text.endswith("\n"):
                answers.put(text.removeprefix(MARK).rstrip())
    answers.put(None)
