"""Several walkers as one array: their steps of time, laid end to end.

Most of a walk is worked out a step at a time, and does not care whose step it is. What does look
along time goes through `Lanes`, so that no walker feels the one that lies before it.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ...math.arrays import Floats, Indices

Window = Callable[[Floats], Floats]  # cuts some of the steps out of every lane


@dataclass(frozen=True)
class PoseBatch:
    count: int
    length: int  # steps in each

    @cached_property
    def of_row(self) -> Indices:
        return np.arange(self.count).repeat(self.length)

    def during(self, steps: slice, values: Floats) -> Floats:
        """A copy of these steps of every lane."""
        part = self.apart(values)[steps].copy(order="F")
        return part.reshape(len(part) * self.count, *part.shape[2:], order="F")

    def apart(self, values: NDArray[Any]) -> NDArray[Any]:
        """Shaped (steps, lanes, ...)."""
        return values.reshape(self.length, self.count, *values.shape[1:], order="F")

    def together(self, values: Floats) -> Floats:
        return values.reshape(self.length * self.count, *values.shape[2:], order="F")

    def along(self, smooth: Callable[[Floats, float], Floats], values: Floats, by: float) -> Floats:
        """One of the filters of `signals`, on each lane by itself."""
        return self.together(smooth(self.apart(values), by))
