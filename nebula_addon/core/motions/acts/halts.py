"""Which strips halt a walker, and what it then performs on a level floor."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ...character.clips.clip import Gait
from ...character.rig.body_skin import WeightedSkin, body_skin_of
from ...character.rig.character_rig import CharacterRig
from ...character.rig.skeleton import HOLDER, RigEvaluator, ancestry, holder_motion
from ...math import rotations
from ...math.arrays import Flags, Floats, Indices, Matrices
from ...math.local_frame import UP
from ...math.rigid import Rigid
from ...math.signals import hold, running_sum, runs
from ...math.transforms import Transforms, axis_lengths, invert, moved, origin
from ..performance.performer import Performer, Recording
from .strips import Strip, layered

_TAKES_OVER = 0.5  # the influence from which a strip has the legs
_HOLD_SECONDS = 1.5  # of a held pose, for the fit to settle on
_SAME_PLACE, _SAME_FLOOR = 0.3, 0.1  # of its height
_SAME_FACING, _LEAST_TURN = np.radians(60), np.radians(20)

Planar = NDArray[np.complexfloating]  # places and directions on the floor, as x + iy


class Halt(NamedTuple):
    """An unbroken run of acts that use the legs. Its floor is the walker's as it stops."""

    name: str  # of its first strip
    steps: range
    weight: Floats  # how much of the walk it replaces, on those steps
    performer: Performer
    level: float  # of its floor
    end: Rigid | None  # where it leaves the walker on that floor; None if it is held for good

    def rows(self, steps: Indices) -> Indices:
        return np.clip(steps - self.steps.start, 0, len(self.steps) - 1)

    def frames(self, start: int, last: int) -> range:
        """Its frames, and those on which the feet step into it and out. `start` is time zero."""
        margin = round(self.performer.fps / 2)
        stop = start + self.steps.stop + margin if self.end else last + 1
        return range(start + self.steps.start - margin, stop)

    def weight_at(self, steps: Indices) -> Floats:
        lasts = (steps < self.steps.stop) | (self.end is None)
        return self.weight[self.rows(steps)] * ((steps >= self.steps.start) | self.is_first) * lasts

    @property
    def whole_rows(self) -> Indices:
        """From the first row to the last on which it has the walker wholly."""
        rows = np.flatnonzero(self.weight >= 0.99 * self.weight.max())
        return np.arange(rows[0], rows[-1] + 1)

    @property
    def is_first(self) -> bool:
        """Whether it is already playing at time zero."""
        return self.steps.start == 0 and self.weight[0] > _TAKES_OVER


class Acts(NamedTuple):
    strips: list[Strip]  # as they lie over the walk: without the legs, if they halt it
    halts: list[Halt]


def leg_nodes(rig: CharacterRig) -> frozenset[int]:
    """The legs, and all that moves them."""
    skeleton, found = rig.skeleton, set[int]()
    waiting = [*rig.bearing_nodes, *np.flatnonzero(rig.foot_of >= 0).tolist()] if rig.legs else []
    while waiting:
        if (node := waiting.pop()) not in found:
            found.add(node)
            waiting += [*ancestry(skeleton.parents, node), *skeleton.reads[node]]
    return frozenset(found)


def uses_legs(strip: Strip, legs: frozenset[int]) -> bool:
    is_strong = strip.blend_type == "REPLACE" and strip.influence.max() > _TAKES_OVER
    return is_strong and any(node in legs and node != HOLDER for node, _ in strip.keyed)


def analyse_acts(
    evaluator: RigEvaluator,
    skin: Callable[[], WeightedSkin],
    gait: Gait,
    strips: Sequence[Strip],
    fps: float,
    is_planted: bool,
) -> Acts:
    """A walker whose feet are not planted walks on under every strip."""
    legs, stage = leg_nodes(gait.rig), _Stage(evaluator, gait, fps)
    halting = [is_planted and uses_legs(strip, legs) for strip in strips]
    weight = 1 - np.prod([1 - s.influence * h for s, h in zip(strips, halting, strict=True)], 0)
    # Strips that meet with their blends leave a frame or two of no weight.
    is_acting = weight > 0
    for gap in runs(~is_acting):
        is_acting[gap] = gap.start > 0 and gap.stop < len(weight) and gap.stop - gap.start < fps / 4
    weighted = skin() if is_acting.any() else None
    halts = [
        stage.halt(weighted, strips, halting, weight, run) for run in runs(is_acting) if weighted
    ]
    over_walk = [
        s.without(legs if h else frozenset({HOLDER})) for s, h in zip(strips, halting, strict=True)
    ]
    return Acts(over_walk, halts)


class _Stage:
    """The walker's character space as a level floor, on which it stands idle."""

    def __init__(self, evaluator: RigEvaluator, gait: Gait, fps: float) -> None:
        self._evaluator, self._rig, self._fps = evaluator, gait.rig, fps
        self._nodes, idle = range(len(gait.rig.skeleton.names)), gait.idle.poses
        self._idle = evaluator.play(None, np.zeros(1))
        self._own_place = holder_motion(self._idle)
        for values, own in zip(self._idle, idle, strict=False):
            values[0, list(gait.rig.nodes[1:])] = own[0, 1:]
        self._holder = Transforms(*(values[0, HOLDER] for values in idle[:3])).matrices()

    def halt(
        self,
        skin: WeightedSkin,
        strips: Sequence[Strip],
        halting: list[bool],
        weight: Floats,
        run: slice,
    ) -> Halt:
        rig, is_held = self._rig, run.stop == len(weight)
        steps = np.arange(run.start, run.stop + is_held * int(_HOLD_SECONDS * self._fps))
        weight, strips = weight[np.minimum(steps, len(weight) - 1)], [s.at(steps) for s in strips]
        acts = [s for s, halts in zip(strips, halting, strict=True) if halts and s.influence.any()]
        alone = _without_walk(acts)
        stack = [next((b for a, b in zip(acts, alone, strict=True) if a is s), s) for s in strips]
        channels = self._channels(stack, len(steps))
        poses = self._evaluator.pose(channels)
        world = self._placed(channels, poses, alone)
        channels.location[:, HOLDER], channels.rotation[:, HOLDER] = 0, rotations.IDENTITY
        height = rig.height / float(axis_lengths(self._holder).mean())
        body = body_skin_of(skin, rig, rig.axes.up, height)
        recording = Recording(world, channels, poses, len(steps))
        performer = Performer(rig.skeleton.names[HOLDER], recording, rig, body, self._fps)
        level = performer.floor_level * (abs(performer.floor_level) < _SAME_FLOOR * rig.height)
        end = None if is_held else self._end(world[[0, -1]], poses[[0, -1]])
        return Halt(acts[0].name, range(steps[0], steps[-1] + 1), weight, performer, level, end)

    def _channels(self, strips: Sequence[Strip], count: int) -> Transforms:
        idle = Transforms(*(values.repeat(count, axis=0) for values in self._idle))
        location, rotation, scale = layered(idle, self._nodes, self._rig.skeleton, strips)
        return Transforms(location, rotations.continuous(rotation), scale)

    def _world(self, channels: Transforms, first: Matrices) -> Matrices:
        """The holder as it stands idle, with any motion of its own since `first`."""
        return self._holder @ invert(first) @ holder_motion(channels)

    def _hips(self, world: Matrices, poses: Matrices) -> tuple[Planar, Planar]:
        """The middle of the hips, and the way that they are turned."""
        hips = moved(world[:, None], origin(poses[:, [leg.limb.hip for leg in self._rig.legs]]))
        places, homes = _planar(hips), _planar(np.array([leg.home for leg in self._rig.legs]))
        across = (places - places.mean(axis=1, keepdims=True)) @ np.conj(homes - homes.mean())
        facing = np.exp(1j * np.angle(across))
        return places.mean(axis=1), facing

    def _feet(self, world: Matrices, poses: Matrices) -> Planar:
        ankles = [moved(world @ poses[:, leg.limb.end], leg.limb.tip) for leg in self._rig.legs]
        return _planar(np.mean(ankles, axis=0))

    def _placed(self, channels: Transforms, poses: Matrices, acts: list[Strip]) -> Matrices:
        """The holder on each row, so that root motion adds up over repeats and from act to act."""
        world = self._world(channels, holder_motion(channels)[0])
        (place, facing), steps = self._hips(world, poses), np.zeros((len(world) - 1, 3))
        for act in acts:
            steps += (self._root_steps(act) - steps) * np.maximum(
                act.influence[1:], act.influence[:-1]
            )[:, None]
        idle_poses = self._evaluator.pose(self._idle)
        idle_facing = self._hips(self._holder[None], idle_poses)[1][0]
        idle_feet, feet = self._feet(self._holder[None], idle_poses)[0], self._feet(world, poses)[0]
        # A clip that starts about where the walker stands is played as it was made.
        turn = (
            idle_facing / facing[0] if abs(np.angle(idle_facing / facing[0])) > _SAME_FACING else 1
        )
        is_near = turn == 1 and abs(feet - idle_feet) < _SAME_PLACE * self._rig.height
        start = place[0] if is_near else idle_feet + turn * (place[0] - feet)
        wanted_facing = facing[0] * turn * np.exp(1j * running_sum(steps[:, 2]))
        wanted = start + np.append(0, np.cumsum(_planar(steps) * wanted_facing[:-1]))
        turns = wanted_facing / facing
        return _rigid(wanted - turns * place, turns).matrices() @ world

    def _root_steps(self, act: Strip) -> Floats:
        """An act's own step from each row to the next, in its hips' frame: x, y and turn."""
        count, (first, last) = len(act.time), act.span
        keyed = {
            key: own._replace(values=np.concatenate([own.values, act.at_ends[key].values]))
            for key, own in act.keyed.items()
        }
        channels = self._channels(
            [act._replace(influence=np.ones(count + 2), keyed=keyed)], count + 2
        )
        world = self._world(channels, holder_motion(channels)[np.argmax(act.influence > 0)])
        place, facing = self._hips(world, self._evaluator.pose(channels))
        rows, jump = np.arange(count - 1), np.diff(act.time)
        # On a repeat it goes on to one end of the clip, and from the other.
        laps = np.abs(jump) > max((last - first) / 2, 1.5 * np.median(np.abs(jump)))
        leaves, resumes = (
            np.where(laps, count + is_last, rows) for is_last in (jump < 0, jump > 0)
        )
        turn = facing[leaves] / facing[rows]
        step = (place[leaves] - place[rows]) / facing[rows]
        step += turn * (place[rows + 1] - place[resumes]) / facing[resumes]
        return np.column_stack(
            [step.real, step.imag, np.angle(turn * facing[rows + 1] / facing[resumes])]
        )

    def _end(self, world: Matrices, poses: Matrices) -> Rigid:
        """Where the walker stands idle with its feet in the last pose's, given the first too."""
        facing, feet = self._hips(world, poses)[1], self._feet(world, poses)
        turn = facing[1:] / facing[0]
        turn = turn if abs(np.angle(turn[0])) > _LEAST_TURN else np.ones_like(turn)
        idle_feet = self._feet(self._holder[None], self._evaluator.pose(self._idle))
        return _rigid(feet[1:] - turn * idle_feet, turn)


def _without_walk(acts: list[Strip]) -> list[Strip]:
    """Give the acts the influences that they have among themselves."""
    below, found = np.ones(len(acts[0].influence)), []
    is_played: Flags = np.sum([act.influence for act in acts], axis=0) > 0
    for act in acts:
        below = below * (1 - act.influence)
        share = act.influence / np.maximum(1 - below, 1e-9)
        found.append(act._replace(influence=hold(share, is_played, share)))
    return found


def _planar(points: Floats) -> Planar:
    return points[..., 0] + 1j * points[..., 1]


def _rigid(place: Planar, turn: Planar) -> Rigid:
    rotation = rotations.from_axis_angle(UP, np.unwrap(np.angle(turn)))
    return Rigid(rotation, np.column_stack([place.real, place.imag, np.zeros(len(place))]))
