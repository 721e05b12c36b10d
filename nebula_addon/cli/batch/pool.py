"""Run jobs on this machine's workers. A cluster calls `run_job` on each of its own machines.

A manifest records what each output was made from, so that `--resume` can skip it.
"""

import hashlib
import json
import os
import time
from collections.abc import Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, suppress
from dataclasses import replace
from functools import lru_cache
from pathlib import Path
from queue import Empty, SimpleQueue
from threading import Event

from ...core.errors import NebulaError
from .. import limits
from ..atomic_write import move_into_place, temp_files_for, write_file
from ..jobs import Job, Outcome, failure
from .worker import StoppedError, Worker

# A job's index and its outcome. None comes now and then, to show that time passes.
Completion = tuple[int, Outcome] | None
TICK_SECONDS = 0.2

# A file's size, time of change and digest. None for one that is missing.
FileStamp = tuple[int, int, str] | None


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


def run_job(job: Job, worker: Worker, resume: bool, stop: Event) -> Outcome:
    started = time.monotonic()
    try:
        if resume and (earlier := cached_outcome(job)):
            outcome = replace(earlier, status="skipped")
        else:
            outcome = _make(job, worker, stop)
    except NebulaError as error:
        outcome = failure(str(error))
    except StoppedError:
        outcome = Outcome("cancelled")
    return replace(outcome, seconds=round(time.monotonic() - started, 3))


def _make(job: Job, worker: Worker, stop: Event) -> Outcome:
    for path in job.inputs:
        limits.check_file(path)
    if not job.outputs:
        return worker.execute(job, {}, stop)
    inputs = stamps(job.inputs)
    with temp_files_for(job.outputs) as temp_files:
        outcome = worker.execute(job, temp_files, stop)
        if outcome.status != "done":
            return outcome
        move_into_place(temp_files)
    outcome.outputs = [str(path) for path in job.outputs]
    try:
        write_manifest(job, outcome, inputs)
    except NebulaError as error:
        outcome.warnings.append(f"--resume will make it again, as {error}")
    return outcome


def stamps(paths: Iterable[Path]) -> dict[str, FileStamp]:
    return {str(path): _stamp(path) for path in paths}


def write_manifest(job: Job, outcome: Outcome, inputs: dict[str, FileStamp]) -> None:
    """Record a finished job. `inputs` were stamped before it, so an edit meanwhile is noticed."""
    files = stamps(map(Path, outcome.read)) | inputs | stamps(job.outputs)
    manifest = {"job": _settings(job), "files": files, "outcome": outcome.dumps()}
    write_file(_path(job), json.dumps(manifest).encode())


def cached_outcome(job: Job) -> Outcome | None:
    """Return an earlier run's outcome, if its settings, inputs and outputs are unchanged."""
    try:
        manifest = json.loads(_path(job).read_bytes())
        if manifest["job"] != _settings(job):
            return None
        unchanged = all(_matches(Path(path), stamp) for path, stamp in manifest["files"].items())
        return Outcome.loads(manifest["outcome"]) if unchanged else None
    except (OSError, ValueError, LookupError, TypeError, AttributeError):
        return None  # Without a sound manifest the shot is simply made again.


def _path(job: Job) -> Path:
    blend = job.outputs[0]
    return blend.parent / ".nebula" / f"{blend.name}.json"


def _settings(job: Job) -> str:
    """Serialize the settings of a job that have a bearing on its result."""
    return replace(
        job,
        name="",
        place="",
        source=os.path.realpath(job.source),
        export=sorted(set(job.export)),
        overwrite_input=False,
        time_limit=None,
    ).dumps()


def _matches(path: Path, stamp: FileStamp) -> bool:
    if stamp is None or not path.is_file():
        return stamp is None and not path.is_file()
    size, changed, digest = stamp
    status = path.stat()
    if status.st_size != size:
        return False
    return _changed(status) == changed or _digest(path, size, _changed(status)) == digest


def _stamp(path: Path) -> FileStamp:
    try:
        if not path.is_file():
            return None
        status = path.stat()
        return status.st_size, _changed(status), _digest(path, status.st_size, _changed(status))
    except OSError:
        return None


def _changed(status: os.stat_result) -> int:
    """Return when a file last changed. A copy can keep its mtime, but not its ctime."""
    return max(status.st_mtime_ns, status.st_ctime_ns)


@lru_cache(maxsize=1024)
def _digest(path: Path, _size: int, _changed: int) -> str:
    """Hash a file. The hash is cached, as many shots share their characters and textures."""
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
