"""See one job through, on this machine or on one of a cluster."""

import time
from dataclasses import replace
from threading import Event

from ...core.errors import NebulaError
from .. import limits
from ..atomic_write import move_into_place, temp_files_for
from ..jobs import Job, Outcome, failure
from . import manifests
from .worker import StoppedError, Worker


def run_job(job: Job, worker: Worker, resume: bool, stop: Event) -> Outcome:
    started = time.monotonic()
    try:
        if resume and (earlier := manifests.cached_outcome(job)):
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
    inputs = manifests.stamps(job.inputs)
    with temp_files_for(job.outputs) as temp_files:
        outcome = worker.execute(job, temp_files, stop)
        if outcome.status != "done":
            return outcome
        move_into_place(temp_files)
    outcome.outputs = [str(path) for path in job.outputs]
    try:
        manifests.write_manifest(job, outcome, inputs)
    except NebulaError as error:
        outcome.warnings.append(f"--resume will make it again, as {error}")
    return outcome
