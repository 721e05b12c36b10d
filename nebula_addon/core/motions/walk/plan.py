"""A walker's trajectory and layers, through any jumps: all that depends on the distant past."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import groupby
from typing import Any, NamedTuple

import numpy as np

from ...character.blend import Layer, blend
from ...character.clips.clip import Clip, Gait
from ...character.foot_events import FootprintEdit
from ...character.gravity_effect import (
    CLIP_GRAVITY,
    WEAKEST,
    loping_speed,
    tempo_under,
    units_to_a_metre,
)
from ...character.ground_fit.batch import BatchGround, PoseBatch
from ...character.ground_fit.bounce import Falling
from ...character.jumping import Flight, perform_jumps, pushing_off, touching_down
from ...character.posture import Posture, leaning, loping, treading_clear, trudging, turning
from ...character.schedule import Tempo, lookahead_frames, schedule
from ...math.arrays import Floats, Matrices, end_to_end, length, smoothstep
from ...math.local_frame import UP
from ...math.rigid import Rigid
from ...math.signals import Gaps, sample
from ...math.transforms import invert, rigid
from ...path.ground_path import Dimensions
from ...path.moving_ground import lay_on_moving_ground
from ...path.route import Route, resumed
from ...path.trajectory import Trajectory, Traveller
from ...world.bodies import RigidPose
from ...world.ground import Ground
from ...world.pieces import assembly_of
from ..acts.detour import Staged, halting, with_halts
from ..acts.halts import Acts, Halt
from ..ballistic import Jumps, Landing, Takeoff, flown, leap

_OTHER_TEMPO = 0.05
_NEVER = 10**9
_FOLLOW_THROUGH_SECONDS = 0.08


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
    gravity_effect: float = 0.0
    weight: float = 0.0
    # On the same steps as the turn rate, for each planet that it may come to and that has any.
    gravity: Mapping[str, Floats] = field(default_factory=dict)
    acts: Acts | None = None
    footprints: tuple[FootprintEdit, ...] = ()

    @property
    def halts(self) -> list[Halt]:
        return self.acts.halts if self.acts else []

    @property
    def is_planted(self) -> bool:
        return self.plant_feet and bool(self.gait.rig.legs) and not self.gait.problem


class Visit(NamedTuple):
    """A walker's time on one planet and over it, until it lands on another."""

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
    posture: Posture
    falling: Falling
    visits: list[Visit]
    hazards: list[tuple[int, str]]  # each with the step on which it is met
    lap_frames: int | None
    lost: Takeoff | None = None  # the take-off from which it never lands
    staged: tuple[Staged, ...] = ()  # its halts, each where it comes to stand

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
    own_gravity = walk.gravity.get(walk.planet)
    gravity = np.full(len(rows), CLIP_GRAVITY) if own_gravity is None else own_gravity[rows]
    gravity = np.full(len(rows), gravity[0]) if route.loop else gravity
    to_own = 1 / (size * fps**2)
    rate = tempo_under(gravity, walk.gravity_effect)
    tempo = Tempo(rate, walk.gravity_effect, loping_speed(gait, CLIP_GRAVITY * to_own))
    traveller = Traveller(
        name=rig.skeleton.names[0],
        dimensions=Dimensions(rig.leg_length, rig.height, length / 2, width / 2),
        position=start_planet.position / size,
        frame=start_planet.frame,
        steps=np.arange(steps.start, steps.stop, dtype=float) - during.start,
        speed=gait.walk.pace * rate if speed is None else speed,
        turn_rate=walk.turn_rate[rows] / fps,
        lean=walk.lean,
        fps=fps,
    )
    halts = [halt for halt in walk.halts if halt.steps.start >= during.start]
    if halts:
        traveller = halting(traveller, halts, np.array(steps))
    if route.points is not None:
        route = replace(route, points=route.points / size)
    trajectory, progress, ground = lay_on_moving_ground(
        traveller, route, walk.ground, size, during.start
    )
    staged: tuple[Staged, ...] = ()
    if halts:
        own_ground = replace(ground, unit=size)
        trajectory, speed, staged = with_halts(
            trajectory, progress.speed, halts, np.array(steps), own_ground, fps
        )
        progress = progress._replace(own_speed=speed)
    if walk.weight and walk.is_planted:
        least = traveller.dimensions.least_lean(
            trajectory.up, trajectory.normal, trajectory.heading
        )
        trajectory = trajectory._replace(lean=np.maximum(trajectory.lean, least))
    layers = schedule(gait, trajectory, progress, fps, walk.is_planted, walk.phase, tempo)
    lopes = next((layer.weight for layer in layers if layer.clip is gait.lope), 0 * rate)
    posture = trudging(gait, progress.speed, rate, fps).plus(loping(gait, lopes))
    posture = posture.plus(turning(gait, trajectory, layers, fps))
    if walk.weight:
        felt = np.maximum(np.abs(gravity), WEAKEST) * units_to_a_metre(gait, size, fps) * to_own
        posture = posture.plus(leaning(gait, trajectory, progress.speed, felt, walk.weight, fps))
        posture = posture.plus(treading_clear(gait, trajectory, progress.speed))
    # A clip has its own arcs, which are right in its own gravity. A lope has none.
    share = np.maximum(smoothstep(np.abs(rate - 1), 0, _OTHER_TEMPO), np.minimum(4 * lopes, 1))
    falling = Falling(CLIP_GRAVITY * rate**2 * to_own, share)
    visits = [Visit(walk.planet, ground, during.start)]
    hazards = [(during.start + step, text) for step, text in progress.hazards()]
    return WalkPlan(
        walk,
        size,
        steps,
        trajectory,
        layers,
        posture,
        falling,
        visits,
        hazards,
        progress.lap_frames,
        staged=staged,
    )


def joined(
    parts: Sequence[tuple[WalkPlan, range]],
) -> tuple[Trajectory, list[Layer], Posture, Falling]:
    """Some steps of each plan, end to end. All must play the same clips."""
    rows, plans = [plan.rows(steps) for plan, steps in parts], [plan for plan, _ in parts]

    def join(tracks: Sequence[Sequence[Any]]) -> list[Any]:
        fields = zip(*tracks, strict=True)
        return [end_to_end([v[r] for v, r in zip(field, rows, strict=True)]) for field in fields]

    trajectory, layers = Trajectory(*join([plan.trajectory for plan in plans])), []
    for same in zip(*(plan.layers for plan in plans), strict=True):
        time, weight, stride_scale = join([layer[1:4] for layer in same])
        layers.append(same[0]._replace(time=time, weight=weight, stride_scale=stride_scale))
    return (
        trajectory._replace(airborne=trajectory.airborne.astype(bool)),
        layers,
        Posture(*join([plan.posture for plan in plans])),
        Falling(*join([plan.falling for plan in plans])),
    )


def ground_of(plans: Sequence[WalkPlan], steps: range) -> BatchGround:
    """The ground on these steps, for plans that make the same visits."""
    visits, sizes = plans[0].visits, np.array([plan.size for plan in plans])
    arrivals = [visit.first_step for visit in visits[1:]]
    of_step = np.searchsorted(arrivals, np.arange(steps.start, steps.stop), side="right")
    grounds = [visit.ground for visit in visits]
    of_row, times = (np.tile(v, len(plans)) for v in (of_step, np.array(steps, float)))
    return BatchGround(grounds, of_row, sizes.repeat(len(steps)), times)


def plan_jumps(walk: Walk, start_planet: RigidPose, size: float, jumps: Jumps) -> WalkPlan:
    """One plan for all the walks and the arcs between them."""
    fps, count, last = jumps.fps, len(jumps.turn_speed), len(walk.turn_rate)
    jumps = replace(jumps, hull=np.array([0 * UP, walk.gait.rig.height * size * UP]))
    ends = [min(t.step + lookahead_frames(walk.gait, fps), last) for t in jumps.takeoffs] + [last]
    planet_world = walk.planet_world.copy()
    world, so_far = planet_world[-count:], RigidPose(np.zeros((count, 3)), np.zeros((count, 4)))
    plans, free_from, lost = [plan_walk(walk, start_planet, size, fps, range(ends[0]))], 0, None
    for takeoff, end in zip(jumps.takeoffs, ends[1:], strict=True):
        jumps.check_landed(takeoff, free_from)
        plans[-1], pushed = _pushing_off(plans[-1], takeoff.step)
        recent = range(max(takeoff.step - 1, 0), max(takeoff.step, 1) + 1)
        so_far.position[recent], so_far.frame[recent] = _body_world(plans[-1], world, recent, fps)
        arc, rest, onward = leap(jumps, takeoff, so_far), None, []
        free_from = takeoff.step + len(arc.middle)
        if landing := arc.landing:
            after, step = _after_landing(walk, landing, size), landing.step
            onward = [plan_walk(after, landing.spot_planet, size, fps, range(step, end))]
            layers = touching_down(
                walk.gait, onward[0].layers, step - onward[0].steps.start, pushed
            )
            onward = [onward[0]._replace(layers=layers)]
            world[step:] = landing.body.world[step:]
            position, frame = _body_world(onward[0], world, range(step, step + 1), fps)
            rest = RigidPose(position[0], frame[0])
        else:
            lost = takeoff
        position, frame = (v[1 : len(v) - len(onward)] for v in flown(jumps, arc, rest))
        air = invert(world[takeoff.step + 1 :][: len(frame)]) @ rigid(frame, position)
        plans[-1:] = [_taking_off(plans[-1], takeoff.step, Rigid.of(air), fps), *onward]
    whole = _as_one(plans, [takeoff.step for takeoff in jumps.takeoffs], fps)
    return whole._replace(walk=replace(walk, planet_world=planet_world), lost=lost)


def _pushing_off(plan: WalkPlan, takeoff: int) -> tuple[WalkPlan, int | None]:
    row, sets_off = takeoff - plan.steps.start, plan.visits[0].first_step - plan.steps.start
    speed = float(length(np.diff(plan.trajectory.position[row - 1 : row + 1], axis=0))[0])
    layers, foot = pushing_off(plan.walk.gait, plan.layers, row, sets_off, speed)
    return plan._replace(layers=layers), foot


def _body_world(plan: WalkPlan, planet_world: Matrices, steps: range, fps: float) -> RigidPose:
    """Where the ground fit will put the body on these steps."""
    trajectory, batch = joined([(plan, steps)])[0], PoseBatch(1, steps, steps, fps)
    moved = ground_of([plan], steps).deformed(trajectory, [], batch, plan.walk.gait.rig.leg_length)
    frame, position = (moved[0] if moved else trajectory).body()
    frame, position = Rigid.of(planet_world[steps] @ rigid(frame, position * plan.size))
    return RigidPose(position, frame)


def _after_landing(walk: Walk, landing: Landing, size: float) -> Walk:
    """A route lies on its own planet. On any other the walker goes straight on, or steers."""
    body, ground, step, spot = landing
    route = walk.route if walk.route.points is None else Route()
    if body.name == walk.planet:
        route = resumed(walk.route, ground, spot.position, step, walk.gait.rig.leg_length * size)
    return replace(walk, planet=body.name, ground=ground, route=route)


def _taking_off(plan: WalkPlan, takeoff: int, air_planet: Rigid, fps: float) -> WalkPlan:
    """The plan up to a take-off and on through the air, where its clips slow to a halt."""
    row, count = takeoff - plan.steps.start, len(air_planet.location)
    air = Trajectory.through_air(air_planet._replace(location=air_planet.location / plan.size))
    tracks: Any = (np.concatenate([a[: row + 1], air[i]]) for i, a in enumerate(plan.trajectory))
    inertia = _FOLLOW_THROUGH_SECONDS * fps
    rows = np.append(np.arange(row), row + inertia * (1 - np.exp(-np.arange(count + 1) / inertia)))
    return plan._replace(
        steps=range(plan.steps.start, takeoff + 1 + count),
        trajectory=Trajectory._make(tracks),
        layers=[layer.at(rows) for layer in plan.layers],
        posture=Posture(*(sample(values, rows) for values in plan.posture)),
        falling=Falling(*(sample(values, rows) for values in plan.falling)),
        hazards=[hazard for hazard in plan.hazards if hazard[0] <= takeoff],
    )


def _as_one(plans: list[WalkPlan], takeoffs: list[int], fps: float) -> WalkPlan:
    """Join plans at their landings, with a layer for each that fades in the pose it lands in."""
    first, landings = plans[0], [plan.visits[0].first_step for plan in plans[1:]]
    starts, steps = [first.steps.start, *landings], range(first.steps.start, plans[-1].steps.stop)
    parts = [(plan, range(s, plan.steps.stop)) for plan, s in zip(plans, starts, strict=True)]
    (trajectory, layers, posture, falling), times, fades = joined(parts), np.array(steps, float), []
    posture = Posture(*map(Gaps(~trajectory.airborne).bridge, posture))
    for takeoff, landing in zip(takeoffs, landings, strict=False):
        rows = np.array([landing - steps.start], float)
        pose = blend(first.walk.gait.rig, [layer.at(rows) for layer in layers])
        weight = smoothstep(times, takeoff, landing) * (times < landing)
        fades.append(Layer(Clip.held(pose), times, weight, np.ones(len(steps))))
    # One that never lands holds the middle of its jump.
    ends = zip(takeoffs, [*landings, steps.stop + _NEVER], strict=False)
    flights = [Flight(leaves - steps.start, lands - steps.start) for leaves, lands in ends]
    clips, own = perform_jumps(first.walk.gait, trajectory, layers[-1].weight, flights, fps)
    return first._replace(
        steps=steps,
        trajectory=trajectory,
        layers=layers + fades + clips,
        posture=posture.plus(own),
        falling=falling,
        visits=[next(same).visits[0] for _, same in groupby(plans, _where)],
        hazards=[hazard for plan in plans for hazard in plan.hazards],
        staged=tuple(s for plan in plans for s in plan.staged if s.halt.steps.start in plan.steps),
    )


def _where(plan: WalkPlan) -> object:
    """Ground that moves is laid anew after each landing."""
    return plan.walk.planet, assembly_of(plan.visits[0].ground)
