"""From a call to its jobs. Outputs that would harm an input or each other are refused here."""

import os
from argparse import Namespace
from dataclasses import fields, replace
from pathlib import Path
from typing import Any

from ..core.errors import NebulaError
from . import limits
from .jobs import FIGURES, Job
from .shots import folded, read_shots


def jobs_of(options: Namespace) -> list[Job]:
    given: dict[str, Any] = {
        field.name: str(value.absolute()) if isinstance(value, Path) else value
        for field in fields(Job)
        if (value := getattr(options, field.name, None)) is not None
    }
    if options.command == "run":
        jobs = _shots(options, given)
    elif options.command == "walk":
        jobs = [Job("walk", str(options.character), str(options.character.absolute()), **given)]
    else:
        jobs = _files(options, given)
    _refuse_clashes(jobs, options)
    return jobs


def _shots(options: Namespace, given: dict[str, Any]) -> list[Job]:
    return [
        replace(
            job,
            export=sorted({*job.export, *given.get("export", ())}),
            time_limit=given.get("time_limit", job.time_limit),
            allow_scripts=options.allow_scripts,
            overwrite_input=options.overwrite_input,
        )
        for job in read_shots(options.shots, options.output)
    ]


def _files(options: Namespace, given: dict[str, Any]) -> list[Job]:
    if len(options.files) > limits.SHOTS:
        raise NebulaError(f"that is over {limits.SHOTS:,} files", "make several calls")
    if options.command == "check":
        most = {name: getattr(options, f"max_{name}") for name in FIGURES}
        given["thresholds"] = {name: value for name, value in most.items() if value is not None}
    jobs = [Job(options.command, str(p), str(p.absolute()), **given) for p in options.files]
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
