"""Clocks, and the memory of this process."""

import gc
import resource
import sys
import time
from collections.abc import Callable
from dataclasses import dataclass

import psutil

from nebula_addon import api

from .scenes import Cast

_LONG_SECONDS = 5.0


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

    def best(self, run: Callable[[], float]) -> float:
        """Of several runs. One that is long is steady enough without."""
        first = run()
        return min([first, *(run() for _ in range(self.repeats - 1) if first < _LONG_SECONDS)])

    def bake(self, cast: Cast, dress: Callable[[], object] = lambda: None) -> float:
        """Each run is on a new scene, so nothing is cached."""

        def run() -> float:
            cast.build()
            dress()
            return self.once(api.bake)

        seconds = self.best(run)
        cast.check()
        return seconds


def megabytes_now() -> float:
    return psutil.Process().memory_info().rss / 1e6


def megabytes_at_peak() -> float:
    unit = 1 if sys.platform == "darwin" else 1024
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * unit / 1e6


def duration(seconds: float) -> str:
    return f"{seconds:.3g} s" if seconds >= 0.9995 else f"{1000 * seconds:.3g} ms"
