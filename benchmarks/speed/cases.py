"""Every case by name, in the tables that they are printed in."""

import os
from collections.abc import Callable
from functools import partial
from typing import NamedTuple

from . import against_blender, growth, preview, waiting
from .measuring import Stopwatch
from .scenes import Capture, Objects, Walkers


class Table(NamedTuple):
    heading: tuple[str, ...]
    cases: dict[str, Callable[[Stopwatch], tuple[str, ...] | list[tuple[str, ...]]]]


_CASTS = {
    "object": Objects(1, 1000),
    "100-objects": Objects(100, 250),
    "1000-objects": Objects(1000, 250),
    "mannequin": Walkers(1, 1500),
    "100-mannequins": Walkers(100, 250),
    "rigify": Walkers(1, 1500, "Rigify IK"),
}
if "NEBULA_TEST_DATA" in os.environ:
    _CASTS["robot"] = Walkers(1, 1500, "GodotRobot.glb")
    _CASTS["100-robots"] = Walkers(100, 250, "GodotRobot.glb")
    _CASTS["capture"] = Capture(1500)

_beside = partial(growth.dressed, Objects(100, 250))
_GROWTH = {
    "object-frames": partial(growth.tenfold, Objects(100, 250), Objects(100, 2500)),
    "crowd-frames": partial(growth.tenfold, Objects(1000, 1000), Objects(1000, 10_000)),
    "object-count": partial(growth.tenfold, Objects(100, 250), Objects(1000, 250)),
    "walker-frames": partial(growth.tenfold, Walkers(1, 1500), Walkers(1, 15_000)),
    "walker-count": partial(growth.tenfold, Walkers(10, 250), Walkers(100, 250)),
    "million-faces": partial(growth.million_faces, Walkers(10, 250)),
    "heavy-mesh": partial(_beside, "a million deforming faces beside them", growth.add_sea),
    "many-props": partial(_beside, "1,000 keyed props beside them", growth.add_props),
    "evaluated": partial(growth.evaluation, Objects(100, 250)),
    "previewed": partial(
        growth.dressed, Objects(1000, 250), "the preview showing", growth.show_preview
    ),
}
_LIVE = {
    "live-objects": partial(preview.respond, Objects(100, 250), Objects(100, 10_000)),
    "live-walkers": partial(preview.respond, Walkers(10, 250), Walkers(10, 10_000)),
}
_WAITING = {
    "set-up": partial(waiting.set_up, False),
    "live-set-up": partial(waiting.set_up, True),
    "prop": waiting.with_prop,
    "ring": partial(waiting.ring, 5000),
    "largest-ring": partial(waiting.ring, 10_000),
    "largest-crowd": partial(waiting.walkers, 1000),
    "100-live": waiting.live_walkers,
}

TABLES = {
    "bake": Table(
        against_blender.HEADING,
        {name: partial(against_blender.compare, cast) for name, cast in _CASTS.items()},
    ),
    "waiting": Table(waiting.HEADING, _WAITING),
    "growth": Table(growth.HEADING, _GROWTH),
    "memory": Table(
        growth.MEMORY_HEADING,
        {
            "short-shot": partial(growth.memory, Objects(1000, 1000)),
            "long-shot": partial(growth.memory, Objects(1000, 10_000)),
        },
    ),
    "live": Table(preview.HEADING, _LIVE),
}
