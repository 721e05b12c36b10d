"""Run jobs on a Dask cluster that shares this machine's storage.

Each Dask thread keeps a worker of its own, just as `--jobs` does. So a crash, a time limit and
Ctrl-C are handled in the same way, and Dask's own processes never hold Blender.
"""

import secrets
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import suppress
from importlib import import_module
from queue import Empty, SimpleQueue
from threading import Event
from typing import Any

from ...core.errors import NebulaError
from ..jobs import Job, Outcome, failure
from .manifest import forget_digests
from .pool import TICK_SECONDS, Completion, run_job
from .worker import Worker

_CONNECT_SECONDS = 15
_STOP_SECONDS = 10

# These live in Dask's workers.
_thread = threading.local()
_stops: dict[str, Event] = {}  # by run


def run_on_cluster(
    jobs: list[Job], address: str, resume: bool, stop: Event, warn: Callable[[str], None]
) -> Iterator[Completion]:
    finished: SimpleQueue[Any] = SimpleQueue()
    run, remote = secrets.token_hex(8), _remote()
    with _connect(address) as client:
        if not client.nthreads():
            warn(f"{address} has no workers yet; start one with: dask worker {address}")
        texts = [job.dumps() for job in jobs]
        keys = [f"nebula-{run}-{index}" for index in range(len(jobs))]
        futures = client.map(remote, ["work"] * len(jobs), texts, key=keys, run=run, resume=resume)
        pending = {key: index for index, key in enumerate(keys)}
        for future in futures:
            future.add_done_callback(finished.put)
        give_up = float("inf")
        while pending and time.monotonic() < give_up:
            if stop.is_set() and give_up == float("inf"):
                give_up = time.monotonic() + _STOP_SECONDS
                with suppress(OSError):
                    client.run(remote, "halt", run, on_error="ignore")
                if not client.nthreads():
                    break
            try:
                future = finished.get(timeout=TICK_SECONDS)
            except Empty:
                yield None
            else:
                outcome = _outcome(future)
                # Or Dask would make it again if the worker that holds its result were lost.
                future.release()
                yield pending.pop(future.key), outcome


def _connect(address: str) -> Any:
    if __name__.startswith("bl_ext.") and not import_module("bpy").app.online_access:
        cure = "allow Online Access in Preferences > System, or start Blender with --online-mode"
        raise NebulaError("--scheduler needs the network, and Blender is set to be offline", cure)
    try:
        dask = import_module("distributed")
    except ImportError as error:
        cure = 'run: pip install "nebula-addon[dask]"'
        raise NebulaError("--scheduler needs Dask", cure) from error
    if not address.strip():
        raise NebulaError("--scheduler is empty", "give the address that `dask scheduler` prints")
    try:
        return dask.Client(address, timeout=_CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError) as error:
        raise NebulaError(f'the scheduler "{address}" cannot be reached: {error}') from error


def _outcome(future: Any) -> Outcome:
    try:
        return Outcome.loads(future.result())
    except ModuleNotFoundError as error:
        return failure(f"its Dask worker lacks {error.name}; install nebula-addon[dask] there")
    except Exception as error:  # noqa: BLE001  # Whatever befell it there, it fails alone.
        cause = str(error).partition("\n")[0]
        return failure(f"the cluster lost it: {type(error).__name__}: {cause}")


def _remote() -> Callable[..., Any]:
    """Make a function that Dask sends whole, as this package may have another name there."""

    def call(name: str, *arguments: object, **options: object) -> Any:
        module = import_module("nebula_addon.cli.batch.cluster")
        return getattr(module, name)(*arguments, **options)

    return call


def work(job: str, run: str, resume: bool) -> str:
    if run not in _stops:
        forget_digests()
    stop = _stops.setdefault(run, Event())
    if stop.is_set():
        return Outcome("cancelled").dumps()
    if not hasattr(_thread, "worker"):
        _thread.worker = Worker(verbose=False)
    return run_job(Job.loads(job), _thread.worker, resume, stop).dumps()


def halt(run: str) -> None:
    _stops.setdefault(run, Event()).set()
