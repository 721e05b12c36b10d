"""Lay a route over ground whose pieces move: ride one, step off it, and board another.

Each piece is laid where it is when the traveller crosses its edge. A ferry is in two such places,
so the way is then laid in *stages*. They are joined on the piece that carries the traveller, and
all the rest of the world is moved to suit, which gives one unbroken trajectory.
"""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from typing import NamedTuple

import numpy as np

from ..math import rotations
from ..math.arrays import (
    Floats,
    Indices,
    Matrices,
    Vectors,
    angle_between,
    length,
    mix,
    smoothstep,
    unit,
)
from ..math.local_frame import FORWARD, UP, frame_from, right_of, up_of
from ..math.rigid import Rigid
from ..math.signals import runs
from ..math.transforms import affine, invert, moved, origin, turn_about, turned
from ..world.ground import Ground
from ..world.pieces import NOTHING, NOWHERE, PLANET, Assembly, Piece, as_it_moves, assembly_of
from .ground_path import SmoothedPath
from .route import Route, resumed
from .trajectory import RouteProgress, Trajectory, Traveller, lay_on_ground

# Shares of the traveller's scale.
_ABOVE, _BELOW = 0.6, 1.0  # how far from its path the ground under it may be
_WIDEST_GAP = 0.5  # as between planks
_NEAR = 1.5
_SAME_PLACE, _HALTED = 0.005, 1e-4

_TILTED = np.radians(30)
_TRIES = 3  # at the place of one piece, as the step on which it is met depends on that place
_JOIN_SECONDS, _LONGEST_RIDE_SECONDS = 0.5, 60


def lay_on_moving_ground(
    traveller: Traveller, route: Route, ground: Ground, size: float, first_step: int
) -> tuple[Trajectory, RouteProgress, Ground]:
    """`lay_on_ground` for a traveller of this size, and the ground as it was laid for it.

    The ground is in scene units. The traveller sets off `first_step` steps after time zero.
    """
    if not (whole := assembly_of(ground)):
        return *lay_on_ground(traveller, route, replace(ground, unit=size)), ground
    count, run_up = len(traveller.steps), int(-traveller.steps[0])
    world = _World(whole, size)
    traveller = _going_on(traveller, route, world)
    stages = [_first_stage(world, traveller, route, first_step).settled()]
    while stages[-1].end < count - run_up + first_step:
        stages.append(stages[-1].following().settled())
    trajectory, progress = stages[0].trajectory, stages[0].progress
    for stage in stages[1:]:
        trajectory, progress = _joined(
            trajectory, progress, stage, stage.start - first_step + run_up
        )
    progress = progress._replace(steps=progress.steps[:count], distance=progress.distance[:count])
    trajectory = Trajectory._make(values[:count] for values in trajectory)
    return trajectory, progress, _as_laid(world, stages, first_step + count)


class _World(NamedTuple):
    """An assembly as a traveller meets it. Matrices are in the traveller's units."""

    whole: Assembly
    size: float

    def pose(self, piece: int, steps: Floats | float) -> Matrices:
        return _scaled(self.whole.pieces[piece].pose_at(steps), 1 / self.size)

    def laid(self, places: dict[int, Matrices]) -> Assembly:
        pieces = [
            replace(each, laid=_scaled(places.get(index, NOWHERE), self.size)[None])
            for index, each in enumerate(self.whole.pieces)
        ]
        return replace(self.whole, pieces=tuple(pieces))

    def ground(self, surface: Assembly) -> Ground:
        return replace(self.whole.still, surface=surface, unit=self.size)

    def at(self, steps: Floats) -> Assembly:
        return assembly_of(as_it_moves(self.ground(self.whole), steps)) or self.whole

    def under(self, surface: Assembly, points: Vectors, up: Vectors, scale: float) -> Indices:
        tops = (points + up * _ABOVE * scale) * self.size
        return surface.met(tops, -up, (_ABOVE + _BELOW) * scale * self.size)

    def gaps(self, piece: int, points: Vectors, steps: Floats) -> Floats:
        own = moved(invert(self.pose(piece, steps)), points) * self.size
        return self.whole.pieces[piece].gap_to(own) / self.size

    def box(self, piece: int) -> Vectors:
        box = self.whole.pieces[piece].box
        return np.zeros((2, 3)) if box is None else box / self.size

    @property
    def moving(self) -> range:
        return range(1, len(self.whole.pieces))


def _scaled(matrix: Matrices, factor: float) -> Matrices:
    return affine(matrix[..., :3, :3], origin(matrix) * factor)


def _going_on(traveller: Traveller, route: Route, world: _World) -> Traveller:
    """Go on until it could be off any piece, or a ride would depend on where the range ends."""
    widest = max(float(length(np.ptp(world.box(piece), axis=0))) for piece in world.moving)
    speed, longest = traveller.speed[-1], _LONGEST_RIDE_SECONDS * traveller.fps
    more = min(1.5 * widest / speed, longest) if speed > 0 else 0
    if route.key_steps is not None:
        more = max(route.key_steps[-1] - traveller.steps[-1], 0)
    speed, turn_rate = (
        np.pad(v, (0, int(more)), "edge") for v in (traveller.speed, traveller.turn_rate)
    )
    steps = traveller.steps[0] + np.arange(len(speed))
    return replace(traveller, steps=steps, speed=speed, turn_rate=turn_rate)


class _Meeting(NamedTuple):
    """A step on which a piece has to be laid where it really is."""

    step: int
    piece: int
    is_crossed: bool  # else the way leads over it as it is laid, though it is not there


@dataclass
class _Stage:
    """A stretch of the way for which each piece lies in one place."""

    world: _World
    traveller: Traveller  # where it really is as the stage starts
    route: Route
    start: int
    carrier: int  # the piece that it starts on
    places: dict[int, Matrices]
    anchors: Indices | None = None  # for each point of the route, the piece that it goes with
    since: "_Stage | None" = None  # the stage before
    end: float = np.inf
    trajectory: Trajectory = field(init=False)
    progress: RouteProgress = field(init=False)
    carriers: Indices = field(init=False)  # from its start on
    laid_route: Route = field(init=False)

    @property
    def into_first(self) -> Matrices:
        """The way into the first stage's space. Two stages agree on the piece that they share."""
        if not (since := self.since):
            return np.eye(4)
        return since.into_first @ since.places[self.carrier] @ invert(self.places[self.carrier])

    def settled(self) -> "_Stage":
        """Lay the way, and again until every piece lies where the traveller meets it."""
        tries = dict.fromkeys(self.world.moving, 0)
        crossed: dict[int, int] = {}
        while True:
            self._lay()
            if not (self._mend(tries, crossed) or self._add_bystanders(tries)):
                return self

    def _lay(self) -> None:
        traveller, route, world = self.traveller, self.route, self.world
        move = Rigid.of(self.places[self.carrier] @ invert(world.pose(self.carrier, self.start)))
        frame, position = move @ Rigid(traveller.frame, traveller.position)
        if route.points is not None and self.anchors is not None:
            points = route.points.copy()
            for piece in self.places.keys() & set(self.anchors.tolist()):
                rows = self.anchors == piece
                points[rows] = moved(
                    self.places[piece] @ invert(world.pose(piece, 0)), points[rows]
                )
            route = replace(route, points=points)
        ground = world.ground(world.laid(self.places))
        if self.since:
            gone, scale = self.start - self.since.start, traveller.dimensions.scale
            route = resumed(route, ground, position, gone, scale)
        traveller, self.laid_route = replace(traveller, position=position, frame=frame), route
        self.trajectory, self.progress = lay_on_ground(traveller, route, ground)

    def row(self, step: float) -> int:
        return int(min(step - self.start - self.traveller.steps[0], len(self.traveller.steps)))

    def _ahead(self) -> tuple[Floats, Vectors, Vectors, Floats]:
        """The stage's steps, and the traveller's place, up and distance on each."""
        rows = slice(self.row(self.start), self.row(self.end + 1))
        steps, distance = self.traveller.steps[rows] + self.start, self.progress.distance[rows]
        return steps, self.trajectory.position[rows], self.trajectory.up[rows], distance

    def _move(self, piece: int, steps: Floats | float) -> Matrices:
        return self.world.pose(piece, steps) @ invert(self.places[piece])

    def _meetings(self) -> Iterator[_Meeting]:
        """Follow the trajectory through time, and note its carriers on the way."""
        world, scale = self.world, self.traveller.dimensions.scale
        (steps, points, up, distance), row, carrier = self._ahead(), 0, self.carrier
        as_laid = world.under(world.laid(self.places), points, up, scale)
        self.carriers = np.full(len(steps), carrier)
        while True:
            move = self._move(carrier, steps[row:])
            really = moved(move, points[row:]), turned(move, up[row:])
            under = world.under(world.at(steps[row:]), *really, scale)
            for gap in runs(under == NOTHING):
                is_wide = np.ptp(distance[row:][gap]) > _WIDEST_GAP * scale
                under[gap] = PLANET if is_wide else carrier
            under[0] = carrier
            stays = int(np.append(under != carrier, True).argmax())
            laid = as_laid[row : row + stays]
            for piece in set(laid.tolist()) - {carrier, PLANET, NOTHING}:
                for run in runs(laid == piece):
                    yield _Meeting(int(steps[row + run.stop - 1]), piece, False)
            if (row := row + stays) == len(steps):
                return
            for piece in {carrier, int(under[stays])} - {PLANET}:
                yield _Meeting(int(steps[row]), piece, True)
            self.carriers[row:] = carrier = int(under[stays])

    def _mend(self, tries: dict[int, int], crossed: dict[int, int]) -> bool:
        """Mend the first piece that is met out of its place, if there is one."""
        last: dict[int, int] = {}  # the step on which each piece was last crossed
        for step, piece, is_crossed in self._meetings():
            pose = self.world.pose(piece, step)
            is_there = piece in self.places and self._is_same(piece, pose)
            if not is_there and piece in last:
                if self._end_between(last[piece], step):
                    return True
            elif not is_there and tries[piece] < _TRIES:
                tries[piece] += 1
                if is_crossed:
                    self.places[piece], crossed[piece] = pose, step
                elif piece != self.carrier:
                    self._end_between(step, crossed.pop(piece, step))
                    del self.places[piece]
                return True
            if is_crossed:
                self.places.setdefault(piece, pose)
                last[piece] = step
        return False

    def _is_same(self, piece: int, pose: Matrices) -> bool:
        low, high = self.world.box(piece)
        corners = np.array([low, high, [low[0], high[1], low[2]]])
        apart = length(moved(pose, corners) - moved(self.places[piece], corners)).max()
        return bool(apart < _SAME_PLACE * self.traveller.dimensions.scale)

    def _end_between(self, early: int, late: int) -> bool:
        """End the stage well away from both of these steps, if there is room."""
        steps, _, _, distance = self._ahead()
        first, last = np.interp([early, late], steps, distance)
        turning = max((first + last) / 2, last - self.traveller.dimensions.margin)
        end = max(int(steps[np.searchsorted(distance, turning)]), early + 1)
        if has_room := end < min(late, self.end):
            self.end = end
        return has_room

    def _add_bystanders(self, tries: dict[int, int]) -> bool:
        """Lay the pieces that it only passes, as a foot may tread on one, or one may be a wall."""
        steps, points, _, _ = self._ahead()
        for piece in set(self.carriers.tolist()):
            rows = self.carriers == piece
            points = np.where(rows[:, None], moved(self._move(piece, steps), points), points)
        count = len(self.places)
        for piece in (p for p in self.world.moving if p not in self.places and not tries[p]):
            gaps = self.world.gaps(piece, points, steps)
            for near in runs(gaps < _NEAR * self.traveller.dimensions.scale)[:1]:
                self.places[piece] = self.world.pose(piece, steps[near][gaps[near].argmin()])
        return len(self.places) > count

    def following(self) -> "_Stage":
        end, traveller, way = int(self.end), self.traveller, self.trajectory
        row, carrier = self.row(end), int(self.carriers[-1])
        upright = Rigid(frame_from(way.up[row], way.heading[row]), way.position[row])
        frame, position = Rigid.of(self._move(carrier, end)) @ upright
        gone = end - self.start
        traveller = replace(
            traveller,
            position=position,
            frame=frame,
            steps=traveller.steps[:-gone],
            speed=traveller.speed[gone:],
            turn_rate=traveller.turn_rate[gone:],
        )
        places = _first_places(self.world, traveller, carrier, end)
        return _Stage(self.world, traveller, self.laid_route, end, carrier, places, since=self)


def _first_stage(world: _World, traveller: Traveller, route: Route, step: int) -> _Stage:
    scale, anchors, now = traveller.dimensions.scale, None, world.at(np.array([1.0 * step]))
    ground, start = world.ground(now), traveller.position
    if route.points is not None and not step:
        anchors = world.under(now, route.points, ground.up_at(route.points), scale)
        start = start if route.kind == "TARGET" else route.points[0]
    # A ship may be far from upright, and a character may have been put well over its deck.
    (carrier,) = world.under(now, start[None], up_of(traveller.frame)[None], scale)
    if carrier == NOTHING:
        carrier = max(now.nearest(start[None, None] * world.size, now.steps)[0, 0], PLANET)
    places = _first_places(world, traveller, int(carrier), step)
    if anchors is not None and route.kind != "TARGET":
        anchors[0] = carrier
    for piece in set(() if anchors is None else anchors.tolist()) - {NOTHING, *places}:
        # Where the route leads onto a ship, that is first sought at its nearest halt.
        poses = world.whole.pieces[piece].poses
        halts = np.abs(np.diff(poses, axis=0)).max(axis=(1, 2)) < _HALTED * scale * world.size
        steps = np.flatnonzero(halts) if halts.any() else np.arange(len(poses))
        setting_off = moved(places[carrier] @ invert(world.pose(carrier, step)), start)
        places[piece] = world.pose(
            piece, float(steps[world.gaps(piece, setting_off, 1.0 * steps).argmin()])
        )
    return _Stage(world, traveller, route, step, int(carrier), places, anchors)


def _first_places(
    world: _World, traveller: Traveller, carrier: int, step: int
) -> dict[int, Matrices]:
    """Until it is known where a traveller gets off, its piece is laid where it starts to walk."""
    if carrier == PLANET:
        return {PLANET: np.eye(4)}
    gone = traveller.total(traveller.speed) > _SAME_PLACE * traveller.dimensions.scale
    pose = world.pose(carrier, step + max(traveller.steps[gone.argmax()], 0))
    move = Rigid.of(pose @ invert(world.pose(carrier, step)))
    frame, position = move @ Rigid(traveller.frame, traveller.position)
    up = world.ground(world.whole).up_at(position)
    if angle_between(up_of(frame), up) > _TILTED and angle_between(turned(pose, UP), up) > _TILTED:
        pose = (
            turn_about(rotations.between(up_of(frame), up, right_of(frame)), position, position)
            @ pose
        )
    return {PLANET: np.eye(4), carrier: pose}


def _joined(
    trajectory: Trajectory, progress: RouteProgress, stage: _Stage, row: int
) -> tuple[Trajectory, RouteProgress]:
    """The way so far up to this row, and then on along a stage's."""
    into, own, rows = stage.into_first, stage.trajectory, slice(stage.row(stage.start), None)
    share = smoothstep(np.arange(len(own.up[rows])), 0, _JOIN_SECONDS * stage.traveller.fps)

    def eased(old: Floats, new: Floats) -> Floats:
        return np.concatenate([old[:row], mix(old[row:], new[rows], share)])

    pairs = zip(trajectory[1:4], own[1:4], strict=True)
    up, normal, heading = (unit(eased(old, turned(into, new))) for old, new in pairs)
    position = eased(trajectory.position, moved(into, own.position))
    heading = rotations.rotate(frame_from(up, heading), FORWARD)
    trajectory = trajectory._replace(position=position, up=up, normal=normal, heading=heading)
    gone, old, new = progress.distance[row], progress.path, stage.progress.path
    kept, added = old.distance < gone, new.distance >= 0
    tracks = {"distance": new.distance + gone, "points": moved(into, new.points), "turn": new.turn}
    tracks |= {name: turned(into, getattr(new, name)) for name in ("up", "normal", "straight_on")}
    joined = {n: np.concatenate([getattr(old, n)[kept], v[added]]) for n, v in tracks.items()}
    hazards = [(text, at) for text, at in old.hazards if at < gone]
    hazards += [(text, at + gone) for text, at in new.hazards if at >= 0]
    path = SmoothedPath(**joined, hazards=hazards)
    distance = np.append(progress.distance[:row], stage.progress.distance[rows] + gone)
    return trajectory, progress._replace(path=path, distance=distance, lap_frames=None)


def _as_laid(world: _World, stages: list[_Stage], count: int) -> Ground:
    """The ground in the space of the joined trajectory, on so many steps from time zero."""
    whole = world.whole
    if not (used := sorted({piece for stage in stages for piece in stage.places}))[1:]:
        return whole.still
    of_step = np.searchsorted([stage.start for stage in stages[1:]], np.arange(count), "right")
    pieces: list[Piece] = []
    for index in used:
        laid = np.array([stage.into_first @ stage.places.get(index, NOWHERE) for stage in stages])
        laid = _scaled(laid, world.size)
        pieces.append(replace(whole.pieces[index], laid=laid[of_step] if stages[1:] else laid))
    carriers = np.full(count, stages[0].carrier)
    for stage in stages:
        own = stage.carriers[: max(count - stage.start, 0)]
        carriers[stage.start :] = np.pad(own, (0, count - stage.start - len(own)), "edge")
    laid_out = replace(whole, pieces=tuple(pieces), carriers=np.searchsorted(used, carriers))
    return replace(whole.still, surface=laid_out)
