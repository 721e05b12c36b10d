"""Outputs are written under temporary names and then renamed, so none is ever half there."""

import hashlib
import os
import secrets
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

from ..core.errors import NebulaError


@contextmanager
def temp_files_for(outputs: Sequence[Path]) -> Iterator[dict[Path, Path]]:
    """Yield a temporary name for each output, in its own folder so that relative paths hold.

    What is not moved into place is removed, with what a killed run has left of these outputs.
    """
    token = secrets.token_hex(4)
    prefixes = {output: _prefix(f"{outputs[0].name}/{output.name}") for output in outputs}
    try:
        for output in outputs:
            with writing(output):
                output.parent.mkdir(parents=True, exist_ok=True)
                if output.is_dir():
                    raise NebulaError(f'"{output}" is a folder', "choose another output")
        yield {p: p.with_name(f"{prefixes[p]}{token}{p.suffix.lower()}") for p in outputs}
    finally:
        for output, prefix in prefixes.items():
            with suppress(OSError):
                for leftover in output.parent.glob(f"{prefix}*"):
                    leftover.unlink()


def move_into_place(temp_files: dict[Path, Path]) -> None:
    """Rename all the files to their outputs, or none. The first goes last, in a single step."""
    for output, temp_file in temp_files.items():
        with writing(output), temp_file.open("r+b", buffering=0) as file:
            # Some exporters keep quiet about a full disk. A file that can grow was not cut short.
            end = file.seek(0, os.SEEK_END)
            for _ in range(2):
                file.write(bytes(4096))
            file.truncate(end)
            os.fsync(file.fileno())
    first, *others = temp_files
    # Any rename can fail: Windows refuses one while another program has the file open.
    with ExitStack() as undo:
        for output in others:
            with writing(output):
                if os.path.lexists(output):
                    earlier = output.replace(temp_files[output].with_suffix(".old"))
                    undo.callback(earlier.replace, output)
                temp_files[output].replace(output)
                undo.callback(output.unlink)
        with writing(first):
            temp_files[first].replace(first)
        undo.pop_all()


def write_file(path: Path, data: bytes) -> None:
    """Write a file atomically. Several workers may do this to one file at once."""
    temp_file = path.with_name(_unique_name())
    try:
        with writing(path):
            path.parent.mkdir(parents=True, exist_ok=True)
            temp_file.write_bytes(data)
        move_into_place({path: temp_file})
    finally:
        with suppress(OSError):
            temp_file.unlink()


def check_writable(folder: Path) -> None:
    """Refuse a folder that takes no new file, or cannot be made. Only trying tells that."""
    nearest = next(filter(os.path.lexists, (folder, *folder.absolute().parents)), folder)
    try:
        (probe := nearest / _unique_name()).touch()
        probe.unlink()
    except OSError as error:
        cause = f'the folder "{folder}" cannot be written: {error.strerror}'
        raise NebulaError(cause, "choose another") from error


@contextmanager
def writing(output: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        is_denied = isinstance(error, PermissionError) and os.path.lexists(output)
        cure = "close it, if another program has it open" if is_denied else ""
        cause = f'"{output}" cannot be written: {error.strerror or error}'
        raise NebulaError(cause, cure) from error


@contextmanager
def errors_naming(output: Path, temp_file: Path) -> Iterator[None]:
    """Make errors name the output, as its temporary name means nothing to the user."""
    try:
        yield
    except NebulaError as error:
        raise NebulaError(error.problem.renamed(temp_file.name, output.name)) from error


def _prefix(name: str) -> str:
    return f".nebula-{hashlib.sha256(os.fsencode(name)).hexdigest()[:16]}-"


def _unique_name() -> str:
    return f".nebula-{secrets.token_hex(8)}"
