"""A ship that launches, transfers between worlds and lands, by a list of legs."""

from collections.abc import Iterator, Mapping

import numpy as np
from bpy.types import Object

from ..core.errors import NebulaError, Problem, setting_error
from ..core.math.arrays import Vectors, length
from ..core.math.transforms import origin
from ..core.motion import Actor, Motion, Result
from ..core.motions.flight.pilot import fly
from ..core.motions.flight.plan import Flight, FlightLeg
from ..core.world.bodies import RigidPose
from ..core.world.gravity import Source
from ..core.world.resting import too_steep
from ..scene import checks, links
from ..scene.animation import paths
from ..scene.evaluate import meshes
from ..scene.evaluate.sampling import Sampler
from ..scene.patches import is_patch
from ..scene.properties import is_driven, is_source, settings
from ..scene.read.bodies import read_body, read_hull
from ..scene.read.sources import nearest_source, read_source, source_settings
from ..scene.reader import SceneReader
from ..scene.worlds import hull_pieces, pulling_sources
from .base import MotionKind, Needs, Wave

_SHORTEST_LEG = 4  # frames


class FlightKind(MotionKind[list[tuple[Actor, Flight]]]):
    name, verb = "flight", "flies"
    excludes, overrides = frozenset({"walk", "orbit", "jump"}), frozenset({"align"})

    def needs(self, reader: SceneReader, obj: Object) -> Needs:
        read = filter(None, [*pulling_sources(reader, obj), *self.guides(reader, obj)])
        last = max((leg.frame_end for leg in settings(obj).flight.legs), default=None)
        hull, settles = hull_pieces(reader, obj), settings(obj).settle
        return Needs(dict.fromkeys(read, True), own_shapes=hull, state=settles, last_frame=last)

    def check(self, reader: SceneReader, obj: Object) -> None:
        _check_order(obj, reader.start_frame)
        if not (worlds := _worlds(reader, obj)):
            raise setting_error(
                obj.name, "flight.enabled", "is on, but nothing pulls", "add a planet"
            )
        for index in range(len(settings(obj).flight.legs)):
            _check_objects(reader, obj, index, worlds)

    def read(self, wave: Wave, objects: list[Object]) -> list[tuple[Actor, Flight]]:
        reader, start = wave.reader, wave.timeline.start_index
        worlds = [*{world: None for obj in objects for world in _worlds(reader, obj)}]
        sites = [site for obj in objects for site in self.guides(reader, obj)]
        sampler = wave.sample(worlds + sites, source_settings(worlds))
        sources = {world: read_source(reader, world, sampler, start) for world in worlds}
        return [(wave.actor(obj), _read_flight(wave, obj, sources, sampler)) for obj in objects]

    def solve(self, batch: list[tuple[Actor, Flight]]) -> Result:
        result = {}
        for actor, flight in batch:
            start, (position, frame) = actor.timeline.start_index, actor.own_pose
            flown = fly(flight, RigidPose(position[start], frame[start]), start)
            notices = tuple(
                Problem(
                    actor.name,
                    f'its path passes through "{body}"',
                    frame=actor.timeline.start + step,
                )
                for body, step in flown.crashes
            )
            notices += too_steep(actor.name, actor.timeline.start, flown.slopes)
            result[actor.name] = actor.placed(*flown.poses, notices=notices)
        return result

    def advise(self, reader: SceneReader, obj: Object, motion: Motion) -> Iterator[Problem]:
        for pad in (site for site in self.guides(reader, obj) if site.type in meshes.HAS_SURFACE):
            if any(map(is_source, [pad, *links.ancestors(pad)])):
                continue
            body = nearest_source(reader, pad)
            if is_driven(body) or any(
                map(reader.authored(body).is_animated, paths.TRANSFORM_PATHS)
            ):
                cause = f'the pad "{pad.name}" does not move with "{body.name}"'
                yield Problem(obj.name, cause, "parent it")

    def guides(self, reader: SceneReader, obj: Object) -> list[Object]:
        """A ship's launch and landing sites."""
        return [leg.site for i, leg in enumerate(settings(obj).flight.legs) if leg.uses_site(i)]


FLIGHT = FlightKind()


def _worlds(reader: SceneReader, ship: Object) -> list[Object]:
    """A patch is landed on as a part of its globe."""
    return [world for world in pulling_sources(reader, ship) if not is_patch(world)]


def _read_flight(
    wave: Wave, ship: Object, sources: Mapping[Object, Source], sampler: Sampler
) -> Flight:
    reader, timeline, actor = wave.reader, wave.timeline, wave.actor(ship)
    start, worlds = timeline.start_index, _worlds(reader, ship)
    sites = {site: origin(sampler.world(site)[start]) for site in FLIGHT.guides(reader, ship)}

    def nearest(point: Vectors) -> Object:
        centers = {world: origin(sources[world].world[start]) for world in worlds}
        return min(worlds, key=lambda w: float(length(point - centers[w])) - sources[w].radius)

    legs = []
    for index, leg in enumerate(settings(ship).flight.legs):
        site = sites[leg.site] if leg.uses_site(index) else None
        body = leg.body or (None if site is None else nearest(site))
        frames = leg.frame_start - timeline.start, leg.frame_end - timeline.start
        name = body.name_full if body else None
        legs.append(FlightLeg(index, leg.kind, *frames, name, leg.altitude, site))
    pads = [site for site in sites if site.type in meshes.HAS_SURFACE and site not in worlds]
    bodies = {}
    for world in worlds:
        own_pads = [pad for pad in pads if nearest(sites[pad]) == world]
        body = read_body(reader, world, own_pads, sampler, sources[world], start, from_space=True)
        bodies[body.name] = body.during(slice(start, None))
    hull = read_hull(reader, ship, actor.own_world[start], actor.axes)
    return Flight(ship.name, tuple(legs), bodies, hull, timeline.fps, settings(ship).settle)


def _error(ship: Object, index: int, setting: str, cause: str, cure: str) -> NebulaError:
    return setting_error(ship.name, f"flight.legs[{index}].{setting}", cause, cure)


def _check_order(ship: Object, start_frame: int) -> None:
    legs = list(settings(ship).flight.legs)
    if not legs:
        raise setting_error(ship.name, "flight.legs", "is empty", "add a leg, or turn flight off")
    for index, leg in enumerate(legs):
        before = legs[index - 1] if index else None
        if leg.frame_start < start_frame:
            cause = f"is before the scene's start_frame {start_frame}"
            raise _error(ship, index, "frame_start", cause, "move it later")
        if leg.frame_end < leg.frame_start + _SHORTEST_LEG:
            cause = f"must be {_SHORTEST_LEG} or more frames after frame_start"
            raise _error(ship, index, "frame_end", cause, "move it later")
        if before and leg.frame_start < before.frame_end:
            how = "comes before" if leg.frame_end <= before.frame_start else "overlaps"
            cause = (
                f"is {leg.frame_start}, so this {leg.kind.title()} {how} the "
                f"{before.kind.title()} that ends at frame {before.frame_end}"
            )
            raise _error(ship, index, "frame_start", cause, "move it later")
        if before and (before.kind == "LAND") != (leg.kind == "LAUNCH"):
            state, missing = ("landed", "Launch") if before.kind == "LAND" else ("in orbit", "Land")
            cause = f"is {leg.kind.title()}, but it is {state}"
            raise _error(ship, index, "kind", cause, f"add a {missing} before it")


def _check_objects(reader: SceneReader, ship: Object, index: int, worlds: list[Object]) -> None:
    leg = settings(ship).flight.legs[index]
    if not np.isfinite(leg.altitude) or leg.altitude > 1e30:
        raise _error(ship, index, "altitude", "is not a number", "correct it")
    if leg.uses_site(index):
        checks.check_present(reader, ship, f"flight.legs[{index}].site", leg.site)
    if leg.body and leg.body not in worlds:
        cause = f'"{leg.body.name}" is no gravity source in this scene'
        raise _error(ship, index, "body", cause, "enable its gravity")
