"""A manifest records what a shot was made from, so that `--resume` can skip it.

It knows the inputs by their content and other files by their way from the output, so it holds when
the whole project is moved.
"""

import hashlib
import json
import os
from collections.abc import Iterable
from dataclasses import replace
from functools import lru_cache
from pathlib import Path

from ...workflows.atomic_write import write_file
from ..jobs import Job, Outcome
from ..paths import is_near, relative_to, sequence_files
from ..versions import build_id

# A file's size, times of change and digest. None for one that is missing.
FileStamp = tuple[int, str, str] | None


def record_path(job: Job, suffix: str) -> Path:
    """The place of a shot's manifest, or of its lock."""
    blend = job.outputs[0]
    return blend.parent / ".nebula" / f"{blend.name}{suffix}"


def stamps(paths: Iterable[Path]) -> list[FileStamp]:
    return [_stamp(path) for path in paths]


def write_manifest(job: Job, outcome: Outcome, inputs: list[FileStamp]) -> None:
    """Record a finished job. `inputs` were stamped before it, so an edit meanwhile is noticed."""
    manifest = {
        "build": build_id(),
        "job": _settings(job, outcome),
        "files": [*inputs, *stamps(_other_files(job, outcome))],
        "outcome": outcome.dumps(),
    }
    write_file(record_path(job, ".json"), json.dumps(manifest).encode())


def cached_outcome(job: Job) -> Outcome | None:
    """Return an earlier run's outcome, if making the shot again would change nothing."""
    try:
        manifest = json.loads(record_path(job, ".json").read_bytes())
        outcome = Outcome.loads(manifest["outcome"])
        if (manifest["build"], manifest["job"]) != (build_id(), _settings(job, outcome)):
            return None
        files = zip([*job.inputs, *_other_files(job, outcome)], manifest["files"], strict=True)
        return outcome if all(_matches(path, stamp) for path, stamp in files) else None
    except (OSError, ValueError, LookupError, TypeError, AttributeError):
        return None  # Without a sound manifest the shot is simply made again.


def _other_files(job: Job, outcome: Outcome) -> list[Path]:
    """The outputs, and the files that they or the inputs refer to."""
    folder = job.outputs[0].parent
    frames = [path for name in outcome.sequences for path in sequence_files(folder / name)]
    return [*job.outputs, *(folder / name for name in outcome.read + outcome.written), *frames]


def _settings(job: Job, outcome: Outcome) -> list[object]:
    """All that has a bearing on a job's result, but for the content of files."""
    folder = job.outputs[0].parent
    # An input's folder matters only as the place where it finds other files.
    inputs = [path.name for path in job.inputs]
    if outcome.read or outcome.sequences:
        inputs = [relative_to(folder, p) if is_near(folder, p) else str(p) for p in job.inputs]
    rest = replace(
        job,
        name="",
        place="",
        source="",
        planet=job.planet and "",
        clip_files=dict.fromkeys(job.clip_files, ""),
        output=None,
        preview=None,
        export=[],
        overwrite_input=False,
        time_limit=None,
    )
    outputs = [relative_to(folder, path) for path in job.outputs]
    frames = [[p.name for p in sequence_files(folder / name)] for name in outcome.sequences]
    return [rest.dumps(), inputs, outputs, frames]


def _matches(path: Path, stamp: FileStamp) -> bool:
    if stamp is None or not path.is_file():
        return stamp is None and not path.is_file()
    size, changed, digest = stamp
    status = path.stat()
    if status.st_size != size:
        return False
    # A copy can keep its mtime but not its ctime, except on Windows, where that is of creation.
    is_untouched = os.name != "nt" and _changed(status) == changed
    return is_untouched or _digest(path, size, _changed(status)) == digest


def _stamp(path: Path) -> FileStamp:
    try:
        if not path.is_file():
            return None
        status = path.stat()
        return status.st_size, _changed(status), _digest(path, status.st_size, _changed(status))
    except OSError:
        return None


def _changed(status: os.stat_result) -> str:
    return f"{status.st_mtime_ns} {status.st_ctime_ns}"


@lru_cache(maxsize=1024)
def _digest(path: Path, _size: int, _changed: str) -> str:
    """Hash a file. The hash is cached, as many shots share their characters and textures."""
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def forget_digests() -> None:
    """For the start of a run, as on Windows a file can change and keep its size and times."""
    _digest.cache_clear()
