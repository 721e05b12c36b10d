"""Walkers from end to end: each one's journey, the poses of all, and then the world."""

from collections import defaultdict
from collections.abc import Hashable, Iterator, Sequence
from typing import NamedTuple

import numpy as np

from ...character.clips.clip import Gait
from ...character.foot_events import Footfalls, footfalls_of
from ...math import rotations
from ...math.arrays import Flags, Floats, Matrices, Quaternions, Vectors
from ...math.mounting import Channels, channels_of
from ...math.rigid import Rigid
from ...math.transforms import Transforms, origin, product
from .party import Posed, party_of, posed_together
from .plan import Walk, WalkPlan, journey_of

# The arrays of about this many steps stay in the processor's cache.
_PARTY_STEPS = 3000


class WalkMotion(NamedTuple):
    world: Matrices  # of the holder
    position_world: Vectors  # of the body's frame, on the ground
    frame: Quaternions
    bones: dict[str, Channels]
    parts: dict[str, Channels]
    notices: list[tuple[str, int | None]]  # each with its frame, counted from time zero
    lap_frames: int | None
    footfalls: tuple[Footfalls, ...]  # none unless its feet are planted
    grounded: Flags  # false in the air of a jump


def walk(settings: Walk, own_world: Matrices, start_index: int, fps: float) -> WalkMotion:
    """`own_world` is the holder's own matrix at time zero."""
    shown = range(len(settings.planet_world) - start_index)
    return walk_all([journey_of(settings, own_world, start_index, fps)], shown, fps)[0]


def walk_all(journeys: Sequence[WalkPlan], shown: range, fps: float) -> list[WalkMotion]:
    """These steps from time zero are the last rows of the timeline. Earlier rows hold the first."""
    parties: dict[Hashable, list[int]] = defaultdict(list)
    for index, journey in enumerate(journeys):
        parties[party_of(journey)].append(index)
    walked: dict[int, WalkMotion] = {}
    most = -(-_PARTY_STEPS // len(shown))
    for party in parties.values():
        for some in np.array_split(party, -(-len(party) // most)):
            found = _together([journeys[index] for index in some], shown, fps)
            walked |= dict(zip(some.tolist(), found, strict=True))
    return [walked[index] for index in range(len(journeys))]


def _together(journeys: list[WalkPlan], shown: range, fps: float) -> Iterator[WalkMotion]:
    if (posed := posed_together(journeys, shown, fps)) is None:
        for journey in journeys:
            yield from _together([journey], shown, fps)
        return
    first, batch = journeys[0].settings, posed.batch
    count, gait = len(first.planet_world), first.gait

    def apart(values: Floats) -> Floats:
        return _held(batch.apart(values), count)

    sizes = np.array([journey.size for journey in journeys])[:, None]
    body = Rigid(apart(posed.body.rotation), apart(posed.body.location) * sizes)
    body_world = product(first.planet_world[:, None], body.matrices())
    frame = rotations.from_matrix(body_world[..., :3, :3])
    holder = apart(posed.posing.holder)
    holder[..., :3, :] *= sizes[..., None]
    world, channels = product(body_world, holder), _channels(gait, posed, count)
    for lane, journey in enumerate(journeys):
        names = journey.settings.gait.skeleton.names
        nodes = {
            names[node]: Channels(location[:, lane], rotation[:, lane], scale[:, lane], mode)
            for node, (location, rotation, scale, mode) in channels.items()
        }
        yield WalkMotion(
            world[:, lane],
            origin(body_world[:, lane]),
            frame[:, lane],
            *((nodes, {}) if gait.skeleton.is_armature else ({}, nodes)),
            journey.notices(shown[-1]),
            journey.passage.lap_frames,
            _footfalls(journey, posed, lane, shown),
            np.ones(count, bool),
        )


def _held(values: Floats, count: int) -> Floats:
    """Brought to this length by holding the first entry, as before time zero."""
    if len(values) == count:
        return values
    whole = np.empty((count, *values.shape[1:]), order="F")
    whole[: -len(values)], whole[-len(values) :] = values[0], values
    return whole


def _channels(gait: Gait, posed: Posed, count: int) -> dict[int, Channels]:
    """By node, shaped (frames, lanes, ...). Nodes of one rotation mode are converted together."""
    modes, found = gait.skeleton.rotation_modes, {}
    for mode in {modes[node] for node in gait.keyed}:
        nodes = [node for node in gait.keyed if modes[node] == mode]
        own = Transforms(*map(posed.batch.apart, posed.posing.channels(nodes)))
        location, rotation, scale = (_held(values, count) for values in channels_of(own, mode)[:3])
        for i, node in enumerate(nodes):
            found[node] = Channels(location[:, :, i], rotation[:, :, i], scale[:, :, i], mode)
    return {node: found[node] for node in gait.keyed}


def _footfalls(journey: WalkPlan, posed: Posed, lane: int, shown: range) -> tuple[Footfalls, ...]:
    settings, found = journey.settings, []
    planet_world = settings.planet_world[-len(shown) :]
    for foot, bases, is_down in zip(settings.gait.feet, posed.bases, posed.is_down, strict=False):
        rotation, location = (posed.batch.apart(values)[:, lane] for values in bases)
        base = Rigid(rotation, location * journey.size)
        found.append(
            footfalls_of(foot, settings.planet, is_down[:, lane], base, planet_world, shown.start)
        )
    return tuple(found)
