"""From a call to its jobs. Outputs that would harm an input or each other are refused here."""

import os
from argparse import Namespace
from dataclasses import fields, replace
from fnmatch import fnmatchcase
from pathlib import Path
from typing import Any

from ..core.errors import NebulaError
from ..workflows.atomic_write import check_writable
from . import limits, values
from .jobs import FIGURES, Job
from .paths import expanded
from .shots import folded, read_shots, with_clip_files


def jobs_of(options: Namespace) -> list[Job]:
    given: dict[str, Any] = {
        field.name: str(value.absolute()) if isinstance(value, Path) else value
        for field in fields(Job)
        if (value := getattr(options, field.name, None)) is not None
    }
    if options.command == "run":
        jobs = _shots(options, given)
    elif options.command == "walk":
        character, *others = expanded(options.character)
        if others:
            raise NebulaError(f'"{options.character}" matches several files', "name one")
        job = Job("walk", str(character), str(character.absolute()), **given)
        jobs = [with_clip_files(job, Path.cwd())]
    else:
        jobs = _files(options, given)
    if "export_only" in given and not any(job.export for job in jobs):
        raise NebulaError("--export-only has nothing to apply to", "add --export glb, or the like")
    for job in jobs:
        _check_walk(job)
    _refuse_clashes(jobs, options)
    for folder in dict.fromkeys(path.parent for job in jobs for path in job.outputs):
        check_writable(folder)
    return jobs


def _shots(options: Namespace, given: dict[str, Any]) -> list[Job]:
    return [
        replace(
            job,
            export=sorted({*job.export, *given.get("export", ())}),
            export_only=given.get("export_only", job.export_only),
            time_limit=given.get("time_limit", job.time_limit),
            allow_scripts=options.allow_scripts,
            overwrite_input=options.overwrite_input,
        )
        for job in _chosen(read_shots(options.shots, options.output), options.only)
    ]


def _check_walk(job: Job) -> None:
    where = f"{job.place}: " if job.place else ""
    if job.kind == "walk" and job.frames and job.frames[0] < 0:
        raise NebulaError(f"{where}a walk cannot start before frame 0", "start it later")
    for name in ("via", "loop", "idle", "run") if job.as_animated else ():
        if getattr(job, name) or name in job.clip_files:
            cause = f"{where}--{name} has no use with --as-animated, where the clip decides"
            raise NebulaError(cause, "remove one")


def _chosen(jobs: list[Job], patterns: list[str] | None) -> list[Job]:
    """The shots that --only names. A shot's very name is no pattern, whatever is in it."""
    if patterns is None:
        return jobs
    names, wanted = [job.name for job in jobs], set()
    for pattern in (text.replace("\\", "/") for text in patterns):
        exact = [name for name in names if folded(name) == folded(pattern)]
        if not (found := exact or [n for n in names if fnmatchcase(folded(n), folded(pattern))]):
            raise NebulaError(f'--only "{pattern}" names no shot', values.hint(pattern, names))
        wanted.update(found)
    return [job for job in jobs if job.name in wanted]


def _files(options: Namespace, given: dict[str, Any]) -> list[Job]:
    files = [path for given_path in options.files for path in expanded(given_path)]
    if len(files) > limits.SHOTS:
        raise NebulaError(f"that is over {limits.SHOTS:,} files", "make several calls")
    if options.command == "check":
        most = {name: getattr(options, f"max_{name}") for name in FIGURES}
        given["thresholds"] = {name: value for name, value in most.items() if value is not None}
    jobs = [Job(options.command, str(p), str(p.absolute()), **given) for p in files]
    if options.command == "bake" and len(jobs) > 1 and _is_blend_name(options.output):
        cause = f'several inputs would be written to "{options.output}"'
        raise NebulaError(cause, "give -o a folder")
    if options.command == "check" or _is_blend_name(options.output):
        return jobs
    return [replace(job, output=str(Path(given["output"], Path(job.source).name))) for job in jobs]


def _is_blend_name(path: Path) -> bool:
    return path.suffix.lower() == ".blend" and not path.is_dir()


def _refuse_clashes(jobs: list[Job], options: Namespace) -> None:
    readers: dict[object, list[Job]] = {}
    for job in jobs:
        for path in job.inputs:
            readers.setdefault(identity(path), []).append(job)
    writers: dict[str, Job] = {}
    for job in jobs:
        where = f"{job.place}: " if job.place else ""
        for path in job.outputs:
            # Letter case counts for nothing, as the folder may be on, or go to, any system.
            if (first := writers.setdefault(_spelling(path), job)) is not job:
                earlier = f" ({first.place})" if first.place else ""
                cause = (
                    f'{where}"{job.name}" and "{first.name}"{earlier} would both be '
                    f'written to "{path}"'
                )
                raise NebulaError(cause, "give each a name of its own")
            needing = readers.get(identity(path), [])
            if needing and not job.overwrite_input:
                raise NebulaError(where + overwrite_refusal(path))
            if other := next((one for one in needing if one is not job), None):
                cause = f'{where}"{job.name}" would replace "{path}", which "{other.name}" reads'
                raise NebulaError(cause, "choose another output")
    if report := getattr(options, "report", None):
        is_shot_file = "shots" in options and identity(report) == identity(options.shots)
        if is_shot_file or identity(report) in readers or _spelling(report) in writers:
            cause = f'"{report}" is also an input or an output'
            raise NebulaError(cause, "choose another --report")


def overwrite_refusal(path: Path) -> str:
    return f'"{path}" is also an input; choose another output, or give --overwrite-input'


def identity(path: Path) -> object:
    """Return a key that is the same for any two names of one file."""
    try:
        status = path.stat()
    except OSError:
        return os.path.realpath(path)
    return status.st_dev, status.st_ino


def _spelling(path: Path) -> str:
    return folded(os.path.realpath(path))
