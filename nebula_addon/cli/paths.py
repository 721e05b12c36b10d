"""Paths as people write them, and the files that they stand for."""

import glob
import os
import re
from contextlib import suppress
from pathlib import Path

_NUMBER = re.compile(r"(.*)(?:<UDIM>|<UVTILE>)(.*)|(.*?)\d+(\D*)", re.DOTALL)


def user_path(text: str) -> Path:
    """Expand a leading `~`, which cmd and PowerShell leave to the program."""
    path = Path(text)
    return path.expanduser() if path.parts[:1] == ("~",) and not text.startswith(".") else path


def expanded(path: Path) -> list[Path]:
    """Expand `*` and `?` likewise. A file of that very name, or no match, leaves it as it is."""
    if os.path.lexists(path):
        return [path]
    found = glob.glob(str(path).replace("[", "[[]"))  # noqa: PTH207
    return sorted(map(Path, found)) or [path]


def relative_to(folder: Path, path: Path) -> str:
    """The way from a folder to a file, or its whole path if it is on another drive."""
    with suppress(ValueError):
        return Path(os.path.relpath(os.path.realpath(path), os.path.realpath(folder))).as_posix()
    return str(path)


def is_near(folder: Path, path: Path) -> bool:
    """Whether they may be in one project: they share more than the root of a drive."""
    return Path(os.path.realpath(folder)).parts[:2] == Path(os.path.realpath(path)).parts[:2]


def sequence_files(path: Path) -> list[Path]:
    """All the frames of an image sequence, or the tiles of a UDIM, from the name of one."""
    match = _NUMBER.fullmatch(path.stem)
    head, tail = (part for part in match.groups() if part is not None) if match else (path.stem, "")
    pattern = re.compile(rf"{re.escape(head)}(\d*|u\d+_v\d+){re.escape(tail + path.suffix)}")
    with suppress(OSError):
        return sorted(entry for entry in path.parent.iterdir() if pattern.fullmatch(entry.name))
    return []
