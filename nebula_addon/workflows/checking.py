"""The state and the problems of every actor, each problem traced to the setting that causes it.

They are worked out a little at a time. Panels only look the answers up, so drawing costs the same
with one actor as with a thousand.
"""

import time
from collections import Counter
from collections.abc import Iterator
from typing import Any, NamedTuple

from bpy.types import Object, Scene

from ..core.errors import ITSELF, NebulaError, Problem
from ..engine import events
from ..engine.cache import cache_of
from ..kinds import check_actor
from ..scene import checks
from ..scene.bakes.record import is_baked
from ..scene.properties import is_driven, scene_settings, settings, uses_nebula
from ..scene.reader import SceneReader
from ..scene.timing import animation_range
from .baking.advice import advice_for, source_advice
from .baking.status import Stamps, Status, listed
from .environment import physics
from .floating_origin.jitter import far_out


class Diagnostic(NamedTuple):
    """A problem as a panel shows it."""

    owner: str  # the name of the object or scene to put right
    setting: str  # a path under its `nebula`; empty if no one setting is to blame
    text: str  # with settings called by their labels
    is_error: bool


def actor_problems(reader: SceneReader, actor: Object) -> list[Diagnostic]:
    """An actor's problems, from what the preview has solved, or else from its settings."""
    if not is_driven(actor):
        return []
    is_live = scene_settings(reader.scene).live and not is_baked(actor)
    outcome = cache_of(reader.scene).latest(actor) if is_live else None
    if isinstance(outcome, NebulaError):
        return [diagnose(reader.scene, actor, outcome.problem, is_error=True)]
    try:
        check_actor(reader, actor)
        if is_live:
            checks.check_editable(actor, while_tweaking=True)
        notices = [*outcome.notices, *advice_for(reader, actor, outcome)] if outcome else []
    except NebulaError as error:
        return [diagnose(reader.scene, actor, error.problem, is_error=True)]
    return [diagnose(reader.scene, actor, notice, is_error=False) for notice in notices]


def source_problems(reader: SceneReader) -> Iterator[Diagnostic]:
    for source in reader.sources:
        try:
            checks.check_source(source)
        except NebulaError as error:
            yield diagnose(reader.scene, source, error.problem, is_error=True)
    for notice in source_advice(reader):
        yield diagnose(reader.scene, reader.scene.objects[notice.owner], notice, is_error=False)


def physics_problems(reader: SceneReader) -> dict[str, Diagnostic]:
    """The scene gravity and force fields that no longer fit the scene, by name."""
    scene, found = reader.scene, {}
    if not (uses_nebula(scene) and scene.is_editable):
        return {}
    own = scene_settings(scene).physics
    for name, setting, is_there, outdated in (
        ("Scene Gravity", "physics.actor", own.has_keyed_gravity, physics.gravity_outdated),
        ("Force Fields", "physics.planet", own.has_fields, physics.fields_outdated),
    ):
        try:
            if is_there and (reason := outdated(reader, *animation_range(scene))):
                text = f"Out of date: {reason}. Press the button below, or Bake"
                found[name] = Diagnostic(scene.name, setting, text, is_error=False)
        except NebulaError as error:
            problem = diagnose(scene, scene, error.problem, is_error=True)
            found[name] = problem._replace(setting=problem.setting or setting)
    return found


def diagnose(scene: Scene, subject: Object | Scene, problem: Problem, is_error: bool) -> Diagnostic:
    """Place a problem that `subject` ran into on the panel of its owner, if that has one."""
    owner = scene.objects.get(problem.owner) if isinstance(subject, Object) else None
    if not (owner := subject if subject.name == problem.owner else owner):
        return Diagnostic(subject.name, "", str(problem), is_error)
    own = settings(owner) if isinstance(owner, Object) else scene_settings(owner)
    label = "it" if problem.setting == ITSELF else _label(own, problem.setting) or problem.setting
    text = problem.sentence(label)
    for path in problem.mentions:
        text = text.replace(path, _label(own, path) or path)
    setting = next((path for path in (problem.setting, *problem.mentions) if _label(own, path)), "")
    return Diagnostic(owner.name, setting, text, is_error)


def _label(own: Any, path: str) -> str | None:
    group_path, _, name = path.rpartition(".")
    try:
        group = own.path_resolve(group_path) if group_path else own
    except ValueError:
        return None
    found = group.bl_rna.properties.get(name) if hasattr(group, "bl_rna") else None
    return found.name if found else None


class Entry(NamedTuple):
    state: Status
    problems: list[Diagnostic]

    @property
    def error(self) -> Diagnostic | None:
        return next((problem for problem in self.problems if problem.is_error), None)

    @property
    def label(self) -> str:
        return "Problem" if self.error else self.state.value


class StatusCache:
    """One scene's states and problems. It holds names only, so it is safe across an undo."""

    def __init__(self) -> None:
        self.entries: dict[str, Entry] = {}  # by `name_full`
        self.counts: Counter[Status] = Counter()
        self.failing = 0
        self.sources: list[str] = []
        self.jitter: Problem | None = None
        self.physics: dict[str, Diagnostic] = {}  # by part
        # By the name of the object to put right, whichever actor ran into them.
        self.problems: dict[str, list[Diagnostic]] = {}
        self._of_sources: list[Diagnostic] = []
        self._waiting: list[str] | None = None

    def shown(self) -> object:
        """A value that differs whenever a panel would."""
        return dict(self.entries), self.sources, self.problems, self.jitter, self.physics

    def restart(self) -> None:
        """The old answers stand until new ones replace them."""
        self._waiting = None

    @property
    def is_done(self) -> bool:
        return self._waiting == []

    def advance(self, scene: Scene, seconds: float = float("inf")) -> None:
        with events.paused():
            reader = cache_of(scene).look_at(scene)
            if self._waiting is None:
                names = dict.fromkeys(obj.name_full for obj in listed(scene))
                self.entries = {name: e for name, e in self.entries.items() if name in names}
                self.sources = [source.name for source in reader.sources]
                self.jitter = far_out(scene) if names or self.sources else None
                self._of_sources = list(source_problems(reader))
                self._waiting = list(reversed(names))
            objects, stamps = {obj.name_full: obj for obj in reader.objects}, Stamps(reader)
            deadline = time.perf_counter() + seconds
            while self._waiting:
                if actor := objects.get(self._waiting.pop()):
                    entry = Entry(stamps.state_of(actor), actor_problems(reader, actor))
                    self.entries[actor.name_full] = entry
                if time.perf_counter() > deadline:
                    break
            if not self._waiting:
                self.physics = physics_problems(reader)
        self._sum_up()

    def _sum_up(self) -> None:
        entries = self.entries.values()
        self.counts = Counter(entry.state for entry in entries if not entry.error)
        self.failing = len(entries) - self.counts.total()
        self.problems = {}
        found = [*self._of_sources, *(problem for entry in entries for problem in entry.problems)]
        for problem in dict.fromkeys(found):
            self.problems.setdefault(problem.owner, []).append(problem)
