"""The state and the problems of every actor, worked out a little at a time.

Panels only look the answers up, so drawing costs the same with one actor as with a thousand.
"""

import time
from collections import Counter
from typing import NamedTuple

from bpy.types import Scene

from ...core.errors import Problem
from ...engine import events
from ...engine.cache import cache_of
from ..baking.status import Stamps, Status, listed
from ..floating_origin.jitter import far_out
from .problems import Diagnostic, actor_problems, physics_problems, source_problems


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
