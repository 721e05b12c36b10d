"""Outputs are written under a temporary name and then renamed, so none is ever half there."""

import hashlib
import os
import secrets
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from ..core.errors import NebulaError


@contextmanager
def temp_files_for(outputs: Iterable[Path]) -> Iterator[dict[Path, Path]]:
    """Yield a temporary name for each output, in its own folder so that relative paths hold.

    What is not moved into place is removed, with what a killed run has left of these outputs.
    """
    token = secrets.token_hex(4)
    temp_files = {p: p.with_name(f"{_prefix(p)}{token}{p.suffix.lower()}") for p in outputs}
    try:
        for output in temp_files:
            with writing(output):
                output.parent.mkdir(parents=True, exist_ok=True)
                if output.is_dir():
                    raise NebulaError(f'"{output}" is a folder', "choose another output")
        yield temp_files
    finally:
        for output in temp_files:
            with suppress(OSError):
                for leftover in output.parent.glob(f"{_prefix(output)}*"):
                    leftover.unlink()


def move_into_place(temp_files: dict[Path, Path]) -> None:
    """Rename the files to their outputs, the first last: where that is new, so are the rest."""
    for output, temp_file in temp_files.items():
        with writing(output), temp_file.open("r+b", buffering=0) as file:
            # Some exporters keep quiet about a full disk. A file that can grow was not cut short.
            end = file.seek(0, os.SEEK_END)
            for _ in range(2):
                file.write(bytes(4096))
            file.truncate(end)
            os.fsync(file.fileno())
    for output, temp_file in reversed(temp_files.items()):
        with writing(output):
            temp_file.replace(output)


def write_file(path: Path, data: bytes) -> None:
    """Write a file atomically. Several workers may do this to one file at once."""
    temp_file = path.with_name(f"{_prefix(path)}{secrets.token_hex(4)}")
    try:
        with writing(path):
            path.parent.mkdir(parents=True, exist_ok=True)
            temp_file.write_bytes(data)
        move_into_place({path: temp_file})
    finally:
        with suppress(OSError):
            temp_file.unlink()


@contextmanager
def writing(output: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise NebulaError(f'"{output}" cannot be written: {error.strerror or error}') from error


@contextmanager
def errors_naming(output: Path, temp_file: Path) -> Iterator[None]:
    """Make errors name the output, as its temporary name means nothing to the user."""
    try:
        yield
    except NebulaError as error:
        raise NebulaError(error.problem.renamed(temp_file.name, output.name)) from error


def _prefix(output: Path) -> str:
    return f".nebula-{hashlib.sha256(os.fsencode(output.name)).hexdigest()[:16]}-"
