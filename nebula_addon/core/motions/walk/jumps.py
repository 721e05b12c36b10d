"""Plan a walker that jumps: a trajectory through each arc, and layers that fade into landings."""

from dataclasses import replace
from typing import Any

import numpy as np

from ...character.blend import Layer, blend
from ...character.clips.clip import Clip
from ...character.ground_fit.batch import PoseBatch
from ...character.schedule import lookahead_frames
from ...math.arrays import Floats, Matrices, smoothstep
from ...math.local_frame import UP
from ...math.rigid import Rigid
from ...math.transforms import invert, rigid
from ...path.route import Route, resumed
from ...path.trajectory import Trajectory
from ...world.bodies import RigidPose
from ..ballistic.arc import Jumps, Landing, flown, leap
from .plan import Walk, WalkPlan, ground_of, joined, plan_walk

_CROUCH = 0.2  # leg lengths
_CROUCH_SECONDS = 0.4
_FOLLOW_THROUGH_SECONDS = 0.08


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
        recent = range(max(takeoff.step - 1, 0), max(takeoff.step, 1) + 1)
        so_far.position[recent], so_far.frame[recent] = _body_world(plans[-1], world, recent, fps)
        arc, rest, onward = leap(jumps, takeoff, so_far), None, []
        free_from = takeoff.step + len(arc.middle)
        if landing := arc.landing:
            after, step = _after_landing(walk, landing, size), landing.step
            onward = [plan_walk(after, landing.spot_planet, size, fps, range(step, end))]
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
    tracks: list[Any] = [
        np.concatenate([a[: row + 1], b]) for a, b in zip(plan.trajectory, air, strict=True)
    ]
    inertia = _FOLLOW_THROUGH_SECONDS * fps
    rows = np.append(np.arange(row), row + inertia * (1 - np.exp(-np.arange(count + 1) / inertia)))
    return plan._replace(
        steps=range(plan.steps.start, takeoff + 1 + count),
        trajectory=Trajectory._make(tracks),
        layers=[layer.at(rows) for layer in plan.layers],
        hazards=[hazard for hazard in plan.hazards if hazard[0] <= takeoff],
    )


def _as_one(plans: list[WalkPlan], takeoffs: list[int], fps: float) -> WalkPlan:
    """Join plans at their landings, with a layer for each that fades in the pose it lands in."""
    first, landings = plans[0], [plan.visits[0].first_step for plan in plans[1:]]
    starts, steps = [first.steps.start, *landings], range(first.steps.start, plans[-1].steps.stop)
    parts = [(plan, range(s, plan.steps.stop)) for plan, s in zip(plans, starts, strict=True)]
    (trajectory, layers), times, fades = joined(parts), np.array(steps, float), []
    for takeoff, landing in zip(takeoffs, landings, strict=False):
        rows = np.array([landing - steps.start], float)
        pose = blend(first.walk.gait.rig, [layer.at(rows) for layer in layers])
        weight = smoothstep(times, takeoff, landing) * (times < landing)
        fades.append(Layer(Clip.held(pose), times, weight, np.ones(len(steps))))
    seconds = [(t - times) / fps for t in takeoffs] + [(times - t) / fps for t in landings]
    return first._replace(
        steps=steps,
        trajectory=trajectory,
        layers=layers + fades,
        crouch=np.max([0 * times, *map(_dip, seconds)], axis=0),
        visits=[plan.visits[0] for plan in plans],
        hazards=[hazard for plan in plans for hazard in plan.hazards],
    )


def _dip(seconds: Floats) -> Floats:
    """How far the knees give, so long after a landing or before a take-off."""
    share = np.clip(seconds / _CROUCH_SECONDS, 0, 1)
    return _CROUCH * 27 / 4 * share * (1 - share) ** 2
