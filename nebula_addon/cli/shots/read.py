"""Read a shot file into jobs. Whatever is wrong here stops the run before it starts."""

from functools import partial
from pathlib import Path

from ...core.errors import NebulaError
from .. import limits, values
from ..jobs import Job
from ..values import BadValueError
from .crowds import checked_crowds, read_crowds
from .paths import input_path, output_name
from .tables import BadKeyError, Readers, Table, as_table, flattened, merged, read_table
from .text import Section, ShotText

_VERSION = 1
_ONLY_FOR = {
    "character": {"planet", "radius", "height", "action", "seconds"},
    "file": {"frames", "objects"},
}
_FLAGS_OF_THE_RUN = {"output", "jobs", "scheduler", "resume", "report", "verbose"}
_FLAGS_OF_THE_RUN |= {"allow_scripts", "overwrite_input"}


def read_shots(path: Path, folder: Path) -> list[Job]:
    text, folder = ShotText(path), folder.absolute()
    # A newer format explains any unknown key, so the version is read first.
    entries = dict(sorted(text.tables.items(), key=lambda item: values.plain(item[0]) != "version"))
    top = _read(text, None, entries, {"version": _version, "defaults": as_table, "shot": _shots})
    if not top.get("shot"):
        raise NebulaError(f"{path}: it has no shots", "add a [[shot]] table")
    if len(top["shot"]) > limits.SHOTS:
        raise NebulaError(f"{path}: it has over {limits.SHOTS:,} shots", "split it up")
    shared = _shared_readers(path.absolute().parent, folder)
    defaults = _read(text, "defaults", top.get("defaults", {}), shared)
    readers: Readers = {"name": partial(output_name, folder), **shared}
    return [
        _job(text, index, _read(text, index, table, readers), defaults, folder)
        for index, table in enumerate(top["shot"])
    ]


def _read(text: ShotText, section: Section, entries: Table, readers: Readers) -> Table:
    try:
        return read_table(entries, readers, _FLAGS_OF_THE_RUN)
    except BadKeyError as error:
        raise _mistake(text, section, error) from error


def _mistake(text: ShotText, section: Section, error: BadKeyError) -> NebulaError:
    return NebulaError(f"{text.place(section, *error.keys)}: {error}")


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
        raise _mistake(text, index, BadKeyError(stray[0], problem))
    shot = {k: v for k, v in merged(defaults, own).items() if k not in {other, *_ONLY_FOR[other]}}
    stem = name.removesuffix(".blend")
    if (preview := shot.pop("preview", False)) is True:
        preview = f"{stem}.mp4"
    try:
        shot["crowd"] = checked_crowds(shot.get("crowd"), source == "character")
    except BadValueError as error:
        raise _mistake(text, index, BadKeyError("crowd", error)) from error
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
        "action": values.name,
        "seconds": values.positive,
        "preview": preview,
        "frames": values.frame_range,
        "objects": partial(values.names, cure="remove it to bake everything"),
        "export": lambda value: sorted(set(map(values.export_format, values.listed(value)))),
        "time_limit": values.positive,
        "set": lambda value: {name: flattened(own) for name, own in as_table(value).items()},
        "scene": flattened,
        "crowd": read_crowds,
    }
