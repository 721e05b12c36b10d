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

_SHORT_SECONDS, _LONG_SECONDS = 0.03, 5.0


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
        """Of several runs: one if it is long, and ten times as many if it is very short."""
        times = [run()]
        if times[0] < _LONG_SECONDS:
            count = self.repeats * (10 if times[0] < _SHORT_SECONDS else 1)
            times += [run() for _ in range(count - 1)]
        return min(times)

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
