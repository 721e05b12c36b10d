"""Run jobs on this machine's workers. A cluster calls `run_job` on each of its own machines."""

import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, suppress
from dataclasses import replace
from queue import Empty, SimpleQueue
from threading import Event

from ...core.errors import NebulaError
from ...workflows.atomic_write import move_into_place, temp_files_for
from .. import limits
from ..jobs import Job, Outcome, failure
from ..plan import identity
from .locks import locked
from .manifest import cached_outcome, forget_digests, record_path, stamps, write_manifest
from .worker import StoppedError, Worker

# A job's index and its outcome. None comes now and then, to show that time passes.
Completion = tuple[int, Outcome] | None
TICK_SECONDS = 0.2


def run_locally(
    jobs: list[Job], count: int, resume: bool, verbose: bool, stop: Event
) -> Iterator[Completion]:
    forget_digests()
    waiting: SimpleQueue[int] = SimpleQueue()
    finished: SimpleQueue[Completion] = SimpleQueue()
    for index in range(len(jobs)):
        waiting.put(index)

    def work() -> None:
        with closing(Worker(verbose)) as worker, suppress(Empty):
            while not stop.is_set():
                index = waiting.get_nowait()
                finished.put((index, run_job(jobs[index], worker, resume, stop)))
        finished.put(None)

    count = min(count, len(jobs))
    with ThreadPoolExecutor(count) as threads:
        try:
            futures = [threads.submit(work) for _ in range(count)]
            while not (all(future.done() for future in futures) and finished.empty()):
                try:
                    yield finished.get(timeout=TICK_SECONDS)
                except Empty:
                    yield None
        except BaseException:
            stop.set()
            raise
    for future in futures:
        future.result()


def run_job(job: Job, worker: Worker, resume: bool, stop: Event) -> Outcome:
    started = time.monotonic()
    try:
        for path in job.inputs:
            limits.check_file(path)
        outcome = _make(job, worker, resume, stop) if job.outputs else worker.execute(job, {}, stop)
    except NebulaError as error:
        outcome = failure(str(error))
    except StoppedError:
        outcome = Outcome("cancelled")
    return replace(outcome, seconds=round(time.monotonic() - started, 3))


def _make(job: Job, worker: Worker, resume: bool, stop: Event) -> Outcome:
    outputs = [str(path) for path in job.outputs]
    with locked(record_path(job, ".lock"), stop):
        if resume and (earlier := cached_outcome(job)):
            return replace(earlier, status="skipped", outputs=outputs)
        inputs = stamps(job.inputs)
        with temp_files_for(job.outputs) as temp_files:
            outcome = worker.execute(job, temp_files, stop)
            if outcome.status != "done":
                return outcome
            move_into_place(temp_files)
        # An input that its own output has replaced is up to date as it now is.
        for index, path in enumerate(job.inputs):
            if job.overwrite_input and identity(path) in map(identity, job.outputs):
                (inputs[index],) = stamps([path])
        try:
            write_manifest(job, outcome, inputs)
        except NebulaError as error:
            outcome.warnings.append(f"--resume will make it again, as {error}")
    return replace(outcome, outputs=outputs)
