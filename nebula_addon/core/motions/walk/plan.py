"""One walker's way and pace from time zero on: all of its walk that depends on the distant past."""

from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from ...character.clips.clip import Gait
from ...character.schedule import Playing, lookahead_frames, playing_along
from ...math.arrays import Floats, Matrices
from ...math.local_frame import frames_of
from ...math.transforms import invert, origin, size_and_shape
from ...path.smoothed_path import Dimensions
from ...path.trajectory import Passage, Route, Traveller, lay_on_ground
from ...world.ground import Ground

_MOST_NOTICES = 10


@dataclass(frozen=True)
class Walk:
    """An actor's settings, in scene units and seconds."""

    planet: str
    planet_world: Matrices  # without its scale; one a frame of the timeline
    ground: Ground
    gait: Gait
    route: Route
    # From time zero on, and for at least `lookahead_frames` past the timeline.
    turn_rate: Floats
    speed: Floats | None = None  # None is the clip's own pace
    plant_feet: bool = True
    lean: float = 0.0
    phase: float = 0.0  # the share of its cycle at which it starts
    crouch: Floats | None = None  # in leg lengths, from time zero on

    @property
    def is_planted(self) -> bool:
        return self.plant_feet and bool(self.gait.legs) and not self.gait.problem


class WalkPlan(NamedTuple):
    """Its arrays begin with a run-up for the first footprints."""

    settings: Walk
    size: float
    run_up: int
    passage: Passage
    playing: Playing

    def notices(self, last: int) -> list[tuple[str, int | None]]:
        """Up to this step, each with its own. Steps are counted from time zero."""
        notices: list[tuple[str, int | None]] = []
        if problem := self.settings.gait.problem:
            notices.append((f"{problem}, so it travels without planting its feet", None))
        distance = self.passage.distance[self.run_up : self.run_up + last + 1]
        met = sorted(
            (int(np.searchsorted(distance, at)), text)
            for text, at in self.passage.path.hazards
            if distance[0] <= at <= distance[-1]
        )
        return notices + [(text, step) for step, text in met[:_MOST_NOTICES]]


def journey_of(settings: Walk, own_world: Matrices, start_index: int, fps: float) -> WalkPlan:
    """`own_world` is the holder's own matrix at time zero."""
    outing = _set_off(settings, invert(settings.planet_world[start_index]) @ own_world, fps)
    size, route = outing.ground.unit, settings.route
    if route.points is not None:
        route = replace(route, points=route.points / size)
    passage = lay_on_ground(outing, route)
    playing = playing_along(settings.gait, outing, passage, settings.is_planted, settings.phase)
    return WalkPlan(settings, size, int(-outing.steps[0]), passage, playing)


def _set_off(settings: Walk, own_planet: Matrices, fps: float) -> Traveller:
    """Put the settings in the walker's own units."""
    gait = settings.gait
    size, _ = size_and_shape(own_planet)
    steps = np.arange(-(lookahead_frames(gait, fps) // 2), len(settings.turn_rate))
    speed = np.full_like(settings.turn_rate, gait.walk.pace)
    speed = speed if settings.speed is None else settings.speed / (fps * size)
    homes = np.array([leg.home for leg in gait.legs] or [np.zeros(3)])
    width, length, _ = homes.max(axis=0) - homes.min(axis=0)
    return Traveller(
        name=gait.skeleton.names[0],
        ground=replace(settings.ground, unit=size),
        dimensions=Dimensions(gait.leg_length, gait.height, length / 2, width / 2),
        position=origin(own_planet) / size,
        frame=frames_of(own_planet[None], gait.axes)[0],
        steps=steps.astype(float),
        speed=speed.take(steps, mode="clip"),
        turn_rate=settings.turn_rate.take(steps, mode="clip") / fps,
        fps=fps,
    )
