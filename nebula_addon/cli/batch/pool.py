"""Run jobs on this machine's workers."""

from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, suppress
from queue import Empty, SimpleQueue
from threading import Event

from ..jobs import Job, Outcome
from .attempt import run_job
from .worker import Worker

# A job's index and its outcome. None comes now and then, to show that time passes.
Completion = tuple[int, Outcome] | None
TICK_SECONDS = 0.2


def run_locally(
    jobs: list[Job], count: int, resume: bool, verbose: bool, stop: Event
) -> Iterator[Completion]:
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
