"""Walkers from end to end: plan each, blend and fit them in batches, and put them in the world."""

from collections import defaultdict
from collections.abc import Hashable, Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from ...character.blend import blend
from ...character.foot_events import Footfalls, footfalls_of
from ...character.ground_fit.batch import PoseBatch
from ...character.ground_fit.fit import FittedPose, fit_to_ground
from ...character.ground_fit.footprints import Prints
from ...character.posture import with_posture
from ...character.rig.character_rig import CharacterRig
from ...character.rig.skeleton import ClipProperty, by_property
from ...character.schedule import lookahead_frames
from ...math import rotations
from ...math.arrays import Flags, Floats, Matrices, Quaternions, Vectors, columns_of, length
from ...math.local_frame import frames_of
from ...math.mounting import Channels, channels_of
from ...math.rigid import Rigid
from ...math.transforms import Transforms, invert, origin, product, size_and_shape
from ...world.bodies import RigidPose
from ..acts.detour import check_grounded, with_waits
from ..acts.handover import hand_over, under_acts
from ..ballistic import Jumps, Takeoff
from .edits import moves_of, stale_edits
from .plan import Walk, WalkPlan, ground_of, joined, plan_jumps, plan_walk

# A row takes about 10 kB while it is fitted, and larger batches are hardly quicker.
_BATCH_ROWS = 3000
_MOST_HAZARDS = 10


class Walker(NamedTuple):
    walk: Walk
    own_world: Matrices  # the holder's own matrix at time zero
    jumps: Jumps | None = None


class WalkMotion(NamedTuple):
    """A walker's result. Its arrays have one row a frame of the timeline."""

    world: Matrices  # of the holder
    position_world: Vectors  # of the body's frame, on the ground
    frame: Quaternions
    bones: dict[str, Channels]
    parts: dict[str, Channels]
    clip_values: dict[ClipProperty, Floats]
    notices: list[tuple[str, int | None]]  # each with its frame, counted from time zero
    lap_frames: int | None
    footfalls: tuple[Footfalls, ...]  # none unless its feet are planted
    grounded: Flags  # false in the air of a jump
    lost: Takeoff | None  # the take-off from which it never lands
    speed: Floats  # over its planet, a second


def solve_walkers(
    walkers: Sequence[Walker], start_index: int, shown: range, fps: float
) -> list[WalkMotion]:
    """Solve the steps `shown`, which count from time zero and are the timeline's last rows.

    Earlier rows hold the first pose. `start_index` is the row of time zero.
    """
    plans, alike = [_plan(walker, start_index, fps) for walker in walkers], defaultdict(list)
    for index, (walk, _, jumps) in enumerate(walkers):
        ground = plans[index].visits[0].ground
        key: Hashable = id(walk.gait.walk), walk.gait.rig.keyed, id(ground), walk.is_planted
        key = key, bool(walk.gravity_effect), walk.gait.tempo, walk.gait.slowest_tempo
        key = key, bool(walk.weight)
        alike[index if jumps or walk.acts or walk.footprints else key].append(index)
    solved: dict[int, WalkMotion] = {}
    for indices in alike.values():
        most = -(-_BATCH_ROWS // len(_steps_fitted(plans[indices[0]], shown, fps)))
        for some in np.array_split(indices, -(-len(indices) // most)):
            motions = _solve_batch([plans[index] for index in some], shown, fps)
            solved |= dict(zip(some.tolist(), motions, strict=True))
    return [solved[index] for index in range(len(walkers))]


def _plan(walker: Walker, start_index: int, fps: float) -> WalkPlan:
    walk, own_world, jumps = walker
    own = invert(walk.planet_world[start_index]) @ own_world
    start = RigidPose(origin(own), frames_of(own[None], walk.gait.rig.axes)[0])
    size = size_and_shape(own)[0]
    if walk.halts:
        walk = replace(walk, route=with_waits(walk.route, walk.halts, walk.gait, size, fps))
    if not jumps:
        return plan_walk(walk, start, size, fps, range(len(walk.turn_rate)))
    plan = plan_jumps(walk, start, size, jumps)
    check_grounded(walk.halts, np.array(plan.steps)[plan.trajectory.airborne], fps)
    return plan


def _steps_fitted(plan: WalkPlan, shown: range, fps: float) -> range:
    if plan.walk.footprints:
        # A foot may stand on a moved footprint for any length of time.
        return plan.steps
    # A pose depends on as many steps before it as after.
    reach = lookahead_frames(plan.walk.gait, fps)
    return range(
        max(shown.start - reach, plan.steps.start), min(shown.stop + reach, plan.steps.stop)
    )


def _solve_batch(plans: list[WalkPlan], shown: range, fps: float) -> Iterator[WalkMotion]:
    walk, steps = plans[0].walk, min((_steps_fitted(plan, shown, fps) for plan in plans), key=len)
    batch, count = PoseBatch(len(plans), steps, shown, fps), len(walk.planet_world)
    rig = walk.gait.rig if walk.is_planted else replace(walk.gait.rig, legs=())
    rig = rig if walk.weight else replace(rig, appendages=())
    trajectory, layers, posture, falling = joined([(plan, steps) for plan in plans])
    pose = with_posture(walk.gait, rig, blend(rig, layers), posture)
    ground = ground_of(plans, steps)
    if walk.acts:
        pose = under_acts(rig, pose, walk.acts, batch)
    moves = moves_of(walk.footprints, rig, steps, plans[0].size)
    prints = Prints(posture.splay, [move for move in moves if move])
    fitted = fit_to_ground(
        rig, pose, trajectory, ground, batch, posture.crouch, falling, prints, posture.pick_up
    )
    stale = list(stale_edits(walk.footprints, moves, rig, fitted))
    if plans[0].staged:
        hand_over(rig, fitted, pose, trajectory, plans[0].staged, batch)
    properties = _held(batch.apart(batch.window(pose.properties)), count)
    rotation, location, holder = (
        _held(batch.apart(v), count) for v in (*fitted.body, fitted.holder)
    )
    sizes = np.array([plan.size for plan in plans])[:, None]
    body_world = product(walk.planet_world[:, None], Rigid(rotation, location * sizes).matrices())
    frame = rotations.from_matrix(body_world[..., :3, :3])
    holder[..., :3, :] *= sizes[..., None]
    world, channels = product(body_world, holder), _channels(rig, fitted, batch, count)
    for column, plan in enumerate(plans):
        names = plan.walk.gait.rig.skeleton.names
        bones: dict[str, Channels] = {}
        parts: dict[str, Channels] = {}
        for node, (location, rotation, scale, mode) in channels.items():
            own = Channels(location[:, column], rotation[:, column], scale[:, column], mode)
            (parts if rig.skeleton.is_object[node] else bones)[names[node]] = own
        yield WalkMotion(
            world[:, column],
            origin(body_world[:, column]),
            frame[:, column],
            bones,
            parts,
            by_property(rig.properties, properties[:, column]),
            _notices(plan, shown[-1]) + stale,
            plan.lap_frames,
            tuple(_footfalls(plan, fitted, batch, column)),
            np.append(
                np.ones(count - len(shown), bool), ~plan.trajectory.airborne[plan.rows(shown)]
            ),
            plan.lost,
            _held(_speed(plan, shown) * fps, count),
        )


def _speed(plan: WalkPlan, shown: range) -> Floats:
    places = plan.trajectory.position[plan.rows(range(shown.start - 1, shown.stop))]
    return length(np.diff(places, axis=0)) * plan.size


def _held(values: Floats, count: int) -> Floats:
    """Bring values to this length by holding the first, as before time zero."""
    if len(values) == count:
        return values
    whole = np.empty((count, *values.shape[1:]), order="F")
    whole[: -len(values)], whole[-len(values) :] = values[0], values
    return whole


def _channels(
    rig: CharacterRig, fitted: FittedPose, batch: PoseBatch, count: int
) -> dict[int, Channels]:
    """Each keyed node's (frames, walkers, ...). Those of one rotation mode convert together."""
    modes, found = rig.skeleton.rotation_modes, {}
    for mode in {modes[node] for node in rig.keyed}:
        nodes = [node for node in rig.keyed if modes[node] == mode]
        columns = np.searchsorted(rig.nodes, nodes)
        own = Transforms(*(batch.apart(columns_of(values, columns)) for values in fitted.channels))
        location, rotation, scale = (_held(values, count) for values in channels_of(own, mode)[:3])
        for i, node in enumerate(nodes):
            found[node] = Channels(location[:, :, i], rotation[:, :, i], scale[:, :, i], mode)
    return {node: found[node] for node in rig.keyed}


def _notices(plan: WalkPlan, last: int) -> list[tuple[str, int | None]]:
    notices: list[tuple[str, int | None]] = []
    if problem := plan.walk.gait.problem:
        notices.append((f"{problem}, so it travels without planting its feet", None))
    return notices + [(text, step) for step, text in plan.hazards[:_MOST_HAZARDS] if step <= last]


def _footfalls(
    plan: WalkPlan, fitted: FittedPose, batch: PoseBatch, column: int
) -> Iterator[Footfalls]:
    """The contacts of each foot, on each visit to a planet."""
    shown, feet = batch.shown, plan.walk.gait.rig.feet
    planet_world, first = plan.walk.planet_world[-len(shown) :], shown.start - batch.steps.start
    starts = [-1, *(visit.first_step for visit in plan.visits[1:]), shown.stop]
    steps = np.arange(shown.start - 1, shown.stop)
    for visit, start, stop in zip(plan.visits, starts, starts[1:], strict=False):
        for foot, bases, is_down, laid in zip(
            feet, fitted.bases, fitted.is_down, fitted.laid, strict=False
        ):
            rotation, location = (batch.apart(values)[:, column] for values in bases)
            down = batch.apart(is_down)[first - 1 : first + len(shown), column]
            down, base = (
                down & (start <= steps) & (steps < stop),
                Rigid(rotation, location * plan.size),
            )
            unmoved = batch.apart(laid.location)[first:, column] * plan.size
            yield footfalls_of(foot, visit.planet, down, base, planet_world, shown.start, unmoved)
