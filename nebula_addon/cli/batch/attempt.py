"""See one job through, on this machine or on one of a cluster."""

import time
from dataclasses import replace
from threading import Event

from ...core.errors import NebulaError
from .. import limits
from ..drafts import drafts_of, publish
from ..jobs import Job, Outcome, failure
from . import receipts
from .worker import StoppedError, Worker


def attempt(job: Job, worker: Worker, resume: bool, stop: Event) -> Outcome:
    started = time.monotonic()
    try:
        if resume and (earlier := receipts.standing_outcome(job)):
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
        return worker.perform(job, {}, stop)
    inputs = receipts.stamps(job.inputs)
    with drafts_of(job.outputs) as drafts:
        outcome = worker.perform(job, drafts, stop)
        if outcome.status != "done":
            return outcome
        publish(drafts)
    outcome.outputs = [str(path) for path in job.outputs]
    try:
        receipts.write_receipt(job, outcome, inputs)
    except NebulaError as error:
        outcome.warnings.append(f"--resume will make it again, as {error}")
    return outcome
