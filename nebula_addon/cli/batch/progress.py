"""Tell how a batch goes: a bar and a table on a terminal, and plain lines in a pipe."""

import time
from collections import Counter
from datetime import timedelta
from pathlib import Path

from ..console import Console, one_line
from ..jobs import FIGURES, Job, Outcome

_BAR_WIDTH = 24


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
    """With each figure of the actor that is worst at it."""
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
