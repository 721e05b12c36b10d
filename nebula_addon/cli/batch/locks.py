"""Let one run at a time make a shot. The system lets go of the lock of a run that is killed."""

import errno
import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from threading import Event
from typing import IO

from .worker import StoppedError

# The standard library has no lock that works on both.
if sys.platform == "win32":
    import msvcrt

    def _lock(file: IO[bytes]) -> None:
        msvcrt.locking(file.fileno(), msvcrt.LK_NBLCK, 1)
else:
    import fcntl

    def _lock(file: IO[bytes]) -> None:
        fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)


_POLL_SECONDS = 0.1


@contextmanager
def locked(path: Path, stop: Event) -> Iterator[None]:
    """Wait for the lock, and hold it. On storage that has no locks the work goes on without."""
    with ExitStack() as stack:
        with suppress(OSError):
            path.parent.mkdir(parents=True, exist_ok=True)
            file = stack.enter_context(path.open("ab"))
            while not _try_lock(file):
                if stop.wait(_POLL_SECONDS):
                    raise StoppedError
        yield


def _try_lock(file: IO[bytes]) -> bool:
    try:
        _lock(file)
    except OSError as error:
        if error.errno not in {errno.EACCES, errno.EAGAIN}:
            raise
        return False
    return True
