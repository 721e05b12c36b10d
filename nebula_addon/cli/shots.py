"""Read a shot file into jobs. Whatever is wrong here stops the run before it starts."""

import json
import os
import re
import tomllib
import unicodedata
from collections.abc import Callable, Collection
from dataclasses import replace
from functools import partial
from pathlib import Path, PureWindowsPath
from typing import Any

from ..core.crowd.kinds import NUMBERS, unused_by
from ..core.errors import NebulaError
from ..workflows.importing.formats import SUFFIXES
from . import limits, values
from .jobs import CLIPS, Job
from .paths import user_path
from .values import BadValueError

_LINE_END = re.compile(r"\r\n?|\n")
_PATH = re.compile(
    r"""(\b(?:file|character|planet|preview|action|idle|run)"?\s*=\s*")([^"\n]*\.\w+(?::[^"\n\\]*)?\s*)(?=")""",
    re.I,
)
_CLIP_FILE = re.compile(rf"(.+?(?:{'|'.join(map(re.escape, SUFFIXES))}))(?::(.+))?", re.I)
_ESCAPE = re.compile(r"\\\\|\\u[0-9a-fA-F]{4}")
_SHOT = re.compile(r"""\s*\[\[\s*["']?shot["']?\s*\]\]""", re.I)
_DEFAULTS = re.compile(r"""\s*\[\s*["']?defaults\b""", re.I)

# The shot of this index, "defaults", or None for the top of the file.
Section = int | str | None

Table = dict[str, Any]
Readers = dict[str, Callable[[Any], Any]]

_VERSION = 1
_OF_ROUTE = ("start", "heading", "via", "loop", "as_animated")
_ONLY_FOR = {
    "character": {"planet", "radius", "height", "seconds", "fps", *CLIPS, *_OF_ROUTE},
    "file": {"objects"},
}
_FLAGS_OF_THE_RUN = {"output", "jobs", "scheduler", "resume", "report", "verbose"}
_FLAGS_OF_THE_RUN |= {"allow_scripts", "overwrite_input", "only"}

_LONGEST_NAME = 200  # bytes, which leaves room for an extension on any file system


class ShotText:
    def __init__(self, path: Path) -> None:
        self._path = path
        text = _LINE_END.sub("\n", _decode(path))
        self._lines = text.split("\n")
        self._shots = [row for row, line in enumerate(self._lines) if _SHOT.match(line)]
        try:
            self.tables: dict[str, Any] = tomllib.loads(_PATH.sub(_keep_backslashes, text))
        except (ValueError, RecursionError) as error:
            raise self._syntax_error(str(error)) from error

    def place(self, section: Section, *keys: str) -> str:
        """Name the file and line of the last of these nested keys that has a line of its own."""
        start, end = 0, len(self._lines)
        if isinstance(section, int):
            if section >= len(self._shots):
                return f"{self._path}, shot {section + 1}"
            start, end = [*self._shots[section : section + 2], end][:2]
        elif section:
            start = next((r for r, line in enumerate(self._lines) if _DEFAULTS.match(line)), 0)
        for key in keys:
            pattern = re.compile(rf"""[\s\["']*(\w+\.)?{re.escape(key)}["']?\s*[=.\]]""", re.I)
            start = next((r for r in range(start, end) if pattern.match(self._lines[r])), start)
        return f"{self._path}, line {start + 1}"

    def mistake(self, section: Section, error: "BadKeyError") -> NebulaError:
        return NebulaError(f"{self.place(section, *error.keys)}: {error}")

    def _syntax_error(self, message: str) -> NebulaError:
        match = re.fullmatch(r"(.*) \(at line (\d+), column (\d+)\)", message, re.DOTALL)
        cause, row = (match[1], int(match[2])) if match else (message, len(self._lines))
        line = self._lines[row - 1].strip()[:100]
        stray = self._lines[row - 1][int(match[3]) - 1 :][:1] if match else ""
        if stray != "\t" and not stray.isprintable():
            name = "Ctrl-Z" if stray == "\x1a" else unicodedata.name(stray, "control code").lower()
            cause = f"it has an invisible {name} (U+{ord(stray):04X}); delete it, or type a space"
        elif re.search(r"=\s*[-+]?\d+,\d", line):
            cause = "a number has a comma; write a decimal point and no other separator"
        elif re.search(r"=\s*[\u2018\u2019\u201c\u201d\u201e]", line):
            cause = "these quotes are curly; type straight ones"
        elif re.search(r"=\s*([\d.]+\s*[a-z:]|[a-z])", line, re.I) and "overwrite" not in cause:
            cause = "text, or a number with a unit, needs quotes; true and false are lower case"
        return NebulaError(f"{self._path}, line {row}: {cause}" + (f" ({line})" if line else ""))


def _decode(path: Path) -> str:
    limits.check_file(path, limits.SHOT_FILE_BYTES)
    try:
        data = path.read_bytes()
        return data.decode(json.detect_encoding(data))
    except OSError as error:
        raise NebulaError(f'"{path}" cannot be read: {error.strerror}') from error
    except UnicodeDecodeError as error:
        row = len(_LINE_END.split(error.object[: error.start].decode(error.encoding)))
        raise NebulaError(f"{path}, line {row}: this is not Unicode", "save it as UTF-8") from error


def _keep_backslashes(match: re.Match[str]) -> str:
    r"""To TOML, a pasted "rigs\new.glb" has a line break in it."""
    is_pasted = "\\" in _ESCAPE.sub("", match[2])
    return match[1] + (match[2].replace("\\", "/") if is_pasted else match[2])


class BadKeyError(BadValueError):
    """A mistake in a table. `keys` leads to the value at fault, from the outermost table in."""

    def __init__(self, key: str, problem: BadValueError | str) -> None:
        super().__init__(f"{key}: {problem}")
        self.keys: list[str] = [key, *getattr(problem, "keys", ())]


def read_table(entries: Table, readers: Readers, flags: Collection[str] = ()) -> Table:
    """Read each value with its key's reader. `flags` belong on the command line instead."""
    found = {}
    for key, value in entries.items():
        name = values.plain(key)
        if name in flags:
            raise BadKeyError(key, "this is for the whole run; give it on the command line")
        if name not in readers:
            raise BadKeyError(key, f"unknown key; {values.hint(key, readers)}")
        if name in found:
            raise BadKeyError(key, "it is given twice; remove one")
        try:
            found[name] = readers[name](value)
        except BadValueError as error:
            raise BadKeyError(key, error) from error
    return found


def as_table(value: object) -> Table:
    if not isinstance(value, dict):
        raise BadValueError(f'"{value}" is no table; write it under a [heading]')
    return value


def flattened(table: object) -> Table:
    """Key a table's values by dotted path, however they were nested."""
    found = {}
    for key, value in as_table(table).items():
        inner = flattened(value) if isinstance(value, dict) else {"": value}
        for rest, leaf in inner.items():
            if (path := f"{values.plain(key)}.{rest}".rstrip(".")) in found:
                raise BadValueError(f"{path} is given twice; remove one")
            found[path] = leaf
    return found


def merged(under: Table, over: Table) -> Table:
    both = [k for k in over if isinstance(over[k], dict) and isinstance(under.get(k), dict)]
    return under | over | {key: merged(under[key], over[key]) for key in both}


def read_shots(path: Path, folder: Path) -> list[Job]:
    text, folder = ShotText(path), folder.absolute()
    # A newer format explains any unknown key, so the version is read first.
    entries = dict(sorted(text.tables.items(), key=lambda item: values.plain(item[0]) != "version"))
    top = _read(text, None, entries, {"version": _version, "defaults": as_table, "shot": _shots})
    if not top.get("shot"):
        raise NebulaError(f"{path}: it has no shots", "add a [[shot]] table")
    if len(top["shot"]) > limits.SHOTS:
        raise NebulaError(f"{path}: it has over {limits.SHOTS:,} shots", "split it up")
    shared = _shared_readers(home := path.absolute().parent, folder)
    defaults = _read(text, "defaults", top.get("defaults", {}), shared)
    readers: Readers = {"name": partial(output_name, folder), **shared}
    return [
        with_clip_files(
            _job(text, index, _read(text, index, table, readers), defaults, folder), home
        )
        for index, table in enumerate(top["shot"])
    ]


def _read(text: ShotText, section: Section, entries: Table, readers: Readers) -> Table:
    try:
        return read_table(entries, readers, _FLAGS_OF_THE_RUN)
    except BadKeyError as error:
        raise text.mistake(section, error) from error


def _job(text: ShotText, index: int, own: Table, defaults: Table, folder: Path) -> Job:
    if "name" not in own:
        raise NebulaError(f"{text.place(index)}: this shot has no name", 'add name = "..."')
    name = own["name"]
    sources = (own.keys() & _ONLY_FOR) or (defaults.keys() & _ONLY_FOR)
    if len(sources) != 1:
        raise NebulaError(f'{text.place(index)}: "{name}" needs either a file or a character')
    (source,), (other,) = sources, _ONLY_FOR.keys() - sources
    if stray := sorted(own.keys() & _ONLY_FOR[other]):
        problem = f"it applies only to a shot with a {other}; remove it"
        raise text.mistake(index, BadKeyError(stray[0], problem))
    shot = {k: v for k, v in merged(defaults, own).items() if k not in {other, *_ONLY_FOR[other]}}
    if {"seconds", "frames"} <= own.keys():
        raise text.mistake(index, BadKeyError("frames", "seconds gives the length too; remove one"))
    if {"seconds", "frames"} <= shot.keys():
        del shot["seconds" if "frames" in own else "frames"]
    stem = name.removesuffix(".blend")
    if (preview := shot.pop("preview", False)) is True:
        preview = f"{stem}.mp4"
    try:
        shot["crowd"] = checked_crowds(shot.get("crowd"), source == "character")
    except BadValueError as error:
        raise text.mistake(index, BadKeyError("crowd", error)) from error
    return Job(
        "walk" if source == "character" else "bake",
        source=shot.pop(source),
        output=str(folder / f"{stem}.blend"),
        place=text.place(index),
        preview=str(folder / preview) if preview else None,
        **shot,
    )


def _version(value: object) -> int:
    if (version := values.count(value)) > _VERSION:
        raise BadValueError(f"{version} is from a newer Nebula than this ({_VERSION}); update it")
    return version


def _shots(value: object) -> list[Table]:
    if not isinstance(value, list):
        raise BadValueError("write [[shot]], in double brackets, above each shot")
    return [as_table(entry) for entry in value]


def _shared_readers(home: Path, folder: Path) -> Readers:
    def preview(value: object) -> str | bool:
        if isinstance(value, bool):
            return value
        if not (name := output_name(folder, value)).lower().endswith(".mp4"):
            raise BadValueError(f'"{value}" must end in .mp4; or write true')
        return name

    return {
        **dict.fromkeys(("file", "character", "planet"), partial(input_path, home)),
        "radius": values.length,
        "height": values.length,
        **dict.fromkeys(CLIPS, values.name),
        "fps": values.frame_rate,
        "start": values.place,
        "heading": values.degrees,
        "via": values.places,
        **dict.fromkeys(("loop", "as_animated"), values.switch),
        "seconds": values.positive,
        "preview": preview,
        "frames": values.frame_range,
        "objects": partial(values.names, cure="remove it to bake everything"),
        "export": lambda value: sorted(set(map(values.export_format, values.listed(value)))),
        "export_only": partial(values.names, cure="remove it to export everything"),
        "time_limit": values.positive,
        "set": lambda value: {name: flattened(own) for name, own in as_table(value).items()},
        "scene": flattened,
        "crowd": read_crowds,
    }


def input_path(home: Path, value: object) -> str:
    return str(_as_on_disk(home / user_path(_path_text(value))))


def with_clip_files(job: Job, home: Path) -> Job:
    """Tell the clips that are FILE or FILE:NAME, relative to `home`, from plain names."""
    for role, word in CLIPS.items():
        match = _CLIP_FILE.fullmatch(getattr(job, role) or "")
        if match and os.path.lexists(path := input_path(home, match[1])):
            changes: Table = {role: match[2], "clip_files": job.clip_files | {role: path}}
            if os.path.realpath(path) == os.path.realpath(job.source):
                changes = {role: match[2] or (None if role == "action" else word)}
            job = replace(job, **changes)
    return job


def output_name(folder: Path, value: object) -> str:
    """Read a name relative to the output folder, which it must not leave."""
    name = _path_text(value)
    steps = name.split("/")
    if len(os.fsencode(name)) > _LONGEST_NAME:
        raise BadValueError(f"it is over {_LONGEST_NAME} bytes long; shorten it")
    is_plain = not PureWindowsPath(name).anchor and not {"", ".", ".."} & set(steps)
    home = os.path.realpath(folder.joinpath(*steps[:-1]))
    if not is_plain or not Path(home).is_relative_to(os.path.realpath(folder)):
        raise BadValueError(f'"{value}" leads outside the output folder; use a plain name')
    return name


def folded(name: str) -> str:
    return unicodedata.normalize("NFC", name).casefold()


def _path_text(value: object) -> str:
    if any(letter < " " for letter in values.name(value).strip()):
        raise BadValueError(f"{value!r} has a control character; write / between folders")
    try:
        os.fsencode(str(value))
    except UnicodeError as error:
        raise BadValueError(f"{value!a} cannot name a file in this locale; use UTF-8") from error
    return str(value).strip().replace("\\", "/")


def _as_on_disk(path: Path) -> Path:
    """Find a file as Windows and macOS do: in any letter case, however an accent is composed."""
    try:
        if path.exists() or path.parent == path:
            return path
        parent = _as_on_disk(path.parent)
        alike = [entry for entry in parent.iterdir() if folded(entry.name) == folded(path.name)]
    except OSError:
        return path  # The shot fails, with the reason, when its turn comes.
    return alike[0] if len(alike) == 1 else parent / path.name


def read_crowds(value: object) -> dict[int, Table] | None:
    """Read a shot's crowds, keyed by position so that they merge with the defaults."""
    if value is False:
        return None
    return dict(enumerate(map(_read_crowd, values.listed(value))))


def checked_crowds(crowds: dict[int, Table] | None, has_character: bool) -> list[Table]:
    """Check a shot's crowds, once the defaults have been merged in."""
    for table in (crowds or {}).values():
        kind = table.get("kind", "WALKERS")
        if "count" not in table:
            raise BadValueError("it has no count; add count = 50")
        if "models" not in table and not has_character:
            raise BadValueError(
                'it has no models; add models = ["..."], naming objects of the file'
            )
        if stray := sorted(unused_by(kind) & table.keys()):
            problem = f'kind = "{kind.lower()}" has no use for it; remove it, or change the kind'
            raise BadKeyError(stray[0], problem)
    return list((crowds or {}).values())


def _read_crowd(value: object) -> Table:
    if isinstance(value, dict):
        return read_table(value, CROWD_READERS)
    return {"count": values.count(value)}


def _seed(value: object) -> int:
    return values.count(value) if values.not_negative(value) else 0


def _distance(value: object) -> float:
    return values.length(value) if values.distance(value) else 0.0


def _share(value: object) -> float:
    text = str(value).strip()
    share = values.not_negative(text.removesuffix("%")) / (100 if text.endswith("%") else 1)
    if share > 0.9:
        raise BadValueError(f'"{value}" is too much; write up to 0.9, or "90%"')
    return share


def _angle(value: object) -> float:
    """Read an angle as radians. A bare 2 could be meant either way, so it needs its unit."""
    if (angle := values.angle(value)) < 0:
        raise BadValueError(f'"{value}" is below zero')
    if angle and str(value).strip()[-1] in "0123456789.":
        raise BadValueError(f'"{value}" has no unit; write it like "30deg" or "0.5rad"')
    return angle


CROWD_READERS: Readers = {
    "kind": partial(values.one_of, choices=NUMBERS),
    "models": partial(values.names, cure="name something to copy"),
    "count": values.count,
    "seed": _seed,
    "size": values.positive,
    **dict.fromkeys(("planet", "target", "ground", "obstacles"), values.name),
    **dict.fromkeys(("size_variation", "speed_variation"), _share),
    **dict.fromkeys(("spacing", "spread", "target_distance"), _distance),
    **dict.fromkeys(("inner_radius", "outer_radius"), _distance),
    **dict.fromkeys(("max_slope", "inclination"), _angle),
    **dict.fromkeys(("speed", "period", "tumble"), values.not_negative),
}
