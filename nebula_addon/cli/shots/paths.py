"""Paths in a shot file, which may have been written on another system."""

import os
import unicodedata
from pathlib import Path, PureWindowsPath

from .. import values
from ..values import BadValueError

_LONGEST_NAME = 200  # bytes, which leaves room for an extension on any file system


def input_path(home: Path, value: object) -> str:
    return str(_as_on_disk(home / _text(value)))


def output_name(folder: Path, value: object) -> str:
    """Relative to the output folder, which it must not leave."""
    name = _text(value)
    steps = name.split("/")
    if len(os.fsencode(name)) > _LONGEST_NAME:
        raise BadValueError(f"it is over {_LONGEST_NAME} bytes long; shorten it")
    is_plain = not PureWindowsPath(name).anchor and not {"", ".", ".."} & set(steps)
    if not is_plain or not _real(folder.joinpath(*steps[:-1])).is_relative_to(_real(folder)):
        raise BadValueError(f'"{value}" leads outside the output folder; use a plain name')
    return name


def folded(name: str) -> str:
    return unicodedata.normalize("NFC", name).casefold()


def _text(value: object) -> str:
    if any(letter < " " for letter in values.name(value).strip()):
        raise BadValueError(f"{value!r} has a control character; write / between folders")
    try:
        os.fsencode(str(value))
    except UnicodeError as error:
        raise BadValueError(f"{value!a} cannot name a file in this locale; use UTF-8") from error
    return str(value).strip().replace("\\", "/")


def _real(path: Path) -> Path:
    return Path(os.path.realpath(path))


def _as_on_disk(path: Path) -> Path:
    """Windows and macOS find a file whatever its letter case, and however an accent is composed."""
    try:
        if path.exists() or path.parent == path:
            return path
        parent = _as_on_disk(path.parent)
        alike = [entry for entry in parent.iterdir() if folded(entry.name) == folded(path.name)]
    except OSError:
        return path  # The shot fails, with the reason, when its turn comes.
    return alike[0] if len(alike) == 1 else parent / path.name
