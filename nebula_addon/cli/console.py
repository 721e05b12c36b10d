"""Nebula's own output, kept apart from Blender's."""

import ctypes
import os
import sys
from contextlib import ExitStack, redirect_stderr, redirect_stdout
from pathlib import Path
from typing import Self, TextIO

DONE, FAILED = 0, 1


class Console:
    """While it is open, whatever else is printed goes nowhere, unless `verbose`."""

    def __init__(self, verbose: bool) -> None:
        self._verbose, self._undo = verbose, ExitStack()

    def __enter__(self) -> Self:
        self._out, self._err = (self._take_over(descriptor) for descriptor in (1, 2))
        self._undo.callback(_flush)
        if not self._verbose:
            # Python's own streams need not be on those descriptors.
            nowhere = self._undo.enter_context(Path(os.devnull).open("w", errors="replace"))
            self._undo.enter_context(redirect_stdout(nowhere))
            self._undo.enter_context(redirect_stderr(nowhere))
        return self

    def __exit__(self, *_exception: object) -> None:
        self._undo.close()

    def say(self, text: str) -> None:
        print(text, file=self._out, flush=True)

    def warn(self, text: str) -> None:
        print(f"warning: {text}", file=self._err, flush=True)

    def error(self, text: str) -> None:
        print(f"error: {text}", file=self._err, flush=True)

    def _take_over(self, descriptor: int) -> TextIO:
        """Blender prints from C, so it is the file descriptor that has to be redirected."""
        _flush()
        own = os.fdopen(os.dup(descriptor), "w", errors="backslashreplace")
        self._undo.enter_context(own)
        if not self._verbose:
            self._undo.callback(os.dup2, own.fileno(), descriptor)
            nowhere = os.open(os.devnull, os.O_WRONLY)
            os.dup2(nowhere, descriptor)
            os.close(nowhere)
        return own


def _flush() -> None:
    sys.stdout.flush()
    sys.stderr.flush()
    ctypes.CDLL("ucrtbase" if os.name == "nt" else None).fflush(None)
