"""Run a call's jobs to the end, or until Ctrl-C, and report on each."""

import json
import signal
import threading
import time
from argparse import Namespace
from collections import Counter
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from datetime import timedelta
from pathlib import Path
from threading import Event

from ...core.errors import NebulaError
from ...workflows.atomic_write import check_writable, write_file
from ..console import DONE, FAILED, INTERRUPTED, Console, one_line
from ..jobs import FIGURES, Job, Outcome
from .cluster import run_on_cluster
from .pool import run_locally

_REPORT_VERSION = 1
_REPORTED = ("status", "seconds", "outputs", "errors", "warnings", "quality")

_BAR_WIDTH = 24


def run_batch(jobs: list[Job], options: Namespace, console: Console) -> int:
    given = vars(options)
    if report := given.get("report"):
        # Better to hear now than in the morning that it cannot be written.
        _check_report(report)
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
    """Make Ctrl-C only raise a flag, so that it cannot fall between two renames."""
    stop = Event()
    with ExitStack() as undo:
        if threading.current_thread() is threading.main_thread():
            for number in _stopping_signals():
                before = signal.signal(number, lambda *_: stop.set())
                undo.callback(signal.signal, number, before or signal.SIG_DFL)
        yield stop


def _stopping_signals() -> Iterator[signal.Signals]:
    for number in signal.Signals:
        is_nohup = number.name == "SIGHUP" and signal.getsignal(number) == signal.SIG_IGN
        if number.name in {"SIGINT", "SIGTERM", "SIGHUP", "SIGBREAK"} and not is_nohup:
            yield number


def _check_report(path: Path) -> None:
    try:
        check_writable(path.parent)
    except NebulaError as error:
        raise NebulaError(f'--report "{path}": {error}') from error
    if path.is_dir():
        raise NebulaError(f'"{path}" is a folder', "choose another --report")


def _write_report(path: Path, jobs: list[Job], outcomes: list[Outcome]) -> None:
    shots = [
        {"name": job.name, **{field: getattr(outcome, field) for field in _REPORTED}}
        for job, outcome in zip(jobs, outcomes, strict=True)
    ]
    text = json.dumps({"version": _REPORT_VERSION, "shots": shots}, indent=2)
    write_file(path, f"{text}\n".encode())


class BatchProgress:
    def __init__(self, console: Console, jobs: list[Job]) -> None:
        self._console, self._jobs = console, jobs
        self._counts: Counter[str] = Counter()
        self._started = time.monotonic()

    def tick(self) -> None:
        done, total = self._counts.total(), len(self._jobs)
        bar = "#" * (_BAR_WIDTH * done // total)
        elapsed = timedelta(seconds=round(time.monotonic() - self._started))
        failed = f", {self._counts['failed']} failed" if self._counts["failed"] else ""
        self._console.show_status(f"[{bar:.<{_BAR_WIDTH}}] {done}/{total}{failed}  {elapsed}")

    def finished(self, job: Job, outcome: Outcome) -> None:
        if outcome.status == "cancelled":
            return
        self._counts[outcome.status] += 1
        for text in outcome.warnings:
            self._console.warn(_about(job, text))
        for text in outcome.errors:
            self._console.error(_about(job, text))
        if self._console.is_terminal and len(self._jobs) > 1 and job.kind != "check":
            return
        said = [outcome.summary, ", ".join(map(_short, outcome.outputs))]
        details = " -> ".join(filter(None, said))
        self._console.say(f"{outcome.status}: {job.name}" + (f": {details}" if details else ""))
        for actor, figures in outcome.quality.items() if job.kind == "check" else ():
            listed = ", ".join(
                f"{name} {figure['value']:.2f} {FIGURES[name]} (frame {figure['frame']})"
                for name, figure in figures.items()
            )
            self._console.say(f'  "{actor}": {listed}')

    def sum_up(self, outcomes: list[Outcome]) -> None:
        self._console.show_status("")
        if self._console.is_terminal:
            for line in _table(self._jobs, outcomes):
                self._console.say(line)
        if len(outcomes) > 1:
            counts = Counter(outcome.status for outcome in outcomes)
            listed = ", ".join(f"{count} {status}" for status, count in sorted(counts.items()))
            self._console.say(f"{listed} in {time.monotonic() - self._started:.1f} s")


def _about(job: Job, text: str) -> str:
    if job.place:
        return f'{job.place}: shot "{job.name}": {text}'
    if text.startswith(f'"{job.source}"'):
        return text.replace(job.source, job.name, 1)
    return f"{job.name}: {text}"


def _short(path: str) -> str:
    here = Path.cwd()
    return str(Path(path).relative_to(here)) if Path(path).is_relative_to(here) else path


def _table(jobs: list[Job], outcomes: list[Outcome]) -> list[str]:
    """Lay out a row for each shot, with each figure of the actor that is worst at it."""
    rows = [["shot", "status", "time s", *(f"{name} {unit}" for name, unit in FIGURES.items())]]
    for job, outcome in zip(jobs, outcomes, strict=True):
        row = [one_line(job.name), outcome.status, f"{outcome.seconds:.1f}"]
        for name in FIGURES:
            found = [own[name]["value"] for own in outcome.quality.values() if name in own]
            row.append(f"{max(found):.2f}" if found else "-")
        rows.append(row)
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    return [
        "  ".join(
            cell.ljust(width) if column < 2 else cell.rjust(width)
            for column, (cell, width) in enumerate(zip(row, widths, strict=True))
        )
        for row in rows
    ]
