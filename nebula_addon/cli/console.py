"""A program's own output, kept apart from Blender's, and its exit."""

import ctypes
import os
import re
import shutil
import sys
import traceback
from collections.abc import Callable
from contextlib import ExitStack, redirect_stderr, redirect_stdout, suppress
from io import TextIOWrapper
from pathlib import Path
from typing import NoReturn, Self, TextIO

DONE, FAILED, WRONG_CALL, INTERRUPTED = 0, 1, 2, 130


def one_line(text: str) -> str:
    """Escape line breaks and terminal commands, which any name may hold."""
    return re.sub(r"[\x00-\x1f\x7f-\x9f\u2028\u2029]", lambda match: repr(match[0])[1:-1], text)


class Console:
    """Nebula's output. While it is open, all else that is printed is hidden, unless `verbose`."""

    def __init__(self, verbose: bool) -> None:
        self._verbose, self._undo = verbose, ExitStack()
        self._status = ""

    def __enter__(self) -> Self:
        # Now, while standard output is still the terminal.
        self._width = shutil.get_terminal_size().columns
        self._out, self._err = (self._take_over(descriptor) for descriptor in (1, 2))
        self._undo.callback(_flush)
        if not self._verbose:
            # Python's own streams need not be on those descriptors.
            nowhere = self._undo.enter_context(Path(os.devnull).open("w", errors="replace"))
            self._undo.enter_context(redirect_stdout(nowhere))
            self._undo.enter_context(redirect_stderr(nowhere))
        return self

    def __exit__(self, *_exception: object) -> None:
        self.show_status("")
        with suppress(OSError):
            self._undo.close()

    @property
    def is_terminal(self) -> bool:
        return self._out.isatty() and os.environ.get("TERM") != "dumb"

    def show_status(self, text: str) -> None:
        """On a terminal, keep this line under all that is said."""
        if self.is_terminal and (text or self._status):
            text = one_line(text)[: self._width - 1]
            _write(f"\r{text:{len(self._status)}}\r", self._out)
            self._status = text

    def say(self, text: str) -> None:
        self._print(one_line(text), self._out)

    def warn(self, text: str) -> None:
        self._print(f"warning: {one_line(text)}", self._err)

    def error(self, text: str, details: str = "") -> None:
        self._print(f"error: {one_line(text)}\n{details}".rstrip(), self._err)

    def _print(self, text: str, stream: TextIO) -> None:
        status = self._status
        self.show_status("")
        _write(f"{text}\n", stream)
        self.show_status(status)

    def _take_over(self, descriptor: int) -> TextIO:
        """Return a private copy of a descriptor and silence it, as Blender prints from C."""
        _flush()
        own = os.fdopen(os.dup(descriptor), "w", encoding="utf-8", errors="backslashreplace")
        self._undo.enter_context(own)
        if not self._verbose:
            self._undo.callback(os.dup2, own.fileno(), descriptor)
            nowhere = os.open(os.devnull, os.O_WRONLY)
            os.dup2(nowhere, descriptor)
            os.close(nowhere)
        return own


def _write(text: str, stream: TextIO) -> None:
    # A reader or a terminal that has gone is no reason to give up a night's work.
    with suppress(OSError):
        stream.write(text)
        stream.flush()


def print_any_letter() -> None:
    """Python's streams may be in a code page, and Blender's exporters print their paths."""
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors="backslashreplace")


def _flush() -> None:
    for stream in (sys.stdout, sys.stderr):
        _write("", stream)
    ctypes.CDLL("ucrtbase" if os.name == "nt" else None).fflush(None)


def leave_after(program: Callable[[], int | None]) -> NoReturn:
    """Run a program and exit as Python would, but skip the shutdown, where bpy 4.x can hang."""
    status: int | str | None
    try:
        status = program()
    except SystemExit as leaving:
        status = leaving.code
    except KeyboardInterrupt:
        status = INTERRUPTED
    except Exception:  # noqa: BLE001
        status = traceback.format_exc().rstrip()
    if isinstance(status, str):
        print(status, file=sys.stderr)
        status = FAILED
    _flush()
    os._exit(status or DONE)
