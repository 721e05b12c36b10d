"""Run a call's jobs to the end, or until Ctrl-C, and report on each."""

import json
import signal
import threading
from argparse import Namespace
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from threading import Event

from ..atomic_write import temp_files_for, write_file, writing
from ..console import DONE, FAILED, INTERRUPTED, Console
from ..jobs import Job, Outcome
from .cluster import run_on_cluster
from .pool import run_locally
from .progress import BatchProgress

_REPORT_VERSION = 1
_REPORTED = ("status", "seconds", "outputs", "errors", "warnings", "quality")


def run_batch(jobs: list[Job], options: Namespace, console: Console) -> int:
    given = vars(options)
    if report := given.get("report"):
        # Better to hear now than in the morning that it cannot be written.
        with temp_files_for([report]) as temp_files, writing(report):
            temp_files[report].touch()
    outcomes, progress = [Outcome("cancelled") for _ in jobs], BatchProgress(console, jobs)
    resume = given.get("resume", False)
    with _stop_on_signals() as stop:
        if (address := given.get("scheduler")) is not None:
            completions = run_on_cluster(jobs, address, resume, stop, console.warn)
        else:
            completions = run_locally(jobs, given.get("jobs") or 1, resume, options.verbose, stop)
        for item in completions:
            if item:
                index, outcomes[index] = item
                progress.finished(jobs[index], outcomes[index])
            progress.tick()
        progress.sum_up(outcomes)
        if report:
            _write_report(report, jobs, outcomes)
    statuses = {outcome.status for outcome in outcomes}
    if "cancelled" in statuses:
        console.error("interrupted" + ("; --resume does the rest" if "resume" in given else ""))
        return INTERRUPTED
    return FAILED if "failed" in statuses else DONE


@contextmanager
def _stop_on_signals() -> Iterator[Event]:
    """Ctrl-C only raises a flag, so that it cannot fall between two renames."""
    stop = Event()
    with ExitStack() as undo:
        if threading.current_thread() is threading.main_thread():
            for number in (signal.SIGINT, signal.SIGTERM):
                before = signal.signal(number, lambda *_: stop.set())
                undo.callback(signal.signal, number, before or signal.SIG_DFL)
        yield stop


def _write_report(path: Path, jobs: list[Job], outcomes: list[Outcome]) -> None:
    shots = [
        {"name": job.name, **{field: getattr(outcome, field) for field in _REPORTED}}
        for job, outcome in zip(jobs, outcomes, strict=True)
    ]
    text = json.dumps({"version": _REPORT_VERSION, "shots": shots}, indent=2)
    write_file(path, f"{text}\n".encode())
