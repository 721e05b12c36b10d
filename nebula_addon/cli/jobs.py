"""One shot's work, and what came of it. Both cross to other processes as JSON."""

import json
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any, Literal, Self

from .values import EXPORTS

Status = Literal["done", "skipped", "failed", "cancelled"]
FIGURES = {"slide": "%", "sink": "%", "turn": "rad/s", "lag": "s"}  # with their units
CLIPS = {"action": "walk", "idle": "idle", "run": "run"}  # fields, with what such a clip is called
Figures = dict[str, dict[str, float]]  # of one actor: the value and the worst frame of each


@dataclass(frozen=True)
class Job:
    """One shot's work. Paths are absolute, so they hold on any machine that shares the storage."""

    kind: Literal["walk", "bake", "check"]
    name: str
    source: str  # the .blend file or the character
    output: str | None = None
    place: str = ""  # in the shot file, if it comes from one
    planet: str | None = None
    radius: float | None = None
    height: float | None = None
    # Each names a clip: of the character's file, or of the one in `clip_files`.
    action: str | None = None
    idle: str | None = None
    run: str | None = None
    clip_files: dict[str, str] = field(default_factory=dict)
    fps: float | None = None
    start: list[float] | None = None  # a latitude and a longitude; all angles are in degrees
    heading: float | None = None
    via: list[list[float]] = field(default_factory=list)
    loop: bool = False
    as_animated: bool = False
    seconds: float | None = None
    preview: str | None = None
    frames: tuple[int, int] | None = None
    objects: list[str] | None = None
    export: list[str] = field(default_factory=list)
    export_only: list[str] | None = None
    set: dict[str, dict[str, Any]] = field(default_factory=dict)  # by object
    scene: dict[str, Any] = field(default_factory=dict)
    crowd: list[dict[str, Any]] = field(default_factory=list)  # the settings of each
    thresholds: dict[str, float] = field(default_factory=dict)  # by figure
    allow_scripts: bool = False
    overwrite_input: bool = False
    time_limit: float | None = None

    @property
    def inputs(self) -> list[Path]:
        clips = (self.clip_files.get(role) for role in CLIPS)
        return [Path(path) for path in (self.source, self.planet, *clips) if path]

    @property
    def outputs(self) -> list[Path]:
        """The files that the job writes, with the .blend file first."""
        if self.output is None:
            return []
        blend = Path(self.output)
        exports = [blend.with_suffix(f".{kind}") for kind in EXPORTS if kind in self.export]
        return [blend, *exports, *([Path(self.preview)] if self.preview else [])]

    def dumps(self) -> str:
        return json.dumps(asdict(self), sort_keys=True, default=str)

    @classmethod
    def loads(cls, text: str) -> Self:
        return cls(**json.loads(text))


@dataclass
class Outcome:
    status: Status = "done"
    seconds: float = 0.0
    outputs: list[str] = field(default_factory=list)
    errors: list[str] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)
    quality: dict[str, Figures] = field(default_factory=dict)  # by actor
    summary: str = ""
    # For --resume. A path that is relative starts at the output's folder.
    read: list[str] = field(default_factory=list)  # the files that its inputs refer to
    sequences: list[str] = field(default_factory=list)  # likewise, each with frames or tiles
    written: list[str] = field(default_factory=list)  # the side files of its exports

    def dumps(self) -> str:
        return json.dumps(asdict(self))

    @classmethod
    def loads(cls, text: str) -> Self:
        return cls(**json.loads(text))


def failure(problem: str) -> Outcome:
    return Outcome("failed", errors=[problem])
