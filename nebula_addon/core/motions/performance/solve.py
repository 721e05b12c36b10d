"""A performance from end to end: roll the floor, fit each body, and keep touches touching."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ...character.ground_fit.batch import PoseBatch
from ...character.ground_fit.support import eased_share
from ...errors import setting_error
from ...math import rotations
from ...math.arrays import Flags, Floats, Matrices, Vectors, dot, length
from ...math.local_frame import RIGHT, UP, up_of
from ...math.mounting import Channels, channels_of
from ...math.rigid import Rigid
from ...math.signals import blur, hold
from ...math.transforms import Transforms, invert, moved
from ...path.floor import Floor, lay_floor, roll_floors
from ...path.ground_path import ground_under
from ...world.ground import Ground
from .body import BodyFit, Posed
from .feet import eased_between
from .performer import Performer
from .touches import Touch, find_meetings, find_touches

_STILL = 0.02  # heights a second
_ON_FLOOR = 0.02  # heights
_HANDOVER_SECONDS = 0.3


class Performance(NamedTuple):
    """Bodies that were animated on one floor, the first of which is set down where it stands."""

    performers: Sequence[Performer]
    planet: str
    planet_world: Matrices  # without its scale, at time zero
    ground: Ground


class Performed(NamedTuple):
    """One body's result in the planet's frame, with a row for each frame from time zero."""

    holder: Matrices
    local_frame: Rigid  # on the ground under it
    keyed: dict[int, Channels]  # by node
    prints: list[tuple[str, Flags, Rigid]]  # of each foot: its name, its contacts and their places
    grounded: Flags
    is_lost: Flags  # there is no ground under it


def solve_performance(performance: Performance) -> list[Performed]:
    performers, ground = performance.performers, performance.ground
    characters = [each for each in performers if not each.is_prop] or performers
    height = max(each.rig.height for each in characters)
    level = min(each.floor_level for each in characters)
    start = _set_down(performance, performers[0].centre[0], level, height)
    centres, meetings = [each.centre for each in performers], find_meetings(performers, height)
    floors = roll_floors(ground, start, centres, meetings, max(each.size for each in characters))
    fits = [
        BodyFit(each, floor, level, ground) for each, floor in zip(performers, floors, strict=True)
    ]
    posed = _Ensemble(fits, find_touches(performers, height), height).fit()
    return [_result(fit, own, level, height) for fit, own in zip(fits, posed, strict=True)]


def _set_down(performance: Performance, centre: Vectors, level: float, height: float) -> Floor:
    """The floor on the ground under the first body, turned upright the shortest way."""
    ground, to_planet = performance.ground, invert(performance.planet_world)
    place, own = moved(to_planet, centre + level * UP), Rigid.of(to_planet).rotation
    # From deep inside, as when all was imported at the origin, the way out is up.
    top = ground_under(
        ground, place + up_of(own) * ground.cast(place, up_of(own), np.inf).clip(0, 1e9)
    )
    if (
        ground.is_ball
        and not ground.inverted
        and top is not None
        and length(top) > 2 * length(place)
    ):
        place = top
    nudged = place + 1e-3 * height * rotations.rotate(own, -UP if ground.inverted else UP)
    if (under := ground_under(ground, place if place.any() else nudged)) is None:
        cause, cure = "has no ground under it on the first frame", "move it over the surface"
        raise setting_error(performance.performers[0].name, "walk.planet", cause, cure)
    turn = rotations.between(up_of(own), ground.up_at(under), rotations.rotate(own, RIGHT))
    near = Rigid(rotations.multiply(turn, own)[None], under[None])
    return lay_floor(ground, centre[None], near, height)


class _Ensemble:
    """Who gives way at a touch: a character to a prop that lies still, and any other prop to it."""

    def __init__(self, fits: list[BodyFit], touches: list[Touch], height: float) -> None:
        self._fits, self._touches, self._height = fits, touches, height
        rows = range(len(fits[0].lowest))
        self._batch = PoseBatch(1, rows, rows, fits[0].performer.fps)
        self._props = [index for index, fit in enumerate(fits) if fit.performer.is_prop]
        self._characters = [index for index in range(len(fits)) if index not in self._props]
        self._props.sort(key=lambda index: fits[index].lowest[0])
        self._lies: dict[int, Flags] = {}

    def fit(self) -> list[Posed]:
        fits, posed = self._fits, {}
        for index in self._props:
            self._lay_prop(index)
        for index in self._characters:
            self._stand(index)
        for _ in range(2 if self._touches else 0):
            for index in self._characters:
                fits[index].settle()
            shifts = [self._reach(index) for index in self._characters]
            for index, shift in zip(self._characters, shifts, strict=True):
                fits[index].shift(shift)
        for index in self._characters:
            posed[index] = fits[index].settle()
        for index in self._props:
            self._carry_prop(index)
            posed[index] = fits[index].posed()
        return [posed[index] for index in range(len(fits))]

    def _touches_of(self, index: int, others: Sequence[int]) -> list[Touch]:
        return [touch for touch in self._touches if touch.one == index and touch.other in others]

    def _share(self, touch: Touch) -> Floats:
        """A prop has few points, so it may show a touch only from the other side."""
        back = self._touches_of(touch.other, [touch.one])[0]
        return np.maximum(touch.share(), back.share())

    def _lay_prop(self, index: int) -> None:
        """Rest a prop on the ground, or on a lower prop."""
        fit = self._fits[index]
        fit.rest(np.zeros(len(fit.lowest)), self._height)
        fit.settle()
        steps = length(np.diff(fit.performer.cloud, axis=0)).max(axis=1)
        is_still = steps * self._batch.fps < _STILL * self._height
        is_still = np.append(is_still, False) | np.append(False, is_still)
        lies = fit.lowest < _ON_FLOOR * self._height
        for touch in self._touches_of(index, list(self._lies)):
            on_it = (self._share(touch) > 0.5) & self._lies[touch.other] & is_still & ~lies
            fit.move, lies = _chosen(on_it, self._fits[touch.other].move, fit.move), lies | on_it
        self._lies[index] = lies & (is_still | ~self._is_handled(index))

    def _is_handled(self, prop: int) -> Flags:
        shares = [self._share(touch) for touch in self._touches_of(prop, self._characters)]
        return np.max([0 * self._fits[prop].lowest, *shares], axis=0) > 0.5

    def _stand(self, index: int) -> None:
        fit, feet = self._fits[index], self._fits[index].performer.skin.foot
        for touch in self._touches_of(index, self._props):
            for leg, foot in enumerate(fit.feet):
                rows = (touch.share(feet == leg) > 0.99) & self._lies[touch.other] & ~foot.is_held
                fit.stand_foot_on(leg, self._fits[touch.other].move, rows)
        shares = [share for _, share in self._holds(index)]
        fit.rest(np.max([np.zeros(len(fit.lowest)), *shares], axis=0), self._height)

    def _holds(self, index: int) -> list[tuple[Touch, Floats]]:
        """What a character's trunk or arms touch that will not come to them, and how surely."""
        is_trunk, found = self._fits[index].performer.skin.is_trunk, []
        for touch in self._touches_of(index, range(len(self._fits))):
            share = touch.share(is_trunk) * self._lies.get(touch.other, True)
            found += [(touch, eased_share(share, self._batch))] if share.any() else []
        return found

    def _reach(self, index: int) -> Vectors:
        """The shift that brings a character to all that it touches. Its legs make up for it."""
        fit = self._fits[index]
        total, weight, up = (
            np.zeros((len(fit.lowest), 3)),
            0.0 * fit.floor.centre[:, 0],
            up_of(fit.floor.upright),
        )
        for touch, share in self._holds(index):
            point = hold(touch.point, touch.share() > 0, touch.point)
            miss = self._fits[touch.other].move.moved(point) - fit.move.moved(point)
            if touch.other in self._characters:
                # They meet halfway, but at the height of the lower, as legs bend but do not grow.
                miss = (miss - up * np.abs(dot(miss, up))[:, None]) / 2
            total, weight = total + miss * share[:, None], weight + share
        return blur(total / np.maximum(weight, 1)[:, None], 0.1 * self._batch.fps)

    def _carry_prop(self, index: int) -> None:
        """Move a prop with whatever holds it, and ease it from one holder to the next."""
        fit, lies = self._fits[index], self._lies[index]
        earlier = self._props[: self._props.index(index)]
        touches = self._touches_of(index, [*self._characters, *earlier])
        radius, pivot = _HANDOVER_SECONDS * self._batch.fps, fit.performer.cloud.mean(axis=1)
        move, total = fit.move, np.zeros(len(lies))
        for touch in touches:
            share = self._share(touch) * ~self._lies.get(touch.other, np.False_)
            share = blur(share, radius) * (share > 0) + share
            total += share
            other = self._fits[touch.other].move
            move = _mixed(move, other, share / np.maximum(total, 1e-9), pivot)
        is_held = (total > 1) & ~lies
        # Just off the ground it still has the ground's slope, and not yet its holder's.
        is_held &= blur(1.0 * lies, radius) == 0
        usual = eased_between(move, total > 1, fit.upright, pivot)
        fit.move = eased_between(_chosen(lies, fit.move, move), lies | is_held, usual, pivot)


def _chosen(rows: Flags, one: Rigid, other: Rigid) -> Rigid:
    return Rigid(*(np.where(rows[:, None], a, b) for a, b in zip(one, other, strict=True)))


def _mixed(one: Rigid, other: Rigid, share: Floats, pivot: Vectors) -> Rigid:
    at = Rigid(rotations.IDENTITY, pivot)
    return (one @ at).toward(other @ at, share) @ at.inverse()


def _result(fit: BodyFit, posed: Posed, level: float, height: float) -> Performed:
    performer, floor, rig = fit.performer, fit.floor, fit.performer.rig
    keyed = {
        node: channels_of(
            Transforms(*(values[:, rig.nodes.index(node)] for values in posed.channels)),
            rig.skeleton.rotation_modes[node],
        )
        for node in rig.keyed
    }
    frame = rotations.multiply(floor.upright, performer.heading)
    prints = [(name, fit.feet[i].is_down, fit.footprint(i)) for i, name in enumerate(rig.feet)]
    grounded = performer.cloud[..., 2].min(axis=1) < level + 2 * _ON_FLOOR * height
    local = Rigid(frame, floor.position)
    if not (ride := fit.ride()):
        return Performed(posed.holder, local, keyed, prints, grounded, ~floor.is_found)
    holder = ride.matrices() @ posed.holder
    prints = [(name, is_down, ride @ place) for name, is_down, place in prints]
    return Performed(holder, ride @ local, keyed, prints, grounded, ~floor.is_found)
