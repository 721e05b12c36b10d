"""What a user waits for beside a bake, each against a smaller case or a baked scene."""

import tempfile
from collections.abc import Callable
from pathlib import Path

import bpy
import numpy as np
from bpy.types import Object

from nebula_addon import api
from support.scenes import add_box

from .growth import show_preview
from .measuring import Stopwatch, duration
from .preview import edit
from .scenes import Cast, OneByOne, Ring, Scattered, Walkers

HEADING = ("case", "against", "time", "against that", "ratio")
_PLAYED_FRAMES = 100
Row = tuple[str, ...]


def _row(case: str, against: str, time: float, other: float) -> Row:
    return case, against, duration(time), duration(other), f"{time / other:.1f}"


def set_up(live: bool, watch: Stopwatch) -> list[Row]:
    runs = (
        watch.setting_up(OneByOne(count, 250), show_preview if live else None)
        for count in (100, 10)
    )
    case = f"Walk on Planet for 100 copies in turn, preview {'on' if live else 'off'}"
    return [_row(case, "10 copies", *watch.medians(*runs))]


def with_prop(watch: Stopwatch) -> list[Row]:
    cast = Walkers(20, 250)

    def add_prop() -> None:
        props = bpy.data.collections.new("Props")
        props.objects.link(add_box("Step", (0, -2, 0), (1, 1, 0.2)))
        for walker in cast.actors:
            walker.nebula.walk.ground = props
        bpy.context.scene.frame_set(1)

    times = watch.medians(watch.baking(cast, add_prop), watch.baking(cast))
    return [_row("a bake of 20 walkers with a still prop", "no prop", *times)]


def crowd(large: Cast, small: Cast, name: str, watch: Stopwatch) -> list[Row]:
    times, others = _life_of(large, watch), _life_of(small, watch)
    return [
        _row(f"{name} of {large.count:,}: {step}", f"{small.count:,}", times[step], others[step])
        for step in times
    ]


def _life_of(cast: Cast, watch: Stopwatch) -> dict[str, float]:
    """Each step is timed with the update of the scene after it, and with the preview on."""

    def timed(work: Callable[[], object]) -> float:
        return watch.once(lambda: (work(), bpy.context.view_layer.update()))

    cast.stand()
    times = {"scatter": timed(cast.set_up)}
    with tempfile.TemporaryDirectory() as folder:
        path = str(Path(folder, "crowd.blend"))
        times["save"] = timed(lambda: bpy.ops.wm.save_as_mainfile(filepath=path))
    times["bake"] = timed(api.bake)
    times["clear"] = timed(api.clear)
    cast.check()
    return times


def ring(count: int, watch: Stopwatch) -> list[Row]:
    return crowd(Ring(count), Ring(count // 10), "a ring", watch)


def walkers(count: int, watch: Stopwatch) -> list[Row]:
    return crowd(Scattered(count, 100), Scattered(count // 10, 100), "a crowd", watch)


def live_walkers(watch: Stopwatch) -> list[Row]:
    cast = Walkers(100, 250)
    cast.build()
    show_preview()
    played = _frame_time(watch)
    edited = np.median([watch.once(lambda: edit(walker)) for walker in cast.actors[:9]])  # noqa: B023
    slowed = np.median([watch.once(lambda: _slow(walker)) for walker in cast.actors[:9]])  # noqa: B023
    moved = np.median([watch.once(lambda: edit(cast.planet)) for _ in range(3)])
    api.bake()
    baked = _frame_time(watch)
    cast.check()
    return [
        _row(case, "a frame of them baked", float(time), baked)
        for case, time in (
            ("a played frame of 100 live walkers", played),
            ("moving one of them", edited),
            ("changing the speed of one", slowed),
            ("moving their planet", moved),
        )
    ]


def _slow(walker: Object) -> None:
    walker.nebula.walk.speed = 1.1
    bpy.context.view_layer.update()


def _frame_time(watch: Stopwatch) -> float:
    scene = bpy.context.scene
    scene.frame_set(1)
    frames = range(2, _PLAYED_FRAMES + 2)
    time = watch.once(lambda: list(map(scene.frame_set, frames))) / len(frames)
    scene.frame_set(1)
    return time
