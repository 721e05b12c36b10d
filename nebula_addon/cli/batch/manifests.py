"""What each output was made from, so that `--resume` can tell whether it still stands."""

import hashlib
import json
import os
from collections.abc import Iterable
from dataclasses import replace
from functools import lru_cache
from pathlib import Path

from ..atomic_write import write_file
from ..jobs import Job, Outcome

# A file's size, time of change and digest. None for one that is missing.
FileStamp = tuple[int, int, str] | None


def stamps(paths: Iterable[Path]) -> dict[str, FileStamp]:
    return {str(path): _stamp(path) for path in paths}


def write_manifest(job: Job, outcome: Outcome, inputs: dict[str, FileStamp]) -> None:
    """`inputs` were stamped before the work, so an edit during it is not missed."""
    files = stamps(map(Path, outcome.read)) | inputs | stamps(job.outputs)
    manifest = {"job": _settings(job), "files": files, "outcome": outcome.dumps()}
    write_file(_path(job), json.dumps(manifest).encode())


def cached_outcome(job: Job) -> Outcome | None:
    """That of an earlier run, if its settings, inputs and outputs are all as they were."""
    try:
        manifest = json.loads(_path(job).read_bytes())
        if manifest["job"] != _settings(job):
            return None
        unchanged = all(_matches(Path(path), stamp) for path, stamp in manifest["files"].items())
        return Outcome.loads(manifest["outcome"]) if unchanged else None
    except (OSError, ValueError, LookupError, TypeError, AttributeError):
        return None  # Without a sound receipt the shot is simply made again.


def _path(job: Job) -> Path:
    blend = job.outputs[0]
    return blend.parent / ".nebula" / f"{blend.name}.json"


def _settings(job: Job) -> str:
    """All that has a bearing on the result."""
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
    """A copy can keep the time of modification, but not that of the last change of status."""
    return max(status.st_mtime_ns, status.st_ctime_ns)


@lru_cache(maxsize=1024)
def _digest(path: Path, _size: int, _changed: int) -> str:
    """Many shots share their characters and textures, which are read only once."""
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
