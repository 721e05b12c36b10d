"""Read a shot file into jobs. Whatever is wrong here stops the run before it starts."""

import os
import unicodedata
from collections.abc import Callable
from pathlib import Path, PureWindowsPath
from typing import Any

from ...core.errors import NebulaError
from .. import limits, values
from ..jobs import Job
from ..values import BadValueError
from .crowds import BadCrowdKeyError, checked_crowds, read_crowds, read_name
from .text import ShotText

_VERSION = 1
_ONLY_FOR = {
    "character": {"planet", "radius", "height", "action", "seconds"},
    "file": {"frames", "objects"},
}
_FLAGS_OF_THE_RUN = {"output", "jobs", "scheduler", "resume", "report", "verbose"}
_FLAGS_OF_THE_RUN |= {"allow_scripts", "overwrite_input"}
_LONGEST_NAME = 200  # bytes, which leaves room for an extension on any file system


def read_shots(path: Path, folder: Path) -> list[Job]:
    text = ShotText(path)
    top = _read_table(text, None, text.tables, _TOP_READERS)
    if not top.get("shot"):
        raise NebulaError(f"{path}: it has no shots; add a [[shot]] table")
    if len(top["shot"]) > limits.SHOTS:
        raise NebulaError(f"{path}: it has over {limits.SHOTS:,} shots; split it up")
    readers = _shot_readers(path.absolute().parent, folder.absolute())
    shared = {key: reader for key, reader in readers.items() if key != "name"}
    defaults = _read_table(text, "defaults", top.get("defaults", {}), shared)
    return [
        _job(text, index, _read_table(text, index, table, readers), defaults, folder.absolute())
        for index, table in enumerate(top["shot"])
    ]


Readers = dict[str, Callable[[Any], Any]]


def _read_table(
    text: ShotText, table: int | str | None, entries: dict[str, Any], readers: Readers
) -> dict[str, Any]:
    found = {}
    if table is None:  # A newer format explains any unknown key, so it comes first.
        entries = dict(sorted(entries.items(), key=lambda item: values.plain(item[0]) != "version"))
    for key, value in entries.items():
        name = values.plain(key)
        try:
            if name in _FLAGS_OF_THE_RUN:
                raise BadValueError("this is for the whole run; give it on the command line")
            if name not in readers:
                raise BadValueError(f"unknown key; {values.hint(key, readers)}")
            if name in found:
                raise BadValueError("it is given twice; remove one")
            found[name] = readers[name](value)
        except BadValueError as error:
            raise _mistake(text, table, key, error) from error
    return found


def _mistake(text: ShotText, table: int | str | None, key: str, error: Exception) -> NebulaError:
    place = text.place(table, error.key if isinstance(error, BadCrowdKeyError) else key)
    # A key of an inline table has no line of its own.
    place = text.place(table, key) if place == text.place(table) else place
    return NebulaError(f"{place}: {key}: {error}")


def _job(
    text: ShotText, index: int, own: dict[str, Any], defaults: dict[str, Any], folder: Path
) -> Job:
    if "name" not in own:
        raise NebulaError(f'{text.place(index)}: this shot has no name; add name = "..."')
    name = own["name"]
    sources = (own.keys() & _ONLY_FOR) or (defaults.keys() & _ONLY_FOR)
    if len(sources) != 1:
        raise NebulaError(f'{text.place(index)}: "{name}" needs either a file or a character')
    (source,), (other,) = sources, _ONLY_FOR.keys() - sources
    if stray := sorted(own.keys() & _ONLY_FOR[other]):
        problem = f"{stray[0]}: it applies only to a shot with a {other}; remove it"
        raise NebulaError(f"{text.place(index, stray[0])}: {problem}")
    shot = {k: v for k, v in _merged(defaults, own).items() if k not in {other, *_ONLY_FOR[other]}}
    if (preview := shot.pop("preview", False)) is True:
        preview = f"{name}.mp4"
    try:
        shot["crowd"] = checked_crowds(shot.get("crowd"), source == "character")
    except BadValueError as error:
        raise _mistake(text, index, "crowd", error) from error
    return Job(
        "walk" if source == "character" else "bake",
        source=shot.pop(source),
        output=str(folder / f"{name.removesuffix('.blend')}.blend"),
        place=text.place(index),
        preview=str(folder / preview) if preview else None,
        **shot,
    )


def _merged(under: dict[str, Any], over: dict[str, Any]) -> dict[str, Any]:
    both = [k for k in over if isinstance(over[k], dict) and isinstance(under.get(k), dict)]
    return under | over | {key: _merged(under[key], over[key]) for key in both}


def _version(value: object) -> int:
    if (version := values.count(value)) > _VERSION:
        raise BadValueError(f"{version} is from a newer Nebula than this ({_VERSION}); update it")
    return version


def _table(value: object) -> dict[str, Any]:
    if not isinstance(value, dict):
        raise BadValueError(f'"{value}" is no table; write it under a [heading]')
    return value


def _shots(value: object) -> list[dict[str, Any]]:
    if not isinstance(value, list):
        raise BadValueError("write [[shot]], in double brackets, above each shot")
    return [_table(entry) for entry in value]


_TOP_READERS: Readers = {"version": _version, "defaults": _table, "shot": _shots}


def _shot_readers(home: Path, folder: Path) -> Readers:
    def source(value: object) -> str:
        return str(_as_on_disk(home / _path_text(value)))

    def preview(value: object) -> str | bool:
        if isinstance(value, bool):
            return value
        if not (name := _inside(folder, value)).lower().endswith(".mp4"):
            raise BadValueError(f'"{value}" must end in .mp4; or write true')
        return name

    return {
        "name": lambda value: _inside(folder, value),
        "file": source,
        "character": source,
        "planet": source,
        "radius": values.length,
        "height": values.length,
        "action": read_name,
        "seconds": values.positive,
        "preview": preview,
        "frames": values.frame_range,
        "objects": _object_names,
        "export": lambda value: sorted(set(map(values.export_format, _listed(value)))),
        "time_limit": values.positive,
        "set": lambda value: {name: _flat(own) for name, own in _table(value).items()},
        "scene": _flat,
        "crowd": read_crowds,
    }


def _listed(value: object) -> list[object]:
    return value if isinstance(value, list) else [value]


def _object_names(value: object) -> list[str]:
    if not (names := [read_name(entry) for entry in _listed(value)]):
        raise BadValueError("the list is empty; remove it to bake everything")
    return names


def _flat(table: object) -> dict[str, Any]:
    """By dotted path, however the tables were nested."""
    found = {}
    for key, value in _table(table).items():
        inner = _flat(value) if isinstance(value, dict) else {"": value}
        for rest, leaf in inner.items():
            if (path := f"{values.plain(key)}.{rest}".rstrip(".")) in found:
                raise BadValueError(f"{path} is given twice; remove one")
            found[path] = leaf
    return found


def _path_text(value: object) -> str:
    if any(letter < " " for letter in read_name(value).strip()):
        raise BadValueError(f"{value!r} has a control character; write / between folders")
    try:
        os.fsencode(str(value))
    except UnicodeError as error:
        raise BadValueError(f"{value!a} cannot name a file in this locale; use UTF-8") from error
    return str(value).strip().replace("\\", "/")


def _inside(folder: Path, value: object) -> str:
    name = _path_text(value)
    steps = name.split("/")
    if len(os.fsencode(name)) > _LONGEST_NAME:
        raise BadValueError(f"it is over {_LONGEST_NAME} bytes long; shorten it")
    is_plain = not PureWindowsPath(name).anchor and not {"", ".", ".."} & set(steps)
    if not is_plain or not _real(folder.joinpath(*steps[:-1])).is_relative_to(_real(folder)):
        raise BadValueError(f'"{value}" leads outside the output folder; use a plain name')
    return name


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


def folded(name: str) -> str:
    return unicodedata.normalize("NFC", name).casefold()
