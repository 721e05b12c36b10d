"""Clocks, and the memory of this process."""

import gc
import itertools
import resource
import statistics
import sys
import time
from collections.abc import Callable
from dataclasses import dataclass

import bpy
import psutil

from nebula_addon import api

from .scenes import Cast

_SHORT_SECONDS = 1.0

Run = Callable[[], float]  # it sets a scene up, and gives the seconds that its own work took


@dataclass(frozen=True)
class Stopwatch:
    repeats: int
    cpu: bool

    def now(self) -> float:
        return time.process_time() if self.cpu else time.perf_counter()

    def once(self, work: Callable[[], object]) -> float:
        gc.collect()
        start = self.now()
        work()
        return self.now() - start

    def medians(self, *runs: Run) -> list[float]:
        """They take turns, so that a machine whose speed drifts treats them alike."""
        rounds = [[run() for run in runs]]
        count = self.repeats * (5 if sum(rounds[0]) < _SHORT_SECONDS else 1)
        rounds += [[run() for run in runs] for _ in range(count - 1)]
        return [statistics.median(times) for times in zip(*rounds, strict=True)]

    def baking(
        self,
        cast: Cast,
        dress: Callable[[], object] | None = None,
        work: Callable[[], object] = api.bake,
    ) -> Run:
        return self._fresh(cast, cast.build, dress, work)

    def whole_job(self, cast: Cast) -> Run:
        return self._fresh(cast, cast.stand, None, cast.job)

    def setting_up(self, cast: Cast, dress: Callable[[], object] | None) -> Run:
        """With the update of the scene that shows the result."""
        return self._fresh(
            cast, cast.stand, dress, lambda: (cast.set_up(), bpy.context.view_layer.update()), False
        )

    def _fresh(
        self,
        cast: Cast,
        build: Callable[[], object],
        dress: Callable[[], object] | None,
        work: Callable[[], object],
        is_checked: bool = True,
    ) -> Run:
        """Each run is on a new scene, so nothing is cached. The first one's result is checked."""
        numbers = itertools.count()

        def run() -> float:
            build()
            if dress:
                dress()
            seconds = self.once(work)
            if next(numbers) == 0 and is_checked:
                cast.check()
            return seconds

        return run


def megabytes_now() -> float:
    return psutil.Process().memory_info().rss / 1e6


def megabytes_at_peak() -> float:
    unit = 1 if sys.platform == "darwin" else 1024
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * unit / 1e6
    return max(peak, megabytes_now())  # the kernel's count lags a little


def duration(seconds: float) -> str:
    return f"{seconds:.3g} s" if seconds >= 0.9995 else f"{1000 * seconds:.3g} ms"
