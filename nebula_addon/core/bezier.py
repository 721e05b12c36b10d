"""Bézier curves of one value over frames, as Blender's F-curves are."""

from typing import NamedTuple

from .arrays import Floats


class Bezier(NamedTuple):
    """Each is shaped (keys, 2): a frame and a value."""

    keys: Floats
    left_handles: Floats
    right_handles: Floats
