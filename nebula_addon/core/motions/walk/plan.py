"""A walker's trajectory and layers: all of its walk that depends on the distant past."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np

from ...character.blend import Layer
from ...character.clips.clip import Gait
from ...character.ground_fit.batch import BatchGround
from ...character.schedule import lookahead_frames, schedule
from ...math.arrays import Floats, Matrices, end_to_end
from ...path.route import Route
from ...path.smoothed_path import Dimensions
from ...path.trajectory import Trajectory, Traveller, lay_on_ground
from ...world.bodies import RigidPose
from ...world.ground import Ground
from ..ballistic.arc import Takeoff


@dataclass(frozen=True)
class Walk:
    """A walker's settings, in scene units and seconds."""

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

    @property
    def is_planted(self) -> bool:
        return self.plant_feet and bool(self.gait.rig.legs) and not self.gait.problem


class Visit(NamedTuple):
    """A walker's time on one planet, and in the air after it."""

    planet: str
    ground: Ground
    first_step: int


class WalkPlan(NamedTuple):
    """A row for each of `steps`, in the frame of the planet visited and in the walker's units."""

    walk: Walk
    size: float
    steps: range  # from time zero; they begin with a run-up for the first footprints
    trajectory: Trajectory
    layers: list[Layer]
    crouch: Floats  # in leg lengths
    visits: list[Visit]
    hazards: list[tuple[int, str]]  # each with the step on which it is met
    lap_frames: int | None
    lost: Takeoff | None = None  # the take-off from which it never lands

    def rows(self, steps: range) -> slice:
        return slice(steps.start - self.steps.start, steps.stop - self.steps.start)


def plan_walk(
    walk: Walk, start_planet: RigidPose, size: float, fps: float, during: range
) -> WalkPlan:
    """Lay the route on the ground, and schedule the gait along it, setting off with `during`."""
    gait, rig, route = walk.gait, walk.gait.rig, walk.route
    steps = range(during.start - lookahead_frames(gait, fps) // 2, during.stop)
    rows = np.maximum(np.arange(steps.start, steps.stop), during.start)
    homes = np.array([leg.home for leg in rig.legs] or [np.zeros(3)])
    width, length, _ = homes.max(axis=0) - homes.min(axis=0)
    speed = None if walk.speed is None else walk.speed[rows] / (fps * size)
    traveller = Traveller(
        name=rig.skeleton.names[0],
        dimensions=Dimensions(rig.leg_length, rig.height, length / 2, width / 2),
        position=start_planet.position / size,
        frame=start_planet.frame,
        steps=np.arange(steps.start, steps.stop, dtype=float) - during.start,
        speed=np.full(len(steps), gait.walk.pace) if speed is None else speed,
        turn_rate=walk.turn_rate[rows] / fps,
        lean=walk.lean,
        fps=fps,
    )
    if route.points is not None:
        route = replace(route, points=route.points / size)
    trajectory, progress = lay_on_ground(traveller, route, replace(walk.ground, unit=size))
    layers = schedule(gait, trajectory, progress, fps, walk.is_planted, walk.phase)
    visits = [Visit(walk.planet, walk.ground, during.start)]
    hazards = [(during.start + step, text) for step, text in progress.hazards()]
    crouch = np.zeros(len(steps))
    return WalkPlan(
        walk, size, steps, trajectory, layers, crouch, visits, hazards, progress.lap_frames
    )


def joined(parts: Sequence[tuple[WalkPlan, range]]) -> tuple[Trajectory, list[Layer]]:
    """Some steps of each plan, end to end. All must play the same clips."""
    rows = [plan.rows(steps) for plan, steps in parts]

    def join(tracks: Sequence[Sequence[Any]]) -> list[Any]:
        fields = zip(*tracks, strict=True)
        return [end_to_end([v[r] for v, r in zip(field, rows, strict=True)]) for field in fields]

    trajectory, layers = Trajectory(*join([plan.trajectory for plan, _ in parts])), []
    for same in zip(*(plan.layers for plan, _ in parts), strict=True):
        time, weight, stride_scale = join([layer[1:4] for layer in same])
        layers.append(same[0]._replace(time=time, weight=weight, stride_scale=stride_scale))
    return trajectory._replace(airborne=trajectory.airborne.astype(bool)), layers


def ground_of(plans: Sequence[WalkPlan], steps: range) -> BatchGround:
    """The ground on these steps, for plans that make the same visits."""
    visits, sizes = plans[0].visits, np.array([plan.size for plan in plans])
    of_step = np.searchsorted([v.first_step for v in visits[1:]], np.array(steps), side="right")
    grounds = [visit.ground for visit in visits]
    return BatchGround(grounds, np.tile(of_step, len(plans)), sizes.repeat(len(steps)))
