"""Fit one performer to the ground: rest its body, place its feet, and bend its legs."""

from functools import cached_property
from typing import NamedTuple

import numpy as np

from ...character.ground_fit import support
from ...character.ground_fit.batch import BatchGround, PoseBatch
from ...character.ground_fit.leg_ik import LegSolver
from ...character.ground_fit.pelvis import LegSpan, easy_reach
from ...character.rig.character_rig import Leg
from ...character.rig.skeleton import ancestry
from ...math.arrays import Flags, Floats, Matrices, Vectors, length, smoothstep
from ...math.local_frame import UP, forward_of, up_of
from ...math.rigid import Rigid
from ...math.signals import Gaps, blur, ceiling
from ...math.transforms import Transforms, affine, moved_cloud, origin, product
from ...path.floor import Floor
from ...path.trajectory import Trajectory
from ...world.ground import Ground
from . import feet
from .feet import FootMap
from .performer import Performer

_PASSES, _CLOSE_CALL = 3, 3
_HEIGHT_SECONDS, _CROUCH_SECONDS = 0.3, 0.25
_CRAMPED = 0.72  # of the span that a leg has on the flat
_DEEPEST_CROUCH = 0.4  # leg lengths


class Posed(NamedTuple):
    """A performer on each frame, in the planet's frame."""

    holder: Matrices
    channels: Transforms  # (frames, rig's nodes, ...)


def crouch_for(solver: LegSolver, leg: Leg, target: Vectors) -> Floats:
    """How far the hips must come down for a leg to reach; negative where it is cramped instead."""
    hip, ankle = solver.hip_and_ankle(leg)
    none, drop, own = np.zeros(len(hip)), hip - target, length(hip - ankle)
    span = LegSpan(leg, hip, ankle, target, none, none)
    lower = np.maximum(-span.height_for(easy_reach(leg, hip, ankle)), 0)
    higher = np.maximum(span.height_for(_CRAMPED * own), 0) * (length(drop) < _CRAMPED * own)
    # That helps only a leg that hangs.
    return (lower - higher) * smoothstep((hip - ankle)[:, 2] / np.maximum(own, 1e-9), 0.4, 0.65)


class BodyFit:
    """A performer's fit, as it is built up. A *move* is from the flat to the planet's frame."""

    def __init__(self, performer: Performer, floor: Floor, level: float, ground: Ground) -> None:
        self.performer, self.floor, self._rig = performer, floor, performer.rig
        self._height, self._fps, count = performer.rig.height, performer.fps, len(floor.centre)
        self._ground = BatchGround([ground], np.zeros(count, np.intp), np.ones(count))
        self._batch = PoseBatch(1, range(count), range(count), self._fps)
        # Character space is the flat, about the point of the floor under the body.
        self._centre = floor.centre + level * UP
        points, is_leg = performer.cloud - self._centre[:, None], ~performer.skin.is_trunk
        self._cloud = support.Cloud(points, is_leg, self._height, self._rig.leg_length)
        self._flat = performer.cloud - level * UP
        self._to_level = Rigid(np.array([1.0, 0, 0, 0]), -level * UP)
        self._soles = [self._flat[:, performer.skin.sole(i)] for i in range(len(self._rig.legs))]
        self._foot_lifts = np.zeros((len(self._soles), count))
        self._place(Rigid(floor.upright, floor.position))
        on_floor = floor.frame() @ self._about(floor.centre)
        self.feet: list[FootMap] = [
            feet.on_ground(sole, on_floor, self._ground, self._height, self._fps)
            for sole in self._soles
        ]

    @property
    def move(self) -> Rigid:
        return self._body @ self._about(self._centre)

    @move.setter
    def move(self, move: Rigid) -> None:
        self._place(move @ self._about(self._centre).inverse())

    @property
    def upright(self) -> Rigid:
        """The move that would stand it upright on the smoothed ground."""
        return Rigid(self.floor.upright, self.floor.position) @ self._about(self._centre)

    @cached_property
    def lowest(self) -> Floats:
        """How high it is over the floor, but for its feet."""
        return self._cloud.points[:, self.performer.skin.is_trunk, 2].min(axis=1, initial=np.inf)

    def stand_foot_on(self, leg: int, prop: Rigid, rows: Flags) -> None:
        """Put a foot where this move of a prop takes it, on these rows."""
        own, prop = self.feet[leg], prop @ self._to_level.inverse()
        move = Rigid(*(np.where(rows[:, None], a, b) for a, b in zip(prop, own.move, strict=True)))
        self.feet[leg] = own._replace(move=move, is_held=own.is_held | rows)
        self._forget_legs()

    def rest(self, leaning: Floats, height: float) -> None:
        """Stand it upright, but along the ground as far as it lies on that or `leaning` says.

        `height` is that of the largest character, by which a prop's nearness is judged.
        """
        floor, batch = self.floor, self._batch
        height = self._height if self._rig.legs else height
        # What is clear of the floor may still meet a slope, as a tail does.
        upright = Rigid(floor.upright, floor.position).moved_cloud(self._cloud.points)
        short = support.shortfalls(self._cloud, upright, floor.frame(), self._ground)
        room = -short[:, self.performer.skin.is_trunk].max(axis=1, initial=-np.inf)
        lowest = np.minimum(self.lowest, _CLOSE_CALL * room + 0.03 * height)
        lying = support.support_share(lowest, height, batch)
        share = np.maximum(np.maximum(lying, leaning), len(self._rig.legs) > 2)
        rested = support.rest_on_ground(self._cloud, floor.frame(), self._ground, lying > 0, batch)
        body = Rigid(floor.upright, floor.position).toward(
            floor.frame().toward(rested, lying), share
        )
        self._place(body.shifted(up_of(body.rotation) * self._rise(body, lying)[:, None]))

    def shift(self, offset: Vectors) -> None:
        if offset.any():
            self._place(self._body.shifted(offset))

    def settle(self) -> Posed:
        """Lower it until its legs reach, and raise it until no part is in the ground."""
        self._crouch(-1)
        self._crouch(1)
        skin, floor = self.performer.skin, self.floor.frame()
        for _ in range(_PASSES if self._rig.legs else 1):
            placed = self._body.moved_cloud(self._bent_skin())
            short = support.shortfalls(self._cloud, placed, floor, self._ground)
            most = short[:, skin.is_trunk].max(axis=1, initial=-np.inf)
            rise = support.settling(most, self.lowest, self._height, self._batch)
            lifts = np.zeros_like(self._foot_lifts)
            for leg, own in enumerate(lifts):
                deepest = short[:, (skin.shin == leg) | (skin.foot == leg)].max(axis=1, initial=0)
                of_shin = np.maximum(deepest - np.maximum(rise, 0) / 2, 0)
                own[:] = ceiling(of_shin, _CROUCH_SECONDS * self._fps)
            if not (rise.any() or lifts.any()):
                break
            self._foot_lifts += lifts
            self._place(self._body.shifted(up_of(floor.rotation) * rise[:, None]))
        return self.posed()

    def posed(self) -> Posed:
        solver = self._bent[0].cut_to(np.array)
        if self._rig.roots:
            # The object goes along under the body, and the root bones make up for that.
            under = origin(solver.holder) * [1, 1, 0]
            solver.holder = affine(solver.holder[:, :3, :3], origin(solver.holder) - under)
            solver.shift(under)
        return Posed(self._body.matrices() @ solver.holder, solver.channels)

    def ride(self) -> Rigid | None:
        """How the ground under it has moved since time zero, if that can move."""
        floor, count = self.floor, len(self._centre)
        up, normal, heading = up_of(floor.upright), up_of(floor.sloped), forward_of(floor.upright)
        still = Trajectory(
            floor.position, up, normal, heading, np.ones(count), np.zeros(count, bool)
        )
        moved = self._ground.deformed(
            still, [], self._batch, max(self._rig.leg_length, self._height)
        )
        return moved and moved[0].floor() @ still.floor().inverse()

    def ankles(self) -> list[Rigid]:
        """Where each ankle goes in the planet's frame."""
        return [self._body @ target for target in self._targets]

    def footprint(self, leg: int) -> Rigid:
        """The ground under a foot on each frame, turned the way that the body faces."""
        under = self.performer.feet[leg].location * [1, 1, 0]
        return self.feet[leg].move @ Rigid(self.performer.heading, under)

    def _place(self, body: Rigid) -> None:
        self._body = body
        self._forget_legs()

    def _forget_legs(self) -> None:
        for name in ("_targets", "_bent"):
            vars(self).pop(name, None)

    def _about(self, centre: Vectors) -> Rigid:
        return Rigid(np.array([1.0, 0, 0, 0]), -centre)

    def _rise(self, body: Rigid, lying: Floats) -> Floats:
        """The body goes up and down with its feet, and keeps its own arc while it is in the air."""
        if not self.feet:
            return np.zeros(len(lying))
        held, to_body = np.array([foot.is_held for foot in self.feet]), body.inverse()
        rises = [
            to_body.moved(foot.move.moved(middle := sole.mean(axis=1)))[:, 2] - middle[:, 2]
            for foot, sole in zip(self.feet, self._soles, strict=True)
        ]
        eased = [Gaps(on).bridge(rise) for on, rise in zip(held, rises, strict=True) if on.any()]
        if not eased:
            return np.zeros(len(lying))
        rise, radius = np.mean(eased, axis=0), _HEIGHT_SECONDS * self._fps
        climb = np.einsum("si,si->s", np.diff(body.location, axis=0), up_of(self.floor.upright)[1:])
        altitude, flights = np.append(0, climb.cumsum()), Gaps(held.sum(axis=0) > 0)
        level = altitude + rise
        before, after = level[flights.before], level[flights.after]
        is_between = flights.after > flights.before
        rise += (before + (after - before) * flights.progress - level) * is_between
        return (blur(altitude + rise, radius, extend=True) - altitude) * (1 - lying)

    @cached_property
    def _targets(self) -> list[Rigid]:
        """Each ankle in the body's space."""
        targets, to_body, body = [], self._body.inverse(), self.move @ self._to_level.inverse()
        for index, (foot, sole) in enumerate(zip(self.performer.feet, self._soles, strict=True)):
            held = self.feet[index]
            move = feet.through_air(sole, held, body, self._ground, self._height, self._fps)
            move = move.shifted(up_of(self.floor.sloped) * self._foot_lifts[index][:, None])
            targets.append(to_body @ move @ self._to_level @ foot)
        return targets

    @cached_property
    def _solver(self) -> LegSolver:
        return LegSolver(self._rig, self.performer.flat_pose(self._centre))

    def _crouch(self, way: int) -> None:
        """Lower the body for the legs that fall short, or with -1 raise it for cramped ones."""
        crouch = np.zeros(len(self._centre))
        for leg, target, sole in zip(self._rig.legs, self._targets, self._soles, strict=True):
            spare = np.maximum(sole[..., 2].min(axis=1) - 0.02 * self._height, 0)
            crouch = np.maximum(
                crouch, way * crouch_for(self._solver, leg, target.location) - spare
            )
        crouch = np.minimum(crouch, _DEEPEST_CROUCH * self._rig.leg_length)
        self.shift(
            -way
            * up_of(self._body.rotation)
            * ceiling(crouch, _CROUCH_SECONDS * self._fps)[:, None]
        )

    @cached_property
    def _bent(self) -> tuple[LegSolver, dict[int, Rigid]]:
        """A solver with its legs bent, and how that has moved their nodes."""
        solver, changes = self._solver.cut_to(np.array), dict[int, Rigid]()
        normal = self._body.inverse().turned(up_of(self.floor.sloped))
        for index, (leg, target) in enumerate(zip(self._rig.legs, self._targets, strict=True)):
            longest = easy_reach(leg, *solver.hip_and_ankle(leg))
            changes |= solver.reach(index, target, normal, longest, 0 * longest)
        return solver, changes

    def _bent_skin(self) -> Vectors:
        """In character space. Only the points that the legs move are skinned again."""
        if not self._rig.legs:
            return self._cloud.points
        solver, changes = self._bent
        parents, rig = self._rig.skeleton.parents, self.performer.skin.rig
        led = {n: [a for a in ancestry(parents, n) if a in changes] for n in range(len(parents))}
        rows = np.flatnonzero(rig.weights[[n for n, above in led.items() if above]].any(axis=0))
        rig, nodes = rig.cut_to(rows, np.zeros(len(parents), bool))
        poses = np.asfortranarray(self.performer.recording.poses[:, nodes])
        moves = {node: change.matrices() for node, change in changes.items()}
        for column, node in enumerate(nodes):
            if led[node]:
                poses[:, column] = product(moves[led[node][-1]], poses[:, column])
        points = self._cloud.points.copy(order="F")
        points[:, rows] = moved_cloud(solver.holder, rig.skin(poses))
        return points
